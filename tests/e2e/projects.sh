#!/bin/sh
# Several projects beside each other: in the indexer, in commands, on one server.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/server.sh"
. "$root/tests/models.sh"

conf=$HOME/.config/annals/projects
mkdir -p "$conf"
at_exit 'test_cluster_stop data'

# make_repository NAME: its one file says that name.
make_repository() {
	git init -q -b main "$1"
	add_commit "$1" "word of $1"
}

# add_commit REPOSITORY LINE
add_commit() {
	echo "$2" >>"$1/file"
	git -C "$1" add .
	git -C "$1" commit -qm "Add $2"
}

# url_of DATABASE [ROLE]: another database of this test.
url_of() {
	echo "postgresql:///${test_id}_$1?$cluster_options${2:+&user=$2}"
}

# in_database DATABASE STATEMENT
in_database() {
	ANNALS_DATABASE_URL=$(url_of "$1") sql "$2"
}

# only_here NAME LINE...: gives a project a file, until the check ends.
only_here() {
	rm -rf own
	mkdir own
	cp -R "$conf" own
	: >own/annals.conf
	export ANNALS_CONFIG="$scratch/own/annals.conf"
	also_here "$@"
}

also_here() {
	also_name=$1
	shift
	printf '%s\n' "$@" >>"own/projects/$also_name.conf"
}

# reads PROJECT [CURL OPTION]...: prints what the server says of its file.
reads() {
	reads_project=$1
	shift
	same 200 "$(post "$(request read_file "{\"path\":\"file\",\"project\":\"$reads_project\"}")" "$@")"
	jq -r '.result.content[0].text | (fromjson? | .content) // .' reply
}

# listed [CURL OPTION]...: prints the names that list_projects gives.
listed() {
	same 200 "$(post "$(request list_projects)" "$@")"
	jq -r '[.result.content[0].text | fromjson | .projects[].name] | join(" ")' reply
}

# The default is in ANNALS_DATABASE_URL, and "apple" in the embedded cluster.
make_repository first
make_repository apple
annals-index -q history build --git-dir first
annals-index -q --project apple history build --git-dir apple

# "copy" is the default, restored elsewhere. Each then gets another commit.
git clone -q first copy
psql -Xq "$(url_of main)" -c "CREATE DATABASE \"${test_id}_copy\" TEMPLATE \"${test_id}_main\""
echo "ANNALS_DATABASE_URL=$(url_of copy)" >"$conf/copy.conf"
add_commit first 'then in production'
add_commit copy 'then in staging'
annals-index -q history sync
annals-index -q --project copy history sync --git-dir copy

# "tracker" is no database of Annals.
viewer=${test_id}_viewer
sql "CREATE DATABASE \"${test_id}_tracker\""
in_database tracker "
	CREATE ROLE \"$viewer\" LOGIN;
	CREATE TABLE public.tickets (id int PRIMARY KEY, reporter text);
	INSERT INTO public.tickets VALUES (1, 'someone@example.org');
	CREATE TABLE public.passwords (hash text);
	CREATE SCHEMA \"Old\";
	CREATE TABLE \"Old\".notes (body text);
	GRANT USAGE ON SCHEMA \"Old\" TO \"$viewer\";
	GRANT SELECT ON public.tickets, \"Old\".notes TO \"$viewer\""
printf '[addresses]\ncontent = email\n' >masks
printf '%s\n' "ANNALS_READER_DATABASE_URL=$(url_of tracker "$viewer")" \
	"ANNALS_MASK_RULES=$scratch/masks" >"$conf/tracker.conf"

chooses() {
	same 'file:1:word of first' "$(annals search word)"
	same 'file:1:word of apple' "$(annals --project apple search word)"
	same 'file:1:word of apple' "$(annals grep -rn word --project apple)"
	export ANNALS_PROJECT=apple
	same 'file:1:word of apple' "$(annals search word)"
	same 'file:1:word of first' "$(annals search word --project default)"
	annals call read_file '{"path": "file", "project": "copy"}' >got
	has got staging
	annals-index status --json >got
	json_is got '.database | [.name, .embedded]' '["annals_apple",true]'
	annals-index call list_sources '{"project": "default"}' >got
	json_is got .history.repo first
	annals-index project list --json >got
	json_is got 'map(.name + " " + .kind)' \
		'["default corpus","apple corpus","copy corpus","tracker sql"]'
}
check 'the option, the setting and the argument choose a project' chooses

