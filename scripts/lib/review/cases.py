"""Posted patches whose outcome is known, drawn from the whole database."""

import json
from collections import Counter

from lib.mcp import Json
from lib.sql import literal, select

# A case is a version for this repository that nobody answered before all of it was sent.
# "until" is a second later. The replies that matter are other people's.
VERSIONS = """
WITH version AS MATERIALIZED (
  SELECT v.*, rfc3339(last + '1 s') AS until FROM series_versions v, LATERAL (
           SELECT greatest(v.sent_at, max(sent_at)) FROM series_patches WHERE version_id = v.id) p(last)
   WHERE ours AND NOT (SELECT is_suggestion FROM series_postings WHERE id = v.id)
     AND NOT EXISTS (SELECT FROM version_replies(v.id) WHERE NOT carried AND sent_at <= last)),
reply AS (
  SELECT v.id AS version_id, r.kind, m.* FROM version v, version_replies(v.id) r, messages m
   WHERE m.id = r.message AND NOT r.carried AND r.author_id <> v.author_id),
landing AS (
  SELECT p.version_id, c.* FROM series_patches p JOIN commit_patches c USING (patch_id) WHERE rank = 1)"""

# For each kind, its condition and its points. A point is a known fault, with its places.
KINDS = {
    "blamed": (
        "true",
        """SELECT left(c.message, 3000) AS text,
                  (SELECT json_agg(json_build_object('path', path)) FROM code_commit_files
                    WHERE addr = c.addr) AS places
             FROM code_commits c WHERE c.committed_at > v.sent_at AND c.sha IN (
                  SELECT f.sha FROM landing l JOIN commit_followups f ON f.target_sha = l.sha
                   WHERE l.version_id = v.id AND f.via = 'trailer')""",
    ),
    "commented": (
        "true",
        """SELECT format(E'> %s\\n%s', right(quote, 500), left(comment, 1500)) AS text, json_build_array(
                  json_build_object('path', path, 'line', coalesce(new_line, old_line))) AS places
             FROM reply r JOIN review_comments c ON c.message_id = r.id
            WHERE r.version_id = v.id AND r.kind = 'comment' AND depth = 0""",
    ),
    "clean": (
        """v.sent_at < (SELECT max(committed_at) - interval '{settled_days} days' FROM code_commits)
           AND v.parts = (SELECT count(DISTINCT patch_id) FROM landing
                           WHERE version_id = v.id AND method = 'exact')
           AND NOT EXISTS (SELECT FROM reply WHERE version_id = v.id AND kind = 'comment')
           AND NOT EXISTS (SELECT FROM landing l JOIN commit_followups f ON f.target_sha = l.sha
                            WHERE l.version_id = v.id)""",
        "SELECT WHERE false",
    ),
}

# Only a first version will do: of a later one, the reviewer's opinion is in the archive.
# Whoever objects writes a few sentences, gives no tag and takes nothing back, and the
# patch does not land unchanged.
OPINIONS = """
SELECT v.message_id, v.subject, v.until, rfc3339(v.sent_at) AS sent_at, r.author_id, r.name, welcomed
  FROM version v JOIN (
       SELECT version_id, author_id, min(from_name) AS name, bool_and(kind = 'approval') AS welcomed,
              bool_and(kind = 'comment') AND sum(length(body_clean)) >= {least_bytes}
              AND NOT bool_or(body_clean ~* '(reviewed|acked)-by|applied|added to|merged|ignore (this|my)') AS objected
         FROM reply GROUP BY 1, 2) r ON r.version_id = v.id
 WHERE v.version = 1 AND coalesce(v.label, '1') = '1' AND v.parts = 1
   AND (welcomed OR objected AND NOT EXISTS (SELECT FROM landing WHERE version_id = v.id AND method = 'exact'))
   AND (SELECT count(*) FROM messages WHERE author_id = r.author_id AND sent_at < v.sent_at::date) >= {least_posts}
 ORDER BY md5(v.message_id || r.name || ' {seed}')"""

MOST_FOR_A_REVIEWER = 3


def rows(statement: str) -> list[Json]:
    found = select(f"SET statement_timeout = 0; SELECT coalesce(json_agg(t), '[]') FROM ({statement}) t")
    result: list[Json] = json.loads(found[0][0])
    return result


def draw(kind: str, count: int, seed: int, settled_days: int) -> list[Json]:
    condition, points = KINDS[kind]
    return rows(
        f"""{VERSIONS} SELECT message_id, subject, until, coalesce(points, '[]') AS points
              FROM version v, LATERAL (SELECT json_agg(point) FROM ({points}) point) known(points)
             WHERE {condition.format(settled_days=settled_days)} AND (points IS NULL) = {kind == "clean"}
             ORDER BY md5(message_id || ' {seed}') LIMIT {count}"""
    )


def draw_opinions(objected: int, welcomed: int, seed: int, least_posts: int, least_bytes: int) -> list[Json]:
    """Patches, each with one reviewer. Their order does not tell which were welcomed."""
    wanted = {False: objected, True: welcomed}
    candidates = rows(VERSIONS + OPINIONS.format(seed=seed, least_posts=least_posts, least_bytes=least_bytes))
    chosen: dict[str, Json] = {}
    taken = Counter[int]()

    for case in candidates:
        is_welcomed = case.pop("welcomed")
        if wanted[is_welcomed] and case["message_id"] not in chosen and taken[case["author_id"]] < MOST_FOR_A_REVIEWER:
            chosen[case["message_id"]] = case
            wanted[is_welcomed] -= 1
            taken[case["author_id"]] += 1
    if any(wanted.values()):
        raise SystemExit(
            f"the mail has too few cases: {wanted[False]} objections and {wanted[True]} welcomes are missing\n"
            "hint: Ask for fewer, or lower --least-posts."
        )
    return sorted(chosen.values(), key=lambda case: str(case["sent_at"]))


def replies(case: Json) -> list[Json]:
    """What that case's reviewer really answered."""
    return rows(
        f"""SELECT r.kind, m.body FROM series_versions v, version_replies(v.id) r, messages m
             WHERE v.message_id = {literal(case["message_id"])} AND m.id = r.message
               AND m.author_id = {int(case["author_id"])} ORDER BY m.sent_at"""
    )
