-- The graph's catalogue, with series and patches, and what compiled Cypher calls.
-- To change the graph, change the catalogue and call define_graph() again.

-- Vertices. A branch of a UNION can take its keys from a join only if it reads
-- one table and has no WHERE. So each view gives its condition as the column
-- "present". Text that identifies a vertex has the collation "C", as its indexes
-- have; "key" has the default one, so that a recursive query can start from a
-- literal.

CREATE INDEX ON annals_store.history_file USING hash (path COLLATE "C");
CREATE INDEX ON annals_store.history_file USING hash (subsystem COLLATE "C");
CREATE INDEX ON annals.feature_files USING hash (path COLLATE "C");
CREATE INDEX patch_key_idx ON annals_store.series_members (('patch:' || patch_id::text));
CREATE INDEX series_key_idx ON annals_store.series_postings (('series:' || id::text));
CREATE INDEX version_key_idx ON annals_store.series_postings (('version:' || id::text));

CREATE VIEW annals_store.vertex_author AS
SELECT merged_into IS NULL AS present, 'author:' || id::text AS key,
       id, display_name AS name, message_count AS messages, first_seen, last_seen
  FROM annals.authors;

CREATE VIEW annals_store.vertex_thread AS
SELECT true AS present, 'thread:' || id::text AS key,
       id, subject, root_message_id, message_count AS messages, started_at, last_at
  FROM annals.threads;

CREATE VIEW annals_store.vertex_message AS
SELECT true AS present, 'message:' || message_id COLLATE "default" AS key,
       id, message_id, subject, sent_at, has_patch, thread_id, author_id
  FROM annals.messages;

CREATE VIEW annals_store.vertex_feature AS
SELECT merged_into IS NULL AS present, 'feature:' || slug AS key,
       id, slug, name, status, release
  FROM annals.features;

CREATE VIEW annals_store.vertex_decision AS
SELECT merged_into IS NULL AS present, 'decision:' || id::text AS key,
       id, title, outcome, decided_at, thread_id
  FROM annals.decisions;

CREATE VIEW annals_store.vertex_position AS
SELECT true AS present, 'position:' || id::text AS key,
       id, stance, summary, author_id, thread_id
  FROM annals.positions;

CREATE VIEW annals_store.vertex_commit AS
SELECT c.generation = (SELECT annals_store.live_generation()) AND c.branch IS NOT NULL AS present,
       'commit:' || c.sha COLLATE "default" AS key,
       c.id AS addr, c.sha, c.subject, c.committed_at, c.author_name AS author, c.branch,
       (SELECT h.sha
	  FROM annals_store.history_backpatch b
	  JOIN annals_store.history_commit h ON h.generation = b.generation AND h.id = b.head
	 WHERE b.generation = c.generation AND b.commit = c.id) AS backpatch
  FROM annals_store.history_commit c;

-- A file is the history's, else one that mail names, else one that a feature names.
CREATE VIEW annals_store.vertex_file AS
SELECT generation = (SELECT annals_store.live_generation()) AS present,
       'file:' || path AS key, path COLLATE "C", subsystem, true AS loaded
  FROM annals_store.history_file
UNION ALL
SELECT t.kind = 'file' AND NOT EXISTS (
	SELECT FROM annals_store.history_file f
	 WHERE f.generation = (SELECT annals_store.live_generation()) AND f.path = t.value),
       'file:' || t.value COLLATE "default", t.value, NULL::text, false
  FROM annals_store.anchor_targets t
UNION ALL
SELECT NOT EXISTS (SELECT FROM annals.feature_files WHERE path = f.path
		      AND (feature_id, thread_id) < (f.feature_id, f.thread_id))
       AND NOT EXISTS (SELECT FROM annals_store.anchor_targets
			WHERE kind = 'file' AND value = f.path COLLATE "C")
       AND NOT EXISTS (SELECT FROM annals_store.history_file WHERE path = f.path
			  AND generation = (SELECT annals_store.live_generation())),
       'file:' || f.path, f.path COLLATE "C", NULL::text, false
  FROM annals.feature_files f;

CREATE VIEW annals_store.vertex_subsystem AS
SELECT generation = (SELECT annals_store.live_generation()) AS present,
       'subsystem:' || name AS key, name COLLATE "C"
  FROM annals_store.history_subsystem;

-- The first mention of a release, or of an entry, stands for it.
CREATE VIEW annals_store.vertex_release AS
SELECT a.kind = 'release' AND NOT EXISTS (
	SELECT FROM annals_store.message_anchors b
	 WHERE b.value = a.value AND b.kind = a.kind AND b.message_id < a.message_id) AS present,
       'release:' || a.value COLLATE "default" AS key, a.value AS version
  FROM annals_store.message_anchors a
UNION ALL
SELECT f.release IS NOT NULL
       AND NOT EXISTS (SELECT FROM annals.features WHERE release = f.release AND id < f.id)
       AND NOT EXISTS (SELECT FROM annals_store.message_anchors
			WHERE kind = 'release' AND value = f.release COLLATE "C"),
       'release:' || f.release, f.release COLLATE "C"
  FROM annals.features f;

CREATE VIEW annals_store.vertex_commitfestentry AS
SELECT a.kind = 'commitfest' AND NOT EXISTS (
	SELECT FROM annals_store.message_anchors b
	 WHERE b.value = a.value AND b.kind = a.kind AND b.message_id < a.message_id) AS present,
       'cf:' || a.value COLLATE "default" AS key, a.value AS entry,
       'https://' || (SELECT host FROM annals_store.commitfest_site)
	|| '/patch/' || a.value || '/' AS url
  FROM annals_store.message_anchors a;

