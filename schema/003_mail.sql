-- Mail: messages, threads, authors, patches, and the indexes that search them.
--
-- There are no foreign keys: one writer stores each batch in one transaction,
-- and a check for every row would double the time of an import.

CREATE TABLE annals.messages (
	id integer PRIMARY KEY,
	thread_id integer NOT NULL,
	author_id integer NOT NULL,
	sender_id integer NOT NULL,
	sent_at timestamptz NOT NULL,
	topic_hash bigint,
	source_id bigint,
	raw_size bigint NOT NULL,
	subject_part integer,
	subject_total integer,
	is_reply boolean NOT NULL,
	has_patch boolean NOT NULL,
	message_id text COLLATE "C" NOT NULL UNIQUE,
	parent_message_id text COLLATE "C",
	list text NOT NULL,
	lists text[] NOT NULL,
	from_name text NOT NULL,
	subject text NOT NULL,
	subject_key text NOT NULL,
	subject_version text,
	archive_month text,
	archive_url text,
	raw_sha256 text NOT NULL,
	references_ids text[] COMPRESSION lz4 COLLATE "C" NOT NULL,
	chunk_spans integer[] NOT NULL,
	body_clean text COMPRESSION lz4 NOT NULL,
	body text COMPRESSION lz4 NOT NULL
);
CREATE INDEX ON annals.messages (thread_id, sent_at);
CREATE INDEX ON annals.messages (author_id, sent_at);
CREATE INDEX ON annals.messages (sent_at);
CREATE INDEX ON annals.messages (parent_message_id);
CREATE INDEX messages_opener_idx ON annals.messages (topic_hash)
	WHERE NOT is_reply OR parent_message_id IS NULL;
CREATE INDEX messages_headerless_idx ON annals.messages (topic_hash)
	WHERE is_reply AND parent_message_id IS NULL;

COMMENT ON TABLE annals.messages IS 'One row per Message-ID, whatever lists it was posted to. Addresses in its text read [email].';
COMMENT ON COLUMN annals.messages.id IS 'The key that message_id holds in other tables.';
COMMENT ON COLUMN annals.messages.thread_id IS 'Its thread: threads.id.';
COMMENT ON COLUMN annals.messages.author_id IS 'Who wrote it: authors.id, with merges followed.';
COMMENT ON COLUMN annals.messages.sender_id IS 'Bookkeeping: which name and address it was sent under.';
COMMENT ON COLUMN annals.messages.sent_at IS 'Its Date, or when it arrived if that is missing or absurd.';
COMMENT ON COLUMN annals.messages.topic_hash IS 'Bookkeeping: a hash of subject_key, if that is distinct enough to join threads.';
COMMENT ON COLUMN annals.messages.source_id IS 'The source that fetched it: sources.id. NULL if imported from a file.';
COMMENT ON COLUMN annals.messages.raw_size IS 'The size of the raw message, in bytes.';
COMMENT ON COLUMN annals.messages.subject_part IS 'The 2 of [PATCH 2/5]; 0 for a cover letter.';
COMMENT ON COLUMN annals.messages.subject_total IS 'The 5 of [PATCH 2/5].';
COMMENT ON COLUMN annals.messages.is_reply IS 'Whether its subject begins like a reply''s.';
COMMENT ON COLUMN annals.messages.has_patch IS 'Whether it has rows in patches.';
COMMENT ON COLUMN annals.messages.message_id IS 'Its Message-ID, without angle brackets.';
COMMENT ON COLUMN annals.messages.parent_message_id IS 'The Message-ID that it answers, which may not be stored.';
COMMENT ON COLUMN annals.messages.list IS 'The list that it was first imported for.';
COMMENT ON COLUMN annals.messages.lists IS 'Every list that it was imported for.';
COMMENT ON COLUMN annals.messages.from_name IS 'The sender''s name, as this message gives it.';
COMMENT ON COLUMN annals.messages.subject IS 'Its subject.';
COMMENT ON COLUMN annals.messages.subject_key IS 'The subject in lower case, without reply prefixes and tags.';
COMMENT ON COLUMN annals.messages.subject_version IS 'The 3 of [PATCH v3].';
COMMENT ON COLUMN annals.messages.archive_month IS 'The month of the archive that it was fetched from, as 2024-06.';
COMMENT ON COLUMN annals.messages.archive_url IS 'Where people can read it, if that is known.';
COMMENT ON COLUMN annals.messages.raw_sha256 IS 'The SHA-256 of the raw message, in hex.';
COMMENT ON COLUMN annals.messages.references_ids IS 'The Message-IDs of its ancestors, oldest first and its parent last.';
COMMENT ON COLUMN annals.messages.chunk_spans IS 'Bookkeeping: the start and length of each chunk, in characters of body_clean.';
COMMENT ON COLUMN annals.messages.body_clean IS 'The sender''s own words: body without quotes, diffs and signature.';
COMMENT ON COLUMN annals.messages.body IS 'Its whole text.';

