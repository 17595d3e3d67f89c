#!/bin/sh
# The command line and the settings that every subcommand shares.
. "$(dirname "$0")/../lib.sh"

git init -q -b main repo
printf 'plain\r\ncaf\351 \033[31mred\n' >repo/odd.txt
seq 300 >repo/numbers
git -C repo add .
git -C repo commit -qm 'Add two files'
git -C repo tag first
echo changed >repo/numbers
git -C repo commit -qam 'Change one'
annals-index --quiet history build --git-dir repo

prints_version() {
	annals --version | grep -Eq '^annals [0-9]+\.[0-9]+'
	annals-index --version | grep -Eq '^annals-index [0-9]+\.[0-9]+'
}
check '--version prints the version' prints_version
check 'no command is wrong usage' fails 2 'no command given' annals
check 'a misspelt command gets the nearest' \
	fails 2 'nearest one is "status"' annals-index statsu
check 'a command that is like none gets no guess' \
	fails 2 '"annals --help" lists the commands' annals log
check 'half a command lists the other halves' \
	fails 2 'one of: start, run, stop, status, url' annals-index db
check "the other program's command leads there" fails 2 'use annals-index' annals sync
check 'wrong usage gets an example' fails 2 'example: annals why' annals why numbers 10
check 'a misspelt option gets the nearest' \
	fails 2 'nearest one is --start-line' annals read-file numbers --startline 2
check 'a missing operand is named' fails 2 'missing argument QUERY' annals search
check 'a number must be one' \
	fails 2 'invalid --start-line "many"' annals read-file numbers --start-line many

names_causes() {
	allow_libgit2_leak
	git init -q --object-format=sha256 sha256
	fails 1 'have SHA-256 ids' annals-index history build --git-dir sha256
	fails 1 'could not read mailmap "absent": No such file' annals-index mail mailmap absent
	fails 1 'is not a date' annals read-file numbers --version 'main@{yesterday}'
}
check 'an input of the wrong kind is called so' names_causes

keeps_to_one_project() {
	git init -q stranger
	git -C stranger commit -q --allow-empty -m 'Another project'
	fails 1 'none of the commits of repo' annals-index history sync --git-dir stranger
	same changed "$(annals grep -h . numbers)"
	git clone -q repo moved
	annals-index history sync --git-dir moved
}
check "a sync takes another clone, but not another project's" keeps_to_one_project

version_names_a_revision() {
	annals read-file numbers --version first --start-line=299 --json >got
	json_is got '[.start_line, .total_lines]' '[299,300]'
}
check 'after a tool, --version names a revision' version_names_a_revision

ignores_case() {
	same '' "$(annals search CHANGED)"
	same numbers:1:changed "$(annals search -iw CHANGED)"
}
check 'search -i ignores case, as in grep' ignores_case

path_as_query() {
	annals search plain ./numbers 2>err
	has err '"./numbers" was searched for, as another query'
	annals search plain changed 2>err
	lacks err 'another query'
}
check 'search says when it took a path for a query' path_as_query

clamps() {
	annals call list_files '{"limit": 999999}' >got
	json_is got '.notes[0]' 'limit was lowered from 999999 to its maximum, 5000.'
	annals list-files --limit 999999 >out 2>err
	has err 'note: --limit was lowered'
	lacks out lowered
}
check 'a number out of range is clamped, with a note' clamps

reads_standard_input() {
	printf '\357\273\277{"path": "numbers"}\r\n' | annals call read_file - >got
	json_is got .total_lines 1
}
check 'call reads "-" from standard input, with a BOM too' reads_standard_input
check 'call refuses what is not JSON' fails 2 'not a JSON object' annals call search '{x'
check 'call names the nearest tool' fails 2 'nearest one is "blame"' annals call blam '{}'
check 'call names the nearest argument' \
	fails 1 'nearest one is "path"' annals call read_file '{"pth": "x"}'