-- These three are as "link" last saw the mail. Until it runs again, a post that was
-- forgotten leaves a vertex without the properties that came from it.
CREATE VIEW annals_store.vertex_series AS
SELECT v.id = v.series_id AS present, 'series:' || v.id::text AS key, v.id,
       (SELECT subject FROM annals.messages WHERE id = v.message) AS subject,
       (SELECT sent_at FROM annals.messages WHERE id = v.message) AS started_at,
       (SELECT count(*) FROM annals_store.series_postings WHERE series_id = v.id) AS versions,
       (SELECT fate FROM annals.series_fates() WHERE series_id = v.id) AS fate
  FROM annals_store.series_postings v;

CREATE VIEW annals_store.vertex_seriesversion AS
SELECT true AS present, 'version:' || v.id::text AS key, v.id, v.version, v.label, v.parts,
       (SELECT subject FROM annals.messages WHERE id = v.message) AS subject,
       (SELECT sent_at FROM annals.messages WHERE id = v.message) AS sent_at
  FROM annals_store.series_postings v;

CREATE VIEW annals_store.vertex_patch AS
SELECT true AS present, 'patch:' || p.patch_id::text AS key, p.patch_id AS id, p.part,
       (SELECT added FROM annals.patches WHERE id = p.patch_id) AS added,
       (SELECT removed FROM annals.patches WHERE id = p.patch_id) AS removed,
       (SELECT subject FROM annals.messages WHERE id = p.message) AS subject,
       (SELECT sent_at FROM annals.messages WHERE id = p.message) AS sent_at,
       (SELECT fate FROM annals.patch_fates() WHERE patch_id = p.patch_id) AS fate
  FROM annals_store.series_members p;

-- For get_ontology, which counts them without reading them.
DROP TRIGGER count_insert ON annals_store.series_postings;
DROP TRIGGER count_delete ON annals_store.series_postings;
DELETE FROM annals_store.counts WHERE name = 'series';
SELECT annals_private.keep_counts('annals_store.series_postings',
	$$('series', (id = series_id)::int), ('series versions', 1),
	  ('series parts carried', coalesce(cardinality(array_remove(carried, 0)), 0))$$);
SELECT annals_private.keep_counts('annals_store.series_members',
	$$('series parts', 1), ('series parts rerolled', (previous_patch_id IS NOT NULL)::int)$$);

-- The catalogue.

CREATE TABLE annals_store.graph_labels (
	ord integer PRIMARY KEY,
	label text NOT NULL UNIQUE,
	prefix text NOT NULL,
	id_column text NOT NULL,
	properties text[] NOT NULL,
	source text,
	types text[]
);

COMMENT ON TABLE annals_store.graph_labels IS 'The kinds of vertex, for the graph''s views, Cypher and get_ontology.';
COMMENT ON COLUMN annals_store.graph_labels.ord IS 'The order in which they are listed.';
COMMENT ON COLUMN annals_store.graph_labels.label IS 'As in graph_vertices.';
COMMENT ON COLUMN annals_store.graph_labels.prefix IS 'What its keys begin with.';
COMMENT ON COLUMN annals_store.graph_labels.id_column IS 'The column of the source that edges refer to.';
COMMENT ON COLUMN annals_store.graph_labels.properties IS 'The columns of the source that are its properties, besides key.';
COMMENT ON COLUMN annals_store.graph_labels.source IS 'The view that has its rows. define_graph() fills this.';
COMMENT ON COLUMN annals_store.graph_labels.types IS 'The type of id_column, then those of the properties. define_graph() fills this.';

INSERT INTO annals_store.graph_labels VALUES
	(1, 'Author', 'author:', 'id', '{id,name,messages,first_seen,last_seen}'),
	(2, 'Thread', 'thread:', 'id', '{id,subject,root_message_id,messages,started_at,last_at}'),
	(3, 'Message', 'message:', 'id', '{id,message_id,subject,sent_at,has_patch,thread_id,author_id}'),
	(4, 'Feature', 'feature:', 'id', '{id,slug,name,status,release}'),
	(5, 'Decision', 'decision:', 'id', '{id,title,outcome,decided_at,thread_id}'),
	(6, 'Position', 'position:', 'id', '{id,stance,summary,author_id,thread_id}'),
	(7, 'Commit', 'commit:', 'addr', '{sha,subject,committed_at,author,branch,backpatch}'),
	(8, 'File', 'file:', 'path', '{path,subsystem,loaded}'),
	(9, 'Subsystem', 'subsystem:', 'name', '{name}'),
	(10, 'Release', 'release:', 'version', '{version}'),
	(11, 'CommitFestEntry', 'cf:', 'entry', '{entry,url}'),
	(12, 'Series', 'series:', 'id', '{id,subject,started_at,versions,fate}'),
	(13, 'SeriesVersion', 'version:', 'id', '{id,version,label,parts,subject,sent_at}'),
	(14, 'Patch', 'patch:', 'id', '{id,part,added,removed,subject,sent_at,fate}');

CREATE TABLE annals_store.graph_edge_kinds (
	ord integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	type text NOT NULL,
	from_label text NOT NULL REFERENCES annals_store.graph_labels (label),
	to_label text NOT NULL REFERENCES annals_store.graph_labels (label),
	source text NOT NULL,
	from_column text NOT NULL,
	to_column text NOT NULL,
	joinable boolean NOT NULL
);

