#!/bin/sh
# What a release brought, and what its people did last.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/repo.sh"
. "$root/tests/posts.sh"

# send ID FROM SUBJECT [REFERENCE]: posts what is staged, on the day of the next commit.
send() {
	say "$1" "$2" "$3" "$(git diff --cached)" "${4:-}"
}

# say ID FROM SUBJECT BODY [REFERENCE]
say() {
	post "$1" "$(date -u -d "2020-01-01 + $day days" '+%d %b %Y')" "$2" "$3" "$4" ${5:+"$5"} >>../list.mbox
}

# add WORD: a file of that name.
add() {
	numbered "$1" 8 | put_bytes "$1.c"
}

# by NAME MESSAGE
by() {
	commit "$2" --author "$1 Reed <$1@people.example.org>"
}

# Releases are made on stable branches, so none descends from another's.
new_repo project
add oven
by Max 'Begin'
git tag fault
switch -c stable-1.0
by Max 'Make 1.0.0'
git tag v1.0.0
switch master

add draft
send timer-v1 Ann '[PATCH] Ring the timer'
day=$((day + 1))
say objection Bob 'Re: [PATCH] Ring the timer' '> +draft line 2 of draft\n\nWhy a draft?' timer-v1
say answer Ann 'Re: [PATCH] Ring the timer' 'I will redo it.' objection
day=$((day + 1))
say cover Ann '[PATCH v2 0/2] Ring the timer' 'Now in two steps.'
edit draft.c 2d
send part1 Ann '[PATCH v2 1/2] Ring the timer' cover
numbered snooze 8 >snooze.c
git add --intent-to-add snooze.c
say part2 Ann '[PATCH v2 2/2] Snooze' "$(git diff)" cover
day=$((day + 1))
say approval Bob 'Re: [PATCH v2 0/2] Ring the timer' 'Reviewed-by: Bob Reed <Bob@people.example.org>' cover
by Ann 'Ring the timer

Reviewed-by: bob reed <Bob@people.example.org>'
add snooze
by Ann Snooze

switch -c topic
add lamp
send lamp Cy '[PATCH] Light the lamp'
by Max 'Light the lamp

Author: Cy Reed <Cy@people.example.org>
Co-authored-by: Ann Reed <Ann@people.example.org>
Acked-by: Di Reed <Di@people.example.org>'
switch master
edit oven.c '3s/$/ and no hotter/'
by Max "Cap the heat

Fixes: $(sha fault)"
git tag fix
merge topic
by Max 'Merge the lamp'
switch -c stable-2.0
by Max 'Make a candidate'
git tag v2.0.0-rc1
by Max 'Make 2.0.0'
git tag v2.0.0
switch stable-1.0
by Max 'Make 1.0.1'
git tag v1.0.1
switch master
next_day revert --no-edit topic >/dev/null
add fan
send fan Ann '[PATCH] Spin the fan'
git reset -q --hard
build

# Without mail, every commit is one of the others.
as_git() {
	while read -r given range; do
		gives get_release "{\"range\": \"$given\"}" '.range, .other_commits[].sha' \
			"$range
$(git log --no-merges --format=%H "$range")"
	done <<-'EOF'
		v1.0.0 v1.0.0
		v1.0.1 v1.0.0..v1.0.1
		v2.0.0 v1.0.0..v2.0.0
		v2.0.0-rc1 v1.0.0..v2.0.0-rc1
		master v2.0.0..master
		fix..master fix..master
	EOF
	gives get_release '{}' '[.range, .total_commits]' '["v2.0.0..master",1]'
	gives get_release '{"range": "master..fix"}' '[.total_commits, .series, .authors]' '[0,[],[]]'
	refuses get_release '{"range": "v3.0.0"}' '"v3.0.0"'
}
check 'a release has the commits that the one before it lacks' as_git

import <../list.mbox
annals-index -q link

lists_series() {
	gives get_release '{"range": "2.0.0"}' '.series[] |
		[.message_id, .version, .fate, [.threads[].root_message_id], [.commits[].subject], [.reviewers[].name]]' \
		'["lamp@example.org",1,"reverted",["lamp@example.org"],["Light the lamp"],["Di Reed"]]
["cover@example.org",2,"landed",["timer-v1@example.org","cover@example.org"],["Snooze","Ring the timer"],["Bob Reed"]]'
	json_is got '[.total, .total_commits, .other_commits[].subject]' '[2,6,"Make 2.0.0","Make a candidate","Cap the heat"]'
	json_is got '[.authors[], .reviewers[] | join(" ")]' \
		'["Ann Reed 3","Max Reed 3","Cy Reed 1","Bob Reed 2 1","Di Reed 1"]'
	gives get_release '{"range": "2.0.0", "limit": 1}' '[.next_offset, .series[].parts]' '[1,1]'
	gives get_release '{"range": "2.0.0", "offset": 1}' '[.next_offset, .series[].parts]' '[null,2]'
}
check 'it has its series, with their threads and people' lists_series

lists_fixes() {
	for release in v1.0.0 v2.0.0; do
		gives get_release "{\"range\": \"$release\"}" '.unfixed_branches[] | join(" ")' \
			"stable-1.0 $(sha fault) $(sha fix) Cap the heat trailer"
	done
	gives get_release '{"range": "v1.0.1"}' .unfixed_branches '[]'
	annals get-release v2.0.0 >out
	for line in 'v1.0.0..v2.0.0: 6 commits, 2 series' '[PATCH] Light the lamp (reverted)' \
		'  Reviewers: Bob Reed' '     2  Bob Reed (1 only on the list)' \
		"  stable-1.0 lacks $(sha fix | cut -c 1-12) Cap the heat"; do
		has out "$line"
	done
}
check 'a missing fix counts where it landed and where its fault did' lists_fixes

# As earlier releases of Annals stored a header that was pasted from git log.
forgets_pasted_author() {
	sql "UPDATE history_commit SET trailers = '{\"Author\": [\"Ed\"]}',
		message = message || E'\\nAuthor: Ed\\nDate: today' WHERE sha = '$(sha fix)'"
	sql "$(cat "$root/schema/028_pasted_authors.sql")"
	gives get_release '{"range": "2.0.0"}' '[.authors[].name]' '["Ann Reed","Max Reed","Cy Reed"]'
}
check 'an upgrade drops the author of a pasted header, and keeps real trailers' forgets_pasted_author

# recent JSON WANT: the IDs of someone's messages, series and reviews.
recent() {
	ask get_author "$1" '[.recent_messages, .recent_series, .recent_reviews |
		map(.message_id | rtrimstr("@example.org")) | join(" ")] | join("; ")' "$2"
}

lists_recent() {
	recent '{"author": "Ann", "recent": 3}' 'fan part2 part1; fan cover; '
	json_is answer '[.recent_series[].fate]' '["not_landed","landed"]'
	recent '{"author": "Ann", "until": "2020-01-05"}' 'answer timer-v1; timer-v1; '
	json_is answer '[.recent_series[].fate]' '["not_landed"]'
	recent '{"author": "Bob"}' 'approval objection; ; approval objection'
	json_is answer '[.recent_reviews[] | [.on, .tags, .comments]]' \
		'[["cover@example.org",["Reviewed-by"],0],["timer-v1@example.org",[],1]]'
	annals get-author Bob >out
	has out 'approval@example.org Reviewed-by'
}
check "get_author has someone's newest messages, series and reviews" lists_recent
