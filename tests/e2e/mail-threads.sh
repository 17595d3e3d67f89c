#!/bin/sh
# Threads and authors do not depend on how the mail arrives.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/posts.sh
. "$root/tests/posts.sh"

# tangle SEED PARTS: the same 240 messages, dealt into files by the seed. They
# have gaps, loops, late replies, replies without headers and addresses as
# references, and their senders overlap in name and address.
tangle() {
	rm -f part-*.mbox
	awk -v seed="$1" -v parts="$2" '
	function pick(n) { state = (state * 75 + 74) % 65537; return state % n }
	BEGIN {
		state = 1
		srand(seed)
		for (i = 1; i <= 240; i++) {
			file = "part-" int(rand() * parts) ".mbox"
			print "From someone Thu Jan  1 00:00:00 1970" >file
			who = pick(25)
			printf "From: Ann Reed%d <u%d.%d@h%d.example.org>\n",
				who, who, pick(2), pick(2) >file
			printf "Date: 2020-%02d-%02d 12:00:00 +0000\n",
				1 + i / 21, 1 + i % 21 >file
			printf "Subject: %sThe matter of number %d\n",
				pick(2) ? "Re: " : "", pick(25) >file
			printf "Message-ID: <m%d@example.org>\n", i >file
			references = ""
			if (pick(12) == 0)
				references = " <u" pick(25) ".0@h0.example.org>"
			for (n = pick(7) / 3 - 0.4; n > 0; n--)
				references = references " <" (pick(6) ? "m" : "gone") \
					(1 + pick(i + 3)) "@example.org>"
			if (references)
				print "References:" references >file
			printf "\nOf word%d and word%d.\n\n", pick(9), pick(9) >file
		}
	}'
}

ranked() {
	annals call search_threads '{"query": "word1 word2", "limit": 30}' |
		jq -c '.threads[] | [.root_message_id, .messages, .matches[].message_id]'
}

any_order() {
	tangle 0 1
	annals-index mail import --list dev part-0.mbox
	{ derived; ranked; } >want
	same 't|t' "$(sql "SELECT count(*) BETWEEN 20 AND 200, max(message_count) > 10 FROM threads")"

	for seed in 1 2; do
		new_database
		tangle $seed 9
		for part in part-*.mbox; do
			annals-index mail import --list dev "$part"
		done
		{ derived; ranked; } >got
		diff -u want got
		same 2 "$(sql 'SELECT count(*) FROM word_segments')"
	done
	annals-index mail rethread >out
	has out 'nothing to change'
}
check 'any order and batching gives the same threads, authors and ranking' any_order

merges() {
	new_database
	{
		post a 2024-01-01 ann 'Hinges' 'One.'
		post c 2024-01-03 bo 'Re: Hinges' 'Three.' b
	} | import
	same 'a, c' "$(threads)"
	post b 2024-01-02 cy 'Re: Hinges' 'Two.' a | import
	same 'a b c' "$(threads)"
	ask get_thread '{"thread_id": 2}' '[.thread_id, .message_count, .notes[0]]' \
		'[1,3,"Thread 2 is now part of thread 1."]'
	same 2 "$(sql 'SELECT content_version FROM threads')"

	{
		post d 2024-06-01 bo 'Latches' 'New matter.' a e
		post f 2024-06-02 cy 'Re: Latches' 'Yes.' a e d
	} | import
	same 'a b c d f' "$(threads)"
	post e 2024-01-04 ann 'Re: Hinges' 'Four.' a | import
	same 'a b c e, d f' "$(threads)"
	ask get_thread '{"thread_id": 1}' .root_message_id a@example.org
}
check 'a late parent merges or splits threads, and old ids lead on' merges

rethreads() {
	new_database
	{
		post a 2024-01-01 ann 'Hinges' 'One.'
		post b 2024-01-02 bo 'Latches' 'Two.'
		post c 2024-01-03 bo 'Bolts' 'Three.'
		post d 2024-01-04 ann 'Re: Bolts' 'Four.' c
	} | import
	sql "UPDATE messages SET references_ids = '{a@example.org}' WHERE id = 2;
	     UPDATE messages SET references_ids = '{}' WHERE id = 4"
	annals-index mail rethread >plan
	has plan 'thread 1 2 becomes'
	has plan 'changes planned: 2'
	same 'a, b, c d' "$(threads)"

	post e 2024-01-05 cy 'Re: Bolts' 'Five.' d | import
	annals-index mail rethread --apply "$(sed -n 's/.*--apply //p' plan)" >out
	has out 'changes applied: 1; no longer as planned: 1'
	same 'a b, c, d e' "$(threads)"
	ask get_thread '{"thread_id": 2}' .message_count 2
	fails 1 'there is no plan "none"' annals-index mail rethread --apply none
}
check 'rethread plans, then applies what is still as planned' rethreads