CREATE VIEW annals_store.chunk_texts AS
SELECT m.id::bigint * 1000000 + ord AS id, m.id AS message_id, m.thread_id, ord,
       CASE ord WHEN 0 THEN m.subject || E'\n\n' ELSE '' END
       || substr(m.body_clean, m.chunk_spans[2 * ord + 1] + 1,
                 m.chunk_spans[2 * ord + 2]) AS content
  FROM annals.messages m,
       generate_series(0, cardinality(m.chunk_spans) / 2 - 1) ord;

COMMENT ON VIEW annals_store.chunk_texts IS 'The columns that message_chunks has even without embeddings.';
COMMENT ON COLUMN annals_store.chunk_texts.id IS 'As in message_chunks.';
COMMENT ON COLUMN annals_store.chunk_texts.message_id IS 'As in message_chunks.';
COMMENT ON COLUMN annals_store.chunk_texts.thread_id IS 'As in message_chunks.';
COMMENT ON COLUMN annals_store.chunk_texts.ord IS 'As in message_chunks.';
COMMENT ON COLUMN annals_store.chunk_texts.content IS 'As in message_chunks.';

CREATE VIEW annals.message_chunks AS SELECT * FROM annals_store.chunk_texts;

COMMENT ON VIEW annals.message_chunks IS 'The own words of each message, cut at paragraphs into pieces of at most 1,800 characters.';
COMMENT ON COLUMN annals.message_chunks.id IS 'An opaque key. Look chunks up by message_id or thread_id.';
COMMENT ON COLUMN annals.message_chunks.message_id IS 'Its message: messages.id.';
COMMENT ON COLUMN annals.message_chunks.thread_id IS 'Its thread: threads.id.';
COMMENT ON COLUMN annals.message_chunks.ord IS 'Its place in the message, from 0.';
COMMENT ON COLUMN annals.message_chunks.content IS 'Its text. The first begins with the subject.';

CREATE TABLE annals.threads (
	id integer PRIMARY KEY,
	list text NOT NULL,
	root_message_id text COLLATE "C" NOT NULL,
	subject text NOT NULL,
	subject_key text NOT NULL,
	started_at timestamptz NOT NULL,
	last_at timestamptz NOT NULL,
	message_count integer NOT NULL,
	participant_count integer NOT NULL,
	content_version integer NOT NULL DEFAULT 1,
	extraction_state text NOT NULL DEFAULT 'pending'
		CHECK (extraction_state IN ('pending', 'extracted', 'skipped')),
	extracted_version integer
);
CREATE INDEX ON annals.threads (last_at);

COMMENT ON TABLE annals.threads IS 'The messages that In-Reply-To and References link.';
COMMENT ON COLUMN annals.threads.id IS 'Its key. See thread_successors for one that is gone.';
COMMENT ON COLUMN annals.threads.list IS 'The list of its root message.';
COMMENT ON COLUMN annals.threads.root_message_id IS 'The Message-ID of the stored message that began it.';
COMMENT ON COLUMN annals.threads.subject IS 'The subject of that message.';
COMMENT ON COLUMN annals.threads.subject_key IS 'The subject in lower case, without reply prefixes and tags.';
COMMENT ON COLUMN annals.threads.started_at IS 'When its earliest message was sent.';
COMMENT ON COLUMN annals.threads.last_at IS 'When its latest message was sent.';
COMMENT ON COLUMN annals.threads.message_count IS 'How many messages it has.';
COMMENT ON COLUMN annals.threads.participant_count IS 'How many authors wrote them.';
COMMENT ON COLUMN annals.threads.content_version IS 'Rises whenever it gains or loses messages.';
COMMENT ON COLUMN annals.threads.extraction_state IS 'Whether extraction has read it: pending, extracted or skipped.';
COMMENT ON COLUMN annals.threads.extracted_version IS 'The content_version that extraction read.';

