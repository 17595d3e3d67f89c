# shellcheck shell=sh disable=SC2154
# A mock of the models' API, and calls of the indexer's tools. Source it after lib.sh.

# Starts the mock until the file ends, and sets $models to its folder.
start_models() {
	models=$PWD/models
	mkdir "$models"
	"$root/tests/mocks/models.py" "$models" >"$models/log" 2>&1 &
	at_exit "kill $!"
	eventually test -s "$models/url"
}

# faults FAULT...: of the next requests.
faults() {
	printf '%s\n' "$@" >"$models/faults"
	: >"$models/requests"
}

# tell TOOL JSON: leaves the result in the file "told".
tell() {
	annals-index call "$1" "$2" >told
}

# thread_of ID: the thread of ID@example.org.
thread_of() {
	sql "SELECT thread_id FROM messages WHERE message_id = '$1@example.org'"
}

# lease ID: sets $thread to that message's, and $held to the arguments that name its lease.
lease() {
	thread=$(thread_of "$1")
	tell next_extraction_batch "{\"thread_ids\": [$thread], \"model\": \"m1\"}"
	token=$(jq -r .lease_token told)
	held="\"lease_token\": \"$token\", \"thread_id\": $thread"
}

# draft KIND NAME: prints the start of an item, for the thread that is leased.
draft() {
	tell match_extracts "{\"lease_token\": \"$token\", \"drafts\": [{\"thread_id\": $thread,
		\"kind\": \"$1\", \"name\": \"$2\", \"description\": \"$2\"}]}"
	jq -j '"\"draft_id\": \(.drafts[0].draft_id)"' told
}

# cite ID QUOTE
cite() {
	printf '"citations": [{"message_id": "%s@example.org", "quote": "%s"}]' "$1" "$2"
}

# feature ID QUOTE SLUG STATUS [MORE]: leases a thread and submits one feature, new or not.
feature() {
	lease "$1"
	feature_id=$(sql "SELECT id FROM features WHERE slug = '$3'")
	feature_action="\"action\": \"new\", \"slug\": \"$3\", \"distinct_because\": \"another thing\""
	[ -z "$feature_id" ] || feature_action="\"action\": \"reuse\", \"existing_id\": $feature_id"
	tell submit_extracts "{$held, \"features\": [{$(draft feature "$3"), $feature_action, \"name\": \"$3\",
		\"description\": \"$2\", \"status\": \"$4\", $(cite "$1" "$2") ${5:+, $5}}]}"
}
