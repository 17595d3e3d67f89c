#!/bin/sh
# The embedded database, its roles, and what happens when it is not there.
. "$(dirname "$0")/../lib.sh"

git init -q -b main repo
echo hello >repo/file
git -C repo add .
git -C repo commit -qm 'Add a file'
annals-index -q init

# in_folder FOLDER COMMAND...: with the embedded database of that data folder.
in_folder() {
	folder=$1
	shift
	env -u ANNALS_DATABASE_URL ANNALS_DATA_DIR="$folder" "$@"
}

odd="$scratch/a b,\$(c)'\"d/$(printf '%0200d' 0)/$(printf '%0200d' 0)"
closed=$scratch/closed/data
# shellcheck disable=SC2016 # expanded at the end
at_exit 'test_cluster_stop "$odd"; test_cluster_stop "$closed"'

no_database() {
	fails 1 'there is no database in' in_folder nowhere annals health
	for command in 'db status' status 'status --json' 'status --check' 'source list' \
		'history verify' 'history sync' link 'mail reparse' 'mail fetch'; do
		# shellcheck disable=SC2086 # one word or more
		fails 1 'there is no database in' in_folder nowhere annals-index $command
	done
	in_folder nowhere annals-index project list
	[ ! -e nowhere ]
}
check 'a command that needs data says that there is no database, and makes none' no_database

starts_once() {
	in_folder "$odd" annals-index init >one 2>&1 &
	first=$!
	in_folder "$odd" annals-index init >two 2>&1 || fail "$(cat two)"
	wait $first || fail "$(cat one)"
	in_folder "$odd" annals call health >got
	json_is got .ok true
}
check 'two programs at once create it, in a long and odd path' starts_once

is_tuned() {
	psql -XAt "$(in_folder "$odd" annals-index db url)" -c "SELECT current_user,
		current_setting('data_checksums'), current_setting('jit'),
		current_setting('default_toast_compression'),
		current_setting('listen_addresses')" >got
	same 'annals_reader|on|off|lz4|' "$(cat got)"
	same 700 "$(stat -L -c %a "$odd/postgres")"
}
check 'db url reaches it as the reader, and it is private' is_tuned

link_comes_back() {
	link=$(in_folder "$odd" annals-index db url | sed 's/.*host=\([^&]*\).*/\1/')
	[ -L "$link" ]
	rm "$link"
	in_folder "$odd" annals health
}
check 'its link in /tmp is made again' link_comes_back

restarts() {
	in_folder "$odd" annals-index db stop
	in_folder "$odd" annals-index db stop
	fails 1 'is stopped' in_folder "$odd" annals-index db status
	in_folder "$odd" annals health
	in_folder "$odd" annals-index db status
}
check 'annals starts a stopped database' restarts

recovers() {
	in_folder "$odd" annals-index history build --git-dir repo
	pid=$(head -n 1 "$odd/postgres/data/postmaster.pid")
	kill -9 "$pid"
	eventually in_folder "$odd" annals health
	in_folder "$odd" annals-index history verify --git-dir repo --heads
}
check 'it recovers after kill -9' recovers

broken_start() {
	in_folder "$odd" annals-index db stop
	echo 'no_such_setting = 1' >>"$odd/postgres/data/postgresql.conf"
	fails 1 'could not start the database: configuration file' \
		in_folder "$odd" annals health
}
check 'a failed start gives the reason' broken_start

out_of_reach() {
	mkdir -m 700 closed
	in_folder "$closed" annals-index db url >got 2>err
	has err "there was no database in \"$closed\", so this is a new one"
	same 700 "$(stat -c %a closed)"
	in_folder "$closed" annals health
	[ "$(id -u)" -ne 0 ] || readlink "$closed/postgres" | grep -q ^/var/lib/annals/
}
check 'a folder that others cannot enter stays so' out_of_reach

as_nobody() {
	in_folder "$scratch/home/data" HOME="$scratch/home" \
		setpriv --reuid nobody --regid nogroup --clear-groups "$@"
}

