#!/bin/sh
# Clients that call every tool at once get what a lone client gets. With
# SANITIZE=thread, this is also where the server's threads meet most.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/server.sh"

load_sample

# One request a line. These two tools report times, which differ.
jq -c 'del(.health, .explain_query) | to_entries[]
	| {jsonrpc: "2.0", id: .key, method: "tools/call",
	   params: {name: .key, arguments: .value}}' "$root/tests/mcp/calls.json" >requests

ask_all() {
	while read -r line; do
		curl -sf -H 'Content-Type: application/json' --data-binary "$line" "$url"
		echo
	done <requests | sed 's/elapsed_ms[\\":]*[0-9]*//g'
}

# The crowd comes first, so that it races to fill the cache.
crowd_agrees() {
	start_server
	clients=
	for client in 1 2 3 4; do
		ask_all >"got.$client" &
		clients="$clients $!"
	done
	for client in $clients; do
		wait "$client"
	done
	ask_all >want
	same "$(wc -l <requests)" "$(grep -c '"result"' want)"
	lacks want '"isError"'
	for got in got.*; do
		diff -u want "$got"
	done
}
check 'four clients at once get the answers of one' crowd_agrees

waiting_for_lists() {
	[ "$(sql "SELECT count(*) FROM pg_locks JOIN pg_database d ON d.oid = database
		WHERE datname = current_database() AND relation = 'list_messages'::regclass AND $1")" = 1 ]
}

# The call has its snapshot, and has not yet come to the patch's commits.
# A build reads the patches too, but not the lists.
outlives_a_rebuild() {
	trap unblock_history EXIT
	annals get-patch grow-v2@example.org --json >want
	json_is want .fate landed
	PGAPPNAME=blocker sql 'BEGIN; LOCK list_messages; SELECT pg_sleep(300)' >/dev/null 2>&1 || true &
	blocker=$!
	eventually waiting_for_lists granted
	annals get-patch grow-v2@example.org --json >got &
	reader=$!
	eventually waiting_for_lists 'NOT granted'
	annals-index -q history build --git-dir sample/repo.git
	unblock_history
	wait "$reader"
	diff -u want got
}
check 'a call that began with the mail keeps its history through a rebuild' outlives_a_rebuild