COMMENT ON TABLE annals_store.graph_edge_kinds IS 'Each edge type with each pair of labels that it connects, for the graph''s views, Cypher and get_ontology.';
COMMENT ON COLUMN annals_store.graph_edge_kinds.ord IS 'The order in which they are listed.';
COMMENT ON COLUMN annals_store.graph_edge_kinds.type IS 'As in graph_edges.';
COMMENT ON COLUMN annals_store.graph_edge_kinds.from_label IS 'The label of the vertex where it starts.';
COMMENT ON COLUMN annals_store.graph_edge_kinds.to_label IS 'The label of the vertex where it ends.';
COMMENT ON COLUMN annals_store.graph_edge_kinds.source IS 'A view with one row for each edge. Both ends of each are vertices that are present.';
COMMENT ON COLUMN annals_store.graph_edge_kinds.from_column IS 'The column of the source that has the id of the start.';
COMMENT ON COLUMN annals_store.graph_edge_kinds.to_column IS 'The column of the source that has the id of the end.';
COMMENT ON COLUMN annals_store.graph_edge_kinds.joinable IS 'Whether a join can hand its ids to the indexes behind the source. If not, only a parameter can.';

CREATE PROCEDURE annals_private.add_edge_kind(type text, from_label text, to_label text,
					      query text, joinable boolean DEFAULT true)
LANGUAGE plpgsql SET search_path = annals, annals_store AS $$
DECLARE
	source text := 'annals_store.' || lower(concat_ws('_', 'edge', from_label, type, to_label));
BEGIN
	EXECUTE format('CREATE VIEW %s (from_id, to_id) AS %s', source, query);
	INSERT INTO graph_edge_kinds
	VALUES (DEFAULT, type, from_label, to_label, source, 'from_id', 'to_id', joinable);
END $$;

COMMENT ON PROCEDURE annals_private.add_edge_kind IS 'Makes a view of a query that gives the ids of both ends, and adds it to graph_edge_kinds.';

-- These edges are columns of a vertex, which saves Cypher a join.
INSERT INTO annals_store.graph_edge_kinds VALUES
	(DEFAULT, 'AUTHORED', 'Author', 'Message', 'annals_store.vertex_message', 'author_id', 'id', true),
	(DEFAULT, 'IN_THREAD', 'Message', 'Thread', 'annals_store.vertex_message', 'id', 'thread_id', true),
	(DEFAULT, 'HOLDS', 'Author', 'Position', 'annals_store.vertex_position', 'author_id', 'id', true);

CALL annals_private.add_edge_kind('REPLIES_TO', 'Message', 'Message', $$
	SELECT m.id, p.id FROM messages m JOIN messages p ON p.message_id = m.parent_message_id $$);

CALL annals_private.add_edge_kind('DISCUSSES', 'Thread', 'Feature', $$
	SELECT thread_id, feature_id FROM feature_threads $$);
CALL annals_private.add_edge_kind('IMPLEMENTS', 'File', 'Feature', $$
	SELECT DISTINCT path COLLATE "C", feature_id FROM feature_files $$, false);
CALL annals_private.add_edge_kind('TARGETS', 'Feature', 'Release', $$
	SELECT id, release COLLATE "C" FROM features
	 WHERE release IS NOT NULL AND merged_into IS NULL $$);
CALL annals_private.add_edge_kind('DECIDES', 'Decision', 'Feature', $$
	SELECT id, feature_id FROM decisions WHERE feature_id IS NOT NULL AND merged_into IS NULL $$);
CALL annals_private.add_edge_kind('ABOUT', 'Position', 'Feature', $$
	SELECT id, feature_id FROM positions WHERE feature_id IS NOT NULL $$);
CALL annals_private.add_edge_kind('ABOUT', 'Position', 'Decision', $$
	SELECT id, decision_id FROM positions WHERE decision_id IS NOT NULL $$);
CALL annals_private.add_edge_kind('EVIDENCED_BY', 'Feature', 'Message', $$
	SELECT DISTINCT extract_id, message_id FROM citations WHERE extract_kind = 'feature' $$, false);
CALL annals_private.add_edge_kind('EVIDENCED_BY', 'Decision', 'Message', $$
	SELECT DISTINCT extract_id, message_id FROM citations WHERE extract_kind = 'decision' $$, false);
CALL annals_private.add_edge_kind('EVIDENCED_BY', 'Position', 'Message', $$
	SELECT DISTINCT extract_id, message_id FROM citations WHERE extract_kind = 'position' $$, false);

-- The target has the index that finds a file's key.
CALL annals_private.add_edge_kind('MENTIONS', 'Message', 'File', $$
	SELECT a.message_id, t.value FROM message_anchors a JOIN anchor_targets t USING (value, kind)
	 WHERE a.kind = 'file' $$);
-- One message may name a commit by two prefixes.
CALL annals_private.add_edge_kind('MENTIONS', 'Message', 'Commit', $$
	SELECT DISTINCT m.id, c.addr
	  FROM messages m JOIN message_anchors a ON a.message_id = m.id
	  JOIN anchor_targets t USING (value, kind) JOIN vertex_commit c ON c.sha = t.resolved
	 WHERE a.kind = 'commit' AND t.not_before <= m.sent_at AND c.present $$, false);
