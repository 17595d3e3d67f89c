#!/bin/sh
# Commits and the patches that they came from, and the tools built on that.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/posts.sh
. "$root/tests/posts.sh"

# commit DAY SUBJECT [BODY]: of all that is in the work tree. Prints the SHA.
commit() {
	git -C repo add -A
	GIT_AUTHOR_DATE="$1T18:00:00Z" GIT_COMMITTER_DATE="$1T18:00:00Z" git -C repo \
		-c user.name='Max Keeper' -c user.email=max@people.example.org \
		commit -q -m "$2" -m "${3:-}"
	git -C repo rev-parse HEAD
}

# code WORD COUNT: lines that no other word's resemble.
code() {
	seq "$2" | sed "s/.*/\t$1_step_&(oven, $1_level_&);/"
}

change_file() {
	sed -i "$2" "repo/$1"
}

# send ID DAY FROM SUBJECT [REFERENCE...]: posts what is not yet staged.
send() {
	send_id=$1 send_day=$2 send_from=$3 send_subject=$4
	shift 4
	post "$send_id" "$send_day" "$send_from" "$send_subject" \
		"Please apply.\n\n$(git -C repo diff | sed 's/\\/\\\\/g')" "$@" >>list.mbox
	git -C repo add -A
}

forget_changes() {
	git -C repo reset -q --hard
}

git init -q -b main repo
for name in oven timer fan lamp door; do
	code $name 40 >repo/$name.c
done
change_file door.c '20s|$| /* ask ops@people.example.org */|'
for day in 1 2 3; do
	echo "int lamp_$day;" | tee -a repo/lamp.c >>repo/lamp.h
	first=$(commit 2024-01-0$day "Start, step $day")
done
git -C repo branch stable-1.0

# Three versions in two threads, renamed, with a review that changed a line.
change_file oven.c '10a\\theat_limit = read_limit(oven, 300);\n\tlog_limit(oven, heat_limit);'
change_file oven.c '30a\\tcool_down(oven, COOL_SLOWLY);'
send v1 '1 Feb 2024' Ann '[PATCH] Limit the heat'
forget_changes
post review '2 Feb 2024' Bob 'Re: [PATCH] Limit the heat' \
	'Ann wrote:\n>  \toven_step_10(oven, oven_level_10);\n> +\theat_limit = read_limit(oven, 300);\n\nThat burns the bread.\n\n> +\tcool_down(oven, COOL_SLOWLY);\n\nWhy slowly?\n\nThanks,\nBob' v1 >>list.mbox
change_file oven.c '10a\\theat_limit = read_limit(oven, 250);\n\tlog_limit(oven, heat_limit);'
change_file oven.c '30a\\tcool_down(oven, COOL_SLOWLY);'
send v2 '5 Feb 2024' Ann '[PATCH v2] oven: cap the temperature'
post tag '6 Feb 2024' Bob 'Re: [PATCH v2] oven: cap the temperature' \
	'Reviewed-by: Bob Reed <bob@people.example.org>' v2 >>list.mbox
change_file oven.c 's/log_limit(oven, heat_limit)/log_limit(oven, heat_limit, 1)/'
limit=$(commit 2024-02-10 'Keep the oven from overheating')
git -C repo checkout -q stable-1.0
change_file oven.c '10a\\told_style_limit();'
backpatch=$(commit 2024-02-10 'Keep the oven from overheating' "(cherry picked from commit $limit)")
git -C repo checkout -q main

