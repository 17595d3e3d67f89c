COMMENT ON SCHEMA annals IS
	'A project''s history and mail, as tables, views and functions to query.';
COMMENT ON SCHEMA annals_store IS
	'The packed tables behind schema annals. Their formats may change.';
COMMENT ON SCHEMA annals_private IS
	'What the reader role must not see, such as raw mail and addresses.';

CREATE TABLE annals_store.migrations (
	version integer PRIMARY KEY,
	name text NOT NULL,
	applied_at timestamptz NOT NULL DEFAULT now()
);

COMMENT ON TABLE annals_store.migrations IS
	'The migrations that this database has had.';
COMMENT ON COLUMN annals_store.migrations.version IS
	'The number that the file''s name begins with.';
COMMENT ON COLUMN annals_store.migrations.name IS
	'The file, in the source of Annals.';
COMMENT ON COLUMN annals_store.migrations.applied_at IS
	'When it was applied.';
