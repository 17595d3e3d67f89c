#!/bin/sh
# What is peculiar to each kind of archive, and to fetching with git. "far" is a
# second host, which nothing that is meant for the first may reach.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/mail.sh"
. "$root/tests/archives.sh"

start_archives far
far=http://localhost:$(cat far/port)
day=2020-01-10
annals-index init >/dev/null

add_inbox() {
	inbox_name=$1
	shift
	annals-index source add "$inbox_name" --archive public-inbox --url "$site/$inbox_name" "$@"
}

# of ID COLUMN
of() {
	sql "SELECT $2 FROM messages WHERE message_id = '$1@example.org'"
}

dates_migrated_mail() {
	post kitty migrated 2013-05-04
	annals-index source add kitty --url "$site/archives/list/kitty@example.org/" --month 2013-05
	annals-index mail fetch kitty
	same '2013-05-04' "$(of migrated sent_at::date)"

	sql "UPDATE messages SET sent_at = '2023-03-07'"
	annals-index mail reparse
	same '2013-05-04' "$(of migrated sent_at::date)"
}
check 'HyperKitty: the day of a migration is no date, and reparse mends it' dates_migrated_mail

tells_why_refused() {
	annals-index source add kitty --url "$site/archives/list/kitty@example.org/" --month 2013-06
	fault export disabled 1
	fails 1 'status 400: "Archive download disabled."' annals-index mail fetch kitty
	annals-index source remove kitty
}
check 'HyperKitty: its reason for a refusal is shown' tells_why_refused

posts_after_redirect() {
	post shifted shifted1 $day
	annals-index source add shifted --archive public-inbox --url "$site/moved/shifted" \
		--from 2019-12 --to 2020-01
	annals-index mail fetch shifted
	same shifted1 "$(stored shifted)"
}
check 'public-inbox: a search is still a POST after a 301' posts_after_redirect

# is_absent ARCHIVE PATH CAUSE [FLAG...]
is_absent() {
	absent_cause=$3
	absent_url=$site$2
	absent_archive=$1
	shift 3
	annals-index source add typo --archive "$absent_archive" --url "$absent_url" "$@"
	requests >/dev/null
	fails 1 "$absent_cause" annals-index mail fetch typo
	has err 'typo'
	[ "$(requests | wc -l)" -le 3 ]
	fails 1 "$absent_cause" annals-index status --check
	grep -q "\"typo\" .*$absent_cause" err
}

reports_absent_lists() {
	new_database
	for flags in '' '--from 2020-01' '--seed no@example.org'; do
		for archive in pgarchives:/ public-inbox:/typo pipermail:/pipermail/typo \
			hyperkitty:/archives/list/typo@example.org; do
			case $archive$flags in piper*seed*) continue ;; esac
			cause='status 404'
			[ "$archive$flags" != public-inbox:/typo ] || cause='no inbox'
			# shellcheck disable=SC2086
			is_absent "${archive%%:*}" "${archive#*:}" "$cause" $flags
		done
	done

	# A thread that was just fetched does not vouch for another URL.
	annals-index source add typo --archive public-inbox --url "$site/shifted" --seed shifted1@example.org
	annals-index mail fetch typo
	is_absent public-inbox /typo 'status 404' --seed shifted1@example.org
	annals-index source remove typo

	message here $day | inbox_commit site/git/closed/git/0.git m
	add_inbox closed
	annals-index sync
	annals-index status --check
	rm -r site/git/closed
	fails 1 'has no inbox "closed"' annals-index sync
	fails 1 'has no inbox "closed"' annals-index status --check
}
check 'a list that is not there fails sync and status --check' reports_absent_lists

reports_absent_clones() {
	new_database
	git init -q -b main work
	git -C work commit -q --allow-empty -m First
	annals-index history build --git-dir work
	for _ in built-by-hand source; do
		mv work away
		fails 1 'does not exist' annals-index status --check
		has err '"work" '
		fails 1 'work: could not open' annals-index sync
		mv away work
		annals-index source add work --git-dir work
		annals-index sync
		annals-index status --check
	done
	annals-index source add work --git-dir copy.git --url "$site/typo.git"
	fails 1 'work: could not fetch' annals-index sync
	fails 1 404 annals-index status --check
}
check 'so does a clone that is gone' reports_absent_clones

# quote ID DAY: a reply on the list "pg" whose quote begins like a separator.
quote() {
	mkdir -p site/mail/pg
	mbox_entry "$1" "$2" |
		sed 's/^The text.*/>From a quote.\n>>From an older one.\nFrom me./' \
			>>"site/mail/pg/${2%-*}"
}

keeps_quotes() {
	same "$(printf '>From a quote.\n>>From an older one.\nFrom me.')" "$(of "$1" body)"
}

reads_unescaped_mail() {
	quote quoting $day
	quote misread 2020-02-10
	annals-index mail import --list pg site/mail/pg/2020-02
	same 'From a quote.' "$(of misread body | sed -n 1p)"
	before=$(of misread id)
	add_pg pg
	annals-index mail fetch pg
	keeps_quotes quoting
	keeps_quotes misread
	same "$before" "$(of misread id)"

	mbox_entry by-hand $day | sed 's/^The text/>From the text/' >own.mbox
	annals-index mail import --list pg --unescaped own.mbox
	same '>From the text of by-hand.' "$(of by-hand body)"
}
check 'pgarchives: ">From" stays a quote, and a copy that lost it is replaced' reads_unescaped_mail

