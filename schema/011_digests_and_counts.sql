-- Digests of the migrations, and running counts of the large tables.

-- A migration that was edited after a database had it is noticed by its digest.

ALTER TABLE annals_store.migrations ADD COLUMN digest text;

COMMENT ON COLUMN annals_store.migrations.digest IS
	'The SHA-256 of the file that was applied. The programs refuse a database where it is not that of theirs.';

-- These were released before there were digests.
UPDATE annals_store.migrations SET digest = released.digest
  FROM (VALUES
	(1, '54c43155e0d7f0305e6da03455c762eee734df423c39179164600554cc54e03e'),
	(2, '577bcf1fc268085fec0bd8b3614a05c5710c53da99760f0d0df7a5c3316c7dc5'),
	(3, '78382e674a392915d117eca13b34314a54e54878e0d7f12cb0a1b4c738ee2659'),
	(4, '661a1cbe466bac687f412d65076f08d91d995c8d985914adae3895532c16b1e1'),
	(5, 'a3febb2f900886413716e64f7c713ea9ff8cf633f0743ad7b7b33684c3dd7a24'),
	(6, '8fc525af4e5934195aef84dd438208bee831eb2bc875a09484b3d3415ed1dc6b'),
	(7, 'bfc1aa7fe5ea977f8c2abc2e4a344a85e1a68b8fee9d4ff1e8eaa9e9bc2b21d5'),
	(8, 'c3415147928ba7991b0528a3c661868e5b4564cd89d768c1597b0b7e60222051'),
	(9, 'ea54b50b819038afc931baeab48886153ec84e9016cae0d2e7b4c867e18819ae'),
	(10, '64e1ab748483d5e0619a3d4e364e3fcfac75f84d75def6165ac169db31579f23')
       ) released (version, digest)
 WHERE migrations.version = released.version;

-- PostgreSQL counts rows by reading them all, so triggers keep the counts that
-- "annals-index status" shows. A count changes in the transaction that changes
-- the rows, and so is exact in every snapshot.

CREATE TABLE annals_store.counts (
	name text PRIMARY KEY,
	count bigint NOT NULL
) WITH (fillfactor = 20);

COMMENT ON TABLE annals_store.counts IS 'Running counts of the rows of other tables.';
COMMENT ON COLUMN annals_store.counts.name IS 'What is counted, such as messages.';
COMMENT ON COLUMN annals_store.counts.count IS 'How many there are. A count that was never above 0 may have no row.';

CREATE FUNCTION annals_store.counted(what text) RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE
RETURN coalesce((SELECT count FROM annals_store.counts WHERE name = what), 0);

COMMENT ON FUNCTION annals_store.counted IS 'The count of that name in counts.';

CREATE FUNCTION annals_private.update_counts() RETURNS trigger
LANGUAGE plpgsql AS $$
DECLARE
	added text := format('SELECT c.name, c.n FROM new_rows, LATERAL (VALUES %s) c (name, n)',
			     TG_ARGV[0]);
	removed text := format('SELECT c.name, -c.n FROM old_rows, LATERAL (VALUES %s) c (name, n)',
			       TG_ARGV[0]);
BEGIN
	EXECUTE format('INSERT INTO annals_store.counts AS c'
		       ' SELECT name, sum(n) FROM (%s) changes (name, n)'
		       '  GROUP BY name HAVING sum(n) <> 0 ORDER BY name'
		       ' ON CONFLICT (name) DO UPDATE SET count = c.count + excluded.count',
		       CASE TG_OP WHEN 'INSERT' THEN added WHEN 'DELETE' THEN removed
				  ELSE added || ' UNION ALL ' || removed END);
	RETURN NULL;
END
$$;

COMMENT ON FUNCTION annals_private.update_counts IS 'Adds what a statement changed to counts. Its argument is the shares of keep_counts().';

CREATE FUNCTION annals_private.keep_counts(counted regclass, shares text,
					   follow_updates boolean DEFAULT false)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
	trigger text := 'CREATE TRIGGER count_%1$s AFTER %1$s ON %2$s REFERENCING %3$s'
			' EXECUTE FUNCTION annals_private.update_counts(%4$L)';
BEGIN
	EXECUTE format(trigger, 'insert', counted, 'NEW TABLE new_rows', shares);
	EXECUTE format(trigger, 'delete', counted, 'OLD TABLE old_rows', shares);
	IF follow_updates THEN
		EXECUTE format(trigger, 'update', counted,
			       'NEW TABLE new_rows OLD TABLE old_rows', shares);
	END IF;
	EXECUTE format('INSERT INTO annals_store.counts'
		       ' SELECT c.name, sum(c.n) FROM %s, LATERAL (VALUES %s) c (name, n) GROUP BY 1',
		       counted, shares);
END
$$;

COMMENT ON FUNCTION annals_private.keep_counts IS
	'Counts a table now and from now on. shares says what each row adds to which count, as in (''authors'', (merged_into IS NULL)::int). Give follow_updates if an UPDATE can change that. The table must not be truncated.';

SELECT annals_private.keep_counts('annals.messages',
	$$('messages', 1), ('chunks', cardinality(chunk_spans) / 2)$$);
SELECT annals_private.keep_counts('annals.threads',
	$$('threads', 1), ('threads ' || extraction_state, 1),
	  ('threads to extract', (extracted_version IS DISTINCT FROM content_version)::int),
	  ('threads changed', (extracted_version <> content_version IS TRUE)::int)$$, true);
