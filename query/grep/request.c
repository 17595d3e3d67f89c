#include "query/grep/request.h"

#include "common/error.h"
#include "common/text/path.h"
#include "query/grep/options.h"
#include "query/match/glob.h"

enum {
	OPTION_INCLUDE = OPTION_FIRST_LONG,
	OPTION_EXCLUDE,
	OPTION_EXCLUDE_DIR,
	OPTION_SEPARATOR,
	OPTION_NO_SEPARATOR,
	OPTION_KEEP_CASE,
	OPTION_COLOR,
	OPTION_IGNORED,
	OPTION_REFUSED,
};

static const Option options[] = {
	{ 'G', "basic-regexp", VALUE_NONE },
	{ 'E', "extended-regexp", VALUE_NONE },
	{ 'F', "fixed-strings", VALUE_NONE },
	{ 'F', "fixed-regexp", VALUE_NONE },
	{ 'P', "perl-regexp", VALUE_NONE },
	{ 'e', "regexp", VALUE_REQUIRED },
	{ 'i', "ignore-case", VALUE_NONE },
	{ 'y', NULL, VALUE_NONE },
	{ OPTION_KEEP_CASE, "no-ignore-case", VALUE_NONE },
	{ 'w', "word-regexp", VALUE_NONE },
	{ 'x', "line-regexp", VALUE_NONE },
	{ 'v', "invert-match", VALUE_NONE },
	{ 'c', "count", VALUE_NONE },
	{ 'l', "files-with-matches", VALUE_NONE },
	{ 'L', "files-without-match", VALUE_NONE },
	{ 'q', "quiet", VALUE_NONE },
	{ 'q', "silent", VALUE_NONE },
	{ 'o', "only-matching", VALUE_NONE },
	{ 'n', "line-number", VALUE_NONE },
	{ 'h', "no-filename", VALUE_NONE },
	{ 'H', "with-filename", VALUE_NONE },
	{ 'Z', "null", VALUE_NONE },
	{ 's', "no-messages", VALUE_NONE },
	{ 'm', "max-count", VALUE_REQUIRED },
	{ 'A', "after-context", VALUE_REQUIRED },
	{ 'B', "before-context", VALUE_REQUIRED },
	{ 'C', "context", VALUE_REQUIRED },
	{ OPTION_NUMBER, NULL, VALUE_NONE },
	{ OPTION_SEPARATOR, "group-separator", VALUE_REQUIRED },
	{ OPTION_NO_SEPARATOR, "no-group-separator", VALUE_NONE },
	{ 'r', "recursive", VALUE_NONE },
	{ 'R', "dereference-recursive", VALUE_NONE },
	{ 'd', "directories", VALUE_REQUIRED },
	{ OPTION_INCLUDE, "include", VALUE_REQUIRED },
	{ OPTION_EXCLUDE, "exclude", VALUE_REQUIRED },
	{ OPTION_EXCLUDE_DIR, "exclude-dir", VALUE_REQUIRED },

	/* These change nothing here. */
	{ 'a', "text", VALUE_NONE },
	{ 'I', NULL, VALUE_NONE },
	{ 'U', "binary", VALUE_NONE },
	{ 'u', "unix-byte-offsets", VALUE_NONE },
	{ 'D', "devices", VALUE_REQUIRED },
	{ OPTION_COLOR, "color", VALUE_OPTIONAL },
	{ OPTION_COLOR, "colour", VALUE_OPTIONAL },
	{ OPTION_IGNORED, "binary-files", VALUE_REQUIRED },
	{ OPTION_IGNORED, "label", VALUE_REQUIRED },
	{ OPTION_IGNORED, "line-buffered", VALUE_NONE },

	/* Listed so that it is not taken for a prefix of another. */
	{ OPTION_REFUSED, "file", VALUE_OPTIONAL },
	{ 0 }
};

typedef struct {
	char *wildcard;
	gboolean includes;
} NameRule;

/* What only matters until the request is made. */
typedef struct {
	GrepRequest *request;
	MatchSpec spec;
	char syntax;
	GPtrArray *patterns;
	gboolean counts, quiet;
	gint64 context;
} Draft;

gboolean
is_grep(const char *program)
{
	const char *name = path_base_name(program);

	return g_str_equal(name, "grep") || g_str_equal(name, "ggrep");
}

static void
rule_clear(gpointer data)
{
	g_free(((NameRule *)data)->wildcard);
}

