#!/bin/sh
# Each cases/mail/NAME.mbox is stored as NAME.json says; cases/README.md has the
# form of those files.
. "$(dirname "$0")/../lib.sh"

# One line for each way in which what is stored differs from the case.
cat >differences.jq <<'EOF'
def patch_matches($want):
	(.filename |= if startswith("inline-") then null else . end) as $got
	| all($want | to_entries[]; $got[.key] == .value);
def holds($key; $want):
	if $key == "body_has" then .body as $body | all($want[]; inside($body))
	elif $key == "body_lacks" then .body as $body | any($want[]; inside($body)) | not
	elif $key == "patches" then (.patches | length) == ($want | length)
		and all([.patches, $want] | transpose[]; .[1] as $patch | .[0] | patch_matches($patch))
	else .[$key] == $want end;
. as $now | .by_id as $stored | $case[0]
| (("messages", "threads") as $key | ($now[$key] - $before[0][$key]) as $added
   | select($added != .[$key]) | "\($added) \($key) were added, not \(.[$key])"),
  (.ids[] | select($stored[.] == null) | "\(.) is missing"),
  (.expect | to_entries[] | .key as $id | .value | to_entries[] | . as $e
   | select($stored[$id] | holds($e.key; $e.value) | not)
   | "\($id): \($e.key) should be \($e.value), in \($stored[$id])")
EOF

stored_as_expected() {
	cp stored.json before.json
	annals-index mail import --list pgsql-hackers "$1.mbox"
	sql "SELECT json_build_object('messages', count(*), 'threads', count(DISTINCT thread_id),
		'by_id', json_object_agg(message_id, json_build_object(
		'subject', subject, 'author', from_name, 'body', body,
		'sent_at', to_char(sent_at AT TIME ZONE 'UTC', 'YYYY-MM-DD\"T\"HH24:MI:SS\"Z\"'),
		'parent', parent_message_id,
		'patches', ARRAY(SELECT json_build_object('filename', filename,
			'version', series_version, 'part', part, 'paths', paths)
			FROM patches p WHERE p.message_id = m.id ORDER BY p.id))))
		FROM messages m" >stored.json
	jq -r --slurpfile case "$1.json" --slurpfile before before.json \
		-f differences.jq stored.json >differences
	same '' "$(cat differences)"
}

echo '{"messages": 0, "threads": 0}' >stored.json
for mbox in "$root"/tests/cases/mail/*.mbox; do
	check "$(basename "$mbox" .mbox)" stored_as_expected "${mbox%.mbox}"
done

rewritten_senders_stay_apart() {
	same 3 "$(sql "SELECT count(DISTINCT author_id) FROM messages
			WHERE message_id LIKE 'header-dmarc.%'")"
}
check 'senders that the list rewrote are separate authors' rewritten_senders_stay_apart
