#!/bin/sh
# Repositories that are not plain: replace refs, grafts, extensions, and a main
# branch of another name. Git is the oracle.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/repo.sh"
allow_libgit2_leak

new_repo project
numbered tide 6 | put_bytes src/tide
put doc/guide 'the old guide'
commit 'Measure the tide'
git branch -m ancient
git checkout -q --orphan master
edit src/tide '2s/$/ imported/'
commit 'Import from the old repository'
import=$(sha master)
edit src/tide '4s/$/ mended/'
commit 'Mend the tide'
git tag -a -m 'A release' v1.0
git replace --graft "$import" ancient
build

generation() {
	sql 'SELECT id FROM history_generation'
}

is_as_git() {
	blames_as_git master src/tide
	git log --branches --tags --format='%H|%P|%s' | sort >want
	sql "SELECT sha, array_to_string(ARRAY(SELECT sha FROM history_commit
		WHERE id = ANY (c.parents)), ' '), subject
	       FROM history_commit c WHERE branch IS NOT NULL ORDER BY 1" | diff -u want -
}

syncs_as_git() {
	annals-index -q history sync
	is_as_git
}

grafted() {
	is_as_git
	has blamed "$(sha ancient | cut -c 1-12)"
}
check 'an old history that git replace joins to an import is blamed' grafted

builds_only_when_needed() {
	before=$(generation)
	put doc/guide 'the new guide'
	commit 'Misspell'
	git replace HEAD "$(git commit-tree -p HEAD~ -m 'Spell it right' 'HEAD^{tree}')"
	git replace "$(git commit-tree -m 'On no branch' 'HEAD^{tree}')" HEAD~
	git tag -a -m Moved moved ancient
	git replace v1.0 "$(git rev-parse moved)"
	syncs_as_git
	has want 'Spell it right'
	same "$(sha ancient)" "$(sql "SELECT sha FROM code_refs WHERE name = 'v1.0'")"
	annals-index -q history sync
	same "$before" "$(generation)"
}
check 'a replacement of a new commit, of none that is stored or of a tag takes no build' \
	builds_only_when_needed

contents() {
	git replace "$(git rev-parse master:src/tide)" "$(numbered ebb 3 | git hash-object -w --stdin)"
	git replace "$(git rev-parse master:doc)" "$(git rev-parse ancient:doc)"
	fails 1 'replace refs or grafts have changed' annals-index history verify
	annals-index history sync >out 2>&1
	has out 'built anew'
	is_as_git
	same "$(git show master:src/tide master:doc/guide)" \
		"$(sql "SELECT line FROM code_lines_at('master') ORDER BY path DESC, line_no")"
	annals-index -q history verify --heads --sample 9
}
check 'a sync follows a file and a folder that are replaced' contents

turned_off() {
	git config core.useReplaceRefs false
	syncs_as_git
	has want Misspell

	# Grafts still count.
	git config --unset core.useReplaceRefs
	export GIT_NO_REPLACE_OBJECTS=1
	printf '# Joined\n\nnonsense\n%s %s\r\n' "$import" "$(sha ancient)" >.git/info/grafts
	annals-index -q history sync 2>err
	has err 'left out line 3'
	is_as_git
	has want "$import|$(sha ancient)"
	has want Misspell
}
check 'replace refs can be turned off, and info/grafts is read' turned_off
git replace -l | xargs git replace -d >/dev/null

circles() {
	echo "$import $(sha master)" >.git/info/grafts
	fails 1 'its own ancestor' annals-index history sync
	rm .git/info/grafts
	git update-ref "refs/replace/$import" "$import"
	fails 1 'replaced more than 4 times' annals-index history sync
	git update-ref -d "refs/replace/$import"
}
check 'a circle is refused' circles

extensions() {
	cp .git/config plain
	git config core.repositoryFormatVersion 1
	for setting in noop=1 noop-v1=1 preciousObjects=true worktreeConfig=true objectFormat=sha1; do
		git config "extensions.${setting%=*}" "${setting#*=}"
	done
	syncs_as_git
	cp .git/config harmless
	for setting in objectFormat=sha256 refStorage=reftable unheardof=true; do
		git config "extensions.${setting%=*}" "${setting#*=}"
		fails 1 "extensions.${setting%=*}" annals-index history sync
		cp harmless .git/config
	done
	cp plain .git/config
}
check 'harmless extensions are accepted, and others refused by name' extensions

main_is() {
	same "$1|$1" "$(sql "SELECT master, branch FROM code_history, code_commits WHERE sha = '$import'")"
}

main_branch() {
	git branch develop master~
	fails 1 '--main-branch "devlop"' annals-index history sync --main-branch devlop
	annals-index -q history sync --main-branch refs/heads/develop
	main_is develop
	annals-index -q history sync
	main_is develop
	git branch -m develop next
	annals-index -q history sync 2>err
	has err 'no branch "refs/heads/develop"'
	main_is master
	ANNALS_MAIN_BRANCH=next annals-index -q history sync
	main_is next
	annals-index -q history sync --main-branch ''
	main_is master
	annals-index -q source add project --git-dir . --main-branch next
	annals-index -q sync
	main_is next
}
check 'the main branch can be named, and is remembered' main_branch
