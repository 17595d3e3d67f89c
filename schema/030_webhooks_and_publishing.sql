-- What GitHub has sent, and what was published. docs/webhooks.md and
-- docs/publishing.md have the rules.

CREATE TABLE annals_private.webhook_events (
	id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	key text NOT NULL UNIQUE,
	kind text NOT NULL CHECK (kind IN ('push', 'pull_request', 'command')),
	pull integer,
	fields jsonb NOT NULL,
	received_at timestamptz NOT NULL DEFAULT now(),
	state text NOT NULL DEFAULT 'waiting'
		CHECK (state IN ('waiting', 'done', 'ignored', 'failed')),
	problem text
);
CREATE INDEX ON annals_private.webhook_events (state, id);
CREATE INDEX ON annals_private.webhook_events (pull);
CREATE INDEX ON annals_private.webhook_events (received_at) WHERE kind = 'command';

COMMENT ON TABLE annals_private.webhook_events IS 'The deliveries that ask for work. Finished ones stay, so that a repeated delivery is recognised.';
COMMENT ON COLUMN annals_private.webhook_events.id IS 'Rises in the order of arrival.';
COMMENT ON COLUMN annals_private.webhook_events.key IS 'A hash of what happened. The id of the delivery is no part of it.';
COMMENT ON COLUMN annals_private.webhook_events.kind IS 'push, pull_request, or command for a comment that gives one.';
COMMENT ON COLUMN annals_private.webhook_events.pull IS 'The number of the pull request. NULL for a push.';
COMMENT ON COLUMN annals_private.webhook_events.fields IS 'The parts of the payload that the work needs.';
COMMENT ON COLUMN annals_private.webhook_events.received_at IS 'When it was stored, or delivered again after it had failed.';
COMMENT ON COLUMN annals_private.webhook_events.state IS 'One of waiting, done, ignored and failed.';
COMMENT ON COLUMN annals_private.webhook_events.problem IS 'Why it was ignored, or why the last attempt failed.';

CREATE TABLE annals_private.pull_versions (
	pull integer,
	version integer,
	message_id text COLLATE "C" NOT NULL UNIQUE,
	head text NOT NULL,
	base text NOT NULL,
	sent_at timestamptz NOT NULL,
	is_closed boolean NOT NULL DEFAULT false,
	PRIMARY KEY (pull, version)
);

COMMENT ON TABLE annals_private.pull_versions IS 'Each version of a pull request that is stored as mail.';
COMMENT ON COLUMN annals_private.pull_versions.pull IS 'Its number on GitHub.';
COMMENT ON COLUMN annals_private.pull_versions.version IS 'From 1.';
COMMENT ON COLUMN annals_private.pull_versions.message_id IS 'The Message-ID of its cover letter.';
COMMENT ON COLUMN annals_private.pull_versions.head IS 'The SHA of its last commit.';
COMMENT ON COLUMN annals_private.pull_versions.base IS 'The SHA of the commit that it applies to.';
COMMENT ON COLUMN annals_private.pull_versions.sent_at IS 'The Date of its mail.';
COMMENT ON COLUMN annals_private.pull_versions.is_closed IS 'Whether the pull request was closed or merged at this version.';

CREATE TABLE annals_private.publications (
	id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	review_id integer NOT NULL REFERENCES annals_store.reviews ON DELETE CASCADE,
	list text NOT NULL,
	channel text NOT NULL,
	post text COLLATE "C" NOT NULL,
	marker text NOT NULL DEFAULT left(md5(gen_random_uuid()::text), 16),
	state text NOT NULL DEFAULT 'waiting'
		CHECK (state IN ('waiting', 'sending', 'sent', 'skipped', 'failed', 'uncertain')),
	attempts integer NOT NULL DEFAULT 0,
	due_at timestamptz NOT NULL DEFAULT now(),
	problem text,
	UNIQUE (review_id, channel, post)
);
CREATE INDEX ON annals_private.publications (state, id);
CREATE INDEX ON annals_private.publications (post);

COMMENT ON TABLE annals_private.publications IS 'Each thing that is to be published for a review, and how far that has got.';
COMMENT ON COLUMN annals_private.publications.id IS 'What "annals-index publish settle" takes.';
COMMENT ON COLUMN annals_private.publications.review_id IS 'reviews.id.';
COMMENT ON COLUMN annals_private.publications.list IS 'The list whose policy asks for it.';
COMMENT ON COLUMN annals_private.publications.channel IS 'Where it goes, as the policy''s key: maildir, sendmail, patchwork, github_review, github_check or github_status.';
COMMENT ON COLUMN annals_private.publications.post IS 'The Message-ID that it is about: each part for Patchwork, otherwise that of the review.';
COMMENT ON COLUMN annals_private.publications.marker IS 'A random word that is sent with it, by which it is looked up after a crash.';
COMMENT ON COLUMN annals_private.publications.state IS 'waiting; sending, which is committed before each send; sent; skipped; failed; or uncertain, if it may have been sent and cannot be looked up.';
COMMENT ON COLUMN annals_private.publications.attempts IS 'How often it was tried.';
COMMENT ON COLUMN annals_private.publications.due_at IS 'It is not sent, or sent again, before this.';
COMMENT ON COLUMN annals_private.publications.problem IS 'Why it was skipped, or what went wrong last.';
