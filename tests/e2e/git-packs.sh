#!/bin/sh
# Each fetch leaves a pack. Few files may be open here, so that a few dozen
# packs are too many; "scripts/bench REPOSITORY fetches" does it at full size.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/mail.sh"
. "$root/tests/archives.sh"

annals-index init >/dev/null

with_few_files() {
	prlimit --nofile=48 "$@"
}

packs() {
	find "$1/objects/pack" -name '*.pack' | wc -l
}

# add_packs REPOSITORY FIRST LAST: a pack with one commit for each number. The
# commits suit an epoch of public-inbox.
add_packs() {
	[ -d "$1" ] || git init -q --bare -b master "$1"
	for n in $(seq "$2" "$3"); do
		printf 'commit refs/heads/master\ncommitter A <a@example.org> %s +0000\n' $((1600000000 + n))
		printf 'data 4\nmail\n'
		[ "$n" -ne "$2" ] || [ "$n" -eq 1 ] || echo 'from refs/heads/master^0'
		printf 'M 644 inline m\ndata <<END\n'
		message "m$n" 2020-01-10
		printf 'END\ncheckpoint\n'
	done | git -C "$1" -c fastimport.unpackLimit=0 fast-import --quiet
}

reads_many_packs() {
	add_packs own.git 1 60
	find own.git -type f -exec cksum {} + >before
	with_few_files annals-index history build --git-dir own.git
	same 60 "$(sql 'SELECT count(*) FROM code_commits')"
	with_few_files annals-index mail import --list own own.git
	same 60 "$(sql 'SELECT count(*) FROM messages')"
	find own.git -type f -exec cksum {} + | diff before -
}
check 'a clone with more packs than files may be open is read, and left alone' reads_many_packs

merges_without_loss() {
	cp -r own.git upstream.git
	kept=$(find own.git -name '*.pack' -print -quit)
	touch "${kept%.pack}.keep"
	stray=$(echo 'On no branch' | git -C own.git hash-object -w --stdin)
	echo "$stray" | git -C own.git pack-objects -q objects/pack/pack
	git -C own.git prune-packed
	git -C own.git remote add origin "$PWD/upstream.git"

	git -C own.git config extensions.preciousObjects true
	with_few_files annals-index history sync --fetch
	[ "$(packs own.git)" -gt 60 ]
	git -C own.git config --unset extensions.preciousObjects

	add_packs upstream.git 61 61
	git -C upstream.git repack -adq
	with_few_files annals-index history sync --fetch
	same 61 "$(sql 'SELECT count(*) FROM code_commits')"
	same 3 "$(packs own.git)"
	[ -f "$kept" ]
	git -C own.git cat-file -e "$stray"
	git -C own.git fsck --strict
}
check 'a fetch merges them, and keeps every object and each pack that git keeps' merges_without_loss

keeps_packs_few() {
	new_database
	annals-index source add box --archive public-inbox --url "$site/box"
	for round in $(seq 11); do
		add_packs site/git/box/git/0.git "$round" "$round"
		with_few_files annals-index mail fetch box
	done
	same 11 "$(sql 'SELECT count(*) FROM messages')"
	[ "$(packs "$downloads/box/0.git")" -le 9 ]
	git -C "$downloads/box/0.git" fsck --strict
}
check 'packs do not pile up in an epoch' keeps_packs_few
