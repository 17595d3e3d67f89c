-- Extracts: the features, decisions and positions that models find in threads.
--
-- A row remembers what it was submitted for, in its first_* columns and in the
-- messages that it cites. Where it belongs today is derived from those and
-- from the merges in force. So a merge, its undoing, rethreading and forgetting
-- all end in the same step: deriving that again.

CREATE TABLE annals.features (
	id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	slug text NOT NULL UNIQUE,
	name text NOT NULL,
	description text NOT NULL,
	status text NOT NULL DEFAULT 'unknown',
	status_at timestamptz,
	release text,
	release_at timestamptz,
	merged_into integer,
	as_of timestamptz NOT NULL,
	model text,
	session text
);
CREATE INDEX ON annals.features (merged_into) WHERE merged_into IS NOT NULL;

COMMENT ON TABLE annals.features IS 'What was proposed, as a model described it. Leave out the rows that have merged_into.';
COMMENT ON COLUMN annals.features.id IS 'Its key.';
COMMENT ON COLUMN annals.features.slug IS 'A unique name of lower-case words and hyphens.';
COMMENT ON COLUMN annals.features.name IS 'Its name.';
COMMENT ON COLUMN annals.features.description IS 'What it is.';
COMMENT ON COLUMN annals.features.status IS 'proposed, in_progress, committed, reverted, rejected, returned, withdrawn or unknown: see feature_status().';
COMMENT ON COLUMN annals.features.status_at IS 'The date of the evidence that won.';
COMMENT ON COLUMN annals.features.release IS 'The major version that it shipped in, or aims at.';
COMMENT ON COLUMN annals.features.release_at IS 'When the thread that gave the release had its latest message.';
COMMENT ON COLUMN annals.features.merged_into IS 'The feature that this one turned out to be, which has its citations.';
COMMENT ON COLUMN annals.features.as_of IS 'When the earliest message that it cites was sent.';
COMMENT ON COLUMN annals.features.model IS 'The model that wrote it, if the extractor named one.';
COMMENT ON COLUMN annals.features.session IS 'Bookkeeping: the extractor''s label for its run.';

CREATE TABLE annals.feature_evidence (
	feature_id integer NOT NULL REFERENCES annals.features ON DELETE CASCADE,
	thread_id integer NOT NULL,
	message_id integer NOT NULL,
	status text NOT NULL CHECK (status IN ('proposed', 'in_progress',
		'committed', 'reverted', 'rejected', 'returned', 'withdrawn')),
	status_at timestamptz NOT NULL,
	sha text COLLATE "C",
	model text
);
CREATE INDEX ON annals.feature_evidence (feature_id);
CREATE INDEX ON annals.feature_evidence (message_id);

COMMENT ON TABLE annals.feature_evidence IS 'Each status that a thread or a commit showed a feature to have.';
COMMENT ON COLUMN annals.feature_evidence.feature_id IS 'The feature: features.id. It counts for that row''s merged_into, if any.';
COMMENT ON COLUMN annals.feature_evidence.thread_id IS 'The thread: threads.id.';
COMMENT ON COLUMN annals.feature_evidence.message_id IS 'The latest message cited for it, or the post of the patch that landed: messages.id.';
COMMENT ON COLUMN annals.feature_evidence.status IS 'As in features, but never unknown.';
COMMENT ON COLUMN annals.feature_evidence.status_at IS 'When the thread had its latest message, or the commit was made.';
COMMENT ON COLUMN annals.feature_evidence.sha IS 'The commit that applied or reverted the patch. NULL if a model read the status in the thread.';
COMMENT ON COLUMN annals.feature_evidence.model IS 'That model, if the extractor named one.';

-- The one folding rule. The newest evidence wins, and on one date the more
-- advanced status; but once a feature is committed, only another verdict
-- replaces that, not a proposal of more work.
CREATE FUNCTION annals.feature_status(feature integer,
				      until timestamptz DEFAULT 'infinity',
				      thread integer DEFAULT NULL)
