#!/bin/sh
# find_symbol, find_references, and the functions that other tools name.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/repo.sh"

new_repo project
put_bytes lock.h <<'EOF'
struct lock {
	int owner; /* a process */
	int (*wake)(struct lock *lock);
};
enum mode { SHARED, EXCLUSIVE };
#define LOCKED(lock) is_held(lock)
int grab(struct lock *lock,
	 int mode);
EOF
put_bytes lock.c <<'EOF'
static int spin(int times)
{
	return times ? spin(times - 1) : 0;
}

/* Waits its turn. */
int grab(struct lock *lock,
	 int tries,
	 int mode)
{
	while (LOCKED(lock) && mode == EXCLUSIVE)
		spin(tries);
	lock->owner = getpid();
	return lock->wake(lock);
}

int steal(struct lock *lock)
{
	return 0;
}
EOF
put_bytes table.c <<'EOF'
static int spin(void)
{
	return 1;
}

int insert(void)
{
	/* grab() may sleep */
	puts("grab(");
	return grab(0, 0, SHARED) + spin();
}

const struct methods methods = { .take = grab };
EOF
put main.c 'int main(void)' '{' '	return insert();' '}'
put run.py 'def main():' '    """Starts it."""' '    setup()'
put user.h 'struct owner { int id; };'
put README 'Call grab() first.'
commit 'Begin'
git tag v1.0
git branch stable-1.0
edit lock.c '/int tries,/d; s/spin(tries)/spin(3)/'
commit 'Drop a parameter, on a line of its own'
edit lock.c 's/spin(3)/spin(4)/; /^int steal/,/^}/d'
commit 'Change a body, and remove a function'
git tag v2.0
for file in lock.h lock.c table.c; do
	edit $file 's/grab/acquire/'
done
commit 'Rename a function'
git tag v3.0
sed -n '/Waits/,$p' lock.c | put_bytes wait.c
edit lock.c '/Waits/,/^}/d'
commit 'Move it'
git mv wait.c waiting.c
commit 'Rename its file'
switch stable-1.0
put compat.c 'int only_here(void) { return 0; }'
commit 'Add a function on a branch'
switch -c wide
for n in $(seq 250); do
	echo "void caller_$n(void) { only_here(); }"
done | put_bytes wide.c
commit 'Call it from many'
switch master
build

# lists TOOL ARGUMENTS FILTER LINE...: asks the check's server.
lists() {
	ask "$1" "$2" >got
	filter=$3
	shift 3
	same "$(printf '%s\n' "$@")" "$(jq -r "$filter" got)"
}

defined='.definitions[] | "\(.path):\(.start_line)-\(.end_line) \(.kind) \(.signature)|\(.comment)"'
used='.references[] | "\(.depth) \(.path):\(.line) \(.kind) \(.name) \(.function // .within)"'
changed='.history[] | "\(.subject): \(.status) \(.name) \(.path) \(.release)"'

finds_definitions() {
	start_stdio
	lists find_symbol '{"name": "grab", "version": "v1.0"}' "$defined" \
		'lock.c:7-15 function int grab(struct lock *lock, int tries, int mode)|/* Waits its turn. */'
	lists find_symbol '{"name": "lock.owner"}' "$defined" 'lock.h:2-2 member int owner|/* a process */'
	lists find_symbol '{"name": "EXCLUSIVE"}' "$defined" 'lock.h:5-5 enumerator EXCLUSIVE|'
	lists find_symbol '{"name": "LOCKED"}' "$defined" 'lock.h:6-6 macro #define LOCKED(lock)|'
	lists find_symbol '{"name": "main"}' "$defined" \
		'main.c:1-4 function int main(void)|' 'run.py:1-3 function def main()|"""Starts it."""'
	lists find_symbol '{"name": "main", "paths": "*.py"}' '.definitions[].path' run.py
	lists find_symbol '{"name": "spin"}' '.definitions[].path' lock.c table.c
	lists find_symbol '{"name": "spin", "path": "table.c"}' '.definitions[].path' table.c
	lists find_symbol '{"name": "spin", "limit": 1}' '.total, .next_offset' 2 1
	lists find_symbol '{"name": "spin", "offset": 5}' '.definitions, .next_offset' '[]' null
	stop_stdio
}
check 'find_symbol lists every definition, or that of the asking file' finds_definitions

tells_history() {
	start_stdio
	lists find_symbol '{"name": "acquire", "history": true}' "$changed" \
		'Rename its file: moved acquire waiting.c null' \
		'Move it: moved acquire wait.c null' \
		'Rename a function: renamed acquire lock.c v3.0' \
		'Drop a parameter, on a line of its own: changed grab lock.c v2.0' \
		'Begin: added grab lock.c v1.0'
	json_is got '[.releases.first, .releases.count, .branches]' '["v3.0",1,["master"]]'
	json_is got '.history[3].old_signature' 'int grab(struct lock *lock, int tries, int mode)'
	lists find_symbol '{"name": "spin", "history": true}' '.history[].path' lock.c table.c
	lists find_symbol '{"name": "spin", "path": "table.c", "history": true}' '.history[].path' table.c
	stop_stdio
}
check 'its history goes through moves, renames and new signatures' tells_history

