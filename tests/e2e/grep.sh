#!/bin/sh
# The grep tool prints what bash, GNU grep and coreutils print in a checkout.
# shellcheck disable=SC2016 # the lines are for another shell
. "$(dirname "$0")/../lib.sh"

"$root/data/sample/make" sample
git clone -q sample/repo.git work
cd work
git branch -q release-1.0 origin/release-1.0
mkdir -p odd/deep odd.d .hidden
printf 'one\r\ntwo words\r\n' >odd/crlf.txt
printf 'no newline at the end' >odd/open.txt
printf 'caf\351 one\nné Été ДОМ 日本\n\n\tone_two one-two\n' >odd/bytes.txt
printf 'one\0two\n' >odd/binary.dat
printf 'one\n' | tee 'odd/with space.txt' odd/deep/x.c odd.d/y.c >.hidden/z.c
: >odd/empty.txt
ln -s ../README odd/link
ln -s nowhere odd/dangling
printf '%s\n' '10 b:2K' '9 B:1M' ' 9 a:512' '-3 c:' '1.50 a:2k' '1.5 A:-1K' \
	'x y:z:w' '' '9 B:1M' '9 b:1m' '007  d:0' >table
seq 40 >numbers
git add -A
git -c user.name=T -c user.email=t@example.org commit -qm 'Add odd files'
cd ..
annals-index --quiet history build --git-dir work
mkdir tree
git -C work archive HEAD | tar -x -C tree

call_grep() {
	annals call grep "$(jq -n --arg command "$1" '{$command}')"
}

# compare FILTER: each line of standard input gives the same in both. Annals
# skips binary files, and shows lines that are not UTF-8.
compare() {
	while IFS= read -r line; do
		(env -C tree LC_ALL=C.UTF-8 bash -c '
			grep() {
				case " $* " in
				*" odd/b"*) command grep -a "$@" ;;
				*) command grep -I "$@" ;;
				esac
			}
			'"$line" || true) </dev/null 2>errors | "$1" >want
		annals grep --command "$line" </dev/null 2>notes | "$1" >got
		sed 's/^bash: line [0-9]*: //' errors | "$1" >>want
		sed 's/^note: //' notes | "$1" >>got
		diff -a -u want got || fail "differs: $line"
	done
}

