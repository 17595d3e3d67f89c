"""Who calls a function, at old commits, beside cscope with its index made."""

import contextlib
import shutil
import subprocess
import time
from pathlib import Path

from lib import cscope
from lib.bench.asking import WARMING_SECONDS, ask
from lib.bench.rig import Rig, measure, report_ratio, report_share
from lib.mcp import Server

COMMITS = 5
NAMES = 60


def time_cscope(folder: Path, flags: str, names: list[str]) -> list[float]:
    """A query that ends with cscope's "internal error", as a rare one does, is left out."""
    times = []
    for name in names:
        with contextlib.suppress(subprocess.CalledProcessError):
            times.append(measure(["cscope", flags, name], folder).seconds)
    return times


def references(rig: Rig) -> None:
    """No name is asked twice at a commit, and the server has read only the branch ahead."""
    commits = rig.git.lines("rev-list", "--first-parent", rig.branch, "--")
    ours: list[float] = []
    plain: list[float] = []
    inverted: list[float] = []
    with Server(rig.annals) as server:
        server.call("search", {"query": "main", "version": rig.branch})
        time.sleep(WARMING_SECONDS)
        for commit in rig.rng.sample(commits, min(COMMITS, len(commits))):
            folder = rig.scratch / "cscope"
            folder.mkdir()
            if paths := cscope.write_c_files(rig.git, commit, folder):
                cscope.build(folder, paths, "-q")
                names = list(cscope.draw_calls(folder, paths, NAMES, rig.rng))
                question = {"version": commit, "kind": "call"}

                ours += [ask(server, "find_references", {"name": name, **question}) for name in names]
                inverted += time_cscope(folder, "-dqL3", names)
                cscope.build(folder, paths, "-u")
                plain += time_cscope(folder, "-dL3", names)
            shutil.rmtree(folder)
    if not ours:
        raise RuntimeError("those commits have no calls in C files")
    report_share("names that cscope answers for", len(plain), len(ours))
    report_ratio("find_references at an old commit, on a running server", ours, "cscope -dL3", plain)
    report_ratio("  beside cscope with its inverted index", ours, "cscope -dqL3", inverted)
