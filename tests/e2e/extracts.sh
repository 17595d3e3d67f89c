#!/bin/sh
# Features, decisions and positions: saving, merging and serving them.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/posts.sh
. "$root/tests/posts.sh"
# shellcheck source=tests/models.sh
. "$root/tests/models.sh"

{
	post idea '1 Feb 2020' Ann 'Heat limit' "The oven should cap its heat.\n\n$(change src/oven.c 'heat(1);' 'heat(cap);')"
	post doubt '2 Feb 2020' Bob 'Re: Heat limit' '> The oven should cap its heat.\n\nA cap would ruin the pizza.' idea
	post 'done' '1 Mar 2020' Ann 'Re: Heat limit' 'Pushed, with a cap of 300 degrees.' idea doubt
	post again '1 Jun 2020' Cy 'Thermostat' 'Let us stop the oven from overheating, says di at example.org.'
	post alias '2 Jun 2020' 'Robert Oak <oak@people.example.org>' 'Re: Thermostat' 'Think of the pizza, I say.' again
} >list.mbox

author() {
	sql "SELECT author_id FROM messages WHERE message_id = '$1@example.org'"
}

load() {
	new_database
	import pgsql-hackers <list.mbox
	lease idea
	decision=$(draft decision 'Cap at 300')
	tell submit_extracts "{$held,
		\"features\": [{$(draft feature 'Heat limit'), \"action\": \"new\", \"slug\": \"heat-limit\",
			\"name\": \"Heat limit\", \"description\": \"Caps the heat\", \"status\": \"committed\",
			\"release\": \"13\", \"files\": [\"src/oven.c\"], $(cite idea 'should cap its heat')}],
		\"decisions\": [{$decision, \"action\": \"new\", \"title\": \"Cap at 300\", \"outcome\": \"300 degrees\",
			\"rationale\": \"Safety\", \"feature_slug\": \"heat-limit\", $(cite 'done' 'a cap of 300 degrees')}],
		\"positions\": [{\"author_id\": $(author doubt), \"stance\": \"opposes\", \"summary\": \"Fears for pizza\",
			\"feature_slug\": \"heat-limit\", $(cite doubt 'would ruin the pizza')}]}"
}

rows() {
	for table in features feature_threads feature_files feature_evidence decisions positions citations \
		authors author_names threads; do
		sql "SELECT * FROM $table t ORDER BY t::text"
	done
	sql 'SELECT id, author_id FROM messages ORDER BY 1'
}

serves() {
	load
	ask get_thread '{"message_id": "idea@example.org"}' \
		'.extracts | [(.features[] | .status, .release, .made_by, .model), .decisions[].title, .positions[].author]' \
		'["committed","13","model","m1","Cap at 300","Bob Reed"]'
	ask search_extracts '{"query": "pizza heat"}' '[.results[].kind] | sort' '["feature","position"]'
	ask search_extracts '{"query": "pizza heat", "author": "Bob"}' '.results[].citations[].quote' 'would ruin the pizza'
	ask search_extracts '{"query": "cap", "paths": "src"}' '.results | length' 2
	ask search_extracts '{"query": "cap", "paths": "doc"}' '.results | length' 0
	ask author_perspective '{"author": "Bob", "topic": "heat"}' '[.stances, .messages[].message_id]' \
		'[{"opposes":1},"doubt@example.org"]'
	ask author_perspective '{"author": "Bob", "topic": "zebra", "paths": "src/*.c"}' '.positions[].matched' '["paths"]'
	ask author_perspective '{"author": "Cy", "topic": "overheating"}' '[.positions, .messages[].message_id]' \
		'[[],"again@example.org"]'
	ask search_extracts '{"query": "heat", "kind": "feature", "author": "Bob"}' '.notes[-1]' \
		'Only positions have an author, so author was ignored.'
	ask search_authors '{"query": "Bob Reed"}' '.authors[0].positions' 1
	ask search_authors '{"query": "Cy Reed"}' '.authors[0].positions' 0
	ask get_author '{"author": "Bob"}' '[.positions_by_stance, .features[].stances]' '[{"opposes":1},["opposes"]]'
	ask search_threads '{"query": "degrees"}' '.threads[].features[].slug' heat-limit
	same 'ABOUT DECIDES DISCUSSES EVIDENCED_BY IMPLEMENTS TARGETS' "$(sql "SELECT string_agg(type, ' ' ORDER BY type)
		FROM graph_edges WHERE 'feature:heat-limit' IN (from_key, to_key)")"
	same 0 "$(sql 'SELECT count(*) FROM graph_edges WHERE to_key NOT IN (SELECT key FROM graph_vertices)
		OR from_key NOT IN (SELECT key FROM graph_vertices)')"
	counts_the_graph
	annals search-extracts pizza >out
	has out 'Summarised by a model, m1.'
}
check 'what is submitted is served, and says that a model made it' serves

