-- Embeddings, and how they and the extracts follow changes to the mail.
--
-- pgvector is optional and its columns have a fixed size, so "annals-index embed"
-- makes the tables of vectors, through embeddings_create().

CREATE TABLE annals_store.embedding_model (
	model text NOT NULL,
	dimensions integer NOT NULL
);

COMMENT ON TABLE annals_store.embedding_model IS 'The model that the stored embeddings are from: one row, or none.';
COMMENT ON COLUMN annals_store.embedding_model.model IS 'Its name at the endpoint.';
COMMENT ON COLUMN annals_store.embedding_model.dimensions IS 'The length of its vectors.';

CREATE FUNCTION annals_private.embeddings_create(model text, dimensions integer)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
	schema regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'vector');
	-- HNSW indexes at most 2,000 floats of full precision.
	type text := format('%s.%s(%s)', schema,
		CASE WHEN dimensions > 2000 THEN 'halfvec' ELSE 'vector' END, dimensions);
BEGIN
	DELETE FROM annals_store.embedding_model;
	INSERT INTO annals_store.embedding_model VALUES (model, dimensions);
	DROP TABLE IF EXISTS annals_store.chunk_embeddings, annals_store.extract_embeddings;
	EXECUTE format('CREATE TABLE annals_store.chunk_embeddings (message_id integer, ord integer,'
		       ' digest bigint NOT NULL, embedding %s, PRIMARY KEY (message_id, ord))', type);
	EXECUTE format('CREATE TABLE annals_store.extract_embeddings (kind text, id integer,'
		       ' embedding %s, PRIMARY KEY (kind, id))', type);

	-- Through a function, the view does not keep the table from being replaced.
	EXECUTE format('CREATE OR REPLACE FUNCTION annals_store.chunk_embedding(integer, integer)'
		       ' RETURNS %1$s.vector LANGUAGE sql STABLE AS'
		       ' ''SELECT embedding::%1$s.vector FROM annals_store.chunk_embeddings'
		       ' WHERE message_id = $1 AND ord = $2''', schema);
	CREATE OR REPLACE VIEW annals.message_chunks AS
	SELECT *, annals_store.chunk_embedding(message_id, ord) AS embedding
	  FROM annals_store.chunk_texts;

	COMMENT ON TABLE annals_store.chunk_embeddings IS 'The embedding of each row of message_chunks.';
	COMMENT ON COLUMN annals_store.chunk_embeddings.message_id IS 'As in message_chunks.';
	COMMENT ON COLUMN annals_store.chunk_embeddings.ord IS 'As in message_chunks.';
	COMMENT ON COLUMN annals_store.chunk_embeddings.digest IS 'A hash of the text that was embedded.';
	COMMENT ON COLUMN annals_store.chunk_embeddings.embedding IS 'Compare it by cosine distance: <=>. NULL if the model refused the text.';
	COMMENT ON TABLE annals_store.extract_embeddings IS 'The embedding of each row of extract_texts.';
	COMMENT ON COLUMN annals_store.extract_embeddings.kind IS 'As in extract_texts.';
	COMMENT ON COLUMN annals_store.extract_embeddings.id IS 'As in extract_texts.';
	COMMENT ON COLUMN annals_store.extract_embeddings.embedding IS 'As in chunk_embeddings.';
	COMMENT ON FUNCTION annals_store.chunk_embedding IS 'The embedding of a chunk, by its message_id and ord.';
	COMMENT ON COLUMN annals.message_chunks.embedding IS 'NULL until it is embedded. Only chunk_embeddings can be searched by index.';
END
$$;

COMMENT ON FUNCTION annals_private.embeddings_create IS 'Replaces the tables of vectors with empty ones for a model, and shows them in message_chunks.';

CREATE FUNCTION annals_store.chunks_embedded() RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
	IF NOT EXISTS (SELECT FROM annals_store.embedding_model) THEN
		RETURN 0;
	END IF;
	RETURN (SELECT count(*) FROM annals_store.chunk_embeddings WHERE embedding IS NOT NULL);
END
$$;

COMMENT ON FUNCTION annals_store.chunks_embedded IS 'How many rows of message_chunks have an embedding.';

-- A message that is parsed again is erased and then stored, so what became of
-- one is known only when its transaction commits.

CREATE TABLE annals_private.changed_messages (
	ids integer[] NOT NULL
);

COMMENT ON TABLE annals_private.changed_messages IS 'Messages that this transaction moved or erased. It is empty between transactions.';
COMMENT ON COLUMN annals_private.changed_messages.ids IS 'Their messages.id.';

CREATE FUNCTION annals_private.note_changed_messages() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
	IF EXISTS (SELECT FROM annals.citations)
	   OR EXISTS (SELECT FROM annals_store.embedding_model) THEN
		INSERT INTO annals_private.changed_messages
		SELECT array_agg(id) FROM changed HAVING count(*) > 0;
	END IF;
	RETURN NULL;
END
$$;

COMMENT ON FUNCTION annals_private.note_changed_messages IS 'Fills changed_messages.';

CREATE TRIGGER note_updated AFTER UPDATE ON annals.messages
REFERENCING OLD TABLE AS changed
FOR EACH STATEMENT EXECUTE FUNCTION annals_private.note_changed_messages();

CREATE TRIGGER note_erased AFTER DELETE ON annals.messages
REFERENCING OLD TABLE AS changed
FOR EACH STATEMENT EXECUTE FUNCTION annals_private.note_changed_messages();

CREATE FUNCTION annals_private.follow_changed_messages() RETURNS trigger
LANGUAGE plpgsql SET search_path = annals, annals_store, annals_private AS $$
DECLARE
	changed integer[];
BEGIN
	WITH taken AS (DELETE FROM changed_messages RETURNING ids)
	SELECT array_agg(DISTINCT id) INTO changed FROM taken, unnest(ids) id;
	IF changed IS NULL THEN
		RETURN NULL;
	END IF;
	PERFORM extracts_follow(changed);

	IF EXISTS (SELECT FROM embedding_model) THEN
		DELETE FROM chunk_embeddings WHERE message_id IN (
			SELECT id FROM unnest(changed) wanted(id)
			 WHERE ARRAY(SELECT digest FROM chunk_embeddings
				      WHERE message_id = wanted.id ORDER BY ord)
			    <> ARRAY(SELECT hashtextextended(content, 0) FROM message_chunks
				      WHERE message_id = wanted.id ORDER BY ord));
		IF EXISTS (SELECT FROM unnest(changed) wanted(id)
			    WHERE NOT EXISTS (SELECT FROM messages WHERE id = wanted.id)) THEN
			DELETE FROM extract_embeddings e WHERE NOT EXISTS
				(SELECT FROM extract_texts WHERE kind = e.kind AND id = e.id);
		END IF;
	END IF;
	RETURN NULL;
END
$$;

COMMENT ON FUNCTION annals_private.follow_changed_messages IS 'Brings extracts and embeddings in line with changed_messages, and empties it.';

CREATE CONSTRAINT TRIGGER follow AFTER INSERT ON annals_private.changed_messages
DEFERRABLE INITIALLY DEFERRED
FOR EACH ROW EXECUTE FUNCTION annals_private.follow_changed_messages();
