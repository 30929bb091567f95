"""What a formula knows about putting the item into a bin, in the order of the kernel's table."""

VARIABLES = (
    "item",  # its size; sizes and rooms are shares of the capacity
    "gap",  # the room that it would leave in the bin
    "new",  # 1 for the empty bin, else 0
    "position",  # the bin's place in the order of opening, from 0; the empty bin's is 1
    "n_room",  # the open bins with the room that this one has now; 0 for the empty bin
    "n_gap",  # the open bins whose room is `gap`; 0 if the bin would be full
    "room_waste",  # the room that the bin is expected to end with, if the item goes elsewhere
    "gap_waste",  # and if it goes here
    "fits",  # the share of the items so far that would fit in `gap`
    "seen",  # the items so far, this one included
)
ITEM, GAP, NEW, POSITION, N_ROOM, N_GAP, ROOM_WASTE, GAP_WASTE, FITS, SEEN = range(len(VARIABLES))