nothing_leaks() {
	load
	until='"until": "2020-02-15"'
	ask search_extracts "{\"query\": \"cap\", $until}" '[.results[] | .kind, .status, .release]' '["feature","unknown",null]'
	ask author_perspective "{\"author\": \"Bob\", \"topic\": \"pizza\", $until}" \
		'.positions[] | [.feature.status, .thread.last_at]' '["unknown","2020-02-02T12:00:00Z"]'
	ask get_thread '{"message_id": "idea@example.org", "until": "2020-02-02"}' '.extracts | map_values(length)' \
		'{"features":1,"decisions":0,"positions":0}'
	feature again 'stop the oven from' thermostat committed
	feature idea 'should cap its heat' thermostat proposed
	ask search_extracts '{"query": "thermostat", "until": "2020-04-01"}' '[.results[] | .description, .status]' \
		'["should cap its heat","proposed"]'
}
check 'with until, no later status, decision or date shows' nothing_leaks

refuses_all_at_once() {
	load
	rows >before
	lease idea
	fails 1 'nothing was saved' annals-index call submit_extracts "{$held,
		\"features\": [{$(draft feature 'Heat limits'), \"action\": \"new\", \"slug\": \"Bad Slug\",
			\"name\": \"Heat limits\", \"description\": \"x\", \"status\": \"great\", \"files\": [\"no.c\"],
			$(cite again 'stop the oven from')}],
		\"positions\": [{\"author_id\": $(author doubt), \"stance\": \"supports\", \"summary\": \"Wants it\",
			\"feature_slug\": \"heat-limit\", $(cite doubt 'should cap its heat')},
			{\"author_id\": $(author doubt), \"stance\": \"supports\", \"summary\": \"Wants it\",
			$(cite idea 'should cap its heat')}]}"
	for problem in 'features[0].status' 'slug must be' 'near duplicate' no.c 'in another thread' \
		'positions[0].citations[0]: the quote' 'positions[1].citations must include' 'only one of them'; do
		has out "$problem"
	done
	sql 'UPDATE leases SET expires_at = now()'
	fails 1 refused annals-index call submit_extracts "{$held, \"skip_reason\": \"nothing in it\"}"
	has out 'has lapsed'
	rows | diff -u before -
}
check 'a refusal lists every problem, and saves nothing' refuses_all_at_once

checks_releases() {
	load
	for release in 8 13.1 '12, 13' 17 '١٣'; do
		feature again 'stop the oven from' thermostat proposed "\"release\": \"$release\""
		json_is told '.releases_not_saved[].release' "$release"
	done
	feature again 'stop the oven from' thermostat proposed '"release": "9.7"'
	same 10 "$(sql "SELECT release FROM features WHERE slug = 'thermostat'")"
}
check 'a release must be one major version, under the name that it shipped as' checks_releases

folds_in_any_order() {
	new_database
	for day in 1 2 3 4 5 6; do
		post "t$day" "$(((day + 1) / 2)) Jan 2020" Ann "Topic $day" 'Words enough to quote.'
	done | import
	for seed in 1 2; do
		awk -v seed=$seed 'BEGIN { srand(seed)
			split("proposed in_progress committed reverted rejected returned withdrawn unknown", all)
			for (i = 1; i <= 6; i++) print "t" i, all[1 + int(rand() * 8)] }' >evidence
		for order in forward backward; do
			while read -r id status; do
				feature "$id" 'Words enough to quote' "f$seed-$order" "$status"
			done <evidence
			tac evidence >reversed
			mv reversed evidence
		done
		same 1 "$(sql "SELECT count(DISTINCT (status, status_at)) FROM features WHERE slug LIKE 'f$seed-%'")"
	done
	for step in 't1 committed committed' 't3 proposed committed' 't4 reverted reverted' 't2 rejected reverted' \
		't5 in_progress in_progress' 't6 unknown in_progress'; do
		# shellcheck disable=SC2086
		set -- $step
		feature "$1" 'Words enough to quote' told "$2"
		same "$3" "$(sql "SELECT status FROM features WHERE slug = 'told'")"
	done
}
check 'a status is the same whatever order its evidence came in' folds_in_any_order

