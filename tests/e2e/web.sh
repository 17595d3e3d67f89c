#!/bin/sh
# The web reader, in Chromium. The checks of its pages are in tests/web, and
# "sh tests/e2e/web.sh code" runs only those of tests/web/code.sh. They share one
# browser, and one server with the sample project. A check that needs other data
# or settings calls new_database or start_server. scripts/test installs axe-core.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/server.sh"
. "$root/tests/posts.sh"
. "$root/tests/models.sh"
. "$root/tests/repo.sh"

# browse <STEPS: takes them in the browser. tests/browser.py explains the steps.
browse() {
	{ echo "$base"; cat; } >"$scratch/requests"
	browse_answer=$(cat "$scratch/answers")
	[ "$browse_answer" = ok ] || fail "$browse_answer"
}

serves_files() {
	start_server ANNALS_PRIVACY_URL=https://example.org/privacy
	same 200 "$(get "$base/file/src/store.c")"
	has headers "default-src 'none'"
	has headers "trusted-types 'none'"
	same 200 "$(get "$base/static/views/file.js")"
	has headers text/javascript
	tag=$(sed -n 's/^ETag: \(".*"\).*/\1/p' headers)
	same 304 "$(get "$base/static/views/file.js" -H "If-None-Match: $tag")"
	same 404 "$(get "$base/static/../postgresql.conf" --path-as-is)"
	same 404 "$(get "$base/elsewhere")"
	same 200 "$(get "$base/static/links.json")"
	json_is reply . '[{"url":"https://example.org/privacy","text":"Privacy"}]'
}

can_be_off() {
	start_server ANNALS_WEB=false
	same 404 "$(get "$base/")"
	same 404 "$(get "$base/feed/commits")"
	same 405 "$(get "$url")"
}

refuses_script_link() {
	fails 1 'must begin with https:' \
		env ANNALS_CONTACT_URL='javascript:alert(1)' annals serve --validate
}

load_sample
check 'pages come with their policy, and nothing else is served' serves_files
check 'ANNALS_WEB=false leaves only MCP' can_be_off
check "an operator's link must be one that is safe to follow" refuses_script_link

if ! command -v chromium >/dev/null; then
	skip 'the views' 'needs chromium'
	exit
fi

mkfifo requests answers
"$root/tests/browser.py" --serve requests answers &
at_exit "timeout 10 sh -c ': >requests'; wait $!"
start_shared_server

# For the checks of tests/web.
export grow load_line
grow=$(git -C sample/repo.git log --format=%H -S MAX_LOAD_PERCENT main | tail -n 1)
load_line=$(git -C sample/repo.git show main:src/store.c | grep -n 'define MAX_LOAD' | cut -d: -f1)

for part in "$root"/tests/web/${1:-*}.sh; do
	# shellcheck disable=SC1090 # each is checked by itself
	. "$part"
done
