/*
 * query/grep/stages/cat.c - cat, which can number the lines
 */
#include "query/grep/stage.h"

typedef struct {
	Stage stage;
	gboolean numbers;
	gsize lines;
} Cat;

static void
cat_line(Stage *stage, Span line)
{
	Cat *cat = (Cat *)stage;

	if (cat->numbers)
		stage_format(stage->next, "%6zu\t", ++cat->lines);
	stage_write(stage->next, line);
}

static gboolean
cat_option(gpointer data, int key G_GNUC_UNUSED,
	   const char *value G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
	((Cat *)data)->numbers = TRUE;
	return TRUE;
}

Stage *
cat_new(char *const *words, GError **error)
{
	static const Option options[] = { { 'n', "number", VALUE_NONE },
					  { 0 } };

	return stage_configure(stage_alloc(sizeof(Cat), cat_line), words,
			       options, cat_option, error);
}
