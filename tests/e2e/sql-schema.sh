#!/bin/sh
# The schema that SQL callers see: its names, the graph, and get_ontology.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/server.sh"
. "$root/tests/posts.sh"

describes_nothing() {
	annals-index init
	annals call get_ontology >got
	json_is got '[.loaded.code, .loaded.mail.messages, .loaded.mail.months.first]' '[null,0,null]'
	annals get-ontology
}
check 'an empty database is described' describes_nothing

load_sample
annals call get_ontology '{"diagram": true}' >ontology

in_git() {
	git -C sample/repo.git "$@"
}

keeps_names() {
	while read -r relation columns; do
		echo "SELECT $columns FROM $relation LIMIT 0;"
	done >statements <<-'END'
		sources id, kind, name, config, enabled
		authors id, display_name, merged_into, message_count, first_seen, last_seen
		author_names author_id, name, count
		threads id, list, root_message_id, subject, subject_key, started_at, last_at, message_count, participant_count, content_version, extraction_state, extracted_version
		messages id, message_id, list, thread_id, parent_message_id, references_ids[1], author_id, from_name, subject, sent_at, body, body_clean, has_patch, archive_month, source_id, raw_sha256, raw_size
		patches id, message_id, filename, series_version, part, paths[1], added, removed, content
		anchors id, message_id, kind, value, resolved, origin
		message_chunks id, message_id, thread_id, ord, content
		code_history master, url, paths[1], head, built_at, synced_at
		code_commits addr, sha, committed_at, authored_at, author_name, committer_name, subject, message, trailers->'Bug', patch_id, backpatch
		code_commit_files addr, path, old_path, status, added, removed, is_binary
		code_commit_threads sha, thread_id, via, message_id
		code_refs kind, name, addr
		code_lineages id, first_path, born
		code_file_versions id, lineage, path, blob_sha, lo, size, line_count, is_binary, final_newline, subsystem
		code_line_instances id, lineage, lo, line
		patch_texts id, kind, line
		graph_vertices key, label, properties
		graph_edges from_key, type, to_key
	END
	reader_sql "$(cat statements)"
}
check 'the relations and columns that prompts rely on are there' keeps_names

has_comments() {
	json_is ontology '[.tables[] | select(.description == null or any(.comments[]; . == null)).table]' '[]'
	json_is ontology '[.functions[] | select(.description == null)]' '[]'
	json_is ontology '.tables | length' "$(sql "SELECT count(*) FROM information_schema.tables WHERE table_schema = 'annals'")"
	json_is ontology '.tables[] | select(.table == "author_names").columns' 'author_id integer, name text, count integer'
}
check 'get_ontology has a comment for every relation, column and function' has_comments

counts_what_is_loaded() {
	json_is ontology '.loaded.code | [.commits, .head, .tags]' \
		"[$(in_git rev-list --all --count),\"$(in_git rev-parse HEAD)\",$(in_git tag | wc -l)]"
	json_is ontology .loaded.mail.messages "$(grep -ci '^Message-ID:' sample/list.mbox)"
	json_is ontology '.loaded.mail | [.lists[].name, .months.first, .months.last]' '["larder-dev","2023-01","2023-06"]'
}
check 'it counts what is loaded' counts_what_is_loaded

runs_examples() {
	jq -c '.examples[][] | {sql: ., format: "json"}' ontology >examples
	[ "$(wc -l <examples)" -gt 10 ]
	while read -r example; do
		annals call query "$example" >got
		jq -e '.returned > 0' got || fail "no rows from $example"
	done <examples
}
check 'every example returns rows' runs_examples

draws() {
	annals get-ontology --diagram >got
	same erDiagram "$(head -n 1 got)"
	has got '    threads ||--o{ messages : thread_id'
	has got '    code_commits ||--o{ code_commit_files : addr'
	same '' "$(sed -E '1d; /^    (\w+ \{|\}|    \w+(\[\])? \w+|\w+ \|\|--o\{ \w+ : \w+)$/d' got)"
	annals call get_ontology | json_is - .diagram null
}
check 'the diagram comes on request' draws

edges_match_git() {
	in_git log --all --no-merges --format='commit:%H' --name-only |
		awk '/^commit:/ { key = $0; next } NF { print key "|file:" $0 }' | sort >want
	reader_sql "SELECT from_key, to_key FROM graph_edges WHERE type = 'MODIFIES'" | sort | diff -u want -
	in_git log --all --format='%cn|%H' | sort >want
	reader_sql "SELECT a.properties->>'name', c.properties->>'sha' FROM graph_vertices a,
		graph_step(a.key, 'COMMITTED') c" | sort | diff -u want -
	same subsystem:src "$(reader_sql "SELECT key FROM graph_step('file:src/store.c')")"
}
check 'the edges of commits are those of git' edges_match_git