SELECT annals_private.keep_counts('annals.authors', $$('authors', (merged_into IS NULL)::int)$$, true);
SELECT annals_private.keep_counts('annals.patches', $$('patches', 1)$$);
SELECT annals_private.keep_counts('annals.attachments', $$('attachments', 1)$$);
SELECT annals_private.keep_counts('annals.review_comments', $$('review comments', 1)$$);
SELECT annals_private.keep_counts('annals.features', $$('features', (merged_into IS NULL)::int)$$, true);
SELECT annals_private.keep_counts('annals.decisions', $$('decisions', (merged_into IS NULL)::int)$$, true);
SELECT annals_private.keep_counts('annals.positions', $$('positions', 1)$$);
SELECT annals_private.keep_counts('annals.citations', $$('citations', 1)$$);

-- The tables of vectors are made and replaced at run time.

CREATE FUNCTION annals_private.count_embeddings() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
	DELETE FROM annals_store.counts
	 WHERE name IN ('chunks embedded', 'chunks tried');
	PERFORM annals_private.keep_counts('annals_store.chunk_embeddings',
		$s$('chunks embedded', (embedding IS NOT NULL)::int), ('chunks tried', 1)$s$);
END
$$;

COMMENT ON FUNCTION annals_private.count_embeddings IS 'Starts the counts of a new chunk_embeddings.';

SELECT annals_private.count_embeddings() FROM annals_store.embedding_model;

CREATE OR REPLACE FUNCTION annals_store.chunks_embedded() RETURNS bigint
LANGUAGE sql STABLE RETURN annals_store.counted('chunks embedded');

CREATE TABLE annals_store.list_totals (
	list text PRIMARY KEY,
	messages bigint NOT NULL,
	first_at timestamptz NOT NULL,
	last_at timestamptz NOT NULL
) WITH (fillfactor = 20);

COMMENT ON TABLE annals_store.list_totals IS 'A row for each list that has mail. Triggers keep it.';
COMMENT ON COLUMN annals_store.list_totals.list IS 'A member of messages.lists.';
COMMENT ON COLUMN annals_store.list_totals.messages IS 'How many messages were posted to it.';
COMMENT ON COLUMN annals_store.list_totals.first_at IS 'The earliest sent_at of those.';
COMMENT ON COLUMN annals_store.list_totals.last_at IS 'The latest.';

INSERT INTO annals_store.list_totals
SELECT name, count(*), min(sent_at), max(sent_at)
  FROM annals.messages, unnest(lists) name GROUP BY name;

CREATE FUNCTION annals_private.add_to_list(name text, count bigint,
					   earliest timestamptz, latest timestamptz)
RETURNS void LANGUAGE sql AS $$
	INSERT INTO annals_store.list_totals AS t VALUES (name, count, earliest, latest)
	ON CONFLICT (list) DO UPDATE
	SET messages = t.messages + count,
	    first_at = least(t.first_at, earliest), last_at = greatest(t.last_at, latest)
$$;

COMMENT ON FUNCTION annals_private.add_to_list IS 'Notes in list_totals that a list has gained messages.';

-- The list's other mail lies within its old dates, so the search for a new first
-- or last message starts there.
CREATE FUNCTION annals_private.take_from_list(name text, count bigint,
					      earliest timestamptz, latest timestamptz)
RETURNS void LANGUAGE sql AS $$
	DELETE FROM annals_store.list_totals WHERE list = name AND messages = count;
	UPDATE annals_store.list_totals t
	   SET messages = messages - count,
	       first_at = CASE WHEN first_at < earliest THEN first_at ELSE coalesce(
		       (SELECT min(sent_at) FROM annals.messages
			 WHERE sent_at >= first_at AND name = ANY (lists)), first_at) END,
	       last_at = CASE WHEN last_at > latest THEN last_at ELSE coalesce(
		       (SELECT max(sent_at) FROM annals.messages
			 WHERE sent_at <= last_at AND name = ANY (lists)), last_at) END
	 WHERE list = name
$$;

COMMENT ON FUNCTION annals_private.take_from_list IS 'Notes in list_totals that a list has lost messages.';

CREATE FUNCTION annals_private.update_list_totals() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
	IF TG_OP = 'INSERT' THEN
		PERFORM annals_private.add_to_list(name, count(*), min(sent_at), max(sent_at))
		   FROM new_rows, unnest(lists) name GROUP BY name;
	ELSIF TG_OP = 'DELETE' THEN
		PERFORM annals_private.take_from_list(name, count(*), min(sent_at), max(sent_at))
		   FROM old_rows, unnest(lists) name GROUP BY name;
	ELSE
		PERFORM annals_private.add_to_list(name, count(*), min(sent_at), max(sent_at))
		   FROM (SELECT id, unnest(lists), sent_at FROM new_rows EXCEPT
			 SELECT id, unnest(lists), sent_at FROM old_rows) gained (id, name)
		  GROUP BY name;
		PERFORM annals_private.take_from_list(name, count(*), min(sent_at), max(sent_at))
		   FROM (SELECT id, unnest(lists), sent_at FROM old_rows EXCEPT
			 SELECT id, unnest(lists), sent_at FROM new_rows) lost (id, name)
		  GROUP BY name;
	END IF;
	RETURN NULL;
END
$$;

COMMENT ON FUNCTION annals_private.update_list_totals IS 'Brings list_totals in line with a statement that changed messages.';

CREATE TRIGGER total_inserted AFTER INSERT ON annals.messages
	REFERENCING NEW TABLE new_rows
	EXECUTE FUNCTION annals_private.update_list_totals();
CREATE TRIGGER total_updated AFTER UPDATE ON annals.messages
	REFERENCING NEW TABLE new_rows OLD TABLE old_rows
	EXECUTE FUNCTION annals_private.update_list_totals();
CREATE TRIGGER total_erased AFTER DELETE ON annals.messages
	REFERENCING OLD TABLE old_rows
	EXECUTE FUNCTION annals_private.update_list_totals();
