"""Searching, blaming and finding commits. No question is asked twice of a server."""

import os
import re
import subprocess
import time
from pathlib import Path
from unittest import mock

from lib.bench.rig import MEGABYTE, Rig, duration, measure, report, report_ratio
from lib.mcp import Json, Server

IDENTIFIER = re.compile(r"\b[A-Za-z_]\w{3,}", re.ASCII)
DENSE_PATTERNS = ("format", "for (", "e")
TERMINAL_PATTERNS = ("XLogInsert", "palloc", "format", "for (", "return")
RARE_LINES = 20
SEARCHES = 200
PEER_SEARCHES = 40
BLAMES = 100
PICKAXES = 20
PEER_PICKAXES = 3
REPEATS = 9
UNCACHED_REPEATS = 3

# How long a server or a daemon is given to read ahead after its first search.
WARMING_SECONDS = 5

# A pause between two commands after which the daemon has closed its connection.
PAUSE_SECONDS = 3


def identifiers(rig: Rig, text: str, count: int) -> list[str]:
    """Each distinct one is as likely as any other."""
    distinct = sorted(set(IDENTIFIER.findall(text)))
    return rig.rng.sample(distinct, min(count, len(distinct)))


def source_text(rig: Rig) -> str:
    files = rig.git.files(rig.branch)
    chosen = [file for file in files if file.path.endswith((".c", ".h"))] or files
    return "".join(rig.git.text(file.blob) for file in chosen)


def checkout(rig: Rig) -> Path:
    folder = rig.scratch / "checkout"
    if not folder.exists():
        rig.git.write_files(rig.branch, folder)
    return folder


def ripgrep(rig: Rig, text: str, output: str = "--line-number") -> float:
    return measure([rig.ripgrep, "--no-ignore", "--hidden", output, "-F", "-e", text, "."], checkout(rig)).seconds


def ask(server: Server, tool: str, arguments: Json) -> float:
    result = server.call(tool, arguments)
    if result.get("incomplete") or not result.get("complete", True):
        raise RuntimeError(f"{tool} {arguments} gave an incomplete answer")
    return server.last_seconds


def peak_memory(server: Server) -> float:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / MEGABYTE


def search_command(rig: Rig, text: str, *, daemon: bool) -> float:
    with mock.patch.dict(os.environ, ANNALS_DAEMON=str(daemon)):
        return measure([rig.annals, "search", "--version", rig.branch, "--", text], stderr=subprocess.STDOUT).seconds


def terminal(rig: Rig, patterns: list[str]) -> None:
    """Each search is a new process, as it is for a person."""
    peers = {pattern: [ripgrep(rig, pattern) for _ in range(REPEATS)] for pattern in patterns}

    def compare(job: str, repeats: int, *, daemon: bool, pause: float = 0) -> None:
        for pattern in patterns:
            ours = []
            for _ in range(repeats):
                time.sleep(pause)
                ours.append(search_command(rig, pattern, daemon=daemon))
            report_ratio(f'annals search "{pattern}", {job}', ours, "ripgrep", peers[pattern])

    compare("without the daemon", UNCACHED_REPEATS, daemon=False)
    measure([rig.annals, "daemon", "stop"])
    try:
        first = search_command(rig, patterns[0], daemon=True)
        report("the first annals search, which starts the daemon", f"{duration(first):>9}")
        time.sleep(WARMING_SECONDS)
        compare("with the daemon", REPEATS, daemon=True)
        compare("after a pause", UNCACHED_REPEATS, daemon=True, pause=PAUSE_SECONDS)
    finally:
        measure([rig.annals, "daemon", "stop"])


