#!/bin/sh
# get_commit, search_commits and diff_revisions.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/repo.sh"

new_repo project
numbered core 30 | put_bytes src/core.c
numbered util 30 | put_bytes src/util.c
put doc/notes 'call frob()' 'and more'
commit 'Begin'
git tag v1.0
git branch stable-1.0
edit src/core.c '1i a new head'
commit 'Grow'
git tag v2.0
git branch stable-2.0

edit src/core.c '/line 20 /s/$/ frob(frob)/'
commit 'Fix the overflow

It was wrong.

Author: Ada Quill <ada@example.org>
Reviewed-by: Bo Marsh <bo@example.org>, Cy Fenn
Discussion: https://example.org/message-id/1@example.org
Backpatch-through: 1.0'
git tag fix
git tag v3.0-rc1
switch stable-2.0
edit src/core.c '/line 20 /s/$/  frob( frob )/'
commit 'Mend the overflow, under another subject'
git tag v2.1
switch stable-1.0
edit src/core.c '/line 20 /s/$/ adapted/'
commit 'Fix the overflow'
switch master

git mv src/util.c src/tools.c
edit src/tools.c '5s/$/ renamed/'
put doc/notes 'and more' 'call frob()'
commit 'Rename, and move a line' --author 'Dee Holt <dee@example.org>'
git tag rename
git tag v3.0
git tag v10.0
switch -c side
put side 'FROB on the side'
commit 'Work on the side'
switch master
seq 7000 | put_bytes tall
git rm -q doc/notes
commit 'Add a tall file'
git tag tall
merge side
commit 'Merge the side'
switch stable-1.0
put unrelated 'another file'
commit 'Add a tall file'
switch master
build

describes() {
	gives get_commit '{"commit": "fix"}' \
		'[.sha, .parent, .branch, .author, .committer, .committed_at, .subject, .added, .removed]' \
		"[\"$(sha fix)\",\"$(sha fix~)\",\"master\",\"Test Author\",\"Test Committer\",\"2020-01-03T12:00:00Z\",\"Fix the overflow\",1,1]"
	json_is got .message "$(git log -1 --format=%B fix)"
	json_is got '.trailers | [.Author, ."Reviewed-by", .Discussion, ."Backpatch-through"]' \
		'[["Ada Quill"],["Bo Marsh","Cy Fenn"],["https://example.org/message-id/1@example.org"],["1.0"]]'
	gives get_commit '{"commit": "v1.0", "diff": false}' '[.parent, .diff, [.files[].status]]' '[null,null,["A","A","A"]]'
	gives get_commit '{"commit": "rename"}' '.files[1]' \
		'{"path":"src/tools.c","old_path":"src/util.c","status":"R","added":1,"removed":1}'
}
check 'get_commit describes a commit' describes

backpatches() {
	gives get_commit '{"commit": "fix"}' '[.backpatches[].branch]' '["stable-2.0","stable-1.0"]'
	json_is got .releases \
		'[{"branch":"master","tag":"v3.0","date":"2020-01-06"},{"branch":"stable-2.0","tag":"v2.1","date":"2020-01-04"}]'
	gives get_commit '{"commit": "stable-1.0~"}' '[.backpatches[].branch]' '["master","stable-2.0"]'
	gives get_commit '{"commit": "stable-1.0"}' '[.backpatches, .releases]' '[[],[]]'
	same 3 "$(reader_sql "SELECT count(*) FROM code_commits WHERE backpatch = code_addr('fix')")"
	gives search_commits '{"range": "master", "message": "overflow"}' '.commits[].backpatched_to' \
		'["stable-2.0","stable-1.0"]'
}
check 'back-patches join by patch or by subject, and releases are real' backpatches

# diffs_as_git TOOL ARGUMENTS GIT-DIFF-ARGUMENTS...
diffs_as_git() {
	annals call "$1" "$2" >got
	shift 2
	git diff --abbrev=12 "$@" >want
	jq -j .diff got | diff -u want -
}

