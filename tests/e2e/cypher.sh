#!/bin/sh
# cypher() gives what SQL gives, and refuses by name what it cannot answer.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/server.sh"

load_sample
printf '%s\n' 'From jo@example.org Sat Jul  1 00:00:00 2023' 'From: Jo <jo@example.org>' \
	'Message-ID: <tags@example.org>' 'Subject: Re: [PATCH]' \
	"In-Reply-To: <$(sql 'SELECT min(message_id) FROM series_patches')>" '' \
	'Reviewed-by: Jo <jo@example.org>' 'Tested-by: Jo <jo@example.org>' >tags.mbox
annals-index -q mail import --list larder-dev tags.mbox
annals-index -q link
start_shared_server

# Turns each case into {sql, error}. The SQL has a row only if the case fails.
read_cases() {
	jq -Rsc 'def rows(source; order):
			"(SELECT string_agg(t, \u0027 ; \u0027 \(order)) FROM \(source) r (x)," +
			" coalesce(nullif(concat(x), \u0027\u0027), \u0027NULL\u0027) t)";
		gsub("\n\t"; " ") | split("\n")[] | select(test("^[^#]")) |
		capture("^(?<query>.*?) (?<kind>==|=>|!!) (?<want>.*)$") // error("no answer: \(.)") |
		"(SELECT * FROM cypher(\u0027annals\u0027, $q$\(.query)$q$) AS (x agtype))" as $call |
		(if .kind == "==" then "ORDER BY t" else "" end) as $order |
		(if .kind == "==" then rows("(\(.want))"; $order) else "$q$\(.want)$q$" end) as $want |
		{query, error: (select(.kind == "!!").want // null),
		 sql: "SELECT * FROM (SELECT \(rows($call; $order)), \($want) OFFSET 0) r (got, want) WHERE got = want IS NOT TRUE"}' \
		"$root/tests/cases/cypher.txt"
}

answers_cases() {
	read_cases | ask_each >got
	[ "$(wc -l <got)" -gt 100 ]
	json_is got 'select(.error == null and (.text | endswith("(0 rows)\n") | not)) | .query, .text' ''
	json_is got 'select(.error and (.text / .error | length < 2)) | .query, .text' ''
}
check 'every case has the rows of its SQL, its values, or its error' answers_cases

# ask SQL: leaves the text of the answer in "text".
ask() {
	post "$(request query "$(jq -nc --arg sql "$1" '{$sql, format: "json"}')")" >/dev/null
	jq -r '.result.content[0].text' reply >text
}

# call CYPHER [COLUMNS]
call() {
	printf "cypher('annals', \$\$%s\$\$) AS (%s)" "$1" "${2:-x agtype}"
}

prints_as_age() {
	ask "SELECT * FROM $(call "MATCH p = (f:File {path: 'src/store.c'})-[e]->(s:Subsystem)
		RETURN s, e, p, {in: [s]}, id(s), s AS j" 's agtype, e agtype, p agtype, m agtype, id agtype, j jsonb')"
	vertex='{"id": N, "label": "Subsystem", "properties": {"key": "subsystem:src", "name": "src"}}::vertex'
	edge='{"id": N, "label": "PART_OF", "end_id": N, "start_id": N, "properties": {}}::edge'
	file='{"id": N, "label": "File", "properties": {"key": "file:src/store.c", "path": "src/store.c", "loaded": true, "subsystem": "src"}}::vertex'
	printf '%s\n' "$vertex" "$edge" "[$file, $edge, $vertex]::path" "{\"in\": [$vertex]}" >want
	jq -r '.rows[0][:4][]' text | sed -E 's/id": [0-9]+/id": N/g' | diff -u want -
	has text "\\\"end_id\\\": $(jq '.rows[0][4]' text),"
	json_is text '.rows[0][5].properties.name' src
}
check 'vertices, edges and paths print as in Apache AGE' prints_as_age

joins_sql() {
	ask "WITH g AS (SELECT * FROM ag_catalog.cypher('pghacker_graph', 'MATCH (a)-[:AUTHORED]->(m)
		RETURN m.message_id, a.id, m.sent_at, 1.0') g (id agtype, \"a\"\"b\" numeric(9, 0) /* ), */, at timestamptz, f text))
		SELECT count(*), min(f) FROM g JOIN messages m ON m.message_id = g.id::text AND sent_at = at
		JOIN $(call 'MATCH (a:Author) RETURN a.id' 'author agtype') ON author = \"a\"\"b\" AND author = author_id"
	json_is text .rows "[[$(cat sample/list.mbox tags.mbox | grep -ci '^Message-ID:'),\"1.0\"]]"
	ask "SELECT * FROM $(call 'UNWIND [10, 9.5] AS b WITH b, 1 AS a RETURN *' 'a int, b agtype') ORDER BY b"
	json_is text .rows '[[1,9.5],[1,10]]'
}
check 'columns have SQL types, and join with tables and each other' joins_sql

# refuses TEXT SQL
refuses() {
	ask "$2"
	json_is reply .result.isError true
	has text "$1"
}

# notes TEXT CYPHER
notes() {
	ask "SELECT * FROM $(call "$2")"
	has text "$1"
}

explains_mistakes() {
	notes 'column 7, the pattern can never match' 'MATCH (:Message)-[:AUTHORED]->(a) RETURN a'
	notes 'a type that does not exist' 'MATCH ()-[:FIXES|Reverts]->(c) RETURN c'
	notes 'has that property' 'MATCH (c:Commit) RETURN c.message'
	notes 'is a backspace' "RETURN 'a' =~ '\\\\ba'"
	notes '"rows"' 'MATCH (a)-->(n) RETURN n.sha LIMIT 1'
	lacks text get_ontology
	refuses 'rather than agtype' "SELECT * FROM $(call "RETURN 'a'") WHERE x = 'a'"
	refuses 'use code_files_at' 'SELECT hi FROM code_file_versions'
}
check 'the usual mistakes get a note or a hint' explains_mistakes

# repeat TEXT COUNT
repeat() {
	jq -nr --arg text "$1" "\$text * $2"
}

refuses_calls() {
	refuses 'computed query text is not allowed' "SELECT * FROM cypher('annals', 'RETURN ' || 1) AS (x int)"
	refuses 'there is no graph "other"' "SELECT * FROM cypher('other', 'RETURN 1') AS (x int)"
	refuses 'needs a list of columns' "SELECT * FROM cypher('annals', 'RETURN 1')"
	refuses 'allowed only in FROM' "SELECT cypher('annals', 'RETURN 1')"
	refuses 'parameters such as' "SELECT \$1 FROM $(call "RETURN 'a'")"
	refuses 'function pg_sleep is not allowed' "SELECT pg_sleep(0) FROM $(call 'RETURN 1')"
	refuses 'DELETE statements are not' "DELETE FROM messages USING $(call 'RETURN 1')"
	refuses 'at line 3, column 3' "SELECT * FROM $(call "$(printf 'MATCH (n)\n\n  RETRN n')")"
}
check 'a wrong call is refused, and the guard sees the rest' refuses_calls

has_limits() {
	refuses 'depth of the expression is over the limit of 100' "SELECT * FROM $(call "RETURN $(repeat '[(' 9999)")"
	refuses 'depth of the expression' "SELECT * FROM $(call "RETURN 1$(repeat +1 9999)")"
	refuses 'number of clauses' "SELECT * FROM $(call "$(repeat 'MATCH () ' 50) RETURN 1")"
	refuses 'number of vertices' "SELECT * FROM $(call "MATCH ()$(repeat '--()' 20) RETURN 1")"
	refuses 'the memory that it needs' "SELECT * FROM $(call "RETURN $(repeat 'isEmpty([1, true][toInteger(' 30)0$(repeat ')])' 30)")"
	ask "SELECT * FROM $(call "RETURN 1$(repeat +1 99)")"
	json_is text .rows '[[100]]'
}
check 'depth and size have limits' has_limits

ends_unbounded_path() {
	fails 1 "past the call's deadline" env ANNALS_MCP_CALL_TIMEOUT_SECONDS=1 \
		annals query "SELECT * FROM $(call 'MATCH ()-[*]-() RETURN count(*)')"
	has err 'an upper bound'
}
check 'an unbounded path ends at the time limit' ends_unbounded_path

masks_and_explains() {
	printf '%s\n' '[paths]' 'content = store\.c' >rules
	ANNALS_MASK_RULES=rules annals query --format csv \
		"SELECT * FROM $(call "MATCH (f:File {path: 'src/store.c'}) RETURN f")" >got
	has got 'src/***'
	lacks got store.c
	annals explain-query "SELECT * FROM $(call "MATCH (m {message_id: 'a'}) RETURN m.subject")" >plan
	has plan 'on messages'
}
check 'masks apply, and explain_query shows the plan' masks_and_explains
