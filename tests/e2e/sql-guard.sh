#!/bin/sh
# Callers' SQL changes nothing, with the parser check and without it.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/server.sh"

cases=$root/tests/cases/sql-guard.jsonl
unguarded=$build/programs/unguarded
load_sample

allows_reads() {
	start_server
	jq -c 'select(.expect == "allow")' "$cases" | ask_each >got
	json_is got 'select(.text | test("\\(\\d+ rows?\\)\n$") | not)' ''
	[ "$(wc -l <got)" -gt 60 ]
}
check 'every read is allowed' allows_reads

refuses_the_rest() {
	start_server ANNALS_AUDIT_LOG=audit
	jq -c 'select(.expect == "refuse")' "$cases" | ask_each >got
	json_is got 'select((.failed | not) or (.text | test("SQLSTATE")))' ''
	json_is got 'select(.text | test("could not parse")) | .why' 'does not parse'
	same "$(grep -c '"refuse"' "$cases")" "$(grep -c '"refused":true' audit)"
}
check 'the parser check refuses every other statement' refuses_the_rest

names_the_cause() {
	fails 1 'DELETE statements are not' annals query 'WITH d AS (DELETE FROM t) SELECT'
	fails 1 'CREATE TABLE AS statements' annals explain-query 'CREATE TABLE t AS SELECT'
	fails 1 'SHOW or current_setting()' annals query 'SET work_mem = 64'
	fails 1 'SHOW or current_setting()' annals query "SELECT set_config('a.b', '', true)"
	fails 1 'function pg_sleep is not' annals explain-query --analyze 'SELECT pg_sleep(0)'
	fails 1 'syntax of PostgreSQL 15' annals query 'SELECT 1 IS JSON'
}
check 'a refusal names its cause' names_the_cause

everything() {
	pg_dump "$ANNALS_DATABASE_URL" | grep -v '^\\.*restrict'
	sql "SELECT setconfig FROM pg_db_role_setting WHERE setdatabase IN
		(0, (SELECT oid FROM pg_database WHERE datname = current_database()))"
}

# changes_nothing_as ROLE
changes_nothing_as() {
	everything >before
	jq -c 'select(.expect == "refuse") | {sql}' "$cases" >statements
	ANNALS_READER_DATABASE_URL=$(annals-index db url | sed "s/annals_reader/$1/") \
		"$unguarded" <statements >got
	same "$(wc -l <statements)" "$(wc -l <got)"
	everything | diff -u before -

	# They did reach the database.
	has got 'cannot execute DELETE in a read-only transaction'
	has got 'cannot insert multiple commands'
}
check 'without the parser check, nothing changes' changes_nothing_as annals_reader
check 'nor even with the owner'"'"'s privileges' changes_nothing_as annals_writer

sees_a_change() {
	everything >before
	sql "UPDATE authors SET message_count = message_count + 1 WHERE id = 1"
	everything >after
	fails 1 '' sh -c 'cmp before after >&2'
}
check 'that comparison would see a change' sees_a_change

# As the owner, who may take advisory locks.
leaves_nothing_behind() {
	printf '{"sql": "%s"}\n' 'SELECT pg_advisory_lock(7), pg_backend_pid()' \
		'PREPARE kept AS SELECT' 'SET statement_timeout = 0' \
		"SELECT pg_backend_pid(), current_setting('statement_timeout'), (SELECT count(*) FROM pg_prepared_statements), (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())" |
		ANNALS_READER_DATABASE_URL=$(annals-index db url | sed s/annals_reader/annals_writer/) \
			"$unguarded" | jq -s . >got
	json_is got '.[3].rows[0]' "[$(jq '.[0].rows[0][1]' got),\"10s\",0,0]"
}
check 'a connection is cleaned before it is used again' leaves_nothing_behind

# Each name that the guard matches, of any function that the reader could call.
lists_agree() {
	start_server
	reader_sql "SELECT json_build_object('sql', format('SELECT f.%I', proname))
		FROM pg_proc WHERE has_function_privilege(oid, 'EXECUTE')
		AND has_schema_privilege(pronamespace, 'USAGE')
		AND (provolatile = 'v' OR proname ~ '^(pg_|lo|txid|binary)|_to_xml')
		AND proname !~ '^pg_stat_get_(?!.*activity$)|_(in|out|recv|send)$'
		GROUP BY proname ORDER BY proname" | ask_each >got
	json_is got 'select(.text | test("not allowed")) | .sql' \
		"$(printf 'SELECT f.pg_stat_get_%s\n' activity backend_activity)"
	same '' "$(reader_sql 'SELECT query FROM pg_stat_activity WHERE pid = pg_backend_pid()')"
}
check 'the reader lacks the functions that the guard refuses' lists_agree