# A series that is squashed, and a patch that is split.
post cover '1 Mar 2024' Cy '[PATCH 0/2] Timers' 'Two steps.' >>list.mbox
code ring 5 >>repo/timer.c
send part1 '1 Mar 2024' Cy '[PATCH 1/2] Ring' cover
code snooze 5 >>repo/timer.c
send part2 '1 Mar 2024' Cy '[PATCH 2/2] Snooze' cover
post ack '2 Mar 2024' Bob 'Re: [PATCH 0/2] Timers' 'Tested-by: Bob Reed' cover >>list.mbox
squashed=$(commit 2024-03-05 'Alarms')
code spin 6 >>repo/fan.c
code glow 6 >>repo/lamp.c
send both '1 Apr 2024' Di '[PATCH] Fan and lamp'
forget_changes
code spin 6 >>repo/fan.c
fan=$(commit 2024-04-02 'Spin')
code glow 6 | sed 's/^/    /' >>repo/lamp.c
lamp=$(commit 2024-04-03 'Glow')
git -C repo revert -n "$fan"
revert=$(commit 2024-04-04 'Revert "Spin"' "This reverts commit $fan.")

# One that is turned down, beside a redacted address, and one that is undone.
change_file door.c '21s/door_level_21/LOCKED/'
send lock '1 May 2024' Di '[PATCH] Lock the door'
forget_changes
post no '2 May 2024' Bob 'Re: [PATCH] Lock the door' 'People get trapped.' lock >>list.mbox
code bell 4 >>repo/door.c
send bell '3 May 2024' Cy '[PATCH] Add a bell'
bell=$(commit 2024-05-04 'Add a bell')
git -C repo revert -n "$bell"
commit 2024-05-05 'Revert "Add a bell"' >/dev/null
post cite '6 May 2024' Di 'Cold bread' "Since commit $limit it is cold." >>list.mbox

# The code moves to another file, and one of its lines is fixed.
sed -n 8,14p repo/oven.c >repo/limits.c
change_file oven.c 8,14d
moved=$(commit 2024-06-01 'Move the limits')
change_file limits.c 's/heat_limit, 1/heat_limit, 2/'
fix=$(commit 2024-06-02 'Log louder' "Oversight in commit $(printf %.9s "$limit").")

load() {
	annals-index -q history build --git-dir repo
	annals-index -q mail import --list dev list.mbox
	annals-index -q link
}
new_database
load

# linked SHA WANT: its posts, with rank and method.
linked() {
	same "$2" "$(sql "SELECT string_agg(concat_ws(' ', split_part(message_id, '@', 1), rank, method),
		', ' ORDER BY rank, message_id) FROM commit_patches WHERE sha = '$1'")"
}

links_by_content() {
	linked "$limit" 'v2 1 diff, v1 2 diff'
	linked "$backpatch" 'v2 1 backpatch, v1 2 backpatch'
	linked "$squashed" 'part1 1 squash, part2 1 squash'
	linked "$fan" 'both 1 split'
	linked "$lamp" 'both 1 split'
	linked "$bell" 'bell 1 exact'
	for sha in "$first" "$revert" "$moved" "$fix"; do
		linked "$sha" ''
	done
}
check 'commits are linked despite edits, squashes and splits, or not at all' links_by_content

tells_fates() {
	finds list_threads '{"fate": "landed"}' 'both cover v2'
	finds list_threads '{"fate": "superseded"}' v1
	finds list_threads '{"fate": "reverted"}' bell
	finds list_threads '{"fate": "not_landed"}' lock
	finds list_threads '{"fate": "not_landed", "until": "2024-02-04"}' v1
}
check 'threads are listed by the fate of their patches' tells_fates

shows_links() {
	ask get_commit "{\"commit\": \"$limit\"}" \
		'[.threads[] | [.root_message_id, .kind, .method] | join(" ")] | join(", ")' \
		'v2@example.org discussion diff, v1@example.org discussion diff, cite@example.org mention '
	json_is answer '.aftermath | [.fixed_by[].sha, .cited_in[].message_id, .lines_added] | join(" ")' \
		"$fix cite@example.org 3"
	json_is answer '.aftermath.fixed_by[].via' prose
	json_is answer .aftermath.lines_alive "$(git -C repo blame -l main -- oven.c | grep -c "^$limit")"
	ask get_commit "{\"commit\": \"$fan\"}" '[.aftermath | .reverted_by[].sha, .lines_alive] | join(" ")' "$revert 0"
	ask get_thread '{"message_id": "cover@example.org"}' '[.fate, (.commits[] | .sha, .method)] | join(" ")' \
		"landed $squashed squash"
	ask get_thread '{"message_id": "cite@example.org"}' '.commits[0].kind' mention
	ask get_thread '{"message_id": "cover@example.org", "until": "2024-03-03"}' '[.fate, .commits]' '["not_landed",[]]'
	ask search_commits '{"message": "Alarms"}' '.commits[0].links[0].method' squash
	ask search_patches '{"query": "snooze_step_1"}' '.threads[0].landed[0].method' squash
}
check 'commits and threads show their links and aftermath' shows_links

