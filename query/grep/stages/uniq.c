/*
 * query/grep/stages/uniq.c - uniq, which folds runs of equal lines
 */
#include "query/grep/stage.h"

typedef struct {
	Stage stage;
	gboolean counts, no_single, no_repeated, ignore_case;
	gint64 skipped_fields, skipped_bytes, compared_bytes;

	GString *first; /* of the current run */
	gsize run;
} Uniq;

static Span
compared_part(const Uniq *uniq, Span line)
{
	for (gint64 i = 0; i < uniq->skipped_fields && line.size > 0; i++)
		line = skip_field(line);
	return span_head(span_from(line, uniq->skipped_bytes),
			 uniq->compared_bytes);
}

static Span
first_line(const Uniq *uniq)
{
	return span_of_string(uniq->first);
}

static void
end_run(Stage *stage)
{
	Uniq *uniq = (Uniq *)stage;

	if (uniq->run == 0 ||
	    (uniq->run == 1 ? uniq->no_single : uniq->no_repeated))
		return;
	if (uniq->counts)
		stage_format(stage->next, "%7zu ", uniq->run);
	stage_write_line(stage->next, first_line(uniq));
}

static void
uniq_line(Stage *stage, Span line)
{
	Uniq *uniq = (Uniq *)stage;

	line = without_newline(line);
	if (uniq->run == 0 ||
	    compare_text(compared_part(uniq, first_line(uniq)),
			 compared_part(uniq, line), uniq->ignore_case) != 0) {
		end_run(stage);
		g_string_truncate(uniq->first, 0);
		g_string_append_len(uniq->first, line.data, (gssize)line.size);
		uniq->run = 0;
	}
	uniq->run++;
}

static void
uniq_clear(Stage *stage)
{
	g_string_free(((Uniq *)stage)->first, TRUE);
}

static gboolean
uniq_option(gpointer data, int key, const char *value, GError **error)
{
	Uniq *uniq = data;

	if (value)
		return option_count(value, "count",
				    key == 'f' ? &uniq->skipped_fields :
				    key == 's' ? &uniq->skipped_bytes :
						 &uniq->compared_bytes,
				    error);
	uniq->counts |= key == 'c';
	uniq->no_single |= key == 'd';
	uniq->no_repeated |= key == 'u';
	uniq->ignore_case |= key == 'i';
	return TRUE;
}

Stage *
uniq_new(char *const *words, GError **error)
{
	static const Option options[] = {
		{ 'c', "count", VALUE_NONE },
		{ 'd', "repeated", VALUE_NONE },
		{ 'u', "unique", VALUE_NONE },
		{ 'i', "ignore-case", VALUE_NONE },
		{ 'f', "skip-fields", VALUE_REQUIRED },
		{ 's', "skip-chars", VALUE_REQUIRED },
		{ 'w', "check-chars", VALUE_REQUIRED },
		{ 0 }
	};
	Uniq *uniq = stage_alloc(sizeof *uniq, uniq_line);

	uniq->stage.finish = end_run;
	uniq->stage.clear = uniq_clear;
	uniq->compared_bytes = G_MAXINT32;
	uniq->first = g_string_new(NULL);
	return stage_configure(&uniq->stage, words, options, uniq_option,
			       error);
}
