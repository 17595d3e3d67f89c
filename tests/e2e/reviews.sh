#!/bin/sh
# Whose tags count and for which patch, and replies under a mailer's banner.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/posts.sh
. "$root/tests/posts.sh"

# gauge WORD [CONTEXT]: the body of a patch that is particular to WORD.
gauge() {
	change "$1.c" "int $1_in_feet(void);" "int $1_in_metres(struct $1_state *state);" |
		sed "s/unchanged/${2:-unchanged}/"
}

# tag KEY WHO: as that person would write it.
tag() {
	echo "$1: $2 Reed <$2@people.example.org>"
}

day='2 May 2024'
tide='[PATCH] Measure the tide'
wind='Measure the wind'
{
	post tide '1 May 2024' Ann "$tide" "$(gauge tide)"
	post bare "$day" Bob "Re: $tide" 'Acked-by: bob@people.example.org' tide
	post alias "$day" Cy "Re: $tide" 'Acked-by: Cyril <cy+dev@people.example.org>' tide
	post plain "$day" Di "$tide" "$(tag Reviewed-by Di)" tide
	post beside "$day" Ed "Re: $tide" "$(tag Reviewed-by Ed)\n\nSome day:\n\n$(gauge dock)" tide
	post under "$day" Flo "Re: $tide" "With that fixed,\n\n$(tag Tested-by Flo)" tide beside
	post signed "$day" Gus "Re: $tide" "It overflows.\n\n-- \nGus\n$(tag Reviewed-by Gus)" tide
	post forged "$day" Gus "Re: $tide" "$(tag Acked-by Hal)\nTested-by: hal@people.example.org" tide
	post pasted "$day" Hal "Re: $tide" "Pave it.\n\n$(tag Signed-off-by Hal)\n---\n$(gauge road)" tide
	post banner "$day" Ida "Re: $tide" "Hi Ann,\n\n----- Original Message -----\n> From: Ann
> +int tide_in_metres(struct tide_state *state);\n\nSailors count in fathoms.\n\n- Ida" tide

	post cover '1 Jun 2024' Ann '[PATCH 0/3] Weather gauges' 'Three gauges.'
	post wind '1 Jun 2024' Ann "[PATCH 1/3] $wind" "$(gauge wind)" cover
	post rain '1 Jun 2024' Ann '[PATCH 2/3] Measure the rain' "$(gauge rain)" cover
	post all '2 Jun 2024' Bob 'Re: [PATCH 0/3] Weather gauges' "$(tag Tested-by Bob)" cover
	post lost '2 Jun 2024' Cy 'Re: [PATCH 3/3] Measure the fog' "$(tag Acked-by Cy)" cover fog
	post once '2 Jun 2024' Di "Re: [PATCH 1/3] $wind" "$(tag Acked-by Di)" cover wind
	post copied '2 Jun 2024' Ed "Re: [PATCH 1/3] $wind" "$(tag Acked-by Ed)" cover wind
} | import
annals-index -q link
{
	post cover2 '8 Jun 2024' Ann '[PATCH v2 0/2] Weather gauges' 'Two gauges.'
	post wind2 '8 Jun 2024' Ann "[PATCH v2 1/2] $wind" "$(tag Acked-by Ed)\n---\n$(gauge wind | sed 's/,2 +1,/,2 +7,/')" cover2
	post rain2 '8 Jun 2024' Ann '[PATCH v2 2/2] Measure the rain' "$(gauge rain elsewhere)" cover2
	post anew '9 Jun 2024' Di "Re: [PATCH v2 1/2] $wind" "$(tag Acked-by Di)" cover2 wind2
} | import
annals-index -q link

# tags_of ID WANT [UNTIL]: each as its reply and its name.
tags_of() {
	ask get_patch "{\"message_id\": \"$1@example.org\", \"until\": \"${3:-2025-01-01}\"}" \
		'[.tags[] | "\(.message_id | split("@")[0]) \(.name)"] | sort | join(", ")' "$2"
}

counts_own_tags() {
	tags_of tide 'alias Cyril, bare Bob Reed, beside Ed Reed, plain Di Reed, under Flo Reed'
	json_is answer '[.tags[] | select(.conditional) | .tag]' '["Tested-by"]'
	annals get-patch tide@example.org >out
	has out 'Tested-by: Flo Reed (conditional)'
	same 'Flo Reed' "$(reader_sql 'SELECT name FROM review_tags WHERE conditional')"
}
check 'a tag counts if it names its sender, and says if it is conditional' counts_own_tags

finds_the_patch() {
	tags_of rain 'all Bob Reed'
}
check 'a tag for a part that is not stored does not go to the cover letter' finds_the_patch

carries_over() {
	tags_of wind2 'all Bob Reed, anew Di Reed'
	json_is answer '[.tags[].carried_from]' '["wind@example.org",null]'
	tags_of wind2 'all Bob Reed, once Di Reed' 2024-06-09
	tags_of rain2 ''
}
check 'a tag carries over to a later version only if the patch is unchanged' carries_over

reads_under_banner() {
	ask get_patch '{"message_id": "tide@example.org"}' '[.comments[].comment]' '["Sailors count in fathoms."]'
	ask check_citations '{"citations": [{"message_id": "banner@example.org", "quote": "Sailors count in fathoms"}]}' \
		'[.citations[].ok]' '[true]'
}
check 'a reply under a banner keeps its own words' reads_under_banner
