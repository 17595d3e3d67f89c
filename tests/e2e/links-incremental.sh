#!/bin/sh
# After any change, "link" leaves what "link --full" does, and touches little.
# For a longer search: ANNALS_TEST_SEEDS="$(seq 50)" sh tests/e2e/links-incremental.sh
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/posts.sh
. "$root/tests/posts.sh"

steps=12

# All that a run stores, its own bookkeeping too.
stored() {
	sql "$(for table in patch_links series_members series_postings followup_links \
		patch_fate_periods thread_fate_periods review_comments review_tags \
		post_replies series_state_periods version_paths stale_series \
		link_pairs patch_evidence posts post_keys counts; do
		echo "SELECT '$table', t::text FROM $table t ORDER BY 2;"
	done)"
}

# The stored fates of threads are those that their patches give, at every time.
fates_agree() {
	same t "$(sql "SELECT bool_and(
		ARRAY(SELECT (thread_id, fate) FROM thread_fates(at) ORDER BY 1) =
		ARRAY(WITH s AS MATERIALIZED (SELECT * FROM series_fates(at))
		      SELECT (thread_id, joint_fate(array_agg(CASE
				WHEN p.fate <> 'not_landed' THEN p.fate
				WHEN series_id = first THEN s.fate END)))
			FROM (SELECT f.*, first_value(series_id) OVER (PARTITION BY thread_id
					ORDER BY sent_at, patch_id) AS first
				FROM patch_fates(at) f
				WHERE patch_id IN (SELECT patch_id FROM thread_patches(f.thread_id))) p
			JOIN s USING (series_id) GROUP BY thread_id ORDER BY 1))
		FROM ((SELECT began + shift FROM thread_fate_periods,
			unnest('{0,1}'::interval[]) shift ORDER BY md5(began::text) LIMIT 12)
		      UNION SELECT 'infinity') times(at)")"
}

fates_name_no_lost_commit() {
	same 0 "$(sql 'SELECT count(*) FROM patch_fates(), unnest(commits) sha
		WHERE sha NOT IN (SELECT c.sha FROM code_commits c)')"
}

# move BRANCH BEHIND: leaves the followed clone's branch that far behind.
move() {
	git -C followed.git update-ref "refs/heads/$1" "$(git -C repo.git rev-parse "$1~$2")"
}

# some_patch STEP: a Message-ID that the step decides.
some_patch() {
	sql "SELECT message_id FROM series_patches ORDER BY md5(message_id || $1) LIMIT 1"
}

# A correction may be refused, as when two posts are in one series already.
correct_something() {
	post=$(sql "SELECT message_id FROM series_patches WHERE version > $(($1 % 2))
		ORDER BY md5($1 || message_id) LIMIT 1")
	case $1 in
	2) set -- set "$post" deferred ;;
	3 | 9) set -- part "$post" ;;
	4 | 7) set -- join "$post" "$(some_patch "$1")" ;;
	5) set -- join "$post" --commit main~1 ;;
	8)
		link=$(sql "SELECT message_id || ' ' || sha FROM commit_patches ORDER BY md5(sha), rank LIMIT 1")
		set -- part "${link% *}" --commit "${link#* }"
		;;
	*) return ;;
	esac
	annals-index -q series "$@" || true
}

change_something() {
	case $1 in
	2 | 4 | 8 | 11)
		move main $((12 - $1))
		move stable $(($1 < 8))
		annals-index -q history sync
		;;
	6)
		move main 14
		move stable 2
		annals-index -q history sync
		fates_name_no_lost_commit
		;;
	3 | 5 | 9) annals-index -q mail forget "$(some_patch "$1")" >/dev/null ;;
	7)
		echo 'Ann Reed <ann@people.example.org> <cy@people.example.org>' >mailmap
		annals-index -q mail mailmap mailmap
		;;
	10) annals-index -q mail reparse ;;
	12)
		annals-index -q history install
		fates_name_no_lost_commit
		;;
	esac
}

equals_full_run() {
	mkdir "$1"
	cd "$1"
	new_database
	"$root/tests/tangle.py" "$1" $steps
	git clone -q --mirror repo.git followed.git
	move main 13
	move stable 2
	annals-index -q history build --git-dir followed.git
	# A staged build keeps the syncs from compacting, after which all is read anew.
	annals-index -q history build --git-dir followed.git --stage
	annals-index -q mail import --list dev 1.mbox
	annals-index -q link
	for step in $(seq 2 $steps); do
		echo "step $step"
		annals-index -q mail import --list dev "$step.mbox"
		change_something "$step"
		fates_agree
		annals-index -q link
		correct_something "$step"
		stored >got
		annals-index -q link --full
		stored >want
		diff -u want got
	done
	fates_agree
	annals-index status --json >got
	json_is got '.links | [.commits, .series, .review_comments, .patches_waiting] | join("|")' \
		"$(sql 'SELECT (SELECT count(DISTINCT sha) FROM commit_patches),
			(SELECT count(DISTINCT series_id) FROM series_versions), count(*), 0 FROM review_comments')"
	has want 'patch_links|'
	has want 'series_state_periods|'
	annals-index series list >got
	has got follows
	has got 'did not become'
}
for seed in ${ANNALS_TEST_SEEDS:-1}; do
	check "each step of tangle $seed links as a full run does" equals_full_run "$seed"
done

# The rows that the last transaction to write a table wrote.
written() {
	sql "SELECT count(*) FROM $1 WHERE age(xmin) = (SELECT min(age(xmin)) FROM $1)"
}

leaves_the_rest() {
	"$root/tests/tangle.py" 1 1
	annals-index -q history build --git-dir repo.git
	annals-index -q mail import --list dev 1.mbox
	annals-index -q link
	sql 'SELECT DISTINCT xmin::text FROM patch_links' >before
	post lid '1 Jan 2025' Flo '[PATCH] Add a lid' "$(change oven.c down up)" | import
	annals-index status --json >got
	json_is got .links.patches_waiting 1
	annals-index -q link
	same '1 1 1' "$(written series_members) $(written posts) $(written thread_fate_periods)"
	sql 'SELECT DISTINCT xmin::text FROM patch_links' | diff -u before -
}
check 'an unrelated patch rewrites only its own rows' leaves_the_rest

# No mail arrives with the commit, so only "link" can outdate the cached fates.
server_sees_new_fate() {
	export ANNALS_DAEMON=true
	post new '1 Jan 2025' Ed '[PATCH] Add a door' "$(change door.c shut open)" | import
	annals-index -q link
	finds list_threads '{"fate": "landed", "participant": "Ed Reed"}' ''
	git clone -q repo.git work
	echo shut >work/door.c
	for subject in Start 'Add a door'; do
		git -C work add door.c
		GIT_AUTHOR_DATE=2025-01-02T12:00Z GIT_COMMITTER_DATE=2025-01-02T12:00Z git -C work \
			-c user.name='Ed Reed' -c user.email=ed@people.example.org commit -q -m "$subject"
		echo open >work/door.c
	done
	git -C work push -q
	annals-index -q sync
	finds list_threads '{"fate": "landed", "participant": "Ed Reed"}' new
}
check 'a server lists a thread by its new fate' server_sees_new_fate
