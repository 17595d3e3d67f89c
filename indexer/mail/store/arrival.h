/*
 * indexer/mail/store/arrival.h - a message on its way into the database
 */
#pragma once

#include "common/db/db.h"
#include "common/mail/raw.h"
#include "common/parallel.h"
#include "indexer/mail/index/counts.h"
#include "indexer/mail/rule_book.h"

/* A batch is stored in one transaction, and three are in memory at a time. */
#define BATCH_MESSAGES 4000
#define BATCH_BYTES ((gsize)16 << 20)

/* Where a message came from: the columns of raw_messages with these names. */
typedef struct {
	GStrv lists;
	gint64 source_id;
	char *profile, *archive_month, *archive_base; /* each may be NULL */
} Provenance;

/*
 * Takes over the lists and copies the rest. It is counted, since the messages
 * of an import share one.
 */
Provenance *provenance_new(GStrv lists, gint64 source_id, const char *profile,
			   const char *archive_month, const char *archive_base);
void provenance_unref(Provenance *provenance);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Provenance, provenance_unref)

typedef enum {
	ARRIVAL_NEW,
	ARRIVAL_REPLACES,   /* the stored message "id" */
	ARRIVAL_CROSS_POST, /* which "id" is, but for another list */
	ARRIVAL_KNOWN,
	ARRIVAL_WITHDRAWS,   /* the stored message "id" */
	ARRIVAL_LEAVES_LIST, /* withdraws "id" from just one of its lists */
} ArrivalFate;

typedef struct {
	char *origin; /* for reports */
	char *message_id;
	GBytes *raw;
	gint64 arrived_at;
	Provenance *provenance;
	const MailRules *rules;
	gboolean is_withdrawal; /* its archive has deleted it */

	ArrivalFate fate;
	guint32 id;
	char *refusal; /* why it is set aside, if it is */

	/* Made by arrivals_prepare(): */
	GBytes *packed;
	char *sha256;
	char *problem; /* if it cannot be parsed; and otherwise: */
	MailMessage *message;
	WordCounts counts;

	guint32 thread_id, sender_id, author_id;
} Arrival;

/* A list that owns its Arrivals. */
GPtrArray *arrivals_new(void);

/* Adds a zeroed one, with a share in the provenance. */
Arrival *arrivals_add(GPtrArray *arrivals, Provenance *provenance,
		      const MailRules *rules);

/* What a statement selects first for arrivals_add_row(). */
#define ARRIVAL_COLUMNS(lists)                                                 \
	"message_id, arrived_at, " lists                                       \
	", source_id, profile,"                                                \
	" archive_month, archive_base, packed"
#define ARRIVAL_COLUMN_COUNT 8

/* Adds one that the database kept. If that copy is damaged, it is refused. */
Arrival *arrivals_add_row(GPtrArray *arrivals, RuleBook *book,
			  const PGresult *rows, int row);

/* Warns of what could not be parsed in one that was stored. */
void arrival_report_problems(const Arrival *arrival);

static inline gboolean
arrival_is_stored(const Arrival *arrival)
{
	return !arrival->refusal && (arrival->fate == ARRIVAL_NEW ||
				     arrival->fate == ARRIVAL_REPLACES);
}

/* Fills in "packed" and "sha256", where they are missing. */
void arrival_pack(Arrival *arrival);

/*
 * Parses, counts and packs, on every core, those that are to be stored and are
 * not prepared yet.
 */
void arrivals_prepare(GPtrArray *arrivals);

/*
 * Begins the same, for the caller to parallel_finish(). That leaves a core to
 * PostgreSQL, whose part of an import cannot be shared out.
 */
ParallelLoop *arrivals_start_preparing(GPtrArray *arrivals);

/* The mail_message_id() of a raw message, for the caller to free. */
char *raw_message_id(GBytes *raw);
