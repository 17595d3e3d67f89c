#!/bin/sh
# Atom feeds, as a feed reader's library reads them.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/server.sh"
. "$root/tests/posts.sh"

# feed PATH [CURL OPTION]...: leaves what a reader makes of it in "got".
feed() {
	feed_url=$base$1
	shift
	same 200 "$(get "$feed_url" "$@")"
	"$root/tests/read_feed.py" "$feed_url" <reply >got
}

# refused STATUS PATH TEXT
refused() {
	same "$1" "$(get "$base$2")"
	has reply "$3"
}

# logs GIT-ARGUMENT...: "got" has the commits of that log.
logs() {
	json_is got '.entries[] | [.id, .updated, .author, .title, .alternate] | join(" ")' \
		"$(TZ=UTC git -C sample/repo.git log -s --date=format-local:%FT%TZ \
			--format="swh:1:rev:%H %cd %an %s $base/commit/%H" "$@")"
}

IDS='[.entries[].id | ltrimstr("mid:") | rtrimstr("@example.org")] | join(" ")'

load_sample

follows_code() {
	start_server
	feed '/feed/commits/src/store.c?range=main'
	has headers 'application/atom+xml'
	logs --follow main -- src/store.c
	json_is got '[.self, .alternate] | join(" ")' \
		"$base/feed/commits/src/store.c?range=main $base/commits/src/store.c?rev=main"
	json_is got '.updated == .entries[0].updated' true
	json_is got '.entries[] | select(.title | test("^Grow")) | .related' "$base/thread/grow-v1@example.org"
	feed '/feed/function/larder_remove?follow=false'
	logs -L '/larder_remove(/,/^}/:src/store.c' main
	json_is got '.entries[-1].text | test("\n\\+.*larder_remove\\(")' true
}
check "a path's feed and a function's have the commits that git logs" follows_code

follows_queue() {
	start_server
	feed '/feed/queue?subject=grow&state=landed&state=new'
	json_is got '.entries[] | .id, .alternate, .updated, (.text | split("\n")[0])' "mid:grow-v2@example.org#series
$base/series/grow-v2@example.org
$(annals call get_message '{"message_id": "grow-done@example.org"}' | jq -r .sent_at)
State: landed"
	feed '/feed/queue?state=reverted'
	json_is got '.entries[].updated' \
		"$(TZ=UTC git -C sample/repo.git log --date=format-local:%FT%TZ --format=%cd --grep ^Revert)"
	refused 400 '/feed/queue?state=ripe' 'invalid state "ripe"'
}
check "the queue's feed dates each series by its last change" follows_queue

markup='<script>alert("&amp;")</script> ]]>'

follows_mail() {
	start_server
	{
		post 'e/v?n#t' '1 Jul 2023' "\"<b>Eve</b>\" <eve@example.org>" "$markup" \
			"$markup  kettle\\001\\033[0m\\357\\277\\276\\n\\tboils"
		post lid '2 Jul 2023' Ann 'The lid' 'A lid for the kettle, so that it boils.'
		post rust '3 Jul 2023' Bob 'Re: The lid' 'The kettle rusts.' lid
	} | import larder-dev
	feed '/feed/thread/e%2Fv%3Fn%23t@example.org'
	json_is got '.entries[] | .id, .alternate, .updated, .author, .title, .text' "mid:e%2Fv%3Fn%23t@example.org
$base/thread/e%2Fv%3Fn%23t@example.org
2023-07-01T12:00:00Z
<b>Eve</b>
$markup
$markup  kettle[0m�
	boils"

	feed '/feed/search?query=kettle'
	json_is got "$IDS" 'rust lid e%2Fv%3Fn%23t'
	feed '/feed/search?query=kettle+boils&limit=1'
	json_is got "$IDS" lid
	feed '/feed/search?query=samovar'
	json_is got .entries '[]'
	fails 2 'cannot be combined' annals search-threads kettle --order newest --mode semantic

	thread='/feed/thread/lid@example.org?limit=2'
	same 200 "$(get "$base$thread")"
	known="If-None-Match: $(sed -n 's/^ETag: \(".*"\).*/\1/p' headers)"
	same 304 "$(get "$base$thread" -H "$known")"
	post oil '4 Jul 2023' Ann 'Re: The lid' 'Oil it.' lid rust | import larder-dev
	feed "$thread" -H "$known"
	json_is got "$IDS" 'oil rust'
}
check "mail stays text, comes newest first, and changes the feed's tag" follows_mail

refuses() {
	start_server
	refused 400 '/feed/search' 'missing argument query'
	refused 400 '/feed/search?query=a&limit=secret' 'invalid limit "secret"'
	refused 400 '/feed/search?query=a&project=secret' 'This feed takes query, author'
	refused 400 '/feed/search?query=a%00b' 'must be UTF-8'
	refused 400 '/feed/commits/%ff' 'must be UTF-8'
	refused 400 '/feed/commits?message=secret(' 'message: '
	refused 400 '/feed/function/' 'no function is named'
	refused 404 '/feed/thread/secret@example.org' 'secret@example.org'
	refused 404 '/feed/search/secret' 'The feeds are commits, function'
	same 405 "$(get "$base/feed/commits" -d '')"
	lacks server.log secret
}
check 'a bad URL is refused with the reason, which stays out of the log' refuses

guards() {
	mkdir projects
	: >annals.conf
	printf '%s\n' "ANNALS_DATABASE_URL=$ANNALS_DATABASE_URL" ANNALS_MCP_KEY=sesame \
		ANNALS_RATE_BURST=2 ANNALS_RATE_PER_MINUTE=1 ANNALS_AUDIT_LOG=audit.log >projects/larder.conf
	start_server "ANNALS_CONFIG=$scratch/annals.conf"
	refused 401 /p/larder/feed/commits 'needs its key'
	has headers 'WWW-Authenticate: Basic'
	same 401 "$(get "$base/p/larder/feed/commits" -u reader:barley)"
	feed '/p/larder/feed/commits?limit=1&range=main' -u reader:sesame
	json_is got '.entries[].alternate' "$base/p/larder/commit/$(git -C sample/repo.git rev-parse main)"
	same 200 "$(get "$base/p/larder/feed/commits" -H 'Authorization: Bearer sesame')"
	same 429 "$(get "$base/p/larder/feed/commits" -u reader:sesame)"
	has audit.log '"tool":"search_commits"'
	refused 404 /p/pantry/feed/commits '"pantry"'
}
check "a project's feeds are behind its key and its limits" guards
