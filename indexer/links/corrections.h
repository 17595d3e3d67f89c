/*
 * indexer/links/corrections.h - what a maintainer says that "link" got wrong
 *
 * Corrections are kept by Message-ID and SHA, and nothing that is derived can
 * erase them. Each function here changes them inside mail_transaction(), and
 * queues what they concern for the next links_run().
 */
#pragma once

#include "common/db/db.h"

typedef struct {
	/* A Message-ID, or a series_id for its newest version. */
	const char *post;
	const char *value; /* as each function says */
} Correction;

/* The value is the state of the series' newest version. */
gboolean correction_set_state(Db *db, const Correction *correction,
			      GError **error);

/* The value is an author's name, address or id. */
gboolean correction_delegate(Db *db, const Correction *correction,
			     GError **error);

/* The value is a post of another series. Their dates decide the order. */
gboolean correction_join_series(Db *db, const Correction *correction,
				GError **error);

/* Makes the post's version the first of a series. It takes no value. */
gboolean correction_part_version(Db *db, const Correction *correction,
				 GError **error);

/* The value is a revision, which the post became, or its series did not. */
gboolean correction_join_commit(Db *db, const Correction *correction,
				GError **error);
gboolean correction_part_commit(Db *db, const Correction *correction,
				GError **error);

/* Takes back all that was said of the post's series. It takes no value. */
gboolean correction_reset(Db *db, const Correction *correction, GError **error);

/* A row for each, oldest first: its day, Message-ID, and what it says. */
PGresult *corrections_list(Db *db, GError **error);