CALL annals_private.add_edge_kind('MENTIONS', 'Message', 'Release', $$
	SELECT message_id, value FROM message_anchors WHERE kind = 'release' $$);
CALL annals_private.add_edge_kind('MENTIONS', 'Message', 'CommitFestEntry', $$
	SELECT message_id, value FROM message_anchors WHERE kind = 'commitfest' $$);

-- A name that several authors have used is that of its commonest user.
CALL annals_private.add_edge_kind('COMMITTED', 'Author', 'Commit', $$
	SELECT n.author_id, c.addr
	  FROM author_names n JOIN code_commits c ON left(c.committer_name, 100) = left(n.name, 100)
	 WHERE n.author_id = (SELECT o.author_id FROM author_names o
			       WHERE left(o.name, 100) = left(n.name, 100)
			       ORDER BY o.count DESC, o.author_id LIMIT 1) IS TRUE $$);
CALL annals_private.add_edge_kind('MODIFIES', 'Commit', 'File', $$
	SELECT addr, path COLLATE "C" FROM code_commit_files $$);
CALL annals_private.add_edge_kind('BACKPATCH_OF', 'Commit', 'Commit', $$
	SELECT c.addr, head.addr FROM code_commits c JOIN code_commits head ON head.addr = c.backpatch
	 WHERE c.addr <> c.backpatch $$);
-- The pairs of code_commit_threads, without the work of choosing a message for each.
CALL annals_private.add_edge_kind('DISCUSSED_IN', 'Commit', 'Thread', $$
	SELECT c.addr, m.thread_id
	  FROM vertex_commit c JOIN commit_mentions n USING (sha)
	  JOIN messages m ON m.message_id = n.value
	 WHERE c.present AND n.kind = 'message'
	UNION
	SELECT c.addr, m.thread_id
	  FROM vertex_commit c JOIN patch_links l USING (sha) JOIN messages m ON m.id = l.message
	 WHERE c.present
	UNION
	SELECT c.addr, m.thread_id
	  FROM vertex_commit c JOIN anchor_targets t ON t.resolved = c.sha
	  JOIN message_anchors a USING (value, kind)
	  JOIN messages m ON m.id = a.message_id AND m.sent_at >= t.not_before
	 WHERE c.present AND t.kind = 'commit'
	UNION
	SELECT c.addr, m.thread_id
	  FROM vertex_commit c JOIN commit_mentions n USING (sha)
	  JOIN message_anchors a USING (value, kind) JOIN messages m ON m.id = a.message_id
	 WHERE c.present $$, false);
CALL annals_private.add_edge_kind('PART_OF', 'File', 'Subsystem', $$
	SELECT f.path COLLATE "C", s.name COLLATE "C"
	  FROM history_file f
	  JOIN history_subsystem s ON s.generation = f.generation AND s.name = f.subsystem
	 WHERE f.generation = (SELECT live_generation()) $$);

CALL annals_private.add_edge_kind('FIXES', 'Commit', 'Commit', $$
	SELECT c.addr, t.addr
	  FROM followup_links f JOIN vertex_commit c USING (sha) JOIN vertex_commit t ON t.sha = f.target_sha
	 WHERE f.kind = 'fixes' AND c.present AND t.present $$);
CALL annals_private.add_edge_kind('REVERTS', 'Commit', 'Commit', $$
	SELECT c.addr, t.addr
	  FROM followup_links f JOIN vertex_commit c USING (sha) JOIN vertex_commit t ON t.sha = f.target_sha
	 WHERE f.kind = 'reverts' AND c.present AND t.present $$);

CALL annals_private.add_edge_kind('VERSION_OF', 'SeriesVersion', 'Series', $$
	SELECT id, series_id FROM series_postings $$);
-- As series_version_parts, in a form that finds a carried patch by index.
CALL annals_private.add_edge_kind('HAS_PATCH', 'SeriesVersion', 'Patch', $$
	SELECT v.id, m.patch_id
	  FROM series_members m JOIN series_postings posted ON posted.id = m.version_id
	  JOIN series_postings v ON v.series_id = posted.series_id
	 WHERE v.id = posted.id OR m.patch_id = ANY (v.carried) $$);
CALL annals_private.add_edge_kind('POSTED_IN', 'SeriesVersion', 'Message', $$
	SELECT v.id, m.id FROM series_postings v JOIN messages m ON m.id = v.message $$);
CALL annals_private.add_edge_kind('POSTED_IN', 'Patch', 'Message', $$
	SELECT p.patch_id, m.id FROM series_members p JOIN messages m ON m.id = p.message $$);
CALL annals_private.add_edge_kind('SUPERSEDES', 'Patch', 'Patch', $$
	SELECT patch_id, previous_patch_id FROM series_members WHERE previous_patch_id IS NOT NULL $$);
CALL annals_private.add_edge_kind('APPLIED_AS', 'Patch', 'Commit', $$
	SELECT l.patch_id, c.addr FROM patch_links l JOIN vertex_commit c USING (sha)
	 WHERE l.rank = 1 AND c.present $$);
CALL annals_private.add_edge_kind('REVIEWED', 'Author', 'Patch', $$
	SELECT DISTINCT m.author_id, t.patch_id FROM given_tags t JOIN messages m ON m.id = t.message_id
	 WHERE t.tag = 'Reviewed-by' $$, false);
CALL annals_private.add_edge_kind('ACKED', 'Author', 'Patch', $$
	SELECT DISTINCT m.author_id, t.patch_id FROM given_tags t JOIN messages m ON m.id = t.message_id
	 WHERE t.tag = 'Acked-by' $$, false);
