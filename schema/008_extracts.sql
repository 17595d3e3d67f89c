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
COMMENT ON COLUMN annals.features.as_of IS 'The date of the latest message that its text can draw on.';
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
CREATE INDEX ON annals.feature_evidence (thread_id);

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
	first_author_id integer NOT NULL,
	first_feature_id integer,
	first_decision_id integer,
	CHECK (num_nonnulls(feature_id, decision_id) = 1)
);
CREATE INDEX ON annals.positions (author_id);
CREATE INDEX ON annals.positions (thread_id);
CREATE INDEX ON annals.positions (feature_id);
CREATE INDEX ON annals.positions (decision_id);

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
COMMENT ON COLUMN annals.positions.first_author_id IS 'Bookkeeping: author_id as it was submitted.';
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
