"""b4 as an oracle: what `b4 am` makes of a thread, offline."""

import email
import mailbox
import os
import re
import shutil
import subprocess
from pathlib import Path

from lib.git import ENVIRONMENT

SETTINGS = {
    "b4.attestation-policy": "off",
    # b4 runs offline. These replace its public server all the same, and name no host.
    "b4.midmask": "file:///dev/null/%s",
    "b4.searchmask": "file:///dev/null/?q=%s",
    "user.name": "Nobody",
    "user.email": "nobody@example.org",
}

# b4 takes long to start, so one process runs its command line again and again.
DRIVER = """
import logging, sys, b4, b4.command
for request in sys.stdin:
    sys.argv = ["b4", "--offline-mode", "--no-stdin", "am", "-m", "thread.mbox", "-n", "am", "--no-cover",
                "--apply-cover-trailers", "--allow-unicode-control-chars"]
    logging.disable()
    try:
        b4.command.cmd()
        print("done", flush=True)
    except (Exception, SystemExit):
        print("failed", flush=True)
"""

TRAILER = re.compile(r"^[ \t]*(\w\S+):[ \t]+(\S.*)", re.MULTILINE)

# A trailer's key and value.
Trailer = tuple[str, str]


def message_id(raw: bytes) -> str:
    found = re.search(rb"^message-id:\s*<?([^<>\s]+)", raw.partition(b"\n\n")[0], re.IGNORECASE | re.MULTILINE)
    return found[1].decode(errors="replace") if found else ""


def split_mbox(mbox: bytes) -> list[bytes]:
    """The mails of b4, or of annals am."""
    return re.split(rb"(?m)^From (?:git@z|0{40}) .*\n", mbox)[1:]


def trailers(text: str) -> set[Trailer]:
    return {(key, " ".join(value.split())) for key, value in TRAILER.findall(text)}


def text_of(raw: bytes) -> str:
    parts = (part.get_payload(decode=True) for part in email.message_from_bytes(raw).walk())
    return "\n".join(part.decode(errors="replace") for part in parts if isinstance(part, bytes))


def unfolded(raw: bytes) -> bytes:
    """b4 0.12 stops at some folded headers."""
    header, blank, body = raw.partition(b"\n\n")
    return re.sub(rb"\n[ \t]+", b" ", header) + blank + body


def with_own_sender(raw: bytes) -> bytes:
    """Undoes a list's "From: Ann via List", which b4 0.12 takes for another person."""
    header, blank, body = unfolded(raw).partition(b"\n\n")
    sender = re.search(rb"(?im)^Reply-To:(.*)", header)
    if sender:
        own = b"From:" + sender[1]
        header = re.sub(rb"(?im)^From:.* via .*", lambda _: own, header)
    return header + blank + body


def offline_environment(home: Path) -> dict[str, str]:
    environment = {**ENVIRONMENT, "HOME": os.fspath(home), "GIT_CONFIG_COUNT": str(len(SETTINGS))}
    for number, (key, value) in enumerate(SETTINGS.items()):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return environment


class B4:
    """A process of our own, for use in a `with` statement."""

    def __init__(self, scratch: Path) -> None:
        program = shutil.which("b4")
        if not program:
            raise RuntimeError("b4 is not installed")
        python = Path(program).read_text().partition("\n")[0].removeprefix("#!").split()
        environment = offline_environment(scratch)
        self.scratch = scratch
        self.process = subprocess.Popen(
            [*python, "-c", DRIVER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=scratch, env=environment
        )

    def __enter__(self) -> "B4":
        return self

    def __exit__(self, *exception: object) -> None:
        self.process.communicate()

    def mbox(self, thread: list[bytes]) -> bytes | None:
        """What b4 gives to git am. None if b4 fails."""
        assert self.process.stdin and self.process.stdout
        mbox, result = self.scratch / "thread.mbox", self.scratch / "am.mbx"
        mbox.unlink(missing_ok=True)
        result.unlink(missing_ok=True)
        box = mailbox.mbox(mbox)
        for raw in thread:
            box.add(unfolded(raw))
        box.close()
        self.process.stdin.write(b"\n")
        self.process.stdin.flush()
        outcome = self.process.stdout.readline()
        if not outcome:
            raise RuntimeError("b4 ended without an answer")
        if outcome != b"done\n":
            return None
        return result.read_bytes() if result.exists() else b""

    def am(self, thread: list[bytes]) -> dict[str, list[Trailer]] | None:
        """The Message-IDs of the parts, in order, each with the trailers that b4 adds. None if b4 fails."""
        mbox = self.mbox(thread)
        if mbox is None:
            return None

        posted = {message_id(raw): raw for raw in thread}
        parts = {}
        for part in split_mbox(mbox):
            text = part.partition(b"\n\n")[2].decode(errors="replace")
            own = trailers(text_of(posted.get(message_id(part), b"")))
            parts[message_id(part)] = sorted(trailers(text) - own)
        return parts
