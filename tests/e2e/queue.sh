#!/bin/sh
# The queue and its corrections. All cases share one list and one repository.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/repo.sh
. "$root/tests/repo.sh"
# shellcheck source=tests/posts.sh
. "$root/tests/posts.sh"

# lines WORD [NUMBER]: a file that is particular to WORD.
lines() {
	echo "int $1_limit = ${2:-10};"
	for step in open count report close; do
		echo "$1_$step($1_state, $1_options_to_$step);"
	done
}

# say ID DAY FROM SUBJECT BODY [REFERENCE...], on that day of January 2020.
say() {
	id=$1 date="$2 Jan 2020"
	shift 2
	post "$id" "$date" "$@" >>"$scratch/list.mbox"
}

# adds WORD [NUMBER]: a diff that adds such a file, as a BODY.
adds() {
	printf '%s\\n' '--- /dev/null' "+++ b/src/$1.c" '@@ -0,0 +1,5 @@'
	lines "$@" | sed 's/.*/+&\\n/' | tr -d '\n'
}

# send ID DAY FROM PREFIX WORD [NUMBER [REFERENCE...]]
send() {
	say "$1" "$2" "$3" "[$4] Measure the $5" "$(adds "$5" "${6:-10}")" ${7:+"$7"}
}

# reply ID DAY FROM BODY REFERENCE...
reply() {
	id=$1 date=$2 from=$3
	shift 3
	say "$id" "$date" "$from" 'Re: Measure' "$@"
}

# tag NAME
tag() {
	echo "Reviewed-by: $1 Reed <$1@people.example.org>"
}

# lands DAY WORD
lands() {
	day=$(($1 - 1))
	lines "$2" | put_bytes "src/$2.c"
	commit "Measure the $2"
}

new_repo repo
put src/oven.c 'int unchanged;' 'int heat;'
commit Start
lands 10 tide
lands 11 clay
lands 12 dew
day=12
git rm -q src/dew.c
commit "Revert \"Measure the dew\"

This reverts commit $(git rev-parse HEAD)."
put src/oven.c 'int unchanged;' 'long heat;'
commit 'Widen the heat'
cd ..

send fog 2 Ann PATCH fog
reply fog-ping 9 Ann 'Any news?' fog

send rain 3 Ann PATCH rain
reply rain-bob 4 Bob '> +int rain_limit = 10;\nWhy ten?\n\n> +rain_close(rain_state, rain_options_to_close);\nToo early.' rain
reply rain-ann 6 'Ann Reed <ann@home.example.net>' 'Ten is plenty.' rain rain-bob

send snow 4 Bob PATCH snow
reply snow-cy 5 Cy 'This needs a test.' snow
reply snow-di 6 Di 'Rename it.' snow
reply snow-di2 7 Di "Never mind.\n\n$(tag Di)" snow snow-di

say wind 2 Cy '[PATCH 0/2] Gauges for the air' 'Two gauges.'
send wind1 2 Cy 'PATCH 1/2' wind 10 wind
send wind2 2 Cy 'PATCH 2/2' gust 10 wind
reply wind-bob 3 Bob "$(tag Bob)" wind wind1
reply wind-di 3 Di '> +int gust_limit = 10;\nMake it twenty.\n\n> +gust_close(gust_state, gust_options_to_close);\nIs this needed?' wind wind2
say air 5 Cy '[PATCH v2 0/2] Gauges for the air' 'Two gauges.'
send air1 5 Cy 'PATCH v2 1/2' wind 10 air
say air2 5 Cy '[PATCH v2 2/2] Measure the gust' "$(tag Ed)\n---\n$(adds gust 20)" air

send tide 6 Di PATCH tide
reply tide-ed 8 Ed 'Applied, thanks.' tide
say soil 7 Di '[PATCH 0/2] Gauges for the soil' 'Two gauges.'
send soil1 7 Di 'PATCH 1/2' clay 10 soil
send soil2 7 Di 'PATCH 2/2' sand 10 soil
send dew 8 Ed PATCH dew
send hail 9 Ed PATCH hail
reply hail-ed 10 Ed 'Please ignore this patch.' hail
say heat 10 Bob '[PATCH] Name the heat' "$(change src/oven.c 'int heat;' 'int degrees;')"
reply heat-ci 11 'Oven test robot <ci@example.org>' 'The build passes.' heat
say disk 11 Bob '[PATCH] Spin the disk' "$(change drivers/disk.c 'int slow;' 'int fast;')"
send moon 12 Ed PATCH moon
say sky 13 Flo '[PATCH 0/2] Gauges for the sky' 'Two gauges.'
send sky1 13 Flo 'PATCH 1/2' star 10 sky
send sky2 13 Flo 'PATCH 2/2' moon 10 sky
reply sky-bob 14 Bob "Or so?\n\n$(change src/oven.c 'int heat;' 'int glow;')" sky

annals-index -q history build --git-dir repo/.git
annals-index -q mail import --list dev list.mbox
annals-index -q link

