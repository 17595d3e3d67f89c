#compdef annals annals-index
# It reads the programs' --help, so it always fits the version that is installed.

# _annals_rows HEADINGS COMMAND...: "term<tab>text" for each row of those parts
# of its help.
_annals_rows() {
	"${@[2,-1]}" --help 2>/dev/null | awk -v headings="^($1).*:\$" '
		/^[^ ]/ { inside = $0 ~ headings }
		inside && /^  [^ ]/ {
			sub(/^  /, "")
			if (!sub(/  +/, "\t"))
				$0 = $0 "\t"
			printf "\n%s", $0
		}
		inside && /^   / { sub(/^ +/, " "); printf "%s", $0 }' |
		sed '/^$/d; s/\t /\t/; s/\. .*/./'
}

# _annals_projects PROGRAM: the names of the projects.
_annals_projects() {
	case $1 in
	*-index) $1 project list ;;
	*) $1 list-projects | tail -n +3 ;;
	esac 2>/dev/null | cut -d ' ' -f 1
}

local program=${~words[1]} command= word row term text flag previous=$words[CURRENT-1]
local -a commands flags choices next

# A command has one word or two, and options may stand between them.
commands=(${(f)"$(_annals_rows Commands $program)"})
for word in $words[2,CURRENT-1]; do
	[[ -z ${(M)commands:#$command${word}[[:blank:]]*} ]] || command+="$word "
done

[[ $PREFIX != --*=* ]] || { previous=${PREFIX%%=*} && compset -P 1 '*='; }
for row in ${(f)"$(_annals_rows 'Arguments|Options' $program ${=command})"}; do
	term=${row%%$'\t'*} text=${row#*$'\t'}
	for flag in ${(M)${=term/,/}:#-*}; do
		[[ $flag != $previous || $term != *\|* ]] || choices=(${(s:|:)term##* })
		[[ $flag != --\[no-\]* ]] || flags+=("--no-${flag#*\]}:$text")
		flags+=("${flag/\[no-\]/}:$text")
	done
done

for row in ${(M)commands:#$command*}; do
	term=${${row%%$'\t'*}#$command}
	[[ $term == *' '* ]] && next+=(${term%% *}) || next+=("$term:${row#*$'\t'}")
done

if [[ $PREFIX != -* && ( $previous == --project || $command == 'project remove ' ) ]]; then
	choices=(${(f)"$(_annals_projects $program)"})
fi

if (( $#choices )); then
	_describe value choices
elif [[ $PREFIX == -* ]]; then
	_describe -o option flags
elif (( $#next )); then
	next=(${(u)next})
	_describe command next
else
	_files
fi
