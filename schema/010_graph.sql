-- The graph of mail, commits and extracts, as views, which cannot drift from the tables.

-- Every key has an index on its very expression. Keys take the default
-- collation: with any other, a recursive query could not start from a literal.

CREATE UNIQUE INDEX authors_key_idx ON annals.authors
	(('author:' || id::text));
CREATE UNIQUE INDEX threads_key_idx ON annals.threads
	(('thread:' || id::text));
CREATE UNIQUE INDEX messages_key_idx ON annals.messages
	(('message:' || message_id COLLATE "default"));
CREATE INDEX messages_author_key_idx ON annals.messages
	(('author:' || author_id::text));
CREATE INDEX messages_thread_key_idx ON annals.messages
	(('thread:' || thread_id::text));
CREATE INDEX messages_parent_key_idx ON annals.messages
	(('message:' || parent_message_id COLLATE "default"));
CREATE INDEX history_commit_key_idx ON annals_store.history_commit
	USING hash (('commit:' || sha COLLATE "default"));
CREATE INDEX history_file_key_idx ON annals_store.history_file
	USING hash (('file:' || path));
CREATE INDEX history_subsystem_key_idx ON annals_store.history_subsystem
	USING hash (('subsystem:' || name));
CREATE INDEX anchor_targets_key_idx ON annals_store.anchor_targets
	USING hash (('file:' || value COLLATE "default"));
CREATE INDEX anchor_targets_commit_key_idx ON annals_store.anchor_targets
	(('commit:' || resolved COLLATE "default")) WHERE kind = 'commit';
CREATE INDEX commit_mentions_key_idx ON annals_store.commit_mentions
	(('commit:' || sha COLLATE "default"));
CREATE INDEX message_anchors_release_idx ON annals_store.message_anchors
	(('release:' || value COLLATE "default"))
	WHERE kind = 'release';
CREATE INDEX message_anchors_commitfest_idx ON annals_store.message_anchors
	(('cf:' || value COLLATE "default"))
	WHERE kind = 'commitfest';
CREATE INDEX feature_files_key_idx ON annals.feature_files USING hash (('file:' || path));
CREATE INDEX features_key_idx ON annals.features (('feature:' || slug));
CREATE INDEX features_release_key_idx ON annals.features (('release:' || release));
CREATE INDEX decisions_key_idx ON annals.decisions (('decision:' || id::text));
CREATE INDEX positions_key_idx ON annals.positions (('position:' || id::text));

-- A name may be longer than a B-tree allows.
CREATE INDEX history_commit_committer_idx ON annals_store.history_commit
	(left(committer_name, 100));
CREATE INDEX ON annals.author_names (left(name, 100));

