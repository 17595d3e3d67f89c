#!/bin/sh
# Odd bytes, names and kinds of file: in the subcommands, in "call" and in SQL.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/repo.sh"

latin=$(printf 'caf\351')
tab=$(printf 'a\tb')
newline=$(printf 'a\nb')
set -- 'a b' "$tab" "$newline" "$latin" 'é' '-dash' 'star*' '[x]' 'q"\z' 'dir.x' 'dir/x' 'dir0'

new_repo project
for name; do
	put "$name" "named $name" 'second line'
done
printf 'one\r\ntwo\r\n' | put_bytes crlf
printf 'one\nunended' | put_bytes unended
printf 'caf\351 au lait\n\360\237\n\033[1mé\n' | put_bytes invalid
{ seq 2000; printf 'late\0nul\n'; } | put_bytes late-nul
put_bytes empty </dev/null
seq 40000 | tr -d 0-9 | put_bytes blank
{ head -c 70000 /dev/zero | tr '\0' x; printf 'needle\nshort\n'; } | put_bytes long
printf 'needle\0binary\n' | put_bytes binary
put script 'echo script'
put to-link 'once a file'
put to-binary 'once text'
put to-folder 'once no folder'
ln -s needle-target link
git add link
git update-index --add --cacheinfo 160000,1111111111111111111111111111111111111111,module
commit 'Begin'
git tag v1.0

for name; do
	edit "$name" "\$s/second/changed/"
done
printf 'one\r\ntwo\n' | put_bytes crlf
printf 'one\nunended\nstill' | put_bytes unended
edit invalid '2s/$/ more/'
put late-nul "$(seq 2000)"
git update-index --chmod=+x script
git rm -q to-link to-folder
ln -s script to-link
git add to-link
put to-folder/file 'quite another thing'
printf '\0' | put_bytes to-binary
git mv empty still-empty
git update-index --cacheinfo 160000,2222222222222222222222222222222222222222,module
commit 'Change everything'
git tag v2.0
build

verifies() {
	annals-index -q history verify --sample 9
}
check 'verify finds no difference' verifies

exact_bytes() {
	for revision in v1.0 v2.0; do
		for name in "$@" crlf unended invalid late-nul blank long link to-link; do
			git show "$revision:$name" >want
			annals read-file -r $revision -- "$name" >got
			cmp want got
		done
	done
	same '' "$(annals read-file still-empty)"
}
check 'read-file writes the exact bytes, under any name' exact_bytes "$@"

odd_blames() {
	for name in crlf unended invalid long "$latin"; do
		blames_as_git master "$name"
	done
	gives blame '{"path": "still-empty"}' '[.total_lines, .lines]' '[0,[]]'
	gives line_history '{"path": "still-empty"}' .commits '[]'
}
check 'blame counts a changed line end as git does' odd_blames

odd_searches() {
	for query in caf two unended nul needle named; do
		git grep -z -I -n -F "$query" v1.0 | sed 's/^v1.0://; s/\x00/:/; s/\x00/:/' >want
		annals search -r v1.0 "$query" >got
		cmp want got || fail "searching for $query"
	done
	gives search '{"query": "^$", "match": "regex", "offset": 39999}' \
		'[.total_lines, .lines[].line]' '[40000,40000]'
	gives search '{"query": "named", "paths": "[x]"}' '[.lines[].path]' '["[x]"]'
}
check 'search prints what git grep does' odd_searches

filtered() {
	says='(.notes[0] | test("differs from the stored bytes"))'
	gives read_file '{"path": "crlf"}' "[.content, $says]" '["     1\tone\n     2\ttwo\n",true]'
	gives search '{"query": "lait"}' "[.lines[].text, $says]" '["caf� au lait",true]'
	gives list_files '{"glob": "caf*"}' "[.entries[].path, $says]" '["caf�",true]'
	gives search '{"query": "nul", "version": "v1.0"}' "$says" true
	gives read_file '{"path": "unended", "start_line": 3}' '[.content, .notes]' '["     3\tstill",null]'
	gives search '{"query": "needle"}' '.lines[].text | [length, .[-1:]]' '[1001,"…"]'
}
check 'call filters the text, and says so' filtered

