# shellcheck shell=sh disable=SC2154 # tests/e2e/web.sh sets the variables
# The search box and its results.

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
		see '.panel .origin' Discussion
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
		visit '/search?q=MAX_LOAD_PERCENT&in=history'
		see .byline 'in v1.0.0'
		visit '/search?q=quillfeather&in=people'
		click a.title Ada
		click '.rows a'
		see .mail Ada
	EOF
}
check 'the home page has examples that work, and one box finds everything' home_and_search

behind_the_fence() {
	serve_option=--until=2023-01-18 start_server
	browse <<-EOF
		open /
		see .card 'To 2023-01-1'
		click a 'Why is this line'
		see '.panel .origin'
		visit /series/grow-v1@example.org
		see .comment Ada
		lack main Landed
		visit /commit/$grow
		see .problem
	EOF
}
check 'with --until, the pages show the project as it stood' behind_the_fence

revisions_in_the_box() {
	browse <<-EOF
		visit /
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
		search '/* No such comment ( */'
		lack .note 'Not searched'
		search larderput
		holds '[...document.querySelectorAll(".note a")].filter(a => a.text === "larder_put").length === 1'
	EOF
}
check 'the box takes a revision, alone or before a path' revisions_in_the_box
