#!/bin/sh
# What makes the mail tools quick must not change their answers.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/posts.sh
. "$root/tests/posts.sh"

# 120 threads of three messages, each a line of "texts": ID, THREAD, ten words.
awk 'BEGIN {
	split("ash elm fir oak yew box gum teak", word)
	seed = 7
	for (i = 0; i < 360; i++) {
		printf "m%d m%d", i, i % 120
		for (w = 0; w < 10; w++) {
			seed = seed * 16807 % 2147483647
			printf " %s", word[seed % 8 + 1]
		}
		print " "
	}
}' >texts
while read -r id thread words; do
	[ "$id" != "$thread" ] || thread=
	post "$id" 2024-01-10 ann Trees "$words" ${thread:+"$thread"}
done <texts | import

# pages TOOL JSON: the roots of the threads on every page, in order.
pages() {
	offset=0
	while [ "$offset" != null ]; do
		annals call "$1" "$(echo "$2" | jq ".offset = $offset")" >page
		jq -r '.threads[].root_message_id | split("@")[0]' page
		offset=$(jq .next_offset page)
	done
}

threads_with() {
	grep -F " $1 " texts | cut -d ' ' -f 2 | sort -u
}

# agrees PHRASE EXCLUDED
agrees() {
	threads_with "$2" >excluded
	threads_with "$1" | comm -23 - excluded >want
	[ -s want ] || fail "no thread has \"$1\" without \"$2\""
	pages search_threads "{\"query\": \"\\\"$1\\\" -\\\"$2\\\"\", \"limit\": 30}" >found
	sort found | diff -u want -
}

finds_phrases() {
	agrees 'ash elm' 'fir oak'
	agrees 'yew box gum' 'teak teak teak'
	agrees oak 'elm ash'
}
check 'phrases and exclusions find the threads that grep does' finds_phrases

filters() {
	sql 'SELECT count(*), md5(string_agg(filter, NULL ORDER BY message_id)) FROM word_pairs'
}

fills_filters() {
	post files 2024-01-09 bo Files "Pine.\\n$(change src/larch.c old new)" | import
	before=$(filters)
	sql 'DELETE FROM word_pairs WHERE message_id % 3 > 0'
	agrees 'ash elm' 'fir oak'
	# The daemon has read the filters ahead before its first page is through.
	(export ANNALS_DAEMON=true && finds_phrases)
	annals-index init
	same "$before" "$(filters)"
}
check 'a message without a filter is read, until init makes one' fills_filters

orders_ties() {
	seq -f m%g 0 119 | sed 's/$/@/' | LC_ALL=C sort | tr -d @ >want
	echo files >>want
	pages list_threads '{"limit": 50}' >got
	diff -u want got
}
check 'threads that end in one second are on one page each' orders_ties

# The packed tables hold what messages and patches do.
in_step() {
	sql "SELECT id, thread_id, author_id, sender_id FROM messages ORDER BY 1" >want
	sql "SELECT block * 1000 + i, keys[1], keys[2], keys[3]
	       FROM message_keys, generate_series(0, length(thread_ids) / 4 - 1) i,
	            LATERAL (SELECT array_agg(('x' || encode(substr(ids, i * 4 + 1, 4), 'hex'))::bit(32)::int)
	                       FROM unnest(ARRAY[thread_ids, author_ids, sender_ids]) ids) k(keys)
	      WHERE keys[1] > 0 ORDER BY 1" >got
	sql "SELECT unnest(lists), id FROM messages ORDER BY 1, 2" >>want
	sql "SELECT list, block * 1000 + i FROM list_messages, generate_series(0, length(members) - 1) i
	      WHERE get_bit(members, i) = 1 ORDER BY 1, 2" >>got
	sql "SELECT DISTINCT unnest(paths), message_id FROM patches ORDER BY 1, 2" >>want
	sql "SELECT path, id FROM path_messages LEFT JOIN unnest(message_ids) id ON true ORDER BY 1, 2" >>got
	sql "SELECT id FROM messages ORDER BY 1" >>want
	sql "SELECT message_id FROM word_pairs ORDER BY 1" >>got
	diff -u want got
}

follows_changes() {
	new_database
	post one 2024-01-10 ann One "$(change a.c old new)" | import
	sql "UPDATE mail_counters SET last_id = 998 WHERE name = 'messages'"
	{
		post two 2024-01-11 bo Two "$(change a.c old new)$(change b.c old new)"
		post three 2024-01-12 'Cy Lee <cy@example.net>' Three "$(change a.c old new)"
	} | import
	same 1000 "$(sql 'SELECT max(id) FROM messages')"
	{
		post two 2024-01-11 bo Two Again.
		post both 2024-01-13 di 'Re: One' Joined. one three
	} | import users
	echo 'Ann Reed <ann@people.example.org> <cy@example.net>' >mailmap
	annals-index mail mailmap mailmap
	in_step
	annals-index mail forget two@example.org
	in_step
	annals-index mail reparse
	in_step
	annals-index mail forget both@example.org
	fails 1 'The lists are dev.' annals list-threads --list users
}
check 'the packed tables follow cross-posts, merges, erasures and reparsing' follows_changes

server_notices() {
	new_database
	post one 2024-01-10 ann One "$(change a.c old spruce)" | import
	post two 2024-01-11 bo Two "$(change b.c old spruce)" >more.mbox
	echo 'Bo Larch <bo@people.example.org>' >mailmap
	PYTHONPATH=$root/scripts python3 - >got <<-'EOF'
		import subprocess
		from lib.mcp import Server
		with Server("annals") as server:
		    for change in ("init", "mail import --list dev more.mbox", "mail mailmap mailmap"):
		        subprocess.run(["annals-index", "--quiet", *change.split()], check=True)
		        print(server.call("list_threads", {"paths": "*.c"})["total"],
		              len(server.call("search_patches", {"query": "spruce"})["threads"]),
		              len(server.call("search_authors", {"query": "larch"})["authors"]))
	EOF
	printf '1 1 0\n2 2 0\n2 2 1\n' | diff -u - got
}
check 'a server notices new mail and new names' server_notices

pages_lists() {
	new_database
	{
		post wide 2024-01-10 ann Wide "$(for i in $(seq 501); do change "src/f$i.c" old new; done)"
		for i in $(seq 101); do
			post "r$i" 2024-01-11 "Robot $i <robot@example.net>" "Report $i" Done.
		done
	} | import
	counts='[(.patches[0] | (.files | length), .next_file_offset), (.mentions | length), .next_item_offset]'
	ask get_thread '{"message_id": "wide@example.org"}' ".messages[0] | $counts" '[500,500,500,500]'
	ask get_message '{"message_id": "wide@example.org", "file_offset": 500}' "$counts" '[1,null,500,500]'
	ask get_message '{"message_id": "wide@example.org", "item_offset": 500}' "$counts" '[0,null,1,null]'
	ask search_authors '{"query": "robot"}' '[(.authors[].other_names | length), .next_list_page]' '[100,null]'
	ask get_author '{"author": "robot"}' '[(.names | length), .next_list_page]' '[100,2]'
	ask get_author '{"author": "robot", "list_page": 2}' '[(.names | length), .next_list_page]' '[1,null]'
	annals get-author robot >out
	same 101 "$(grep -c ' as Robot ' out)"
}
check "a message's files and mentions, and an author's names, have pages" pages_lists
