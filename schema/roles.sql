-- The roles, the three schemas, and who may do what. This is no migration: it
-- runs before them, as the user of ANNALS_DATABASE_URL, and may run again.
-- What that user has no right to do is left undone, with a warning.

DO $$
DECLARE
	is_superuser boolean := current_setting('is_superuser');
	owner name := (SELECT pg_get_userbyid(nspowner) FROM pg_namespace
	               WHERE nspname = 'annals');
	schema name;
BEGIN
	-- Roles belong to the cluster, where another database may be making them.
	BEGIN
		IF is_superuser AND to_regrole('annals_writer') IS NULL THEN
			CREATE ROLE annals_writer LOGIN;
		END IF;
	EXCEPTION WHEN duplicate_object OR unique_violation THEN
	END;
	BEGIN
		IF to_regrole('annals_reader') IS NULL THEN
			CREATE ROLE annals_reader LOGIN CONNECTION LIMIT 160;
		END IF;
	EXCEPTION
	WHEN duplicate_object OR unique_violation THEN
	WHEN insufficient_privilege THEN
		RAISE WARNING 'could not create the role annals_reader: have an administrator run "CREATE ROLE annals_reader LOGIN", then run "annals-index init" again';
	END;

	owner := coalesce(owner, CASE WHEN is_superuser THEN 'annals_writer'
	                              ELSE current_user END);
	FOREACH schema IN ARRAY '{annals,annals_store,annals_private}'::name[] LOOP
		IF to_regnamespace(schema) IS NULL THEN
			EXECUTE format('CREATE SCHEMA %I AUTHORIZATION %I', schema, owner);
		END IF;
	END LOOP;

	IF pg_has_role((SELECT datdba FROM pg_database
	                WHERE datname = current_database()), 'USAGE') THEN
		EXECUTE format('GRANT CREATE, TEMPORARY ON DATABASE %I TO %I',
		               current_database(), owner);
		EXECUTE format('REVOKE TEMPORARY ON DATABASE %I FROM PUBLIC',
		               current_database());
	ELSIF has_database_privilege('public', current_database(), 'TEMPORARY') THEN
		RAISE WARNING 'could not keep the reader from making temporary tables: that takes the database''s owner';
	END IF;

	IF to_regrole('annals_reader') IS NULL THEN
		RETURN;
	END IF;

	GRANT USAGE ON SCHEMA annals, annals_store TO annals_reader;
	GRANT SELECT ON ALL TABLES IN SCHEMA annals, annals_store TO annals_reader;
	EXECUTE format('ALTER DEFAULT PRIVILEGES FOR ROLE %I'
	               ' IN SCHEMA annals, annals_store'
	               ' GRANT SELECT ON TABLES TO annals_reader', owner);
END
$$;

-- The reader's defaults. "annals" sets what it relies on by itself; these
-- serve psql, and stand behind it.
DO $$
DECLARE
	setting text;
	refused text[];
BEGIN
	FOREACH setting IN ARRAY ARRAY[
		'search_path = annals, annals_store',
		'default_transaction_read_only = on',
		'statement_timeout = ''10s''',
		'idle_in_transaction_session_timeout = ''10min''',
		'client_connection_check_interval = ''1s''',
		'jit = off',
		'timezone = ''UTC''',
		'temp_file_limit = ''1GB''',
		'track_activities = off'
	] LOOP
		BEGIN
			EXECUTE format('ALTER ROLE annals_reader IN DATABASE %I SET %s',
			               current_database(), setting);
		EXCEPTION WHEN insufficient_privilege OR undefined_object THEN
			refused := refused || setting;
		END;
	END LOOP;
	IF refused IS NOT NULL THEN
		RAISE WARNING 'could not give annals_reader these settings, which take a superuser: %',
			array_to_string(refused, '; ');
	END IF;
END
$$;
