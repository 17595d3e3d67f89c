#include "query/match/glob.h"

#include "common/error.h"
#include "query/match/unicode.h"

#define MAX_ALTERNATIVES 10000

/* A glob with no braces left, cut at its slashes. */
typedef struct {
	GStrv names;
	gboolean negated, only_folders;
	const char *suffix; /* set for the commonest kind, such as "*.c" */
} Glob;

struct GlobSet {
	GArray *globs;
	gboolean any_positive;
};

gboolean
glob_has_magic(const char *text)
{
	return strpbrk(text, "*?[{") != NULL;
}

char *
glob_for_path(const char *path)
{
	GString *glob = g_string_new(*path ? "/" : "*");

	for (; *path; path++) {
		if (strchr("*?[{}\\", *path))
			g_string_append_c(glob, '\\');
		g_string_append_c(glob, *path);
	}
	return g_string_free(glob, FALSE);
}

/* An invalid byte counts as a character that equals only itself. */
static gunichar
take_char(const char **text)
{
	guchar first = **text;
	gunichar c = first <= LAST_ASCII ? first :
					   g_utf8_get_char_validated(*text, -1);

	if (c > LAST_CHAR) {
		(*text)++;
		return LAST_CHAR + first;
	}
	*text = g_utf8_next_char(*text);
	return c;
}

static gunichar
take_pattern_char(const char **pattern)
{
	if ((*pattern)[0] == '\\' && (*pattern)[1])
		(*pattern)++;
	return take_char(pattern);
}

/* Steps over a class such as "[:digit:]", if one comes next. */
static gboolean
take_class(const char **pattern, gunichar c, gboolean *found)
{
	const char *end = g_str_has_prefix(*pattern, "[:") ?
				  strstr(*pattern + 2, ":]") :
				  NULL;

	if (!end)
		return FALSE;

	g_autofree char *name = g_strndup(*pattern + 2, end - *pattern - 2);
	g_auto(CharSet) set = { 0 };

	*found |= unicode_class(&set, name, ALPHABET_ASCII) &&
		  c <= LAST_ASCII && charset_has_ascii(&set, c);
	*pattern = end + 2;
	return TRUE;
}

/* Tries "c" on a bracket, and returns what follows it; NULL if unclosed. */
static const char *
match_bracket(const char *pattern, gunichar c, gboolean *matches)
{
	gboolean negated = pattern[1] == '!' || pattern[1] == '^';
	gboolean found = FALSE;

	pattern += 1 + negated;
	do {
		if (!*pattern)
			return NULL;
		if (take_class(&pattern, c, &found))
			continue;

		gunichar first = take_pattern_char(&pattern), last = first;

		if (pattern[0] == '-' && pattern[1] && pattern[1] != ']') {
			pattern++;
			last = take_pattern_char(&pattern);
		}
		found |= first <= c && c <= last;
	} while (*pattern != ']');
	*matches = found != negated;
	return pattern + 1;
}

/* Steps over one character of each. */
static gboolean
match_char(const char **pattern, const char **text)
{
	gunichar c = take_char(text);
	gboolean matches = TRUE;
	const char *after =
		**pattern == '?' ? *pattern + 1 :
		**pattern == '[' ? match_bracket(*pattern, c, &matches) :
				   NULL;

	if (!after)
		return take_pattern_char(pattern) == c;
	*pattern = after;
	return matches;
}

/* Only the latest star need ever take more, so this never goes exponential. */
static gboolean
match_until(const char *pattern, const char *text, const char *end)
{
	const char *after_star = NULL, *retry = NULL;

	while (text < end) {
		if (*pattern == '*') {
			after_star = ++pattern;
			retry = text;
		} else if (!*pattern || !match_char(&pattern, &text)) {
			if (!after_star)
				return FALSE;
			take_char(&retry);
			pattern = after_star;
			text = retry;
		}
	}
	return pattern[strspn(pattern, "*")] == '\0';
}

gboolean
wildcard_matches(const char *pattern, const char *text)
{
	return match_until(pattern, text, text + strlen(text));
}

/* The same method again, with names for characters and "**" for the star. */
static gboolean
match_names(const Glob *glob, const char *path)
{
	char **name = glob->names, **after_star = NULL;
	const char *retry = NULL;

	while (*name) {
		const char *end = strchrnul(path, '/');

		if (g_str_equal(*name, "**")) {
			after_star = ++name;
			retry = path;
		} else if (match_until(*name, path, end) &&
			   (*end || (!name[1] && !glob->only_folders))) {
			name++;
			path = end + 1;
		} else {
			retry = after_star ? strchr(retry, '/') : NULL;
			if (!retry)
				return FALSE;
			name = after_star;
			path = ++retry;
		}
	}
	return TRUE;
}

