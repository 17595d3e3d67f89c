-- What lets a new sender be compared with the few that it could be, not with all.

ALTER TABLE annals_private.senders
	ADD COLUMN name_key bigint,
	ADD COLUMN address_key bigint;
CREATE INDEX ON annals_private.senders (name_key);
CREATE INDEX ON annals_private.senders (address_key);

COMMENT ON COLUMN annals_private.senders.name_key IS 'A hash of the folded name, after the mailmap. If it is NULL, the next grouping of authors takes this sender in, and sets both keys.';
COMMENT ON COLUMN annals_private.senders.address_key IS 'A hash of the address, after the mailmap; 0 if there is none.';
