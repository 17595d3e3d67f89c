#!/bin/sh
# The code tools agree with git, GNU grep and ripgrep on generated repositories.
. "$(dirname "$0")/../lib.sh"


parity() {
	"$root/scripts/parity" "$@" >report || fail "$(cat report)"
	lacks report skipped
	lacks report 'the oracle failed'
}

agrees() {
	new_database
	"$root/scripts/parity" --generate --seed "$1" "repo$1.git"
	annals-index --quiet history build --git-dir "repo$1.git"
	parity --seed "$1" --count 15 "repo$1.git" search=60 grep=60 totals \
		blame reverse ignore-revs line-history commit-files commit-diff diff \
		occurrences changed-lines releases branches=60
}
check 'the tools agree on one generated repository' agrees 1
check 'and on another' agrees 2

notices_a_difference() {
	new_database
	annals-index --quiet history build --git-dir repo1.git
	fails 1 'a check missed its target' "$root/scripts/parity" \
		--trees 1 --count 10 repo2.git search grep blame
	same 3 "$(grep -c MISSES out)"
}
check 'another repository than the loaded one does not pass' notices_a_difference
