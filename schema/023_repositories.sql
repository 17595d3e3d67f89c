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

-- Every sync groups all back-patches again. These keep what is slow to learn.

CREATE TABLE annals_private.history_original (
	generation int REFERENCES annals_store.history_generation ON DELETE CASCADE,
	commit int,
	original text COLLATE "C",
	PRIMARY KEY (generation, commit, original)
);

COMMENT ON TABLE annals_private.history_original IS
	'What messages say that their commit copies, as in "cherry picked from commit SHA".';
COMMENT ON COLUMN annals_private.history_original.generation IS 'history_generation.id.';
COMMENT ON COLUMN annals_private.history_original.commit IS 'The copy.';
COMMENT ON COLUMN annals_private.history_original.original IS
	'The SHA that it names, perhaps abbreviated. The repository may lack that commit.';

CREATE TABLE annals_private.history_comparison (
	generation int REFERENCES annals_store.history_generation ON DELETE CASCADE,
	older int,
	newer int,
	is_alike bool NOT NULL,
	PRIMARY KEY (generation, older, newer)
);

COMMENT ON TABLE annals_private.history_comparison IS
	'The pairs of commits with one subject whose changed lines were compared.';
COMMENT ON COLUMN annals_private.history_comparison.generation IS 'history_generation.id.';
COMMENT ON COLUMN annals_private.history_comparison.older IS 'One commit.';
COMMENT ON COLUMN annals_private.history_comparison.newer IS 'The other.';
COMMENT ON COLUMN annals_private.history_comparison.is_alike IS
	'Whether half of the smaller one''s changed lines are the other''s too.';
