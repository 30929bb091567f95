"""What a priority formula knows about an eligible activity, in the order of the kernel's table."""

VARIABLES = (
    "earliest",
    "latest",
    "window",
    "duration",
    "load",
    "tail",
    "successors",
    "delay_caused",
    "setbacks",
)
EARLIEST, LATEST, WINDOW, DURATION, LOAD, TAIL, SUCCESSORS, DELAY_CAUSED, SETBACKS = range(
    len(VARIABLES)
)