gives_patch() {
	ask get_patch '{"message_id": "v1@example.org"}' \
		'[.fate, .series.fate, (.series.versions[] | .message_id, .fate)] | join(" ")' \
		'superseded landed v1@example.org superseded v2@example.org landed'
	json_is answer '[.comments[] | "\(.path):\(.line) \(.comment)"]' \
		'["oven.c:11 That burns the bread.","oven.c:31 Why slowly?"]'
	ask get_patch '{"message_id": "v2@example.org"}' '[.tags[] | .tag, .name]' '["Reviewed-by","Bob Reed"]'
	ask get_patch '{"message_id": "part2@example.org"}' '[.tags[] | .tag, .for_series]' '["Tested-by",true]'
	ask get_patch '{"message_id": "both@example.org", "paths": "fan.c"}' '.text | contains("glow")' false
	fails 1 'v1@example.org has one' annals get-patch review@example.org
	fails 1 'It has inline-1' annals get-patch v1@example.org other.patch
}
check 'get_patch gives the series, the fate and pinned comments' gives_patch

applies_raw() {
	git clone -q repo copy
	git -C copy checkout -q "$first"
	for id in cover lock; do
		annals get-patch --raw $id@example.org | git -C copy apply
	done
	git -C copy diff --quiet "$squashed" -- timer.c
	has copy/door.c LOCKED
	annals get-patch lock@example.org >out
	lacks out ops@
}
check 'a raw patch goes into git apply, redacted or not' applies_raw

compares() {
	ask compare_patches '{"from": "v1@example.org", "to": "v2@example.org"}' \
		'[.comments[] | .touched]' '[true,false]'
	json_is answer '.diff | split("\n") | map(select(test("^[-+]"))) | join("")' \
		"$(printf '%s\theat_limit = read_limit(oven, %d);' -+ 300 ++ 250)"
	ask compare_patches "{\"from\": \"v2@example.org\", \"to\": \"$limit\"}" \
		'.diff | contains("++\tlog_limit(oven, heat_limit, 1);")' true
	ask compare_patches "{\"from\": \"bell@example.org\", \"to\": \"$bell\"}" '[.identical, .diff]' '[true,""]'
	ask compare_patches "{\"from\": \"cover@example.org\", \"to\": \"$squashed\"}" .identical true
	ask compare_patches '{"from": "part1@example.org", "to": "cover@example.org", "series": true}' .identical true
	fails 1 'to: ' annals compare-patches v1@example.org nonesuch
}
check 'compare_patches shows what changed, and which comments it answers' compares

explains() {
	ask why '{"path": "limits.c", "start_line": 4}' \
		'.origins[] | [.sha, .path, .through[].sha, .threads[].root_message_id] | join(" ")' \
		"$limit oven.c $moved v2@example.org v1@example.org"
	json_is answer '.origins[0] | [.first_appeared.message_id, (.comments[] | .message_id, .comment), .since.fixed_by[].sha] | join(" ")' \
		"v2@example.org review@example.org That burns the bread. $fix"
	ask why '{"path": "oven.c:24"}' '.origins[0] | [.first_appeared.message_id, .comments[].comment] | join(" ")' \
		'v1@example.org Why slowly?'
	ask why '{"path": "fan.c:1"}' '.origins[0] | [.threads, .note]' '[[],"No discussion of this commit is known."]'
	ask why '{"path": "limits.c"}' '[.origins[].lines | length]' '[2,1,1]'
	fails 1 'It has 7 lines' annals why limits.c:8
}
check 'why goes through moved code to the review of that line' explains

