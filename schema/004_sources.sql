-- What "annals-index sync" follows, and the work that it has done or has to do.

CREATE TABLE annals_private.source_configs (
	id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	kind text NOT NULL CHECK (kind IN ('mailing_list', 'repository')),
	name text NOT NULL UNIQUE,
	config jsonb NOT NULL,
	enabled boolean NOT NULL DEFAULT true,
	created_at timestamptz NOT NULL DEFAULT now()
);

COMMENT ON TABLE annals_private.source_configs IS 'The rows of the view sources.';
COMMENT ON COLUMN annals_private.source_configs.id IS 'As in sources.';
COMMENT ON COLUMN annals_private.source_configs.kind IS 'As in sources.';
COMMENT ON COLUMN annals_private.source_configs.name IS 'As in sources.';
COMMENT ON COLUMN annals_private.source_configs.config IS 'As in sources, and for the repository git_dir.';
COMMENT ON COLUMN annals_private.source_configs.enabled IS 'As in sources.';
COMMENT ON COLUMN annals_private.source_configs.created_at IS 'As in sources.';

CREATE VIEW annals.sources AS
SELECT id, kind, name, config - 'git_dir' AS config, enabled, created_at
  FROM annals_private.source_configs;

COMMENT ON VIEW annals.sources IS 'The mailing lists and the repository that are kept up to date.';
COMMENT ON COLUMN annals.sources.id IS 'What messages.source_id refers to.';
COMMENT ON COLUMN annals.sources.kind IS 'mailing_list or repository.';
COMMENT ON COLUMN annals.sources.name IS 'For a list, what messages.list holds.';
COMMENT ON COLUMN annals.sources.config IS 'Its url; for a list also archive, from, to, months, seed_threads and follow; for the repository fetch.';
COMMENT ON COLUMN annals.sources.enabled IS 'False once it is removed. Its mail stays.';
COMMENT ON COLUMN annals.sources.created_at IS 'When it was first added.';

CREATE TABLE annals_private.jobs (
	id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	source_id bigint NOT NULL REFERENCES annals_private.source_configs,
	kind text NOT NULL
		CHECK (kind IN ('discover', 'month', 'thread', 'epoch', 'history')),
	key text NOT NULL,
	url text,
	settles_at timestamptz,
	fingerprint text,
	state text NOT NULL DEFAULT 'queued'
		CHECK (state IN ('queued', 'running', 'done', 'failed', 'cancelled')),
	attempts integer NOT NULL DEFAULT 0,
	run_after timestamptz NOT NULL DEFAULT '-infinity',
	leased_by integer,
	leased_until timestamptz,
	started_at timestamptz,
	done_at timestamptz,
	done_fingerprint text,
	etag text,
	last_modified text,
	messages bigint NOT NULL DEFAULT 0,
	error text,
	UNIQUE (source_id, kind, key)
);

-- One job of a source at a time keeps overlapping runs within its rate limit.
CREATE UNIQUE INDEX ON annals_private.jobs (source_id) WHERE state = 'running';

COMMENT ON TABLE annals_private.jobs IS 'A row for each thing to fetch. It is queued again whenever that thing may have changed.';
COMMENT ON COLUMN annals_private.jobs.id IS 'The key.';
COMMENT ON COLUMN annals_private.jobs.source_id IS 'Whose it is.';
COMMENT ON COLUMN annals_private.jobs.kind IS 'discover lists an archive; month (or any other period), thread and epoch fetch and import mail; history syncs the repository.';
COMMENT ON COLUMN annals_private.jobs.key IS 'Which one: 2024-06, a Message-ID, 0.git; or empty.';
COMMENT ON COLUMN annals_private.jobs.url IS 'Where it is fetched from.';
COMMENT ON COLUMN annals_private.jobs.settles_at IS 'When a period stops growing: a few days after its end. NULL for the other kinds.';
COMMENT ON COLUMN annals_private.jobs.fingerprint IS 'What the archive last gave as the state of an epoch.';
COMMENT ON COLUMN annals_private.jobs.state IS 'queued, running, done, cancelled, or failed once its attempts are used up.';
COMMENT ON COLUMN annals_private.jobs.attempts IS 'How often it was started since it was last done.';
COMMENT ON COLUMN annals_private.jobs.run_after IS 'It is not started before this.';
COMMENT ON COLUMN annals_private.jobs.leased_by IS 'While running, the process ID of the session that holds it. The lease ends with that session.';
COMMENT ON COLUMN annals_private.jobs.leased_until IS 'While running, when the lease ends at the latest.';
COMMENT ON COLUMN annals_private.jobs.started_at IS 'When it was last started.';
COMMENT ON COLUMN annals_private.jobs.done_at IS 'When its last success was started: all that the archive had by then is stored.';
COMMENT ON COLUMN annals_private.jobs.done_fingerprint IS 'The fingerprint at that success.';
COMMENT ON COLUMN annals_private.jobs.etag IS 'The ETag of what was then stored, for a conditional request.';
COMMENT ON COLUMN annals_private.jobs.last_modified IS 'Its Last-Modified, likewise.';
COMMENT ON COLUMN annals_private.jobs.messages IS 'How many messages it has added in all.';
COMMENT ON COLUMN annals_private.jobs.error IS 'Why the last attempt failed; NULL after a success.';
