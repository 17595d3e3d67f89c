#include "query/review/stack.h"

#include "common/error.h"
#include "common/libgit2.h"

#define MAX_PREREQUISITE_SERIES 32
#define MAX_MISSING_SHOWN 20

/* No index has patch ids, so they are computed for the likeliest patches. */
#define MAX_PATCH_ID_SEARCH 1000
#define PATCHES_AT_ONCE 50

enum {
	PART_ID,
	PART_IS_OWN,
	PART_IS_OURS,
	PART_NUMBER,
	PART_TOTAL,
	PART_BYTES
};

/* What a series says of itself, in its cover letter or its parts. */
enum {
	SAID_MESSAGE_ID, /* NULL but for the message that was asked for */
	SAID_SUBJECT,
	SAID_SENT_AT,
	SAID_AUTHOR,
	SAID_BASED_ON,
	SAID_BODY
};

/* The search for prerequisites. A series goes by its first patch. */
typedef struct {
	Stack *stack;
	GHashTable *open, *done;
	Ids *ids, *foreign;
} Gathering;

static gboolean
has_number(const PGresult *rows, gint64 number)
{
	for (int row = 0; row < PQntuples(rows); row++)
		if (db_get_int(rows, row, PART_NUMBER) == number)
			return TRUE;
	return FALSE;
}

/* The first "count" rows must be all the parts up to the last of them. */
static gboolean
check_complete(const PGresult *rows, int count, gboolean whole, GError **error)
{
	gint64 total = db_get_int(rows, count - 1, PART_TOTAL);
	gint64 last = whole ? total : db_get_int(rows, count - 1, PART_NUMBER);
	g_autoptr(GString) missing = g_string_new(NULL);
	guint shown = 0;

	if (count >= MIN(last, total))
		return TRUE;
	for (gint64 n = 1; n <= last && shown <= MAX_MISSING_SHOWN; n++) {
		if (has_number(rows, n))
			continue;
		if (shown++ == MAX_MISSING_SHOWN)
			g_string_append(missing, " and more");
		else
			g_string_append_printf(missing, "%s%" G_GINT64_FORMAT,
					       missing->len ? ", " : "", n);
	}
	return shown == 0 ||
	       fail(error, ANNALS_ERROR_NOT_FOUND,
		    "the series is incomplete: it lacks part%s %s of %" G_GINT64_FORMAT
		    "\n"
		    "hint: Name a part before the first that is missing, or import the rest and run \"annals-index link\".",
		    shown > 1 ? "s" : "", missing->str, total);
}

static gboolean
check_size(guint count, gint64 bytes, GError **error)
{
	return (count <= MAX_STACK_PATCHES && bytes <= MAX_DIFF_BYTES) ||
	       fail(error, ANNALS_ERROR_LIMIT,
		    "it takes %u patch%s of %" G_GINT64_FORMAT
		    " bytes, and the limit is %d patches or %d MiB\n"
		    "hint: Read them with get_patch, or apply them with git.",
		    count, count == 1 ? "" : "es", bytes, MAX_STACK_PATCHES,
		    MAX_DIFF_BYTES >> 20);
}

static gboolean
fail_foreign(GError **error)
{
	return fail(
		error, ANNALS_ERROR_INVALID,
		"it is a patch for another repository, which shares the list\n"
		"hint: Read it with get_patch.");
}

static gboolean
read_parts(Parts *parts, const PGresult *rows, gboolean whole, GError **error)
{
	parts->wanted = (guint)PQntuples(rows);
	for (int row = 0; row < PQntuples(rows); row++) {
		guint32 id = (guint32)db_get_int(rows, row, PART_ID);

		ids_add(parts->ids, id);
		parts->bytes += db_get_int(rows, row, PART_BYTES);
		if (!db_get_bool(rows, row, PART_IS_OURS))
			ids_add(parts->foreign, id);
		if (!whole && db_get_bool(rows, row, PART_IS_OWN)) {
			parts->has_own = TRUE;
			parts->wanted = parts->ids->len;
		}
	}

	/* What else is wrong with such a series is beside the point. */
	gboolean is_foreign = parts->foreign->len == parts->ids->len;
	GError **told = is_foreign ? NULL : error;

	return (check_complete(rows, (int)parts->wanted, !parts->has_own,
			       told) &&
		check_size(parts->ids->len, parts->bytes, told)) ||
	       (is_foreign && fail_foreign(error));
}

