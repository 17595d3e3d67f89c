#!/bin/sh
# Input past a limit is refused, or cut in a way that says how to go on.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/repo.sh"
. "$root/tests/server.sh"

new_repo project
seq -f 'line %g' 300000 | put_bytes tall
seq -f "%g $(head -c 900 /dev/zero | tr '\0' w)" 3000 | put_bytes wide
seq -f "%g $(head -c 60000 /dev/zero | tr '\0' v)" 100 | put_bytes wider
put trap "$(head -c 5000 /dev/zero | tr '\0' a)!"
commit 'Begin'
build

reads_in_pages() {
	gives read_file '{"path": "tall"}' '[.end_line, .cut]' '[2000,true]'
	gives blame '{"path": "tall", "start_line": 2001}' '[.end_line, .cut]' '[4000,true]'
	gives read_file '{"path": "tall", "start_line": 298001}' '[.end_line, .cut]' '[300000,false]'
	gives read_file '{"path": "wide"}' '[.cut, (.content | length | . > 190000 and . <= 200000)]' '[true,true]'
	gives line_history '{"path": "tall"}' '[.commits[].cut]' '[true]'
}
check 'long files come in pages' reads_in_pages

# fits ARGUMENTS: a page that ends early, so that clients can take it.
fits() {
	gives search "$1" '[.cut, .next_offset == .returned, .returned > 0]' '[true,true,true]'
	[ "$(wc -c <got)" -lt 2000000 ] || fail "$(wc -c <got) bytes"
}

large_pages() {
	fits '{"query": "www", "context": 20, "limit": 2000}'
	gives search "{\"query\": \"www\", \"offset\": $(jq .next_offset got), \"limit\": 1}" \
		'.lines[0].line - .offset' 1
	fits '{"query": "vvv", "history": "all"}'
	fits '{"query": "^.*www", "match": "regex", "group_by": "match", "output": "counts", "limit": 2000}'
}
check 'a page of a search is bounded in bytes' large_pages

budgets() {
	slow='"query": "(\\d)\\w*\\s*\\1x", "match": "regex", "budget_ms": 1'
	for more in '' ', "history": "all"'; do
		gives search "{$slow$more}" '[.complete, .budget_exceeded]' '[false,true]'
		has got 'Narrow it'
	done
	gives search_commits '{"changed_lines": "\\d", "budget_ms": 1}' .incomplete true
	has got 'Narrow it'
}
check 'a search past its budget says so' budgets

# One of these budgets ends in the middle of the file.
ends_within_a_file() {
	for ms in 8 11 15 20 27 36 48 64 85 113 150 200; do
		gives search "{\"query\": \"^.{7}$\", \"match\": \"regex\", \"paths\": \"tall\", \"budget_ms\": $ms}" \
			".budget_exceeded or .total_lines == $(grep -cE '^.{7}$' tall)" true
	done
}
check 'a budget that ends within a file is no failure' ends_within_a_file

hostile_patterns() {
	gives search '{"query": "^(a+)+$", "match": "regex", "paths": "trap"}' '[.total_lines, .complete]' '[0,true]'
	refuses search '{"query": "^(a+)+\\1$", "match": "regex", "paths": "trap"}' limit
	has err 'hint:'
	refuses search "{\"query\": \"x\", \"include\": \"$(printf '{a,b}%.0s' $(seq 30))\"}" 'hint:'
}
check 'backtracking and braces end at a limit' hostile_patterns

huge_line() {
	new_repo ../huge
	{ echo before; head -c 100000000 /dev/zero | tr '\0' x; printf 'needle\nafter\n'; } |
		put_bytes huge
	commit 'Begin'
	build
	gives read_file '{"path": "huge"}' '[.end_line, .cut]' '[1,true]'
	refuses read_file '{"path": "huge", "start_line": 2}' 'over the limit of 2 MiB'
	has err 'Ask for the lines or files around it'
	gives search '{"query": "needle"}' '.lines[] | [.line, .text[-1:]]' '[2,"…"]'
	gives get_commit '{"commit": "master"}' '[.cut, .next_offset]' '[true,7]'
	refuses get_commit '{"commit": "master", "offset": 7}' 'over the limit of 2 MiB'
}
check 'a line of 100 MB' huge_line

many_files() {
	new_repo ../many
	put first line
	commit 'Begin'
	seq -f "160000 $(sha HEAD)	module%05g" 5003 | git update-index --index-info
	commit 'Add modules'
	build
	git show --numstat --format= | cut -f 3 >want
	gives get_commit '{"commit": "master", "diff": false}' \
		'[(.files | length), .next_list_page, .list_totals.files, .added]' '[5000,2,5003,5003]'
	jq -r '.files[].path' got >paged
	gives get_commit '{"commit": "master", "diff": false, "list_page": 2}' .next_list_page null
	jq -r '.files[].path' got >>paged
	diff -u want paged
	annals get-commit --no-diff master >own
	grep -o 'module[0-9].*' own | diff -u want -
	start_server
	annals --server "$url" get-commit --no-diff master >remote 2>&1
	diff -u own remote
}
check "a commit's files come in pages, which a subcommand joins" many_files

# The first hunk needs a line that only a later commit adds. So its
# origins are those on the main branch.
reviews_for_old_branch() {
	new_repo ../backport
	numbered old 40 | put_bytes code.c
	commit 'Begin'
	first=$(sha HEAD)
	edit code.c '35s/$/ mended/'
	commit 'Mend'
	git branch stable
	edit code.c '5s/$/ later/'
	commit 'Go on'
	edit code.c '6s/$/ new/; 20s/$/ new/'
	git diff --cached >change.diff
	git reset -q --hard "$first"
	edit code.c '36s/$/ new/'
	git diff --cached >>change.diff
	git reset -q --hard ORIG_HEAD
	build
	annals review-patch --json -r stable change.diff >got
	json_is got '[.hunks[] | .status, .broken_by.sha, .origins[0].sha] | join(",")' \
		"conflicts,,$first,applies,,$first,conflicts,$(sha stable),$first"
}
check 'review_patch tells a hunk that never applied from one that broke' reviews_for_old_branch
