#!/bin/sh
# What a release stored is upgraded whole. tests/releases holds the record of each.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/releases/lib.sh"
. "$root/tests/posts.sh"

if [ -z "${ANNALS_TEST_POSTGRES_18:-}" ]; then
	skip 'upgrades' 'needs PostgreSQL 18 with pgvector, or micromamba, through scripts/test'
	exit
fi
export ANNALS_POSTGRES_BIN="$ANNALS_TEST_POSTGRES_18"

# An older psql cannot read the dump.
psql() {
	"$ANNALS_POSTGRES_BIN/psql" "$@"
}

# A release without a floor on distance gave the nearest texts, however far they were.
export ANNALS_EMBED_MAX_DISTANCE=2

mkdir site
start_mocks

# interrupt.py counts commits, so nobody else may write to this cluster.
cluster_options=$(test_cluster_start "$scratch/cluster")
at_exit 'test_cluster_stop cluster'

admin() {
	printf '%s;\n' "$@" |
		psql -XAtq -v ON_ERROR_STOP=1 "postgresql:///postgres?$cluster_options" >/dev/null
}

# changed KIND: what the release's file "changed" names of that kind.
changed() {
	sed -n "s/^$1 //p" "$release/changed"
}

# Writes the statements that print each row, with the columns that it has now.
write_row_queries() {
	sql "SELECT format('SELECT %L, ROW(%s)::text FROM %s ORDER BY 2;', name,
			string_agg(quote_ident(attname), ', ' ORDER BY attnum), name)
		FROM pg_class c JOIN pg_attribute ON attrelid = c.oid,
		     format('%s.%s', relnamespace::regnamespace, relname) name
		WHERE name LIKE 'annals%' AND relkind IN ('r', 'p', 'v') AND NOT relispartition
		  AND attnum > 0 AND NOT attisdropped AND relname <> 'migrations'
		  AND NOT ARRAY[name, name || '.' || attname]
			&& string_to_array('$(changed rows | xargs)', ' ')
		GROUP BY name ORDER BY name" >rows.sql
}

rows() {
	PGOPTIONS='-c search_path=annals,annals_store,public' \
		psql -XAtq -v ON_ERROR_STOP=1 -f rows.sql "$ANNALS_DATABASE_URL"
}

# A line for each value of each answer, and for each array's length.
flatten() {
	jq -r '.call as $call | .answer | paths as $path | getpath($path) |
		select(type != "object") | (if type == "array" then "\(length) items" else tojson end) as $value |
		"\($call) \($path | map(if type == "number" then "[\(.)]" else ".\(.)" end) | add) = \($value)"' "$1"
}

# Leaves the database "released" as the release left it, with its files around it.
restore_release() {
	rm -rf data sample site/mail
	tar -xf "$release/state.tar.zst" --no-same-owner
	admin 'SET client_min_messages = warning' "DROP DATABASE IF EXISTS \"${test_id}_released\"" \
		"CREATE DATABASE \"${test_id}_released\" TEMPLATE template0"
	use_database released
	from_placeholders <annals.sql |
		psql -Xq1 -v ON_ERROR_STOP=1 "$ANNALS_DATABASE_URL" >/dev/null
	from_placeholders <"$release/annals.conf" >annals.conf
	from_placeholders <"$release/answers.jsonl" >released.jsonl
	jq -r 'select(.call != "status") | .call' released.jsonl >released.calls
	changed answers >corrected
	flatten released.jsonl | grep -vEf corrected | sort >released.values
	write_row_queries
	rows >released.rows
	sql 'SELECT max(version) FROM migrations' >released.version
}

use_copy() {
	admin 'SET client_min_messages = warning' \
		"DROP DATABASE IF EXISTS \"${test_id}_copy\" WITH (FORCE)" \
		"CREATE DATABASE \"${test_id}_copy\" TEMPLATE \"${test_id}_released\""
	use_database copy
}

keeps_rows() {
	changed added >gained
	rows | grep -avEf gained >got.rows
	diff -u released.rows got.rows
}

# keeps_answers [TOOL]: an answer may have gained fields.
keeps_answers() {
	grep "^${1:-}" released.calls | answers >got.jsonl
	flatten got.jsonl | sort >got
	grep "^${1:-}" released.values | comm -23 - got >lost
	[ ! -s lost ] || fail "$(cat lost)
Now:
$(sed 's/ = .*/ = /' lost | grep -Ff - got)"
}

upgrades() {
	use_copy
	annals-index init 2>err
	lacks err warning
	keeps_rows
	keeps_answers
	annals serve --validate
}