RETURNS TABLE (status text, status_at timestamptz)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 1 AS $$
	WITH evidence AS (
		SELECT e.status, e.status_at,
		       e.status NOT IN ('proposed', 'in_progress') AS is_verdict,
		       row_number() OVER (ORDER BY e.status_at DESC, array_position(
			'{reverted,committed,rejected,returned,withdrawn,in_progress,proposed}',
			e.status)) AS age
		  FROM annals.features f
		  JOIN annals.feature_evidence e ON e.feature_id = f.id
		 WHERE (f.id = feature OR f.merged_into = feature)
		   AND e.status_at < until AND e.thread_id = coalesce(thread, e.thread_id)
	)
	SELECT status, status_at FROM (
		SELECT 1, * FROM (SELECT status, status_at FROM evidence
				   WHERE is_verdict ORDER BY age LIMIT 1) verdict
		 WHERE status = 'committed'
		UNION ALL
		SELECT 2, status, status_at FROM evidence WHERE age = 1
		UNION ALL
		SELECT 3, 'unknown', NULL
	) choice (preference)
	ORDER BY preference LIMIT 1
$$;

COMMENT ON FUNCTION annals.feature_status IS 'Folds a feature''s evidence from before a time, of all threads or of one, into one row.';

CREATE TABLE annals.feature_threads (
	feature_id integer REFERENCES annals.features ON DELETE CASCADE,
	thread_id integer,
	status text NOT NULL,
	status_at timestamptz,
	cited_at timestamptz NOT NULL,
	PRIMARY KEY (feature_id, thread_id)
);
CREATE INDEX ON annals.feature_threads (thread_id);

COMMENT ON TABLE annals.feature_threads IS 'The threads that hold a feature''s citations, decisions or positions.';
COMMENT ON COLUMN annals.feature_threads.feature_id IS 'The feature: features.id, with merges followed.';
COMMENT ON COLUMN annals.feature_threads.thread_id IS 'The thread: threads.id.';
COMMENT ON COLUMN annals.feature_threads.status IS 'The status by this thread''s evidence alone.';
COMMENT ON COLUMN annals.feature_threads.status_at IS 'The date of that evidence.';
COMMENT ON COLUMN annals.feature_threads.cited_at IS 'When the earliest message that links them was sent.';

CREATE TABLE annals.feature_files (
	feature_id integer NOT NULL REFERENCES annals.features ON DELETE CASCADE,
	path text NOT NULL,
	thread_id integer NOT NULL,
	shown_at timestamptz NOT NULL
);
CREATE INDEX ON annals.feature_files (feature_id);
CREATE INDEX ON annals.feature_files USING hash (path);

COMMENT ON TABLE annals.feature_files IS 'The files that implement a feature, once for each thread that shows them.';
COMMENT ON COLUMN annals.feature_files.feature_id IS 'The feature: features.id, with merges followed.';
COMMENT ON COLUMN annals.feature_files.path IS 'The file.';
COMMENT ON COLUMN annals.feature_files.thread_id IS 'The thread: threads.id.';
COMMENT ON COLUMN annals.feature_files.shown_at IS 'When a patch or a message of the thread first named it.';

CREATE TABLE annals_private.feature_file_posts (
	feature_id integer NOT NULL REFERENCES annals.features ON DELETE CASCADE,
	path text NOT NULL,
	message_id integer NOT NULL
);
CREATE INDEX ON annals_private.feature_file_posts (feature_id);
CREATE INDEX ON annals_private.feature_file_posts (message_id);

COMMENT ON TABLE annals_private.feature_file_posts IS 'What feature_files is derived from.';
COMMENT ON COLUMN annals_private.feature_file_posts.feature_id IS 'The feature that the file was submitted for.';
COMMENT ON COLUMN annals_private.feature_file_posts.path IS 'The file.';
COMMENT ON COLUMN annals_private.feature_file_posts.message_id IS 'A message that patches or names it: messages.id.';

CREATE TABLE annals.decisions (
	id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	feature_id integer,
	thread_id integer NOT NULL,
	title text NOT NULL,
	outcome text NOT NULL,
	alternatives text,
	rationale text NOT NULL,
	decided_at timestamptz NOT NULL,
	merged_into integer,
	as_of timestamptz NOT NULL,
	model text,
	session text,
	first_feature_id integer
);
CREATE INDEX ON annals.decisions (feature_id);
CREATE INDEX ON annals.decisions (thread_id);
CREATE INDEX ON annals.decisions (merged_into) WHERE merged_into IS NOT NULL;

