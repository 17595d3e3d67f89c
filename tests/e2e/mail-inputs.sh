#!/bin/sh
# Every kind of path that mail import takes, and what it does with a bad one.
# Each check imports into a list of its own.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/mail.sh"

day=2020-01-10

import() {
	annals-index mail import --list "$@"
}

body() {
	sql "SELECT body FROM messages WHERE message_id = '$1@example.org'"
}

reads_a_folder() {
	mkdir -p tree/maildir/cur tree/maildir/tmp tree/maildir/.sub/new
	{ mbox_entry gz1 $day | gzip; mbox_entry gz2 $day | gzip; } >tree/a.gz
	mbox_entry zstd $day | zstd -q >tree/b
	message eml $day >tree/c.eml
	mbox_entry cr $day | tr '\n' '\r' >tree/d
	mbox_entry wide $day | iconv -t UTF-16 >tree/e
	message cur $day >tree/maildir/cur/1:2,S
	message sub $day >tree/maildir/.sub/new/2
	message unfinished $day >tree/maildir/tmp/3
	echo index >tree/maildir/dovecot-uidlist
	: >tree/empty.mbox
	ln -s . tree/loop
	import tree tree 2>err
	has err 'empty.mbox": it is empty'
	same 'cr cur eml gz1 gz2 sub wide zstd' "$(stored tree)"
	mbox_entry piped $day | import pipe /dev/stdin
	same piped "$(stored pipe)"
}
check 'a folder of mboxes, messages and maildirs' reads_a_folder

keeps_inner_mail_inside() {
	mbox_entry enclosed $day >inner
	{
		echo 'From a@example.org Fri Jan 10 12:00:00 2020'
		printf 'Message-ID: <length@example.org>\nContent-Length: %s\n\n' "$(wc -c <inner)"
		cat inner
		echo
		echo 'From a@example.org Fri Jan 10 12:00:00 2020'
		printf 'Message-ID: <attached@example.org>\nContent-Length: 9\n'
		printf 'Content-Type: multipart/mixed; boundary=b\n\n--b\n\n'
		cat inner inner
		printf -- '--b--\n'
		printf '%s' "$(mbox_entry glued1 $day)"
		mbox_entry glued2 $day
		echo 'From a@example.org Fri Jan 10 12:00:00 2020'
		echo 'Message-ID: <bodiless@example.org>'
		echo 'From MAILER-DAEMON Tue Mar  4 18:20:11 2025'
		message exported $day
	} >dialects.mbox
	import dialects dialects.mbox
	same 'attached bodiless exported glued1 glued2 length' "$(stored dialects)"
	same 'The text of glued1.' "$(body glued1)"
	same $day "$(sql "SELECT sent_at::date FROM messages WHERE message_id LIKE 'exported@%'")"
}
check 'separators are told from text, in any dialect' keeps_inner_mail_inside

reads_format_patch() {
	git init -q work
	for n in 1 2 3; do
		echo $n >work/file
		git -C work add file
		git -C work commit -qm "Step $n"
	done
	git -C work format-patch --stdout -v2 HEAD~2 >series
	import series series
	same '2 1/2 file,2 2/2 file' "$(sql "
		SELECT string_agg(format('%s %s/%s %s', series_version, m.subject_part,
			m.subject_total, paths[1]), ',' ORDER BY subject)
		  FROM messages m JOIN patches p ON p.message_id = m.id WHERE list = 'series'")"
	fails 1 "not public-inbox's" import series work/.git
}
check 'the output of git format-patch' reads_format_patch

reads_public_inbox() {
	message first $day | inbox_commit inbox/git/0.git m
	message spam $day | inbox_commit inbox/git/0.git m
	message lost $day | inbox_commit inbox/git/1.git m
	message spam $day | inbox_commit inbox/git/1.git d
	message last $day | inbox_commit inbox/git/1.git m
	blob=inbox/git/1.git/objects/$(message lost $day | git hash-object --stdin | sed 's|..|&/|')
	mv "$blob" blob
	import v2 inbox 2>err
	has err 'tries again'
	same 'first last' "$(stored v2)"

	# Nothing but the lost message is read again: the others' blobs are gone.
	mv blob "$blob"
	rm inbox/git/1.git/objects/"$(message last $day | git hash-object --stdin | sed 's|..|&/|')"
	import v2 inbox 2>err
	same '' "$(cat err)"
	same 'first last lost' "$(stored v2)"

	rm -rf inbox/git/0.git
	message rewritten $day | inbox_commit inbox/git/0.git m
	import v2 inbox
	same 'first last lost rewritten' "$(stored v2)"
}
check 'public-inbox v2: deletions, lost blobs, purges' reads_public_inbox

