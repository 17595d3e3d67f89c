#!/bin/sh
# Every argument of search, read_file and list_files, and their limits.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/repo.sh"

new_repo project
put src/lock.c \
	'#include "lock.h"' \
	'' \
	'static int' \
	'acquire_lock(LockTag *lock_tag)' \
	'{' \
	'	return try_lock(lock_tag) || wait_for(lock_tag);' \
	'}' \
	'' \
	'void unlock(void) { old_way(); }'
put src/lock.h 'typedef struct LockTag' '{' '	int id;' '} LockTag;' '#define LOCKTAG_SIZE 4'
put src/wait/wait.c 'int wait_for(void *what)' '{' '	return acquire_lock(what);' '}'
put src/wait/other.c 'void unlock(void) {}'
put doc/locks.txt 'A lock tag names a lock.' 'Gone soon.'
commit 'Begin'
git tag v1.0
git branch stable-1.0
edit src/lock.c 's/old_way/new_way/'
edit doc/locks.txt '/Gone/d'
commit 'Go the new way'
git tag v2.0-rc1
git tag v2.0
git mv doc/locks.txt doc/guide.txt
commit 'Rename the guide'
edit doc/guide.txt "\$a Said twice.\\nSaid twice."
commit 'Repeat'
git tag v2.1
build

# finds ARGUMENTS WANT: the names of the files, and the lines.
finds() {
	gives search "$1" '[.lines[] | "\(.path | sub(".*/"; "")):\(.line)"] | join(" ")' "$2"
}

matching() {
	finds '{"query": "LockTag"}' 'lock.c:4 lock.h:1 lock.h:4'
	finds '{"query": "locktag", "case_sensitive": false}' 'lock.c:4 lock.h:1 lock.h:4 lock.h:5'
	finds '{"query": "lock", "whole_word": true}' 'guide.txt:1 lock.c:1'
	finds '{"query": ["new_way", "int id"]}' 'lock.c:9 lock.h:3'
	finds '{"query": ") ||"}' 'lock.c:6'
	finds '{"query": "", "paths": "doc"}' 'guide.txt:1 guide.txt:2 guide.txt:3'
	finds '{"query": "^\\}$", "match": "regex"}' 'lock.c:7 wait.c:4'
	finds '{"query": "(?<=try_)lock", "match": "regex"}' 'lock.c:6'
	finds '{"query": "(\\(\\w+\\)).*\\1", "match": "regex"}' 'lock.c:6'
	finds '{"query": "lock tag", "match": "identifier"}' \
		'guide.txt:1 lock.c:4 lock.c:6 lock.h:1 lock.h:4 lock.h:5'
	finds '{"query": "lock", "also": ["return", "("], "not": "try"}' 'wait.c:3'
	finds '{"query": "old_way", "version": "v1.0"}' 'lock.c:9'
	finds '{"query": ["acquire_lock", "LOCKTAG", "wait_for"], "definitions": true}' \
		'lock.c:4 lock.h:5 wait.c:1'
}
check 'what matches' matching

choosing_files() {
	finds '{"query": "return", "paths": "src/wait/"}' 'wait.c:3'
	finds '{"query": "return", "paths": ["src/*.c", "doc"]}' 'lock.c:6'
	finds '{"query": "LockTag", "include": "*.h"}' 'lock.h:1 lock.h:4'
	finds '{"query": "unlock", "include": "*.{c,h}", "exclude": "wait"}' 'lock.c:9'
	finds '{"query": "return", "paths": "*.rs"}' ''
}
check 'paths, include and exclude' choosing_files

# chooses PATHS PATHSPEC...: the files that git chooses by the latter.
chooses() {
	paths=$1
	shift
	gives search "{\"query\": \"\", \"output\": \"files\", \"paths\": $paths}" \
		'[.files[].path] | join(" ")' "$(git ls-files -- "$@" | paste -s -d ' ' -)"
}

