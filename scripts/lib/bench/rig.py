"""What every job has to work with, and how it reports."""

import contextlib
import os
import random
import statistics
import subprocess
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from lib.git import ENVIRONMENT, Repository

MEGABYTE = 1e6


class Usage(NamedTuple):
    seconds: float
    peak_bytes: int


def measure(words: Sequence[str | Path], folder: Path | None = None, stderr: int | None = None) -> Usage:
    """Runs a command to its end, throwing its output away."""
    environment = {**ENVIRONMENT, **{k: v for k, v in os.environ.items() if k.startswith("ANNALS_")}}
    started = time.perf_counter()
    # A pipe, since ripgrep and git do less when they write to /dev/null.
    with subprocess.Popen(
        words, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=stderr
    ) as child:
        assert child.stdout
        while child.stdout.read(1 << 20):
            pass
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        raise subprocess.CalledProcessError(child.returncode, words)
    return Usage(time.perf_counter() - started, usage.ru_maxrss * 1024)


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def report(job: str, figure: str) -> None:
    print(f"{job:58} {figure}", flush=True)


def report_share(job: str, part: int, whole: int) -> None:
    report(job, f"{part:5} of {whole}: {100 * part / whole:.1f}%" if whole else "no cases")


def report_ratio(job: str, ours: Sequence[float], peer: str, theirs: Sequence[float]) -> None:
    """Compares the medians."""
    a, b = statistics.median(ours), statistics.median(theirs)
    verdict = f"{b / a:,.1f} times as fast" if a <= b else f"{a / b:,.2f} times as slow"
    report(job, f"{duration(a):>9}  {peer} {duration(b)}: {verdict}")


@dataclass
class Rig:
    git: Repository
    branch: str
    annals: str
    indexer: str
    ripgrep: str
    scratch: Path
    rng: random.Random

    def index(self, *words: str | Path) -> Usage:
        return measure([self.indexer, "--quiet", *words])

    @contextlib.contextmanager
    def database(self, name: str) -> Iterator[None]:
        """Within it, the programs use an embedded database of our own."""
        before = os.environ.copy()
        for variable in ("ANNALS_DATABASE_URL", "ANNALS_READER_DATABASE_URL"):
            os.environ.pop(variable, None)
        os.environ["ANNALS_DATA_DIR"] = str(self.scratch / name)
        try:
            self.index("init")
            yield
        finally:
            self.index("db", "stop")
            os.environ.clear()
            os.environ.update(before)
