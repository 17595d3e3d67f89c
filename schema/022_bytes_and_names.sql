-- Patches keep the bytes that they were posted with, and commits follow the
-- repository's .mailmap. "mail reparse" fills in the one, and a sync the other.

ALTER TABLE annals.patches ADD posted_bytes bytea COMPRESSION lz4;

COMMENT ON COLUMN annals.patches.posted_bytes IS 'The lines of content with the encoding and the CRs that they were posted with. NULL if content has those already.';

ALTER TABLE annals_store.history_generation ADD mailmap text;
ALTER TABLE annals_store.history_commit
	ADD proper_author text, ADD proper_committer text;

COMMENT ON COLUMN annals_store.history_generation.mailmap IS 'The blob id of the .mailmap that its commits'' names follow. NULL if none.';
COMMENT ON COLUMN annals_store.history_commit.proper_author IS 'The author as the .mailmap names them, if that is another name.';
COMMENT ON COLUMN annals_store.history_commit.proper_committer IS 'The same for the committer.';

CREATE OR REPLACE VIEW annals.code_commits AS
SELECT c.id AS addr, c.sha, c.branch, c.parents, c.committed_at, c.authored_at,
       coalesce(c.proper_author, c.author_name) AS author_name,
       coalesce(c.proper_committer, c.committer_name) AS committer_name,
       c.subject, c.message, c.trailers, c.patch_id, b.head AS backpatch,
       c.is_reformat
  FROM annals_store.history_commit c
  LEFT JOIN annals_store.history_backpatch b
	 ON b.generation = c.generation AND b.commit = c.id
 WHERE c.generation = (SELECT annals_store.live_generation())
   AND c.branch IS NOT NULL;

COMMENT ON COLUMN annals.code_commits.author_name IS 'The author as the .mailmap names them, without an address.';
COMMENT ON COLUMN annals.code_commits.committer_name IS 'The committer, likewise.';

DROP INDEX annals_store.history_commit_committer_idx;
CREATE INDEX history_commit_committer_idx ON annals_store.history_commit
	(left(coalesce(proper_committer, committer_name), 100));

CREATE FUNCTION annals_store.name_key(name text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (SELECT coalesce(string_agg(word, ' ' ORDER BY word), name)
	  FROM regexp_split_to_table(
		   regexp_replace(lower(normalize(name, NFD)),
				  '[\u0300-\u036f'']|\([^)]*\)', '', 'g'),
		   '[\s,."-]+') word
	 WHERE octet_length(word) > 1);

COMMENT ON FUNCTION annals_store.name_key IS 'A person''s name without case, accents, initials, remarks in parentheses or the order of its words.';
