-- What schema/fence.sql makes its copies with.

CREATE FUNCTION annals_private.fence_view(name text, condition text,
					  replaced text[] DEFAULT '{}')
RETURNS void LANGUAGE plpgsql SET search_path = annals_until AS $$
DECLARE
	original regclass := coalesce(to_regclass('annals.' || name),
				      to_regclass('annals_store.' || name));
BEGIN
	EXECUTE format('CREATE VIEW %I AS SELECT %s FROM %s t WHERE %s', name,
		(SELECT string_agg(format('%s AS %I', coalesce(jsonb_object(replaced) ->> attname,
							       format('t.%I', attname)), attname),
				   ', ' ORDER BY attnum)
		   FROM pg_attribute WHERE attrelid = original AND attnum > 0 AND NOT attisdropped),
		original, condition);
END
$$;

COMMENT ON FUNCTION annals_private.fence_view IS 'Makes a view in annals_until of those rows "t" of a table that meet a condition. "replaced" has pairs of a column and the expression to show for it.';

CREATE FUNCTION annals_private.fence_copy(VARIADIC names text[])
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog AS $$
DECLARE
	definition text;
BEGIN
	FOR definition IN
		SELECT made.definition FROM unnest(names) WITH ORDINALITY wanted(name, place), LATERAL (
			SELECT format('CREATE VIEW annals.%I AS %s', name, pg_get_viewdef(oid)), relnamespace
			  FROM pg_class WHERE relname = name
			UNION ALL
			SELECT pg_get_functiondef(oid), pronamespace FROM pg_proc WHERE proname = name
		) made(definition, schema)
		 WHERE schema IN ('annals'::regnamespace, 'annals_store'::regnamespace) ORDER BY place
	LOOP
		EXECUTE regexp_replace(definition, '\mannals(_store)?\.', 'annals_until.', 'g');
	END LOOP;
END
$$;

COMMENT ON FUNCTION annals_private.fence_copy IS 'Defines views and functions again in annals_until, where they read only what that schema has.';
