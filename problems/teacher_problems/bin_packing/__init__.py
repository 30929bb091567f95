"""Online bin packing: learn which bin an arriving item goes into."""

from teacher_problems.bin_packing.distributions import generated, random_items
from teacher_problems.bin_packing.items import Items
from teacher_problems.bin_packing.problem import BinPacking
from teacher_problems.bin_packing.variables import VARIABLES

__all__ = ["VARIABLES", "BinPacking", "Items", "generated", "random_items"]
