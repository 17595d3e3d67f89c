#!/bin/sh
# Who is who in mail and in commits, and patches that apply as they were posted.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/posts.sh"

ida='Ida Marsh <ida@example.org>'
otto='Otto Brill <otto@example.org>'

# commit AUTHOR MESSAGE [DAY]
commit() {
	git -C repo add -A
	GIT_COMMITTER_NAME=kit GIT_COMMITTER_EMAIL=kit@example.org \
		GIT_COMMITTER_DATE="${3:-2024-01-01} 12:00 +0000" \
		git -C repo commit -q --allow-empty --author "$1" -m "$2"
}

# send ID [HEADER [DIFF-OPTION]...]: posts what was changed in the work tree.
send() {
	send_id=$1 send_header=${2:-X-None: none}
	shift $(($# < 2 ? 1 : 2))
	git -C repo add -A
	printf 'From ida Thu Jan  1 00:00:00 1970\nFrom: %s\n%s\n' "$ida" "$send_header"
	printf 'Date: Mon, 4 Mar 2024 12:00:00 +0000\nSubject: [PATCH] %s\n' "$send_id"
	printf 'Message-ID: <%s@example.org>\n\nAsk ida at example.org.\n---\n' "$send_id"
	git -C repo diff --cached --binary -M "$@"
	printf -- '-- \n2.39.5\n\n'
	git -C repo reset -q --hard
}

git init -q -b master repo
printf 'int tide;\n/* mar\351e haute */\n' >repo/latin1.c
printf 'int tide;\n/* marée haute */\n' >repo/utf8.c
printf 'one\r\ntwo\r\n' >repo/dos.bat
printf 'one\r\ntwo\nthree\nfour\nfive\nsix\n' >repo/mixed.txt
printf '%s\n' a@example.org b@example.org c@example.org d@example.org >repo/AUTHORS
seq 20 >repo/numbers
commit "$ida" 'Begin'
commit 'Hao Xu <hao@example.org>' 'Short'
commit 'Jiahao XU <jiahao@example.org>' 'Long'
commit "$otto" "$(printf 'Credit\n\nAuthor: Pia Lund, Hao Xu <hao@example.org>')"

{
	printf '/* \351t\351 */\n' >>repo/latin1.c
	send latin1 'Content-Type: text/plain; charset=ISO-8859-1'
	printf 'caf\351 \201\n' >repo/new.txt
	send mislabelled 'Content-Type: text/plain; charset=UTF-8'
	printf 'three\r\nlone\rCR\r\n' >>repo/dos.bat
	printf 'new\r\n' >repo/new.bat
	send crlf
	echo seven >>repo/mixed.txt
	send mixed
	python3 -c 'import random, sys; sys.stdout.buffer.write(random.Random(1).randbytes(4000))' >repo/icon@2x.png
	send binary
	git -C repo mv numbers counts
	chmod +x repo/counts
	sed -i 3d repo/AUTHORS
	send rename 'X-None: none' --src-prefix=i/ --dst-prefix=w/
	echo 'Ask ida at example.org.' >>repo/numbers
	send prose
} >patches.mbox

# Mailers convert text, so git am takes neither of these.
{
	echo 'int recoded;' >>repo/latin1.c
	send to-utf8 'Content-Type: text/plain; charset=UTF-8' | iconv -f latin1 -t utf8
	echo '/* été */' >>repo/utf8.c
	send to-latin1 'Content-Type: text/plain; charset=ISO-8859-1' | iconv -f utf8 -t latin1
	echo three >>repo/dos.bat
	send no-crs | tr -d '\r'
} >converted.mbox

# The second patch's context has an address that the first adds.
{
	printf '%s\n' '/* ida@example.org */' 'int one;' 'int two;' >repo/fresh.c
	send first
	printf '%s\n' '/* ida@example.org */' 'int one;' 'int two;' >repo/fresh.c
	commit "$ida" 'Not on the branch'
	echo 'int three;' >>repo/fresh.c
	send second
	git -C repo reset -q --hard HEAD^
} >series.mbox

{
	post list1 2024-03-01 'Pia Lund via dev <dev@example.org>' Hinges One.
	post list2 2024-03-01 'Rex Dunn via dev <dev@example.org>' Latches Two.
	post own 2024-03-01 "$otto" Bolts Three.
	post lent 2024-03-02 'Otto Brill <ida@example.org>' '[PATCH] Oil' "$(change numbers 1 2)"
	post self 2024-03-05 'Marsh, Ida <im@work.example.net>' 'Re: [PATCH] prose' Oops. prose
	post other 2024-03-05 "$otto" 'Re: [PATCH] prose' Fine. prose
	post forwarded 2024-03-06 'Sam Poole <sam@example.org>' '[PATCH] More' \
		"From: $otto\n\n$(change numbers 3 4)"
} >people.mbox

annals-index -q history build --git-dir repo
cat patches.mbox converted.mbox series.mbox people.mbox | import

applies_as_git_am() {
	"$root/scripts/parity-patches" repo patches.mbox >report
	same 'binary 1 1,rename 1 1,mode 0 0,CRLF 1 1,not UTF-8 2 2,address 0 0,plain 2 2' \
		"$(sed 's/ of//' report | tr -s ' ' | paste -sd ,)"
	annals get-patch --raw prose@example.org >got
	has got '+Ask ida at example.org.'
	ask get_message '{"message_id": "prose@example.org"}' '.text | split("\n")[0]' 'Ask [email].'
	ask review_patch '{"message_id": "latin1@example.org"}' '[.hunks[].status]' '["applies"]'
}
check 'a raw patch gives what git am does' applies_as_git_am

notices_a_difference() {
	sed 's/^+seven/+eight/' patches.mbox >other.mbox
	fails 1 'another result' "$root/scripts/parity-patches" repo other.mbox
	has out "mixed@example.org (plain): the result differs: '+seven'"
}
check 'and another patch than the stored one does not pass' notices_a_difference

mends_conversions() {
	git clone -q repo copy
	for id in to-utf8 to-latin1 no-crs first second; do
		annals get-patch --raw $id@example.org | git -C copy apply --whitespace=nowarn
	done
	printf 'int tide;\n/* mar\351e haute */\nint recoded;\n' | cmp - copy/latin1.c
	printf 'int tide;\n/* marée haute */\n/* été */\n' | cmp - copy/utf8.c
	printf 'one\r\ntwo\r\nthree\r\n' | cmp - copy/dos.bat
	printf '%s\n' '/* ida@example.org */' 'int one;' 'int two;' >copy/fresh.c
	annals get-patch --raw second@example.org | git -C copy apply
	has copy/fresh.c 'int three;'
}
check "it has its files' encoding and line ends, and fits either form of an earlier patch" mends_conversions

keeps_people_apart() {
	same 'Ida Marsh|Marsh, Ida|Otto Brill|Pia Lund|Rex Dunn|Sam Poole' "$(sql "
		SELECT string_agg(names, '|' ORDER BY names) FROM (SELECT string_agg(name, ' and ') names
		  FROM author_names GROUP BY author_id) a")"
}
check "neither a list's address nor a patch sent for another joins two people" keeps_people_apart

suggests_others() {
	ask review_patch '{"message_id": "prose@example.org"}' '[.reviewers[].name]' '["Otto Brill"]'
	ask review_patch '{"message_id": "forwarded@example.org"}' '[.reviewers[].name]' '["Marsh, Ida"]'
	printf 'From: %s\n\n%b' "$ida" "$(change numbers 5 6)" | annals --json review-patch |
		json_is - '[.reviewers[].name]' '["Otto Brill"]'
}
check 'nobody is suggested as their own reviewer' suggests_others

ignores_other_repositories() {
	{
		post cover 2024-03-02 "$ida" '[PATCH 0/1] kernel: Tune' Tuning.
		post theirs 2024-03-02 "$ida" '[PATCH 1/1] kernel: Tune the scheduler' \
			"$(change kernel/sched/core.c 'int slice;' 'long slice;')" cover
		post on-cover 2024-03-03 'Pia Lund <pia@example.org>' 'Re: [PATCH 0/1] kernel: Tune' Good. cover
		post on-part 2024-03-03 'Rex Dunn <rex@example.org>' 'Re: [PATCH 1/1] kernel: Tune the scheduler' Good. theirs
	} | import
	ask review_patch '{"message_id": "prose@example.org"}' '[.reviewers[].name] | sort' \
		'["Otto Brill","Pia Lund","Rex Dunn"]'
	annals-index -q link
	ask get_patch '{"message_id": "theirs@example.org"}' .series.ours false
	ask review_patch '{"message_id": "prose@example.org"}' '[.reviewers[].name]' '["Otto Brill"]'
}
check "nor is whoever answers only another repository's patches" ignores_other_repositories

finds_exact_author() {
	ask search_commits '{"author": "hao xu"}' '[.commits[].subject] | sort' '["Credit","Long","Short"]'
	ask search_commits '{"exact_author": "hao xu"}' '[.commits[].subject] | sort' '["Credit","Short"]'
	fails 2 'cannot be combined' annals search-commits --author Hao --exact-author 'Hao Xu'
}
check 'commits are found by a whole name' finds_exact_author

names_are_gits() {
	annals-index -q history sync
	git -C repo log --format='%H|%aN|%cN' | sort >want
	sql 'SELECT sha, author_name, committer_name FROM code_commits ORDER BY sha' | diff -u want -
}

follows_mailmap() {
	begin=$(git -C repo rev-list --max-parents=0 HEAD)
	printf '%s\r\n' 'Ida Holt <IDA@example.org>' 'Kit Vale <kv@example.org> Kit <kit@example.org>' >repo/.mailmap
	commit "$ida" 'Record a change of name' 2024-04-01
	names_are_gits
	ask blame '{"path": "numbers"}' '[.commits[].author]' '["Ida Holt"]'
	ask get_commit "{\"commit\": \"$begin\"}" '[.author, .committer]' '["Ida Holt","Kit Vale"]'
	ask search_commits '{"exact_author": "Ida Holt"}' '.commits | length' 2
	ask check_citations "{\"citations\": [{\"sha\": \"$begin\", \"quote\": \"Begin\", \"author\": \"Ida Marsh\"}]}" .ok true

	# As in a database that an older release loaded.
	sql 'UPDATE history_generation SET mailmap = NULL;
	     UPDATE history_commit SET proper_author = NULL, proper_committer = NULL'
	names_are_gits

	commit "$ida" 'Go on' 2024-04-02
	names_are_gits
	echo 'Otto B. Brill <otto@example.org>' >repo/.mailmap
	commit "$otto" 'Take it back' 2024-04-03
	names_are_gits
}
check "commits follow the repository's .mailmap" follows_mailmap