static void
parts_clear(Parts *parts)
{
	g_clear_pointer(&parts->ids, g_array_unref);
	g_clear_pointer(&parts->foreign, g_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parts, parts_clear)

static gboolean
find_parts(Parts *parts, Stack *stack, const char *message_id, gboolean whole,
	   GError **error)
{
	static const char sql[] =
		"SELECT p.id, p.message_id = $2,"
		"       (SELECT ours FROM series_members WHERE patch_id = p.id) IS NOT FALSE,"
		"       subject_part, subject_total, octet_length(content)"
		"  FROM unnest($1) WITH ORDINALITY wanted(id, place),"
		"       LATERAL (SELECT * FROM patches WHERE id = wanted.id LIMIT 1) p"
		" ORDER BY place";
	ToolCall *call = stack->call;

	parts->ids = ids_new();
	parts->foreign = ids_new();
	if (!mail_find_message(call, &stack->scope, message_id, &parts->message,
			       NULL, error))
		return FALSE;

	g_autoptr(Ids) ids = patches_find(call, &stack->scope, parts->message,
					  NULL, PATCHES_PATCHSET, error);
	g_autoptr(PGresult) rows =
		ids ? db_query(
			      call->db, sql,
			      DB_PARAMS(ids_param(ids), db_int(parts->message)),
			      error) :
		      NULL;

	return rows && read_parts(parts, rows, whole, error);
}

gboolean
stack_find(Stack *stack, ToolCall *call, const char *message_id, gboolean whole,
	   GError **error)
{
	stack->call = call;
	return mail_scope_read(&stack->scope, call, error) &&
	       find_parts(&stack->parts, stack, message_id, whole, error);
}

gboolean
stack_choose(Stack *stack, ToolCall *call, guint32 message, const Ids *parts,
	     GError **error)
{
	stack->call = call;
	stack->parts = (Parts){ .message = message,
				.ids = g_array_copy((Ids *)parts),
				.foreign = ids_new(),
				.wanted = parts->len };
	return mail_scope_read(&stack->scope, call, error) &&
	       patches_measure(call->db, parts, &stack->parts.bytes, error) &&
	       check_size(parts->len, stack->parts.bytes, error);
}

/*
 * The message that stands for the posting comes first. Then come the others
 * that may name a base: the message itself, the first and the last part, and
 * the cover letter of the version that a partial reroll builds on.
 */
static PGresult *
read_messages(Db *db, const Parts *parts, GError **error)
{
	static const char sql[] =
		"WITH posting AS (SELECT message, base_id FROM series_postings WHERE id IN ("
		"    SELECT version_id FROM series_members WHERE patch_id = ANY ($2) AND message = $1"
		"    UNION ALL SELECT version_id FROM series_members s WHERE patch_id = ANY ($2)"
		"       AND (SELECT message FROM series_postings WHERE id = s.version_id) = $1))"
		" SELECT CASE m.id WHEN $1 THEN m.message_id END,"
		"        subject, sent_at, author_id, based_on, body"
		"   FROM (SELECT id, min(place) AS place FROM ("
		"           SELECT message, 1 FROM posting UNION ALL SELECT $1::int, 2"
		"           UNION ALL SELECT message_id, 3 FROM patches"
		"                      WHERE id IN (($2)[1], ($2)[cardinality($2)])"
		"           UNION ALL SELECT (SELECT message FROM series_postings WHERE id = posting.base_id), 4"
		"                       FROM posting) named(id, place) GROUP BY id) named,"
		"        LATERAL (SELECT * FROM messages WHERE id = named.id LIMIT 1) m"
		"  ORDER BY place, sent_at";

	return db_query(
		db, sql,
		DB_PARAMS(db_int(parts->message), ids_param(parts->ids)),
		error);
}

void
stack_note(Stack *stack, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_ptr_array_add(stack->notes, g_strdup_vprintf(format, args));
	va_end(args);
}

static gboolean gather(Gathering *gathering, const Parts *parts,
		       const PGresult *messages, GError **error);

static gboolean
gather_named(Gathering *gathering, const char *message_id, GError **error)
{
	Stack *stack = gathering->stack;
	g_autoptr(GError) failure = NULL;
	g_auto(Parts) parts = { 0 };

	if (!find_parts(&parts, stack, message_id, TRUE, &failure)) {
		if (failure->code != ANNALS_ERROR_NOT_FOUND &&
		    failure->code != ANNALS_ERROR_INVALID) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return FALSE;
		}
		stack_note(stack, "The prerequisite %s was left out: %.*s.",
			   message_id, (int)strcspn(failure->message, "\n"),
			   failure->message);
		return TRUE;
	}

	gpointer series = GUINT_TO_POINTER(ids_data(parts.ids)[0]);

	if (g_hash_table_contains(gathering->done, series))
		return TRUE;
	if (g_hash_table_contains(gathering->open, series))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"its prerequisites form a loop, through \"%s\"\n"
			"hint: Read the series with get_patch, and ask its author for the order.",
			message_id);
	if (g_hash_table_size(gathering->open) > MAX_PREREQUISITE_SERIES)
		return fail(error, ANNALS_ERROR_LIMIT,
			    "it needs more than the limit of %d other series\n"
			    "hint: Open one of its prerequisites instead.",
			    MAX_PREREQUISITE_SERIES);

	g_autoptr(PGresult) messages =
		read_messages(stack->call->db, &parts, error);

	if (!messages || !gather(gathering, &parts, messages, error))
		return FALSE;
	g_hash_table_add(gathering->done, series);
	g_array_append_vals(gathering->ids, parts.ids->data, parts.ids->len);
	g_array_append_vals(gathering->foreign, parts.foreign->data,
			    parts.foreign->len);
	return TRUE;
}

