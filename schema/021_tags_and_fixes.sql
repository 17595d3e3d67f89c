-- Tags say whether they are conditional, and carry over to a later version of
-- the same patch. Fixes say whether they were read from prose.

ALTER TABLE annals.review_tags SET SCHEMA annals_store;
ALTER TABLE annals_store.review_tags RENAME TO given_tags;
ALTER TABLE annals_store.given_tags ADD COLUMN conditional boolean NOT NULL DEFAULT false;

COMMENT ON TABLE annals_store.given_tags IS 'The rows of the view review_tags that are not carried over.';
COMMENT ON COLUMN annals_store.given_tags.message_id IS 'As in review_tags.';
COMMENT ON COLUMN annals_store.given_tags.patch_id IS 'As in review_tags.';
COMMENT ON COLUMN annals_store.given_tags.via_cover IS 'As in review_tags.';
COMMENT ON COLUMN annals_store.given_tags.tag IS 'As in review_tags.';
COMMENT ON COLUMN annals_store.given_tags.name IS 'As in review_tags.';
COMMENT ON COLUMN annals_store.given_tags.conditional IS 'As in review_tags.';

ALTER TABLE annals_private.patch_prints ADD COLUMN diff_hash bigint;

COMMENT ON COLUMN annals_private.patch_prints.diff_hash IS 'A hash that two patches share if they differ only in line numbers and white space.';

-- Which patches are versions of each other can change with any new mail. A view
-- follows that by itself.
CREATE VIEW annals.review_tags AS
SELECT message_id, patch_id, via_cover, tag, name, conditional, NULL::integer AS carried_from
  FROM annals_store.given_tags
UNION ALL
SELECT t.message_id, later.patch_id, t.via_cover, t.tag, t.name, t.conditional, t.patch_id
  FROM annals_store.series_members later
  JOIN annals_store.series_postings later_version ON later_version.id = later.version_id
  JOIN annals_store.series_postings version
       ON version.series_id = later_version.series_id AND version.version < later_version.version
  JOIN annals_store.series_members earlier ON earlier.version_id = version.id
  JOIN annals_store.given_tags t ON t.patch_id = earlier.patch_id
 -- CASE keeps the later message from being read for a patch that has changed.
 WHERE CASE WHEN (SELECT diff_hash FROM annals_private.patch_prints WHERE patch_id = earlier.patch_id)
	       = (SELECT diff_hash FROM annals_private.patch_prints WHERE patch_id = later.patch_id)
	    THEN (SELECT strpos(lower(replace(body, '"', '')), lower(t.tag || ': ' || t.name)) = 0
		    FROM annals.messages WHERE id = later.message) END;

COMMENT ON VIEW annals.review_tags IS 'The tags that replies give, such as Reviewed-by: a row for each reply and each patch that its tag counts for.';
COMMENT ON COLUMN annals.review_tags.message_id IS 'The reply: messages.id.';
COMMENT ON COLUMN annals.review_tags.patch_id IS 'The patch: patches.id.';
COMMENT ON COLUMN annals.review_tags.via_cover IS 'Whether it was given to the whole series, as in a reply to the cover letter.';
COMMENT ON COLUMN annals.review_tags.tag IS 'Reviewed-by, Acked-by, Tested-by, any other key that ends in -by, or Fixes.';
COMMENT ON COLUMN annals.review_tags.name IS 'The sender, as the line names them, without the address. For Fixes, the commit.';
COMMENT ON COLUMN annals.review_tags.conditional IS 'Whether the sender set a condition, as in "With that fixed, Reviewed-by".';
COMMENT ON COLUMN annals.review_tags.carried_from IS 'The same patch in an earlier version, if the tag was given to that: patches.id. A tag that the later patch''s message has already is not carried over.';

CREATE OR REPLACE FUNCTION annals_private.erase_reviews() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
	IF TG_TABLE_NAME = 'patches' THEN
		DELETE FROM annals.review_comments WHERE patch_id IN (SELECT id FROM erased);
		DELETE FROM annals_store.given_tags WHERE patch_id IN (SELECT id FROM erased);
	ELSE
		DELETE FROM annals.review_comments WHERE message_id IN (SELECT id FROM erased);
		DELETE FROM annals_store.given_tags WHERE message_id IN (SELECT id FROM erased);
	END IF;
	RETURN NULL;
END
$$;

CREATE OR REPLACE VIEW annals.commit_followups AS
SELECT f.sha, f.target_sha, f.kind, c.committed_at,
       CASE WHEN f.kind <> 'fixes' THEN NULL
	    WHEN EXISTS (SELECT FROM jsonb_array_elements_text(c.trailers -> 'Fixes') value
			  WHERE strpos(value, left(f.target_sha, 7)) > 0) THEN 'trailer'
	    ELSE 'prose' END AS via
  FROM annals_store.followup_links f
  JOIN annals.code_commits c ON c.sha = f.sha
 WHERE EXISTS (SELECT FROM annals.code_commits t WHERE t.sha = f.target_sha);

COMMENT ON COLUMN annals.commit_followups.via IS 'For a fix: trailer if a Fixes line names the commit, or prose if Annals read it from the message''s sentences, which is less sure.';