lists_in_pages() {
	annals list-projects --offset 1 --limit 2 --json >got
	json_is got '[.projects[].name, .next_offset]' '["apple","copy",3]'
	annals list-projects --offset 9 --json >got
	json_is got '[.projects, .next_offset]' '[[],null]'
}
check 'list_projects has pages, as every tool that lists' lists_in_pages

bad_names() {
	known='default, apple, copy, tracker'
	fails 1 "$known" annals --project aple search word
	for command in status link sync 'history sync' 'db url' 'db url --writer'; do
		# shellcheck disable=SC2086 # one word or more
		fails 1 "$known" annals-index --project aple $command
	done
	echo 'ANNALS_DATABASE_URL=postgresql:///outside' >"$conf/../outside.conf"
	for name in ../outside a/b .. 'a b' 'x?host=y' "$(printf '%049d' 0)"; do
		fails 2 'invalid project name' annals-index --project "$name" init
		fails 1 'unknown project' annals-index project remove "$name"
	done
	fails 1 'unknown project' annals --project ../outside health
	same apple "$(ls data/projects)"
}
check 'an unknown name lists the known ones, and makes and reaches nothing' bad_names

files() {
	printf '\357\273\277# Slow.\r\nANNALS_MCP_POOL = "3"  # of 5\r\n' >pool
	only_here apple "$(cat pool)"
	export ANNALS_MCP_POOL=5 ANNALS_QUERY_POOL=2
	annals --project apple health --json >got
	json_is got '[.pools[].size]' '[3,2]'
	annals health --json >got
	json_is got '[.pools[].size]' '[5,2]'
	ANNALS_READER_DATABASE_URL=$ANNALS_DATABASE_URL annals --project apple search word >got
	has got apple

	also_here apple 'ANNALS_MASK_RULES="a # b" # quoted'
	fails 1 'ANNALS_MASK_RULES "a # b"' annals --project apple query 'SELECT 1'
	also_here apple 'ANNALS_MASK_RULES=a#b #c # bare'
	fails 1 'ANNALS_MASK_RULES "a#b #c"' annals --project apple query 'SELECT 1'
	also_here apple 'ANNALS_MASK_RULES= # none'
	annals --project apple query 'SELECT 1'
	also_here apple ANNALS_CACHE_MB=1
	fails 1 'apple.conf: ANNALS_CACHE_MB cannot be set for one project' annals --project apple health
	fails 1 apple.conf annals serve --validate
	annals search word
	echo ANNALS_MCP_KEY=sesame | iconv -t UTF-16BE >own/projects/apple.conf
	fails 1 'Save it as UTF-8' annals --project apple health
}
check "a project's file wins over the environment, and is checked" files

work_tree() {
	git clone -q apple ahead
	add_commit ahead 'not yet indexed'
	same 'file:1:word of apple' "$(env -C ahead annals search word)"
	same 'file:1:word of first' "$(env -C ahead annals --project default search word)"
	same 'file:1:word of first' "$(env -C copy annals search word)"
	annals why ahead/file:1 >got
	has got 'Add word of apple'
}
check 'in a work tree, the project that has its commits answers' work_tree

plain_database() {
	export ANNALS_PROJECT=tracker
	annals query --format csv 'SELECT * FROM tickets' >got
	has got '1,***'
	annals --project default query "SELECT 'someone@example.org'" >got
	has got someone@
	annals get-ontology --json >got
	json_is got '[.tables[].table]' '["\"Old\".notes","tickets"]'
	annals get-ontology >got
	has got 'id integer, reporter text'
	annals describe-table Old.notes --json >got
	json_is got '.columns[0].name' body
	fails 1 'The nearest one is "tickets"' annals describe-table ticket
	annals explain-query 'TABLE tickets' >got
	has got 'Seq Scan on tickets'
	annals health
	fails 1 'DELETE statements are not allowed' annals query 'DELETE FROM tickets'
	fails 1 'query, describe_table, explain_query and get_ontology' annals search word
	fails 1 'plain SQL database' annals list-threads

	in_database tracker "GRANT INSERT ON public.passwords TO \"$viewer\""
	fails 1 'it may change passwords' annals query 'SELECT 1'
	in_database tracker "REVOKE INSERT ON public.passwords FROM \"$viewer\""
}
check 'the SQL tools work on any database, under a role that cannot write' plain_database

