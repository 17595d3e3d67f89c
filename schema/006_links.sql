-- What joins commits to the mail. docs/links.md explains the method.
--
-- "annals-index link" fills the tables. The views leave out mail and commits
-- that have gone since it ran.

CREATE TABLE annals_store.patch_links (
	sha text COLLATE "C" NOT NULL,
	patch_id integer NOT NULL,
	message integer NOT NULL,
	rank integer NOT NULL,
	score smallint NOT NULL,
	commit_share smallint NOT NULL,
	patch_share smallint NOT NULL,
	method text NOT NULL,
	PRIMARY KEY (sha, patch_id)
);
CREATE INDEX ON annals_store.patch_links (patch_id);
CREATE INDEX ON annals_store.patch_links (message);

COMMENT ON TABLE annals_store.patch_links IS 'The rows of the view commit_patches.';
COMMENT ON COLUMN annals_store.patch_links.sha IS 'As in commit_patches.';
COMMENT ON COLUMN annals_store.patch_links.patch_id IS 'As in commit_patches.';
COMMENT ON COLUMN annals_store.patch_links.message IS 'The patch''s message: messages.id.';
COMMENT ON COLUMN annals_store.patch_links.rank IS 'As in commit_patches.';
COMMENT ON COLUMN annals_store.patch_links.score IS 'As in commit_patches, in thousandths.';
COMMENT ON COLUMN annals_store.patch_links.commit_share IS 'As in commit_patches, in thousandths.';
COMMENT ON COLUMN annals_store.patch_links.patch_share IS 'As in commit_patches, in thousandths.';
COMMENT ON COLUMN annals_store.patch_links.method IS 'As in commit_patches.';

CREATE VIEW annals.commit_patches AS
SELECT l.sha, m.message_id, l.patch_id, l.method, l.score / 1000::float8 AS score, l.rank,
       l.commit_share / 1000::float8 AS commit_share,
       l.patch_share / 1000::float8 AS patch_share,
       m.thread_id, m.sent_at, c.committed_at
  FROM annals_store.patch_links l
  JOIN annals.messages m ON m.id = l.message
  JOIN annals.code_commits c ON c.sha = l.sha;

COMMENT ON VIEW annals.commit_patches IS 'The posted patches that each commit came from, found by comparing their diffs.';
COMMENT ON COLUMN annals.commit_patches.sha IS 'The commit: code_commits.sha.';
COMMENT ON COLUMN annals.commit_patches.message_id IS 'The Message-ID of the post.';
COMMENT ON COLUMN annals.commit_patches.patch_id IS 'The patch: patches.id.';
COMMENT ON COLUMN annals.commit_patches.method IS 'exact: the same changes, layout aside. diff: mostly the same. squash: the commit joins this patch with others. split: the commit is a part of the patch. reworked: much of a large patch is left, amid much else. subject: the same subject, but a rewritten diff. backpatch: through the same commit on another branch. version: another version of a linked patch.';
COMMENT ON COLUMN annals.commit_patches.score IS 'How sure the link is, from 0 to 1.';
COMMENT ON COLUMN annals.commit_patches.rank IS '1 for the version that was applied, then the other versions, best first. Patches that were squashed together share a rank.';
COMMENT ON COLUMN annals.commit_patches.commit_share IS 'How much of the commit''s changes the patch has, from 0 to 1.';
COMMENT ON COLUMN annals.commit_patches.patch_share IS 'How much of the patch''s changes the commit has, from 0 to 1.';
COMMENT ON COLUMN annals.commit_patches.thread_id IS 'The thread of the post: threads.id.';
COMMENT ON COLUMN annals.commit_patches.sent_at IS 'When the patch was posted.';
COMMENT ON COLUMN annals.commit_patches.committed_at IS 'When the commit was made.';

