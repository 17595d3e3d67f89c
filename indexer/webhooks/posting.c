#include "indexer/webhooks/posting.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/patch/parsed.h"
#include "indexer/mail/compose.h"

#define MAX_COMMITS 250
#define MAX_DIFF_MB 32

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_diff, git_diff_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(git_buf, git_buf_dispose)

typedef struct {
	char *title;
	GString *body;
} Part;

static void
part_free(gpointer data)
{
	Part *part = data;

	g_free(part->title);
	g_string_free(part->body, TRUE);
	g_free(part);
}

/* A repository's name may have what a change-id or a domain may not. */
static char *
series_name(const Posting *posting)
{
	g_autofree char *repository =
		g_ascii_strdown(config_text("ANNALS_GITHUB_REPOSITORY"), -1);

	return g_strdup_printf(
		"%s.pull.%" G_GINT64_FORMAT,
		g_strcanon(repository, G_CSET_a_2_z G_CSET_DIGITS, '-'),
		json_get_int(posting->event, "pull"));
}

static char *
message_id(const Posting *posting, const char *which)
{
	g_autofree char *series = series_name(posting);

	return g_strdup_printf("%s.v%u.%.12s.%s@annals.invalid", series,
			       posting->version,
			       git_oid_tostr_s(&posting->head), which);
}

char *
posting_cover_id(const Posting *posting)
{
	return message_id(posting, "0");
}

static char *
compose(const Posting *posting, const char *which, const char *subject,
	Span body)
{
	static const char *const robot[] = { "Auto-Submitted", "auto-generated",
					     NULL };
	const json_t *event = posting->event;
	g_autofree char *id = message_id(posting, which);
	g_autofree char *cover = posting_cover_id(posting);
	const char *references[] = { cover, NULL };
	const char *login = json_get_text(event, "login");
	g_autofree char *address = g_strdup_printf(
		"%" G_GINT64_FORMAT "+%.*s@users.noreply.github.com",
		json_get_int(event, "user_id"), (int)strcspn(login, "["),
		login);

	return mail_compose(&(Letter){
		.from_name = login,
		.from_address = address,
		.subject = subject,
		.message_id = id,
		.date = posting->date,
		.references = g_str_equal(id, cover) ? NULL : references,
		.fields = json_get_bool(event, "is_bot") ? robot : NULL,
		.body = body,
		.is_binary = TRUE });
}

/* Only git says what the diff and the base are, so prose that would is quoted.
 */
static void
append_prose(GString *out, const char *prose)
{
	static const char *const keys[] = { "base-commit:",
					    "prerequisite-patch-id:", NULL };
	Span rest = span_of(prose ? prose : "");
	g_autoptr(ParsedPatch) patch = patch_parse(rest, NULL);

	while (rest.size) {
		Span line = span_take_line(&rest);

		if (patch->file_count || span_starts_any_nocase(line, keys) ||
		    span_is(span_trim_end(line), "---"))
			g_string_append(out, "> ");
		g_string_append_len(out, line.data, (gssize)line.size);
		g_string_append_c(out, '\n');
	}
}

static gboolean
read_diff(git_buf *text, git_repository *repo, const git_oid *from,
	  const git_oid *to)
{
	g_autoptr(git_commit) old = NULL;
	g_autoptr(git_commit) new = NULL;
	g_autoptr(git_tree) old_tree = NULL;
	g_autoptr(git_tree) new_tree = NULL;
	g_autoptr(git_diff) diff = NULL;
	git_diff_options options;

	git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
	options.flags = GIT_DIFF_SHOW_BINARY | GIT_DIFF_INDENT_HEURISTIC;
	options.id_abbrev = GIT_OID_HEXSZ;
	return git_commit_lookup(&old, repo, from) == 0 &&
	       git_commit_lookup(&new, repo, to) == 0 &&
	       git_commit_tree(&old_tree, old) == 0 &&
	       git_commit_tree(&new_tree, new) == 0 &&
	       git_diff_tree_to_tree(&diff, repo, old_tree, new_tree,
				     &options) == 0 &&
	       git_diff_find_similar(diff, NULL) == 0 &&
	       git_diff_to_buf(text, diff, GIT_DIFF_FORMAT_PATCH) == 0;
}

static gboolean
fail_to_read(GError **error)
{
	return fail(error, ANNALS_ERROR_SYSTEM,
		    "could not read the commits: %s", libgit2_reason());
}