CALL annals_private.add_edge_kind('TESTED', 'Author', 'Patch', $$
	SELECT DISTINCT m.author_id, t.patch_id FROM given_tags t JOIN messages m ON m.id = t.message_id
	 WHERE t.tag = 'Tested-by' $$, false);

-- What is made from the catalogue.

CREATE PROCEDURE annals_private.define_graph() LANGUAGE plpgsql AS $procedure$
DECLARE
	vertices text;
	lookups text;
	edges text;
	statement text;
BEGIN
	UPDATE annals_store.graph_labels SET source = 'annals_store.vertex_' || lower(label);
	UPDATE annals_store.graph_labels SET types = ARRAY(
		SELECT atttypid::regtype::text
		  FROM unnest(id_column || properties) WITH ORDINALITY c (name, n)
		  JOIN pg_attribute ON attrelid = source::regclass AND attname = name ORDER BY n);

	SELECT string_agg(format('SELECT key, %L::text, jsonb_build_object(%s), present FROM %s',
				 label, pairs, source), ' UNION ALL ' ORDER BY ord),
	       string_agg(format($$WHEN %L THEN RETURN (
				SELECT jsonb_strip_nulls(jsonb_build_object('key', key, %s))
				  FROM %s WHERE present AND %I = substr(reference, %s)::%s);$$,
				 label, pairs, source, id_column, length(label) + 2, types[1]),
			  ' ' ORDER BY ord)
	  INTO vertices, lookups
	  FROM annals_store.graph_labels, LATERAL (
		SELECT string_agg(format('%L, %1$I', p), ', ') FROM unnest(properties) p) p (pairs);

	-- A text id is the rest of its key. For a number, the vertex has the key.
	WITH ends AS (
		SELECT k.ord, side, CASE WHEN is_text THEN format('%L || e.%I COLLATE "default"', prefix, name)
					 WHEN is_row THEN 'e.key' ELSE side || '.key' END AS key,
		       CASE WHEN NOT is_text AND NOT is_row THEN
			    format(' JOIN %s %s ON %2$s.%I = e.%I AND %2$s.present',
				   l.source, side, id_column, name) END AS joined
		  FROM annals_store.graph_edge_kinds k,
		       LATERAL (VALUES ('a', from_label, from_column), ('b', to_label, to_column)) e (side, label, name)
		  JOIN annals_store.graph_labels l USING (label),
		       LATERAL (SELECT types[1] = 'text', l.source = k.source) t (is_text, is_row))
	SELECT string_agg(format('SELECT %s AS from_key, %L::text AS type, %s AS to_key FROM %s e%s%s',
				 a.key, type, b.key, source, a.joined, b.joined), ' UNION ALL ' ORDER BY ord)
	  INTO edges
	  FROM annals_store.graph_edge_kinds JOIN ends a USING (ord) JOIN ends b USING (ord)
	 WHERE a.side = 'a' AND b.side = 'b';

	EXECUTE format('CREATE OR REPLACE VIEW annals.graph_vertices AS SELECT key, label, properties'
		       ' FROM (%s) vertex (key, label, properties, present) WHERE present', vertices);
	EXECUTE 'CREATE OR REPLACE VIEW annals.graph_edges AS ' || edges;
	EXECUTE format($$CREATE OR REPLACE FUNCTION annals_store.cypher_vertex_properties(reference text)
		RETURNS jsonb LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS %L$$,
		format($$BEGIN CASE split_part(reference, ':', 1) %s END CASE; END$$, lookups));

	FOR statement IN
		SELECT format('COMMENT ON VIEW %s IS %L; COMMENT ON COLUMN %1$s.%3$I IS %2$L',
			      source, 'See ' || catalogue || '.', attname)
		  FROM (SELECT source, 'graph_labels' FROM annals_store.graph_labels UNION ALL
			SELECT source, 'graph_edge_kinds' FROM annals_store.graph_edge_kinds
			 WHERE from_column = 'from_id') s (source, catalogue)
		  JOIN pg_attribute ON attrelid = source::regclass
	LOOP
		EXECUTE statement;
	END LOOP;
END $procedure$;

COMMENT ON PROCEDURE annals_private.define_graph IS 'Makes graph_vertices, graph_edges and cypher_vertex_properties() from the catalogue.';

CALL annals_private.define_graph();

COMMENT ON VIEW annals.graph_vertices IS 'The people, mail, series, commits, files and extracts, as vertices of one graph.';
COMMENT ON COLUMN annals.graph_vertices.key IS
	'author:<id>, thread:<id>, message:<Message-ID>, commit:<sha>, file:<path>, subsystem:<name>, release:<major>, cf:<entry>, feature:<slug>, decision:<id>, position:<id>, series:<id>, version:<id> or patch:<id>.';
COMMENT ON COLUMN annals.graph_vertices.label IS 'The kind of vertex, which decides its properties. get_ontology lists them.';
COMMENT ON COLUMN annals.graph_edges.type IS 'The kind of edge, which decides what it connects. get_ontology lists them.';
COMMENT ON FUNCTION annals_store.cypher_vertex_properties IS 'The properties that a vertex has, with its key. A reference is its label, a colon and its id.';

-- Cypher's values, where the compiler does not know their type. They are jsonb,
-- in the form that query/cypher/value.h describes.

