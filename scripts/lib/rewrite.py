"""Copies of a history in which commits say less about where they came from."""

import math
import random
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from lib.git import ENVIRONMENT, Repository

TRAILER = re.compile(r"^(?:[A-Za-z][\w-]*: .*|\[.*\]|\(cherry picked .*)\n?|https?://\S+", re.MULTILINE)
NEW_SIDE = re.compile(r"^@@ \S+ \+(\d+)(?:,(\d+))? @@")
WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Commit:
    sha: str
    tree: str
    parents: list[str]
    author: str
    committer: str
    message: str
    # Files that differ from the tree, for this commit only: (mode, path, text).
    edits: list[tuple[str, str, str]] = field(default_factory=list)


def read_commits(git: Repository) -> list[Commit]:
    """Those of HEAD, parents first."""
    form = "%H%n%T%n%P%n%an <%ae> %ad%n%cn <%ce> %cd%n%B"
    log = git.run("log", "-z", "--reverse", "--topo-order", "--date=raw", f"--format={form}")
    rows = (entry.split("\n", 5) for entry in log.split("\0") if entry)
    return [Commit(r[0], r[1], r[2].split(), r[3], r[4], r[5]) for r in rows]


def without_trailers(commit: Commit) -> Commit:
    subject, _, body = commit.message.partition("\n")
    return replace(commit, message=f"{subject}\n{TRAILER.sub('', body)}")


def diff_only(commit: Commit) -> Commit:
    return replace(commit, author=commit.committer, message="Change\n")


def altered(git: Repository, commit: Commit, rng: random.Random) -> Commit:
    """With a word replaced in a fifth of its added lines, rounded up."""
    added: list[tuple[str, int]] = []
    path = ""
    for line in git.lines("-c", "core.quotepath=off", "show", "-U0", "--format=", commit.sha):
        if line.startswith("+++ b/"):
            path = line[6:].rstrip("\t")
        elif side := NEW_SIDE.match(line):
            first = int(side[1]) - 1
            added += [(path, first + i) for i in range(int(side[2] or 1))]
    files: dict[str, list[str]] = {}
    for path, number in rng.sample(added, math.ceil(len(added) / 5)):
        lines = files.setdefault(path, git.text(f"{commit.sha}:{path}").split("\n"))
        if number < len(lines):
            words = WORD.findall(lines[number])
            old, new = rng.choice(words or [""]), f"w{rng.getrandbits(24):x}"
            lines[number] = lines[number].replace(old, new, 1)
    return replace(commit, edits=[("100644", name, "\n".join(lines)) for name, lines in files.items()])


def write_copy(
    git: Repository, commits: list[Commit], folder: Path, change: Callable[[Commit], Commit | None]
) -> dict[str, str]:
    """Makes a bare repository, and returns the new SHA of each commit that it kept.

    A commit that `change` drops is squashed into its children. Edits are undone
    by a merge, which has no diff of its own to be matched.
    """
    subprocess.run(["git", "init", "-q", "--bare", "-b", "master", folder], check=True, env=ENVIRONMENT)
    (folder / "objects/info/alternates").write_text(git.objects + "\n")
    stream = bytearray()
    kept: dict[str, int] = {}
    tips: dict[str, list[int]] = {}
    marks = 0

    def data(text: str) -> None:
        content = text.encode(errors="surrogateescape")
        stream.extend(b"data %d\n%b\n" % (len(content), content))

    def say(text: str) -> None:
        stream.extend(text.encode(errors="surrogateescape") + b"\n")

    def add(commit: Commit, parents: list[int]) -> int:
        nonlocal marks
        marks += 1
        say(f"reset refs/heads/master\ncommit refs/heads/master\nmark :{marks}")
        say(f"author {commit.author}\ncommitter {commit.committer}")
        data(commit.message)
        for place, parent in enumerate(parents):
            say(f"{'merge' if place else 'from'} :{parent}")
        say(f'M 040000 {commit.tree} ""')
        for mode, path, text in commit.edits:
            say(f"M {mode} inline {path}")
            data(text)
        return marks

    for original in commits:
        parents = [tip for parent in original.parents for tip in tips[parent]]
        tips[original.sha] = parents
        if commit := change(original):
            kept[commit.sha] = tip = add(commit, parents)
            if commit.edits:
                tip = add(replace(commit, edits=[], message="Restore\n"), [tip, *parents])
            tips[commit.sha] = [tip]

    copy = Repository(folder)
    copy.run("fast-import", "--quiet", "--date-format=raw-permissive", "--export-marks=marks", stdin=bytes(stream))
    shas = dict(line.split() for line in (folder / "marks").read_text().splitlines())
    return {sha: shas[f":{mark}"] for sha, mark in kept.items()}
