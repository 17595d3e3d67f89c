#!/bin/sh
# Sources, fetchers and sync, against mock archives on a loopback port. Each
# check has lists of its own in the one database, and syncs only those.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/mail.sh"
. "$root/tests/archives.sh"

annals-index init >/dev/null
check 'status --check fails on a database that was never used' \
	fails 1 'no source, no history and no mail' annals-index status --check

warns_when_idle() {
	annals-index --quiet sync 2>err
	has err 'there is no source to follow'
}
check 'sync says when it has nothing to follow' warns_when_idle

watches_a_built_history() {
	new_database
	"$root/data/sample/make" built
	annals-index --quiet history build --git-dir built/repo.git
	annals-index status --check
	sql "UPDATE history_generation SET synced_at = now() - interval '2 days'"
	fails 1 '"repo" is stale' annals-index status --check
	annals-index --quiet sync 2>err
	same '' "$(cat err)"
	annals-index status --check
}
check 'status --check watches a history that was built by hand' watches_a_built_history

fetches_pgarchives() {
	three_months pg
	add_pg pg
	annals-index sync pg >out
	has out 'pg 2020-01: 1 new message'
	same 'pg1 pg2 pg3' "$(stored pg)"
	requests >got
	diff -u - got <<-EOF
		200 /list/pg/
		200 /list/pg/mbox/pg.$(date -d "$today" +%Y%m)
		200 /list/pg/mbox/pg.202002
		200 /list/pg/mbox/pg.202001
	EOF
	same "2020-01|$site/message-id/pg1@example.org" "$(reader_sql "
		SELECT archive_month, archive_url FROM messages m
		  JOIN sources s ON s.id = source_id WHERE message_id LIKE 'pg1@%'")"
	zstd -dc "$downloads/pg/2020-01.mbox.zst" | cmp - site/mail/pg/2020-01
}
check 'pgarchives is fetched, newest month first' fetches_pgarchives

follows_growing_month() {
	post pg pg4 "$today"
	post pg pg5 2020-01-20
	annals-index mail fetch pg
	same 'pg1 pg2 pg3 pg4' "$(stored pg)"
	requests >got
	lacks got pg.2020

	sql "UPDATE jobs SET done_at = done_at - interval '31 days' WHERE key = '2020-01'"
	annals-index mail fetch pg
	same 'pg1 pg2 pg3 pg4 pg5' "$(stored pg)"
}
check 'a growing month is fetched again, and an old one in time' follows_growing_month

fetches_pipermail() {
	three_months piper
	annals-index source add piper --url "$site/pipermail/piper"
	annals-index sync piper
	same 'piper1 piper2 piper3' "$(stored piper)"
	requests >got
	has got '200 /pipermail/piper/2020-January.txt.gz'
	annals-index sync piper
	same "304 /pipermail/piper/$(date -d "$today" +%Y-%B).txt" "$(requests | tail -n 1)"
}
check 'pipermail is fetched, with conditional requests' fetches_pipermail

fetches_hyperkitty() {
	three_months kitty
	annals-index source add kitty --url "$site/archives/list/kitty@example.org/" \
		--from 2020-02 --to 2020-03
	annals-index sync kitty
	same kitty2 "$(stored kitty)"
	annals-index source add kitty --url "$site/archives/list/kitty@example.org/"
	ANNALS_KEEP_DOWNLOADS=false annals-index sync kitty
	same 'kitty1 kitty2 kitty3' "$(stored kitty)"
	[ ! -e "$downloads/kitty/2020.mbox.zst" ]
	same 0 "$(reader_sql "SELECT count(*) FROM sources WHERE config::text ~ '@'")"
}
check 'HyperKitty is fetched, by range and whole' fetches_hyperkitty

fetches_public_inbox() {
	message box1 2020-01-10 | inbox_commit site/git/box/git/0.git m
	message box2 2020-02-10 | inbox_commit site/git/box/git/1.git m
	message other 2020-02-10 | inbox_commit site/git/mailbox/git/0.git m
	annals-index source add box --archive public-inbox --url "$site/box"
	annals-index sync box
	same 'box1 box2' "$(stored box)"

	requests >/dev/null
	message box3 "$today" | inbox_commit site/git/box/git/1.git m
	annals-index sync box
	same 'box1 box2 box3' "$(stored box)"
	requests >got
	lacks got 0.git

	message old1 2020-01-10 | inbox_commit site/git/old "ab/$(printf '%038d' 1)"
	annals-index source add old --archive public-inbox --url "$site/old"
	annals-index sync old
	same old1 "$(stored old)"
}
check 'public-inbox is mirrored, and only a changed epoch fetched' fetches_public_inbox

selects_months_and_threads() {
	three_months some
	add_pg some --month 2020-02 --month 2019-01 --follow
	annals-index sync some 2>err
	has err 'no month 2019-01'
	same 'some2 some3' "$(stored some)"

	annals-index source add found --archive public-inbox --url "$site/some" \
		--from 2019-12 --to 2020-01
	annals-index sync found
	same some1 "$(stored found)"

	for archive in pgarchives:/ public-inbox:/some hyperkitty:/archives/list/some@x.org; do
		name=seed-${archive%%:*}
		annals-index source add "$name" --archive "${archive%%:*}" \
			--url "$site${archive#*:}" --seed '<some1@example.org>'
		annals-index sync "$name"
		same 'some1 some2' "$(stored "$name")"
	done
}
check 'months and seed threads select what is fetched' selects_months_and_threads

