-- What lets "annals-index link" read only what a change touches, and the fates
-- that it stores. indexer/links/README.md follows one change through them.

ALTER TABLE annals_private.link_state
	DROP COLUMN inputs, ADD COLUMN rules integer NOT NULL DEFAULT 0;

COMMENT ON COLUMN annals_private.link_state.rules IS 'The edition of the rules that it linked by. A program with another links everything anew.';

-- The queues. Triggers fill them, so no way of changing the mail or the history
-- can go unnoticed.

CREATE TABLE annals_private.link_threads (
	thread_id integer PRIMARY KEY,
	has_stale_fates boolean NOT NULL DEFAULT false
);

COMMENT ON TABLE annals_private.link_threads IS 'The threads whose mail has changed since the last run. Some may be gone.';
COMMENT ON COLUMN annals_private.link_threads.thread_id IS 'threads.id.';
COMMENT ON COLUMN annals_private.link_threads.has_stale_fates IS 'Whether the transaction under way has moved or erased one of its patches.';

CREATE FUNCTION annals_private.queue_thread(thread integer, stale boolean) RETURNS void
LANGUAGE sql AS $$
	INSERT INTO annals_private.link_threads AS t VALUES (thread, stale)
	ON CONFLICT (thread_id)
	DO UPDATE SET has_stale_fates = true WHERE stale AND NOT t.has_stale_fates
$$;

COMMENT ON FUNCTION annals_private.queue_thread IS 'Adds a thread to link_threads.';

CREATE FUNCTION annals_private.queue_threads() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
	IF TG_OP = 'INSERT' THEN
		INSERT INTO annals_private.link_threads
		SELECT DISTINCT thread_id FROM changed ON CONFLICT DO NOTHING;
	ELSIF TG_OP = 'DELETE' THEN
		PERFORM annals_private.queue_thread(thread_id, bool_or(has_patch))
		   FROM changed GROUP BY thread_id;
	ELSIF TG_TABLE_NAME = 'messages' THEN
		PERFORM annals_private.queue_thread(thread,
				NEW.has_patch AND NEW.thread_id <> OLD.thread_id)
		   FROM unnest(ARRAY[OLD.thread_id, NEW.thread_id]) thread;
	ELSE
		PERFORM annals_private.queue_thread(thread_id, false)
		   FROM annals.messages WHERE id = NEW.message_id;
	END IF;
	RETURN NULL;
END
$$;

COMMENT ON FUNCTION annals_private.queue_threads IS 'Queues the threads of the messages or patches that a statement changed.';

CREATE TRIGGER queue_inserted AFTER INSERT ON annals.messages
	REFERENCING NEW TABLE AS changed EXECUTE FUNCTION annals_private.queue_threads();
CREATE TRIGGER queue_erased AFTER DELETE ON annals.messages
	REFERENCING OLD TABLE AS changed EXECUTE FUNCTION annals_private.queue_threads();
CREATE TRIGGER queue_updated
	AFTER UPDATE OF thread_id, author_id, sent_at, parent_message_id, references_ids
	ON annals.messages FOR EACH ROW EXECUTE FUNCTION annals_private.queue_threads();
CREATE TRIGGER queue_updated AFTER UPDATE OF series_version ON annals.patches
	FOR EACH ROW EXECUTE FUNCTION annals_private.queue_threads();

-- It has no key. A sync writes here before it waits for "link", and with a key
-- it would add nothing beside a row that "link" is about to take away.
CREATE TABLE annals_private.link_commits (
	commit integer NOT NULL
);

COMMENT ON TABLE annals_private.link_commits IS 'The commits that were read before, and have since changed their branch or back-patch group, or lost a patch.';
COMMENT ON COLUMN annals_private.link_commits.commit IS 'history_commit.id.';

CREATE FUNCTION annals_private.queue_commit() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
	IF coalesce(NEW.generation, OLD.generation) IS DISTINCT FROM annals_store.live_generation() THEN
		RETURN NULL;
	ELSIF TG_TABLE_NAME LIKE 'history_commit%' THEN
		INSERT INTO annals_private.link_commits VALUES (NEW.id);
	ELSE
		INSERT INTO annals_private.link_commits VALUES (coalesce(NEW.commit, OLD.commit));
		INSERT INTO annals_private.link_commits SELECT OLD.head WHERE OLD.head IS NOT NULL;
	END IF;
	RETURN NULL;
