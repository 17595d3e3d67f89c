#!/bin/sh
# The official TypeScript clients, and the conformance suite.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/server.sh"

node=${ANNALS_TEST_NODE:-}
if [ -z "$node" ]; then
	skip 'the official clients' 'needs Node 20 and npm, through scripts/test'
	skip 'the conformance suite' 'needs Node 22 and npm, through scripts/test'
	exit
fi
load_sample
# Node would otherwise compile the same modules for every scenario.
export NODE_COMPILE_CACHE="$scratch/node-cache"

drives() {
	"$node" "$root/tests/mcp/clients.mjs" "$1" stdio
	start_server
	"$node" "$root/tests/mcp/clients.mjs" "$1" "$url"
}
check 'sdk 1.x, on both transports' drives sdk
check 'client 2.x, on both transports' drives client
check 'client 2.x with 2026-07-28, on both transports' drives modern

# repeats MEMBERS TYPE: a listed app's call, with these in its params, has that resultType.
repeats() {
	post "{\"jsonrpc\": \"2.0\", \"id\": 1, \"method\": \"tools/call\", \"params\": {$1
		\"name\": \"list_files\", \"_meta\": {
		\"io.modelcontextprotocol/protocolVersion\": \"2026-07-28\",
		\"io.modelcontextprotocol/clientInfo\": {\"name\": \"tester\"},
		\"io.modelcontextprotocol/clientCapabilities\": {\"elicitation\": {}}}}}" \
		-H 'MCP-Protocol-Version: 2026-07-28' -H 'Mcp-Method: tools/call' -H 'Mcp-Name: list_files'
	json_is reply .result.resultType "$2"
}

asks_for_feedback() {
	export ANNALS_FEEDBACK_RATE=0.01 ANNALS_FEEDBACK_CLIENTS='other editor, TESTER' \
		ANNALS_FEEDBACK_DEBUG=true ANNALS_FEEDBACK_QUESTION_GAP=0 \
		ANNALS_FEEDBACK_COMMENTS=true ANNALS_AUDIT_LOG="$PWD/audit"
	start_server ANNALS_LOG_LEVEL=debug
	"$node" "$root/tests/mcp/feedback.mjs" "$url"

	repeats '' input_required
	state="\"requestState\": $(jq .result.requestState reply),"
	repeats '"requestState": "made up",' complete
	repeats "$state" complete
	repeats "$state" complete

	same 'helpful not_helpful skipped declined unanswered helpful not_helpful rejected unanswered rejected' \
		"$(jq -r 'select(.event == "feedback" and .outcome != "asked").outcome' audit | xargs)"
	json_is audit 'select(.comment) | [.app, .tool, .comment]' '["tester","list_files","It found the commit."]'
	lacks server.log helpful
	get "$base/metrics"
	has reply 'annals_feedback_total{outcome="asked"} 6'
	has reply 'annals_feedback_total{outcome="helpful"} 1'
}
check 'the feedback form, with client 2.x' asks_for_feedback

asks_only_at_a_rate() {
	start_server ANNALS_FEEDBACK_CLIENTS=tester ANNALS_FEEDBACK_DEBUG=true ANNALS_FEEDBACK_QUESTION_GAP=0
	repeats '' complete
	repeats '' complete
	fails 1 'must be a number from 0 to 1' env ANNALS_FEEDBACK_RATE=20% annals serve --stdio
}
check 'the form is off without a rate' asks_only_at_a_rate

# A scenario that is skipped exits 0 too, so its count is read.
conforms() {
	revision=$1
	shift
	start_server
	for scenario; do
		"$node" "$root/tests/mcp/node_modules/.bin/conformance" server \
			--url "$url" --scenario "$scenario" ${revision:+--spec-version "$revision"} \
			--expected-failures "$root/tests/mcp/expected-failures.yml" >out ||
			fail "$(cat out)"
		grep -q 'Passed: [1-9]' out || fail "$(cat out)"
	done
}
if [ "$("$node" -p 'parseInt(process.versions.node)')" -lt 22 ]; then
	skip 'the conformance suite' 'needs Node 22, or micromamba'
	exit
fi
check 'the conformance suite, 2025-11-25' conforms 2025-11-25 \
	server-initialize ping tools-list resources-list dns-rebinding-protection
check 'the conformance suite, 2026-07-28' conforms 2026-07-28 \
	tools-list resources-list dns-rebinding-protection http-header-validation \
	sep-2164-resource-not-found server-stateless caching
check 'the conformance suite, skills' conforms '' \
	sep-2640-skills-enumeration sep-2640-skills-manifest