COMMENT ON TABLE annals.decisions IS 'What was decided, as a model described it. Leave out the rows that have merged_into.';
COMMENT ON COLUMN annals.decisions.id IS 'Its key.';
COMMENT ON COLUMN annals.decisions.feature_id IS 'The feature that it concerns, if any: features.id, with merges followed.';
COMMENT ON COLUMN annals.decisions.thread_id IS 'The thread where it was made: threads.id.';
COMMENT ON COLUMN annals.decisions.title IS 'The question.';
COMMENT ON COLUMN annals.decisions.outcome IS 'The answer.';
COMMENT ON COLUMN annals.decisions.alternatives IS 'What else was considered.';
COMMENT ON COLUMN annals.decisions.rationale IS 'Why.';
COMMENT ON COLUMN annals.decisions.decided_at IS 'When it was made; unless the extractor said, when its first citation was sent.';
COMMENT ON COLUMN annals.decisions.merged_into IS 'The decision that this one turned out to be, which has its citations.';
COMMENT ON COLUMN annals.decisions.as_of IS 'The date of the latest message that its text can draw on.';
COMMENT ON COLUMN annals.decisions.model IS 'The model that wrote it, if the extractor named one.';
COMMENT ON COLUMN annals.decisions.session IS 'Bookkeeping: the extractor''s label for its run.';
COMMENT ON COLUMN annals.decisions.first_feature_id IS 'Bookkeeping: feature_id as it was submitted.';

CREATE TABLE annals.positions (
	id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	author_id integer NOT NULL,
	thread_id integer NOT NULL,
	feature_id integer,
	decision_id integer,
	stance text NOT NULL CHECK (stance IN ('proposes', 'supports', 'opposes',
		'concerned', 'neutral', 'reviews')),
	summary text NOT NULL,
	message_id integer NOT NULL,
	as_of timestamptz NOT NULL,
	model text,
	session text,
	first_feature_id integer,
	first_decision_id integer,
	CHECK (num_nonnulls(feature_id, decision_id) = 1)
);
CREATE INDEX ON annals.positions (author_id);
CREATE INDEX ON annals.positions (thread_id);
CREATE INDEX ON annals.positions (feature_id);
CREATE INDEX ON annals.positions (decision_id);
CREATE INDEX ON annals.positions (message_id);

COMMENT ON TABLE annals.positions IS 'Who held which view of a feature or of a decision, as a model described it.';
COMMENT ON COLUMN annals.positions.id IS 'Its key.';
COMMENT ON COLUMN annals.positions.author_id IS 'Who held it: authors.id, with merges followed.';
COMMENT ON COLUMN annals.positions.thread_id IS 'Where: threads.id.';
COMMENT ON COLUMN annals.positions.feature_id IS 'What it is about, unless that is a decision: features.id, with merges followed.';
COMMENT ON COLUMN annals.positions.decision_id IS 'What it is about, unless that is a feature: decisions.id, with merges followed.';
COMMENT ON COLUMN annals.positions.stance IS 'proposes, supports, opposes, concerned, neutral or reviews.';
COMMENT ON COLUMN annals.positions.summary IS 'The view.';
COMMENT ON COLUMN annals.positions.message_id IS 'The earliest message of its holder that it cites: messages.id.';
COMMENT ON COLUMN annals.positions.as_of IS 'The date of the latest message that its text can draw on.';
COMMENT ON COLUMN annals.positions.model IS 'The model that wrote it, if the extractor named one.';
COMMENT ON COLUMN annals.positions.session IS 'Bookkeeping: the extractor''s label for its run.';
COMMENT ON COLUMN annals.positions.first_feature_id IS 'Bookkeeping: feature_id as it was submitted.';
COMMENT ON COLUMN annals.positions.first_decision_id IS 'Bookkeeping: decision_id as it was submitted.';

CREATE TABLE annals.citations (
	id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	extract_kind text NOT NULL
		CHECK (extract_kind IN ('feature', 'decision', 'position')),
	extract_id integer NOT NULL,
	message_id integer NOT NULL,
	quote text NOT NULL,
	first_extract_id integer NOT NULL
);
CREATE INDEX ON annals.citations (extract_kind, extract_id);
CREATE INDEX ON annals.citations (extract_kind, first_extract_id);
CREATE INDEX ON annals.citations (message_id);

