"""What a question about the mail costs: by the archive's size, and beside notmuch."""

import json
import os
import random
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from lib.bench.asking import WARMING_SECONDS
from lib.bench.rig import duration, report
from lib.cypher import call
from lib.mcp import Json, Server, ToolError
from lib.sql import literal

SAMPLES = 15
WARM_UPS = 6  # PostgreSQL settles on a statement's plan at its sixth run
MOST_SLOWDOWN = 2
QUICK_SECONDS = 0.010

QUERIES = 100
THREADS_SHOWN = 20
LEAST_MEDIAN_SPEEDUP = 2
MOST_SLOWDOWN_BESIDE_NOTMUCH = 1.5

FATES = ("landed", "reverted", "superseded", "not_landed")
STATES = ("new,needs_review", "reviewed", "landed")

Arguments = Callable[[Json], Json]


def select(server: Server, sql: str) -> list[Json]:
    page = json.loads(server.text("query", {"sql": sql, "format": "json", "max_rows": 1000}))
    names = [column["name"] for column in page["columns"]]
    return [dict(zip(names, row)) for row in page["rows"]]


def shuffled(key: str, seed: int) -> str:
    """An SQL order that depends on the seed, and not on how the rows were loaded."""
    return f"md5({key}::text || '{seed:d}')"


def verdict(holds: bool) -> str:
    return "holds" if holds else "MISSED"


def draw_posts(server: Server, seed: int) -> list[Json]:
    """Posted patches, each with what the questions need to ask about it."""
    posts = select(
        server,
        "SELECT m.message_id, m.list, m.from_name AS name, p.paths[1] AS path,"
        "       to_char(m.sent_at + interval '1 day', 'YYYY-MM-DD') AS day,"
        r"      substring(p.content FROM '\n\+[^\n]*?\m([a-z]+(?:_[a-z]+){2,})\M') AS identifier"
        "  FROM (SELECT id FROM patches WHERE paths[1] LIKE '%/%._%'"
        f"        ORDER BY {shuffled('id', seed)} LIMIT 300) drawn"
        "  JOIN patches p USING (id) JOIN messages m ON m.id = p.message_id"
        f" ORDER BY {shuffled('p.id', seed)}",
    )
    return [post for post in posts if post["identifier"]][: WARM_UPS + SAMPLES]


def draw_commits(server: Server, seed: int) -> list[Json]:
    """Commits that were discussed, each with some line of the default revision."""
    count = WARM_UPS + SAMPLES
    commits = select(
        server,
        "SELECT sha FROM code_commit_threads WHERE thread_id > 0"
        f" GROUP BY sha ORDER BY {shuffled('sha', seed)} LIMIT {count}",
    )
    lines = server.call("search", {"query": "return", "limit": 200})["lines"]
    rng = random.Random(seed)
    return [{**commit, **rng.choice(lines)} for commit in commits]


def with_ids(server: Server, post: Json) -> Json:
    """Each archive numbers authors for itself, and a name may be ambiguous in one."""
    (row,) = select(
        server, f"SELECT author_id FROM messages WHERE message_id = {literal(post['message_id'])}"
    )
    return {**post, **row}


def mail_questions() -> Iterator[tuple[str, str, Arguments]]:
    """Each is a tool, what is special about the call, and its arguments for a post."""
    yield "list_threads", "", lambda p: {}
    yield "list_threads", "list", lambda p: {"list": p["list"]}
    yield "list_threads", "since", lambda p: {"since": p["day"]}
    yield "list_threads", "participant", lambda p: {"participant": p["author_id"]}
    yield "list_threads", "a file", lambda p: {"paths": p["path"]}
    yield "list_threads", "a folder", lambda p: {"paths": os.path.dirname(p["path"])}
    yield "list_threads", "a glob", lambda p: {"paths": "**/" + os.path.basename(p["path"])}
    yield "list_threads", "anchor", lambda p: {"anchor": p["path"]}
    yield "list_threads", "unanswered", lambda p: {"unanswered": True}
    for fate in FATES:
        yield "list_threads", fate, always({"fate": fate})
    yield "list_series", "", lambda p: {}
    yield "list_series", "list", lambda p: {"list": p["list"]}
    yield "list_series", "since", lambda p: {"since": p["day"]}
    yield "list_series", "quiet", lambda p: {"state": "open", "quiet_since": p["day"]}
    yield "list_series", "author", lambda p: {"author": p["author_id"]}
    yield "list_series", "reviewer", lambda p: {"reviewer": p["author_id"], "state": "open"}
    yield "list_series", "a file", lambda p: {"paths": p["path"]}
    yield "list_series", "a folder", lambda p: {"paths": os.path.dirname(p["path"])}
    yield "list_series", "subject", lambda p: {"subject": p["identifier"]}
    for state in STATES:
        yield "list_series", state, always({"state": state})
    yield "search_threads", "an identifier", lambda p: {"query": p["identifier"]}
    yield "search_threads", "an excluded phrase", lambda p: {
        "query": p["identifier"] + ' -"this is"'
    }
    yield "search_patches", "rare", lambda p: {"query": p["identifier"]}
    yield "search_patches", "common", lambda p: {"query": "return"}
    yield "search_authors", "", lambda p: {"query": p["name"]}
    yield "get_author", "", lambda p: {"author": p["author_id"]}
    for tool in ("get_thread", "get_message", "get_patch"):
        yield tool, "", lambda p: {"message_id": p["message_id"]}


