#!/bin/sh
# Every spelling of a revision and of a path, in both profiles. The tools and
# code_addr() must agree with each other, and with git.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/repo.sh"

step() {
	put src/backend/stamp "$1"
	commit "$1"
}

# release_line BRANCH TAG...
release_line() {
	step "Before $1"
	switch -c "$1"
	shift
	for tag; do
		step "Stamp $tag"
		git tag "$tag"
	done
	step 'After the last release'
	switch master
}

# spellings: each line of standard input is "SPELLING|GIT'S SPELLING".
spellings() {
	cat >table
	cut -d '|' -f 2 table | sed 's/$/^{commit}/' | xargs git rev-parse >shas
	cut -d '|' -f 1 table >given
	paste given shas >want

	start_stdio
	sed 's/.*/list_files {"version": "&"}/' given | ask_all >results
	stop_stdio
	jq -r '.sha // .error' results | paste given - | diff -u want -
	reader_sql "$(sed "s/.*/SELECT sha FROM code_commits WHERE addr = code_addr('&');/" given)" |
		paste given - | diff -u want -
}

# unknown SPELLING TEXT
unknown() {
	refuses list_files "{\"version\": \"$1\"}" "$2"
	has err "$1"
	fails 1 ERROR reader_sql "SELECT code_addr('$1')"
}

new_repo postgres
put src/include/postgres.h '/* the sign of the profile */'
put Makefile 'top'
put src/backend/Makefile 'backend'
commit 'Begin'
release_line REL6_5_PATCHES REL6_5
release_line REL9_5_STABLE REL9_5_0
release_line REL9_6_STABLE REL9_6_0 REL9_6_9 REL9_6_24
release_line REL_10_STABLE REL_10_0
release_line REL_18_STABLE REL_18_BETA1 REL_18_0 REL_18_3
step 'Newest'
build

postgres_spellings() {
	same postgresql "$(reader_sql 'SELECT profile FROM code_history')"
	full=$(sha REL_10_0)
	spellings <<-EOF
		|REL_18_STABLE
		master|master
		MASTER|master
		HEAD|master
		 rel_18_stable |REL_18_STABLE
		rel_18_3|REL_18_3
		REL_18_BETA1|REL_18_BETA1
		18|REL_18_STABLE
		v18|REL_18_STABLE
		PG18|REL_18_STABLE
		postgres18|REL_18_STABLE
		PostgreSQL18|REL_18_STABLE
		19|master
		10|REL_10_STABLE
		9.5|REL9_5_STABLE
		9.6|REL9_6_STABLE
		9|REL9_6_STABLE
		6.5|REL6_5_PATCHES
		18.0|REL_18_0
		18.3|REL_18_3
		v9.6.24|REL9_6_24
		$full|$full
		$(echo "$full" | cut -c 1-7 | tr a-f A-F)|$full
		$full~2|$full~2
		master~3|master~3
		master~|master~
		master~0|master
		master^|master^
		master^0|master
		18^^~2|REL_18_STABLE~4
		~1|REL_18_STABLE~1
		master@2020-01-02|master~5
		master@2020/01/04|master~5
		master@2020-01-05|master~4
		master@2020-01-05~1|master~5
		master@2020-01-05T11:59:59Z|master~5
		master@2020-01-05T12:00:00Z|master~4
		master@2020-01-05T13:00:00+02:00|master~5
		9.6@2020-01-10|REL9_6_9
		@2099-01-01|REL_18_STABLE
		master@yesterday|master
		master@7d~1|master~1
	EOF
}
check "PostgreSQL's spellings" postgres_spellings