CREATE TABLE annals.thread_successors (
	id integer PRIMARY KEY,
	thread_id integer NOT NULL
);
CREATE INDEX ON annals.thread_successors (thread_id);

COMMENT ON TABLE annals.thread_successors IS 'Threads that were merged into others.';
COMMENT ON COLUMN annals.thread_successors.id IS 'The id that the thread had.';
COMMENT ON COLUMN annals.thread_successors.thread_id IS 'The thread that holds its messages now: threads.id.';

CREATE FUNCTION annals_store.thread_until(thread integer, until timestamptz)
RETURNS TABLE (list text, root_message_id text, subject text, subject_key text,
	       started_at timestamptz, last_at timestamptz,
	       message_count integer, participant_count integer)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
	SELECT root.*, totals.*
	  FROM (SELECT m.list, m.message_id, m.subject, m.subject_key
		  FROM annals.messages m
		 WHERE m.thread_id = thread AND m.sent_at < until
		 ORDER BY m.is_reply OR m.parent_message_id IS NOT NULL,
			  m.sent_at, cardinality(m.references_ids),
			  m.subject_part, m.message_id
		 LIMIT 1) root,
	       (SELECT min(m.sent_at), max(m.sent_at), count(*)::integer,
		       count(DISTINCT m.author_id)::integer
		  FROM annals.messages m
		 WHERE m.thread_id = thread AND m.sent_at < until) totals
$$;

COMMENT ON FUNCTION annals_store.thread_until IS 'Sums up the messages of a thread that were sent before a time. No row if there are none.';

CREATE FUNCTION annals.threads_until(until timestamptz)
RETURNS TABLE (id integer, list text, root_message_id text, subject text,
	       subject_key text, started_at timestamptz, last_at timestamptz,
	       message_count integer, participant_count integer)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
	SELECT t.id, t.list, t.root_message_id, t.subject, t.subject_key,
	       t.started_at, t.last_at, t.message_count, t.participant_count
	  FROM annals.threads t
	 WHERE t.last_at < until
	UNION ALL
	SELECT t.id, earlier.*
	  FROM annals.threads t, annals_store.thread_until(t.id, until) earlier
	 WHERE t.started_at < until AND t.last_at >= until
$$;

COMMENT ON FUNCTION annals.threads_until IS 'The threads as they stood just before a time.';

CREATE TABLE annals.authors (
	id integer PRIMARY KEY,
	display_name text NOT NULL,
	merged_into integer,
	message_count integer NOT NULL,
	first_seen timestamptz,
	last_seen timestamptz
);

COMMENT ON TABLE annals.authors IS 'The people who wrote the mail. Leave out the rows that have merged_into.';
COMMENT ON COLUMN annals.authors.id IS 'Its key.';
COMMENT ON COLUMN annals.authors.display_name IS 'The name that the mailmap gives, else the commonest.';
COMMENT ON COLUMN annals.authors.merged_into IS 'The author that this one turned out to be, who has the messages.';
COMMENT ON COLUMN annals.authors.message_count IS 'How many messages they wrote.';
COMMENT ON COLUMN annals.authors.first_seen IS 'When they sent the earliest.';
COMMENT ON COLUMN annals.authors.last_seen IS 'When they sent the latest.';

CREATE TABLE annals_private.senders (
	id integer PRIMARY KEY,
	address text COLLATE "C",
	name text NOT NULL,
	proper_name text,
	author_id integer NOT NULL,
	message_count integer NOT NULL DEFAULT 0,
	first_seen timestamptz,
	last_seen timestamptz
);
CREATE INDEX ON annals_private.senders USING hash (address);
CREATE INDEX ON annals_private.senders USING hash (name);
CREATE INDEX ON annals_private.senders (author_id);

COMMENT ON TABLE annals_private.senders IS 'Each pair of name and address that mail was sent under.';
COMMENT ON COLUMN annals_private.senders.id IS 'The key that messages.sender_id holds.';
COMMENT ON COLUMN annals_private.senders.address IS 'In lower case. NULL if the mail had none of the sender''s own.';
COMMENT ON COLUMN annals_private.senders.name IS 'As the mail gives it.';
COMMENT ON COLUMN annals_private.senders.proper_name IS 'As the mailmap gives it, if it does.';
COMMENT ON COLUMN annals_private.senders.author_id IS 'The least id among the senders that are one person.';
COMMENT ON COLUMN annals_private.senders.message_count IS 'How many messages were sent so.';
COMMENT ON COLUMN annals_private.senders.first_seen IS 'When the earliest was.';
COMMENT ON COLUMN annals_private.senders.last_seen IS 'When the latest was.';

