#!/bin/sh
# history build, install and verify: what they accept, and what readers see.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/repo.sh"
allow_libgit2_leak

new_repo project
put src/a.c 'first text'
put src/deep/b.c 'deep text'
put srcery 'no source'
put doc/guide 'guide text'
commit 'Begin'
git tag -a -m 'A release' v1.0
git tag of-a-blob HEAD:srcery
git branch side
put src/a.c 'second text'
commit 'Go on'
project=$PWD
cd ..

refs() {
	reader_sql "SELECT string_agg(name, ' ' ORDER BY kind, name) FROM code_refs"
}

before_any_build() {
	annals-index -q init
	refuses search '{"query": "x"}' 'no history is loaded'
	has err 'annals-index history build'
	for tool in read_file blame line_history; do
		refuses $tool '{"path": "x"}' 'no history is loaded'
	done
	refuses list_files '{}' 'no history is loaded'
	refuses search_commits '{}' 'no history is loaded'
	refuses get_commit '{"commit": "master"}' 'no history is loaded'
	refuses diff_revisions '{"from": "a", "to": "b"}' 'no history is loaded'
	for command in sync verify regroup; do
		fails 1 'no history is loaded' annals-index history $command
	done
	fails 1 'no history is staged' annals-index history install
	fails 1 'no history is loaded' reader_sql 'SELECT * FROM code_files_at()'
	fails 1 'no history is loaded' reader_sql 'SELECT * FROM code_lines_at()'
	fails 2 'Give --git-dir' annals-index history build
}
check 'with no history, everything says how to load one' before_any_build

kinds_of_repository() {
	git clone -q --bare project bare/project.git
	git -C project worktree add -q --detach "$scratch/linked/project"
	for dir in bare/project.git project/.git linked/project project/; do
		annals-index -q history build --git-dir $dir
		same "project|master|$(git -C project rev-parse master)|2" \
			"$(reader_sql 'SELECT repo, master, head, commits FROM code_history')"
		same 'master side v1.0' "$(refs)"
	done
	annals-index history verify --heads --sample 40 >out 2>&1
	has out 'No difference in 2 commits'
}
check 'a bare repository, a .git and work trees give one history' kinds_of_repository

origin_branches() {
	git clone -q project clone
	cd clone
	day=5
	switch -c mine
	put src/a.c 'my text'
	commit 'Mine'
	git branch -q -f side mine
	git update-ref refs/remotes/origin/theirs master~
	git update-ref refs/remotes/other/foreign master~
	build
	same 'master mine side theirs v1.0' "$(refs)"
	gives list_files '{}' .ref master
	gives list_files '{"version": "side"}' .sha "$(sha mine)"
	gives list_files '{"version": "theirs"}' .sha "$(sha master~)"
}
check "origin's branches count, unless a local one has the name" origin_branches

bad_repositories() {
	annals-index -q history build --git-dir project
	mkdir plain
	git init -q empty
	git clone -q --depth 1 "file://$project" shallow
	for command in build sync verify; do
		set -- annals-index history $command --git-dir
		fails 1 'not a git repository' "$@" plain
		fails 1 'not a git repository' "$@" project/src
		fails 1 'does not exist' "$@" nowhere
		fails 1 'it is empty' "$@" empty
		fails 1 'git fetch --unshallow' "$@" shallow
	done
	fails 1 '"nothing" is in no branch' annals-index history build --path nothing
	fails 1 nonesuch annals-index history build --profile nonesuch
	annals-index -q history verify
	same 1 "$(sql 'SELECT count(*) FROM history_generation')"
}
check 'a bad repository is refused, and the history stays' bad_repositories

only_some_paths() {
	annals-index -q history build --git-dir project --path ./src/ --path doc/guide
	gives list_files '{"glob": "*"}' '[.loaded_paths, [.entries[].path]]' \
		'[["src","doc/guide"],["doc/guide","src/a.c","src/deep/b.c"]]'
	refuses read_file '{"path": "srcery"}' 'Only these are indexed: src, doc/guide'
	annals-index -q history build --path src/deep
	annals-index -q history sync
	annals-index -q history verify
	gives search '{"query": "text", "history": "all"}' '[.history[].path]' '["src/deep/b.c"]'
}
check '--path keeps only those folders' only_some_paths

