#!/bin/sh
# why, blame and the logs, past commits that only renamed or moved code.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/repo.sh"

new_repo project
put_bytes oven.c <<'EOF'
static int
heat_oven(Oven *oven, int degrees)
{
	take_lock(oven->door, WAIT_FOREVER);
	if (degrees > oven->hottest_allowed)
		return report_fault(oven, "too hot");
	set_dial(oven->thermostat, degrees);
	drop_lock(oven->door);
	return 0;
}

static int
cool_oven(Oven *oven)
{
	int turns = count_turns(oven->fan);

	/* The fan must recieve power before the dial is turned. */
	start_motor(oven->fan, turns);
	set_dial(oven->thermostat, oven->room_temperature);
	if (oven->fan->is_stuck)
		return report_fault(oven, "stuck fan");
	return 0;
}
EOF
put_bytes timer.c <<'EOF'
void
set_dial(Dial *dial, int position)
{
	dial->wanted_position = position;
}

void
wind_timer(Timer *timer, int minutes)
{
	set_dial(timer->knob, minutes);
	if (minutes > timer->longest_wait)
		report_fault(timer, "too long");
	ring_bell(timer->bell, timer->loudness);
}
EOF
put_bytes shelf.c <<'EOF'
int
count_jars(Shelf *shelf)
{
	int jars = shelf->rows * shelf->jars_in_a_row;

	jars -= count_broken(shelf->inventory);
	log_count(shelf->inventory, jars);
	return jars + shelf->jars_on_top;
}
EOF
seq -f 'jar%g = (Jar *) allocate(sizeof(Jar));' 20 | awk '{ gsub(/Jar/, "Jar" NR) } 1' | put_bytes jars.c
put notes.md 'The door must be shut while the oven heats.'
seq -f 'case %g:' 20 | sed 'a /* Go on. */' | put_bytes cases.c
commit Begin
edit oven.c 's/thermostat, degrees)/thermostat, degrees - 5)/'
commit 'Allow for the overshoot'
for file in oven.c timer.c; do edit $file 's/set_dial/turn_dial/'; done
commit 'Say turn for dials'
edit oven.c 's/turn_dial(/turn_dial(oven->kitchen, /'
edit timer.c 's/^turn_dial(/turn_dial(Kitchen *kitchen, /; s/	turn_dial(/	turn_dial(timer->kitchen, /'
commit 'Pass the kitchen'
edit oven.c 's/recieve/receive/'
edit notes.md 's/must be/must not be/'
commit 'Fix a typo'
edit jars.c 's/(Jar[0-9]* .) allocate(sizeof(\(.*\)))/allocate_one(\1)/'
commit 'Say allocate_one'
edit cases.c 's,/.*,fallthrough;,'
commit 'Tell the compiler'
edit timer.c 's/ring_bell/ring_bell_once/'
commit 'Ring only once'
edit oven.c 's/return report_fault/return report_error/'
commit 'Report two faults as errors'
edit oven.c 's/>hottest_allowed/>hottest_allowed + 1/'
commit 'Be lenient'
git tag unsplit

sed -n '12,$p' oven.c | sed 's/cool_oven/run_fan/' | put_bytes fan.c
edit oven.c 11,23d
commit 'Give the fan a file'

git mv timer.c clock.c
commit 'Call it a clock'
git rm -q shelf.c
commit 'Drop the shelf'
git show HEAD~:shelf.c | put_bytes pantry/shelf.c
commit 'Import the pantry'
edit oven.c '4d; 7s/$/\n	take_lock(oven->door, WAIT_FOREVER);/'
commit 'Lock later'
edit fan.c 's/int turns/long turns/'
commit 'Be consistent about turns'
edit pantry/shelf.c 's/int jars/long jars/'
commit 'Be consistent about jars' -m 'Fixes: 1234abcd ("Begin")'
build

# explains LINE WANT: the origin and its earlier commits. A sweep has its kind, and a
# question mark if it is doubtful. The commit that explains the line has a star.
explains() {
	# shellcheck disable=SC2016 # jq's variable
	ask why "{\"path\": \"$1\"}" | json_is - '.origins[0] | .explained_by as $by | [., .earlier[]]
		| map(.subject + (if .sweep then " (" + .sweep + (if .mechanical then ")" else "?)" end) else "" end)
			+ (if .sha == $by then "*" else "" end)) | join(", ")' "$2"
}

