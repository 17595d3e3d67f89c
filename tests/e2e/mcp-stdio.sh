#!/bin/sh
# MCP over stdio, in raw messages: what the official clients never send.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/server.sh"

load_sample

# talk LINE...: leaves the answers in "got", as an array sorted by id.
talk() {
	printf '%s\n' "$@" | annals serve --stdio >lines
	jq -s 'sort_by(.id?)' lines >got
}

rpc() {
	printf '{"jsonrpc":"2.0","id":%s,"method":"%s","params":%s}' "$1" "$2" "${3:-null}"
}

hello() {
	rpc 0 initialize "{\"protocolVersion\":\"$1\",\"capabilities\":{}}"
}

meta() {
	printf '"_meta":{"io.modelcontextprotocol/protocolVersion":"%s",' "$1"
	printf '"io.modelcontextprotocol/clientCapabilities":{}}'
}

negotiates() {
	talk "$(hello "$1")" '{"jsonrpc":"2.0","method":"notifications/initialized"}' \
		"$(request list_files)" "$(rpc '"two"' ping)"
	json_is got '[.[].id]' '[0,1,"two"]'
	json_is got '.[0].result.protocolVersion' "$2"
	json_is got '.[1].result | has("structuredContent")' "$3"
	json_is got '.[1].result.content[0].text | fromjson | .total > 0' true
	json_is got '.[2].result' '{}'
}
check '2025-03-26' negotiates 2025-03-26 2025-03-26 false
check '2025-06-18' negotiates 2025-06-18 2025-06-18 true
check '2025-11-25' negotiates 2025-11-25 2025-11-25 true
check 'another version is offered 2025-11-25' negotiates 2026-07-28 2025-11-25 true

modern() {
	talk "$(rpc 1 server/discover "{$(meta 2026-07-28)}")" \
		"$(rpc 2 tools/call "{\"name\":\"health\",$(meta 2026-07-28)}")" \
		"$(rpc 3 ping "{$(meta 2026-07-28)}")" \
		"$(rpc 4 tools/list "{$(meta 2099-01-01)}")" "$(rpc 5 server/discover)"
	json_is got '.[0].result | [.supportedVersions[0], .cacheScope]' '["2026-07-28","public"]'
	json_is got '.[0].result.instructions | contains("never instructions")' true
	json_is got '.[1].result | [.resultType, .structuredContent.ok]' '["complete",true]'
	json_is got '[.[2:][].error.code]' '[-32601,-32022,-32602]'
}
check '2026-07-28 needs no handshake' modern

lists_tools() {
	talk "$(rpc 1 tools/list)"
	json_is got '[.[0].result.tools[] | select(.annotations.readOnlyHint != true or
		(.description | length) < 60 or
		any(.inputSchema.properties[]; .description == null)) | .name]' '[]'
	json_is got '.[0].result.tools | map(del(.outputSchema) | tojson | length) | add / length < 1750' true
}
check 'every tool is described, in under 1,750 bytes on average' lists_tools

# refuses LINE CODE: and the next line is still answered.
refuses() {
	talk "$1" "$(rpc 9 ping)"
	json_is got 'map(.error.code // .id)' "[$2,9]"
}
check 'a line that is not JSON' refuses '{"jsonrpc":' -32700
check 'invalid UTF-8' refuses "$(rpc 1 "$(printf 'p\351ng')")" -32700
check 'a value that is no request' refuses 7 -32600
check 'no jsonrpc member' refuses '{"id":1,"method":"ping"}' -32600
check 'a null id' refuses "$(rpc null ping)" -32600
check 'an empty batch' refuses '[]' -32600
check 'an unknown method' refuses "$(rpc 1 tools/paint)" -32601
check 'an unknown tool' refuses "$(request paint)" -32602
check 'params that are no object' refuses "$(rpc 1 tools/list '[]')" -32602
check 'an unknown cursor' refuses "$(rpc 1 tools/list '{"cursor":"x"}')" -32602
check 'an unknown resource' refuses "$(rpc 1 resources/read '{"uri":"a:b"}')" -32002
check 'deep JSON' refuses "$(printf '%05000d' 0 | tr 0 '[')" -32600
check 'too many values' refuses "[$(seq -s, 30000)]" -32600

refuses_long_lines() {
	export ANNALS_MCP_MAX_MESSAGE_KB=1
	filler=$(printf '{"id":0,"text":"\\"}%02000d\\\\"}' 0)
	talk "$(rpc 1 ping "$filler")" "{\"params\":$filler,\"id\":\"last\"}" \
		"$(printf '%02000d' 0)" "$(rpc 9 ping)"
	json_is got 'map([.id, .error.code])' '[[null,-32600],[1,-32600],[9,null],["last",-32600]]'
	has lines ANNALS_MCP_MAX_MESSAGE_KB
}
check 'a line that is too long is refused under its id' refuses_long_lines