/* "commit" is NULL for the whole pull request. An empty diff adds no part. */
static gboolean
add_part(GPtrArray *parts, const Posting *posting, git_repository *repo,
	 git_commit *commit, GError **error)
{
	g_auto(git_buf) diff = { 0 };

	if (!read_diff(&diff, repo,
		       commit ? git_commit_parent_id(commit, 0) :
				&posting->base,
		       commit ? git_commit_id(commit) : &posting->head))
		return fail_to_read(error);
	if (diff.size == 0)
		return TRUE;

	gsize total = diff.size;

	for (guint i = 0; i < parts->len; i++)
		total += ((const Part *)parts->pdata[i])->body->len;
	if (total > MAX_DIFF_MB << 20)
		return fail(error, ANNALS_ERROR_LIMIT,
			    "its diffs are larger than %d MiB", MAX_DIFF_MB);

	Part *part = g_new(Part, 1);

	part->title = g_utf8_make_valid(
		commit ? git_commit_summary(commit) :
			 json_get_text(posting->event, "title"),
		-1);
	part->body = g_string_new(NULL);
	if (commit) {
		g_string_printf(part->body, "From: %s <%s>\n\n",
				git_commit_author(commit)->name,
				git_commit_author(commit)->email);
		append_prose(part->body, git_commit_body(commit));
	}
	g_string_append(part->body, "---\n");
	g_string_append_len(part->body, diff.ptr, (gssize)diff.size);
	g_ptr_array_add(parts, part);
	return TRUE;
}

/* Patches cannot express a merge, so a branch with one is a single diff. */
static gboolean
add_parts(GPtrArray *parts, const Posting *posting, git_repository *repo,
	  GError **error)
{
	g_autoptr(GPtrArray) commits =
		g_ptr_array_new_with_free_func((GDestroyNotify)git_commit_free);
	const git_oid *id = &posting->head;

	while (!git_oid_equal(id, &posting->base)) {
		git_commit *commit;

		if (git_commit_lookup(&commit, repo, id) < 0)
			return fail_to_read(error);
		g_ptr_array_insert(commits, 0, commit);
		if (git_commit_parentcount(commit) != 1 ||
		    commits->len > MAX_COMMITS)
			return add_part(parts, posting, repo, NULL, error);
		id = git_commit_parent_id(commit, 0);
	}
	for (guint i = 0; i < commits->len; i++)
		if (!add_part(parts, posting, repo, commits->pdata[i], error))
			return FALSE;
	return TRUE;
}

static Part *
cover_letter(const Posting *posting)
{
	const json_t *event = posting->event;
	g_autofree char *series = series_name(posting);
	Part *cover = g_new(Part, 1);

	cover->title = g_strdup(json_get_text(event, "title"));
	cover->body = g_string_new(NULL);
	append_prose(cover->body, json_get_text(event, "body"));
	g_string_append_printf(cover->body,
			       "\nThis is pull request %s#%" G_GINT64_FORMAT
			       ".\n\nbase-commit: %s\nchange-id: %s\n",
			       config_text("ANNALS_GITHUB_REPOSITORY"),
			       json_get_int(event, "pull"),
			       git_oid_tostr_s(&posting->base), series);
	return cover;
}

GPtrArray *
posting_messages(const Posting *posting, git_repository *repo, GError **error)
{
	g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(part_free);

	if (!add_parts(parts, posting, repo, error))
		return NULL;
	if (parts->len == 0)
		return fail_null(error, ANNALS_ERROR_NOT_FOUND,
				 "it changes nothing");
	g_ptr_array_insert(parts, 0, cover_letter(posting));

	GPtrArray *messages = g_ptr_array_new_with_free_func(g_free);

	for (guint i = 0; i < parts->len; i++) {
		const Part *part = parts->pdata[i];
		g_autofree char *number = g_strdup_printf("%u", i);
		g_autofree char *subject = g_strdup_printf(
			"[PATCH v%u %u/%u] %s", posting->version, i,
			parts->len - 1, part->title);

		g_ptr_array_add(messages, compose(posting, number, subject,
						  span_of_string(part->body)));
	}
	return messages;
}

char *
posting_withdrawal(const Posting *posting)
{
	g_autofree char *subject =
		g_strdup_printf("Re: [PATCH v%u] %s", posting->version,
				json_get_text(posting->event, "title"));

	return compose(
		posting, "closed", subject,
		span_of("This series is withdrawn. Its pull request was closed.\n"));
}
