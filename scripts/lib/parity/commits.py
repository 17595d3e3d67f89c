"""get_commit, diff_revisions and search_commits beside git show, diff and log."""

import json
import os
import re
import subprocess

from lib.git import decode
from lib.mcp import Json
from lib.parity.patterns import Syntax, escape, random_word
from lib.parity.trial import ATTEMPTS, BUDGET, NoCase, Outcome, Trial, compare_sets, filtered

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
MAX_DIFF_STEPS = 20


def _first_parent(trial: Trial, commit: str) -> str:
    return (trial.git.parents[commit] or [EMPTY_TREE])[0]


def _numstat(trial: Trial, old: str, new: str) -> set[str]:
    printed = filtered(trial.git.run("diff", "--numstat", "-z", "-M", old, new).replace("\0", "\ue000"))
    rows = re.findall(r"(\S+)\t(\S+)\t(?:\ue000([^\ue000]*)\ue000)?([^\ue000]*)\ue000", printed)
    return {f"{added} {removed} {old_path}>{path}" for added, removed, old_path, path in rows}


def _as_numstat(file: Json) -> str:
    counts = "- -" if file.get("binary") else f"{file['added']} {file['removed']}"
    return f"{counts} {file.get('old_path', '')}>{file['path']}"


def _compare_files(case: str, want: set[str], pages: list[Json]) -> Outcome:
    got = {_as_numstat(file) for page in pages for file in page["files"]}
    return Outcome(len(want & got), max(len(want), len(got)), compare_sets(case, want, got).difference)


def files_case(trial: Trial) -> Outcome:
    commit = trial.commit()
    pages = trial.server.pages("get_commit", {"commit": commit, "diff": False})
    return _compare_files(commit, _numstat(trial, _first_parent(trial, commit), commit), pages)


def diff_revisions_case(trial: Trial) -> Outcome:
    old = new = trial.commit()
    for _ in range(trial.rng.randint(1, MAX_DIFF_STEPS)):
        old = trial.rng.choice(trial.git.parents[old] or [old])
    if trial.rng.random() < 0.3:
        old, new = new, old
    pages = trial.server.pages("diff_revisions", {"from": old, "to": new, "stat": True})
    return _compare_files(f"{old} {new}", _numstat(trial, old, new), pages)


def _uncut_diff(trial: Trial) -> tuple[str, Json]:
    for _ in range(ATTEMPTS):
        commit = trial.commit()
        shown = trial.server.call("get_commit", {"commit": commit})
        if shown.get("diff") and not shown["cut"] and not any(f.get("binary") for f in shown["files"]):
            return commit, shown
    raise NoCase("no commit has an uncut diff of text")


def applies_case(trial: Trial) -> Outcome:
    """The diff, applied to the parent, gives the commit's tree."""
    commit, shown = _uncut_diff(trial)
    diff = shown["diff"]
    if shown.get("notes"):
        # Only the command line gives the bytes that the outbound filter changes.
        diff = decode(subprocess.check_output([trial.annals, "get-commit", commit]))
        diff = diff[diff.index("\ndiff --git ") + 1 :]
    scratch = trial.scratch
    trial.git.run("read-tree", _first_parent(trial, commit), scratch=scratch)
    try:
        trial.git.run("apply", "--cached", "--whitespace=nowarn", stdin=os.fsencode(diff), scratch=scratch)
    except subprocess.CalledProcessError as failure:
        return Outcome(0, 1, f"{commit}: {failure.stderr.strip()}")
    left = trial.git.run("diff-index", "--cached", "--name-only", commit, scratch=scratch)
    return Outcome(0, 1, f"{commit}: differs in {left.split()}") if left else Outcome(1, 1)


def _compare_log(trial: Trial, option: str, search: Json) -> Outcome:
    want = trial.git.lines("log", "-s", "--format=%H", option, trial.log_range or "--branches", "--")
    if trial.log_range:
        search["range"] = trial.log_range
    pages = trial.server.pages("search_commits", {**search, **BUDGET, "limit": 200})
    case = json.dumps(search) + (" (incomplete)" if pages[-1]["incomplete"] else "")
    return compare_sets(case, set(want), {commit["sha"] for page in pages for commit in page["commits"]})


def _changed_line(trial: Trial) -> str:
    """A line that some commit of the range added or removed."""
    commits = trial.git.lines("rev-list", "--no-merges", trial.log_range or "--branches", "--")
    for commit in trial.rng.choices(commits, k=ATTEMPTS) if commits else []:
        shown = trial.git.run("show", "--format=", "-U0", commit)
        lines = re.findall(r"^[-+](?![-+]{2} )(.{0,200}\w{5}.{0,200})$", shown, re.MULTILINE)
        if usable := [line for line in lines if filtered(line) == line]:
            return str(trial.rng.choice(usable))
    raise NoCase("no commit changes a line of text")


def occurrences_case(trial: Trial) -> Outcome:
    line = _changed_line(trial)
    text = trial.rng.choice([line.strip()[:30], max(re.findall(r"\w+", line), key=len)])
    return _compare_log(trial, f"-S{text}", {"occurrences": text})


def changed_lines_case(trial: Trial) -> Outcome:
    line = _changed_line(trial)
    longest, other = max(re.findall(r"\w+", line), key=len), random_word(trial.rng, line)
    pattern = trial.rng.choice(
        [
            longest,
            f"{other}.*{longest}|{longest}.*{other}",
            f"{longest[:-1]}[a-z_]*[^a-z]",
            "^" + escape(line[: line.index(longest) + len(longest)], Syntax.EXTENDED),
        ]
    )
    return _compare_log(trial, f"-G{pattern}", {"changed_lines": pattern})