CREATE TABLE annals.author_names (
	author_id integer NOT NULL,
	name text NOT NULL,
	count integer NOT NULL
);
CREATE INDEX ON annals.author_names (author_id);

COMMENT ON TABLE annals.author_names IS 'The names that each author has written under.';
COMMENT ON COLUMN annals.author_names.author_id IS 'The author: authors.id.';
COMMENT ON COLUMN annals.author_names.name IS 'The name.';
COMMENT ON COLUMN annals.author_names.count IS 'How many messages give it.';

CREATE TABLE annals_private.mailmaps (
	origin text PRIMARY KEY CHECK (origin IN ('repository', 'operator')),
	content text NOT NULL
);

COMMENT ON TABLE annals_private.mailmaps IS 'Files in git''s mailmap format, which join and name authors.';
COMMENT ON COLUMN annals_private.mailmaps.origin IS 'The repository''s .mailmap, or the operator''s file, which overrides it.';
COMMENT ON COLUMN annals_private.mailmaps.content IS 'Its text.';

CREATE TABLE annals.patches (
	id integer PRIMARY KEY,
	message_id integer NOT NULL,
	ord integer NOT NULL,
	part integer,
	subject_part integer,
	subject_total integer,
	added integer NOT NULL,
	removed integer NOT NULL,
	has_bare_number boolean NOT NULL,
	filename text NOT NULL,
	series_version text,
	own_version text,
	paths text[] COMPRESSION lz4 COLLATE "C" NOT NULL,
	content text COMPRESSION lz4 NOT NULL,
	UNIQUE (message_id, ord)
);
CREATE INDEX ON annals.patches (message_id) WHERE has_bare_number;
CREATE INDEX ON annals.patches USING gin (paths);

COMMENT ON TABLE annals.patches IS 'The diffs that were posted, attached or in a message''s body.';
COMMENT ON COLUMN annals.patches.id IS 'Its key.';
COMMENT ON COLUMN annals.patches.message_id IS 'Its message: messages.id.';
COMMENT ON COLUMN annals.patches.ord IS 'Its place among the message''s patches, from 0.';
COMMENT ON COLUMN annals.patches.part IS 'Its number in a set, from the file name: 1 for v3-0001-x.patch.';
COMMENT ON COLUMN annals.patches.subject_part IS 'The 2 of [PATCH 2/5], unless the message is a reply.';
COMMENT ON COLUMN annals.patches.subject_total IS 'The 5 of [PATCH 2/5], unless the message is a reply.';
COMMENT ON COLUMN annals.patches.added IS 'How many lines it adds.';
COMMENT ON COLUMN annals.patches.removed IS 'How many lines it removes.';
COMMENT ON COLUMN annals.patches.has_bare_number IS 'Bookkeeping: its name has a number that the thread may show to be a version.';
COMMENT ON COLUMN annals.patches.filename IS 'The attachment''s name, or inline-1 for a diff in the body.';
COMMENT ON COLUMN annals.patches.series_version IS 'The label that it was posted under, without the v: 3, 3.1, 20261003.';
COMMENT ON COLUMN annals.patches.own_version IS 'Bookkeeping: the version that its message alone gives.';
COMMENT ON COLUMN annals.patches.paths IS 'The files that it changes.';
COMMENT ON COLUMN annals.patches.content IS 'Its text.';

CREATE TABLE annals.attachments (
	message_id integer NOT NULL,
	ord integer NOT NULL,
	size bigint NOT NULL,
	filename text NOT NULL,
	content_type text NOT NULL,
	content text COMPRESSION lz4,
	PRIMARY KEY (message_id, ord)
);

COMMENT ON TABLE annals.attachments IS 'The attached files, and members of attached archives, that are no patches.';
COMMENT ON COLUMN annals.attachments.message_id IS 'Its message: messages.id.';
COMMENT ON COLUMN annals.attachments.ord IS 'Its place among the message''s attachments, from 0.';
COMMENT ON COLUMN annals.attachments.size IS 'Its size in bytes.';
COMMENT ON COLUMN annals.attachments.filename IS 'Its name.';
COMMENT ON COLUMN annals.attachments.content_type IS 'Its MIME type.';
COMMENT ON COLUMN annals.attachments.content IS 'Its text; NULL if it is binary.';

