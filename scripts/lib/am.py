"""What git makes of the mails that `b4 am` and `annals am` print."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lib.b4 import Trailer, message_id, split_mbox, trailers
from lib.git import ENVIRONMENT
from lib.mcp import Server, ToolError

TAG_KEY = re.compile(r".*-by|fixes|closes|cc|(bug)?link", re.IGNORECASE)


class Commit(NamedTuple):
    message_id: str
    change: tuple[str, ...] | None  # None if git cannot read the diff
    author: str
    subject: str
    trailers: set[Trailer]


def _git(scratch: Path, given: bytes, *arguments: str) -> str | None:
    done = subprocess.run(["git", *arguments], input=given, capture_output=True, cwd=scratch, env=ENVIRONMENT)
    return None if done.returncode else done.stdout.decode(errors="replace")


def _changed_lines(patch: str) -> Iterator[str]:
    """A hunk ends where its header says, so a signature is no removed line."""
    old = new = 0
    for line in patch.split("\n"):
        if old > 0 or new > 0:
            old -= line[:1] in ("", " ", "-")
            new -= line[:1] in ("", " ", "+")
            if line[:1] in ("+", "-"):
                yield line
        elif hunk := re.match(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@", line):
            old, new = int(hunk[1] or 1), int(hunk[2] or 1)


def read_commits(mbox: bytes, scratch: Path) -> list[Commit]:
    commits = []
    for mail in split_mbox(mbox):
        about = dict(re.findall(r"(?m)^(\w+): (.*)", _git(scratch, mail, "mailinfo", "log", "patch") or ""))
        patch = (scratch / "patch").read_bytes()
        files = _git(scratch, patch, "apply", "--numstat", "--summary")
        change = None if files is None else (files, *_changed_lines(patch.decode(errors="replace")))
        author = f"{about.get('Author')} <{about.get('Email')}>"
        log = (scratch / "log").read_text(errors="replace")
        tags = {(key.lower(), value) for key, value in trailers(log) if TAG_KEY.fullmatch(key)}
        commits.append(Commit(message_id(mail), change, author, about.get("Subject", ""), tags))
    return commits


def annals_am(server: Server, message: str) -> bytes:
    """That message's version. Of an incomplete one, the parts that are there, as b4 gives them."""
    arguments = {"message_id": message, "version": "this", "allow_control_characters": True}
    while True:
        try:
            return str(server.call("am", arguments)["mbox"]).encode()
        except ToolError as refusal:
            stored = re.search(r"give --parts ([0-9,-]+)", str(refusal))
            if not stored or "parts" in arguments:
                return b""
            arguments["parts"] = stored[1]