CREATE FUNCTION annals_store.cypher_type(value jsonb) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE jsonb_typeof(value)
	WHEN 'number' THEN CASE WHEN scale(value::numeric) = 0 THEN 'integer' ELSE 'float' END
	WHEN 'array' THEN 'list'
	WHEN 'object' THEN coalesce(value ->> '', 'map')
	ELSE nullif(jsonb_typeof(value), 'null') END;

CREATE FUNCTION annals_store.cypher_as(value jsonb, VARIADIC wanted text[]) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
	IF annals_store.cypher_type(value) <> ALL (wanted) THEN
		RAISE 'wrong type in the Cypher: expected %, but found %',
			array_to_string(wanted, ' or '), annals_store.cypher_type(value)
			USING ERRCODE = 'datatype_mismatch';
	END IF;
	RETURN value;
END $$;

CREATE FUNCTION annals_store.cypher_natural(n bigint) RETURNS integer
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
	IF n < 0 THEN
		RAISE 'invalid position or length % in the Cypher: must not be negative', n
			USING ERRCODE = 'invalid_parameter_value';
	END IF;
	RETURN least(n, 1 << 30);
END $$;

-- A cast straight to numeric would keep only 15 digits.
CREATE FUNCTION annals_store.cypher_float(value float8) RETURNS jsonb
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN to_jsonb(value::text::numeric + 0.0);

CREATE FUNCTION annals_store.cypher_string(value jsonb) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN jsonb_typeof(value) = 'string' THEN value #>> '{}' END;

