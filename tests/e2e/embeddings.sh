#!/bin/sh
# Searching by meaning: real pgvector, and a mock of an embeddings model.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/posts.sh
. "$root/tests/posts.sh"
# shellcheck source=tests/models.sh
. "$root/tests/models.sh"

if [ -z "${ANNALS_TEST_POSTGRES_18:-}" ]; then
	skip 'embeddings' 'needs PostgreSQL 18 with pgvector, or micromamba, through scripts/test'
	exit
fi
start_models
printf '%s\n' 'stove oven' 'scorches burns' >"$models/synonyms"
ANNALS_EMBED_URL=$(cat "$models/url")
export ANNALS_EMBED_URL ANNALS_EMBED_MODEL=mock-1 ANNALS_EMBED_API_KEY=sesame

{
	post hot '1 Feb 2020' Ann 'Trouble' 'The oven burns everything.'
	post cold '2 Feb 2020' Bob 'Fridge' 'The fridge freezes lettuce.'
	post odd '3 Feb 2020' Cy 'Odd' 'Something unembeddable.'
	n=0
	for word in $(seq 1200 | tr 0-9 a-j); do
		n=$((n + 1))
		post "n$n" '1 Mar 2020' Di "Chatter $n" "Kitchen sink chatter ${word}xx."
	done
} >list.mbox

without_pgvector() {
	new_database
	import <list.mbox
	[ "$(sql "SELECT count(*) FROM pg_available_extensions WHERE name = 'vector'")" = 1 ] ||
		fails 1 'pgvector is not usable' annals-index embed
	ask search_threads '{"query": "oven"}' '[.mode, .notes[]] | join(" ")' \
		'fulltext Only full text was searched: "annals-index embed" has not run.'
	fails 1 'semantic search is unavailable' annals search-threads oven --mode semantic
}
check 'before there are embeddings, hybrid says that it used full text' without_pgvector

at_exit 'test_cluster_stop data'
export ANNALS_POSTGRES_BIN="$ANNALS_TEST_POSTGRES_18"
unset ANNALS_DATABASE_URL
import <list.mbox
sql() {
	reader_sql "$1"
}

embeds() {
	faults '' 429 503
	ANNALS_EMBED_API_KEY_HEADER=api-key annals-index -q embed 2>err
	has err 'message odd@example.org is left without'
	same 'sesame null' "$(jq -r '"\(.["api-key"]) \(.Authorization)"' "$models/requests" | uniq)"
	same 1202 "$(sql 'SELECT chunks_embedded()')"
	same '1203|1202' "$(sql 'SELECT count(*), count(embedding) FROM message_chunks')"
	annals-index -q mail reparse
	faults
	annals-index -q embed
	same 1 "$(wc -l <"$models/requests")"
}
check 'embed retries, goes past a refused text, and embeds nothing twice' embeds

index_was_used() {
	[ "$(sql "SELECT idx_scan FROM pg_stat_all_indexes WHERE indexrelname = 'chunk_embeddings_hnsw'")" -gt 0 ]
}

finds_by_meaning() {
	finds search_threads '{"query": "stove scorches", "mode": "fulltext"}' ''
	finds search_threads '{"query": "stove scorches", "mode": "semantic", "limit": 1}' hot
	finds search_threads '{"query": "stove scorches lettuce", "limit": 2}' 'cold hot'
	json_is answer .mode hybrid
	eventually index_was_used
	finds search_threads '{"query": "volcanic archipelago", "mode": "semantic"}' ''
	finds search_threads '{"query": "volcanic archipelago"}' ''
	export ANNALS_EMBED_MAX_DISTANCE=2
	finds search_threads '{"query": "kitchen sink chatter", "mode": "semantic", "author": "Bob"}' cold
	finds search_threads '{"query": "kitchen sink chatter", "mode": "semantic", "until": "2020-02-02"}' hot
}
check 'searches go by meaning, not too far, and a filter does not empty them' finds_by_meaning

