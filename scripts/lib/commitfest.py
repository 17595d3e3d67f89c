"""The series that PostgreSQL's patch tester keeps, as branches cf/NUMBER.

Each tip merges a posted series, its second parent, into its base, the first.
"""

import email.utils
import subprocess
import tempfile
from datetime import datetime, timezone
from email.message import EmailMessage
from pathlib import Path
from typing import NamedTuple

from lib.git import ENVIRONMENT, Repository


class Series(NamedTuple):
    number: str
    tip: str
    base: str
    last: str
    time: int

    @property
    def message_id(self) -> str:
        return f"cf-{self.number}@example.org"


def list_series(git: Repository) -> list[Series]:
    fields = "%(refname:lstrip=3) %(objectname) %(parent) %(committerdate:unix)"
    rows = (row.split() for row in git.lines("for-each-ref", f"--format={fields}", "refs/heads/cf"))
    # Where the tester had nothing to merge, the tip is a commit of the main branch.
    return [Series(row[0], row[1], row[2], row[3], int(row[4])) for row in rows if len(row) == 5]


def write_patches(git: Repository, series: Series, folder: Path) -> list[Path]:
    """As git format-patch writes them, with no base named."""
    command = ["format-patch", "--output-directory", str(folder), f"{series.base}..{series.last}"]
    subprocess.run(["git", "-C", git.path, *command], check=True, stdout=subprocess.DEVNULL, env=ENVIRONMENT)
    return sorted(folder.iterdir())


def as_mail(git: Repository, series: Series) -> bytes:
    """An mbox entry with the patches attached, sent when the tester merged them."""
    message = EmailMessage()
    message["From"] = "A Contributor <contributor@example.org>"
    message["Subject"] = f"Entry {series.number}"
    message["Date"] = email.utils.format_datetime(datetime.fromtimestamp(series.time, timezone.utc))
    message["Message-ID"] = f"<{series.message_id}>"
    message.set_content("The patches are attached.")
    with tempfile.TemporaryDirectory(prefix="annals-series-") as folder:
        for patch in write_patches(git, series, Path(folder)):
            message.add_attachment(patch.read_bytes(), "application", "octet-stream", filename=patch.name)
    return b"From contributor Thu Jan  1 00:00:00 1970\n" + message.as_bytes() + b"\n"
