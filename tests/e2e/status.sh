#!/bin/sh
# The running counts behind "annals-index status" equal a count of the rows.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/posts.sh"
. "$root/tests/models.sh"

is_exact() {
	annals-index status --json >status.json
	jq -r '(.mail | .messages, .threads, .authors, .patches, .attachments), .embeddings.chunks,
		.links.review_comments,
		(.extraction | .threads_pending, .threads_extracted, .threads_changed_since_extraction,
			.lanes.new_mail, .lanes.backfill, .features, .citations),
		(.mail.lists[] | "\(.name) \(.messages) \(.from[:10]) \(.to[:10])")' status.json >got
	to_extract='threads WHERE extracted_version IS DISTINCT FROM content_version'
	sql "$(printf 'SELECT count(*) FROM %s;' messages threads 'authors WHERE merged_into IS NULL' \
		patches attachments message_chunks review_comments \
		"threads WHERE extraction_state = 'pending'" "threads WHERE extraction_state = 'extracted'" \
		'threads WHERE extracted_version <> content_version' \
		"$to_extract AND last_at > '2021-01-01'" "$to_extract AND last_at < '2021-01-01'" \
		'features WHERE merged_into IS NULL' citations)
		SELECT concat_ws(' ', name, count(*), min(sent_at)::date, max(sent_at)::date)
		  FROM messages, unnest(lists) name GROUP BY name ORDER BY name" >want
	diff -u want got
}
check 'of an empty database' is_exact

imports() {
	{
		post first '1 Jan 2020' Ann Hinges 'The hinges of the door squeak.'
		post patch '2 Jan 2020' Bob '[PATCH] Oil them' "$(change door.c 'squeak(door);' 'oil_the_hinges(door);')"
		post review '3 Jan 2020' Ann 'Re: [PATCH] Oil them' '> +oil_the_hinges(door);\n\nWith what?' patch
		post stray '5 Jan 2020' Cy 'Re: Latches' 'They stick.' gap
		post today "$(date '+%d %b %Y')" Di Knobs 'They turn.'
	} | import
	annals-index -q link
	is_exact
	json_is status.json '[.mail.messages, .links.review_comments, .extraction.lanes.new_mail]' '[5,1,1]'
}
check 'after an import' imports

changes() {
	feature first 'The hinges of the door squeak' hinges proposed
	is_exact
	{
		post first '1 Jan 2020' Ann Hinges 'The hinges of the door squeak.'
		post gap '4 Jan 2020' Bob 'Re: Hinges' 'And the latches?' first
	} | import users
	echo 'Ann Reed <Ann@people.example.org> <Cy@people.example.org>' >mailmap
	annals-index -q mail mailmap mailmap
	is_exact
	json_is status.json '[.mail | .threads, .authors] + [.extraction.threads_changed_since_extraction]' '[3,3,1]'
}
check 'after an extract, a cross-post, and joins of threads and of authors' changes

erases() {
	annals-index -q mail reparse
	is_exact
	for id in first today patch gap; do
		annals-index -q mail forget $id@example.org
		is_exact
	done
	json_is status.json '[.mail.lists[].name]' '["dev"]'
}
check "after a reparse, and the erasure of a list's first, last and only message" erases

# The source never synced, so it never took the place of the history's own clone.
undoes_wrong_source() {
	new_database
	for name in right wrong; do
		git init -q -b main "$scratch/$name"
		git -C "$scratch/$name" commit -q --allow-empty -m "Begin $name"
	done
	annals-index -q history build --git-dir "$scratch/right"
	annals-index -q source add wrong --git-dir "$scratch/wrong"
	fails 1 wrong annals-index -q sync
	annals-index -q source remove wrong
	git -C "$scratch/right" commit -q --allow-empty -m 'Go on'
	annals-index -q sync
	same 2 "$(reader_sql 'SELECT count(*) FROM code_commits')"
	mv "$scratch/right" "$scratch/moved"
	fails 1 'has lost its clone' annals-index status --check
}
check 'after a wrong source is removed, the history is followed again' undoes_wrong_source