/* Adds the patches of the series that these parts name, each after its own. */
static gboolean
gather(Gathering *gathering, const Parts *parts, const PGresult *messages,
       GError **error)
{
	g_hash_table_add(gathering->open,
			 GUINT_TO_POINTER(ids_data(parts->ids)[0]));
	for (int row = 0; row < PQntuples(messages); row++) {
		g_auto(GStrv) named =
			db_get_texts(messages, row, SAID_BASED_ON);

		for (char **id = named; *id; id++)
			if (!gather_named(gathering, *id, error))
				return FALSE;
	}
	return TRUE;
}

static gboolean
is_object_id(Span word)
{
	for (gsize i = 0; i < word.size; i++)
		if (!g_ascii_isxdigit(word.data[i]))
			return FALSE;
	return word.size >= 7 && word.size < SHA_HEX_SIZE;
}

/* Reads the lines that "git format-patch --base" writes. */
static void
read_base_lines(Stack *stack, GPtrArray *patch_ids, Span text)
{
	while (text.size > 0) {
		Span line = span_take_line(&text);
		gboolean is_base = span_starts_nocase(line, "base-commit:");

		if (!is_base && !span_starts(line, "prerequisite-patch-id:"))
			continue;
		line = span_between(span_find(line, ":") + 1, span_end(line));

		Span word = span_take_word(&line);
		g_autofree char *id = span_dup(word);

		if (!is_object_id(word))
			continue;
		if (is_base && !stack->base_commit)
			stack->base_commit = g_steal_pointer(&id);
		else if (!is_base && patch_ids->len < MAX_STACK_PATCHES &&
			 !g_ptr_array_find_with_equal_func(patch_ids, id,
							   g_str_equal, NULL))
			g_ptr_array_add(patch_ids, g_steal_pointer(&id));
	}
}

/* Where its "git patch-id --stable" is among some, if it is. */
static gboolean
find_patch_id(GPtrArray *patch_ids, const Patch *patch, guint *index)
{
	g_autoptr(GString) text = g_string_new(NULL);
	git_diff *diff = NULL;
	char hex[SHA_HEX_SIZE];
	git_oid id;

	for (guint i = 0; i < patch->parsed->file_count; i++)
		g_string_append_len(text, patch->parsed->files[i].text.data,
				    (gssize)patch->parsed->files[i].text.size);
	libgit2_start();

	gboolean has_id =
		git_diff_from_buffer(&diff, text->str, text->len) == 0 &&
		git_diff_patchid(&id, diff, NULL) == 0;

	git_diff_free(diff);
	return has_id &&
	       g_ptr_array_find_with_equal_func(
		       patch_ids, sha_to_hex(id.id, hex), g_str_equal, index);
}

