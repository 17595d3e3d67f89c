#!/bin/sh
# What joins the mail to the history.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/posts.sh
. "$root/tests/posts.sh"

# commit DAY MESSAGE: of all that is in the work tree. Prints the SHA.
commit() {
	git -C repo add -A
	GIT_AUTHOR_DATE="$1T18:00:00Z" GIT_COMMITTER_DATE="$1T18:00:00Z" git -C repo \
		-c user.name='Ann Reed' -c user.email=ann@people.example.org \
		commit -q --allow-empty -m "$(printf '%b' "$2")"
	git -C repo rev-parse HEAD
}

git init -q -b main repo
mkdir repo/src
printf 'int unchanged;\n%s\n' 'heat(1);' >repo/src/oven.c
seq 20 >>repo/src/oven.c
first=$(commit 2024-01-01 'Start')
sed -i 's/heat(1);/\tpreheat(2);\nsettle();\nx();/' repo/src/oven.c
warm=$(commit 2024-01-10 'Preheat\n\nDiscussion: https://postgr.es/m/v1%40example.org\nLink: https://lore.kernel.org/r/absent@example.org/')
git -C repo mv src/oven.c src/stove.c
echo 'Bo Lund <bo@people.example.org> <b7@example.net>' >repo/.mailmap
moved=$(commit 2024-02-01 'Rename, for bug #4321')

{
	post v1 2024-01-05 ann '[PATCH] Preheat' "$(change src/oven.c 'heat(1);' 'preheat(2);')"
	post v2 2024-01-06 bo '[PATCH v2] Preheat' "$(change src/oven.c 'heat(1);' '  preheat(2);')" v1
	post v3 2024-01-07 bo '[PATCH v3] Preheat' "$(change src/other.c 'heat(1);' 'settle();;')" v1
	post bug 2024-01-20 'B7 <b7@example.net>' 'BUG #4321: Smoke' \
		"Since commit $(echo "$warm" | cut -c-9), in src/stove.c and src/none.c."
	post seer 2024-01-21 cy 'Foresight' "See commit $(echo "$moved" | cut -c-9)."
} >list.mbox

links() {
	reader_sql "SELECT c.subject, via, l.message_id, t.subject
		      FROM code_commit_threads l JOIN code_commits c USING (sha)
		      LEFT JOIN threads t ON t.id = thread_id ORDER BY 1, 2, 3;
		    SELECT DISTINCT value, resolved FROM anchors WHERE kind = 'file' ORDER BY 1;
		    SELECT display_name, message_count FROM authors
		     WHERE merged_into IS NULL AND message_count > 1"
}

cat >want <<EOF
Preheat|anchor|bug@example.org|BUG #4321: Smoke
Preheat|trailer|absent@example.org|
Preheat|trailer|v1@example.org|[PATCH] Preheat
Rename, for bug #4321|bug|bug@example.org|BUG #4321: Smoke
src/none.c|
src/other.c|
src/oven.c|/commit/$(echo "$warm" | cut -c-12)/src/oven.c
src/stove.c|/branch/main/src/stove.c
Bo Lund|3
EOF

mail_first() {
	import <list.mbox
	annals-index --quiet history build --git-dir repo
	links | diff -u want -
}
check 'a history links to the mail that is there' mail_first

history_first() {
	new_database
	annals-index --quiet history build --git-dir repo
	import <list.mbox
	links | diff -u want -
}
check 'mail links to the history that is there' history_first

commits() {
	ask get_commit "{\"commit\": \"$warm\"}" '[.threads[] | [.via, .message_id, .thread_id]]' \
		'[["trailer","v1@example.org",1],["trailer","absent@example.org",null],["anchor","bug@example.org",2]]'
	json_is answer '.committed_patch | [.message_id, .version, .share]' '["v2@example.org","2",0.333]'
	ask get_commit "{\"commit\": \"$first\"}" '[.threads, .committed_patch]' '[[],null]'
	ask search_commits '{}' '[.commits[] | [.discussion, .threads]]' \
		'[[null,[2]],[["v1@example.org","absent@example.org"],[1,2]],[null,null]]'
	annals get-commit "$warm" >out
	has out 'Thread:    1 [PATCH] Preheat (trailer)'
	has out 'Posted as: inline-1 in v2@example.org'
}
check 'commits name their threads and the patch that they came from' commits

proposals() {
	ask blame '{"path": "src/stove.c", "end_line": 4, "proposals": true}' \
		'[.lines[].proposed.message_id]' '[null,"v1@example.org",null,null]'
	annals blame src/stove.c --proposals >out
	has out 'proposed by ann Reed on 2024-01-05 in thread 1'
	ask search_patches '{"query": "preheat"}' '[.threads[].landed[].sha]' "[\"$warm\"]"
	ask search_patches '{"query": "settle();;"}' '[.threads[].landed]' '[null]'
	ask search_patches '{"query": "preheat", "until": "2024-01-09"}' '[.threads[].landed]' '[null]'
}
check 'blame finds the first proposal, and a patch the commit that landed' proposals

follows_sync() {
	late=$(commit 2024-03-01 'Foresee\n\nDiscussion: <seer@example.org>')
	annals-index --quiet history sync
	same "$late" "$(reader_sql 'SELECT sha FROM code_commit_threads WHERE thread_id = 3')"
	git -C repo reset -q --hard "$moved"
	annals-index --quiet history sync
	links | diff -u want -
}
check 'a sync adds links, and a force-push takes them away' follows_sync

resolves_anchors_in_sync() {
	echo 'int fan;' >repo/src/fan.c
	fan=$(commit 2024-04-01 'Add a fan')
	post fan 2024-04-02 bo 'The fan' "Commit $(printf %.10s "$fan") adds src/fan.c." | import
	resolved="SELECT string_agg(coalesce(resolved, '-'), ' ' ORDER BY kind) FROM anchors
		WHERE message_id = (SELECT id FROM messages WHERE message_id = 'fan@example.org')"
	same '- -' "$(sql "$resolved")"
	annals-index --quiet history sync
	same "$fan /branch/main/src/fan.c" "$(sql "$resolved")"
	git -C repo reset -q --hard HEAD~
	annals-index --quiet history sync
	same '- -' "$(sql "$resolved")"
}
check 'what mail mentions is resolved when its commit comes, and not once it goes' resolves_anchors_in_sync
