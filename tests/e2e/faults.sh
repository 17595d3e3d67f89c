#!/bin/sh
# Each job of the indexer is killed, loses its database and fills its disk.
# Readers then see a whole state, and the next run ends as an undisturbed one.

# A mount in a namespace of its own goes away however the test ends.
if [ "${1:-}" != unshared ] && unshare --mount true 2>/dev/null; then
	exec unshare --mount sh "$0" unshared
fi
. "$(dirname "$0")/../lib.sh"
. "$root/tests/posts.sh"
. "$root/tests/repo.sh"

disk=$scratch/disk
mkdir "$disk"
is_mounted=
if [ "${1:-}" = unshared ] && mount -t tmpfs -o size=256m,mode=711 annals "$disk"; then
	is_mounted=yes
	at_exit "umount -l '$disk'"
fi

# This cluster gets killed, so it cannot be the one that the tests share.
cluster_options=$(test_cluster_start "$disk/cluster")
at_exit "test_cluster_stop '$disk/cluster'"
use_database main

admin() {
	printf '%s;\n' "$@" |
		psql -XAtq -v ON_ERROR_STOP=1 "postgresql:///postgres?$cluster_options" >/dev/null
}

# No spare WAL file may hide a full disk.
admin 'ALTER SYSTEM SET wal_recycle = off' 'SELECT pg_reload_conf()'

# postgres start|stop
postgres() (
	unset ANNALS_DATABASE_URL
	ANNALS_DATA_DIR=$disk/cluster annals-index --quiet db "$1"
)

# The dead server's locks hold until init reaps it, which can take seconds.
restart_postgres() {
	rm "$disk/cluster/postgres/data/postmaster.pid" "$disk/cluster/postgres/.s.PGSQL.5432.lock"
	eventually is_up
}

# copy_database FROM TO: and uses the copy.
copy_database() {
	admin 'SET client_min_messages = warning' \
		"DROP DATABASE IF EXISTS \"${test_id}_$2\" WITH (FORCE)" \
		"CREATE DATABASE \"${test_id}_$2\" TEMPLATE \"${test_id}_$1\" STRATEGY file_copy"
	use_database "$2"
}

new_repo project
numbered oven 40 | put_bytes oven.c
numbered timer 40 | put_bytes timer.c
commit 'Begin'
switch -c regretted
for name in $(seq 300); do
	echo "regret $name" >"regret$name"
done
git add regret*
commit 'Enough for a sync to compact the history when it goes'
switch master

# propose ID LINE: posts a patch and a review of it, then commits it.
propose() {
	edit oven.c "$2s/.*/limit_heat(oven, $1_level);\nlog_heat(oven, $1_level);/"
	post "$1" '1 Jan 2020' Ann "[PATCH] Limit the $1 heat" "$(git diff --cached)"
	post "$1-review" '1 Jan 2020' Bob "Re: [PATCH] Limit the $1 heat" \
		"> +limit_heat(oven, $1_level);\n\nThat burns oven.c." "$1"
	commit "Limit the $1 heat" -m "Link: https://lore.kernel.org/r/$1@example.org"
}

build
{
	propose upper 10
	propose lower 30
	post stray '2 Jan 2020' Cy 'Hinges' 'They squeak.'
} >first.mbox
import <first.mbox
git branch later
git reset -q --hard master~2

# Two batches, with a thread that spans them.
{
	post early '3 Jan 2020' Ann 'Latches' 'They stick.'
	post thanks '3 Jan 2020' Ann 'Re: [PATCH] Limit the lower heat' 'Thanks.' lower
	# shellcheck disable=SC2046,SC2059 # one post is the format for all
	printf "$(post %s '3 Jan 2020' Dee 'Note %s' 'Noted.')\n\n" $(seq 4000 | sed p)
	post late '4 Jan 2020' Bob 'Re: Latches' 'Oil them.' early
} >second.mbox

cat >calls <<'CALLS'
search {"query": "heat"}
search {"query": ["heat", "regret 300"], "history": "all"}
blame {"path": "oven.c"}
search_commits {"range": "all"}
list_files {"path": "/branch"}
get_thread {"thread_id": 1}
query {"sql": "SELECT sha, message_id FROM commit_patches ORDER BY 1, 2"}
query {"sql": "SELECT count(*) FROM review_comments"}
query {"sql": "SELECT count(*) FROM threads t WHERE message_count <> (SELECT count(*) FROM messages WHERE thread_id = t.id)"}
why {"path": "oven.c"}
get_commit {"commit": "master"}
search_threads {"query": "latches"}
CALLS

# The first line is what the code tools say, which must change all at once. Each
# of the next four changes in one step too; the rest draw on several.
answers() {
	start_stdio
	ask_all <calls >answered
	stop_stdio
	lacks answered '{"error":'
	sed '1{N;N;N;N;s/\n//g}' answered
}

