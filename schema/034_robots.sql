-- A robot's reply was read as a reviewer's comment, and so made its series wait
-- for the author. The next "link" reads those threads again. The pattern may be
-- wider than the indexer's.

INSERT INTO annals_private.review_threads
SELECT DISTINCT m.thread_id
  FROM annals_store.post_replies r JOIN annals.messages m ON m.id = r.message
 WHERE m.from_name ~* 'bot|patchwork|reply|mailer-daemon'
    ON CONFLICT DO NOTHING;

INSERT INTO annals_private.stale_series
SELECT DISTINCT series_id FROM annals_store.series_postings v, annals_store.version_replies(v.id) r
 WHERE (SELECT thread_id FROM annals.messages WHERE id = r.message)
       IN (SELECT thread_id FROM annals_private.review_threads)
    ON CONFLICT DO NOTHING;
