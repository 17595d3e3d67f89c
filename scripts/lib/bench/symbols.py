"""Who calls a function, at old commits, beside cscope with its index made."""

import shutil
import time

from lib import cscope
from lib.bench.asking import WARMING_SECONDS, ask
from lib.bench.rig import Rig, measure, report_ratio
from lib.mcp import Server

COMMITS = 5
NAMES = 60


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
                inverted += [measure(["cscope", "-dqL3", name], folder).seconds for name in names]
                cscope.build(folder, paths, "-u")
                plain += [measure(["cscope", "-dL3", name], folder).seconds for name in names]
            shutil.rmtree(folder)
    if not ours:
        raise RuntimeError("those commits have no calls in C files")
    report_ratio("find_references at an old commit, on a running server", ours, "cscope -dL3", plain)
    report_ratio("  beside cscope with its inverted index", ours, "cscope -dqL3", inverted)
