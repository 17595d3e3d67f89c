-- What "annals-index mail addresses show" lets the role annals_mail read.

CREATE TABLE annals_private.redactions (
	message_id integer PRIMARY KEY,
	originals text[] COMPRESSION lz4 NOT NULL
);

COMMENT ON TABLE annals_private.redactions IS 'What redaction took out of each message. "mail addresses show" adds the rows that older mail lacks.';
COMMENT ON COLUMN annals_private.redactions.message_id IS 'The message: messages.id.';
COMMENT ON COLUMN annals_private.redactions.originals IS 'What each [email] stands for: in the subject, in the body, and in each patch by its ord. An empty string ends each of those lists.';

-- The reader cannot use this schema, so it could not call the function even
-- where a restore has left out the REVOKE.
CREATE FUNCTION annals_private.raw_mail(ids integer[], with_bytes boolean)
RETURNS TABLE (id integer, address text, originals text[], packed bytea)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
	SELECT m.id, s.address, r.originals,
	       (SELECT packed FROM annals_private.raw_messages WHERE id = m.id AND with_bytes)
	  FROM annals.messages m
	  JOIN annals_private.senders s ON s.id = m.sender_id
	  LEFT JOIN annals_private.redactions r ON r.message_id = m.id
	 WHERE m.id = ANY (ids)
$$;

REVOKE EXECUTE ON FUNCTION annals_private.raw_mail FROM PUBLIC;

COMMENT ON FUNCTION annals_private.raw_mail IS 'For each of those messages, its sender''s address, what was redacted, and if asked for its raw copy.';

CREATE FUNCTION annals_store.addresses_are_shown() RETURNS boolean
LANGUAGE sql STABLE AS $$
	SELECT EXISTS (
		SELECT FROM pg_roles r, pg_namespace n JOIN pg_proc p ON p.pronamespace = n.oid
		 WHERE r.rolname = 'annals_mail'
		   AND n.nspname = 'annals_private' AND p.proname = 'raw_mail'
		   AND has_schema_privilege(r.oid, n.oid, 'USAGE')
		   AND has_function_privilege(r.oid, p.oid, 'EXECUTE'))
$$;

COMMENT ON FUNCTION annals_store.addresses_are_shown IS 'Whether "annals-index mail addresses show" is in force. The grant itself is the only record of that.';
