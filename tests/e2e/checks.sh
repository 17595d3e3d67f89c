#!/bin/sh
# The findings of review_patch. All cases share one repository and one list.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/posts.sh
. "$root/tests/posts.sh"

repo=$scratch/repo

# commit DAY SUBJECT [BODY], on that day of January 2024. Prints the SHA.
commit() {
	git -C "$repo" add -A
	GIT_AUTHOR_DATE="2024-01-$1T18:00:00Z" GIT_COMMITTER_DATE="2024-01-$1T18:00:00Z" \
		git -C "$repo" -c user.name='Max Keeper' -c user.email=max@people.example.org \
		commit -q -m "$2" -m "${3:-}"
	git -C "$repo" rev-parse HEAD
}

# edit SCRIPT FILE...
edit() {
	script=$1
	shift
	(cd "$repo" && sed -i "$script" "$@")
}

# Prints the changes of the work tree, and takes them back.
take_diff() {
	git -C "$repo" add -A
	git -C "$repo" diff --cached
	git -C "$repo" reset -q --hard
}

# send ID DAY FROM SUBJECT [REFERENCE...]: posts those changes, with $log.
send() {
	id=$1 date="$2 Jan 2024" from=$3 subject=$4
	shift 4
	post "$id" "$date" "$from" "$subject" "${log:-Please apply.}\n\n$(take_diff)" "$@" >>list.mbox
	log=
}

git init -q -b main repo
cat >repo/oven.h <<-'EOF'
	#define MAX_HEAT 300
	#ifndef HAVE_CLAMP
	#define clamp(heat) (heat)
	#endif
	struct oven { int watts; };
	int warm(struct oven *oven, int heat);
	int cool(void);
EOF
cat >repo/oven.c <<-'EOF'
	static int probe(int depth) { return depth; }
	int warm(struct oven *oven, int heat) { return probe(heat); }
	int cool(void) { return 0; }
EOF
cat >repo/bake.c <<-'EOF'
	static int probe(int side) { return side; }
	/* cool() comes last. */
	int bake(struct oven *oven)
	{
		warm(oven, clamp(MAX_HEAT));
		puts("cool()");
		probe(oven->watts);
		return cool();
	}
EOF
mkdir repo/lib repo/tool
printf '%s\n' '#define RACKS 2' '#define TRAYS 3' 'struct rack { int slots; };' >repo/lib/rack.h
echo '#include "../lib/rack.h"' >repo/lib/all.h
printf '%s\n' '#include <stdio.h>' '#include "all.h"' 'typedef struct rack Rack;' 'int racks = RACKS;' >repo/lib/use.c
printf '%s\n' '#include <kitchen/rack.h>' 'int trays = TRAYS;' >repo/tool/use.c
printf '%s\n' '#ifdef HAVE_GRILL' '#include <grill.h>' '#else' '#define GRILLS 1' '#endif' \
	'int grills = GRILLS;' >repo/tool/grill.c
printf '%s\n' '#define stir lib_stir' 'int lib_stir(int x, int y) { return x; }' \
	'int cook(void) { return stir(BOTH); }' >repo/lib/stir.c
printf '%s\n' 'int mop(void) { return 0; }' 'int tidy(void) { return mop(); }' >repo/lib/mop.c
for name in bulb door fan hood lamp tap timer vent; do
	seq 40 | sed "s/.*/\t${name}_step_&(${name}_level_&);/" >repo/$name.c
done
first=$(commit 01 'Start')
edit '20a\\tdoor_lock(door_state);' door.c
fault=$(commit 02 'Lock the door')
git -C repo branch stable-1.0
edit '5a\\tif (!fan_exists) return;' fan.c
guard=$(commit 03 'Fix a crash without a fan')
edit '20a#ifdef HAVE_BULB\n#include <bulb.h>\n#endif' bulb.c
bulb=$(commit 03 'Fix the build with a bulb')
edit 's/fan_level_30/FAN_FAST/' fan.c
fast=$(commit 04 'Spin faster')
git -C repo revert -n "$fast"
revert=$(commit 05 'Revert "Spin faster"' "This reverts commit $fast.")
for number in $(seq 10); do
	echo "dial_$number" | tee -a repo/dial.txt >>repo/dial.out
	dial=$(commit 08 "Add dial $number")
done

edit 's/lamp_level_5)/LAMP_BRIGHT)/; s/lamp_level_35/LAMP_RED/' lamp.c
send lamp1 10 Ann '[PATCH] Tune the lamp'
post doubts '11 Jan 2024' Bob 'Re: [PATCH] Tune the lamp' \
	'> +\tlamp_step_5(LAMP_BRIGHT);\n\nPlease make it dim.\n\n> +\tlamp_step_35(LAMP_RED);\n\nWhy red?' lamp1 >>list.mbox
