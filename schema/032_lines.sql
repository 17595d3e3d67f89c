-- Files, lines and patches as rows. Everything that decodes a packed column now
-- checks the row's checksum first.

-- XXH3, as xxHash specifies it: PostgreSQL has no function for it. A bigint holds
-- the 64 bits, and sums and products, which would overflow one, are numeric.

CREATE FUNCTION annals_store.u64(bits bigint) RETURNS numeric
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (bits # (1::bigint << 63)) + 9223372036854775808;

CREATE FUNCTION annals_store.u64_wrap(number numeric) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ((number % 18446744073709551616 + 27670116110564327424)
	% 18446744073709551616 - 9223372036854775808)::bigint;

CREATE FUNCTION annals_store.u64_right(bits bigint, places int) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (bits >> places) & ~(-1::bigint << (64 - places));

CREATE FUNCTION annals_store.u32_at(bytes bytea, start int) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN get_byte(bytes, start) + get_byte(bytes, start + 1) * 256
       + get_byte(bytes, start + 2) * 65536 + get_byte(bytes, start + 3) * 16777216::bigint;

CREATE FUNCTION annals_store.u64_at(bytes bytea, start int) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN annals_store.u32_at(bytes, start) | (annals_store.u32_at(bytes, start + 4) << 32);
END $$;

CREATE FUNCTION annals_store.xxh3_key(start int, seed numeric DEFAULT 0) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
	secret CONSTANT bytea := '\x
		b8fe6c3923a44bbe7c01812cf721ad1cded46de9839097db7240a4a4b7b3671f
		cb79e64eccc0e578825ad07dccff7221b8084674f743248ee03590e6813a264c
		3c2852bb91c300cb88d0658b1b532ea371644897a20df94e3819ef46a9deacd8
		a8fa763fe39c343ff9dcbbc7c70b4f1d8a51e04bcdb45931c89f7ec9d9787364
		eac5ac8334d3ebc3c581a0fffa1363eb170ddd51b7f0da49d316552629d4689e
		2b16be587d47a1fc8ff8b8d17ad031ce45cb3a8f95160428afd7fbcabb4b407e';
BEGIN
	RETURN annals_store.u64_wrap(annals_store.u64_at(secret, start) + seed);
END $$;

CREATE FUNCTION annals_store.xxh3_fold(a bigint, b bigint) RETURNS numeric
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
	product numeric := annals_store.u64(a) * annals_store.u64(b);
BEGIN
	RETURN annals_store.u64_wrap(product)
	       # annals_store.u64_wrap(div(product, 18446744073709551616));
END $$;

CREATE FUNCTION annals_store.xxh3_step(number numeric, places int, factor numeric DEFAULT 1)
RETURNS bigint LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
	bits bigint := annals_store.u64_wrap(number);
BEGIN
	RETURN annals_store.u64_wrap((bits # annals_store.u64_right(bits, places)) * factor);
END $$;

CREATE FUNCTION annals_store.xxh3_avalanche(number numeric) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN annals_store.xxh3_step(annals_store.xxh3_step(number, 37, 1609587791953885689), 32);

CREATE FUNCTION annals_store.xxh3_mix(bytes bytea, start int, key int, seed numeric)
RETURNS numeric LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN annals_store.xxh3_fold(
	annals_store.u64_at(bytes, start) # annals_store.xxh3_key(key, seed),
	annals_store.u64_at(bytes, start + 8) # annals_store.xxh3_key(key + 8, -seed));

CREATE FUNCTION annals_store.xxh3_short(bytes bytea, seed bigint) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = annals_store AS $$
DECLARE
	size int := length(bytes);
	low bigint;
	high bigint;
BEGIN
	IF size > 8 THEN
		low := u64_at(bytes, 0) # u64_wrap(u64(xxh3_key(24) # xxh3_key(32)) + seed);
		high := u64_at(bytes, size - 8) # u64_wrap(u64(xxh3_key(40) # xxh3_key(48)) - seed);
		RETURN xxh3_avalanche(xxh3_fold(low, high) + u64_at(int8send(low), 0) + high + size);
	ELSIF size > 3 THEN
		seed := seed # (u32_at(int8send(seed), 4) << 32);
		low := (u32_at(bytes, size - 4) | (u32_at(bytes, 0) << 32))
		       # u64_wrap(u64(xxh3_key(8) # xxh3_key(16)) - seed);
		low := low # (low << 49) # u64_right(low, 15) # (low << 24) # u64_right(low, 40);
		low := u64_wrap(low * 11507291218515648293);
		RETURN xxh3_step((low # (u64_right(low, 35) + size)) * 11507291218515648293, 28);
	ELSIF size > 0 THEN
		low := (get_byte(bytes, size - 1) + size * 256 + get_byte(bytes, 0) * 65536
			+ get_byte(bytes, size / 2) * 16777216::bigint)
		       # u64_wrap(u64((xxh3_key(0) # xxh3_key(4)) & 4294967295) + seed);
	ELSE
		low := seed # xxh3_key(56) # xxh3_key(64);
	END IF;
	RETURN xxh3_step(xxh3_step(xxh3_step(low, 33, 14029467366897019727),
				   29, 1609587929392839161), 32);
END $$;

-- Eight lanes each sum a word of every stripe of 64 bytes, and are scrambled
-- after every 16 stripes. The last stripe ends with the input.
CREATE FUNCTION annals_store.xxh3_long(bytes bytea, seed numeric) RETURNS numeric
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
SET search_path = annals_store SET plan_cache_mode = force_generic_plan AS $$
DECLARE
	lanes numeric[] := '[0:7]={3266489917, 11400714785074694791, 14029467366897019727,
		1609587929392839161, 9650029242287828579, 2246822519, 2870177450012600261, 2654435761}';
	last_word int := (length(bytes) - 1) / 64 * 8;
	stripes bytea := substr(bytes, 1, last_word * 8) || substr(bytes, length(bytes) - 63);
	secret bytea := '';
	keys bigint[];
	sums record;
	total numeric := 0;
BEGIN
	FOR i IN 0 .. 23 LOOP
		keys[i] := xxh3_key(i * 8, CASE i % 2 WHEN 0 THEN seed ELSE -seed END);
		secret := secret || int8send(u64_at(int8send(keys[i]), 0));
	END LOOP;
	FOR lane IN 0 .. 7 LOOP
		keys[24 + lane] := u64_at(secret, 121 + lane * 8);
	END LOOP;

	-- The product of a word's halves fits a bigint if one is lowered by 2^31.
	FOR sums IN
		SELECT i >> 7 AS round, i & 7 AS lane, sum(word) AS words,
		       sum((((word # key) & 4294967295) - 2147483648) * u64_right(word # key, 32))
		       + sum(u64_right(word # key, 32)) * 2147483648 AS products
		  FROM (SELECT i, u32_at(stripes, i * 8) | (u32_at(stripes, i * 8 + 4) << 32) AS word,
			       keys[(i & 7) + CASE WHEN i < last_word THEN i >> 3 & 15 ELSE 24 END] AS key
			  FROM (SELECT generate_series(0, last_word + 7)) series(i) OFFSET 0) words
		 GROUP BY 1, 2 ORDER BY 1, 2
	LOOP
		lanes[sums.lane] := lanes[sums.lane] + sums.products;
		lanes[sums.lane # 1] := lanes[sums.lane # 1] + sums.words;
		CONTINUE WHEN sums.lane < 7 OR sums.round = last_word >> 7;
		FOR lane IN 0 .. 7 LOOP
			lanes[lane] := (xxh3_step(lanes[lane], 47) # keys[16 + lane]) * 2654435761::numeric;
		END LOOP;
	END LOOP;

	FOR lane IN 0 .. 6 BY 2 LOOP
		total := total + xxh3_fold(u64_wrap(lanes[lane]) # u64_at(secret, 11 + lane * 8),
					   u64_wrap(lanes[lane + 1]) # u64_at(secret, 19 + lane * 8));
	END LOOP;
	RETURN total;
END $$;

CREATE FUNCTION annals_store.row_checksum(packed bytea, VARIADIC numbers bigint[])
RETURNS bigint LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = annals_store AS $$
DECLARE
	bytes bytea := packed || '';	-- decompressed once, not for each byte
	size int := length(bytes);
	total numeric := size * 11400714785074694791;
	seed bigint := 0;
	number bigint;
BEGIN
	FOREACH number IN ARRAY numbers LOOP
		seed := u64_wrap(seed * 11400714819323198485 + number);
	END LOOP;
	IF size <= 16 THEN
		RETURN xxh3_short(bytes, seed);
	ELSIF size <= 128 THEN
		FOR i IN 0 .. (size - 1) / 32 LOOP
			total := total + xxh3_mix(bytes, i * 16, i * 32, seed)
				 + xxh3_mix(bytes, size - 16 - i * 16, i * 32 + 16, seed);
		END LOOP;
	ELSIF size <= 240 THEN
		FOR i IN 0 .. 7 LOOP
			total := total + xxh3_mix(bytes, i * 16, i * 16, seed);
		END LOOP;
		total := xxh3_avalanche(total) + xxh3_mix(bytes, size - 16, 119, seed);
		FOR i IN 8 .. size / 16 - 1 LOOP
			total := total + xxh3_mix(bytes, i * 16, i * 16 - 125, seed);
		END LOOP;
	ELSE
		total := total + xxh3_long(bytes, seed);
	END IF;
	RETURN xxh3_avalanche(total);
END $$;

-- Decoding.

-- PostgreSQL cannot cancel a regular expression while it runs over one long
-- match, so it gets a little of the text at a time.
CREATE OR REPLACE FUNCTION annals_store.as_text(bytes bytea) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
	half int := length(bytes) / 2;
BEGIN
	RETURN convert_from(bytes, 'UTF8');
EXCEPTION WHEN character_not_in_repertoire THEN
	IF half > 32768 THEN
		-- A character has at most three bytes after its first.
		FOR i IN 1 .. 3 LOOP
			EXIT WHEN get_byte(bytes, half) >> 6 <> 2;
			half := half + 1;
		END LOOP;
		RETURN annals_store.as_text(substr(bytes, 1, half))
		       || annals_store.as_text(substr(bytes, half + 1));
	END IF;
	-- In hexadecimal, match runs of valid characters, or else one byte.
	RETURN (SELECT convert_from(decode(string_agg(
			       coalesce(part[1], 'efbfbd'), '' ORDER BY n), 'hex'), 'UTF8')
		  FROM regexp_matches(encode(bytes, 'hex'),
			       '((?:0[1-9a-f]|[1-7].|(?:c[2-9a-f]|d.'
			       '|e0[ab].|ed[89].|e[1-9a-cef][89ab].'
			       '|(?:f0[9ab].|f[1-3][89ab].|f48.)[89ab].)[89ab].)+)|..',
			       'g') WITH ORDINALITY AS m(part, n));
END $$;

CREATE FUNCTION annals_store.history_check(thing text, id int, checksum bigint,
					   packed bytea, VARIADIC numbers bigint[])
RETURNS bytea LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
	IF (annals_store.row_checksum(packed, VARIADIC numbers) = checksum) IS NOT TRUE THEN
		PERFORM annals_store.history_damaged(thing, id);
	END IF;
	RETURN packed;
END $$;

CREATE FUNCTION annals_store.history_version_at(version int)
RETURNS annals_store.history_version LANGUAGE plpgsql STABLE PARALLEL SAFE COST 10000 AS $$
DECLARE
	v annals_store.history_version;
BEGIN
	SELECT * INTO v FROM annals_store.history_version
	 WHERE generation = (SELECT annals_store.live_generation()) AND id = version;
	PERFORM annals_store.history_check('file version', version, v.checksum, v.pieces,
		v.base, v.commit, v.path, v.mode, v.size, v.lines, v.content,
		v.final_newline::int, annals_store.row_checksum(v.blob, v.id));
	RETURN v;
END $$;

CREATE OR REPLACE FUNCTION annals_store.history_tree_at(tip int)
RETURNS TABLE (path int, version int) LANGUAGE sql STABLE STRICT AS $$
	WITH RECURSIVE chain AS (
		SELECT * FROM annals_store.history_tree
		 WHERE generation = annals_store.live_generation() AND commit = tip
		UNION ALL
		SELECT t.* FROM chain JOIN annals_store.history_tree t ON t.commit = chain.base
		 WHERE t.generation = annals_store.live_generation()
		   AND chain.base < chain.commit
	), entry AS (
		SELECT commit, n, number AS version,
		       sum(number) FILTER (WHERE n % 3 = 1)
			       OVER (PARTITION BY commit ORDER BY n) AS path
		  FROM chain, unnest(annals_store.unpack(annals_store.history_check(
				'tree of commit', commit, checksum, entries, commit, base)))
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

CREATE FUNCTION annals_store.history_pieces(pieces bytea)
RETURNS TABLE (block int, start int, lines int) LANGUAGE plpgsql IMMUTABLE STRICT ROWS 10 AS $$
DECLARE
	numbers bigint[] := annals_store.unpack(pieces);
	i int := 1;
	last_block int := 0;
	taken int := 0;
BEGIN
	WHILE i < cardinality(numbers) LOOP
		lines := numbers[i] / 2;
		IF numbers[i] % 2 = 1 THEN
			block := NULL;
			start := taken + numbers[i + 1];
			taken := start + lines;
			i := i + 2;
		ELSE
			last_block := last_block + annals_store.unfold(numbers[i + 1]);
			block := last_block;
			start := numbers[i + 2];
			i := i + 3;
		END IF;
		RETURN NEXT;
	END LOOP;
END $$;

CREATE OR REPLACE FUNCTION annals_store.history_instances(version int) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
	v annals_store.history_version := annals_store.history_version_at(version);
	base_lines bigint[];
	result bigint[] := '{}';
	piece record;
BEGIN
	IF v.base <> 0 THEN
		base_lines := annals_store.history_instances(v.base);
	END IF;
	FOR piece IN SELECT * FROM annals_store.history_pieces(v.pieces) LOOP
		IF piece.block IS NULL THEN
			result := result || base_lines[piece.start + 1 : piece.start + piece.lines];
			CONTINUE;
		END IF;
		FOR place IN piece.start .. piece.start + piece.lines - 1 LOOP
			result := result || ((piece.block::bigint << 16) + place);
		END LOOP;
	END LOOP;
	RETURN result;
END $$;

DROP FUNCTION annals_store.history_line_commits, annals_store.history_lines;

CREATE FUNCTION annals_store.history_runs(packed bytea)
RETURNS TABLE (commit int, path int, line int) LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
	numbers bigint[] := annals_store.unpack(packed);
BEGIN
	FOR i IN 1 .. cardinality(numbers) BY 4 LOOP
		commit := coalesce(commit, 0) + annals_store.unfold(numbers[i + 1]);
		path := coalesce(path, 0) + annals_store.unfold(numbers[i + 2]);
		FOR n IN numbers[i + 3] .. numbers[i + 3] + numbers[i] - 1 LOOP
			line := n;
			RETURN NEXT;
		END LOOP;
	END LOOP;
END $$;

CREATE FUNCTION annals_store.history_block_lines(block int)
RETURNS TABLE (instance bigint, line text, commit int, path int, line_no int)
LANGUAGE plpgsql STABLE AS $$
DECLARE
	b annals_store.history_block;
BEGIN
	SELECT * INTO b FROM annals_store.history_block
	 WHERE generation = (SELECT annals_store.live_generation()) AND id = block;
	b.content := annals_store.history_check('block', block, b.checksum, b.content,
						annals_store.row_checksum(b.tags, block));
	RETURN QUERY
	SELECT (block::bigint << 16) + l.n - 1, l.line, l.commit, l.path, l.index + 1
	  FROM ROWS FROM (string_to_table(annals_store.as_text(b.content), E'\n'),
			  annals_store.history_runs(b.tags))
	       WITH ORDINALITY AS l(line, commit, path, index, n)
	 WHERE l.commit IS NOT NULL;
END $$;

CREATE FUNCTION annals_store.history_sha(commit int) RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN (SELECT sha FROM annals_store.history_commit
	 WHERE generation = (SELECT id FROM annals_store.history_generation WHERE state = 'live')
	   AND id = commit AND branch IS NOT NULL);

CREATE FUNCTION annals_store.history_added(of_lineage int, at_path int)
RETURNS TABLE (instance bigint, line text, commit int, sha text, line_no int, removed int[])
LANGUAGE plpgsql STABLE COST 1000000 AS $$
DECLARE
	live int := annals_store.live_generation();
	wanted int;
BEGIN
	FOR wanted IN
		SELECT DISTINCT block
		  FROM annals_store.history_version v,
		       annals_store.history_pieces((annals_store.history_version_at(v.id)).pieces)
		 WHERE v.generation = live AND v.lineage = of_lineage AND v.path = at_path
		   AND block IS NOT NULL
	LOOP
		RETURN QUERY
		WITH removal AS MATERIALIZED (
			SELECT (wanted::bigint << 16) + r.line AS instance,
			       array_agg(r.commit ORDER BY r.commit) AS commits
			  FROM annals_store.history_removal, annals_store.history_runs(
				annals_store.history_check('removals of block', block, checksum,
							   removals, block, sync)) r
			 WHERE generation = live AND block = wanted
			   AND annals_store.history_sha(r.commit) IS NOT NULL
			 GROUP BY r.line
		)
		SELECT l.instance, l.line, l.commit, s, l.line_no, coalesce(removal.commits, '{}')
		  FROM annals_store.history_block_lines(wanted) l LEFT JOIN removal USING (instance),
		       annals_store.history_sha(l.commit) s
		 WHERE l.path = at_path AND s IS NOT NULL;
	END LOOP;
END $$;

-- Versions are found by lineage and by path. Syncs now keep the lineage current
-- when a merge joins two.

CREATE INDEX ON annals_store.history_version (lineage);
CREATE INDEX ON annals_store.history_version (path);
CREATE INDEX ON annals_store.history_change (version) WHERE old_path <> path OR old_version = 0;

CREATE FUNCTION annals_private.history_apply_joins(build bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
	LOOP
		UPDATE annals_store.history_version v SET lineage = j.joined_to
		  FROM annals_store.history_lineage_join j
		 WHERE j.generation = build AND v.generation = build
		   AND v.lineage = j.lineage AND j.joined_to < j.lineage;
		EXIT WHEN NOT FOUND;
	END LOOP;
END $$;

SELECT annals_private.history_apply_joins(id) FROM annals_store.history_generation;

-- What SQL callers see.

CREATE OR REPLACE FUNCTION annals.code_files_at(rev text DEFAULT NULL)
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
		 ON p.generation = (SELECT annals_store.live_generation()) AND p.id = t.path,
	       annals_store.history_version_at(t.version) v
	 ORDER BY p.name
$$;

CREATE FUNCTION annals.code_version_lines(version int)
RETURNS TABLE (line_no int, line text, lo int, instance bigint)
LANGUAGE plpgsql STABLE STRICT COST 100000 AS $$
DECLARE
	instances bigint[] := annals_store.history_instances(version);
BEGIN
	RETURN QUERY
	SELECT u.n::int, l.line, l.commit, l.instance
	  FROM (SELECT DISTINCT (unnest(instances) >> 16)::int) b(block)
	 CROSS JOIN annals_store.history_block_lines(b.block) l
	  JOIN unnest(instances) WITH ORDINALITY AS u(instance, n) USING (instance)
	 ORDER BY u.n;
END $$;

CREATE OR REPLACE FUNCTION annals.code_lines_at(rev text DEFAULT NULL, path_prefix text DEFAULT '')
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
		 WHERE generation = (SELECT annals_store.live_generation()) AND id = l.lo)
	  FROM file, annals.code_version_lines(file.version) l
$$;

-- These views join at most three relations, and use subqueries for the rest. Past
-- eight in a statement, the planner no longer takes a condition on one view to
-- another, and would decode the whole history.

-- A rename alone makes no version, so those come from the changes. Neither arm
-- of the union has a WHERE, which would keep joins from using their indexes.
CREATE VIEW annals.code_file_versions AS
SELECT v.id, v.lineage, f.path, placed.commit AS lo,
       annals_store.history_sha(placed.commit) AS sha,
       encode((annals_store.history_version_at(v.id)).blob, 'hex') AS blob_sha,
       (annals_store.history_version_at(v.id)).size,
       (annals_store.history_version_at(v.id)).lines AS line_count,
       (annals_store.history_version_at(v.id)).content = 1 AS is_binary,
       (annals_store.history_version_at(v.id)).final_newline, f.subsystem
  FROM (SELECT generation, id, commit, path, true, true FROM annals_store.history_version
	UNION ALL
	SELECT generation, version, commit, path, false, old_path <> path OR old_version = 0
	  FROM annals_store.history_change) placed(generation, version, commit, path, is_new, counts)
  JOIN annals_store.history_version v ON v.generation = placed.generation AND v.id = placed.version
  JOIN annals_store.history_file f ON f.generation = placed.generation AND f.id = placed.path
 WHERE placed.generation = (SELECT annals_store.live_generation())
   AND placed.counts AND (placed.is_new OR placed.commit <> v.commit)
   AND annals_store.history_sha(placed.commit) IS NOT NULL;

CREATE VIEW annals.code_lineages AS
SELECT v.lineage AS id, f.path AS first_path, v.commit AS born,
       ARRAY(SELECT path FROM annals.code_file_versions WHERE lineage = v.lineage
	      GROUP BY path ORDER BY min(lo), path) AS paths
  FROM annals_store.history_version v
  JOIN annals_store.history_file f ON f.generation = v.generation AND f.id = v.path
 WHERE v.generation = (SELECT annals_store.live_generation())
   AND annals_store.history_sha(v.commit) IS NOT NULL
   AND NOT EXISTS (
	SELECT FROM annals_store.history_version earlier
	 WHERE earlier.generation = v.generation AND earlier.lineage = v.lineage
	   AND earlier.id < v.id AND annals_store.history_sha(earlier.commit) IS NOT NULL OFFSET 0);

-- The first version of a lineage at each path stands for all of them, so that a
-- condition on either is met before any block is read.
CREATE VIEW annals.code_line_instances AS
SELECT l.instance AS id, v.lineage, f.path, l.line_no, l.commit AS lo, l.sha, l.removed, l.line
  FROM annals_store.history_version v
  JOIN annals_store.history_file f ON f.generation = v.generation AND f.id = v.path
 CROSS JOIN annals_store.history_added(v.lineage, v.path) l
 WHERE v.generation = (SELECT annals_store.live_generation())
   AND NOT EXISTS (
	SELECT FROM annals_store.history_version earlier
	 WHERE earlier.generation = v.generation AND earlier.lineage = v.lineage
	   AND earlier.path = v.path AND earlier.id < v.id OFFSET 0);

-- It knows fewer of the ways in which mail damages a diff than common/patch does.
CREATE FUNCTION annals_store.patch_lines(content text, paths text[])
RETURNS TABLE (line_no int, path text, kind text, line text)
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 10000 ROWS 200 AS $$
DECLARE
	side text;	-- "@" in a unified hunk; "-" or "+" in a side of a context diff's
	left_over int := 0;	-- of a unified hunk's old and new lines together
	counts text[];
	whole text;
	below text;
BEGIN
	FOR line_no, whole, below IN
		SELECT n, rtrim(l, E'\r'), lead(l, 1, '') OVER (ORDER BY n)
		  FROM string_to_table(left(content, length(content) - (right(content, 1) = E'\n')::int), E'\n')
		       WITH ORDINALITY AS u(l, n)
	LOOP
		kind := left(whole, 1);
		line := substr(whole, 2);
		IF side = '-' AND whole ~ '^(\*\*\*|---) \d+(,\d+)? (\*\*\*|---)' THEN
			side := CASE kind WHEN '*' THEN '-' ELSE '+' END;
			CONTINUE;
		ELSIF whole LIKE '--- %' AND below LIKE '+++ %'
		   OR whole LIKE '*** %' AND below LIKE '--- %'
		   OR whole LIKE '+++ %' AND path IS NULL THEN
			side := NULL;
			path := (SELECT p FROM unnest(paths) p WHERE strpos(whole || below, p) > 0
				  ORDER BY strpos(below, p) > 0 DESC, length(p) DESC LIMIT 1);
			CONTINUE;
		ELSIF whole LIKE '@@ -%' OR whole LIKE '***************%' THEN
			counts := regexp_match(whole, '^@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))?');
			left_over := coalesce(counts[1]::int, 1) + coalesce(counts[2]::int, 1);
			side := CASE kind WHEN '@' THEN '@' ELSE '-' END;
			kind := 'h';
			line := whole;
		ELSIF side IS NULL OR kind = '\' THEN
			CONTINUE;
		ELSIF side <> '@' AND kind IN (side, '!', ' ') THEN
			kind := CASE kind WHEN ' ' THEN ' ' ELSE side END;
			line := substr(whole, 3);
		ELSIF side <> '@' OR whole LIKE 'diff %' OR whole = '-- ' AND below ~ '^\d'
		   OR left_over <= 0 AND kind <> '+' AND whole !~ '^[- ]\t' THEN
			side := NULL;
			CONTINUE;
		ELSIF kind IN ('+', '-') THEN
			left_over := left_over - 1;
		ELSIF kind IN (' ', '', E'\t', E'\u00a0') THEN
			left_over := left_over - 2;
			line := CASE kind WHEN E'\t' THEN whole ELSE line END;
			kind := ' ';
		ELSE
			CONTINUE;	-- the tail of a line that a mailer wrapped
		END IF;
		RETURN NEXT;
	END LOOP;
END $$;

CREATE VIEW annals.patch_texts AS
SELECT (p.id::bigint << 32) + l.line_no AS id, p.id AS patch_id, l.line_no, l.path, l.kind, l.line
  FROM annals.patches p, annals_store.patch_lines(p.content, p.paths) l;

-- Comments.

COMMENT ON VIEW annals.code_lineages IS
	'Each file, followed through renames, branches and merges.';
COMMENT ON COLUMN annals.code_lineages.id IS 'Its key. A rebuild changes it.';
COMMENT ON COLUMN annals.code_lineages.first_path IS 'The path at which it was added.';
COMMENT ON COLUMN annals.code_lineages.born IS 'The commit that added it: code_commits.addr.';
COMMENT ON COLUMN annals.code_lineages.paths IS 'All the paths that it has had, oldest first.';

COMMENT ON VIEW annals.code_file_versions IS
	'Each state of each file, with the commit that gave it that content or that path. For the files of one revision, use code_files_at(rev): addr has no ranges, so there is no hi or alive.';
COMMENT ON COLUMN annals.code_file_versions.id IS
	'For code_version_lines(). A rename that changes nothing keeps it, and a rebuild changes it.';
COMMENT ON COLUMN annals.code_file_versions.lineage IS 'The file: code_lineages.id.';
COMMENT ON COLUMN annals.code_file_versions.path IS 'Its path in that commit.';
COMMENT ON COLUMN annals.code_file_versions.lo IS 'The commit: code_commits.addr.';
COMMENT ON COLUMN annals.code_file_versions.sha IS 'That commit''s SHA.';
COMMENT ON COLUMN annals.code_file_versions.blob_sha IS 'git''s id of the content.';
COMMENT ON COLUMN annals.code_file_versions.size IS 'In bytes.';
COMMENT ON COLUMN annals.code_file_versions.line_count IS
	'How many lines it has; 0 if it is binary.';
COMMENT ON COLUMN annals.code_file_versions.is_binary IS
	'Whether it is binary, and so has no lines.';
COMMENT ON COLUMN annals.code_file_versions.final_newline IS
	'Whether its last line ends with a newline.';
COMMENT ON COLUMN annals.code_file_versions.subsystem IS 'As in code_commit_files.';

COMMENT ON VIEW annals.code_line_instances IS
	'Each line that a commit added, with the commits that removed it. Always give a path or a lineage. For the lines of one revision, use code_lines_at(rev, path_prefix): addr has no ranges, so there is no hi or alive.';
COMMENT ON COLUMN annals.code_line_instances.id IS 'Its key. A rebuild changes it.';
COMMENT ON COLUMN annals.code_line_instances.lineage IS 'The file: code_lineages.id.';
COMMENT ON COLUMN annals.code_line_instances.path IS 'The file''s path when the line was added.';
COMMENT ON COLUMN annals.code_line_instances.line_no IS 'Its number then, from 1.';
COMMENT ON COLUMN annals.code_line_instances.lo IS 'The commit that added it: code_commits.addr.';
COMMENT ON COLUMN annals.code_line_instances.sha IS 'That commit''s SHA.';
COMMENT ON COLUMN annals.code_line_instances.removed IS
	'The addr of each commit that removed it, which can happen once on each branch. Merges are left out.';
COMMENT ON COLUMN annals.code_line_instances.line IS 'Its text.';

COMMENT ON VIEW annals.patch_texts IS
	'The lines of each patch''s hunks. Always give a patch_id, or join patches and choose some.';
COMMENT ON COLUMN annals.patch_texts.id IS 'Its key.';
COMMENT ON COLUMN annals.patch_texts.patch_id IS 'The patch: patches.id.';
COMMENT ON COLUMN annals.patch_texts.line_no IS 'Its number in patches.content, from 1.';
COMMENT ON COLUMN annals.patch_texts.path IS 'The one of patches.paths that the hunk changes.';
COMMENT ON COLUMN annals.patch_texts.kind IS
	'+ added, - removed, a space for context, h for a hunk''s first line.';
COMMENT ON COLUMN annals.patch_texts.line IS 'Its text, without the sign.';

COMMENT ON COLUMN annals_store.history_version.lineage IS
	'The file, followed through renames and merges. When a merge joins two, it becomes the lower id.';

COMMENT ON FUNCTION annals.code_version_lines IS
	'The lines of a code_file_versions.id, in order. lo is the addr of the commit that added a line, and instance its code_line_instances.id.';
COMMENT ON FUNCTION annals_private.history_apply_joins IS
	'Gives the versions of each joined lineage the id that it was joined to.';
COMMENT ON FUNCTION annals_store.u64 IS 'A bigint''s bits, read as unsigned.';
COMMENT ON FUNCTION annals_store.u64_wrap IS 'The lowest 64 bits of a number.';
COMMENT ON FUNCTION annals_store.u64_right IS 'A shift that brings in zeros.';
COMMENT ON FUNCTION annals_store.u32_at IS 'Four bytes, lowest first.';
COMMENT ON FUNCTION annals_store.u64_at IS 'Eight bytes, lowest first.';
COMMENT ON FUNCTION annals_store.xxh3_key IS 'A word of XXH3''s secret, plus the seed.';
COMMENT ON FUNCTION annals_store.xxh3_fold IS 'The two halves of a 128-bit product, combined.';
COMMENT ON FUNCTION annals_store.xxh3_step IS
	'Mixes a word''s high bits into its low ones, and multiplies.';
COMMENT ON FUNCTION annals_store.xxh3_avalanche IS 'XXH3''s last step.';
COMMENT ON FUNCTION annals_store.xxh3_mix IS 'What 16 bytes add to the hash of up to 240.';
COMMENT ON FUNCTION annals_store.xxh3_short IS 'The hash of up to 16 bytes.';
COMMENT ON FUNCTION annals_store.xxh3_long IS 'What more than 240 bytes add to their hash.';
COMMENT ON FUNCTION annals_store.row_checksum IS 'The same as in common/history/checksum.c.';
COMMENT ON FUNCTION annals_store.history_check IS
	'Returns a packed column, or fails if its checksum is wrong.';
COMMENT ON FUNCTION annals_store.history_version_at IS 'A version''s row, checked.';
COMMENT ON FUNCTION annals_store.history_pieces IS
	'The pieces of a version. Those without a block copy its base.';
COMMENT ON FUNCTION annals_store.history_runs IS 'Tags or removals, with a row for each line.';
COMMENT ON FUNCTION annals_store.history_block_lines IS
	'The lines of a block, checked, each with its tag.';
COMMENT ON FUNCTION annals_store.history_sha IS 'A commit''s SHA; NULL if no ref reaches it.';
COMMENT ON FUNCTION annals_store.history_added IS
	'The lines that were added to a lineage at one path.';
COMMENT ON FUNCTION annals_store.patch_lines IS
	'The lines of the hunks of unified and context diffs.';
