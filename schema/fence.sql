-- The schema annals_until: the tables as they stood at a time. It is the whole
-- search_path of "annals serve --until", so what is not named here cannot be
-- read there. This is no migration: it runs after them, each time, so that its
-- copies follow the originals. common/history/fence.h has the two settings.

CREATE SCHEMA annals_until;
SET LOCAL search_path = annals_until, annals_private;

-- Without the setting it fails, and so does every view.
CREATE FUNCTION fence() RETURNS timestamptz LANGUAGE sql STABLE PARALLEL SAFE
RETURN current_setting('annals.until')::timestamptz;

CREATE FUNCTION branches_then() RETURNS jsonb LANGUAGE sql STABLE PARALLEL SAFE
RETURN current_setting('annals.branches_then')::jsonb;

-- These hold no date. The programs reach them from a commit or a message that
-- is shown, or compare each message's date with the call's "until".
SELECT fence_view(name, 'fence() IS NOT NULL') FROM unnest('{
	history_generation, history_graph, history_tree, history_version, history_block,
	history_removal, history_posting, history_segment, history_lineage_join,
	history_names, history_path, history_file, mail_stamp, message_facts, message_keys,
	word_pages, word_pairs, word_segments, patch_pages, patch_segments,
	thread_successors, counts, embedding_model, commitfest_site}'::text[]) name;

SELECT fence_copy('live_generation', 'as_text', 'rfc3339', 'name_key', 'joint_fate',
		  'counted', 'extract_words', 'addresses_are_shown');

-- Commits.

SELECT fence_view('history_commit',
	$$t.committed_at < fence() AND t.branch IS NOT NULL
	  AND (SELECT branches_then() <> 'null')
	  AND (SELECT branches_then()) ->> t.id::text IS DISTINCT FROM ''$$,
	ARRAY['branch', 'coalesce((SELECT branches_then()) ->> t.id::text, t.branch)']);

CREATE FUNCTION has_commit(generation integer, id integer) RETURNS SETOF boolean
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
	SELECT true FROM history_commit c
	 WHERE c.generation = has_commit.generation AND c.id = has_commit.id OFFSET 0;
END;

SELECT fence_view('history_change', 'EXISTS (SELECT FROM has_commit(t.generation, t.commit))');

-- A group is nothing without its head and one more.
SELECT fence_view('history_backpatch', $$
	EXISTS (SELECT FROM has_commit(t.generation, t.commit))
	AND EXISTS (SELECT FROM has_commit(t.generation, t.head))
	AND EXISTS (SELECT FROM annals_store.history_backpatch b, has_commit(b.generation, b.commit)
		     WHERE b.generation = t.generation AND b.head = t.head AND b.commit <> b.head)$$);

SELECT fence_copy('code_commits', 'code_commit_files');

CREATE VIEW code_history AS
SELECT least(synced_at, fence()) AS synced_at FROM history_generation WHERE state = 'live';

CREATE FUNCTION has_sha(sha text) RETURNS SETOF boolean LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
	SELECT true FROM history_commit c
	 WHERE c.generation = (SELECT live_generation()) AND c.sha = has_sha.sha OFFSET 0;
END;