never_written() {
	fails 1 'is only read here' annals-index --project tracker init
	only_here tracker "ANNALS_DATABASE_URL=$(url_of tracker)"
	fails 1 'plain SQL database' annals-index --project tracker init
	fails 1 'plain SQL database' annals-index --project tracker history build --git-dir apple
	annals-index -q sync
	same '' "$(in_database tracker "SELECT nspname FROM pg_namespace WHERE nspname ~ 'annals'")"
}
check 'annals-index writes nothing there' never_written

syncs_all() {
	only_here absent "ANNALS_DATABASE_URL=$(url_of absent)"
	also_here broken 'ANNALS_MCP_POOL=many'
	add_commit apple 'a later line'
	annals-index -q --project default sync
	same '' "$(annals --project apple search later)"
	fails 1 '2 of 6 projects failed' annals-index sync
	has err 'project absent: could not connect'
	has err broken.conf
	same 'file:2:a later line' "$(annals --project apple search later)"
	same 0 "$(sql "SELECT count(*) FROM pg_database WHERE datname = '${test_id}_absent'")"
}
check 'sync goes through every project, past those that fail' syncs_all

# on_terminal ANSWER COMMAND
on_terminal() {
	echo "$1" | script -qec "$2" /dev/null >&2
}

# interrupted COMMAND: answers its question with Ctrl-C.
interrupted() {
	{
		eventually grep -qs y/N typescript
		printf '\003'
	} | script -qefc "exec $1" typescript >&2
}

replaces_and_removes() {
	allow_libgit2_leak
	export ANNALS_PROJECT=spare
	annals-index -q history build --url "file://$scratch/apple" --fetch
	[ -d data/projects/spare/history.git ]
	annals-index -q history build --git-dir apple 2>err
	lacks err replaces
	annals-index -q history build --url "file://$scratch/apple" --fetch
	fails 1 'left as it was' on_terminal n \
		"annals-index history build --url file://$scratch/first --fetch"
	fails 1 'left as it was' interrupted \
		"annals-index history build --url file://$scratch/first --fetch"
	annals-index -q history sync
	same 'file:1:word of apple' "$(annals search word)"
	annals-index -q history build --git-dir first 2>err
	has err 'replaces the history of project "spare"'
	has err 'with --project NAME'
	same 'file:1:word of first' "$(annals search word)"
	fails 1 '"annals-index --project spare history build' annals-index history install
	annals-index history build --git-dir first --stage >got
	has got '"annals-index --project spare history install"'

	unset ANNALS_PROJECT
	only_here outside "ANNALS_DATABASE_URL=$(url_of copy)"
	start_server
	same 'default apple copy outside spare tracker' "$(listed)"
	reads spare
	fails 1 'nothing was removed' on_terminal n 'annals-index project remove spare'
	on_terminal y 'annals-index project remove spare'
	fails 1 'nothing was removed' on_terminal n 'annals-index project remove outside'
	annals-index project remove outside
	fails 1 'cannot be removed' annals-index project remove default
	same 'default apple copy tracker' "$(listed)"
	[ ! -e data/projects/spare ]
	annals --project apple query --format csv 'SELECT datname FROM pg_database' >got
	lacks got spare
	annals --project copy health
}
check 'a build warns before it replaces a history, and a project can be removed' replaces_and_removes

without_default() {
	unset ANNALS_DATABASE_URL
	fails 1 'The known projects are: apple, copy, tracker' annals search word
	fails 1 'The known projects are' annals-index status
	start_server
	same 'apple copy tracker' "$(listed)"
	same 200 "$(get "$base/readyz")"
}
check 'there need be no default project' without_default

ready_without_first() {
	start_server "ANNALS_DATABASE_URL=postgresql:///none?host=$scratch"
	same 200 "$(get "$base/readyz")"
	failures=$(grep -c not_ready server.log)
	same 200 "$(get "$base/readyz")"
	same "$failures" "$(grep -c not_ready server.log)"
}
check '/readyz does not wait again for a project that is down' ready_without_first

initialize='{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}'

