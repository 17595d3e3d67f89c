"""Many projects on one server, beside a server that has only one."""

import os
import statistics
import time
from unittest import mock

from lib.bench.asking import SEARCHES, WARMING_SECONDS, ask, identifiers, peak_memory, source_text
from lib.bench.rig import Rig, duration, report
from lib.mcp import Server

PROJECTS = 20
WARM_UPS = 10  # PostgreSQL settles on a plan at a statement's sixth run

# Small enough that the projects of any real repository overfill it together.
SMALL_CACHE_MB = 64


def search(rig: Rig, server: Server, project: str, query: str) -> float:
    return ask(server, "search", {"query": query, "version": rig.branch, "project": project})


def median_times(rig: Rig, projects: list[str], queries: list[str], burst: int) -> tuple[float, float]:
    """Of a server with one project, and of one that turns to the next after `burst` calls.

    The two take turns, so that a slow moment of the machine meets both.
    """
    with Server(rig.annals) as alone, Server(rig.annals) as shared:
        for query in queries[:WARM_UPS]:
            search(rig, alone, projects[0], query)
            for project in projects:
                search(rig, shared, project, query)
        time.sleep(WARMING_SECONDS)
        times = [
            (search(rig, alone, projects[0], query), search(rig, shared, projects[i // burst % len(projects)], query))
            for i, query in enumerate(queries[WARM_UPS:])
        ]
    return statistics.median(pair[0] for pair in times), statistics.median(pair[1] for pair in times)


def filled_memory(rig: Rig, projects: list[str]) -> float:
    with mock.patch.dict(os.environ, ANNALS_CACHE_MB=str(SMALL_CACHE_MB)), Server(rig.annals) as server:
        for project in projects:
            for revision in [rig.branch, *rig.git.tags[-5:]]:
                server.call("search", {"query": "e", "version": revision, "project": project})
        return peak_memory(server)


def projects(rig: Rig) -> None:
    """Every project has the same history, so that the same calls cost the same."""
    names = [f"p{number}" for number in range(PROJECTS)]
    queries = identifiers(rig, source_text(rig), 5 * SEARCHES)

    with mock.patch.dict(os.environ, ANNALS_CONFIG=os.devnull), rig.database("projects"):
        for name in names:
            rig.index("--project", name, "history", "build", "--git-dir", rig.git.path)
        for burst in (10, 1):
            one, many = median_times(rig, names, queries, burst)
            report(
                f"search on {PROJECTS} projects, {burst} at a time on each",
                f"{duration(many):>9}  one project {duration(one)}: {100 * (many / one - 1):+.0f}%",
            )
        report(
            f"peak memory of {PROJECTS} projects, with a cache of {SMALL_CACHE_MB} MB",
            f"{filled_memory(rig, names):6.0f} MB  one project {filled_memory(rig, names[:1]):.0f} MB",
        )
