"""Months of hourly syncs, with no more open files than a login shell allows.

The repository is invented. Each commit replaces the file "m" with a message, so
it serves as a history and as an epoch of public-inbox alike.
"""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from lib.bench.loading import status
from lib.bench.rig import Rig, Usage, duration, measure, report
from lib.git import Repository

FETCHES = 1200
OPEN_FILES = 1024
ARCHIVES = Path(__file__).parents[3] / "tests" / "mocks" / "archives.py"


def add_commit(repository: Repository, number: int) -> None:
    """Leaves it in a pack of its own, as a fetch does."""
    stream = [
        "commit refs/heads/master",
        f"committer Bench <bench@example.org> {1_600_000_000 + number} +0000",
        "data <<END\nMail\nEND",
        *(["from refs/heads/master^0"] if number else []),
        "M 644 inline m",
        "data <<END",
        f"From: bench@example.org\nSubject: Note {number}\nMessage-ID: <{number}@example.org>",
        f"\nThis is note {number}.\nEND\n",
    ]
    repository.run("-c", "fastimport.unpackLimit=0", "fast-import", "--quiet", stdin="\n".join(stream).encode())


def count_packs(clone: Path) -> int:
    return len(list(clone.glob("objects/pack/*.pack")))


@contextlib.contextmanager
def serve(site: Path) -> Iterator[str]:
    """The tests' mock archives, on loopback."""
    (site / "faults").touch()
    with subprocess.Popen([sys.executable, ARCHIVES, site]) as server:
        try:
            while not (site / "port").exists():
                if server.poll() is not None:
                    raise RuntimeError("the mock archive did not start")
                time.sleep(0.05)
            yield f"http://127.0.0.1:{(site / 'port').read_text()}"
        finally:
            server.terminate()


def index(rig: Rig, *words: str | Path) -> Usage:
    return measure(["env", "no_proxy=127.0.0.1", "prlimit", f"--nofile={OPEN_FILES}", rig.indexer, "--quiet", *words])


def check_whole(rig: Rig) -> None:
    found = status(rig)
    counts = found["history"]["commits"], found["mail"]["messages"]
    if counts != (FETCHES, FETCHES):
        raise RuntimeError(f"{FETCHES} fetches left {counts[0]} commits and {counts[1]} messages")


def fetches(rig: Rig) -> None:
    site = rig.scratch / "site"
    upstream = Repository(site / "git" / "box" / "git" / "0.git")
    upstream.path.mkdir(parents=True)
    upstream.run("init", "--quiet", "--bare", "--initial-branch=master")
    clone = rig.scratch / "fetched.git"

    with rig.database("fetches"), serve(site) as url, mock.patch.dict(os.environ, ANNALS_HTTP_RATE="10000"):
        rig.index("source", "add", "code", "--git-dir", clone, "--url", upstream.path)
        rig.index("source", "add", "box", "--archive", "public-inbox", "--url", f"{url}/box")
        for number in range(FETCHES):
            add_commit(upstream, number)
            index(rig, "sync")
        build = index(rig, "history", "build")
        check_whole(rig)
        report(f"build after {FETCHES:,} fetches, with {OPEN_FILES:,} open files", f"{duration(build.seconds):>9}")
        epoch = Path(os.environ["ANNALS_DATA_DIR"], "downloads", "box", "0.git")
        for name, path in ("history's clone", clone), ("public-inbox epoch", epoch):
            Repository(path).run("fsck", "--strict")
            report(f"  packs in the {name}", f"{count_packs(path):6}")

    with rig.database("packs"):
        build = index(rig, "history", "build", "--git-dir", upstream.path)
        index(rig, "mail", "import", "--list", "box", upstream.path)
        check_whole(rig)
        report(f"build from a clone with {count_packs(upstream.path):,} packs", f"{duration(build.seconds):>9}")
        index(rig, "history", "build", "--git-dir", upstream.path, "--url", clone, "--fetch")
        upstream.run("fsck", "--strict")
        report("  its packs after one fetch into it", f"{count_packs(upstream.path):6}")
