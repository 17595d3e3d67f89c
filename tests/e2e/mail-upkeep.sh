#!/bin/sh
# Importing again, reparsing and forgetting.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/posts.sh
. "$root/tests/posts.sh"
# shellcheck source=tests/mail.sh
. "$root/tests/mail.sh"

others() {
	post a 2024-01-01 ann 'Hinges' 'Which oil?'
	post c 2024-01-03 cy 'Re: Hinges' '> My number is unlisted, call\n> the quince farm.\n\nNoted.' a b
	post d 2024-01-04 ann 'Re: Hinges' 'Thanks.' a b
	post e 2024-01-05 cy 'Latches' "$(change src/latch.c 'lift();' 'slide();')"
}

regretted() {
	post b 2024-01-02 zed 'Re: Hinges' \
		"My number is unlisted, call the quince farm.\nThanks.\n\n$(change src/zq.c 'old();' 'xyzzy();')" a
}

# Every row of the mail, ids and all.
rows() {
	for table in messages threads authors author_names patches anchors message_chunks; do
		echo "SELECT * FROM $table ORDER BY 1, 2;"
	done | psql -XAt -v ON_ERROR_STOP=1 "$(annals-index db url)"
}

{ others; regretted; } >all.mbox
annals-index --quiet mail import --list dev --archive-url https://lists.example.org/dev/ all.mbox
rows >before

repeats() {
	written=$(sql 'SELECT max(xmin::text::bigint) FROM messages')
	annals-index mail import --list dev all.mbox >out
	has out '0 new messages, 5 known already'
	rows | diff -u before -
	same "$written" "$(sql 'SELECT max(xmin::text::bigint) FROM messages')"
	fails 2 'invalid list name' annals-index mail import --list 'a b' all.mbox
}
check 'a second import changes nothing' repeats

reparses() {
	sql "UPDATE messages SET body = '', body_clean = '', subject = 'wrong';
	     UPDATE patches SET content = ''; DELETE FROM message_anchors;
	     UPDATE word_pages SET lists = '\\x80'"
	fails 1 'word index is damaged' annals search-threads oil
	written=$(sql 'SELECT max(xmin::text::bigint) FROM raw_messages')
	annals-index mail reparse >out
	has out 'messages reparsed: 5'
	same "$written" "$(sql 'SELECT max(xmin::text::bigint) FROM raw_messages')"
	rows | diff -u before -
	finds search_threads '{"query": "oil"}' a
	json_is answer '.threads[0].archive_url' https://lists.example.org/dev/a@example.org
	ask search_patches '{"query": "slide"}' '.threads[0].subject' Latches
}
check 'reparse makes everything anew under the same ids' reparses

index_size() {
	sql 'SELECT (SELECT sum(length(lists)) FROM word_pages),
		    (SELECT sum(length(lists)) FROM patch_pages),
		    (SELECT count(*) FROM raw_messages), (SELECT count(*) FROM senders),
		    (SELECT count(*) FROM anchor_targets)'
}

forgets() {
	annals-index mail forget '<b@example.org>' >out
	has out c@example.org
	lacks out d@example.org
	import <all.mbox
	annals-index mail reparse
	annals-index mail forget b@example.org >out
	has out 'forgotten before'
	fails 1 'is not stored' annals-index mail forget none@example.org
	annals-index status --json | json_is - '.mail | [.messages, .forgotten]' '[4,1]'

	new_database
	others | import
	{ derived; index_size; } >want
	new_database
	import <all.mbox
	annals-index mail forget b@example.org
	{ derived; index_size; } | diff -u want -
	finds search_threads '{"query": "xyzzy"}' ''
	annals-index mail forget e@example.org
	fails 1 'there is no thread 2' annals get-thread 2
}
check 'forget leaves what never having had the message would' forgets

completes() {
	new_database
	regretted | sed '/^Thanks/,$d' | import users
	others | import
	regretted | import
	same '1|{users,dev}|t' "$(sql "SELECT id, lists, has_patch FROM messages WHERE from_name = 'zed Reed'")"
	ask search_threads '{"query": "xyzzy"}' '[.threads[].messages]' '[4]'
	ask get_author '{"author": "zed"}' .messages 1
}
check 'a copy that was cut short gives way to the whole' completes

keeps_unparsed() {
	new_database
	echo 'no headers here' | inbox_commit inbox.git m
	message a 2024-01-01 | inbox_commit inbox.git m
	annals-index mail import --list dev inbox.git >out 2>err
	has out '2 new messages, 1 of them kept unparsed'
	has err 'kept unparsed'
	sql "UPDATE raw_messages SET problem = CASE WHEN problem IS NULL THEN 'old' END"
	annals-index mail reparse
	same 1 "$(sql 'SELECT id FROM raw_messages WHERE problem IS NOT NULL')"
	annals-index status --json |
		json_is - '.mail | [.messages, .unparsed, (.latest_unparsed | length)]' '[1,1,1]'
}
check 'what cannot be parsed is kept and counted' keeps_unparsed