heads() {
	head='[.repo, .version, .ref]'
	gives list_files '{}' "$head" '["postgres","18","REL_18_STABLE"]'
	gives list_files '{"version": "19"}' "$head" '["postgres","master","master"]'
	gives list_files '{"version": "9.6.9"}' "$head" '["postgres","9.6","REL9_6_9"]'
	gives list_files '{"version": "9.6.9~"}' "$head" '["postgres","9.6","REL9_6_STABLE"]'
	same 'REL_18_0:18.0 REL_18_3:18.3 REL_18_BETA1: REL_18_STABLE:18' \
		"$(reader_sql "SELECT string_agg(concat(name, ':', version), ' ' ORDER BY name COLLATE \"C\")
				 FROM code_refs WHERE name ~ '18'")"
}
check 'answers name the version and the ref' heads

bad_revisions() {
	unknown mastre 'Did you mean "master"?'
	unknown 20 'no such branch, tag or commit'
	unknown 18.4 'no such branch, tag or commit'
	unknown "$(sha master | cut -c 1-6)" '7 or more digits'
	unknown 0000000 'no such branch, tag or commit'
	unknown master~99 'no such ancestor'
	unknown master~99999999999999999999 'no such ancestor'
	unknown master^2 'no such ancestor'
	unknown master~x 'only a number'
	unknown master@2019-12-31 'begins after that date'
	unknown master@2020-13-45 'date'
	unknown 10..18 'it is a range'
	refuses search_commits '{"range": "10...18"}' 'three dots'
	refuses search_commits '{"range": "nonesuch..18"}' '"nonesuch"'
}
check 'a bad revision is named, with a hint' bad_revisions

ranges() {
	while read -r range revisions; do
		# shellcheck disable=SC2086 # several words
		gives search_commits "{\"range\": \"$range\", \"limit\": 200}" '.commits[].sha' \
			"$(git rev-list $revisions)"
	done <<-EOF
		9.6 REL9_6_STABLE
		9.6.0..9.6.24 REL9_6_0..REL9_6_24
		10..master REL_10_STABLE..master
		18.0.. REL_18_0..REL_18_STABLE
		master~2..master@2099-01-01 master~2..master
		master..master master..master
		all --all
	EOF
}
check 'ranges' ranges

# stamp_at PATH WANT
stamp_at() {
	same "$2" "$(annals read-file "$1")"
}

paths() {
	stamp_at ./src//backend/./stamp 'After the last release'
	stamp_at /branch/master/src/backend/stamp Newest
	stamp_at /tag/rel9_6_9/src/backend/stamp 'Stamp REL9_6_9'
	stamp_at /commit/18.3~/src/backend/stamp 'Stamp REL_18_0'
	stamp_at "/commit/$(sha REL6_5)/src/backend/stamp" 'Stamp REL6_5'
	stamp_at /src/backend/Makefile backend
	stamp_at /home/me/src/postgres/src/backend/Makefile backend
	stamp_at /home/me/src/postgres/Makefile top
	gives search '{"query": "Stamp", "paths": "/tag/REL_18_0/src/*/st*"}' '.lines[].text' 'Stamp REL_18_0'
	gives search '{"query": "", "paths": "/home/me/pg/src/*/Make*"}' '.lines[].text' backend
}
check 'paths, in other trees and in checkouts' paths

bad_paths() {
	refuses read_file '{"path": "backend/stamp"}' 'Did you mean "src/backend/stamp"?'
	refuses read_file '{"path": "src"}' 'is a folder'
	refuses read_file '{"path": "/branch/REL_18_3/Makefile"}' 'there is no branch "REL_18_3"'
	refuses read_file '{"path": "/tag/master/Makefile"}' 'there is no tag "master"'
	refuses read_file '{"path": "/home/me/pg/src/backend/newer/Makefile"}' \
		'"src/backend/newer/Makefile" does not exist'
	refuses search '{"query": "x", "paths": "nowhere"}' '"nowhere" does not exist in REL_18_STABLE'
	refuses search '{"query": "x", "paths": ["/branch/master/src", "src"]}' 'different trees'
	refuses search_commits '{"paths": "nowhere"}' 'does not exist in any commit'
	for tool in read_file blame line_history list_files; do
		refuses $tool '{"path": "src/../../etc/passwd"}' '".." is not allowed'
	done
	refuses search '{"query": "x", "paths": "/tag/REL_18_3/.."}' '".." is not allowed'
	refuses search_commits '{"paths": "../x"}' '".." is not allowed'
	refuses get_commit '{"commit": "master", "paths": "../x"}' '".." is not allowed'
	refuses diff_revisions '{"from": "10", "to": "18", "paths": "../x"}' '".." is not allowed'
}
check 'a bad path is named, with a hint' bad_paths

cd ..
new_repo generic
step 'Begin'
release_line release/2.x v2.0.0-rc1 v2.0.0 v2.0.1
release_line maint-2.39 v2.39.0 tool-2.40
git branch both master~
git tag both master
git branch Mixed master
git tag mixed master~
git branch me@work master~2
git branch topic/src master~
merge release/2.x
put src/backend/stamp 'Merged'
commit 'Merge'
build

generic_spellings() {
	same generic "$(reader_sql 'SELECT profile FROM code_history')"
	spellings <<-EOF
		|master
		release/2.x|release/2.x
		v2.0.0-RC1|v2.0.0-rc1
		2.0.1|v2.0.1
		v2.0|v2.0.0
		2.39|maint-2.39
		2.39.0|v2.39.0
		v2.40|tool-2.40
		both|heads/both
		Mixed|heads/Mixed
		mixed|tags/mixed
		MIXED|heads/Mixed
		me@work|me@work
		me@work@2020-01-01|me@work
		master^2|release/2.x
		master^2~1^|release/2.x~2
		master@2020-01-05|v2.0.1
		master@2020-01-09|master^
	EOF
	unknown 3 'no such branch, tag or commit'
	unknown pg2.39 'no such branch, tag or commit'
	stamp_at /branch/release/2.x/src/backend/stamp 'After the last release'
	stamp_at /branch/topic/src/src/backend/stamp 'Before release/2.x'
	stamp_at /tag/both/src/backend/stamp 'Before maint-2.39'
}
check 'the generic spellings' generic_spellings

ambiguous() {
	sql "UPDATE history_commit SET sha = 'abcdef0' || substr(sha, 8) WHERE id <= 2"
	unknown abcdef0 'it matches 2 commits'
}
check 'a SHA that two commits begin with is refused' ambiguous

# Merges of merges, made on just four days, so that most commits share a time
# with others. Some are older than their parents.
cd ..
new_repo ties
python3 - <<-'EOF' | git fast-import --quiet
	import random
	random.seed(1)
	for n in range(1, 61):
	    day = min(n // 16 + (random.random() < 0.2), 3)
	    print(f"commit refs/heads/b{n}\nmark :{n}")
	    print(f"committer A <a@example.org> {1577880000 + day * 86400} +0000\ndata <<.\n{n}\n.")
	    parents = random.sample(range(max(n - 12, 1), n), min(n - 1, random.randint(1, 3)))
	    for word, parent in zip(["from", "merge", "merge"], parents):
	        print(f"{word} :{parent}")
	    print(f"M 644 inline stamp\ndata <<.\n{n}\n.\n")
EOF
git branch master b60
build

ties() {
	for tip in $(seq -f b%g 30 60); do
		for date in 2020-01-01 2020-01-02 2020-01-03; do
			echo "$tip@$date|$(git rev-list -1 --before="${date}T23:59:59Z" "$tip")"
		done
	done | spellings
}
check 'of commits with one time, R@date is the one that git gives' ties

# Commits of 400, 50, 10 and 3 days ago, of noon yesterday, and of a minute ago.
ages() {
	new_database
	git init -q -b main ../recent
	cd ../recent
	for age in '400 days ago' '50 days ago' '10 days ago' '3 days ago' 'yesterday 12:00' '1 minute ago'; do
		GIT_COMMITTER_DATE=$(date -u -d "$age" +%s) git -c user.name=Ann -c user.email=ann@example.org \
			commit -q --allow-empty -m "$age"
	done
	annals-index -q history build --git-dir .
	while IFS='|' read -r spelling want; do
		gives get_commit "{\"commit\": \"main@$spelling\"}" .subject "$want"
		same "$want" "$(reader_sql "SELECT subject FROM code_commits WHERE addr = code_addr('main@$spelling')")"
		gives search_commits "{\"until\": \"$spelling\"}" '.commits[0].subject' "$want"
	done <<-EOF
		now|1 minute ago
		Today|1 minute ago
		30s|1 minute ago
		15min|yesterday 12:00
		60h|3 days ago
		7d|10 days ago
		2w|50 days ago
		1mo|50 days ago
		2.months.ago|400 days ago
		1 Year ago|400 days ago
	EOF
	gives search_commits '{"since": "yesterday"}' '[.commits[].subject]' '["1 minute ago","yesterday 12:00"]'
	gives search_commits '{"since": "1y", "until": "2y"}' '.notes[0] | contains("not before until")' true
	fails 1 'minutes or months' annals get-commit main@3m
	fails 1 'minutes or months' reader_sql "SELECT code_addr('main@3m')"
	fails 1 'since: "last week" is not a date' annals search-commits --since 'last week'
}
check 'times may be ages, in revisions, arguments and SQL alike' ages
