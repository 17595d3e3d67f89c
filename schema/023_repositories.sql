-- What a sync must know of how the stored history was made.

ALTER TABLE annals_private.history_source
	ADD COLUMN main_branch text,
	ADD COLUMN replacements bigint NOT NULL DEFAULT 0,
	ADD COLUMN backpatch_rules int NOT NULL DEFAULT 0;

COMMENT ON COLUMN annals_private.history_source.main_branch IS
	'The main branch, if the operator named one.';
COMMENT ON COLUMN annals_private.history_source.replacements IS
	'A hash of the replace refs and grafts that shaped the stored commits; 0 for none. A sync that finds others builds anew.';
COMMENT ON COLUMN annals_private.history_source.backpatch_rules IS
	'The version of the rules that grouped the back-patches. A sync with other rules groups them again.';
