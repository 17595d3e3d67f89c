# shellcheck shell=sh disable=SC2154 # tests/e2e/web.sh sets the variables
# Threads, patches and series.

from_commit_to_review() {
	browse <<-EOF
		visit /commit/$grow
		click a Series
		see '.timeline li:nth-child(1)' Superseded
		see '.timeline li:nth-child(2)' Landed
		see '.timeline li:nth-child(3)' $(echo "$grow" | cut -c 1-10)
		click a 'Compare with'
		see .row.added MAX_LOAD_PERCENT
		see .comment 'Changed since'
		visit '/compare?from=grow-v1@example.org&to=mutex@example.org'
		see h1 'from the first to the second'

		visit /patch/grow-v1@example.org
		see '.row.noted + .notes' Ada
		see .row.noted "$(annals call get_patch '{"message_id": "grow-v1@example.org"}' | jq -r '.comments[0].line_text')"
		holds 'document.querySelector(".comment").getBoundingClientRect().top >= document.querySelector(".noted").getBoundingClientRect().bottom'
		click '.heading a' Thread
		see '.mail[style="--depth: 2;"]'
		see .quote
		lack .prose 'diff --git'
		click a 'Show whole quotes'
		see .prose 'diff --git'
		see 'a[href="/feed/thread/grow-v1@example.org"]' Feed
		click '.mail a.title' Bruno
		see section 'Newest series'
		back
		click '.beside a.title' v1
		see .timeline Superseded
		visit /patch/expiry-0@example.org
		click '.parts a:nth-child(2)'
		see .row.added

		visit /threads?fate=reverted
		click '.rows a'
		click '.beside a[href^="/commit/"]'
		see section 'Reverted by'
	EOF
}
check 'a commit leads to its series, patch, review and thread' from_commit_to_review

marks_extracts() {
	feature mutex-no 'A lock inside would' locking rejected
	browse <<-EOF
		visit /thread/mutex@example.org
		see .extracts locking
		see .extracts 'Made by a model'
		see .extracts m1
		visit /thread/grow-v1@example.org
		lack .extracts
	EOF
}
check "a model's extracts are marked as such" marks_extracts

# The first 12 replies form a chain, and the last answers its end.
load_long_thread() {
	{
		post 'ro/ot' '1 Jan 2023' Ann 'A long talk' "$(seq -f 'Point %g.' 9)"
		post r1 '2 Jan 2023' Bob 'Re: A long talk' "Ann wrote:\\n$(seq -f '> Point %g.' 8)\\n\\nReply 1.\\n\\n> Point 9." 'ro/ot'
		for n in $(seq 2 12); do
			post "r$n" '2 Jan 2023' Bob 'Re: A long talk' "Reply $n." 'ro/ot' "r$((n - 1))"
		done
		for n in $(seq 101 640); do
			post "r$n" '3 Jan 2023' Cy 'Re: A long talk' "Reply $n." 'ro/ot'
		done
		post last '4 Jan 2023' Di 'Re: A long talk' 'The last word.' 'ro/ot' r12
	} >long.mbox
	annals-index -q mail import --list dev --archive-url https://lists.example.org/dev/ long.mbox
}

long_thread() {
	new_database
	load_long_thread
	annals call get_thread '{"message_id": "last@example.org", "tree": true, "offset": 12, "limit": 3, "outline": true}' >answer
	json_is answer \
		'[.position, (.outline | length), (.messages[] | .depth, .parent.author)]' \
		'[13,554,12,"Bob Reed",13,"Bob Reed",1,"Ann Reed"]'
	annals call get_thread '{"message_id": "r1@example.org", "quoted_lines": 2}' >answer
	json_is answer \
		'.messages[] | select(.message_id == "r1@example.org").text | split("\n")' '["> Point 7.","> Point 8.","","Reply 1."]'
	start_server
	left='id => document.querySelector("[data-id^=" + id + "]").offsetLeft'
	browse <<-EOF
		open /thread/ro%2Fot@example.org
		see '.outline a:nth-child(554):last-child'
		holds 'document.querySelectorAll(".mail").length < 100'
		see '.mail:nth-child(14)' 'The last word.'
		holds '($left)("r12") > ($left)("r11") + 4'
		see .quote 'Point 8.'
		lack .quote 'Point 4.'
		lack .quote 'Point 9.'
		see '.mail a[href^="https://lists.example.org/dev/r3@example.org"]' Archive
		click '.mail:nth-child(14) a' 'to Bob'
		holds 'document.activeElement.dataset.id === "r12@example.org"'
		click '.outline a:last-child'
		in_sight .mail 'Reply 640.'
		holds 'document.querySelector(".unloaded:nth-child(25)").scrollIntoView() || true'
		see .mail 'Reply 270.'

		search 'Message-ID: <r500@example.org>'
		see .mail 'Reply 499.'
		in_sight .mail.named 'Reply 500.'
		window 360 640
		$(printf 'search "%s"\nat /thread/ro%%2Fot@example.org\n' \
			https://lists.example.org/dev/ro%2Fot%40example.org/ lists.example.org/dev/ro/ot@example.org/T/#u \
			'Link: https://lists.example.org/r/ro/ot@example.org')
		fits
		search https://lists.example.org/dev/nobody%40example.org/
		see h1 'not stored'
		see '.problem code' nobody@example.org
	EOF
}
check 'a thread of 554 messages comes in batches, from any way to name one' long_thread