maps_checkout() {
	git clone -q repo work
	git -C work checkout -q "$limit"
	mkdir work/deep
	sed -i '1i/* mine */\n/* too */' work/oven.c
	sed -i 's/$/\r/' work/oven.c
	(cd work/deep && annals why --json ../oven.c:13) >answer
	json_is answer '[.sha, .path, .start_line, .origins[].sha] | join(" ")' "$limit oven.c 11 $limit"
	(cd work && fails 1 'is new in your checkout' annals why oven.c:2)
}
check 'in a checkout, why counts lines as the local file does' maps_checkout

# reviews FILTER WANT OPTION...
reviews() {
	reviews_filter=$1 reviews_want=$2
	shift 2
	annals review-patch --json "$@" >answer
	json_is answer "$reviews_filter" "$reviews_want"
}

reviews_posts() {
	reviews '[.applies, .parts, .hunks[].status]' '[true,2,"applies","applies"]' -m part2@example.org --until 2024-03-01
	reviews '[.hunks[] | .status, .broken_by.sha] | join(" ")' "conflicts $limit already_applied $limit" \
		-m v1@example.org -r "$limit"
	json_is answer '.findings[0] | [.kind, .severity, .evidence[0].sha] | join(" ")' "does_not_apply error $limit"
	reviews '[.branches[] | .branch, .applies]' '["stable-1.0",false]' -m v1@example.org --branches
	reviews '[.applies, .branches[].applies]' '[true,true]' -m lock@example.org --branches
	reviews '[.reviewers[].name]' '[]' -m v1@example.org --until 2024-02-01
	reviews '.reviewers[0] | [.name, .evidence[0].why, .evidence[0].message_id]' \
		'["Bob Reed","series","review@example.org"]' -m v2@example.org --until 2024-02-05
}
check 'review_patch applies a series, and names the commit that broke it' reviews_posts

reviews_own_diff() {
	change_file door.c '21s/door_level_21/BOLTED/'
	change_file limits.c 's/250/260/'
	change_file lamp.h 1d
	git -C repo diff | sed 's/$/\r/' >my.diff
	forget_changes
	reviews '.hunks[0].earlier_attempts[] | [.message_id, .fate, .replies[].text] | join(" ")' \
		'lock@example.org not_landed People get trapped.' <my.diff
	json_is answer '.hunks[2].origins[] | [.sha, .threads[0].root_message_id] | join(" ")' "$limit v2@example.org"
	json_is answer '[.applies, (.missing_files[] | .path, .with)]' '[true,"lamp.c","lamp.h"]'
	printf '%s\n' 'diff --git a/fan.c b/door.c' 'rename from fan.c' 'rename to door.c' | reviews .applies false
	echo 'Dear all' | fails 1 'is no diff' annals review-patch
	printf %b "$(change nowhere.c a b)" | fails 1 'none of the diff' annals review-patch
	code huge 300000 >huge.diff
	fails 1 'the limit of 8 MiB' annals review-patch <huge.diff
}
check 'review_patch finds earlier attempts, authors and missing files' reviews_own_diff

prints() {
	annals why limits.c:4 >out
	has out 'That burns the bread.'
	annals compare-patches v1@example.org v2@example.org >out
	has out 'oven.c:31 untouched'
	annals get-patch v2@example.org >out
	has out 'Reviewed-by: Bob Reed'
	annals review-patch -m v1@example.org --branches >out
	has out 'stable-1.0: fails in oven.c'
}
check 'each tool prints for people' prints