-- A branch of a UNION can take its keys from a join only if it reads one table
-- and has no WHERE. So each gives its condition as the column "present".
CREATE VIEW annals.graph_vertices AS
SELECT key, label, properties FROM (
	SELECT 'author:' || id::text, 'Author'::text,
	       jsonb_build_object('id', id, 'name', display_name,
				  'messages', message_count,
				  'first_seen', first_seen, 'last_seen', last_seen),
	       merged_into IS NULL
	  FROM annals.authors
	UNION ALL
	SELECT 'thread:' || id::text, 'Thread',
	       jsonb_build_object('id', id, 'subject', subject,
				  'root_message_id', root_message_id,
				  'messages', message_count,
				  'started_at', started_at, 'last_at', last_at),
	       true
	  FROM annals.threads
	UNION ALL
	SELECT 'message:' || message_id COLLATE "default", 'Message',
	       jsonb_build_object('id', id, 'message_id', message_id,
				  'subject', subject, 'sent_at', sent_at,
				  'has_patch', has_patch, 'thread_id', thread_id,
				  'author_id', author_id),
	       true
	  FROM annals.messages
	UNION ALL
	SELECT 'commit:' || c.sha COLLATE "default", 'Commit',
	       jsonb_build_object('sha', c.sha, 'subject', c.subject,
				  'committed_at', c.committed_at,
				  'author', c.author_name, 'branch', c.branch,
				  'backpatch', (
		SELECT h.sha
		  FROM annals_store.history_backpatch b
		  JOIN annals_store.history_commit h
			 ON h.generation = b.generation AND h.id = b.head
		 WHERE b.generation = c.generation AND b.commit = c.id)),
	       c.generation = annals_store.live_generation() AND c.branch IS NOT NULL
	  FROM annals_store.history_commit c
	UNION ALL
	SELECT 'file:' || path, 'File',
	       jsonb_build_object('path', path, 'subsystem', subsystem, 'loaded', true),
	       generation = (SELECT annals_store.live_generation())
	  FROM annals_store.history_file
	UNION ALL
	SELECT 'file:' || t.value COLLATE "default", 'File',
	       jsonb_build_object('path', t.value, 'subsystem', NULL, 'loaded', false),
	       t.kind = 'file' AND NOT EXISTS (
		SELECT FROM annals_store.history_file f
		 WHERE f.generation = (SELECT annals_store.live_generation())
		   AND f.path = t.value COLLATE "default")
	  FROM annals_store.anchor_targets t
	UNION ALL
	SELECT 'subsystem:' || name, 'Subsystem',
	       jsonb_build_object('name', name),
	       generation = (SELECT annals_store.live_generation())
	  FROM annals_store.history_subsystem
	UNION ALL
	-- The first mention of a release, or of an entry, stands for it.
	SELECT 'release:' || a.value COLLATE "default", 'Release',
	       jsonb_build_object('version', a.value),
	       a.kind = 'release' AND NOT EXISTS (
		SELECT FROM annals_store.message_anchors b
		 WHERE b.value = a.value AND b.kind = a.kind
		   AND b.message_id < a.message_id)
	  FROM annals_store.message_anchors a
	UNION ALL
	SELECT 'cf:' || a.value COLLATE "default", 'CommitFestEntry',
	       jsonb_build_object('entry', a.value, 'url',
				  'https://commitfest.postgresql.org/patch/' || a.value || '/'),
	       a.kind = 'commitfest' AND NOT EXISTS (
		SELECT FROM annals_store.message_anchors b
		 WHERE b.value = a.value AND b.kind = a.kind
		   AND b.message_id < a.message_id)
	  FROM annals_store.message_anchors a
	UNION ALL
	SELECT 'feature:' || slug, 'Feature',
	       jsonb_build_object('id', id, 'slug', slug, 'name', name,
				  'status', status, 'release', release),
	       merged_into IS NULL
	  FROM annals.features
	UNION ALL
	SELECT 'decision:' || id::text, 'Decision',
	       jsonb_build_object('id', id, 'title', title, 'outcome', outcome,
				  'decided_at', decided_at, 'thread_id', thread_id),
	       merged_into IS NULL
	  FROM annals.decisions
	UNION ALL
	SELECT 'position:' || id::text, 'Position',
	       jsonb_build_object('id', id, 'stance', stance, 'summary', summary,
				  'author_id', author_id, 'thread_id', thread_id),
	       true
	  FROM annals.positions
	UNION ALL
	-- A release or a file that only a feature names.
	SELECT 'release:' || f.release, 'Release', jsonb_build_object('version', f.release),
	       f.release IS NOT NULL
	       AND NOT EXISTS (SELECT FROM annals.features WHERE release = f.release AND id < f.id)
	       AND NOT EXISTS (SELECT FROM annals_store.message_anchors
				WHERE kind = 'release' AND value = f.release COLLATE "C")
	  FROM annals.features f
	UNION ALL
	SELECT 'file:' || f.path, 'File',
	       jsonb_build_object('path', f.path, 'subsystem', NULL, 'loaded', false),
	       NOT EXISTS (SELECT FROM annals.feature_files WHERE path = f.path
			      AND (feature_id, thread_id) < (f.feature_id, f.thread_id))
	       AND NOT EXISTS (SELECT FROM annals_store.anchor_targets
				WHERE kind = 'file' AND value = f.path COLLATE "C")
	       AND NOT EXISTS (SELECT FROM annals_store.history_file WHERE path = f.path
				  AND generation = (SELECT annals_store.live_generation()))
	  FROM annals.feature_files f
) vertex (key, label, properties, present)
WHERE present;

