-- The series that a series needs applied first. Its text names them by
-- Message-ID, which redaction takes for an address. "mail reparse" fills it.

ALTER TABLE annals.messages ADD COLUMN based_on text[] COLLATE "C";

COMMENT ON COLUMN annals.messages.based_on IS 'The Message-IDs in its Based-on and prerequisite-message-id lines. NULL if there are none.';
