-- Imports that finish, and that cost in proportion to the new mail.

-- PostgreSQL measures a row for TOAST a few bytes short if an update has built
-- one of its arrays. With the target at a page's limit, 8160, such a row passed
-- as small enough and then did not fit. A row that is stored full needs no
-- rewriting: its next update moves its largest value out.
ALTER TABLE annals_private.raw_messages SET (toast_tuple_target = 8064);
ALTER TABLE annals_store.word_pages SET (toast_tuple_target = 8064);
ALTER TABLE annals_store.message_facts SET (toast_tuple_target = 8064);
ALTER TABLE annals_store.patch_pages SET (toast_tuple_target = 8064);

CREATE TABLE annals_private.set_aside_messages (
	set_aside_at timestamptz NOT NULL DEFAULT clock_timestamp(),
	message_id text COLLATE "C" NOT NULL,
	origin text NOT NULL,
	cause text NOT NULL,
	list text,
	raw_sha256 text,
	is_withdrawal boolean NOT NULL DEFAULT false,
	source_id bigint,
	arrived_at timestamptz,
	profile text,
	archive_month text,
	archive_base text,
	packed bytea,
	UNIQUE (list, raw_sha256)
);

COMMENT ON TABLE annals_private.set_aside_messages IS 'The messages that the database refused, each with all that another try needs.';
COMMENT ON COLUMN annals_private.set_aside_messages.set_aside_at IS 'When it was last refused.';
COMMENT ON COLUMN annals_private.set_aside_messages.message_id IS 'Its Message-ID.';
COMMENT ON COLUMN annals_private.set_aside_messages.origin IS 'Where it was read, such as a file and a line.';
COMMENT ON COLUMN annals_private.set_aside_messages.cause IS 'The error.';
COMMENT ON COLUMN annals_private.set_aside_messages.list IS 'The list whose next import tries it again. NULL if a reparse set it aside: then raw_messages has the rest.';
COMMENT ON COLUMN annals_private.set_aside_messages.raw_sha256 IS 'As in messages.';
COMMENT ON COLUMN annals_private.set_aside_messages.is_withdrawal IS 'Whether it is to be erased, since its archive deleted it.';
COMMENT ON COLUMN annals_private.set_aside_messages.source_id IS 'As in raw_messages.';
COMMENT ON COLUMN annals_private.set_aside_messages.arrived_at IS 'As in raw_messages.';
COMMENT ON COLUMN annals_private.set_aside_messages.profile IS 'As in raw_messages.';
COMMENT ON COLUMN annals_private.set_aside_messages.archive_month IS 'As in raw_messages.';
COMMENT ON COLUMN annals_private.set_aside_messages.archive_base IS 'As in raw_messages.';
COMMENT ON COLUMN annals_private.set_aside_messages.packed IS 'As in raw_messages.';
