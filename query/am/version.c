/*
 * query/am/version.c - which version of a series to apply, and which parts
 */
#include "query/am/version.h"

#include "common/error.h"
#include "query/links/patches.h"

/* The end of a range such as "3-". */
#define TO_THE_END G_MAXINT

typedef struct {
	guint first, last;
} Range;

/* A reply stands for the post above it, or else for the thread's latest. */
static gboolean
find_post(Db *db, guint32 *message, GError **error)
{
	static const char sql[] =
		"SELECT m.id FROM messages o JOIN messages m USING (thread_id)"
		" WHERE o.id = $1 AND NOT o.has_patch AND EXISTS ("
		"   SELECT FROM series_postings WHERE NOT is_suggestion"
		"      AND id = ANY (ARRAY(SELECT version_id FROM versions_in(m.id))))"
		" ORDER BY m.id = o.id DESC,"
		"          array_position(o.references_ids, m.message_id) DESC NULLS LAST,"
		"          m.sent_at DESC LIMIT 1";
	g_autoptr(PGresult) rows =
		db_query(db, sql, DB_PARAMS(db_int(*message)), error);

	if (PQntuples(rows) > 0)
		*message = (guint32)db_get_int(rows, 0, 0);
	return rows != NULL;
}

/* The patches of the post that is named, or of a series' newest version. */
static Ids *
find_patches(ToolCall *call, const AmChoice *choice, GError **error)
{
	static const char sql[] =
		"SELECT patch_id FROM version_parts((SELECT id FROM series_versions"
		" WHERE series_id = $1 ORDER BY version DESC LIMIT 1))";
	MailScope scope;
	guint64 series;
	guint32 message;

	if (g_ascii_string_to_unsigned(choice->message_id, 10, 1, G_MAXINT,
				       &series, NULL)) {
		g_autoptr(Ids) patches = ids_new();

		return ids_query(patches, call->db, sql,
				 DB_PARAMS(db_int((gint64)series)), error) ?
			       g_steal_pointer(&patches) :
			       NULL;
	}
	if (!mail_scope_read(&scope, call, error) ||
	    !mail_find_message(call, &scope, choice->message_id, &message, NULL,
			       error) ||
	    !find_post(call->db, &message, error))
		return NULL;
	return patches_find(call, &scope, message, choice->filename,
			    PATCHES_PATCHSET, error);
}

enum {
	VERSION_ID,
	VERSION_NAME,
	VERSION_MESSAGE,
	IS_NAMED
};

/* The newest first. One that its author gave no label goes by its place. */
static PGresult *
list_versions(ToolCall *call, const AmChoice *choice, GError **error)
{
	static const char sql[] =
		"WITH named AS (SELECT v.id, v.series_id FROM series_postings v"
		"    JOIN series_members p ON p.version_id = v.id"
		"   WHERE p.patch_id = ANY ($1) ORDER BY v.version DESC LIMIT 1)"
		" SELECT v.id, coalesce(v.label, v.version::text), v.message_id, v.id = named.id"
		"   FROM series_versions v JOIN named USING (series_id) ORDER BY v.version DESC";
	g_autoptr(Ids) patches = find_patches(call, choice, error);
	g_autoptr(PGresult) rows =
		patches ? db_query(call->db, sql, DB_PARAMS(ids_param(patches)),
				   error) :
			  NULL;

	if (rows && PQntuples(rows) == 0)
		return fail_null(
			error, ANNALS_ERROR_NOT_FOUND,
			"there is no series for \"%.200s\"\n"
			"hint: Find one with list_series. New mail is in none until \"annals-index link\" has run.",
			choice->message_id);
	return g_steal_pointer(&rows);
}

/* Returns its row, or -1. */
static int
pick_version(const PGresult *versions, const char *wanted, GError **error)
{
	g_autoptr(GString) names = g_string_new(NULL);

	if (!wanted)
		return 0;
	for (int row = 0; row < PQntuples(versions); row++) {
		const char *name = db_get_text(versions, row, VERSION_NAME);

		if (g_str_equal(wanted, AM_THIS_VERSION) ?
			    db_get_bool(versions, row, IS_NAMED) :
			    g_str_equal(wanted + byte_in(*wanted, "vV#"), name))
			return row;
		g_string_append_printf(names, "%s%s", row ? ", " : "", name);
	}
	g_set_error(error, ANNALS_ERROR, ANNALS_ERROR_NOT_FOUND,
		    "the series has no version \"%.100s\"\nhint: It has %s.",
		    wanted, names->str);
	return -1;
}

static GArray *
parse_ranges(const char *text, GError **error)
{
	g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(Range));
	Span rest = span_of(text);
	Range range;

	do {
		span_take_number(&rest, &range.first);
		range.last = range.first;
		if (span_take(&rest, "-") &&
		    !span_take_number(&rest, &range.last))
			range.last = TO_THE_END;
		if (range.first == 0 || range.last < range.first)
			break;
		g_array_append_val(ranges, range);
		if (rest.size == 0)
			return g_steal_pointer(&ranges);
	} while (span_take(&rest, ","));
	return fail_null(
		error, ANNALS_ERROR_USAGE,
		"invalid parts \"%.100s\": must be numbers from 1, as in 1,3-5 or 2-",
		text);
}

static gboolean
ranges_contain(const GArray *ranges, guint number)
{
	for (guint i = 0; i < ranges->len; i++) {
		Range range = g_array_index(ranges, Range, i);

		if (range.first <= number && number <= range.last)
			return TRUE;
	}
	return FALSE;
}

static void
append_range(GString *out, guint first, guint last)
{
	if (first <= last)
		g_string_append_printf(out, "%s%u", out->len ? "," : "", first);
	if (first < last)
		g_string_append_printf(out, "-%u", last);
}