static GArray *
rules_new(void)
{
	GArray *rules = g_array_new(FALSE, FALSE, sizeof(NameRule));

	g_array_set_clear_func(rules, rule_clear);
	return rules;
}

static void
add_rule(GrepRequest *request, int key, const char *wildcard)
{
	gsize length = strlen(wildcard);

	while (key == OPTION_EXCLUDE_DIR && length > 1 &&
	       wildcard[length - 1] == '/')
		length--;

	NameRule rule = { g_strndup(wildcard, length), key == OPTION_INCLUDE };

	g_array_append_val(key == OPTION_EXCLUDE_DIR ? request->folder_rules :
						       request->file_rules,
			   rule);
}

/* The last rule to match the name, or its part after any slash, decides. */
static gboolean
rules_skip(const GArray *rules, const char *name)
{
	for (guint i = rules->len; i-- > 0;) {
		NameRule rule = g_array_index(rules, NameRule, i);

		for (const char *at = name; *at; at++)
			if ((at == name || (at[-1] == '/' && *at != '/')) &&
			    wildcard_matches(rule.wildcard, at))
				return !rule.includes;
	}
	return rules->len > 0 && g_array_index(rules, NameRule, 0).includes;
}

gboolean
request_skips_file(const GrepRequest *request, const char *name)
{
	return rules_skip(request->file_rules, name);
}

gboolean
request_skips_folder(const GrepRequest *request, const char *name)
{
	return rules_skip(request->folder_rules, name);
}

gboolean
request_skips_path(const GrepRequest *request, const char *path)
{
	const char *name = path;

	for (const char *slash; (slash = strchr(name, '/')); name = slash + 1) {
		g_autofree char *folder =
			request->folder_rules->len > 0 ?
				g_strndup(name, slash - name) :
				NULL;

		if (folder && request_skips_folder(request, folder))
			return TRUE;
	}
	return request_skips_file(request, name);
}

/* Each line of the text is a pattern. */
static void
add_patterns(Draft *draft, const char *text)
{
	for (const char *end;; text = end + 1) {
		end = strchrnul(text, '\n');
		g_ptr_array_add(draft->patterns, g_strndup(text, end - text));
		if (!*end)
			return;
	}
}

static gboolean
set_syntax(Draft *draft, char letter, GError **error)
{
	if (draft->syntax && draft->syntax != letter)
		return fail(error, ANNALS_ERROR_INVALID,
			    "-%c and -%c conflict\nhint: Give one of them.",
			    draft->syntax, letter);
	draft->syntax = letter;
	draft->spec.syntax = letter == 'F' ? SYNTAX_GREP_FIXED :
			     letter == 'E' ? SYNTAX_GREP_EXTENDED :
			     letter == 'P' ? SYNTAX_GREP_PERL :
					     SYNTAX_GREP_BASIC;
	return TRUE;
}

static gboolean
set_folders(GrepRequest *request, const char *value, GError **error)
{
	static const char *const names[] = { [FOLDERS_REFUSE] = "read",
					     [FOLDERS_SKIP] = "skip",
					     [FOLDERS_RECURSE] = "recurse" };
	guint found = 0;

	for (guint i = 0; i < G_N_ELEMENTS(names); i++) {
		if (g_str_has_prefix(names[i], value)) {
			request->folders = i;
			found++;
		}
	}
	return found == 1 ||
	       fail(error, ANNALS_ERROR_INVALID,
		    "invalid -d \"%s\": must be read, recurse or skip", value);
}

/* The flag that an option turns on, if that is all it does. */
static gboolean *
flag_for(Draft *draft, int key)
{
	GrepRequest *request = draft->request;
	const struct {
		int key;
		gboolean *flag;
	} flags[] = {
		{ 'i', &draft->spec.ignore_case },
		{ 'y', &draft->spec.ignore_case },
		{ 'w', &draft->spec.whole_word },
		{ 'x', &draft->spec.whole_line },
		{ 'c', &draft->counts },
		{ 'q', &draft->quiet },
		{ 'v', &request->invert },
		{ 'o', &request->only_matching },
		{ 'n', &request->numbers },
		{ 'Z', &request->null_after_name },
		{ 's', &request->silent },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(flags); i++)
		if (flags[i].key == key)
			return flags[i].flag;
	return NULL;
}

