"""Online bin packing as a problem to learn on."""

from dataclasses import dataclass
from functools import partial

from teacher import Formula, Heuristic, Outcome, Problem, Space, Subdomain
from teacher_problems.bin_packing.items import Items, uniform, weibull
from teacher_problems.bin_packing.variables import VARIABLES


@dataclass(kw_only=True, eq=False)
class BinPacking(Problem):
    """Online bin packing: which bin an arriving item goes into."""

    sizes: str = "uniform"

    space = Space({"priority": Formula(VARIABLES, default="-gap", use="rank")})
    objective = "excess"
    noise = "none"
    heuristics = {
        "first-fit": {"priority": "-position"},
        "best-fit": {"priority": "-gap"},
        "sum-of-squares": {"priority": "-squares - gap"},
    }

    def subdomains(self) -> list[Subdomain]:
        if self.sizes == "uniform":
            return [Subdomain(f"uniform-{n}", partial(uniform, n)) for n in (120, 250, 500, 1000)]
        return [Subdomain(f"weibull-{n}", partial(weibull, n)) for n in (5000,)]

    def solve(self, heuristic: Heuristic, instance: Items, seed: int) -> Outcome:
        from teacher_problems.bin_packing.packing import pack

        bins = pack(heuristic["priority"].program, instance.sizes, instance.capacity)
        used = int(bins.max()) + 1
        return Outcome({"excess": 100 * (used / instance.bound - 1), "value": used}, bins)