mixing_paths() {
	chooses '["src", "!*.h"]' src ':!*.h'
	chooses '["src", "!wait/"]' src ':!src/wait'
	chooses '[".", "!src/wait"]' ':!src/wait'
	chooses '["!*.c"]' ':!*.c'
	chooses '["doc", "!*.c", "src/lock.c"]' doc src/lock.c
	chooses '["/*.c", "./*.h", "doc"]' ':(glob)*.[ch]' doc
	chooses '["w*/", "l*/"]' src/wait
	gives diff_revisions '{"from": "v1.0", "to": "v2.0", "paths": ["src", "!*.h"]}' \
		'[.files[].path] | join(" ")' "$(git diff --name-only v1.0 v2.0 -- src ':!*.h')"
}
check 'paths and globs together' mixing_paths

outputs() {
	gives search '{"query": "lock_tag"}' \
		'[.total_lines, .total_files, .returned, .cut, .complete, .budget_exceeded]' \
		'[2,1,2,false,true,false]'
	gives search '{"query": "LockTag", "output": "files"}' .files \
		'[{"path":"src/lock.c","lines":1},{"path":"src/lock.h","lines":2}]'
	gives search '{"query": "lock_tag", "group_by": "match"}' \
		'[.total_matches, [.lines[].line], .lines[0].text]' '[3,[4,6,6],"lock_tag"]'
	gives search '{"query": "\\w+_lock", "match": "regex", "group_by": "match", "output": "counts"}' \
		.matches '[{"text":"acquire_lock","count":2},{"text":"try_lock","count":1}]'
	gives search '{"query": ["lock", "what"], "order": "coverage", "output": "files", "limit": 2}' \
		'[.files[] | [.path, .terms]]' '[["src/wait/wait.c",2],["doc/guide.txt",1]]'
	gives search '{"query": "int id", "context": 3}' '.lines[] | [.before, .after]' \
		'[["typedef struct LockTag","{"],["} LockTag;","#define LOCKTAG_SIZE 4"]]'
	same "$(git grep -n -C1 -e return -e unlock)" "$(annals search -C 1 return unlock)"
	same "$(git grep -c lock)" "$(annals search lock --output counts)"
}
check 'lines, files, counts, matches, coverage and context' outputs

paging() {
	page='[.offset, .next_offset, .cut, [.lines[].line]]'
	gives search '{"query": "LockTag", "limit": 2}' "$page" '[0,2,true,[4,1]]'
	gives search '{"query": "LockTag", "limit": 2, "offset": 2}' "$page" '[2,null,false,[4]]'
	gives search '{"query": "LockTag", "offset": 9}' "$page" '[9,null,false,[]]'
	gives search '{"query": "lock_tag", "group_by": "match", "offset": 2}' "$page" '[2,null,false,[6]]'
	gives search '{"query": "x", "limit": 9999}' '.notes[0] | test("2000")' true
	annals search LockTag -n 1 >out 2>err
	has err 'more with --offset 1'
}
check 'pages' paging

suggestions() {
	gives search '{"query": "AcquireLock"}' .similar.spellings '[{"name":"acquire_lock","lines":2}]'
	gives search '{"query": "acquire_lokc"}' '[.similar.names[].name]' '["acquire_lock"]'
	gives search '{"query": "zebra"}' .similar null
}
check 'a search without hits suggests names' suggestions

histories() {
	story='[.history[] | [.added.subject, [.removed[]?.subject], .branches, .releases]]'
	gives search '{"query": "_way", "history": "all"}' "$story" \
		'[["Begin",["Go the new way"],["stable-1.0"],{"first":"v1.0","last":"v1.0","count":1}],["Go the new way",[],["master"],{"first":"v2.0","last":"v2.1","count":2}]]'
	gives search '{"query": "_way", "history": "stable-1.0"}' '[.history[].removed]' '[null]'
	gives search '{"query": "_way", "history": "v2.0..master"}' '[.history[].added.subject]' '["Go the new way"]'
	gives search '{"query": "twice", "history": "master"}' '[.history[] | [.line, .added_times]]' '[[2,2]]'
	gives search '{"query": ["names", "Gone"], "history": "all", "paths": "doc/guide.txt"}' \
		'[.history[] | [.path, .line, .branches]]' \
		'[["doc/locks.txt",1,["master","stable-1.0"]],["doc/locks.txt",2,["stable-1.0"]]]'
	gives search '{"query": "_way", "history": "all", "limit": 1}' '[.total_lines, .next_offset]' '[2,1]'
	annals search old_way --history all >out
	has out "removed  $(sha v2.0 | cut -c 1-12) 2020-01-02"
}
check 'history' histories

