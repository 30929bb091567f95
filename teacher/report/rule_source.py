"""A portfolio's rule as Python or C. Either chooses exactly as `Rule.choose` does."""

import textwrap
from collections.abc import Callable, Iterable
from typing import Any

from teacher.stats.rule import Rule

_PYTHON_BY_SUBDOMAIN = '''SUBDOMAINS = {subdomains!r}


def choose(subdomain):
    """The member of PORTFOLIO for an instance of this subdomain."""
    return PORTFOLIO[SUBDOMAINS.get(subdomain, {fallback})]'''

_PYTHON = '''FEATURES = {features!r}
# A node is [feature, threshold, below, above]. A negative place i is the leaf ~i.
_ROOTS = {roots}
_NODES = {nodes}
_LEAVES = {leaves}


def choose(features):
    """The member of PORTFOLIO for an instance with these features, by name."""
    values = [features.get(name) for name in FEATURES]
    values = [float("nan") if value is None else value for value in values]
    if all(value != value for value in values):
        return PORTFOLIO[{fallback}]
    losses = [0.0] * len(PORTFOLIO)
    for at in _ROOTS:
        while at >= 0:
            feature, threshold, below, above = _NODES[at]
            at = above if values[feature] > threshold else below
        losses = [total + loss for total, loss in zip(losses, _LEAVES[~at])]
    return PORTFOLIO[losses.index(min(losses))]'''

_C_BY_SUBDOMAIN = """#include <string.h>

/* The number of the member for an instance of this subdomain. */
int choose(const char *subdomain) {{
{tests}    return {fallback};
}}"""

_C = """#define FEATURE_COUNT {count}
const char *const FEATURES[FEATURE_COUNT] = {features};

/* A negative place i is the leaf -1 - i. */
static const int rule_roots[] = {roots};
static const struct {{ int feature; double threshold; int below, above; }} rule_nodes[] = {nodes};
static const double rule_leaves[][{members}] = {leaves};

/* The number of the member for features in the order of FEATURES, NAN where one is missing. */
int choose(const double *features) {{
    double losses[{members}] = {{0}};
    int known = 0, best = 0;
    for (int i = 0; i < FEATURE_COUNT; i++) known += !isnan(features[i]);
    if (!known) return {fallback};
    for (int tree = 0; tree < {trees}; tree++) {{
        int at = rule_roots[tree];
        while (at >= 0) {{
            int is_above = features[rule_nodes[at].feature] > rule_nodes[at].threshold;
            at = is_above ? rule_nodes[at].above : rule_nodes[at].below;
        }}
        for (int i = 0; i < {members}; i++) losses[i] += rule_leaves[-1 - at][i];
    }}
    for (int i = 1; i < {members}; i++) best = losses[i] < losses[best] ? i : best;
    return best;
}}"""


def python_rule(rule: Rule) -> str:
    if rule.subdomains:
        return _PYTHON_BY_SUBDOMAIN.format(**vars(rule))
    return _PYTHON.format(**vars(rule) | _tables(rule, "[]"))


def c_rule(rule: Rule, quoted: Callable[[str], str]) -> str:
    if rule.subdomains:
        test = "    if (!strcmp(subdomain, {})) return {};\n".format
        tests = (test(quoted(name), member) for name, member in rule.subdomains.items())
        return _C_BY_SUBDOMAIN.format(tests="".join(tests), fallback=rule.fallback)
    sizes = {"count": len(rule.features), "trees": len(rule.roots), "members": len(rule.leaves[0])}
    names = "{" + ", ".join(map(quoted, rule.features)) + "}"
    return _C.format(features=names, fallback=rule.fallback, **sizes, **_tables(rule, "{}"))


def _tables(rule: Rule, brackets: str) -> dict[str, str]:
    def table(rows: Iterable[Any]) -> str:
        text = ", ".join(map(str, rows)).translate(str.maketrans("[]", brackets))
        lines = textwrap.wrap(text, 96, break_on_hyphens=False)
        return "\n    ".join([brackets[0], *lines]) + "\n" + brackets[1]

    return {name: table(getattr(rule, name)) for name in ("roots", "nodes", "leaves")}
