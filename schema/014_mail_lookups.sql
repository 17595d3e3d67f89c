-- What lets the mail tools count, filter and sort without reading the wide rows
-- of messages and patches. Triggers keep these tables, so every statement that
-- changes the mail leaves them right.

CREATE TABLE annals_store.mail_stamp (
	stamp bigint NOT NULL DEFAULT random() * 2 ^ 62
);
INSERT INTO annals_store.mail_stamp DEFAULT VALUES;

COMMENT ON TABLE annals_store.mail_stamp IS 'Names the present state of the mail: one row.';
COMMENT ON COLUMN annals_store.mail_stamp.stamp IS 'A random number that keys caches. It changes whenever messages, authors or the fates of threads do.';

CREATE FUNCTION annals_private.renew_mail_stamp() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
	UPDATE annals_store.mail_stamp SET stamp = DEFAULT;
	RETURN NULL;
END
$$;

COMMENT ON FUNCTION annals_private.renew_mail_stamp IS 'Makes servers drop what they have cached of the mail.';

CREATE TRIGGER renew_mail_stamp AFTER INSERT OR UPDATE OR DELETE ON annals.messages
	EXECUTE FUNCTION annals_private.renew_mail_stamp();
CREATE TRIGGER renew_mail_stamp AFTER INSERT OR UPDATE OR DELETE ON annals.authors
	EXECUTE FUNCTION annals_private.renew_mail_stamp();
CREATE TRIGGER renew_mail_stamp AFTER INSERT OR DELETE ON annals_store.thread_fate_periods
	EXECUTE FUNCTION annals_private.renew_mail_stamp();

CREATE TABLE annals_store.message_keys (
	block integer PRIMARY KEY,
	thread_ids bytea COMPRESSION lz4 NOT NULL,
	author_ids bytea COMPRESSION lz4 NOT NULL,
	sender_ids bytea COMPRESSION lz4 NOT NULL
);

COMMENT ON TABLE annals_store.message_keys IS 'Three columns of messages, packed. Each has four bytes, big-endian, for every id up to the block''s last message, and 0 where there is no message.';
COMMENT ON COLUMN annals_store.message_keys.block IS 'The messages.id of its messages, divided by 1,000.';
COMMENT ON COLUMN annals_store.message_keys.thread_ids IS 'Their thread_id.';
COMMENT ON COLUMN annals_store.message_keys.author_ids IS 'Their author_id.';
COMMENT ON COLUMN annals_store.message_keys.sender_ids IS 'Their sender_id.';

CREATE TABLE annals_store.list_messages (
	list text NOT NULL,
	block integer NOT NULL,
	members varbit NOT NULL,
	PRIMARY KEY (list, block)
);
CREATE INDEX ON annals_store.list_messages (block);

COMMENT ON TABLE annals_store.list_messages IS 'From lists to the messages that were posted to them.';
COMMENT ON COLUMN annals_store.list_messages.list IS 'A member of messages.lists.';
COMMENT ON COLUMN annals_store.list_messages.block IS 'As in message_keys. A block without mail of the list has no row.';
COMMENT ON COLUMN annals_store.list_messages.members IS 'A bit for every id up to the block''s last message.';

CREATE FUNCTION annals_private.pack_messages(wanted integer) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
	DELETE FROM annals_store.message_keys WHERE block = wanted;
	DELETE FROM annals_store.list_messages WHERE block = wanted;

	WITH slot AS MATERIALIZED (
		SELECT n, m.*
		  FROM generate_series(wanted * 1000,
			       (SELECT max(id) FROM annals.messages
				 WHERE id < (wanted + 1) * 1000)) n
		  LEFT JOIN LATERAL (SELECT thread_id, author_id, sender_id, lists
				       FROM annals.messages WHERE id = n LIMIT 1) m ON true
	), keys AS (
		INSERT INTO annals_store.message_keys
		SELECT wanted,
		       string_agg(int4send(coalesce(thread_id, 0)), '' ORDER BY n),
		       string_agg(int4send(coalesce(author_id, 0)), '' ORDER BY n),
		       string_agg(int4send(coalesce(sender_id, 0)), '' ORDER BY n)
		  FROM slot HAVING count(*) > 0
	)
	INSERT INTO annals_store.list_messages
	SELECT list, wanted,
	       (SELECT string_agg(CASE WHEN list = ANY (lists) THEN '1' ELSE '0' END,
				  '' ORDER BY n)::varbit FROM slot)
	  FROM (SELECT DISTINCT unnest(lists) FROM slot) present(list);