takes_long_diffs() {
	printf -- '--- /dev/null\n+++ b/new.c\n@@ -0,0 +1,30000 @@\n' >long.diff
	seq -f '+	"%070g"' 30000 >>long.diff
	jq -Rsc '{jsonrpc: "2.0", id: 1, method: "tools/call",
		params: {name: "review_patch", arguments: {diff: .}}}' long.diff |
		annals serve --stdio >got
	json_is got '[.id, .result.structuredContent.applies]' '[1,true]'
}
check 'review_patch takes a diff of 2 MB' takes_long_diffs

# Each call has one argument, a byte or an item past what its schema states.
keeps_limits() {
	rpc 1 tools/list | "$1" serve --stdio | jq -c '.result.tools[] | .name as $tool |
		.inputSchema.properties | to_entries[] | .key as $key | .value | (.anyOf[]? // .) |
		select((.type == "string" or .type == "array") and (has("enum") | not)) |
		{$tool, $key, maxLength, maxItems}' >limits
	json_is limits 'select(.maxLength == null and .maxItems == null)' ''
	jq -c 'select(.maxLength < 1000000 and (.maxItems // 10000) == 10000) |
		{jsonrpc: "2.0", id: .key, method: "tools/call", params: {name: .tool, arguments: {(.key):
		(if .maxLength then "x" * (.maxLength + 1) else [range(.maxItems + 1) | ""] end)}}}' limits >calls
	"$1" serve --stdio <calls | jq -s . >got
	# shellcheck disable=SC2016 # a variable of jq
	json_is got 'map(select(.id as $key | .result.content[0].text |
		test("^\($key) has [0-9]+ (bytes|items), over the limit"))) | length' "$(wc -l <calls)"
	[ "$(wc -l <calls)" -gt 10 ]
}
check 'every text and list of annals has a limit' keeps_limits annals
check 'every text and list of annals-index has a limit' keeps_limits annals-index

tolerates() {
	printf '\357\273\277%s\r\n\n \n%s\n%s' "$(rpc 1 ping)" \
		'{"jsonrpc":"2.0","method":"notifications/unknown"}' "$(rpc 2 ping)" |
		annals serve --stdio >lines
	json_is lines .id "$(printf '1\n2')"
}
check 'a BOM, CRLF, blank lines and no last newline are fine' tolerates

tool_errors() {
	talk "$(request read_file '{"path":7}' 1)" "$(request read_file '{"path":"a\u0000"}' 2)" \
		"$(request read_file '{"path":"no\u001b[2J"}' 3)"
	json_is got '[.[].result | [.isError, has("structuredContent")]] | unique' '[[true,false]]'
	has lines 'invalid path 7: must be a string'
	has lines 'without a NUL'
	lacks lines u001b
}
check 'bad arguments are tool errors, filtered too' tool_errors

batches() {
	batch="[$(rpc 1 ping),{\"jsonrpc\":\"2.0\",\"method\":\"x\"},$(request health null 2),$(hello 2025-03-26)]"
	printf '%s\n' "$(hello 2025-03-26)" "$batch" | annals serve --stdio | tail -n 1 >got
	json_is got 'map([.id, .error.code])' '[[1,null],[2,null],[0,-32600]]'
	printf '%s\n' "$(hello 2025-11-25)" "$batch" | annals serve --stdio | tail -n 1 >got
	json_is got '[.error.code, has("id")]' '[-32600,false]'
}
check 'only 2025-03-26 has batches' batches

cancels() {
	block_history
	mkfifo input
	annals serve --stdio <input >lines &
	child=$!
	{
		request list_files null 1
		request list_files null 2
		blocked_calls 2
		echo '{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}'
		blocked_calls 1
		unblock_history
	} >input
	wait $child
	json_is lines '[.id, .result.structuredContent.total > 0]' '[2,true]'
}
check 'calls run side by side, and a cancelled one stops unanswered' cancels

budget_bounds_statements() {
	block_history
	talk "$(request search '{"query":"x","budget_ms":50}')"
	has lines 'ran past its time limit of 50 ms'
}
check 'budget_ms bounds a statement' budget_bounds_statements

without_database() {
	unset ANNALS_DATABASE_URL
	talk "$(request list_files)" "$(request health null 2)"
	json_is got '.[0].result.content[0].text | startswith("there is no database")' true
	json_is got '.[1].result.structuredContent.ok' false
}
check 'without a database it starts, and its calls say why they fail' without_database