patterns() {
	compare cat <<'EOF'
grep -n 'larder_\(put\|get\)(' src/*.[ch]
grep -nE 'slot->(key|value) = ' src/store.c
grep -F -e 'slots[i]' -e '*key' src/*.c
grep -P '(?<=larder_)p\w+' -o src/store.c
grep -oP 'define \K\w+' src/store.c
grep -oE 'l|la|lar(der)?' README
grep -ow 'larder\|key' src/larder.h
grep -wi LARDER README src/hash.c
grep -x '}' -c src/*.c
grep -c '' odd/empty.txt odd/open.txt odd/crlf.txt
grep '\<\(.\)[a-z]*\1\>' -o README src/store.c
grep -i 'été\|дом' odd/bytes.txt
grep -o '\w\+' odd/bytes.txt
grep -o '[[:upper:]][[:alpha:]]*' odd/bytes.txt
grep -w one odd/bytes.txt odd/crlf.txt
grep 'caf.' odd/bytes.txt
grep 'one$' odd/crlf.txt
grep $'hash\nclock' src/larder.h
grep -E '^[0-9]{2}$' -vc numbers
grep -oiP '(*UCP)\bÉT\w' odd/bytes.txt
grep -c -e $'\cI' -e $'e\cm' -e $'\c?\c\\' odd/bytes.txt odd/crlf.txt
EOF
}
check 'patterns mean what they do to grep' patterns

output() {
	compare cat <<'EOF'
grep -n -A1 -B2 '^[12]5' numbers
grep -2 --group-separator=== 0 numbers table
grep -C1 --no-group-separator 0 numbers
grep -A0 '[25]' numbers
grep -m2 -A3 -n 1 numbers
grep -m1 -A12 -n 1 numbers
grep -m0 1 numbers
grep -cm3 1 numbers table
grep -v -C1 -n '[0-8]$' numbers
grep -vo -C1 -n '[0-8]$' numbers
grep -o -C1 -n 5 numbers
grep -l one odd/*.txt
grep -L end odd/[ceow]*.txt
grep -lc end odd/open.txt README
grep -lZ hash src/*
grep -nZ hash_key src/*
grep -Hn end odd/open.txt
grep -h include src/*.c
grep --line-n --ignore-case --no-ignore-case --reg=Larder README
grep README -e keeps --color=never -n
grep -- -3 table
grep keeps odd/link
grep -c keeps odd/dangling missing src README/ README
grep -s keeps missing README
grep -d skip -L keeps *
EOF
}
check 'output has the form of grep' output

recursion() {
	compare sort <<'EOF'
grep -rn larder_remove
grep -rl one .
grep -rc words odd/deep/ odd.d src//
grep -rL two --exclude='b*' odd
grep -R keeps --exclude=dangling odd
grep -r hash --include='*.h'
grep -rl . --include=*.{c,h} --exclude=store.c
grep -rl . --exclude='*.c' --include=hash.c src
grep -rl . --exclude-dir=odd --exclude-dir='.h*/'
grep -rl . --exclude-dir=deep odd/deep odd.d
grep --include='*.h' -l . src/*
grep -r hash src/hash.c
grep -d recurse -vl one odd/deep src
cd src && grep -r clock_seconds
cd odd/deep && grep -rn hash_key ../../src
EOF
	git -C work grep -lI -e one >want
	annals grep -rl one >got
	diff -u want got
}
check 'folders are walked in the order of the tree' recursion

shell() {
	compare cat <<'EOF'
grep "\"larder.h\"" src/{hash,clock}.c # why
grep two\ words odd/crlf.txt
grep $'\tone\x5f' odd/bytes.txt
grep -x -e{08..10} -e{30..20..5} numbers
grep one odd/with*
grep -l one */*.c .h*/* */*/?.c
grep -c "e$" README
grep one nothing*.c
grep one missing 2>/dev/null
grep keeps missing README 2>&1 | cat -n
grep -q keeps README || echo no
grep -q nothing README || echo no such  "line"
grep keeps README missing >/dev/null || echo -n failed
grep . README | grep nothing || echo none
grep nothing README | head || echo none
grep nothing README || true
cd missing && grep x || echo stayed
EOF
}
check 'words are read as bash reads them' shell

