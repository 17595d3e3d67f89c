-- The size of the graph without reading the mail, and indexes for lookups that
-- read a whole table.

SELECT annals_private.keep_counts('annals_store.message_anchors',
	$$('anchors ' || kind, 1)$$);
SELECT annals_private.keep_counts('annals_store.anchor_targets',
	$$('anchor targets ' || kind, 1)$$);

-- A reply counts once both it and its parent are stored, in whichever order
-- they came. No statement changes a message's own Message-ID.

INSERT INTO annals_store.counts
SELECT 'replies', count(*)
  FROM annals.messages m JOIN annals.messages p ON p.message_id = m.parent_message_id;

CREATE FUNCTION annals_private.count_replies() RETURNS trigger
LANGUAGE plpgsql AS $$
DECLARE
	change bigint;
BEGIN
	IF TG_OP = 'UPDATE' THEN
		SELECT sum(n * (SELECT count(*) FROM annals.messages WHERE message_id = parent))
		  INTO change
		  FROM (SELECT parent, sum(n)
			  FROM (SELECT parent_message_id, 1 FROM changed UNION ALL
				SELECT parent_message_id, -1 FROM former) named (parent, n)
			 GROUP BY parent HAVING sum(n) <> 0) moved (parent, n);
	ELSE
		-- A pair within the statement is found by both lookups after an
		-- INSERT, and by neither after a DELETE.
		SELECT (SELECT sum((SELECT count(*) FROM annals.messages
				     WHERE message_id = c.parent_message_id) +
				   (SELECT count(*) FROM annals.messages
				     WHERE parent_message_id = c.message_id))
			  FROM changed c) * CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END -
		       (SELECT sum(replies) FROM (
				SELECT count(*) FILTER (WHERE is_parent) * max((NOT is_parent)::int)
				  FROM (SELECT parent_message_id, true FROM changed UNION ALL
					SELECT message_id, false FROM changed) named (name, is_parent)
				 GROUP BY name) within (replies))
		  INTO change;
	END IF;
	IF change <> 0 THEN
		UPDATE annals_store.counts SET count = count + change WHERE name = 'replies';
	END IF;
	RETURN NULL;
END
$$;

COMMENT ON FUNCTION annals_private.count_replies IS 'Keeps the count of the messages whose parent is stored.';

CREATE TRIGGER count_replies_inserted AFTER INSERT ON annals.messages
	REFERENCING NEW TABLE changed
	EXECUTE FUNCTION annals_private.count_replies();
CREATE TRIGGER count_replies_updated AFTER UPDATE ON annals.messages
	REFERENCING NEW TABLE changed OLD TABLE former
	EXECUTE FUNCTION annals_private.count_replies();
CREATE TRIGGER count_replies_erased AFTER DELETE ON annals.messages
	REFERENCING OLD TABLE changed
	EXECUTE FUNCTION annals_private.count_replies();

CREATE INDEX ON annals.threads (root_message_id);
CREATE INDEX ON annals.authors (merged_into) WHERE merged_into IS NOT NULL;
CREATE INDEX threads_largest_to_extract_idx ON annals.threads
	((extraction_state <> 'pending'), message_count DESC, id)
	WHERE extracted_version IS DISTINCT FROM content_version;