CREATE VIEW annals.code_commit_threads AS
SELECT * FROM (
SELECT c.sha, m.thread_id, 'trailer'::text COLLATE "C" AS via, c.value AS message_id,
       NULL::text AS method, NULL::float8 AS score
  FROM annals_store.commit_mentions c
  LEFT JOIN annals.messages m ON m.message_id = c.value
 WHERE c.kind = 'message'
UNION ALL
(SELECT DISTINCT ON (l.sha, m.thread_id) l.sha, m.thread_id, 'patch', m.message_id,
	l.method, l.score / 1000::float8
   FROM annals_store.patch_links l
   JOIN annals.messages m ON m.id = l.message
  ORDER BY l.sha, m.thread_id, l.rank, m.sent_at, m.message_id)
UNION ALL
(SELECT DISTINCT ON (t.resolved, m.thread_id)
	t.resolved, m.thread_id, 'anchor', m.message_id, NULL, NULL
   FROM annals_store.anchor_targets t
   JOIN annals_store.message_anchors a USING (value, kind)
   JOIN annals.messages m ON m.id = a.message_id AND m.sent_at >= t.not_before
  WHERE t.kind = 'commit' AND t.resolved IS NOT NULL
  ORDER BY t.resolved, m.thread_id, m.sent_at, m.message_id)
UNION ALL
(SELECT DISTINCT ON (c.sha, m.thread_id) c.sha, m.thread_id, c.kind, m.message_id, NULL, NULL
   FROM annals_store.commit_mentions c
   JOIN annals_store.message_anchors a USING (value, kind)
   JOIN annals.messages m ON m.id = a.message_id
  ORDER BY c.sha, m.thread_id, m.sent_at, m.message_id)
) link
WHERE EXISTS (SELECT FROM annals.code_commits c WHERE c.sha = link.sha);

COMMENT ON VIEW annals.code_commit_threads IS 'The threads that belong with each commit.';
COMMENT ON COLUMN annals.code_commit_threads.sha IS 'The commit: code_commits.sha.';
COMMENT ON COLUMN annals.code_commit_threads.thread_id IS 'The thread: threads.id. NULL if a trailer names mail that is not stored.';
COMMENT ON COLUMN annals.code_commit_threads.via IS 'trailer: the commit names the message. patch: the commit came from a patch in it. anchor: the message names the commit. bug, cve: both name the same one.';
COMMENT ON COLUMN annals.code_commit_threads.message_id IS 'The Message-ID that the trailer names, or of the thread''s best patch, else of its first message with the mention.';
COMMENT ON COLUMN annals.code_commit_threads.method IS 'For a patch, as in commit_patches.';
COMMENT ON COLUMN annals.code_commit_threads.score IS 'For a patch, as in commit_patches.';

-- Commits that follow others up.

CREATE TABLE annals_store.followup_links (
	sha text COLLATE "C" NOT NULL,
	target_sha text COLLATE "C" NOT NULL,
	kind text NOT NULL,
	PRIMARY KEY (sha, target_sha)
);
CREATE INDEX ON annals_store.followup_links (target_sha);

COMMENT ON TABLE annals_store.followup_links IS 'The rows of the view commit_followups.';
COMMENT ON COLUMN annals_store.followup_links.sha IS 'As in commit_followups.';
COMMENT ON COLUMN annals_store.followup_links.target_sha IS 'As in commit_followups.';
COMMENT ON COLUMN annals_store.followup_links.kind IS 'As in commit_followups.';

CREATE VIEW annals.commit_followups AS
SELECT f.sha, f.target_sha, f.kind, c.committed_at
  FROM annals_store.followup_links f
  JOIN annals.code_commits c ON c.sha = f.sha
 WHERE EXISTS (SELECT FROM annals.code_commits t WHERE t.sha = f.target_sha);

COMMENT ON VIEW annals.commit_followups IS 'What commit messages say of earlier commits.';
COMMENT ON COLUMN annals.commit_followups.sha IS 'The later commit: code_commits.sha.';
COMMENT ON COLUMN annals.commit_followups.target_sha IS 'The commit that it names.';
COMMENT ON COLUMN annals.commit_followups.kind IS 'One of reverts, fixes and mentions. A partial revert is a fix.';
COMMENT ON COLUMN annals.commit_followups.committed_at IS 'When the later commit was made.';

