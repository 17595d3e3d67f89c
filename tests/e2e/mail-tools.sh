#!/bin/sh
# The tools that search and read mail.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/posts.sh
. "$root/tests/posts.sh"

# attach ID DAY PARENT NAME TYPE ENCODING CONTENT
attach() {
	post "$1" "$2" cy 'Re: Crash' '' "$3" | sed '/^$/,$d'
	printf 'MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=b\n\n'
	printf -- '--b\n\nAttached.\n--b\nContent-Type: %s\n' "$5"
	printf 'Content-Disposition: attachment; filename=%s\n' "$4"
	printf 'Content-Transfer-Encoding: %s\n\n%b\n--b--\n\n' "$6" "$7"
}

early_mail() {
	post oven 2024-01-10 ann 'Oven doors' 'The free space map is leaking heat.'
	post oven1 2024-01-11 bo 'Re: Oven doors' '> leaking heat\n\nCall XLogInsert, ann@people.example.org.' oven
	post quote 2024-01-12 cy 'Something else' '> thermostat thermostat thermostat\n\nNo.'
	post own 2024-01-05 cy 'Another thing' 'After many other words comes a thermostat, a map of space, all free.'
	post bug 2024-01-13 bo 'BUG #4321: Crash' 'Like CVE-2024-1234, since commit 1a2b3c4d5e.'
	attach trace 2024-01-14 bug trace.txt text/plain 8bit '#0 in spindle_turn ()'
	attach core 2024-01-15 bug core.bin application/octet-stream base64 AAECAw==
	attach fix3 2024-01-16 bug fix-3.patch text/x-patch 8bit "$(change lib/c.c 'c();' 'd();')"
	post v1 2024-01-20 ann '[PATCH 2/3] oven: handle -EAGAIN' "$(change src/oven.c 'heat(1);' 'preheat(2);')"
}

late_mail() {
	post oven2 2024-03-01 'Ann Marsh <ann@people.example.org>' 'Re: Oven doors' 'Heat, heat.' oven oven1
	post oven3 2024-03-02 di 'Re: Oven doors' "$(seq -s ' é' 2000)" oven
	attach fix5 2024-03-03 bug fix-5.patch text/x-patch 8bit "$(change lib/c.c 'c();' 'e();')"
	post v1r 2024-03-04 bo 'Re: [PATCH 2/3] oven: handle -EAGAIN' \
		"$(change src/oven.c 'heat(1);' 'preheat(2);')$(change doc/oven.txt old preheat)" v1
	post v2 2024-03-05 ann '[PATCH v2] oven: handle -EAGAIN' "$(change src/oven.c 'heat(1);' 'preheat(3);')"
}

empty() {
	annals-index init
	fails 1 'no mail is loaded' annals search-threads oven
}
check 'without mail, the tools say so' empty

early_mail | import
late_mail | import
{
	post bug 2024-01-13 bo 'BUG #4321: Crash' 'As the other list has it.'
	post user 2024-04-01 'Bo Reed <b7@example.net>' 'Heat at home' 'Hot.'
} | import users

ranks() {
	finds search_threads '{"query": "leaks"}' oven
	finds search_threads '{"query": "thermostat"}' 'own quote'
	finds search_threads '{"query": "insert"}' oven
	finds search_threads '{"query": "xloginsert"}' oven
	finds search_threads '{"query": "turn_spindle"}' bug
	finds search_threads '{"query": "turn_oven"}' ''
	ask search_threads '{"query": "spindle_turn"}' \
		'[.mode, (.notes | length), (.threads[0].matches[] | .message_id, .passage)]' \
		'["fulltext",1,"trace@example.org","Attached. trace.txt #0 in spindle_turn ()"]'
	ask search_threads '{"query": "1500"}' \
		'.threads[0].matches | length' 0
	ask search_threads '{"query": "é1500"}' \
		'.threads[0].matches[0].passage | [length <= 320, test("^….* é1500 .*…$")]' '[true,true]'
	fails 1 'no embeddings' annals search-threads oven --mode semantic
	fails 1 'no word to look for' annals search-threads -- '-oven ?'
	fails 1 'more than 64 words' annals search-threads "$(seq 65)"
}
check 'search_threads ranks stems, identifiers, own words and attachments' ranks

operators() {
	finds search_threads '{"query": "free space map"}' 'oven own'
	finds search_threads '{"query": "\"free space map\" thermostat"}' oven
	finds search_threads '{"query": "free space -xloginsert"}' own
	finds search_threads '{"query": "free -\"map of space\""}' oven
	finds search_threads '{"query": "oven: handle -EAGAIN"}' 'v2 v1 oven'
	finds search_threads '{"query": "handle -EAGAIN"}' ''
}
check 'phrases, excluded words and whole subjects' operators