END
$$;

COMMENT ON FUNCTION annals_private.queue_commit IS 'Queues a commit of the live history, and the back-patch group that it leaves.';

CREATE TRIGGER queue_commit AFTER UPDATE OF branch ON annals_store.history_commit
	FOR EACH ROW WHEN ((OLD.branch IS NULL) <> (NEW.branch IS NULL))
	EXECUTE FUNCTION annals_private.queue_commit();
CREATE TRIGGER queue_commit AFTER INSERT OR UPDATE OR DELETE ON annals_store.history_backpatch
	FOR EACH ROW EXECUTE FUNCTION annals_private.queue_commit();

CREATE OR REPLACE FUNCTION annals_private.erase_prints() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
	DELETE FROM annals_private.patch_prints WHERE patch_id IN (SELECT id FROM erased);
	WITH pair AS (DELETE FROM annals_private.link_pairs
		       WHERE patch_id IN (SELECT id FROM erased) RETURNING commit)
	INSERT INTO annals_private.link_commits SELECT DISTINCT commit FROM pair;
	RETURN NULL;
END
$$;

DROP TABLE annals_private.reviews_read;

CREATE TABLE annals_private.review_threads (
	thread_id integer PRIMARY KEY
);

COMMENT ON TABLE annals_private.review_threads IS 'The threads that have been linked, but whose replies are still to be read for comments and tags.';
COMMENT ON COLUMN annals_private.review_threads.thread_id IS 'threads.id.';

CREATE OR REPLACE FUNCTION annals_private.erase_reviews() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
	IF TG_TABLE_NAME = 'patches' THEN
		DELETE FROM annals.review_comments WHERE patch_id IN (SELECT id FROM erased);
		DELETE FROM annals.review_tags WHERE patch_id IN (SELECT id FROM erased);
	ELSE
		DELETE FROM annals.review_comments WHERE message_id IN (SELECT id FROM erased);
		DELETE FROM annals.review_tags WHERE message_id IN (SELECT id FROM erased);
	END IF;
	RETURN NULL;
END
$$;

COMMENT ON FUNCTION annals_private.erase_reviews IS 'Erases what was read from mail that is forgotten or parsed again.';

-- Finding the neighbours of a change.

CREATE TABLE annals_private.posts (
	patch_id integer PRIMARY KEY,
	thread_id integer NOT NULL,
	author_id integer NOT NULL,
	total integer NOT NULL,
	sent_at timestamptz NOT NULL,
	digest bigint NOT NULL,
	keys bigint[] NOT NULL
);
CREATE INDEX ON annals_private.posts (thread_id);
CREATE INDEX ON annals_private.posts (sent_at);

COMMENT ON TABLE annals_private.posts IS 'Each patch as the last run saw it, so that the next can tell what has changed or gone.';
COMMENT ON COLUMN annals_private.posts.patch_id IS 'patches.id.';
COMMENT ON COLUMN annals_private.posts.thread_id IS 'As in messages.';
COMMENT ON COLUMN annals_private.posts.author_id IS 'As in messages.';
COMMENT ON COLUMN annals_private.posts.total IS 'The 5 of [PATCH 2/5], or 0.';
COMMENT ON COLUMN annals_private.posts.sent_at IS 'As in messages.';
COMMENT ON COLUMN annals_private.posts.digest IS 'A hash of all that was read of its posting.';
COMMENT ON COLUMN annals_private.posts.keys IS 'Its rows in post_keys.';

CREATE TABLE annals_private.post_keys (
	key bigint NOT NULL,
	sent_at timestamptz NOT NULL,
	patch_id integer NOT NULL
);
CREATE INDEX post_keys_key_idx ON annals_private.post_keys (key, sent_at, patch_id);

