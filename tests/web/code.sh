# shellcheck shell=sh disable=SC2154 # tests/e2e/web.sh sets the variables
# Files, folders, logs and commits.

no_dead_ends() {
	browse <<-EOF
		visit /file/src
		at /tree/src
		visit /file/store.c
		see .problem 'Did you mean "src/store.c"?'
		visit /tree/src?rev=nosuch
		see .problem nosuch
		see '.revision input'
		visit /file/src/store.c?rev=nosuch
		click a History
		see .rows
		visit /file/src/store.c?line=20000
		see .problem 'no line 20000'
		see .line '#define MAX_LOAD'
		lack .panel

		window 1280 300
		visit /file/src/store.c
		holds 'scrollTo(0, 200) || true'
		reload
		holds 'scrollY === 200'
	EOF
}
check 'a wrong path, revision or line leaves a way on, and a reload keeps the place' no_dead_ends

from_line_to_commit() {
	browse <<-EOF
		visit /tree/
		click a src/
		click a store.c
		see h1 repo/src/store.c
		lack .blame Reindent
		click_start .line '#define MAX_LOAD'
		at /file/src/store.c?line=$load_line
		see '.panel .badge' Applied
		click button 'every change'
		see '.panel .added' MAX_LOAD_PERCENT
		holds 'document.activeElement.closest(".panel")'
		click '.panel a.title'
		at /commit/$grow
		see section v1.0.0
		see section 'still has'
		click '.added .symbol' grow_table
		see '.panel .definition' 'static int grow_table'
		press Escape
		lack .panel
		visit /commit/$grow
		press j ArrowDown Enter
		see '.panel .origin'
		lack '.panel .title' 'Grow the table'
		click_start .kept 'return &larder->slots'
		press Tab
		holds 'document.activeElement.textContent === "Why?"'
		press Tab Enter
		see '.panel h2' larder
		click '.added .number a'
		see h1 table.c
		see .chosen
		visit /tree/src
		click '.revision input'
		type v1.0.0
		press Enter
		click a table.c
		at /file/src/table.c?rev=v1.0.0
		click a History
		lack .rows Reindent
		see 'a[href="/feed/commits/src/table.c?range=v1.0.0"]' Feed
	EOF
}
check 'a line leads to its commit, and a file to its log' from_line_to_commit

