-- The history store. docs/storage.md explains the model and the packed columns.

CREATE TABLE annals_store.history_generation (
	id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	state text NOT NULL CHECK (state IN ('live', 'staged', 'retired')),
	stamp bigint NOT NULL,
	sync int NOT NULL DEFAULT 0,
	repo text NOT NULL,
	url text,
	paths text[] NOT NULL,
	profile text NOT NULL,
	version_prefixes text[] NOT NULL,
	main_branch text,
	default_branch text,
	commits int NOT NULL DEFAULT 0,
	last_commit int NOT NULL DEFAULT 0,
	last_version int NOT NULL DEFAULT 0,
	last_lineage int NOT NULL DEFAULT 0,
	last_block int NOT NULL DEFAULT 0,
	unreadable_blobs int NOT NULL DEFAULT 0,
	removal_rows int NOT NULL DEFAULT 0,
	lineage_joins int NOT NULL DEFAULT 0,
	built_commits int NOT NULL DEFAULT 0,
	built_blocks int NOT NULL DEFAULT 0,
	built_bytes bigint NOT NULL DEFAULT 0,
	built_at timestamptz NOT NULL DEFAULT now(),
	synced_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX ON annals_store.history_generation (state)
	WHERE state <> 'retired';

CREATE TABLE annals_private.history_source (
	generation int PRIMARY KEY
		REFERENCES annals_store.history_generation ON DELETE CASCADE,
	git_dir text NOT NULL,
	url text
);

CREATE TABLE annals_store.history_ref (
	generation int REFERENCES annals_store.history_generation ON DELETE CASCADE,
	rank int,
	kind text NOT NULL CHECK (kind IN ('branch', 'tag')),
	name text NOT NULL,
	commit int NOT NULL,
	version text,
	alias text,
	PRIMARY KEY (generation, rank)
);

CREATE TABLE annals_store.history_lineage_join (
	generation int REFERENCES annals_store.history_generation ON DELETE CASCADE,
	lineage int,
	joined_to int NOT NULL,
	checksum bigint NOT NULL,
	PRIMARY KEY (generation, lineage)
);

CREATE TABLE annals_store.history_names (
	generation int PRIMARY KEY
		REFERENCES annals_store.history_generation ON DELETE CASCADE,
	paths int NOT NULL,
	checksum bigint NOT NULL,
	names bytea NOT NULL
);

CREATE TABLE annals_store.history_segment (
	generation int REFERENCES annals_store.history_generation ON DELETE CASCADE,
	first_block int,
	blocks int NOT NULL,
	pages int NOT NULL,
	checksum bigint NOT NULL,
	lineages bytea NOT NULL,
	PRIMARY KEY (generation, first_block)
);

-- The large tables have a partition for each generation, so that dropping one
-- gives its space back at once.

CREATE TABLE annals_store.history_commit (
	generation int,
	id int,
	committed_at timestamptz NOT NULL,
	authored_at timestamptz NOT NULL,
	patch_id bigint,
	added bigint NOT NULL,
	removed bigint NOT NULL,
	files int NOT NULL,
	is_reformat bool NOT NULL,
	parents int[] NOT NULL,
	sha text COLLATE "C" NOT NULL,
	branch text,
	author_name text NOT NULL,
	committer_name text NOT NULL,
	subject text NOT NULL,
	message text NOT NULL,
	trailers jsonb NOT NULL,
	PRIMARY KEY (generation, id)
) PARTITION BY LIST (generation);
CREATE INDEX ON annals_store.history_commit (sha);

CREATE TABLE annals_store.history_graph (
	generation int,
	first_commit int,
	checksum bigint NOT NULL,
	commits bytea NOT NULL,
	PRIMARY KEY (generation, first_commit)
) PARTITION BY LIST (generation);
ALTER TABLE annals_store.history_graph ALTER commits SET STORAGE EXTERNAL;

CREATE TABLE annals_store.history_backpatch (
	generation int,
	commit int,
	head int NOT NULL,
	PRIMARY KEY (generation, commit)
) PARTITION BY LIST (generation);
CREATE INDEX ON annals_store.history_backpatch (head);

CREATE TABLE annals_store.history_path (
	generation int,
	id int,
	name bytea NOT NULL,
	PRIMARY KEY (generation, id)
) PARTITION BY LIST (generation);

CREATE TABLE annals_store.history_change (
	generation int NOT NULL,
	commit int NOT NULL,
	path int NOT NULL,
	old_path int NOT NULL,
	version int NOT NULL,
	old_version int NOT NULL,
	added int NOT NULL,
	removed int NOT NULL,
	irregular smallint NOT NULL,
	is_binary bool NOT NULL
) PARTITION BY LIST (generation);
CREATE INDEX ON annals_store.history_change (commit);
CREATE INDEX ON annals_store.history_change (path);
CREATE INDEX ON annals_store.history_change (old_path) WHERE old_path <> path;
CREATE INDEX ON annals_store.history_change (irregular) WHERE irregular > 0;

CREATE TABLE annals_store.history_tree (
	generation int,
	commit int,
	base int NOT NULL,
	checksum bigint NOT NULL,
	entries bytea NOT NULL,
	PRIMARY KEY (generation, commit)
) PARTITION BY LIST (generation);

CREATE TABLE annals_store.history_version (
	generation int,
	id int,
	checksum bigint NOT NULL,
	size bigint NOT NULL,
	lineage int NOT NULL,
	commit int NOT NULL,
	path int NOT NULL,
	mode int NOT NULL,
	lines int NOT NULL,
	base int NOT NULL,
	content smallint NOT NULL,
	final_newline bool NOT NULL,
	blob bytea NOT NULL,
	pieces bytea NOT NULL,
	PRIMARY KEY (generation, id)
) PARTITION BY LIST (generation);

CREATE TABLE annals_store.history_block (
	generation int,
	id int,
	checksum bigint NOT NULL,
	tags bytea NOT NULL,
	content bytea NOT NULL,
	PRIMARY KEY (generation, id)
) PARTITION BY LIST (generation);

CREATE TABLE annals_store.history_removal (
	generation int,
	block int,
	sync int,
	checksum bigint NOT NULL,
	removals bytea NOT NULL,
	PRIMARY KEY (generation, block, sync)
) PARTITION BY LIST (generation);

CREATE TABLE annals_store.history_posting (
	generation int,
	segment int,
	page int,
	checksum bigint NOT NULL,
	lists bytea NOT NULL,
	PRIMARY KEY (generation, segment, page)
) PARTITION BY LIST (generation);
ALTER TABLE annals_store.history_posting ALTER lists SET STORAGE EXTERNAL;

CREATE VIEW annals_private.history_partitioned AS
SELECT relname::text AS name
  FROM pg_class
 WHERE relnamespace = 'annals_store'::regnamespace
   AND relkind = 'p' AND starts_with(relname, 'history_');

-- Attaching a table, unlike creating a partition, does not hold up readers.
CREATE FUNCTION annals_private.history_add_partitions(generation int)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
	parent text;
BEGIN
	FOR parent IN SELECT name FROM annals_private.history_partitioned LOOP
		EXECUTE format('CREATE TABLE annals_private.%I'
			       ' (LIKE annals_store.%I INCLUDING STORAGE)',
			       parent || '_' || generation, parent);
		EXECUTE format('ALTER TABLE annals_store.%I ATTACH PARTITION'
			       ' annals_private.%I FOR VALUES IN (%s)',
			       parent, parent || '_' || generation, generation);
	END LOOP;
END $$;

CREATE FUNCTION annals_private.history_bytes(generation int)
RETURNS bigint LANGUAGE sql AS $$
	SELECT sum(pg_total_relation_size(format('annals_private.%I', name || '_' || generation)))
	  FROM annals_private.history_partitioned
$$;

-- Every reader locks history_generation before it takes its snapshot. Once we
-- hold that lock, none is left that could still see a retired generation.
CREATE FUNCTION annals_private.history_drop_retired()
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
	retired text;
BEGIN
	LOCK TABLE annals_store.history_generation IN ACCESS EXCLUSIVE MODE;
	FOR retired IN
		SELECT p.name || '_' || g.id
		  FROM annals_private.history_partitioned p,
		       annals_store.history_generation g
		 WHERE g.state = 'retired'
	LOOP
		EXECUTE format('DROP TABLE annals_private.%I', retired);
	END LOOP;
	DELETE FROM annals_store.history_generation WHERE state = 'retired';
END $$;

-- Decoding the packed columns.

CREATE FUNCTION annals_store.unpack(packed bytea) RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
	bytes bytea := packed || '';	-- decompressed once, not for each byte
	numbers bigint[] := '{}';
	number bigint := 0;
	shift int := 0;
	byte bigint;
BEGIN
	FOR i IN 0 .. length(bytes) - 1 LOOP
		byte := get_byte(bytes, i);
		IF byte < 128 THEN
			numbers := numbers || (number | (byte << shift));
			number := 0;
			shift := 0;
		ELSE
			number := number | ((byte & 127) << shift);
			shift := shift + 7;
		END IF;
	END LOOP;
	RETURN numbers;
END $$;

CREATE FUNCTION annals_store.unfold(number bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (number >> 1) # (-(number & 1));

CREATE FUNCTION annals_store.as_text(bytes bytea) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN
	RETURN convert_from(bytes, 'UTF8');
EXCEPTION WHEN character_not_in_repertoire THEN
	-- In hexadecimal, match runs of valid characters, or else one byte.
	RETURN (SELECT convert_from(decode(string_agg(
			       coalesce(part[1], 'efbfbd'), '' ORDER BY n), 'hex'), 'UTF8')
		  FROM regexp_matches(encode(bytes, 'hex'),
			       '((?:0[1-9a-f]|[1-7].|(?:c[2-9a-f]|d.'
			       '|e0[ab].|ed[89].|e[1-9a-cef][89ab].'
			       '|(?:f0[9ab].|f[1-3][89ab].|f48.)[89ab].)[89ab].)+)|..',
			       'g') WITH ORDINALITY AS m(part, n));
END $$;

CREATE FUNCTION annals_store.live_generation() RETURNS int
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
	RETURN (SELECT id FROM annals_store.history_generation WHERE state = 'live');
END $$;

CREATE FUNCTION annals_store.history_damaged(thing text, id int) RETURNS int
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
	RAISE 'the stored history is damaged: % % is missing or wrong', thing, id
		USING ERRCODE = 'data_corrupted',
		      HINT = 'Run "annals-index history build" to make it anew.';
END $$;

CREATE FUNCTION annals_store.history_tree_at(tip int)
RETURNS TABLE (path int, version int) LANGUAGE sql STABLE STRICT AS $$
	WITH RECURSIVE chain AS (
		SELECT commit, base, entries FROM annals_store.history_tree
		 WHERE generation = annals_store.live_generation() AND commit = tip
		UNION ALL
		SELECT t.commit, t.base, t.entries
		  FROM chain JOIN annals_store.history_tree t ON t.commit = chain.base
		 WHERE t.generation = annals_store.live_generation()
		   AND chain.base < chain.commit
	), entry AS (
		SELECT commit, n, number AS version,
		       sum(number) FILTER (WHERE n % 3 = 1)
			       OVER (PARTITION BY commit ORDER BY n) AS path
		  FROM chain, unnest(annals_store.unpack(entries))
			       WITH ORDINALITY AS u(number, n)
	)
	SELECT path::int, version::int
	  FROM (SELECT DISTINCT ON (path) path, version
		  FROM entry WHERE n % 3 = 2
		 ORDER BY path, commit DESC) newest
	 WHERE version <> 0
	UNION ALL
	SELECT annals_store.history_damaged('tree of commit', tip), 0
	 WHERE NOT EXISTS (SELECT FROM chain WHERE base = 0)
$$;

CREATE FUNCTION annals_store.history_instances(version int) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
	numbers bigint[];
	base_id int;
	base_lines bigint[];
	result bigint[] := '{}';
	i int := 1;
	taken int := 0;
	block bigint := 0;
	length int;
BEGIN
	SELECT annals_store.unpack(v.pieces), v.base INTO numbers, base_id
	  FROM annals_store.history_version v
	 WHERE v.generation = annals_store.live_generation() AND v.id = version;
	IF NOT FOUND OR base_id >= version THEN
		PERFORM annals_store.history_damaged('file version', version);
	ELSIF base_id <> 0 THEN
		base_lines := annals_store.history_instances(base_id);
	END IF;

	WHILE i < cardinality(numbers) LOOP
		length := numbers[i] / 2;
		IF numbers[i] % 2 = 1 THEN
			taken := taken + numbers[i + 1] + length;
			result := result || base_lines[taken - length + 1 : taken];
			i := i + 2;
		ELSE
			block := block + annals_store.unfold(numbers[i + 1]);
			FOR line IN numbers[i + 2] .. numbers[i + 2] + length - 1 LOOP
				result := result || ((block << 16) + line);
			END LOOP;
			i := i + 3;
		END IF;
	END LOOP;
	RETURN result;
END $$;

CREATE FUNCTION annals_store.history_line_commits(tags bytea) RETURNS int[]
LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
	numbers bigint[] := annals_store.unpack(tags);
	commits int[] := '{}';
	latest int := 0;
BEGIN
	FOR i IN 1 .. cardinality(numbers) BY 4 LOOP
		latest := latest + annals_store.unfold(numbers[i + 1]);
		commits := commits || array_fill(latest, ARRAY[numbers[i]::int]);
	END LOOP;
	RETURN commits;
END $$;

-- Not STRICT, so that it is inlined and decodes only the columns that are used.
CREATE FUNCTION annals_store.history_lines(version int)
RETURNS TABLE (line_no int, line text, commit int) LANGUAGE sql STABLE AS $$
	WITH wanted AS (
		SELECT (instance >> 16)::int AS block, array_agg(n::int) AS line_nos,
		       array_agg((instance & 65535)::int + 1) AS places
		  FROM unnest(annals_store.history_instances(version))
			       WITH ORDINALITY AS u(instance, n)
		 GROUP BY 1
	)
	SELECT line_no, lines[place],
	       coalesce(commits[place], annals_store.history_damaged('block', block))
	  FROM wanted LEFT JOIN LATERAL (
		SELECT string_to_array(annals_store.as_text(content), E'\n') AS lines,
		       annals_store.history_line_commits(tags) AS commits
		  FROM annals_store.history_block
		 WHERE generation = (SELECT annals_store.live_generation()) AND id = block
		OFFSET 0) decoded ON true, unnest(line_nos, places) AS u(line_no, place)
	 ORDER BY line_no
$$;

-- What SQL callers see.

CREATE VIEW annals.code_commits AS
SELECT c.id AS addr, c.sha, c.branch, c.parents,
       c.committed_at, c.authored_at, c.author_name, c.committer_name,
       c.subject, c.message, c.trailers, c.patch_id, b.head AS backpatch,
       c.is_reformat
  FROM annals_store.history_commit c
  LEFT JOIN annals_store.history_backpatch b
	 ON b.generation = c.generation AND b.commit = c.id
 WHERE c.generation = (SELECT annals_store.live_generation())
   AND c.branch IS NOT NULL;

CREATE VIEW annals.code_refs AS
SELECT r.kind, r.name, r.commit AS addr, c.sha, r.version
  FROM annals_store.history_generation g
  JOIN annals_store.history_ref r ON r.generation = g.id
  JOIN annals_store.history_commit c ON c.generation = g.id AND c.id = r.commit
 WHERE g.state = 'live';

CREATE VIEW annals.code_history AS
SELECT g.repo, g.main_branch AS master, g.url, g.paths,
       (SELECT sha FROM annals.code_refs
	 WHERE kind = 'branch' AND name = g.main_branch) AS head,
       g.default_branch, g.profile, g.commits, g.built_at, g.synced_at
  FROM annals_store.history_generation g
 WHERE g.state = 'live';

CREATE FUNCTION annals_store.history_named(rev text) RETURNS int
LANGUAGE plpgsql STABLE AS $$
DECLARE
	live annals_store.history_generation;
	named int[];
BEGIN
	SELECT * INTO live FROM annals_store.history_generation WHERE state = 'live';
	IF NOT FOUND THEN
		RAISE 'no history is loaded'
			USING HINT = 'Run "annals-index history build".';
	END IF;
	rev := CASE WHEN rev = '' THEN live.default_branch
		    WHEN upper(rev) = 'HEAD' THEN live.main_branch ELSE rev END;

	named := ARRAY(
		SELECT r.commit FROM annals_store.history_ref r
		 WHERE r.generation = live.id
		   AND (lower(r.name) = lower(rev) OR EXISTS (
			SELECT FROM unnest(live.version_prefixes || ''::text) prefix
			 WHERE lower(rev) IN (prefix || r.version, prefix || r.alias)))
		 ORDER BY r.name = rev DESC, lower(r.name) = lower(rev) DESC, r.rank
		 LIMIT 1);
	IF named = '{}' AND rev ~ '^[[:xdigit:]]{7,}$' THEN
		named := ARRAY(
			SELECT addr FROM annals.code_commits
			 WHERE sha >= lower(rev) AND sha < lower(rev) || 'g');
	END IF;

	IF cardinality(named) <> 1 THEN
		RAISE 'could not resolve revision "%": it matches % commits',
			rev, cardinality(named)
			USING ERRCODE = 'invalid_parameter_value',
			      HINT = 'Give a name from code_refs, or 7 or more digits of a SHA.';
	END IF;
	RETURN named[1];
END $$;

CREATE FUNCTION annals.code_addr(rev text DEFAULT NULL) RETURNS int
LANGUAGE plpgsql STABLE SET TimeZone = 'UTC' AS $$
DECLARE
	parts text[] := regexp_match(btrim(coalesce(rev, '')),
		'^((?:[^~^@]|@(?!\d{4}[-/]))*)(?:@([^~^]*))?((?:[~^]\d{0,9})*)$');
	tip int := annals_store.history_named(coalesce(parts[1], rev));
	live int := annals_store.live_generation();
	until timestamptz := parts[2];
	step record;
BEGIN
	IF parts[2] !~ ':' THEN
		until := until + interval '1 day - 1 second';
	END IF;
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
		SELECT id INTO tip FROM walk WHERE committed_at <= until
		 ORDER BY committed_at DESC, id DESC LIMIT 1;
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

CREATE FUNCTION annals.code_files_at(rev text DEFAULT NULL)
RETURNS TABLE (path text, kind text, mode text, blob_sha text, size bigint,
	       line_count int, is_binary bool, final_newline bool)
LANGUAGE sql STABLE AS $$
	SELECT annals_store.as_text(p.name),
	       CASE v.mode >> 12 WHEN 10 THEN 'symlink' WHEN 14 THEN 'submodule'
		    ELSE 'file' END,
	       concat(v.mode >> 15, v.mode >> 12 & 7, 0, v.mode >> 6 & 7,
		      v.mode >> 3 & 7, v.mode & 7),
	       encode(v.blob, 'hex'), v.size, v.lines, v.content = 1, v.final_newline
	  FROM annals_store.history_tree_at(annals.code_addr(rev)) t
	  LEFT JOIN annals_store.history_path p
		 ON p.generation = (SELECT annals_store.live_generation()) AND p.id = t.path
	  LEFT JOIN annals_store.history_version v
		 ON v.generation = (SELECT annals_store.live_generation()) AND v.id = t.version
	 ORDER BY p.name
$$;

CREATE FUNCTION annals.code_lines_at(rev text DEFAULT NULL, path_prefix text DEFAULT '')
RETURNS TABLE (path text, line_no int, line text, sha text)
LANGUAGE sql STABLE AS $$
	WITH file AS MATERIALIZED (
		SELECT annals_store.as_text(p.name) AS path, t.version
		  FROM annals_store.history_tree_at(annals.code_addr(rev)) t
		  LEFT JOIN annals_store.history_path p
			 ON p.generation = (SELECT annals_store.live_generation()) AND p.id = t.path
		 WHERE coalesce(position(convert_to(coalesce(path_prefix, ''), 'UTF8') IN p.name),
				annals_store.history_damaged('path', t.path)) = 1
		 ORDER BY p.name
	)
	SELECT file.path, l.line_no, l.line,
	       (SELECT sha FROM annals_store.history_commit
		 WHERE generation = (SELECT annals_store.live_generation())
		   AND id = l.commit)
	  FROM file, annals_store.history_lines(file.version) l
$$;

-- Comments.

COMMENT ON TABLE annals_store.history_generation IS
	'One build of the history, with the syncs applied to it.';
COMMENT ON COLUMN annals_store.history_generation.id IS 'The generation''s number.';
COMMENT ON COLUMN annals_store.history_generation.state IS
	'Readers see the live one. A staged one waits to be installed, a retired one to be dropped.';
COMMENT ON COLUMN annals_store.history_generation.stamp IS
	'A random number that keys caches, since ids can recur after a restore.';
COMMENT ON COLUMN annals_store.history_generation.sync IS
	'How many times it has changed; the build is the first.';
COMMENT ON COLUMN annals_store.history_generation.repo IS 'The repository''s short name.';
COMMENT ON COLUMN annals_store.history_generation.url IS
	'Where it is fetched from, without credentials.';
COMMENT ON COLUMN annals_store.history_generation.paths IS
	'The folders that were kept; empty for the whole tree.';
COMMENT ON COLUMN annals_store.history_generation.profile IS 'The project profile in use.';
COMMENT ON COLUMN annals_store.history_generation.default_branch IS
	'The branch that is read when no revision is named.';
COMMENT ON COLUMN annals_store.history_generation.commits IS 'How many commits a ref reaches.';
COMMENT ON COLUMN annals_store.history_generation.built_commits IS
	'last_commit, before any sync.';
COMMENT ON COLUMN annals_store.history_generation.built_blocks IS 'last_block, before any sync.';
COMMENT ON COLUMN annals_store.history_generation.built_bytes IS
	'The size of its partitions, before any sync.';
COMMENT ON COLUMN annals_store.history_generation.built_at IS 'When it was built.';
COMMENT ON COLUMN annals_store.history_generation.synced_at IS
	'When it was last compared with the repository.';
COMMENT ON COLUMN annals_store.history_generation.version_prefixes IS
	'What may stand before a version number in a revision.';
COMMENT ON COLUMN annals_store.history_generation.main_branch IS 'The branch of development.';
COMMENT ON COLUMN annals_store.history_generation.last_commit IS 'The highest commit id in use.';
COMMENT ON COLUMN annals_store.history_generation.last_version IS 'The highest version id in use.';
COMMENT ON COLUMN annals_store.history_generation.last_lineage IS 'The highest lineage id in use.';
COMMENT ON COLUMN annals_store.history_generation.last_block IS 'The highest block id in use.';
COMMENT ON COLUMN annals_store.history_generation.unreadable_blobs IS
	'How many file versions the clone lacked.';
COMMENT ON COLUMN annals_store.history_generation.removal_rows IS
	'How many rows of history_removal it has, so that a lost one is missed.';
COMMENT ON COLUMN annals_store.history_generation.lineage_joins IS
	'How many rows of history_lineage_join it has, likewise.';

COMMENT ON TABLE annals_private.history_source IS 'The clone that a generation follows.';
COMMENT ON COLUMN annals_private.history_source.generation IS
	'The build that the row belongs to: history_generation.id.';
COMMENT ON COLUMN annals_private.history_source.git_dir IS 'The clone''s absolute path.';
COMMENT ON COLUMN annals_private.history_source.url IS
	'The address to fetch from, as it was given.';

COMMENT ON TABLE annals_store.history_ref IS 'Branches and tags.';
COMMENT ON COLUMN annals_store.history_ref.generation IS
	'The build that the row belongs to: history_generation.id.';
COMMENT ON COLUMN annals_store.history_ref.rank IS
	'The main branch, then the other branches, then the tags, from 0. A commit belongs to the first ref that reaches it.';
COMMENT ON COLUMN annals_store.history_ref.kind IS 'branch or tag.';
COMMENT ON COLUMN annals_store.history_ref.name IS 'The short name, as master.';
COMMENT ON COLUMN annals_store.history_ref.version IS
	'The release or release line that it stands for, as 9.6.24 or 9.6; NULL for a beta.';
COMMENT ON COLUMN annals_store.history_ref.commit IS 'The commit that it points to.';
COMMENT ON COLUMN annals_store.history_ref.alias IS
	'A further number that names it, as 9 for the newest 9.x line.';

COMMENT ON TABLE annals_store.history_lineage_join IS
	'Stored lineages that a later merge drew into one file.';
COMMENT ON COLUMN annals_store.history_lineage_join.generation IS
	'The build that the row belongs to: history_generation.id.';
COMMENT ON COLUMN annals_store.history_lineage_join.lineage IS
	'A lineage that is now part of another.';
COMMENT ON COLUMN annals_store.history_lineage_join.checksum IS 'XXH3 of the row.';
COMMENT ON COLUMN annals_store.history_lineage_join.joined_to IS
	'That other, which has a lower id.';

COMMENT ON TABLE annals_store.history_names IS
	'history_path as one value, which a new process reads several times faster.';
COMMENT ON COLUMN annals_store.history_names.generation IS
	'The build that the row belongs to: history_generation.id.';
COMMENT ON COLUMN annals_store.history_names.paths IS 'How many paths there are.';
COMMENT ON COLUMN annals_store.history_names.checksum IS 'XXH3 of the row.';
COMMENT ON COLUMN annals_store.history_names.names IS 'Each, in order of id, ending with a NUL.';

COMMENT ON TABLE annals_store.history_segment IS
	'A range of blocks with its own trigram postings.';
COMMENT ON COLUMN annals_store.history_segment.generation IS
	'The build that the row belongs to: history_generation.id.';
COMMENT ON COLUMN annals_store.history_segment.first_block IS 'The first block of the range.';
COMMENT ON COLUMN annals_store.history_segment.blocks IS 'How many blocks it has.';
COMMENT ON COLUMN annals_store.history_segment.pages IS 'How many rows of history_posting it has.';
COMMENT ON COLUMN annals_store.history_segment.checksum IS 'XXH3 of the row.';
COMMENT ON COLUMN annals_store.history_segment.lineages IS 'Packed: the lineage of each block.';

COMMENT ON TABLE annals_store.history_commit IS 'Every commit indexed since the last build.';
COMMENT ON COLUMN annals_store.history_commit.generation IS
	'The build that the row belongs to: history_generation.id.';
COMMENT ON COLUMN annals_store.history_commit.id IS 'From 1; greater than its parents'' ids.';
COMMENT ON COLUMN annals_store.history_commit.committed_at IS 'The commit time.';
COMMENT ON COLUMN annals_store.history_commit.authored_at IS 'The author time.';
COMMENT ON COLUMN annals_store.history_commit.author_name IS 'The author, without an address.';
COMMENT ON COLUMN annals_store.history_commit.committer_name IS
	'The committer, without an address.';
COMMENT ON COLUMN annals_store.history_commit.subject IS
	'The message''s first paragraph, on one line.';
COMMENT ON COLUMN annals_store.history_commit.message IS 'The whole message, as git has it.';
COMMENT ON COLUMN annals_store.history_commit.trailers IS
	'The known trailers, such as Reviewed-by, each with an array of values.';
COMMENT ON COLUMN annals_store.history_commit.patch_id IS
	'A hash of the changes, blind to white space, position, context and file order.';
COMMENT ON COLUMN annals_store.history_commit.is_reformat IS
	'Whether it does little but reindent or rewrap.';
COMMENT ON COLUMN annals_store.history_commit.sha IS 'The full SHA.';
COMMENT ON COLUMN annals_store.history_commit.files IS 'How many files it changed; 0 for a merge.';
COMMENT ON COLUMN annals_store.history_commit.added IS 'Lines added; 0 for a merge.';
COMMENT ON COLUMN annals_store.history_commit.removed IS 'Lines removed; 0 for a merge.';
COMMENT ON COLUMN annals_store.history_commit.parents IS 'Its parents'' ids, in order.';
COMMENT ON COLUMN annals_store.history_commit.branch IS
	'The first ref that reaches it; NULL once none does.';

COMMENT ON TABLE annals_store.history_graph IS 'The commit graph, packed for loading whole.';
COMMENT ON COLUMN annals_store.history_graph.generation IS
	'The build that the row belongs to: history_generation.id.';
COMMENT ON COLUMN annals_store.history_graph.first_commit IS 'The first commit of this row.';
COMMENT ON COLUMN annals_store.history_graph.checksum IS 'XXH3 of the row.';
COMMENT ON COLUMN annals_store.history_graph.commits IS
	'Packed: SHA, time and parents of consecutive commits.';

COMMENT ON TABLE annals_store.history_backpatch IS
	'Commits that make the same change on several branches.';
COMMENT ON COLUMN annals_store.history_backpatch.generation IS
	'The build that the row belongs to: history_generation.id.';
COMMENT ON COLUMN annals_store.history_backpatch.commit IS 'A member of a group.';
COMMENT ON COLUMN annals_store.history_backpatch.head IS
	'The group''s commit on the main branch, else its earliest.';

COMMENT ON TABLE annals_store.history_path IS 'Every path that a file has had.';
COMMENT ON COLUMN annals_store.history_path.generation IS
	'The build that the row belongs to: history_generation.id.';
COMMENT ON COLUMN annals_store.history_path.id IS 'From 1.';
COMMENT ON COLUMN annals_store.history_path.name IS 'The exact bytes.';

COMMENT ON TABLE annals_store.history_change IS
	'The files of each commit that is no merge, as git show pairs them.';
COMMENT ON COLUMN annals_store.history_change.generation IS
	'The build that the row belongs to: history_generation.id.';
COMMENT ON COLUMN annals_store.history_change.commit IS 'The commit.';
COMMENT ON COLUMN annals_store.history_change.path IS
	'The file''s path afterwards, or the path deleted.';
COMMENT ON COLUMN annals_store.history_change.old_path IS
	'Its path before; the same unless it was renamed.';
COMMENT ON COLUMN annals_store.history_change.version IS 'The version afterwards; 0 if deleted.';
COMMENT ON COLUMN annals_store.history_change.old_version IS 'The version before; 0 if added.';
COMMENT ON COLUMN annals_store.history_change.added IS 'Lines added.';
COMMENT ON COLUMN annals_store.history_change.removed IS 'Lines removed.';
COMMENT ON COLUMN annals_store.history_change.is_binary IS 'Whether either side is binary.';
COMMENT ON COLUMN annals_store.history_change.irregular IS
	'0 if the tags and removals are the diff that git shows; 1 if git shows other lines; 2 if it pairs other files.';

COMMENT ON TABLE annals_store.history_tree IS
	'The files of each commit, as changes to those of an ancestor.';
COMMENT ON COLUMN annals_store.history_tree.generation IS
	'The build that the row belongs to: history_generation.id.';
COMMENT ON COLUMN annals_store.history_tree.commit IS 'The commit.';
COMMENT ON COLUMN annals_store.history_tree.base IS 'The ancestor; 0 for the empty tree.';
COMMENT ON COLUMN annals_store.history_tree.checksum IS 'XXH3 of the row.';
COMMENT ON COLUMN annals_store.history_tree.entries IS
	'Packed: path, version and lineage of each file that differs.';

COMMENT ON TABLE annals_store.history_version IS 'One state of one file.';
COMMENT ON COLUMN annals_store.history_version.generation IS
	'The build that the row belongs to: history_generation.id.';
COMMENT ON COLUMN annals_store.history_version.id IS 'From 1; greater than its base''s id.';
COMMENT ON COLUMN annals_store.history_version.checksum IS 'XXH3 of the row, but for its lineage.';
COMMENT ON COLUMN annals_store.history_version.size IS 'In bytes.';
COMMENT ON COLUMN annals_store.history_version.lineage IS
	'The file, followed through renames and merges.';
COMMENT ON COLUMN annals_store.history_version.commit IS 'The commit that made it.';
COMMENT ON COLUMN annals_store.history_version.path IS 'Its path in that commit.';
COMMENT ON COLUMN annals_store.history_version.mode IS 'git''s file mode.';
COMMENT ON COLUMN annals_store.history_version.lines IS
	'How many lines it has; 0 unless it is text.';
COMMENT ON COLUMN annals_store.history_version.base IS
	'The version that its pieces copy from, or 0.';
COMMENT ON COLUMN annals_store.history_version.content IS
	'0 text, 1 binary, 2 missing from the clone. Only text is stored.';
COMMENT ON COLUMN annals_store.history_version.final_newline IS
	'Whether its last line ends with a newline.';
COMMENT ON COLUMN annals_store.history_version.blob IS 'git''s object id.';
COMMENT ON COLUMN annals_store.history_version.pieces IS
	'Packed: its lines, as ranges of the base and runs of blocks.';

COMMENT ON TABLE annals_store.history_block IS
	'Lines of one lineage, in the order in which commits added them.';
COMMENT ON COLUMN annals_store.history_block.generation IS
	'The build that the row belongs to: history_generation.id.';
COMMENT ON COLUMN annals_store.history_block.id IS 'From 1.';
COMMENT ON COLUMN annals_store.history_block.checksum IS
	'XXH3 of the id, the tags and the content.';
COMMENT ON COLUMN annals_store.history_block.tags IS
	'Packed: the commit, path and line number at which each line was added.';
COMMENT ON COLUMN annals_store.history_block.content IS 'The lines, each ending with a newline.';

COMMENT ON TABLE annals_store.history_removal IS
	'The commits, merges aside, that removed lines of a block.';
COMMENT ON COLUMN annals_store.history_removal.generation IS
	'The build that the row belongs to: history_generation.id.';
COMMENT ON COLUMN annals_store.history_removal.block IS 'The block.';
COMMENT ON COLUMN annals_store.history_removal.sync IS 'The sync that brought these commits.';
COMMENT ON COLUMN annals_store.history_removal.checksum IS 'XXH3 of the row.';
COMMENT ON COLUMN annals_store.history_removal.removals IS
	'Packed: commit, path and range of lines.';

COMMENT ON TABLE annals_store.history_posting IS 'The trigram index of the blocks.';
COMMENT ON COLUMN annals_store.history_posting.generation IS
	'The build that the row belongs to: history_generation.id.';
COMMENT ON COLUMN annals_store.history_posting.segment IS 'history_segment.first_block.';
COMMENT ON COLUMN annals_store.history_posting.page IS 'From 0; a hash of the trigram picks it.';
COMMENT ON COLUMN annals_store.history_posting.checksum IS 'XXH3 of the row.';
COMMENT ON COLUMN annals_store.history_posting.lists IS 'Packed: trigrams, each with its blocks.';

COMMENT ON VIEW annals_private.history_partitioned IS
	'The tables that have a partition for each generation.';
COMMENT ON COLUMN annals_private.history_partitioned.name IS 'The table''s name in annals_store.';

COMMENT ON VIEW annals.code_commits IS 'Every commit that a branch or tag reaches.';
COMMENT ON COLUMN annals.code_commits.addr IS
	'An opaque key for joins. A rebuild changes it: keep the SHA.';
COMMENT ON COLUMN annals.code_commits.committed_at IS 'The commit time.';
COMMENT ON COLUMN annals.code_commits.authored_at IS 'The author time.';
COMMENT ON COLUMN annals.code_commits.author_name IS 'The author, without an address.';
COMMENT ON COLUMN annals.code_commits.committer_name IS 'The committer, without an address.';
COMMENT ON COLUMN annals.code_commits.subject IS 'The message''s first paragraph, on one line.';
COMMENT ON COLUMN annals.code_commits.message IS 'The whole message, as git has it.';
COMMENT ON COLUMN annals.code_commits.trailers IS
	'The known trailers, such as Reviewed-by, each with an array of values.';
COMMENT ON COLUMN annals.code_commits.patch_id IS
	'A hash of the changes, blind to white space, position, context and file order.';
COMMENT ON COLUMN annals.code_commits.is_reformat IS
	'Whether it does little but reindent or rewrap.';
COMMENT ON COLUMN annals.code_commits.sha IS 'The full SHA.';
COMMENT ON COLUMN annals.code_commits.branch IS
	'The main branch if that reaches it, else the first other branch or tag that does.';
COMMENT ON COLUMN annals.code_commits.parents IS 'The addr of each parent, in order.';
COMMENT ON COLUMN annals.code_commits.backpatch IS
	'The addr of the commit that heads its back-patch group, if it is in one.';

COMMENT ON VIEW annals.code_refs IS 'Branches and tags.';
COMMENT ON COLUMN annals.code_refs.kind IS 'branch or tag.';
COMMENT ON COLUMN annals.code_refs.name IS 'The short name, as master.';
COMMENT ON COLUMN annals.code_refs.version IS
	'The release or release line that it stands for, as 9.6.24 or 9.6; NULL for a beta.';
COMMENT ON COLUMN annals.code_refs.addr IS 'Its commit: code_commits.addr.';
COMMENT ON COLUMN annals.code_refs.sha IS 'That commit''s SHA.';

COMMENT ON VIEW annals.code_history IS
	'The indexed repository: one row, or none before the first build.';
COMMENT ON COLUMN annals.code_history.repo IS 'The repository''s short name.';
COMMENT ON COLUMN annals.code_history.url IS 'Where it is fetched from, without credentials.';
COMMENT ON COLUMN annals.code_history.paths IS
	'The folders that were kept; empty for the whole tree.';
COMMENT ON COLUMN annals.code_history.profile IS 'The project profile in use.';
COMMENT ON COLUMN annals.code_history.default_branch IS
	'The branch that is read when no revision is named.';
COMMENT ON COLUMN annals.code_history.commits IS 'How many commits a ref reaches.';
COMMENT ON COLUMN annals.code_history.built_at IS 'When it was built.';
COMMENT ON COLUMN annals.code_history.synced_at IS
	'When it was last compared with the repository.';
COMMENT ON COLUMN annals.code_history.master IS 'The branch of development.';
COMMENT ON COLUMN annals.code_history.head IS 'The SHA at the head of that branch.';

COMMENT ON FUNCTION annals_private.history_add_partitions IS
	'Creates the partitions of a new generation.';
COMMENT ON FUNCTION annals_private.history_bytes IS
	'The size of a generation''s partitions, with their indexes.';
COMMENT ON FUNCTION annals_private.history_drop_retired IS
	'Drops the retired generations, once no reader can see them.';
COMMENT ON FUNCTION annals_store.unpack IS 'The unsigned numbers of a packed column.';
COMMENT ON FUNCTION annals_store.unfold IS 'A packed number, read as signed.';
COMMENT ON FUNCTION annals_store.as_text IS
	'Bytes as text, with U+FFFD for each NUL or byte that is not UTF-8.';
COMMENT ON FUNCTION annals_store.live_generation IS 'The generation that readers see.';
COMMENT ON FUNCTION annals_store.history_damaged IS
	'Raises the error for a row that is missing or wrong.';
COMMENT ON FUNCTION annals_store.history_tree_at IS
	'The path and version of each file of a commit.';
COMMENT ON FUNCTION annals_store.history_instances IS
	'For each line of a version, its block times 65536 plus its place there.';
COMMENT ON FUNCTION annals_store.history_line_commits IS
	'For each line of a block, the commit that added it.';
COMMENT ON FUNCTION annals_store.history_lines IS
	'The lines of a version, each with the commit that added it.';
COMMENT ON FUNCTION annals_store.history_named IS
	'The commit that a ref, version number or SHA names.';
COMMENT ON FUNCTION annals.code_addr IS
	'The code_commits.addr of a revision, spelt as the tools take it. NULL is the default revision.';
COMMENT ON FUNCTION annals.code_files_at IS
	'The files of a revision. kind is file, symlink or submodule.';
COMMENT ON FUNCTION annals.code_lines_at IS
	'The lines of a revision''s text files whose paths begin with path_prefix. sha is the commit that git blame gives the line.';
