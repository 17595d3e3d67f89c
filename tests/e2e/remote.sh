#!/bin/sh
# With --server, every subcommand prints what it would with a database.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/server.sh"

"$root/data/sample/make" sample >/dev/null
git clone -q sample/repo.git work
odd=$(printf 'caf\351.txt')
printf 'larder\r\n\033[1m \377 \342\200\256 \303\251\n' >"work/$odd"
seq 4500 >work/long
git -C work add .
git -C work commit -qm 'Add odd bytes'
git -C work push -q
load_sample
{
	printf '%s\n' 'From someone Thu Jan  1 00:00:00 1970' 'From: Ann <ann@people.example.org>' \
		'Date: 1 Jul 2024 12:00:00 +0000' 'Subject: [PATCH] Count' 'Message-ID: <long@example.org>' '' \
		'diff --git a/count b/count' 'new file mode 100644' '--- /dev/null' '+++ b/count' '@@ -0,0 +1,7000 @@'
	seq -f '+%040g' 7000
} >long.mbox
annals-index -q mail import --list larder-dev long.mbox

# alike ARGUMENT...: the same output, errors and status both ways.
alike() {
	here=0 there=0
	annals "$@" >here.out 2>here.err || here=$?
	env -u ANNALS_DATABASE_URL ANNALS_SERVER="$base" annals "$@" >there.out 2>there.err ||
		there=$?
	same "$here" "$there"
	[ -s here.out ] || [ -s here.err ]
	sed -i 's/"elapsed_ms":[0-9.]*//' here.out there.out
	diff -au here.out there.out
	diff -au here.err there.err
}

every_kind() {
	start_server
	alike search larder --context 1 --color always
	alike search tombstone --history all
	alike search larder --json
	alike list-files --limit 99999
	alike blame src/store.c
	alike get-commit v1.0.1
	alike read-file long
	alike blame long --start-line 7 --end-line 4400
	alike get-commit "$(git -C work rev-parse HEAD)"
	alike diff-revisions v1.0.0 "$(git -C work rev-parse HEAD)"
	alike search-threads mutex
	alike get-thread --thread-id 1
	alike grep 'grep -rn larder . | head -40'
	alike call grep '{"command": "grep -r larder"}'
	alike read-file "$odd"
	LC_ALL=C has there.out "$(printf '\033[1m \377')"
	alike read-file "$odd" --json
	alike read-file absent.c
	same 1 "$there"
	alike search --limit many x
	same 2 "$there"
}
check 'results, odd bytes, notes and failures are the same' every_kind

long_mail() {
	start_server
	alike get-patch --raw long@example.org
	same 7005 "$(grep -c . there.out)"
	alike get-message long@example.org --attachment inline-1
	same 7005 "$(grep -c . there.out)"
	alike get-message long@example.org --limit 100
}
check 'a long patch or message comes whole' long_mail

long_why() {
	start_server
	annals --server "$url" why long -r "$(git -C work rev-parse HEAD)" --json >answer
	json_is answer '[.cut, .end_line, .origins[].lines[].end]' '[true,2000,2000]'
}
check 'why claims no more lines than it explains' long_why

waits_its_turn() {
	start_server ANNALS_RATE_BURST=1 ANNALS_RATE_PER_MINUTE=60
	annals --server "$url" health
	annals health --server "$url"
}
check 'a short Retry-After is waited for' waits_its_turn

wrong_server() {
	start_server
	fails 1 'HTTP 404' annals --server "$base/elsewhere" health
	kill "$server"
	wait "$server"
	server=
	fails 1 'could not reach the server' annals --server "$url" health
	ANNALS_SERVER=$url annals --server= health
}
check 'a wrong or stopped server is explained' wrong_server
