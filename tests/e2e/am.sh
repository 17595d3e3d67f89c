#!/bin/sh
# Series reach git am, through "annals am" and through b4, as they were written.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/server.sh"
. "$root/tests/posts.sh"
. "$root/tests/repo.sh"

new_repo repo
put AUTHORS 'Ann Reed <ann@example.org>' 'Bo Lund <bo@example.org>'
put store.c 'int unchanged;' 'int buckets = 16;'
printf 'first\r\nsecond\r\n' | put_bytes notes.bat
git commit -qm Start --date 2024-01-01T00:00:00Z
git tag start

# write SUBJECT BODY: commits as Ann, in her time zone.
write() {
	git commit -q -m "$1" -m "$2" --author 'Ann Ræd <Ann@example.org>' \
		--date 2024-06-01T12:00:00+05:30
}

# send ID SUBJECT COMMIT [REFERENCE]: the mail that git would write.
send() {
	git format-patch -1 --stdout "$3" | sed "1c From someone Thu Jan  1 00:00:00 1970
		s/^Subject: \[PATCH\]/\
Received: from laptop.example.org\nMessage-ID: <$1@example.org>\n\
${4:+In-Reply-To: <$4@example.org>\\n}Subject: $2/"
}

# b4 finds a reply's parent only by this field.
as_reply() {
	sed 's/^References:/In-Reply-To:/'
}

edit store.c 's/16/32/'
write 'Double the buckets' 'Signed-off-by: Ann Reed <ann@example.org>'
edit AUTHORS '1a Cy Holt <cy@example.org>'
write 'Credit Cy' "$(printf 'From now on.\n\nSigned-off-by: Ann Reed <ann@example.org>')"
git tag v1
git reset -q --hard start
edit store.c 's/16/64/'
write 'Double the buckets' 'Signed-off-by: Ann Reed <ann@example.org>'
git cherry-pick v1 >/dev/null
git tag v2
git reset -q --hard start
printf 'third for cy@example.org\r\n' >>notes.bat
git add notes.bat
write 'Add a third note' 'From here 12:00:00 2024 on, it has three.'
git tag notes
git reset -q --hard start

{
	post cover1 '1 Jun 2024' 'Ann@example.org' '[PATCH 0/2] Grow the table' 'It is full.'
	send grow1 '[PATCH 1\/2]' v1~ cover1
	send credit1 '[PATCH 2\/2]' v1 cover1
	post ack '2 Jun 2024' Bo 'Re: [PATCH 2/2] Credit Cy' \
		'Reviewed-by: Bo Reed <bo@work.example.org>' credit1 | as_reply
	{
		post cover2 '3 Jun 2024' 'Ann@example.org' '[PATCH v2 0/2] Grow the table' 'Fuller.'
		send grow2 '[PATCH v2 1\/2]' v2~ cover2
		send credit2 '[PATCH v2 2\/2]' v2 cover2
	} | sed 's/^Date: Sat, 1 Jun/Date: Mon, 3 Jun/'
	post 'test/ed' '4 Jun 2024' Cy 'Re: [PATCH v2 0/2] Grow the table' \
		'With that fixed:\n\nTested-by: Cy Reed <cy@example.org>' cover2 | as_reply

	printf '%s\n' 'From someone Thu Jan  1 00:00:00 1970' 'From: Di Reed <di@example.org>' \
		'Date: 5 Jun 2024 12:00:00 -0130' 'Subject: More notes' \
		'Message-ID: <notes@example.org>' 'Content-Type: multipart/mixed; boundary=cut' \
		'' --cut '' 'Here it is.' --cut 'Content-Transfer-Encoding: base64' \
		'Content-Disposition: attachment; filename=0001-notes.patch.gz' '' \
		"$(git format-patch -1 --stdout notes | gzip | base64)" --cut-- ''
	printf '%s\n' 'From someone Thu Jan  1 00:00:00 1970' \
		'From: Di Reed via Dev <dev@lists.example.org>' 'Reply-To: Di Reed <di@example.org>' \
		'Date: 6 Jun 2024 12:00:00 -0130' 'Subject: Shrink it' \
		'Message-ID: <bare@example.org>' 'Content-Type: multipart/mixed; boundary=cut' \
		'' --cut '' 'It wastes room.' '-- ' Di --cut \
		'Content-Disposition: attachment; filename=shrink.diff' '' \
		'--- store.c.orig' '+++ store.c' '@@ -1,2 +1,2 @@' ' int unchanged;' \
		'-int buckets = 16;' '+int buckets = 8;' '' --cut-- ''

	post gap '7 Jun 2024' Ed '[PATCH 2/4] Rename the table' \
		"$(change store.c 'int buckets = 16;' 'int slots = 16;')"
	post kernel '8 Jun 2024' Fay '[PATCH] fs: flush early' \
		"$(change fs/inode.c 'flush_late(inode);' 'flush_early(inode);')"
	post hiding '9 Jun 2024' Gus '[PATCH] Tidy up' \
		"$(change store.c 'int buckets = 16;' '/* \342\200\256 */ int evil;' | sed 's/\\\([0-9]\)/\\0\1/g')"
} >../list.mbox
annals-index -q history build --git-dir .
annals-index -q mail import --list dev --archive-url https://lists.example.org/ ../list.mbox
annals-index -q link

