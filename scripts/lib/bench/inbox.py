"""The messages of a public-inbox repository, as they came."""

import mailbox
import subprocess
from collections.abc import Iterator
from pathlib import Path


def read_inbox(inbox: Path, newest: int | None = None) -> Iterator[bytes]:
    """All of them, or the newest few; the oldest comes first."""
    limit = [f"--max-count={newest}"] if newest else []
    commits = subprocess.Popen(
        ["git", "-C", inbox, "log", "--reverse", *limit, "--format=%H:m", "HEAD"],
        stdout=subprocess.PIPE,
    )
    with commits, subprocess.Popen(
        ["git", "-C", inbox, "cat-file", "--batch"],
        stdin=commits.stdout,
        stdout=subprocess.PIPE,
    ) as blobs:
        assert blobs.stdout
        for header in blobs.stdout:
            if not header.endswith(b"missing\n"):
                yield blobs.stdout.read(int(header.split()[2]) + 1)[:-1]


def read_mail(path: Path) -> Iterator[bytes]:
    """Those of a public-inbox repository, or of an mbox."""
    if path.is_dir():
        yield from read_inbox(path)
    else:
        box = mailbox.mbox(path, create=False)
        yield from (box.get_bytes(key) for key in box.keys())


def write_maildir(inbox: Path, maildir: Path) -> None:
    for folder in ("cur", "new", "tmp"):
        (maildir / folder).mkdir(parents=True)
    for number, raw in enumerate(read_inbox(inbox)):
        (maildir / "cur" / f"{number:08}:2,").write_bytes(raw)
