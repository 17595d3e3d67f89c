"""What the generators of invented projects share: their mail and their repository."""

import subprocess
from email.utils import formatdate
from pathlib import Path

MAINTAINER = "Max Keeper"


class Project:
    def __init__(self):
        self.mail = []
        self.commits = []

    def send(self, when, who, subject, body, parent=None):
        """Adds an mbox entry to self.mail, and returns its Message-ID."""
        name = f"m{len(self.mail)}@example.org"
        self.mail.append(
            f"From someone Thu Jan  1 00:00:00 1970\n"
            f"From: {who} <{who.split()[0]}@people.example.org>\n"
            f"Date: {formatdate(when)}\nSubject: {subject}\nMessage-ID: <{name}>\n"
            + (f"In-Reply-To: <{parent}>\n" if parent else "")
            + f"\n{body}\n\n"
        )
        return name

    def commit(self, when, who, message, files, authored=None, branch="main"):
        """`files` gives the new lines of each path that changes."""
        texts = {path: "".join(line + "\n" for line in lines) for path, lines in files.items()}
        self.commits.append(
            f"commit refs/heads/{branch}\nmark :{len(self.commits) + 1}\n"
            f"author {who} <x@people.example.org> {authored or when} +0000\n"
            f"committer {MAINTAINER} <max@people.example.org> {when} +0000\n"
            f"data {len(message)}\n{message}\n"
            + "".join(f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in texts.items())
        )

    def write_repository(self):
        """Writes repo.git, and returns the SHAs of the commits in order."""
        subprocess.run(["git", "init", "-q", "--bare", "-b", "main", "repo.git"], check=True)
        subprocess.run(
            ["git", "-C", "repo.git", "fast-import", "--quiet", "--export-marks=marks"],
            input="".join(self.commits),
            text=True,
            check=True,
        )
        return Path("repo.git/marks").read_text().split()[1::2]
