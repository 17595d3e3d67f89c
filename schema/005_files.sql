-- Paths as text, so that a condition on one decodes none of the others.

CREATE TABLE annals_store.history_file (
	generation int REFERENCES annals_store.history_generation ON DELETE CASCADE,
	id int,
	path text NOT NULL,
	subsystem text,
	PRIMARY KEY (generation, id)
);
CREATE INDEX ON annals_store.history_file USING hash (path);
CREATE INDEX ON annals_store.history_file USING hash (subsystem);

CREATE TABLE annals_store.history_subsystem (
	generation int REFERENCES annals_store.history_generation ON DELETE CASCADE,
	name text NOT NULL
);

CREATE FUNCTION annals_private.history_add_files(build bigint, patterns text[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
	known int := (SELECT coalesce(max(id), 0) FROM annals_store.history_file
		       WHERE generation = build);
BEGIN
	WITH new AS MATERIALIZED (
		SELECT id, path, rtrim(path, replace(path, '/', '')) AS folder
		  FROM annals_store.history_path, annals_store.as_text(name) path
		 WHERE generation = build AND id > known
	), folders AS MATERIALIZED (
		SELECT folder, (SELECT substring(folder FROM pattern)
				  FROM unnest(patterns) pattern
				 WHERE folder ~ pattern LIMIT 1) AS subsystem
		  FROM new GROUP BY folder
	), subsystems AS (
		INSERT INTO annals_store.history_subsystem
		SELECT build, subsystem FROM folders WHERE subsystem IS NOT NULL
		EXCEPT
		SELECT generation, name FROM annals_store.history_subsystem
	)
	INSERT INTO annals_store.history_file
	SELECT build, id, path, subsystem FROM new JOIN folders USING (folder);

	IF known = 0 THEN
		ANALYZE annals_store.history_file, annals_store.history_subsystem;
	END IF;
END $$;

CREATE VIEW annals.code_commit_files AS
SELECT f.commit AS addr, p.path, o.path AS old_path,
       CASE WHEN f.old_version = 0 THEN 'A' WHEN f.version = 0 THEN 'D'
	    WHEN f.old_path <> f.path THEN 'R' ELSE 'M' END AS status,
       f.added, f.removed, f.is_binary, p.subsystem
  FROM annals_store.history_change f
  JOIN annals_store.history_commit c ON c.generation = f.generation AND c.id = f.commit
  JOIN annals_store.history_file p ON p.generation = f.generation AND p.id = f.path
  LEFT JOIN annals_store.history_file o
	 ON o.generation = f.generation AND o.id = f.old_path AND f.old_path <> f.path
 WHERE f.generation = (SELECT annals_store.live_generation())
   AND c.branch IS NOT NULL;

COMMENT ON TABLE annals_store.history_file IS 'Each row of history_path, as text and with its subsystem.';
COMMENT ON COLUMN annals_store.history_file.generation IS
	'The build that the row belongs to: history_generation.id.';
COMMENT ON COLUMN annals_store.history_file.id IS 'The same as history_path.id.';
COMMENT ON COLUMN annals_store.history_file.path IS 'The path, with U+FFFD for each byte that is not UTF-8.';
COMMENT ON COLUMN annals_store.history_file.subsystem IS 'As in code_commit_files.';

COMMENT ON TABLE annals_store.history_subsystem IS 'The distinct subsystems of history_file.';
COMMENT ON COLUMN annals_store.history_subsystem.generation IS
	'The build that the row belongs to: history_generation.id.';
COMMENT ON COLUMN annals_store.history_subsystem.name IS 'Its name.';

COMMENT ON VIEW annals.code_commit_files IS
	'The files that each commit changed, as git log --numstat lists them: none for a merge.';
COMMENT ON COLUMN annals.code_commit_files.addr IS 'The commit: code_commits.addr.';
COMMENT ON COLUMN annals.code_commit_files.path IS 'The path afterwards, or the path deleted.';
COMMENT ON COLUMN annals.code_commit_files.old_path IS 'The path before a rename.';
COMMENT ON COLUMN annals.code_commit_files.status IS 'A added, D deleted, M modified, R renamed.';
COMMENT ON COLUMN annals.code_commit_files.added IS 'Lines added.';
COMMENT ON COLUMN annals.code_commit_files.removed IS 'Lines removed.';
COMMENT ON COLUMN annals.code_commit_files.is_binary IS 'Whether either side is binary.';
COMMENT ON COLUMN annals.code_commit_files.subsystem IS
	'The part of the project that the path is in, by the profile''s rule: as a rule its top folder. NULL at the root.';

COMMENT ON FUNCTION annals_private.history_add_files IS
	'Gives a generation''s new paths their rows in history_file. The first pattern that matches a folder names its subsystem.';
