"""Many projects on one server, beside a server that has only one."""

import os
import statistics
import time
from unittest import mock

from lib.bench.asking import SEARCHES, WARMING_SECONDS, ask, identifiers, peak_memory, source_text
from lib.bench.rig import Rig, duration, report
from lib.mcp import Server

PROJECTS = 20

# Small enough that the projects of any real repository overfill it together.
SMALL_CACHE_MB = 64


def search_times(rig: Rig, server: Server, projects: list[str], queries: list[str]) -> list[float]:
    """The projects take turns, so that no call finds the connection of the one before it."""
    return [
        ask(server, "search", {"query": query, "version": rig.branch, "project": projects[i % len(projects)]})
        for i, query in enumerate(queries)
    ]


def median_time(rig: Rig, projects: list[str], queries: list[str]) -> float:
    with Server(rig.annals) as server:
        search_times(rig, server, projects, queries[:1] * 3 * len(projects))
        time.sleep(WARMING_SECONDS)
        return statistics.median(search_times(rig, server, projects, queries[1:]))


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
        one, many = median_time(rig, names[:1], queries), median_time(rig, names, queries)
        report(
            f"search of an identifier, {PROJECTS} projects in turn",
            f"{duration(many):>9}  one project {duration(one)}: {100 * (many / one - 1):+.0f}%",
        )
        report(
            f"peak memory of {PROJECTS} projects, with a cache of {SMALL_CACHE_MB} MB",
            f"{filled_memory(rig, names):6.0f} MB  one project {filled_memory(rig, names[:1]):.0f} MB",
        )