CREATE VIEW annals.graph_edges AS
SELECT from_key, type, to_key FROM (
	SELECT 'author:' || author_id::text, 'AUTHORED'::text,
	       'message:' || message_id COLLATE "default", true
	  FROM annals.messages
	UNION ALL
	SELECT 'message:' || message_id COLLATE "default", 'IN_THREAD',
	       'thread:' || thread_id::text, true
	  FROM annals.messages
	UNION ALL
	SELECT 'message:' || m.message_id COLLATE "default", 'REPLIES_TO',
	       'message:' || m.parent_message_id COLLATE "default",
	       (SELECT true FROM annals.messages p WHERE p.message_id = m.parent_message_id)
	  FROM annals.messages m
	UNION ALL
	SELECT 'message:' || m.message_id COLLATE "default", 'MENTIONS',
	       'file:' || t.value COLLATE "default", true
	  FROM annals.messages m
	  JOIN annals_store.message_anchors a ON a.message_id = m.id
	  JOIN annals_store.anchor_targets t USING (value, kind)
	 WHERE a.kind = 'file'
	UNION ALL
	-- One message may name a commit by two prefixes.
	SELECT DISTINCT 'message:' || m.message_id COLLATE "default", 'MENTIONS'::text,
	       'commit:' || c.sha COLLATE "default", true
	  FROM annals.messages m
	  JOIN annals_store.message_anchors a ON a.message_id = m.id
	  JOIN annals_store.anchor_targets t USING (value, kind)
	  JOIN annals.code_commits c ON c.sha = t.resolved
	 WHERE a.kind = 'commit' AND t.not_before <= m.sent_at
	UNION ALL
	SELECT 'message:' || m.message_id COLLATE "default", 'MENTIONS',
	       'release:' || a.value COLLATE "default", true
	  FROM annals.messages m
	  JOIN annals_store.message_anchors a ON a.message_id = m.id
	 WHERE a.kind = 'release'
	UNION ALL
	SELECT 'message:' || m.message_id COLLATE "default", 'MENTIONS',
	       'cf:' || a.value COLLATE "default", true
	  FROM annals.messages m
	  JOIN annals_store.message_anchors a ON a.message_id = m.id
	 WHERE a.kind = 'commitfest'
	UNION ALL
	-- A name that several authors have used is that of its commonest user.
	SELECT 'author:' || a.id::text, 'COMMITTED',
	       'commit:' || c.sha COLLATE "default", true
	  FROM annals.authors a
	  JOIN annals.author_names n ON n.author_id = a.id
	  JOIN annals.code_commits c ON left(c.committer_name, 100) = left(n.name, 100)
	 WHERE a.id = (SELECT o.author_id FROM annals.author_names o
			WHERE left(o.name, 100) = left(n.name, 100)
			ORDER BY o.count DESC, o.author_id LIMIT 1) IS TRUE
	UNION ALL
	SELECT 'commit:' || c.sha COLLATE "default", 'MODIFIES',
	       'file:' || f.path, true
	  FROM annals.code_commits c
	  JOIN annals.code_commit_files f USING (addr)
	UNION ALL
	SELECT 'commit:' || c.sha COLLATE "default", 'BACKPATCH_OF',
	       'commit:' || head.sha COLLATE "default", true
	  FROM annals.code_commits c
	  JOIN annals.code_commits head ON head.addr = c.backpatch
	 WHERE c.addr <> c.backpatch
	UNION ALL
	SELECT DISTINCT 'commit:' || sha COLLATE "default", 'DISCUSSED_IN'::text,
	       'thread:' || thread_id::text, true
	  FROM annals.code_commit_threads
	 WHERE thread_id IS NOT NULL
	UNION ALL
	SELECT 'file:' || f.path, 'PART_OF',
	       'subsystem:' || s.name, true
	  FROM annals_store.history_file f
	  JOIN annals_store.history_subsystem s
		 ON s.generation = f.generation AND s.name = f.subsystem
	 WHERE f.generation = (SELECT annals_store.live_generation())
	UNION ALL
	SELECT 'thread:' || t.thread_id::text, 'DISCUSSES', 'feature:' || f.slug, true
	  FROM annals.feature_threads t JOIN annals.features f ON f.id = t.feature_id
	UNION ALL
	SELECT DISTINCT 'file:' || p.path, 'IMPLEMENTS'::text, 'feature:' || f.slug, true
	  FROM annals.feature_files p JOIN annals.features f ON f.id = p.feature_id
	UNION ALL
	SELECT 'feature:' || slug, 'TARGETS', 'release:' || release,
	       release IS NOT NULL AND merged_into IS NULL
	  FROM annals.features
	UNION ALL
	SELECT 'decision:' || d.id::text, 'DECIDES', 'feature:' || f.slug, d.merged_into IS NULL
	  FROM annals.decisions d JOIN annals.features f ON f.id = d.feature_id
	UNION ALL
	SELECT 'author:' || author_id::text, 'HOLDS', 'position:' || id::text, true
	  FROM annals.positions
	UNION ALL
	SELECT 'position:' || p.id::text, 'ABOUT', 'feature:' || f.slug, true
	  FROM annals.positions p JOIN annals.features f ON f.id = p.feature_id
	UNION ALL
	SELECT 'position:' || id::text, 'ABOUT', 'decision:' || decision_id::text,
	       decision_id IS NOT NULL
	  FROM annals.positions
	UNION ALL
	SELECT DISTINCT e.key, 'EVIDENCED_BY'::text,
	       'message:' || m.message_id COLLATE "default", true
	  FROM (SELECT 'feature', id, 'feature:' || slug FROM annals.features
		UNION ALL SELECT 'decision', id, 'decision:' || id::text FROM annals.decisions
		UNION ALL SELECT 'position', id, 'position:' || id::text FROM annals.positions
	       ) e(kind, id, key)
	  JOIN annals.citations c ON c.extract_kind = e.kind AND c.extract_id = e.id
	  JOIN annals.messages m ON m.id = c.message_id
) edge (from_key, type, to_key, present)
WHERE present;

