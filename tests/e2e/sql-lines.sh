#!/bin/sh
# Files, lines and patches as rows of SQL, against git.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/repo.sh"
. "$root/tests/server.sh"

runs_the_docs() {
	new_database
	load_sample
	awk '/^## / { on = /Files, lines/ } on && /^```/ { file = /sql/ ? "example" ++n : ""; next }
	     file { print >file }' "$root/docs/sql.md"
	for example in example1 example2 example3; do
		annals query --json "$(cat $example)" | json_is - '.returned > 0' true
	done

	annals-index -q mail import --list cases "$root"/tests/cases/mail/patch-*.mbox
	same 't|0' "$(reader_sql "SELECT bool_or(content LIKE '%***************%'), count(*) FILTER (
		WHERE (added, removed) <> (
			SELECT count(*) FILTER (WHERE kind = '+'), count(*) FILTER (WHERE kind = '-')
			  FROM patch_texts WHERE patch_id = p.id AND path = ANY (p.paths))) FROM patches p")"
	reader_sql 'EXPLAIN (ANALYZE, FORMAT JSON) SELECT * FROM patch_texts WHERE patch_id = 2' |
		json_is - '.. | objects | select(."Function Name" == "patch_lines")."Actual Loops"' 1
}
check 'the examples of docs/sql.md find rows, and patches have the lines that were counted' runs_the_docs

new_repo project
numbered alpha 900 | put_bytes alpha
numbered beta 20 | put_bytes beta
put dashes '-- a comment' '++ counted' last
printf 'a\0b' | put_bytes binary
commit 'Begin'
switch -c stable
edit alpha '3s/$/ on stable/'
commit 'Mend on stable'
switch -c side master
git mv beta bravo
commit 'Rename and no more'
switch master
edit alpha '3s/$/ on master/; 800d'
edit dashes '1,2s/$/ changed/'
git commit -q -m 'Change' -m '- a list, and no removed line'
merge side
commit 'Merge'
mkdir src
git mv bravo src/charlie
edit src/charlie '5s/$/ moved/'
commit 'Rename and change'
git rm -q dashes
commit 'Delete'
build

# git_lines SIGN: the commit and text of each line that git log shows so.
git_lines() {
	git log --all -p -U0 --format='commit %H' --output-indicator-new='>' --output-indicator-old='<' |
		awk -v sign="$1" '/^commit / { sha = $2 } index($0, sign) == 1 { print sha "|" substr($0, 2) }' |
		sort
}

rows_are() {
	reader_sql "$1" | sort | diff -u want -
}

has_versions() {
	git log --all --raw --no-abbrev --diff-filter=d --format='commit %H' |
		awk '/^commit / { sha = $2 } /^:/ { print sha "|" $NF "|" $4 }' | sort >want
	rows_are 'SELECT sha, path, blob_sha FROM code_file_versions'
	same "beta|$(sha master~4)|{beta,bravo,src/charlie}" "$(reader_sql "SELECT first_path, sha, paths
		FROM code_lineages JOIN code_commits ON addr = born WHERE cardinality(paths) > 1")"
	same 4 "$(reader_sql 'SELECT count(*) FROM code_lineages')"
	same "$(git show stable:alpha)" "$(reader_sql "SELECT l.line
		FROM code_file_versions v, code_version_lines(v.id) l
		WHERE v.path = 'alpha' AND v.lo = code_addr('stable') ORDER BY line_no")"
}
check 'a file has the names and versions of git log' has_versions

has_instances() {
	git_lines '>' >want
	rows_are 'SELECT sha, line FROM code_line_instances'
	git_lines '<' >want
	rows_are 'SELECT c.sha, line FROM code_line_instances JOIN code_commits c ON addr = ANY (removed)'
	git blame --line-porcelain master -- src/charlie |
		awk '/^[0-9a-f]+ [0-9]/ { at = $1 "|" $2 } /^filename / { print at "|" $2 }' | sort >want
	rows_are "SELECT sha, line_no, path FROM code_line_instances WHERE removed = '{}'
		AND lineage IN (SELECT id FROM code_lineages WHERE first_path = 'beta')"
}
check 'a line has the commits that added and removed it' has_instances

has_patch_lines() {
	git format-patch --stdout -1 master~3 | sed '1a Message-ID: <change@example.org>' >change.mbox
	annals-index -q mail import --list dev change.mbox
	git show --format= master~3 | awk '/^diff / { path = substr($3, 3); skip = 4 } skip-- > 0 { next }
		/^@@/ { print path "|h" $0; next } { print path "|" $0 }' >want
	reader_sql 'SELECT path, kind || line FROM patch_texts ORDER BY id' | diff -u want -
}
check 'a patch has the lines of git show' has_patch_lines

# The hash takes another way for most of these sizes.
mkdir sizes
awk 'BEGIN { for (size = 1; size <= 2050; size++) if (size <= 260 || (size + 2) % 1024 < 5) {
	file = "sizes/" size; printf "%" size - 1 "s\n", "" >file; close(file) } }'
git add sizes
commit 'Add files of many sizes'
build

checks_every_size() {
	same "$(git ls-files sizes | wc -l)" "$(reader_sql "SELECT count(*) FROM code_lines_at('master', 'sizes/')")"
}
check 'SQL computes the checksum that was stored, at every size' checks_every_size

# reads BLOCKS STATEMENT
reads() {
	same "$1" "$(reader_sql "BEGIN; SELECT FROM ($2 OFFSET 0) rows;
		SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables
		 WHERE relname LIKE 'history\_block\_%'" | tail -n 1)"
}

reads_one_file() {
	reads 1 "SELECT * FROM code_line_instances WHERE path = 'beta'"
	reads 2 "SELECT * FROM code_line_instances WHERE path LIKE 'al%'"
	reads 2 "SELECT * FROM code_commits c JOIN code_line_instances i ON i.lo = c.addr
		JOIN code_lineages l ON l.id = i.lineage WHERE l.first_path = 'beta'"
	reads 2 "SELECT * FROM code_line_instances
		WHERE lineage IN (SELECT lineage FROM code_file_versions WHERE path = 'bravo')"
	reads 2 "SELECT line FROM code_line_instances i JOIN code_commits a ON a.addr = i.lo
		JOIN code_commits r ON r.addr = ANY (i.removed)
		WHERE lineage = ANY (ARRAY(SELECT lineage FROM code_file_versions WHERE path = 'bravo'))"
	reads 1 "SELECT * FROM code_lines_at('master', 'src/')"
}
check 'a condition on the path reads only that file' reads_one_file

repairs_in_parts() {
	same t "$(reader_sql "SELECT bool_and(as_text(convert_to(text, 'UTF8') || '\xff'::bytea) = text || U&'\FFFD')
		FROM generate_series(0, 7) shift, concat(repeat('a', shift), repeat(U&'\+01F600', 17000)) text")"
}
check 'a long line is repaired in parts, and no character is cut' repairs_in_parts