joins_authors() {
	new_database
	{
		post a 2024-01-01 'Ann Reed <ann@work.example.org>' 'Hinges' 'One.'
		post b 2024-01-02 'Ann Reed <ann@home.example.org>' 'Re: Hinges' 'Two.' a
		post c 2024-01-03 'tinker <t42@example.net>' 'Re: Hinges' 'Three.' b
	} | import
	ask get_thread '{"thread_id": 1}' '[.participant_count, .messages[].author_id]' '[2,1,1,3]'

	echo 'Ann M. Reed <ann@work.example.org> <T42@example.net>' >mailmap
	annals-index mail mailmap mailmap
	ask get_thread '{"thread_id": 1}' .participant_count 1
	ask get_author '{"author": "3"}' '[.author_id, .name, .messages, .names[].name]' \
		'[1,"Ann M. Reed",3,"Ann Reed","tinker"]'

	annals-index mail mailmap /dev/null
	ask get_author '{"author": "3"}' '[.author_id, .name, .messages]' '[3,"tinker",1]'
	ask get_author '{"author": "1"}' '[.name, .messages]' '["Ann Reed",2]'
	echo 'Ann Reed' >mailmap
	fails 1 'holds no mailmap entry' annals-index mail mailmap mailmap
	printf '# Names\nZo\353 <z@example.org>\n' >mailmap
	fails 1 'line 2: it is not UTF-8' annals-index mail mailmap mailmap
	printf '%s\n' 'Bo <b@example.org>' '' 'Cy c@example.org' >mailmap
	annals-index mail mailmap mailmap 2>err
	has err 'skipped line 3 of "mailmap"'
}
check 'authors are joined by evidence and by a mailmap, which can be undone' joins_authors

# A new mailmap makes Annals compare every sender with every other.
same_when_regrouped() {
	sql 'SELECT id, author_id, message_count FROM senders ORDER BY id' >want
	echo "Nobody <nobody$1@example.net>" >mailmap
	annals-index mail mailmap mailmap
	sql 'SELECT id, author_id, message_count FROM senders ORDER BY id' | diff -u want -
}

groups_related() {
	new_database
	awk 'function pick(n) { state = (state * 75 + 74) % 65537; return state % n }
	BEGIN { for (i = 0; i < 120; i++)
		printf "From someone Thu Jan  1 00:00:00 1970\nFrom: Ann Reed%d%s\n" \
			"Message-ID: <%d@crowd>\n\nHello.\n\n", pick(30),
			pick(5) ? " <u" pick(7) "@h" pick(6) ".example.org>" : "",
			i >("crowd-" int(i / 15) ".mbox") }'
	for part in crowd-*.mbox; do
		import <"$part"
	done
	same t "$(sql 'SELECT count(DISTINCT author_id) BETWEEN 10 AND 60 FROM senders')"
	same_when_regrouped 1
	for id in 0 1 2 3 4 5; do
		annals-index mail forget "$id@crowd"
	done
	same_when_regrouped 2
}
check 'comparing only related senders groups them as comparing all does' groups_related

forgets_parent_of_topic() {
	new_database
	{
		post a 2024-01-01 ann 'Hinges' 'The quince farm sells the best oil.'
		post b 2024-01-02 bo 'Re: Hinges' 'Two.' a
		post c 2024-06-01 bo 'Latches' 'New matter.' a b
		post d 2024-06-02 ann 'Re: Latches' '> The quince farm sells the best oil.' a b c
	} | import
	annals-index mail forget a@example.org >out
	has out d@example.org
	same 'b, c d' "$(threads)"
	ask get_author '{"author": "ann"}' '[.messages, .first_seen[:10]]' '[1,"2024-06-02"]'
	annals-index mail forget b@example.org
	post e 2024-01-03 cy 'Re: Hinges' 'Three.' a | import
	same 'c d e' "$(threads)"
}
check 'forgetting reaches the topics that branched off' forgets_parent_of_topic

# Three batches of one thread, the newest message first.
long_thread() {
	awk 'BEGIN { for (i = 8100; i > 0; i--)
		printf "From someone Thu Jan  1 00:00:00 1970\nFrom: a@example.org\n" \
			"Date: 2024-01-01 %02d:%02d:%02d +0000\nSubject: Re: Long\n" \
			"Message-ID: <%d@long>\nIn-Reply-To: <%d@long>\n\nWord.\n\n",
			i / 3600, i / 60 % 60, i % 60, i, i - 1 }'
}

import_is_waiting() {
	[ "$(sql "SELECT count(*) FROM pg_stat_activity
		   WHERE datname = current_database() AND wait_event = 'advisory'")" = 1 ]
}

import_has_ended() {
	[ "$(sql "SELECT count(*) FROM pg_locks l JOIN pg_database d ON d.oid = l.database
		   WHERE datname = current_database() AND locktype = 'advisory'")" = 0 ]
}

survives_kill() {
	new_database
	long_thread >long.mbox
	annals-index init

	# The second batch stops at its last write, for as long as psql lives.
	sql "CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS
	     'BEGIN PERFORM pg_advisory_xact_lock(42); RETURN NEW; END';
	     CREATE TRIGGER hold AFTER INSERT ON message_facts
	     FOR EACH ROW WHEN (NEW.block = 8) EXECUTE FUNCTION hold()"
	mkfifo holder
	psql -Xq "$ANNALS_DATABASE_URL" <holder &
	exec 3>holder
	echo 'SELECT pg_advisory_lock(42);' >&3
	annals-index mail import --list dev long.mbox 3>&- &
	importer=$!
	eventually import_is_waiting
	fails 1 'hint:' annals-index mail import --list dev long.mbox
	kill -9 $importer
	exec 3>&-
	wait
	eventually import_has_ended

	ask search_threads '{"query": "word"}' '[.threads[].messages]' '[4000]'
	ask get_author '{"author": "a"}' .messages 4000
	annals-index mail import --list dev long.mbox >out
	has out '4100 new messages, 4000 known already'
	ask get_thread '{"message_id": "8000@long", "limit": 2}' \
		'[.message_count, .offset, .next_offset, .messages[].message_id]' \
		'[8100,7999,8001,"8000@long","8001@long"]'
}
check 'a killed import leaves whole batches, and the next one finishes' survives_kill
