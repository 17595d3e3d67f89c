#!/bin/sh
# annals serve --until: nothing later shows. Later things have the word "zymurgy".
# scripts/eval-review works behind that fence, and shares the database.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/repo.sh"
. "$root/tests/models.sh"
. "$root/tests/posts.sh"

# By then the expiry series has been committed on a branch, but not yet merged.
until=2023-03-20
serve_option=--until=$until

"$root/data/sample/make" sample >/dev/null
git clone -q sample/repo.git tree
first=$(git -C tree rev-list --max-parents=0 HEAD)
(
	cd tree
	day=1300
	put src/zymurgy.c 'int zymurgy_start(void) { return zymurgy_stop(); }'
	edit src/store.c '1i /* zymurgy */'
	commit 'Add zymurgy' --trailer "Fixes: $first" --trailer 'Discussion: grow-v1@example.org'
	edit src/store.c '3i /* Mended. */'
	commit 'Mend the expiry' --trailer "Fixes: $(git rev-parse ':/^Let entries expire')"
	git push -q origin main main:zymurgy main:refs/tags/v2.0.0-zymurgy
)
{
	post late '21 Mar 2023' Zymurgy 'Re: zymurgy' 'Not zymurgy.\n\nReviewed-by: Zymurgy Reed <z@example.org>' expiry-0 expiry-1
	post renamed '22 Mar 2023' 'Chiyo Zymurgy <chiyo@example.org>' '[PATCH v2] zymurgy' \
		"$(change src/zymurgy.c 'zymurgy_old();' 'zymurgy_new();')" expiry-0
	post welcome '13 Jun 2023' 'Ada Quillfeather <ada@example.org>' 'Re: [PATCH] Add larder_destroy()' \
		'Reviewed-by: Ada Quillfeather <ada@example.org>' destroy
} >>sample/list.mbox
post elsewhere '1 Apr 2023' Zymurgy zymurgy zymurgy >other.mbox

. "$root/tests/server.sh"
load_sample
start_models

evaluate() {
	"$root/scripts/eval-review" "$@" >printed
	tr -s ' ' <printed >out
}

use_mock() {
	ANNALS_CHAT_URL=$(cat "$models/url")
	export ANNALS_CHAT_URL ANNALS_CHAT_MODEL=m1
}

scores_findings() {
	use_mock
	jq -n --arg code "$(sed -n 2p tree/src/store.c)" \
		'[{answer: {findings: [{severity: "warning", path: "src/store.c", line: 1, $code, text: "Too late."}]}}]' \
		>"$models/correctness.json"
	echo '[{"answer": {"matches": [[0, 0]]}}]' >"$models/match.json"
	evaluate findings --count 1 --settled-days 30 --verbose
	has out 'expiry-0@example.org'
	same 2 "$(grep -c 'reviews that found a known fault 1 of 1' out)"
	has out 'clean: complete reviews 1 of 1'
	same 1 "$(grep -c 'reviews with a false alarm 1 of 1' out)"
	same match "$(grep 'Mend the expiry' "$models/passes" | jq -r .pass)"
}
check 'a finding is a hit on a blamed or a commented patch, and a false alarm on a clean one' scores_findings

# predict CASE ID QUOTE...: each pair is a citation.
predict() {
	predict_case=$1
	shift
	jq -n '{review: "She would object.", citations: [$ARGS.positional | _nwise(2) |
		{message_id: "\(.[0])@example.org", quote: .[1]}]}' --args "$@" >"cases/$predict_case/review.json"
}

# Ada objects to one patch and welcomes another.
scores_predictions() {
	evaluate prepare cases --objected 1 --welcomed 1 --least-posts 3 --least-bytes 50
	has cases/01/task.md 'mutex@example.org'
	has cases/02/task.md 'check_citations'
	cases/01/tool get_thread '{"message_id": "mutex@example.org"}' >thread
	json_is thread '[.messages[].message_id]' '["mutex@example.org"]'

	predict 01 grow-review 'Please pick a load factor' remove-done 'the last thing I wanted'
	predict 02 grow-review 'Words that she never wrote' welcome 'Reviewed-by: Ada Quillfeather'
	evaluate judge cases
	has cases/02/judge.md 'Reviewed-by: Ada'
	echo '{"found": true}' >cases/01/verdict.json
	fails 1 '02/verdict.json is missing' "$root/scripts/eval-review" score cases
	echo '{"found": false}' >cases/02/verdict.json
	evaluate score cases
	has out '01 objected: passes'
	has out 'passes 1 of 2'
	has out '02 welcomed: misses the main point; a quote is not verbatim; too few of their own words; a quote is too late'

	mv cases/01/review.json answer
	rm cases/01/verdict.json
	jq '[{calls: [["get_message", {message_id: "mutex-no@example.org"}]]}, {answer: .}]' answer >"$models/predict.json"
	echo '[{"answer": {"found": true}}]' >"$models/judge.json"
	use_mock
	evaluate ask cases
	has "$models/passes" 'is not in the index'
	json_is cases/01/verdict.json .found true
}
check 'predictions are made behind the fence, by files or by a model, and scored by the pass rule' scores_predictions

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
	get_commit {"commit": "$first"}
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
