"""Building and syncing the history."""

import collections
import contextlib
import itertools
import json
import os
import statistics
import subprocess
from pathlib import Path
from typing import Any
from unittest import mock

from lib.bench.asking import identifiers
from lib.bench.rig import MEGABYTE, Rig, duration, measure, report, report_ratio
from lib.git import Repository
from lib.mcp import Json, Server

NEW_COMMITS = 100
QUESTIONS = 40
SMALL_SYNCS = 1000
SYNCS_PER_FORCE_PUSH = 20
SYNCS_PER_COMPARISON = 100
ROUNDS = 7
NEW_PROCESSES = 6
IDENTITY = ("-c", "user.name=Bench", "-c", "user.email=bench@example.org")


def status(rig: Rig) -> Any:
    return json.loads(subprocess.run([rig.indexer, "status", "--json"], capture_output=True, check=True).stdout)


def database_bytes(rig: Rig) -> int:
    return int(status(rig)["database"]["bytes"])


def build(rig: Rig) -> None:
    peer = measure(["git", "-C", rig.git.path, "log", "--branches", "--numstat"])
    ours = rig.index("history", "build", "--git-dir", rig.git.path)
    report_ratio("history build", [ours.seconds], "git log --branches --numstat", [peer.seconds])
    report("  its peak memory", f"{ours.peak_bytes / MEGABYTE:6.0f} MB")
    report("  the database after it", f"{database_bytes(rig) / MEGABYTE:6.0f} MB")


def borrow(rig: Rig, name: str) -> Repository:
    """A copy of the refs that is free to change, under the same name."""
    path = rig.scratch / f"{name}-refs" / rig.git.path.name
    rig.git.run("clone", "--quiet", "--bare", "--shared", ".", str(path))
    return Repository(path)


def rewind(copy: Repository, commit: str, branch: str) -> None:
    """Leaves only the branch, at that commit, and the refs that it has passed."""
    copy.run("update-ref", f"refs/heads/{branch}", commit)
    later = copy.run("for-each-ref", f"--no-merged={commit}", "--format=delete %(refname)")
    copy.run("update-ref", "--stdin", stdin=later.encode())


def questions(rig: Rig) -> list[tuple[str, Json]]:
    """About what the newest commits changed."""
    span = f"{rig.branch}~{NEW_COMMITS}..{rig.branch}"
    at_head = {file.path for file in rig.git.files(rig.branch) if rig.git.text(file.blob)}
    paths = sorted(at_head & set(rig.git.lines("log", "--format=", "--name-only", span)))
    names = identifiers(rig, rig.git.run("log", "--format=", "--patch", span), QUESTIONS)
    asked: list[tuple[str, Json]] = [("list_files", {"path": "/commit"})]
    for path in rig.rng.sample(paths, min(QUESTIONS, len(paths))):
        asked.append(("blame", {"path": path, "version": rig.branch}))
        asked.append(("search_commits", {"paths": [path]}))
    for commit in rig.rng.sample(rig.git.lines("rev-list", span), QUESTIONS):
        asked.append(("get_commit", {"commit": commit}))
    for name in names:
        asked.append(("search", {"query": name, "version": rig.branch}))
        asked.append(("search", {"query": name, "history": "all", "limit": 10}))
        asked.append(("search_commits", {"occurrences": name}))
    return asked


def answers(rig: Rig, asked: list[tuple[str, Json]]) -> list[Any]:
    with Server(rig.annals) as server:
        return [{**server.call(tool, arguments), "elapsed_ms": 0} for tool, arguments in asked]


def sync(rig: Rig) -> None:
    asked = questions(rig)
    fresh = answers(rig, asked)
    copy = borrow(rig, "sync")
    ref, head = f"refs/heads/{rig.branch}", rig.git.lines("rev-parse", rig.branch)[0]
    newest = rig.git.lines("rev-list", "--topo-order", f"--max-count={NEW_COMMITS + 1}", head)

    def compare(job: str) -> None:
        equal = sum(a == b for a, b in zip(fresh, answers(rig, asked)))
        report(job, f"{equal} of {len(asked)} answers equal a fresh build's")

    with rig.database("sync"):
        copy.run("update-ref", ref, newest[-1])
        built = rig.index("history", "build", "--git-dir", copy.path).seconds
        copy.run("update-ref", ref, head)
        seconds = rig.index("history", "sync").seconds
        count = rig.git.lines("rev-list", "--count", f"{newest[-1]}..{head}")[0]
        report(f"history sync of {count} commits", f"{duration(seconds):>9}  {seconds / built:.1%} of its build's time")
        compare("  after it")

        # The same changes as one commit, which a force-push then replaces.
        squashed = copy.lines(*IDENTITY, "commit-tree", "-m", "Squashed", "-p", newest[-1], f"{head}^{{tree}}")[0]
        for commit in (squashed, head):
            copy.run("update-ref", ref, commit)
            rig.index("history", "sync")
        compare("  after a force-push")