-- Series.

CREATE TABLE annals_store.series_postings (
	id integer PRIMARY KEY,
	series_id integer NOT NULL,
	version integer NOT NULL,
	message integer NOT NULL,
	parts integer NOT NULL,
	label text
);
CREATE INDEX ON annals_store.series_postings (series_id, version);
CREATE INDEX ON annals_store.series_postings (message);

COMMENT ON TABLE annals_store.series_postings IS 'The rows of the view series_versions.';
COMMENT ON COLUMN annals_store.series_postings.id IS 'As in series_versions.';
COMMENT ON COLUMN annals_store.series_postings.series_id IS 'As in series_versions.';
COMMENT ON COLUMN annals_store.series_postings.version IS 'As in series_versions.';
COMMENT ON COLUMN annals_store.series_postings.message IS 'Its cover letter, else its first part: messages.id.';
COMMENT ON COLUMN annals_store.series_postings.parts IS 'As in series_versions.';
COMMENT ON COLUMN annals_store.series_postings.label IS 'As in series_versions.';

CREATE TABLE annals_store.series_members (
	patch_id integer PRIMARY KEY,
	message integer NOT NULL,
	version_id integer NOT NULL,
	part integer NOT NULL,
	previous_patch_id integer,
	superseded_at timestamptz
);
CREATE INDEX ON annals_store.series_members (message);
CREATE INDEX ON annals_store.series_members (version_id);

COMMENT ON TABLE annals_store.series_members IS 'The rows of the view series_patches.';
COMMENT ON COLUMN annals_store.series_members.patch_id IS 'As in series_patches.';
COMMENT ON COLUMN annals_store.series_members.message IS 'Its message: messages.id.';
COMMENT ON COLUMN annals_store.series_members.version_id IS 'As in series_patches.';
COMMENT ON COLUMN annals_store.series_members.part IS 'As in series_patches.';
COMMENT ON COLUMN annals_store.series_members.previous_patch_id IS 'As in series_patches.';
COMMENT ON COLUMN annals_store.series_members.superseded_at IS 'When the version that replaces it was posted.';

CREATE VIEW annals.series_versions AS
SELECT v.id, v.series_id, v.version, v.label, v.parts,
       m.message_id, m.thread_id, m.author_id, m.subject, m.sent_at
  FROM annals_store.series_postings v
  JOIN annals.messages m ON m.id = v.message;

COMMENT ON VIEW annals.series_versions IS 'Each posting of a series: the patches that were sent together. A lone patch is a series too.';
COMMENT ON COLUMN annals.series_versions.id IS 'Its key: the patches.id of its first part.';
COMMENT ON COLUMN annals.series_versions.series_id IS 'Its series: the id of the first version.';
COMMENT ON COLUMN annals.series_versions.version IS 'Its place among the versions of the series, by date, from 1.';
COMMENT ON COLUMN annals.series_versions.label IS 'The version that its author gave it, without the v.';
COMMENT ON COLUMN annals.series_versions.parts IS 'How many of its patches are stored.';
COMMENT ON COLUMN annals.series_versions.message_id IS 'The Message-ID of its cover letter, else of its first part.';
COMMENT ON COLUMN annals.series_versions.thread_id IS 'The thread of that message: threads.id.';
COMMENT ON COLUMN annals.series_versions.author_id IS 'Who sent it: authors.id.';
COMMENT ON COLUMN annals.series_versions.subject IS 'The subject of that message.';
COMMENT ON COLUMN annals.series_versions.sent_at IS 'When it was sent.';

