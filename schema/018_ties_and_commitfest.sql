-- code_addr() breaks a tie in R@date as git does, and takes R@7d. The graph takes
-- the commitfest's address from the profile.

-- git always goes on from the newest commit that it has met, and of those with
-- one time from the one that it met first. query/code/revision.c walks alike.
CREATE FUNCTION annals_store.history_first_met(tip int, wanted int[]) RETURNS int
LANGUAGE plpgsql STABLE AS $$
DECLARE
	live int := annals_store.live_generation();
	met boolean[] := array_fill(false, ARRAY[tip]);
	queue int[] := ARRAY[tip];
	ages numeric[] := '{0}';	-- of the queue's commits, ascending
	next int;
	parent record;
	place int;
BEGIN
	WHILE queue[1] <> ALL (wanted) LOOP
		next := queue[1];
		queue := queue[2:];
		ages := ages[2:];
		FOR parent IN
			SELECT id, -extract(epoch FROM committed_at) AS age
			  FROM unnest((SELECT parents FROM annals_store.history_commit
					WHERE generation = live AND id = next))
			       WITH ORDINALITY p (id, n)
			  JOIN annals_store.history_commit USING (id)
			 WHERE generation = live ORDER BY n
		LOOP
			CONTINUE WHEN met[parent.id];
			met[parent.id] := true;
			place := width_bucket(parent.age, ages);
			queue := queue[:place] || parent.id || queue[place + 1:];
			ages := ages[:place] || parent.age || ages[place + 1:];
		END LOOP;
	END LOOP;
	RETURN queue[1];
END $$;

COMMENT ON FUNCTION annals_store.history_first_met IS 'Which of some ancestors of a commit git rev-list would list first.';

CREATE FUNCTION annals_store.last_second_of(spelling text) RETURNS timestamptz
LANGUAGE plpgsql STABLE STRICT SET TimeZone = 'UTC' AS $$
DECLARE
	age text[] := regexp_match(lower(btrim(spelling)), '^(\d{1,4})[ .]*([a-z]+)');
BEGIN
	IF age[2] = 'm' THEN
		RAISE '"%" may be minutes or months', spelling
			USING ERRCODE = 'invalid_parameter_value', HINT = 'Write min or mo.';
	END IF;
	IF age IS NOT NULL THEN
		RETURN now() - (age[1] || regexp_replace(age[2], '^mo$', 'mon'))::interval;
	END IF;
	RETURN spelling::timestamptz +
	       CASE WHEN spelling ~* ':|now' THEN interval '0' ELSE '1 day - 1 second' END;
END $$;

COMMENT ON FUNCTION annals_store.last_second_of IS 'The end of a day such as 2024-06-01 or yesterday, or the time that a time or an age such as 7d means.';

-- A walk in git's order takes a statement for each commit, so only a tie has one.
CREATE OR REPLACE FUNCTION annals.code_addr(rev text DEFAULT NULL) RETURNS int
LANGUAGE plpgsql STABLE SET TimeZone = 'UTC' AS $$
DECLARE
	relative CONSTANT text := '(?:now|today|yesterday|\d{1,4}[ .]*(?:[smhdwy]|mo|'
		'(?:sec|second|min|minute|hour|day|week|month|year)s?)(?:[ .]+ago)?)(?:[~^]|$)';
	parts text[] := regexp_match(btrim(coalesce(rev, '')),
		'^((?:[^~^@]|@(?!\d{4}[-/]|' || relative || '))*)(?:@([^~^]*))?((?:[~^]\d{0,9})*)$', 'i');
	tip int := annals_store.history_named(coalesce(parts[1], rev));
	live int := annals_store.live_generation();
	until timestamptz := annals_store.last_second_of(parts[2]);
	latest int[];
	step record;
BEGIN
	IF until IS NOT NULL THEN
		WITH RECURSIVE walk AS (
			SELECT id, parents, committed_at FROM annals_store.history_commit
			 WHERE generation = live AND id = tip
			UNION
			SELECT c.id, c.parents, c.committed_at
			  FROM walk JOIN annals_store.history_commit c
				 ON c.id = ANY (walk.parents)
			 WHERE c.generation = live AND walk.committed_at > until
		)
		SELECT array_agg(id) INTO latest FROM walk WHERE committed_at <= until
		 GROUP BY committed_at ORDER BY committed_at DESC LIMIT 1;
		tip := CASE WHEN cardinality(latest) > 1
			    THEN annals_store.history_first_met(tip, latest)
			    ELSE latest[1] END;
	END IF;

	FOR step IN
		SELECT CASE m[1] WHEN '~' THEN n ELSE least(n, 1) END AS times,
		       CASE m[1] WHEN '^' THEN n ELSE 1 END AS parent
		  FROM regexp_matches(parts[3], '([~^])(\d+)?', 'g') m,
		       coalesce(m[2]::int, 1) n
	LOOP
		FOR i IN 1 .. step.times LOOP
			EXIT WHEN tip IS NULL;
			SELECT parents[step.parent] INTO tip FROM annals_store.history_commit
			 WHERE generation = live AND id = tip;
		END LOOP;
	END LOOP;

	IF tip IS NULL THEN
		RAISE 'could not resolve revision "%": it has no such ancestor', rev
			USING ERRCODE = 'invalid_parameter_value';
	END IF;
	RETURN tip;
END $$;

CREATE TABLE annals_store.commitfest_site (
	host text NOT NULL
);
CREATE UNIQUE INDEX ON annals_store.commitfest_site ((true));

COMMENT ON TABLE annals_store.commitfest_site IS 'Where the commitfest entries that mail names are. It has one row, once mail was read by a profile that has such a site.';
COMMENT ON COLUMN annals_store.commitfest_site.host IS 'The key "commitfest" of that profile.';

-- The entries that are stored already come from the one profile that had the key.
INSERT INTO annals_store.commitfest_site
SELECT 'commitfest.postgresql.org'
 WHERE EXISTS (SELECT FROM annals_store.message_anchors WHERE kind = 'commitfest');

-- A branch of a UNION can take its keys from a join only if it reads one table
-- and has no WHERE. So each gives its condition as the column "present".
CREATE OR REPLACE VIEW annals.graph_vertices AS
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
				  'https://' || (SELECT host FROM annals_store.commitfest_site)
				  || '/patch/' || a.value || '/'),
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
