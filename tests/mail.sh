# shellcheck shell=sh
# Invented mail, and the places where it is kept. Source it after lib.sh.

# message ID DAY [PARENT]: ID@example.org, sent on DAY (2024-06-01).
message() {
	printf 'From: ann@example.org (Ann Reed)\nSubject: About %s\n' "$1"
	printf 'Date: %s 12:00:00 +0000\nMessage-ID: <%s@example.org>\n' "$2" "$1"
	[ $# -lt 3 ] || printf 'In-Reply-To: <%s@example.org>\n' "$3"
	printf '\nThe text of %s.\n' "$1"
}

# mbox_entry ID DAY [PARENT]
mbox_entry() {
	echo "From ann@example.org $(date -d "$2" '+%a %b %e 12:00:00 %Y')"
	message "$@"
	echo
}

# inbox_commit REPOSITORY PATH: commits standard input as public-inbox does. In
# v2 a tree has the one file "m" or "d"; in v1 the files add up.
inbox_commit() {
	[ -d "$1" ] || git init -q --bare -b master "$1"
	inbox_blob=$(git -C "$1" hash-object -w --stdin)
	case $2 in m | d) rm -f "$1/index" ;; esac
	git -C "$1" update-index --add --cacheinfo "100644,$inbox_blob,$2"
	inbox_commit_index "$1"
}

inbox_commit_index() {
	inbox_parent=$(git -C "$1" rev-parse -q --verify master || true)
	git -C "$1" update-ref refs/heads/master "$(git -C "$1" commit-tree -m mail \
		${inbox_parent:+-p "$inbox_parent"} "$(git -C "$1" write-tree)")"
}

# stored LIST: the IDs of its messages, in order and without their host.
stored() {
	sql "SELECT string_agg(split_part(message_id, '@', 1), ' ' ORDER BY message_id)
	       FROM messages WHERE '$1' = ANY (lists)"
}
