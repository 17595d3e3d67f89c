# shellcheck shell=sh disable=SC2154 # tests/e2e/web.sh sets the variables
# The queue, a series' page, people and releases.

# kiln_commit DAY AUTHOR SUBJECT
kiln_commit() {
	GIT_AUTHOR_DATE="$1 12:00 +0000" GIT_COMMITTER_DATE="$1 12:00 +0000" \
		git -C kiln commit -q -a --author "$2 <someone@example.org>" -m "$3"
}

# Ann's series has two versions. In the second, part 1 renames a function and
# changes line 60, part 2 changes line 61, and the others each add a file. Cy's
# patch is attached to its mail, and Di's has landed.
load_kiln() {
	git init -q -b main kiln
	{
		printf 'int\nheat(int degrees)\n{\n\treturn degrees;\n}\n'
		seq -f 'int step_%g = 0;' 6 120
	} >kiln/kiln.c
	printf 'int\nfire(void)\n{\n\treturn heat(900);\n}\n' >kiln/fire.c
	git -C kiln add .
	kiln_commit 2022-12-01 'Hao Xu' 'Build the kiln'
	git -C kiln tag v1.0
	sed -i 's/step_100 = 0/step_100 = 100/' kiln/kiln.c
	landed=$(git -C kiln diff)
	kiln_commit 2022-12-20 'Di Reed' 'Raise step 100'
	echo '/* The end. */' >>kiln/fire.c
	kiln_commit 2022-12-21 'Jiahao Xu' 'End the fire'
	git -C kiln tag v1.1
	annals-index -q history build --git-dir kiln/.git

	sed -i 's/step_60 = 0/step_60 = 5/' kiln/kiln.c
	first=$(git -C kiln diff)
	sed -i 's/step_60 = 5/step_60 = 7/; s/^heat/warm/' kiln/kiln.c
	second=$(git -C kiln diff)
	git -C kiln add .
	sed -i 's/step_61 = 0/step_61 = warm(8)/' kiln/kiln.c
	third=$(git -C kiln diff)
	git -C kiln reset -q --hard
	sed -i 's/900/950/' kiln/fire.c
	kiln_commit 2023-02-01 'Cy Reed' "$(printf 'Fire hotter\n\nGlazes need it.')"
	{
		post di '10 Dec 2022' Di '[PATCH] Raise step 100' "$landed"
		post di-bob '11 Dec 2022' Bob 'Re: [PATCH] Raise step 100' 'Reviewed-by: Bob Reed <bob@example.org>' di
		post v1 '1 Jan 2023' Ann '[dev] [PATCH 1/40] kiln: Tune step 60' "$first"
		post v1-bob '2 Jan 2023' Bob 'Re: [dev] [PATCH 1/40] kiln: Tune step 60' '> +int step_60 = 5;\n\nMake it seven.' v1
		post v2 '5 Jan 2023' Ann '[dev] [PATCH v2 00/40] kiln: Tune the steps' 'The cover letter.' v1
		post p1 '5 Jan 2023' "$(printf 'Ann Reed <ann@example.org>\nTo: dev@example.org\nCc: "Reed, Ed" <ed@example.org>')" \
			'[dev] [PATCH v2 01/40] kiln: Tune step 60' "$second" v1 v2
		post p2 '5 Jan 2023' Ann '[dev] [PATCH v2 02/40] kiln: Tune step 61' "$third" v1 v2
		for n in $(seq 3 40); do
			post "p$n" '5 Jan 2023' Ann "[dev] [PATCH v2 $n/40] kiln: Add shelf $n" \
				"diff --git a/s$n.c b/s$n.c\\nnew file mode 100644\\n--- /dev/null\\n+++ b/s$n.c\\n@@ -0,0 +1 @@\\n+int shelf_$n;" v1 v2
		done
		post bob '6 Jan 2023' Bob 'Re: [dev] [PATCH v2 01/40] kiln: Tune step 60' \
			"> -heat(int degrees)\\n> +warm(int degrees)\\n\\nWhy the new name?$(seq -f '\nI wonder, %g.' 30 | tr -d '\n')\\n\\n> +int step_60 = 7;\\n\\nIs seven safe?" v1 v2 p1
		post ann '7 Jan 2023' 'Ann Reed <ann@example.org>' 'Re: [dev] [PATCH v2 01/40] kiln: Tune step 60' \
			'> > +int step_60 = 7;\n>\n> Is seven safe?\n\nIt was measured.' v1 v2 p1 bob
		post ed '8 Jan 2023' Ed 'Re: [dev] [PATCH v2 02/40] kiln: Tune step 61' '> +int step_61 = warm(8);\n\nThis is no constant.' v1 v2 p2
		post flo '8 Jan 2023' Flo 'Re: [dev] [PATCH v2 00/40] kiln: Tune the steps' 'Please split this series.' v1 v2
		post cy '1 Feb 2023' "$(printf 'Cy Reed <cy@example.org>\nContent-Type: multipart/mixed; boundary=cut')" 'A hotter fire' \
			"--cut\\n\\nIt is attached.\\n--cut\\nContent-Disposition: attachment; filename=0001-Fire-hotter.patch\\n\\n$(git -C kiln format-patch -1 --stdout | sed 1d)\\n--cut--"
	} | sed 's/Ann@people.example.org/ann@example.org/' >kiln.mbox
	annals-index -q mail import --list dev --archive-url https://lists.example.org/dev/ kiln.mbox
	annals-index -q link
}

