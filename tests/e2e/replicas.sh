#!/bin/sh
# Someone else's PostgreSQL: TLS, a password file, no superuser, and a standby.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/server.sh"

postgres_bin=${ANNALS_POSTGRES_BIN:-$(pg_config --bindir)}

# pg PROGRAM ARGUMENT...: PostgreSQL does not run as root.
pg() {
	program=$postgres_bin/$1
	shift
	if [ "$(id -u)" -eq 0 ]; then
		(cd "$scratch/servers" && setpriv --reuid postgres --regid postgres --clear-groups "$program" "$@")
	else
		"$program" "$@"
	fi
}

free_port() {
	python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

start() {
	pg pg_ctl -s -D "$scratch/servers/$1" -l "$scratch/servers/$1.log" start
}

stop() {
	pg pg_ctl -s -D "$scratch/servers/$1" -m "$2" stop
}

admin() {
	psql -XAtq -v ON_ERROR_STOP=1 -h "$scratch/servers" -p "$1" -U postgres -c "$2" postgres
}

mkdir servers
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 \
	-subj /CN=localhost -keyout servers/key -out servers/cert 2>/dev/null
[ "$(id -u)" -ne 0 ] || chown -R postgres servers
primary=$(free_port)
pg initdb -D "$scratch/servers/primary" -U postgres -E UTF8 --locale C --no-sync -A trust >/dev/null
cat >>servers/primary/postgresql.conf <<END
listen_addresses = '127.0.0.1'
port = $primary
unix_socket_directories = '$scratch/servers'
ssl = on
ssl_cert_file = '../cert'
ssl_key_file = '../key'
fsync = off
hot_standby_feedback = on
END
cat >servers/primary/pg_hba.conf <<END
local all postgres trust
local replication postgres trust
hostssl all all 127.0.0.1/32 scram-sha-256
END
at_exit 'stop primary immediate; stop standby immediate 2>/dev/null'
start primary
admin "$primary" "CREATE ROLE annals_writer LOGIN PASSWORD 'pen';
	CREATE ROLE annals_reader LOGIN PASSWORD 'glasses'"
admin "$primary" 'CREATE DATABASE annals OWNER annals_writer'
printf '%s\n' '*:*:*:annals_writer:pen' '*:*:*:annals_reader:glasses' >passwords
chmod 600 passwords
secure="sslmode=verify-full&sslrootcert=$scratch/servers/cert&passfile=$scratch/passwords"
ANNALS_DATABASE_URL="postgresql://annals_writer@localhost:$primary/annals?$secure"

# Both files always name the same edition, so a mix of two states shows.
git init -q -b main repo
commit_edition() {
	echo "edition $1" | tee repo/a >repo/b
	git -C repo add .
	git -C repo commit -qm "Edition $1"
	echo "$(git -C repo rev-parse HEAD) edition $1 edition $1" >>states
}
commit_edition 0

without_superuser() {
	annals-index init 2>err
	has err 'take a superuser'
	annals-index history build --git-dir repo
	annals serve --validate
	annals search edition >got
	has got 'edition 0'
	fails 1 'permission denied' reader_sql 'BEGIN READ WRITE; DELETE FROM annals_store.migrations'
}
check 'without a superuser it works, and says what it could not secure' without_superuser

check 'a certificate for another name is refused' fails 1 'does not match host name' \
	env ANNALS_DATABASE_URL="postgresql://annals_writer@127.0.0.1:$primary/annals?$secure" annals health

sets_password() {
	export ANNALS_READER_DATABASE_URL="postgresql://annals_reader:lens@localhost:$primary/annals?$secure"
	fails 1 'password authentication failed' annals health
	lacks err lens
	fails 1 'password authentication failed' env ANNALS_READER_DATABASE_URL="\
postgresql://annals_reader:lens@/annals?host=$scratch/absent,localhost&port=$primary&$secure" annals health
	ANNALS_DATABASE_URL="postgresql://postgres@/annals?host=$scratch/servers&port=$primary" \
		annals-index init
	annals health
	annals-index db url >got
	lacks got lens
	admin "$primary" "ALTER ROLE annals_reader PASSWORD 'glasses'"
}
check 'init gives the reader the password of its URL' sets_password

pg pg_basebackup -h "$scratch/servers" -p "$primary" -U postgres -D "$scratch/servers/standby" \
	--write-recovery-conf --checkpoint fast --no-sync
standby=$(free_port)
echo "port = $standby" >>servers/standby/postgresql.conf
start standby
export ANNALS_READER_DATABASE_URL="postgresql://annals_reader@localhost:$standby,localhost:$primary/annals?$secure"

# Two clients call without a pause, until stop_calling.
start_calling() {
	rm -f enough
	callers=
	for caller in 1 2; do
		while [ ! -e enough ] && kill -0 "$server"; do
			curl -s --json "$(request search '{"query":"edition"}')" -w '\n' \
				"$url" "$url" "$url" "$url"
		done >answers.$caller &
		callers="$callers $!"
	done
}

stop_calling() {
	touch enough
	# shellcheck disable=SC2086 # a list
	wait $callers
	jq -r '.result | if .isError then .content[0].text else
		.content[0].text | fromjson | [.sha, .lines[].text] | join(" ") end' \
		answers.* | sort -u >seen
}

answered() {
	tail -n 8 answers.1 | grep -q "$1"
}

is_standby() {
	call_works health
	json_is reply '.result.content[0].text | fromjson | .database.standby' "$1"
}

replays() {
	start_server
	is_standby true
	start_calling
	eventually answered 'edition 0'
	commit_edition 1
	annals-index history sync
	eventually answered 'edition 1'
	commit_edition 2
	annals-index history build --git-dir repo --stage
	annals-index history install
	eventually answered 'edition 2'
	stop standby immediate
	commit_edition 3
	annals-index history sync
	eventually answered 'edition 3'
	stop_calling
	sort states | diff -u - seen
	is_standby false
}
check 'no call fails while a standby replays a sync and an install, or goes away' replays

restarts() {
	start_server
	call_works list_files
	stop primary fast
	same 503 "$(get "$base/readyz")"
	same 200 "$(get "$base/healthz")"
	post "$(request list_files)"
	has reply 'could not connect to the database'
	lacks reply "$scratch"
	start primary
	call_works list_files
	same 200 "$(get "$base/readyz")"
	stop primary fast
	start primary
	call_works list_files
}
check 'while PostgreSQL is down calls say so, and then recover' restarts
