/*
 * query/sql/examples.c - questions, and the SQL that answers them
 */
#include "query/sql/examples.h"

#include <stddef.h>

/* NOLINTBEGIN(bugprone-suspicious-missing-comma) */
const char *const sql_examples[] = {
	"-- Who wrote most of the mail?\n"
	"SELECT display_name, message_count FROM authors\n"
	" WHERE merged_into IS NULL ORDER BY message_count DESC LIMIT 10",

	"-- The latest patches, and who sent them\n"
	"SELECT m.sent_at, m.from_name, m.subject, p.paths\n"
	"  FROM patches p JOIN messages m ON m.id = p.message_id\n"
	" ORDER BY m.sent_at DESC LIMIT 10",

	"-- Which files under src/ changed most often on the main branch?\n"
	"SELECT f.path, count(*) AS commits, sum(f.added) AS added\n"
	"  FROM code_commits c JOIN code_commit_files f USING (addr)\n"
	" WHERE c.branch = (SELECT master FROM code_history) AND f.path LIKE 'src/%'\n"
	" GROUP BY 1 ORDER BY 2 DESC LIMIT 10",

	"-- Which trailers do commits have?\n"
	"SELECT trailer, count(*) FROM code_commits, jsonb_object_keys(trailers) trailer\n"
	" GROUP BY 1 ORDER BY 2 DESC",

	"-- The latest commits that have a thread\n"
	"SELECT c.sha, c.subject, l.via, t.id AS thread_id, t.subject AS thread\n"
	"  FROM code_commits c JOIN code_commit_threads l USING (sha)\n"
	"  JOIN threads t ON t.id = l.thread_id\n"
	" ORDER BY c.committed_at DESC LIMIT 10",

	"-- The longest files at the head of the main branch\n"
	"SELECT path, line_count FROM code_files_at('HEAD') ORDER BY 2 DESC LIMIT 10",

	"-- Who wrote the README, by blame? Always give code_lines_at a narrow prefix\n"
	"SELECT c.author_name, count(*) AS lines\n"
	"  FROM code_lines_at('HEAD', 'README') l JOIN code_commits c USING (sha)\n"
	" GROUP BY 1 ORDER BY 2 DESC",

	"-- Who added each line that the README ever had, and who removed it?\n"
	"SELECT i.line, i.sha AS added_by, c.sha AS removed_by\n"
	"  FROM code_line_instances i LEFT JOIN code_commits c ON c.addr = ANY (i.removed)\n"
	" WHERE i.path LIKE 'README%' ORDER BY i.lo, i.line_no",

	NULL
};

const char *const cypher_examples[] = {
	"-- Who writes in the most threads?\n"
	"SELECT * FROM cypher('annals', $$\n"
	"  MATCH (a:Author)-[:AUTHORED]->(:Message)-[:IN_THREAD]->(t:Thread)\n"
	"  RETURN a.name, count(DISTINCT t) AS threads ORDER BY threads DESC LIMIT 10\n"
	"$$) AS (name agtype, threads agtype)",

	"-- The threads behind the commits to the C files\n"
	"SELECT * FROM cypher('annals', $$\n"
	"  MATCH (f:File)<-[:MODIFIES]-(c:Commit)-[:DISCUSSED_IN]->(t:Thread)\n"
	"  WHERE f.path ENDS WITH '.c'\n"
	"  RETURN c.sha, t.subject, collect(f.path) ORDER BY c.sha LIMIT 10\n"
	"$$) AS (sha text, thread text, paths jsonb)",

	"-- The series with the most versions, their reviewers and their commits\n"
	"SELECT * FROM cypher('annals', $$\n"
	"  MATCH (s:Series) WITH s ORDER BY s.versions DESC LIMIT 5\n"
	"  MATCH (s)<-[:VERSION_OF]-(:SeriesVersion)-[:HAS_PATCH]->(p:Patch)\n"
	"  OPTIONAL MATCH (p)<-[:REVIEWED|ACKED]-(a:Author)\n"
	"  OPTIONAL MATCH (p)-[:APPLIED_AS]->(c:Commit)\n"
	"  RETURN s.subject, s.fate, collect(DISTINCT a.name), collect(DISTINCT c.sha)\n"
	"$$) AS (subject text, fate text, reviewers jsonb, commits jsonb)",

	"-- The commits that were fixed or reverted, joined to SQL\n"
	"SELECT g.*, c.subject, c.author_name FROM cypher('annals', $$\n"
	"  MATCH (later:Commit)-[e:FIXES|REVERTS]->(c:Commit) RETURN c.sha, type(e), later.subject\n"
	"$$) AS g (sha text, how text, later text) JOIN code_commits c USING (sha)",

	"-- How deep are the replies in the longest thread?\n"
	"SELECT * FROM cypher('annals', $$\n"
	"  MATCH (t:Thread) WITH t ORDER BY t.messages DESC LIMIT 1\n"
	"  MATCH p = (:Message {message_id: t.root_message_id})<-[:REPLIES_TO*]-()\n"
	"  RETURN length(p) AS depth, count(*) ORDER BY depth\n"
	"$$) AS (depth int, replies int)",

	NULL
};

const char *const graph_examples[] = {
	"-- Every edge that ends at one vertex\n"
	"SELECT from_key, type FROM graph_edges WHERE to_key = 'thread:1'",

	"-- (Author)-[:AUTHORED]->(Message)-[:IN_THREAD]->(Thread)\n"
	"SELECT t.properties->>'subject' AS thread, count(*) AS messages\n"
	"  FROM graph_step('author:1', 'AUTHORED') m, graph_step(m.key, 'IN_THREAD') t\n"
	" GROUP BY 1 ORDER BY 2 DESC LIMIT 10",

	"-- (Thread)<-[:DISCUSSED_IN]-(Commit)-[:MODIFIES]->(File)\n"
	"SELECT c.properties->>'subject' AS commit, f.properties->>'path' AS path\n"
	"  FROM graph_step('thread:' || (SELECT max(thread_id) FROM code_commit_threads),\n"
	"                  'DISCUSSED_IN', 'in') c,\n"
	"       graph_step(c.key, 'MODIFIES') f",

	"-- All the replies below the first message of the longest thread\n"
	"WITH RECURSIVE reply(key, depth) AS (\n"
	"  (SELECT 'message:' || root_message_id COLLATE \"default\", 0\n"
	"     FROM threads ORDER BY message_count DESC LIMIT 1)\n"
	"  UNION ALL\n"
	"  SELECT m.key, depth + 1 FROM reply, graph_step(reply.key, 'REPLIES_TO', 'in') m\n"
	"   WHERE depth < 50)\n"
	"SELECT depth, count(*) FROM reply GROUP BY 1 ORDER BY 1",

	NULL
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */
