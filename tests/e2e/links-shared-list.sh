#!/bin/sh
# A list that a tool shares with a kernel: whose patch is whose, and what landed.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/posts.sh
. "$root/tests/posts.sh"

# commit DAY SUBJECT [AUTHOR AUTHOR_DAY [BODY]]: of the work tree. Prints the SHA.
commit() {
	git -C oventool add -A
	GIT_AUTHOR_NAME="${3:-Max} Reed" GIT_AUTHOR_DATE="${4:-2024-01-01}T12:00:00Z" \
		GIT_COMMITTER_DATE="$1T18:00:00Z" git -C oventool commit -q -m "$2" -m "${5:-}"
	git -C oventool rev-parse HEAD
}

# code WORD COUNT: lines that no other word's resemble.
code() {
	seq "$2" | sed "s/.*/$1_step_&(oven, $1_level_&);/"
}

# adds PATH CONTEXT WORD: a diff that puts code after that of CONTEXT, as a BODY.
adds() {
	printf '%s\\n' "diff --git a/$1 b/$1" "--- a/$1" "+++ b/$1" '@@ -1,3 +1,7 @@'
	{ code "$2" 3 | sed 's/^/ /' && code "$3" 4 | sed 's/^/+/'; } | sed 's/$/\\n/' | tr -d '\n'
}

# creates PATH WORD
creates() {
	printf '%s\\n' "diff --git a/$1 b/$1" 'new file mode 100644' '--- /dev/null' "+++ b/$1" '@@ -0,0 +1,1 @@' "+$2();"
}

git init -q -b main oventool
mkdir oventool/lib
for name in heat timer fan; do
	code $name 3 >oventool/lib/$name.c
done
code build 3 >oventool/Makefile
commit 2024-01-01 Start >/dev/null

{
	post kernel '1 Feb 2024' Ann '[PATCH] Check the thermostat' "$(adds drivers/oven/heat.c heat check)"
	post ack '2 Feb 2024' Bob 'Re: [PATCH] Check the thermostat' 'Fine.' kernel
	post original '1 Mar 2024' Ann '[PATCH] Ring when done' "$(adds drivers/oven/timer.c timer ring)"
	post port '3 Mar 2024' Cy '[PATCH] Ring when done' "$(adds lib/timer.c timer ring)"
	post makefile '1 Apr 2024' Ann '[PATCH] Build modules' "$(adds Makefile kbuild modules)"
	post waits '2 Apr 2024' Ann '[PATCH] Build manuals' "$(adds Makefile build manuals)"
	post aside '4 Apr 2024' Eve 'Re: [PATCH] Build manuals' "$(adds lib/heat.c heat glow)" waits
	post subfolder '3 Apr 2024' Di 'Quieter fan' "$(adds fan.c fan quiet | sed 's/^diff[^\\]*\\n//')"
	post deep '4 Apr 2024' Di '[PATCH] Test the driver' "$(creates tools/testing/oven.sh test)"
	post named '5 Apr 2024' Di '[PATCH oventool] Add a workflow' "$(creates ci/linux/run.sh run)"
	post module '6 Apr 2024' Di '[PATCH] Add a grill' "$(adds Makefile build grill)$(
		for name in a b c; do creates grill/tests/$name.sh $name; done)"

	post mixed '1 May 2024' Cy '[PATCH 0/4] Steam' 'For both.'
	post mixed1 '1 May 2024' Cy '[PATCH 1/4] Steam in the driver' "$(adds drivers/oven/fan.c fan steam)" mixed
	post mixed2 '1 May 2024' Cy '[PATCH 2/4] A boiler' "$(creates steam/boil.c boil)" mixed
	post mixed3 '1 May 2024' Cy '[PATCH 3/4] Build it' "$(adds Makefile build boiler)$(adds lib/fan.c fan vent)" mixed
	post mixed4 '1 May 2024' Cy '[PATCH 4/4] Boil more' "$(adds steam/boil.c boil more)" mixed

	post edited '1 Jun 2024' Di '[PATCH] fan: spin faster when it is hot' "$(adds lib/fan.c fan spin)"
	post linked '1 Jul 2024' Di '[PATCH] Switch off the lamp' "$(adds lib/heat.c heat lamp)"
} >list.mbox