COMMENT ON TABLE annals_private.post_keys IS 'From a line, title, thread or file to the patches that have it, in order of time.';
COMMENT ON COLUMN annals_private.post_keys.key IS 'A hash, with its kind in the top bits: see indexer/links/keys.h.';
COMMENT ON COLUMN annals_private.post_keys.sent_at IS 'As in messages.';
COMMENT ON COLUMN annals_private.post_keys.patch_id IS 'patches.id.';

ALTER TABLE annals_store.series_postings
	ADD COLUMN previous_id integer, ADD COLUMN total integer,
	ADD COLUMN cover_title bigint, ADD COLUMN first_sent_at timestamptz;
CREATE INDEX ON annals_store.series_members (previous_patch_id)
	WHERE previous_patch_id IS NOT NULL;

COMMENT ON COLUMN annals_store.series_postings.previous_id IS 'The posting that it is the next version of.';
COMMENT ON COLUMN annals_store.series_postings.total IS 'The 5 of [PATCH 2/5], or 0.';
COMMENT ON COLUMN annals_store.series_postings.cover_title IS 'A hash of its cover letter''s title. NULL if it has no cover letter.';
COMMENT ON COLUMN annals_store.series_postings.first_sent_at IS 'When its earliest part was sent.';

-- The first run under the new rules makes these anew.
TRUNCATE annals_private.commit_prints, annals_private.link_pairs;
ALTER TABLE annals_private.commit_prints ADD COLUMN committed_at timestamptz NOT NULL;
CREATE INDEX ON annals_private.commit_prints (committed_at);
CREATE INDEX ON annals_private.link_pairs (commit);

COMMENT ON COLUMN annals_private.commit_prints.committed_at IS 'As in history_commit.';

CREATE TABLE annals_private.unread_commits (
	commit integer NOT NULL,
	committed_at timestamptz NOT NULL
);
CREATE INDEX ON annals_private.unread_commits (committed_at);

COMMENT ON TABLE annals_private.unread_commits IS 'The commits that have no fingerprint yet, since no patch was posted near enough in time.';
COMMENT ON COLUMN annals_private.unread_commits.commit IS 'history_commit.id.';
COMMENT ON COLUMN annals_private.unread_commits.committed_at IS 'As in history_commit.';

-- The counts that "annals-index status" shows.

SELECT annals_private.keep_counts('annals_private.patch_prints', $$('patches read', 1)$$);
SELECT annals_private.keep_counts('annals_store.series_postings', $$('series', (id = series_id)::int)$$);

INSERT INTO annals_store.counts
SELECT 'linked commits', count(DISTINCT sha) FROM annals_store.patch_links;

-- The links of a commit are stored together, and erased together.
CREATE FUNCTION annals_private.count_linked_commits() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
	UPDATE annals_store.counts
	   SET count = count + CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END
			       * (SELECT count(DISTINCT sha) FROM changed)
	 WHERE name = 'linked commits';
	RETURN NULL;
END
$$;

COMMENT ON FUNCTION annals_private.count_linked_commits IS 'Keeps the count of the commits in patch_links.';

CREATE TRIGGER count_insert AFTER INSERT ON annals_store.patch_links
	REFERENCING NEW TABLE AS changed EXECUTE FUNCTION annals_private.count_linked_commits();
CREATE TRIGGER count_delete AFTER DELETE ON annals_store.patch_links
	REFERENCING OLD TABLE AS changed EXECUTE FUNCTION annals_private.count_linked_commits();

-- Fates. A fate changes with time, so each is stored with its period, and a
-- question about the past costs no more than one about today.

CREATE TABLE annals_store.patch_fate_periods (
	patch_id integer NOT NULL,
	began timestamptz NOT NULL,
	ended timestamptz NOT NULL,
	fate text,
	commits text[] COLLATE "C" NOT NULL,
	PRIMARY KEY (patch_id, began)
);

COMMENT ON TABLE annals_store.patch_fate_periods IS 'What commits made of each patch that is linked to any, from one commit or revert to the next.';
COMMENT ON COLUMN annals_store.patch_fate_periods.patch_id IS 'patches.id.';
COMMENT ON COLUMN annals_store.patch_fate_periods.began IS 'The row holds after this time.';
COMMENT ON COLUMN annals_store.patch_fate_periods.ended IS 'It holds up to this one, which may be infinity.';
COMMENT ON COLUMN annals_store.patch_fate_periods.fate IS 'As in patch_fates(). NULL if the commits took too little of it to count.';
COMMENT ON COLUMN annals_store.patch_fate_periods.commits IS 'As in patch_fates().';