# Each comment and finding begins within a few pixels of its line, or of the one before it.
under_their_lines='[...document.querySelectorAll(".diff .notes > *")].every(note => {
	note.scrollIntoView({ block: "center" });
	const gap = note.getBoundingClientRect().top - (note.previousSibling ?? note.parentNode.previousSibling).getBoundingClientRect().bottom;
	return gap >= 0 && gap < 20; })'
under_their_lines=$(echo "$under_their_lines" | tr '\n' ' ')

queue_page() {
	browse <<-EOF
		visit /queue
		holds 'document.querySelectorAll(".queue > li").length === 2'
		see '.queue li:nth-child(1) .state' New
		see '.queue li:nth-child(2)' 'v2 · 40 patches'
		see '.queue li:nth-child(2) .tags' '2 open comments'
		see '.queue li:nth-child(2) .state' 'Waiting on author'
		click '.tabs a' Landed
		see .tag 'Reviewed-by: Bob Reed'
		click '.tabs a' Open
		click summary Filters
		click '[name=paths]'
		type 'fire.c nothing.c'
		press Enter
		at /queue?paths=fire.c+nothing.c
		see .queue 'A hotter fire'
		lack .queue Tune
		see 'a[href="/feed/queue?paths=fire.c&paths=nothing.c&state=open"]' Feed
		click summary 'Paths fire.c nothing.c'
		click '[name=since]'
		type soon
		press Enter
		see .problem soon
		see '[name=since][value=soon]'
	EOF
}

series_page() {
	browse <<-EOF
		visit /series/v2@example.org
		see .standing 'Waiting on author'
		see '.timeline li:nth-child(1)' 'v1 Superseded'
		see '.timeline [aria-current]' v2
		see .cover 'The cover letter.'
		see '.cover .comment' 'Please split'
		see '.parts a:nth-child(2)' '2Tune step 61+1 −1 1 open'
		see 'a[href^="https://lists.example.org/dev/v2@example.org"]' Archive
		lack .row shelf_40
		see '.found button'
		see '.row.noted + .notes .comment:nth-child(1)' Answered
		see '.row.noted + .notes .answer' 'It was measured.'
		see '#part-2 .comment .badge' Open
		see '.removed del' heat
		see '.added ins' warm
		lack ins degrees
		holds '$under_their_lines'

		click button 'Side by side'
		at /series/v2@example.org?view=split
		holds 'document.querySelector(".removed").offsetTop === document.querySelector(".added").offsetTop'
		see '.pair:has(.noted) + .notes' 'Is seven safe?'
		holds '$under_their_lines'
		click button Unified

		click '#part-1 .expand button' ↑
		see '#part-1 .row' '3737 int step_37 = 0;'
		lack '#part-1 .row' 'step_36 '
		click '#part-1 button' 'Whole file'
		holds '[...document.querySelectorAll("#part-1 .row:is(.kept, .added) > :nth-child(2)")].map(n => n.textContent).join() === "$(seq -s, 120)"'
		see '#part-1 .row' '100100 int step_100 = 100;'

		click '#part-2 .added .symbol' warm
		see .definition 'warm(int degrees)'
		see .reference 'step_61 = warm(8)'
		click_start '#part-1 .added' 'step_60 = 7'
		click '.choice button' Why
		see '.panel .origin' 'Build the kiln'
		see .panel 'what it replaces'
		click_start '#part-2 .kept' 'step_60 = 7'
		press Enter
		see '.panel .origin' 'Tune step 60'
		press Escape
		lack .panel

		press Shift+ArrowDown
		see '.choice .reply[href^="mailto:?In-Reply-To=%3Cp2@example.org%3E&"]'
		see .byline 'hides addresses'
		click button 'Copy the apply command'
		see code "annals --server $url get-patch --raw --series v2@example.org | git apply"

		click '.parts a' 'Add shelf 30'
		see .row shelf_29
		in_sight '#part-30 h2'
		click '.timeline a' 'Compare with v2'
		see h1 'What changed from v1 to v2'
		see .comment 'Changed since'
		see '.unnumbered ins' 7
		click '.heading a' ←
		at /series/v2@example.org

		window 360 640
		visit /patch/p1@example.org?view=split
		in_sight '#part-1 h2'
		lack .pair
		holds '$under_their_lines'
		fits
		window 1280 800
		visit /series/ed@example.org
		at /series/v2@example.org
		visit /series/nobody@example.org
		see .problem nobody@example.org
		visit /series/cy@example.org
		see .part 'It is attached.'
		see .prose 'Glazes need it.'
		lack .row Subject
		see ins 950
	EOF
}

