#!/bin/sh
# Series as people post them. All cases share one list, each with its own words.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/posts.sh
. "$root/tests/posts.sh"

day=0

next_day() {
	day=$((day + ${1:-1}))
	today=$(date -u -d "2024-01-01 + $day days" '+%d %b %Y')
}

# say ID FROM SUBJECT BODY [PARENT]
say() {
	post "$1" "$today" "$2" "$3" "$4" ${5:+"$5"} >>list.mbox
}

# lines WORD [NUMBER]: five added lines that are particular to WORD, as a BODY.
lines() {
	printf '+%s\\n' "int $1_limit = ${2:-10};"
	for step in open count report close; do
		printf '+%s\\n' "$1_$step($1_state, $1_options_to_$step);"
	done
}

# adds WORD [NUMBER [PATH]]: a diff of those.
adds() {
	printf '%s\\n' '--- /dev/null' "+++ b/${3:-$1.c}" '@@ -0,0 +1,5 @@'
	lines "$1" "${2:-10}"
}

# send ID FROM PREFIX WORD [PARENT [NUMBER]]
send() {
	say "$1" "$2" "[$3] Measure the $4" "$(adds "$4" "${6:-10}")" "${5:-}"
}

# attach ID FROM PARENT TEXT NAME DIFF [SUBJECT]
attach() {
	post "$1" "$today" "$2" "${7:-Re: Gauges}" "--cut\n\n$4\n--cut\nContent-Disposition: attachment; filename=$5\n\n$6\n--cut--" ${3:+"$3"} |
		sed '/^Subject:/a Content-Type: multipart/mixed; boundary=cut' >>list.mbox
}

# Covers and parts.
next_day
say hg Ann '[PATCH 0 of 2] Gauges for the sea' 'Two gauges.'
send hg1 Ann 'PATCH 1 of 2' tide hg
send hg2 Ann 'PATCH 2 of 2' wave hg
send hg-test Ann 'PATCH tests' foam hg
say inter Bob '[PATCH v2 0/2] Gauges for the air' "Interdiff against v1:\n$(change wind.c old new)"
send inter1 Bob 'PATCH v2 1/2' wind inter
send inter2 Cy 'PATCH v2 2/2' gust inter
attach sum Di '' 'All in one is attached.' all.diff "$(adds cave)$(adds pit)" '[PATCH 0/2] Gauges for the deep'
send sum1 Di 'PATCH 1/2' cave sum
send sum2 Di 'PATCH 2/2' pit sum
attach bundle Ed '' 'The first is attached.' 0001-well.patch "$(adds well)" '[PATCH 0/2] Gauges for the yard'
next_day
say naked Ann 'Gauges for the soil v3' 'Two gauges.'
send naked1 Ann 'PATCH 1/2' clay naked
send naked2 Ann 'PATCH 2/2' sand naked
say loose Bob '[PATCH 0/2] Gauges for v6.17' 'Two gauges.'
send loose1 Bob 'PATCH 1/2' snow
send loose2 Bob 'PATCH 2/2' hail
say plain Cy '[PATCH 0/2] Gauges for the night' 'Two gauges.'
send plain1 Cy PATCH moon plain
send plain2 Cy PATCH star plain
say report Di 'The fog is not measured' 'Why not?'
send mixed1 Ed 'PATCH 1/2' dew
send early Flo 'PATCH 2/3' mud dated
send twin1 Gus PATCH reed
say twin2 Gus '[PATCH] Measure the rush' "$(adds reed 11)" twin1
next_day
send fix Di PATCH fog report
send mixed2 Ed 'PATCH v2 2/2' frost mixed1
next_day 2
say dated Flo '[PATCH v2 0/3] Gauges for the marsh' 'Three gauges.'
send dated1 Flo 'PATCH v2 1/3' moss dated
send dated3 Flo 'PATCH v2 3/3' fern dated
say stale Gus '[PATCH 0/3] Gauges for the lake' 'Three gauges.'
send stale1 Gus 'PATCH 1/3' weed stale
send stale2 Gus 'PATCH 2/3' carp stale
send stale2x Gus 'PATCH 2/3' pike stale
send stale3 Gus 'PATCH 3/3' eel stale
say batch Hal '[PATCH 0/9] Gauges for the hill' 'Nine gauges.'
send batch1 Hal 'PATCH 1/9' slope batch
post batch7 "$today" Hal '[PATCH 7/9] Measure the peak' "$(adds peak)" batch lost | sed 's/12:00:00/11:59:50/' >>list.mbox

# Partial rerolls, and a version that only lacks a part.
next_day
say roll Ann '[PATCH 0/3] Gauges for the river' 'Three gauges.'
send roll1 Ann 'PATCH 1/3' flow roll
send roll2 Ann 'PATCH 2/3' depth roll
send roll3 Ann 'PATCH 3/3' silt roll
send cut1 Bob 'PATCH 1/2' heat
send cut2 Bob 'PATCH 2/2' cold cut1
next_day
say why Bob 'Re: [PATCH 2/3] Measure the depth' 'In feet?' roll2
say reroll2 Ann '[PATCH v2 2/3] Sound the bed' "$(adds bed)" why
send cut-again Bob 'PATCH v2 2/2' cold cut1 11
next_day
send reroll3 Ann 'PATCH v3 3/3' silt roll3 11

# Diffs in replies.
next_day
send rain Ann PATCH rain
send smog Ann PATCH smog
next_day
say idea Bob 'Re: [PATCH] Measure the rain' "Or so:\n\n$(adds rain 11)" rain
say no-re Cy '[PATCH] Measure the rain' "Or so:\n\n$(adds rain 12)" rain
say revised Ann 'Re: [PATCH] Measure the smog' "Here it is again.\n\n$(adds smog 11)" smog
say gauges Cy Gauges 'Shall we?'
attach first Cy gauges 'Attached.' v1-0001-ice.patch "$(adds ice)"
next_day
attach second Di first "I took it over, and dropped this:\n\n$(change ice.h old new)" v2-0001-ice.patch "$(adds ice 11)"

# What authors say. Each v2 has a new title and a new diff.
url=https://lists.example.org/r
next_day
say id1 Ann '[PATCH] Weigh the ore' "$(adds ore)---\nchange-id: 20240101-ore-1f2e"
send super1 Bob PATCH coal
say link1 Cy '[PATCH 0/1] Gauges for the mine' 'One gauge.'
send link1-1 Cy 'PATCH 1/1' salt link1
next_day
say id2 Bob '[PATCH v2] Weigh the rock' "$(adds rock)---\nchange-id: 20240101-ore-1f2e"
say super2 Bob '[PATCH] Weigh the peat' "Supersedes: <super1@example.org>\n$(adds peat)"
say link2 Cy '[PATCH v2] Weigh the lime' "Why.\n---\nv1: $url/link1@example.org/\n\n$(adds lime)"
next_day
say needs Cy '[PATCH v3] Weigh the gold' "---\nIt needs v2 of the lime: $url/link2@example.org\n\n$(adds gold)"

# Patches that are alike, but no versions.
next_day
say kernel Ann '[PATCH] pump: measure the oil' "$(adds oil 10 fs/pump/oil.c)"
send big1 Bob 'PATCH 1/3' iron
send big2 Bob 'PATCH 2/3' zinc big1
send big3 Bob 'PATCH 3/3' lead big1
send main Cy PATCH steam
next_day
say tools Ann '[PATCH v2] pump-tools: measure the oil' "$(adds oil 10 shared/oil.c)" kernel
send borrow1 Di 'PATCH 1/2' zinc
send borrow2 Di 'PATCH 2/2' tin borrow1
send stable Cy 'PATCH 6.1.y' steam
say notice Ed 'Applied "Measure the steam" to the tree' "$(adds steam)" main
next_day
say queued Ed 'Patch "Measure the steam" was added to the old tree' "$(adds steam)" main

# Backports, with each way to name their release.
upstream="commit 0123456789abcdef0123456789abcdef01234567 upstream.\n\n$(adds mist)"
next_day
send mist Flo PATCH mist
send current1 Gus 'PATCH 6.9' dust
next_day
say old66 Flo '[PATCH v6.6] Measure the mist' "$upstream"
say old61 Flo '[PATCH v6.1 0/1] Gauges for old trees' 'One gauge.'
say old61-1 Flo '[PATCH v6.1 1/1] Measure the mist' "$upstream" old61
say old515 Flo '[PATCH 5.15] Measure the mist' "[ Upstream commit 0123456789ab ]\n\n$(adds mist)"
send old52 Flo 'PATCH stable v5.2' mist
next_day
say new66 Flo '[PATCH 6.6.y v2] Measure the mist' "$upstream"
send new52 Flo 'PATCH stable v5.2 v2' mist
send current2 Gus 'PATCH v2' dust

# A new title and mostly a new diff, where only the next number can tell.
next_day
say next2 Di '[PATCH v2] Measure the ash' "$(adds ash)"
next_day
say next3 Di '[PATCH v3] Weigh the soot' "$(adds ash | sed 's/+1,5/+1,20/')$(lines soot)$(lines coke)$(lines char)"

# One title, and a diff that is rewritten much later.
next_day
say slow1 Ed '[RFC v3] Measure the light' "$(adds lux 10 light.c)"
next_day 200
say slow2 Ed '[PATCH] Measure the light' "$(adds lumen 10 light.c)"

new_database
import <list.mbox
annals-index -q link