odd_history_alone() {
	new_database
	annals-index -q init
	start_server
	browse <<-EOF
		visit /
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
		visit /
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

names_and_outline() {
	grow_line=$(git -C sample/repo.git show main:src/store.c | grep -n '^static int grow_table' | cut -d: -f1)
	browse <<-EOF
		visit /file/src/store.c
		see .syntax-comment 'The slot that holds the key'
		see .syntax-keyword typedef
		lack .symbol typedef
		holds 'new Set([".syntax-comment", ".syntax-keyword", ".syntax-string", "h1"].map(kind => getComputedStyle(document.querySelector(kind)).color)).size === 4'
		click .symbol hash_key
		see '.panel .definition' 'hash_key(const char *key)'
		see .reference 'in find_slot'
		click '.panel .rows a'
		in_sight .chosen 'hash_key(const char *key)'
		lack h1 store.c
		back
		click .symbol bigger
		see '.panel .note' 'no definition'
		see '.panel h2' 'references in this file'
		click '.names button' Why
		see '.panel .origin'

		press o
		lack '.panel li' expires_at
		click '.panel a' grow_table
		at /file/src/store.c?line=$grow_line
		in_sight .chosen grow_table
		see '.panel h2' Outline
		visit /file/src/table.c?rev=v1.0.0
		click .symbol find_slot
		see '.reference[href^="/file/src/table.c?rev=v1.0.0&"]'
	EOF
}
check 'code has colours, a name leads to its definition and callers, and a file has an outline' names_and_outline

# One line passes a rename and a new argument. Then its file is renamed, and a
# series with an awkward Message-ID changes it.
load_kitchen() {
	new_repo kitchen
	{
		seq -f 'int spare_%g;' 123
		printf '%s\n' '/*' ' * A comment' '' '' '' 'that crosses' 'into the next batch.' '*/' 'void heat(Oven *oven)' '{'
		seq -f '	set_dial(oven->thermostat, oven->degrees[%g]);' 10
		echo '}'
	} | put_bytes oven.c
	mkdir doc
	ln -s ../range.c doc/inside
	ln -s ../../range.c doc/outside
	git add .
	commit 'Add the oven'
	edit oven.c 's/degrees\[1\]/& - 5/'
	commit 'Allow for the overshoot' -m "$(numbered reason 60)"
	git tag v1
	edit oven.c 's/set_dial/turn_dial/'
	commit 'Say turn for dials'
	edit oven.c 's/turn_dial(/&oven->kitchen, /'
	commit 'Pass the kitchen'
	git mv oven.c range.c
	commit 'Call it a range'
	git checkout -q -b stable v1
	edit oven.c '1s/int/long/'
	commit 'Widen the first spare'
	edit oven.c '2s/int/char/'
	commit 'Narrow the second spare'
	git checkout -q master
	edit range.c '2s/int/char/'
	commit 'Narrow the second spare'
	edit range.c 's/^}/	preheat(oven);\n}/'
	put warm.c 'void preheat(Oven *oven)' '{' '}'
	post 'a/b+c~1' '1 Feb 2020' Ann '[PATCH] Preheat' "It was cold.\\n---\\n$(git diff --cached)" >../series.mbox
	cd ..
	annals-index -q history build --git-dir kitchen
	import <series.mbox
	annals-index -q link
}

sweeps_renames_and_series() {
	new_database
	load_kitchen
	start_server
	series=patch%3Aa%2Fb%2Bc%7E1%40example.org
	browse <<-EOF
		open /file/range.c
		see '[data-line="130"] .syntax-comment' 'into the next batch'
		click_start '[data-line="134"]'
		see '.panel a.title' 'Allow for the overshoot'
		holds '[...document.querySelectorAll(".chain a")].map(a => a.text).join() === "Pass the kitchen,Say turn for dials,Allow for the overshoot,Add the oven"'
		see '.chain li:nth-child(1)' 'Changed arguments'
		see '.chain li:nth-child(2)' Renamed
		see '.chain li:nth-child(3)' 'Explained here'
		click button 'every change'
		click '.panel .origin:last-child a.title' 'Add the oven'
		see .byline 'wrote it 2020-01-01 · committed 2020-01-01 by Test Committer'
		back
		in_sight '.panel .origin:last-child a.title' 'Add the oven'
		holds 'document.querySelector(".panel").scrollTop > 500'

		click a History
		at /commits/range.c?rev=master
		see '.rows li:nth-child(2)' 'Renamed from oven.c'
		lack .rows Widen
		click '.rows li:last-child a' 'As oven.c'
		see .line set_dial
		visit /commits/oven.c
		see '.rows li:has(.badge[href\$="rev=stable"])' Widen
		see '.rows li:has(.badge[href\$="rev=master"])' 'Add the oven'
		visit /commits/
		see '.rows li' 'also on'
		holds 'document.body.innerText.split("Narrow").length === 2'
		visit /commits/oven.c?rev=v1
		click a 'Open oven.c'
		at /file/oven.c?rev=v1
		click 'header a' Commits
		at /commits/?rev=v1
		click 'header a' Files
		at /tree/?rev=v1

		visit /tree/doc
		see li 'symbolic link'
		click a outside
		lack 'main p a' range.c
		back
		click a inside
		click 'main p a' ../range.c
		at /file/range.c

		visit '/tree/?rev=master+patch:a/b+c~1@example.org'
		see .heading 'Not committed'
		visit /tree/?rev=$series
		click a range.c
		see .blame 'Patch 1'
		click_start .line preheat
		see '.panel .origin' 'It was cold.'
		click a Permalink
		at /file/range.c?rev=$(git -C kitchen rev-parse master)%2B$series\&line=144
		click .symbol preheat
		click '.panel a' warm.c:1
		see .chosen 'void preheat'
		press o
		see '.panel li' preheat
		click a History
		see .note 'no such commits'
		click 'header a' Commits
		see .rows 'Call it a range'
		visit /commit/$series
		see h1 Preheat
		visit /file/range.c?rev=patch:nobody@example.org
		see .problem nobody@example.org
	EOF
}
check 'why goes past sweeps, a log past renames, and a posted series reads as code' sweeps_renames_and_series
