#!/bin/sh
# A dump keeps everything: restored, it answers the same and can be written on.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/server.sh"
. "$root/tests/repo.sh"
. "$root/tests/mail.sh"

load_sample

# add_commit NAME
add_commit() {
	git -C clone pull -q
	echo "int $1;" >>clone/src/store.c
	git -C clone commit -qam "Add $1"
	git -C clone push -q
}

# So that the dump holds the rows of a sync too.
git clone -q sample/repo.git clone
add_commit before_the_dump
annals-index -q history sync
annals-index -q link

# All but the two that tell of the server itself.
jq -r 'del(.health, .explain_query) | to_entries[] | "\(.key) \(.value | tojson)"' \
	"$root/tests/mcp/calls.json" >calls

answers() {
	start_stdio
	ask_all <calls >answered
	stop_stdio
	lacks answered '{"error":'
	jq -c 'del(.. | .estimated_rows?, .synced_at?)' answered
}

# The rows, and the rights, which "init" has to grant again.
everything() {
	pg_dump "$ANNALS_DATABASE_URL" | sed -n '/^COPY /,/^\\\.$/p; /^GRANT /p; /^REVOKE /p' | sort
}

go_on() {
	annals-index history sync >out
	has out '1 new commit.'
	annals-index -q mail import --list larder-dev more.mbox
	annals-index -q link
	annals-index -q history verify --heads --sample 9
	answers
}

answers >dumped
everything >dumped.sql
pg_dump -Fc -f annals.dump "$ANNALS_DATABASE_URL"

add_commit after_the_dump
mbox_entry afterwards 2024-06-01 grow-v1 >more.mbox
go_on >gone_on

sql "CREATE DATABASE \"${test_id}_restored\" TEMPLATE template0"
use_database restored

restores() {
	pg_restore --no-acl --single-transaction -d "$ANNALS_DATABASE_URL" annals.dump
	annals-index -q init
	everything | diff -u dumped.sql -
	answers | diff -u dumped -
}
check 'a restored dump has every row and right, and every tool answers the same' restores

goes_on() {
	go_on >got
	diff -u gone_on got
	annals-index -q history build
	same 1 "$(sql 'SELECT count(*) FROM history_generation')"
}
check 'syncs, imports, links and builds go on from it' goes_on

# by_the_book HEADING: runs the commands of that section of docs/backup.md.
by_the_book() {
	sed -n "/^## $1/,/^\`\`\`\$/p" "$root/docs/backup.md" | sed '1,/^```sh/d; $d' >commands
	PATH=${ANNALS_POSTGRES_BIN:+$ANNALS_POSTGRES_BIN:}$PATH sh commands
}

follows_the_docs() {
	everything >before.sql
	by_the_book 'Backing up'
	same 600 "$(stat -c %a annals.dump)"
	by_the_book Restoring
	everything | diff -u before.sql -

	truncate -s -100 annals.dump
	! by_the_book Restoring || fail 'A cut dump was restored.'
	everything | diff -u before.sql -
}
check "the docs' commands keep the dump private, and drop nothing for a cut one" follows_the_docs