# Each patch's series, as "VERSION[LABEL]: PARTS; ..." with the versions' fates.
sql "WITH version AS (
	SELECT series_id, version, format('%s[%s]: %s%s', split_part(v.message_id, '@', 1), label,
		(SELECT string_agg(split_part(message_id, '@', 1), ' ' ORDER BY p.part)
		   FROM series_version_parts p JOIN series_patches USING (patch_id) WHERE p.version_id = v.id),
		(SELECT ' superseded' FROM version_fates() WHERE version_id = v.id AND fate = 'superseded')) AS text
	  FROM series_versions v)
	SELECT string_agg(text, '; ' ORDER BY version) FROM version GROUP BY series_id" >series

# is_series LINE...: each is a whole series.
is_series() {
	for line; do
		grep -qxF "$line" series || fail "no series \"$line\" among: $(cat series)"
	done
}

check 'parts may be numbered "1 of 2", and a companion is no part' is_series \
	'hg[]: hg1 hg2' 'hg-test[]: hg-test'
check 'an interdiff is no part, and parts may have several senders' is_series 'inter[2]: inter1 inter2'

keeps_attached_summary() {
	is_series 'sum[]: sum1 sum2' 'bundle[]: bundle'
	ask get_message '{"message_id": "sum@example.org"}' '[.attachments[].filename]' '["all.diff"]'
}
check 'a diff that is attached to a cover letter is no part, unless it is numbered' keeps_attached_summary
check 'a cover letter may lack its number, its threading or numbered parts' is_series \
	'naked[3]: naked1 naked2' 'loose[]: loose1 loose2' 'plain[]: plain1 plain2'
check 'a report from the day before is no cover letter' is_series 'fix[]: fix'
check 'a part of v2 does not complete v1' is_series 'mixed1[]: mixed1; mixed2[2]: mixed2'
check 'a part may have an old date, or a stale twin' is_series \
	'dated[2]: dated1 early dated3' 'stale[]: stale1 stale2 stale3' 'batch[]: batch1 batch7'
check 'patches that are sent at once are no versions' is_series 'twin1[]: twin1' 'twin2[]: twin2'
check 'a partial reroll is filled from the version before' is_series \
	'roll[]: roll1 roll2 roll3; reroll2[2]: roll1 reroll2 roll3; reroll3[3]: roll1 reroll2 reroll3'
check 'a part that does not answer its own number is not filled' is_series \
	'cut1[]: cut1 cut2; cut-again[2]: cut-again'
check "a reviewer's diff is no version, but the author's is" is_series \
	'rain[]: rain' 'idea[]: idea' 'no-re[]: no-re' 'smog[]: smog superseded; revised[]: revised'
check 'a second author attaches the next version to a reply' is_series \
	'first[1]: first superseded; second[2]: second'
check 'a change-id, Supersedes or a link ties a rewritten version' is_series \
	'id1[]: id1 superseded; id2[2]: id2' 'super1[]: super1 superseded; super2[]: super2' \
	'link1[]: link1-1 superseded; link2[2]: link2' 'needs[3]: needs'
check 'a port, a borrowed part, a backport and a notice are no versions' is_series \
	'kernel[]: kernel' 'tools[2]: tools' 'borrow1[]: borrow1 borrow2' 'main[]: main' 'stable[]: stable' \
	'notice[]: notice' 'queued[]: queued'
check 'a release is no version, and its backports are a series of their own' is_series \
	'mist[]: mist' 'old66[]: old66 superseded; new66[2]: new66' 'old61[]: old61-1' 'old515[]: old515' \
	'old52[]: old52 superseded; new52[2]: new52' 'current1[]: current1 superseded; current2[2]: current2'
check 'the next number ties a patch that has changed much' is_series 'next2[2]: next2 superseded; next3[3]: next3'
check 'a patch follows its RFC by title alone' is_series 'slow1[3]: slow1 superseded; slow2[]: slow2'

shows_whole_version() {
	ask get_patch '{"message_id": "reroll3@example.org"}' \
		'.series | [.part, .parts, (.patches[] | .message_id[:7], .carried)]' \
		'[3,3,"roll1@e",true,"reroll2",true,"reroll3",null]'
	ask compare_patches '{"from": "roll@example.org", "to": "reroll3@example.org", "series": true}' \
		'.diff | [contains("bed_limit"), contains("flow_limit")]' '[true,false]'
	same 'roll2@example.org roll3@example.org' "$(sql "SELECT string_agg(message_id, ' ' ORDER BY message_id)
		FROM series_patches JOIN patch_fates() USING (patch_id) WHERE message_id ~ 'roll' AND fate = 'superseded'")"
}
check 'tools take a reroll whole, and it supersedes only the parts it has' shows_whole_version

marks_suggestions() {
	ask get_patch '{"message_id": "idea@example.org"}' .series.suggestion true
	ask get_patch '{"message_id": "second@example.org"}' '[.patches[].filename, .series.suggestion]' \
		'["v2-0001-ice.patch",null]'
}
check 'get_patch marks a suggestion, and prefers what is attached beside it' marks_suggestions