COMMENT ON TABLE annals.citations IS 'The words that each extract rests on. Each was checked to be its sender''s own.';
COMMENT ON COLUMN annals.citations.id IS 'Its key.';
COMMENT ON COLUMN annals.citations.extract_kind IS 'feature, decision or position.';
COMMENT ON COLUMN annals.citations.extract_id IS 'The id in features, decisions or positions, with merges followed.';
COMMENT ON COLUMN annals.citations.message_id IS 'The message: messages.id.';
COMMENT ON COLUMN annals.citations.quote IS 'The words.';
COMMENT ON COLUMN annals.citations.first_extract_id IS 'Bookkeeping: extract_id as it was submitted.';

CREATE TABLE annals_store.feature_wordings (
	feature_id integer NOT NULL REFERENCES annals.features ON DELETE CASCADE,
	message_id integer NOT NULL,
	as_of timestamptz NOT NULL,
	is_first boolean NOT NULL,
	name text NOT NULL,
	description text NOT NULL
);
CREATE INDEX ON annals_store.feature_wordings (feature_id);

COMMENT ON TABLE annals_store.feature_wordings IS 'How each submission described a feature.';
COMMENT ON COLUMN annals_store.feature_wordings.feature_id IS 'The feature that it was submitted for.';
COMMENT ON COLUMN annals_store.feature_wordings.message_id IS 'The earliest message that it cited: messages.id.';
COMMENT ON COLUMN annals_store.feature_wordings.as_of IS 'When that was sent.';
COMMENT ON COLUMN annals_store.feature_wordings.is_first IS 'Whether it made the feature.';
COMMENT ON COLUMN annals_store.feature_wordings.name IS 'As in features.';
COMMENT ON COLUMN annals_store.feature_wordings.description IS 'As in features.';

CREATE FUNCTION annals.feature_wording(feature integer, until timestamptz)
RETURNS TABLE (name text, description text)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 1 AS $$
	SELECT coalesce(w.name, f.name), coalesce(w.description, f.description)
	  FROM annals.features f LEFT JOIN annals_store.feature_wordings w
	    ON w.as_of < until AND w.feature_id = ANY (f.id ||
	       ARRAY(SELECT id FROM annals.features WHERE merged_into = feature))
	 WHERE f.id = feature
	 ORDER BY w.is_first AND w.feature_id = f.id DESC, w.as_of DESC LIMIT 1
$$;

COMMENT ON FUNCTION annals.feature_wording IS 'A feature''s name and description; before the thread that gave those, an earlier thread''s.';

-- Searching. A position is also found by what it is about, through joins.

CREATE FUNCTION annals_store.extract_words(title text, body text) RETURNS tsvector
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN setweight(to_tsvector('english', title), 'A') || to_tsvector('english', body);

COMMENT ON FUNCTION annals_store.extract_words IS 'The words that an extract is found by.';

CREATE INDEX ON annals.features USING gin (annals_store.extract_words(name, description));
CREATE INDEX ON annals.decisions
	USING gin (annals_store.extract_words(title, outcome || ' ' || rationale));
CREATE INDEX ON annals.positions USING gin (annals_store.extract_words('', summary));

CREATE VIEW annals_store.extract_texts AS
SELECT 'feature'::text AS kind, id, name AS title, description AS body, merged_into, as_of
  FROM annals.features
UNION ALL
SELECT 'decision', id, title, outcome || ' ' || rationale, merged_into, as_of
  FROM annals.decisions
UNION ALL
SELECT 'position', id, '', summary, NULL, as_of FROM annals.positions;

COMMENT ON VIEW annals_store.extract_texts IS 'Every extract, as it is searched, compared and embedded.';
COMMENT ON COLUMN annals_store.extract_texts.kind IS 'One of feature, decision and position.';
COMMENT ON COLUMN annals_store.extract_texts.id IS 'Its key within its kind.';
COMMENT ON COLUMN annals_store.extract_texts.title IS 'Its name or title; empty for a position.';
COMMENT ON COLUMN annals_store.extract_texts.body IS 'The rest of its text.';
COMMENT ON COLUMN annals_store.extract_texts.merged_into IS 'As in its table.';
COMMENT ON COLUMN annals_store.extract_texts.as_of IS 'As in its table.';