edit 's/lamp_level_5)/LAMP_DIM)/; s/lamp_level_35/LAMP_RED/' lamp.c
send lamp2 12 Ann '[PATCH v2] Tune the lamp'
post because '14 Jan 2024' Ann 'Re: [PATCH] Tune the lamp' 'Red is warm.' lamp1 doubts >>list.mbox
edit 's/timer_level_9/TIMER_LOUD/' timer.c
send loud 10 Cy '[PATCH] Ring louder'
edit '30,39d' door.c
send levels 10 Ed '[PATCH] Drop the last steps'
post keep '11 Jan 2024' Bob 'Re: [PATCH] Drop the last steps' \
	'> -\tdoor_step_29(door_level_29);\n\nThis step must close the door.' levels >>list.mbox
edit '30,39d' door.c
send levels2 12 Ed '[PATCH v2] Drop the last steps'
edit 's/hood_level_20/HOOD_OPEN/; s/hood_level_30/HOOD_LIT/' hood.c
send hood1 10 Flo '[PATCH] Open the hood'
post draught '11 Jan 2024' Bob 'Re: [PATCH] Open the hood' \
	'> +\thood_step_20(HOOD_OPEN);\n\nCan we avoid the draught here?\n\n> +\thood_step_30(HOOD_LIT);\n\nMaybe it should be red.' hood1 >>list.mbox
edit 's/hood_level_20/HOOD_OPEN/; s/hood_level_30/HOOD_LIT/' hood.c
log='The draught is too weak to matter.'
send hood2 12 Flo '[PATCH v2] Open the hood'

# One fix by three people, of whom only Ivy knows of the first. Then rivals.
for sender in Gus:10 Hal:11 Ivy:13; do
	edit 's/tap_level_7/TAP_SHUT/' tap.c
	send "tap-${sender%:*}" "${sender#*:}" "${sender%:*}" "[PATCH] Stop the drip, says ${sender%:*}"
done
post drip '12 Jan 2024' Ivy 'Re: [PATCH] Stop the drip, says Gus' 'Is that enough?' tap-Gus >>list.mbox
edit 's/vent_level_7/VENT_WIDE/' vent.c
send wide 10 Jo '[PATCH] Widen the vent'
edit 's/vent_level_7/VENT_NARROW/' vent.c
send narrow 11 Kim '[PATCH] Let less air in'
echo 'light_the_candle(first);' >repo/candle.c
send candle 10 Lu '[PATCH] Add a candle'
echo 'order_wax_and_wick(second);' >repo/candle.c
send wax 11 Mo '[PATCH] Order supplies'
echo 'test_the_candle(first);' >repo/042
send test1 10 Lu '[PATCH] Test the candle'
echo 'test_the_supplies(second);' >repo/042
send test2 11 Mo '[PATCH] Test the supplies'
for sender in Pia Quin; do
	edit 's/vent_level_30/VENT_CLEAN/' vent.c
	log='Signed-off-by: Rex Reed <rex@people.example.org>'
	send "clean-$sender" 10 $sender "[PATCH] Clean the vent for $sender"
done

edit 's/timer_level_30/TIMER_SOFT/' timer.c
send soft 10 Cy '[PATCH] Ring softly at night'
edit 's/timer_level_30/TIMER_SOFT/' timer.c
git -C repo add -A
edit 's/TIMER_SOFT/TIMER_MUTE/' timer.c
post mute '11 Jan 2024' Ned '[PATCH] Mute it' "Based-on: <soft@example.org>\n\n$(git -C repo diff)" >>list.mbox
git -C repo reset -q --hard
edit 1d lib/mop.c
send broken 10 Cy '[PATCH] Never mop'
post ci '11 Jan 2024' 'Oven CI bot <ci@example.org>' 'Re: [PATCH] Never mop' 'It does not build.' broken >>list.mbox
edit 's/hood_level_39/HOOD_QUIET/' hood.c
log='Based-on: <broken@example.org>'
send quiet 11 Ned '[PATCH 1/2] Hush the hood'
post mixed0 '10 Jan 2024' Oz '[PATCH 0/2] Support gas' 'Both sides.' >>list.mbox
post mixed1 '10 Jan 2024' Oz '[PATCH 1/2] kernel: Support gas' \
	"Fixes: 0123456789ab\n\n$(change drivers/gas/valve.c 'int shut;' 'int open;')" mixed0 >>list.mbox
