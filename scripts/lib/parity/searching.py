"""search beside ripgrep and git grep, and grep beside GNU grep."""

import json
import os
import random
import re
import shlex
import subprocess
from pathlib import Path, PurePosixPath

from lib.git import ENVIRONMENT, decode, split_lines
from lib.mcp import Json
from lib.parity.patterns import Syntax, random_regex, random_text, random_word
from lib.parity.trial import BUDGET, Outcome, Sample, Trial, compare_whole, filtered

ORACLE_SECONDS = 10  # GNU grep takes minutes over some patterns
PAGE_SIZE = 2000
CUT_NOTICE = "grep: output cut at"

GREP_OUTPUTS = "-n -n -n -c -l -L -o -on -h -hn -m2 -nm1 -nA1 -nB2 -C1 -vc -vnm1 -Hx".split()
GREP_STAGES = [
    "head -20",
    "tail -n 7",
    "wc",
    "wc -l",
    "sort | uniq -c | sort -rn | head",
    "cut -d: -f1 | uniq -c",
    "sort -t: -k2,2n -k1,1r | head -n 50",
    "cut -c1-40 | sort -fu",
    "grep -v -e '[;,]' | cat -n",
]


def _run_oracle(words: list[str], folder: Path, stdin: bytes = b"") -> str:
    words = ["timeout", "--verbose", str(ORACLE_SECONDS), *words]
    done = subprocess.run(words, cwd=folder, input=stdin, capture_output=True, env=ENVIRONMENT)
    if done.returncode > 1:
        raise subprocess.CalledProcessError(done.returncode, words, stderr=decode(done.stderr))
    return decode(done.stdout)


def _random_folder(rng: random.Random, sample: Sample) -> str:
    """A folder that holds the file, more often a near one. "." is the top."""
    folders = PurePosixPath(sample.path).parents
    return str(folders[min(rng.randrange(len(folders)), rng.randrange(len(folders)))])


def _random_glob(rng: random.Random, sample: Sample) -> str | None:
    suffix = PurePosixPath(sample.path).suffix
    return f"*{suffix}" if re.fullmatch(r"\.\w+", suffix) and rng.random() < 0.2 else None


def _random_search(trial: Trial) -> Json:
    rng = trial.rng
    sample, line = trial.line(trial.trees)
    regex = rng.random() < 0.6
    queries = [random_regex(rng, line, Syntax.RIPGREP) if regex else random_text(rng, line)]
    if rng.random() < 0.2:
        queries.append(random_word(rng, trial.line(trial.trees)[1]))
    glob = _random_glob(rng, sample)
    return {
        "query": queries,
        "match": "regex" if regex else "text",
        "case_sensitive": rng.random() < 0.7,
        "whole_word": rng.random() < 0.2,
        "paths": [_random_folder(rng, sample)],
        "include": [glob] if glob else [],
        "version": sample.revision,
    }


def _ripgrep(trial: Trial, search: Json, output: str) -> list[tuple[str, str]]:
    """Each path, in the tree's order, with what ripgrep printed after it."""
    words = [trial.ripgrep, "--no-config", "-uu", "-aH0", "--encoding=none", "--no-heading", output]
    words += ["-F"] * (search["match"] == "text") + ["-w"] * search["whole_word"]
    words += ["-i"] * (not search["case_sensitive"])
    words += [word for query in search["query"] for word in ("-e", query)]
    words += [f"--glob={glob}" for glob in search["include"]]
    printed = _run_oracle([*words, "--", *search["paths"]], trial.checkout(search["version"]))
    rows = re.findall(r"(?:\./)?([^\0]*)\0(.*)\n", printed)
    return sorted(rows, key=lambda row: os.fsencode(row[0]))


def search_case(trial: Trial) -> Outcome:
    search = _random_search(trial)
    found = trial.server.call("search", {**search, **BUDGET, "limit": PAGE_SIZE})
    counts = _ripgrep(trial, search, "-c")
    total = sum(int(count) for _, count in counts)
    want: list[object] = [(total, len(counts))]
    got: list[object] = [(found["total_lines"], found["total_files"])]
    if total <= PAGE_SIZE:
        want += [(filtered(path), int(rest.split(":")[0])) for path, rest in _ripgrep(trial, search, "-n")]
        got += [(hit["path"], hit["line"]) for hit in found.get("lines", [])]
    return compare_whole(json.dumps(search), want, got)


def totals_case(trial: Trial) -> Outcome:
    sample, line = trial.line(trial.trees)
    search = {"query": random_text(trial.rng, line), "version": sample.revision}
    found = trial.server.call("search", {**search, **BUDGET, "limit": 1})
    printed = trial.git.run("grep", "-IFch", "-e", search["query"], sample.revision, statuses=(0, 1))
    counts = [int(count) for count in split_lines(printed)]
    return compare_whole(
        json.dumps(search), [sum(counts), len(counts)], [found["total_lines"], found["total_files"]]
    )


def _random_grep_options(rng: random.Random, sample: Sample, line: str) -> list[str]:
    syntax = rng.choice([Syntax.BASIC, Syntax.EXTENDED, Syntax.PERL, None])
    options = [syntax.value if syntax else "-F", rng.choice(GREP_OUTPUTS)]
    options += ["-i"] * (rng.random() < 0.25) + ["-w"] * (rng.random() < 0.15)
    if glob := _random_glob(rng, sample):
        options.append(f"--{rng.choice(['include', 'exclude'])}={glob}")
    return [*options, "-e", random_regex(rng, line, syntax) if syntax else random_text(rng, line)]


def grep_case(trial: Trial) -> Outcome:
    sample, line = trial.line(trial.trees)
    options = shlex.join(_random_grep_options(trial.rng, sample, line))
    stages = f" | {trial.rng.choice(GREP_STAGES)}" if trial.rng.random() < 0.4 else ""
    folder = _random_folder(trial.rng, sample)
    operand = "" if folder == "." else f" -- {shlex.quote(folder)}"
    call = {"command": f"grep -r {options}{operand}{stages}", "version": sample.revision}
    got = split_lines(trial.server.text("grep", {**call, **BUDGET}))

    # GNU grep walks a folder in no set order, so it is given the files by name.
    paths = [file.path for file in trial.git.files(sample.revision)]
    names = "\0".join(path for path in paths if folder == "." or path.startswith(folder + "/"))
    script = f"""mapfile -d '' files; grep -aH {options} -- "${{files[@]}}" {stages.replace("grep", "grep -a")}"""
    printed = _run_oracle(["bash", "-c", script], trial.checkout(sample.revision), os.fsencode(names))
    want = split_lines(filtered(printed))
    if got and got[-1].startswith(CUT_NOTICE):
        want, got = want[: len(got) - 1], got[:-1]
    return compare_whole(json.dumps(call), want, got)
