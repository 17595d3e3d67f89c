#!/bin/sh
# Damaged rows, killed writers and writers that meet.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/repo.sh"

new_repo project
numbered alpha 40 | put_bytes alpha
numbered beta 40 | put_bytes beta
numbered gamma 40 | put_bytes gamma
commit 'Begin'
edit alpha '3s/$/ changed/'
commit 'Change'
edit alpha 5d
commit 'Shorten'
build

cat >calls <<'EOF'
search {"query": "line 3"}
search {"query": "alpha line 5", "history": "all"}
read_file {"path": "alpha"}
read_file {"path": "beta", "version": "master~2"}
list_files {}
list_files {"path": "/branch"}
blame {"path": "alpha"}
blame {"path": "alpha", "version": "master~2", "reverse": true}
line_history {"path": "alpha"}
get_commit {"commit": "master"}
search_commits {"occurrences": "alpha"}
search_commits {"message": "Change"}
diff_revisions {"from": "master~2", "to": "master"}
EOF

answers() {
	start_stdio
	ask_all <calls
	stop_stdio
}
answers >sound

# is_noticed TABLE STATEMENT: each answer is right, or says that there is damage.
is_noticed() {
	sql "CREATE TABLE saved AS TABLE $1; $2"
	# shellcheck disable=SC2064 # the table is known now
	trap "sql 'DELETE FROM $1; INSERT INTO $1 TABLE saved; DROP TABLE saved'" EXIT
	answers >damaged
	has damaged 'is damaged'
	jq -n --slurpfile want sound --slurpfile got damaged \
		'$got | to_entries[] | select(.value != $want[.key]) | .value
		 | select(.error // "" | test("is damaged(.|\n)*history build") | not)' >wrong
	diff /dev/null wrong
	fails 1 'history build' annals-index history verify --heads --sample 9
}

while IFS='|' read -r name table statement; do
	check "$name is noticed" is_noticed "$table" "$statement"
done <<'EOF'
a changed letter|history_block|UPDATE history_block SET content = overlay(content PLACING 'X' FROM 3)
a changed tag|history_block|UPDATE history_block SET tags = set_byte(tags, 1, 4)
a missing block|history_block|DELETE FROM history_block WHERE position('alpha' IN content) > 0
a cut version|history_version|UPDATE history_version SET pieces = substr(pieces, 1, length(pieces) - 1)
a version past its block|history_version|UPDATE history_version SET pieces = set_byte(pieces, 2, 100) WHERE base = 0
a version based on itself|history_version|UPDATE history_version SET base = id WHERE base > 0
a missing base|history_version|DELETE FROM history_version WHERE id = 1
a missing version|history_version|DELETE FROM history_version WHERE commit = 3
a garbled tree|history_tree|UPDATE history_tree SET entries = entries || '\xff'::bytea
a tree based on itself|history_tree|UPDATE history_tree SET base = commit
a missing tree|history_tree|DELETE FROM history_tree WHERE commit = 2
a missing path|history_names|UPDATE history_names SET names = substr(names, position('\x00'::bytea IN names) + 1)
no paths|history_names|DELETE FROM history_names
a cut graph|history_graph|UPDATE history_graph SET commits = substr(commits, 1, 40)
a missing graph|history_graph|DELETE FROM history_graph
a missing commit|history_commit|DELETE FROM history_commit WHERE id = 2
a missing ref|history_ref|DELETE FROM history_ref
a garbled page of postings|history_posting|UPDATE history_posting SET lists = '\x01ff7f'::bytea || lists
a missing page of postings|history_posting|DELETE FROM history_posting
a missing segment|history_segment|DELETE FROM history_segment
a garbled removal|history_removal|UPDATE history_removal SET removals = '\x017e0000'
a removal of another line|history_removal|UPDATE history_removal SET removals = set_byte(removals, 3, 9)
a missing removal|history_removal|DELETE FROM history_removal
a version of other lines|history_version|UPDATE history_version SET pieces = set_byte(pieces, 2, 1) WHERE base = 0 AND path = 1
a version of another mode|history_version|UPDATE history_version SET mode = 40960
a tree of another version|history_tree|UPDATE history_tree SET entries = set_byte(entries, 1, 2) WHERE commit = 2
a tree that lacks a file|history_tree|UPDATE history_tree SET entries = substr(entries, 1, 6) WHERE commit = 2
a misspelt path|history_names|UPDATE history_names SET names = overlay(names PLACING 'u' FROM 7)
another SHA in the graph|history_graph|UPDATE history_graph SET commits = set_byte(commits, 0, get_byte(commits, 0) # 1)
an emptied page of postings|history_posting|UPDATE history_posting SET lists = ''
a segment of other lineages|history_segment|UPDATE history_segment SET lineages = '\x0303'
a join that no merge made|history_lineage_join|INSERT INTO history_lineage_join VALUES (live_generation(), 2, 1, 0)
EOF

sql_notices() {
	for table in history_block history_path history_tree history_version; do
		fails 1 'is damaged' sql "BEGIN; DELETE FROM $table; SELECT * FROM code_lines_at()"
	done
	fails 1 'is damaged' sql 'BEGIN; UPDATE history_tree SET base = commit;
		SELECT * FROM code_files_at()'
	while IFS='|' read -r change relation; do
		fails 1 'is damaged' sql "BEGIN; UPDATE $change; SELECT * FROM $relation"
	done <<-'EOF'
		history_block SET content = overlay(content PLACING 'X' FROM 3)|code_lines_at()
		history_block SET tags = set_byte(tags, 1, 4)|code_line_instances
		history_removal SET removals = set_byte(removals, 3, 9)|code_line_instances
		history_version SET pieces = set_byte(pieces, 2, 1) WHERE base = 0|code_lines_at()
		history_version SET size = size + 1|code_file_versions
		history_version SET mode = 40960|code_files_at()
		history_tree SET entries = set_byte(entries, 1, 2)|code_files_at()
	EOF
}
check 'SQL notices missing and changed rows' sql_notices

verify_compares() {
	trap build EXIT
	build --path alpha --path beta
	sql "UPDATE history_generation SET paths = '{}'"
	fails 1 'gamma: git has it, but it is not stored' annals-index history verify
}
check 'verify finds what sound rows leave out' verify_compares

sessions_are() {
	[ "$2" = "$(sql "SELECT count(*) FROM pg_stat_activity
		WHERE datname = current_database() AND $1")" ]
}

# stall COMMAND: starts a writer, and holds it when it has written all its lines.
stall() {
	PGAPPNAME=holder sql 'BEGIN; LOCK history_ref IN SHARE MODE; SELECT pg_sleep(300)' \
		>/dev/null 2>&1 || true &
	trap release EXIT
	eventually sessions_are "wait_event = 'PgSleep'" 1
	annals-index -q history "$1" &
	writer=$!
	eventually sessions_are "wait_event_type = 'Lock'" 1
}

release() {
	sql "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
	     WHERE application_name = 'holder' AND datname = current_database()" >/dev/null
}

survives_kill() {
	before=$(answers)
	edit beta "1s/\$/ after $1/"
	commit "After $1"
	stall "$1"
	same "$before" "$(answers)"
	kill -9 "$writer"
	release
	eventually sessions_are "backend_type = 'client backend'" 1
	same "$before" "$(answers)"

	annals-index -q history "$1"
	annals-index -q history verify --heads --sample 9
	gives search "{\"query\": \"after $1\"}" .total_lines 1
	same 1 "$(sql 'SELECT count(*) FROM history_generation')"
}
check 'kill -9 during a build' survives_kill build
check 'kill -9 during a sync' survives_kill sync

two_writers() {
	put delta 'a new file'
	commit 'Add a file'
	stall sync
	for command in build sync; do
		fails 1 'another annals-index' annals-index history $command
	done
	release
	wait "$writer"
	annals-index -q history verify
}
check 'a second writer is refused, and the first finishes' two_writers
