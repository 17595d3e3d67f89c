-- What public-inbox has taken back, and jobs that succeed only in part.

CREATE TABLE annals_private.inbox_repositories (
	id integer PRIMARY KEY,
	epoch integer NOT NULL,
	list text NOT NULL,
	origin text
);

COMMENT ON TABLE annals_private.inbox_repositories IS 'The public-inbox repositories that mail was imported from.';
COMMENT ON COLUMN annals_private.inbox_repositories.id IS 'The key.';
COMMENT ON COLUMN annals_private.inbox_repositories.epoch IS 'The number that its name ends in, as 2.git does; otherwise 0. A higher epoch overrules a lower.';
COMMENT ON COLUMN annals_private.inbox_repositories.list IS 'The list that it was imported for.';
COMMENT ON COLUMN annals_private.inbox_repositories.origin IS 'Its path. NULL once another repository has taken that place.';

CREATE TABLE annals_private.inbox_copies (
	blob bigint NOT NULL,
	digest bigint NOT NULL,
	repository integer NOT NULL,
	is_deleted boolean NOT NULL,
	message_id text COLLATE "C" NOT NULL,
	PRIMARY KEY (message_id, repository, blob)
);
CREATE INDEX ON annals_private.inbox_copies (message_id) WHERE is_deleted;

COMMENT ON TABLE annals_private.inbox_copies IS 'What each public-inbox repository last did with each message, so that a deletion holds in any order of import, and a purge is noticed.';
COMMENT ON COLUMN annals_private.inbox_copies.blob IS 'The first 8 bytes of the id of its git blob.';
COMMENT ON COLUMN annals_private.inbox_copies.digest IS 'The XXH3 hash of the raw message, since different messages can bear one Message-ID.';
COMMENT ON COLUMN annals_private.inbox_copies.repository IS 'inbox_repositories.id.';
COMMENT ON COLUMN annals_private.inbox_copies.is_deleted IS 'Whether the repository has deleted, purged or replaced it.';
COMMENT ON COLUMN annals_private.inbox_copies.message_id IS 'Its Message-ID.';

ALTER TABLE annals_private.jobs
	ADD is_absent boolean NOT NULL DEFAULT false,
	ADD gaps integer NOT NULL DEFAULT 0;

COMMENT ON COLUMN annals_private.jobs.is_absent IS 'Whether the last attempt found its URL or clone missing, refused or of the wrong kind, rather than down for a while.';
COMMENT ON COLUMN annals_private.jobs.gaps IS 'How many successes in a row had to go without an attachment or a message.';
COMMENT ON COLUMN annals_private.jobs.error IS 'Why the last attempt failed, or what it had to go without; otherwise NULL.';

-- Each public-inbox repository is read once more, which fills inbox_copies and
-- applies the deletions that were missed.
DELETE FROM annals_private.mail_cursors;
UPDATE annals_private.jobs SET done_fingerprint = NULL WHERE kind = 'epoch';

-- A pipermail month that has not changed still lacks its attachments.
UPDATE annals_private.jobs SET etag = NULL, last_modified = NULL
  FROM annals_private.source_configs s
 WHERE s.id = source_id AND s.config ->> 'archive' = 'pipermail';