CREATE FUNCTION annals_store.rfc3339(moment timestamptz) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN to_char(moment AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"');

COMMENT ON FUNCTION annals_store.rfc3339 IS 'A time as the tools give it.';

-- The work of extraction.

CREATE TABLE annals_private.leases (
	token text PRIMARY KEY,
	minutes integer NOT NULL,
	expires_at timestamptz NOT NULL,
	session text,
	model text
);

COMMENT ON TABLE annals_private.leases IS 'The right to extract some threads, for a while.';
COMMENT ON COLUMN annals_private.leases.token IS 'A random UUID.';
COMMENT ON COLUMN annals_private.leases.minutes IS 'How long it lasts after each use.';
COMMENT ON COLUMN annals_private.leases.expires_at IS 'When it lapses.';
COMMENT ON COLUMN annals_private.leases.session IS 'The label to store with its extracts.';
COMMENT ON COLUMN annals_private.leases.model IS 'Likewise.';

CREATE TABLE annals_private.leased_threads (
	thread_id integer PRIMARY KEY,
	token text NOT NULL REFERENCES annals_private.leases ON DELETE CASCADE,
	content_version integer NOT NULL,
	last_at timestamptz NOT NULL
);
CREATE INDEX ON annals_private.leased_threads (token);

COMMENT ON TABLE annals_private.leased_threads IS 'The threads that are leased and not yet submitted.';
COMMENT ON COLUMN annals_private.leased_threads.thread_id IS 'threads.id, as it was then.';
COMMENT ON COLUMN annals_private.leased_threads.token IS 'Its lease.';
COMMENT ON COLUMN annals_private.leased_threads.content_version IS 'As in threads, then.';
COMMENT ON COLUMN annals_private.leased_threads.last_at IS 'Likewise. It dates the status that the thread shows.';

CREATE TABLE annals_private.drafts (
	id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	token text NOT NULL REFERENCES annals_private.leases ON DELETE CASCADE,
	thread_id integer NOT NULL,
	kind text NOT NULL
);
CREATE INDEX ON annals_private.drafts (token);

COMMENT ON TABLE annals_private.drafts IS 'What match_extracts was asked about.';
COMMENT ON COLUMN annals_private.drafts.id IS 'The draft_id.';
COMMENT ON COLUMN annals_private.drafts.token IS 'Its lease.';
COMMENT ON COLUMN annals_private.drafts.thread_id IS 'As in leased_threads.';
COMMENT ON COLUMN annals_private.drafts.kind IS 'feature or decision.';

-- While both lanes have threads, they take turns.
CREATE SEQUENCE annals_private.lane_turn;

CREATE INDEX threads_to_extract_idx ON annals.threads (last_at)
	WHERE extracted_version IS DISTINCT FROM content_version;

CREATE TABLE annals_private.merges (
	id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	kind text NOT NULL,
	from_id integer NOT NULL,
	into_id integer NOT NULL,
	reason text NOT NULL,
	merged_at timestamptz NOT NULL DEFAULT now(),
	undone_at timestamptz
);
CREATE INDEX ON annals_private.merges (kind, from_id);

COMMENT ON TABLE annals_private.merges IS 'Authors, features and decisions that were judged to be one.';
COMMENT ON COLUMN annals_private.merges.id IS 'The merge_id.';
COMMENT ON COLUMN annals_private.merges.kind IS 'One of author, feature and decision.';
COMMENT ON COLUMN annals_private.merges.from_id IS 'The one that was folded away.';
COMMENT ON COLUMN annals_private.merges.into_id IS 'The one that stays.';
COMMENT ON COLUMN annals_private.merges.reason IS 'As it was given.';
COMMENT ON COLUMN annals_private.merges.merged_at IS 'When.';
COMMENT ON COLUMN annals_private.merges.undone_at IS 'NULL while it is in force.';

CREATE TABLE annals_private.distinct_pairs (
	kind text,
	low integer,
	high integer,
	reason text NOT NULL,
	judged_by text,
	judged_at timestamptz NOT NULL DEFAULT now(),
	PRIMARY KEY (kind, low, high)
);

COMMENT ON TABLE annals_private.distinct_pairs IS 'Extracts that look alike and were judged to differ.';
COMMENT ON COLUMN annals_private.distinct_pairs.kind IS 'feature or decision.';
COMMENT ON COLUMN annals_private.distinct_pairs.low IS 'The lesser id.';
COMMENT ON COLUMN annals_private.distinct_pairs.high IS 'The greater.';
COMMENT ON COLUMN annals_private.distinct_pairs.reason IS 'As it was given.';
COMMENT ON COLUMN annals_private.distinct_pairs.judged_by IS 'A session or a model.';
COMMENT ON COLUMN annals_private.distinct_pairs.judged_at IS 'When.';

CREATE TABLE annals_private.similar_pairs (
	kind text,
	low integer,
	high integer,
	semantic float8,
	name_similarity float8 NOT NULL,
	PRIMARY KEY (kind, low, high)
);

COMMENT ON TABLE annals_private.similar_pairs IS 'Extracts that look alike.';
COMMENT ON COLUMN annals_private.similar_pairs.kind IS 'feature or decision.';
COMMENT ON COLUMN annals_private.similar_pairs.low IS 'The lesser id.';
COMMENT ON COLUMN annals_private.similar_pairs.high IS 'The greater.';
COMMENT ON COLUMN annals_private.similar_pairs.semantic IS 'The cosine of their embeddings, if they have any.';
COMMENT ON COLUMN annals_private.similar_pairs.name_similarity IS 'The share of trigrams in both names.';

CREATE TABLE annals_private.compared_extracts (
	kind text,
	id integer,
	PRIMARY KEY (kind, id)
);

COMMENT ON TABLE annals_private.compared_extracts IS 'The extracts whose pairs are in similar_pairs.';
COMMENT ON COLUMN annals_private.compared_extracts.kind IS 'feature or decision.';
COMMENT ON COLUMN annals_private.compared_extracts.id IS 'Its key.';

-- Deriving where things belong.

CREATE FUNCTION annals_private.merge_target(of_kind text, start integer) RETURNS integer
LANGUAGE sql STABLE STRICT AS $$
	WITH RECURSIVE chain(id, depth) AS (
		SELECT start, 0
		UNION ALL
		SELECT m.into_id, depth + 1 FROM chain JOIN annals_private.merges m
		    ON m.kind = of_kind AND m.from_id = chain.id AND m.undone_at IS NULL)
	SELECT id FROM chain ORDER BY depth DESC LIMIT 1
$$;

COMMENT ON FUNCTION annals_private.merge_target IS 'What a feature or decision is part of today: maybe itself.';

-- Its patches are the series of the posts that it cites, or else the first
-- series of each thread where it cites none. If it has files, a commit must
-- change one of them: the other parts of a series may be other features.
CREATE FUNCTION annals_private.link_evidence(feature integer)
RETURNS TABLE (thread_id integer, message_id integer, status text,
	       status_at timestamptz, sha text)
LANGUAGE sql STABLE SET search_path = annals, annals_store AS $$
	WITH cited AS (
		SELECT m.id, m.thread_id FROM citations c JOIN messages m ON m.id = c.message_id
		 WHERE c.extract_kind = 'feature' AND c.first_extract_id = feature
	), own AS (
		SELECT cited.*, v.series_id FROM cited JOIN series_postings v
		    ON v.id = ANY (ARRAY(SELECT version_id FROM series_members WHERE message = cited.id
					 UNION SELECT id FROM series_postings WHERE message = cited.id))
	), series AS (
		SELECT * FROM own
		UNION ALL
		SELECT cited.*, (SELECT series_id FROM series_patches s
				  WHERE s.thread_id = cited.thread_id
				  ORDER BY sent_at, patch_id LIMIT 1)
		  FROM cited WHERE thread_id NOT IN (SELECT thread_id FROM own)
	)
	SELECT DISTINCT ON (s.thread_id, event.sha) s.thread_id, s.id, event.*
	  FROM series s, LATERAL (SELECT * FROM series_fates() f
				   WHERE f.series_id = s.series_id OFFSET 0) f, LATERAL (
		SELECT 'committed', committed_at, sha FROM code_commits
		 WHERE sha = ANY (f.commits) AND addr = coalesce(backpatch, addr)
		UNION ALL
		SELECT 'reverted', committed_at, sha FROM commit_followups r
		 WHERE target_sha = ANY (f.commits) AND kind = 'reverts' AND 'reverted' =
		       (SELECT fate FROM series_fates(r.committed_at + interval '1 second')
			 WHERE series_id = s.series_id)
	       ) event(status, at, sha)
	 WHERE NOT EXISTS (SELECT FROM annals_private.feature_file_posts WHERE feature_id = feature)
	    OR EXISTS (SELECT FROM code_commits c JOIN code_commit_files USING (addr)
			WHERE c.sha = event.sha AND path IN (SELECT path
			      FROM annals_private.feature_file_posts WHERE feature_id = feature))
	 ORDER BY s.thread_id, event.sha, s.id
$$;

COMMENT ON FUNCTION annals_private.link_evidence IS 'The commits that landed or reverted a feature''s patches.';

CREATE FUNCTION annals_private.derive_features(changed integer[]) RETURNS void
LANGUAGE plpgsql SET search_path = annals, annals_store, annals_private AS $$
DECLARE
	-- Each with what it is merged into, and all else that is merged into that.
	roots integer[] := ARRAY(SELECT DISTINCT coalesce(merged_into, id)
				   FROM features WHERE id = ANY (changed));
	family integer[] := ARRAY(SELECT id FROM features
				   WHERE id = ANY (roots) OR merged_into = ANY (roots));
BEGIN
	DELETE FROM feature_evidence WHERE feature_id = ANY (family) AND sha IS NOT NULL;
	UPDATE feature_evidence e SET thread_id = m.thread_id FROM messages m
	 WHERE e.feature_id = ANY (family) AND m.id = e.message_id AND m.thread_id <> e.thread_id;
	INSERT INTO feature_evidence (feature_id, thread_id, message_id, status, status_at, sha)
	SELECT id, e.* FROM unnest(family) id, link_evidence(id) e;

	UPDATE features f SET (status, status_at) = (SELECT * FROM feature_status(f.id)),
	       as_of = (SELECT min(m.sent_at) FROM citations c JOIN messages m ON m.id = c.message_id
			 WHERE c.extract_kind = 'feature'
			   AND (c.extract_id = f.id OR c.first_extract_id = f.id))
	 WHERE id = ANY (family);

	DELETE FROM feature_threads WHERE feature_id = ANY (family);
	INSERT INTO feature_threads
	SELECT cited.feature, cited.thread_id, s.status, s.status_at, cited.at
	  FROM (SELECT c.extract_id, m.thread_id, min(m.sent_at)
		  FROM citations c JOIN messages m ON m.id = c.message_id
		 WHERE c.extract_kind = 'feature' AND c.extract_id = ANY (roots)
		 GROUP BY 1, 2) cited(feature, thread_id, at),
	       feature_status(cited.feature, 'infinity', cited.thread_id) s;

	DELETE FROM feature_files WHERE feature_id = ANY (family);
	INSERT INTO feature_files
	SELECT coalesce(f.merged_into, f.id), p.path, m.thread_id, min(m.sent_at)
	  FROM features f JOIN feature_file_posts p ON p.feature_id = f.id
	  JOIN messages m ON m.id = p.message_id
	 WHERE f.id = ANY (family) GROUP BY 1, 2, 3;
END
$$;

COMMENT ON FUNCTION annals_private.derive_features IS 'Works out the status, threads and files of features anew.';

CREATE FUNCTION annals_private.derive_merges() RETURNS void
LANGUAGE plpgsql SET search_path = annals, annals_store, annals_private AS $$
DECLARE
	moved integer[];
	moved_decisions integer[];
BEGIN
	WITH change AS (
		UPDATE features f SET merged_into = nullif(merge_target('feature', f.id), f.id)
		  FROM features old
		 WHERE old.id = f.id AND (f.merged_into IS NOT NULL
			OR f.id IN (SELECT from_id FROM merges WHERE kind = 'feature'))
		   AND coalesce(f.merged_into, f.id) <> merge_target('feature', f.id)
		RETURNING f.id, old.merged_into)
	SELECT array_agg(id) || array_agg(merged_into) INTO moved FROM change;

	WITH change AS (
		UPDATE decisions SET merged_into = nullif(merge_target('decision', id), id)
		 WHERE (merged_into IS NOT NULL
			OR id IN (SELECT from_id FROM merges WHERE kind = 'decision'))
		   AND coalesce(merged_into, id) <> merge_target('decision', id)
		RETURNING id)
	SELECT array_agg(id) INTO moved_decisions FROM change;

	UPDATE citations SET extract_id = merge_target(extract_kind, first_extract_id)
	 WHERE extract_kind = 'feature' AND first_extract_id = ANY (moved)
	    OR extract_kind = 'decision' AND first_extract_id = ANY (moved_decisions);
	UPDATE decisions SET feature_id = merge_target('feature', first_feature_id)
	 WHERE first_feature_id = ANY (moved);
	UPDATE positions SET feature_id = merge_target('feature', first_feature_id),
	       decision_id = merge_target('decision', first_decision_id)
	 WHERE first_feature_id = ANY (moved) OR first_decision_id = ANY (moved_decisions);
	PERFORM derive_features(moved);
END
$$;

COMMENT ON FUNCTION annals_private.derive_merges IS 'Moves every extract to where the merges in force put it.';

CREATE FUNCTION annals_private.extracts_follow(changed integer[]) RETURNS void
LANGUAGE plpgsql SET search_path = annals, annals_store, annals_private AS $$
DECLARE
	gone integer[] := ARRAY(SELECT unnest(changed) EXCEPT
				SELECT id FROM messages WHERE id = ANY (changed));
	touched integer[] := ARRAY(
		SELECT first_extract_id FROM citations
		 WHERE extract_kind = 'feature' AND message_id = ANY (changed)
		UNION SELECT feature_id FROM feature_evidence WHERE message_id = ANY (changed)
		UNION SELECT feature_id FROM feature_file_posts WHERE message_id = ANY (changed));
BEGIN
	IF gone <> '{}' THEN
		touched := touched || ARRAY(SELECT merged_into FROM features WHERE id = ANY (touched));
		DELETE FROM citations WHERE message_id = ANY (gone);
		DELETE FROM feature_evidence WHERE message_id = ANY (gone);
		DELETE FROM feature_file_posts WHERE message_id = ANY (gone);
		DELETE FROM feature_wordings WHERE message_id = ANY (gone);

		-- What no longer rests on any words of its own goes, and its merges too.
		DELETE FROM features f WHERE NOT EXISTS (SELECT FROM citations
			WHERE extract_kind = 'feature' AND first_extract_id = f.id);
		DELETE FROM decisions d WHERE NOT EXISTS (SELECT FROM citations
			WHERE extract_kind = 'decision' AND first_extract_id = d.id);
		DELETE FROM merges m WHERE kind <> 'author' AND 2 > (SELECT count(*) FROM extract_texts
			WHERE kind = m.kind AND id IN (m.from_id, m.into_id));
		DELETE FROM distinct_pairs p WHERE 2 > (SELECT count(*) FROM extract_texts
			WHERE kind = p.kind AND id IN (p.low, p.high));
		UPDATE decisions SET feature_id = NULL, first_feature_id = NULL
		 WHERE first_feature_id NOT IN (SELECT id FROM features);
		DELETE FROM positions p WHERE message_id = ANY (gone)
		    OR NOT EXISTS (SELECT FROM features WHERE id = p.first_feature_id)
		       AND NOT EXISTS (SELECT FROM decisions WHERE id = p.first_decision_id);
		DELETE FROM citations c WHERE extract_kind = 'position'
		   AND NOT EXISTS (SELECT FROM positions WHERE id = c.extract_id);
		PERFORM derive_merges();
	END IF;

	UPDATE positions p SET thread_id = m.thread_id, author_id = m.author_id
	  FROM messages m WHERE m.id = p.message_id AND m.id = ANY (changed);
	UPDATE decisions d SET thread_id = (
		SELECT m.thread_id FROM citations c JOIN messages m ON m.id = c.message_id
		 WHERE c.extract_kind = 'decision' AND c.first_extract_id = d.id
		 ORDER BY c.id LIMIT 1)
	 WHERE gone <> '{}' OR id IN (SELECT first_extract_id FROM citations
		WHERE extract_kind = 'decision' AND message_id = ANY (changed));
	PERFORM derive_features(touched);
END
$$;

COMMENT ON FUNCTION annals_private.extracts_follow IS 'Moves extracts with the messages that they cite, or erases them with those.';