code check 4 >>oventool/lib/heat.c
copied=$(commit 2024-02-10 'Sync with the kernel')
code ring 4 >>oventool/lib/timer.c
ported=$(commit 2024-03-10 'Ring when done' Ann 2024-03-01)
code glow 4 >>oventool/lib/heat.c
commit 2024-04-10 'Let it glow' >/dev/null
code boiler 4 >>oventool/Makefile
code vent 4 >>oventool/lib/fan.c
commit 2024-05-10 'Build it' Cy 2024-05-01 >/dev/null
code whirl 9 >>oventool/lib/fan.c
edited=$(commit 2024-06-10 'Cool the oven sooner' Di 2024-06-01)
code dark 9 >oventool/lib/lamp.c
named=$(commit 2024-07-10 'Switch off the lamp' Max 2024-07-10 'Link: https://example.org/r/linked@example.org')

new_database
annals-index -q history build --git-dir oventool
annals-index -q mail import --list dev list.mbox
annals-index -q link

tells_whose() {
	same 'deep kernel makefile mixed1 original' "$(sql "SELECT string_agg(
		split_part(message_id, '@', 1), ' ' ORDER BY message_id) FROM series_patches WHERE NOT ours")"
	ask get_patch '{"message_id": "kernel@example.org"}' '[.series.ours, .fate, .commits[].method]' \
		'[false,"not_landed","ported"]'
	ask get_patch '{"message_id": "mixed@example.org"}' .series.ours true
	annals get-patch kernel@example.org >out
	has out 'it is for another repository'
}
check 'paths, context, subject and company say whose patch it is' tells_whose

counts_only_ours() {
	finds list_threads '{"fate": "not_landed"}' 'module named waits subfolder'
	finds list_threads '{"fate": "landed"}' 'linked edited mixed port'
	ask get_thread '{"message_id": "kernel@example.org"}' '[.fate, .commits[].method]' '[null,"ported"]'
	ask review_patch '{"message_id": "waits@example.org"}' '[.reviewers[].name]' '["Eve Reed"]'
}
check "another repository's patch neither lands nor waits here" counts_only_ours

ignores_suggestions() {
	ask get_patch '{"message_id": "aside@example.org"}' '[.series.suggestion, .fate]' '[true,"landed"]'
	ask get_patch '{"message_id": "waits@example.org"}' .series.fate not_landed
	ask get_thread '{"message_id": "waits@example.org"}' .fate not_landed
}
check "a thread has the fate of its series, not that of a reviewer's diff" ignores_suggestions

# posts SHA WANT
posts() {
	ask get_commit "{\"commit\": \"$1\"}" \
		'[.committed_patch.message_id, (.patches[] | .message_id, .method)] | map(. // "-" | split("@")[0]) | join(" ")' "$2"
}

links_ports() {
	posts "$copied" '- kernel ported'
	posts "$ported" 'port port exact original ported'
	annals get-commit "$copied" >out
	has out 'Port of:   inline-1 in kernel@example.org'
}
check 'a port leads to the original, which is not its own post' links_ports

links_by_headers() {
	posts "$edited" 'edited edited reworked'
	posts "$named" 'linked linked subject'
}
check 'a rewritten patch lands by its author and date, or by a trailer' links_by_headers

says_which_parts() {
	ask get_patch '{"message_id": "mixed@example.org"}' \
		'.series | [.fate, .partly_landed, .versions[].landed_parts]' '["landed",true,[3]]'
	ask get_patch '{"message_id": "port@example.org"}' .series.partly_landed false
	annals get-patch mixed@example.org >out
	has out 'landed (part 3 of 4)'
}
check 'a series that partly landed says which parts' says_which_parts
