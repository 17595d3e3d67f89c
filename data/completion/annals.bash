# shellcheck shell=bash
# Completion for annals and annals-index. It reads their --help, so it always
# fits the version that is installed.

# _annals_terms HEADINGS COMMAND...: the first column of those parts of its help.
_annals_terms() {
	local headings=$1
	shift
	"$@" --help 2>/dev/null |
		sed -nE "/^($headings).*:\$/,/^\$/s/^  ([^ ]+( [^ ]+)*).*/\1/p"
}

# _annals_projects PROGRAM: the names of the projects.
_annals_projects() {
	case $1 in
	*-index) "$1" project list ;;
	*) "$1" list-projects | tail -n +3 ;;
	esac 2>/dev/null | cut -d ' ' -f 1
}

_annals() {
	local program=${1/#\~/$HOME} current=$2 previous=$3
	local commands command='' word words terms

	# A command has one word or two, and options may stand between them.
	commands=$(_annals_terms Commands "$program")
	for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		[[ $'\n'${commands//$'\n'/$' \n'}' ' != *$'\n'"$command$word "* ]] ||
			command+="$word "
	done
	# shellcheck disable=SC2086 # one word or two
	terms=$(_annals_terms 'Arguments|Options' "$program" $command)

	# Bash makes three words of --color=always.
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	if [[ $current == -* ]]; then
		words="--help $(sed -nE 's/^(-., )?(--[^ ]*).*/\2/p' <<<"$terms" |
			sed -E 's/--\[no-\](.*)/--\1 --no-\1/')"
	elif [[ $previous == --project || $command == 'project remove ' ]]; then
		words=$(_annals_projects "$program")
	elif [[ $previous == -* ]]; then
		words=$(awk -v flag="$previous" '$NF ~ /\|/ && ($1 == flag "," || $(NF - 1) == flag) {
			gsub(/\|/, " ", $NF); print $NF }' <<<"$terms")
	fi
	[[ -n ${words:-} ]] || words=$(sed -n "s/^$command\([^ ]*\).*/\1/p" <<<"$commands")
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current" | sort -u)
}

complete -o default -F _annals annals annals-index