check "call fails with 1 whichever check refuses a tool's arguments" \
	fails 1 'missing argument "path"' annals call read_file '{}'

filters_for_programs() {
	annals call read_file '{"path": "odd.txt"}' >got
	json_is got '.content | gsub("^ *[0-9]+\t|\n *[0-9]+\t"; "|") | rtrimstr("\n")' \
		'|plain|caf� [31mred'
	json_is got '.notes | length' 1
}
check 'call filters the text, and says so' filters_for_programs

exact_in_a_pipe() {
	annals read-file odd.txt >got
	has got "$(printf 'plain\r')"
	LC_ALL=C has got "$(printf 'caf\351 \033[31mred')"
}
check 'a pipe gets the exact bytes' exact_in_a_pipe

on_terminal() {
	python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' "$@"
}

pages_on_a_terminal() {
	export TERM=xterm ANNALS_PAGER='sed s/^/paged:/'
	on_terminal annals search red >got
	has got "$(printf 'paged:\033[35modd.txt')"
	lacks got "$(printf '\033[31m')"
	NO_COLOR=1 on_terminal annals --no-pager search red >got
	grep -q '^odd.txt' got
}
check 'a terminal gets colour and a pager, and no stored escape' pages_on_a_terminal

check 'output that cannot be written is a failure' \
	fails 1 'could not write the output' sh -c 'annals read-file numbers >/dev/full'

reads_the_file() {
	mkdir -p .config/annals
	printf '\357\273\277# Comment\r\n\r\n# Another\rANNALS_RATE_BURST = "7"\r\nANNALS_MCP_CALLS=3\n' \
		>.config/annals/annals.conf
	ANNALS_MCP_CALLS=5 annals call health >got
	rm -r .config
	json_is got '[.limits.rate_burst, .limits.calls]' '[7,5]'
}
check 'settings come from the environment, then the file' reads_the_file

# shellcheck disable=SC2088 # the program is to expand it
expands_home() {
	echo 'ANNALS_DATA_DIR=~/kept' >home.conf
	fails 1 "no database in \"$HOME/kept\"" \
		env -u ANNALS_DATABASE_URL -u ANNALS_DATA_DIR ANNALS_CONFIG='~/home.conf' annals search x
}
check 'a path may begin with ~/' expands_home

refuses_bad_settings() {
	fails 1 'invalid ANNALS_MCP_POOL "0"' env ANNALS_MCP_POOL=0 annals health
	fails 1 'could not read configuration file' env ANNALS_CONFIG=absent annals health
	printf '\nANNALS_DATADIR=/x\n' >typo.conf
	fails 1 'typo.conf:2: unknown setting' env ANNALS_CONFIG=typo.conf annals health
	has err ANNALS_DATA_DIR
	echo 'postgresql://me:secret@host/db?sslmode=require' >url.conf
	fails 1 'url.conf:1: expected NAME=value' env ANNALS_CONFIG=url.conf annals health
	lacks err secret
}
check 'a bad setting is named' refuses_bad_settings

settings_are_documented() {
	grep -o '"ANNALS_[A-Z_]*"' "$root/common/config/settings.c" | tr -d '"' | sort -u >want
	grep '^|' "$root/docs/configuration.md" | cut -d '|' -f 2 | grep -o 'ANNALS_[A-Z_]*' |
		sort >got
	diff -u want got
}
check 'docs/configuration.md has every setting' settings_are_documented

# The linker would silently take whichever of the two it met first.
names_are_unique() {
	libraries=$(dirname "$(command -v annals)")/..
	for side in indexer query; do
		nm -g --defined-only "$libraries/libcommon.a" "$libraries/lib$side.a" >names
		has names ' T db_query'
		same '' "$(awk '$2 ~ /^[TDBR]$/ { print $3 }' names | sort | uniq -d)"
	done
}
check 'no two files of a program define the same name' names_are_unique
