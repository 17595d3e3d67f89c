#!/bin/sh
# Mail that public-inbox takes back, mail that a clone lacks, and mail that is
# forgotten. Each check has a list of its own.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/mail.sh"
. "$root/tests/archives.sh"

annals-index init >/dev/null

# epoch REPOSITORY CHANGE...: "a" adds the message a, and "-a" deletes it.
epoch() {
	epoch_repo=$1
	shift
	for change; do
		case $change in
		-*) message "${change#-}" 2020-01-10 | inbox_commit "$epoch_repo" d ;;
		*) message "$change" 2020-01-10 | inbox_commit "$epoch_repo" m ;;
		esac
	done
}

blob_of() {
	message "$1" 2020-01-10 | git hash-object --stdin
}

# rewrite REPOSITORY ID SUBJECT: as public-inbox-purge and public-inbox-edit do,
# puts standard input in the place of a message, and prunes the old history.
rewrite() {
	new_blob=$(git -C "$1" hash-object -w --stdin)
	old_blob=$(blob_of "$2")
	parent=
	for commit in $(git -C "$1" rev-list --reverse master); do
		subject=$(git -C "$1" log -1 --format=%s "$commit")
		git -C "$1" ls-tree "$commit" >tree
		! grep -q "$old_blob" tree || subject=$3
		# With their dates, the commits before that message keep their SHAs.
		parent=$(GIT_AUTHOR_DATE=$(git -C "$1" log -1 --format=%aI "$commit") \
			GIT_COMMITTER_DATE=$(git -C "$1" log -1 --format=%cI "$commit") \
			git -C "$1" commit-tree -m "$subject" ${parent:+-p "$parent"} \
			"$(sed "s/$old_blob/$new_blob/" tree | git -C "$1" mktree)")
	done
	git -C "$1" update-ref refs/heads/master "$parent"
	rm -f "$1/index"
	git -C "$1" prune
}

purge() {
	rewrite "$1" "$2" "purged $(blob_of "$2")" </dev/null
}

import() {
	annals-index mail import --list "$@"
}

follow() {
	annals-index source add "$1" --archive public-inbox --url "$site/$1"
	annals-index mail fetch "$1"
}

deletes_in_any_order() {
	for order in 012 120 210; do
		a=kept$order b=spam$order c=back$order d=twice$order e=undone$order
		epoch $order/0.git $a $b $c $d
		epoch $order/1.git -$b -$c -$d $e -$e $e
		epoch $order/2.git $c $d -$d
		for number in $(echo $order | fold -w 1); do
			import $order "$order/$number.git"
		done
		same "$c $a $e" "$(stored $order)"
	done
}
check 'the newest epoch decides, in any order of import' deletes_in_any_order

follows_deletions() {
	epoch site/git/box/git/0.git old1 old2 old3
	epoch site/git/box/git/1.git new1 -old1
	follow box
	same 'new1 old2 old3' "$(stored box)"
	purge site/git/box/git/0.git old2
	annals-index mail fetch box
	same 'new1 old3' "$(stored box)"
	same 0 "$(sql "SELECT count(*) FROM raw_messages WHERE message_id ~ '^old[12]'")"
}
check 'sync follows a deletion in a newer epoch, and a purge' follows_deletions

follows_rewrites() {
	epoch mine/0.git stays purged edited moved
	import mine mine/0.git
	purge mine/0.git purged
	message edited 2020-01-10 | sed 's/The text/Other words/' | rewrite mine/0.git edited edit
	import mine mine/0.git
	same 'edited moved stays' "$(stored mine)"
	same 'Other words of edited.' "$(sql "SELECT body FROM messages WHERE message_id ~ '^edited'")"

	mv mine elsewhere
	purge elsewhere/0.git moved
	import mine elsewhere/0.git
	same 'edited stays' "$(stored mine)"

	rm -rf elsewhere/0.git
	epoch elsewhere/0.git unrelated
	import mine elsewhere/0.git 2>err
	has err 'another repository'
	same 'edited stays unrelated' "$(stored mine)"
}
check 'a purge or an edit needs no old history, and another repository is neither' follows_rewrites