def search(rig: Rig) -> None:
    text = source_text(rig)
    names = identifiers(rig, text, 2 * SEARCHES)
    early, later = names[::2], names[1::2]
    every_use = IDENTIFIER.findall(text)
    used = sorted(set(rig.rng.sample(every_use, min(SEARCHES, len(every_use)))) - set(names))
    ripgrep(rig, names[0])

    with Server(rig.annals) as server:

        def compare(job: str, queries: list[str]) -> None:
            ours = [ask(server, "search", {"query": query, "version": rig.branch}) for query in queries]
            peers = [ripgrep(rig, query) for query in rig.rng.sample(queries, min(PEER_SEARCHES, len(queries)))]
            report_ratio(job, ours, "ripgrep", peers)

        compare("search of an identifier, on a server just started", early)
        time.sleep(WARMING_SECONDS)
        compare("search of an identifier, on a running server", later)
        compare("  drawn by how often they are used", used)

        for pattern in DENSE_PATTERNS:
            ours = [ask(server, "search", {"query": pattern, "version": rig.branch}) for _ in range(REPEATS)]
            peers = [ripgrep(rig, pattern, "--count") for _ in range(REPEATS)]
            report_ratio(f'search of "{pattern}", with exact totals', ours, "ripgrep --count", peers)

        rare = [
            name
            for name in later
            if server.call("search", {"query": name, "version": rig.branch})["total_lines"] <= RARE_LINES
        ][:PEER_SEARCHES]

    ours = [search_command(rig, name, daemon=False) for name in rare]
    report_ratio("annals search of a rare identifier, without the daemon", ours, "ripgrep", [ripgrep(rig, n) for n in rare])
    terminal(rig, [pattern for pattern in TERMINAL_PATTERNS if pattern in text] or names[:1])


def blame(rig: Rig) -> None:
    paths = [file.path for file in rig.git.files(rig.branch) if rig.git.text(file.blob)]
    paths = rig.rng.sample(paths, min(BLAMES, len(paths)))
    with Server(rig.annals) as server:
        ours = []
        for path in paths:
            seconds, start = 0.0, 1
            while start:
                page = server.call("blame", {"path": path, "version": rig.branch, "start_line": start})
                seconds += server.last_seconds
                start = page["end_line"] + 1 if page["cut"] else 0
            ours.append(seconds)
    peers = [measure(["git", "-C", rig.git.path, "blame", rig.branch, "--", path]).seconds for path in paths]
    report_ratio("blame of a whole file, on a running server", ours, "git blame", peers)


def why(rig: Rig) -> None:
    sizes = {file.path: rig.git.text(file.blob).count("\n") for file in rig.git.files(rig.branch)}
    paths = rig.rng.choices(list(sizes), weights=list(sizes.values()), k=BLAMES)
    ours, largest = [], 0
    with Server(rig.annals) as server:
        for path in paths:
            line = rig.rng.randint(1, sizes[path])
            text = server.text("why", {"path": path, "version": rig.branch, "start_line": line})
            ours.append(server.last_seconds)
            largest = max(largest, len(text.encode()))
    peers = [measure(["git", "-C", rig.git.path, "blame", rig.branch, "--", path]).seconds for path in paths]
    report_ratio("why of a random line, on a running server", ours, "git blame", peers)
    report("its largest answer", f"{largest:,} bytes")


def pickaxe(rig: Rig) -> None:
    names = identifiers(rig, source_text(rig), PICKAXES)
    with Server(rig.annals) as server:
        ours = [ask(server, "search_commits", {"occurrences": name, "range": rig.branch}) for name in names]
    peers = [
        measure(["git", "-C", rig.git.path, "log", "--oneline", f"-S{name}", rig.branch]).seconds
        for name in names[:PEER_PICKAXES]
    ]
    report_ratio("search_commits with occurrences", ours, "git log -S", peers)


def memory(rig: Rig) -> None:
    """Asks for several times what the cache can hold."""
    with Server(rig.annals) as server:
        for revision in rig.git.branches + rig.git.tags[-5:]:
            server.call("search", {"query": "e", "version": revision})
        for name in identifiers(rig, source_text(rig), SEARCHES) + list(DENSE_PATTERNS):
            server.call("search", {"query": name, "history": "all", "limit": 10})
            server.call("search_commits", {"occurrences": name})
        report("a server's peak memory, after searching everything", f"{peak_memory(server):6.0f} MB")