# lists JSON WANT: the series, by the IDs of their newest versions.
lists() {
	ask list_series "$1" '[.series[].message_id | split("@")[0]] | join(" ")' "$2"
}

# The state of each series, with what it rests on and its open comments.
states() {
	annals call list_series "${1:-"{}"}" | jq -r '.series[] | [.message_id, .state,
		(.rests_on | .message_id // .sha // (.set_at | strings | "set")), .open_comments] | join(" ")' |
		sed 's/@example.org//g'
}

sha() {
	git -C repo rev-parse "$1"
}

gives_each_state() {
	states >got
	diff -u - got <<-EOF
		sky waiting_on_author sky-bob 1
		moon superseded sky2 0
		heat new heat 0
		hail withdrawn hail-ed 0
		dew reverted $(sha HEAD~1) 0
		soil partly_landed $(sha HEAD~3) 0
		tide landed $(sha HEAD~4) 0
		air reviewed air2 0
		snow waiting_on_author snow-cy 1
		rain needs_review rain-ann 0
		fog new fog 0
	EOF
	ask list_series '{"subject": "THE AIR"}' '.series[] | [.version, .parts, .date, .author, .tags]' \
		'[2,2,"2020-01-05","Cy Reed",[{"tag":"Reviewed-by","name":"Bob Reed","parts":1,"conditional":false},{"tag":"Reviewed-by","name":"Ed Reed","parts":1,"conditional":false}]]'
	ask list_series '{"state": "landed"}' '.series[].commits[]' "$(sha HEAD~4)"
	ask get_patch '{"message_id": "soil@example.org"}' .series.partly_landed true
}
check 'each state rests on a message or a commit' gives_each_state

rereads_robots() {
	sql "INSERT INTO post_replies SELECT r.id, p.id, 1, NULL, 'comment' FROM messages r, messages p
		WHERE r.message_id = 'heat-ci@example.org' AND p.message_id = 'heat@example.org';
		INSERT INTO stale_series SELECT series_id FROM series_postings ON CONFLICT DO NOTHING"
	annals-index -q link
	states >got
	has got 'heat waiting_on_author heat-ci 1'
	sql "$(cat "$root/schema/034_robots.sql")"
	annals-index -q link
	states >got
	has got 'heat new heat 0'
}
check "an upgrade takes back the robots' replies that were stored as comments" rereads_robots

answers_for_the_past() {
	states '{"until": "2020-01-05"}' >got
	diff -u - got <<-EOF
		snow new snow 0
		rain waiting_on_author rain-bob 2
		wind waiting_on_author wind-di 2
		fog new fog 0
	EOF
	same 'tide accepted tide-ed 0' "$(states '{"until": "2020-01-10", "subject": "tide"}')"
	same "dew landed $(sha HEAD~2) 0" "$(states '{"until": "2020-01-13", "subject": "dew"}')"
}
check 'until gives the queue as it was' answers_for_the_past

filters() {
	lists '{"state": ["new", "needs_review"]}' 'heat rain fog'
	lists '{"state": "reviewed,withdrawn"}' 'hail air'
	lists '{"state": "open", "author": "Bob Reed"}' 'heat snow'
	lists '{"reviewer": "Bob Reed"}' 'sky air rain'
	lists '{"paths": "src/s*.c", "list": "dev"}' 'sky soil snow'
	lists '{"since": "2020-01-10"}' 'sky moon heat'
	lists '{"since": "2020-01-10", "ours": false}' 'sky moon disk heat'
	lists '{"state": "open", "quiet_since": "2020-01-07"}' 'air rain'
	lists '{"limit": 2, "offset": 8}' 'snow rain'
	json_is answer .next_offset 10
	lists '{"offset": 99}' ''
	fails 1 'invalid state "old": must be open, or one of new, ' annals list-series --state old
	fails 1 'quiet_since: "soon" is not a date' annals list-series --quiet-since soon
}
check 'the filters choose series' filters

tries_the_series() {
	lists '{"applies": false}' heat
	lists '{"applies": false, "until": "2020-01-13"}' ''
	lists '{"applies": true, "offset": 1, "limit": 2}' 'soil air'
	annals get-patch --raw heat@example.org >heat.diff
	fails 1 'does not apply' git -C repo apply --check ../heat.diff
}
check 'it finds what no longer applies' tries_the_series

shows_the_review() {
	comments='[.comments[] | [.version, .comment, .answered_by // .answered, .touched]]'
	ask get_series '{"message_id": "wind-di@example.org", "reviewer": "Di Reed"}' "$comments" \
		'[[1,"Make it twenty.",false,true],[1,"Is this needed?",false,false]]'
	json_is answer '[.patches[].tags[] | [.name, .message_id, .carried_from]]' \
		'[["Bob Reed","wind-bob@example.org","wind1@example.org"],["Ed Reed","air2@example.org",null]]'
	json_is answer '.changes | [.message_id, .identical, .parts[].status]' '["wind@example.org",false,"same","changed"]'
	same "$(annals call compare_patches '{"from": "wind@example.org", "to": "air@example.org"}' | jq .diff)" \
		"$(jq .diff answer)"
	annals get-series "$(jq .series_id answer)" --reviewer 'Di Reed' >got
	has got '#1 unanswered src/gust.c:1 touched Di Reed'
	has got '++int gust_limit = 20;'

	ask get_series '{"message_id": "snow@example.org", "reviewer": "Cy Reed"}' "$comments" \
		'[[1,"This needs a test.",false,null],[1,"Rename it.","snow-di2@example.org",null]]'
	json_is answer '[.changes.identical, .diff]' '[true,""]'
	ask get_series '{"message_id": "rain@example.org", "until": "2020-01-05"}' '[.comments[].answered]' '[false,false]'
	ask get_series '{"message_id": "rain@example.org", "reviewer": "Cy Reed"}' \
		'[.comments[].answered, .changes, .notes[]]' \
		'[true,true,null,"The reviewer has replied to no version, so all of it is new to them."]'
	fails 1 'there is no series for "9999"' annals get-series 9999
}
check 'get_series says what became of each comment' shows_the_review

# corrected SUBJECT WANT
corrected() {
	same "$2" "$(states "{\"subject\": \"$1\"}" | cut -d' ' -f1-3 | paste -sd,)"
}

corrections_last() {
	annals-index -q series set wind1@example.org deferred
	annals-index -q series delegate "$(sql "SELECT series_id FROM series_versions
		WHERE message_id = 'fog@example.org'")" 'di reed'
	annals-index -q series join rain@example.org snow@example.org
	annals-index -q series join heat@example.org --commit master
	annals-index -q series part tide@example.org --commit "$(sha HEAD~4)"
	states >want
	has want 'air deferred set'
	has want "heat landed $(sha HEAD)"
	has want 'tide accepted'
	lacks want rain
	lists '{"reviewer": "Di Reed"}' 'air snow fog'
	json_is answer '.series[-1].delegate' 'Di Reed'
	finds list_threads '{"fate": "superseded"}' 'moon rain wind'
	ask get_patch '{"message_id": "heat@example.org"}' '[.fate, .commits[].method]' '["landed","corrected"]'

	annals-index -q mail reparse
	annals-index -q history build --git-dir repo/.git
	annals-index -q link
	states | diff -u want -
	annals-index -q link --full
	states | diff -u want -
	annals-index series list >got
	has got 'snow@example.org follows rain@example.org'
	same 5 "$(wc -l <got)"
}
check 'corrections outlast a reparse, a rebuild and a full link' corrections_last

corrections_end() {
	annals-index -q series reset rain@example.org
	corrected rain 'rain needs_review rain-ann'
	annals-index -q series part air@example.org
	corrected air 'air deferred set,wind waiting_on_author wind-di'
	annals-index -q series set fog@example.org rejected
	post fog2 '20 Jan 2020' 'Ånn 蘆葦蘆葦蘆葦 <Ann@people.example.org>' \
		'[PATCH v2] Measure the fog, 霧と霧と霧と霧と霧と霧と霧と霧と霧と霧と霧と' "$(adds fog 20)" | import
	annals-index -q link
	corrected fog 'fog2 new fog2'
}
check 'a correction ends with a reset, or with a new version' corrections_end

stays_rejected() {
	annals-index -q series set moon@example.org rejected
	sql "UPDATE corrections SET made_at = '2020-01-12 18:00Z' WHERE message_id = 'moon@example.org'"
	annals-index -q link --full
	ask get_series '{"message_id": "moon@example.org"}' .state rejected
}
check 'it does not end when another series takes the patch' stays_rejected

prints_a_table() {
	annals list-series >got
	has got ' 2020-01-07 partly_landed     #1   2    0    0 Di Reed       Gauges for the soil'
	has got '霧…'
	[ "$(LC_ALL=C.UTF-8 wc -L <got)" -le 100 ] || fail 'a line is too long'
}
check 'the table fits 100 columns' prints_a_table

refuses() {
	fails 1 'there is no message or series "no@example.org"' annals-index series set no@example.org new
	fails 1 'is no cover letter or part of a series' annals-index series set sky-bob@example.org new
	fails 2 'must be one of new, ' annals-index series set sky@example.org old
	fails 1 'nobody has written as "Zed"' annals-index series delegate sky@example.org Zed
	fails 1 'in one series already' annals-index series join sky@example.org sky1@example.org
	fails 2 'give either' annals-index series join sky@example.org
	fails 1 'could not resolve revision "nowhere"' annals-index series join sky@example.org --commit nowhere
	fails 1 'the first version of its series already' annals-index series part sky@example.org
	fails 1 'has no correction' annals-index series reset sky@example.org
}
check 'a correction that makes no sense is refused' refuses

forgets() {
	annals-index -q mail forget hail@example.org >/dev/null
	lists '{"subject": "hail"}' ''
	annals-index -q mail forget snow-cy@example.org >/dev/null
	annals-index -q link
	corrected snow 'snow reviewed snow-di2'
}
check 'forgotten mail leaves the queue' forgets
