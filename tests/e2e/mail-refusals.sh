#!/bin/sh
# Whatever one message does to the database, the rest is imported.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/posts.sh
. "$root/tests/posts.sh"
# shellcheck source=tests/mail.sh
. "$root/tests/mail.sh"

# noise BYTES SEED: text that does not compress.
noise() {
	awk -v bytes="$1" -v seed="$2" 'BEGIN {
		srand(seed)
		while (bytes-- > 0) printf "%x", rand() * 16
		print ""
	}'
}

set_aside() {
	annals-index status --json | jq -cr '.mail.set_aside'
}

cross_posts_full_rows() {
	python3 - >full.mbox <<'END'
import base64, random
random.seed(1)
for i in range(100):
    filler = base64.b64encode(random.randbytes(7845 + i // 4)).decode()
    print(f"From ida@example.org Sat Mar  1 00:00:00 2025\n"
          f"From: Ida Marsh <ida@example.org>\nSubject: size {i}\n"
          f"Message-ID: <s{i}{'x' * (i % 8)}@example.org>\n"
          f"X-Filler: {filler}\n\nhello\n")
END
	annals-index init
	target=$(sql "SELECT reloptions[1] FROM pg_class WHERE relname = 'raw_messages'")
	sql 'ALTER TABLE raw_messages SET (toast_tuple_target = 8160)'
	import pgsql-hackers <full.mbox
	same t "$(sql 'SELECT bool_or(pg_column_size(r.*) BETWEEN 8153 AND 8160) FROM raw_messages r')"

	# With this target PostgreSQL itself refuses some of the updates.
	annals-index mail import --list pgsql-bugs full.mbox >out 2>err
	if [ "$(set_aside)" -gt 0 ]; then
		has err 'row is too big'
		sql "ALTER TABLE raw_messages SET ($target)"
		import pgsql-bugs </dev/null
	fi
	import pgsql-committers <full.mbox
	same 0 "$(set_aside)"
	same 100 "$(sql 'SELECT count(*) FROM messages JOIN raw_messages r USING (id, lists)
			   WHERE cardinality(lists) = 3')"
}
check 'a row that fills its page can be cross-posted' cross_posts_full_rows

stores_long_keys() {
	new_database
	long=$(noise 9000 1)
	post "$long" 2024-01-01 "$long <$long@example.org>" "[PATCH] $long" \
		"See src/$long.c, CVE-2024-$long.\n\n$(change "src/$long.c" 'oil_the_hinge();' 'grease_the_hinge();')$(change "src/$(noise 990 2).c" a b)" \
		"1$long" >long.mbox
	import <long.mbox
	sql "UPDATE raw_messages SET lists = lists ||
		ARRAY(SELECT md5(n::text) FROM generate_series(1, 2000) n);
	     UPDATE messages SET lists = (SELECT lists FROM raw_messages)"
	import "$(noise 200 3)" <long.mbox
	annals-index mail reparse
	post review 2024-01-02 bo 'Re: Long' '> -oil_the_hinge();\n> +grease_the_hinge();\n\nWhy?' "$long" | import
	annals-index link
	same 'Why?' "$(sql 'SELECT comment FROM review_comments')"
	same 2002 "$(sql 'SELECT max(cardinality(lists)) FROM messages')"

	deep=$(noise 3400 4 | sed 's|.\{200\}|&/|g')inbox.git
	message deep 2024-01-01 | inbox_commit "$deep" m
	annals-index mail import --list deep "$deep"
	same deep "$(stored deep)"
	same 0 "$(set_aside)"
}
check 'long names and many lists fit their indexes' stores_long_keys

discussion() {
	post a 2024-01-01 ann 'Hinges' 'Which oil?'
	post b 2024-01-02 zed 'Re: Hinges' "Linseed. $(noise 6000 5)\n\n$(change src/oil.c 'dry();' 'wet();')" a
	post c 2024-01-03 cy 'Re: Hinges' 'Noted.' a b
	post d 2024-01-05 cy 'Latches' "$(change src/latch.c 'lift();' 'slide();')"
}

# An index entry has room for a third of a page, which b's text exceeds.
refuse_b() {
	annals-index init
	sql 'CREATE INDEX narrow ON messages (body)'
}

sets_aside() {
	new_database
	discussion >all.mbox
	import <all.mbox
	derived >want

	new_database
	refuse_b
	annals-index mail import --list dev all.mbox >out 2>err
	has out '3 new messages, 1 set aside'
	has err 'all.mbox:9: set aside message "b@example.org": database error 54000: index row'
	same 'a c d' "$(stored dev)"
	finds search_threads '{"query": "noted"}' a
	annals-index status --json |
		json_is - '.mail | [.set_aside, .authors, (.latest_set_aside[0] | .message_id, .origin)]' \
			'[1,2,"b@example.org","all.mbox:9"]'
	annals-index mail import --list dev all.mbox >out
	has out '0 new messages, 3 known already, 1 set aside'

	sql 'DROP INDEX narrow'
	import </dev/null
	same 0 "$(set_aside)"
	derived | diff -u want -
}
check 'a refused message is set aside, and stored once it can be' sets_aside

erases_set_aside() {
	new_database
	refuse_b
	discussion | import
	annals-index mail forget b@example.org >out
	has out 'forgot b@example.org'
	same 0 "$(set_aside)"

	{ message long 2024-01-01; noise 6000 6; } >long.eml
	inbox_commit inbox.git m <long.eml
	annals-index mail import --list dev inbox.git
	same 1 "$(set_aside)"
	inbox_commit inbox.git d <long.eml
	annals-index mail import --list dev inbox.git
	same 0 "$(set_aside)"
	same 'a c d' "$(stored dev)"
}
check 'forgetting and withdrawing erase what was set aside' erases_set_aside

# on_insert_of ID STATEMENT
on_insert_of() {
	sql "CREATE OR REPLACE FUNCTION annals.trip() RETURNS trigger SECURITY DEFINER
	     LANGUAGE plpgsql AS 'BEGIN $2; RETURN NEW; END';
	     CREATE OR REPLACE TRIGGER trip BEFORE INSERT ON messages FOR EACH ROW
	     WHEN (NEW.message_id = '$1@example.org') EXECUTE FUNCTION trip()"
}

blames_no_message() {
	new_database
	post first 2024-01-01 ann 'First' 'Hello.' | import
	discussion >all.mbox
	on_insert_of b 'RAISE disk_full'
	fails 1 'database error 53100' import <all.mbox
	on_insert_of b 'PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(9)'
	fails 1 'connection' import <all.mbox
	sql "DROP TRIGGER trip ON messages; UPDATE mail_counters SET last_id = 0"
	fails 1 'database error 23505' import <all.mbox
	same 0 "$(set_aside)"
	same first "$(stored dev)"
}
check "a failure that is no message's fault sets nothing aside" blames_no_message

reparse_goes_on() {
	new_database
	discussion | import
	derived >want
	sql "UPDATE messages SET body = '' WHERE message_id = 'd@example.org';
	     UPDATE raw_messages SET packed = 'x' WHERE message_id = 'c@example.org'"
	on_insert_of b 'PERFORM 1 / 0'
	annals-index mail reparse >out 2>err
	has out 'messages reparsed: 2; kept unparsed: 0; set aside: 2'
	has err 'set aside message "b@example.org": database error 22012'
	has err 'set aside message "c@example.org": its stored raw copy is damaged'
	derived | diff -u want -
	finds search_threads '{"query": "linseed"}' a
	ask search_patches '{"query": "wet()"}' '.threads[0].subject' Hinges

	on_insert_of b 'RAISE disk_full'
	fails 1 'database error 53100' annals-index mail reparse
	same 2 "$(set_aside)"
	sql 'DROP TRIGGER trip ON messages'
	annals-index mail reparse
	same 1 "$(set_aside)"
}
check 'reparse leaves a refused message as it was' reparse_goes_on