merges_undo() {
	load
	feature again 'stop the oven from' heat-limits rejected
	feature alias 'Think of the pizza' pizza proposed
	rows >before
	tell find_duplicates '{"kind": "feature"}'
	json_is told '[.pairs, .judged_distinct]' '[[],1]'
	sql 'DELETE FROM distinct_pairs'
	tell find_duplicates '{"kind": "feature"}'
	json_is told '[.pairs[] | .a.id, .b.id]' '[1,2]'
	why='"reason": "the same thing"'
	tell merge_extracts "{\"kind\": \"feature\", \"from_id\": 1, \"into_id\": 2, $why}"
	json_is told '.moved | [.files_added, .decisions, .positions]' '[["src/oven.c"],[1],[1]]'
	tell merge_extracts "{\"kind\": \"feature\", \"from_id\": 2, \"into_id\": 3, $why}"
	ask get_thread '{"message_id": "idea@example.org"}' '.extracts | [.features[].slug, .positions[].feature]' '["pizza","pizza"]'
	fails 1 'is merged into 3' annals-index call merge_extracts "{\"kind\": \"feature\", \"from_id\": 3, \"into_id\": 1, $why}"
	tell merge_authors "{\"from_id\": $(author doubt), \"into_id\": $(author alias), $why}"
	json_is told '[.messages_moved, .positions_moved]' '[1,1]'
	tell merge_authors "{\"from_id\": $(author alias), \"into_id\": $(author again), $why}"
	same "$(author again)" "$(sql 'SELECT author_id FROM positions')"
	fails 1 'First undo merge 4' annals-index call undo_merge '{"merge_id": 3}'
	for merge in 1 4 3 2; do
		tell undo_merge "{\"merge_id\": $merge}"
	done
	rows | diff -u before -
	fails 1 'undone already' annals-index call undo_merge '{"merge_id": 1}'
	tell mark_distinct "{\"kind\": \"feature\", \"a_id\": 2, \"b_id\": 1, $why}"
	tell find_duplicates '{"kind": "feature"}'
	json_is told .pairs '[]'
}
check 'merges can be undone, to the rows as they were' merges_undo

follows_mail() {
	load
	feature again 'stop the oven from' thermostat proposed
	sql "UPDATE citations SET quote = 'says [email]' WHERE quote ~ '^stop'"
	sql 'SELECT * FROM citations ORDER BY id' >before
	# As a release that did not redact this spelling stored it.
	sql "UPDATE citations SET quote = 'says di at example.org' WHERE quote ~ '^says'"
	annals-index -q mail reparse
	sql 'SELECT * FROM citations ORDER BY id' | diff -u before -
	post bridge '1 Jul 2020' Di 'Re: Heat limit' 'These are one.' idea again | import pgsql-hackers
	annals-index -q mail rethread
	ask get_thread '{"message_id": "again@example.org"}' '[.extracts.features[].slug]' '["heat-limit","thermostat"]'
	tell next_extraction_batch '{}'
	json_is told '.threads[] | [.previously, .message_count, .status_signals[].line]' \
		'["extracted",6,"Pushed, with a cap of 300 degrees."]'
	annals-index -q mail forget idea@example.org
	same 'thermostat|0|1|2' "$(sql "SELECT string_agg(slug, ' '), (SELECT count(*) FROM positions),
		(SELECT count(*) FROM decisions), (SELECT count(*) FROM citations) FROM features")"
}
check 'extracts follow their messages into other threads, and go with them' follows_mail

