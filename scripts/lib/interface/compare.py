"""What a program that was written for one interface would miss in another."""

import re
from collections.abc import Iterator

BOUND = re.compile(r"(.* at (least|most)) (\S+)")
DEMAND = re.compile(r"(.*) requires .*")


def _bounds(facts: list[str]) -> dict[str, float]:
    return {found[1]: float(found[3]) for found in map(BOUND.fullmatch, facts) if found}


def breaks(old: list[str], new: list[str]) -> Iterator[str]:
    """Facts may be added, a bound widened and a demand dropped. Nothing else may change."""
    old_facts, new_bounds = set(old), _bounds(new)
    new_facts = {*new, *(fact.replace(" is always ", " is ") for fact in new)}

    for fact in old:
        if bound := BOUND.fullmatch(fact):
            was = float(bound[3])
            now = new_bounds.get(bound[1], was)
            if now < was if bound[2] == "most" else now > was:
                yield f"narrowed to {now:g}: {fact}"
        elif fact not in new_facts and not DEMAND.fullmatch(fact):
            yield f"gone: {fact}"

    for fact in new:
        demand = DEMAND.fullmatch(fact)
        if demand and fact not in old_facts and {demand[1], f"{demand[1]} is object"} & old_facts:
            yield f"new demand: {fact}"