-- Most edges are joins, so a join cannot hand them its keys; a parameter can.
-- Planning takes longer than a step, hence one plan for all of a query's steps.
CREATE FUNCTION annals.graph_step(start_key text, edge_type text DEFAULT NULL,
				  direction text DEFAULT 'out')
RETURNS TABLE (type text, key text, label text, properties jsonb)
LANGUAGE plpgsql STABLE ROWS 10 SET plan_cache_mode = force_generic_plan AS $$
DECLARE
	here text := start_key;
	wanted text := upper(edge_type);
BEGIN
	IF direction IS NULL OR direction NOT IN ('out', 'in', 'both') THEN
		RAISE 'invalid direction "%": must be out, in or both', direction
			USING ERRCODE = 'invalid_parameter_value';
	END IF;
	IF direction <> 'in' THEN
		RETURN QUERY
		SELECT e.type, v.key, v.label, v.properties
		  FROM annals.graph_edges e, LATERAL (
			SELECT * FROM annals.graph_vertices w
			 WHERE w.key = e.to_key LIMIT 1) v
		 WHERE e.from_key = here COLLATE "default"
		   AND (wanted IS NULL OR e.type = wanted);
	END IF;
	IF direction <> 'out' THEN
		RETURN QUERY
		SELECT e.type, v.key, v.label, v.properties
		  FROM annals.graph_edges e, LATERAL (
			SELECT * FROM annals.graph_vertices w
			 WHERE w.key = e.from_key LIMIT 1) v
		 WHERE e.to_key = here COLLATE "default"
		   AND (wanted IS NULL OR e.type = wanted);
	END IF;
END $$;

-- Comments. get_ontology reads the labels and the edge types from them.

COMMENT ON VIEW annals.graph_vertices IS 'The people, mail, commits, files and extracts, as vertices of one graph.';
COMMENT ON COLUMN annals.graph_vertices.key IS
	'author:<id>, thread:<id>, message:<Message-ID>, commit:<sha>, file:<path>, subsystem:<name>, release:<major>, cf:<entry>, feature:<slug>, decision:<id> or position:<id>.';
COMMENT ON COLUMN annals.graph_vertices.label IS 'The kind of vertex, which decides its properties.
Author: id, name, messages, first_seen, last_seen
Thread: id, subject, root_message_id, messages, started_at, last_at
Message: id, message_id, subject, sent_at, has_patch, thread_id, author_id
Feature: id, slug, name, status, release
Decision: id, title, outcome, decided_at, thread_id
Position: id, stance, summary, author_id, thread_id
Commit: sha, subject, committed_at, author, branch, backpatch
File: path, subsystem, loaded
Subsystem: name
Release: version
CommitFestEntry: entry, url';
COMMENT ON COLUMN annals.graph_vertices.properties IS
	'An object. A commit''s backpatch is the SHA that heads its group; a file is loaded unless only mail names it.';

COMMENT ON VIEW annals.graph_edges IS
	'The edges of the graph. Quick with a constant for either key; for further hops use graph_step(), since a join may read every edge of its type.';
COMMENT ON COLUMN annals.graph_edges.from_key IS 'Where it starts: graph_vertices.key.';
COMMENT ON COLUMN annals.graph_edges.type IS 'The kind of edge, which decides what it connects.
AUTHORED: Author -> Message
IN_THREAD: Message -> Thread
REPLIES_TO: Message -> Message
DISCUSSES: Thread -> Feature
IMPLEMENTS: File -> Feature
TARGETS: Feature -> Release
DECIDES: Decision -> Feature
HOLDS: Author -> Position
ABOUT: Position -> Feature, Decision
EVIDENCED_BY: Feature, Decision, Position -> Message
MENTIONS: Message -> File, Commit, Release, CommitFestEntry
COMMITTED: Author -> Commit
MODIFIES: Commit -> File
BACKPATCH_OF: Commit -> Commit
DISCUSSED_IN: Commit -> Thread
PART_OF: File -> Subsystem';
COMMENT ON COLUMN annals.graph_edges.to_key IS 'Where it ends: graph_vertices.key.';

COMMENT ON FUNCTION annals.graph_step IS
	'The vertices one edge away from a key, found by index. direction is out, in or both; a NULL edge_type is any.';