CREATE TABLE annals_store.message_anchors (
	message_id integer NOT NULL,
	ord integer NOT NULL,
	kind text COLLATE "C" NOT NULL,
	origin text NOT NULL,
	value text COLLATE "C" NOT NULL
);
CREATE INDEX ON annals_store.message_anchors (message_id);
CREATE INDEX ON annals_store.message_anchors (value);

COMMENT ON TABLE annals_store.message_anchors IS 'The rows of the view anchors, before they are resolved.';
COMMENT ON COLUMN annals_store.message_anchors.message_id IS 'Its message: messages.id.';
COMMENT ON COLUMN annals_store.message_anchors.ord IS 'Its place among the message''s anchors, from 0.';
COMMENT ON COLUMN annals_store.message_anchors.kind IS 'As in anchors.';
COMMENT ON COLUMN annals_store.message_anchors.origin IS 'As in anchors.';
COMMENT ON COLUMN annals_store.message_anchors.value IS 'As in anchors.';

CREATE TABLE annals_store.anchor_targets (
	value text COLLATE "C" NOT NULL,
	kind text COLLATE "C" NOT NULL,
	resolved text COLLATE "C",
	not_before timestamptz NOT NULL DEFAULT '-infinity',
	PRIMARY KEY (value, kind)
);
CREATE INDEX ON annals_store.anchor_targets (resolved);

COMMENT ON TABLE annals_store.anchor_targets IS 'What each distinct file or commit anchor names in the history, so that a new history rewrites no mail.';
COMMENT ON COLUMN annals_store.anchor_targets.value IS 'As in anchors.';
COMMENT ON COLUMN annals_store.anchor_targets.kind IS 'Either file or commit.';
COMMENT ON COLUMN annals_store.anchor_targets.resolved IS 'As in anchors.';
COMMENT ON COLUMN annals_store.anchor_targets.not_before IS 'Mail sent before this time cannot have meant it: a day before the commit.';

CREATE VIEW annals.anchors AS
SELECT a.message_id::bigint * 1000000 + a.ord AS id, a.message_id, a.kind,
       a.value, t.resolved, a.origin
  FROM annals_store.message_anchors a
  LEFT JOIN annals.messages m ON m.id = a.message_id
  LEFT JOIN annals_store.anchor_targets t
	 ON t.value = a.value AND t.kind = a.kind AND t.not_before <= m.sent_at;

COMMENT ON VIEW annals.anchors IS 'What each message mentions in its subject, its own words and its patches'' paths.';
COMMENT ON COLUMN annals.anchors.id IS 'An opaque key. Look anchors up by message_id or value.';
COMMENT ON COLUMN annals.anchors.message_id IS 'The message: messages.id.';
COMMENT ON COLUMN annals.anchors.kind IS 'One of file, commit, commitfest, release, bug and cve.';
COMMENT ON COLUMN annals.anchors.value IS 'The path, hex digits, number or CVE id.';
COMMENT ON COLUMN annals.anchors.resolved IS 'A commit''s full SHA, or a path that the code tools read; NULL if the history has none.';
COMMENT ON COLUMN annals.anchors.origin IS 'Where it stands: subject, body or patch.';

CREATE TABLE annals_store.commit_mentions (
	sha text COLLATE "C" NOT NULL,
	ord integer NOT NULL,
	kind text COLLATE "C" NOT NULL,
	value text COLLATE "C" NOT NULL,
	PRIMARY KEY (sha, ord)
);
CREATE INDEX ON annals_store.commit_mentions (value);

COMMENT ON TABLE annals_store.commit_mentions IS 'The mail, bugs and CVE ids that commit messages name.';
COMMENT ON COLUMN annals_store.commit_mentions.sha IS 'The commit.';
COMMENT ON COLUMN annals_store.commit_mentions.ord IS 'The mention''s place in the commit message, from 0.';
COMMENT ON COLUMN annals_store.commit_mentions.kind IS 'One of message, bug and cve.';
COMMENT ON COLUMN annals_store.commit_mentions.value IS 'A Message-ID, or as in anchors.';

CREATE TABLE annals_private.commit_mentions_read (
	stamp bigint NOT NULL,
	last_commit integer NOT NULL
);