CREATE VIEW annals.series_patches AS
SELECT p.patch_id, v.series_id, p.version_id, v.version, v.label, p.part, v.parts,
       p.previous_patch_id, m.message_id, m.thread_id, m.sent_at
  FROM annals_store.series_members p
  JOIN annals_store.series_postings v ON v.id = p.version_id
  JOIN annals.messages m ON m.id = p.message;

COMMENT ON VIEW annals.series_patches IS 'The place of each patch in its series.';
COMMENT ON COLUMN annals.series_patches.patch_id IS 'The patch: patches.id.';
COMMENT ON COLUMN annals.series_patches.series_id IS 'As in series_versions.';
COMMENT ON COLUMN annals.series_patches.version_id IS 'Its posting: series_versions.id.';
COMMENT ON COLUMN annals.series_patches.version IS 'As in series_versions.';
COMMENT ON COLUMN annals.series_patches.label IS 'As in series_versions.';
COMMENT ON COLUMN annals.series_patches.part IS 'Its place in the posting, from 1: the order to apply them in.';
COMMENT ON COLUMN annals.series_patches.parts IS 'As in series_versions.';
COMMENT ON COLUMN annals.series_patches.previous_patch_id IS 'The same patch in an earlier version: patches.id.';
COMMENT ON COLUMN annals.series_patches.message_id IS 'The Message-ID of its message.';
COMMENT ON COLUMN annals.series_patches.thread_id IS 'The thread of that message: threads.id.';
COMMENT ON COLUMN annals.series_patches.sent_at IS 'When it was sent.';

-- Fates. These functions are inlined, so a condition on their key is cheap.

CREATE FUNCTION annals.patch_fates(until timestamptz DEFAULT 'infinity')
RETURNS TABLE (patch_id integer, version_id integer, series_id integer,
	       thread_id integer, sent_at timestamptz, fate text, commits text[])
LANGUAGE sql STABLE PARALLEL SAFE AS $$
	SELECT p.patch_id, p.version_id, v.series_id, m.thread_id, m.sent_at,
	       CASE WHEN NOT linked.is_enough THEN
			 CASE WHEN p.superseded_at < until THEN 'superseded' ELSE 'not_landed' END
		    WHEN linked.stands THEN 'landed'
		    WHEN NOT linked.stands THEN 'reverted'
		    WHEN linked.at_all OR p.superseded_at < until THEN 'superseded'
		    ELSE 'not_landed' END,
	       coalesce(linked.commits, '{}')
	  FROM annals_store.series_members p
	  JOIN annals_store.series_postings v ON v.id = p.version_id
	  JOIN annals.messages m ON m.id = p.message, LATERAL (
		SELECT count(*) > 0 AS at_all,
		       -- A few lines, as of a header that two projects share, are not it.
		       bool_or(l.method <> 'split') OR sum(l.patch_share) >= 400 AS is_enough,
		       array_agg(c.sha ORDER BY c.addr <> coalesce(c.backpatch, c.addr),
				 c.committed_at, c.addr) FILTER (WHERE l.rank = 1) AS commits,
		       -- A back-patch also falls with the commit that it copies.
		       bool_or(NOT EXISTS (
				SELECT FROM annals.commit_followups f
				 WHERE f.kind = 'reverts' AND f.committed_at < until
				   AND f.target_sha IN (c.sha, (SELECT sha FROM annals.code_commits
								 WHERE addr = c.backpatch))))
			       FILTER (WHERE l.rank = 1) AS stands
		  FROM annals_store.patch_links l
		  JOIN annals.code_commits c ON c.sha = l.sha
		 WHERE l.patch_id = p.patch_id AND c.committed_at < until) linked
	 WHERE m.sent_at < until
$$;

COMMENT ON FUNCTION annals.patch_fates IS 'What had become of each patch just before a time: landed, reverted, superseded or not_landed, and the commits that it was applied as, back-patches last.';

CREATE FUNCTION annals_store.joint_fate(fates text[]) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN 'landed' = ANY (fates) THEN 'landed'
	    WHEN 'reverted' = ANY (fates) THEN 'reverted'
	    WHEN 'not_landed' = ANY (fates) THEN 'not_landed'
	    ELSE 'superseded' END;