filters() {
	finds search_threads '{"query": "heat", "list": "users"}' user
	finds search_threads '{"query": "crash", "list": "users"}' bug
	finds search_threads '{"query": "map", "author": "cy reed"}' own
	finds search_threads '{"query": "map", "since": "2024-01-10"}' oven
	finds search_threads '{"query": "map", "until": "2024-01-10"}' own
	finds search_threads '{"query": "map", "until": "2024-01-10T12:00:01Z"}' 'oven own'
	ask search_threads '{"query": "map", "limit": 1}' .next_offset 1
	ask search_threads '{"query": "map", "offset": 1}' '[.next_offset, .threads[].subject]' '[null,"Another thing"]'
	fails 1 'The lists are dev, users' annals search-threads map --list nope
	fails 1 'until' annals search-threads map --until soon
}
check 'search_threads filters and pages' filters

takes_ids() {
	id=$(annals call search_authors '{"query": "cy reed"}' | jq '.authors[0].author_id')
	finds search_threads "{\"query\": \"map\", \"author\": $id}" own
	finds list_threads "{\"participant\": $id}" 'bug quote own'
	ask get_author "{\"author\": $id}" .author_id "$id"
}
check "an author's id is taken as the number that results give" takes_ids

reads_threads() {
	ask get_thread '{"message_id": "<oven1@example.org>"}' \
		'[.offset, .position, .participant_count, .messages[1].text, .messages[1].in_reply_to]' \
		'[0,1,3,"Call XLogInsert, [email].","oven@example.org"]'
	json_is answer '.messages[3] | [(.text | length), .text_truncated]' '[6000,true]'
	ask get_thread '{"start_at": "oven1@example.org", "limit": 1, "full_text": true}' \
		'[.offset, .next_offset, .messages[0].text[:9]]' '[1,2,"> leaking"]'
	ask get_thread '{"message_id": "bug@example.org"}' \
		'[.lists, ([.messages[0].mentions[].kind] | sort), [.messages[].patches[].version]]' \
		'[["dev","users"],["bug","commit","cve"],["3","5"]]'
	fails 1 'is not in the index' annals get-thread none@example.org
	fails 1 'there is no thread 99' annals get-thread 99
	fails 2 'no thread is named' annals get-thread
}
check 'get_thread opens at a message, and cuts long ones' reads_threads

reads_messages() {
	ask get_message '{"message_id": "oven1@example.org"}' \
		'[.parent.message_id, .replies[].message_id]' '["oven@example.org","oven2@example.org"]'
	offset=0
	while [ "$offset" != null ]; do
		annals get-message oven3@example.org --json --offset "$offset" --limit 5000 >page
		jq -j .text page
		offset=$(jq .next_offset page)
	done >got
	same "$(seq -s ' é' 2000)" "$(cat got)"
	same '#0 in spindle_turn ()' "$(annals get-message trace@example.org --attachment trace.txt)"
	annals get-message fix3@example.org --attachment fix-3.patch >got
	has got '+d();'
	fails 1 'is not text' annals get-message core@example.org --attachment core.bin
	fails 1 'It has "core.bin"' annals get-message core@example.org --attachment x
}
check 'get_message reads a message and its files to the end' reads_messages

takes_urls() {
	for url in https://example.org/dev/oven1@example.org/T/#u \
		https://example.org/message-id/flat/oven1%40example.org; do
		ask get_message "{\"message_id\": \"$url\"}" .message_id oven1@example.org
		ask get_thread "{\"message_id\": \"$url\"}" .position 1
	done
	fails 1 'is not in the index' annals get-message https://example.org/dev/
}
check "a message's URL stands for its Message-ID" takes_urls

lists_threads() {
	finds list_threads '{}' 'user v2 v1 bug oven quote own'
	ask list_threads '{"limit": 2, "offset": 4}' '[.total, .next_offset]' '[7,6]'
	ask list_threads '{"offset": 9}' '[.total, .threads]' '[7,[]]'
	finds list_threads '{"list": "users"}' 'user bug'
	finds list_threads '{"since": "2024-03-04"}' 'user v2 v1'
	finds list_threads '{"participant": "di"}' oven
	finds list_threads '{"paths": "src/"}' 'v2 v1'
	finds list_threads '{"paths": ["*.txt", "lib/c.c"]}' 'v1 bug'
	finds list_threads '{"paths": "sr"}' ''
	finds list_threads '{"unanswered": true, "until": "2024-02-01"}' 'v1 quote own'
	for anchor in 'BUG #4321' cve-2024-1234 1A2B3C4 1a2b3c4d5e6f; do
		finds list_threads "{\"anchor\": \"$anchor\"}" bug
	done
	finds list_threads '{"anchor": "release 4321"}' ''
}
check 'list_threads filters without a query' lists_threads

# matches JSON WANT: each thread's count of patches, and its lines.
matches() {
	ask search_patches "$1" \
		'[.threads[] | "\(.patches):" + ([.lines[] | .sign + .text] | join(""))] | join(" ")' "$2"
}

