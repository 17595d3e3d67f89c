# shellcheck shell=sh disable=SC2154 # tests/lib.sh sets the variables
# What recording a release and testing against it share. Source it after lib.sh.

# shellcheck source=tests/models.sh
. "$root/tests/models.sh"
# shellcheck source=tests/repo.sh
. "$root/tests/repo.sh"

# Serves the folder "site" as the lists' archive, and sets $site to its URL.
# Starts the models too.
start_mocks() {
	touch site/faults site/log
	python3 "$root/tests/mocks/archives.py" site &
	at_exit "kill $!"
	start_models
	eventually test -f site/port
	site=http://127.0.0.1:$(cat site/port)
	models_url=$(cat "$models/url")
	allow_libgit2_leak
}

# A record holds no path or port of the machine that made it.
to_placeholders() {
	sed "s|$scratch|@SCRATCH@|g; s|$site|@SITE@|g; s|$models_url|@MODELS@|g"
}

from_placeholders() {
	sed "s|@SCRATCH@|$scratch|g; s|@SITE@|$site|g; s|@MODELS@|$models_url|g"
}

# answers <CALLS: a line of JSON for each line "TOOL ARGUMENTS", and for "status".
answers() {
	cat >calls
	start_stdio
	ask_all <calls >answered
	stop_stdio
	lacks answered '{"error":' >&2
	jq -cR --slurpfile answers answered \
		'{call: ., answer: $answers[input_line_number - 1]}' calls

	# These depend on the day or the machine, so only their types are kept.
	annals-index status --json >status.json
	jq -c '(.database[], .history.bytes, .mail.bytes) |= type |
		{call: "status", answer: .}' status.json
}
