#!/bin/sh
# The embedded database on the newest PostgreSQL answers as on the system's.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/server.sh"

if [ -z "${ANNALS_TEST_POSTGRES_18:-}" ]; then
	skip 'PostgreSQL 18' 'needs it installed, or micromamba, through scripts/test'
	exit
fi
at_exit 'test_cluster_stop data'

call_every_tool() {
	load_sample
	jq -r 'del(.health, .get_ontology, .describe_table, .explain_query) |
		to_entries[] | "\(.key) \(.value | tojson)"' "$root/tests/mcp/calls.json" >calls
	while read -r tool arguments; do
		annals call "$tool" "$arguments" >result
		sed 's/"elapsed_ms":[0-9.]*//' result
	done <calls
}

answers_alike() {
	call_every_tool >want
	unset ANNALS_DATABASE_URL
	export ANNALS_POSTGRES_BIN="$ANNALS_TEST_POSTGRES_18"
	call_every_tool >got
	diff -u want got
	annals call health >got
	json_is got '.database.postgresql[:3]' 18.
	annals serve --validate
}
check 'every tool answers alike on PostgreSQL 18' answers_alike
