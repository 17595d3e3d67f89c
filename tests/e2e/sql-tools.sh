#!/bin/sh
# What query, explain_query and describe_table return, and how it is masked.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/server.sh"

load_sample

# query SQL [FURTHER ARGUMENTS, AS AN OBJECT]
query() {
	annals call query "$(jq -cn --arg sql "$1" "{\$sql} + ${2:-null}")"
}

json_flag_gives_rows() {
	annals --json query 'SELECT 1, true' | json_is - .rows '[[1,true]]'
	annals --json query --format csv 'SELECT 1 AS n' | json_is - 'split("\n")[:2]' '["n","1"]'
}
check '--json gives typed rows, unless another format is asked for' json_flag_gives_rows

writes_csv() {
	query "SELECT * FROM (VALUES (1, NULL, true), (2, '', NULL), (3, 'None', false),
		(4, ' pad', NULL), (5, 'a,\"b\"', NULL), (6, E'x\\r\\ny', NULL),
		(7, E'No\\x01ne', NULL), (8, U&'\\202E', NULL)) v(n, \"a,b\", c)" >got 2>err
	cat >want <<-'END'
		n,"a,b",c
		1,None,t
		2,"",None
		3,"None",f
		4," pad",None
		5,"a,""b""",None
		6,"x
		y",None
		7,"None",None
		8,"",None

		(8 rows)
	END
	diff -u want got
	has err 'filtered out'
	same "$(printf 'a,a\n\n(0 rows)')" "$(query 'SELECT 1 a, 2 a WHERE false')"
}
check 'CSV keeps NULL apart from any text' writes_csv

types_rows() {
	query "SELECT 1::int2, 9007199254740993, 2.50, 1e-400 = 0, 0.12345678901234567890,
		1.5::float4, 'NaN'::float8, NULL, '7', '{\"a\": [1]}'::jsonb,
		ARRAY[[1, NULL], [3, 4]], ARRAY['a b', 'NULL', '\"}', ''], '{}'::int[],
		timestamptz '2024-06-01 14:00+02', date '2024-06-01'" '{format: "json"}' >got
	json_is got '.rows[0]' '[1,"9007199254740993",2.5,false,"0.12345678901234567890",1.5,"NaN",null,"7",{"a":[1]},[[1,null],[3,4]],["a b","NULL","\"}",""],[],"2024-06-01T12:00:00Z","2024-06-01"]'
	json_is got '[.columns[0, 1, 11].type]' '["smallint","bigint","text[]"]'
	json_is got '[.returned, .next_offset, .truncation_reason]' '[1,null,null]'
}
check 'JSON rows have types, and lose no digit' types_rows

pages() {
	numbers='SELECT generate_series(1, 2000) n'
	query "$numbers" >got
	same 'Result truncated after 100 rows: row limit. Continue with offset=100; paging needs a unique ORDER BY.' "$(head -n 1 got)"
	same '(100 rows)' "$(tail -n 1 got)"
	query "$numbers" '{format: "json", offset: 1996, max_rows: 2}' >got
	json_is got '[.rows, .next_offset, .truncation_reason]' '[[[1997],[1998]],1998,"row_limit"]'
	query "$numbers" '{format: "json", offset: 1998, max_rows: 2}' >got
	json_is got '[.rows, .next_offset]' '[[[1999],[2000]],null]'
	query "$numbers" '{format: "json", offset: 5000}' | json_is - .rows '[]'
	query "$numbers" '{format: "json", max_rows: 5000}' >got
	json_is got '[.returned, .notes[0][:20]]' '[1000,"max_rows was lowered"]'
	fails 1 'invalid max_rows' query "$numbers" '{max_rows: 0}'
	fails 1 'invalid offset' query "$numbers" '{offset: 1000001}'
}
check 'pages follow one another' pages