stages() {
	compare cat <<'EOF'
grep . numbers | head
grep . numbers | head -3 | tail -n 1
grep . numbers | head -n -37
grep . numbers | head -c 5 | cat -n
grep . numbers | head -c -100
grep . numbers | head -n0
grep . numbers | tail -2
grep . numbers | tail -n +39
grep . numbers | tail +39
grep . numbers | tail -c 4
grep . numbers | tail -c +105
grep . README | wc
grep . README | wc -l
grep '' odd/bytes.txt | wc -lwmcL
grep nothing README | wc -lc
grep '' table | sort
grep '' table | sort -rn
grep '' table | sort -nu
grep '' table | sort -fs
grep '' table | sort -bu
grep '' table | sort -k2
grep '' table | sort -k2b,2 -k1,1nr
grep '' table | sort -r -k1.2,2.2
grep '' table | sort -t: -k2,2h
grep '' table | sort -t: -k3 -k1,1f -s
grep -oh 'larder_[a-z]*' src/* | sort | uniq -c | sort -rn | head -4
grep '' table | uniq -i -c
grep '' table | uniq -d -w1
grep '' table | uniq -u -f1 -s2 -w1
grep '' table | cut -d: -f2
grep '' table | cut -s -d: -f3,-1
grep '' table | cut -d' ' --complement -f2
grep '' odd/bytes.txt | cut -c2-3,5-
grep . numbers | grep -n -B1 -A1 -m2 5
grep . numbers | grep -vc 1
grep . numbers | grep -H -o 9
grep . numbers | grep -l 1
EOF
}
check 'stages equal coreutils' stages

other_trees() {
	git -C work grep -n Slot v1.0.0 -- src/table.c |
		sed 's|^v1.0.0:|/tag/v1.0.0/|' >want
	annals grep -rn Slot /tag/v1.0.0/src >got
	diff -u want got
	same '/branch/release-1.0/src/table.c' \
		"$(annals grep 'grep -l tombstone /branch/rel*0/src/*.c')"
	same 'src/table.c' "$(annals grep -rl Slot --version v1.0.0)"
	same 0 "$(annals grep 'cd /commit/main~1/src && grep -c odd hash.c')"
	same /home/me/work/src/hash.c "$(annals grep -l hash /home/me/work/src/hash.c)"
	same 1 "$(annals grep 'grep -c keeps $HOME/code/README')"
}
check 'operands may name other trees' other_trees

history() {
	added=$(git -C work log --reverse --format=%H -S'n < 8' | sed -n 1p | cut -c 1-12)
	same "/commit/$added/src/hash.c:7:    for (int n = 0; n < 8 && *key; n++)" \
		"$(annals grep -n 'n < 8' /history/src)"
	same "/commit/$added/src/hash.c" \
		"$(annals grep 'grep -l "n < 8" /history/v1.0.0..main/src/*.c')"
	same '' "$(annals grep 'n < 8' /history/v1.0.1)"
	same '' "$(annals grep 'n < 8' /history --exclude=hash.c)"
	same 'grep: /history/nope: No such file or directory' \
		"$(call_grep 'grep x /history/nope')"
	fails 1 'do not work under /history' annals grep -v x /history
	fails 1 'together with /history' annals grep x /history src
}
check '/history prints a line under the commit that added it' history

for_agents() {
	call_grep 'grep -c keeps missing README' >got
	printf '%s\n' README:1 'grep: missing: No such file or directory' >want
	diff -u want got
	call_grep 'grep -rn . {,}{,}{,}{,}{,}{,}{,}{,}{,}.' >got
	[ "$(wc -c <got)" -le 1048576 ]
	tail -n 1 got | grep -q '^grep: output cut at the limit of 1 MiB'
}
check 'errors follow the output, and a cut says so' for_agents

colors() {
	annals grep --color=always -Hn keeps README >got
	printf '\033[35mREADME\033[m\033[36m:\033[m\033[32m1\033[m\033[36m:\033[m%s\n' \
		"$(printf 'Larder \033[1;31mkeeps\033[m strings by name, in memory.')" >want
	diff -u want got
}
check 'a person gets colours' colors

refused() {
	while IFS='~' read -r line problem; do
		fails 1 "$problem" call_grep "$line"
	done <<'EOF'
egrep x~Use grep -E
rg x~program "rg" is not supported
grep -r x | xargs rm~stage "xargs" is not supported
grep "$(id)"~command substitution
grep `id`~command substitution
grep $USER~variable $USER
(grep x)~subshell
grep x &~background
grep x <<END~here-document
grep x >file~anything but /dev/null
grep x; grep y~second pipeline
grep x || id~not supported after ||
grep x |~command is missing
grep 'x~never closed
grep~pattern is missing
grep -f file~option "-f" is not supported
grep --exclude-from=x y~not supported
grep --no x~ambiguous
grep -A many x~invalid context "many"
grep -EF x~conflict
grep 'a\(' README~Unmatched ( or \(
grep x ../etc/passwd~leads out of the tree
grep x /tag/v9/README~no tag "v9"
grep x | head README~Only the first grep takes files
grep x | sort -k0~invalid key
grep x | cut -f0~invalid list
grep x {1..20000}~limit of 10000 words
grep x|cat|cat|cat|cat|cat|cat|cat|cat|cat|cat|cat|cat|cat|cat|cat|cat~limit of 16 commands
grep -P '(.+)+\1{9}$' README~backtracks past the limit
EOF
	fails 1 'limit of 8 KiB' call_grep "grep $(printf '%9000s' x)"
	fails 1 'limit of 4 Mi' call_grep "grep $(printf '%05000d' 0){1..999}"
	fails 1 'time budget of 1 ms' annals grep --budget-ms 1 'grep -rc . {1..9000}/..'
}
check 'what is not supported is refused with its reason' refused
