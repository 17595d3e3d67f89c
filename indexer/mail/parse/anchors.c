/*
 * indexer/mail/parse/anchors.c - the files, commits and so on that mail names
 *
 * Text is read a word at a time, and each find_*() looks at that word and its
 * neighbours.
 */
#include "indexer/mail/parse/anchors.h"

#include "common/patch/patch.h"

#define MAX_ANCHORS 2000
#define MAX_WORD_BYTES 500

/* How many words after "commit" a hash may stand. */
#define COMMIT_REACH 3

typedef struct {
	const MailRules *rules;
	MailMessage *message;
	GHashTable *seen;
	const char *origin;
	Span before[2]; /* the last word, and the one before it */
	Span rest;	/* what follows the word */
	int commit_reach;
	gboolean in_tag; /* of a subject, as [PATCH v12] */
} Finder;

static void
add(Finder *finder, const char *kind, Span value)
{
	GArray *anchors = finder->message->anchors;

	if (anchors->len == MAX_ANCHORS ||
	    !g_hash_table_add(finder->seen,
			      g_strdup_printf("%s %.*s", kind, (int)value.size,
					      value.data)))
		return;

	MailAnchor anchor = { kind, finder->origin, span_dup(value) };

	g_array_append_val(anchors, anchor);
}

/* The start of "text" that is letters and digits, or in "others". */
static Span
leading(Span text, const char *others)
{
	gsize size = 0;

	while (g_ascii_isalnum(span_at(text, size)) ||
	       byte_in(span_at(text, size), others))
		size++;
	return span_head(text, size);
}

static gboolean
is_number(Span text)
{
	guint value;

	return span_take_number(&text, &value) && !text.size;
}

/* What follows "marker" in the word; empty if it is not there. */
static Span
after(Span word, const char *marker)
{
	const char *found = span_find(word, marker);

	return span_from(word, found ? found - word.data + strlen(marker) :
				       word.size);
}

static Span
without_punctuation(Span word)
{
	if (g_ascii_isalnum(span_at(word, 0)) &&
	    g_ascii_isalnum(span_last(word)))
		return word;
	while (byte_in(span_at(word, 0), "([<{\"'`*"))
		word = span_from(word, 1);
	while (byte_in(span_last(word), ")]>}\"'`*.,;:!?"))
		word.size--;
	return word;
}

static gboolean
is_hash(Span text, gboolean must_be_mixed)
{
	gsize digits = 0;

	for (gsize i = 0; i < text.size; i++) {
		if (!g_ascii_isxdigit(text.data[i]))
			return FALSE;
		digits += g_ascii_isdigit(text.data[i]);
	}
	return text.size >= 7 && text.size <= 40 &&
	       (!must_be_mixed || (digits && digits < text.size));
}

static void
add_commit(Finder *finder, Span hash)
{
	g_autofree char *lower = g_ascii_strdown(hash.data, (gssize)hash.size);

	add(finder, "commit", span_of(lower));
}

static void
find_commit(Finder *finder, Span word)
{
	static const char *const cues[] = {
		"commit",      "commits",	"committed",	  "revert",
		"reverts",     "reverted",	"reverting",	  "fixes",
		"cherry-pick", "cherry-picked", "cherry-picking", "git",
		NULL
	};

	if (span_is_any_nocase(word, cues)) {
		finder->commit_reach = COMMIT_REACH;
	} else if ((finder->commit_reach > 0 ||
		    span_starts(finder->rest, " (\"")) &&
		   is_hash(leading(word, ""), TRUE)) {
		add_commit(finder, leading(word, ""));
		finder->commit_reach = 2; /* for "A, B and C" */
	} else if (finder->commit_reach > 0) {
		finder->commit_reach--;
	}
}

