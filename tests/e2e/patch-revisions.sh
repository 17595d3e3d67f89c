#!/bin/sh
# A posted series as a revision: patch:ID and REV+patch:ID, with git as the oracle.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/repo.sh"

# send ID SUBJECT [PARENT] <BODY: posts it on the day after the last commit.
send() {
	printf 'From someone Thu Jan  1 00:00:00 1970\nFrom: %s\n' "${from:-Ann Reed <ann@example.org>}"
	printf 'Date: %s\nSubject: %s\n' "$(date -uRd "@$((1577880000 + day * 86400))")" "$2"
	printf 'Message-ID: <%s@example.org>\n' "$1"
	[ $# -lt 3 ] || printf 'In-Reply-To: <%s@example.org>\n' "$3"
	[ -z "${type:-}" ] || printf 'Content-Type: %s\n' "$type"
	echo
	cat
	echo
} >>../list.mbox

# keep NAME: commits, under a ref that is not indexed.
keep() {
	commit "$1"
	git update-ref "refs/posted/$1" HEAD
}

diff_of() {
	git show --format= --binary -C -C "refs/posted/$1"
}

# with TEXT NAME: a body that has some text, and then that commit's diff.
with() {
	printf '%b\n---\n' "$1"
	diff_of "$2"
}

# attach ID SUBJECT FILE...
attach() {
	attach_id=$1 attach_subject=$2
	shift 2
	{
		printf -- '--cut\n\nSee the files.\n'
		for file; do
			printf -- '--cut\nContent-Type: application/octet-stream\nContent-Transfer-Encoding: base64\n'
			printf 'Content-Disposition: attachment; filename=%s\n\n' "${file##*/}"
			base64 "$file"
		done
		echo --cut--
	} | type='multipart/mixed; boundary=cut' send "$attach_id" "$attach_subject"
}

new_repo work
numbered oven 60 | put_bytes src/oven.c
numbered kiln 30 | put_bytes src/kiln.c
numbered stove 30 | put_bytes src/stove.c
numbered grate 30 | put_bytes src/grate.c
put src/heat.c 'int' 'heat(int degrees)' '{' '	return degrees;' '}'
put AUTHORS 'Bob Reed <bob@example.org>' 'Cy Reed'
put gone.txt 'soon gone'
printf 'one\r\ntwo\r\n' | put_bytes dos.txt
printf 'caf\351\nno end' | put_bytes latin.txt
printf 'logo\0one' | put_bytes logo.bin
commit 'Start'
start=$(sha HEAD)
git branch stable-1.0

# Three parts, with every kind of change.
switch --detach
edit src/oven.c 's/^oven line 10 .*/oven preheated to ten/'
put src/bake.c 'int' 'bake(void)' '{' '	return heat(200);' '}'
keep part1
git mv src/kiln.c src/furnace.c
edit src/furnace.c 's/line 3 /line three /'
sed 's/line 5 /line five /' src/stove.c | put_bytes src/range.c
git rm -q gone.txt
chmod +x AUTHORS
edit AUTHORS 's/Cy/Di/'
ln -s src/oven.c link
git add link
put_bytes empty </dev/null
keep part2
edit src/oven.c 's/^oven line 12 .*/oven cooled to twelve/; s/^oven line 50 .*/oven line fifty/'
edit src/bake.c 's/200/220/'
keep part3

switch --detach "$start"
edit dos.txt 's/two/2/'
edit latin.txt 's/no end/an end/'
keep bytes1
edit src/grate.c 's/line 9 /line nine /'
keep bytes2
switch --detach "$start"
printf 'logo\0two, larger' | put_bytes logo.bin
keep logo
switch --detach "$start"
put NEWS 'Write to eve@example.org.'
keep address

# One series needs the other.
switch --detach "$start"
put src/timer.c 'timer one' 'timer two'
edit src/stove.c 's/line 20 /line twenty /'
keep timer
edit src/timer.c 's/two/2/'
keep needs
switch --detach refs/posted/timer
edit src/timer.c 's/one/rings the bell/'
edit src/kiln.c 's/line 9 /line nine /'
keep bell

switch --detach "$start"
edit src/grate.c 's/^grate line 20 of/grate line 20 beside/'
edit src/stove.c 's/line 2 /line two /'
keep v1

switch master
edit src/oven.c 's/line 7 /line seven /'
commit 'Change the context'
moved=$(sha HEAD)
git mv src/grate.c src/grille.c
edit src/grille.c 's/^grate line 20 of grate/& and more/'
edit src/stove.c 's/line 2 /line two /'
commit 'Rename the grate'
renamed=$(sha HEAD)
edit src/oven.c 's/line 50 /line L /'
commit 'Count in Roman numerals'
broken=$(sha HEAD)

switch --detach
edit src/grille.c 's/^grate line 20 of/grate line 20 beside/'
keep v2
switch --detach master
edit src/grille.c 's/^grate line 20 of/grate line 20 beside/; s/line 2 /line deuce /'
keep v3
switch master
git cherry-pick -n refs/posted/v2
git switch -q -c applied
commit 'Move the grate'
switch master

echo 'Bread needs it.' | send cover '[PATCH 0/3] Learn to bake'
with 'Cold ovens bake nothing.' part1 | send p1 '[PATCH 1/3] Preheat the oven' cover
with 'Tidy up.' part2 | send p2 '[PATCH 2/3] Rename the kiln' cover
with 'It burns.' part3 | send 'p3/a+b~c' '[PATCH 3/3] Cool the oven' cover
printf '> +oven preheated to ten\n\nIs ten enough?\n' |
	from='Bob Reed <bob@example.org>' send review 'Re: [PATCH 1/3] Preheat the oven' p1

git format-patch -q -o ../files "$start..refs/posted/bytes2"
attach files 'Two files of bytes' ../files/*
with "base-commit: $moved" logo | send logo '[PATCH] Enlarge the logo'
with 'base-commit: 1234567890abcdef' address | send address '[PATCH] Give an address'

sed 's/line 30 /line thirty /' src/oven.c >../oven.c
diff -c src/oven.c ../oven.c | sed '1s/src/old\/src/; 2s/\.\./new\/src/' >../context.diff || true
attach context 'A context diff' ../context.diff
diff_of bytes1 | sed -n '1,/^diff.*latin/p' | sed '$d; /^index/d' | tr -d '\r' |
	send stable '[PATCH stable-1.0] Count in digits'

with 'Time it.' timer | send timer '[PATCH] Add a timer'
with 'Based-on: <timer@example.org>' needs | send based '[PATCH] Set the clock'
with 'Based-on: <timer@example.org>' bell | from='Cy Reed <cy@example.org>' send bell '[PATCH] Ring a bell'
git format-patch --stdout --base="$start" -1 refs/posted/needs | sed 1,4d |
	send by-id '[PATCH] Wind the alarm'
with 'Based-on: <loop2@example.org>' timer | send loop1 '[PATCH] The hen'
with 'Based-on: <loop1@example.org>' needs | send loop2 '[PATCH] The egg'

with 'One.' timer | send gap1 '[PATCH 1/4] Sweep the floor'
with 'Four.' address | send gap4 '[PATCH 4/4] Wash the walls' gap1
printf '%s\n' 'diff --git a/net/wire.c b/net/wire.c' 'index 1234567..89abcde 100644' '--- a/net/wire.c' \
	'+++ b/net/wire.c' '@@ -1,2 +1,2 @@' ' static int wire_count;' '-int old_wire;' '+int new_wire;' |
	send foreign '[PATCH] net: renew the wire'
{ diff_of timer; diff_of address | sed 's,/NEWS,/src/../../NEWS,g'; } | send escape '[PATCH] Get out'
{ diff_of timer; diff_of address | sed 's,/NEWS,/AUTHORS/NEWS,g'; } | send folder '[PATCH] Make a folder'
{
	diff_of timer
	printf 'diff --git a/big b/big\nnew file mode 100644\n--- /dev/null\n+++ b/big\n@@ -0,0 +1 @@\n+'
	head -c 8400000 /dev/zero | tr '\0' ' '
} | send huge '[PATCH] Add much room'
for version in v1 v2 v3; do
	with 'Stand aside.' $version | send $version "[PATCH $version] Move the grate"
done

build
annals-index -q mail import --list dev ../list.mbox
annals-index -q link

third='patch:p3/a+b~c@example.org'

# is_tree BASE REVISION COMMIT: the diff to REVISION makes that commit's tree.
is_tree() {
	annals diff-revisions "$1" "$2" >../got.diff
	GIT_INDEX_FILE=../index git read-tree "$1"
	GIT_INDEX_FILE=../index git apply --cached --whitespace=nowarn ../got.diff
	same '' "$(git diff "$3" "$(GIT_INDEX_FILE=../index git write-tree)")"
}

# opens REVISION WANT: its base, and how that was found.
opens() {
	ask list_files "{\"version\": \"$1\"}" >got
	json_is got '.error // "\(.sha) \(.patch.base_by) \(.patch.parts)+\(.patch.prerequisites // 0)"' "$2"
}

# says TOOL ARGUMENTS FILTER WANT
says() {
	ask "$1" "$2" >got
	json_is got "$3" "$4" || fail "from $1 $2"
}

# refused REVISION TEXT
refused() {
	ask list_files "{\"version\": \"$1\"}" | jq -r .error >got
	has got "$2"
}

gives_gits_trees() {
	is_tree "$start" patch:cover@example.org refs/posted/part3
	is_tree "$start" patch:p2@example.org refs/posted/part2
	is_tree "$start" "$start+patch:files@example.org" refs/posted/bytes2
	annals read-file src/oven.c -r patch:context@example.org | cmp - ../oven.c
	git show refs/posted/bytes1:dos.txt >want
	annals read-file dos.txt -r patch:stable@example.org | cmp - want
}
check 'a series gives the files that git has, from any kind of diff' gives_gits_trees

finds_bases() {
	start_stdio
	opens patch:cover@example.org "$start blobs 3+0"
	opens 'patch:https://lists.example.org/r/p1@example.org/' "$start blobs 1+0"
	opens patch:files@example.org "$moved blobs 2+0"
	opens patch:context@example.org "$broken date 1+0"
	opens patch:stable@example.org "$start date 1+0"
	opens patch:logo@example.org "$moved base_commit 1+0"
	opens master~1+patch:logo@example.org "$renamed given 1+0"
	opens patch:address@example.org "$broken date 1+0"
	has got 'base-commit 1234567890ab is not in the index'
	opens patch:based@example.org "$moved blobs 1+1"
	opens patch:by-id@example.org "$start base_commit 1+1"
	stop_stdio
	is_tree "$start" patch:by-id@example.org refs/posted/needs
}
check 'the base is the one named, that of the blobs, or the branch of the day' finds_bases

serves_the_queue_and_ranges() {
	start_stdio
	says list_series '{"applies": true, "subject": "bell"}' '[.series[].message_id]' \
		'["bell@example.org"]'
	says search_commits '{"range": "patch:p3%2Fa+b~c@example.org..master"}' '.commits | length' \
		"$(git rev-list --count "$start..master")"
	has got 'stands for its base'
	stop_stdio
}
check 'a series applies after its prerequisites, and in a range stands for its base' serves_the_queue_and_ranges

merges_as_git_am() {
	git worktree add -q --detach ../am "$renamed"
	git format-patch --stdout -C -C "$start..refs/posted/part3" | git -C ../am am -q -3
	is_tree "$renamed" "$renamed+$third" "$(git -C ../am rev-parse HEAD)"
	git format-patch --stdout "$start..refs/posted/bytes2" >../bytes.mbox
	git -C ../am switch -q --detach master
	git -C ../am am -q -3 --keep-cr ../bytes.mbox
	is_tree master master+patch:files@example.org "$(git -C ../am rev-parse HEAD)"

	start_stdio
	says list_files "{\"version\": \"master^+$third\"}" .patch.merged '["src/oven.c"]'
	refused master+patch:cover@example.org 'hunk 2 of "src/oven.c" (@@ -47,7 +47,7 @@) conflicts'
	has got "commit $(echo "$broken" | cut -c 1-12) (\"Count in Roman numerals\") broke it"
	stop_stdio
}
check 'a hunk that does not apply is merged, or named with what broke it' merges_as_git_am

serves_every_tool() {
	at="\"version\": \"$third\""
	places='[.lines[] | "\(.path):\(.line)"] | join(" ")'
	start_stdio
	says search "{$at, \"query\": [\"preheated\", \"line 3 of kiln\", \"line 4 of kiln\", \"line 10 of oven\", \"soon gone\", \"return degrees\"]}" \
		"$places" 'src/furnace.c:4 src/heat.c:4 src/oven.c:10'
	says search '{"query": "preheated"}' '[.total_lines, .patch]' '[0,null]'
	says grep '{"command": "grep -rh heat.2 /commit/patch:p3%2Fa+b~c@example.org/src /commit/patch:p1@example.org/"}' \
		.text "$(printf '\treturn heat(220);\n\treturn heat(200);')"
	says list_files "{$at}" '[.entries[] | "\(.path) \(.mode // .files)"] | join(", ")' \
		'AUTHORS 100755, dos.txt 100644, empty 100644, latin.txt 100644, link 120000, logo.bin 100644, src 7'
	says read_file "{$at, \"function\": \"bake\"}" '[.path, .end_line]' '["src/bake.c",5]'
	says find_symbol "{$at, \"name\": \"bake\", \"history\": true}" '[.definitions[].path, .history]' '["src/bake.c",[]]'
	says find_references "{$at, \"name\": \"heat\"}" '[.references[].function]' '["bake"]'
	says diff_revisions "{\"from\": \"patch:p2@example.org\", \"to\": \"$third\", \"paths\": \"src/bake.c\", \"functions\": true}" \
		'[.from_patch.parts, .to_patch.parts, .added, .functions[].name]' '[2,3,1,"bake"]'
	says diff_revisions "{\"from\": \"$moved\", \"to\": \"patch:logo@example.org\"}" .diff \
		"$(git -c core.abbrev=12 show --format= refs/posted/logo)"
	says read_file '{"version": "patch:logo@example.org", "path": "logo.bin"}' '.error | test("of 16 bytes")' true

	says blame "{\"version\": \"master^+$third\", \"path\": \"src/oven.c\", \"start_line\": 7, \"end_line\": 12, \"skip_sweeps\": true}" \
		'[.lines[] | .patch.part // .commit[:7]] | join(" ")' \
		"$(printf '%.7s %.7s %.7s 1 %.7s 3' "$moved" "$start" "$start" "$start")"
	says why "{$at, \"path\": \"src/oven.c:10-12\"}" \
		'[.origins[].subject, (.patches[] | .lines[].start, (.message | split("\n")[0]), .comments[].comment)]' \
		'["Start",10,"Cold ovens bake nothing.","Is ten enough?",12,"It burns."]'
	says why '{"version": "patch:files@example.org", "path": "src/grate.c:9"}' \
		'[.total_origins, .patches[].message]' '[0,"[PATCH 2/2] bytes2"]'
	stop_stdio

	annals blame src/furnace.c -s 3 -e 4 -r "$third" | cut -c 1-12 >got
	printf '%-12s\n%.12s\n' 'patch 2' "$start" | diff -u - got
	annals why src/oven.c:10 -r "$third" >got
	has got 'Is ten enough?'
}
check 'each code tool reads it, and gives new lines to their patch' serves_every_tool

follows_the_operator() {
	news='{"version": "patch:address@example.org", "path": "NEWS"}'
	start_stdio
	says read_file "$news" '.content[7:-1]' 'Write to [email].'
	has got 'mail addresses show'
	annals-index -q mail addresses show
	says read_file "$news" '.content[7:-1]' 'Write to eve@example.org.'
	annals-index -q mail addresses hide
	says read_file "$news" '.content[7:-1]' 'Write to [email].'
	stop_stdio
}
check 'an added line has its address only while addresses are shown' follows_the_operator

refuses_bad_series() {
	start_stdio
	refused patch:gap4@example.org 'it lacks parts 2, 3 of 4'
	opens patch:gap1@example.org "$moved blobs 1+0"
	refused patch:foreign@example.org 'for another repository'
	refused patch:escape@example.org '"src/../../NEWS" leads out of the tree'
	refused patch:folder@example.org '"AUTHORS" both a file and a folder'
	refused patch:loop1@example.org 'prerequisites form a loop'
	refused patch:huge@example.org 'the limit is 1000 patches or 8 MiB'
	refused patch:review@example.org 'has no patch'
	refused patch:absent@example.org 'is not in the index'
	refused nowhere+patch:p1@example.org 'no such branch'
	says get_commit '{"commit": "patch:p1@example.org"}' '.error | test("is no commit")' true
	says blame '{"version": "patch:p1@example.org", "path": "AUTHORS", "reverse": true}' \
		'.error | test("has none")' true
	stop_stdio
}
check 'a series that cannot be opened says why' refuses_bad_series

leaves_out_a_rebase() {
	files='[.identical, (.parts[].files[] | "\(.path) \(.status) \(.rebased)")]'
	start_stdio
	says compare_patches '{"from": "v1@example.org", "to": "v2@example.org"}' "$files" \
		'[true,"src/grille.c same true","src/stove.c same true"]'
	says compare_patches '{"from": "v1@example.org", "to": "v3@example.org"}' \
		'[.diff | scan("(?m)^[-+][-+].*")]' '["+-grate line 2 of grate","++grate line deuce of grate"]'
	says compare_patches '{"from": "v1@example.org", "to": "applied"}' .identical true
	stop_stdio
}
check 'compare_patches leaves out what only a rebase changed' leaves_out_a_rebase

# This spoils the history, so it comes last.
tells_of_damage() {
	sql 'UPDATE history_block SET checksum = ~checksum'
	fails 1 damaged annals compare-patches v1@example.org v2@example.org
}
check 'compare_patches does not take a failure for the lack of a base' tells_of_damage
