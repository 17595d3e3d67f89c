#!/bin/sh
# A floor under the accuracy of "link", on an invented project whose true links are
# known. tests/known_links.py explains each kind of commit.
. "$(dirname "$0")/../lib.sh"

"$root/tests/known_links.py" 1
annals-index -q history build --git-dir repo.git
annals-index -q mail import --list dev list.mbox
annals-index -q link
sql "SELECT sha || ' ' || message_id FROM commit_patches WHERE rank = 1" >found

# at_least PERCENT LINKS AMONG: that share of the lines of one file is in the other.
at_least() {
	total=$(wc -l <"$2")
	hits=$(grep -cxFf "$3" "$2")
	[ $((100 * hits)) -ge $(($1 * total)) ] || fail "only $hits of $total"
}

# recalls KIND PERCENT
recalls() {
	sed -n "s/^$1 //p" truth >wanted
	at_least "$2" wanted found
}

# Each floor is just under what is measured. Raise it when the linker gets better.
while read -r kind floor; do
	check "recall of $kind patches is at least $floor%" recalls "$kind" "$floor"
done <<'END'
applied 98
rerolled 98
overtaken 98
edited 97
retitled 95
squashed 98
duplicated 95
END

cut -d ' ' -f 2- truth >true_links
check 'precision is at least 97%' at_least 97 found true_links

# These came from no patch, though some resemble one that never landed, or one for
# another project.
spares_originals() {
	git -C repo.git rev-list main >commits
	cut -d ' ' -f 1 true_links | grep -vxFf - commits >originals
	cut -d ' ' -f 1 found | grep -vxFf - commits >unlinked
	at_least "$1" originals unlinked
}
check 'at least 91% of the commits without a patch have no link' spares_originals 91
