#include "query/patch/parts.h"

#include "common/patch/equal.h"

/* Parts that share less than this are different parts. */
#define LEAST_LIKENESS 0.15

/* The sorted hashes of the lines that count. */
static Ids *
hash_lines(const Patch *patch, gboolean (*counts)(const HunkLine *line))
{
	Ids *hashes = ids_new();

	for (guint i = 0; i < patch->parsed->line_count; i++) {
		const HunkLine *line = &patch->parsed->lines[i];

		if (counts(line))
			ids_add(hashes, (guint32)patch_line_hash(line->text) +
						(guint32)line->sign);
	}
	ids_sort(hashes);
	return hashes;
}

static gboolean
is_distinctive_change(const HunkLine *line)
{
	return line->sign != ' ' && line_is_distinctive(line->text);
}

static Ids *
changed_lines(const Patch *patch)
{
	return hash_lines(patch, is_distinctive_change);
}

const char *
part_title(const Patch *patch)
{
	const char *tag_end = strrchr(patch->subject, ']');

	if (patch->filename && !g_str_has_prefix(patch->filename, "inline-"))
		return patch->filename +
		       strspn(patch->filename, "v0123456789-");
	return tag_end ? tag_end + 1 + strspn(tag_end + 1, " ") :
			 patch->subject;
}

static guint
count_shared(const Ids *one, const Ids *other)
{
	guint shared = 0;

	for (guint i = 0; i < one->len; i++)
		shared += ids_contain(other, ids_data(one)[i]);
	return shared;
}

static GPtrArray *
lines_of_each(const GPtrArray *patches)
{
	GPtrArray *all =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);

	for (guint i = 0; i < patches->len; i++)
		g_ptr_array_add(all, changed_lines(patches->pdata[i]));
	return all;
}

const Patch **
pair_parts(const ToolCall *call, const GPtrArray *old, const GPtrArray *new,
	   GError **error)
{
	g_autoptr(GPtrArray) olds = lines_of_each(old);
	g_autoptr(GPtrArray) news = lines_of_each(new);
	gsize count = (gsize)old->len * new->len;
	g_autofree double *scores = g_new(double, count);
	g_autofree const Patch **partners = g_new0(const Patch *, new->len);

	for (gsize i = 0; i < count && !tool_out_of_time(call); i++) {
		gsize o = i / new->len, n = i % new->len;
		const Ids *a = olds->pdata[o], *b = news->pdata[n];

		scores[i] = (count == 1) +
			    2.0 * count_shared(a, b) / MAX(a->len + b->len, 1) +
			    0.5 * g_str_equal(part_title(old->pdata[o]),
					      part_title(new->pdata[n]));
	}
	while (tool_check_time(call, error)) {
		gsize best = 0;

		for (gsize i = 1; i < count; i++)
			best = scores[i] > scores[best] ? i : best;
		if (scores[best] < LEAST_LIKENESS)
			return g_steal_pointer(&partners);
		partners[best % new->len] = old->pdata[best / new->len];
		for (gsize i = 0; i < count; i++)
			if (i / new->len == best / new->len ||
			    i % new->len == best % new->len)
				scores[i] = 0;
	}
	return NULL;
}

static gboolean
is_added_text(const HunkLine *line)
{
	return line->sign == '+' && span_trim(line->text).size > 0;
}

const Patch *
largest_part(const GPtrArray *parts, const Patch *commit, double *share)
{
	g_autoptr(Ids) committed = hash_lines(commit, is_added_text);
	const Patch *largest = NULL;
	guint most = 0;

	for (guint i = 0; i < parts->len; i++) {
		g_autoptr(Ids) lines =
			hash_lines(parts->pdata[i], is_added_text);
		guint shared = count_shared(lines, committed);

		if (shared >= most) {
			most = shared;
			largest = parts->pdata[i];
		}
	}
	*share = most ? (double)most / committed->len : 0;
	return largest;
}

GPtrArray *
squashed_parts(const GPtrArray *parts, const Patch *commit)
{
	g_autoptr(Ids) committed = changed_lines(commit);
	g_autoptr(GPtrArray) squashed = g_ptr_array_new();

	for (guint i = 0; i < parts->len; i++) {
		g_autoptr(Ids) lines = changed_lines(parts->pdata[i]);

		if (2 * count_shared(lines, committed) > lines->len)
			g_ptr_array_add(squashed, parts->pdata[i]);
	}
	return squashed->len > 1 ? g_steal_pointer(&squashed) : NULL;
}

void
join_parts(GPtrArray *parts, const GPtrArray *squashed)
{
	Patch *first = squashed->pdata[0];
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();

	for (guint i = 0; i < squashed->len; i++) {
		const ParsedPatch *parsed =
			((Patch *)squashed->pdata[i])->parsed;

		for (guint f = 0; f < parsed->file_count; f++)
			g_strv_builder_add(names, parsed->files[f].path);
	}
	for (guint i = 1; i < squashed->len; i++) {
		g_string_append_printf(
			first->text, "\n%s",
			((Patch *)squashed->pdata[i])->text->str);
		g_ptr_array_remove(parts, squashed->pdata[i]);
	}

	g_auto(GStrv) paths = g_strv_builder_end(names);

	parsed_patch_free(first->parsed);
	first->parsed = patch_parse_stored(span_of_string(first->text), paths);
}
