#!/bin/sh
# GitHub's events are stored before they are answered, and each does its work once.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/repo.sh"
. "$root/tests/github.sh"
. "$root/tests/kills.sh"

new_repo hub
numbered oven 40 | put_bytes oven.c
commit 'Begin'
first=$(sha HEAD)
annals-index -q source add repo --git-dir .
annals-index -q sync
watch_writes webhook_events pull_versions reviews raw_messages
ANNALS_WEBHOOK_MAX_KB=8 ANNALS_GITHUB_ALLOWED=MEMBER,@cid listen --store-only
at_exit "kill $listener; wait $listener"

work() {
	annals-index -q webhook work
}

events() {
	sql "SELECT string_agg(state, ' ' ORDER BY id) FROM webhook_events WHERE $1"
}

# series PULL: its state and its versions' numbers of parts.
series() {
	sql "SELECT min(series_state), count(DISTINCT s.series_id), string_agg(parts::text, ' ' ORDER BY s.version)
	       FROM pull_versions, version_of(message_id) v JOIN series_postings s ON s.id = v.version_id
	      WHERE pull = $1"
}

# applies PULL BASE: the newest version's patches make HEAD's tree of that base.
applies() {
	applies_cover=$(sql "SELECT message_id FROM pull_versions WHERE pull = $1 ORDER BY version DESC LIMIT 1")
	same "base-commit: $2" "$(sql "SELECT body FROM messages WHERE message_id = '$applies_cover'" | grep ^base-commit)"
	annals am "$applies_cover" >series.mbox
	applies_tree=$(git rev-parse 'HEAD^{tree}')
	switch --detach "$2"
	git am -q --keep-cr series.mbox
	same "$applies_tree" "$(git rev-parse 'HEAD^{tree}')"
	switch -
}

push() {
	echo "{\"ref\": \"refs/heads/master\", \"before\": \"$first\", \"after\": \"$(sha master)\",
	       \"repository\": {\"full_name\": \"Oven/oven\", \"pushed_at\": 1}}"
}

refuses_deliveries() {
	push | deliver 401 push wrong-key
	echo '{' | deliver 401 push wrong-key
	same 401 "$(curl -s -o answered -w '%{http_code}' -d '{}' "$hook")"
	same 404 "$(curl -s -o answered -w '%{http_code}' -d '{}' "${hook%github}mcp")"
	head -c 9000 /dev/zero | deliver 413 push
	has answered ANNALS_WEBHOOK_MAX_KB
	echo 'payload=%7B' | deliver 400 push
	has answered application/json
	push | sed 's/"ref"/"branch"/' | deliver 400 push
	pull 9 opened 00 | sed 's|"master"|"*:refs/heads/*"|' | deliver 400 pull_request
	grep -q '"delivery":"[-0-9a-f]*","status":400,"answer":"the payload has an invalid base.ref' listener.log
	push | sed 's|Oven/oven|other/oven|' | deliver 202 push
	echo '{"zen": "Hello"}' | deliver 202 ping
	same '' "$(events true)"
	lacks listener.log hook-secret
	ANNALS_WEBHOOK_KEY='' fails 1 'ANNALS_WEBHOOK_KEY is not set' annals-index webhook serve
}
check 'a bad signature, size or payload is refused, and nothing is stored' refuses_deliveries

syncs_on_push() {
	edit oven.c '40s/.*/the end/'
	commit 'End it'
	sql 'ALTER TABLE webhook_events ADD CONSTRAINT refuse CHECK (false)'
	push | deliver 503 push
	sql 'ALTER TABLE webhook_events DROP CONSTRAINT refuse'
	push | deliver 200 push
	push | sed 's/^{/{"organization": {},/' | deliver 200 push
	has answered 'stored before'
	work
	same "done 1" "$(events true) $(sql "SELECT count(*) FROM code_commits WHERE sha = '$(sha master)'")"
}
check 'a push is answered with 200 only once it is stored, and syncs' syncs_on_push