COMMENT ON FUNCTION annals_store.joint_fate IS 'The fate of several patches together.';

CREATE FUNCTION annals.version_fates(until timestamptz DEFAULT 'infinity')
RETURNS TABLE (version_id integer, series_id integer, fate text, commits text[])
LANGUAGE sql STABLE PARALLEL SAFE AS $$
	SELECT p.version_id, p.series_id, annals_store.joint_fate(array_agg(p.fate)),
	       array_remove(array_agg(DISTINCT sha), NULL)
	  FROM annals.patch_fates(until) p LEFT JOIN unnest(p.commits) sha ON true
	 GROUP BY p.version_id, p.series_id
$$;

COMMENT ON FUNCTION annals.version_fates IS 'The same for each row of series_versions. It has landed if any part has.';

CREATE FUNCTION annals.series_fates(until timestamptz DEFAULT 'infinity')
RETURNS TABLE (series_id integer, versions integer, fate text, commits text[])
LANGUAGE sql STABLE PARALLEL SAFE AS $$
	SELECT p.series_id, count(DISTINCT p.version_id)::integer,
	       annals_store.joint_fate(array_agg(p.fate)),
	       array_remove(array_agg(DISTINCT sha), NULL)
	  FROM annals.patch_fates(until) p LEFT JOIN unnest(p.commits) sha ON true
	 GROUP BY p.series_id
$$;

COMMENT ON FUNCTION annals.series_fates IS 'The same for each series, with how many versions it had by then.';

CREATE FUNCTION annals.thread_fates(until timestamptz DEFAULT 'infinity')
RETURNS TABLE (thread_id integer, fate text, commits text[])
LANGUAGE sql STABLE PARALLEL SAFE AS $$
	SELECT p.thread_id,
	       annals_store.joint_fate(array_agg(p.fate) FILTER (
		       WHERE p.fate <> 'not_landed' OR p.series_id = p.first_series)),
	       array_remove(array_agg(DISTINCT sha), NULL)
	  FROM (SELECT *, first_value(series_id) OVER (PARTITION BY thread_id
			  ORDER BY sent_at, patch_id) AS first_series
		  FROM annals.patch_fates(until)) p
	  LEFT JOIN unnest(p.commits) sha ON true
	 GROUP BY p.thread_id
$$;

COMMENT ON FUNCTION annals.thread_fates IS 'The same for each thread that has a patch. It is superseded if its first series went on in another thread.';

-- What "annals-index link" keeps so that it reads nothing twice.

CREATE TABLE annals_private.link_state (
	stamp bigint NOT NULL,
	last_commit integer NOT NULL,
	last_block integer NOT NULL,
	sync integer NOT NULL,
	inputs bigint NOT NULL,
	linked_at timestamptz NOT NULL
);

COMMENT ON TABLE annals_private.link_state IS 'How far the last run read: one row.';
COMMENT ON COLUMN annals_private.link_state.stamp IS 'history_generation.stamp; 0 without a history.';
COMMENT ON COLUMN annals_private.link_state.last_commit IS 'As in history_generation.';
COMMENT ON COLUMN annals_private.link_state.last_block IS 'As in history_generation.';
COMMENT ON COLUMN annals_private.link_state.sync IS 'As in history_generation.';
COMMENT ON COLUMN annals_private.link_state.inputs IS 'A hash of the threads, senders and back-patch groups that it judged by.';
COMMENT ON COLUMN annals_private.link_state.linked_at IS 'When it ran.';

CREATE TABLE annals_private.patch_prints (
	patch_id integer PRIMARY KEY,
	title text NOT NULL,
	exact bigint NOT NULL,
	lines bytea NOT NULL,
	words bytea NOT NULL,
	files bytea NOT NULL
);
ALTER TABLE annals_private.patch_prints
	ALTER lines SET STORAGE EXTERNAL, ALTER words SET STORAGE EXTERNAL;