CREATE OR REPLACE FUNCTION annals.patch_fates(until timestamptz DEFAULT 'infinity')
RETURNS TABLE (patch_id integer, version_id integer, series_id integer,
	       thread_id integer, sent_at timestamptz, fate text, commits text[])
LANGUAGE sql STABLE PARALLEL SAFE AS $$
	SELECT p.patch_id, p.version_id, v.series_id, m.thread_id, m.sent_at,
	       coalesce(f.fate, CASE WHEN p.superseded_at < until THEN 'superseded'
				     ELSE 'not_landed' END),
	       coalesce(f.commits, '{}')
	  FROM annals_store.series_members p
	  JOIN annals_store.series_postings v ON v.id = p.version_id
	  JOIN annals.messages m ON m.id = p.message
	  LEFT JOIN annals_store.patch_fate_periods f
		 ON f.patch_id = p.patch_id AND f.began < until AND until <= f.ended
	 WHERE m.sent_at < until
$$;

CREATE FUNCTION annals_private.store_patch_fates(patches integer[]) RETURNS void
LANGUAGE sql SET search_path = annals, annals_store AS $$
	DELETE FROM patch_fate_periods WHERE patch_id = ANY (patches);
	INSERT INTO patch_fate_periods
	SELECT patch, period.*
	  FROM (SELECT DISTINCT patch_id FROM patch_links
		 WHERE patch_id = ANY (patches)) linked(patch), LATERAL (
		WITH link AS MATERIALIZED (
			SELECT l.*, c.addr, c.backpatch, c.committed_at,
			       -- A back-patch also falls with the commit that it copies.
			       (SELECT min(f.committed_at) FROM commit_followups f
				 WHERE l.rank = 1 AND f.kind = 'reverts'
				   AND f.target_sha IN (c.sha, (SELECT sha FROM code_commits
								 WHERE addr = c.backpatch))
			       ) AS reverted_at
			  FROM patch_links l JOIN code_commits c ON c.sha = l.sha
			 WHERE l.patch_id = patch)
		SELECT began, lead(began, 1, 'infinity') OVER (ORDER BY began),
		       -- A few lines, as of a header that two projects share, are not it.
		       CASE WHEN bool_and(method = 'split') AND sum(patch_share) < 400 THEN NULL
			    WHEN bool_or(rank = 1 AND coalesce(reverted_at > began, true)) THEN 'landed'
			    WHEN bool_or(rank = 1) THEN 'reverted'
			    ELSE 'superseded' END,
		       coalesce(array_agg(sha ORDER BY addr <> coalesce(backpatch, addr),
					  committed_at, sha) FILTER (WHERE rank = 1), '{}')
		  FROM (SELECT committed_at FROM link UNION SELECT reverted_at FROM link) change(began)
		  JOIN link ON committed_at <= began
		 GROUP BY began) period;
$$;

COMMENT ON FUNCTION annals_private.store_patch_fates IS 'Makes the rows of some patches in patch_fate_periods anew.';

CREATE TABLE annals_store.thread_fate_periods (
	thread_id integer NOT NULL,
	began timestamptz NOT NULL,
	ended timestamptz NOT NULL,
	fate text NOT NULL,
	PRIMARY KEY (thread_id, began)
);
CREATE INDEX ON annals_store.thread_fate_periods (fate);

COMMENT ON TABLE annals_store.thread_fate_periods IS 'What thread_fates() gives at every time, so that threads can be found by their fate.';
COMMENT ON COLUMN annals_store.thread_fate_periods.thread_id IS 'threads.id.';
COMMENT ON COLUMN annals_store.thread_fate_periods.began IS 'The row holds after this time.';
COMMENT ON COLUMN annals_store.thread_fate_periods.ended IS 'It holds up to this one, which may be infinity.';
COMMENT ON COLUMN annals_store.thread_fate_periods.fate IS 'As in thread_fates().';

