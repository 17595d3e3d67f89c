-- Whose patch it is: most lists carry patches for several repositories.
-- docs/links.md explains the rules. All count as ours until "link" has run.

CREATE TABLE annals_private.patch_evidence (
	patch_id integer PRIMARY KEY,
	evidence smallint NOT NULL
);

COMMENT ON TABLE annals_private.patch_evidence IS 'What each patch alone says of its repository. It is empty while there is no history.';
COMMENT ON COLUMN annals_private.patch_evidence.patch_id IS 'patches.id.';
COMMENT ON COLUMN annals_private.patch_evidence.evidence IS 'From -2, surely for another repository, to 2, surely for this one.';

CREATE FUNCTION annals_private.erase_evidence() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
	DELETE FROM annals_private.patch_evidence WHERE patch_id IN (SELECT id FROM erased);
	RETURN NULL;
END
$$;

COMMENT ON FUNCTION annals_private.erase_evidence IS 'Forgets the evidence of patches that are erased or parsed again.';

CREATE TRIGGER erase_evidence AFTER DELETE ON annals.patches
REFERENCING OLD TABLE AS erased
FOR EACH STATEMENT EXECUTE FUNCTION annals_private.erase_evidence();

ALTER TABLE annals_store.series_postings ADD COLUMN ours boolean NOT NULL DEFAULT true;
ALTER TABLE annals_store.series_members ADD COLUMN ours boolean NOT NULL DEFAULT true;

COMMENT ON COLUMN annals_store.series_postings.ours IS 'As in series_versions.';
COMMENT ON COLUMN annals_store.series_members.ours IS 'As in series_patches.';

CREATE OR REPLACE VIEW annals.series_versions AS
SELECT v.id, v.series_id, v.version, v.label, v.parts,
       m.message_id, m.thread_id, m.author_id, m.subject, m.sent_at, v.ours
  FROM annals_store.series_postings v
  JOIN annals.messages m ON m.id = v.message;

CREATE OR REPLACE VIEW annals.series_patches AS
SELECT p.patch_id, v.series_id, p.version_id, v.version, v.label, p.part, v.parts,
       p.previous_patch_id, m.message_id, m.thread_id, m.sent_at, p.ours
  FROM annals_store.series_members p
  JOIN annals_store.series_postings v ON v.id = p.version_id
  JOIN annals.messages m ON m.id = p.message;

COMMENT ON COLUMN annals.series_versions.ours IS 'Whether any of its parts is for this repository.';
COMMENT ON COLUMN annals.series_patches.ours IS 'Whether it is for this repository, and not for another that shares the list.';
COMMENT ON COLUMN annals.commit_patches.method IS 'exact: the same changes, layout aside. diff: mostly the same. squash: the commit joins this patch with others. split: the commit is a part of the patch. reworked: much of a large patch is left, amid much else. subject: the same subject, but a rewritten diff. backpatch: through the same commit on another branch. version: another version of a linked patch. ported: the patch is for another repository, and the commit makes its change here.';

-- A patch for another repository has no fate here, whatever was ported from it.
CREATE OR REPLACE FUNCTION annals_private.store_patch_fates(patches integer[]) RETURNS void
LANGUAGE sql SET search_path = annals, annals_store AS $$
	DELETE FROM patch_fate_periods WHERE patch_id = ANY (patches);
	INSERT INTO patch_fate_periods
	SELECT patch, period.*
	  FROM (SELECT DISTINCT patch_id FROM patch_links
		 WHERE patch_id = ANY (patches) AND method <> 'ported') linked(patch), LATERAL (
		WITH link AS MATERIALIZED (
			SELECT l.*, c.addr, c.backpatch, c.committed_at,
			       -- A back-patch also falls with the commit that it copies.
			       (SELECT min(f.committed_at) FROM commit_followups f
				 WHERE l.rank = 1 AND f.kind = 'reverts'
				   AND f.target_sha IN (c.sha, (SELECT sha FROM code_commits
								 WHERE addr = c.backpatch))
			       ) AS reverted_at
			  FROM patch_links l JOIN code_commits c ON c.sha = l.sha
			 WHERE l.patch_id = patch)
		SELECT began, lead(began, 1, 'infinity') OVER (ORDER BY began),
		       -- A few lines that were taken from it are not the patch.
		       CASE WHEN bool_and(method = 'split') AND sum(patch_share) < 400 THEN NULL
			    WHEN bool_or(rank = 1 AND coalesce(reverted_at > began, true)) THEN 'landed'
			    WHEN bool_or(rank = 1) THEN 'reverted'
			    ELSE 'superseded' END,
		       coalesce(array_agg(sha ORDER BY addr <> coalesce(backpatch, addr),
					  committed_at, sha) FILTER (WHERE rank = 1), '{}')
		  FROM (SELECT committed_at FROM link UNION SELECT reverted_at FROM link) change(began)
		  JOIN link ON committed_at <= began
		 GROUP BY began) period;
