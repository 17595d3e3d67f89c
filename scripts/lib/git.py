"""Git as an oracle: the same answers whatever the user's configuration."""

import functools
import os
import subprocess
from pathlib import Path
from typing import NamedTuple

ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith("GIT_")},
    "GIT_CONFIG_GLOBAL": "/dev/null",
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_LITERAL_PATHSPECS": "1",
    "LC_ALL": "C.UTF-8",
}

# Git looks this far for a NUL.
BINARY_PROBE_SIZE = 8000


class File(NamedTuple):
    path: str
    blob: str


def decode(data: bytes) -> str:
    """Text that encodes to the same bytes again."""
    return data.decode(errors="surrogateescape")


def split_lines(text: str) -> list[str]:
    """Only a line feed ends a line."""
    return text.removesuffix("\n").split("\n") if text else []


class Repository:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self._reader: subprocess.Popen[bytes] | None = None

    def run(
        self,
        *words: str,
        stdin: bytes = b"",
        scratch: Path | None = None,
        statuses: tuple[int, ...] = (0,),
    ) -> str:
        """With `scratch`, the index and any new objects go to that folder."""
        environment = dict(ENVIRONMENT)
        if scratch:
            (scratch / "objects").mkdir(exist_ok=True)
            environment["GIT_INDEX_FILE"] = str(scratch / "index")
            environment["GIT_OBJECT_DIRECTORY"] = str(scratch / "objects")
            environment["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = self.objects
        done = subprocess.run(
            ["git", "-C", self.path, *words], input=stdin, capture_output=True, env=environment
        )
        if done.returncode not in statuses:
            raise subprocess.CalledProcessError(done.returncode, words, stderr=decode(done.stderr))
        return decode(done.stdout)

    def lines(self, *words: str) -> list[str]:
        return split_lines(self.run(*words))

    @functools.cached_property
    def objects(self) -> str:
        return self.lines("rev-parse", "--path-format=absolute", "--git-path", "objects")[0]

    @functools.cached_property
    def branches(self) -> list[str]:
        return self.lines("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")

    @functools.cached_property
    def tags(self) -> list[str]:
        """Those that name a commit."""
        rows = self.lines(
            "for-each-ref", "--format=%(refname:lstrip=2) %(objecttype) %(*objecttype)", "refs/tags"
        )
        return [row.split()[0] for row in rows if row.split()[-1] == "commit"]

    @functools.cached_property
    def parents(self) -> dict[str, list[str]]:
        """Of every commit on a branch."""
        rows = (row.split() for row in self.lines("rev-list", "--branches", "--parents"))
        return {row[0]: row[1:] for row in rows}

    @functools.lru_cache(maxsize=16)
    def files(self, revision: str) -> list[File]:
        """The regular files, in the tree's order."""
        rows = (row.split("\t", 1) for row in self.run("ls-tree", "-rz", revision).split("\0")[:-1])
        return [File(path, about.split()[2]) for about, path in rows if about.startswith("100")]

    def text(self, name: str) -> str:
        """A blob's content; empty if it is binary or missing."""
        if not self._reader:
            self._reader = subprocess.Popen(
                ["git", "-C", self.path, "cat-file", "--batch"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=ENVIRONMENT,
            )
        assert self._reader.stdin and self._reader.stdout
        self._reader.stdin.write(os.fsencode(name) + b"\n")
        self._reader.stdin.flush()
        last_word = self._reader.stdout.readline().split()[-1]
        data = self._reader.stdout.read(int(last_word) + 1)[:-1] if last_word.isdigit() else b""
        return "" if b"\0" in data[:BINARY_PROBE_SIZE] else decode(data)

    def write_files(self, revision: str, folder: Path) -> None:
        """Like a checkout, but with no attributes applied and binary files empty."""
        for file in self.files(revision):
            (folder / file.path).parent.mkdir(parents=True, exist_ok=True)
            (folder / file.path).write_bytes(self.text(file.blob).encode(errors="surrogateescape"))