cuts_by_size() {
	wide="SELECT g, repeat('x', 300000) FROM generate_series(1, 5) g"
	query "$wide" >got
	[ "$(wc -c <got)" -le 1048576 ]
	has got 'after 3 rows: byte limit. Continue with offset=3'
	query "$wide" '{format: "json", offset: 3}' | json_is - '[.rows[][0]]' '[4,5]'
	query "VALUES ('a'), (repeat('x', 1500000))" '{format: "json"}' >got
	json_is got '[.returned, .next_offset, .truncation_reason]' '[1,null,"oversized_row"]'
	fails 1 'row 1, or an error' query "SELECT repeat('\"', 600000)"
}
check 'a cut by size gives its reason' cuts_by_size

reports_errors() {
	fails 1 'ERROR:  column "sbject" does not exist' query 'SELECT sbject FROM threads'
	has err 'LINE 1: SELECT sbject'
	has err 'HINT:  Perhaps you meant'
	has err 'SQLSTATE: 42703'
	fails 1 'division by zero' query 'SELECT 1 / (3 - g) FROM generate_series(1, 3) g'
	fails 1 'SQLSTATE: 22P02' query "SELECT repeat('x', 100000)::int"
	[ "$(wc -c <err)" -lt 16500 ]
	fails 1 'permission denied' query 'TABLE annals_private.senders'
}
check 'errors read as in psql' reports_errors

shows_a_table() {
	set -- "SELECT * FROM (VALUES (7, E'two\\nlines', 'x'), (1000, '日本', NULL)) v(n, what, z)"
	annals query "$1" >got
	printf '%s\n' '   n | what  | z' '-----+-------+--' '   7 | two   | x' \
		'     | lines' '1000 | 日本' '(2 rows)' >want
	diff -u want got
	start_server
	annals --server "$url" query "$1" | diff -u want -
	annals query -n 1 "$1" 2>err
	has err 'Continue with --offset 1'
}
check 'a person gets a table, from a server too' shows_a_table

audits() {
	start_server ANNALS_AUDIT_LOG=audit
	post "$(request query '{"sql": "VALUES (1), (2)", "max_rows": 1}')"
	post "$(request query '{"sql": "SELECT 1 / 0"}')"
	json_is audit 'select(.tool) | [.arguments.sql, .rows, .truncation_reason, .sqlstate]' \
		'["VALUES (1), (2)",1,"row_limit",null]
["SELECT 1 / 0",null,null,"22012"]'
}
check 'the audit log has the rows, the cut and the SQLSTATE' audits

explains() {
	slow='SELECT count(*) FROM (SELECT DISTINCT md5(g::text) FROM generate_series(1, 500) g) d'
	annals explain-query --json "$slow" >got
	json_is got '[.plan["Node Type"], .estimated_rows, .execution_ms]' '["Aggregate",1,null]'
	json_is got '([.costliest[].own_cost] | add) - .total_cost | fabs < 0.01' true
	json_is got '[.costliest[].own_cost] | . == (sort | reverse)' true
	annals explain-query --json --analyze "$slow; -- timed" >got
	json_is got '.costliest[] | select(.node == "Function Scan on generate_series").rows' 500
	json_is got '.execution_ms > 0' true
	annals explain-query --json 'TABLE graph_edges' | json_is - '.costliest | length' 8
	annals explain-query --analyze "$slow" >got
	has got 'Function Scan on generate_series'
	fails 1 'only a query has a plan' annals explain-query 'SHOW ALL'
	fails 1 'could not parse' annals explain-query 'ANALYZE SELECT 1'

	# Only "analyze" runs it.
	annals explain-query 'SELECT 1 / g FROM generate_series(0, 1) g'
	fails 1 'division by zero' annals explain-query --analyze 'SELECT 1 / g FROM generate_series(0, 1) g'
}
check 'explain_query ranks the nodes of a plan' explains