edit 's/hood_level_3)/HOOD_GAS)/' hood.c
send mixed2 10 Oz '[PATCH 2/2] Support gas' mixed0
post wrong '10 Jan 2024' Oz '[PATCH] Oil the hinge' "$(change door.c 'int squeaks;' 'int silent;')" >>list.mbox
post rename0 '10 Jan 2024' Di '[PATCH 0/2] Rename cool' 'In two steps.' >>list.mbox
edit 's/cool/chill/' oven.c oven.h
send rename1 10 Di '[PATCH 1/2] Rename cool' rename0
edit 's/return cool/return chill/' bake.c
send rename2 10 Di '[PATCH 2/2] Call chill' rename0
for number in 1 2 3; do
	edit "s/bulb_level_$number)/BULB_WARM)/" bulb.c
	log="Upstream has it.\nFixes: ${number}23456789abc"
	send "upstream$number" 20 Sol "[PATCH] Warm bulb $number"
done

new_database
annals-index -q history build --git-dir repo
annals-index -q mail import --list dev list.mbox
annals-index -q link
annals-index -q series set loud@example.org rejected

# found WANT ARGUMENT...: each finding's severity, kind, place and evidence.
found() {
	want=$1
	shift
	annals review-patch --json "$@" >answer
	json_is answer '[.findings[] | [.severity, .kind, "\(.path):\(.line)",
		(.evidence[] | .sha // .message_id // "\(.path):\(.line)")] | join(" ")] | join(", ")' "$want"
}

# changes_find WANT [MESSAGE]: the same for the changes of the work tree.
changes_find() {
	{
		echo "${2:-}"
		take_diff
	} >my.diff
	found "$1" my.diff
}

finds_callers() {
	edit 's/int heat)/int heat, int fan)/' oven.c oven.h
	changes_find 'error signature_changed bake.c:5 bake.c:5 oven.c:2'
	annals review-patch my.diff >out
	has out 'bake.c:5: error: warm() now takes 3 arguments, but is still called with 2 by bake() in bake.c.'
	edit 's/warm(struct oven/warm(struct stove/' oven.c oven.h
	changes_find 'error signature_changed bake.c:5 bake.c:5 oven.c:2'
	has answer 'a struct stove as argument 1'
	edit 's/MAX_HEAT/TOP_HEAT/; s/watts/power/' oven.h
	changes_find 'error name_removed bake.c:5 bake.c:5, error name_removed bake.c:7 bake.c:7'
	edit 's/^int warm/static &/' oven.c
	changes_find 'error name_removed bake.c:5 bake.c:5'
}
check 'a use that is left behind is an error' finds_callers

spares_callers() {
	edit 's/int depth/&, int side/; s/probe(heat/&, 0/; s/int heat)/int heat, ...)/' oven.c oven.h
	changes_find ''
	edit 2,4d oven.h
	changes_find 'note name_removed bake.c:5 bake.c:5'
	found '' -m rename1@example.org
}
check "a namesake, a fallback and a later part's change are no errors" spares_callers

follows_includes() {
	edit d lib/rack.h
	changes_find 'error name_removed lib/use.c:4 lib/use.c:4, note name_removed tool/use.c:2 tool/use.c:2'
	edit '1s/.*/#include <racks.h>/' lib/rack.h
	changes_find 'note name_removed lib/use.c:4 lib/use.c:4'
	edit 1d lib/rack.h
	edit '4s/.*/#ifdef BIG\n&\n#endif/' lib/use.c
	changes_find 'note name_removed lib/use.c:5 lib/use.c:5'
	edit 4d tool/grill.c
	changes_find 'note name_removed tool/grill.c:5 tool/grill.c:5'
	edit 's/int lib_stir/int stir/' lib/stir.c
	changes_find 'note name_removed lib/stir.c:1 lib/stir.c:1'
	edit '1d; s/int lib_stir/int stir/' lib/stir.c
	changes_find ''
}
check 'a name that a library or an alias may define is no error' follows_includes

applies_what_is_ours() {
	found '' -m mute@example.org
	json_is answer '[.prerequisites, .total_hunks, .failing_hunks, .hunks[0].part]' '[1,1,0,1]'
	found '' -m mute@example.org --until 2024-01-11
	found '' -m quiet@example.org
	json_is answer .prerequisites 1
	found 'error name_removed lib/mop.c:1 lib/mop.c:1' -m broken@example.org
	found "error does_not_apply door.c:1 $dial wrong@example.org" -m wrong@example.org
	found '' -m mixed0@example.org --until 2024-01-10
	found '' -m mixed0@example.org
	json_is answer '[.hunks[].status]' '["no_file","applies"]'
	json_is answer '[.reviewers[].name]' '["Bob Reed","Ivy Reed"]'
}
check "prerequisites go first, and another repository's part draws no finding" applies_what_is_ours

finds_undoing() {
	edit 6d fan.c
	changes_find "warning undoes_fix fan.c:6 $guard"
	edit 6d fan.c
	changes_find "note undoes_fix fan.c:6 $guard" "Signed-off-by: $(git -C "$repo" log -1 --format=%an)"
	edit '6d;12a\\tfan_require(fan_exists);' fan.c
	changes_find "note undoes_fix fan.c:6 $guard"
	edit 6d fan.c
	edit '1a\\tdoor_needs(a_fan);' door.c
	changes_find "note undoes_fix fan.c:6 $guard"
	edit '21d;23d' bulb.c
	changes_find "note undoes_fix bulb.c:21 $bulb"
	edit '6{h;d};12G' fan.c
	changes_find ''
	edit 's/fan_level_30/FAN_FAST/' fan.c
	changes_find "warning repeats_reverted fan.c:31 $revert $fast"
	found '' my.diff -r "$guard"
}
check 'an undone fix and a repeated change are found, but no later revert' finds_undoing

reads_fixes() {
	edit 's/door_state/door_key/' door.c
	take_diff >door.diff
	with() { echo "Fixes: $1" | cat - door.diff; }
	with "$fault (\"Lock the door\")" | found "note stable_affected door.c:21 $fault"
	has answer 'is also on stable-1.0'
	with '0123456789ab' | found "note fixes_unknown door.c:21 $dial"
	with '0123456789ab ("Wait in a branch")' | found "note fixes_unknown door.c:21 $dial"
	with '0123456789ab ("Spin faster")' | found "warning fixes_unknown door.c:21 $fast" --until 2024-01-19
	with '0123456789ab ("Spin faster")' | found "note fixes_unknown door.c:21 $fast"
	with '0123456789ab ("Spin faster")' | sed s/door_state/door_bell/ >other.diff
	annals review-patch --json other.diff --until 2024-01-19 >answer
	json_is answer '[.findings[].severity]' '["error","note"]'
	with '0123456789ab ("Spin faster")
(cherry picked from commit ba9876543210)' | found "note fixes_unknown door.c:21 $fast" --until 2024-01-19
	with "$fast" | found "note fixes_wrong door.c:21 $fast $fault"
	with "$first (\"Lock the door\")" | found "warning fixes_wrong door.c:21 $first $fault"
	with 'https://bugs.example.org/1234567' | found ''
}
check 'a Fixes: line is checked, and leads to the stable branches' reads_fixes

finds_comments() {
	found 'note unanswered_comment lamp.c:35 doubts@example.org' -m lamp2@example.org --until 2024-01-13
	found '' -m lamp2@example.org
	found 'warning unanswered_comment door.c:30 keep@example.org' -m levels2@example.org
	found 'note unanswered_comment hood.c:20 draught@example.org, note unanswered_comment hood.c:30 draught@example.org' \
		-m hood2@example.org
}
check 'a comment is reported until its line changes or it is answered' finds_comments

finds_other_series() {
	edit 's/lamp_level_35/LAMP_BLUE/' lamp.c
	changes_find 'note conflicting_series lamp.c:35 lamp2@example.org'
	found '' my.diff -r "$revert"
	edit 's/timer_level_9/TIMER_LOUD/' timer.c
	changes_find 'warning repeats_rejected timer.c:9 loud@example.org'
}
check 'a series that conflicts, or was rejected, is named' finds_other_series

finds_rivals() {
	found 'warning duplicate_series tap.c:7 tap-Gus@example.org' -m tap-Hal@example.org --until 2024-01-12
	found 'warning duplicate_series tap.c:7 tap-Hal@example.org, note duplicate_series tap.c:7 tap-Gus@example.org drip@example.org' \
		-m tap-Ivy@example.org
	found 'warning conflicting_series vent.c:7 wide@example.org' -m narrow@example.org
	found 'warning conflicting_series candle.c:1 candle@example.org' -m wax@example.org
	has answer 'also adds candle.c'
	found 'note conflicting_series 042:1 test1@example.org' -m test2@example.org
	found 'note duplicate_series vent.c:30 clean-Pia@example.org' -m clean-Quin@example.org
}
check 'two authors who do one job are warned, unless one knows of the other' finds_rivals

finds_missing_file() {
	examples=$(git -C "$repo" log -3 --format=%H | xargs)
	edit 1d dial.txt
	changes_find "note missing_file dial.txt:null $examples"
	echo dial_11 | tee -a "$repo/dial.txt" >"$repo/dial_11.sh"
	changes_find "warning missing_file dial.txt:null $examples"
}
check 'a file that always changes with these is named' finds_missing_file
