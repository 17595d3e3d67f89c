/*
 * query/sql/masks.c - masking by column name and by content
 *
 * Patterns are RE2's, since callers choose the text that they run on.
 */
#include "query/sql/masks.h"

#include "common/error.h"
#include "common/text/utf8.h"
#include "query/match/cre2.h"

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

static gboolean
read_columns(Rule *rule, const char *value, GError **error)
{
	g_autofree char *lower = g_utf8_strdown(value, -1);

	/* Quotes that stayed would make the rule mask nothing, unnoticed. */
	g_strdelimit(lower, "\"'", ' ');
	g_strfreev(rule->columns);
	rule->columns = g_strsplit_set(lower, ",;", -1);
	for (char **column = rule->columns; *column; column++)
		g_strstrip(*column);
	return *lower || fail(error, ANNALS_ERROR_INVALID, "columns is empty");
}

static gboolean
read_content(Rule *rule, const char *value, GError **error)
{
	gboolean is_email = g_regex_match_simple("^([\"']?)e-?mail\\1$", value,
						 G_REGEX_CASELESS, 0);
	const char *pattern = is_email ? EMAIL_PATTERN : value;
	cre2_options_t *options = cre2_opt_new();

	cre2_opt_set_log_errors(options, FALSE);
	if (rule->content)
		cre2_delete(rule->content);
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
read_key(Rule *rule, GKeyFile *file, const char *name, const char *key,
	 GError **error)
{
	/* Taken as written: a pattern's backslashes are its own. */
	g_autofree char *value =
		g_strstrip(g_key_file_get_value(file, name, key, NULL));

	if (g_str_equal(key, "columns"))
		return read_columns(rule, value, error);
	if (g_str_equal(key, "content"))
		return read_content(rule, value, error);
	if (g_str_equal(key, "with")) {
		rule->to_null = g_str_equal(value, "NULL");
		g_free(rule->cover);
		rule->cover = g_steal_pointer(&value);
		return TRUE;
	}
	if (g_str_equal(key, "keep_last"))
		return g_ascii_string_to_signed(value, 10, 0, MAX_KEPT,
						&rule->keep_last, NULL) ||
		       fail(error, ANNALS_ERROR_INVALID,
			    "keep_last must be a number from 0 to %d",
			    MAX_KEPT);
	return fail(error, ANNALS_ERROR_INVALID,
		    "unknown key \"%s\"\n"
		    "hint: The keys are columns, content, with and keep_last.",
		    key);
}

static gboolean
read_rule(GPtrArray *rules, GKeyFile *file, const char *name, GError **error)
{
	g_auto(GStrv) keys = g_key_file_get_keys(file, name, NULL, NULL);
	Rule *rule = g_new0(Rule, 1);

	g_ptr_array_add(rules, rule);
	rule->cover = g_strdup(DEFAULT_COVER);
	for (char **key = keys; *key; key++)
		if (!read_key(rule, file, name, *key, error))
			return FALSE;
	if (!rule->columns && !rule->content)
		return fail(error, ANNALS_ERROR_INVALID,
			    "it needs columns, content or both");
	if (rule->to_null && rule->keep_last)
		return fail(error, ANNALS_ERROR_INVALID,
			    "keep_last does not go with NULL");
	return TRUE;
}

/* GKeyFile would merge two rules of one name, and so lose one in silence. */
static gboolean
check_unique(const char *text, gsize rules, GError **error)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	gsize headings = 0;

	for (char **line = lines; *line; line++)
		headings += g_strchug(*line)[0] == '[';
	return headings == rules ||
	       fail(error, ANNALS_ERROR_INVALID, "two rules have one name");
}

static gboolean
read_rules(GPtrArray *rules, const char *path, GError **error)
{
	g_autoptr(GKeyFile) file = g_key_file_new();
	g_autofree char *bytes = NULL;

	if (!g_file_get_contents(path, &bytes, NULL, error))
		return FALSE;

	const char *text = utf8_skip_bom(bytes);

	if (!g_utf8_validate(text, -1, NULL))
		return fail(error, ANNALS_ERROR_INVALID, "it is not UTF-8");
	if (!g_key_file_load_from_data(file, text, strlen(text),
				       G_KEY_FILE_KEEP_TRANSLATIONS, error))
		return FALSE;

	g_auto(GStrv) names = g_key_file_get_groups(file, NULL);
	for (char **name = names; *name; name++) {
		if (!read_rule(rules, file, *name, error)) {
			g_prefix_error(error, "rule [%s]: ", *name);
			return FALSE;
		}
	}
	return check_unique(text, rules->len, error);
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
