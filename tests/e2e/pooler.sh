#!/bin/sh
# Both programs behind the real PgBouncer.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/server.sh"
. "$root/tests/repo.sh"

load_sample
database=$(sql 'SELECT current_database()')
cluster=$(annals-index db url | sed 's/.*host=\([^&]*\).*/\1/')
to="host=$cluster dbname=$database"

# It refuses to run as root, and only the cluster's owner reaches the cluster.
mkdir -m 777 pooler
printf '"%s" ""\n' postgres annals_reader >pooler/users
cat >pooler/ini <<END
[databases]
shared = $to pool_mode=transaction
kept = $to pool_mode=session
scarce = $to pool_mode=session pool_size=1
[pgbouncer]
unix_socket_dir = $scratch/pooler
auth_type = trust
auth_file = $scratch/pooler/users
admin_users = postgres
END
chmod 644 pooler/*
as_owner=
[ "$(id -u)" -ne 0 ] || as_owner="--user=$(stat -c %U "$cluster/")"
PATH=$PATH:/usr/sbin pgbouncer ${as_owner:+"$as_owner"} pooler/ini 2>pooler.log &
at_exit "kill $!"
eventually test -S pooler/.s.PGSQL.6432

# pooled POOL: the URL that reaches it.
pooled() {
	echo "postgresql://postgres@/$1?host=$scratch/pooler&port=6432"
}

tell_pooler() {
	psql -Xq -v ON_ERROR_STOP=1 -c "$1" "$(pooled pgbouncer)"
}

open_two_sessions() {
	psql -Xq -c BEGIN -c "\\! psql -XAtc 'SELECT 1' '$1'" -c COMMIT "$1"
}

indexer_refuses() {
	fails 1 'a pooler that does not keep a session' env ANNALS_DATABASE_URL="$(pooled shared)" \
		annals-index mail import --list larder-dev sample/list.mbox
	has err 'session mode'
	same 0 "$(sql "SELECT count(*) FROM pg_locks JOIN pg_database d ON d.oid = database
		WHERE locktype = 'advisory' AND datname = current_database()")"
	same postgres "$(psql -XAt -c 'SELECT current_user' "$(pooled shared)")"
}
check 'the indexer names transaction mode as the cause, and leaves no lock or role' indexer_refuses

in_turn() {
	tell_pooler 'SET server_round_robin = 1'
	open_two_sessions "$(pooled shared)"
	indexer_refuses
}
check 'also where the sessions are lent in turn' in_turn

indexer_works() {
	for pool in kept scarce; do
		ANNALS_DATABASE_URL=$(pooled $pool) annals-index mail import --list $pool sample/list.mbox
		same 23 "$(sql "SELECT count(*) FROM messages WHERE '$pool' = ANY (lists)")"
	done
}
check 'in session mode it works, even with a pool of one' indexer_works

# Each call twice, since a statement is prepared at its second use.
answers() {
	start_stdio
	jq -r 'del(.health, .explain_query, .get_ontology, .describe_table) | to_entries[] |
		"\(.key) \(.value | tojson)" | ., .' "$root/tests/mcp/calls.json" | ask_all
	stop_stdio
}

reader_works() {
	answers >want
	lacks want '{"error":'
	ANNALS_DATABASE_URL=$(pooled shared)
	open_two_sessions "$(annals-index db url)"
	answers >got
	diff -u want got
	fails 1 'needs a session of its own' annals serve --validate --until 2023-03-20
}
check 'in transaction mode annals gives the same answers' reader_works

reader_explains() {
	sql "ALTER ROLE annals_reader IN DATABASE \"$database\" RESET search_path"
	tell_pooler RECONNECT
	fails 1 'behind a pooler that does not keep a session' \
		env ANNALS_DATABASE_URL="$(pooled shared)" annals list-threads
	has err 'ALTER ROLE annals_reader SET search_path'
}
check 'or says which setting its role lacks' reader_explains
