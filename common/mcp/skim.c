/*
 * common/mcp/skim.c - what can be learnt of a message without parsing it
 */
#include "common/mcp/skim.h"

static void
read_byte(Skim *skim, char c)
{
	gint64 depth_before = skim->depth;

	if (skim->escaped) {
		skim->escaped = FALSE;
	} else if (c == '"') {
		skim->in_string = !skim->in_string;
	} else if (skim->in_string) {
		skim->escaped = c == '\\';
	} else if (c == ']' || c == '}') {
		skim->depth--;
	} else if (c == '[' || c == '{' || c == ',') {
		skim->values++;
		skim->depth += c != ',';
		skim->deepest = MAX(skim->deepest, skim->depth);
	}
	if (MIN(depth_before, skim->depth) == 1 &&
	    skim->outline_size < sizeof skim->outline)
		skim->outline[skim->outline_size++] = c;
}

void
skim_read(Skim *skim, const char *text, gsize size)
{
	skim->size += size;
	for (gsize i = 0; i < size; i++)
		read_byte(skim, text[i]);
}

json_t *
skim_id(const Skim *skim)
{
	g_autofree char *text = g_strdup_printf(
		"{%.*s}", (int)skim->outline_size, skim->outline);
	g_autoptr(json_t) outline = json_loads(text, 0, NULL);
	json_t *id = json_object_get(outline, "id");

	return json_is_string(id) || json_is_number(id) ? json_incref(id) :
							  NULL;
}
