#!/usr/bin/env python3
"""Invent a list and a repository in which everything resembles everything else.

    tangle.py SEED STEPS

Three people post the same few changes again and again, under a few titles, often
within a minute of each other and without threading. A maintainer commits, squashes,
back-patches and reverts some. So one more message or commit often changes what
older ones mean. It writes repo.git, and the mail, shuffled, as 1.mbox to STEPS.mbox.
"""

import random
import sys

from invent import Project

rng = random.Random(int(sys.argv[1]))
steps = int(sys.argv[2])
PEOPLE = ["Ann Reed", "Bob Reed", "Cy Reed"]
TITLES = [f"Teach the oven to {verb}" for verb in "bake boil grill roast steam toast".split()]
FILES = ["oven.c", "timer.c", "fan.c"]
# A path is another repository's until a commit brings it.
FOLDERS = [""] * 8 + ["lib/", "kernel/drivers/"]
now = 1700000000
project, patches = Project(), []


def lines_of(topic):
    """Most of a topic's lines, and one that nearly every patch has."""
    own = [f"\tstep_{topic}_{n}(oven, level_{topic}_{n});" for n in range(14)]
    return [line for line in own if rng.random() < 0.85] + ["\treturn oven_is_ready(oven);"]


def send(who, subject, body, parent=None):
    return project.send(now, who, subject, body, parent)


def diff_of(patch):
    path, lines = patch["path"], patch["lines"]
    return f"--- a/{path}\n+++ b/{path}\n@@ -0,0 +1,{len(lines)} @@\n+" + "\n+".join(lines)


def lineage():
    """What a posting says of its earlier versions, if anything."""
    claims = [f"change-id: oven-{rng.randrange(4)}"] + [f"Supersedes: <{old['id']}>" for old in patches[-3:]]
    return rng.choice(claims) if rng.random() < 0.2 else "Why."


def post_patch(patch, version, parent):
    subject = f"[PATCH{version}{patch['number']}] {patch['title']}"
    name = send(patch["who"], subject, f"{lineage()}\n\n{diff_of(patch)}", parent)
    patches.append({**patch, "id": name, "sent": now})
    return name


def post_series():
    global now
    who, total = rng.choice(PEOPLE), rng.choice([1, 1, 2, 2, 3])
    version = rng.choice(["", " v2", " v3", " v4"])
    threaded = rng.random() < 0.6
    parent = rng.choice(patches)["id"] if patches and rng.random() < 0.25 else None
    if total > 1 and rng.random() < 0.5:
        prefix = rng.choice([f"[PATCH{version} 0/{total}] "] * 3 + [""])
        parent = send(who, prefix + rng.choice(TITLES), lineage(), parent)
    for part in range(1, total + 1):
        now += rng.choice([0, 1, 600])
        topic = rng.randrange(12)
        title, path, lines = rng.choice([TITLES[topic % 6], rng.choice(TITLES)]), FILES[topic % 3], lines_of(topic)
        path = rng.choice(FOLDERS) + path
        number = f" {part}/{total}" if total > 1 else ""
        patch = {"who": who, "title": title, "path": path, "lines": lines, "number": number}
        name = post_patch(patch, version, parent if threaded else None)
        parent = parent or name


def reroll():
    old = rng.choice(patches[-8:])
    post_patch({**old, "lines": old["lines"][1:] or old["lines"]}, rng.choice(["", " v2", " v5"]), old["id"])


def review():
    patch = rng.choice(patches[-8:])
    body = f"> +{patch['lines'][0]}\n\nWhy so?\n\nReviewed-by: Di Reed"
    patch["cited"] = send("Di Reed", f"Re: [PATCH] {patch['title']}", body, patch["id"])
    if rng.random() < 0.3:
        send(rng.choice(PEOPLE), f"Re: [PATCH] {patch['title']}", diff_of(patch), patch["cited"])


def commit(branch, who, subject, path, added, removed=(), authored=None):
    kept = list(trees[branch].get(path, []))
    for line in removed:
        if line in kept:
            kept.remove(line)
    trees[branch][path] = kept + added
    project.commit(now, who, subject, {path: trees[branch][path]}, authored, branch)


def apply():
    patch = rng.choice(patches[-10:])
    lines = patch["lines"] + (rng.choice(patches[-3:])["lines"] if rng.random() < 0.2 else [])
    lines = lines[: rng.choice([4, 99, 99, 99])]
    subject = rng.choice([patch["title"], "Tidy up"])
    trailer = f"\n\nLink: https://example.org/r/{patch['cited']}" if "cited" in patch else ""
    path = rng.choice([patch["path"]] * 5 + ["moved.c"])
    who = rng.choice([patch["who"], "Max Keeper"])
    commit("main", who, subject + trailer, path, lines, authored=rng.choice([patch["sent"], None]))
    if rng.random() < 0.4:
        commit("stable", who, subject, path, rng.choice([lines, [f"\told_way({now});"]]))
    applied.append((subject, path, lines))


def revert():
    subject, path, lines = applied[-1]
    commit("main", "Max Keeper", f'Revert "{subject}"', path, [], lines)


trees, applied = {"main": {}, "stable": {}}, []
for branch in trees:
    commit(branch, "Max Keeper", "Start", "README", ["An oven."])
post_series()
apply()
for _ in range(130):
    now += rng.choice([0, 60, 900, 86400, 86400, 20 * 86400])
    rng.choices([post_series, reroll, review, apply, revert], [9, 2, 3, 4, 1])[0]()

project.write_repository()

# Most of the mail is there from the start, so that the rest arrives amid it.
mail = project.mail
rng.shuffle(mail)
late = 4 * (steps - 1)
for step in range(1, steps + 1):
    with open(f"{step}.mbox", "w") as mbox:
        mbox.writelines(mail[late:] if step == 1 else mail[4 * (step - 2) : 4 * (step - 1)])
