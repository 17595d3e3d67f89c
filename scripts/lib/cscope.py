"""A tree's C files, checked out, with the index that cscope makes of them."""

import random
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from lib.git import Repository, decode

BEFORE_PARENTHESIS = re.compile(rb"\b([A-Za-z_]\w*)\s*\(")


class Place(NamedTuple):
    path: str
    line: int
    name: str


def write_c_files(git: Repository, revision: str, folder: Path) -> list[str]:
    """Returns their paths. cscope's output cannot hold one with a space."""
    files = [f for f in git.files(revision) if f.path.endswith((".c", ".h")) and " " not in f.path]
    for file in files:
        (folder / file.path).parent.mkdir(parents=True, exist_ok=True)
        (folder / file.path).write_bytes(git.text(file.blob).encode(errors="surrogateescape"))
    return [file.path for file in files]


def build(folder: Path, paths: list[str], *options: str) -> None:
    """Without the system's headers."""
    (folder / "cscope.files").write_text("".join(f"{path}\n" for path in paths), errors="surrogateescape")
    subprocess.run(["cscope", "-b", "-k", *options], cwd=folder, check=True)


def draw_calls(folder: Path, paths: list[str], count: int, rng: random.Random) -> dict[str, set[Place]]:
    """What "cscope -dL3" prints for so many of the names that it has calls of.

    The index must be built with -q. Each name is as likely as any other.
    """
    names = sorted({name for path in paths for name in BEFORE_PARENTHESIS.findall((folder / path).read_bytes())})
    rng.shuffle(names)
    calls: dict[str, set[Place]] = {}
    while names and len(calls) < count:
        wanted = count - len(calls)
        batch, names = names[:wanted], names[wanted:]
        printed = subprocess.check_output(["cscope", "-dql"], cwd=folder, input=b"".join(b"3%s\n" % n for n in batch))
        for name, answer in zip(map(decode, batch), decode(printed).split("\n>> ")):
            if rows := [row.split(" ", 3) for row in answer.split("\n")[1:]]:
                calls[name] = {Place(row[0], int(row[2]), name) for row in rows}
    return calls