COMMENT ON TABLE annals_private.patch_prints IS 'The fingerprint of each patch.';
COMMENT ON COLUMN annals_private.patch_prints.patch_id IS 'patches.id.';
COMMENT ON COLUMN annals_private.patch_prints.title IS 'Its own subject; empty if it has none.';
COMMENT ON COLUMN annals_private.patch_prints.exact IS 'A hash of all changed lines.';
COMMENT ON COLUMN annals_private.patch_prints.lines IS 'Hashes of the changed lines: 32 bits each, little-endian, ascending.';
COMMENT ON COLUMN annals_private.patch_prints.words IS 'The same of neighbouring words.';
COMMENT ON COLUMN annals_private.patch_prints.files IS 'The same of file names.';

CREATE TABLE annals_private.commit_prints (
	commit integer PRIMARY KEY,
	exact bigint NOT NULL,
	lines bytea NOT NULL,
	words bytea NOT NULL,
	files bytea NOT NULL
);
ALTER TABLE annals_private.commit_prints
	ALTER lines SET STORAGE EXTERNAL, ALTER words SET STORAGE EXTERNAL;

COMMENT ON TABLE annals_private.commit_prints IS 'The fingerprint of each commit that is no merge, once a patch is near enough in time.';
COMMENT ON COLUMN annals_private.commit_prints.commit IS 'history_commit.id.';
COMMENT ON COLUMN annals_private.commit_prints.exact IS 'A hash of all changed lines.';
COMMENT ON COLUMN annals_private.commit_prints.lines IS 'Hashes of the changed lines: 32 bits each, little-endian, ascending.';
COMMENT ON COLUMN annals_private.commit_prints.words IS 'The same of neighbouring words.';
COMMENT ON COLUMN annals_private.commit_prints.files IS 'The same of file names.';

CREATE TABLE annals_private.link_pairs (
	commit integer NOT NULL,
	patch_id integer NOT NULL,
	weight integer NOT NULL,
	commit_share smallint NOT NULL,
	patch_share smallint NOT NULL,
	file_share smallint NOT NULL,
	titles smallint NOT NULL,
	is_exact boolean NOT NULL
);
CREATE INDEX ON annals_private.link_pairs (patch_id);

COMMENT ON TABLE annals_private.link_pairs IS 'The commits and patches that have changes or a title in common. Shares are in thousandths.';
COMMENT ON COLUMN annals_private.link_pairs.commit IS 'history_commit.id.';
COMMENT ON COLUMN annals_private.link_pairs.patch_id IS 'patches.id.';
COMMENT ON COLUMN annals_private.link_pairs.weight IS 'Of the lines that both have: up to 8 each.';
COMMENT ON COLUMN annals_private.link_pairs.commit_share IS 'As in commit_patches.';
COMMENT ON COLUMN annals_private.link_pairs.patch_share IS 'As in commit_patches.';
COMMENT ON COLUMN annals_private.link_pairs.file_share IS 'Of the files of the one that has fewer.';
COMMENT ON COLUMN annals_private.link_pairs.titles IS 'How similar their titles are.';
COMMENT ON COLUMN annals_private.link_pairs.is_exact IS 'Whether even their indentation and blank lines are the same.';

CREATE FUNCTION annals_private.erase_prints() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
	DELETE FROM annals_private.patch_prints WHERE patch_id IN (SELECT id FROM erased);
	DELETE FROM annals_private.link_pairs WHERE patch_id IN (SELECT id FROM erased);
	RETURN NULL;
END
$$;

COMMENT ON FUNCTION annals_private.erase_prints IS 'Forgets what was read of patches that are erased or parsed again.';

CREATE TRIGGER erase_prints AFTER DELETE ON annals.patches
REFERENCING OLD TABLE AS erased
FOR EACH STATEMENT EXECUTE FUNCTION annals_private.erase_prints();
