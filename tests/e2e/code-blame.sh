#!/bin/sh
# blame and line_history.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/repo.sh"

new_repo project
put main.c \
	'/*' \
	' * The first sentence is rather long, and' \
	' * so is the next.' \
	' */' \
	'int' \
	'compute(int alpha,' \
	'  int beta)' \
	'{' \
	'  prepare(alpha);' \
	'  return combine_everything(alpha, beta);' \
	'}' \
	'' \
	'int untouched;'
numbered tale 20 | put_bytes tale
{ numbered common 14; numbered left 4; numbered right 4; } | put_bytes old/whole
commit Begin
git tag v1.0
edit main.c 's/so is the next/so is the reworded second one/; s/alpha, beta);/beta, alpha + 1);/'
edit tale '3s/$/ retold/; 10d'
commit Reword
put main.c \
	'/*' \
	' * The first sentence is rather long,' \
	' * and so is the reworded second one.' \
	' */' \
	'int' \
	'compute(int alpha, int beta)' \
	'{' \
	'	prepare(alpha);' \
	'	return combine_everything(beta,' \
	'				  alpha + 1);' \
	'}' \
	'' \
	'int untouched;'
commit Reindent
git tag reindent
edit tale '2,4s/line/Line/'
commit Capitalize
git tag capitalize

switch -c side
git mv tale story
edit story '15s/$/ on the side/; 17d'
commit Rename
switch master
edit tale '7s/$/ on master/'
commit Edit
merge side
edit story '1s/$/ in the merge/; 12d'
commit Merge

git rm -q old/whole
{ numbered common 14; numbered left 4; } | put_bytes old/left
{ numbered common 14; numbered right 4; } | put_bytes old/right
commit Split
edit old/right '15s/$/ improved/'
commit Improve
git mv old new
edit new/left '1s/$/ moved/'
edit new/right '1s/$/ moved/'
commit Move
put .git-blame-ignore-revs '# Only letters changed.' '' "$(sha capitalize) # a comment"
commit Ignore
build

# blames ARGUMENTS WANT: the subject for each line, or "-".
blames() {
	# shellcheck disable=SC2016 # jq's variable
	gives blame "$1" '.commits as $all | [.lines[] | $all[.commit].subject // "-"] | join(" ")' "$2"
}

as_git() {
	for path in main.c story new/left new/right; do
		blames_as_git master $path
	done
	blames_as_git side story
	gives blame '{"path": "story", "start_line": 7, "end_line": 7}' '[.lines[].line, .lines[].text, .commits[]]' \
		"[7,\"tale line 7 of tale on master\",{\"sha\":\"$(git rev-parse :/Edit)\",\"date\":\"2020-01-06\",\"branch\":\"master\",\"subject\":\"Edit\",\"author\":\"Test Author\"}]"
}
check 'blame follows renames, merges and a split as git does' as_git

ignoring() {
	gives blame '{"path": "story"}' '.lines[].commit' \
		"$(git_blame master story --ignore-revs-file .git-blame-ignore-revs | cut -c 1-12)"
	json_is got .ignored_revs 1
	blames '{"path": "story", "end_line": 4}' 'Merge Begin Reword Begin'
	blames '{"path": "story", "end_line": 4, "ignore_revs": false}' 'Merge Capitalize Capitalize Capitalize'
	blames '{"path": "story", "end_line": 2, "version": "master~"}' 'Merge Capitalize'
}
check "ignore_revs reads that tree's file" ignoring

reformats() {
	same Reindent "$(reader_sql 'SELECT subject FROM code_commits WHERE is_reformat')"
	gives get_commit '{"commit": "reindent"}' .reformat true
	blames '{"function": "compute"}' 'Begin Reindent Begin Reindent Reindent Reindent Begin'
	blames '{"function": "compute", "skip_reformats": true}' 'Begin Begin Begin Begin Reword Reword Begin'
	json_is got .ignored_revs 1
	blames '{"path": "main.c", "end_line": 4, "skip_reformats": true}' 'Begin Begin Reword Begin'
}
check 'skip_reformats looks through joined, split and rewrapped lines' reformats

reverse() {
	blames '{"path": "tale", "version": "v1.0", "reverse": true}' \
		'Merge Capitalize Reword Capitalize - - Edit - - Reword - - Merge - - Rename - Rename - -'
	blames '{"path": "story", "end_line": 2, "reverse": true}' '- -'
	blames '{"path": "tale", "version": "side~", "end_line": 7, "reverse": true}' '- - - - - - -'
	blames '{"path": "old/whole", "version": "v1.0", "start_line": 18, "end_line": 20, "reverse": true}' \
		'- Improve -'
}
check 'reverse names the commit that removed a line on that branch' reverse

# as_git_log PATH START END
as_git_log() {
	gives line_history "{\"path\": \"$1\", \"start_line\": $2, \"end_line\": $3}" '.commits[].subject' \
		"$(git log -s --format=%s -L "$2,$3:$1")"
}

line_histories() {
	as_git_log story 3 3
	as_git_log story 6 8
	as_git_log story 13 15
	as_git_log main.c 13 13
	as_git_log main.c 1 4
	gives line_history '{"path": "story", "start_line": 7, "end_line": 7}' '.commits[0] | .path, .diff' 'tale
--- a/tale
+++ b/tale
@@ -7 +7 @@ tale line 6 of tale
-tale line 7 of tale
+tale line 7 of tale on master'
	annals line-history story --start-line 7 --end-line 7 --color always | cat -v >got
	has got '^[[1m+++ b/tale'
}
check 'line_history lists the commits of git log -L' line_histories

twins() {
	gives line_history '{"path": "new/right", "start_line": 15, "end_line": 15}' \
		'[.commits[].subject][0]' Improve
	gives line_history '{"path": "new/right", "start_line": 1, "end_line": 1}' \
		'.commits[0].diff | split("\n")[0]' '--- a/old/right'
}
check 'two halves of a file that move together keep their own pasts' twins

functions() {
	gives line_history '{"function": "compute"}' \
		'[.path, .start_line, .end_line, .total, [.commits[] | [.subject, .reformat]]]' \
		'["main.c",5,11,3,[["Reindent",true],["Reword",null],["Begin",null]]]'
	gives line_history '{"function": "compute", "limit": 1, "offset": 1}' \
		'[.more, .next_offset, .commits[].subject]' '[true,2,"Reword"]'
	gives line_history '{"function": "compute", "version": "v1.0"}' '[.more, .commits[].subject]' '[false,"Begin"]'
}
check 'line_history of a function, in pages' functions
