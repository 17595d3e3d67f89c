#!/bin/sh
# A sync builds the history anew once it is bloated, and no answer changes by that.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/posts.sh"
. "$root/tests/repo.sh"

new_repo project
mkdir src
for name in $(seq 60); do
	numbered "word$name" 5 >"src/$name"
done
git add src
put unwanted 'outside the folder that is kept'
commit 'Begin'
build --path src

# touch_all WORD: a commit that leaves a small block for every file.
touch_all() {
	sed -i "1s/\$/ $1/" src/*
	git add src
	commit "Say $1"
}

# A megabyte that does not compress, in few blocks.
add_bulk() {
	git switch -q -C bulk
	head -c 800000 /dev/urandom | base64 | put_bytes src/bulk
	commit 'Add bulk'
	switch master
}

# syncs compacting|only
syncs() {
	annals-index history sync >out 2>err
	case $1 in
	compacting) has out 'built anew' ;;
	only) lacks out 'built anew' ;;
	esac
	annals-index -q history verify --heads --sample 9
}

stores() {
	same "$1" "$(sql 'SELECT count(*) FROM history_commit')"
}

small_blocks() {
	touch_all once
	syncs only
	touch_all twice
	syncs compacting
	same 60 "$(sql 'SELECT count(*) FROM history_block')"
	same 'project|{src}' "$(sql 'SELECT repo, paths FROM history_generation')"
	syncs only
}
check 'small blocks are joined, and the settings stay' small_blocks

prunes() {
	add_bulk
	edit src/1 '3s/.*/limit_heat(oven, upper_level);\nlog_heat(oven, upper_level);/'
	post heat '1 Jan 2020' Ann '[PATCH] Limit the heat' "$(git diff --cached)" | import
	switch bulk
	commit 'Something else' --only src/bulk
	switch master
	commit 'Limit the heat'
	git branch -q -m master main
	git branch -q -m bulk master
	syncs compacting
	annals-index -q link
	stores 6

	# The patch's commit now gets another id.
	git branch -q -M main master
	syncs compacting
	stores 4
	annals-index -q link
	same "$(sha master)" "$(sql 'SELECT sha FROM commit_patches')"
}
check 'commits that a force-push drops are pruned, and links stay right' prunes

spares_staged() {
	build --path src --stage
	add_bulk
	syncs only
	annals-index -q history install
	syncs compacting
}
check 'a staged build is left for its operator' spares_staged

builds_begun() {
	sql "SELECT pg_sequence_last_value(pg_get_serial_sequence('history_generation', 'id'))"
}

keeps_lost_files() {
	builds=$(builds_begun)
	rm ".git/objects/$(git rev-parse master~3:src/7 | sed 's|..|&/|')"
	git branch -q -D bulk
	annals-index -q history sync 2>err
	has err 'could not compact the history: the clone lacks files'
	same "$builds" "$(builds_begun)"
	same master "$(sql 'SELECT name FROM code_refs')"
	annals read-file -r master~3 src/7 >out
	has out 'word7 line 1 of word7'
}
check 'files that the clone has lost are not given up' keeps_lost_files
