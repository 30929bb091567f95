"""What a formula knows about putting the item into a bin, in the order of the kernel's table."""

VARIABLES = (
    "item",  # its size; sizes, rooms and wastes are shares of the capacity
    "gap",  # the room that it would leave in the bin
    "new",  # 1 for the empty bin, else 0
    "position",  # the bin's place in the order of opening, as a share of the empty bin's
    "n_room",  # the open bins with the room that this one has now; 0 for the empty bin
    "n_gap",  # the open bins whose room is `gap`; 0 if the bin would be full
    "squares",  # the rise in the sum, over the rooms, of their number of bins squared
    "fits",  # the share of the items so far that would fit in `gap`
    "waste",  # the room that the bin would be expected to end with
    "loss",  # `waste`, less what it is expected to be if the item goes elsewhere
    "seen",  # the items so far, this one included
)
ITEM, GAP, NEW, POSITION, N_ROOM, N_GAP, SQUARES, FITS, WASTE, LOSS, SEEN = range(len(VARIABLES))
