-- The queue: the state of each series, and what maintainers have corrected.
-- docs/queue.md has the rules. "annals-index link" fills the derived tables.

-- Corrections.

CREATE TABLE annals_store.corrections (
	message_id text COLLATE "C" NOT NULL,
	kind text NOT NULL CHECK (kind IN ('state', 'delegate', 'follows', 'commit', 'not_commit')),
	value text COLLATE "C" NOT NULL,
	made_at timestamptz NOT NULL DEFAULT date_trunc('second', now()),
	PRIMARY KEY (message_id, kind, value)
);
CREATE INDEX ON annals_store.corrections (kind, value);

COMMENT ON TABLE annals_store.corrections IS 'What maintainers have said with "annals-index series". Nothing else writes or erases it.';
COMMENT ON COLUMN annals_store.corrections.message_id IS 'The Message-ID of a cover letter or a patch.';
COMMENT ON COLUMN annals_store.corrections.kind IS 'state: its version has that state. delegate: its series is for that author to handle. follows: it is the next version of that message. commit: it became that commit. not_commit: its series did not.';
COMMENT ON COLUMN annals_store.corrections.value IS 'A state, an authors.id, a Message-ID or a SHA. It is empty for a version that follows none.';
COMMENT ON COLUMN annals_store.corrections.made_at IS 'When it was said.';

CREATE FUNCTION annals_store.versions_in(post integer)
RETURNS TABLE (version_id integer, series_id integer)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
	SELECT id, series_id FROM annals_store.series_postings WHERE id = ANY (ARRAY(
		SELECT id FROM annals_store.series_postings WHERE message = post
		UNION ALL
		SELECT version_id FROM annals_store.series_members WHERE message = post))
$$;

COMMENT ON FUNCTION annals_store.versions_in IS 'The versions that a message is the cover letter or a part of.';

CREATE VIEW annals_store.series_corrections AS
SELECT v.series_id, v.version_id, m.id AS message, c.message_id, c.kind, c.value, c.made_at
  FROM annals_store.corrections c
  JOIN annals.messages m USING (message_id), annals_store.versions_in(m.id) v;

COMMENT ON VIEW annals_store.series_corrections IS 'The corrections whose mail is stored, with the series that each is about today.';
COMMENT ON COLUMN annals_store.series_corrections.series_id IS 'As in series_versions.';
COMMENT ON COLUMN annals_store.series_corrections.version_id IS 'series_versions.id.';
COMMENT ON COLUMN annals_store.series_corrections.message IS 'messages.id.';
COMMENT ON COLUMN annals_store.series_corrections.message_id IS 'As in corrections.';
COMMENT ON COLUMN annals_store.series_corrections.kind IS 'As in corrections.';
COMMENT ON COLUMN annals_store.series_corrections.value IS 'As in corrections.';
COMMENT ON COLUMN annals_store.series_corrections.made_at IS 'As in corrections.';

CREATE FUNCTION annals_store.series_delegates(until timestamptz)
RETURNS TABLE (series_id integer, author_id integer)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
	SELECT DISTINCT ON (series_id) series_id,
	       (SELECT coalesce(merged_into, id) FROM annals.authors WHERE id = value::integer)
	  FROM annals_store.series_corrections WHERE kind = 'delegate' AND made_at < until
	 ORDER BY series_id, made_at DESC, message_id
$$;

COMMENT ON FUNCTION annals_store.series_delegates IS 'Who had been named to handle each series just before a time.';

CREATE FUNCTION annals_private.corrected_links()
RETURNS TABLE (sha text, patch_id integer, message integer, ours boolean)
LANGUAGE sql STABLE AS $$
	SELECT DISTINCT c.value, p.patch_id, p.message, p.ours
	  FROM annals_store.series_corrections c
	  JOIN annals_store.series_members p USING (version_id)
	 WHERE c.kind = 'commit' AND (p.message = c.message
		OR NOT (SELECT has_patch FROM annals.messages WHERE id = c.message))
$$;

COMMENT ON FUNCTION annals_private.corrected_links IS 'The patches that maintainers have joined to commits. A cover letter stands for its parts.';

ALTER TABLE annals_store.series_postings ADD COLUMN follows bigint;

COMMENT ON COLUMN annals_store.series_postings.follows IS 'Bookkeeping: the alias of the version before it, if a maintainer has named that; 0 if they said that there is none.';
COMMENT ON COLUMN annals.commit_patches.method IS 'exact: the same changes, layout aside. diff: mostly the same. squash: the commit joins this patch with others. split: the commit is a part of the patch. reworked: much of a large patch is left, amid much else. subject: the same subject, but a rewritten diff. backpatch: through the same commit on another branch. version: another version of a linked patch. ported: the patch is for another repository, and the commit makes its change here. corrected: a maintainer said so.';