describes() {
	sql 'ANALYZE patches'
	annals describe-table --json 'annals."Patches"' >got
	json_is got '[.kind, .estimated_rows]' "[\"table\",$(sql 'SELECT count(*) FROM patches')]"
	json_is got '.columns[1] | [.name, .type, .nullable, .description]' \
		'["message_id","integer",false,"Its message: messages.id."]'
	json_is got '[.keys[].definition]' '["PRIMARY KEY (id)","UNIQUE (message_id, ord)"]'
	json_is got 'any(.indexes[]; .definition == "gin (paths)")' true
	annals describe-table code_commits >got
	has got 'annals.code_commits (view, about'
	fails 1 'nearest one is "messages"' annals describe-table mesages
	fails 1 'there is no table' annals describe-table annals_private.senders
	fails 1 'there is no table' annals describe-table 'messages; SELECT 1'
}
check 'describe_table gives columns, keys, indexes and an estimate' describes

cat >rules <<'END'
[addresses]
content = email
with = [email]

[tokens]
columns = note
content = \btok_\w+

[cards]
columns = *_CARD, pin
keep_last = 4

[wages]
columns = wage
with = NULL
END

masks() {
	export ANNALS_MASK_RULES="$scratch/rules"
	set -- "SELECT 'Jo <jo@example.org>, é@b.example' a, 'tok_1 stok_2' note, 'tok_1' b,
		123456789 my_card, 1234 pin, 9 wage, NULL::int AS \"Wage\", ARRAY['x@y.example'] c"
	query "$1" >got 2>err
	same '"Jo <[email]>, [email]",*** stok_2,tok_1,***6789,***,None,None,{[email]}' "$(sed -n 2p got)"
	has err 'masked 6 cells'
	query "$1" '{format: "json"}' | json_is - '.rows[0][3:6]' '["***6789","***",null]'
	annals query "$1" >got
	lacks got example
	fails 1 '"[email]"' query "SELECT ('jo@' || 'example.org')::int"
	lacks err jo@example.org
}
check 'cells and errors are masked' masks

# bad_rules TEXT LINE...
bad_rules() {
	reason=$1
	shift
	printf '%s\n' "$@" >bad
	fails 1 "$reason" env ANNALS_MASK_RULES=bad annals serve --validate
	has err 'invalid ANNALS_MASK_RULES "bad"'
}

refuses_bad_rules() {
	bad_rules 'line 2: rule [a]: content is no regular' '[a]' 'content = ('
	bad_rules 'matches the empty text' '[a]' 'content = x*'
	bad_rules 'unknown key "colum"' '[a]' 'colum = x'
	bad_rules 'needs columns, content or both' '[a]' 'with = x'
	bad_rules 'keep_last must be' '[a]' 'columns = x' 'keep_last = many'
	bad_rules 'two rules have one name' '[a]' 'columns = x' '[a]' 'columns = y'
	bad_rules 'group' 'columns = x'
	fails 1 'invalid ANNALS_MASK_RULES' env ANNALS_MASK_RULES=bad annals query 'SELECT 1'
	fails 1 'No such file' env ANNALS_MASK_RULES=absent annals serve --stdio
	sed 's/$/\r/; 1s/^/\xef\xbb\xbf/' rules >windows
	ANNALS_MASK_RULES=windows annals query --format json 'SELECT 1 wage' | json_is - .rows '[[null]]'
	printf '%s\n' '[a]' 'columns = "to", "cc"' 'content = "Email"' >quoted
	ANNALS_MASK_RULES=quoted annals query --format json "SELECT 'a@example.org' cc" |
		json_is - .rows '[["***"]]'
}
check 'bad rules stop the start' refuses_bad_rules

large_documents() {
	annals query --format json "SELECT '[1.5, 12345678901234567890, \"\\\"1e999\"]'::jsonb" >got
	json_is got '.rows[0][0]' '[1.5,"12345678901234567890","\"1e999"]'
	annals query --format json "SELECT ('[' || repeat('{},', 100000) || '{}]')::json" >got
	json_is got '.rows[0][0] | type' string
	annals query --format json "SELECT array_fill(1, '{30000}') FROM generate_series(1, 5)" >got
	json_is got '[.returned, .truncation_reason]' '[2,"byte_limit"]'
}
check 'documents keep their digits, and a page holds a bounded number of values' large_documents
