-- What replies say of the patches that they answer. "annals-index link" fills it.

CREATE TABLE annals.review_comments (
	message_id integer NOT NULL,
	ord integer NOT NULL,
	patch_id integer NOT NULL,
	patch_line integer NOT NULL,
	old_line integer,
	new_line integer,
	depth integer NOT NULL,
	path text COLLATE "C" NOT NULL,
	sign text NOT NULL,
	line_text text NOT NULL,
	quote text NOT NULL,
	comment text COMPRESSION lz4 NOT NULL,
	PRIMARY KEY (message_id, ord)
);
CREATE INDEX ON annals.review_comments (patch_id);
CREATE INDEX ON annals.review_comments (path);

COMMENT ON TABLE annals.review_comments IS 'What a reply says below a quoted part of a patch, pinned to the last line that it quotes.';
COMMENT ON COLUMN annals.review_comments.message_id IS 'The reply: messages.id.';
COMMENT ON COLUMN annals.review_comments.ord IS 'Its place among the reply''s comments, from 0.';
COMMENT ON COLUMN annals.review_comments.patch_id IS 'The patch that it quotes: patches.id.';
COMMENT ON COLUMN annals.review_comments.patch_line IS 'The line''s number in patches.content, from 1.';
COMMENT ON COLUMN annals.review_comments.old_line IS 'Its number in the file before the patch. NULL if the patch adds it.';
COMMENT ON COLUMN annals.review_comments.new_line IS 'Its number in the file after the patch. NULL if the patch removes it.';
COMMENT ON COLUMN annals.review_comments.depth IS '0 for a comment on the line itself, 1 for an answer to such a comment, and so on.';
COMMENT ON COLUMN annals.review_comments.path IS 'The line''s file: one of patches.paths.';
COMMENT ON COLUMN annals.review_comments.sign IS '+ if the patch adds the line, - if it removes it, a space for context.';
COMMENT ON COLUMN annals.review_comments.line_text IS 'The line as the patch has it, without its sign.';
COMMENT ON COLUMN annals.review_comments.quote IS 'The quoted lines that lead up to it, at most 8, each with its sign. It is the last.';
COMMENT ON COLUMN annals.review_comments.comment IS 'The sender''s own words below the quotation.';

CREATE TABLE annals.review_tags (
	message_id integer NOT NULL,
	patch_id integer NOT NULL,
	via_cover boolean NOT NULL,
	tag text NOT NULL,
	name text NOT NULL
);
CREATE INDEX ON annals.review_tags (message_id);
CREATE INDEX ON annals.review_tags (patch_id);

COMMENT ON TABLE annals.review_tags IS 'The Reviewed-by, Tested-by and Acked-by lines of replies: a row for each patch that one counts for.';
COMMENT ON COLUMN annals.review_tags.message_id IS 'The reply: messages.id.';
COMMENT ON COLUMN annals.review_tags.patch_id IS 'The patch: patches.id.';
COMMENT ON COLUMN annals.review_tags.via_cover IS 'Whether it was given to the whole series, as in a reply to the cover letter.';
COMMENT ON COLUMN annals.review_tags.tag IS 'One of Reviewed-by, Tested-by and Acked-by.';
COMMENT ON COLUMN annals.review_tags.name IS 'Whom the line names, without the address.';

CREATE TABLE annals_private.reviews_read (
	thread_id integer PRIMARY KEY,
	content_version integer NOT NULL
);

COMMENT ON TABLE annals_private.reviews_read IS 'The threads whose replies have been read for comments and tags.';
COMMENT ON COLUMN annals_private.reviews_read.thread_id IS 'The thread: threads.id.';
COMMENT ON COLUMN annals_private.reviews_read.content_version IS 'Its threads.content_version at the time.';

CREATE FUNCTION annals_private.erase_reviews() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
	IF TG_TABLE_NAME = 'patches' THEN
		DELETE FROM annals.review_comments WHERE patch_id IN (SELECT id FROM erased);
		DELETE FROM annals.review_tags WHERE patch_id IN (SELECT id FROM erased);
	ELSE
		DELETE FROM annals.review_comments WHERE message_id IN (SELECT id FROM erased);
		DELETE FROM annals.review_tags WHERE message_id IN (SELECT id FROM erased);
		DELETE FROM annals_private.reviews_read
		 WHERE thread_id IN (SELECT thread_id FROM erased);
	END IF;
	RETURN NULL;
END
$$;

COMMENT ON FUNCTION annals_private.erase_reviews IS 'Erases what was read from mail that is forgotten or parsed again, and has its thread read anew.';

CREATE TRIGGER erase_reviews AFTER DELETE ON annals.messages
	REFERENCING OLD TABLE AS erased EXECUTE FUNCTION annals_private.erase_reviews();
CREATE TRIGGER erase_reviews AFTER DELETE ON annals.patches
	REFERENCING OLD TABLE AS erased EXECUTE FUNCTION annals_private.erase_reviews();
