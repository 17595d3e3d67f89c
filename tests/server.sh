# shellcheck shell=sh disable=SC2154 # tests/lib.sh sets the variables
# For tests of "annals serve". Source it after tests/lib.sh.

# Loads the sample project, from the folder "sample".
load_sample() {
	[ -d sample ] || "$root/data/sample/make" sample >/dev/null
	annals-index -q history build --git-dir sample/repo.git
	annals-index -q mail import --list larder-dev sample/list.mbox
	annals-index -q link
}

has_exited() {
	case $(ps -o stat= -p "$1" || true) in
	'' | Z*) return 0 ;;
	*) return 1 ;;
	esac
}

listens_or_died() {
	grep -q '"listener":"public"' server.log || has_exited "$server"
}

# start_server [SETTING=VALUE]...
# $serve_option, if set, is one more option of the server.
# Within a check: sets $server, $base and $url, and logs to "server.log". It is
# stopped at the check's end.
start_server() {
	: >server.log
	env ANNALS_RATE_BURST=100000 "$@" annals serve --listen 127.0.0.1:0 ${serve_option:+"$serve_option"} 2>server.log &
	server=$!
	trap clean_up_check EXIT
	find_server
}

find_server() {
	eventually listens_or_died
	url=$(listener_url public)
	[ -n "$url" ] || fail "the server did not start: $(cat server.log)"
	# shellcheck disable=SC2034 # for the tests
	base=${url%/mcp}
}

# start_shared_server: outside any check, one that lasts until the test ends.
start_shared_server() {
	: >server.log
	ANNALS_RATE_BURST=100000 annals serve --listen 127.0.0.1:0 2>server.log &
	at_exit "kill $!; wait $!"
	server=$!
	find_server
	# No check may stop it, or empty its log.
	server=
	mv server.log shared-server.log
}

listener_url() {
	sed -n "s/.*\"listener\":\"$1\",\"url\":\"\\([^\"]*\\)\".*/\\1/p" server.log
}

clean_up_check() {
	check_result=$?
	unblock_history
	if [ -n "${server:-}" ]; then
		kill "$server"
		wait "$server" || fail "the server exited with $?: $(tail server.log)"
	fi
	exit $check_result
}

# request TOOL [ARGUMENTS [ID]]: prints a tools/call of the 2025 revisions.
request() {
	printf '{"jsonrpc":"2.0","id":%s,"method":"tools/call","params":{"name":"%s","arguments":%s}}\n' \
		"${3:-1}" "$1" "${2:-null}"
}

# post BODY [CURL OPTION]...: prints the status; leaves "reply" and "headers".
post() {
	post_body=$1
	shift
	curl -s -o "${into:-reply}" -D headers -w '%{http_code}' \
		-H 'Content-Type: application/json' --data-binary "$post_body" "$@" "$url"
}

# get URL [CURL OPTION]...: the same.
get() {
	curl -s -o reply -D headers -w '%{http_code}' "$@"
}

# call_works TOOL [ARGUMENTS]
call_works() {
	[ "$(post "$(request "$@")")" = 200 ] &&
		jq -e '.result.content and .result.isError == null' reply >/dev/null
}

# Reads {sql} objects, and prints each with the "text" and "failed" of its call.
ask_each() {
	jq -s . >asked
	jq -c 'to_entries[] | {jsonrpc: "2.0", id: .key, method: "tools/call",
		params: {name: "query", arguments: {sql: .value.sql}}}' asked >requests
	while read -r line; do
		printf 'next\nurl = "%s"\njson = %s\n' "$url" "$line"
	done <<-END | tail -n +2 >transfers
		$(jq 'tojson' requests)
	END
	curl -s -K transfers >replies
	same "$(jq length asked)" "$(jq -s length replies)"
	jq -c --slurpfile asked asked '$asked[0][.id] +
		{failed: (.result.isError == true), text: .result.content[0].text}' replies
}

# Makes every call wait, until unblock_history.
block_history() {
	trap clean_up_check EXIT
	PGAPPNAME=blocker sql 'BEGIN; LOCK history_generation; SELECT pg_sleep(300)' \
		>/dev/null 2>&1 || true &
	blocker=$!
	eventually history_locks_are "granted AND mode = 'AccessExclusiveLock'" 1
}

unblock_history() {
	[ -n "${blocker:-}" ] || return 0
	sql "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
	     WHERE application_name = 'blocker' AND datname = current_database()" >/dev/null
	wait "$blocker" || true
	blocker=
}

history_locks_are() {
	[ "$2" = "$(sql "SELECT count(*) FROM pg_locks JOIN pg_database d ON d.oid = database
		WHERE datname = current_database() AND $1
		AND relation = 'history_generation'::regclass")" ]
}

# blocked_calls N: waits until exactly so many statements wait for the history.
blocked_calls() {
	eventually history_locks_are 'NOT granted' "$1"
}