# recovers LIST FAULT TEXT
recovers() {
	three_months "$1"
	add_pg "$1"
	fault "$1.202002" "$2" 2
	fails 1 "$3" annals-index sync "$1"
	has err "$1 2020-02"
	same "${1}1 ${1}3" "$(stored "$1")"
	annals-index status --json >got
	json_is got '.jobs.unfinished[0] | [.source, .key, .attempts]' "[\"$1\",\"2020-02\",1]"
	fails 1 "\"$1\" is missing 1 month(s): 2020-02" annals-index status --check
	: >site/faults
	annals-index sync "$1"
	same "${1}1 ${1}2 ${1}3" "$(stored "$1")"
}
check 'a truncated download is reported, then made good' recovers cut cut 'cut short'
check 'so is a login page' recovers login login 'login page'
check 'so is a 5xx' recovers down 503 'status 503'

stalls() {
	export ANNALS_FETCH_TIMEOUT_SECONDS=1 ANNALS_FETCH_RETRIES=0
	message slow1 2020-01-10 | inbox_commit site/git/slow/git/0.git m
	annals-index source add slow --archive public-inbox --url "$site/slow"
	fault /slow/git stall 1
	fails 1 stalled annals-index sync slow
	annals-index sync slow
	same slow1 "$(stored slow)"
	recovers stall stall stalled
}
check 'so is a stalled connection, in git too' stalls

rejects_bad_content() {
	three_months bad
	annals-index source add bad --url "$site/pipermail/bad"
	printf '%s\n' 'bad/2020-January half 1' 'bad/2020-February login 1' >site/faults
	fails 1 'was cut short' annals-index sync bad
	has err 'not an mbox but HTML'
	fault /pipermail/bad/ login 1
	fails 1 'links no volume' annals-index sync bad
	same 'bad1 bad2 bad3' "$(stored bad)"
	fails 1 ANNALS_ARCHIVE_PASSWORD env ANNALS_ARCHIVE_PASSWORD=hush annals-index mail fetch --again pg
	lacks err hush
	annals-index sync pg
}
check 'half a gzip file and a wrong login are reported' rejects_bad_content

survives_full_disk() {
	post full full1 2020-01-10
	add_pg full
	mkdir -p "$downloads/full"
	ln -s /dev/full "$downloads/full/.download"
	fails 1 'No space left on device' annals-index sync full
	annals-index sync full
	same full1 "$(stored full)"
}
check 'a full disk is reported, then made good' survives_full_disk

honours_retry_after() {
	post busy busy1 2020-01-10
	add_pg busy
	requests >/dev/null
	fault busy.202001 wait1 1
	annals-index sync busy
	same busy1 "$(stored busy)"
	awk '$2 == 429 { at = $1 } END { exit !(at && $1 - at >= 1) }' site/log

	fault /list/busy/ wait3600 1
	fails 1 'status 429' annals-index sync busy
	requests >/dev/null
	annals-index sync busy
	same '' "$(requests)"
	annals-index source remove busy
}
check 'Retry-After is waited for, by later runs too' honours_retry_after

keeps_to_rate() {
	three_months rate
	add_pg rate
	requests >/dev/null
	ANNALS_HTTP_RATE=5 annals-index sync rate
	awk 'NR > 1 && $1 - last < 0.19 { exit 1 } { last = $1 }' site/log
}
check 'requests keep to the rate' keeps_to_rate

is_running() {
	[ "$(job "$1" "$2" state)" = running ] && grep -q "$3" site/log
}

overlaps_and_survives_kill() {
	three_months kill
	add_pg kill
	fault kill.202002 stall 1
	annals-index sync kill &
	first=$!
	eventually is_running kill 2020-02 kill.202002
	requests >/dev/null
	annals-index sync kill
	same '' "$(requests)"

	session=$(job kill 2020-02 leased_by)
	kill -9 "$first"
	eventually sh -c "psql -XAt -c 'SELECT pid FROM pg_stat_activity' '$ANNALS_DATABASE_URL' |
		grep -cx $session | grep -qx 0"
	annals-index sync kill
	same 'kill1 kill2 kill3' "$(stored kill)"
}
check 'runs may overlap, and a killed one is taken over' overlaps_and_survives_kill