keeps_mail_of_older_copies() {
	epoch back.git first second
	cp -r back.git backup.git
	epoch back.git third
	import back back.git
	rm -rf back.git
	mv backup.git back.git
	import back back.git
	same 'first second third' "$(stored back)"

	epoch lags.git unwanted fourth fifth
	purge lags.git unwanted
	import lags lags.git
	git -C lags.git update-ref refs/heads/master master~
	import lags lags.git
	same 'fifth fourth' "$(stored lags)"
}
check 'a repository that has gone back in time takes nothing back' keeps_mail_of_older_copies

purges_beside_refusal() {
	epoch both.git spared erased
	import both both.git
	purge both.git erased
	epoch both.git refused
	sql "ALTER TABLE messages ADD CONSTRAINT picky CHECK (message_id !~ '^refused')"
	import both both.git 2>err
	has err 'set aside message "refused@example.org"'
	same spared "$(stored both)"
	sql 'ALTER TABLE messages DROP CONSTRAINT picky'
	import both both.git
	same 'refused spared' "$(stored both)"
}
check 'a purge may come with a message that the database refuses' purges_beside_refusal

keeps_cross_posts() {
	epoch left.git shared
	{ echo 'List-Id: <right>'; message shared 2020-01-10; } >copy
	inbox_commit right.git m <copy
	import left left.git
	import right right.git
	epoch left.git -shared
	import left left.git
	same 'right|{right}|right' "$(sql "SELECT m.list, m.lists, t.list FROM messages m
		JOIN threads t ON t.id = thread_id WHERE m.message_id ~ '^shared'")"
	inbox_commit right.git d <copy
	import right right.git
	same 0 "$(sql "SELECT count(*) FROM messages WHERE message_id ~ '^shared'")"
}
check 'a cross-post stays until its last list deletes it' keeps_cross_posts

# hide_blob REPOSITORY ID, restore_blob
hide_blob() {
	hidden=$1/objects/$(blob_of "$2" | sed 's|..|&/|')
	mv "$hidden" hidden
}

restore_blob() {
	mv hidden "$hidden"
}

retries_missing_blobs() {
	epoch holes.git there lost gone
	import holes holes.git
	purge holes.git gone
	hide_blob holes.git lost
	import holes holes.git 2>err
	has err 'tries again'
	same 'lost there' "$(stored holes)"
	restore_blob

	epoch holes.git regretted -regretted
	hide_blob holes.git regretted
	import holes holes.git
	restore_blob
	import holes holes.git
	same 'lost there' "$(stored holes)"

	epoch site/git/gap/git/0.git gap1 gap2
	mkdir -p "$downloads/gap"
	cp -r site/git/gap/git/0.git "$downloads/gap"
	hide_blob "$downloads/gap/0.git" gap1
	follow gap 2>err
	has err 'tries again'
	restore_blob
	annals-index mail fetch gap
	same 'gap1 gap2' "$(stored gap)"
}
check 'a missing blob is tried again, and is no deletion' retries_missing_blobs

# Long enough for the server to send one as a delta against the one before.
long_message() {
	message "$1" 2020-01-10
	seq 500
}

mirror_lacks() {
	git -C "$downloads/hush/0.git" cat-file --batch-all-objects --batch >objects
	has objects 'The text of public'
	lacks objects "The text of $1"
}

keeps_forgotten_mail_out() {
	epoch site/git/hush/git/0.git public unlisted
	follow hush
	long_message early >early.eml
	import other early.eml
	annals-index mail forget early@example.org
	inbox_commit site/git/hush/git/0.git m <early.eml
	annals-index mail fetch hush
	mirror_lacks early

	long_message next | inbox_commit site/git/hush/git/0.git m
	requests >/dev/null
	annals-index mail fetch hush
	same 2 "$(requests | grep -c info/refs)"
	mirror_lacks early
	annals-index mail forget unlisted@example.org
	mirror_lacks unlisted

	new_database
	import hush "$downloads/hush" 2>err
	lacks err 'tries again'
	same 'next public' "$(stored hush)"
}
check 'a forgotten message stays out of a mirror, which can still be used' keeps_forgotten_mail_out