searches_patches() {
	matches '{"query": "PREHEAT("}' '1:+preheat(3); 2:+preheat(2);'
	json_is answer '.threads[1] | [.first.date, .latest.author, .lines[0].path, .lines[0].line]' \
		'["2024-01-20","bo Reed","src/oven.c",7]'
	matches '{"query": "PREHEAT", "case_sensitive": true}' ''
	matches '{"query": "heat", "match": "identifier", "limit": 1}' '1:-heat(1);'
	json_is answer '[.more, .next_offset]' '[true,1]'
	matches '{"query": "heat", "lines": "removed", "offset": 1}' '2:-heat(1);'
	matches '{"query": "^[de]\\(", "match": "regex"}' '2:+e();+d();'
	matches '{"query": "unchanged"}' ''
	matches '{"query": "unchanged", "lines": "context", "paths": "lib"}' '2: int unchanged;'
	matches '{"query": "+++ b/lib", "lines": "all"}' '2:+++ b/lib/c.c'
	matches '{"query": "preheat", "paths": "doc"}' '1:+preheat'
	matches '{"query": "preheat", "author": "ANN", "until": "2024-01-20"}' '1:+preheat(2);'
	matches '{"query": "", "paths": "lib", "line_limit": 1, "line_offset": 1}' '2:+e();'
	json_is answer '.threads[0].more_lines' 1
	same '2|3' "$(reader_sql 'SELECT subject_part, subject_total FROM patches WHERE subject_part > 0')"
	fails 1 '"("' annals search-patches --match regex '('
}
check 'search_patches finds lines by kind, path, author and date' searches_patches

finds_people() {
	ask search_authors '{"query": "marhs ann"}' '.authors[0] | [.name, .messages, .other_names]' \
		'["ann Reed",4,["Ann Marsh"]]'
	ask search_authors '{"query": "reed", "limit": 4}' .next_offset 4
	ask get_author '{"author": "Marsh", "limit": 1}' \
		'[.next_offset, (.threads[] | .subject, .their_messages, .messages)]' '[1,"Oven doors",2,4]'
	fails 1 'several authors match "bo reed": bo Reed (id 2, 3 messages), Bo Reed' annals get-author 'bo reed'
	fails 1 'no author matches' annals get-author zzz
	fails 1 'over the limit of 1000 bytes' annals search-authors "$(seq 200 | sed 's/.*/ab cd/')"
}
check 'authors are found by any of their names' finds_people

# as_of [ARGUMENT]: answers that later mail would change.
as_of() {
	while read -r tool arguments; do
		annals call "$tool" "$(echo "$arguments" | jq ". + {$1}")" 2>&1 |
			sed 's/ before "until"//; s/,"users"//g' || true
	done <<-'EOF'
		search_threads {"query": "heat oven map free"}
		search_threads {"query": "map -é7"}
		list_threads {}
		list_threads {"paths": "doc"}
		get_thread {"message_id": "oven@example.org"}
		get_thread {"message_id": "bug@example.org"}
		get_thread {"message_id": "v2@example.org"}
		get_message {"message_id": "oven1@example.org"}
		search_patches {"query": "("}
		search_authors {"query": "reed"}
		get_author {"author": "ann"}
		get_author {"author": "di"}
	EOF
}

leaks_nothing() {
	as_of 'until: "2024-02-01"' >got
	new_database
	early_mail | import
	as_of '' >want
	has want '"messages":2'
	diff -u want got
}
check 'with until, answers are those of an archive that ends there' leaks_nothing

for_people() {
	{
		annals search-threads leaking
		annals get-thread oven@example.org
		annals get-message trace@example.org
		annals list-threads
		annals search-patches preheat
		annals search-authors marsh
		annals get-author marsh
	} >out
	for line in '    The free space map is leaking heat.' '--- 2 of 4' \
		'Attachment: trace.txt (text/plain' '2024-01-13 to 2024-03-03, 5 messages' \
		'  src/oven.c: +preheat(3);' '  also Ann Marsh' '       3 as ann Reed'; do
		has out "$line"
	done
}
check 'each tool prints for people' for_people

keeps_addresses() {
	for table in $(reader_sql "SELECT oid::regclass FROM pg_class WHERE relkind IN ('r', 'v')
			AND relnamespace::regnamespace::text IN ('annals', 'annals_store')"); do
		echo "TABLE $table;"
	done >dump.sql
	psql -XAt -v ON_ERROR_STOP=1 -f dump.sql "$(annals-index db url)" >dump
	has dump 'Oven doors'
	lacks dump people.example.org
	fails 1 'permission denied' reader_sql 'TABLE annals_private.senders'
	same "$(printf 'Oven doors\n\nThe free space map is leaking heat.')" \
		"$(reader_sql 'SELECT content FROM message_chunks WHERE message_id = 1')"
}
check 'the reader role sees the text and no address' keeps_addresses