static void
find_in_url(Finder *finder, Span url)
{
	static const char *const markers[] = {
		"/commit/", "/commits/", "/commitdiff/", "/c/",
		";h=",	    "&h=",	 "?id=",	 "&id="
	};
	const char *host = finder->rules->commitfest_host;
	Span bug = leading(after(url, "show_bug.cgi?id="), "");
	guint number;

	for (gsize i = 0; i < G_N_ELEMENTS(markers); i++) {
		Span hash = leading(after(url, markers[i]), "");

		if (is_hash(hash, FALSE) &&
		    (markers[i][0] == '/' || span_find(url, "=commit") ||
		     span_find(url, "/commit")))
			add_commit(finder, hash);
	}
	if (is_number(bug))
		add(finder, "bug", bug);
	if (!host)
		return;

	/* "/45/4321/" has the commitfest's number first. */
	Span path = after(url, host);

	if (span_take(&path, "/patch/") ||
	    span_take(&path, "/action/patch_view?id=") ||
	    (span_take(&path, "/") && span_take_number(&path, &number) &&
	     span_take(&path, "/")))
		if (is_number(leading(path, "")))
			add(finder, "commitfest", leading(path, ""));
}

/* Without a list of the tree's folders, a path is known by its extension. */
static gboolean
is_source_path(Span path, Span name)
{
	static const char *const extensions[] = { "c",	 "h",	"cc",	"cpp",
						  "hpp", "rs",	"go",	"py",
						  "pl",	 "sh",	"S",	"rst",
						  "md",	 "txt", "adoc", NULL };
	const char *dot = memrchr(name.data, '.', name.size);

	return dot && g_ascii_isalnum(path.data[0]) &&
	       span_is_any_nocase(span_between(dot + 1, span_end(name)),
				  extensions);
}

static void
find_file(Finder *finder, Span word)
{
	const char *const *folders = finder->rules->tree_folders;
	Span path = without_punctuation(leading(word, "/._-+~"));
	const char *slash = memrchr(path.data, '/', path.size);

	if (!slash)
		return;

	Span name = span_between(slash + 1, span_end(path));
	const char *start = patch_path_in_tree(path, folders);

	if (start &&
	    (span_find(name, ".") || g_ascii_isupper(span_at(name, 0)))) {
		add(finder, "file", span_between(start, span_end(path)));
	} else if (!*folders && is_source_path(path, name)) {
		if (!span_take(&path, "a/"))
			span_take(&path, "b/");
		add(finder, "file", path);
	}
}

/* "BUG #1234", "bug 12345", "CF entry 4321" */
static void
find_numbered(Finder *finder, Span word)
{
	static const char *const bugs[] = { "bug", "bugs", NULL };
	static const char *const commitfests[] = { "cf", "commitfest", NULL };
	gboolean is_glued = span_starts_nocase(word, "bug#");
	Span number = is_glued ? span_from(word, 3) : word;
	gboolean has_sign = span_take(&number, "#");

	number = leading(number, "");
	if (!is_number(number) || number.size > 9)
		return;
	if ((is_glued || span_is_any_nocase(finder->before[0], bugs)) &&
	    (has_sign || number.size >= 4))
		add(finder, "bug", number);
	else if (finder->rules->commitfest_host &&
		 span_is_nocase(finder->before[0], "entry") &&
		 span_is_any_nocase(finder->before[1], commitfests))
		add(finder, "commitfest", number);
}

static void
find_cves(Finder *finder, Span word)
{
	for (gsize i = 0; i + strlen("CVE-2024-1234") <= word.size; i++) {
		Span text = span_from(word, i), rest = span_from(text, 4);
		guint number;

		if ((text.data[0] | 0x20) == 'c' &&
		    span_starts_nocase(text, "cve-") &&
		    span_take_number(&rest, &number) == 4 &&
		    span_take(&rest, "-") &&
		    span_take_number(&rest, &number) >= 4) {
			g_autofree char *id =
				g_ascii_strup(text.data, rest.data - text.data);

			add(finder, "cve", span_of(id));
		}
	}
}

/* Whether "v17" here is a version of the patch rather than of the project. */
static gboolean
is_patch_version(const Finder *finder, Span number)
{
	static const char *const cues[] = { "patch",	"patches", "patchset",
					    "attached", "series",  "of",
					    "rebased",	"pfa",	   NULL };
	const GPtrArray *patches = finder->message->patches;
	Span rest = finder->rest;

	if (finder->in_tag)
		return TRUE;
	for (guint i = 0; i < patches->len; i++) {
		const MailPatch *patch = patches->pdata[i];

		if (patch->version && span_is(number, patch->version))
			return TRUE;
	}
	return (!span_is(finder->before[0], "of") &&
		span_is_any_nocase(finder->before[0], cues)) ||
	       span_is_any_nocase(without_punctuation(span_take_word(&rest)),
				  cues);
}

