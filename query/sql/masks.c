/*
 * query/sql/masks.c - masking by column name and by content
 *
 * Patterns are RE2's, since callers choose the text that they run on.
 */
#include "query/sql/masks.h"

#include "common/error.h"
#include "common/text/utf8.h"
#include "query/match/cre2.h"
#include "query/sql/rule_file.h"

#define DEFAULT_COVER "***"
#define MAX_KEPT 1000

/* What "content = email" stands for. */
#define EMAIL_PATTERN "[\\pL\\pN._%+-]+@[\\pL\\pN-]+(?:\\.[\\pL\\pN-]+)+"

typedef struct {
	GStrv columns;		/* globs in lower case; NULL for any column */
	cre2_regexp_t *content; /* NULL for the whole cell */
	char *cover;
	gint64 keep_last;
	gboolean to_null;
} Rule;

struct Masks {
	GPtrArray *rules;
};

static void
rule_free(gpointer data)
{
	Rule *rule = data;

	g_strfreev(rule->columns);
	if (rule->content)
		cre2_delete(rule->content);
	g_free(rule->cover);
	g_free(rule);
}

static void
add_column(GStrvBuilder *globs, const char *name)
{
	g_autofree char *lower = g_utf8_strdown(name, -1);

	g_strv_builder_add(globs, lower);
}

/* Without quotes, "a b" may be one column or two, and so masks all three. */
static gboolean
add_bare_columns(GStrvBuilder *globs, const char *name, GError **error)
{
	g_auto(GStrv) words = g_strsplit_set(name, " \t", -1);

	if (strpbrk(name, ".%[](){}|^\\/=\"'`"))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"columns has %s, which is no plain name\n"
			"hint: Give a result's columns without their table, with * and ? as wildcards. Put any other name in quotes.",
			name);
	add_column(globs, name);
	for (char **word = words; words[1] && *word; word++)
		if (**word)
			add_column(globs, *word);
	return TRUE;
}

static gboolean
add_columns(GStrvBuilder *globs, const char *list, GError **error)
{
	g_auto(GStrv) names = g_strsplit_set(list, ",;", -1);

	for (char **name = names; *name; name++) {
		g_autofree char *quoted = rule_file_unquote(g_strstrip(*name));

		if (quoted)
			add_column(globs, quoted);
		else if (**name && !add_bare_columns(globs, *name, error))
			return FALSE;
	}
	return TRUE;
}

static gboolean
read_columns(Rule *rule, const RuleLine *line, GError **error)
{
	g_autoptr(GStrvBuilder) globs = g_strv_builder_new();

	if (line->is_quoted && !strpbrk(line->value, ",;"))
		add_column(globs, line->value);
	else if (!add_columns(globs, line->value, error))
		return FALSE;
	rule->columns = g_strv_builder_end(globs);
	return (rule->columns[0] && *rule->columns[0]) ||
	       fail(error, ANNALS_ERROR_INVALID, "columns is empty");
}

/* Some editors keep an accent apart from its letter, and mail seldom does. */
static char *
content_pattern(const char *value)
{
	g_autofree char *plain = g_utf8_normalize(value, -1, G_NORMALIZE_NFKC);
	g_autofree char *composed =
		g_utf8_normalize(value, -1, G_NORMALIZE_NFC);

	if (g_regex_match_simple("^e-?mail$", plain, G_REGEX_CASELESS, 0))
		return g_strdup(EMAIL_PATTERN);
	return g_str_equal(value, composed) ?
		       g_strdup(value) :
		       g_strdup_printf("(?:%s)|(?:%s)", value, composed);
}

static gboolean
read_content(Rule *rule, const RuleLine *line, GError **error)
{
	g_autofree char *pattern = content_pattern(line->value);

	if (!line->is_quoted && !rule_file_check_quotes(line->value, error))
		return FALSE;

	cre2_options_t *options = cre2_opt_new();

	cre2_opt_set_log_errors(options, FALSE);
	rule->content = cre2_new(pattern, (int)strlen(pattern), options);
	cre2_opt_delete(options);
	if (cre2_error_code(rule->content))
		return fail(error, ANNALS_ERROR_INVALID,
			    "content is no regular expression of RE2");
	if (cre2_match(rule->content, "", 0, 0, 0, CRE2_UNANCHORED, NULL, 0))
		return fail(error, ANNALS_ERROR_INVALID,
			    "content matches the empty text");
	return TRUE;
}

static gboolean
read_key(Rule *rule, const RuleLine *line, GError **error)
{
	if (g_str_equal(line->key, "columns"))
		return read_columns(rule, line, error);
	if (g_str_equal(line->key, "content"))
		return read_content(rule, line, error);
	if (g_str_equal(line->key, "with")) {
		rule->to_null = g_str_equal(line->value, "NULL");
		g_free(rule->cover);
		rule->cover = g_strdup(line->value);
		return TRUE;
	}
	if (g_str_equal(line->key, "keep_last"))
		return g_ascii_string_to_signed(line->value, 10, 0, MAX_KEPT,
						&rule->keep_last, NULL) ||
		       fail(error, ANNALS_ERROR_INVALID,
			    "keep_last must be a number from 0 to %d",
			    MAX_KEPT);
	return fail(error, ANNALS_ERROR_INVALID,
		    "unknown key \"%s\"\n"
		    "hint: The keys are columns, content, with and keep_last.",
		    line->key);
}

