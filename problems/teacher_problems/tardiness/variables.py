"""What a priority formula knows about a waiting job, in the order of the kernel's table."""

VARIABLES = (
    "weight",
    "time",
    "due",
    "slack",
    "overrun",
    "now",
    "work_left",
    "mean_time",
    "mean_weight",
    "mean_slack",
    "late_share",
)
WEIGHT, TIME, DUE, SLACK, OVERRUN, NOW = range(6)
WORK_LEFT, MEAN_TIME, MEAN_WEIGHT, MEAN_SLACK, LATE_SHARE = range(6, len(VARIABLES))
