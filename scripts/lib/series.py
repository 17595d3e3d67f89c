"""What Annals makes of a posted series, as git objects."""

import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from lib.git import Repository, decode
from lib.mcp import Server

ID_DIGITS = 12

# By path, the mode and the start of the blob id. A deleted file has zeros.
Files = dict[str, tuple[str, str]]


class Opened(NamedTuple):
    base: str
    base_by: str
    prerequisites: int
    files: Files
    has_binary: bool


def changed_files(git: Repository, old: str, new: str, scratch: Path | None = None) -> Files:
    fields = git.run("diff-tree", "-r", "-z", "--no-renames", old, new, scratch=scratch).split("\0")
    return {path: (about.split()[1], about.split()[3][:ID_DIGITS]) for about, path in zip(fields[::2], fields[1::2])}


def open_series(server: Server, annals: str, git: Repository, revision: str, scratch: Path) -> Opened:
    """Has git apply the diff from the base, so that it hashes the bytes that Annals gives.

    Annals stores no binary file, so of those only the ids are taken. Raises ToolError if it is refused.
    """
    head = server.call("list_files", {"version": revision, "limit": 1})
    base = head["sha"]
    diff = subprocess.run([annals, "diff-revisions", "--", base, revision], capture_output=True, check=True).stdout
    text, binary = b"", {}
    for file in re.split(rb"(?m)^(?=diff --git )", diff):
        if not re.search(rb"(?m)^Binary files .* differ$", file):
            text += file
        elif found := re.search(r"(?s) b/([^\n]*)\n.*index \w+\.\.(\w+)", decode(file)):
            mode = re.search(r"(?m)^(?:new (?:file )?mode|index \S+) (\d{6})$", decode(file))
            binary[found[1]] = (mode[1] if mode else "000000", found[2])
    git.run("read-tree", base, scratch=scratch)
    git.run("apply", "--cached", "--allow-empty", "--whitespace=nowarn", stdin=text, scratch=scratch)
    tree = git.run("write-tree", scratch=scratch).strip()
    files = changed_files(git, base, tree, scratch) | binary
    return Opened(base, head["patch"]["base_by"], head["patch"].get("prerequisites", 0), files, bool(binary))


def differences(ours: Files, theirs: Files) -> str:
    """Empty if there are none."""
    paths = sorted({path for path, _ in ours.items() ^ theirs.items()})
    return f"{len(paths)} files differ, such as {paths[0]}" if paths else ""