-- Replies and tags.

CREATE TABLE annals_store.post_replies (
	message integer PRIMARY KEY,
	post integer NOT NULL,
	comments integer NOT NULL,
	answer integer,
	kind text NOT NULL
);
CREATE INDEX ON annals_store.post_replies (post);

COMMENT ON TABLE annals_store.post_replies IS 'What each reply below a patch or a cover letter does.';
COMMENT ON COLUMN annals_store.post_replies.message IS 'The reply: messages.id.';
COMMENT ON COLUMN annals_store.post_replies.post IS 'The patch''s message or the cover letter: messages.id.';
COMMENT ON COLUMN annals_store.post_replies.comments IS 'How many of its comments want an answer: those that are pinned to lines, or else the reply as one. 0 for the other kinds.';
COMMENT ON COLUMN annals_store.post_replies.answer IS 'The first message that answers them: messages.id. It is the author''s, or an approval from the same reviewer.';
COMMENT ON COLUMN annals_store.post_replies.kind IS 'One of comment, approval, acceptance, withdrawal and answer. An answer is any other message of the post''s author.';

CREATE FUNCTION annals_private.erase_replies() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
	DELETE FROM annals_store.post_replies WHERE message IN (SELECT id FROM erased);
	RETURN NULL;
END
$$;

COMMENT ON FUNCTION annals_private.erase_replies IS 'Erases what was read from replies that are forgotten or parsed again.';

CREATE TRIGGER erase_replies AFTER DELETE ON annals.messages
	REFERENCING OLD TABLE AS erased EXECUTE FUNCTION annals_private.erase_replies();

CREATE FUNCTION annals_store.version_parts(posting integer)
RETURNS TABLE (part integer, patch_id integer, message integer, ours boolean, carried boolean)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
	SELECT s.part, s.patch_id, p.message, p.ours, s.carried
	  FROM annals.series_version_parts s JOIN annals_store.series_members p USING (patch_id)
	 WHERE s.version_id = posting OFFSET 0
$$;

COMMENT ON FUNCTION annals_store.version_parts IS 'The rows of series_version_parts for one version, with their messages.';

CREATE FUNCTION annals_store.version_replies(posting integer)
RETURNS TABLE (message integer, post integer, carried boolean, kind text, comments integer,
	       author_id integer, sent_at timestamptz, answer integer, answered_at timestamptz)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
	SELECT r.message, r.post, p.carried, r.kind, r.comments, m.author_id, m.sent_at,
	       r.answer, (SELECT sent_at FROM annals.messages WHERE id = r.answer)
	  FROM (SELECT message, false FROM annals_store.series_postings WHERE id = posting
		UNION
		SELECT message, carried FROM annals_store.version_parts(posting)) p(post, carried),
	       LATERAL (SELECT * FROM annals_store.post_replies WHERE post = p.post OFFSET 0) r,
	       LATERAL (SELECT * FROM annals.messages WHERE id = r.message OFFSET 0) m
$$;

COMMENT ON FUNCTION annals_store.version_replies IS 'The replies to a version''s cover letter and parts, also to those that it carries over.';

CREATE FUNCTION annals_store.patch_tags(patch integer)
RETURNS TABLE (tag text, name text, conditional boolean, carried_from integer,
	       message integer, sent_at timestamptz)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
	SELECT tag, name, conditional, carried_from, message_id,
	       (SELECT sent_at FROM annals.messages WHERE id = t.message_id)
	  FROM annals.review_tags t WHERE patch_id = patch
	UNION ALL
	SELECT line[1], btrim(line[2], ' "'), false, NULL, m.id, m.sent_at
	  FROM annals.patches p JOIN annals.messages m ON m.id = p.message_id, LATERAL (
		SELECT CASE WHEN starts_with(p.filename, 'inline-') THEN m.body_clean
			    ELSE substr(p.content, 1, 10000) END OFFSET 0) log(text),
	       -- Few have such a line, and strpos() is far quicker than the pattern.
	       regexp_matches(CASE WHEN strpos(text, 'ed-by: ') > 0
				   THEN split_part(text, E'\n---\n', 1) END,
			      '^((?:Reviewed|Acked|Tested)-by): ([^<[#]+)', 'gn') line
	 WHERE p.id = patch
$$;

COMMENT ON FUNCTION annals_store.patch_tags IS 'The rows of review_tags for a patch, and the Reviewed-by, Acked-by and Tested-by lines that its author has collected in its commit message.';

-- States.

