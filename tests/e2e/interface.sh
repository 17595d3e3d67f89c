#!/bin/sh
# What a release offered to other programs is still there. tests/releases holds
# the record of each.
. "$(dirname "$0")/../lib.sh"

interface() {
	"$root/scripts/interface" "$@"
}

annals-index -q init
interface describe >today

for release in "$root"/tests/releases/*/; do
	check "nothing has gone that $(basename "$release") offered" \
		interface compare "$release/interface.txt" today
done

# Each line holds a sed command that spoils today's interface, and what is said.
notices_each_kind() {
	: >spoiler
	: >want
	while IFS='|' read -r edit report; do
		echo "$edit" >>spoiler
		echo "$report" >>want
	done <<'END'
/^command annals-index mail forget$/d|gone: command annals-index mail forget
/^flag annals search -w$/d|gone: flag annals search -w
/^flag annals search --match regex$/d|gone: flag annals search --match regex
/^operand annals search 1 repeats$/d|gone: operand annals search 1 repeats
/^command annals why$/a command annals why requires operand 1|new demand: command annals why requires operand 1
/^setting ANNALS_WEB /d|gone: setting ANNALS_WEB is bool
/^tool annals-index merge_authors$/d|gone: tool annals-index merge_authors
/^argument annals search.context is /s/integer/string/|gone: argument annals search.context is integer
/^argument annals search.match takes "regex"/d|gone: argument annals search.match takes "regex"
/^argument annals search.context at least /s/0$/1/|narrowed to 1: argument annals search.context at least 0
/^argument annals search.context at most /s/20$/19/|narrowed to 19: argument annals search.context at most 20
/^tool annals why$/a argument annals why requires path|new demand: argument annals why requires path
/^result annals why.path /s/always //|gone: result annals why.path is always string
/^result annals health.ok /s/$/ or null/|gone: result annals health.ok is always boolean
/^metric annals annals_http_responses_total /d|gone: metric annals annals_http_responses_total is counter
END
	sed -f spoiler today >spoilt
	fails 1 gone interface compare today spoilt
	sort -o want want
	sort err | diff -u want -
}
check 'the loss of a command, flag, setting, tool, argument or field is noticed' notices_each_kind

allows_additions() {
	sed '/^argument annals search.context at most /s/20$/21/
		/^argument annals search requires /d
		/^result annals read_file.repo is string/s/ is / is always /
		$a tool annals later
		$a argument annals later is object
		$a argument annals later requires something' today >grown
	interface compare today grown
}
check 'an addition, a wider bound and a dropped demand are no loss' allows_additions

notices_real_losses() {
	mkdir -p source/common/config
	cp -R "$root/schema" source
	grep -v ANNALS_PAGER "$root/common/config/settings.c" >source/common/config/settings.c
	echo '-- A remark.' >>source/schema/003_mail.sql
	sql 'ALTER TABLE threads RENAME subject TO title;
		ALTER FUNCTION code_addr RENAME TO code_address'
	ANNALS_WEB=false interface describe --source source \
		--part settings --part sql --part routes --part migrations >changed
	grep -E '^(setting|column|function|route|migration) ' today >before
	fails 1 'gone: column threads.subject is text' interface compare before changed
	has err 'gone: function code_addr(rev text)'
	has err 'gone: setting ANNALS_PAGER is text'
	has err 'gone: route annals GET /search gives text/html'
	has err 'gone: migration 003_mail.sql has'
	lacks err 002_history
	lacks err /mcp
}
check 'so is a real loss of a setting, column, function or route, and an edited migration' notices_real_losses
