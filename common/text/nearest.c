/*
 * common/text/nearest.c - edit distance between names
 */
#include "common/text/nearest.h"

/* Longer names are compared by their beginnings. */
#define MAX_LENGTH 64

static gboolean
same_letter(char a, char b)
{
	return g_ascii_tolower(a) == g_ascii_tolower(b) ||
	       (strchr("-_", a) && strchr("-_", b));
}

static gsize
edit_distance(const char *a, const char *b)
{
	gsize a_length = strnlen(a, MAX_LENGTH);
	gsize b_length = strnlen(b, MAX_LENGTH);
	gsize row[MAX_LENGTH + 1];

	for (gsize j = 0; j <= MAX_LENGTH; j++)
		row[j] = j;
	for (gsize i = 0; i < a_length; i++) {
		gsize diagonal = row[0]++;

		for (gsize j = 1; j <= b_length; j++) {
			gsize replace = diagonal + !same_letter(a[i], b[j - 1]);

			diagonal = row[j];
			row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[b_length];
}

static gboolean
starts_a_word(const char *start, const char *name)
{
	for (const char *at = name; (at = strstr(at, start)); at++)
		if (at == name || !g_ascii_isalpha(at[-1]))
			return TRUE;
	return FALSE;
}

void
nearest_offer(Nearest *nearest, const char *name)
{
	gsize distance = edit_distance(nearest->wanted, name);

	/* "start" for "start_line" is near, however much is missing. */
	if (strlen(nearest->wanted) >= 3 &&
	    starts_a_word(nearest->wanted, name))
		distance = MIN(distance, 2);
	if (!nearest->best || distance < nearest->distance) {
		nearest->best = name;
		nearest->distance = distance;
	}
}

gboolean
nearest_is_close(const Nearest *nearest)
{
	return nearest->best &&
	       nearest->distance <= MAX(2, strlen(nearest->wanted) / 3);
}
