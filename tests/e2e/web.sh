#!/bin/sh
# The web reader, in Chromium. tests/browser.py explains the steps.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/server.sh"
. "$root/tests/posts.sh"
. "$root/tests/models.sh"

browse() {
	"$root/tests/browser.py" "$base"
}

serves_files() {
	start_server ANNALS_PRIVACY_URL=https://example.org/privacy
	same 200 "$(get "$base/file/src/store.c")"
	has headers "default-src 'none'"
	has headers "trusted-types 'none'"
	same 200 "$(get "$base/static/views/file.js")"
	has headers text/javascript
	tag=$(sed -n 's/^ETag: \(".*"\).*/\1/p' headers)
	same 304 "$(get "$base/static/views/file.js" -H "If-None-Match: $tag")"
	same 404 "$(get "$base/static/../postgresql.conf" --path-as-is)"
	same 404 "$(get "$base/elsewhere")"
	same 200 "$(get "$base/static/links.json")"
	json_is reply . '[{"url":"https://example.org/privacy","text":"Privacy"}]'
}

can_be_off() {
	start_server ANNALS_WEB=false
	same 404 "$(get "$base/")"
	same 404 "$(get "$base/feed/commits")"
	same 405 "$(get "$url")"
}

refuses_script_link() {
	fails 1 'must begin with https:' \
		env ANNALS_CONTACT_URL='javascript:alert(1)' annals serve --validate
}

load_sample
check 'pages come with their policy, and nothing else is served' serves_files
check 'ANNALS_WEB=false leaves only MCP' can_be_off
check "an operator's link must be one that is safe to follow" refuses_script_link

if ! command -v chromium >/dev/null; then
	skip 'the views' 'needs chromium'
	exit
fi

grow=$(git -C sample/repo.git log --format=%H -S MAX_LOAD_PERCENT main | tail -n 1)
load_line=$(git -C sample/repo.git show main:src/store.c | grep -n 'define MAX_LOAD' | cut -d: -f1)

home_and_search() {
	start_server ANNALS_CONTACT_URL=mailto:keeper@example.org
	browse <<-EOF
		open /
		see .card '$(git -C sample/repo.git rev-list --all --count) commits'
		see .card '23 messages'
		see code $url
		see 'footer a[href="mailto:keeper@example.org"]' Contact
		click summary 'Claude Code'
		see pre "--transport http annals '$url?tools=core'"
		click a 'Why is this line'
		see '.why .origin' Discussion
		back
		click a 'What became of'
		see .timeline Landed

		search max_load
		see '.hit mark' MAX_LOAD
		click .hit '#define'
		at /file/src/store.c?line=$load_line
		search store.c:3-5
		at /file/src/store.c?line=3-5
		search $(echo "$grow" | cut -c 1-8)
		at /commit/$grow
		back
		at /file/src/store.c?line=3-5
		search '<grow-v1@example.org>'
		at /thread/grow-v1@example.org
		search '/larder_(put|get)/'
		see .hit larder_get
		search mutex
		click .passage mutex
		see .mail 'take the lock'
		back
		click '.tabs a' Patches
		see .hit pthread_mutex
		open '/search?q=MAX_LOAD_PERCENT&in=history'
		see .byline 'in v1.0.0'
		open '/search?q=quillfeather&in=people'
		click a.title Ada
		click '.rows a'
		see .mail Ada
	EOF
}
check 'the home page has examples that work, and one box finds everything' home_and_search

revisions_in_the_box() {
	start_server
	browse <<-EOF
		open /
		search v1.0.0:table.c:3
		at '/file/src/table.c?rev=v1.0.0&line=3'
		search v1.0.0:src
		at /tree/src?rev=v1.0.0
		search /tag/v1.0.0/src/table.c:3
		at '/file/src/table.c?rev=v1.0.0&line=3'
		search /commit/main~1/src
		at /tree/src?rev=$(git -C sample/repo.git rev-parse main~1)
		search store.c:7:12:
		at /file/src/store.c?line=7
		search v1.0.0
		click '.note a' Files
		at /tree/?rev=v1.0.0
		search '/larder_(/'
		holds 'document.body.innerText.split("never closed").length === 2'
		lack .note 'is a revision'
	EOF
}
check 'the box takes a revision, alone or before a path' revisions_in_the_box

