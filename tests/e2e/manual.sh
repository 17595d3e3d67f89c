#!/bin/sh
# The man pages, --help, the real flags and completion all agree.
. "$(dirname "$0")/../lib.sh"

pages_are_current() {
	cp -R "$root/man" man
	"$root/scripts/man" man
	diff -ru "$root/man" man || fail 'Run "make man".'
}
check 'the pages say what --help, the tools, the schema and docs/ say' pages_are_current

# section PROGRAM FROM TO: that part of its page, without the escapes.
section() {
	sed -n "/^\.SH $2/,/^\.SH $3/p" "$root/man/$1.1" | sed 's/\\f[BR]//g; s/\\//g'
}

options_are_explained() {
	"$1" --help | sed -n '/^Options:/,$p' | grep -o '^  \(-., \)\?--[][a-z-]*' |
		sed 's/.*--/--/; s/[][]//g' >options
	[ -s options ]
	section "$1" OPTIONS COMMANDS >explained
	while read -r option; do has explained "$option"; done <options
}

# A parser that takes the flag goes on to refuse the word after it.
flags_are_real() {
	section "$1" COMMANDS '' | awk '
		/^\.SS / { command = $0; gsub(/^\.SS |"/, "", command) }
		tagged && /^-/ {
			sub(/,/, "")
			for (i = 1; $i ~ /^-/; i++)
				print command ":" $i ":" ($NF ~ /^-/ ? "" : 1)
		}
		{ tagged = $0 == ".TP" }' | sed 's/\[no-\]/no-/' >flags
	[ "$(wc -l <flags)" -gt 30 ]
	while IFS=: read -r command flag value; do
		# Any word at all is a part of grep's command line.
		[ "$command" != grep ] || continue
		# shellcheck disable=SC2086 # one word or two; a value or none
		"$1" $command "$flag" $value --not-a-flag >out 2>&1 </dev/null || true
		grep -q -e 'unknown option.*--not-a-flag' -e 'invalid --' out ||
			fail "$1 $command $flag: $(cat out)"
	done <flags
}

for program in annals annals-index; do
	check "$program(1) explains every option of --help" options_are_explained $program
	check "$program takes every flag of its page" flags_are_real $program
done

# in_bash LINE: what a tab at its end offers.
in_bash() {
	bash -c '. "$1"
		read -ra COMP_WORDS <<<"$2"
		[[ $2 != *" " ]] || COMP_WORDS+=("")
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
		_annals "${COMP_WORDS[0]}" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
		echo "${COMPREPLY[*]}"' bash "$root/data/completion/annals.bash" "$1"
}

# Completion needs a terminal, so this types at a real zsh, and notes the matches.
in_zsh() {
	zsh -fc 'zmodload zsh/zpty
		zpty shell zsh -fi
		zpty -w shell "source ./zshrc"
		zpty -r shell seen "*READY*"
		zpty -wn shell "$1	"
		zpty -r shell seen "*FINISHED*"
		zpty -d shell' zsh "$1"
	sort -u matches | xargs
}

mkdir functions
cp "$root/data/completion/annals.zsh" functions/_annals
cat >zshrc <<'END'
fpath=($PWD/functions $fpath)
autoload compinit && compinit -uD
: >matches
compadd() {
	local -a found
	[[ -n ${(M)@:#-[ADO]} ]] || { builtin compadd -O found "$@"; print -rl -- $found >>matches; }
	builtin compadd "$@"
}
finish() { print FINISHED; }
comppostfuncs=(finish)
print READY
END

mkdir -p .config/annals/projects
echo "ANNALS_DATABASE_URL=$ANNALS_DATABASE_URL" >.config/annals/projects/tracker.conf

completes() {
	same review-patch "$($1 'annals review-p')"
	same history "$($1 'annals-index hi')"
	same 'run start status stop url' "$($1 'annals-index --quiet db ')"
	same --writer "$($1 'annals-index db url --w')"
	same --no-case-sensitive "$($1 'annals --color never search blame --no-c')"
	same 'identifier regex text' "$($1 'annals search -m ')"
	same always "$($1 'annals --color al')"
	same 'default tracker' "$($1 'annals search --project ')"
	same tracker "$($1 'annals-index project remove t')"
}
check 'bash completes commands, flags and choices' completes in_bash
check 'so does zsh' completes in_zsh
