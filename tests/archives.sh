# shellcheck shell=sh disable=SC2154,SC2034
# The mock archives, which serve the folder "site" at $site. Source it after
# lib.sh and mail.sh.

# start_archives FOLDER: see tests/mocks/archives.py for what it holds.
start_archives() {
	mkdir -p "$1/mail" "$1/git"
	touch "$1/faults" "$1/log" "$1/clients"
	python3 "$root/tests/mocks/archives.py" "$1" &
	at_exit "kill $!"
	eventually test -f "$1/port"
}

start_archives site
site=http://127.0.0.1:$(cat site/port)
today=$(date +%F)
downloads=$ANNALS_DATA_DIR/downloads
export ANNALS_HTTP_RATE=1000 ANNALS_FETCH_RETRIES=1
allow_libgit2_leak

# post LIST ID DAY [PARENT]
post() {
	mkdir -p "site/mail/$1"
	post_file=site/mail/$1/${3%-*}
	shift
	mbox_entry "$@" >>"$post_file"
}

# three_months LIST: LIST1 and its reply LIST2 in 2020, and LIST3 today.
three_months() {
	post "$1" "${1}1" 2020-01-10
	post "$1" "${1}2" 2020-02-10 "${1}1"
	post "$1" "${1}3" "$today"
}

add_pg() {
	annals-index source add "$@" --archive pgarchives --url "$site"
}

# Prints the status and path of each request since the last call.
requests() {
	cut -d' ' -f2- site/log
	: >site/log
}

fault() {
	echo "$@" >site/faults
}

job() {
	sql "SELECT $3 FROM jobs j JOIN sources s ON s.id = source_id
	      WHERE name = '$1' AND key = '$2'"
}