no_dead_ends() {
	start_server
	browse <<-EOF
		open /file/src
		at /tree/src
		open /file/store.c
		see .problem 'Did you mean "src/store.c"?'
		open /tree/src?rev=nosuch
		see .problem nosuch
		see '.revision input'
		open /file/src/store.c?rev=nosuch
		click a History
		see .rows
		open /file/src/store.c?line=20000
		see .problem 'no line 20000'
		see .line '#define MAX_LOAD'
		lack .why

		window 1280 300
		open /file/src/store.c
		holds 'scrollTo(0, 200) || true'
		reload
		holds 'scrollY === 200'
	EOF
}
check 'a wrong path, revision or line leaves a way on, and a reload keeps the place' no_dead_ends

from_line_to_series() {
	start_server
	browse <<-EOF
		open /tree/
		click a src/
		click a store.c
		see h1 repo/src/store.c
		lack .blame Reindent
		click .line '#define MAX_LOAD'
		at /file/src/store.c?line=$load_line
		see '.why .badge' Applied
		click button 'every change'
		see '.why .added' MAX_LOAD_PERCENT
		holds 'document.activeElement.closest(".why")'
		click '.why a.title'
		at /commit/$grow
		see section v1.0.0
		see section 'still has'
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
		holds 'document.querySelector(".comment").getBoundingClientRect().left > document.querySelector(".noted").getBoundingClientRect().right'
		click '.heading a' Thread
		see '.mail[style="--depth: 2;"]'
		lack .quote
		click a 'Show quotes'
		see .quote
		see 'a[href="/feed/thread/grow-v1@example.org"]' Feed
		click '.mail a.title' Bruno
		see section 'Newest series'
		back
		click '.heading a' Series
		see .timeline Superseded
		open /patch/expiry-0@example.org
		click '.rows a' 2/2
		see .row.added

		open /commit/$grow
		click '.added .number a'
		see h1 table.c
		see .chosen
		open /tree/src
		click '.revision input'
		type v1.0.0
		press Enter
		click a table.c
		at /file/src/table.c?rev=v1.0.0
		click a History
		lack .rows Reindent
		see 'a[href="/feed/commits/src/table.c?range=v1.0.0"]' Feed
		open /threads?fate=reverted
		click '.rows a'
		click '.beside a.title'
		see section 'Reverted by'
	EOF
}
check 'a line leads to its commit, series, patch, review and thread' from_line_to_series

keyboard_phone_and_dark() {
	start_server
	paper='getComputedStyle(document.body).backgroundColor'
	browse <<-EOF
		open /file/src/store.c
		press j j Shift+ArrowDown Shift+ArrowDown Enter
		at /file/src/store.c?line=2-4
		see '.why .origin'
		press Tab Enter
		holds 'location.search.includes("rev=")'
		press Escape
		lack .why
		lack .chosen
		click '[data-line="7"]'
		shift_click '[data-line="9"]'
		see '.why h2' store.c:7-9

		holds '$paper === "rgb(253, 253, 252)"'
		scheme dark
		holds '$paper === "rgb(20, 23, 27)"'
		click '#theme'
		open /
		holds '$paper === "rgb(253, 253, 252)"'

		window 360 640
		fits
		$(printf 'open %s\nlack .problem\nfits\n' "/commit/$grow" /patch/grow-v1@example.org \
			/thread/grow-v1@example.org /series/grow-v1@example.org /search?q=larder \
			"/file/src/store.c?line=$load_line")
		holds 'document.querySelector(".listing").scrollLeft === 0'
		holds 'document.querySelector(".chosen").getBoundingClientRect().bottom <= document.querySelector(".why").getBoundingClientRect().top'
	EOF
}
check 'it works by keyboard, in the dark and on a phone' keyboard_phone_and_dark

key_and_errors() {
	new_database
	annals-index -q mail import --list larder-dev sample/list.mbox
	start_server ANNALS_MCP_KEY=open-sesame-open-sesame
	browse <<-EOF
		open /
		type wrong
		press Enter
		see .problem refused
		type open-sesame-open-sesame
		press Enter
		see .card 'No repository is loaded'
		lack .problem
		holds '!document.body.textContent.includes("sesame")'
		see .welcome 'Open a thread'
		click summary Cursor
		see pre '"Bearer \${env:ANNALS_SERVER_KEY}"'
		click summary 'VS Code'
		see pre '"Bearer \${input:annals-key}"'
		see pre '"id": "annals-key"'
		search mutex
		see .passage mutex
		see .note 'Not searched: files, code, commits. No history is loaded'
		lack .problem
		search -mutex
		see .passage mutex
		search xyzzy
		see .note 'No file, line'
		open /series/grow-v1@example.org
		see .note 'not been linked'
		open /thread/nobody@example.org
		see .problem nobody@example.org
		lack .problem hint:

		block_storage
		open /
		type open-sesame-open-sesame
		press Enter
		see .card '23 messages'
		click '#theme'
		holds 'document.documentElement.dataset.theme === "dark"'
	EOF
}
check 'it asks for the key, and says what is missing' key_and_errors