counts_commits() {
	. "$root/tests/server.sh"
	new_database
	load_sample
	id=$(sql "SELECT split_part(message_id, '@', 1) FROM series_patches JOIN patch_fates() USING (patch_id)
		WHERE fate = 'landed' ORDER BY patch_id LIMIT 1")
	quote=$(sql "SELECT split_part(body_clean, E'\n', 1) FROM messages WHERE message_id = '$id@example.org'")
	feature "$id" "$quote" landed proposed
	same committed "$(sql 'SELECT status FROM features')"
}
check 'a patch that landed is evidence that its feature is committed' counts_commits

takes_turns() {
	new_database
	for age in 1 2 3 30 40; do
		post "d$age" "$(date -u -d "$age days ago" '+%d %b %Y')" Ann "Topic $age" 'Some words.'
	done | import
	tell next_extraction_batch '{"threads": 3}'
	json_is told '[.threads[] | .lane, .subject] | join(" ")' 'backfill Topic 30 new_mail Topic 3 backfill Topic 40'
	tell next_extraction_batch '{"threads": 3}'
	json_is told '[.threads[].subject] | join(" ")' 'Topic 2 Topic 1'
	tell next_extraction_batch '{}'
	json_is told '[.lease_token, .done]' '[null,true]'
	tell ingest_status '{}'
	json_is told '.extraction | [.active_leases, .lanes.new_mail]' '[2,3]'
	json_is told '.graph | "\(.nodes.Thread)|\(.edges.IN_THREAD)|\(.nodes.Commit)"' \
		"$(sql 'SELECT count(DISTINCT thread_id), count(*), 0 FROM messages')"
}
check 'the lanes take turns, and no thread is leased twice' takes_turns

checks_citations() {
	load
	annals call check_citations '{"until": "2020-02-15", "citations": [
		{"message_id": "<idea@example.org>", "quote": "The oven  should cap", "author": "ann"},
		{"message_id": "idea@example.org", "quote": "The oven must cap"},
		{"message_id": "doubt@example.org", "quote": "The oven should cap", "author": "Bob Reed"},
		{"message_id": "idea@example.org", "quote": "The oven should cap", "author": "Bob Reed"},
		{"message_id": "done@example.org", "quote": "a cap of 300"},
		{"message_id": "none@example.org", "quote": "a cap of 300"},
		{"sha": "1234567", "quote": "a cap of 300"}]}' >answer
	json_is answer '[.ok, .citations[].verdict] | join(" ")' 'false ok absent not_own other_author too_late unknown unknown'
}
check 'check_citations tells why a quote fails' checks_citations

manages_sources() {
	new_database
	list='"kind": "mailing_list", "name": "pgsql-hackers"'
	tell add_source "{$list, \"months\": [\"2020-01\"]}"
	tell add_source "{$list, \"months\": [\"2020-01\"]}"
	json_is told '[.source.config.months, .jobs_queued]' '[["2020-01"],1]'
	tell remove_source "{$list}"
	json_is told .jobs_cancelled 1
	tell list_sources '{}'
	json_is told '[.sources[].enabled, .history]' '[false,null]'
}
check 'sources are added and removed through tools' manages_sources

serves_mcp() {
	printf '%s\n' '{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}' | annals-index serve --stdio >answer
	json_is answer '.result.tools | length' 13
	fails 1 ANNALS_INDEXER_KEY annals-index serve --listen 0.0.0.0:0
}
check 'the indexer serves its tools, but not to a network without a key' serves_mcp

gives_skills() {
	rpc() {
		printf '{"jsonrpc": "2.0", "id": 1, "method": "%s", "params": %s}\n' "$1" "$2" | annals serve --stdio >answer
	}
	rpc skills/list '{}'
	jq -r '.result.skills[].resources[] | "\(.digest[7:])  \(.uri[8:])"' answer >digests
	same 3 "$(env -C "$root/data/skills" sha256sum -c <digests | grep -c OK)"
	rpc resources/read '{"uri": "skill://explain-code/SKILL.md"}'
	jq -j '.result.contents[0].text' answer | cmp - "$root/data/skills/explain-code/SKILL.md"
	rpc tools/call '{"name": "load_skill_review_patch"}'
	jq -j '.result.content[0].text' answer | cmp - "$root/data/skills/review-patch/SKILL.md"
	rpc tools/list '{}'
	has answer load_skill_review_as_author
	rpc tools/list '{"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {"extensions": {"io.modelcontextprotocol/skills": {}}}}}'
	has answer check_citations
	lacks answer load_skill_
}
check 'skills are served with their digests, and as tools where needed' gives_skills