# applies ARGUMENT...: on the first commit.
applies() {
	git reset -q --hard start
	annals am "$@" 2>err | git am -q --quoted-cr=nowarn
}

commits() {
	git log --format='%T %an <%ae> %ai%n%B' "start..$1"
}

trailers() {
	git log --reverse --format='%(trailers:separator=%x2C )' start..
}

is_refused() {
	fails 1 'annals-index mail addresses show' annals am cover1@example.org
	start_server
	for path in grow1@example.org/raw absent@example.org/t.mbox.gz; do
		same 403 "$(get "$base/all/$path")"
		has reply 'addresses are hidden'
	done
	same 403 "$(get "$base/all/?x=m&q=s:table" -X POST)"

	annals-index -q mail addresses show
	same 200 "$(get "$base/all/grow1@example.org/raw")"
	annals-index -q mail addresses hide
	same 403 "$(get "$base/all/grow1@example.org/raw")"
}
check 'while addresses are hidden, am and the routes say so' is_refused

annals-index -q mail addresses show

ann='Signed-off-by: Ann Reed <ann@example.org>'
bo='Reviewed-by: Bo Reed <bo@work.example.org>'
cy='Tested-by: Cy Reed <cy@example.org>'

gives_version() {
	applies --version 1 cover2@example.org
	same "$(commits v1)" "$(commits HEAD | grep -vxF "$bo")"
	same "$ann
$ann, $bo" "$(trailers)"
}
check 'a chosen version has the trees, authors, dates and messages of its commits' gives_version

gives_newest() {
	applies -ls ack@example.org
	has err 'newest version, 2, from cover2@example.org'
	has err "\"$cy\" was given on a condition"
	git diff --exit-code v2 HEAD
	signed='Signed-off-by: Test Committer <committer@example.org>'
	same "$ann, $cy, Link: https://lists.example.org/grow2@example.org, $signed
$ann, $cy, $bo, Link: https://lists.example.org/credit2@example.org, $signed" "$(trailers)"

	applies "$(annals --json get-series grow1@example.org | jq .series_id)"
	git diff --exit-code v2 HEAD

	applies -v this -P 2 grow1@example.org
	same 'Credit Cy' "$(git log --format=%s start..)"
}
check 'the newest version has its tags, a link and a sign-off; parts can be picked' gives_newest

gives_attached() {
	applies notes@example.org
	same "$(commits notes)" "$(commits HEAD)"

	applies bare@example.org
	same 'Di Reed <di@example.org> 2024-06-06 12:00:00 -0130 Shrink it: It wastes room.' \
		"$(git log -1 --format='%an <%ae> %ai %s: %b')"
	has store.c 'buckets = 8'
}
check 'an attached patch keeps its CRs, and a bare diff is described by its mail' gives_attached

