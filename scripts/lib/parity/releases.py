"""Releases beside git tag --contains, and branches beside the branches' files."""

import re

from lib.git import split_lines
from lib.parity.trial import BUDGET, NoCase, Outcome, Trial, compare_sets

# A name that goes on past its numbers, as a release candidate's does, is none.
RELEASE_TAG = re.compile(r"[A-Za-z_-]*\d+([._]\d+)+")


def _releases(trial: Trial, *conditions: str) -> set[str]:
    return {tag for tag in trial.git.lines("tag", *conditions) if RELEASE_TAG.fullmatch(tag)}


def releases_case(trial: Trial) -> Outcome:
    """Each release holds the commit or a back-patch, and one is the commit's first."""
    if not trial.git.tags:
        raise NoCase("there are no tags")
    commit = trial.commit()
    shown = trial.server.call("get_commit", {"commit": commit, "diff": False})
    named = {release["tag"] for release in shown["releases"]}
    group = [commit] + [backpatch["sha"] for backpatch in shown["backpatches"]]
    if wrong := named - set(trial.git.lines("tag", *(f"--contains={sha}" for sha in group))):
        return Outcome(0, 1, f"{commit}: {sorted(wrong)} hold neither it nor a back-patch")

    containing = _releases(trial, "--contains", commit)
    if not containing or any(
        _releases(trial, "--contains", commit, "--merged", tag) <= _releases(trial, "--contains", tag)
        for tag in named & containing
    ):
        return Outcome(1, 1)
    return Outcome(0, 1, f"{commit}: {sorted(named)} lacks the first of {sorted(containing)[:5]}")


def branches_case(trial: Trial) -> Outcome:
    sample, line = trial.line(trial.trees)
    pages = trial.server.pages(
        "search", {"query": line, "history": "all", "paths": [sample.path], "limit": 2000, **BUDGET}
    )
    items = [item for page in pages for item in page.get("history", []) if item["text"] == line]
    got = {branch for item in items for branch in item.get("branches", [])}
    want = {
        branch
        for branch in trial.git.branches
        if line in split_lines(trial.git.text(f"refs/heads/{branch}:{sample.path}"))
    }

    # A branch may have the file under another name.
    for branch in got - want:
        if trial.git.run("grep", "-Fl", "-e", line, f"refs/heads/{branch}", statuses=(0, 1)):
            want.add(branch)
    if not items:
        return Outcome(0, 1, f"{sample.path}: {line!r} is not found in history")
    return compare_sets(f"{sample.path}: {line!r}", want, got)