forgets_cached_copies() {
	annals-index mail forget pg3@example.org
	annals-index mail forget box3@example.org
	for round in forgotten refetched; do
		zstd -dc "$downloads"/pg/*.zst >"$round"
		has "$round" 'The text of pg4'
		for mirror in "$downloads"/box/*.git; do
			git -C "$mirror" cat-file --batch-all-objects --batch
		done >>"$round"
		lacks "$round" 'The text of pg3'
		lacks "$round" 'The text of box3'
		message "box-$round" "$today" | inbox_commit site/git/box/git/1.git m
		annals-index sync pg
		annals-index sync box
	done
	same 'box-forgotten box-refetched box1 box2' "$(stored box)"
}
check 'a forgotten message leaves the cache for good' forgets_cached_copies

# Such a message is known by a hash of its bytes, which an archive may dress up.
forgets_mail_without_id() {
	new_database
	mbox_entry nameless 2020-01-10 |
		sed '/^Message-ID/d; s/^The text/>From the text/' >entry
	mkdir site/mail/anon
	cp entry site/mail/anon/2020-01
	add_pg anon
	sed 's/nameless/faceless/' entry | inbox_commit site/git/anonbox/git/0.git m
	annals-index source add anonbox --archive public-inbox --url "$site/anonbox"
	annals-index sync
	for id in $(sql 'SELECT message_id FROM messages'); do
		annals-index mail forget "$id"
	done
	message later "$today" | inbox_commit site/git/anonbox/git/0.git m
	annals-index sync
	zstd -dc "$downloads"/anon/*.zst >cached
	git -C "$downloads/anonbox/0.git" cat-file --batch-all-objects --batch >>cached
	has cached 'The text of later'
	lacks cached nameless
	lacks cached faceless
}
check 'so does one without a Message-ID' forgets_mail_without_id

reports_every_failure() {
	new_database
	add_pg absent
	sql 'ALTER TABLE patch_prints RENAME TO mislaid'
	fails 1 'absent: could not download' annals-index sync
	has err '1 job failed'
	has err patch_prints
}
check 'a failed source does not hide a failed link' reports_every_failure

monitors() {
	new_database
	three_months good
	add_pg good
	fails 1 '"good" is stale: last synced never' annals-index status --check
	add_pg gone
	fails 1 'gone: could not download' annals-index sync
	same 'good1 good2 good3' "$(stored good)"
	for _ in 2 3 4 5; do
		fails 1 'status 404' annals-index sync gone
	done
	fails 1 '"gone" failed 5 times' annals-index status --check

	annals-index source remove gone
	annals-index sync --quiet >out 2>&1
	annals-index status --check --max-age 1h >>out 2>&1
	same '' "$(cat out)"
	sql "UPDATE jobs SET done_at = done_at - interval '2 hours' WHERE settles_at > now()"
	fails 1 '"good" is stale' annals-index status --check --max-age 1h
	annals-index status --check --max-age 1
	fails 2 'invalid --max-age' annals-index status --check --max-age soon
	annals-index source list --json >got
	json_is got 'map([.name, .enabled, .jobs.done])' '[["gone",false,0],["good",true,4]]'
}
check 'a failing source stops no other, and status --check tells' monitors

commit() {
	echo "$1" >>work/notes
	git -C work add notes
	git -C work commit -qm "$1"
}

syncs_repository() {
	new_database
	git init -q -b main work
	commit first
	annals-index history build --git-dir work
	commit second
	annals-index sync
	same 2 "$(reader_sql 'SELECT count(*) FROM code_commits')"

	new_database
	annals-index source add code --git-dir mirror.git --url "$PWD/work"
	annals-index sync
	commit third
	annals-index sync
	same 3 "$(reader_sql 'SELECT count(*) FROM code_commits')"
	same '' "$(reader_sql "SELECT config -> 'git_dir' FROM sources")"
	annals-index source list --json | json_is - '.[0].config.git_dir' "$PWD/mirror.git"
	fails 1 'already "code"' annals-index source add more --git-dir work
	fails 1 'no list "code"' annals-index call remove_source '{"kind": "mailing_list", "name": "code"}'
}
check 'sync builds and follows the repository' syncs_repository

refuses_mistakes() {
	fails 2 'no archive is known' annals-index source add dev
	fails 2 'what kind of archive' annals-index source add dev --url "$site/x"
	fails 2 'invalid source name' add_pg ../dev
	fails 2 'invalid --from "2020-13"' add_pg dev --from 2020-13
	fails 2 'is after --to' add_pg dev --from 2021-01 --to 2020-01
	fails 2 'invalid --url' annals-index source add dev --url "file://$scratch"
	fails 2 'holds a login' annals-index source add dev --url http://u:hush@127.0.0.1/pipermail/x
	lacks err hush
	for url in HTTPS://hush@127.0.0.1/x.git ssh://u:hush@127.0.0.1/x.git; do
		fails 2 'holds a login' annals-index source add dev --git-dir x.git --url $url
		lacks err hush
	done
	fails 2 'not a URL' annals-index source add dev --git-dir "$site/x.git"
	fails 2 'not a URL' annals-index history build --git-dir "$site/x.git"
	fails 2 'needs --git-dir' add_pg dev --fetch
	fails 2 '--follow is for a list' annals-index source add dev --git-dir x.git --follow
	fails 2 'no single threads' annals-index source add dev --url "$site/pipermail/x" --seed a@b
	fails 1 'no source "dev"' annals-index source remove dev
	fails 1 'no source "dev"' annals-index sync dev
}
check 'mistakes in a source are explained' refuses_mistakes
