#!/bin/sh
# tests/lib.sh itself: a test fails wherever one of its commands does.
# shellcheck disable=SC2016 # the lines are for another shell
. "$(dirname "$0")/../lib.sh"

mkdir -p tests/e2e
ln -s "$root/tests/lib.sh" "$root/tests/environment.sh" tests

# run_test <LINES: runs them as a test, and leaves its output in "tap".
run_test() {
	echo '. "$(dirname "$0")/../lib.sh"' >tests/e2e/inner.sh
	cat >>tests/e2e/inner.sh
	status=0
	ANNALS_TEST_BUILD=$build ANNALS_TEST_CLUSTER=$cluster_options \
		sh tests/e2e/inner.sh >tap 2>&1 || status=$?
}

# each_line VERDICT <LINES: each line, as a check of its own, gets that verdict.
each_line() {
	cat >lines
	awk '{ print "line" NR "() {\n" $0 "\ntrue\n}\ncheck " NR " line" NR }' lines >checks
	run_test <checks
	awk -v verdict="$1" '{ print verdict, NR, "-", NR } END { print "1.." NR }' lines >want
	sed '/^#/d' tap | diff -u want -
}

notices_failures() {
	each_line 'not ok' <<-'END'
		false
		same a b
		same '' "$(false)"
		same "$(false)" "$(false)"
		same '' "$(false | cat)"
		same '' "$(false; true)"
		same '' "$(fail lost)"
		same '' "$(sql 'SELECT 1 / 0')"
		[ -z "$(false)" ]
		[ "$(false | wc -l)" -le 3 ]
		false | diff /dev/null -
		for word in $(false); do :; done
		false >empty || json_is empty . ''
		echo 1 | json_is - .name '' || true
		echo '1 {}' | json_is - '.name // empty' ''
		lacks absent text
		fails 1 '' true
		fails 1 text sh -c 'echo other >&2; exit 1'
		eval false & wait
	END
	same 1 "$status"
	has tap 'status 1 from: false'
}
check 'a check fails wherever a command in it does' notices_failures

allows_expected_failures() {
	each_line ok <<-'END'
		same '' "$(true)"
		same '' "$(false || true)"
		if false; then fail wrong; fi
		echo '[]' | json_is - '.[]' ''
		fails 1 expected eval '(fail expected)'
	END
	same 0 "$status"
}
check 'but not where it expects that' allows_expected_failures

# fails_outside LINES
fails_outside() {
	echo "$1" >lines
	run_test <lines
	grep -q '^not ok' tap
	same 1 "$status"
}
check 'a failure before a check counts' fails_outside ': "$(false)"; check one true'
check 'so does one after the last' fails_outside 'check one true; : "$(false)"'
check 'so does an early exit' fails_outside 'check one true; exit 3'
check "so does a sanitizer's report" fails_outside 'check one true; echo leak >.sanitizer/report.1'
