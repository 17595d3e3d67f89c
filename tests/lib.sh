# shellcheck shell=sh
# What every test of tests/e2e begins with:
#
#	. "$(dirname "$0")/../lib.sh"
#
#	counts_lines() {
#		annals call search '{"query": "x"}' >got
#		json_is got .total_lines 3
#	}
#	check 'search counts every line' counts_lines
#
# The script then runs in a scratch folder, with the built programs on its PATH
# and an empty database of its own. The output is TAP.
#
#	$root		the project
#	$scratch	the scratch folder; ANNALS_TEST_KEEP=1 keeps it
#
# Any command that fails makes the test fail, also inside "$(...)", in a pipeline
# or in the background. So this passes only if the search works and finds nothing:
#
#	same '' "$(annals search absent)"
#
# Run a command that must fail with "fails", and add "|| true" to one that may.
# The shell overlooks a failure only where it tests the status: after "if",
# "while" or "!", and before "&&" or "||". scripts/lint looks for such slips.

# Tests are POSIX shell, but of the shells only bash reports every failure.
[ -n "${BASH_VERSION:-}" ] || exec bash --posix "$0" "$@"
# shellcheck disable=SC3040,SC3041
set -euE -o pipefail +o braceexpand

root=$(cd "$(dirname "$0")/../.." && pwd)
build=${ANNALS_TEST_BUILD:-$root/build}
shared_cluster=${ANNALS_TEST_CLUSTER:-}
keep_scratch=${ANNALS_TEST_KEEP:-}
checks=0
failures=0
databases=0
exit_commands=

# A subshell's exit status is often lost, so each failure is written to $failed.
# shellcheck disable=SC3028,SC3047
watch_commands() {
	set -e
	trap 'echo "${BASH_SOURCE##*/}:$LINENO: status $? from: $BASH_COMMAND" >>"$failed"' ERR
}

# shellcheck disable=SC3047
ignore_commands() {
	set +e
	trap - ERR
}

# report NAME: prints the next line of TAP, by what $failed holds, and empties it.
report() {
	checks=$((checks + 1))
	if [ -s "$failed" ]; then
		failures=$((failures + 1))
		echo "not ok $checks - $1"
		sed 's/^/#   /' "$failed"
		: >"$failed"
	else
		echo "ok $checks - $1"
	fi
}

# check NAME COMMAND...
# Runs COMMAND, usually a function, in a subshell. Its output is shown only if it
# fails.
check() {
	check_name=$1
	shift
	[ ! -s "$failed" ] || report "the commands before: $check_name"
	ignore_commands
	(
		watch_commands
		"$@"
	) >"$scratch/.check" 2>&1 </dev/null
	check_status=$?
	if [ "$check_status" -ne 0 ] || [ -s "$failed" ]; then
		tail -n 60 "$scratch/.check" >>"$failed"
		echo "exit status $check_status" >>"$failed"
	fi
	watch_commands
	report "$check_name"
}

# skip NAME REASON
skip() {
	checks=$((checks + 1))
	echo "ok $checks - $1 # SKIP $2"
}

# fail MESSAGE
fail() {
	printf '%s\n' "$*" >&2
	echo 'an assertion failed' >>"$failed"
	exit 1
}

# same WANT GOT: two strings are equal. For files, use "diff -u want got".
same() {
	[ "$1" = "$2" ] || fail "$(printf 'want: %s\n got: %s' "$1" "$2")"
}

# has FILE TEXT, lacks FILE TEXT
has() {
	grep -qaF -e "$2" "$1" || fail "no \"$2\" in $1: $(head -c 2000 "$1")"
}

lacks() {
	[ -f "$1" ] || fail "no file $1"
	! grep -aF -e "$2" "$1" || fail "\"$2\" is in $1"
}

# json_is FILE FILTER WANT: "jq -cr FILTER" prints WANT. FILE may be "-", and
# must not be empty.
json_is() {
	json_got=$(jq -ncr "input, inputs | ($2)" "$1") || fail "jq could not run $2 on $1"
	[ "$json_got" = "$3" ] ||
		fail "$(printf '%s\nwant: %s\n got: %s' "$2" "$3" "$json_got")"
}

# fails STATUS TEXT COMMAND...
# COMMAND exits with STATUS and says TEXT. Leaves the files "out" and "err".
fails() {
	fails_want=$1
	fails_text=$2
	shift 2
	fails_got=0
	failed=/dev/null
	"$@" >out 2>err || fails_got=$?
	failed=$scratch/.failed
	[ "$fails_got" -eq "$fails_want" ] ||
		fail "$* exited with $fails_got, not $fails_want: $(cat err)"
	has err "$fails_text"
}