static gboolean
glob_matches(const Glob *glob, const char *path)
{
	if (!glob->suffix)
		return match_names(glob, path);

	gsize length = strlen(glob->suffix);

	for (const char *at = path; (at = strstr(at, glob->suffix)); at++)
		if (at[length] == '\0' || at[length] == '/')
			return TRUE;
	return FALSE;
}

gboolean
globset_matches(const GlobSet *set, const char *path)
{
	for (guint i = set->globs->len; i-- > 0;) {
		const Glob *glob = &g_array_index(set->globs, Glob, i);

		if (glob_matches(glob, path))
			return !glob->negated;
	}
	return !set->any_positive;
}

static void
add_glob(GlobSet *set, const char *text, Glob glob, gboolean anchored)
{
	g_autofree char *whole = g_strconcat(anchored ? "" : "**/", text, NULL);

	glob.names = g_strsplit(whole, "/", -1);
	if (!anchored && !glob.only_folders && text[0] == '*' && text[1] &&
	    !strpbrk(text + 1, "*?[\\"))
		glob.suffix = glob.names[1] + 1;
	g_array_append_val(set->globs, glob);
}

/* Steps over a character, an escape or a bracket; NULL if that is unclosed. */
static const char *
skip_item(const char *at)
{
	gboolean ignored;

	if (*at == '[')
		return match_bracket(at, 0, &ignored);
	return at + (at[0] == '\\' && at[1] ? 2 : 1);
}

static const char *
find_problem(const char *text)
{
	int depth = 0;

	for (const char *at = text; *at;) {
		depth += (*at == '{') - (*at == '}');
		if (depth < 0)
			return "a } closes nothing";
		at = skip_item(at);
		if (!at)
			return "a [ is never closed";
	}
	return depth > 0 ? "a { is never closed" : NULL;
}

/* The next comma or closing brace that is not inside further braces. */
static const char *
alternative_end(const char *at)
{
	for (int depth = 0; depth > 0 || !strchr(",}", *at); at = skip_item(at))
		depth += (*at == '{') - (*at == '}');
	return at;
}

/* Queues the globs that the first braces of "text" make, if it has any. */
static gboolean
expand_braces(const char *text, GQueue *queue)
{
	const char *open = text;

	while (*open && *open != '{')
		open = skip_item(open);
	if (!*open)
		return FALSE;

	const char *close = open;

	while (*close != '}')
		close = alternative_end(close + 1);
	for (const char *at = open, *end; at < close; at = end) {
		end = alternative_end(at + 1);
		g_queue_push_head(
			queue, g_strdup_printf("%.*s%.*s%s", (int)(open - text),
					       text, (int)(end - at - 1),
					       at + 1, close + 1));
	}
	return TRUE;
}

static gboolean
add_alternatives(GlobSet *set, const char *given, GError **error)
{
	Glob glob = { .negated = given[0] == '!' };
	const char *start = given + glob.negated;
	gsize length = strlen(start);

	glob.only_folders = length > 1 && start[length - 1] == '/';
	length -= glob.only_folders;
	set->any_positive |= !glob.negated;

	gboolean anchored = memchr(start, '/', length) != NULL;
	gsize root = g_str_has_prefix(start, "./") ? 2 : start[0] == '/';
	GQueue queue = G_QUEUE_INIT;

	g_queue_push_head(&queue,
			  g_strndup(start + root, length - MIN(root, length)));
	while (queue.length > 0 &&
	       set->globs->len + queue.length <= MAX_ALTERNATIVES) {
		g_autofree char *text = g_queue_pop_head(&queue);

		if (!expand_braces(text, &queue))
			add_glob(set, text, glob, anchored);
	}
	if (queue.length == 0)
		return TRUE;
	g_queue_clear_full(&queue, g_free);
	return fail(
		error, ANNALS_ERROR_LIMIT,
		"the braces of glob \"%s\" make more than the limit of %d globs\n"
		"hint: Use * or [] in place of some braces.",
		given, MAX_ALTERNATIVES);
}

static void
glob_clear(gpointer data)
{
	g_strfreev(((Glob *)data)->names);
}

GlobSet *
globset_new(const char *const *globs, GError **error)
{
	g_autoptr(GlobSet) set = g_new0(GlobSet, 1);

	set->globs = g_array_new(FALSE, FALSE, sizeof(Glob));
	g_array_set_clear_func(set->globs, glob_clear);
	for (; *globs; globs++) {
		const char *problem = find_problem(*globs);

		if (problem)
			return fail_null(
				error, ANNALS_ERROR_INVALID,
				"invalid glob \"%s\": %s\n"
				"hint: Put a backslash before a character that stands for itself.",
				*globs, problem);
		if (!add_alternatives(set, *globs, error))
			return NULL;
	}
	return g_steal_pointer(&set);
}

void
globset_free(GlobSet *set)
{
	g_array_unref(set->globs);
	g_free(set);
}
