/*
 * tests/unit/masks.c - mask rules as operators write them
 */
#include "query/sql/masks.h"

#include <glib/gstdio.h>

#include "common/file.h"

#define CELL "larder #12 \"clé\": 7"
#define MASKED "*** #12 \"clé\": 7"

typedef struct {
	const char *lines; /* those after the first, "[a]" */
	const char *want;  /* the cell of the column "note", or the error */
} Case;

static const Case cases[] = {
	{ "content = \"larder\"", MASKED },
	{ "content = 'larder' #why", MASKED },
	{ "Content = “larder”\r", MASKED },
	{ "content = larder  # why [1]", MASKED },
	{ "content = larder # why?", MASKED },
	{ "; why\ncontent = larder ; why\n[b] # why\ncolumns = x", MASKED },
	{ "content = larder #\\d+", "*** \"clé\": 7" },
	{ "content = \"r #1\" # why", "larde***2 \"clé\": 7" },
	{ "content = \"clé\": \\d", "larder #12 ***" },
	{ "columns = \"x\", \"note\" # why", "***" },
	{ "columns = x ; note\nwith = ### # why", "###" },
	{ "columns = x note\nwith = \"-\"\nkeep_last = 1 # why", "-7" },
	{ "columns = \"x note\"", CELL },
	{ "content = cle\u0301", "larder #12 \"***\": 7" },
	{ "content = larder\u00a0",
	  "line 2: it has the invisible character U+00A0" },
	{ "columns = x,\u200bnote", "line 2: it has the invisible character" },
	{ "# why\rcontent = larder", "line 2: it has a carriage return" },
	{ "content = larder #why", "line 2: \"#\" may begin a comment" },
	{ "content = bug # \\d+", "line 2: \"#\" may begin a comment" },
	{ "content = # why", "line 2: \"#\" may begin a comment" },
	{ "\ncontent = \"larder", "line 3: rule [a]: a quote is not closed" },
	{ "content = \"a\", \"b\"", "line 2: rule [a]: there are several" },
	{ "content = a\ncontent = b", "line 3: rule [a] has content twice" },
	{ "columns = t.note", "line 2: rule [a]: columns has t.note" },
	{ "columns = ,", "line 2: rule [a]: columns is empty" },
	{ "content: larder", "line 2: expected [name], key = value" },
	{ "content = caf\xe9", "line 2: it is not UTF-8" },
	{ "with = x", "line 1: rule [a]: it needs columns" },
};

static void
check_case(gconstpointer data)
{
	const Case *c = data;
	g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
	g_autofree char *path = g_build_filename(folder, "rules", NULL);
	g_autofree char *text = g_strconcat("[a]\n", c->lines, NULL);
	g_autoptr(json_t) own = json_pack("{s:s}", "ANNALS_MASK_RULES", path);
	g_autoptr(GError) error = NULL;

	g_assert_true(file_save(path, span_of(text), NULL));

	const Masks *masks = masks_get(project_intern("a", own), &error);

	g_remove(path);
	g_rmdir(folder);
	if (!masks) {
		g_assert_nonnull(strstr(error->message, c->want));
		return;
	}

	g_autoptr(GPtrArray) rules = masks_for_column(masks, "note");
	g_autoptr(GString) cell = g_string_new(CELL);

	masks_apply(rules, cell);
	g_assert_cmpstr(cell->str, ==, c->want);
}

int
main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *name = g_strdup_printf("/masks/%zu", i);

		g_test_add_data_func(name, &cases[i], check_case);
	}
	return g_test_run();
}