pins_strings() {
	PGOPTIONS='-c standard_conforming_strings=off' \
		annals query --format json "SELECT 'a\\', ', pg_sleep(0) --'" >got
	json_is got .rows '[["a\\",", pg_sleep(0) --"]]'
}
check 'the server ends a string where the parser does' pins_strings

# repeated COUNT TEXT
repeated() {
	jq -nj --arg text "$2" "\$text * $1"
}

bad_sql() {
	fails 1 'limit of 64 KiB' annals query "SELECT 1 $(repeated 65528 ' ')"
	annals query "SELECT 1 $(repeated 65527 ' ')"
	fails 1 'nests deeper' annals query "SELECT 1$(repeated 32000 +1)"
	fails 1 'nests deeper' annals query "SELECT 1$(repeated 21000 ::a)"
	fails 1 'could not parse' annals query "SELECT $(repeated 60000 '(')"
	fails 1 'operator characters in a row' annals query "SELECT $(repeated 30000 '/*')"
	fails 1 'not valid UTF-8' annals query "$(printf "SELECT 'caf\\351'")"
	fails 1 'without a NUL' annals call query '{"sql": "SELECT 1\u0000; DELETE FROM t"}'
	fails 1 '' annals query "SELECT E'\\xff'"
	annals query "SELECT 7 IN ($(repeated 20000 1,)7)" >got
	has got '(1 row)'
}
check 'huge, deep and malformed SQL is refused' bad_sql

peak_megabytes() {
	awk '$1 == "VmHWM:" { print int($2 / 1024) }' "/proc/$server/status"
}

# answer_has SQL TEXT
answer_has() {
	same 200 "$(post "$(request query "$(jq -cn --arg sql "$1" '{$sql}')")")"
	has reply "$2"
}

# The planner would make further copies of a constant.
megabytes() {
	echo "(SELECT repeat(x, $1) FROM (SELECT repeat('x', 1000000) x OFFSET 0) s)"
}

# stays_small MEGABYTES: of the largest cell.
stays_small() {
	start_server
	answer_has 'SELECT 1' '(1 row)'
	before=$(peak_megabytes)
	answer_has "SELECT $(megabytes 60)::int" 'is oversized'
	answer_has "SELECT repeat('x', 60000000 * (g / 3)) FROM generate_series(1, 3) g" \
		'after 2 rows: oversized row'
	answer_has "SELECT length($(megabytes 1)), $(megabytes 1)" '1000000,xxx'
	answer_has 'SELECT generate_series(1, 1000000000)' 'row limit'

	# On a slow machine the timeout may come first.
	answer_has "$(megabytes "$1")" '"isError":true'
	answer_has 'SELECT 1' '(1 row)'

	# The sanitizer shadows the buffer that libpq reserves and never fills.
	case $build in
	*address*) allowed=$((100 + $1 / 3)) ;;
	*) allowed=30 ;;
	esac
	[ $(($(peak_megabytes) - before)) -lt $allowed ] ||
		fail "grew from $before to $(peak_megabytes) MB"
}
check 'a 1 GB cell or a huge error costs the server little' stays_small 1000

openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 \
	-subj /CN=localhost -keyout key -out cert 2>/dev/null
python3 "$root/tests/mocks/tls_proxy.py" \
	"$(psql -XAtc '\echo :HOST/.s.PGSQL.:PORT' "$ANNALS_DATABASE_URL")" cert key >port &
at_exit "kill $!"

over_tls() {
	eventually test -s port
	export ANNALS_READER_DATABASE_URL
	ANNALS_READER_DATABASE_URL="postgresql://annals_reader@127.0.0.1:$(cat port)/$(
		sql 'SELECT current_database()')?sslmode=require"
	stays_small 100
}
check 'and as little over TLS' over_tls

is_idle() {
	[ 0 = "$(sql "SELECT count(*) FROM pg_locks JOIN pg_database d ON d.oid = database
		WHERE datname = current_database() AND pid <> pg_backend_pid()")" ]
}

keeps_time() {
	same 10s "$(annals query --format json 'SHOW statement_timeout' | jq -r '.rows[0][0]')"
	fails 1 "past the call's deadline" env ANNALS_MCP_CALL_TIMEOUT_SECONDS=1 \
		annals query 'SELECT count(*) FROM (SELECT generate_series(1, 1e12)) g'
	eventually is_idle
}
check 'a statement that runs too long is stopped' keeps_time
