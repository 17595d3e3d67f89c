#!/usr/bin/env python3
"""Invent a repository and its list, for which the origin of each commit is known.

    known_links.py SEED

It writes repo.git, list.mbox, and "truth", which has a line KIND SHA MESSAGE-ID
for each patch that a commit came from. KIND names the function of STORIES that
made the commit. No commit has a trailer, and all the code is made of the same few
words and idioms, so that unrelated patches have lines in common.
"""

import difflib
import random
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from invent import MAINTAINER, Project

DAY = 86400
START = 1600000000
PEOPLE = [f"{name} Reed" for name in "Ann Bob Cy Di Ed Fay Gus Hal".split()]
NOUNS = "oven fan lamp door timer rack tray knob probe vent grill hinge relay fuse coil bell".split()
VERBS = "check reset start stop open close limit read drain lock wake count".split()
IDIOMS = [
    "\tif (ret < 0)",
    "\t\treturn ret;",
    "\t\tgoto out_unlock;",
    "\t\treturn -EINVAL;",
    "\tmutex_lock(&kitchen->lock);",
    "\tmutex_unlock(&kitchen->lock);",
    "\t}",
]

rng = random.Random(int(sys.argv[1]))
project = Project()


def new_line():
    if rng.random() < 0.25:
        return rng.choice(IDIOMS)
    thing, part = rng.sample(NOUNS, 2)
    return f"\tret = {rng.choice(VERBS)}_{thing}({thing}, {part}->{rng.choice(VERBS)}_level);"


def new_lines(count):
    return [new_line() for _ in range(count)]


def new_title(path):
    return f"{Path(path).stem}: {rng.choice(VERBS)} the {' before the '.join(rng.sample(NOUNS, 2))}"


OURS = {f"src/{noun}.c": new_lines(120) for noun in NOUNS}
THEIRS = {f"tools/{noun}.c": new_lines(120) for noun in NOUNS[:4]}


@dataclass(frozen=True)
class Patch:
    """Replaces `removes` lines of the file as it first was, from line `at`."""

    title: str
    path: str
    at: int
    removes: int
    adds: list


@dataclass(frozen=True)
class Post:
    patch: Patch
    message_id: str
    who: str
    sent: int


def new_patch(files=OURS):
    path = rng.choice(list(files))
    size = rng.choice([1, 2, 3, 5, 8, 12, 20, 40])
    return Patch(new_title(path), path, rng.randrange(115), rng.choice([0, 0, 1, 3]), new_lines(size))


def rewritten(patch, share):
    return replace(patch, adds=[new_line() if rng.random() < share else line for line in patch.adds])


def diff_of(patch):
    old = (OURS | THEIRS)[patch.path]
    new = old[: patch.at] + patch.adds + old[patch.at + patch.removes :]
    return "\n".join(difflib.unified_diff(old, new, f"a/{patch.path}", f"b/{patch.path}", lineterm=""))


def post_series(when, who, patches, prefix="PATCH"):
    total = len(patches)
    cover = None
    if total > 1:
        cover = project.send(when, who, f"[{prefix} 0/{total}] {new_title(patches[0].path)}", "Why.")
    posts = []
    for part, patch in enumerate(patches, 1):
        subject = f"[{prefix}{f' {part}/{total}' if cover else ''}] {patch.title}"
        posts.append(Post(patch, project.send(when + part, who, subject, diff_of(patch), cover), who, when + part))
    return posts


def post_versions(when, patches, versions):
    """Each version starts a thread, and may retitle a part. Returns the posts of each."""
    who = rng.choice(PEOPLE)
    posted = [post_series(when, who, patches)]
    for version in range(2, versions + 1):
        when += rng.randint(1, 20) * DAY
        patches = [rewritten(patch, rng.choice([0, 0.1, 0.3])) for patch in patches]
        patches = [replace(p, title=new_title(p.path)) if rng.random() < 0.15 else p for p in patches]
        posted.append(post_series(when, who, patches, f"PATCH v{version}"))
    return posted


def new_series(sizes=(1, 1, 1, 2, 3)):
    return [new_patch() for _ in range(rng.choice(sizes))]


def soon_after(post):
    return post.sent + rng.randint(1, 25) * DAY


@dataclass(frozen=True)
class Commit:
    when: int
    title: str
    patches: list
    posts: list
    # "git am" keeps a post's author and date. Applying it by hand does not.
    by_git_am: bool = False


