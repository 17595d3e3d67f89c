# shellcheck shell=sh disable=SC2154 # tests/e2e/web.sh sets the variables
# Files, folders, logs and commits.

no_dead_ends() {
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
		lack .panel

		window 1280 300
		open /file/src/store.c
		holds 'scrollTo(0, 200) || true'
		reload
		holds 'scrollY === 200'
	EOF
}
check 'a wrong path, revision or line leaves a way on, and a reload keeps the place' no_dead_ends

from_line_to_commit() {
	browse <<-EOF
		open /tree/
		click a src/
		click a store.c
		see h1 repo/src/store.c
		lack .blame Reindent
		click .line '#define MAX_LOAD'
		at /file/src/store.c?line=$load_line
		see '.panel .badge' Applied
		click button 'every change'
		see '.panel .added' MAX_LOAD_PERCENT
		holds 'document.activeElement.closest(".panel")'
		click '.panel a.title'
		at /commit/$grow
		see section v1.0.0
		see section 'still has'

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
	EOF
}
check 'a line leads to its commit, and a file to its log' from_line_to_commit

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
