#include "indexer/mail/store/arrival.h"

#include <openssl/sha.h>
#include <zstd.h>

#include "indexer/progress.h"

/* Higher levels gain little on a few kilobytes, and slow an import. */
#define ZSTD_LEVEL 1

Provenance *
provenance_new(GStrv lists, gint64 source_id, const char *profile,
	       const char *archive_month, const char *archive_base)
{
	Provenance provenance = { lists, source_id, g_strdup(profile),
				  g_strdup(archive_month),
				  g_strdup(archive_base) };

	return g_atomic_rc_box_dup(sizeof provenance, &provenance);
}

static void
provenance_clear(gpointer data)
{
	Provenance *provenance = data;

	g_strfreev(provenance->lists);
	g_free(provenance->profile);
	g_free(provenance->archive_month);
	g_free(provenance->archive_base);
}

void
provenance_unref(Provenance *provenance)
{
	g_atomic_rc_box_release_full(provenance, provenance_clear);
}

static void
arrival_free(gpointer data)
{
	Arrival *arrival = data;

	g_free(arrival->origin);
	g_free(arrival->message_id);
	g_bytes_unref(arrival->raw);
	provenance_unref(arrival->provenance);
	g_bytes_unref(arrival->packed);
	g_free(arrival->refusal);
	g_free(arrival->sha256);
	g_free(arrival->problem);
	g_clear_pointer(&arrival->message, mail_message_free);
	g_free(arrival->counts.words);
	g_bytes_unref(arrival->counts.pairs);
	g_free(arrival);
}

GPtrArray *
arrivals_new(void)
{
	return g_ptr_array_new_with_free_func(arrival_free);
}

Arrival *
arrivals_add(GPtrArray *arrivals, Provenance *provenance,
	     const MailRules *rules)
{
	Arrival *arrival = g_new0(Arrival, 1);

	arrival->provenance = g_atomic_rc_box_acquire(provenance);
	arrival->rules = rules;
	g_ptr_array_add(arrivals, arrival);
	return arrival;
}

Arrival *
arrivals_add_row(GPtrArray *arrivals, RuleBook *book, const PGresult *rows,
		 int row)
{
	enum {
		MESSAGE_ID,
		ARRIVED_AT,
		LISTS,
		SOURCE_ID,
		PROFILE,
		ARCHIVE_MONTH,
		ARCHIVE_BASE,
		PACKED,
	};
	g_autoptr(Provenance) from =
		provenance_new(db_get_texts(rows, row, LISTS),
			       db_get_int(rows, row, SOURCE_ID),
			       db_get_text(rows, row, PROFILE),
			       db_get_text(rows, row, ARCHIVE_MONTH),
			       db_get_text(rows, row, ARCHIVE_BASE));
	gsize size = 0;
	const guint8 *packed = db_get_bytes(rows, row, PACKED, &size);
	Arrival *arrival = arrivals_add(
		arrivals, from,
		rule_book_get(book, from->profile, from->lists[0]));
	arrival->message_id = g_strdup(db_get_text(rows, row, MESSAGE_ID));
	arrival->arrived_at = db_get_time(rows, row, ARRIVED_AT);
	arrival->packed = g_bytes_new(packed, size);
	arrival->raw = raw_unpack(rows, row, PACKED);
	if (!arrival->raw)
		arrival->refusal = g_strdup("its stored raw copy is damaged");
	return arrival;
}

void
arrival_report_problems(const Arrival *arrival)
{
	if (!arrival->message) {
		progress_warn("%s: kept unparsed: %s", arrival->origin,
			      arrival->problem);
		return;
	}
	for (guint i = 0; i < arrival->message->warnings->len; i++)
		progress_warn(
			"%s: %s", arrival->origin,
			(const char *)arrival->message->warnings->pdata[i]);
}

static void
free_compressor(gpointer context)
{
	ZSTD_freeCCtx(context);
}

static GBytes *
raw_pack(const char *raw, gsize size)
{
	static GPrivate own_context = G_PRIVATE_INIT(free_compressor);
	ZSTD_CCtx *context = g_private_get(&own_context);
	gsize room = ZSTD_compressBound(size);
	char *packed = g_malloc(room);

	if (!context) {
		context = ZSTD_createCCtx();
		ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel,
				       ZSTD_LEVEL);
		ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
		g_private_set(&own_context, context);
	}

	gsize length = ZSTD_compress2(context, packed, room, raw, size);
	g_assert(!ZSTD_isError(length));
	return g_bytes_new_take(g_realloc(packed, length), length);
}

char *
raw_message_id(GBytes *raw)
{
	return mail_message_id(g_bytes_get_data(raw, NULL),
			       g_bytes_get_size(raw));
}

/* GLib's SHA-256 takes five times as long as OpenSSL's. */
static char *
sha256_hex(const char *raw, gsize size)
{
	guint8 digest[SHA256_DIGEST_LENGTH];
	char *hex = g_malloc0(sizeof digest * 2 + 1);

	SHA256((const guint8 *)raw, size, digest);
	for (gsize i = 0; i < sizeof digest; i++) {
		hex[i * 2] = "0123456789abcdef"[digest[i] >> 4];
		hex[i * 2 + 1] = "0123456789abcdef"[digest[i] & 15];
	}
	return hex;
}

void
arrival_pack(Arrival *arrival)
{
	gsize size = 0;

	if (arrival->sha256)
		return;

	const char *raw = g_bytes_get_data(arrival->raw, &size);
	arrival->sha256 = sha256_hex(raw, size);
	if (!arrival->packed)
		arrival->packed = raw_pack(raw, size);
}

static gboolean
prepare(gsize index, G_GNUC_UNUSED guint worker, gpointer data,
	G_GNUC_UNUSED GError **error)
{
	Arrival *arrival = ((GPtrArray *)data)->pdata[index];

	if (!arrival_is_stored(arrival) || arrival->message || arrival->problem)
		return TRUE;

	g_autoptr(GError) problem = NULL;
	gsize size = 0;
	const char *raw = g_bytes_get_data(arrival->raw, &size);

	arrival_pack(arrival);
	arrival->message = mail_parse(arrival->rules, raw, size,
				      arrival->arrived_at, &problem);
	if (arrival->message)
		arrival->counts = word_counts(arrival->message);
	else
		arrival->problem = g_utf8_make_valid(problem->message, -1);
	return TRUE;
}

void
arrivals_prepare(GPtrArray *arrivals)
{
	parallel_for(arrivals->len, prepare, arrivals, NULL);
}

ParallelLoop *
arrivals_start_preparing(GPtrArray *arrivals)
{
	return parallel_start(arrivals->len, prepare, arrivals);
}