outcome() {
	answers
	derived | cksum
	sql 'SELECT state FROM history_generation; SELECT count(*) FROM history_commit;
	     SELECT * FROM commit_mentions ORDER BY 1, 2; SELECT * FROM anchor_targets ORDER BY 1, 2'
}

# recovers COMMAND...: from a fault that has just struck it.
recovers() {
	answers >seen
	for line in 1 2 3 4 5; do
		sed -n "${line}p" seen >answer
		grep -qxFf answer old new || fail "neither old nor new: $(cat answer)"
	done
	annals-index -q "$@" >/dev/null
	outcome >got
	diff -u new got
}

# survives_kills VICTIM POINTS COMMAND...
survives_kills() {
	victim=$1 points=$2
	shift 2
	for point in $(seq "$points"); do
		copy_database main trial
		case $victim in
		indexer) fails 137 point interrupt "$point" indexer "$@" ;;
		postgres)
			fails 1 'lost the connection' interrupt "$point" postgres "$@"
			restart_postgres
			;;
		esac
		echo "killed at point $point, $(cat out) a commit"
		recovers "$@"
	done
}

interrupt() {
	interrupt_point=$1 interrupt_victim=$2
	shift 2
	echo "point $interrupt_point" >&2 # for "fails", which wants something said
	"$root/tests/mocks/interrupt.py" "$interrupt_point" "$interrupt_victim" annals-index -q "$@"
}

# leave_room KILOBYTES
leave_room() {
	rm -f "$disk/filler"
	admin 'SELECT pg_switch_wal()' # to the spare file, if there is one
	postgres stop                  # or files that it has deleted give room later
	postgres start
	sql 'SELECT' >/dev/null # a first connection writes a file
	fallocate -l $(($(df -k --output=avail "$disk" | tail -n 1) - $1))KiB "$disk/filler"
}

# A server that is recovering by itself counts as started, but does not answer.
is_up() {
	postgres start && admin 'SELECT 1' >/dev/null
}

# With no room for a new file of WAL, PostgreSQL stops.
survives_full_wal() {
	copy_database main trial
	leave_room 8192
	admin 'SELECT pg_switch_wal()'
	# The job may meet the full disk itself, just before the server stops.
	fails 1 'annals-index: ' annals-index -q "$@"
	grep -qE 'lost the connection|No space left on device' err || fail "$(cat err)"
	rm "$disk/filler"
	eventually is_up
	recovers "$@"
}

# survives_full_tables ROOMS COMMAND...: each room lets it get further.
survives_full_tables() {
	rooms=$1
	shift
	for room in $rooms; do
		copy_database main trial
		leave_room "$room"
		annals-index -q "$@" >out 2>err || [ $? -eq 1 ]
		rm "$disk/filler"
		has err 'No space left on device'
		recovers "$@"
	done
}

# undisturbed POINTS COMMAND...: notes the states, and that there is no further point.
undisturbed() {
	points=$1
	shift
	copy_database main trial
	answers >old
	interrupt $((points + 1)) indexer "$@" >out
	diff /dev/null out
	outcome >new
	[ "$(head -n 5 old)" != "$(head -n 5 new)" ] || fail 'it changes no answer'
}

# job NAME POINTS ROOMS COMMAND...: leaves the job done, for the next.
job() {
	name=$1 points=$2 rooms=$3
	shift 3
	check "$name has $points commit points" undisturbed "$points" "$@"
	check "$name survives being killed at each" survives_kills indexer "$points" "$@"
	check "$name survives PostgreSQL being killed at each" survives_kills postgres "$points" "$@"
	if [ -n "$is_mounted" ]; then
		check "$name survives a disk too full for the WAL" survives_full_wal "$@"
		[ -z "$rooms" ] ||
			check "$name survives a disk too full for its tables" survives_full_tables "$rooms" "$@"
		rm -f "$disk/filler"
	else
		skip "$name survives a full disk" 'only root can mount a small one'
	fi
	eventually is_up
	annals-index -q "$@" >/dev/null
}

git reset -q --hard later~1
git branch -q -m later pending
job 'history build' 5 '0 256' history build --git-dir .

git reset -q --hard pending
git branch -q -D regretted
job 'history sync' 7 '0 256' history sync

job 'link' 6 0 link

sql "UPDATE messages SET references_ids = '{lower@example.org}' WHERE message_id = 'stray@example.org'"
plan=$(annals-index mail rethread | sed -n 's/.*--apply //p')
# It adds no page to a table, so only its WAL can fill the disk.
job 'mail rethread' 2 '' mail rethread --apply "$plan"

job 'mail import' 5 '0 2048' mail import --list dev second.mbox