serves_all() {
	only_here tracker "ANNALS_AUDIT_LOG=$scratch/tracker.log"
	start_server ANNALS_AUDIT_LOG=audit.log
	post "$initialize"
	has reply 'the projects default, apple, copy, tracker.'
	post '{"jsonrpc":"2.0","id":1,"method":"tools/list"}'
	json_is reply '.result.tools | map(.inputSchema.properties.project.type) | unique' '["string"]'
	call_works query '{"sql":"TABLE tickets","project":"tracker"}'
	reads apple >got
	has got 'word of apple'
	json_is tracker.log '.project + " " + .tool' 'tracker query'
	json_is audit.log '.project + " " + .tool' 'apple read_file'

	same 'file:1:word of apple' "$(annals --server "$base" --project apple search word)"
	same 'file:1:word of apple' "$(annals --server "$base/p/apple/" search word)"
	fails 1 'Only project apple' annals --server "$base/p/apple/mcp" --project copy search word
	same 200 "$(get "$base/p/apple/file/file")"
	same 404 "$(get "$base/p/aple/")"
	has reply 'default, apple, copy, tracker'
	same 404 "$(get "$base/p/../" --path-as-is)"
	url=$base/p/apple/mcp
	same apple "$(listed)"

	request list_projects | annals --project copy serve --stdio >got
	json_is got .result.structuredContent.projects '[{"name":"copy","kind":"corpus"}]'
}
check 'one server answers for all, and for each under its own path' serves_all

equal_stamps() {
	stamps='SELECT stamp, sync, last_commit FROM history_generation'
	same "$(sql "$stamps")" "$(in_database copy "$stamps")"
	start_server
	reads default >got
	has got production
	reads copy >got
	has got staging

	export ANNALS_DAEMON=true
	same 'file:2:then in production' "$(annals search 'then in')"
	same 'file:2:then in staging' "$(ANNALS_PROJECT=copy annals search 'then in')"
	only_here copy "ANNALS_DATABASE_URL=$(url_of main)"
	same 'file:2:then in production' "$(annals --project copy search 'then in')"
	same 1 "$(find data/daemon -type s | wc -l)"
}
check 'a restored copy shares no cache entry, on a server or in the one daemon' equal_stamps

equal_mail_stamps() {
	"$root/data/sample/make" sample >/dev/null
	only_here twin "ANNALS_DATABASE_URL=$(url_of twin)"
	use_database mail
	annals-index -q mail import --list larder-dev sample/list.mbox
	in_database main "CREATE DATABASE \"${test_id}_twin\" TEMPLATE \"${test_id}_mail\""
	in_database twin "SET session_replication_role = replica;
		UPDATE author_names SET name = name || ' Zyzzyva'"
	same "$(sql 'TABLE mail_stamp')" "$(in_database twin 'TABLE mail_stamp')"
	start_server
	annals --server "$base" search-authors Zyzzyva --json >got
	json_is got '.authors | length' 0
	annals --server "$base" --project twin search-authors Zyzzyva --json >got
	json_is got '.authors | length > 0' true
}
check 'nor does it for mail' equal_mail_stamps

keys() {
	only_here apple ANNALS_MCP_KEY=sesame ANNALS_SERVER_KEY=sesame
	key='Authorization: Bearer sesame'
	start_server
	same 'default copy tracker' "$(listed)"
	same 'default apple copy tracker' "$(listed -H "$key")"
	reads apple -H 'Authorization: Bearer wrong' >got
	has got 'unknown project "apple"'
	has got 'are: default, copy, tracker.'
	post "[$(request health),$(request read_file '{"path":"file","project":"apple"}')]"
	json_is reply 'map(.result.isError)' '[null,true]'
	post "$initialize"
	lacks reply apple
	same 404 "$(get "$base/p/absent/")"
	lacks reply apple
	same 'file:1:word of apple' "$(annals --server "$base" --project apple search word)"
	url=$base/p/apple/mcp
	same 401 "$(post "$initialize")"
	same 200 "$(post "$initialize" -H "$key")"
}
check "a project's key guards it on every route" keys

keys_apart() {
	only_here apple ANNALS_MCP_KEY=sesame
	start_server ANNALS_MCP_KEY=barley
	same 401 "$(post "$(request list_projects)")"
	same 'default copy tracker' "$(listed -H 'Authorization: Bearer barley')"
	same apple "$(listed -H 'Authorization: Bearer sesame')"
	same 401 "$(post "$(request health)" -H 'Authorization: Bearer sesame')"
	same 401 "$(get "$base/metrics" -H 'Authorization: Bearer sesame')"
	url=$base/p/apple/mcp
	same 401 "$(post "$initialize" -H 'Authorization: Bearer barley')"
}
check "the server's key and a project's do not open each other" keys_apart

start_models