CREATE FUNCTION annals_private.period(began timestamptz, ended timestamptz DEFAULT 'infinity')
RETURNS tstzmultirange LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN multirange(tstzrange(began, greatest(began, ended), '(]'));

COMMENT ON FUNCTION annals_private.period IS 'The times after one, and up to another.';

-- Each fate holds while some patch has it and none has a better one, as in
-- joint_fate(). Only the thread's first series can leave it not_landed.
CREATE FUNCTION annals_private.store_thread_fates(threads integer[]) RETURNS void
LANGUAGE sql SET search_path = annals, annals_store, annals_private AS $$
	DELETE FROM thread_fate_periods WHERE thread_id = ANY (threads);
	INSERT INTO thread_fate_periods
	SELECT thread, lower(span), upper(span), fate
	  FROM unnest(threads) thread, LATERAL (
		SELECT period(min(sent_at)) AS posted,
		       coalesce(range_agg(landed * period(sent_at)), '{}') AS landed,
		       coalesce(range_agg(reverted * period(sent_at)), '{}') AS reverted,
		       range_agg(period(sent_at, coalesce(superseded_at, 'infinity'))
				 - coalesce(decided, '{}')) FILTER (WHERE is_first) AS waiting
		  FROM (SELECT m.sent_at, p.superseded_at, p.patch_id, v.series_id =
			       first_value(v.series_id) OVER (ORDER BY m.sent_at, p.patch_id) AS is_first
			  FROM messages m JOIN series_members p ON p.message = m.id
			  JOIN series_postings v ON v.id = p.version_id
			 WHERE m.thread_id = thread) patch, LATERAL (
			SELECT range_agg(period(began, ended)) FILTER (WHERE fate = 'landed'),
			       range_agg(period(began, ended)) FILTER (WHERE fate = 'reverted'),
			       range_agg(period(began, ended)) FILTER (WHERE fate IS NOT NULL)
			  FROM patch_fate_periods WHERE patch_id = patch.patch_id
		       ) linked(landed, reverted, decided)
		HAVING count(*) > 0) t, LATERAL (
		VALUES ('landed', landed), ('reverted', reverted - landed),
		       ('not_landed', waiting - reverted - landed),
		       ('superseded', posted - waiting - reverted - landed)
	       ) f(fate, times), unnest(times) span;
$$;

COMMENT ON FUNCTION annals_private.store_thread_fates IS 'Makes the rows of some threads in thread_fate_periods anew.';

CREATE FUNCTION annals_private.renew_thread_fates() RETURNS trigger
LANGUAGE plpgsql AS $$
DECLARE
	stale integer[];
BEGIN
	IF (SELECT has_stale_fates FROM annals_private.link_threads
	     WHERE thread_id = NEW.thread_id) THEN
		WITH renewed AS (UPDATE annals_private.link_threads SET has_stale_fates = false
				  WHERE has_stale_fates RETURNING thread_id)
		SELECT array_agg(thread_id) INTO stale FROM renewed;
		PERFORM annals_private.store_thread_fates(stale);
	END IF;
	RETURN NULL;
END
$$;

COMMENT ON FUNCTION annals_private.renew_thread_fates IS 'Lets the fates of threads follow their patches at once, without waiting for the next run. The first call at a commit does it for all.';

-- It waits for the commit, since "mail reparse" erases mail only to store it again.
CREATE CONSTRAINT TRIGGER renew_thread_fates
	AFTER INSERT OR UPDATE ON annals_private.link_threads INITIALLY DEFERRED
	FOR EACH ROW WHEN (NEW.has_stale_fates)
	EXECUTE FUNCTION annals_private.renew_thread_fates();
CREATE INDEX ON annals_private.link_threads (thread_id) WHERE has_stale_fates;

SELECT annals_private.store_patch_fates(ARRAY(SELECT DISTINCT patch_id FROM annals_store.patch_links));
SELECT annals_private.store_thread_fates(ARRAY(SELECT id FROM annals.threads));
ANALYZE annals_store.patch_fate_periods, annals_store.thread_fate_periods;