/* Sets *number to the line at fault. */
static gboolean
read_rule(GPtrArray *rules, const RuleSection *section, guint *number,
	  GError **error)
{
	Rule *rule = g_new0(Rule, 1);

	g_ptr_array_add(rules, rule);
	rule->cover = g_strdup(DEFAULT_COVER);
	for (guint i = 0; i < section->lines->len; i++) {
		const RuleLine *line = section->lines->pdata[i];

		*number = line->number;
		if (!read_key(rule, line, error))
			return FALSE;
	}
	*number = section->number;
	if (!rule->columns && !rule->content)
		return fail(error, ANNALS_ERROR_INVALID,
			    "it needs columns, content or both");
	if (rule->to_null && rule->keep_last)
		return fail(error, ANNALS_ERROR_INVALID,
			    "keep_last does not go with NULL");
	return TRUE;
}

static gboolean
read_rules(GPtrArray *rules, const char *path, GError **error)
{
	g_autoptr(GPtrArray) sections = rule_file_read(path, error);

	for (guint i = 0; sections && i < sections->len; i++) {
		const RuleSection *section = sections->pdata[i];
		guint number;

		if (!read_rule(rules, section, &number, error)) {
			g_prefix_error(error, "line %u: rule [%s]: ", number,
				       section->name);
			return FALSE;
		}
	}
	return sections != NULL;
}

const Masks *
masks_get(const Project *project, GError **error)
{
	static GMutex lock;
	static GHashTable *by_project;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	const char *path = project_text(project, "ANNALS_MASK_RULES");

	if (!by_project)
		by_project = g_hash_table_new(NULL, NULL);

	Masks *masks = g_hash_table_lookup(by_project, project);
	if (masks)
		return masks;

	g_autoptr(GPtrArray) rules = g_ptr_array_new_with_free_func(rule_free);
	g_autoptr(GError) failure = NULL;
	if (path && !read_rules(rules, path, &failure))
		return fail_null(error, ANNALS_ERROR_INVALID,
				 "invalid ANNALS_MASK_RULES \"%s\": %s", path,
				 failure->message);
	masks = g_new(Masks, 1);
	masks->rules = g_steal_pointer(&rules);
	g_hash_table_insert(by_project, (gpointer)project, masks);
	return masks;
}

static gboolean
concerns(const Rule *rule, const char *column)
{
	for (char **glob = rule->columns; glob && *glob; glob++)
		if (g_pattern_match_simple(*glob, column))
			return TRUE;
	return !rule->columns;
}

GPtrArray *
masks_for_column(const Masks *masks, const char *name)
{
	GPtrArray *rules = g_ptr_array_new();
	g_autofree char *lower = g_utf8_strdown(name, -1);

	for (guint i = 0; i < masks->rules->len; i++)
		if (concerns(masks->rules->pdata[i], lower))
			g_ptr_array_add(rules, masks->rules->pdata[i]);
	return rules;
}

/* A value no longer than what would be kept of it is hidden whole. */
static void
append_covered(GString *out, const Rule *rule, const char *text, gsize size)
{
	gint64 hidden = g_utf8_strlen(text, (gssize)size) - rule->keep_last;
	gsize start = hidden > 0 ?
			      utf8_prefix_chars(text, size, (gsize)hidden) :
			      size;

	g_string_append(out, rule->cover);
	g_string_append_len(out, text + start, (gssize)(size - start));
}

static gboolean
find(const Rule *rule, const GString *text, gsize from, cre2_string_t *found)
{
	if (rule->content)
		return cre2_match(rule->content, text->str, (int)text->len,
				  (int)from, (int)text->len, CRE2_UNANCHORED,
				  found, 1);
	*found = (cre2_string_t){ text->str, (int)text->len };
	return TRUE;
}

static gboolean
apply_rule(const Rule *rule, GString *text)
{
	g_autoptr(GString) out = NULL;
	cre2_string_t found;
	gsize done = 0, from = 0;

	while (from <= text->len && find(rule, text, from, &found)) {
		gsize start = (gsize)(found.data - text->str);

		from = start + (gsize)MAX(found.length, 1);
		if (rule->content && found.length == 0)
			continue;
		if (!out)
			out = g_string_sized_new(text->len);
		g_string_append_len(out, text->str + done,
				    (gssize)(start - done));
		append_covered(out, rule, found.data, (gsize)found.length);
		done = start + (gsize)found.length;
		if (!rule->content)
			break;
	}
	if (out)
		g_string_assign(text,
				g_string_append(out, text->str + done)->str);
	return out != NULL;
}

MaskOutcome
masks_apply(const GPtrArray *rules, GString *cell)
{
	MaskOutcome outcome = MASK_UNCHANGED;

	for (guint i = 0; i < rules->len; i++) {
		const Rule *rule = rules->pdata[i];

		if (!apply_rule(rule, cell))
			continue;
		if (rule->to_null)
			return MASK_NULL;
		outcome = MASK_CHANGED;
	}
	return outcome;
}

void
masks_apply_to_message(const Masks *masks, GString *text)
{
	for (guint i = 0; i < masks->rules->len; i++) {
		const Rule *rule = masks->rules->pdata[i];

		if (rule->content)
			apply_rule(rule, text);
	}
}