reads_public_inbox_v1() {
	message kept $day | inbox_commit v1.git "aa/$(printf '%038d' 1)"
	message withdrawn $day | inbox_commit v1.git "bb/$(printf '%038d' 2)"
	import v1 v1.git
	same 'kept withdrawn' "$(stored v1)"
	printf '0 %040d\tbb/%038d\n' 0 2 | git -C v1.git update-index --index-info
	inbox_commit_index v1.git
	import v1 v1.git
	same kept "$(stored v1)"
}
check 'public-inbox v1' reads_public_inbox_v1

reports_bad_files() {
	mbox_entry fine $day >good
	echo 'From here on, it is prose.' >notes
	echo '<html>Log in</html>' >page
	for n in $(seq 2000); do
		printf 'From a Fri Jan 10 12:00:00 2020\nMessage-ID: <cut%s@x>\n\nWhole.\n\n' "$n"
	done | gzip >whole.gz
	head -c $(($(wc -c <whole.gz) - 200)) whole.gz >cut.gz
	fails 1 '"notes": it is not mail' import bad notes page good
	has err 'login or error page'
	same fine "$(stored bad)"
	fails 1 '"absent"' import bad absent
	fails 1 '"cut.gz"' import cut cut.gz
	import cut whole.gz
	same 2000 "$(sql "SELECT count(*) FROM messages WHERE list = 'cut' AND body = E'Whole.\n'")"
}
check 'a bad file is named, and the rest imported' reports_bad_files

# attached ID TYPE <FILE: a message with that file as its second part.
attached() {
	printf 'Message-ID: <%s@example.org>\nContent-Type: multipart/mixed; boundary=b\n\n' "$1"
	printf -- '--b\n\nStill here.\n--b\nContent-Type: %s; name=%s\n' "$2" "$1"
	printf 'Content-Transfer-Encoding: base64\n\n'
	base64
}

# file_of ID: the size of its attachment, and whether that is taken for binary.
file_of() {
	sql "SELECT a.size, a.content IS NULL FROM attachments a
	       JOIN messages m ON m.id = a.message_id WHERE m.message_id = '$1@example.org'"
}

stops_unpacking() {
	# Packed, this is mostly one printable byte.
	{ yes || true; } | head -c 65M | gzip >packed
	attached big.gz application/gzip <packed >bomb.eml
	import bomb bomb.eml 2>err
	has err '"big.gz"'
	has err '64 MiB'
	same 'Still here.' "$(body big.gz)"
	same "$(wc -c <packed)|t" "$(file_of big.gz)"
}
check 'an archive is unpacked to 64 MiB at most' stops_unpacking

lists_unopened() {
	for magic in gz:'\0037\0213' Z:'\0037\0235' xz:'\03757zXZ' zst:'(\0265/\0375' \
		bz2:'BZh91AY&SY' zip:'PK\03\04' 7z:'7z\0274\0257' lz:'LZIP\01'; do
		name=damaged.${magic%%:*}
		{ printf %b "${magic#*:}"; seq 999 | sed s/.*/U/; } | head -c 999 |
			attached "$name" text/plain >"$name.eml"
	done
	printf '%256s%s\n' '' mustard | attached menu text/plain >menu.eml
	{
		printf 'Message-ID: <bare@example.org>\nContent-Transfer-Encoding: base64\n\n'
		echo unpacked | gzip | base64
	} >bare.eml
	import unopened damaged.*.eml menu.eml bare.eml
	for file in damaged.*.eml; do
		same '999|t' "$(file_of "${file%.eml}")"
	done
	same '264|f' "$(file_of menu)"
	same '9|f' "$(file_of bare)"
}
check 'a packed file is never taken for text' lists_unopened
