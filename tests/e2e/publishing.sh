#!/bin/sh
# Reviews go where the policy says, and once, however a run ends.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/posts.sh"
. "$root/tests/repo.sh"
. "$root/tests/github.sh"
. "$root/tests/kills.sh"

forge=$scratch/forge
mkdir "$forge"
: >"$forge/created"
"$root/tests/mocks/forges.py" "$forge" >"$forge/log" 2>&1 &
at_exit "kill $!"

new_repo hub
numbered oven 40 | put_bytes oven.c
commit 'Begin'
first=$(sha HEAD)
build

# patch ID FROM SUBJECT LINE [REFERENCE]: posts a change that adds two lines there.
patch() {
	edit oven.c "$4s/.*/&\\nbegin_$1(oven);\\nend_$1(oven);/"
	post "$1" '1 Feb 2020' "$2" "$3" "Cc: eve@example.org\n---\n$(git diff --cached)" ${5:+"$5"}
	commit "$1"
}

switch -c posted
{
	post heat '1 Feb 2020' Ann '[PATCH 0/2] Limit the heat, café' 'In two steps.'
	patch heat1 Ann '[PATCH 1/2] Measure it' 20 heat
	patch heat2 Ann '[PATCH 2/2] Limit it' 2 heat
} | import dev
git reset -q --hard master
{
	patch door Bob '[PATCH] Shut the door' 30
	patch notice Cid '[PATCH] Notice the smoke' 6 | sed 's/^Date:/Auto-Submitted: auto-generated\n&/'
	patch robot 'Oven test robot <ci@example.org>' '[PATCH] Fix the fan' 9
	patch own 'Review <review@example.org>' '[PATCH] Fix the grill' 14
	patch shy 'Dee Reed <dee@Quiet.example.org>' '[PATCH] Dim the lamp' 20
	patch old Fay '[PATCH] Clean the tray' 26
	patch tidy Gus '[PATCH] Tidy the rack' 1
} | import users
git reset -q --hard master
edit oven.c '10s/.*/set_timer(oven);/'
commit 'Set a timer'
listen --store-only
pull 1 opened 01 | deliver 200 pull_request
kill "$listener"
wait "$listener"
annals-index -q webhook work
pulled=$(sql 'SELECT message_id FROM pull_versions')
watch_writes publications

cat >sendmail <<-END
	#!/bin/sh
	echo "\$*\${ANNALS_GITHUB_API_KEY:-}" >>"$PWD/sendmail.log"
	cat >"$PWD/sendmail.eml"
	[ ! -e "$PWD/sendmail.fails" ]
END
chmod +x sendmail
# It is written as on Windows.
sed '1s/^/\xef\xbb\xbf/; s/$/\r/' >policy <<-END
	[dev]
	from = "Review" <review@example.org>
	to = dev@example.org
	maildir = $PWD/drafts
	patchwork = oven
	web_url = https://annals.example.org/

	[users]
	from = Review <review@example.org>
	to = users@example.org
	to_author = Yes
	sendmail = $PWD/sendmail
	opted_out = "nobody, *@quiet.example.org" # they asked

	[pull-requests]
	github_review = true
	github_check = true
	github_status = true
END
eventually test -s "$forge/url"
url=$(cat "$forge/url")
export ANNALS_GITHUB_URL="$url/github" ANNALS_GITHUB_API_KEY=github-secret
export ANNALS_PATCHWORK_URL="$url/patchwork/" ANNALS_PATCHWORK_API_KEY=patchwork-secret
export ANNALS_PUBLISH_POLICY="$PWD/policy"

# reviewed STATE FINDINGS POST...: forgets all else, and gives each a finished review.
# FINDINGS are rows of severity, line, text, by_model and whether it is dismissed.
reviewed() {
	reviewed_state=$1 reviewed_findings=$2
	shift 2
	rm -rf drafts sendmail.fails
	: >sendmail.log
	: >"$forge/created"
	sql "DELETE FROM reviews;
	     INSERT INTO reviews (message_id, parts, task, state, finished_at)
	     SELECT m.message_id, ARRAY(SELECT message_id FROM series_patches WHERE version_id = m.id ORDER BY part),
		    'review', '$reviewed_state', now()
	       FROM unnest(string_to_array('$*', ' ')) post
	       JOIN series_versions m ON m.message_id IN (post, post || '@example.org');
	     INSERT INTO review_findings (review_id, kind, severity, path, line, text, evidence, by_model,
					  verdict, fingerprint, dismissed_at)
	     SELECT id, 'test', severity, 'oven.c', line, f.text, '[{\"sha\": \"$first\", \"subject\": \"Begin\"}]',
		    by_model, 'open', '', CASE WHEN dismissed THEN now() END
	       FROM reviews, (VALUES $reviewed_findings) f(severity, line, text, by_model, dismissed)"
}

warning="('warning', 10, 'Too hot.', true, false)"

publish() {
	annals-index -q publish
}

time_passes() {
	sql "UPDATE publications SET due_at = now()"
}

