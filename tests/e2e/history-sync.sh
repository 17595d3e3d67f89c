#!/bin/sh
# After every kind of sync, a server that has run all along answers as one on a
# fresh build does, and both blame as git does.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/repo.sh"

new_repo project
for name in alpha beta gamma; do
	numbered $name 12 | put_bytes src/$name
done
commit 'Begin'
git tag v1.0

calls() {
	cat <<-EOF
		search {"query": "line", "history": "all", "limit": 2000}
		search {"query": "line", "history": "v1.0..master", "paths": "src", "limit": 2000}
		search_commits {"range": "all", "limit": 200}
		search_commits {"occurrences": "line", "limit": 200}
		search_commits {"changed_lines": "e", "paths": "src", "limit": 200}
		list_files {"path": "/commit"}
		list_files {"path": "/branch"}
		list_files {"path": "/tag"}
		blame {"path": "/tag/v1.0/src/alpha", "reverse": true}
	EOF
	git rev-list --all --reflog -n 12 | sed 's/.*/get_commit {"commit": "&"}/'
	for branch in $(git branch --format='%(refname:short)'); do
		echo "search {\"query\": \"line\", \"version\": \"$branch\", \"limit\": 2000}"
		echo "grep {\"command\": \"grep -rc line .\", \"version\": \"$branch\"}"
		echo "diff_revisions {\"from\": \"v1.0\", \"to\": \"$branch\"}"
		for tool in blame line_history; do
			git ls-tree -r --name-only "$branch" |
				sed "s|.*|$tool {\"path\": \"/branch/$branch/&\"}|"
		done
	done
}

tables() {
	reader_sql "SELECT c.sha, c.branch, c.patch_id, h.sha, path, old_path, status, added, removed
		      FROM code_commits c LEFT JOIN code_commits h ON h.addr = c.backpatch
		      LEFT JOIN code_commit_files f ON f.addr = c.addr ORDER BY 1, path;
		    SELECT head, commits FROM code_history;
		    SELECT sha, path, blob_sha FROM code_file_versions ORDER BY 1, 2;
		    SELECT sha, path, line_no, line, cardinality(removed)
		      FROM code_line_instances ORDER BY 1, 2, 3"
}

fresh_answers() (
	use_database fresh
	build
	start_stdio
	ask_all <calls.txt
	stop_stdio
	tables
)

git_lines() {
	for path in $(git ls-tree -r --name-only master); do
		git_blame master "$path"
	done
}

syncs_as_built() {
	annals-index -q history sync
	annals-index -q history verify --heads --sample 99
	calls >calls.txt
	ask_all <calls.txt >synced
	grep -v 'could not resolve revision' synced >answered
	lacks answered '{"error":'
	tables >>synced
	fresh_answers >fresh
	diff -u fresh synced
	same "$(git_lines)" "$(reader_sql "SELECT sha FROM code_lines_at('master')")"
}

build
start_stdio

switch -c side
edit src/alpha '2s/$/ on the side/'
git mv src/beta src/bravo
commit 'Rename on the side'
switch master
edit src/alpha '9s/$/ on master/'
edit src/beta '5s/$/ on master/'
commit 'Edit on master'
check 'new commits and a new branch' syncs_as_built

merge side
edit src/bravo '11s/$/ in the merge/; 7d'
commit 'Merge the side'
git tag v1.1
check 'a merge with a rename, which edits too' syncs_as_built

switch --orphan other
numbered delta 12 | put_bytes src/gamma
numbered omega 12 | put_bytes omega
commit 'Begin again'
switch master
check 'a second root' syncs_as_built

merge other
{ numbered gamma 12; numbered delta 12; } | put_bytes src/gamma
git mv omega src/omega
commit 'Join the roots'
joins_lineages() {
	syncs_as_built
	same 1 "$(sql 'SELECT count(*) FROM history_lineage_join')"
	same 24 "$(reader_sql "SELECT count(*) FROM code_line_instances
		WHERE lineage = (SELECT id FROM code_lineages WHERE first_path = 'src/gamma')")"
	gives search '{"query": ["gamma line 3", "delta line 3"]}' '[.lines[].line]' '[3,15]'
}
check 'a merge that joins two stored lineages' joins_lineages

edit src/alpha '1s/$/ regretted/'
put src/secret 'a regretted line'
commit 'Regret this'
regretted=$(sha master)
annals-index -q history sync
ask search '{"query": "regretted"}' >/dev/null
git reset -q --hard master~2
edit src/alpha '1s/$/ instead/'
commit 'Do this instead'
forgets() {
	syncs_as_built
	gives search '{"query": "regretted", "history": "all"}' .total_lines 0
	refuses get_commit "{\"commit\": \"$regretted\"}" 'no such branch, tag or commit'
}
check 'a force-push' forgets

other=$(sha other)
git branch -q -D other side
git tag -d v1.1 >/dev/null
check 'deleted branches and tags' syncs_as_built

git branch other "$other"
git branch restored "$regretted"
check 'restored branches' syncs_as_built

switch -c stable-1.0 v1.0
put src/fix 'a fixed line'
commit 'Fix'
annals-index -q history sync
switch master
put src/fix 'a fixed line'
commit 'Fix'
regroups() {
	syncs_as_built
	sql 'DELETE FROM history_backpatch'
	annals-index -q history regroup
	gives get_commit '{"commit": "master"}' '[.backpatches[].branch]' '["stable-1.0"]'
}
check 'a back-patch that comes in two syncs, and regroup' regroups

# More than a chain of versions holds, so that one is stored whole.
for round in $(seq 34); do
	edit src/alpha "$((round % 12 + 1))s/\$/ round$round/"
	commit "Round $round"
	[ "$round" -gt 20 ] || annals-index -q history sync
	[ "$round" -gt 20 ] || ask search "{\"query\": \"round$round\"}" >>rounds
done
compacts() {
	syncs_as_built
	same 20 "$(grep -c '"total_lines":1,' rounds)"
	same t "$(sql 'SELECT count(*) <= 3 FROM history_segment')"
}
check 'many small syncs, which compact the index' compacts

nothing_new() {
	state='SELECT sync, last_block FROM history_generation'
	before=$(sql "$state")
	annals-index history sync >out 2>&1
	has out '0 new commits'
	same "$before" "$(sql "$state")"
}
check 'a sync with nothing new changes nothing' nothing_new

git reflog expire --expire=now --all
git branch -q -D restored
git gc -q --prune=now
git branch -m master main
git branch master main~3
switch main
put src/last 'the last line'
commit 'Rename the branch'
check 'a new main branch, in a clone that has pruned stored commits' syncs_as_built

stop_stdio