def walk(label: str, key: str, hops: str) -> Arguments:
    """Cypher from the vertex of a post or a commit, to the vertices `x`."""
    return lambda row: {"sql": call(f"MATCH (:{label} {{{key}: {json.dumps(row[key])}}}){hops} RETURN x.key", ["key"])}


def three_hops() -> Iterator[tuple[str, Arguments]]:
    to_authors = "(:Thread)<-[:IN_THREAD]-(:Message)<-[:AUTHORED]-(x:Author)"
    yield "to who is in its thread", walk("Message", "message_id", f"-[:IN_THREAD]->{to_authors}")
    yield "to its series", walk("Message", "message_id", "<-[:POSTED_IN]-(:Patch)<-[:HAS_PATCH]-()-[:VERSION_OF]->(x)")
    yield "along replies", walk("Message", "message_id", "-[:REPLIES_TO*3]-(x)")
    yield "to who discussed a commit", walk("Commit", "sha", f"-[:DISCUSSED_IN]->{to_authors}")


def code_questions() -> Iterator[tuple[str, str, Arguments]]:
    yield "get_commit", "", lambda c: {"commit": c["sha"]}
    yield "why", "", lambda c: {"path": c["path"], "start_line": c["line"]}
    yield "get_ontology", "", lambda c: {}


def always(arguments: Json) -> Arguments:
    return lambda _: arguments


def seconds(server: Server, tool: str, arguments: Json) -> float:
    result = server.request("tools/call", {"name": tool, "arguments": arguments})
    if result.get("isError"):
        raise ToolError(f"{tool} {json.dumps(arguments)}: {result['content'][0]['text']}")
    return server.last_seconds


def compare_calls(
    label: str, tool: str, servers: tuple[Server, Server], calls: list[list[Json]]
) -> bool:
    """The servers take turns, so that a slow moment of the machine meets both."""
    times = [
        [seconds(server, tool, arguments) for server, arguments in zip(servers, pair)]
        for pair in calls
    ]
    small, large = (statistics.median(column) for column in zip(*times[WARM_UPS:]))
    holds: bool = large <= MOST_SLOWDOWN * small or large < QUICK_SECONDS
    report(
        label,
        f"{duration(small):>9} {duration(large):>9} {large / small:5.1f} times: {verdict(holds)}",
    )
    return holds


def compare_archives(small: Server, large: Server, seed: int = 1) -> bool:
    """Asks both the same questions, and returns whether every target holds.

    The arguments are drawn from the small archive, which the large one must hold.
    Both need the same history.
    """
    servers = (small, large)
    posts = [[with_ids(server, post) for server in servers] for post in draw_posts(small, seed)]
    commits = draw_commits(small, seed)
    held = []

    report("median on a server", f"{'small':>9} {'large':>9}")
    for tool, detail, arguments in mail_questions():
        label = f"{tool}, {detail}" if detail else tool
        calls = [[arguments(post) for post in pair] for pair in posts]
        held.append(compare_calls(label, tool, servers, calls))
        if detail != "since":
            calls = [[{**arguments(p), "until": p["day"]} for p in pair] for pair in posts]
            held.append(compare_calls(f"{label}, until", tool, servers, calls))
    for tool, _, arguments in code_questions():
        held.append(compare_calls(tool, tool, servers, [[arguments(c)] * 2 for c in commits]))
    for detail, arguments in three_hops():
        calls = [[arguments({**post, **commit})] * 2 for (post, _), commit in zip(posts, commits)]
        held.append(compare_calls(f"Cypher, three hops {detail}", "query", servers, calls))
    return all(held)