all_links() {
	sql 'SELECT sha, message_id, method, score, rank FROM commit_patches ORDER BY 1, 2'
	sql 'SELECT message_id, version, part, fate FROM series_patches JOIN patch_fates() USING (patch_id) ORDER BY 1'
	sql 'SELECT sha, target_sha, kind FROM commit_followups ORDER BY 1, 2'
	sql 'SELECT path, new_line, comment FROM review_comments ORDER BY 1, 2'
}

any_order() {
	all_links >want
	git clone -q --mirror repo part.git
	git -C part.git update-ref refs/heads/main "$squashed"
	awk '/^From someone/ { n++ } { print >(n % 2 ? "odd.mbox" : "even.mbox") }' list.mbox
	new_database
	annals-index -q mail import --list dev even.mbox
	annals-index -q link
	annals-index -q history build --git-dir part.git
	annals-index -q link
	annals-index -q mail import --list dev odd.mbox
	annals-index -q link
	git -C part.git fetch -q
	annals-index -q sync
	all_links | diff -u want -
	annals-index -q mail reparse
	annals-index -q link
	all_links | diff -u want -
	annals-index -q mail forget v1@example.org
	annals-index -q link
	linked "$limit" 'v2 1 diff'
	same 0 "$(sql 'SELECT count(*) FROM review_comments')"
}
check 'linking bit by bit, in any order, gives what one run does' any_order

prints_on_demand() {
	new_database
	annals-index -q history build --git-dir repo
	post ancient '1 Jan 2010' Ann '[PATCH] Long ago' "$(change fan.c a b)" | import
	annals-index -q link
	same 0 "$(sql 'SELECT count(*) FROM annals_private.commit_prints')"
	annals-index -q mail import --list dev list.mbox
	annals-index -q link
	links_by_content
}
check 'commits far from every patch are read once their mail arrives' prints_on_demand

tags_whole_series() {
	{
		post one '3 Mar 2024' Di 'Re: [PATCH 1/2] Ring' '> For the series\nAcked-by: Di Reed' cover part1
		post all '3 Mar 2024' Ed 'Re: [PATCH 1/2] Ring' 'For the Series:\nAcked-by: Ed Reed' cover part1
	} | import
	annals-index -q link
	same 'Di Reed, Ed Reed, Ed Reed' \
		"$(sql "SELECT string_agg(name, ', ' ORDER BY name) FROM review_tags WHERE tag = 'Acked-by'")"
}
check 'a tag for the series counts for every part, in any case' tags_whole_series

reads_followups() {
	new_database
	cp -R repo said
	cd said
	git -C . config user.name Max
	git -C . config user.email max@people.example.org
	while IFS='|' read -r kind words; do
		git commit -q --allow-empty -m "$kind" -m "$(echo "$words" | sed "s/SHA/$lamp/")"
	done <<'END'
reverts|This reverts commit SHA.
reverts|Revert SHA and its friends.
fixes by prose|Revert SHA's change to one comment.
fixes by prose|This partially reverts commit SHA.
fixes by trailer|Fixes: SHA ("Glow")
fixes by prose|Commit SHA ("Glow") broke the build.
fixes by prose|The bug was introduced in SHA.
mentions|We could revert commit SHA, but it is better to keep it.
mentions|Many commits fix such things, for example: SHA.
mentions|That was fixed in commit SHA.
mentions|It uses the helpers introduced in commit SHA.
mentions|Since SHA ("Fix a bug") it builds.
END
	for file in lamp.c door.c; do
		echo '/* dim */' >>$file
		git commit -q -a -m "Fix $file" -m "Commit $lamp made it glow."
	done
	annals-index -q history build --git-dir .
	annals-index -q link
	same '12|0' "$(sql "SELECT count(*), count(*) FILTER (WHERE concat_ws(' by ', kind, via) <> subject)
		FROM commit_followups JOIN code_commits USING (sha) WHERE target_sha = '$lamp' AND subject !~ '^Fix'")"
	same 'Fix lamp.c' "$(sql "SELECT subject FROM commit_followups JOIN code_commits USING (sha)
		WHERE kind = 'fixes' AND subject ~ '^Fix'")"
	annals get-commit "$lamp" >out
	has out 'Fixed by:  (read from prose) '
}
check 'reverts and fixes are told from mere mentions' reads_followups

