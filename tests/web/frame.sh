# shellcheck shell=sh disable=SC2154 # tests/e2e/web.sh sets the variables
# What all pages share: keys, themes, errors and escaping.

keyboard_phone_and_dark() {
	paper='getComputedStyle(document.body).backgroundColor'
	browse <<-EOF
		open /file/src/store.c
		press j j Shift+ArrowDown Shift+ArrowDown Enter
		at /file/src/store.c?line=2-4
		see '.panel .origin'
		press Tab Enter
		holds 'location.search.includes("rev=")'
		press Escape
		lack .panel
		lack .chosen
		click_start '[data-line="7"]'
		shift_click '[data-line="9"]'
		see '.panel h2' store.c:7-9

		holds '$paper === "rgb(253, 253, 252)"'
		scheme dark
		holds '$paper === "rgb(20, 23, 27)"'
		click '#theme'
		open /
		holds '$paper === "rgb(253, 253, 252)"'

		window 360 640
		fits
		$(printf 'visit %s\nlack .problem\nfits\n' "/commit/$grow" /patch/grow-v1@example.org \
			/thread/grow-v1@example.org /series/grow-v1@example.org /search?q=larder \
			/commits/src/store.c /tree/src \
			"/file/src/store.c?line=$load_line")
		holds 'document.querySelector(".listing").scrollLeft === 0'
		holds 'document.querySelector(".chosen").getBoundingClientRect().bottom <= document.querySelector(".panel").getBoundingClientRect().top'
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
		new_tab
		open /threads
		see .rows 'Grow the table'
		visit /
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
		visit /series/grow-v1@example.org
		see .note 'not been linked'
		visit /thread/nobody@example.org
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
		holds '[...document.links].every(a => /^https?:/.test(a.href) || (a.protocol === \"mailto:\" && !a.closest(\".prose\")))'"
	browse <<-EOF
		open /tree/
		click a '$odd_path'
		click_start .line '$markup'
		see '.panel .title' '$markup'
		$inert
		holds '[...document.querySelectorAll(".line")].every((row, i) => row.dataset.line == i + 1 && (i === 0 || row.textContent == i + 1))'
		holds 'document.querySelectorAll(".line").length === 10000'
		click_start '[data-line="7000"]'
		click '.panel .title'
		back
		in_sight .chosen 7000
		click a Next
		see '.line[data-line="10500"]'
		search '$odd_path:10400'
		in_sight .chosen 10400
		click '.panel .title'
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
		$inert
		click '.mail a' Patch
		see .comment '$markup'
		holds 'document.querySelectorAll(".diff .comment").length === 202'
		see h3 '<b>.c'
		$inert
		visit /thread/r620@example.org
		see .mail.named 'Reply 620.'
	EOF
}
check 'hostile text stays text, and long things come in pages' hostile_and_long

steps_and_retries() {
	browse <<-EOF
		visit /commits/
		press ?
		see dialog 'next or the previous'
		press Escape
		lack dialog
		press j j j k Enter
		at /commit/$(annals call search_commits | jq -r '.commits[1].sha')
		back
		press j
		see '.rows > li:nth-child(3):focus'

		server down
		click a.title
		see .problem 'cannot be reached'
		server up
		click button 'Try again'
		see h2 changed
		visit /file/src/store.c
		server down
		click_start .line '#define MAX_LOAD'
		see '.panel .problem' 'cannot be reached'
		server up
		click '.panel button' 'Try again'
		see '.panel .origin'
		visit /commit/0123456789abcdef
		see .problem 0123456789abcdef
		see button 'Try again'
	EOF
}
check 'j and k step through a page, and what failed can be tried again' steps_and_retries

# An address for each view, and for the other things that a page can show.
pages() {
	cat <<-EOF
		/
		/author/1
		/commit/$grow
		/commits/src/store.c
		/compare?from=grow-v1@example.org&to=$grow
		/file/src/store.c?line=$load_line
		/file/src/store.c?line=$load_line&name=find_slot
		/file/nosuch
		/message/grow-v1@example.org
		/patch/grow-v1@example.org?view=split
		/queue?state=all&since=2000-01-01
		/releases
		/releases/v1.0.0
		/search?q=larder
		/series/grow-v1@example.org
		/thread/grow-v1@example.org
		/threads
		/tree/src
	EOF
}

is_accessible() {
	sed -n '/ views\[\]/,/NULL/p' "$root/query/web/pages.c" | grep -o '"[a-z][a-z]*"' | tr -d '"' | sort >views
	pages | sed -n 's|^/\([a-z][a-z]*\).*|\1|p' | sort -u | diff -u views -
	browse <<-EOF
		visit /
		press ?
		accessible
		press Escape
		$(pages | sed 's/.*/visit "&"\naccessible/')
	EOF
}
if [ -f "$root/tests/web/node_modules/axe-core/axe.min.js" ]; then
	check 'axe-core finds no serious fault on any page, light or dark' is_accessible
else
	skip 'accessibility' 'needs axe-core, from npm'
fi
