#!/bin/sh
# The daemon changes nothing but a command's speed, and leaves when it should.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/server.sh"

"$root/data/sample/make" sample >/dev/null
git clone -q sample/repo.git work
odd=$(printf 'caf\351.txt')
printf 'larder\r\n\033[1m \377 \342\200\256 \303\251\n' >"work/$odd"
seq 50000 >work/long
git -C work add .
git -C work commit -qm 'Add odd bytes'
git -C work push -q
load_sample
tip=$(git -C work rev-parse HEAD)
ANNALS_DAEMON=false annals search MAX_LOAD_PERCENT >want
export ANNALS_DAEMON=true

# Only a process that works in "/" gets through by this URL, as the daemon does.
# So a command that has it and succeeds was answered by the daemon.
daemon_url=$(echo "$ANNALS_DATABASE_URL" | sed 's|host=|host=/proc/self/cwd|')

# Prints the process of each daemon of the data folder.
daemons() {
	for pid in $(pgrep -fx 'annals daemon run' || true); do
		if grep -qsxzF "ANNALS_DATA_DIR=$ANNALS_DATA_DIR" "/proc/$pid/environ"; then
			echo "$pid"
		fi
	done
}

daemons_are() {
	[ "$(daemons | wc -l)" -eq "$1" ]
}

# answers [SETTING=VALUE]...: the search gives its lines once, and nothing else.
answers() {
	env "$@" annals search MAX_LOAD_PERCENT >got 2>&1
	diff -u "$scratch/want" got
}

# start_daemon [SETTING=VALUE]...: sets $daemon to the only one.
start_daemon() {
	annals daemon stop
	answers "$@"
	eventually daemons_are 1
	daemon=$(daemons)
}

# alike COMMAND...: the same output, errors and status with and without.
alike() {
	without=0 with=0
	ANNALS_DAEMON=false "$@" >without.out 2>without.err || without=$?
	ANNALS_DATABASE_URL=$daemon_url "$@" >with.out 2>with.err || with=$?
	[ -s without.out ] || [ -s without.err ]
	sed -i 's/"elapsed_ms":[0-9.]*//' without.out with.out
	diff -au without.err with.err
	diff -au without.out with.out
	same "$without" "$with"
}

every_kind() {
	fails 1 'could not connect' env ANNALS_DAEMON=false \
		ANNALS_DATABASE_URL="$daemon_url" annals search larder
	alike annals search larder --context 1 --color always
	alike annals search tombstone --history all --json
	alike annals search larder src --limit 99999
	alike annals read-file long
	same 50000 "$(wc -l <with.out)"
	alike annals read-file "$odd"
	cmp "work/$odd" with.out
	alike annals read-file "$odd" --json
	alike annals blame src/store.c
	alike annals get-commit "$tip"
	alike annals search-threads mutex --json
	alike annals get-thread --thread-id 1
	alike annals grep 'grep -rn larder . | head -40'
	alike annals call read_file '{"path": "long"}'
	alike annals read-file absent.c
	same 1 "$with"
	alike annals search x --history all --context 1
	same 2 "$with"
	daemons_are 1
}
check 'results, odd bytes, notes and failures are the same' every_kind

surroundings() {
	alike sh -c 'cd work/src && annals why store.c:20'
	same 0 "$with"
	alike sh -c 'git -C work show v1.0.1 | annals review-patch'
	same 0 "$with"
	alike bash -c 'set -o pipefail; annals read-file long | head -1'
	same 1 "$(cat with.out)"
	alike env TERM=xterm ANNALS_PAGER='sed s/^/paged:/' \
		script -qec 'annals search MAX_LOAD_PERCENT' /dev/null
	has with.out "paged:$(printf '\033')[35m"
}
check 'so are a work tree, standard input, a closed pipe and a pager' surroundings