CREATE FUNCTION annals_store.series_outcome(series integer, until timestamptz)
RETURNS TABLE (outcome text)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
	SELECT CASE WHEN EXISTS (SELECT FROM annals.patch_fates(until)
				  WHERE series_id = series AND fate = 'landed' OFFSET 0)
		    THEN CASE WHEN bool_or(s.ours AND p.fate = 'not_landed')
			      THEN 'partly_landed' ELSE 'landed' END
		    WHEN bool_or(p.fate = 'reverted') THEN 'reverted'
		    WHEN bool_and(p.fate = 'superseded') THEN 'superseded' END
	  FROM (SELECT id FROM annals_store.series_postings
		 WHERE series_id = series AND first_sent_at < until
		 ORDER BY version DESC LIMIT 1) newest,
	       annals_store.version_parts(newest.id) s
	  JOIN annals.patch_fates(until) p USING (patch_id)
$$;

COMMENT ON FUNCTION annals_store.series_outcome IS 'What the fates of its patches had made of a series just before a time: landed, partly_landed, reverted or superseded. NULL while its newest version waits.';

CREATE TABLE annals_store.series_state_periods (
	began timestamptz NOT NULL,
	ended timestamptz NOT NULL,
	sent_at timestamptz NOT NULL,
	active_at timestamptz NOT NULL,
	series_id integer NOT NULL,
	version_id integer NOT NULL,
	message integer NOT NULL,
	author_id integer NOT NULL,
	open_comments integer NOT NULL,
	basis integer,
	ours boolean NOT NULL,
	is_corrected boolean NOT NULL,
	state text NOT NULL,
	reviewers integer[] NOT NULL,
	PRIMARY KEY (series_id, began)
);
CREATE INDEX ON annals_store.series_state_periods (ours, sent_at);
CREATE INDEX ON annals_store.series_state_periods (ours, state, sent_at) WHERE ended = 'infinity';
CREATE INDEX ON annals_store.series_state_periods (author_id, ours);

COMMENT ON TABLE annals_store.series_state_periods IS 'The state of each series, from one change to the next. A diff that a reviewer suggests has none.';
COMMENT ON COLUMN annals_store.series_state_periods.began IS 'The row holds after this time.';
COMMENT ON COLUMN annals_store.series_state_periods.ended IS 'It holds up to this one, which may be infinity.';
COMMENT ON COLUMN annals_store.series_state_periods.sent_at IS 'When the newest version was posted.';
COMMENT ON COLUMN annals_store.series_state_periods.active_at IS 'When the last version or reply was.';
COMMENT ON COLUMN annals_store.series_state_periods.series_id IS 'As in series_versions.';
COMMENT ON COLUMN annals_store.series_state_periods.version_id IS 'The newest version: series_versions.id.';
COMMENT ON COLUMN annals_store.series_state_periods.message IS 'Its cover letter, else its first part: messages.id.';
COMMENT ON COLUMN annals_store.series_state_periods.author_id IS 'Who sent that: authors.id.';
COMMENT ON COLUMN annals_store.series_state_periods.open_comments IS 'How many comments on it have no answer.';
COMMENT ON COLUMN annals_store.series_state_periods.basis IS 'The message that the state rests on: messages.id. NULL if it rests on fates, or on a correction.';
COMMENT ON COLUMN annals_store.series_state_periods.ours IS 'As in series_versions.';
COMMENT ON COLUMN annals_store.series_state_periods.is_corrected IS 'Whether a maintainer set the state.';
COMMENT ON COLUMN annals_store.series_state_periods.state IS 'As the tool list_series gives it.';
COMMENT ON COLUMN annals_store.series_state_periods.reviewers IS 'Who has replied to any version that was not their own: authors.id, ascending.';

CREATE TABLE annals_store.version_paths (
	path_hash bigint NOT NULL,
	series_id integer NOT NULL,
	version_id integer NOT NULL,
	ours boolean NOT NULL
);
CREATE INDEX ON annals_store.version_paths (ours, path_hash);
CREATE INDEX ON annals_store.version_paths (series_id);

COMMENT ON TABLE annals_store.version_paths IS 'The files that each version changes, so that ours can be found without reading the patches for other repositories.';
COMMENT ON COLUMN annals_store.version_paths.path_hash IS 'hashtextextended(path, 0).';
COMMENT ON COLUMN annals_store.version_paths.series_id IS 'As in series_versions.';
COMMENT ON COLUMN annals_store.version_paths.version_id IS 'series_versions.id.';
COMMENT ON COLUMN annals_store.version_paths.ours IS 'As in series_versions.';

CREATE TABLE annals_private.stale_series (
	series_id integer PRIMARY KEY
);

COMMENT ON TABLE annals_private.stale_series IS 'The series that have been linked, but whose states are still to be worked out. Some may be gone.';
COMMENT ON COLUMN annals_private.stale_series.series_id IS 'As in series_versions.';
