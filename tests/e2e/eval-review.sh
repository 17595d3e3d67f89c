#!/bin/sh
# scripts/eval-review, on the sample project. Ada objects to one patch and welcomes another.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/models.sh"
. "$root/tests/posts.sh"

"$root/data/sample/make" sample >/dev/null
git clone -q sample/repo.git tree
echo '/* Mended. */' >>tree/src/store.c
git -C tree commit -qam 'Mend the expiry' --trailer "Fixes: $(git -C tree rev-parse ':/^Let entries expire')"
post welcome '13 Jun 2023' 'Ada Quillfeather <ada@example.org>' 'Re: [PATCH] Add larder_destroy()' \
	'Reviewed-by: Ada Quillfeather <ada@example.org>' destroy >>sample/list.mbox
annals-index -q history build --git-dir tree
annals-index -q mail import --list larder-dev sample/list.mbox
annals-index -q link
start_models

evaluate() {
	"$root/scripts/eval-review" "$@" >printed
	tr -s ' ' <printed >out
}

use_mock() {
	ANNALS_CHAT_URL=$(cat "$models/url")
	export ANNALS_CHAT_URL ANNALS_CHAT_MODEL=m1
}

scores_findings() {
	use_mock
	jq -n --arg code "$(head -n 1 tree/src/store.c)" \
		'[{answer: {findings: [{severity: "warning", path: "src/store.c", line: 1, $code, text: "Too late."}]}}]' \
		>"$models/correctness.json"
	echo '[{"answer": {"matches": [[0, 0]]}}]' >"$models/match.json"
	evaluate findings --count 1 --verbose
	has out 'expiry-0@example.org'
	same 2 "$(grep -c 'reviews that found a known fault 1 of 1' out)"
	has out 'clean: complete reviews 1 of 1'
	same 1 "$(grep -c 'reviews with a false alarm 1 of 1' out)"
	same match "$(grep 'Mend the expiry' "$models/passes" | jq -r .pass)"
}
check 'a finding is a hit on a blamed or a commented patch, and a false alarm on a clean one' scores_findings

# predict CASE ID QUOTE...: each pair is a citation.
predict() {
	predict_case=$1
	shift
	jq -n '{review: "She would object.", citations: [$ARGS.positional | _nwise(2) |
		{message_id: "\(.[0])@example.org", quote: .[1]}]}' --args "$@" >"cases/$predict_case/review.json"
}

scores_predictions() {
	evaluate prepare cases --objected 1 --welcomed 1 --least-posts 3 --least-bytes 50
	has cases/01/task.md 'mutex@example.org'
	has cases/02/task.md 'check_citations'
	cases/01/tool get_thread '{"message_id": "mutex@example.org"}' >thread
	json_is thread '[.messages[].message_id]' '["mutex@example.org"]'

	predict 01 grow-review 'Please pick a load factor' remove-done 'the last thing I wanted'
	predict 02 grow-review 'Words that she never wrote' welcome 'Reviewed-by: Ada Quillfeather'
	evaluate judge cases
	has cases/02/judge.md 'Reviewed-by: Ada'
	echo '{"found": true}' >cases/01/verdict.json
	fails 1 '02/verdict.json is missing' "$root/scripts/eval-review" score cases
	echo '{"found": false}' >cases/02/verdict.json
	evaluate score cases
	has out '01 objected: passes'
	has out '02 welcomed: misses the main point; a quote is not verbatim; too few of their own words; a quote is too late'

	mv cases/01/review.json answer
	rm cases/01/verdict.json
	jq '[{calls: [["get_message", {message_id: "mutex-no@example.org"}]]}, {answer: .}]' answer >"$models/predict.json"
	echo '[{"answer": {"found": true}}]' >"$models/judge.json"
	use_mock
	evaluate ask cases
	has "$models/passes" 'is not in the index'
	evaluate score cases
	has out 'passes 1 of 2'
}
check 'predictions are made behind the fence, by files or by a model, and scored by the pass rule' scores_predictions