/* Sets found[i] to the first of the candidates that has the i-th patch id. */
static gboolean
match_patch_ids(const Stack *stack, GPtrArray *patch_ids, const Ids *candidates,
		guint32 *found, GError **error)
{
	guint left = patch_ids->len;

	for (guint at = 0; at < candidates->len && left > 0;
	     at += PATCHES_AT_ONCE) {
		g_autoptr(Ids) some = g_array_append_vals(
			ids_new(), ids_data(candidates) + at,
			MIN(PATCHES_AT_ONCE, candidates->len - at));
		g_autoptr(GPtrArray) patches =
			tool_check_overtime(stack->call, error) ?
				patches_load(stack->call->db, some, error) :
				NULL;

		if (!patches)
			return FALSE;
		for (guint i = 0, index; i < patches->len && left > 0; i++) {
			const Patch *patch = patches->pdata[i];

			if (find_patch_id(patch_ids, patch, &index) &&
			    !found[index]) {
				found[index] = patch->id;
				left--;
			}
		}
	}
	return TRUE;
}

/*
 * b4 names a series and also its patches, so those that are known come first.
 */
static gboolean
gather_by_patch_id(Gathering *gathering, GPtrArray *patch_ids, gint64 author,
		   GError **error)
{
	static const char sql[] =
		"SELECT p.id FROM messages m JOIN patches p ON p.message_id = m.id"
		" WHERE m.sent_at BETWEEN $1 - interval '1 year' AND $1 + interval '1 hour'"
		"   AND m.has_patch AND octet_length(content) < 1000000 AND p.id <> ALL ($3)"
		"   AND (SELECT ours FROM series_members WHERE patch_id = p.id) IS NOT FALSE"
		" ORDER BY m.author_id = $2 DESC, m.sent_at DESC, p.id"
		" LIMIT " G_STRINGIFY(MAX_PATCH_ID_SEARCH);
	Stack *stack = gathering->stack;
	g_autoptr(Ids) candidates = g_array_copy(gathering->ids);
	g_autofree guint32 *found = g_new0(guint32, patch_ids->len);
	guint missing = 0;

	if (!ids_query(candidates, stack->call->db, sql,
		       DB_PARAMS(db_time(stack->sent_at), db_int(author),
				 ids_param(stack->parts.ids)),
		       error) ||
	    !match_patch_ids(stack, patch_ids, candidates, found, error))
		return FALSE;
	for (guint i = 0; i < patch_ids->len; i++)
		if (!found[i])
			missing++;
		else if (!ids_find(gathering->ids, found[i], NULL))
			ids_add(gathering->ids, found[i]);
	if (missing > 0)
		stack_note(
			stack,
			"No recent post has %u of the %u prerequisite-patch-ids that the series gives, so those were left out.",
			missing, patch_ids->len);
	return TRUE;
}

static gboolean
load_prerequisites(Stack *stack, const Ids *ids, GError **error)
{
	Db *db = stack->call->db;
	gint64 bytes;

	if (ids->len == 0)
		return TRUE;

	GPtrArray *all =
		patches_measure(db, ids, &bytes, error) &&
				check_size(ids->len + stack->parts.ids->len,
					   bytes + stack->parts.bytes, error) ?
			patches_load(db, ids, error) :
			NULL;
	if (!all)
		return FALSE;
	stack->prerequisites = all->len;
	stack->wanted += all->len;
	g_ptr_array_extend_and_steal(all, stack->patches);
	stack->patches = all;
	return TRUE;
}

static gboolean
changes_any(const Patch *patch, GHashTable *paths)
{
	for (guint i = 0; i < patch->parsed->file_count; i++)
		if (g_hash_table_contains(paths,
					  patch->parsed->files[i].old_path))
			return TRUE;
	return FALSE;
}

static void
add_new_paths(GHashTable *paths, const Patch *patch)
{
	for (guint i = 0; i < patch->parsed->file_count; i++)
		if (patch->parsed->files[i].action != PATCH_MODIFIES)
			g_hash_table_add(
				paths, (gpointer)patch->parsed->files[i].path);
}

/*
 * A patch also looks foreign if its files are those that a prerequisite adds.
 */
static gboolean
drop_foreign(Stack *stack, Ids *foreign, GError **error)
{
	g_autoptr(GHashTable) added = g_hash_table_new(g_str_hash, g_str_equal);
	gboolean has_own = FALSE;
	guint dropped = 0;

	ids_sort(foreign);
	for (guint i = 0; i < stack->patches->len;) {
		const Patch *patch = stack->patches->pdata[i];

		if (ids_contain(foreign, patch->id) &&
		    !changes_any(patch, added)) {
			dropped += i < stack->wanted;
			stack->wanted -= i < stack->wanted;
			stack->prerequisites -= i < stack->prerequisites;
			g_ptr_array_remove_index(stack->patches, i);
			continue;
		}
		has_own |= stack->parts.has_own ?
				   g_str_equal(patch->message_id,
					       stack->message_id) :
				   i >= stack->prerequisites;
		add_new_paths(added, patch);
		i++;
	}
	if (dropped > 0)
		stack_note(stack, "Left out %u patch%s for another repository.",
			   dropped, dropped == 1 ? "" : "es");
	return has_own || fail_foreign(error);
}

