-- What joins commits to the mail.

CREATE VIEW annals.code_commit_threads AS
SELECT * FROM (
SELECT c.sha, m.thread_id, 'trailer'::text COLLATE "C" AS via, c.value AS message_id
  FROM annals_store.commit_mentions c
  LEFT JOIN annals.messages m ON m.message_id = c.value
 WHERE c.kind = 'message'
UNION ALL
(SELECT DISTINCT ON (t.resolved, m.thread_id)
	t.resolved, m.thread_id, 'anchor', m.message_id
   FROM annals_store.anchor_targets t
   JOIN annals_store.message_anchors a USING (value, kind)
   JOIN annals.messages m ON m.id = a.message_id AND m.sent_at >= t.not_before
  WHERE t.kind = 'commit' AND t.resolved IS NOT NULL
  ORDER BY t.resolved, m.thread_id, m.sent_at, m.message_id)
UNION ALL
(SELECT DISTINCT ON (c.sha, m.thread_id) c.sha, m.thread_id, c.kind, m.message_id
   FROM annals_store.commit_mentions c
   JOIN annals_store.message_anchors a USING (value, kind)
   JOIN annals.messages m ON m.id = a.message_id
  ORDER BY c.sha, m.thread_id, m.sent_at, m.message_id)
) link
WHERE EXISTS (SELECT FROM annals.code_commits c WHERE c.sha = link.sha);

COMMENT ON VIEW annals.code_commit_threads IS 'The threads that belong with each commit.';
COMMENT ON COLUMN annals.code_commit_threads.sha IS 'The commit: code_commits.sha.';
COMMENT ON COLUMN annals.code_commit_threads.thread_id IS 'The thread: threads.id. NULL if a trailer names mail that is not stored.';
COMMENT ON COLUMN annals.code_commit_threads.via IS 'trailer: the commit names the message. anchor: the message names the commit. bug, cve: both name the same one.';
COMMENT ON COLUMN annals.code_commit_threads.message_id IS 'The Message-ID that the trailer names, else of the thread''s first message with the mention.';