SELECT fence_view('commit_mentions', 'EXISTS (SELECT FROM has_sha(t.sha))'),
       fence_view('followup_links', 'EXISTS (SELECT FROM has_sha(t.sha))
				     AND EXISTS (SELECT FROM has_sha(t.target_sha))');

-- Mail.

SELECT fence_view('messages', 't.sent_at < fence()');

CREATE FUNCTION has_message(id integer) RETURNS SETOF boolean LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
	SELECT true FROM messages m WHERE m.id = has_message.id OFFSET 0;
END;

SELECT fence_view(name, 'EXISTS (SELECT FROM has_message(t.message_id))')
  FROM unnest('{attachments, message_anchors, citations}'::text[]) name;
SELECT fence_view('patches', 'EXISTS (SELECT FROM has_message(t.message_id))',
		  '{series_version, t.own_version}');
SELECT fence_view(name, 'EXISTS (SELECT FROM has_message(t.message_id))
			 AND EXISTS (SELECT FROM patches WHERE id = t.patch_id OFFSET 0)')
  FROM unnest('{review_comments, given_tags}'::text[]) name;

SELECT fence_view('list_messages', 't.list IN (SELECT list FROM annals_store.list_totals
						WHERE first_at < fence())'),
       fence_view('path_messages',
		  'EXISTS (SELECT FROM unnest(t.message_ids) id, has_message(id))'),
       fence_view('anchor_targets', $$t.not_before < fence()
		  AND (t.kind <> 'commit' OR EXISTS (SELECT FROM has_sha(t.resolved)))$$);

CREATE VIEW threads AS SELECT * FROM annals.threads_until(fence());

-- Today's totals hold for whoever has not written since.
CREATE VIEW authors AS
SELECT id, merged_into, first_seen,
       CASE WHEN last_seen >= fence()
	    THEN (SELECT from_name FROM messages WHERE author_id = a.id GROUP BY 1
		   ORDER BY count(*) DESC, length(from_name) DESC, 1 LIMIT 1)
	    ELSE display_name END AS display_name,
       CASE WHEN last_seen >= fence()
	    THEN (SELECT count(*)::integer FROM messages WHERE author_id = a.id)
	    ELSE message_count END AS message_count,
       (SELECT max(sent_at) FROM messages WHERE author_id = a.id) AS last_seen
  FROM annals.authors a
 WHERE EXISTS (SELECT FROM messages WHERE author_id = coalesce(a.merged_into, a.id) OFFSET 0);

SELECT fence_view('author_names',
	'EXISTS (SELECT FROM messages WHERE author_id = t.author_id AND from_name = t.name OFFSET 0)',
	ARRAY['count', '(SELECT count(*)::integer FROM messages
			  WHERE author_id = t.author_id AND from_name = t.name)']);

-- Series, and what became of them.

SELECT fence_view('corrections', 't.made_at < fence()');
SELECT fence_view('patch_links', $$
	EXISTS (SELECT FROM has_message(t.message)) AND EXISTS (SELECT FROM has_sha(t.sha))
	AND (t.method <> 'corrected'
	     OR EXISTS (SELECT FROM corrections WHERE kind = 'commit' AND value = t.sha))$$);
SELECT fence_view('series_members', 'EXISTS (SELECT FROM has_message(t.message))',
	ARRAY['superseded_at', 'CASE WHEN t.superseded_at < fence() THEN t.superseded_at END']);
SELECT fence_view('series_postings', 'EXISTS (SELECT FROM has_message(t.message))');
SELECT fence_view('version_paths',
		  'EXISTS (SELECT FROM series_postings WHERE id = t.version_id OFFSET 0)'),
       fence_view('post_replies',
		  'EXISTS (SELECT FROM has_message(t.message)) AND EXISTS (SELECT FROM has_message(t.post))',
		  ARRAY['answer', '(SELECT id FROM messages WHERE id = t.answer)']);

-- A stored fate begins at its commit's date, but the commit may have been merged,
-- or a maintainer may have linked it, only after the fence. Then the fates of its
-- series and their threads stand as they did before that date.
CREATE VIEW unsettled AS
WITH hidden AS (
	SELECT sha, committed_at FROM jsonb_each_text(nullif(branches_then(), 'null')), LATERAL (
		SELECT * FROM annals_store.history_commit
		 WHERE generation = live_generation() AND id = key::integer OFFSET 0) c
	 WHERE value = ''
), link AS (
	SELECT sha, committed_at FROM hidden
	UNION ALL
	SELECT target_sha, committed_at FROM hidden JOIN annals_store.followup_links USING (sha)
	 WHERE kind = 'reverts'
	UNION ALL
	SELECT sha, committed_at FROM annals_store.corrections JOIN code_commits ON sha = value
	 WHERE kind = 'commit' AND made_at >= fence()
)
SELECT link.committed_at, l.patch_id, v.series_id,
       unnest(ARRAY(SELECT m.thread_id FROM series_postings sibling
		      JOIN series_members p ON p.version_id = sibling.id
		      JOIN messages m ON m.id = p.message
		     WHERE sibling.series_id = v.series_id)) AS thread_id
  FROM link JOIN annals_store.patch_links l USING (sha)
  JOIN series_members USING (patch_id) JOIN series_postings v ON v.id = version_id;

-- Their dates by id. As a subquery it would be planned again for each use of a
-- view below, which takes longer than the rest of most calls.
CREATE FUNCTION unsettled_dates(key text) RETURNS jsonb LANGUAGE plpgsql STABLE PARALLEL SAFE
SET plan_cache_mode = force_generic_plan AS $$
BEGIN
	RETURN (SELECT jsonb_object_agg(to_jsonb(u) ->> key, committed_at ORDER BY committed_at DESC)
		  FROM unsettled u);
END
$$;

SELECT fence_view(name, 't.began < ' || settled,
		  ARRAY['ended', format($$CASE WHEN t.ended < %s THEN t.ended ELSE 'infinity' END$$, settled)])
  FROM (VALUES ('patch_fate_periods', 'patch_id'), ('thread_fate_periods', 'thread_id'),
	       ('series_state_periods', 'series_id')) periods(name, key),
       format('least(fence(), ((SELECT unsettled_dates(%1$L)) ->> t.%1$I::text)::timestamptz)', key) settled;

SELECT fence_copy('thread_until', 'threads_until', 'anchors', 'commit_patches',
		  'commit_followups', 'code_commit_threads', 'series_patches', 'series_versions',
		  'series_version_parts', 'review_tags', 'patch_fates', 'version_fates',
		  'series_fates', 'thread_patches', 'thread_fates', 'versions_in',
		  'series_corrections', 'series_delegates', 'version_parts', 'version_replies',
		  'patch_tags', 'series_outcome');

-- Extracts. A feature's name and status have functions that take the time.

SELECT fence_view(name, format('t.%s < fence()', since))
  FROM (VALUES ('features', 'as_of'), ('decisions', 'as_of'), ('positions', 'as_of'),
	       ('feature_wordings', 'as_of'), ('feature_threads', 'cited_at'),
	       ('feature_files', 'shown_at'), ('feature_evidence', 'status_at')) dated(name, since);
SELECT fence_copy('feature_status', 'feature_wording', 'extract_texts');

-- The reviewer's tasks that had ended.

SELECT fence_view('reviews', 't.finished_at < fence()');
SELECT fence_view('review_findings', 't.review_id IN (SELECT id FROM reviews)',
	ARRAY['dismissed_at', 'CASE WHEN t.dismissed_at < fence() THEN t.dismissed_at END']);
SELECT fence_copy('version_reviews', 'findings_of');

DO $$
BEGIN
	IF to_regrole('annals_reader') IS NOT NULL THEN
		GRANT USAGE ON SCHEMA annals_until TO annals_reader;
		GRANT SELECT ON ALL TABLES IN SCHEMA annals_until TO annals_reader;
	END IF;
END
$$;