/* The version in "PG17", "pg-9.6", "PostgreSQL 17" or "v17"; else empty. */
static Span
prefixed_version(const Finder *finder, Span word)
{
	const char *const *prefixes = finder->rules->release_prefixes;

	if (g_ascii_isdigit(word.data[0])) {
		Span before = finder->before[0];

		return before.size > 1 && span_is_any_nocase(before, prefixes) ?
			       word :
			       span_head(word, 0);
	}
	for (; *prefixes; prefixes++) {
		Span rest = span_from(word, strlen(*prefixes));

		if (!span_starts_nocase(word, *prefixes))
			continue;
		if (strlen(*prefixes) > 1)
			span_take(&rest, "-");
		else if (span_find(rest, "-") || is_patch_version(finder, rest))
			continue;
		if (g_ascii_isdigit(span_at(rest, 0)))
			return rest;
	}
	return span_head(word, 0);
}

static void
find_release(Finder *finder, Span word)
{
	const char *ref_prefix = finder->rules->ref_prefix;
	char digits[16] = "";
	Span version = word, major;

	if (ref_prefix && span_take(&version, ref_prefix))
		span_take(&version, "_");
	else
		version = prefixed_version(finder, word);
	for (gsize i = 0; i < sizeof digits - 1 &&
			  byte_in(span_at(version, i), "0123456789._");
	     i++)
		digits[i] = version.data[i];
	if (*digits &&
	    rules_release_is_known(finder->rules,
				   span_of(g_strdelimit(digits, "_", '.')),
				   finder->message->sent_at, &major))
		add(finder, "release", major);
}

static void
read_word(Finder *finder, Span word)
{
	/* Most words have no digit, which rules out most of the searches. */
	gboolean may_be_numbered = span_has_digit(word);

	if (may_be_numbered)
		find_cves(finder, word);
	find_commit(finder, word);
	if (may_be_numbered)
		find_numbered(finder, word);
	if (memchr(word.data, '/', word.size)) {
		find_in_url(finder, word);
		find_file(finder, word);
	}
	if (may_be_numbered && finder->rules->releases->len)
		find_release(finder, word);
}

static void
read_text(Finder *finder, const char *origin, const char *text)
{
	Span word;

	finder->origin = origin;
	finder->rest = span_of(text);
	finder->before[0] = finder->before[1] = (Span){ 0 };
	finder->commit_reach = 0;
	finder->in_tag = FALSE;
	while ((word = span_take_word(&finder->rest)).size) {
		gboolean ends_tag = span_last(word) == ']';

		finder->in_tag |=
			word.data[0] == '[' && g_str_equal(origin, "subject");
		word = without_punctuation(word);
		if (word.size && word.size <= MAX_WORD_BYTES)
			read_word(finder, word);
		finder->in_tag &= !ends_tag;
		finder->before[1] = finder->before[0];
		finder->before[0] = word;
	}
}

static void
anchor_clear(gpointer data)
{
	g_free(((MailAnchor *)data)->value);
}

void
anchors_find(const MailRules *rules, MailMessage *message)
{
	g_autoptr(GHashTable) seen =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	Finder finder = { .rules = rules, .message = message, .seen = seen };

	message->anchors = g_array_new(FALSE, FALSE, sizeof(MailAnchor));
	g_array_set_clear_func(message->anchors, anchor_clear);
	read_text(&finder, "subject", message->subject);
	read_text(&finder, "body", message->body_clean);
	finder.origin = "patch";
	for (guint i = 0; i < message->patches->len; i++) {
		const MailPatch *patch = message->patches->pdata[i];

		for (char **path = patch->paths; *path; path++)
			if (!*rules->tree_folders ||
			    patch_path_in_tree(span_of(*path),
					       rules->tree_folders) == *path)
				add(&finder, "file", span_of(*path));
	}
}

GArray *
mail_anchors_in(const MailRules *rules, const char *text)
{
	g_autoptr(GPtrArray) patches = g_ptr_array_new();
	MailMessage message = { .subject = "",
				.body_clean = (char *)text,
				.patches = patches };

	anchors_find(rules, &message);
	return message.anchors;
}
