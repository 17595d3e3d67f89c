-- One fate for a thread, its series and their versions. docs/links.md has the rules.

CREATE OR REPLACE FUNCTION annals.version_fates(until timestamptz DEFAULT 'infinity')
RETURNS TABLE (version_id integer, series_id integer, fate text, commits text[])
LANGUAGE sql STABLE PARALLEL SAFE AS $$
	SELECT p.version_id, p.series_id, annals_store.joint_fate(array_agg(p.fate)),
	       array_remove(array_agg(DISTINCT sha), NULL)
	  FROM (SELECT version_id, series_id, fate, commits FROM annals.patch_fates(until)
		UNION ALL
		SELECT v.id, v.series_id, f.fate, f.commits
		  FROM annals_store.series_postings v
		  JOIN annals.patch_fates(until) f ON f.patch_id = ANY (v.carried)
		 WHERE v.carried IS NOT NULL AND v.first_sent_at < until) p
	  LEFT JOIN unnest(p.commits) sha ON true
	 GROUP BY p.version_id, p.series_id
$$;

COMMENT ON FUNCTION annals.version_fates IS 'The same for each row of series_versions. It has landed if any part has, also one that it carries over.';

CREATE FUNCTION annals_store.thread_patches(thread integer)
RETURNS TABLE (patch_id integer, series_id integer, first_series integer,
	       sent_at timestamptz, superseded_at timestamptz)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
	SELECT patch_id, series_id, first_series, sent_at, superseded_at
	  FROM (SELECT p.patch_id, v.series_id, m.sent_at, p.superseded_at, v.is_suggestion,
		       first_value(v.series_id) OVER sent AS first_series,
		       first_value(v.is_suggestion) OVER sent AS first_is_suggestion
		  FROM annals.messages m JOIN annals_store.series_members p ON p.message = m.id
		  JOIN annals_store.series_postings v ON v.id = p.version_id
		 WHERE m.thread_id = thread AND p.ours
		WINDOW sent AS (ORDER BY m.sent_at, p.patch_id)) patch
	 WHERE first_is_suggestion OR NOT is_suggestion
$$;

COMMENT ON FUNCTION annals_store.thread_patches IS 'The patches that decide a thread''s fate. They are for this repository, and are no suggestions on another patch of it.';

CREATE FUNCTION annals_private.decided_periods(patch integer)
RETURNS TABLE (landed tstzmultirange, reverted tstzmultirange, decided tstzmultirange)
LANGUAGE sql STABLE AS $$
	SELECT range_agg(annals_private.period(began, ended)) FILTER (WHERE fate = 'landed'),
	       range_agg(annals_private.period(began, ended)) FILTER (WHERE fate = 'reverted'),
	       range_agg(annals_private.period(began, ended)) FILTER (WHERE fate IS NOT NULL)
	  FROM annals_store.patch_fate_periods WHERE patch_id = patch
$$;

COMMENT ON FUNCTION annals_private.decided_periods IS 'When a patch had landed, when it was reverted, and when commits had settled its fate in any way.';

-- Each fate holds while some patch has it and none has a better one, as in
-- joint_fate(). While a patch of the thread's first series waits, the thread
-- has the fate of that series, which may have landed from another thread.
CREATE OR REPLACE FUNCTION annals_private.store_thread_fates(threads integer[]) RETURNS void
LANGUAGE sql SET search_path = annals, annals_store, annals_private AS $$
	DELETE FROM thread_fate_periods WHERE thread_id = ANY (threads);
	INSERT INTO thread_fate_periods
	SELECT thread, lower(span), upper(span), fate
	  FROM unnest(threads) thread, LATERAL (
		SELECT min(first_series) AS series, period(min(sent_at)) AS posted,
		       coalesce(range_agg(landed * period(sent_at)), '{}') AS landed,
		       coalesce(range_agg(reverted * period(sent_at)), '{}') AS reverted,
		       range_agg(period(sent_at, coalesce(superseded_at, 'infinity'))
				 - coalesce(decided, '{}'))
			       FILTER (WHERE series_id = first_series) AS waiting
		  FROM thread_patches(thread), decided_periods(patch_id)
		HAVING count(*) > 0) own, LATERAL (
		SELECT own.landed + own.waiting * coalesce(range_agg(d.landed * period(m.sent_at)), '{}'),
		       own.reverted + own.waiting * coalesce(range_agg(d.reverted * period(m.sent_at)), '{}')
		  FROM series_postings v JOIN series_members p ON p.version_id = v.id
		  JOIN messages m ON m.id = p.message, decided_periods(p.patch_id) d
		 WHERE v.series_id = own.series AND d.decided IS NOT NULL
	       ) t(landed, reverted), LATERAL (
		VALUES ('landed', t.landed), ('reverted', t.reverted - t.landed),
		       ('not_landed', waiting - t.reverted - t.landed),
		       ('superseded', posted - waiting - t.reverted - t.landed)
	       ) f(fate, times), unnest(times) span;
$$;

CREATE OR REPLACE FUNCTION annals.thread_fates(until timestamptz DEFAULT 'infinity')
RETURNS TABLE (thread_id integer, fate text, commits text[])
LANGUAGE sql STABLE PARALLEL SAFE AS $$
	SELECT t.thread_id, t.fate,
	       ARRAY(SELECT DISTINCT sha
		       FROM annals_store.thread_patches(t.thread_id)
		       JOIN annals.patch_fates(until) p USING (patch_id), unnest(p.commits) sha
		      ORDER BY sha)
	  FROM annals_store.thread_fate_periods t
	 WHERE t.began < until AND until <= t.ended
$$;

COMMENT ON FUNCTION annals.thread_fates IS 'The same for each thread that has a patch for this repository. It is superseded if its first series went on in another thread.';
