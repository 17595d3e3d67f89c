/*
 * indexer/mail/store/arrival.h - a message on its way into the database
 */
#pragma once

#include "indexer/mail/index/counts.h"

/* A batch is stored in one transaction, and three are in memory at a time. */
#define BATCH_MESSAGES 4000
#define BATCH_BYTES ((gsize)16 << 20)

/* Where a message came from: the columns of raw_messages with these names. */
typedef struct {
	GStrv lists;
	gint64 source_id;
	char *profile, *archive_month, *archive_base; /* each may be NULL */
} Provenance;

/* Counted, since the messages of an import share one. Starts zeroed. */
Provenance *provenance_new(void);
void provenance_unref(Provenance *provenance);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Provenance, provenance_unref)

typedef enum {
	ARRIVAL_NEW,
	ARRIVAL_REPLACES,   /* the stored message "id" */
	ARRIVAL_CROSS_POST, /* which "id" is, but for another list */
	ARRIVAL_KNOWN,
} ArrivalFate;

typedef struct {
	char *origin; /* for reports */
	char *message_id;
	GBytes *raw;
	gint64 arrived_at;
	Provenance *provenance;
	const MailRules *rules;

	ArrivalFate fate;
	guint32 id;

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

static inline gboolean
arrival_is_stored(const Arrival *arrival)
{
	return arrival->fate == ARRIVAL_NEW ||
	       arrival->fate == ARRIVAL_REPLACES;
}

/*
 * Parses, counts and packs, on every core, those that are to be stored and are
 * not prepared yet. One that comes with "packed" keeps it.
 */
void arrivals_prepare(GPtrArray *arrivals);

/* The same in a new thread, for the caller to join. NULL is an empty list. */
GThread *arrivals_start_preparing(GPtrArray *arrivals);

/* The raw message in raw_messages.packed, or ANNALS_ERROR_DAMAGED. */
GBytes *raw_unpack(const guint8 *packed, gsize size, GError **error);