def growth_by_builds(rig: Rig) -> None:
    """The store holds changed lines, so those are the measure of a history."""
    mainline = rig.git.lines("rev-list", "--first-parent", "--reverse", rig.branch)
    total = int(rig.git.lines("rev-list", "--count", "--all")[0])
    for share in (0.1, 0.25, 0.5, 1):
        copy = borrow(rig, f"growth-{share}")
        if share < 1:
            rewind(copy, mainline[min(len(mainline) - 1, int(total * share))], rig.branch)
        with rig.database(f"growth-{share}"):
            empty = database_bytes(rig)
            seconds = rig.index("history", "build", "--git-dir", copy.path).seconds
            size = (database_bytes(rig) - empty) / MEGABYTE
            with Server(rig.annals) as server:
                sql = "SELECT count(DISTINCT addr) AS commits, sum(added) AS lines FROM code_commit_files"
                commits, lines = map(int, server.text("query", {"sql": sql}).splitlines()[1].split(","))
        report(
            f"build of {commits:,} commits, which add {lines:,} lines",
            f"{duration(seconds):>9}  {size:.0f} MB; for a million lines, {seconds / lines * 1e6:.1f} s and {size / lines * 1e6:.0f} MB",
        )


def using(store: Path) -> Any:
    return mock.patch.dict(os.environ, ANNALS_DATA_DIR=str(store), ANNALS_DAEMON="false")


def time_searches(rig: Rig, stores: list[Path], names: list[str]) -> tuple[dict[str, float], int]:
    """How much slower the first store is at each kind of search, and how many answers differ.

    Each question goes to both in turn, on new servers in each round. Its best
    time counts, since whatever else the machine does can only add to one.
    """
    searches: dict[str, Json] = {"tree": {"version": rig.branch}, "history": {"history": "all", "limit": 10}}
    best: dict[tuple[str, Path], dict[str, float]] = collections.defaultdict(dict)
    differing = 0

    def note(kind: str, store: Path, name: str, seconds: float) -> None:
        best[kind, store][name] = min(seconds, best[kind, store].get(name, seconds))

    for _ in range(ROUNDS):
        with contextlib.ExitStack() as stack:
            servers = {}
            for store in rig.rng.sample(stores, 2):
                with using(store):
                    servers[store] = stack.enter_context(Server(rig.annals))
            for name in names[:NEW_PROCESSES]:
                for store in rig.rng.sample(stores, 2):
                    with using(store):
                        usage = measure([rig.annals, "call", "search", json.dumps({"query": name})])
                    note("new process", store, name, usage.seconds)
            for (kind, arguments), name in itertools.product(searches.items(), names):
                results = []
                for store in rig.rng.sample(stores, 2):
                    results.append({**servers[store].call("search", {"query": name, **arguments}), "elapsed_ms": 0})
                    note(kind, store, name, servers[store].last_seconds)
                differing += results[0] != results[1]

    def slowdown(kind: str) -> float:
        ours, theirs = (best[kind, store] for store in stores)
        return statistics.median(ours[name] / theirs[name] for name in ours)

    return {kind: slowdown(kind) for kind in (*searches, "new process")}, differing


def compare_with_fresh(rig: Rig, copy: Repository, syncs: int) -> None:
    names = identifiers(rig, copy.run("log", "--format=", "--patch", f"--max-count={NEW_COMMITS}", rig.branch), QUESTIONS)
    synced_bytes = status(rig)["history"]["bytes"]
    fresh = f"growth-fresh-{syncs}"

    with rig.database(fresh):
        rig.index("history", "build", "--git-dir", copy.path)
        size = synced_bytes / status(rig)["history"]["bytes"]
        ratios, differing = time_searches(rig, [rig.scratch / "growth-synced", rig.scratch / fresh], names)
    figures = ", ".join(f"{what} {ratio - 1:+.0%}" for what, ratio in {"size": size, **ratios}.items())
    report(f"after {syncs:,} syncs, {synced_bytes / MEGABYTE:.1f} MB; against a fresh build", f"{figures}; {differing} answers differ")


def growth_by_syncs(rig: Rig) -> None:
    """Follows the branch commit by commit. Now and then, one is pushed that the next sync drops."""
    mainline = rig.git.lines("rev-list", "--first-parent", "--reverse", f"--max-count={SMALL_SYNCS + 1}", rig.branch)
    copy = borrow(rig, "growth-synced")
    rewind(copy, mainline[0], rig.branch)
    seconds, builds = [], set()

    with rig.database("growth-synced"):
        rig.index("history", "build", "--git-dir", copy.path)
        for syncs, commit in enumerate(mainline[1:], 1):
            if syncs % SYNCS_PER_FORCE_PUSH == 1:
                ahead = mainline[min(syncs + SYNCS_PER_FORCE_PUSH, len(mainline) - 1)]
                commit = copy.lines(*IDENTITY, "commit-tree", "-m", "Regretted", "-p", commit, f"{ahead}^{{tree}}")[0]
            copy.run("update-ref", f"refs/heads/{rig.branch}", commit)
            seconds.append(rig.index("history", "sync").seconds)
            builds.add(status(rig)["history"]["built_at"])
            if syncs % SYNCS_PER_COMPARISON == 0:
                compare_with_fresh(rig, copy, syncs)
    median, mean = duration(statistics.median(seconds)), duration(statistics.mean(seconds))
    report("  a sync, in the median", f"{median:>9}  the mean is {mean}, with {len(builds) - 1} compactions")


def growth(rig: Rig) -> None:
    growth_by_builds(rig)
    growth_by_syncs(rig)