# The graph is whole, and is as the comments describe it.
is_consistent() {
	same '' "$(reader_sql 'SELECT key FROM graph_vertices GROUP BY 1 HAVING count(*) > 1')"
	same '' "$(reader_sql 'SELECT * FROM graph_edges GROUP BY 1, 2, 3 HAVING count(*) > 1')"
	annals call get_ontology >described
	jq -r '.graph.edges[] | .type as $type | .connects | split(" -> ") |
		"\(.[0] | split(", ")[])|\($type)|\(.[1] | split(", ")[])"' described | sort >want
	reader_sql 'SELECT DISTINCT a.label, type, b.label FROM graph_edges
		LEFT JOIN graph_vertices a ON a.key = from_key
		LEFT JOIN graph_vertices b ON b.key = to_key' | sort >got
	same '' "$(comm -13 want got)"
	jq -r '.graph.vertices[] | select(.count > 0) | "\(.label)|\(.properties | split(", ")[])"' described | sort >want
	reader_sql 'SELECT DISTINCT label, jsonb_object_keys(properties) FROM graph_vertices' | sort | diff -u want -
	counts_the_graph
	same "$(reader_sql 'SELECT 2 * count(*) FROM graph_edges')" \
		"$(reader_sql "SELECT count(*) FROM graph_vertices v, graph_step(v.key, NULL, 'both')")"
}
check 'every edge joins two vertices of the kinds described' is_consistent

counts_changing_mail() {
	new_database
	{
		post early '2 Jan 2023' Bob 'Re: Locks' 'See src/lock.c.' root
		post late '3 Jan 2023' Cy 'Re: Locks' 'And src/key.c.' root early
	} | import
	counts_the_graph
	{
		post root '1 Jan 2023' Ann Locks 'See src/lock.c.'
		post last '4 Jan 2023' Ann 'Re: Locks' 'Yes.' root
	} | import
	counts_the_graph
	has counts 'REPLIES_TO|3'
	annals-index -q mail reparse
	counts_the_graph
	sql "UPDATE messages SET parent_message_id = NULL WHERE message_id = 'last@example.org'"
	counts_the_graph
	annals-index -q mail forget early@example.org
	counts_the_graph
	lacks counts REPLIES_TO
}
check 'the counts follow mail that comes out of order, changes and goes' counts_changing_mail

# With scans discouraged, an index that reads everything would have a Filter.
walks_by_index() {
	for condition in "from_key = 'author:1'" "to_key = 'thread:1'"; do
		PGOPTIONS='-c enable_seqscan=off' \
			reader_sql "EXPLAIN SELECT * FROM graph_edges WHERE $condition" >plan
		grep -q "Index Cond: .*'commit:'" plan
		same '' "$(sed -nE "/Filter: .*'(message|file|cf|release):'::text \|\|/p" plan)"
	done
}
check 'a key is looked up by index' walks_by_index

add_files() {
	for path; do
		mkdir -p "pg/$(dirname "$path")"
		echo "$path" >"pg/$path"
	done
	git -C pg add .
	git -C pg commit -qm "Add $1"
}

follows_the_profile() {
	new_database
	git init -q -b master pg
	cat >want <<-'END'
		README|
		contrib/cube/sql/cube.sql|contrib/cube
		doc/src/a.sgml|doc
		src/Makefile|src
		src/backend/parser/gram.y|parser
		src/backend/utils/adt/int.c|utils/adt
		src/backend/utils/cache/inval.c|utils
		src/bin/psql/po/de.po|bin/psql
		src/include/parser/parse.h|parser
		src/include/postgres.h|include
		src/test/regress/a.sql|test
	END
	# shellcheck disable=SC2046 # a list of paths
	add_files $(cut -d'|' -f1 want | grep -v psql)
	annals-index -q history build --git-dir pg
	add_files src/bin/psql/po/de.po
	git -C pg checkout -qb REL_16_STABLE HEAD~
	git -C pg cherry-pick -x master
	git -C pg checkout -q master
	annals-index -q history sync
	annals-index -q history build --git-dir pg --stage
	reader_sql "SELECT properties->>'path', properties->>'subsystem' FROM graph_vertices
		WHERE label = 'File'" | sort | diff -u want -
	same "commit:$(git -C pg rev-parse REL_16_STABLE)|commit:$(git -C pg rev-parse master)" \
		"$(reader_sql "SELECT from_key, to_key FROM graph_edges WHERE type = 'BACKPATCH_OF'")"

	for id in a b; do
		printf '%s\n' 'From jo@example.org Mon Jan  1 00:00:00 2024' 'From: Jo <jo@example.org>' \
			"Message-ID: <$id@example.org>" 'Subject: Parser' '' \
			"For PG17, see src/backend/parser/gram.y, src/backend/new.c and commit $(git -C pg rev-parse HEAD)." \
			'https://commitfest.postgresql.org/47/4711/' '' |
			sed "1s/Mon.*/$(date '+%a %b %e %T %Y')/"
	done >list.mbox
	annals-index -q mail import --list pgsql-hackers list.mbox
	same "cf:4711 commit:$(git -C pg rev-parse HEAD) file:src/backend/new.c file:src/backend/parser/gram.y release:17" \
		"$(reader_sql "SELECT string_agg(key, ' ' ORDER BY key) FROM graph_step('message:b@example.org', 'MENTIONS')")"
	same https://commitfest.postgresql.org/patch/4711/ \
		"$(reader_sql "SELECT properties->>'url' FROM graph_vertices WHERE key = 'cf:4711'")"
	is_consistent
}
check 'PostgreSQL has subsystems, releases and entries of its own' follows_the_profile
