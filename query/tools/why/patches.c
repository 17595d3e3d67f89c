/*
 * query/tools/why/patches.c - the lines that a posted series wrote
 */
#include "query/links/patches.h"
#include "common/patch/equal.h"
#include "query/answer/size.h"
#include "query/tools/shared/series.h"
#include "query/tools/why/why.h"

#define MESSAGE_BYTES 1500
#define COMMENT_BYTES 400
#define MAX_COMMENTS 5

static gboolean
is_by(const Inquiry *inquiry, guint32 index, const Patch *patch)
{
	return overlay_patch_of(inquiry->store,
				inquiry->slice->lines[index].instance) ==
	       patch->id;
}

static void
put_lines(json_t *object, const Inquiry *inquiry, const Patch *patch)
{
	json_t *ranges = json_put_array(object, "lines");

	for (guint32 i = 0; i < inquiry->slice->count; i++)
		if (is_by(inquiry, i, patch))
			ranges_add_line(ranges, inquiry->target->start + i + 1);
}

/* A file that git format-patch wrote has a message apart from its mail's. */
static void
put_own_message(json_t *object, const Patch *patch)
{
	const ParsedPatch *parsed = patch->parsed;
	Span text = span_between(patch->text->str,
				 parsed->file_count ? parsed->files->text.data :
						      patch->text->str);
	const char *subject = span_find(text, "\nSubject: ");
	const char *end = span_find(text, "\n---\n");

	if (!subject)
		return;
	text = span_trim(span_between(subject + strlen("\nSubject:"),
				      end > subject ? end : span_end(text)));
	json_put_bytes(object, "message", text.data, text.size);
}

static gboolean
is_on_our_lines(const Comment *comment, const Inquiry *inquiry,
		const Patch *patch)
{
	if (!comment_is_on(comment, patch, inquiry->target->entry->name))
		return FALSE;
	for (guint32 i = 0; i < inquiry->slice->count; i++)
		if (is_by(inquiry, i, patch) &&
		    patch_lines_equal(span_of(comment->line_text),
				      inquiry->slice->lines[i].text))
			return TRUE;
	return FALSE;
}

static void
put_comments(json_t *object, const Inquiry *inquiry, const Patch *patch,
	     const Comments *comments)
{
	json_t *list = json_put_array(object, "comments");

	for (guint i = 0; i < comments->count; i++) {
		gsize count = json_array_size(list);

		if (!is_on_our_lines(&comments->of[i], inquiry, patch))
			continue;
		if (count == MAX_COMMENTS) {
			count_omitted(object, "comments");
			continue;
		}
		comment_push(list, &comments->of[i]);
		answer_shorten(json_array_get(list, count), "comment",
			       COMMENT_BYTES);
		answer_shorten(json_array_get(list, count), "quote",
			       COMMENT_BYTES);
	}
}

/* In the order of the series. */
static Ids *
find_patches(const Inquiry *inquiry)
{
	const Ids *applied = inquiry->target->place.revision.overlay->patches;
	g_autoptr(Ids) present = ids_new();
	Ids *ids = ids_new();

	for (guint32 i = 0; i < inquiry->slice->count; i++)
		ids_add(present,
			overlay_patch_of(inquiry->store,
					 inquiry->slice->lines[i].instance));
	ids_sort(present);
	for (guint i = 0; i < applied->len; i++)
		if (ids_contain(present, ids_data(applied)[i]))
			ids_add(ids, ids_data(applied)[i]);
	return ids;
}

gboolean
patches_put(json_t *result, const Inquiry *inquiry, GError **error)
{
	static const char sql[] = SQL_POSTS(
		SQL_PART ", m.thread_id, m.subject, m.body_clean AS message");
	Db *db = inquiry->call->db;
	g_autoptr(Ids) ids = find_patches(inquiry);
	g_autoptr(GPtrArray) patches = patches_load(db, ids, error);
	g_autoptr(Comments) comments =
		patches ? comments_load(db, END_OF_TIME, ids, error) : NULL;
	json_t *list = json_put_array(result, "patches");

	if (!comments ||
	    !result_push_rows(list, db, sql,
			      DB_PARAMS(db_time(END_OF_TIME), ids_param(ids)),
			      error))
		return FALSE;
	for (guint i = 0; i < patches->len; i++) {
		json_t *object = json_array_get(list, i);

		put_lines(object, inquiry, patches->pdata[i]);
		put_own_message(object, patches->pdata[i]);
		answer_shorten(object, "message", MESSAGE_BYTES);
		put_comments(object, inquiry, patches->pdata[i], comments);
	}
	return TRUE;
}