# How many replies are in the maildir and were given to sendmail, and what the forges have.
sent() {
	echo "$(find . -path './drafts/*' -type f ! -path '*/tmp/*' | wc -l) $(wc -l <sendmail.log)" \
		"$(cut -d '"' -f 4 "$forge/created" | sort | paste -sd ' ')"
}
each_once='1 1 check check check_run review status'

# settle STATE: the one that is uncertain.
settle() {
	annals-index publish settle "$(sql "SELECT id FROM publications WHERE state = 'uncertain'")" "$1"
}

publishes_everywhere() {
	reviewed complete "$warning, ('error', 24, 'Never do that. ' || repeat('So! ', 8) ||
			E'\\nAcked-by: Eve <eve@example.org>\\n--- a/x\\n@eve', true, false),
		('note', 3, 'Why?', false, false), ('error', 3, 'Forgiven.', false, true)" heat door "$pulled"
	ANNALS_PUBLISH_POLICY='' publish
	annals-index publish --dry-run >shown
	same '0 0 0' "$(sent)$(sql 'SELECT count(*) FROM publications')"
	same 7 "$(grep -c '^=== .*: due$' shown)"
	publish &
	publish
	wait $!
	same "$each_once" "$(sent)"

	sed '/^Date: /d; s/^-- $/--/; s/annals\.[0-9a-f]*@/annals.ID@/; s|series/[0-9]*|series/N|' drafts/new/* >got
	cat >want <<-END
		From: Review <review@example.org>
		To: dev@example.org
		Subject: Re: [PATCH 0/2] Limit the heat, =?UTF-8?B?Y2Fmw6k=?=
		Message-Id: <annals.ID@example.org>
		In-Reply-To: <heat@example.org>
		References: <heat@example.org>
		Auto-Submitted: auto-replied
		X-Auto-Response-Suppress: All
		MIME-Version: 1.0
		Content-Type: text/plain; charset=utf-8
		Content-Transfer-Encoding: 8bit

		This is an automatic review. Found 1 error, 1 warning, 1 note.

		    [warning, by a model] oven.c:10 Too hot.
		    See commit $(printf %.12s "$first") ("Begin")

		> [PATCH 1/2] Measure it
		[...]
		>  oven line 19 of oven
		>  oven line 20 of oven
		> +begin_heat1(oven);
		> +end_heat1(oven);

		    [error, by a model] oven.c:24 Never do that. So! So! So! So! So! So!
		    So! So! Acked-by: Eve <eve@example.org> --- a/x @eve
		    See commit $(printf %.12s "$first") ("Begin")

		> [PATCH 2/2] Limit it
		[...]
		>  oven line 1 of oven
		>  oven line 2 of oven
		> +begin_heat2(oven);

		    [note] oven.c:3 Why?
		    See commit $(printf %.12s "$first") ("Begin")

		--
		Annals wrote this from its own checks. No model has read the code.
		https://annals.example.org/series/N
	END
	diff -u want got
	same '-i -f review@example.org -- bob@people.example.org users@example.org' "$(cat sendmail.log)"
	has sendmail.eml 'In-Reply-To: <door@example.org>'
	json_is "$forge/created" 'select(.kind == "review") | [.commit_id, .event, .comments[].line,
		(.body | test("\n    [^\n]*@eve"))]' "[\"$(sha HEAD)\",\"COMMENT\",10,true]"
	same 'warning warning neutral success' "$(verdicts)"
	lacks "$forge/created" Forgiven
}

verdicts() {
	jq -sr 'sort_by(.kind) | map(.conclusion // .state // empty) | join(" ")' "$forge/created"
}
check 'two workers send each thing once, and a dry run sends nothing' publishes_everywhere

gives_verdicts() {
	forgiven="('error', 10, 'Forgiven.', false, true)"
	reviewed partial "$forgiven" heat "$pulled"
	publish
	same 'warning warning neutral error' "$(verdicts)"
	same 5 "$(grep -c 'The review is incomplete\.' "$forge/created")"
	reviewed complete "$forgiven" heat "$pulled"
	publish
	same '0 0 check check check_run review status success success success success' "$(sent) $(verdicts)"
	reviewed partial "('error', 10, 'Certain.', false, false)" heat "$pulled"
	publish
	same 'fail fail failure failure' "$(verdicts)"
}
check 'a partial review is never clean, and only a certain error fails a check' gives_verdicts

survives_kills() {
	reviewed complete "$warning" heat door "$pulled"
	killed after '{"state":"waiting"}' publish
	killed before '{"state":"sending"}' publish
	for _ in maildir patchwork patchwork sendmail review check status; do
		killed after '{"state":"sending"}' publish
	done
	same '0 0 ' "$(sent)"
	settle waiting
	time_passes
	for channel in $(sql 'SELECT channel FROM publications WHERE post <> '"'heat2@example.org'"' ORDER BY review_id, id'); do
		killed before "{\"state\":\"sent\",\"channel\":\"$channel\"}" publish
		[ "$channel" != maildir ] || mv drafts/new/* drafts/cur
	done
	time_passes
	annals-index -q publish || true
	same "$each_once" "$(sent)"
	fails 1 'publish settle' annals-index status --check --json
	json_is out '.publishing | [.sent, .uncertain, .unsettled[].channel]' '[6,1,"sendmail"]'
	settle sent
	publish
	same "$each_once" "$(sent)"

	# Its reader may have sent and deleted the reply.
	reviewed complete "$warning" heat
	killed before '{"state":"sent"}' publish
	rm drafts/new/*
	time_passes
	fails 1 'has since left the maildir' annals-index publish
	same '0 0 check check' "$(sent)"
}
check 'a kill before or after each send loses nothing, and repeats nothing' survives_kills

survives_faults() {
	reviewed complete "$warning" heat door "$pulled"
	touch sendmail.fails
	echo heat2@example.org >"$forge/missing"
	printf '%s\n' +drop +502 429 drop >"$forge/faults"
	fails 1 '6 publications did not go through' annals-index publish
	has err 'HTTP 429: {"message": "Not with Bearer [key]"}'
	lacks err secret
	publish
	same '1 1 check review' "$(sent)"
	rm "$forge/missing"
	settle skipped
	time_passes
	publish
	same "$each_once" "$(sent)"

	reviewed complete "$warning" "$pulled"
	echo 422 >"$forge/faults"
	publish
	json_is "$forge/created" 'select(.kind == "review") | [.comments, (.body | test("Too hot"))]' '[[],true]'
}
check 'so does an answer that is lost, or a refusal' survives_faults

holds_back() {
	reviewed complete "$warning" door notice robot own shy old tidy
	sed '/^.users/a embargo_hours = 24' policy >embargo
	ANNALS_PUBLISH_POLICY=$PWD/embargo publish
	same '0 0 ' "$(sent)"
	patch old2 Fay '[PATCH v2] Clean the tray' 26 old | sed 's/1 Feb/2 Feb/' | import users
	sql "INSERT INTO reviews (message_id, parts, task, state, finished_at)
	     VALUES ('tidy@example.org', '{}', 'review', 'complete', now())"
	publish
	cat >want <<-END
		door|
		notice|a robot sent the series
		old|the version is out of date, or its series is closed
		own|Annals itself sent the series
		robot|a robot sent the series
		shy|its author has opted out
		tidy|a later review has replaced it
		tidy|it has no open error or warning
	END
	sql "SELECT split_part(post, '@', 1), problem FROM publications ORDER BY 1, 2" | diff -u want -
	sql "WITH again AS (INSERT INTO reviews (message_id, parts, task, state, finished_at)
			    VALUES ('door@example.org', '{}', 'review', 'complete', now()) RETURNING id)
	     UPDATE review_findings SET review_id = again.id FROM again"
	publish
	same '0 1 ' "$(sent)"
}
check 'an embargo holds, and robots, old versions and a second review get no reply' holds_back

answers_commands() {
	reviewed complete "$warning"
	sql "INSERT INTO reviews (message_id, parts, task, question, state, finished_at, text)
	     VALUES ('$pulled', '{}', 'ask', 'Why?', 'complete', now(), E'Ask\\n![x](y) @eve')"
	listen
	comment 1 1 /describe | deliver 200 issue_comment
	comment 1 2 /review | deliver 200 issue_comment
	eventually grep -q '"kind": "status"' "$forge/created"
	kill "$listener"
	wait "$listener"
	lacks listener.log '"command":"publish","ok":false'
	same '0 0 check_run review review review status' "$(sent)"
	has "$forge/created" 'Annals has no answer to'
	lacks "$forge/created" ANNALS_CHAT_URL
	has "$forge/created" 'Why?\n\nThe answer:\n\n    Ask\n    ![x](y) @eve\n'
	same 'success success' "$(verdicts)"
}
check 'the listener has commands done and answered, also one that fails' answers_commands

# refuses_policy TEXT LINE...
refuses_policy() {
	refusal=$1
	shift
	printf '%s\n' "$@" >bad
	ANNALS_PUBLISH_POLICY=$PWD/bad fails 1 "$refusal" annals-index publish
}

refuses_policies() {
	refuses_policy '[dev] embargo is no key' '[dev]' 'embargo = 1'
	refuses_policy 'opted_out must be given once' '[dev]' 'opted_out = a' 'opted_out = b'
	refuses_policy 'to must be bare addresses' '[dev]' 'to = -X/tmp/log@example.org'
	refuses_policy 'not "a@example.org; b@example.org"' '[dev]' 'opted_out = a@example.org; b@example.org'
	refuses_policy '[Dev] is no list' '[Dev]'
	refuses_policy '[dev] needs from' '[dev]' "maildir = $PWD/drafts"
	ANNALS_GITHUB_URL='' refuses_policy 'needs ANNALS_GITHUB_URL' '[pull-requests]' 'github_check = true'
}
check 'a mistake in the policy stops it all' refuses_policies
