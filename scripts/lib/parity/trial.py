"""What every check has to work with."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

from lib.git import Repository, split_lines
from lib.mcp import Server

ATTEMPTS = 200
BUDGET = {"budget_ms": 15000}

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_BAD_BYTES = re.compile("[\udc80-\udcff]")


def filtered(text: str) -> str:
    """Text as it comes out of the server's outbound filter."""
    return _BAD_BYTES.sub("\ufffd", _CONTROLS.sub("", text))


class NoCase(Exception):
    """The repository has nothing to try a check on."""


@dataclass
class Outcome:
    """One case, in which `agreed` of `total` things equal the oracle's."""

    agreed: int
    total: int
    difference: str = ""
    failed: bool = False  # the tool gave no answer


def _first_difference(want: Sequence[object], got: Sequence[object]) -> str:
    for position, (a, b) in enumerate(zip_longest(want, got), 1):
        if a != b:
            return f"item {position} of {len(want)}: want {a!r:.300}, got {b!r:.300}"
    return ""


def compare_whole(case: str, want: Sequence[object], got: Sequence[object]) -> Outcome:
    difference = _first_difference(want, got)
    return Outcome(0, 1, f"{case}: {difference}") if difference else Outcome(1, 1)


def compare_each(case: str, want: Sequence[object], got: Sequence[object]) -> Outcome:
    agreed = sum(a == b for a, b in zip(want, got))
    total = max(len(want), len(got))
    if agreed == total:
        return Outcome(agreed, total)
    return Outcome(agreed, total, f"{case}: {total - agreed} differ; {_first_difference(want, got)}")


def compare_sets(case: str, want: set[str], got: set[str]) -> Outcome:
    if want == got:
        return Outcome(1, 1)
    missing, extra = sorted(want - got), sorted(got - want)
    return Outcome(
        0, 1, f"{case}: of {len(want)}, lacks {len(missing)} {missing[:3]}, adds {len(extra)} {extra[:3]}"
    )


@dataclass
class Sample:
    """A text file that can be named in JSON."""

    revision: str
    path: str
    lines: list[str]


@dataclass
class Trial:
    git: Repository
    server: Server
    annals: str
    ripgrep: str
    scratch: Path
    branch: str
    log_range: str | None
    trees: list[str]  # heads, tags and commits to search
    rng: random.Random = field(default_factory=random.Random)

    def checkout(self, revision: str) -> Path:
        folder = self.scratch / f"tree-{self.trees.index(revision)}"
        if not folder.exists():
            folder.mkdir()
            self.git.write_files(revision, folder)
        return folder

    def commit(self) -> str:
        return self.rng.choice(list(self.git.parents))

    def samples(self, revisions: Sequence[str]) -> Iterator[Sample]:
        """Random files, until it is plain that the caller finds none to use."""
        for _ in range(ATTEMPTS):
            revision = self.rng.choice(revisions)
            if files := self.git.files(revision):
                file = self.rng.choice(files)
                lines = split_lines(self.git.text(file.blob))
                if lines and filtered(file.path) == file.path:
                    yield Sample(revision, file.path, lines)
        raise NoCase("no suitable file")

    def sample(self, revisions: Sequence[str]) -> Sample:
        return next(self.samples(revisions))

    def line(self, revisions: Sequence[str]) -> tuple[Sample, str]:
        """A line with a word in it, which can be given in JSON."""
        picks = ((sample, self.rng.choice(sample.lines)) for sample in self.samples(revisions))
        return next(
            (sample, line)
            for sample, line in picks
            if len(line) < 500 and re.search(r"\w{3}", line) and filtered(line) == line
        )


@dataclass
class Check:
    name: str
    oracle: str
    unit: str
    count: int  # of cases, by default
    target: float  # the percentage that must agree
    run_case: Callable[[Trial], Outcome]