/* If another version of a prerequisite has landed, that stands in for it. */
static gboolean
find_landings(Stack *stack, const Store *store, GError **error)
{
	static const char sql[] =
		"SELECT ARRAY(SELECT c.id FROM patch_links l JOIN history_commit c"
		"                  ON c.generation = $1 AND c.sha = l.sha"
		"               WHERE l.patch_id = wanted.id AND l.method <> 'split')"
		"  FROM unnest($2) WITH ORDINALITY wanted(id, place) ORDER BY place";
	g_autoptr(Ids) ids = g_array_set_size(patches_ids(stack->patches),
					      stack->prerequisites);

	if (ids->len == 0)
		return TRUE;

	g_autoptr(PGresult) rows = db_query(
		store->db, sql,
		DB_PARAMS(db_int(store->generation), ids_param(ids)), error);

	for (int row = 0; rows && row < PQntuples(rows); row++) {
		Ids *commits = ids_new();

		ids_add_array(commits, rows, row, 0);
		g_ptr_array_add(stack->landings, commits);
	}
	return rows != NULL;
}

static gboolean
complete_stack(Stack *stack, const PGresult *messages, GPtrArray *patch_ids,
	       GError **error)
{
	g_autoptr(GHashTable) open = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
	g_autoptr(Ids) ids = ids_new();
	g_autoptr(Ids) foreign = g_array_copy(stack->parts.foreign);
	Gathering gathering = { stack, open, done, ids, foreign };

	return gather(&gathering, &stack->parts, messages, error) &&
	       (patch_ids->len == 0 ||
		gather_by_patch_id(&gathering, patch_ids,
				   db_get_int(messages, 0, SAID_AUTHOR),
				   error)) &&
	       load_prerequisites(stack, ids, error) &&
	       drop_foreign(stack, foreign, error);
}

gboolean
stack_load(Stack *stack, Store *store, GError **error)
{
	const Parts *parts = &stack->parts;
	g_autoptr(PGresult) messages = read_messages(store->db, parts, error);
	g_autoptr(GPtrArray) patch_ids = g_ptr_array_new_with_free_func(g_free);

	stack->notes = g_ptr_array_new_with_free_func(g_free);
	stack->landings =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	if (!messages ||
	    !(stack->patches = patches_load(store->db, parts->ids, error)))
		return FALSE;

	stack->wanted = parts->wanted;
	stack->subject = g_strdup(db_get_text(messages, 0, SAID_SUBJECT));
	stack->sent_at = db_get_time(messages, 0, SAID_SENT_AT);
	for (int row = 0; row < PQntuples(messages); row++) {
		if (db_get_text(messages, row, SAID_MESSAGE_ID))
			stack->message_id = g_strdup(
				db_get_text(messages, row, SAID_MESSAGE_ID));
		read_base_lines(stack, patch_ids,
				span_of(db_get_text(messages, row, SAID_BODY)));
	}

	/* Of attached files, git writes them into the first. */
	read_base_lines(
		stack, patch_ids,
		span_of_string(((Patch *)stack->patches->pdata[0])->text));
	return complete_stack(stack, messages, patch_ids, error) &&
	       find_landings(stack, store, error);
}

void
stack_clear(Stack *stack)
{
	parts_clear(&stack->parts);
	g_clear_pointer(&stack->message_id, g_free);
	g_clear_pointer(&stack->subject, g_free);
	g_clear_pointer(&stack->base_commit, g_free);
	g_clear_pointer(&stack->patches, g_ptr_array_unref);
	g_clear_pointer(&stack->landings, g_ptr_array_unref);
	g_clear_pointer(&stack->notes, g_ptr_array_unref);
}

gboolean
stack_has_landed(const Stack *stack, guint index, const Bitset *commits)
{
	const Ids *landed = index < stack->prerequisites ?
				    stack->landings->pdata[index] :
				    NULL;

	for (guint i = 0; landed && i < landed->len; i++)
		if (bitset_has(commits, ids_data(landed)[i]))
			return TRUE;
	return FALSE;
}