COMMENT ON TABLE annals_private.commit_mentions_read IS 'How far commit_mentions has followed the history: one row, or none.';
COMMENT ON COLUMN annals_private.commit_mentions_read.stamp IS 'The build: history_generation.stamp.';
COMMENT ON COLUMN annals_private.commit_mentions_read.last_commit IS 'Its last commit that was read.';

CREATE TABLE annals_store.word_segments (
	id integer PRIMARY KEY,
	first_message integer NOT NULL,
	last_message integer NOT NULL,
	size bigint NOT NULL,
	stamp bigint NOT NULL DEFAULT random() * 2 ^ 62
);

COMMENT ON TABLE annals_store.word_segments IS 'The parts of the word index. Each message is in one of them.';
COMMENT ON COLUMN annals_store.word_segments.id IS 'Its key.';
COMMENT ON COLUMN annals_store.word_segments.first_message IS 'It holds no message below this messages.id.';
COMMENT ON COLUMN annals_store.word_segments.last_message IS 'It holds none above this one.';
COMMENT ON COLUMN annals_store.word_segments.size IS 'The bytes of its pages.';
COMMENT ON COLUMN annals_store.word_segments.stamp IS 'A random number that keys caches, since ids can recur after a restore.';

CREATE TABLE annals_store.word_pages (
	segment integer NOT NULL,
	last_key bigint NOT NULL,
	lists bytea NOT NULL,
	PRIMARY KEY (segment, last_key)
) WITH (toast_tuple_target = 8160);
ALTER TABLE annals_store.word_pages ALTER lists SET STORAGE EXTERNAL;

COMMENT ON TABLE annals_store.word_pages IS 'From the keys of words to the messages that hold them.';
COMMENT ON COLUMN annals_store.word_pages.segment IS 'Its segment: word_segments.id.';
COMMENT ON COLUMN annals_store.word_pages.last_key IS 'The greatest key on the page.';
COMMENT ON COLUMN annals_store.word_pages.lists IS 'Packed posting lists, in the order of their keys.';

CREATE TABLE annals_store.message_facts (
	block integer PRIMARY KEY,
	facts bytea NOT NULL
) WITH (toast_tuple_target = 8160);
ALTER TABLE annals_store.message_facts ALTER facts SET STORAGE EXTERNAL;

COMMENT ON TABLE annals_store.message_facts IS 'The date and length of every message, packed for ranking.';
COMMENT ON COLUMN annals_store.message_facts.block IS 'The messages.id of its messages, divided by 1,000.';
COMMENT ON COLUMN annals_store.message_facts.facts IS 'Eight bytes for each message.';

CREATE TABLE annals_store.patch_segments (
	id integer PRIMARY KEY,
	page_count integer NOT NULL,
	size bigint NOT NULL,
	message_ids integer[] NOT NULL
);

COMMENT ON TABLE annals_store.patch_segments IS 'The parts of the trigram index of patches. The patches of one message count as one text.';
COMMENT ON COLUMN annals_store.patch_segments.id IS 'Its key.';
COMMENT ON COLUMN annals_store.patch_segments.page_count IS 'How many pages it has.';
COMMENT ON COLUMN annals_store.patch_segments.size IS 'The bytes of the patches that it indexes.';
COMMENT ON COLUMN annals_store.patch_segments.message_ids IS 'The messages.id of each text, in order.';

CREATE TABLE annals_store.patch_pages (
	segment integer NOT NULL,
	page integer NOT NULL,
	lists bytea NOT NULL,
	PRIMARY KEY (segment, page)
) WITH (toast_tuple_target = 8160);
ALTER TABLE annals_store.patch_pages ALTER lists SET STORAGE EXTERNAL;

COMMENT ON TABLE annals_store.patch_pages IS 'From trigrams to the texts that hold them.';
COMMENT ON COLUMN annals_store.patch_pages.segment IS 'Its segment: patch_segments.id.';
COMMENT ON COLUMN annals_store.patch_pages.page IS 'Its number there, from 0.';
COMMENT ON COLUMN annals_store.patch_pages.lists IS 'Packed posting lists.';

CREATE TABLE annals_private.raw_messages (
	id integer PRIMARY KEY,
	size bigint NOT NULL,
	source_id bigint,
	arrived_at timestamptz,
	message_id text COLLATE "C" NOT NULL UNIQUE,
	lists text[] NOT NULL,
	profile text,
	archive_month text,
	archive_base text,
	problem text,
	packed bytea NOT NULL
) WITH (toast_tuple_target = 8160);
ALTER TABLE annals_private.raw_messages ALTER packed SET STORAGE EXTERNAL;
CREATE INDEX ON annals_private.raw_messages (id) WHERE problem IS NOT NULL;