CREATE FUNCTION annals_store.cypher_number(value jsonb) RETURNS numeric
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
	IF jsonb_typeof(value) <> 'string' THEN
		RETURN CASE value WHEN 'true' THEN 1 WHEN 'false' THEN 0
			ELSE annals_store.cypher_as(value, 'integer', 'float', 'string')::numeric END;
	END IF;
	RETURN substring(value #>> '{}' FROM '^\s*([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)\s*$');
END $$;

CREATE FUNCTION annals_store.cypher_remainder(a float8, b float8) RETURNS float8
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN a - b * trunc(a / b);

CREATE FUNCTION annals_store.cypher_arithmetic(a jsonb, operator text, b jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
	types text[] := ARRAY[annals_store.cypher_type(a), annals_store.cypher_type(b)];
	x float8;
	y float8;
BEGIN
	IF operator = '+' AND 'list' = ANY (types) THEN
		RETURN a || b;
	ELSIF operator = '+' AND 'string' = ANY (types) AND types <@ '{string,integer,float}' THEN
		RETURN to_jsonb((a #>> '{}') || (b #>> '{}'));
	ELSIF types = '{integer,integer}' THEN
		RETURN to_jsonb((CASE operator
			WHEN '+' THEN a::bigint + b::bigint WHEN '-' THEN a::bigint - b::bigint
			WHEN '*' THEN a::bigint * b::bigint WHEN '/' THEN a::bigint / b::bigint
			ELSE a::bigint % b::bigint END));
	END IF;
	x := annals_store.cypher_as(a, 'integer', 'float')::float8;
	y := annals_store.cypher_as(b, 'integer', 'float')::float8;
	RETURN annals_store.cypher_float(CASE operator
		WHEN '+' THEN x + y WHEN '-' THEN x - y WHEN '*' THEN x * y WHEN '/' THEN x / y
		ELSE annals_store.cypher_remainder(x, y) END);
END $$;

CREATE FUNCTION annals_store.cypher_equal(a jsonb, b jsonb) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
	types text[] := ARRAY[annals_store.cypher_type(a), annals_store.cypher_type(b)];
BEGIN
	IF types = '{list,list}' THEN
		RETURN jsonb_array_length(a) = jsonb_array_length(b) AND true = ALL (
			SELECT annals_store.cypher_equal(a -> i, b -> i)
			  FROM generate_series(0, jsonb_array_length(a) - 1) i);
	ELSIF types = '{map,map}' THEN
		RETURN ARRAY(SELECT jsonb_object_keys(a)) = ARRAY(SELECT jsonb_object_keys(b))
		   AND true = ALL (SELECT annals_store.cypher_equal(a -> k, b -> k)
				     FROM jsonb_object_keys(a) k);
	END IF;
	RETURN nullif(a, 'null') = nullif(b, 'null');
END $$;

CREATE FUNCTION annals_store.cypher_in(value jsonb, list jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
	WHEN annals_store.cypher_type(value) NOT IN ('list', 'map', 'path')
	THEN list @> jsonb_build_array(value) OR nullif(list @> '[null]', true)
	WHEN list IS NOT NULL
	THEN true = ANY (SELECT annals_store.cypher_equal(value, item)
			   FROM jsonb_array_elements(list) l (item)) END;

CREATE FUNCTION annals_store.cypher_compare(a jsonb, b jsonb) RETURNS integer
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
	type text := CASE WHEN jsonb_typeof(a) = jsonb_typeof(b) THEN jsonb_typeof(a) END;
	outcome integer;
BEGIN
	IF type = 'string' THEN
		RETURN bttextcmp((a #>> '{}') COLLATE "C", b #>> '{}');
	ELSIF type IN ('number', 'boolean') THEN
		RETURN jsonb_cmp(a, b);
	ELSIF type IS DISTINCT FROM 'array' THEN
		RETURN NULL;
	END IF;
	FOR i IN 0 .. least(jsonb_array_length(a), jsonb_array_length(b)) - 1 LOOP
		outcome := annals_store.cypher_compare(a -> i, b -> i);
		IF outcome IS DISTINCT FROM 0 THEN
			RETURN outcome;
		END IF;
	END LOOP;
	RETURN jsonb_array_length(a) - jsonb_array_length(b);
END $$;

-- The rank of the type, then the content. No key is the beginning of another,
-- so those of a list's items can stand one after the other.
CREATE FUNCTION annals_store.cypher_sort_key(value jsonb) RETURNS numeric[]
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
	type text := annals_store.cypher_type(value);
	key numeric[] := ARRAY[coalesce(array_position('{map,vertex,edge,list,path,string,boolean}', type), 8)];
	item jsonb;
BEGIN
	IF type IS NULL THEN
		RETURN '{9}';
	ELSIF type IN ('integer', 'float', 'boolean') THEN
		RETURN key || annals_store.cypher_number(value);
	ELSIF type = 'string' THEN
		key := key || ARRAY(SELECT ascii(c)::numeric FROM string_to_table(value #>> '{}', NULL) c);
	ELSIF type = 'list' THEN
		FOR item IN SELECT jsonb_array_elements(value) LOOP
			key := key || annals_store.cypher_sort_key(item);
		END LOOP;
	ELSE
		FOR item IN SELECT jsonb_build_array(e.key, e.value) FROM jsonb_each(cypher_sort_key.value) e LOOP
			key := key || annals_store.cypher_sort_key(item);
		END LOOP;
	END IF;
	RETURN key || 0::numeric;
END $$;

CREATE FUNCTION annals_store.cypher_properties(value jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE annals_store.cypher_type(annals_store.cypher_as(value, 'map', 'vertex', 'edge'))
	WHEN 'vertex' THEN annals_store.cypher_vertex_properties(value ->> 'reference')
	WHEN 'edge' THEN '{}' ELSE value END;

CREATE FUNCTION annals_store.cypher_index(container jsonb, index jsonb) RETURNS jsonb
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN nullif(CASE WHEN jsonb_typeof(container) = 'array'
		   THEN container -> annals_store.cypher_as(index, 'integer')::integer
		   ELSE annals_store.cypher_properties(container)
			-> (annals_store.cypher_as(index, 'string') #>> '{}') END, 'null');

CREATE FUNCTION annals_store.cypher_slice(list jsonb, first bigint, beyond bigint) RETURNS jsonb
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN to_jsonb(ARRAY(
	SELECT item FROM jsonb_array_elements(list) WITH ORDINALITY l (item, n)
	 WHERE n > first + (first < 0)::integer * jsonb_array_length(list)
	   AND n <= beyond + (beyond < 0)::integer * jsonb_array_length(list) ORDER BY n));

CREATE FUNCTION annals_store.cypher_size(value jsonb) RETURNS integer
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN CASE jsonb_typeof(annals_store.cypher_as(value, 'list', 'string'))
	WHEN 'array' THEN jsonb_array_length(value) ELSE length(value #>> '{}') END;

CREATE FUNCTION annals_store.cypher_reverse(value jsonb) RETURNS jsonb
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN CASE jsonb_typeof(annals_store.cypher_as(value, 'list', 'string'))
	WHEN 'string' THEN to_jsonb(reverse(value #>> '{}'))
	ELSE to_jsonb(ARRAY(SELECT item FROM jsonb_array_elements(value) WITH ORDINALITY l (item, n)
			     ORDER BY n DESC)) END;

CREATE FUNCTION annals_store.cypher_distinct(list jsonb) RETURNS jsonb
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN to_jsonb(ARRAY(SELECT item FROM jsonb_array_elements(list) WITH ORDINALITY l (item, n)
		       GROUP BY item ORDER BY min(n)));

CREATE FUNCTION annals_store.cypher_texts(list jsonb) RETURNS text[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN ARRAY(SELECT jsonb_array_elements_text(list));

CREATE FUNCTION annals_store.cypher_map(keys text[], items jsonb[]) RETURNS jsonb
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN (SELECT coalesce(jsonb_object_agg(key, item), '{}') FROM unnest(keys, items) e (key, item));

CREATE FUNCTION annals_store.cypher_keys(map jsonb) RETURNS jsonb
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN to_jsonb(ARRAY(SELECT jsonb_object_keys(map)));

CREATE FUNCTION annals_store.cypher_range(first bigint, last bigint, step bigint) RETURNS jsonb
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN to_jsonb(ARRAY(SELECT generate_series(first, last, step)));

CREATE FUNCTION annals_store.cypher_split(whole text, delimiter text) RETURNS jsonb
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN CASE whole WHEN '' THEN '[""]' ELSE to_jsonb(string_to_array(whole, nullif(delimiter, ''))) END;

CREATE FUNCTION annals_store.cypher_single(outcomes boolean[]) RETURNS boolean
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN CASE WHEN cardinality(array_positions(outcomes, true)) > 1 THEN false
	    WHEN array_position(outcomes, NULL) IS NULL THEN true = ANY (outcomes) END;

CREATE FUNCTION annals_store.cypher_vertex(reference text) RETURNS jsonb
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN jsonb_set('{"": "vertex"}', '{reference}', to_jsonb(reference));

-- JavaScript reads 53 bits exactly.
CREATE FUNCTION annals_store.cypher_id(element jsonb) RETURNS bigint
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN hashtextextended(element::text COLLATE "C", 0) & ((1::bigint << 53) - 1);

CREATE FUNCTION annals_store.cypher_nodes(path jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
	here text := path ->> 'start';
	nodes jsonb := jsonb_build_array(annals_store.cypher_vertex(here));
	edge jsonb;
BEGIN
	FOR i IN 0 .. jsonb_array_length(path -> 'edges') - 1 LOOP
		edge := path -> 'edges' -> i;
		here := edge ->> CASE edge ->> 'start' WHEN here THEN 'end' ELSE 'start' END;
		nodes := nodes || annals_store.cypher_vertex(here);
	END LOOP;
	RETURN nodes;
END $$;

CREATE FUNCTION annals_store.cypher_print(value jsonb, annotated boolean) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
	type text := annals_store.cypher_type(value);
	suffix text := CASE WHEN annotated THEN '::' || type END;
BEGIN
	CASE type
	WHEN 'vertex' THEN
		RETURN format('{"id": %s, "label": "%s", "properties": %s}%s',
			      annals_store.cypher_id(value), split_part(value ->> 'reference', ':', 1),
			      annals_store.cypher_vertex_properties(value ->> 'reference'), suffix);
	WHEN 'edge' THEN
		RETURN format('{"id": %s, "label": %s, "end_id": %s, "start_id": %s, "properties": {}}%s',
			      annals_store.cypher_id(value), value -> 'type',
			      annals_store.cypher_id(annals_store.cypher_vertex(value ->> 'end')),
			      annals_store.cypher_id(annals_store.cypher_vertex(value ->> 'start')), suffix);
	WHEN 'path' THEN
		RETURN (SELECT format('[%s]%s', string_agg(concat_ws(', ',
				annals_store.cypher_print(node, annotated),
				annals_store.cypher_print(edge, annotated)), ', '), suffix)
			  FROM ROWS FROM (jsonb_array_elements(annals_store.cypher_nodes(value)),
					  jsonb_array_elements(value -> 'edges')) p (node, edge));
	WHEN 'list' THEN
		RETURN (SELECT format('[%s]', string_agg(annals_store.cypher_print(item, annotated), ', '))
			  FROM jsonb_array_elements(value) l (item));
	WHEN 'map' THEN
		RETURN (SELECT format('{%s}', string_agg(to_jsonb(name)::text || ': '
				|| annals_store.cypher_print(item, annotated), ', '))
			  FROM jsonb_each(value) m (name, item));
	ELSE
		RETURN value::text;
	END CASE;
END $$;

COMMENT ON FUNCTION annals_store.cypher_type IS 'The name of a value''s type, or NULL.';
COMMENT ON FUNCTION annals_store.cypher_as IS 'The value, or an error unless it has one of these types.';
COMMENT ON FUNCTION annals_store.cypher_natural IS 'A position or length in a string, or an error if it is negative.';
COMMENT ON FUNCTION annals_store.cypher_float IS 'A float as a value: a number with at least one decimal place.';
COMMENT ON FUNCTION annals_store.cypher_string IS 'The text of a string, and NULL for any other value.';
COMMENT ON FUNCTION annals_store.cypher_number IS 'The number that a value is or spells; NULL for any other string.';
COMMENT ON FUNCTION annals_store.cypher_remainder IS 'The operator % on floats.';
COMMENT ON FUNCTION annals_store.cypher_arithmetic IS 'The operators +, -, *, / and %.';
COMMENT ON FUNCTION annals_store.cypher_equal IS 'The operator =. A null inside a list or a map can make it NULL.';
COMMENT ON FUNCTION annals_store.cypher_in IS 'The operator IN.';
COMMENT ON FUNCTION annals_store.cypher_compare IS 'Below, at or above 0, for the operators < and >; NULL if the values cannot be compared.';
COMMENT ON FUNCTION annals_store.cypher_sort_key IS 'An array that sorts as ORDER BY sorts the value.';
COMMENT ON FUNCTION annals_store.cypher_properties IS 'The function properties().';
COMMENT ON FUNCTION annals_store.cypher_index IS 'An item of a list, or a property.';
COMMENT ON FUNCTION annals_store.cypher_slice IS 'list[first..beyond].';
COMMENT ON FUNCTION annals_store.cypher_size IS 'The function size().';
COMMENT ON FUNCTION annals_store.cypher_reverse IS 'The function reverse().';
COMMENT ON FUNCTION annals_store.cypher_distinct IS 'A list without its repeats, in the same order.';
COMMENT ON FUNCTION annals_store.cypher_texts IS 'A list of strings or numbers, as an array.';
COMMENT ON FUNCTION annals_store.cypher_map IS 'A map of any size: jsonb_build_object() takes only 50 entries.';
COMMENT ON FUNCTION annals_store.cypher_keys IS 'The keys of a map, as a list.';
COMMENT ON FUNCTION annals_store.cypher_range IS 'The function range().';
COMMENT ON FUNCTION annals_store.cypher_split IS 'The function split().';
COMMENT ON FUNCTION annals_store.cypher_single IS 'The function single(), given the outcome for each item.';
COMMENT ON FUNCTION annals_store.cypher_vertex IS 'The vertex with this reference, as a value.';
COMMENT ON FUNCTION annals_store.cypher_id IS 'The function id(): a hash of a vertex or an edge.';
COMMENT ON FUNCTION annals_store.cypher_nodes IS 'The function nodes().';
COMMENT ON FUNCTION annals_store.cypher_print IS 'A value as Apache AGE prints it. Without its annotations, such as ::vertex, that is JSON.';