holds_nothing() {
	annals daemon stop
	url="$ANNALS_DATABASE_URL&password=sesame"
	got=$(ANNALS_READER_DATABASE_URL=$url annals search MAX_LOAD_PERCENT 2>&1 7>held)
	same "$(cat want)" "$got"
	daemon=$(daemons)
	same / "$(readlink "/proc/$daemon/cwd")"
	same "$daemon ?" "$(ps -o sid=,tty= -p "$daemon" | xargs)"
	readlink "/proc/$daemon/fd"/* >open || has open socket:
	same 2 "$(grep -cx /dev/null open)"
	lacks open pipe:
	lacks open "$scratch"
	cat "/proc/$daemon/cmdline" /proc/net/unix >public
	lacks public sesame
	lacks public "$(ls data/daemon)"
}
check 'it holds nothing of the first command, and shows no secret' holds_nothing

starts_once() {
	annals daemon stop
	for i in 1 2 3 4; do
		ANNALS_DATABASE_URL=$daemon_url annals search MAX_LOAD_PERCENT >"got$i" &
	done
	wait
	for i in 1 2 3 4; do
		diff -u want "got$i"
	done
	daemons_are 1
}
check 'first commands at once start one' starts_once

turned_off() {
	annals daemon stop
	answers ANNALS_DAEMON=false
	answers PGSSLROOTCERT=root.crt
	answers ANNALS_DATABASE_URL="$ANNALS_DATABASE_URL&sslrootcert=root.crt"
	daemons_are 0
}
check 'the setting turns it off, and so does a relative certificate' turned_off

sees_changes() {
	new_database
	git clone -q work moving
	annals-index -q history build --git-dir moving
	start_daemon
	echo 'after a sync' >moving/new
	git -C moving add .
	git -C moving commit -qm 'Add a file'
	annals-index -q history sync
	same 'new:1:after a sync' "$(annals search 'after a')"
	echo 'after a build' >moving/new
	git -C moving commit -qa --amend --no-edit
	annals-index -q history build --git-dir moving
	same 'new:1:after a build' "$(annals search 'after a')"
	same "$daemon" "$(daemons)"

	sql 'UPDATE migrations SET version = 999 WHERE version = 1'
	fails 1 'newer than this program' annals search larder
	eventually daemons_are 0
}
check 'it sees a sync, a new build and a newer schema' sees_changes

# gets_its_own COMMAND...: that is not answered by a daemon that was there.
gets_its_own() {
	daemons >before
	"$@"
	daemons >after
	grep -qvxFf before after || fail "no new daemon for: $*"
}

other_settings() {
	start_daemon
	mkdir copy
	cp "$build/bin/annals" copy
	gets_its_own answers PATH="$scratch/copy:$PATH"
	cp --remove-destination "$build/bin/annals" copy
	gets_its_own answers PATH="$scratch/copy:$PATH"
	gets_its_own answers PGOPTIONS='-c work_mem=5MB'
	for megabytes in 100 200; do
		echo "ANNALS_CACHE_MB=$megabytes" >settings
		gets_its_own answers ANNALS_CONFIG=settings
	done
	for word in one three; do
		printf '[rule]\ncontent = %s\n' "$word" >masks
		gets_its_own answers ANNALS_MASK_RULES=masks
	done
	ANNALS_MASK_RULES=masks annals query "SELECT 'one three'" >got
	has got 'one ***'
	daemons_are 3

	new_database
	annals-index -q init
	fails 1 'no history is loaded' annals search larder
}
check 'another build or setting gets another, and there are at most three' other_settings

interrupted() {
	start_daemon
	block_history
	env --default-signal=INT annals search larder &
	blocked_calls 1
	kill -INT $!
	blocked_calls 0
	unblock_history
	answers
	same "$daemon" "$(daemons)"
}
check 'Ctrl-C ends the work' interrupted

killed_at_work() {
	start_daemon
	block_history
	answers &
	command=$!
	blocked_calls 1
	kill -KILL "$daemon"
	unblock_history
	wait "$command"
	answers
	daemons_are 1
}
check 'if it is killed at work, the command answers, once' killed_at_work

hangs() {
	start_daemon
	kill -STOP "$daemon"
	answers
	eventually has_exited "$daemon"
}
check 'if it hangs, the command answers and ends it' hangs

leaves() {
	start_daemon
	rm data/daemon/*
	eventually has_exited "$daemon"

	ANNALS_DATA_DIR=$scratch/$(printf '%0200d' 0)
	start_daemon
	rm -r "$ANNALS_DATA_DIR"
	eventually has_exited "$daemon"

	answers ANNALS_DAEMON_IDLE_SECONDS=1 ANNALS_DATABASE_URL="$daemon_url"
	eventually daemons_are 0
	rmdir "$ANNALS_DATA_DIR/daemon"
}
check 'it leaves without its socket or folder, and when idle' leaves

lets_go() {
	new_database
	annals-index -q history build --git-dir work
	start_daemon
	name=$(sql 'SELECT current_database()')
	use_database main
	sql "DROP DATABASE \"$name\""
	same "$daemon" "$(daemons)"
	annals-index -q db stop
	eventually has_exited "$daemon"
	same 1 "$(sql 'SELECT 1')"
}
check 'its database can be dropped, and "db stop" ends it' lets_go

at_exit 'test_cluster_stop embedded'

stays_stopped() {
	unset ANNALS_DATABASE_URL
	export ANNALS_DATA_DIR="$scratch/embedded"
	fails 1 'there is no database in' annals search larder
	[ ! -e embedded ]
	annals-index -q history build --git-dir work
	start_daemon
	annals-index -q db stop
	daemons_are 0
	fails 1 'is stopped' annals-index db status

	# It is the command that starts the database, after the daemon has left.
	answers
	eventually daemons_are 0
}
check 'it does not start the embedded database' stays_stopped

open_folder() {
	start_daemon ANNALS_DATABASE_URL="$daemon_url"
	same 700 "$(stat -c %a data/daemon)"
	trap 'chmod 700 data/daemon' EXIT
	chmod 750 data/daemon
	fails 1 'could not connect' env ANNALS_DATABASE_URL="$daemon_url" annals search larder
	answers
	same "$daemon" "$(daemons)"
}
check 'a folder that is open to others is not used' open_folder

peer() {
	python3 "$root/tests/mocks/daemon_peer.py" "$@"
}

# The stranger's socket takes the place of the daemon's.
strangers_socket() {
	start_daemon
	: >heard
	peer listen nobody data/daemon/* >heard &
	eventually grep -q listening heard
	answers
	wait $!
	has heard 'got 0 bytes'
}

# Of a command's own request, only the sender differs.
strangers_request() {
	start_daemon
	socket=$(echo data/daemon/*)
	: >heard
	peer listen root "$socket" >heard &
	eventually grep -q listening heard
	answers
	wait $!
	start_daemon
	trap 'chmod 700 data/daemon' EXIT
	chmod 777 data/daemon "$socket"
	same answered "$(peer ask root "$socket")"
	same refused "$(peer ask nobody "$socket")"
}

# Only root can act as another user.
if [ "$(id -u)" -eq 0 ]; then
	check "a command tells another user's process nothing" strangers_socket
	check "the daemon answers no other user" strangers_request
fi
