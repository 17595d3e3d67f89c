#!/bin/sh
# Who can read raw mail, while addresses are hidden and while they are shown.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/posts.sh"

mail_sql() {
	psql -XAtq -v ON_ERROR_STOP=1 -c "$1" \
		"$(annals-index db url | sed s/annals_reader/annals_mail/)"
}

originals='SELECT address, originals FROM annals_private.raw_mail(ARRAY[1, 2], false) ORDER BY id'
noted='ann@people.example.org|{help@example.org,"",ann@example.org,[email],bo@example.org,"",[email],bo@example.org,""}
bo@people.example.org|{"","ann at example.org",""}'

{
	post fix '1 Jun 2024' Ann '[PATCH] Drop help@example.org' \
		"Signed-off-by: Ann <ann@example.org>\n---\n$(change AUTHORS '[email]' '<bo@example.org>')"
	post thanks '2 Jun 2024' Bo Thanks 'Ask <ann at example.org>.' fix
} | import

reader_sees_nothing() {
	for statement in "$originals" 'TABLE annals_private.redactions' 'SET ROLE annals_mail'; do
		fails 1 'permission denied' reader_sql "$statement"
	done
	fails 1 annals_private annals query "$originals"
	annals get-message fix@example.org >shown
	lacks shown ann@
}

is_hidden() {
	same f "$(reader_sql 'SELECT addresses_are_shown()')"
	fails 1 'permission denied' mail_sql "$originals"
}
check 'addresses are hidden at first' is_hidden

shows() {
	annals-index -q mail addresses show
	same t "$(reader_sql 'SELECT addresses_are_shown()')"
	same "$noted" "$(mail_sql "$originals")"
	fails 1 'permission denied' mail_sql 'TABLE annals_private.raw_messages'
	reader_sees_nothing
}
check 'show lets the second role call one function, and the reader nothing' shows

fills_in() {
	sql 'DELETE FROM redactions'
	annals-index -q mail addresses show
	same "$noted" "$(mail_sql "$originals")"

	sql "DELETE FROM redactions; UPDATE messages SET body = 'older' WHERE id = 2"
	annals-index mail addresses show 2>err
	has err 'sync --reparse": 1'
	annals-index -q mail reparse
	same "$noted" "$(mail_sql "$originals")"
}
check 'show notes the addresses of older mail, unless it was read differently' fills_in

forgets() {
	annals-index -q mail forget thanks@example.org
	same 1 "$(mail_sql 'SELECT id FROM annals_private.raw_mail(ARRAY[1, 2], true)')"
	same 1 "$(sql 'SELECT message_id FROM redactions')"
}
check 'a forgotten message leaves no address' forgets

hides() {
	annals-index -q mail addresses hide
	is_hidden
	fails 2 'show' annals-index mail addresses reveal
	fails 2 'ACTION' annals-index mail addresses
}
check 'hide takes the right away' hides
