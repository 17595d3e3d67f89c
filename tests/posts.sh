# shellcheck shell=sh
# Invented discussions, and what is stored of them. Source it after lib.sh.

# post ID DAY FROM SUBJECT BODY [REFERENCE...]
# An mbox entry for ID@example.org. FROM is a first name or a whole header, and
# BODY has printf's escapes.
post() {
	case $3 in
	*@*) post_from=$3 ;;
	*) post_from="$3 Reed <$3@people.example.org>" ;;
	esac
	printf 'From someone Thu Jan  1 00:00:00 1970\nFrom: %s\n' "$post_from"
	printf 'Date: %s 12:00:00 +0000\nSubject: %s\n' "$2" "$4"
	printf 'Message-ID: <%s@example.org>\n' "$1"
	post_body=$5
	shift 5
	[ $# -eq 0 ] || echo "References:$(printf ' <%s@example.org>' "$@")"
	printf '\n%b\n\n' "$post_body"
}

# change PATH OLD NEW: a diff, as a BODY.
change() {
	printf '%s\\n' "diff --git a/$1 b/$1" "--- a/$1" "+++ b/$1" \
		'@@ -1,2 +1,2 @@' ' int unchanged;' "-$2" "+$3"
}

# import [LIST] <MBOX
import() {
	cat >import.mbox
	annals-index --quiet mail import --list "${1:-dev}" import.mbox
}

# ask TOOL JSON FILTER WANT
ask() {
	annals call "$1" "$2" >answer
	json_is answer "$3" "$4"
}

# finds TOOL JSON WANT: the threads, by their roots' IDs, in order.
finds() {
	ask "$1" "$2" '[.threads[].root_message_id | split("@")[0]] | join(" ")' "$3"
}

# The threads, each as its messages' IDs.
threads() {
	sql "SELECT string_agg(ids, ', ' ORDER BY ids) FROM (
		SELECT string_agg(split_part(message_id, '@', 1), ' ' ORDER BY message_id) ids
		  FROM messages GROUP BY thread_id) t"
}

# All that is derived from the mail, without the ids that its order decides.
derived() {
	sql "SELECT m.message_id, m.references_ids, m.parent_message_id, md5(m.body),
		    t.root_message_id, t.subject, t.started_at, t.last_at,
		    t.message_count, t.participant_count,
		    a.display_name, a.message_count, a.first_seen, a.last_seen,
		    ARRAY(SELECT filename || coalesce(series_version, '')
			    FROM patches p WHERE p.message_id = m.id ORDER BY ord)
	       FROM messages m
	       FULL JOIN threads t ON t.id = m.thread_id
	       FULL JOIN (SELECT * FROM authors WHERE merged_into IS NULL) a
		 ON a.id = m.author_id
	      ORDER BY 1"
}

# The running counts that get_ontology shows are those of the graph's rows.
counts_the_graph() {
	reader_sql 'SELECT label, count(*) FROM graph_vertices GROUP BY 1 UNION ALL
		SELECT type, count(*) FROM graph_edges GROUP BY 1' >rows
	annals call get_ontology >counted
	jq -r '.graph | .vertices[], .edges[] | select(.count != 0) |
		"\(.label // .type)|\(.count)"' counted | sort >counts
	sort rows | diff -u - counts
}
