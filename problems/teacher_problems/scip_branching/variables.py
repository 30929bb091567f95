"""What a formula knows about a branching candidate, in the order of the kernel's table."""

VARIABLES = (
    "fraction",
    "balance",
    "down",
    "up",
    "pseudocost",
    "objective",
    "locks",
    "tight",
    "share",
    "crowding",
    "branchings",
    "depth",
    "candidates",
)
FRACTION, BALANCE, DOWN, UP, PSEUDOCOST, OBJECTIVE, LOCKS, TIGHT, SHARE, CROWDING = range(10)
BRANCHINGS, DEPTH, CANDIDATES = range(10, len(VARIABLES))
