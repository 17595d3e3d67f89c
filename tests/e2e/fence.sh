#!/bin/sh
# annals serve --until: nothing later shows. Later things have the word "zymurgy".
. "$(dirname "$0")/../lib.sh"
. "$root/tests/repo.sh"
. "$root/tests/models.sh"
. "$root/tests/posts.sh"

# By then the expiry series has been committed on a branch, but not yet merged.
until=2023-03-20
serve_option=--until=$until

"$root/data/sample/make" sample >/dev/null
git clone -q sample/repo.git tree
(
	cd tree
	day=1300
	put src/zymurgy.c 'int zymurgy_start(void) { return zymurgy_stop(); }'
	edit src/store.c '1i /* zymurgy */'
	commit 'Add zymurgy' --trailer "Fixes: $(sha v1.0.0)" --trailer 'Discussion: grow-v1@example.org'
	git push -q origin main main:zymurgy main:refs/tags/v2.0.0-zymurgy
)
{
	post late '21 Mar 2023' Zymurgy 'Re: zymurgy' 'Not zymurgy.\n\nReviewed-by: Zymurgy Reed <z@example.org>' expiry-0 expiry-1
	post renamed '22 Mar 2023' 'Chiyo Zymurgy <chiyo@example.org>' '[PATCH v2] zymurgy' \
		"$(change src/zymurgy.c 'zymurgy_old();' 'zymurgy_new();')" expiry-0
} >>sample/list.mbox
post elsewhere '1 Apr 2023' Zymurgy zymurgy zymurgy >other.mbox

. "$root/tests/server.sh"
load_sample
annals-index -q mail import --list zymurgy other.mbox
annals-index -q mail addresses show
annals-index -q series set expiry-0@example.org rejected
feature late 'Not zymurgy.' zymurgy rejected
sql "INSERT INTO reviews (message_id, parts, task, state, finished_at, text)
     VALUES ('expiry-0@example.org', '{}', 'review', 'complete', now(), 'zymurgy');
     INSERT INTO review_findings VALUES (DEFAULT, 1, 'tests', 'error', NULL, NULL, 'zymurgy', '[]', true, 'open', '')"

matches_early_database() {
	"$root/scripts/parity-fence" $until cut sample/repo.git sample/list.mbox early
	early_url=$(
		use_database early
		annals-index -q history build --git-dir early/repo.git
		annals-index -q mail import --list larder-dev early/mail
		annals-index -q link
		annals-index -q mail addresses show
		echo "$ANNALS_DATABASE_URL"
	)
	"$root/scripts/parity-fence" $until compare "ANNALS_DATABASE_URL=$early_url" --count 2
}
check 'each tool answers as on a database that ends there' matches_early_database

cat >calls <<-EOF
	search {"query": "zymurg", "history": "all"}
	search_commits {"range": "all"}
	search_commits {"paths": "src/zymurg*"}
	get_commit {"commit": "v1.0.0"}
	list_files {"path": "/branch"}
	read_file {"path": "src/zymurg.c", "version": "zymurg"}
	blame {"path": "src/store.c", "reverse": true, "version": "v1.0.0"}
	get_thread {"message_id": "expiry-0@example.org", "until": "2100-01-01"}
	get_patch {"message_id": "expiry-1@example.org"}
	get_review {"message_id": "expiry-0@example.org"}
	list_threads {"list": "none"}
	search_authors {"query": "Chiyo"}
	get_author {"author": "Zymurg"}
	search_patches {"query": "zymurg"}
	search_extracts {"query": "rejected not", "paths": "src"}
	get_series {"message_id": "expiry-0@example.org"}
EOF

# ask_each: prints a server's replies to those calls.
ask_each() {
	while read -r tool arguments; do request "$tool" "$arguments"; done <calls >sent
	# Each new connection would read the catalogue again.
	ANNALS_MCP_POOL=1 ANNALS_MCP_POOL_WAIT_SECONDS=600 ANNALS_MCP_CALL_TIMEOUT_SECONDS=600 \
		ANNALS_LOG_LEVEL=warn annals serve --stdio "$@" <sent
}

hides_markers() {
	ask_each | grep -ci zymurgy >count
	[ "$(cat count)" -ge 12 ] || fail "only $(cat count) answers have the word without the fence"
	ask_each "$serve_option" >fenced
	same "$(wc -l <calls)" "$(wc -l <fenced)"
	lacks fenced ymurgy
	lacks fenced 'database error'
}
check 'no later word is in an answer, a suggestion or an error' hides_markers

# says TOOL ARGUMENTS FILTER WANT
says() {
	same 200 "$(post "$(request "$1" "$2")" -H 'MCP-Protocol-Version: 2025-06-18')"
	json_is reply ".result.structuredContent | $3" "$4"
}

serves_http() {
	start_server
	says get_commit '{"commit": "HEAD"}' .sha "$(git -C tree rev-list -1 --first-parent --before=$until main)"
	says list_series '{"subject": "expir", "state": ["open", "landed", "rejected"]}' '[.series[] | .state, .commits]' '["needs_review",[]]'
	same 200 "$(post "$(request query '{"sql": "SELECT 1"}')")"
	has reply 'unknown tool'
	for path in feed/commits feed/queue feed/thread/expiry-0@example.org all/expiry-1@example.org/raw; do
		same 200 "$(get "$base/$path")"
		lacks reply ymurgy
	done
	same 404 "$(get "$base/all/late@example.org/raw")"
	same 200 "$(get "$base/all/expiry-0@example.org/t.mbox.gz")"
	same 5 "$(gunzip <reply | grep -ci '^Message-ID:')"
	same 404 "$(get "$base/all/?x=m&q=s:zymurgy" -X POST)"
}
check 'feeds and mboxes are fenced, and the SQL tools are off' serves_http

keeps_earlier_fates() {
	echo 'get_patch {"message_id": "short-hash@example.org"}' >calls
	ask_each --until 2023-04-15 | jq -r '.result.content[0].text' >got
	json_is got .fate landed
	lacks got evert
}
check 'a patch that is reverted later has still landed' keeps_earlier_fates

shows_what_is_earlier() {
	cat >calls <<-EOF
		search_extracts {"query": "zymurgy"}
		get_author {"author": "Zymurgy Reed"}
		get_thread {"message_id": "expiry-0@example.org"}
		get_review {"message_id": "expiry-0@example.org"}
		get_series {"message_id": "expiry-0@example.org"}
	EOF
	# With a date, a message has the name that it was sent under.
	plain='.result.content[0].text | fromjson | del(.messages[]?.author)'
	ask_each --until 2100-01-01 | jq -c "$plain" | sort >got
	ask_each | jq -c "$plain" | sort | diff -u - got
}
check 'earlier extracts, reviews and corrections show as they do without a fence' shows_what_is_earlier

fails_closed() {
	fails 1 '--until: "soon" is not a date' annals serve --stdio --until soon
	fails 1 'unrecognized configuration parameter' reader_sql 'TABLE annals_until.history_block'
	sql "COMMENT ON SCHEMA annals_until IS 'older'"
	fails 1 'annals-index init' annals serve --validate "$serve_option"
}
check 'a bad date, a view without a date and views that are out of date are refused' fails_closed