explains_unknown() {
	start_stdio
	lists find_symbol '{"name": "steal"}' "$changed" \
		'Change a body, and remove a function: removed steal lock.c v2.0' 'Begin: added steal lock.c v1.0'
	json_is got '[.total, .releases.last]' '[0,"v1.0"]'
	lists find_references '{"name": "grab"}' '.total, .history[0].name' 0 acquire
	lists find_symbol '{"name": "acquire", "version": "v1.0"}' '.history[-3].status' renamed
	lists find_symbol '{"name": "only_here"}' '.history[].branch' stable-1.0
	lists find_symbol '{"name": "acquired"}' '.similar.names[0].name' acquire
	has got 'nor at any other time'
	ask find_symbol '{"name": "getpid"}' >got
	has got 'is used in 1 file, but none defines it'
	for name in '' '::' 'struct lock' 'spin()' 'sp*n'; do
		ask find_references "{\"name\": \"$name\"}" >got
		has got 'must be one identifier'
	done
	ask find_symbol '{"name": "spin", "path": "tabel.c"}' >got
	has got 'tabel.c'
	json_is got 'has("error")' true
	stop_stdio
}
check 'an unknown name gets its history and the nearest names' explains_unknown

finds_references() {
	start_stdio
	lists find_references '{"name": "grab", "version": "v1.0"}' "$used" \
		'1 lock.h:7 declaration grab null' '1 table.c:10 call grab insert' '1 table.c:13 use grab methods'
	json_is got '.references[2].text' "$(git show v1.0:table.c | sed -n 13p)"
	lists find_references '{"name": "acquire", "kind": "use"}' '.references[].line' 13
	lists find_references '{"name": "acquire", "paths": "*.h"}' '.references[].line' 7
	lists find_references '{"name": "spin", "path": "table.c"}' "$used" '1 table.c:10 call spin insert'
	lists find_references '{"name": "spin", "path": "lock.c", "version": "v1.0", "depth": 9}' "$used" \
		'1 lock.c:3 call spin spin' '1 lock.c:12 call spin grab' \
		'2 table.c:10 call grab insert' '3 main.c:3 call insert main'
	lists find_references '{"name": "grab", "version": "v1.0", "direction": "callees", "depth": 2}' "$used" \
		'1 lock.c:11 call LOCKED grab' '2 lock.h:6 call is_held LOCKED' \
		'1 lock.c:12 call spin grab' '2 lock.c:3 call spin spin' \
		'1 lock.c:13 call getpid grab' '1 lock.c:14 call wake grab'
	lists find_references '{"name": "only_here", "version": "wide", "depth": 2}' \
		'.total, .complete, .unfollowed[0].name, (.unfollowed | length)' 250 false caller_200 51
	has got 'The tree is cut at depth 2, from caller_200 on'
	stop_stdio
}
check 'find_references gives calls and uses, and trees of them' finds_references

names_functions() {
	touched='.functions[] | "\(.status) \(.name) \(.path) \(.old_name) \(.old_path) \(has("old_signature"))"'
	start_stdio
	lists get_commit '{"commit": "v2.0", "functions": true}' "$touched" \
		'changed grab lock.c null null false' 'removed steal lock.c null null false'
	lists get_commit '{"commit": "v3.0", "functions": true, "paths": "table.c"}' "$touched" \
		'changed insert table.c null null false'
	lists get_commit '{"commit": "master", "functions": true}' '.functions' '[]'
	lists diff_revisions '{"from": "stable-1.0", "to": "master", "functions": true}' "$touched" \
		'removed only_here compat.c null null false' 'removed steal lock.c null null false' \
		'changed insert table.c null null false' 'renamed acquire waiting.c grab lock.c true'
	lists search '{"query": "acquire", "functions": true, "paths": ["table.c", "README"]}' \
		'.lines[].function' insert insert insert null
	lists read_file '{"function": "acquire", "comment": true}' '.start_line' 1
	lists read_file '{"function": "acquire"}' '.start_line' 2
	stop_stdio

	git diff v2.0~ v2.0 | annals review-patch --version v2.0~ >got
	has got ' in grab applies'
}
check 'diffs, searches and hunks name their functions' names_functions

names_function_of_comment() {
	git format-patch -1 --stdout --add-header 'Message-ID: <patch@example.org>' v2.0 >list.mbox
	cat >>list.mbox <<-'EOF'
		From someone Thu Jan  1 00:00:00 1970
		From: Bo Marsh <bo@example.org>
		Date: Sat, 4 Jan 2020 12:00:00 +0000
		Subject: Re: [PATCH] Change a body, and remove a function
		Message-ID: <review@example.org>
		In-Reply-To: <patch@example.org>

		> -		spin(3);
		> +		spin(4);

		Why four?

		> -int steal(struct lock *lock)

		This is still needed.
	EOF
	annals-index -q mail import --list dev list.mbox
	annals-index -q link
	gives get_patch '{"message_id": "patch@example.org"}' '[.comments[].function]' '["grab","steal"]'
}
check 'and so do review comments' names_function_of_comment

prints() {
	annals find-symbol grab -r v2.0 --history >got
	has got 'lock.c:7-14 function'
	has got '  - int grab(struct lock *lock, int tries, int mode)'
	has got 'Releases: v1.0 to v2.0 (2)'
	annals find-references acquire -d 2 >got
	printf '%s\n' 'table.c:10:insert: return acquire(0, 0, SHARED) + spin();' \
		'  main.c:3:main: return insert();' | diff -u - got
	annals read-file lock.c -r v2.0 --outline --start-line 7 --end-line 14 >got
	printf '     7\t%s\n' 'int grab(struct lock *lock, int mode)' | diff -u - got
	annals get-commit v3.0 --functions >got
	has got 'renamed lock.c:7 acquire, was grab'
}
check 'the commands print for people' prints
