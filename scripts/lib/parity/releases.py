"""Releases beside git tag --contains, and branches beside the branches' files."""

import json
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


def log_case(trial: Trial) -> Outcome:
    """A release's series and other commits are together its log."""
    # The profile may take fewer tags for releases than their names suggest.
    sql = "SELECT name FROM code_refs WHERE kind = 'tag' AND version IS NOT NULL ORDER BY 1"
    found = json.loads(trial.server.text("query", {"sql": sql, "format": "json", "max_rows": 1000}))
    tags = [name for (name,) in found["rows"]]
    if not tags:
        raise NoCase("there are no releases")
    tag = trial.rng.choice(tags)
    arguments = {"range": tag, "limit": 500, **BUDGET}
    pages = trial.server.pages("get_release", arguments)
    page = pages[0]
    while list_page := page.get("next_list_page"):
        page = trial.server.call("get_release", {**arguments, "list_page": list_page})
        pages.append(page)
    commits = [commit for page in pages for series in page["series"] for commit in series["commits"]]
    commits += [commit for page in pages for commit in page["other_commits"]]
    earlier = _releases(trial, "--merged", tag, "--no-contains", tag) & set(tags)
    want = trial.git.lines("log", "--no-merges", "--format=%H", page["range"], "--not", *earlier, "--")
    return compare_sets(page["range"], set(want), {commit["sha"] for commit in commits})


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
