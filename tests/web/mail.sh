# shellcheck shell=sh disable=SC2154 # tests/e2e/web.sh sets the variables
# Threads, patches and series.

from_commit_to_review() {
	browse <<-EOF
		open /commit/$grow
		click a Series
		see '.timeline li:nth-child(1)' Superseded
		see '.timeline li:nth-child(2)' Landed
		see '.timeline li:nth-child(3)' $(echo "$grow" | cut -c 1-10)
		click a 'Compare with'
		see .row.added MAX_LOAD_PERCENT
		see .comment 'Changed since'

		open /patch/grow-v1@example.org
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
		open /patch/expiry-0@example.org
		click '.parts a:nth-child(2)'
		see .row.added

		open /threads?fate=reverted
		click '.rows a'
		click '.beside a[href^="/commit/"]'
		see section 'Reverted by'
	EOF
}
check 'a commit leads to its series, patch, review and thread' from_commit_to_review

marks_extracts() {
	feature mutex-no 'A lock inside would' locking rejected
	browse <<-EOF
		open /thread/mutex@example.org
		see .extracts locking
		see .extracts 'Made by a model'
		see .extracts m1
		open /thread/grow-v1@example.org
		lack .extracts
	EOF
}
check "a model's extracts are marked as such" marks_extracts
