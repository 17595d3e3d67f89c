#!/bin/sh
# "annals-index extract", against a mock of a chat model.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/posts.sh
. "$root/tests/posts.sh"
# shellcheck source=tests/models.sh
. "$root/tests/models.sh"

start_models
ANNALS_CHAT_URL=$(cat "$models/url")
export ANNALS_CHAT_URL ANNALS_CHAT_MODEL=mock-1 ANNALS_CHAT_API_KEY=sesame

# threads_of COUNT: of two messages each.
threads_of() {
	new_database
	faults
	for n in $(seq "$1"); do
		post "a$n" '1 Jan 2020' Ann "Topic $n" "I propose number $n."
		post "b$n" '2 Jan 2020' Bob "Re: Topic $n" "I have doubts of $n." "a$n"
	done | import
}

saved() {
	same "$1" "$(sql "SELECT count(*), (SELECT count(*) FROM features), (SELECT count(*) FROM positions),
		(SELECT count(*) FROM leased_threads) FROM threads WHERE extraction_state <> 'pending'")"
}

repairs() {
	threads_of 1
	faults 429 prose cut invent
	annals-index -q extract
	saved '1|1|2|0'
	jq -r '.last[0]' "$models/requests" >told
	has told 'has no JSON object'
	has told 'was cut off'
	has told 'positions[1].citations[0]: the quote'
	same 'Bearer sesame' "$(jq -r .Authorization "$models/requests" | uniq)"
	same mock-1 "$(sql 'SELECT DISTINCT model FROM positions')"
	post c1 '3 Jan 2020' Cy 'Re: Topic 1' 'I agree with all that.' a1 | import
	annals-index -q extract
	saved '1|1|3|0'
}
check 'refusals go back to the model, and a thread that grows is read again' repairs

gives_up() {
	threads_of 2
	faults 'invent!'
	fails 1 'refused 4 times' annals-index extract
	saved '0|0|0|0'
	faults '401!'
	fails 1 401 annals-index extract
	lacks err sesame
	faults 'stall!'
	fails 1 ANNALS_CHAT env ANNALS_MODEL_TIMEOUT_SECONDS=1 annals-index extract
	saved '0|0|0|0'
}
check 'a model that cannot be mended, refuses or stalls saves nothing' gives_up

suits_providers() {
	threads_of 1
	faults inside quota parts
	annals-index -q extract
	saved '1|1|2|0'
	jq -s . "$models/requests" | json_is - '[length, .[2].at - .[1].at >= 1]' '[3,true]'
	threads_of 1
	faults 'array!'
	fails 1 'no such model here' annals-index extract
}
check 'passing errors inside a 200, errors in an array and content in parts are read' suits_providers

goes_past_refusals() {
	threads_of 1
	for n in $(seq 11); do
		post "refused$n" '1 Feb 2020' Ann "Refused $n" 'This will provoke_refusal.'
	done | import
	for fault in flagged filter; do
		post $fault '1 Mar 2020' Ann $fault "This will provoke_$fault."
	done | import
	fails 1 'some threads were not extracted' annals-index extract -j 1
	has out 'extracted: 1; skipped: 2; failed: 11'
	has err 'content filter refused the input: Your input was flagged'
	post later '2 Mar 2020' Cy 'Re: Topic 1' 'This will provoke_filter.' a1 | import
	fails 1 'content filter' annals-index extract --limit 1
	saved '3|1|2|0'
	faults 'refusal!'
	fails 1 '10 threads failed in a row' annals-index extract -j 1
}
check 'filtered threads are skipped, and refused ones hold up no other' goes_past_refusals

keeps_limits() {
	threads_of 6
	annals-index -q extract --limit 2
	saved '2|2|4|0'
	annals-index extract -j 1 --max-tokens 2000 >out
	has out 'budget is spent'
	saved '4|4|8|0'
}
check 'it keeps to a count of threads and to a budget of tokens' keeps_limits

reads_in_parts() {
	new_database
	{
		post long '1 Jan 2020' Ann Saga "$(seq -f 'This is line %g of a long message.' 700)"
		post last '2 Jan 2020' Bob 'Re: Saga' 'And this is the very end.' long
	} | import
	faults 'narrow!'
	annals-index -q extract --window 8000
	jq -r 'select(.bytes <= 8000) | .last[0]' "$models/requests" >told
	same 700 "$(grep '^This is line' told | sort -u | wc -l)"
	same 1 "$(sql "SELECT count(*) FROM positions WHERE summary = 'And this is the very end.'")"
	post cut '3 Jan 2020' Ann Cut "$(seq -f 'This is line %g of a long message.' 700)" | import
	faults 'ollama!'
	annals-index -q extract
	jq -r 'select(.bytes <= 9300) | .last[0]' "$models/requests" >told
	same 700 "$(grep '^This is line' told | sort -u | wc -l)"
}
check 'a thread longer than the window is read whole, in parts, even if the server cuts it silently' reads_in_parts

has_extracted() {
	[ "$(sql 'SELECT count(*) FROM features')" -ge "$1" ]
}

survives_kills() {
	threads_of 200
	for mark in 20 50 80; do
		annals-index -q extract -j 8 &
		eventually has_extracted $mark
		kill -9 $!
		wait $! || true
		same 0 "$(sql "SELECT count(*) FROM threads t WHERE (SELECT count(*) FROM positions WHERE thread_id = t.id)
			<> CASE extraction_state WHEN 'pending' THEN 0 ELSE 2 END")"
	done
	annals-index -q extract -j 8
	saved '200|200|400|0'
	same 200 "$(sql 'SELECT count(*) FROM feature_evidence')"
}
check '8 workers that are killed extract each of 200 threads once' survives_kills