/* "1,3-5" for sorted numbers. The caller frees it. */
static char *
format_numbers(const Ids *numbers)
{
	const guint32 *all = ids_data(numbers);
	GString *out = g_string_new(NULL);

	for (guint first = 0, i = 0; i < numbers->len; i++)
		if (i + 1 == numbers->len || all[i + 1] != all[i] + 1) {
			append_range(out, all[first], all[i]);
			first = i + 1;
		}
	return g_string_free(out, FALSE);
}

/* Appends the numbers from "first" to "last" that are not stored. */
static void
append_missing(GString *out, const Ids *stored, guint first, guint last)
{
	for (guint i = ids_position(stored, first);
	     i < stored->len && ids_data(stored)[i] <= last; i++) {
		append_range(out, first, ids_data(stored)[i] - 1);
		first = ids_data(stored)[i] + 1;
	}
	append_range(out, first, last);
}

/* "total" is how many parts the subjects announce, or 0. */
static gboolean
check_complete(const char *name, const GArray *ranges, const Ids *stored,
	       guint total, GError **error)
{
	g_autoptr(GString) missing = g_string_new(NULL);
	g_autofree char *present = format_numbers(stored);
	guint last = stored->len ? ids_data(stored)[stored->len - 1] : 0;
	guint end = MAX(total, stored->len);

	for (guint i = 0; i < ranges->len; i++) {
		Range range = g_array_index(ranges, Range, i);

		if (range.last == TO_THE_END)
			range.last = MAX(end, range.first);
		if (range.last > MAX(end, last))
			return fail(error, ANNALS_ERROR_NOT_FOUND,
				    "version %s of the series has no part %u\n"
				    "hint: It has %s.",
				    name, range.last, present);
		append_missing(missing, stored, range.first, range.last);
	}
	return missing->len == 0 ||
	       fail(error, ANNALS_ERROR_NOT_FOUND,
		    "version %s of the series is missing part%s %s of %u\n"
		    "hint: To take what is stored, give --parts %s.",
		    name, strpbrk(missing->str, ",-") ? "s" : "", missing->str,
		    end, present);
}

static void
note_foreign(ToolCall *call, Ids *foreign, guint count)
{
	gboolean is_all = foreign->len == count;

	ids_sort(foreign);

	g_autofree char *numbers = format_numbers(foreign);

	if (is_all)
		tool_note(call, "This series is for another repository.");
	else if (foreign->len > 0)
		tool_note(call, "These parts are for another repository: %s.",
			  numbers);
}

static GArray *
pick_parts(ToolCall *call, gint64 version, const char *name,
	   const GArray *ranges, GError **error)
{
	enum {
		PATCH,
		MESSAGE,
		NUMBER,
		TOTAL,
		OURS,
		SIZE
	};
	static const char sql[] =
		"SELECT p.id, p.message_id,"
		"       CASE WHEN p.subject_total > 1 AND p.subject_part > 0 AND NOT s.carried"
		"            THEN p.subject_part ELSE s.part END,"
		"       CASE WHEN NOT s.carried THEN p.subject_total END,"
		"       (SELECT ours FROM series_members WHERE patch_id = p.id),"
		"       octet_length(p.content)"
		"  FROM series_version_parts s JOIN patches p ON p.id = s.patch_id"
		" WHERE s.version_id = $1 ORDER BY s.part";
	g_autoptr(PGresult) rows =
		db_query(call->db, sql, DB_PARAMS(db_int(version)), error);
	g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(AmPart));
	g_autoptr(Ids) stored = ids_new(), foreign = ids_new();
	gint64 total = 0, size = 0;

	if (!rows)
		return NULL;
	for (int row = 0; row < PQntuples(rows); row++) {
		AmPart part = { (guint32)db_get_int(rows, row, PATCH),
				(guint32)db_get_int(rows, row, MESSAGE),
				(guint)db_get_int(rows, row, NUMBER) };

		ids_add(stored, part.number);
		total = MAX(total, db_get_int(rows, row, TOTAL));
		if (!ranges_contain(ranges, part.number))
			continue;
		g_array_append_val(parts, part);
		size += db_get_int(rows, row, SIZE);
		if (!db_get_bool(rows, row, OURS))
			ids_add(foreign, part.number);
	}
	ids_sort(stored);
	if (!check_complete(name, ranges, stored, (guint)total, error))
		return NULL;
	if (size > AM_MAX_MIB << 20)
		return fail_null(error, ANNALS_ERROR_LIMIT,
				 "the patches have %" G_GINT64_FORMAT
				 " bytes, and the limit is %d MiB\n"
				 "hint: Take a few at a time, with --parts.",
				 size, AM_MAX_MIB);
	note_foreign(call, foreign, parts->len);
	return g_steal_pointer(&parts);
}

GArray *
am_choose(ToolCall *call, const AmChoice *choice, GError **error)
{
	g_autoptr(GArray) ranges =
		parse_ranges(choice->parts ? choice->parts : "1-", error);
	g_autoptr(PGresult) versions =
		ranges ? list_versions(call, choice, error) : NULL;
	int row =
		versions ? pick_version(versions, choice->version, error) : -1;

	if (row < 0)
		return NULL;

	const char *name = db_get_text(versions, row, VERSION_NAME);

	if (!choice->version && !db_get_bool(versions, row, IS_NAMED))
		tool_note(
			call,
			"This is the newest version, %s, from %s. For the one that you named, give --version " AM_THIS_VERSION
			".",
			name, db_get_text(versions, row, VERSION_MESSAGE));
	return pick_parts(call, db_get_int(versions, row, VERSION_ID), name,
			  ranges, error);
}