static void
apply_setting(Draft *draft, int key, const char *value)
{
	GrepRequest *request = draft->request;
	gboolean *flag = flag_for(draft, key);

	if (flag) {
		*flag = TRUE;
	} else if (key == 'e') {
		add_patterns(draft, value);
	} else if (key == OPTION_KEEP_CASE) {
		draft->spec.ignore_case = FALSE;
	} else if (key == 'l' || key == 'L') {
		request->show =
			key == 'l' ? SHOW_FILES_WITH : SHOW_FILES_WITHOUT;
	} else if (key == 'h' || key == 'H') {
		request->names = key == 'h' ? NAMES_NEVER : NAMES_ALWAYS;
	} else if (key == 'r' || key == 'R') {
		request->folders = FOLDERS_RECURSE;
		request->follow_links |= key == 'R';
	} else if (key == OPTION_SEPARATOR || key == OPTION_NO_SEPARATOR) {
		g_free(request->separator);
		request->separator = g_strdup(value);
	} else if (key >= OPTION_INCLUDE && key <= OPTION_EXCLUDE_DIR) {
		add_rule(request, key, value);
	}
}

static gboolean
apply_option(gpointer data, int key, const char *value, GError **error)
{
	Draft *draft = data;
	GrepRequest *request = draft->request;

	switch (key) {
	case 'G':
	case 'E':
	case 'F':
	case 'P':
		return set_syntax(draft, (char)key, error);
	case 'm':
		/* A negative count is no limit. */
		request->max_count = G_MAXINT64;
		return (value[0] == '-' && g_ascii_isdigit(value[1])) ||
		       option_count(value, "count", &request->max_count, error);
	case 'A':
		return option_count(value, "context", &request->after, error);
	case 'B':
		return option_count(value, "context", &request->before, error);
	case 'C':
	case OPTION_NUMBER:
		return option_count(value, "context", &draft->context, error);
	case 'd':
		return set_folders(request, value, error);
	case OPTION_REFUSED:
		return fail(error, ANNALS_ERROR_INVALID,
			    "option \"--file\" is not supported\n"
			    "hint: Give each pattern with -e.");
	default:
		apply_setting(draft, key, value);
		return TRUE;
	}
}

static void
settle(Draft *draft)
{
	GrepRequest *request = draft->request;

	if (draft->quiet)
		request->show = SHOW_NOTHING;
	else if (draft->counts && request->show == SHOW_LINES)
		request->show = SHOW_COUNTS;
	if (request->before < 0)
		request->before = draft->context;
	if (request->after < 0)
		request->after = draft->context;
	request->has_context = request->show == SHOW_LINES &&
			       (request->before >= 0 || request->after >= 0);
	request->before = request->has_context ? MAX(request->before, 0) : 0;
	request->after = request->has_context ? MAX(request->after, 0) : 0;
}

GrepRequest *
request_new(char *const *words, gint64 deadline, GError **error)
{
	g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GrepRequest) request = g_new(GrepRequest, 1);
	Draft draft = {
		.request = request,
		.spec = { .syntax = SYNTAX_GREP_BASIC, .deadline = deadline },
		.patterns = patterns,
		.context = -1,
	};

	*request = (GrepRequest){
		.operands = g_ptr_array_new(),
		.max_count = G_MAXINT64,
		.before = -1,
		.after = -1,
		.separator = g_strdup("--"),
		.file_rules = rules_new(),
		.folder_rules = rules_new(),
	};
	if (!options_read(words, options, apply_option, &draft,
			  request->operands, error))
		return NULL;
	if (patterns->len == 0 && request->operands->len == 0)
		return fail_null(
			error, ANNALS_ERROR_INVALID,
			"grep: the pattern is missing\n"
			"hint: Write a line such as grep -rn PATTERN src.");
	if (patterns->len == 0)
		add_patterns(&draft,
			     g_ptr_array_steal_index(request->operands, 0));
	settle(&draft);
	g_ptr_array_add(patterns, NULL);
	draft.spec.any = (const char *const *)patterns->pdata;
	request->matcher = matcher_new(&draft.spec, error);
	return request->matcher ? g_steal_pointer(&request) : NULL;
}

void
request_free(GrepRequest *request)
{
	g_clear_pointer(&request->matcher, matcher_free);
	g_ptr_array_unref(request->operands);
	g_free(request->separator);
	g_array_unref(request->file_rules);
	g_array_unref(request->folder_rules);
	g_free(request);
}