bad_searches() {
	fails 1 '(unclosed' annals search -m regex '(unclosed'
	fails 1 changed_lines annals search-commits -G '[z-a]'
	fails 2 context annals search x -C 21
	fails 2 'lists lines only' annals search x --history all --output files
}
check 'bad searches' bad_searches

reading() {
	span='[.path, .start_line, .end_line, .total_lines, .cut]'
	gives read_file '{"path": "src/lock.c"}' .content "$(cat -n src/lock.c)"
	gives read_file '{"path": "src/lock.c", "start_line": 8, "end_line": 99}' "$span" '["src/lock.c",8,9,9,false]'
	gives read_file '{"function": "acquire_lock"}' "$span" '["src/lock.c",3,7,9,false]'
	gives read_file '{"function": "LockTag"}' "$span" '["src/lock.h",1,4,5,false]'
	gives read_file '{"function": "unlock", "path": "src/wait"}' .path src/wait/other.c
	gives read_file '{"function": "acquire_lock", "start_line": 6}' "$span" '["src/lock.c",6,7,9,false]'
	refuses read_file '{"function": "unlock"}' 'src/lock.c, src/wait/other.c'
	refuses read_file '{"function": "try_lock"}' 'no definition of "try_lock"'
	refuses read_file '{"function": "wait_for", "path": "src/lock.c"}' 'Leave out the path'
	refuses read_file '{"path": "src/lock.c", "start_line": 10}' 'It has 9 lines'
	refuses read_file '{"path": "src/lock.c", "start_line": 5, "end_line": 4}' 'is before start_line'
	fails 2 'missing argument "path"' annals read-file
}
check 'read_file' reading

listing() {
	paths='[.entries[].path] | join(" ")'
	gives list_files '{}' '[.entries[] | [.path, .kind, .files]]' '[["doc","dir",1],["src","dir",4]]'
	gives list_files '{"path": "src"}' "$paths" 'src/lock.c src/lock.h src/wait'
	gives list_files '{"depth": 2}' "$paths" 'doc doc/guide.txt src src/lock.c src/lock.h src/wait'
	gives list_files '{"path": "src/lock.h"}' '[.entries[].lines]' '[5]'
	gives list_files '{"glob": "*.c"}' "$paths" 'src/lock.c src/wait/other.c src/wait/wait.c'
	gives list_files '{"path": "src", "glob": "*.c", "depth": 1}' "$paths" src/lock.c
	gives list_files '{"path": "src", "glob": "wait/w*"}' "$paths" src/wait/wait.c
	gives list_files '{"path": "src", "limit": 1, "offset": 1}' \
		'[.total, .cut, .next_offset, .entries[].path]' '[3,true,2,"src/lock.h"]'
	gives list_files '{"path": "/tag/v1.0/doc"}' "$paths" doc/locks.txt
	gives list_files '{"path": "/branch"}' "$paths" '/branch/master /branch/stable-1.0'
	gives list_files '{"path": "/tag/"}' .total 4
	gives list_files '{"path": "/commit", "limit": 1}' '.entries[] | [.path, .date, .subject]' \
		"[\"/commit/$(sha master | cut -c 1-12)\",\"2020-01-04\",\"Repeat\"]"
	refuses list_files '{"path": "dock"}' 'does not exist'
}
check 'list_files' listing