END
$$;

COMMENT ON FUNCTION annals_private.pack_messages IS 'Makes one block''s rows of message_keys and list_messages anew.';

-- Packing a block reads a thousand wide rows, which costs as much as writing
-- about 25 messages into their places.
CREATE FUNCTION annals_private.pack_in_place(wanted integer, ids integer[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
	m record;
	places integer;
BEGIN
	IF cardinality(ids) > 25 THEN
		PERFORM annals_private.pack_messages(wanted);
		RETURN;
	END IF;
	FOR m IN SELECT id % 1000 AS place, thread_id, author_id, sender_id, lists
		   FROM annals.messages WHERE id = ANY (ids) ORDER BY id
	LOOP
		UPDATE annals_store.message_keys
		   SET thread_ids = overlay(thread_ids PLACING int4send(m.thread_id) FROM m.place * 4 + 1),
		       author_ids = overlay(author_ids PLACING int4send(m.author_id) FROM m.place * 4 + 1),
		       sender_ids = overlay(sender_ids PLACING int4send(m.sender_id) FROM m.place * 4 + 1)
		 WHERE block = wanted AND length(thread_ids) >= m.place * 4
		RETURNING length(thread_ids) / 4 INTO places;
		IF NOT FOUND THEN
			PERFORM annals_private.pack_messages(wanted);
			RETURN;
		END IF;

		INSERT INTO annals_store.list_messages
		SELECT unnest(m.lists), wanted, repeat('0', places)::varbit
		ON CONFLICT DO NOTHING;
		UPDATE annals_store.list_messages
		   SET members = overlay(members PLACING (list = ANY (m.lists))::integer::bit
					 FROM m.place + 1)
		 WHERE block = wanted;
	END LOOP;
	DELETE FROM annals_store.list_messages WHERE block = wanted AND bit_count(members) = 0;
END
$$;

COMMENT ON FUNCTION annals_private.pack_in_place IS 'Brings one block in line with some of its messages, which were stored or changed.';

CREATE FUNCTION annals_private.repack_messages() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
	IF TG_OP = 'UPDATE' THEN
		PERFORM annals_private.pack_in_place(id / 1000, array_agg(id))
		   FROM (SELECT id, thread_id, author_id, sender_id, lists FROM changed
			 EXCEPT
			 SELECT id, thread_id, author_id, sender_id, lists FROM former) moved
		  GROUP BY id / 1000;
	ELSIF TG_OP = 'INSERT' THEN
		PERFORM annals_private.pack_in_place(id / 1000, array_agg(id))
		   FROM changed GROUP BY id / 1000;
	ELSE
		PERFORM annals_private.pack_messages(block)
		   FROM (SELECT DISTINCT id / 1000 FROM changed) stale(block);
	END IF;
	RETURN NULL;
END
$$;

COMMENT ON FUNCTION annals_private.repack_messages IS 'Packs the blocks in which a statement changed messages.';

CREATE TRIGGER repack_inserted AFTER INSERT ON annals.messages
	REFERENCING NEW TABLE AS changed
	EXECUTE FUNCTION annals_private.repack_messages();
CREATE TRIGGER repack_updated AFTER UPDATE ON annals.messages
	REFERENCING NEW TABLE AS changed OLD TABLE AS former
	EXECUTE FUNCTION annals_private.repack_messages();
CREATE TRIGGER repack_erased AFTER DELETE ON annals.messages
	REFERENCING OLD TABLE AS changed
	EXECUTE FUNCTION annals_private.repack_messages();

SELECT annals_private.pack_messages(block)
  FROM generate_series(0, (SELECT max(id) / 1000 FROM annals.messages)) block;

CREATE TABLE annals_store.path_messages (
	path text COLLATE "C" NOT NULL,
	block integer NOT NULL,
	message_ids integer[] COMPRESSION lz4 NOT NULL,
	PRIMARY KEY (path, block)
);

COMMENT ON TABLE annals_store.path_messages IS 'From paths to the messages whose patches change them.';
COMMENT ON COLUMN annals_store.path_messages.path IS 'A member of patches.paths.';
COMMENT ON COLUMN annals_store.path_messages.block IS 'The messages.id of its messages, divided by 32,768, so that a new patch rewrites little.';
COMMENT ON COLUMN annals_store.path_messages.message_ids IS 'The messages.id of each, in no order. It is never empty.';

-- The patches of a message are stored together, and erased together.
CREATE FUNCTION annals_private.index_paths() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
	IF TG_OP = 'INSERT' THEN
		INSERT INTO annals_store.path_messages AS p
		SELECT path, message_id / 32768, array_agg(message_id)
		  FROM changed, unnest(paths) path GROUP BY 1, 2
		ON CONFLICT (path, block)
		DO UPDATE SET message_ids = p.message_ids || excluded.message_ids;
		RETURN NULL;
	END IF;

	MERGE INTO annals_store.path_messages p
	USING (SELECT path, message_id / 32768, array_agg(message_id)
		 FROM changed, unnest(paths) path GROUP BY 1, 2) gone(path, block, ids)
	   ON p.path = gone.path AND p.block = gone.block
	WHEN MATCHED AND p.message_ids <@ gone.ids THEN DELETE
	WHEN MATCHED THEN UPDATE SET message_ids =
		ARRAY(SELECT unnest(p.message_ids) EXCEPT SELECT unnest(gone.ids));
	RETURN NULL;
END
$$;

COMMENT ON FUNCTION annals_private.index_paths IS 'Keeps path_messages in step with patches.';

CREATE TRIGGER index_inserted AFTER INSERT ON annals.patches
	REFERENCING NEW TABLE AS changed
	EXECUTE FUNCTION annals_private.index_paths();
CREATE TRIGGER index_erased AFTER DELETE ON annals.patches
	REFERENCING OLD TABLE AS changed
	EXECUTE FUNCTION annals_private.index_paths();

INSERT INTO annals_store.path_messages
SELECT path, message_id / 32768, array_agg(message_id)
  FROM annals.patches, unnest(paths) path GROUP BY 1, 2 ORDER BY 1, 2;

CREATE TABLE annals_store.word_pairs (
	message_id integer PRIMARY KEY,
	filter bytea NOT NULL
) WITH (toast_tuple_target = 8064);
ALTER TABLE annals_store.word_pairs ALTER filter SET STORAGE EXTERNAL;

COMMENT ON TABLE annals_store.word_pairs IS 'Which words follow each other in a message, so that a search for a phrase reads few texts. A message without a row may have any phrase.';
COMMENT ON COLUMN annals_store.word_pairs.message_id IS 'Its message: messages.id.';
COMMENT ON COLUMN annals_store.word_pairs.filter IS 'A Bloom filter of the pairs of words. It is never updated.';

CREATE FUNCTION annals_private.erase_word_pairs() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
	DELETE FROM annals_store.word_pairs
	 WHERE message_id = ANY (ARRAY(SELECT id FROM erased));
	RETURN NULL;
END
$$;

COMMENT ON FUNCTION annals_private.erase_word_pairs IS 'Leaves no trace of the words of a message that is erased.';

CREATE TRIGGER erase_word_pairs AFTER DELETE ON annals.messages
	REFERENCING OLD TABLE AS erased
	EXECUTE FUNCTION annals_private.erase_word_pairs();