# eventually COMMAND...: repeats it until it succeeds, for up to a minute.
eventually() {
	eventually_deadline=$(($(date +%s) + 60))
	until "$@"; do
		[ "$(date +%s)" -lt "$eventually_deadline" ] ||
			fail "gave up waiting for: $*"
		sleep 0.05
	done
}

# sql STATEMENT, reader_sql STATEMENT
# Prints the rows, with | between columns, as a superuser or as the reader.
sql() {
	PGOPTIONS='-c search_path=annals,annals_store,annals_private' \
		psql -XAtq -v ON_ERROR_STOP=1 -c "$1" "$ANNALS_DATABASE_URL"
}

reader_sql() {
	psql -XAtq -v ON_ERROR_STOP=1 -c "$1" "$(annals-index db url)"
}

# use_database NAME
# From now on the programs use this test's database NAME, which annals-index
# creates on first use. A test starts in "main", which exists already.
use_database() {
	ANNALS_DATABASE_URL="postgresql:///${test_id}_$1?$cluster_options"
	export ANNALS_DATABASE_URL
}

# use_migrated_database NAME: the same, but makes it now. A copy takes a seventh of
# the time of the migrations. TEMPLATE leaves out the database's own grants and
# settings, so those are copied too.
use_migrated_database() {
	psql -Xq -v ON_ERROR_STOP=1 -v name="${test_id}_$1" "postgresql:///postgres?$cluster_options" <<-'EOF'
		CREATE DATABASE :"name" TEMPLATE migrated STRATEGY FILE_COPY;
		WITH original AS (SELECT oid, datacl FROM pg_database WHERE datname = 'migrated'),
		copy AS (UPDATE pg_database d SET datacl = original.datacl FROM original
		          WHERE datname = :'name' RETURNING d.oid)
		INSERT INTO pg_db_role_setting SELECT copy.oid, setrole, setconfig
		  FROM copy, original JOIN pg_db_role_setting ON setdatabase = original.oid;
	EOF
	use_database "$1"
}

# new_database: switches to an empty one. Within a check, it lasts to its end.
new_database() {
	databases=$((databases + 1))
	use_migrated_database "fresh_${checks}_$databases"
}

# at_exit COMMAND: runs it when the test ends. Call it outside any check.
at_exit() {
	exit_commands="$1; $exit_commands"
}

# libgit2 1.5 leaks PCRE2's match data whenever it makes a remote, or reads a
# repository's extensions.
allow_libgit2_leak() {
	echo leak:libpcre2-8.so >>"$scratch/.leaks"
}

finish() {
	finish_status=$?
	ignore_commands
	[ "$finish_status" -eq 0 ] || echo "exit status $finish_status" >>"$failed"
	[ ! -s "$failed" ] || report 'the script runs to its end'
	cd "$scratch" && eval "$exit_commands"
	ANNALS_DATA_DIR=$scratch/data annals daemon stop
	# A sanitizer's report counts even where a test expected the program to fail.
	find "$scratch/.sanitizer" -type f -exec cat {} + >"$failed"
	[ ! -s "$failed" ] || report 'no sanitizer reports'
	[ -n "$shared_cluster" ] || test_cluster_stop "$scratch/.cluster"
	cd /
	if [ -n "$keep_scratch" ]; then
		echo "# kept $scratch"
	else
		rm -rf "$scratch"
	fi
	echo "1..$checks"
	exit $((failures > 0))
}

# shellcheck source=tests/environment.sh
. "$root/tests/environment.sh"
scratch=$(make_scratch)
test_id=$(basename "$scratch" | tr -c 'A-Za-z0-9\n' _)
failed=$scratch/.failed
mkdir -m 1777 "$scratch/.sanitizer"
isolate "$build" "$scratch"
export ASAN_OPTIONS="exitcode=99:log_path=$scratch/.sanitizer/report"
export TSAN_OPTIONS="$ASAN_OPTIONS"
# OpenSSL never frees the state of a thread that ends as the process does.
echo leak:libcrypto.so >"$scratch/.leaks"
export LSAN_OPTIONS="suppressions=$scratch/.leaks:print_suppressions=0"
watch_commands
trap finish EXIT
trap 'exit 130' INT TERM
cd "$scratch"
cluster_options=${shared_cluster:-$(test_cluster_start "$scratch/.cluster")}
use_migrated_database main

# pg_dump refuses a newer server, so these two are the server's own.
pg_dump() {
	command "${ANNALS_POSTGRES_BIN:+$ANNALS_POSTGRES_BIN/}pg_dump" "$@"
}

pg_restore() {
	command "${ANNALS_POSTGRES_BIN:+$ANNALS_POSTGRES_BIN/}pg_restore" "$@"
}