COMMENT ON TABLE annals_private.raw_messages IS 'Each message as it came, from which all else can be made again.';
COMMENT ON COLUMN annals_private.raw_messages.id IS 'The same as messages.id.';
COMMENT ON COLUMN annals_private.raw_messages.size IS 'Its size in bytes, unpacked.';
COMMENT ON COLUMN annals_private.raw_messages.source_id IS 'As in messages.';
COMMENT ON COLUMN annals_private.raw_messages.arrived_at IS 'When the archive received it, if that is known.';
COMMENT ON COLUMN annals_private.raw_messages.message_id IS 'Its Message-ID.';
COMMENT ON COLUMN annals_private.raw_messages.lists IS 'As in messages.';
COMMENT ON COLUMN annals_private.raw_messages.profile IS 'The profile that the operator chose for it, if any.';
COMMENT ON COLUMN annals_private.raw_messages.archive_month IS 'As in messages.';
COMMENT ON COLUMN annals_private.raw_messages.archive_base IS 'What stands before the Message-ID in its source''s URLs.';
COMMENT ON COLUMN annals_private.raw_messages.problem IS 'Why it could not be parsed, and so has no row in messages.';
COMMENT ON COLUMN annals_private.raw_messages.packed IS 'Its bytes, as one zstd frame.';

CREATE TABLE annals_private.forgotten_messages (
	message_id text COLLATE "C" PRIMARY KEY,
	forgotten_at timestamptz NOT NULL DEFAULT now()
);

COMMENT ON TABLE annals_private.forgotten_messages IS 'The messages that the operator erased, which no import brings back.';
COMMENT ON COLUMN annals_private.forgotten_messages.message_id IS 'Its Message-ID.';
COMMENT ON COLUMN annals_private.forgotten_messages.forgotten_at IS 'When it was erased.';

CREATE TABLE annals_private.missing_messages (
	name text COLLATE "C" NOT NULL,
	referrer integer NOT NULL
);
CREATE INDEX ON annals_private.missing_messages (name);
CREATE INDEX ON annals_private.missing_messages (referrer);

COMMENT ON TABLE annals_private.missing_messages IS 'References to mail that is not stored, so that its arrival finds the threads that it changes.';
COMMENT ON COLUMN annals_private.missing_messages.name IS 'The Message-ID, with ASCII letters in lower case so that an address can be recognised.';
COMMENT ON COLUMN annals_private.missing_messages.referrer IS 'The message that names it: messages.id.';

CREATE TABLE annals_private.mail_cursors (
	list text NOT NULL,
	origin text NOT NULL,
	cursor text NOT NULL,
	PRIMARY KEY (list, origin)
);

COMMENT ON TABLE annals_private.mail_cursors IS 'How far each input has been imported.';
COMMENT ON COLUMN annals_private.mail_cursors.list IS 'The list that it was imported for.';
COMMENT ON COLUMN annals_private.mail_cursors.origin IS 'The input, such as a public-inbox repository.';
COMMENT ON COLUMN annals_private.mail_cursors.cursor IS 'Where reading goes on.';

CREATE TABLE annals_private.mail_counters (
	name text PRIMARY KEY,
	last_id integer NOT NULL
);

COMMENT ON TABLE annals_private.mail_counters IS 'Where ids come from. Unlike a sequence, a killed run uses none up.';
COMMENT ON COLUMN annals_private.mail_counters.name IS 'What is counted.';
COMMENT ON COLUMN annals_private.mail_counters.last_id IS 'The greatest id given out.';

CREATE TABLE annals_private.rethread_plans (
	id text PRIMARY KEY,
	changes bigint[] NOT NULL,
	planned_at timestamptz NOT NULL DEFAULT now()
);

COMMENT ON TABLE annals_private.rethread_plans IS 'What dry runs of mail rethread proposed.';
COMMENT ON COLUMN annals_private.rethread_plans.id IS 'What to give to --apply.';
COMMENT ON COLUMN annals_private.rethread_plans.changes IS 'A hash of each group of changes.';
COMMENT ON COLUMN annals_private.rethread_plans.planned_at IS 'When the dry run was.';