fetches() {
	git clone -q --bare project upstream.git
	git -C upstream.git branch -m master trunk
	annals-index -q history build --git-dir mirror.git --url "$PWD/upstream.git" --fetch
	same 'upstream|trunk' "$(reader_sql 'SELECT repo, master FROM code_history')"
	git -C upstream.git branch -m side renamed
	annals-index -q history sync
	same 'side trunk v1.0' "$(refs)"
	annals-index -q history sync --fetch
	same 'renamed trunk v1.0' "$(refs)"

	mv upstream.git gone.git
	fails 1 'could not fetch' annals-index history sync --fetch
	same 'renamed trunk v1.0' "$(refs)"
}
check '--fetch makes a mirror, and keeps it up' fetches

other_url() {
	git clone -q --bare project own.git
	git -C own.git branch precious master
	annals-index -q history build --git-dir own.git
	annals-index -q history build --url "$project" --fetch
	same 'master side v1.0' "$(refs)"
	git -C own.git rev-parse --verify precious
}
check 'another URL is not fetched over the repository last used' other_url

staging() {
	git clone -q project staging
	cd staging
	day=5
	build
	start_stdio
	text() {
		ask search '{"query": "text", "paths": "src/a.c"}' | jq -r '.lines[].text'
	}
	same 'second text' "$(text)"

	put src/a.c 'abandoned text'
	commit 'Abandon'
	build --stage
	put src/a.c 'third text'
	commit 'Replace' --amend
	build --stage
	same 'second text' "$(text)"
	same 2 "$(reader_sql 'SELECT count(*) FROM code_commits')"
	annals-index status --json | json_is - .history.staged true
	annals-index -q history verify --staged --heads --sample 9
	fails 1 'the branch has moved' annals-index history verify

	annals-index -q history install
	same 'third text' "$(text)"
	fails 1 'no history is staged' annals-index history install

	put src/a.c 'fourth text'
	commit 'Sync'
	annals-index -q history sync
	same 'fourth text' "$(text)"

	# The same ids now stand for other commits, versions and blocks.
	put src/a.c 'fifth text'
	commit 'Rebuild' --amend
	build
	same 'fifth text' "$(text)"
	stop_stdio
}
check 'a server keeps the old history until install, then notices' staging

generations() {
	sql "SELECT count(*), count(DISTINCT substring(relname FROM '\\d+$')) FROM pg_class
	      WHERE relkind = 'r' AND relname ~ '^history_block_'"
}

space_is_given_back() {
	annals-index -q history build --git-dir project --stage
	same '2|2' "$(generations)"
	annals-index -q history install
	same '1|1' "$(generations)"
	same 1 "$(sql 'SELECT count(DISTINCT generation) FROM history_ref')"
}
check 'install drops the old generation' space_is_given_back

new_branch_is_a_difference() {
	git -C project branch late side
	fails 1 'late: the branch is new' annals-index history verify --heads
	annals-index -q history sync
	annals-index -q history verify --heads
}
check 'verify reports a branch that is not stored' new_branch_is_a_difference

missing_blob() {
	new_repo lacking
	put kept 'kept text'
	put lost 'lost text' 'shared text'
	commit 'Begin'
	blob=$(git rev-parse HEAD:lost)
	put lost 'found text' 'shared text'
	commit 'Change'
	object=.git/objects/$(echo "$blob" | sed 's|..|&/|')
	mv "$object" blob
	annals-index history build --git-dir . >out 2>&1
	has out "lacks blob $blob"
	annals-index status --json | json_is - .history.unreadable_blobs 1
	annals-index -q history verify --sample 9
	gives list_files '{"version": "master~"}' '[.entries[].unreadable]' '[null,true]'
	refuses read_file '{"path": "lost", "version": "master~"}' 'the indexed clone lacked it'
	annals read-file lost | cmp lost -
	gives get_commit '{"commit": "master"}' '.diff | test("Unreadable files")' true
	gives search '{"query": "text", "version": "master~"}' \
		'[.total_lines, (.notes[0] | test("clone lacked 1 of"))]' '[1,true]'

	mv blob "$object"
	fails 1 'the clone lacked it when it was indexed' annals-index history verify --sample 9
	build
	blames_as_git master lost
}
check 'a blob that the clone lacks is reported, and the build goes on' missing_blob

partial_clone() {
	git -C project config uploadpack.allowFilter true
	git clone -q --filter=blob:none "file://$project" partial
	annals-index history build --git-dir partial >out 2>&1
	has out 'lacks blob'
	same 'second text' "$(annals read-file src/a.c)"
}
check 'a clone without old blobs is indexed as far as it goes' partial_clone

missing_tree() {
	new_repo treeless
	put dir/file text
	commit 'Begin'
	rm -f ".git/objects/$(git rev-parse HEAD:dir | sed 's|..|&/|')"
	fails 1 'git fsck' build
	same 'second text' "$(annals read-file src/a.c)"
}
check 'a missing tree stops the build, and the history stays' missing_tree