# The query is embedded before anyone finds that there is no mail to search.
own_model() {
	only_here copy "ANNALS_EMBED_URL=$(cat "$models/url")"
	start_server "ANNALS_EMBED_URL=$(cat "$models/url")" \
		ANNALS_EMBED_MODEL=for-all ANNALS_EMBED_API_KEY=sesame
	faults
	for name in default apple copy; do
		post "$(request search_threads "{\"query\":\"word\",\"project\":\"$name\"}")"
	done
	jq -s . "$models/requests" >got
	json_is got 'map(.Authorization)' '["Bearer sesame","Bearer sesame",null]'
}
check "a model's key does not go to a project's own endpoint" own_model

own_rate() {
	only_here apple ANNALS_RATE_BURST=2 ANNALS_RATE_PER_MINUTE=1
	start_server
	health=$(request health '{"project":"apple"}')
	same 200 "$(post "$health")"
	same 200 "$(post "[$(request health),$health]")"
	same 429 "$(post "$health")"
	same 429 "$(url=$base/p/apple/mcp post "$(request health)")"
	call_works health
}
check 'a project has its own limits' own_rate

busy() {
	only_here down "ANNALS_READER_DATABASE_URL=postgresql:///none?host=$scratch"
	start_server ANNALS_MAX_CONNECTIONS=2 ANNALS_MCP_CALLS=2 \
		ANNALS_MCP_CALLS_PER_CLIENT=2 ANNALS_MCP_POOL_WAIT_SECONDS=100
	block_history
	for i in 1 2; do
		into=stuck$i post "$(request list_files)" >/dev/null &
	done
	blocked_calls 1
	eventually two_are_running
	same 429 "$(post "$(request list_files)")"
	reads down >got
	has got 'could not connect'
	for name in apple copy; do
		reads $name >got
		has got 'word of'
	done
	same 200 "$(post "$initialize")"
	get "$base/metrics"
	has reply 'pool="tools",state="busy"} 1'
	has reply 'pool="tools",state="idle"} 1'
	unblock_history
	eventually grep -q total stuck1
	eventually grep -q total stuck2
}

two_are_running() {
	get "$base/metrics" && grep -qx 'annals_requests_running 2' reply
}
check 'one that is busy or down holds up no other, under one limit of connections' busy

busy_on_stdio() {
	block_history
	: >got
	{
		request list_files null 1
		request list_files null 2
		request list_files '{"project":"apple"}' 3
	} | ANNALS_MCP_POOL=1 annals serve --stdio >got &
	eventually test -s got
	json_is got .id 3
	unblock_history
	wait $!
}
check 'nor on standard input' busy_on_stdio

mistakes() {
	fails 1 'project mistyped was not created' annals-index --project mistyped history build --git-dir absent.git
	fails 1 'project mistyped was not created' annals-index --project mistyped mail import --list dev absent.mbox
	annals-index project list >out
	lacks out mistyped

	fails 1 'This was project default; list_projects names the others' annals call read_file '{"path": "absent"}'
	fails 1 absent annals call read_file '{"path": "absent", "project": "default"}'
	lacks err 'This was project'
}
check 'a wrong path makes no project, and a failure names the project that was assumed' mistakes

core_of_sql() {
	{
		echo '{"jsonrpc":"2.0","id":1,"method":"tools/list"}'
		request query '{"sql": "SELECT 6 * 7"}' 2
	} | annals serve --stdio --tools core --project tracker | jq -s . >got
	json_is got '[.[0].result.tools[].name | select(. == "query" or . == "why")]' '["query"]'
	json_is got '.[1].result.content[0].text | contains("42")' true
}
check 'on a plain SQL database the core tools are the SQL tools' core_of_sql

key_with_hash() {
	only_here apple 'ANNALS_MCP_KEY=open # sesame'
	start_server
	url=$base/p/apple/mcp
	same 401 "$(post "$(request health)" -H 'Authorization: Bearer open')"
	same 200 "$(post "$(request health)" -H 'Authorization: Bearer open # sesame')"
}
check 'a key is never cut at what looks like a comment' key_with_hash

in_browser() {
	only_here apple ANNALS_MCP_KEY=sesame
	start_server
	"$root/tests/browser.py" "$base" <<-EOF
		open /
		see 'a[href="/p/tracker/"]' tracker
		open /p/tracker/
		see code tickets
		open /p/apple
		see h1 'This project needs its key'
		type sesame
		press Enter
		see code $base/p/apple/mcp
		click 'header a' Files
		click a file
		see main 'word of apple'
		see 'a[href^="/p/apple/commit/"]' ''
	EOF
}

if command -v chromium >/dev/null; then
	check "the web reader works under a project's path" in_browser
else
	skip 'the web reader' 'needs chromium'
fi
