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
# The script then runs with "set -eu" in a scratch folder, with the built
# programs on its PATH and an empty database of its own. Outside a check, a
# failing command ends it. The output is TAP.
#
#	$root		the project
#	$scratch	the scratch folder; ANNALS_TEST_KEEP=1 keeps it
set -eu

root=$(cd "$(dirname "$0")/../.." && pwd)
build=${ANNALS_TEST_BUILD:-$root/build}
shared_cluster=${ANNALS_TEST_CLUSTER:-}
keep_scratch=${ANNALS_TEST_KEEP:-}
checks=0
failures=0
databases=0
exit_commands=

# check NAME COMMAND...
# Runs COMMAND, usually a function, in a subshell with "set -e". Its output is
# shown only if it fails. Beware that "set -e" ignores "! COMMAND" and all but
# the last command of a pipeline or an && list: use "fails" and "lacks".
check() {
	check_name=$1
	shift
	checks=$((checks + 1))
	set +e
	(
		set -e
		"$@"
	) >"$scratch/.check" 2>&1 </dev/null
	check_status=$?
	set -e
	if [ "$check_status" -eq 0 ]; then
		echo "ok $checks - $check_name"
	else
		failures=$((failures + 1))
		echo "not ok $checks - $check_name"
		tail -n 60 "$scratch/.check" | sed 's/^/#   /'
	fi
}

# skip NAME REASON
skip() {
	checks=$((checks + 1))
	echo "ok $checks - $1 # SKIP $2"
}

# fail MESSAGE
fail() {
	printf '%s\n' "$*" >&2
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

# json_is FILE FILTER WANT: "jq -cr FILTER" prints WANT. FILE may be "-".
json_is() {
	json_got=$(jq -cr "$2" "$1")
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
	"$@" >out 2>err || fails_got=$?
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
# creates on first use. A test starts in "main".
use_database() {
	ANNALS_DATABASE_URL="postgresql:///${test_id}_$1?$cluster_options"
	export ANNALS_DATABASE_URL
}

# new_database: switches to an empty one. Within a check, it lasts to its end.
new_database() {
	databases=$((databases + 1))
	use_database "fresh_${checks}_$databases"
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

# A sanitizer's report counts even where a test expected the program to fail.
no_sanitizer_report() {
	cat "$scratch"/.sanitizer/*
	return 1
}

finish() {
	finish_status=$?
	set +e
	cd "$scratch" && eval "$exit_commands"
	ANNALS_DATA_DIR=$scratch/data annals daemon stop
	[ "$finish_status" -eq 0 ] ||
		check 'the script runs to its end' fail "exit status $finish_status"
	[ -z "$(ls "$scratch/.sanitizer")" ] ||
		check 'no sanitizer reports' no_sanitizer_report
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
mkdir -m 1777 "$scratch/.sanitizer"
isolate "$build" "$scratch"
export ASAN_OPTIONS="exitcode=99:log_path=$scratch/.sanitizer/report"
export TSAN_OPTIONS="$ASAN_OPTIONS"
# OpenSSL never frees the state of a thread that ends as the process does.
echo leak:libcrypto.so >"$scratch/.leaks"
export LSAN_OPTIONS="suppressions=$scratch/.leaks:print_suppressions=0"
trap finish EXIT
trap 'exit 130' INT TERM
cd "$scratch"
cluster_options=${shared_cluster:-$(test_cluster_start "$scratch/.cluster")}
use_database main

# pg_dump refuses a newer server, so these two are the server's own.
pg_dump() {
	command "${ANNALS_POSTGRES_BIN:+$ANNALS_POSTGRES_BIN/}pg_dump" "$@"
}

pg_restore() {
	command "${ANNALS_POSTGRES_BIN:+$ANNALS_POSTGRES_BIN/}pg_restore" "$@"
}