def as_posted(post, when):
    return Commit(when, post.patch.title, [post.patch], [post], rng.random() < 0.5)


# Each story posts some mail, and returns the commits that come of it.


def applied(when):
    posts = post_versions(when, new_series(), 1)[0]
    when = soon_after(posts[-1])
    return [as_posted(post, when) for post in posts]


def rerolled(when):
    posts = post_versions(when, new_series(), rng.randint(2, 4))[-1]
    when = soon_after(posts[-1])
    return [as_posted(post, when) for post in posts]


def overtaken(when):
    """The maintainer takes the first version, though there is a second."""
    first, second = post_versions(when, new_series(), 2)
    when = soon_after(second[-1])
    return [replace(as_posted(post, when), by_git_am=True) for post in first]


def edited(when):
    [post] = post_versions(when, [new_patch()], rng.randint(1, 2))[-1]
    return [Commit(soon_after(post), post.patch.title, [rewritten(post.patch, rng.choice([0.2, 0.4, 0.8]))], [post])]


def retitled(when):
    [post] = post_versions(when, [new_patch()], rng.randint(1, 2))[-1]
    patch = rewritten(post.patch, rng.choice([0, 0.2, 0.4]))
    return [Commit(soon_after(post), new_title(patch.path), [patch], [post])]


def squashed(when):
    posts = post_versions(when, new_series([2, 3, 4]), rng.randint(1, 2))[-1]
    patches = [rewritten(post.patch, 0.1) for post in posts]
    return [Commit(soon_after(posts[-1]), new_title(patches[0].path), patches, posts)]


def duplicated(when):
    """Two people post nearly the same change, and one of them lands."""
    patch = new_patch()
    rival = replace(rewritten(patch, 0.25), title=rng.choice([patch.title, new_title(patch.path)]))
    one, other = rng.sample(PEOPLE, 2)
    [post] = post_series(when, one, [patch])
    post_series(when + rng.randint(-9, 9) * DAY, other, [rival])
    return [as_posted(post, soon_after(post))]


def never_landed(when):
    """The maintainer mends the same place in another way."""
    [post] = post_versions(when, [new_patch()], rng.randint(1, 2))[-1]
    own = replace(post.patch, adds=new_lines(len(post.patch.adds)), title=new_title(post.patch.path))
    return [Commit(soon_after(post), own.title, [own], [])]


def foreign(when):
    """Another project gets a patch, and this one a change that is somewhat like it."""
    [post] = post_series(when, rng.choice(PEOPLE), [new_patch(THEIRS)], "PATCH tools")
    own = replace(new_patch(), adds=rewritten(post.patch, 0.6).adds)
    return [Commit(soon_after(post), own.title, [own], [])]


def unposted(when):
    patch = new_patch()
    return [Commit(when, patch.title, [patch], [])]


STORIES = [applied, rerolled, overtaken, edited, retitled, squashed, duplicated, never_landed, foreign, unposted]


def make_commit(commit, tree):
    """`tree` holds, for each first line of each file, the lines that stand in its place."""
    for patch in commit.patches:
        places = tree[patch.path]
        for at in range(patch.at, patch.at + patch.removes):
            places[at] = [line for line in places[at] if line != OURS[patch.path][at]]
        places[patch.at] = patch.adds + places[patch.at]
    files = {patch.path: sum(tree[patch.path], []) for patch in commit.patches}
    if commit.by_git_am:
        project.commit(commit.when, commit.posts[0].who, commit.title, files, commit.posts[0].sent)
    else:
        project.commit(commit.when, MAINTAINER, commit.title, files)


def main():
    commits = [
        (story.__name__, commit)
        for story in STORIES * 40
        for commit in story(START + rng.randrange(10 * DAY, 700 * DAY))
    ]
    commits.sort(key=lambda pair: pair[1].when)

    project.commit(START, MAINTAINER, "Start", OURS)
    tree = {path: [[line] for line in lines] for path, lines in OURS.items()}
    for _, commit in commits:
        make_commit(commit, tree)

    with open("truth", "w") as truth:
        for sha, (kind, commit) in zip(project.write_repository()[1:], commits):
            for post in commit.posts:
                print(kind, sha, post.message_id, file=truth)
    Path("list.mbox").write_text("".join(project.mail))


main()
