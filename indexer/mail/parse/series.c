/*
 * indexer/mail/parse/series.c - the version and part in a patch's file name
 */
#include "indexer/mail/parse/series.h"

#include "common/text/path.h"
#include "common/text/utf8.h"

#define MAX_LABEL_BYTES 24
#define PART_DIGITS 4

/* The file's name without its folder, its extensions and a " (2)" of ours. */
static Span
stem_of(const char *filename)
{
	static const char *const extensions[] = {
		".gz",	    ".bz2",   ".xz",   ".zst", ".z",
		".txt",	    ".patch", ".diff", ".dif", ".nocfbot",
		".patches", ".diffs", NULL
	};
	Span stem = span_of(path_base_name(filename));
	const char *mark = strrchr(stem.data, '(');

	if (mark && mark > stem.data && mark[-1] == ' ' && span_ends(stem, ")"))
		stem = span_between(stem.data, mark - 1);
	while ((mark = memrchr(stem.data, '.', stem.size)) &&
	       span_is_any_nocase(span_between(mark, span_end(stem)),
				  extensions))
		stem = span_between(stem.data, mark);
	return stem;
}

static gsize
digits_at(Span text, gsize index)
{
	gsize count = 0;

	while (g_ascii_isdigit(span_at(text, index + count)))
		count++;
	return count;
}

static gboolean
starts_word(Span text, gsize index)
{
	return index == 0 || !g_ascii_isalnum(text.data[index - 1]);
}

/* "size" with one more letter, as in "6a", or 0 if the word goes on. */
static gsize
whole_word(Span text, gsize size)
{
	size += g_ascii_islower(span_at(text, size));
	return g_ascii_isalnum(span_at(text, size)) ? 0 : size;
}

/* The size of "3" or "3.1"; in "3.2013_09" a date follows the version. */
static gsize
number_size(Span text)
{
	gsize size = digits_at(text, 0), decimals;

	while (size && span_at(text, size) == '.' &&
	       (decimals = digits_at(text, size + 1)) && decimals <= 3)
		size += 1 + decimals;
	return size;
}

/* Whether "text" begins with a word like "v3", "V3.1" or "v6a", less its v. */
static gboolean
version_at(Span text, Span *version)
{
	if (!span_take(&text, "v") && !span_take(&text, "V"))
		return FALSE;

	gsize size = number_size(text);

	*version = span_head(text, size ? whole_word(text, size) : 0);
	return version->size && version->size <= MAX_LABEL_BYTES;
}

/* Where "0001" stands as a word, or -1. In "2013-0910" it is a day. */
static gssize
find_part(Span stem)
{
	for (gsize i = 0; i < stem.size; i++) {
		gboolean after_year = i >= 5 && starts_word(stem, i - 5) &&
				      digits_at(stem, i - 5) == 4;

		if (stem.data[i] == '0' && starts_word(stem, i) &&
		    digits_at(stem, i) == PART_DIGITS && !after_year &&
		    !g_ascii_isalpha(span_at(stem, i + PART_DIGITS)))
			return (gssize)i;
	}
	return -1;
}

static Span
whole_characters(Span text, gsize max_bytes)
{
	return span_head(text,
			 utf8_prefix_bytes(text.data, text.size, max_bytes));
}

/* What git format-patch -v wrote before the part. */
static gboolean
find_label(Span before_part, Span *version)
{
	Span label = whole_characters(span_from(before_part, 1),
				      before_part.size - 2);
	gsize letters = 0;

	if (before_part.size < 3 || !byte_in(before_part.data[0], "vV"))
		return FALSE;

	/* "vpg17" is a label, and "vacuum" is not. */
	while (g_ascii_isalpha(span_at(label, letters)))
		letters++;
	if (letters > 3 || !digits_at(label, letters))
		return FALSE;
	*version = label;
	if (label.size > MAX_LABEL_BYTES) {
		label = whole_characters(label, MAX_LABEL_BYTES);
		version->size = 0;
		while (version->size < label.size &&
		       !byte_in(label.data[version->size], "-_"))
			version->size++;
	}
	return TRUE;
}

static gboolean
date_at(Span text, Span *version)
{
	guint year, month, day;
	Span rest = text;
	gsize digits = span_take_number(&rest, &year);

	if (digits == 8) {
		day = year % 100;
		month = year / 100 % 100;
		year /= 10000;
	} else if (digits != 4 || !span_take(&rest, "-") ||
		   span_take_number(&rest, &month) != 2 ||
		   !span_take(&rest, "-") ||
		   span_take_number(&rest, &day) != 2) {
		return FALSE;
	}
	*version = span_head(text, whole_word(text, text.size - rest.size));
	return version->size && year >= 1990 && year < 2100 && month >= 1 &&
	       month <= 12 && day >= 1 && day <= 31;
}