spares_growing_month() {
	month=pg.$(date -d "$today" +%Y%m)
	post pg early "$today"
	annals-index mail fetch pg
	requests >got
	has got "$month"
	annals-index mail fetch pg
	quote late/1 "$today"
	annals-index mail fetch pg
	keeps_quotes late/1
	requests >got
	lacks got "$month"
	same '200 /message-id/raw/late%2F1@example.org' "$(grep raw got)"
	(
		new_database
		annals-index mail import --list pg "$downloads/pg"
		keeps_quotes quoting
		keeps_quotes late/1
	)

	sql "UPDATE jobs SET done_at = done_at - interval '1 day'"
	annals-index mail fetch pg
	requests >got
	has got "$month"
	same 3 "$(find "$downloads/pg" -type f | wc -l)"
}
check 'pgarchives: a growing month is downloaded whole only once a day' spares_growing_month

# stub HOST FOLDER NAME: what pipermail leaves of a patch, which it also keeps.
stub() {
	mkdir -p "site/attachments/20200110/$2"
	printf -- '--- a/%s.c\n+++ b/%s.c\n@@ -1 +1 @@\n-old\n+new in %s\n' "$3" "$3" "$3" \
		>"site/attachments/20200110/$2/$3.bin"
	cat <<-EOF
		-------------- next part --------------
		A non-text attachment was scrubbed...
		Name: v2-$3.patch
		Type: text/x-patch
		Size: $(wc -c <"site/attachments/20200110/$2/$3.bin") bytes
		Desc: not available
		URL: <$1/pipermail/piper/attachments/20200110/$2/$3.bin>
	EOF
}

# scrubbed ID HOST NAME...
scrubbed() {
	mkdir -p site/mail/piper
	scrubbed_folder=$(printf '<%s@example.org>' "$1" | sha1sum | cut -c 1-4,37-40)
	scrubbed_host=$2
	{
		mbox_entry "$1" $day | sed '$d'
		shift 2
		for name; do
			stub "$scrubbed_host" "$scrubbed_folder" "$name"
		done
		echo
	} >>site/mail/piper/2020-01
}

patches() {
	sql "SELECT string_agg(filename || ':' || paths[1], ' ' ORDER BY filename) FROM patches"
}

fetches_attachments() {
	scrubbed stubbed "$site" one
	sed 's/^\(From:\? ann\)@/\1 at /' site/mail/piper/2020-01 | annals-index mail import --list piper /dev/stdin
	scrubbed several "$site" two three
	scrubbed strayed "$far" four
	{
		mbox_entry answer $day stubbed
		sed -n '/next part/,/URL/p; /URL/q' site/mail/piper/2020-01
	} >answer.mbox
	cat answer.mbox >>site/mail/piper/2020-01
	printf 'machine 127.0.0.1 login ann password hush\n' >.netrc
	printf '%s\n' 'two.bin 404 1' "four.bin $far 1" 'one.bin login 1' >site/faults
	annals-index source add piper --url "$site/pipermail/piper"
	annals-index mail fetch piper 2>err
	rm .netrc
	has err 'two.bin": the server answered with status 404'
	has err 'another host'
	has err 'login page'
	same 'v2-three.patch:three.c' "$(patches)"
	annals-index status --json | json_is - '.jobs.unfinished[0].key' 2020-01

	requests >/dev/null
	annals-index mail fetch piper
	all='v2-four.patch:four.c v2-one.patch:one.c v2-three.patch:three.c v2-two.patch:two.c'
	same "$all" "$(patches)"
	same 'The text of several.' "$(of several body_clean)"
	same 3 "$(requests | grep -c attachments)"
	[ ! -s far/log ]
	annals-index mail fetch piper
	same 1 "$(requests | wc -l)"
	annals-index mail fetch --again piper
	same '200 /pipermail/piper/2020-January.txt.gz' "$(requests | sed 1d)"

	annals-index mail forget several@example.org
	annals-index mail fetch --again piper
	requests >got
	lacks got attachments
	new_database
	annals-index mail import --list piper "$downloads/piper"
	same 'v2-four.patch:four.c v2-one.patch:one.c' "$(patches)"
}
check 'pipermail: scrubbed attachments are fetched, from its own host only' fetches_attachments

limits_attachments() {
	scrubbed huge "$site" five six
	truncate -s 50M site/attachments/*/*/five.bin
	annals-index mail fetch --again piper 2>err
	has err 'five.bin": the reply is larger than'
	patches >got
	has got six.c
}
check 'pipermail: one that is too large is left out' limits_attachments

logs_in_with_git() {
	message secret $day | inbox_commit site/git/private/git/0.git m
	add_inbox private
	printf 'machine other login x password y\nmachine 127.0.0.1\n login ann password "hush"\n' >.netrc
	fault private/git "$far" 2
	fails 1 'could not fetch' annals-index mail fetch private
	lacks far/clients Basic
	: >site/clients
	ANNALS_HTTP_USER_AGENT=ann-was-here annals-index mail fetch private
	same secret "$(stored private)"
	same "$(wc -l <site/clients)" "$(grep -c ann-was-here site/clients)"

	echo 'default login ann password wrong' >.netrc
	fails 1 '.netrc' annals-index history build --url "$site/private/git/0.git" --fetch
	lacks err wrong
	rm .netrc
}
check 'git gets the login of ~/.netrc, and the user agent' logs_in_with_git

# reaches_proxy VARIABLE=VALUE
reaches_proxy() {
	requests >/dev/null
	fails 1 'proxy returned' env no_proxy= "$@" \
		annals-index history build --git-dir proxied.git --url "https://${far#http://}/x" --fetch
	same "403 ${far#http://}" "$(requests)"
}

uses_proxy() {
	reaches_proxy https_proxy="${site#http://}"
	git -C proxied.git config http.proxy "${site#http://}"

	# libgit2 1.5 leaks its copy of this proxy's URL.
	export LSAN_OPTIONS=detect_leaks=0
	reaches_proxy https_proxy="$far"
}
check 'git takes a proxy without a scheme' uses_proxy
