#!/bin/sh
# Which commits are back-patches of each other, which branches lack a fix, and
# what a patch for the main branch meets on a stable one.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/repo.sh"

# at_once MESSAGE [OPTION]...: commits at the time of the last commit.
at_once() {
	day=$((day - 1))
	commit "$@"
}

# change PATH MESSAGE: a commit that is like no other.
change() {
	put "$1" "changed on day $day"
	commit "$2"
}

new_repo project
numbered core 30 | put_bytes core.c
commit 'Begin'
git branch stable-0.8
put fault.c 'divide by the count'
commit 'Average the readings'
git tag fault
git branch stable-0.9
day=$((day + 200))
edit core.c '1a see the notes'
commit 'Point to the notes'
change core.h 'Declare the core'
for branch in stable-1.0 stable-2.0 stable-3.0 stable-4.0 old-line topic; do
	git branch $branch
done

switch stable-1.0
edit core.c '20a see the notes'
commit 'Point to the notes again'
git tag again
switch master

put new/place.c 'reject in the new way'
commit 'Reject empty keys'
git tag moved
switch stable-1.0
put old/place.c 'refuse as it was done then'
at_once 'Reject empty keys' --author 'Dee Holt <dee@example.org>'
switch stable-2.0
put old/other.c 'nothing that the others have'
commit "[2.0] Turn away keys

(cherry picked from commit $(sha moved))"

switch master
change doc/one 'Fix typos'
git tag stock
switch stable-1.0
put doc/two 'another page'
at_once 'Fix typos'

switch master
put lock.c 'take the outer lock' 'take the inner lock'
commit 'Fix comments'
git tag same-lines
switch stable-1.0
put mutex.c 'take the outer lock' 'take the inner lock' 'and let go'
commit 'Fix comments'

switch master
change cache.c 'Empty the cache on exit'
git tag namesake
switch stable-1.0
put cache.c 'written by someone else'
commit 'Empty the cache on exit' --author 'Dee Holt <dee@example.org>'

switch master
put fault.c 'divide by the count, if there is one'
commit "Average no readings

Fixes: $(sha fault)"
git tag fix
for branch in stable-2.0 stable-4.0; do
	switch $branch
	next_day cherry-pick fix >/dev/null
done
next_day revert --no-edit HEAD >/dev/null
switch stable-3.0
next_day revert --no-edit fault >/dev/null
switch stable-0.8
next_day cherry-pick fault >/dev/null
switch old-line
change VERSION 'Make a release'
git tag v0.5
switch master
change fault.h "Count the readings

Fixes: $(sha fault)"
git tag regretted
next_day revert --no-edit HEAD >/dev/null
build
annals-index -q link

# copies REVISION BRANCHES
copies() {
	gives get_commit "{\"commit\": \"$1\"}" '[.backpatches[].branch] | join(" ")' "$2"
}
check 'a back-patch may change another file, or name its original' copies moved 'stable-2.0 stable-1.0'
check 'a stock subject is not enough' copies stock ''
check 'but it is with the same lines' copies same-lines stable-1.0
check 'the same line in a second place is no back-patch' copies again ''
check "another author's commit of another day is none" copies namesake ''

# stable-0.9 is not maintained, and stable-3.0 has reverted the fault.
unfixed() {
	for revision in fix fault stable-2.0 stable-0.8; do
		gives get_commit "{\"commit\": \"$revision\"}" '.unfixed_branches[] | del(.subject) | join(" ")' \
			"stable-4.0 $(sha fault) $(sha fix) trailer
stable-1.0 $(sha fault) $(sha fix) trailer
stable-0.8 $(sha stable-0.8) $(sha fix) trailer
old-line $(sha fault) $(sha fix) trailer"
	done
	gives get_commit '{"commit": "regretted"}' .unfixed_branches '[]'
	annals get-commit fix >printed
	grep -qx "Unfixed:   stable-1.0 has $(sha fault | cut -c 1-12) and lacks its fix $(sha fix | cut -c 1-12)" printed
}
check 'get_commit names the maintained branches that lack a fix' unfixed

# stable-1.0 never had these lines of fault.c, nor new/place.c.
explains_on_main() {
	edit fault.c '1s/$/ at all/'
	edit new/place.c '1s/$/ again/'
	edit core.c '9s/$/ changed/'
	git diff --cached >my.diff
	git reset -q --hard
	annals review-patch --json -r stable-1.0 my.diff >got
	json_is got '.hunks[] | [.status, .broken_by.sha, .origins_on, .origins[].sha] | map(values) | join(" ")' \
		"applies $(sha fault~)
conflicts master $(sha fix)
no_file master $(sha moved)"

	# Until the fix, no branch had the line.
	annals review-patch --json -r stable-1.0 --until "$(git log -1 --format=%cI fix~)" my.diff >got
	json_is got '[.hunks[].origins_on]' '[null,null,"master"]'
}
check 'a hunk that never applied to a branch has its history on the main one' explains_on_main

regroups() {
	sql 'DELETE FROM history_backpatch; DELETE FROM history_original;
	     UPDATE history_source SET backpatch_rules = DEFAULT'
	annals-index -q history sync
	copies moved 'stable-2.0 stable-1.0'
}
check 'a sync with nothing new groups again what older rules grouped' regroups