diffs() {
	diffs_as_git get_commit '{"commit": "rename"}' rename~ rename
	diffs_as_git get_commit '{"commit": "fix", "context": 0}' -U0 fix~ fix
	diffs_as_git get_commit '{"commit": "fix", "context": 1000}' -U1000 fix~ fix
	diffs_as_git get_commit '{"commit": "rename", "paths": ["doc"]}' rename~ rename -- doc
	json_is got '.files | length' 2
	diffs_as_git get_commit '{"commit": "master"}' master~ master
	json_is got '[.parents[1], .files[].path]' "[\"$(sha side)\",\"side\"]"
	diffs_as_git diff_revisions '{"from": "stable-1.0", "to": "side"}' stable-1.0 side --
	diffs_as_git diff_revisions '{"from": "rename", "to": "v1.0", "paths": "*.c", "context": 9}' \
		-U9 rename v1.0 -- '*.c'
	diffs_as_git diff_revisions '{"from": "v1.0", "to": "rename", "paths": "src/tools.c"}' \
		v1.0 rename -- src/tools.c
	gives diff_revisions '{"from": "fix", "to": "fix"}' '[.total_files, .diff, .cut]' '[0,"",false]'
}
check 'diffs are those of git' diffs

stats() {
	git diff --numstat stable-1.0 stable-2.0 >want
	annals diff-revisions stable-1.0 stable-2.0 --stat | diff -u want -
	gives diff_revisions '{"from": "v1.0", "to": "master", "stat": true, "offset": 4}' \
		'[.total_files, .diff, .files[].path, .added]' '[5,null,"tall",7004]'
}
check 'diff_revisions with stat' stats

# applies TOOL MEMBERS: the pages of a diff lead from rename to tall.
applies() {
	offset=0 pages=0
	while [ "$offset" != null ]; do
		annals call "$1" "{$2, \"offset\": $offset}" >got
		jq -j .diff got
		json_is got '.cut == has("next_offset")' true
		offset=$(jq .next_offset got)
		pages=$((pages + 1))
	done >pages.diff
	same 3 $pages
	export GIT_INDEX_FILE="$PWD/index"
	git read-tree rename
	git apply --cached pages.diff
	same "$(git rev-parse 'tall^{tree}')" "$(git write-tree)"
}
check "a commit's diff can be paged to its end" applies get_commit '"commit": "tall"'
check 'so can that of two revisions' applies diff_revisions '"from": "rename", "to": "tall"'

# logs ARGUMENTS GIT-LOG-ARGUMENTS...
logs() {
	logs_arguments=$1
	shift
	gives search_commits "$logs_arguments" '.commits[].sha' "$(git log --format=%H "$@")"
}

selects() {
	logs '{}' --branches
	logs '{"message": "^it WAS|side$"}' --branches -i -E --grep '^it WAS|side$'
	logs '{"author": "dee h"}' -1 rename
	logs '{"author": "QUILL"}' -1 fix
	logs '{"author": "Marsh"}' -0
	logs '{"author": "["}' -0
	logs '{"paths": ["src/util.c"]}' --branches -- src/util.c
	logs '{"paths": ["doc", "s*e"], "range": "master"}' --no-merges master -- doc side
	logs '{"since": "2020-01-03", "until": "2020-01-05"}' --branches \
		--since 2020-01-03T00:00Z --until 2020-01-05T23:59Z
	logs '{"since": "2020-01-02T12:00:00Z", "until": "2020-01-03T11:00:00Z"}' -1 v2.0
	logs '{"limit": 2, "offset": 1}' --branches --skip 1 -2
	json_is got '[.more, .next_offset, .range]' '[true,3,"every branch"]'
	logs '{"offset": 99}' -0
	refuses search_commits '{"since": "someday"}' since
}
check 'search_commits by message, author, path and date' selects

pickaxes() {
	logs '{"occurrences": "frob"}' --branches -S frob
	logs '{"occurrences": "frob", "ignore_case": true}' --branches -i -S frob
	logs '{"occurrences": "frob\\(\\w", "occurrences_regex": true}' --branches --pickaxe-regex -S 'frob\(\w'
	logs '{"occurrences": "util line 9"}' --branches -S 'util line 9'
	logs '{"occurrences": "util line 9", "paths": "src/tools.c"}' --branches -S 'util line 9' -- src/tools.c
	logs '{"changed_lines": "frob|more"}' --branches -G 'frob|more'
	logs '{"changed_lines": "line 20", "range": "v2.0..master", "message": "fix"}' -1 fix
	json_is got '.commits[].lines | map(.sign + .text)' \
		'["-core line 20 of core","+core line 20 of core frob(frob)"]'
	gives search_commits '{"changed_lines": "^[0-9]+$"}' '.commits[] | [(.lines | length), .more_lines]' '[10,6990]'
	fails 2 'cannot be combined' annals search-commits -S a -G b
}
check 'search_commits finds what git log -S and -G do' pickaxes