takes_variants() {
	new_database
	annals-index -q history build --git-dir repo
	{
		printf '%s\n' 'From someone Thu Jan  1 00:00:00 1970' 'From: Ann <ann@people.example.org>' \
			'Date: 1 Jul 2024 12:00:00 +0000' 'Subject: Fan fix' 'Message-ID: <two@example.org>' \
			'MIME-Version: 1.0' 'Content-Type: multipart/mixed; boundary=cut' ''
		for branch in REL_1 master; do
			printf '%s\n' --cut "Content-Disposition: attachment; filename=v1-0001-fan-$branch.patch" ''
			change_file fan.c "5s/fan_level_5/FOR_$branch/"
			git -C repo diff
			forget_changes
		done
		echo --cut--
	} | import
	annals-index -q link
	reviews '[.applies, .parts]' '[true,1]' -m two@example.org
	ask get_patch '{"message_id": "two@example.org"}' '[.patches[].filename, .fate]' '["v1-0001-fan-master.patch","not_landed"]'
	ask get_patch '{"message_id": "two@example.org", "filename": "v1-0001-fan-REL_1.patch"}' .fate not_landed
}
check 'a patch for each branch is not taken for a series' takes_variants

posted_afterwards() {
	new_database
	change_file timer.c 10,17d
	tidy=$(commit 2024-08-02 'Drop idle steps')
	annals-index -q history build --git-dir repo
	{
		post wish '1 Apr 2024' Cy 'Too dark' 'Could it glow?'
		post late '10 Apr 2024' Di 'Re: Too dark' "$(git -C repo diff "$lamp~" "$lamp")" wish
		post tidy '1 Aug 2024' Di '[PATCH] Drop idle steps' "$(git -C repo diff "$tidy~" "$tidy")"
	} | import
	annals-index -q link
	ask get_commit "{\"commit\": \"$tidy\"}" '.committed_patch | [.message_id, .share]' '["tidy@example.org",0]'
	change_file lamp.c s/glow_level_3/DIM/
	git -C repo diff >my.diff
	forget_changes
	reviews '[.hunks[].origins[].threads[].message_id]' '["late@example.org"]' <my.diff
	reviews '[.hunks[].origins[].threads[].message_id]' '[]' --until 2024-04-05 <my.diff
}
check 'a patch that only removes is linked, and until hides a later link' posted_afterwards

# kettle ID DAY FROM TAG TOTAL PART...: a cover letter with the version, and parts without.
kettle() {
	id=$1 day=$2 from=$3 tag=$4 total=$5
	shift 5
	post "$id" "$day" "$from" "[PATCH $tag 0/$total] Boil water in a kettle" 'For tea.'
	number=0
	for part; do
		number=$((number + 1))
		post "$id-$part" "$day" "$from" "[PATCH $number/$total] Add the kettle's $part" \
			"$(change "$part.c" "int old_$part;" "int the_new_${part}_of_the_kettle(void);")" "$id"
	done
}

supersedes_whole_versions() {
	new_database
	{
		kettle k1 '1 May 2024' Ann v1 3 spout lid whistle
		kettle k2 '8 May 2024' Ann v2 2 spout
		kettle k2again '9 May 2024' Ann 'RESEND v2' 2 spout lid
		kettle k3 '15 May 2024' Bob v3 2 spout handle
	} | import
	annals-index -q link
	ask get_patch '{"message_id": "k1@example.org"}' '[.series.versions[] | .label, .fate] | join(" ")' \
		'1 superseded 2 superseded 2 superseded 3 not_landed'
}
check 'a version is superseded past a cut patchset, and by another sender' supersedes_whole_versions
