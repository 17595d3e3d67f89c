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