refuses() {
	fails 1 'missing parts 1,3-4 of 4' annals am gap@example.org
	has err '--parts 2.'
	applies -P 2 gap@example.org
	fails 1 'has no part 3' annals am -P 2-3 cover2@example.org
	fails 2 'invalid parts "2-1"' annals am -P 2-1 cover2@example.org
	fails 1 'It has 2, 1.' annals am -v 3 cover2@example.org
	fails 2 'invalid signer' annals am --signer Ann cover2@example.org

	annals am kernel@example.org >out 2>err
	has err 'for another repository'

	fails 1 'U+202E, which could hide a change, after "+/* "' annals am hiding@example.org
	same '' "$(cat out)"
	applies --allow-control-characters hiding@example.org
}
check 'missing parts, another repository and control characters are named' refuses

# found QUERY: the IDs that a search gives.
found() {
	curl -sfG -X POST --data-urlencode "q=$1" "$base/all/?x=m" | gunzip |
		sed -n 's/^Message-ID: <\(.*\)@.*/\1/p' | xargs
}

serves() {
	start_server
	annals am cover1@example.org >here 2>/dev/null
	annals --server "$base" am cover1@example.org 2>/dev/null | cmp - here

	same 200 "$(get "$base/all/credit1%40example.org/raw")"
	lacks reply Received
	has reply '>From now on.'
	has reply '+Cy Holt <cy@example.org>'
	same 200 "$(get "$base/all/test%2Fed@example.org/raw")"
	same 404 "$(get "$base/all/absent@example.org/raw")"

	same 'cover2' "$(found '((s:"grow the table" AND f:"ann@example.org")) AND d:20240602..')"
	same 'cover1 ack' "$(found '(nq:full OR m:ack@example.org) d:..20240602')"
	same 404 "$(get "$base/all/?x=m&q=s:absent" -X POST)"
	for query in 's:"open' 'd:2024' '(s:a' 's:a)' 'x:y' "$(printf '(%.0s' $(seq 500))"; do
		same 400 "$(get -G -X POST --data-urlencode "q=$query" "$base/all/?x=m")"
		has reply 'invalid query'
	done
}
check 'a server gives am, messages without transport headers, and searches' serves

# use_archive URL: b4 reaches nothing else, and looks up no keys.
use_archive() {
	git config b4.midmask "$1/%s"
	git config b4.linkmask "$1/%s"
	git config b4.searchmask "$1/?x=m&t=1&q=%s"
	git config b4.attestation-policy off
	git config b4.attestation-check-dkim no
	git config user.name 'Test Committer'
	git config user.email committer@example.org
	git reset -q --hard start
}

b4_am() {
	start_server
	use_archive "$base/all"
	b4 --no-stdin am --no-cache --check-newer-revisions -t -o - cover1@example.org | git am -q
	git diff --exit-code v2 HEAD
	same "$ann, $cy" "$(trailers | sed -n 1p)"
}

b4_shazam() {
	mkdir -p ~/.config/annals/projects
	printf '%s\n' "ANNALS_DATABASE_URL=$ANNALS_DATABASE_URL" ANNALS_MCP_KEY=sesame \
		>~/.config/annals/projects/locked.conf
	start_server
	same 401 "$(get "$base/p/locked/all/grow1@example.org/raw" -u b4:wrong)"
	same 401 "$(get "$base/p/locked/mcp" -u b4:sesame --data '{}')"
	same 200 "$(get "$base/p/locked/all/grow1@example.org/raw" -H 'Authorization: Bearer sesame')"

	echo 'machine 127.0.0.1 login b4 password sesame' >~/.netrc
	use_archive "$base/p/locked/all"
	b4 --no-stdin shazam --no-cache -v 1 credit1@example.org
	same "$(commits v1)" "$(commits HEAD | grep -vxF "$bo")"
	same "$ann, $bo" "$(trailers | sed -n 2p)"
}

if command -v b4 >/dev/null; then
	check 'b4 am finds the newer version' b4_am
	check "b4 shazam works behind a project's key" b4_shazam
else
	skip 'b4' 'needs b4'
fi

forgets() {
	annals-index -q mail forget ack@example.org >/dev/null
	start_server
	same 404 "$(get "$base/all/ack@example.org/raw")"
	curl -sf "$base/all/cover1@example.org/t.mbox.gz" | gunzip >thread
	has thread credit1@example.org
	lacks thread bo@work
	annals am -v 1 cover1@example.org >out 2>err
	lacks out bo@work
}
check 'a forgotten message is not served, nor is its tag' forgets