replies_and_am() {
	annals-index -q mail addresses show
	reply='new URL(document.querySelector(".choice .reply").href)'
	browse <<-EOF
		visit /series/v2@example.org
		lack .byline 'hides addresses'
		click_start .removed heat
		press Shift+ArrowDown
		holds 'document.querySelector(".choice .reply").focus() || true'
		see '.choice .reply[href^="mailto:ann"]'
		holds '$reply.pathname === "ann@example.org"'
		holds '$reply.searchParams.get("Cc") === "dev@example.org,ed@example.org"'
		holds '$reply.searchParams.get("In-Reply-To") === "<p1@example.org>"'
		holds '$reply.searchParams.get("Subject") === "Re: [dev] [PATCH v2 01/40] kiln: Tune step 60"'
		holds '$reply.searchParams.get("body") === "Ann Reed wrote:\r\n> -heat(int degrees)\r\n> +warm(int degrees)\r\n\r\n"'
		click button 'Copy the am command'
		see code "annals --server $url am -v this v2@example.org | git am"
	EOF
	annals --server "$url" am -v this v2@example.org >series.mbox
	same 40 "$(grep -c '^Subject:' series.mbox)"
}

findings() {
	browse <<-EOF
		visit /series/v2@example.org
		click '.found button' 'Check it'
		see '.findings summary' 'Checks on main'
		see '.findings .finding' heat
	EOF
	annals-index -q review --days 36500
	browse <<-EOF
		visit /queue
		see '.queue li:nth-child(2) .badge' error
		click a 'Tune the steps'
		see '.findings summary' 'Automatic review: complete'
		see '.findings .finding a' fire.c:4
	EOF
	sql "WITH review AS (INSERT INTO annals_store.reviews (message_id, parts, task, state, finished_at, model, problem)
		VALUES ('v2@example.org', '{}', 'review', 'partial', now(), 'm1', 'one pass failed') RETURNING id)
	     INSERT INTO annals_store.review_findings
		(review_id, kind, severity, path, line, text, evidence, by_model, verdict, fingerprint)
	     SELECT id, 'correctness', severity, 'kiln.c', line, text, '[{\"message_id\": \"ed@example.org\"}]', true, verdict, text
	       FROM review, (VALUES ('error', 61, 'This is <b>no</b> constant.', 'open'),
				    ('note', 60, 'Seven is hot.', 'preexisting')) f(severity, line, text, verdict)" >/dev/null
	browse <<-EOF
		visit /queue
		see .queue 'Automatic review partial 1 error'
		click a 'Tune the steps'
		see '.findings summary' 'partial 1 error'
		see .findings 'one pass failed'
		see '#part-1 .added + .notes .finding' 'There before'
		click '.findings a' kiln.c:61
		see .finding:focus
		in_sight '#part-2 .added + .notes .finding' 'This is <b>no</b> constant.'
		holds '$under_their_lines'
		click_start '#part-2 .added'
		$([ ! -d "$root/tests/web/node_modules" ] || echo accessible)
		click '#part-2 .finding a'
		see .mail.named 'This is no constant.'
		see '.mail.named .quote' 'step_61 = warm(8)'
		see '.outline a' '02/40 Tune step 61'
		lack .outline '[dev]'
		see '.beside a[href="/series/v1@example.org"]' v1
		see '.beside a[href="/series/v2@example.org"]' v2
	EOF
}

people_and_releases() {
	browse <<-EOF
		visit /
		search 'bob reed'
		click 'section a.title[href^="/author/"]' 'Bob Reed'
		see '.activity [title="2023-01: 2 messages, 0 with a patch"]'
		see section 'Reviewed-by'
		click 'section:last-child a.title' 'Tune step 60'
		see .mail.named 'Is seven safe?'
		back
		click '.activity a' 2022
		see .rows 'Raise step 100'
		lack .rows Tune
		visit /author/Reed
		see '.rows a' 'Bob Reed'
		visit '/author/Di Reed'
		see section 'Newest commits'
		see .byline 'Di Reed · committed 2022-12-20'

		click 'nav a' Releases
		click '.rows li:first-child a' v1.1
		see .heading 'Since v1.0 · 2 commits · 1 series'
		see section 'reviewed by Bob Reed'
		see section 'End the fire'
		click '.people a' 'Di Reed'
		see .rows 'Raise step 100'
		visit '/commits/?author=Hao+Xu'
		lack .rows 'End the fire'
		see .rows 'Build the kiln'
		visit /releases/v9
		see .problem v9
	EOF
}

reviewing() {
	new_database
	load_kiln
	start_server
	queue_page
	series_page
	replies_and_am
	findings
	people_and_releases
}
check 'the queue, a series with its comments and findings, people and releases' reviewing