ordinary_user() {
	install -d -o nobody home
	cp "$build/bin/annals" "$build/bin/annals-index" home
	trap 'as_nobody home/annals-index db stop' EXIT
	as_nobody home/annals-index init
	as_nobody home/annals health
	same nobody "$(stat -c %U home/data/postgres/data)"
}
# For anyone else, the checks above have shown it.
[ "$(id -u)" -ne 0 ] || check 'it works for an ordinary user' ordinary_user

check 'missing programs are named' fails 1 'ANNALS_POSTGRES_BIN "/absent" holds no' \
	in_folder other ANNALS_POSTGRES_BIN=/absent annals-index init

unreachable() {
	export ANNALS_DATABASE_URL="postgresql://me:secret@/db?host=$scratch"
	fails 1 'could not connect to the database' annals health
	fails 1 'Check ANNALS_DATABASE_URL' annals-index status
	lacks err secret
	export ANNALS_DATABASE_URL='postgresql://me:secret@[host'
	fails 1 'ANNALS_DATABASE_URL is not' annals-index status
	lacks err secret
}
check 'a bad or stopped ANNALS_DATABASE_URL is explained, without its password' unreachable

reader_only_reads() {
	for statement in 'DELETE FROM migrations' 'CREATE TABLE annals.t ()' \
		'CREATE TABLE public.t ()' 'CREATE TEMP TABLE t ()' \
		'TABLE annals_private.history_source'; do
		fails 1 'permission denied' reader_sql "BEGIN READ WRITE; $statement"
	done
	sql 'SET ROLE annals_writer; CREATE TABLE annals_store.later AS SELECT 7'
	same 7 "$(reader_sql 'TABLE later')"
	sql 'DROP TABLE later'
}
check 'the reader reads later tables, and writes nothing' reader_only_reads

# annals_until has only copies, for a server that offers no SQL.
everything_has_a_comment() {
	same '' "$(sql "SELECT c.relname, a.attname
		FROM pg_class c JOIN pg_attribute a ON attrelid = c.oid AND attnum > 0
		WHERE relnamespace::regnamespace::text LIKE 'annals%' AND relnamespace <> 'annals_until'::regnamespace
		AND relkind IN ('r', 'p', 'v') AND NOT relispartition AND NOT attisdropped
		AND (obj_description(c.oid) IS NULL OR col_description(c.oid, attnum) IS NULL)")"
}
check 'every table, view and column has a comment' everything_has_a_comment

schema_versions() {
	fails 1 'has not been set up' \
		env ANNALS_DATABASE_URL="postgresql:///postgres?$cluster_options" annals health
	new_database
	annals-index init
	sql 'TABLE migrations' >before
	annals-index init
	sql 'TABLE migrations' | diff -u before -
	sql "INSERT INTO migrations VALUES (999, 'later')"
	fails 1 'schema is newer than this program knows: it has had later' annals health
	has err 'hint: Upgrade Annals'
	fails 1 'schema is newer' annals-index init
	fails 1 'schema is newer' annals serve --stdio
	sql 'DELETE FROM migrations WHERE version > 1'
	fails 1 'schema is older' annals health
}
check 'init can be repeated, and another schema is refused' schema_versions

edited_migration() {
	new_database
	annals-index init
	sql "SELECT digest || '  ' || name FROM migrations ORDER BY version" >got
	(cd "$root" && sha256sum schema/[0-9]*) | diff -u - got
	sql "UPDATE migrations SET digest = reverse(digest) WHERE version = 3"
	fails 1 'schema/003_mail.sql is not the one that the database has had' annals health
	fails 1 'needs a new migration' annals-index init
}
check 'a migration that was edited since the database had it is refused' edited_migration

holds_lock() {
	[ "$(sql "SELECT count(*) FROM pg_locks JOIN pg_database d ON d.oid = database
		WHERE locktype = 'advisory' AND datname = current_database()")" = "$1" ]
}

two_writers() {
	. "$root/tests/server.sh"
	block_history
	annals-index history build --git-dir repo &
	first=$!
	eventually holds_lock 1
	fails 1 'another annals-index is writing the history' \
		annals-index history build --git-dir repo
	kill -9 $first
	eventually holds_lock 0
	unblock_history
	annals-index history build --git-dir repo
}
check 'a second writer is told, and a killed one lets go' two_writers