stores_pull() {
	switch -c heat
	edit oven.c '5s/.*/limit_heat(oven);/'
	commit 'Limit the heat' -m 'base-commit: 1234567' --author 'Cid Reed <cid@example.org>'
	commit 'Change nothing'
	printf 'From here\r\n\351\r\n' | put_bytes dos.txt
	printf '\0\1\2' | put_bytes logo.bin
	commit 'Add odd files'
	pull 1 opened 01 '"Not this:\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b"' | deliver 200 pull_request
	killed before '{"lists":["pull-requests"]}' webhook work
	killed before '{"version":1}' webhook work
	killed after '{"version":1}' webhook work
	work &
	work
	wait $!
	same 'new|1|2' "$(series 1)"
	same '[PATCH v1 0/2] Pull 1: café, [PATCH v1 1/2] Limit the heat, [PATCH v1 2/2] Add odd files' \
		"$(sql "SELECT string_agg(subject, ', ' ORDER BY subject) FROM messages")"
	annals-index -q mail addresses show
	applies 1 "$(sha master)"
	has series.mbox 'Cid Reed <cid@example.org>'
}
check 'a pull request becomes a series once, however its work is killed' stores_pull

follows_pull() {
	pull 1 edited 02 | deliver 200 pull_request
	pull 1 synchronize 03 >overtaken
	git reset -q --hard "$first"
	edit oven.c '9s/.*/cool_down(oven);/'
	commit 'Something else entirely'
	merge master
	commit 'Merge master'
	pull 1 synchronize 04 | deliver 200 pull_request
	deliver 200 pull_request <overtaken
	work
	same 'done done done ignored' "$(events 'pull = 1')"
	same 'new|1|2 1' "$(series 1)"
	applies 1 "$(sha master)"
	pull 1 closed 05 | deliver 200 pull_request
	work
	same 'withdrawn|1|2 1' "$(series 1)"
	pull 1 reopened 06 | deliver 200 pull_request
	work
	same 'new|1|2 1 1' "$(series 1)"
}
check 'a push is a new version, a late event is none, and closing withdraws it' follows_pull

tasks() {
	sql "SELECT string_agg(concat_ws(':', task, question, state), ' ' ORDER BY id) FROM reviews"
}

obeys_commands() {
	export ANNALS_GITHUB_COMMANDS_PER_HOUR=3
	comment 1 1 /review eve CONTRIBUTOR | deliver 202 issue_comment
	comment 1 2 /review member NONE | deliver 202 issue_comment
	comment 1 3 /review 'helper[bot]' MEMBER Bot | deliver 202 issue_comment
	comment 1 4 '> /review' | deliver 202 issue_comment
	comment 1 5 '/review\r\n' | deliver 200 issue_comment
	comment 1 6 /ask | deliver 200 issue_comment
	comment 1 7 '/ask Why?' | deliver 200 issue_comment
	comment 1 8 /describe | deliver 200 issue_comment
	comment 1 9 '/ask Again?' | deliver 200 issue_comment
	comment 1 10 /cancel | deliver 200 issue_comment
	comment 1 11 /verify Cid NONE | deliver 200 issue_comment
	killed before '{"kind":"command","state":"done"}' webhook work
	same '' "$(tasks)"
	work
	comment 1 5 '/review\r\n' | deliver 200 issue_comment
	work
	same 'review:cancelled ask:Why?:cancelled describe:cancelled verify:queued' "$(tasks)"
	same 'done ignored done done ignored done done' "$(events "kind = 'command'")"
}
check 'commands work once, for those allowed, within their rate' obeys_commands

tries_again() {
	switch -c timer master
	put timer.c 'set_timer(oven);'
	commit 'Add a timer'
	pull 2 opened 10 | deliver 200 pull_request
	comment 2 20 /review cid | deliver 200 issue_comment
	sql "UPDATE webhook_events SET received_at = now() - interval '25 hours'
	      WHERE pull = 2 AND kind = 'pull_request'"
	ANNALS_GITHUB_CLONE_URL=$scratch/gone fails 1 '2 events failed' annals-index webhook work
	annals-index status --json >shown
	json_is shown '.webhooks | [.waiting, .failed, (.problems[1].problem | test("gone"))]' '[1,1,true]'
	pull 2 opened 10 | deliver 200 pull_request
	annals-index -q sync
	same 'done done' "$(events 'pull = 2')"
}
check 'an event that failed shows in status, and can be delivered again' tries_again
