-- The reviewer: what it was asked to do, what it found, and what that cost.
-- docs/reviewer.md has the rules. Reviews are kept by Message-ID, so they
-- outlast "link --full", "mail reparse" and a new build of the history.

CREATE TABLE annals_store.reviews (
	id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	message_id text COLLATE "C" NOT NULL,
	parts text[] COLLATE "C" NOT NULL,
	task text NOT NULL CHECK (task IN ('review', 'describe', 'verify', 'ask')),
	question text CHECK ((question IS NOT NULL) = (task = 'ask')),
	state text NOT NULL DEFAULT 'queued'
		CHECK (state IN ('queued', 'running', 'complete', 'partial', 'failed', 'cancelled')),
	attempts integer NOT NULL DEFAULT 0,
	requested_at timestamptz NOT NULL DEFAULT now(),
	finished_at timestamptz CHECK ((finished_at IS NULL) = (state IN ('queued', 'running'))),
	base text,
	model text,
	text text,
	evidence jsonb NOT NULL DEFAULT '[]',
	problem text,
	dropped integer NOT NULL DEFAULT 0,
	tokens bigint NOT NULL DEFAULT 0,
	milliseconds bigint NOT NULL DEFAULT 0
);
CREATE INDEX ON annals_store.reviews (message_id);
CREATE UNIQUE INDEX ON annals_store.reviews (message_id, task, md5(coalesce(question, '')))
	WHERE finished_at IS NULL;

COMMENT ON TABLE annals_store.reviews IS 'A row for each task of the reviewer on one version of a series. The unfinished rows are its jobs.';
COMMENT ON COLUMN annals_store.reviews.id IS 'Rises in the order of the requests.';
COMMENT ON COLUMN annals_store.reviews.message_id IS 'The Message-ID of the version''s cover letter, else of its first part.';
COMMENT ON COLUMN annals_store.reviews.parts IS 'The Message-IDs of its parts, in order, when the task was requested.';
COMMENT ON COLUMN annals_store.reviews.task IS 'review: find faults. describe: say what the series does. verify: check the open findings again. ask: answer a question.';
COMMENT ON COLUMN annals_store.reviews.question IS 'What was asked, for the task ask.';
COMMENT ON COLUMN annals_store.reviews.state IS 'One of queued, running, complete, partial, failed and cancelled. A partial review lacks some pass, so its silence proves nothing.';
COMMENT ON COLUMN annals_store.reviews.attempts IS 'How often a worker has begun it.';
COMMENT ON COLUMN annals_store.reviews.requested_at IS 'When it was queued.';
COMMENT ON COLUMN annals_store.reviews.finished_at IS 'When it ended. NULL while it is queued or running.';
COMMENT ON COLUMN annals_store.reviews.base IS 'The SHA of the commit that the series was applied to.';
COMMENT ON COLUMN annals_store.reviews.model IS 'The chat model. NULL if only the checks that need none have run.';
COMMENT ON COLUMN annals_store.reviews.text IS 'The description of the series, or the answer to the question.';
COMMENT ON COLUMN annals_store.reviews.evidence IS 'What the answer cites, as in review_findings.';
COMMENT ON COLUMN annals_store.reviews.problem IS 'Why it is partial, failed or cancelled.';
COMMENT ON COLUMN annals_store.reviews.dropped IS 'How many of the model''s findings were refuted, or had a line or a quote that does not exist.';
COMMENT ON COLUMN annals_store.reviews.tokens IS 'The tokens that all attempts have used.';
COMMENT ON COLUMN annals_store.reviews.milliseconds IS 'The time that they have taken.';

CREATE TABLE annals_store.review_findings (
	id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	review_id integer NOT NULL REFERENCES annals_store.reviews ON DELETE CASCADE,
	kind text NOT NULL,
	severity text NOT NULL CHECK (severity IN ('error', 'warning', 'note')),
	path text,
	line integer,
	text text NOT NULL,
	evidence jsonb NOT NULL,
	by_model boolean NOT NULL,
	verdict text NOT NULL CHECK (verdict IN ('open', 'preexisting', 'fixed')),
	fingerprint text NOT NULL,
	dismissed_at timestamptz
);
CREATE INDEX ON annals_store.review_findings (review_id);

COMMENT ON TABLE annals_store.review_findings IS 'What each finished review or verification found, and what became of the findings that were open before it.';
COMMENT ON COLUMN annals_store.review_findings.id IS 'What "annals-index review dismiss" takes.';
COMMENT ON COLUMN annals_store.review_findings.review_id IS 'reviews.id.';
COMMENT ON COLUMN annals_store.review_findings.kind IS 'The check of review_patch, or the model''s pass.';
COMMENT ON COLUMN annals_store.review_findings.severity IS 'One of error, warning and note.';
COMMENT ON COLUMN annals_store.review_findings.path IS 'The file. NULL if it is about the whole series.';
COMMENT ON COLUMN annals_store.review_findings.line IS 'The line in that file, if there is one.';
COMMENT ON COLUMN annals_store.review_findings.text IS 'What is wrong.';
COMMENT ON COLUMN annals_store.review_findings.evidence IS 'An array of the commits, messages and lines that show it, as the tool get_review gives it.';
COMMENT ON COLUMN annals_store.review_findings.by_model IS 'Whether a model found it.';
COMMENT ON COLUMN annals_store.review_findings.verdict IS 'open: this version has the fault. preexisting: the code had it before the series. fixed: an earlier review found it, and it is gone.';
COMMENT ON COLUMN annals_store.review_findings.fingerprint IS 'Bookkeeping: the same for the same finding in all versions of a series.';
COMMENT ON COLUMN annals_store.review_findings.dismissed_at IS 'When a maintainer dismissed it, in this version or another.';