sweeps() {
	start_stdio
	explains oven.c:6 'Pass the kitchen (argument), Say turn for dials (rename), Allow for the overshoot*, Begin'
	explains clock.c:10 'Pass the kitchen (argument), Say turn for dials (rename), Begin*'
	explains fan.c:6 'Fix a typo (spelling), Begin*'
	explains fan.c:4 'Be consistent about turns (type), Give the fan a file (move), Begin*'
	explains jars.c:7 'Say allocate_one (replacement), Begin*'
	explains cases.c:4 'Tell the compiler (replacement), Begin*'
	explains oven.c:2 Begin
	stop_stdio
}
check 'why goes through a rename, a new argument and a typo' sweeps

fixes() {
	start_stdio
	explains oven.c:4 'Be lenient, Begin'
	explains clock.c:13 'Ring only once, Begin'
	explains oven.c:5 'Report two faults as errors (rename?), Begin*'
	explains clock.c:2 'Pass the kitchen (argument?), Say turn for dials (rename), Begin*'
	explains pantry/shelf.c:4 'Be consistent about jars, Import the pantry (import), Begin'
	explains notes.md:1 'Fix a typo (spelling?), Begin*'
	explains oven.c:7 'Lock later (move?), Begin*'
	stop_stdio
}
check 'a small change of meaning is never mechanical' fixes

moves() {
	start_stdio
	explains fan.c:8 'Pass the kitchen (argument), Say turn for dials (rename), Begin*'
	explains pantry/shelf.c:6 'Import the pantry (import), Begin*'
	ask why '{"path": "pantry/shelf.c:6"}' | json_is - '.origins[0].earlier[0] | [.path, .message]' '["shelf.c","Begin"]'
	stop_stdio
}
check 'why follows code into another file, and through an import' moves

printing() {
	annals why oven.c:6 | sed -E 's/\b[0-9a-f]{12} //' >got
	diff -u - got <<'EOF'
oven.c:6 at master
    	turn_dial(oven->kitchen, oven->thermostat, degrees - 5);

2020-01-02 Test Author Allow for the overshoot
Author:    Test Author
No discussion of this commit is known.
Through:   2020-01-04 Pass the kitchen (argument)
Through:   2020-01-03 Say turn for dials (rename)
Earlier:   2020-01-01 Begin
EOF
	annals why clock.c:8-12 >got
	same 'Lines:     8-12' "$(grep Lines: got)"
}
check 'the answer leads with what matters, and gives each sweep a line' printing

blaming() {
	annals blame -r unsplit --skip-sweeps --json oven.c >got
	git_blame unsplit oven.c --ignore-rev :/Pass --ignore-rev :/Say.turn --ignore-rev :/typo | cut -c 1-12 >want
	json_is got '.lines[].commit' "$(cat want)"
	json_is got .ignored_revs 3
}
check 'skip_sweeps gives what git does when it is told of each sweep' blaming

line_histories() {
	gives line_history '{"function": "run_fan", "version": "master~2"}' '.commits[].subject' \
		"$(echo 'Give the fan a file' && git log -s --format=%s -L 12,23:oven.c unsplit)"
	json_is got '[.commits[].path] | unique' '["fan.c","oven.c"]'
	gives line_history '{"function": "run_fan", "follow": false}' '.commits[].subject' \
		"$(git log -s --format=%s -L 1,12:fan.c)"
	gives line_history '{"function": "count_jars", "version": "master~2"}' '[.commits[].subject]' '["Import the pantry","Begin"]'
}
check 'line_history goes on where the lines were moved from' line_histories

logs() {
	gives search_commits '{"paths": ["clock.c"]}' '.commits[].subject' "$(git log --format=%s --follow clock.c)"
	gives search_commits '{"paths": ["clock.c"], "follow": false}' '.commits[].subject' "$(git log --format=%s clock.c)"
	gives search_commits '{"paths": ["fan.c"]}' '.commits[].subject' \
		"$(git log --format=%s fan.c && git log --format=%s unsplit -- oven.c)"
	gives search_commits '{"paths": ["pantry"]}' '.commits[].subject' "$(git log --format=%s pantry)"
}
check "a file's log goes on through a rename and a split" logs