kinds() {
	gives list_files '{"glob": "{binary,link,module,script}"}' \
		'[.entries[] | [.kind, .mode, .lines, .binary, .commit[:4]]]' \
		'[["file","100644",null,true,null],["symlink","120000",null,null,null],["submodule","160000",null,null,"2222"],["file","100755",1,null,null]]'
	gives read_file '{"path": "link"}' .kind symlink
	gives read_file '{"path": "module"}' .kind submodule
	for tool in read_file blame line_history; do
		refuses $tool '{"path": "binary"}' 'is a binary file, of 14 bytes'
	done
}
check 'binaries, links and submodules are listed as what they are' kinds

odd_diffs() {
	git diff --abbrev=12 v1.0 v2.0 >want
	annals diff-revisions v1.0 v2.0 >got
	diff -au want got
	annals get-commit v2.0 | sed -n '/^diff --git/,$p' | diff -au want -
	git show --format= --numstat v2.0 | cut -f 1,2 >want
	annals call get_commit '{"commit": "v2.0", "diff": false}' |
		jq -r '.files[] | if .binary then "-\t-" else "\(.added)\t\(.removed)" end' |
		diff -u want -
}
check 'diffs of modes, types and odd names are those of git' odd_diffs

lines_end_with_their_file() {
	gives search '{"query": "once ", "history": "all"}' \
		'[.history[] | [.path, .removed[0].subject, .branches, .releases.last]]' \
		'[["to-binary","Change everything",null,"v1.0"],["to-folder","Change everything",null,"v1.0"],["to-link","Change everything",null,"v1.0"]]'
	gives search_commits '{"occurrences": "once a file"}' '[.commits[].lines[].sign]' '["-","+"]'
}
check 'a file that changes its type loses its lines' lines_end_with_their_file

sql_files() {
	git ls-tree -r --format='%(objectmode)|%(objectname)' v2.0 >want
	reader_sql "SELECT mode, blob_sha FROM code_files_at('v2.0')" | diff -u want -
	same 'binary|file|14|0|t|f
empty|file|0|0|f|f
link|symlink|13|1|f|f
unended|file|11|2|f|f' "$(reader_sql "SELECT path, kind, size, line_count, is_binary, final_newline
		FROM code_files_at('v1.0') WHERE path IN ('binary', 'empty', 'link', 'unended')")"
	same 'still-empty|empty|R|0|0|f
to-binary||M|0|0|t
to-folder||D|0|1|f
to-folder/file||A|1|0|f
to-link||M|1|1|f' "$(reader_sql "SELECT path, old_path, status, added, removed, is_binary
		FROM code_commit_files WHERE addr = code_addr('v2.0') AND path ~ '^(to-|still)'
		ORDER BY path COLLATE \"C\"")"
}
check 'SQL lists the files as git does' sql_files

sql_lines() {
	for name in crlf long blank; do
		reader_sql "SELECT line FROM code_lines_at('master', '$name')" >got
		git show "master:$name" | cmp - got
	done
	same "$(git_blame master unended)" "$(reader_sql "SELECT sha FROM code_lines_at(NULL, 'unended')")"
	same "$(printf '1|caf� au lait\n2|�� more\n3|\033[1mé')" \
		"$(reader_sql "SELECT line_no, line FROM code_lines_at('master', 'invalid')")"
	same 'late�nul' "$(reader_sql "SELECT line FROM code_lines_at('v1.0', 'late') WHERE line_no = 2001")"
	same 'dir/x|2' "$(reader_sql "SELECT path, count(*) FROM code_lines_at('master', 'dir/') GROUP BY 1")"
	same 0 "$(reader_sql "SELECT count(*) FROM code_lines_at('master', '%')")"
}
check 'SQL reads the lines' sql_lines

odd_commits() {
	GIT_AUTHOR_NAME=$(printf 'Ren\351') git -c i18n.commitEncoding=ISO-8859-1 \
		commit -q --allow-empty -m "$latin"
	git commit -q --allow-empty --allow-empty-message -m ''
	annals-index -q history sync
	gives get_commit '{"commit": "master~"}' '[.author, .subject, .files, .diff]' '["René","café",[],""]'
	gives get_commit '{"commit": "master"}' '[.subject, .message, .trailers]' '["","",{}]'
}
check 'commits in Latin-1, without files and without a message' odd_commits