CREATE TABLE annals_private.review_passes (
	review_id integer REFERENCES annals_store.reviews ON DELETE CASCADE,
	pass text,
	answer text NOT NULL,
	PRIMARY KEY (review_id, pass)
);

COMMENT ON TABLE annals_private.review_passes IS 'The model''s answers for reviews that are not finished, so that a killed run does not pay for them again.';
COMMENT ON COLUMN annals_private.review_passes.review_id IS 'reviews.id.';
COMMENT ON COLUMN annals_private.review_passes.pass IS 'The name of the pass.';
COMMENT ON COLUMN annals_private.review_passes.answer IS 'Its JSON object.';

CREATE TABLE annals_store.review_days (
	day date PRIMARY KEY,
	tokens bigint NOT NULL,
	milliseconds bigint NOT NULL
);

COMMENT ON TABLE annals_store.review_days IS 'What the reviewer has spent on each day.';
COMMENT ON COLUMN annals_store.review_days.day IS 'In UTC.';
COMMENT ON COLUMN annals_store.review_days.tokens IS 'As in reviews.';
COMMENT ON COLUMN annals_store.review_days.milliseconds IS 'As in reviews.';

CREATE FUNCTION annals_store.version_of(post text)
RETURNS TABLE (version_id integer, series_id integer, is_newest boolean, series_state text)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
	SELECT v.version_id, v.series_id, q.version_id = v.version_id, q.state
	  FROM annals.messages m, annals_store.versions_in(m.id) v,
	       LATERAL (SELECT * FROM annals_store.series_state_periods
			 WHERE series_id = v.series_id ORDER BY began DESC LIMIT 1) q
	 WHERE m.message_id = post ORDER BY v.version_id LIMIT 1
$$;

COMMENT ON FUNCTION annals_store.version_of IS 'The version that a Message-ID is the cover letter or a part of, with the state of its series today. It has no row before "link" has read the message.';

CREATE FUNCTION annals_store.version_reviews(posting integer)
RETURNS SETOF annals_store.reviews
LANGUAGE sql STABLE PARALLEL SAFE AS $$
	SELECT * FROM annals_store.reviews WHERE message_id = ANY (ARRAY(
		SELECT (SELECT message_id FROM annals.messages WHERE id = post)
		  FROM (SELECT message FROM annals_store.series_postings WHERE id = posting
			UNION
			SELECT message FROM annals_store.series_members WHERE version_id = posting) p(post)))
$$;

COMMENT ON FUNCTION annals_store.version_reviews IS 'The reviewer''s tasks on one version: series_versions.id. A task may be under a part, if the cover letter arrived late.';

CREATE FUNCTION annals_store.findings_of(review integer, until timestamptz)
RETURNS TABLE (finding_id integer, kind text, severity text, path text, line integer,
	       text text, evidence json, by_model boolean, status text)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
	SELECT id, kind, severity, path, line, text, evidence::json, by_model, status
	  FROM annals_store.review_findings,
	       LATERAL (SELECT CASE WHEN dismissed_at < until THEN 'dismissed' ELSE verdict END) s(status)
	 WHERE review_id = review
	 ORDER BY array_position('{open,preexisting,fixed,dismissed}', status),
		  array_position('{error,warning,note}', severity), id
$$;

COMMENT ON FUNCTION annals_store.findings_of IS 'A review''s findings as they stood just before a time, the open and severe ones first.';

CREATE FUNCTION annals_private.forget_reviews() RETURNS trigger
LANGUAGE plpgsql AS $$
DECLARE
	citation jsonb := jsonb_build_array(jsonb_build_object('message_id', NEW.message_id));
BEGIN
	DELETE FROM annals_store.reviews
	 WHERE NEW.message_id = ANY (parts || message_id) OR evidence @> citation;
	DELETE FROM annals_store.review_findings WHERE evidence @> citation;
	DELETE FROM annals_private.review_passes WHERE strpos(answer, NEW.message_id) > 0;
	RETURN NULL;
END
$$;

COMMENT ON FUNCTION annals_private.forget_reviews IS 'Erases the reviews of a forgotten message, and whatever cites it.';

CREATE TRIGGER forget_reviews AFTER INSERT ON annals_private.forgotten_messages
	FOR EACH ROW EXECUTE FUNCTION annals_private.forget_reviews();