odd_history_alone() {
	new_database
	annals-index -q init
	start_server
	browse <<-EOF
		open /
		see .welcome 'Nothing is loaded'
		see .card 'annals-index history build'
	EOF

	git init -q -b main odd
	mkdir 'odd/a b'
	printf '\0\1' >odd/logo.png
	for path in 'a b/c' 'é ü' 'q"t'; do echo 'some_long_name' >"odd/$path"; done
	git -C odd add .
	git -C odd commit -q -m "$(printf 'A subject\nof two lines')" -m 'The body.'
	annals-index -q history build --git-dir odd
	browse <<-EOF
		open /
		lack .welcome thread
		click a 'Where is this name'
		see .hit some_long_name
		lack .problem
		search logo.png
		see .note binary
		click a History
		click a.title
		holds 'document.querySelector(".prose").textContent === "The body."'
		holds '[...document.querySelectorAll("h3 a")].map(a => a.text).join() === \`a b/c,q"t,é ü\`'
	EOF
}
check 'an empty database, then odd files without mail' odd_history_alone

markup='<img src=x onerror=alert(1)><script>alert(2)</script>'
odd_path='a?b#c%41 <i>.c'

# A commit and a thread with markup wherever their authors choose the words, and
# too long for one call of any tool.
load_hostile() {
	git init -q -b main hostile
	{ echo "$markup"; seq 2 10500; } >"hostile/$odd_path"
	git -C hostile add .
	git -C hostile commit -q --author '&lt;b&gt; Eve <eve@example.org>' \
		-m "$markup" -m 'javascript:alert(3) https://example.org/a"onclick="alert(4)'
	annals-index -q history build --git-dir hostile/.git
	{
		post 'e/v?i#l' '1 Jan 2023' "\"$markup\" <eve@example.org>" "[PATCH] $markup" \
			"$markup data:text/html,x javascript:alert(5) (https://example.org/b).\\n\\n$(change '<b>.c' 'int old;' "$markup")"
		post review '2 Jan 2023' Ann "Re: [PATCH] $markup" "> -int old;\\n> +$markup\\n\\nWhy $markup here?" 'e/v?i#l'
		for n in $(seq 201); do
			post "c$n" '2 Jan 2023' Cy "Re: [PATCH] $markup" "> -int old;\\n> +$markup\\n\\nComment $n." 'e/v?i#l'
		done
		for n in $(seq 302 620); do
			post "r$n" '3 Jan 2023' Bob "Re: [PATCH] $markup" "Reply $n." 'e/v?i#l'
		done
	} | import
	annals-index -q link
}

hostile_and_long() {
	new_database
	load_hostile
	start_server
	inert="lack .problem
		holds '!document.querySelector(\"main :is(img, script, i, b, [onclick])\")'
		holds '[...document.links].every(a => /^https?:/.test(a.href))'"
	browse <<-EOF
		open /tree/
		click a '$odd_path'
		click .line '$markup'
		see '.why .title' '$markup'
		$inert
		click a Next
		see '.line[data-line="10500"]'
		search '$odd_path:10400'
		see .chosen 10400
		click '.why .title'
		see h1 '$markup'
		see .byline '&lt;b&gt; Eve'
		see 'a[href="https://example.org/a"]'
		$inert
		lack .row +3001
		click button 'more of the diff'
		holds '[...document.querySelectorAll(".added")].at(3000).textContent === "3001+3001"'
		search '$markup'
		see .hit '$markup'
		see .passage onerror
		$inert
		search e/v?i#l@example.org
		see '.mail .prose' '$markup'
		see 'a[href="https://example.org/b"]'
		holds 'document.querySelectorAll(".mail").length === 500'
		$inert
		click '.mail a' Patch
		see .comment '$markup'
		holds 'document.querySelectorAll(".comment").length === 202'
		see h3 '<b>.c'
		$inert
		open /thread/r620@example.org
		see .mail.named 'Reply 620.'
		click a Previous
		see .mail 'Reply 302.'
	EOF
}
check 'hostile text stays text, and long things come in pages' hostile_and_long

marks_extracts() {
	feature mutex-no 'A lock inside would' locking rejected
	start_server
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
