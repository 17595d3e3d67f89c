#!/bin/sh
# The embedded database as an operator runs it: in the foreground, shared with
# a second user, and moved to another version of PostgreSQL.
. "$(dirname "$0")/../lib.sh"

unset ANNALS_DATABASE_URL
# shellcheck disable=SC2016 # expanded at the end
at_exit 'test_cluster_stop "$scratch/data"; test_cluster_stop "$scratch/moved"'
"$root/data/sample/make" sample >/dev/null
annals-index -q history build --git-dir sample/repo.git
annals-index -q mail import --list larder-dev sample/list.mbox
annals-index -q link

sockets="$scratch/run, \"here\""
mkdir -m 777 "$sockets"
ln -s "$sockets" run

refuses_to_run() {
	fails 2 'go together' annals-index db run --reader nobody
	fails 1 'there is no user "no-one"' annals-index db run --reader no-one --socket-dir run
	fails 1 'there is no folder' annals-index db run --reader nobody --socket-dir absent
	annals-index db status
}
check 'db run checks its flags before it stops a running server' refuses_to_run

annals-index db run --reader nobody --socket-dir "$sockets" 2>service.log &
service=$!
eventually pg_isready -q -h "$scratch/run"

takes_over() {
	annals-index db status >got 2>&1
	has got "as process $service."
	has service.log 'ready to accept connections'
	annals-index history verify --git-dir sample/repo.git --heads
	annals search MAX_LOAD_PERCENT >got
	has got src/store.c
}
check 'db run becomes the server, and its own user works as before' takes_over

# connect USER ROLE
connect() {
	setpriv --reuid "$1" --regid nogroup --clear-groups \
		psql -XAt -h "$scratch/run" -U "$2" -c 'SELECT current_user' annals
}

admits_one_reader() {
	same annals_reader "$(connect nobody annals_reader)"
	fails 2 'Peer authentication failed' connect nobody postgres
	fails 2 'Peer authentication failed' connect nobody annals_writer
	fails 2 'Peer authentication failed' connect daemon annals_reader
}
check 'the shared socket admits no role that is not mapped' fails 2 'Peer authentication failed' \
	psql -X -h "$scratch/run" -U annals_writer -c '' annals
# Only root can be other users.
[ "$(id -u)" -ne 0 ] ||
	check 'it admits the one user, and only as the reader' admits_one_reader

kill -INT $service
stopped=0
wait $service || stopped=$?
check 'SIGINT stops it cleanly' same 0 $stopped

url_for_backups() {
	url=$(annals-index db url --writer)
	psql -Xq "$url" -c "INSERT INTO annals_store.migrations VALUES (999, 'later')"
	fails 1 'schema is newer' annals-index db url
	same "$url" "$(annals-index db url --writer)"
	psql -Xq "$url" -c 'DELETE FROM annals_store.migrations WHERE version = 999'

	ANNALS_DATABASE_URL='postgresql://me:secret@db.example.org/annals' \
		annals-index db url --writer >got
	has got user=me
	lacks got secret
}
check 'db url --writer can write, whatever the schema, and shows no password' url_for_backups

notices_another_major() {
	annals-index db stop
	mark=data/postgres/data/PG_VERSION
	cp $mark major
	trap 'cat major >$mark' EXIT
	echo 11 >$mark
	fails 1 'was made by PostgreSQL 11, but' annals health
	has err "Install PostgreSQL 11's server"
	fails 1 'was made by PostgreSQL 11, but' annals-index db run
}
check 'a data folder of a missing major version is explained' notices_another_major

# The steps of docs/backup.md.
moves_to_18() {
	annals why src/store.c:7 >want
	pg_dump -Fc -f annals.dump "$(annals-index db url --writer)"
	ANNALS_POSTGRES_BIN=$ANNALS_TEST_POSTGRES_18 annals-index db status >got 2>&1
	has got 'To move it to 18'

	export ANNALS_POSTGRES_BIN="$ANNALS_TEST_POSTGRES_18" ANNALS_DATA_DIR="$scratch/moved"
	annals-index init
	url=$(annals-index db url --writer)
	psql -Xq "$url" -c 'DROP SCHEMA annals, annals_store, annals_private, annals_until CASCADE'
	pg_restore --no-acl --single-transaction -d "$url" annals.dump
	annals-index init
	same 18 "$(cat moved/postgres/data/PG_VERSION)"
	annals why src/store.c:7 | diff -u want -
	annals serve --validate
}
# conda-forge's PostgreSQL says nothing to systemd.
tells_systemd() {
	export ANNALS_POSTGRES_BIN="$ANNALS_TEST_POSTGRES_18" ANNALS_DATA_DIR="$scratch/moved"
	"$root/tests/mocks/systemd.py" notify pg_isready -h "$scratch/run" >told &
	manager=$!
	eventually test -S notify
	NOTIFY_SOCKET=$scratch/notify annals-index db run --reader nobody --socket-dir "$sockets" &
	service=$!
	wait $manager
	has told 'accepting connections'
	annals-index db stop
	wait $service
}

if [ -z "${ANNALS_TEST_POSTGRES_18:-}" ]; then
	skip 'a dump moves it to PostgreSQL 18' 'there is no PostgreSQL 18'
elif [ "$(cat data/postgres/data/PG_VERSION)" -lt 18 ]; then
	check 'a dump moves it to PostgreSQL 18' moves_to_18
	check 'db run tells systemd once that takes connections' tells_systemd
fi
