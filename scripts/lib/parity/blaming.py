"""blame and line_history beside git blame and git log -L."""

import re

from lib.mcp import Json
from lib.parity.trial import NoCase, Outcome, Sample, Trial, compare_each, compare_sets

IGNORE_FILE = ".git-blame-ignore-revs"
MAX_STEPS_BACK = 2000


def _git_blame(trial: Trial, path: str, *options: str) -> list[str]:
    printed = trial.git.run("blame", "--porcelain", *options, "--", path)
    return re.findall(r"^([0-9a-f]{40}) \d+ \d+", printed, re.MULTILINE)


def _blame(trial: Trial, sample: Sample, options: Json) -> list[str]:
    """The SHA of each line, or "" where it has none."""
    shas: list[str] = []
    while len(shas) < len(sample.lines):
        page = trial.server.call(
            "blame",
            {"path": sample.path, "version": sample.revision, "start_line": len(shas) + 1, **options},
        )
        shas += [line["commit"] and page["commits"][line["commit"]]["sha"] for line in page["lines"]]
        if not page["cut"]:
            break
    return shas


def blame_case(trial: Trial) -> Outcome:
    sample = trial.sample([trial.branch] * len(trial.trees) + trial.trees)
    return compare_each(
        f"{sample.revision}:{sample.path}",
        _git_blame(trial, sample.path, sample.revision),
        _blame(trial, sample, {"ignore_revs": False}),
    )


def ignore_revs_case(trial: Trial) -> Outcome:
    ignored = trial.git.text(f"{trial.branch}:{IGNORE_FILE}")
    if not ignored:
        raise NoCase(f"{trial.branch} has no {IGNORE_FILE}")
    copy = trial.scratch / IGNORE_FILE
    copy.write_text(ignored, errors="surrogateescape")
    sample = trial.sample([trial.branch])
    return compare_each(
        f"{sample.revision}:{sample.path}",
        _git_blame(trial, sample.path, f"--ignore-revs-file={copy}", sample.revision),
        _blame(trial, sample, {"ignore_revs": True}),
    )


def _brought_in(trial: Trial, chain: list[str], sha: str) -> set[str]:
    """The commits that the step after `sha` adds to the first-parent chain."""
    return set(trial.git.lines("rev-list", f"{sha}..{chain[chain.index(sha) - 1]}"))


def reverse_case(trial: Trial) -> Outcome:
    """Git names the last commit that had a line; Annals, the one that removed it.

    They agree if that is its child. Among merges git may instead name the tip of
    some branch that forked before the removal. So they also agree if the removal
    comes in just where git, keeping to first parents, loses the line.
    """
    chain = trial.git.lines("rev-list", "--first-parent", f"-{MAX_STEPS_BACK}", trial.branch)
    if len(chain) < 2:
        raise NoCase(f"{trial.branch} has only one commit")
    sample = trial.sample([f"{trial.branch}~{steps}" for steps in range(1, len(chain))])
    span = f"{sample.revision}..{trial.branch}"
    want = _git_blame(trial, sample.path, "--reverse", span)
    on_chain = _git_blame(trial, sample.path, "--reverse", "--first-parent", span)
    next_steps = {sha: _brought_in(trial, chain, sha) if sha != chain[0] else {""} for sha in set(on_chain)}
    removers = _blame(trial, sample, {"reverse": True, "ignore_revs": False})
    got = [
        last
        if last in trial.git.parents.get(remover, chain[:1]) or remover in next_steps[last_on_chain]
        else f"removed by {remover or 'none'}"
        for last, last_on_chain, remover in zip(want, on_chain, removers)
    ]
    return compare_each(f"{sample.revision}:{sample.path}", want, got)


def line_history_case(trial: Trial) -> Outcome:
    sample = trial.sample([trial.branch])
    start = trial.rng.randint(1, len(sample.lines))
    end = min(start + trial.rng.randrange(30), len(sample.lines))
    lines = f"-L{start},{end}:{sample.path}"
    want = trial.git.lines("log", "-s", "--format=%H", lines, sample.revision, "--")
    pages = trial.server.pages(
        "line_history",
        {"path": sample.path, "start_line": start, "end_line": end, "version": sample.revision},
    )
    got = {commit["sha"] for page in pages for commit in page["commits"]}
    return compare_sets(f"{lines} {sample.revision}", set(filter(None, want)), got)
