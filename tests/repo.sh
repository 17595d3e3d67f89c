# shellcheck shell=sh disable=SC2154 # tests/lib.sh sets the variables
# For tests of the history and the code tools. Source it after tests/lib.sh.

# new_repo FOLDER: makes a work tree on master, and enters it. Tests leave
# their own files beside it or in it; "commit" takes only what "put" wrote.
new_repo() {
	git init -q -b master "$1"
	cd "$1" || exit
	day=0
}

# put PATH LINE...
put() {
	put_path=$1
	shift
	printf '%s\n' "$@" | put_bytes "$put_path"
}

# put_bytes PATH: from standard input.
put_bytes() {
	case $1 in */*) mkdir -p -- "${1%/*}" ;; esac
	cat >"./$1"
	git --literal-pathspecs add -- "$1"
}

# edit PATH SED-SCRIPT
edit() {
	sed -i -e "$2" "./$1"
	git --literal-pathspecs add -- "$1"
}

# numbered WORD COUNT: lines that no other word's resemble.
numbered() {
	seq -f "$1 line %g of $1" "$2"
}

# next_day GIT-ARGUMENTS...: the first commit is made at noon on 2020-01-01, and
# each further one a day later.
next_day() {
	next_date="@$((1577880000 + day * 86400)) +0000"
	day=$((day + 1))
	GIT_AUTHOR_DATE=$next_date GIT_COMMITTER_DATE=$next_date git "$@"
}

# commit MESSAGE [OPTION]...
commit() {
	next_day commit -q --allow-empty -m "$@"
}

# merge BRANCH...: leaves it to "commit", so that the merge can be edited.
merge() {
	git merge -q --no-ff --no-commit --allow-unrelated-histories "$@" >/dev/null 2>&1 ||
		git rev-parse -q --verify MERGE_HEAD >/dev/null
}

switch() {
	git switch -q "$@"
}

sha() {
	git rev-parse "$1^{commit}"
}

# build [OPTION]...: indexes the current folder.
build() {
	annals-index -q history build --git-dir . "$@"
}

# gives TOOL ARGUMENTS FILTER WANT: leaves the result in the file "got".
gives() {
	annals call "$1" "$2" >got
	json_is got "$3" "$4" || fail "from $1 $2"
}

# refuses TOOL ARGUMENTS TEXT
refuses() {
	fails 1 "$3" annals call "$1" "$2"
}

# git_blame REVISION PATH [OPTION]...: the SHA of each line.
git_blame() {
	blame_revision=$1 blame_path=$2
	shift 2
	git blame -l -s --root "$@" "$blame_revision" -- "$blame_path" | cut -c 1-40
}

# blames_as_git REVISION PATH
blames_as_git() {
	git_blame "$1" "$2" | cut -c 1-12 >want
	annals blame -r "$1" --no-ignore-revs -- "$2" >blamed
	cut -c 1-12 blamed | diff -u want - || fail "in $1:$2"
}

# start_stdio: within a check, starts a server for "ask".
start_stdio() {
	rm -f requests replies
	mkfifo requests replies
	annals serve --stdio <requests >replies 2>server.log &
	stdio_server=$!
	exec 8>requests 9<replies
	echo '{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}' >&8
	read -r _ <&9
}

stop_stdio() {
	exec 8>&- 9<&-
	wait "$stdio_server"
}

# ask TOOL ARGUMENTS: prints that server's result, or its error as {"error": ...}.
ask() {
	send_call "$@"
	read_reply | jq -c "$plain_result"
}

send_call() {
	printf '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"%s","arguments":%s}}\n' \
		"$1" "$2" >&8
}

read_reply() {
	IFS= read -r reply <&9
	printf '%s\n' "$reply"
}

plain_result='.result | if .isError then {error: .content[0].text}
	else .structuredContent // {text: .content[0].text} | del(.elapsed_ms) end'

# ask_all: the same for each line "TOOL ARGUMENTS" of standard input.
ask_all() {
	while read -r ask_tool ask_arguments; do
		send_call "$ask_tool" "$ask_arguments"
		read_reply
	done >replies.json
	jq -c "$plain_result" replies.json
}
