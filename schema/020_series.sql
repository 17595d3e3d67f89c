-- Series as people post them: what authors say of earlier versions, partial
-- rerolls, and diffs that are only suggestions. "mail reparse" fills the columns
-- of messages, and "link" the others.

ALTER TABLE annals.messages
	ADD COLUMN change_id text, ADD COLUMN supersedes text[] COLLATE "C";

COMMENT ON COLUMN annals.messages.change_id IS 'The value of its change-id line, which all versions of a series share.';
COMMENT ON COLUMN annals.messages.supersedes IS 'The Message-IDs that it gives for its earlier versions, in a Supersedes line or a link. NULL if there are none.';

ALTER TABLE annals_store.series_postings
	ADD COLUMN is_suggestion boolean NOT NULL DEFAULT false,
	ADD COLUMN base_id integer, ADD COLUMN carried integer[],
	ADD COLUMN cover_thread integer, ADD COLUMN aliases bytea;
CREATE INDEX ON annals_store.series_postings (cover_thread) WHERE cover_thread IS NOT NULL;

COMMENT ON COLUMN annals_store.series_postings.is_suggestion IS 'Whether it is a diff that was pasted into a review. Such a diff is no version of any other posting.';
COMMENT ON COLUMN annals_store.series_postings.base_id IS 'For a partial reroll, the posting that its other parts come from.';
COMMENT ON COLUMN annals_store.series_postings.carried IS 'For each part of a partial reroll, the patch that it carries over, or 0 where it has its own.';
COMMENT ON COLUMN annals_store.series_postings.cover_thread IS 'Bookkeeping: the thread of its cover letter, if that is not the thread of its first part.';
COMMENT ON COLUMN annals_store.series_postings.aliases IS 'Bookkeeping: hashes of its Message-IDs, of those that it supersedes, and of its change-id.';
COMMENT ON COLUMN annals.series_versions.parts IS 'How many of its patches are stored, with those that a partial reroll carries over.';

CREATE VIEW annals.series_version_parts AS
SELECT version_id, part, patch_id, false AS carried FROM annals_store.series_members
UNION ALL
SELECT v.id, c.part::integer, c.patch_id, true
  FROM annals_store.series_postings v, unnest(v.carried) WITH ORDINALITY c(patch_id, part)
 WHERE c.patch_id <> 0;

COMMENT ON VIEW annals.series_version_parts IS 'All parts of each version. A partial reroll posts only some, and carries the others over from the version before.';
COMMENT ON COLUMN annals.series_version_parts.version_id IS 'The version: series_versions.id.';
COMMENT ON COLUMN annals.series_version_parts.part IS 'Its place in the version, from 1: the order to apply them in.';
COMMENT ON COLUMN annals.series_version_parts.patch_id IS 'The patch: patches.id.';
COMMENT ON COLUMN annals.series_version_parts.carried IS 'Whether it was posted with an earlier version.';