notices_damage() {
	sql "UPDATE authors SET display_name = 'Nobody' WHERE display_name = 'Bruno Tamarack'"
	fails 1 'Bruno Tamarack' eval '(keeps_rows >&2)'
	fails 1 'Bruno Tamarack' eval '(keeps_answers get_author)'
	sql "UPDATE authors SET display_name = 'Bruno Tamarack' WHERE display_name = 'Nobody'"
}

stays_forgotten() {
	has site/mail/larder-users/2023-06 marmalade
	annals-index -q mail import --list larder-users site/mail/larder-users/2023-06
	same 0 "$(sql "SELECT count(*) FROM raw_messages WHERE message_id = 'secret@example.org'")"
	finds search_threads '{"query": "marmalade", "mode": "fulltext"}' ''
}

# What "link" derives, without the ids that the order of its runs decides.
links() {
	sql "SELECT sha, message_id, method FROM commit_patches ORDER BY 1, 2"
}

goes_on() {
	links >links.before
	rm -rf clone
	git clone -q sample/repo.git clone
	printf '%s\n' 'int larder_count(const Larder *larder)' '{' '	return larder->used;' '}' \
		>>clone/src/store.c
	git -C clone commit -qam 'Count the keys'
	git -C clone push -q
	{
		post count '3 Jul 2023' 'B. T. <bt@home.example.org>' '[PATCH] Count the keys' \
			"$(git -C clone diff HEAD~)"
		post count-review '4 Jul 2023' Gus 'Re: [PATCH] Count the keys' \
			'> +\treturn larder->used;\n\nThat counts tombstones too.' count
	} >site/mail/larder-dev/2023-07
	annals-index -q sync
	post pickles '5 Jun 2023' Fay Pickles 'Where do gherkins go?' | import larder-users
	annals-index -q link

	links >links.after
	sort links.before links.after | uniq -u | cut -d'|' -f1 >linked
	same "$(git -C clone rev-parse HEAD)" "$(cat linked)"
	ask get_patch '{"message_id": "count@example.org"}' '[.author, .fate, .comments[].comment] | join("|")' \
		'Bruno Tamarack|landed|That counts tombstones too.'
	same "$(thread_of pickles)" "$(thread_of orphan)"
	finds search_threads '{"query": "gherkins", "mode": "fulltext"}' pickles
	annals-index -q embed
	same t "$(sql 'SELECT count(*) = count(embedding) FROM message_chunks')"
	annals-index -q history verify --heads
	annals-index status --check
}

# What extracts rest on, and the ids that callers may have kept.
identities() {
	sql "SELECT id, message_id, thread_id FROM messages ORDER BY id"
	sql "SELECT id, message_id, filename FROM patches ORDER BY id"
	sql "SELECT id FROM authors ORDER BY id"
	sql "SELECT c::text FROM citations c ORDER BY 1"
}

gains_new_rules() {
	use_copy
	annals-index -q init
	identities >before
	same 0 "$(sql 'SELECT count(*) FROM series_postings WHERE aliases IS NOT NULL')"
	annals-index sync --reparse >out
	has out 'messages reparsed'
	identities | diff -u before -
	same t "$(sql 'SELECT count(*) > 0 FROM series_postings WHERE aliases IS NOT NULL')"
	keeps_answers check_citations
}

# The schema is the release's or today's, and never one between.
survives_kills() {
	newest=$(sql 'SELECT max(version) FROM migrations')
	point=1
	while
		use_copy
		status=0
		kind=$("$root/tests/mocks/interrupt.py" $point indexer annals-index -q init) || status=$?
		[ -n "$kind" ]
	do
		same 137 $status
		version=$(sql 'SELECT max(version) FROM migrations')
		if [ $point -eq 1 ]; then
			same "before $(cat released.version)" "$kind $version"
		else
			same "$newest" "$version"
		fi
		annals-index -q init
		keeps_rows
		keeps_answers list_threads
		point=$((point + 1))
	done
	same 0 $status
	[ $point -gt 2 ]
}

for release in "$root"/tests/releases/*/; do
	name=$(basename "$release")
	restore_release
	export ANNALS_CONFIG="$scratch/annals.conf"
	use_database copy
	check "with its settings, a database of $name keeps every row and answer" upgrades
	check 'a changed row or answer would be noticed' notices_damage
	check 'an upgrade that is killed loses nothing, and the next one finishes' survives_kills
	check 'one command applies the new rules, and keeps ids and citations' gains_new_rules
	check 'a forgotten message stays forgotten' stays_forgotten
	check 'sync, import, link and embed go on from there' goes_on
done
