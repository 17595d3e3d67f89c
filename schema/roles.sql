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

	-- Only "mail addresses show" needs this one, and says so if it is missing.
	BEGIN
		IF to_regrole('annals_mail') IS NULL THEN
			CREATE ROLE annals_mail LOGIN CONNECTION LIMIT 40;
		END IF;
	EXCEPTION WHEN duplicate_object OR unique_violation OR insufficient_privilege THEN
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

	-- A restore leaves out rights, and so gives this function back to PUBLIC.
	IF to_regproc('annals_private.raw_mail') IS NOT NULL THEN
		REVOKE EXECUTE ON FUNCTION annals_private.raw_mail FROM PUBLIC;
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

-- Functions that act in spite of a read-only transaction: those that
-- query/sql/names.c refuses, but for the two behind pg_stat_activity, which
-- other views need and track_activities has emptied. The reader has its rights
-- from PUBLIC, so that is who must lose them; the owners keep theirs.
DO $$
DECLARE
	refused CONSTANT text := '(?x) ^(
		set_config | set_limit | setseed | pg_notify | pg_export_snapshot |
		pg_sleep.* | pg_(try_)?advisory_.* |
		nextval | setval | pg_nextoid | txid_current | pg_current_xact_id |
		pg_(cancel|terminate)_backend | pg_reload_conf | pg_rotate_logfile.* |
		pg_promote | pg_log_.* | pg_import_system_collations |
		pg_stop_making_pinned_objects | pg_extension_config_dump |
		binary_upgrade_.* | pg_prewarm | autoprewarm_.* | pg_buffercache_evict.* |
		pg_switch_wal | pg_(backup|wal_replay|logical|replication)_.* |
		pg_(create|copy|drop|sync)_.* |
		pg_stat_(reset.*|clear_snapshot|force_next_flush|statements.*) |
		pg_(restore|clear)_.*_stats |
		pg_(read|ls|file)_.* | pg_stat_file | pg_logdir_ls | pg_current_logfile |
		lo(read|write) | lo_(create?|open|close|get|put|from_bytea|import|export) |
		lo_(unlink|lseek.*|tell.*|truncate.*) | dblink.* | postgres_fdw_.* |
		brin_.*summarize_.* | gin_clean_pending_list |
		pg_truncate_visibility_map | heap_force_.* |
		.*_to_xml.* | ts_stat | ts_rewrite | crosstab.* | connectby | xpath_table
	)$';
	open text := (SELECT string_agg(oid::regprocedure::text, ', ') FROM pg_proc
	               WHERE proname ~ refused
	                 AND has_function_privilege('public', oid, 'EXECUTE'));
BEGIN
	IF open IS NULL THEN
		RETURN;
	END IF;

	-- For anyone else, REVOKE would succeed and change nothing.
	IF NOT current_setting('is_superuser')::boolean THEN
		RAISE WARNING 'could not keep the reader from functions such as pg_sleep, set_config and pg_terminate_backend, which only the parser''s check then refuses: have a superuser run "annals-index init" once';
		RETURN;
	END IF;
	EXECUTE format('REVOKE EXECUTE ON ROUTINE %s FROM PUBLIC', open);
	EXECUTE format('GRANT EXECUTE ON ROUTINE %s TO pg_database_owner, %s', open,
	               (SELECT nspowner::regrole FROM pg_namespace WHERE nspname = 'annals'));
END
$$;