static gboolean
zero_decimal_at(Span text, Span *version)
{
	gsize size = span_starts(text, "0.") ? number_size(text) : 0;

	*version = span_head(text, size > 1 ? whole_word(text, size) : 0);
	return version->size && version->size <= MAX_LABEL_BYTES;
}

/* Between "free_start" and "free_end" is a commit's subject, not a label. */
typedef struct {
	const MailRules *rules;
	gint64 sent_at;
	Span stem;
	gsize free_start, free_end;
} Name;

static gboolean
find_written(const Name *name, gboolean (*form_at)(Span, Span *), Span *version)
{
	Span stem = name->stem;

	for (gsize i = 0; i < stem.size; i++) {
		gboolean is_decimal = i >= 2 && stem.data[i - 1] == '.' &&
				      g_ascii_isdigit(stem.data[i - 2]) &&
				      form_at == zero_decimal_at;

		if (starts_word(stem, i) && !is_decimal &&
		    form_at(span_from(stem, i), version) &&
		    (i <= name->free_start ||
		     span_end(*version) >= stem.data + name->free_end) &&
		    !rules_release_is_current(name->rules, *version,
					      name->sent_at))
			return TRUE;
	}
	return FALSE;
}

/* Splits "psql-dp-3" into its name and its number. */
static gboolean
split_bare_number(Span stem, Span *name, Span *number)
{
	*name = stem;
	while (g_ascii_isdigit(span_last(*name)))
		name->size--;
	*number = span_from(stem, name->size);
	if (byte_in(span_last(*name), "vV"))
		return FALSE;
	if (byte_in(span_last(*name), "-_."))
		name->size--;
	return name->size && number->size && number->size <= 3 &&
	       !g_ascii_isdigit(span_last(*name));
}

void
series_parse(const MailRules *rules, gint64 sent_at, MailPatch *patch)
{
	Span stem = stem_of(patch->filename), version, bare;
	Name name = { rules, sent_at, stem, stem.size, stem.size };
	gssize part = find_part(stem);

	patch->part = -1;
	if (part >= 0) {
		patch->part = (int)g_ascii_strtoll(stem.data + part, NULL, 10);
		name.free_start = part + PART_DIGITS + 1;
	}
	if ((part > 0 && find_label(span_head(stem, part), &version)) ||
	    find_written(&name, version_at, &version) ||
	    find_written(&name, date_at, &version) ||
	    find_written(&name, zero_decimal_at, &version))
		patch->version = span_dup(version);
	else
		patch->has_bare_number =
			split_bare_number(stem, &bare, &version);
}

/* The posts of one name so far. */
typedef struct {
	guint first, last;
	gint64 last_message;
	gboolean is_broken;
} Run;

static Run *
run_of(GHashTable *runs, const char *filename, Span *digits)
{
	Span name;

	if (!split_bare_number(stem_of(filename), &name, digits))
		return NULL;

	char *key = g_ascii_strdown(name.data, (gssize)name.size);
	Run *run = g_hash_table_lookup(runs, key);

	if (run) {
		g_free(key);
		return run;
	}
	run = g_new(Run, 1);
	*run = (Run){ .first = G_MAXUINT };
	g_hash_table_insert(runs, key, run);
	return run;
}

void
series_from_thread(const char *const *filenames, const gint64 *messages,
		   gsize count, char **versions)
{
	g_autoptr(GHashTable) runs =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	Span digits;
	guint number;

	for (gsize i = 0; i < count; i++) {
		Run *run = run_of(runs, filenames[i], &digits);

		if (!run)
			continue;
		span_take_number(&digits, &number);

		/* Numbers within one message are parts, not versions. */
		if (run->first == G_MAXUINT)
			run->first = number;
		else if (number < run->last || messages[i] == run->last_message)
			run->is_broken = TRUE;
		run->last = number;
		run->last_message = messages[i];
	}
	for (gsize i = 0; i < count; i++) {
		const Run *run = run_of(runs, filenames[i], &digits);
		gboolean rises =
			run && !run->is_broken && run->last > run->first;

		versions[i] = rises ? span_dup(digits) : NULL;
	}
}
