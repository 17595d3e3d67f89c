#!/bin/sh
# Small answers for agents: max_bytes, the core tool set, and leaving out diffs.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$root/tests/server.sh"

load_sample

# A commit and a post that are large in every way.
git clone -q sample/repo.git work
mkdir work/many
for n in $(seq 300); do
	echo "int näme_$n;" >"work/many/file_$n.c"
done
seq -f '	"quoted" line %g' 3000 >work/tall.c
git -C work add .
git -C work -c user.name='Ann Reed' -c user.email=ann@people.example.org \
	commit -q -m 'Add many files' -m "$(seq -f 'Reason %g.' 2000)"
git -C work push -q
git -C work format-patch -1 --stdout --add-header 'Message-ID: <large@example.org>' >large.mbox
annals-index -q history sync
annals-index -q mail import --list larder-dev large.mbox
annals-index -q link

loses_nothing() {
	ANNALS_LOG_LEVEL=warn "$root/tests/turn_pages.py" 2000 >got <<-'EOF'
		search {"query": "larder_", "context": 1}
		search {"query": "hash", "history": "all"}
		search {"query": "int", "output": "files"}
		read_file {"path": "src/store.c"}
		read_file {"path": "tall.c", "end_line": 500}
		find_references {"name": "larder_put", "direction": "callees", "kind": "use", "depth": 2}
		list_files {"path": "many"}
		blame {"path": "src/store.c"}
		line_history {"path": "src/store.c"}
		why {"path": "src/store.c"}
		get_commit {"commit": "main", "paths": "many/file_1?.c"}
		search_commits {}
		diff_revisions {"from": "v1.0.0", "to": "main~1"}
		diff_revisions {"from": "v1.0.0", "to": "main", "stat": true}
		grep {"command": "grep -rn e src"}
		search_threads {"query": "table", "mode": "fulltext"}
		list_threads {}
		get_thread {"message_id": "grow-v1@example.org"}
		get_message {"message_id": "large@example.org", "limit": 3000}
		get_patch {"message_id": "large@example.org", "paths": "many/file_1??.c"}
		compare_patches {"from": "grow-v1@example.org", "to": "mutex@example.org"}
		review_patch {"message_id": "mutex@example.org"}
		search_patches {"query": "larder"}
		query {"sql": "SELECT n, 'näme' FROM generate_series(1, 500) n", "format": "json", "max_rows": 500}
		describe_table {"table": "messages"}
	EOF
	same "2000 blame compare_patches describe_table diff_revisions find_references get_commit get_message get_patch get_thread grep line_history list_files list_threads query read_file review_patch search search_commits search_patches search_threads why" "$(cat got)"
}
check 'pages within max_bytes add up to the whole answer' loses_nothing

shortens_one_item() {
	annals call get_commit '{"commit": "main", "max_bytes": 4000}' >got
	[ "$(wc -c <got)" -le 4000 ] || fail "$(wc -c <got) bytes"
	json_is got '.message | endswith(" […]")' true
	json_is got '.sha' "$(git -C work rev-parse HEAD)"
	has got 'A larger max_bytes gives them whole'
	has got 'list_page 2 and otherwise the same arguments: files.'
	annals call query '{"sql": "SELECT repeat(chr(97), 90) FROM generate_series(1, 99)", "max_bytes": 2000}' >got
	[ "$(wc -c <got)" -le 2000 ] || fail "$(wc -c <got) bytes"
	has got 'Continue with offset='
	fails 1 'oversized' annals call query '{"sql": "SELECT repeat(chr(97), 9000)", "max_bytes": 2000}'
}
check 'what is too large by itself is shortened or refused, and says so' shortens_one_item

shortens_error() {
	fails 1 'invalid input syntax' annals call query '{"sql": "SELECT repeat(chr(228), 9000)::int", "max_bytes": 2000}'
	[ "$(wc -c <err)" -le 2000 ] || fail "$(wc -c <err) bytes"
	has err 'ä […] ä'
	has err 'SQLSTATE: 22P02'
}
check 'an error too keeps within max_bytes, and keeps its end' shortens_error

keeps_named_message() {
	last=$(annals call get_thread '{"message_id": "grow-v1@example.org"}' | jq -r '.messages[-1].message_id')
	annals call get_thread "{\"message_id\": \"$last\", \"max_bytes\": 3000}" >got
	json_is got "any(.messages[]; .message_id == \"$last\")" true
}
check "a thread's cut page still holds the message that was named" keeps_named_message

core() {
	annals serve --stdio --tools core
}

lists_core() {
	echo '{"jsonrpc":"2.0","id":1,"method":"tools/list"}' | core >got
	[ "$(wc -c <got)" -le 14000 ] || fail "$(wc -c <got) bytes"
	json_is got '[.result.tools[:2][].name]' '["search","why"]'
	json_is got '["search_threads", "get_thread", "get_patch", "review_patch"] - [.result.tools[].name]' '[]'
	request blame '{"path": "tall.c"}' | core >got
	has got 'is not in the tool set'
	fails 2 'must be one of all, core' annals serve --stdio --tools few
}
check 'the core set is short, and explains, finds and reviews' lists_core

bounds_core() {
	for more in '' ', "max_bytes": 900000'; do
		{
			request read_file "{\"path\": \"tall.c\"$more}" 1
			request get_commit "{\"commit\": \"main\"$more}" 2
			request get_patch "{\"message_id\": \"large@example.org\"$more}" 3
			request get_message "{\"message_id\": \"large@example.org\", \"limit\": 200000$more}" 4
			request search "{\"query\": \"line\", \"limit\": 2000$more}" 5
		} | core | jq -s 'map(.result.content[0].text)' >got
		json_is got 'map(utf8bytelength | . > 12000 and . <= 24000)' '[true,true,true,true,true]'
		json_is got 'all(contains("Go on with"))' true
	done
}
check 'its answers have at most 24 KB, and say how to go on' bounds_core

# shellcheck disable=SC2031 # start_server sets it
chooses_by_url() {
	start_server
	list='{"jsonrpc":"2.0","id":1,"method":"tools/list"}'
	same 200 "$(post "$list")"
	json_is reply 'any(.result.tools[]; .name == "blame")' true
	same 200 "$(post "$(request read_file '{"path": "tall.c"}')")"
	json_is reply '.result.content[0].text | fromjson.end_line' 2000

	url="${url%\?*}?tools=core"
	same 200 "$(post "$list")"
	json_is reply 'any(.result.tools[]; .name == "blame")' false
	same 200 "$(post "$(request read_file '{"path": "tall.c"}')")"
	json_is reply '.result.content[0].text | fromjson.end_line < 1000' true

	url="${url%\?*}?tools=few"
	same 400 "$(post "$list")"
	has reply 'all, core'
}
check 'over HTTP the URL chooses the set' chooses_by_url

leaves_out_diffs() {
	for call in 'get_patch {"message_id": "grow-v1@example.org"' 'line_history {"path": "src/store.c"'; do
		annals call "${call%% *}" "${call#* }}" >whole
		annals call "${call%% *}" "${call#* }, \"diff\": false}" >got
		has whole '@@ -'
		lacks got '@@ -'
		jq -c 'if .text then .text = "" else .commits[].diff = "" end' whole >want
		jq -c . got | diff -u want -
	done
}
check 'get_patch and line_history can leave out diffs, and nothing else' leaves_out_diffs
