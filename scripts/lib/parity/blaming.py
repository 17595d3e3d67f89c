"""blame and line_history beside git blame and git log -L."""

import re

from lib.mcp import Json
from lib.parity.trial import NoCase, Outcome, Sample, Trial, compare_each, compare_sets

IGNORE_FILE = ".git-blame-ignore-revs"
MAX_STEPS_BACK = 2000


def _git_blame(trial: Trial, path: str, *options: str) -> list[str]:
    printed = trial.git.run("blame", "--porcelain", *options, "--", path)
    return re.findall(r"^([0-9a-f]{40}) \d+ \d+", printed, re.MULTILINE)


def _blamed_lines(trial: Trial, sample: Sample, options: Json) -> list[Json]:
    """Each line of the result, with the whole SHA of its commit, or "" where it has none."""
    lines: list[Json] = []
    while len(lines) < len(sample.lines):
        page = trial.server.call(
            "blame",
            {"path": sample.path, "version": sample.revision, "start_line": len(lines) + 1, **options},
        )
        lines += [{**line, "sha": line["commit"] and page["commits"][line["commit"]]["sha"]} for line in page["lines"]]
        if not page["cut"]:
            break
    return lines


def _blame(trial: Trial, sample: Sample, options: Json) -> list[str]:
    return [line["sha"] for line in _blamed_lines(trial, sample, options)]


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


def _follows(trial: Trial, last: str, remover: str, head: str) -> bool:
    """Whether a line that `last` was the last to have can have been removed by `remover`.

    That is a child of `last`, or a commit that such a child merged in.
    """
    if not remover:
        return last == head
    parents = trial.git.parents
    if last in parents[remover]:
        return True
    merges = [sha for sha, its in parents.items() if last in its and len(its) > 1]
    return any(remover in trial.git.lines("rev-list", f"{last}..{merge}") for merge in merges)


def reverse_case(trial: Trial) -> Outcome:
    """Git names the last commit that had a line. Annals names that, and the one that removed it."""
    chain = trial.git.lines("rev-list", "--first-parent", f"-{MAX_STEPS_BACK}", trial.branch)
    if len(chain) < 2:
        raise NoCase(f"{trial.branch} has only one commit")
    sample = trial.sample([f"{trial.branch}~{steps}" for steps in range(1, len(chain))])
    want = [sha[:12] for sha in _git_blame(trial, sample.path, "--reverse", f"{sample.revision}..{trial.branch}")]
    whole = {sha[:12]: sha for sha in trial.git.parents}
    pairs = [(line["last_seen"], line["sha"]) for line in _blamed_lines(trial, sample, {"reverse": True})]
    wrong = {(last, remover) for last, remover in set(pairs) if not _follows(trial, whole[last], remover, chain[0])}
    got = [f"{last}, removed by {remover or 'none'}" if (last, remover) in wrong else last for last, remover in pairs]
    return compare_each(f"{sample.revision}:{sample.path}", want, got)


def line_history_case(trial: Trial) -> Outcome:
    sample = trial.sample([trial.branch])
    start = trial.rng.randint(1, len(sample.lines))
    end = min(start + trial.rng.randrange(30), len(sample.lines))
    lines = f"-L{start},{end}:{sample.path}"
    want = trial.git.lines("log", "-s", "--format=%H", lines, sample.revision, "--")
    pages = trial.server.pages(
        "line_history",
        {"path": sample.path, "start_line": start, "end_line": end, "version": sample.revision, "follow": False},
    )
    got = {commit["sha"] for page in pages for commit in page["commits"]}
    return compare_sets(f"{lines} {sample.revision}", set(filter(None, want)), got)