keeps_fence() {
	echo '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"search_threads","arguments":{"query":"fridge"}}}' |
		ANNALS_EMBED_MAX_DISTANCE=2 annals serve --stdio --until 2020-02-02 | jq -r '.result.content[0].text' >answer
	json_is answer '[.mode, .threads[].root_message_id]' '["hybrid","hot@example.org"]'
}
check 'they go by meaning behind a fence too' keeps_fence

compares_extracts() {
	feature hot 'The oven burns everything' oven-burns proposed
	ask search_extracts '{"query": "stove", "mode": "semantic"}' '.results[].slug' oven-burns
	ask search_extracts '{"query": "volcanic archipelago", "mode": "semantic"}' .results '[]'
	lease cold
	draft feature 'The stove scorches everything stove-scorches' >/dev/null
	json_is told '.drafts[0] | [.near_duplicate, .candidates[0].name_similarity < 0.6]' '[true,true]'
	faults '500!'
	fails 1 'Try the call again' draft_or_fail
	faults
	annals-index -q mail forget hot@example.org
	same '1201|0' "$(sql 'SELECT chunks_embedded(), count(*) FROM extract_embeddings')"
}
draft_or_fail() {
	tell match_extracts "{\"lease_token\": \"$token\", \"drafts\": [{\"thread_id\": $thread,
		\"kind\": \"feature\", \"name\": \"x\", \"description\": \"x\"}]}"
}
check 'extracts are embedded as they are saved, and forgotten with their mail' compares_extracts

falls_back() {
	for fault in 'stall!' '429!' 'short!'; do
		faults "$fault"
		finds search_threads '{"query": "lettuce", "mode": "semantic"}' cold
		json_is answer '[.mode, (.notes | length)]' '["fulltext",1]'
	done
	fails 1 'with 384 dimensions' annals-index embed
	faults
	export ANNALS_EMBED_MODEL=mock-2 ANNALS_EMBED_DIM=2048
	ask search_threads '{"query": "lettuce"}' '.notes[0] | contains("another model")' true
	fails 1 'embed --reset' annals-index embed
	annals-index -q embed --reset 2>err
	finds search_threads '{"query": "lettuce fridge", "mode": "semantic", "limit": 1}' cold
	json_is answer .mode semantic
	same 2048 "$(sql 'SELECT max(vector_dims(embedding)) FROM message_chunks')"
}
check 'a failing endpoint or another model is noticed' falls_back

goes_past_refusals() {
	export ANNALS_EMBED_MODEL=mock-2 ANNALS_EMBED_DIM=2048
	{
		for n in $(seq 22); do
			post "long$n" '1 Apr 2020' Di "Long $n" 'This will provoke_llama.'
		done
		post rude '1 Apr 2020' Di Rude 'This will provoke_flagged.'
	} | import
	annals-index -q embed 2>err
	same 22 "$(grep -c 'left without an embedding.*HTTP 500: input is too large' err)"
	has err 'message rude@example.org is left without'
}
check 'texts that are too long or flagged hold up no other, however many' goes_past_refusals

# As docs/backup.md says.
survives_a_dump() {
	pg_dump -Fc -f annals.dump "$(annals-index db url --writer)"
	export ANNALS_DATA_DIR="$scratch/restored" ANNALS_EMBED_MODEL=mock-2 ANNALS_EMBED_DIM=2048
	annals-index init
	url=$(annals-index db url --writer)
	psql "$url" -c 'DROP SCHEMA annals, annals_store, annals_private, annals_until CASCADE'
	pg_restore --no-acl --single-transaction -d "$url" annals.dump
	annals-index init
	finds search_threads '{"query": "lettuce fridge", "mode": "semantic", "limit": 1}' cold
	json_is answer .mode semantic
}
at_exit 'test_cluster_stop restored'
check 'embeddings survive a dump and restore' survives_a_dump
