#include "query/tools/shared/comparison.h"

#include "query/patch/parts.h"

static void
put_patch(json_t *part, const char *key, const Patch *patch)
{
	if (!patch)
		return;

	json_t *about = json_put_object(part, key);

	json_put_text(about, "subject", patch->subject);
	if (patch->id) {
		json_put_text(about, "message_id", patch->message_id);
		json_put_text(about, "filename", patch->filename);
	}
}

static gboolean
compare_part(const Comparison *in, const Patch *old, const Patch *new,
	     GError **error)
{
	static const char *const statuses[] = { [INTERDIFF_SAME] = "same",
						[INTERDIFF_CHANGED] = "changed",
						[INTERDIFF_ADDED] = "added",
						[INTERDIFF_DROPPED] =
							"dropped" };
	g_auto(Interdiff) diff = { 0 };

	if (!interdiff_init(&diff, in->call, old, new, in->comments,
			    in->rebaser, error))
		return FALSE;

	json_t *part = json_push_object(in->parts);
	json_t *files = json_put_array(part, "files");

	for (guint i = 0; i < diff.files->len; i++) {
		InterdiffFile file =
			g_array_index(diff.files, InterdiffFile, i);
		json_t *object = json_push_object(files);

		json_put_text(object, "path", file.path);
		json_put_text(object, "status", statuses[file.status]);
		if (file.is_rebased)
			json_put_bool(object, "rebased", TRUE);
	}
	json_put_text(part, "status", statuses[diff.status]);
	put_patch(part, "from", old);
	put_patch(part, "to", new);
	if (diff.status != INTERDIFF_SAME)
		g_string_append_printf(
			in->text, "## %s: %s\n%s", statuses[diff.status],
			part_title(new ? new : old), diff.text->str);
	return TRUE;
}

gboolean
comparison_run(const Comparison *in, const GPtrArray *old, const GPtrArray *new,
	       GError **error)
{
	g_autofree const Patch **partners =
		pair_parts(in->call, old, new, error);
	g_autoptr(GHashTable) paired = g_hash_table_new(NULL, NULL);

	if (!partners)
		return FALSE;
	for (guint i = 0; i < new->len; i++) {
		g_hash_table_add(paired, (gpointer)partners[i]);
		if (!compare_part(in, partners[i], new->pdata[i], error))
			return FALSE;
	}

	/* A commit is one part of a series, and has not dropped the others. */
	if (in->new_is_commit && partners[0])
		return TRUE;
	for (guint i = 0; i < old->len; i++)
		if (!g_hash_table_contains(paired, old->pdata[i]) &&
		    !compare_part(in, old->pdata[i], NULL, error))
			return FALSE;
	return TRUE;
}