@dataclass(frozen=True)
class Query:
    wanted: str
    excluded: str = ""

    def for_annals(self) -> str:
        return f"{self.wanted} -{self.excluded}" if self.excluded else self.wanted

    def for_notmuch(self) -> str:
        """notmuch wants all of the words, and excludes messages rather than threads."""
        return f"{self.wanted} AND NOT {self.excluded}" if self.excluded else self.wanted


def draw_query(kind: int, message: Json, rng: random.Random) -> Query | None:
    """One of seven kinds, in the message's own words; None if it has too few."""
    subject = re.findall(r"[a-z][a-z0-9_]*", message["subject_key"])
    subject = [word for word in subject if word not in ("and", "or", "not", "xor")]
    telling = [word for word in subject if len(word) > 3]
    identifiers = re.findall(r"\b[a-z]+(?:_[a-z]+)+\b", message["text"])
    runs = [run.split() for run in re.findall(r"\b[a-z]+(?: [a-z]+){3,}\b", message["text"])]
    if len(telling) < 2 or not identifiers or not runs:
        return None

    def phrase(most_words: int) -> str:
        run, count = rng.choice(runs), rng.randint(2, most_words)
        start = rng.randrange(len(run) - count + 1)
        return '"' + " ".join(run[start : start + count]) + '"'

    one, other = rng.sample(telling, 2)
    return (
        Query(" ".join(rng.sample(telling, min(len(telling), rng.randint(1, 3))))),
        Query(rng.choice(identifiers)),
        Query(" ".join(subject[:30])),
        Query(phrase(4)),
        Query(phrase(3), one),
        Query(one, other),
        Query(rng.choice([one, *identifiers[:1]]), phrase(2)),
    )[kind % 7]


def draw_queries(server: Server, count: int, seed: int) -> list[Query]:
    rng = random.Random(seed)
    messages = select(
        server,
        "SELECT subject_key, left(body_clean, 600) AS text"
        f"  FROM (SELECT id FROM messages ORDER BY {shuffled('id', seed)} LIMIT 1000) drawn"
        f"  JOIN messages USING (id) ORDER BY {shuffled('id', seed)}",
    )
    queries: dict[Query, None] = {}
    for message in messages:
        if len(queries) < count and (query := draw_query(len(queries), message, rng)):
            queries[query] = None
    if len(queries) < count:
        raise ValueError(f"the archive yields only {len(queries)} of {count} queries")
    return list(queries)


def notmuch_seconds(config: Path, query: Query) -> float:
    words = ["notmuch", f"--config={config}", "search", f"--limit={THREADS_SHOWN}", "--"]
    started = time.perf_counter()
    subprocess.run([*words, query.for_notmuch()], check=True, stdout=subprocess.PIPE)
    return time.perf_counter() - started


def compare_with_notmuch(large: Server, config: Path, seed: int = 1) -> bool:
    """Asks each query once, and returns whether both targets hold.

    Other queries come first, so that neither program's start-up is measured. After
    its first phrase, the server is given time to read ahead.
    """
    seconds(large, "search_threads", {"query": '"read ahead"', "mode": "fulltext"})
    time.sleep(WARMING_SECONDS)
    queries = draw_queries(large, 2 * WARM_UPS + QUERIES, seed)
    times = []
    for query in queries:
        arguments = {"query": query.for_annals(), "limit": THREADS_SHOWN, "mode": "fulltext"}
        ours = seconds(large, "search_threads", arguments)
        times.append((ours, notmuch_seconds(config, query), query))
    times = times[-QUERIES:]

    ours = statistics.median(row[0] for row in times)
    theirs = statistics.median(row[1] for row in times)
    is_fast = theirs >= LEAST_MEDIAN_SPEEDUP * ours
    report(
        f"search_threads, median of {QUERIES}",
        f"{duration(ours):>9}  notmuch {duration(theirs)}:"
        f" {theirs / ours:.1f} times as fast: {verdict(is_fast)}",
    )

    ours, theirs, query = max(times, key=lambda row: row[0] / row[1])
    slower = sum(row[0] > MOST_SLOWDOWN_BESIDE_NOTMUCH * row[1] for row in times)
    report(
        f"  the worst, {query.for_annals()}",
        f"{duration(ours):>9}  notmuch {duration(theirs)}: {ours / theirs:.2f} times its time;"
        f" {slower} over {MOST_SLOWDOWN_BESIDE_NOTMUCH}: {verdict(slower == 0)}",
    )
    return is_fast and slower == 0
