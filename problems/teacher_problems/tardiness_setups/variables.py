"""What a priority formula knows about a waiting job, in the order of the kernel's table."""

from teacher_problems.tardiness.variables import VARIABLES as WITHOUT_SETUPS

VARIABLES = (
    *WITHOUT_SETUPS,
    "setup",
    "mean_setup",
    "slack_scale",
    "setup_scale",
    "next_setup",
    "other_setup",
)
SETUP, MEAN_SETUP, SLACK_SCALE, SETUP_SCALE, NEXT_SETUP, OTHER_SETUP = range(
    len(WITHOUT_SETUPS), len(VARIABLES)
)