$$;

CREATE FUNCTION annals_private.decided_periods(patch integer)
RETURNS TABLE (landed tstzmultirange, reverted tstzmultirange, decided tstzmultirange)
LANGUAGE sql STABLE AS $$
	SELECT range_agg(annals_private.period(began, ended)) FILTER (WHERE fate = 'landed'),
	       range_agg(annals_private.period(began, ended)) FILTER (WHERE fate = 'reverted'),
	       range_agg(annals_private.period(began, ended)) FILTER (WHERE fate IS NOT NULL)
	  FROM annals_store.patch_fate_periods WHERE patch_id = patch
$$;

COMMENT ON FUNCTION annals_private.decided_periods IS 'When a patch had landed, when it was reverted, and when commits had settled its fate in any way.';

-- Each fate holds while some patch has it and none has a better one, as in
-- joint_fate(). While a patch of the thread's first series waits, the thread
-- has the fate of that series, which may have landed from another thread.
CREATE OR REPLACE FUNCTION annals_private.store_thread_fates(threads integer[]) RETURNS void
LANGUAGE sql SET search_path = annals, annals_store, annals_private AS $$
	DELETE FROM thread_fate_periods WHERE thread_id = ANY (threads);
	INSERT INTO thread_fate_periods
	SELECT thread, lower(span), upper(span), fate
	  FROM unnest(threads) thread, LATERAL (
		SELECT min(first_series) AS series, period(min(sent_at)) AS posted,
		       coalesce(range_agg(landed * period(sent_at)), '{}') AS landed,
		       coalesce(range_agg(reverted * period(sent_at)), '{}') AS reverted,
		       range_agg(period(sent_at, coalesce(superseded_at, 'infinity'))
				 - coalesce(decided, '{}'))
			       FILTER (WHERE series_id = first_series) AS waiting
		  FROM (SELECT m.sent_at, p.superseded_at, p.patch_id, v.series_id,
			       first_value(v.series_id) OVER (ORDER BY m.sent_at, p.patch_id) AS first_series
			  FROM messages m JOIN series_members p ON p.message = m.id
			  JOIN series_postings v ON v.id = p.version_id
			 WHERE m.thread_id = thread AND p.ours) patch, decided_periods(patch_id)
		HAVING count(*) > 0) own, LATERAL (
		SELECT own.landed + own.waiting * coalesce(range_agg(d.landed * period(m.sent_at)), '{}'),
		       own.reverted + own.waiting * coalesce(range_agg(d.reverted * period(m.sent_at)), '{}')
		  FROM series_postings v JOIN series_members p ON p.version_id = v.id
		  JOIN messages m ON m.id = p.message, decided_periods(p.patch_id) d
		 WHERE v.series_id = own.series AND d.decided IS NOT NULL
	       ) t(landed, reverted), LATERAL (
		VALUES ('landed', t.landed), ('reverted', t.reverted - t.landed),
		       ('not_landed', waiting - t.reverted - t.landed),
		       ('superseded', posted - waiting - t.reverted - t.landed)
	       ) f(fate, times), unnest(times) span;
$$;

CREATE OR REPLACE FUNCTION annals.thread_fates(until timestamptz DEFAULT 'infinity')
RETURNS TABLE (thread_id integer, fate text, commits text[])
LANGUAGE sql STABLE PARALLEL SAFE AS $$
	SELECT t.thread_id, t.fate,
	       ARRAY(SELECT DISTINCT sha FROM annals.patch_fates(until) p, unnest(p.commits) sha
		      WHERE p.thread_id = t.thread_id ORDER BY sha)
	  FROM annals_store.thread_fate_periods t
	 WHERE t.began < until AND until <= t.ended
$$;

COMMENT ON FUNCTION annals.thread_fates IS 'The same for each thread that has a patch for this repository. It is superseded if its first series went on in another thread.';
