/*
 * query/am/am.c - a posted series, as commits for git am
 */
#include "query/am/am.h"

#include "common/error.h"
#include "query/am/controls.h"
#include "query/am/post.h"
#include "query/am/tags.h"
#include "query/links/origins.h"
#include "query/links/patches.h"
#include "query/patch/raw.h"

#define SHOWN_BYTES 60

typedef struct {
	ToolCall *call;
	const AmOptions *options;
	const GArray *parts;
	GPtrArray *commits;
	RawWriter writer;
	Post *post;  /* of the part in hand */
	Span unread; /* its body, past the diffs that have been taken */
} Series;

static void
series_clear(Series *series)
{
	g_clear_pointer(&series->commits, g_ptr_array_unref);
	g_clear_pointer(&series->post, post_free);
	raw_writer_clear(&series->writer);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Series, series_clear)

static void
am_commit_free(gpointer data)
{
	AmCommit *commit = data;

	g_free(commit->message_id);
	g_free(commit->archive_url);
	mail_commit_clear(&commit->mail);
	g_array_unref(commit->patches);
	g_ptr_array_unref(commit->tags);
	g_free(commit);
}

static gboolean
check_controls(const Series *series, guint part, Span text, GError **error)
{
	const char *found =
		series->options->allows_controls ? NULL : control_find(text);

	if (!found)
		return TRUE;

	const char *start = found;

	while (start > text.data && start[-1] != '\n' &&
	       found - start < SHOWN_BYTES)
		start--;

	g_autofree char *before = g_utf8_make_valid(start, found - start);

	return fail(
		error, ANNALS_ERROR_INVALID,
		"part %u has the control character U+%04X, which could hide a change, after \"%s\"\n"
		"hint: Read that place with care. If it is harmless, give --allow-control-characters.",
		part, g_utf8_get_char(found), before);
}

static gboolean
turn_to_post(Series *series, guint32 message, GError **error)
{
	if (series->post && series->post->id == message)
		return TRUE;
	g_clear_pointer(&series->post, post_free);
	series->post = post_load(series->call, message, error);
	if (!series->post)
		return FALSE;
	series->unread = span_of_string(series->post->body);
	if (series->commits->len == 0)
		series->writer.origins = origins_open(
			series->call->db, series->post->sent_at, END_OF_TIME);
	return TRUE;
}

/*
 * The text that leads up to a patch's first diff, in the body or in its file.
 */
static Span
take_lead(Series *series, const Patch *patch, gboolean *is_inline)
{
	const char *found =
		g_str_has_prefix(patch->filename, "inline-") ?
			span_find(series->unread, patch->text->str) :
			NULL;
	Span unread = series->unread;

	*is_inline = found != NULL;
	if (!found)
		return span_between(patch->text->str,
				    patch->parsed->files[0].text.data);
	series->unread =
		span_between(found + patch->text->len, span_end(unread));
	return span_between(unread.data, found);
}

static gboolean
shares_message(const GArray *parts, guint index)
{
	const AmPart *all = (const AmPart *)parts->data;

	return (index > 0 && all[index - 1].message == all[index].message) ||
	       (index + 1 < parts->len &&
		all[index + 1].message == all[index].message);
}

/*
 * An attached diff without a subject is described by its mail. What stands
 * above it is only the chatter of diff or cvs, unless that has paragraphs.
 */
static void
describe_bare_diff(MailCommit *mail, const Post *post, Span lead,
		   const char *filename)
{
	if (!span_find(lead, "\n\n"))
		mail_commit_read(mail, span_of_string(post->body),
				 post->is_reply);
	if (!mail->subject && filename)
		mail->subject = g_strdup_printf("%s (%s)", post->subject->str,
						filename);
}

static AmCommit *
commit_new(const Post *post, guint part)
{
	AmCommit *commit = g_new(AmCommit, 1);

	*commit = (AmCommit){ .part = part,
			      .message_id = g_strdup(post->message_id),
			      .archive_url = g_strdup(post->archive_url),
			      .mail = mail_commit_new(),
			      .patches = ids_new(),
			      .tags = g_ptr_array_new_with_free_func(g_free) };
	return commit;
}

/* The commit that a patch goes into: a new one, unless prose split one diff. */
static AmCommit *
commit_of(Series *series, guint index, const Patch *patch, Span lead,
	  gboolean is_inline)
{
	const Post *post = series->post;
	GPtrArray *commits = series->commits;
	AmCommit *commit = commit_new(
		post, g_array_index(series->parts, AmPart, index).number);
	MailCommit *mail = &commit->mail;

	mail_commit_read(mail, lead, is_inline && post->is_reply);
	if (!mail->subject && is_inline && lead.data != post->body->str) {
		am_commit_free(commit);
		return commits->pdata[commits->len - 1];
	}
	if (!mail->subject && !is_inline)
		describe_bare_diff(mail, post, lead,
				   shares_message(series->parts, index) ?
					   patch->filename :
					   NULL);
	if (!mail->subject)
		mail->subject = g_strdup(post->subject->str);
	if (!mail->from)
		mail->from = g_strdup(post->from);
	if (!mail->date)
		mail->date = g_strdup(post->date);
	g_ptr_array_add(commits, commit);
	return commit;
}

/* Naming all its files leaves out what stands around their diffs. */
static gboolean
append_diffs(Series *series, GString *out, Patch *patch, GError **error)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	for (guint i = 0; i < patch->parsed->file_count; i++)
		g_strv_builder_add(builder, patch->parsed->files[i].path);

	g_auto(GStrv) paths = g_strv_builder_end(builder);

	return raw_append(&series->writer, out, patch, paths, error);
}

static gboolean
add_patch(Series *series, guint index, Patch *patch, GError **error)
{
	const AmPart *part = &g_array_index(series->parts, AmPart, index);
	gboolean is_inline;

	if (patch->parsed->file_count == 0)
		return fail(
			error, ANNALS_ERROR_INVALID,
			"part %u, \"%s\", does not say which file it changes\n"
			"hint: Read it with get_patch, or leave it out with --parts.",
			part->number, patch->filename);
	if (!turn_to_post(series, part->message, error))
		return FALSE;

	/* What is left out of the commit could still mislead its reviewers. */
	Span lead = take_lead(series, patch, &is_inline);
	if (!check_controls(series, part->number, lead, error) ||
	    !check_controls(series, part->number, span_of_string(patch->text),
			    error))
		return FALSE;

	AmCommit *commit = commit_of(series, index, patch, lead, is_inline);

	ids_add(commit->patches, part->patch);
	return append_diffs(series, commit->mail.diff, patch, error);
}

static gboolean
counts_for(const GivenTag *tag, const AmCommit *commit)
{
	for (guint i = 0; i < commit->patches->len; i++)
		if (ids_contain(tag->patches, ids_data(commit->patches)[i]))
			return TRUE;
	return FALSE;
}

static void
add_tag(const Series *series, const GivenTag *tag)
{
	gboolean is_used = FALSE;

	for (guint i = 0; i < series->commits->len; i++) {
		AmCommit *commit = series->commits->pdata[i];

		if (counts_for(tag, commit) &&
		    mail_commit_add_trailer(&commit->mail, tag->trailer)) {
			g_ptr_array_add(commit->tags, g_strdup(tag->trailer));
			is_used = TRUE;
		}
	}
	if (is_used && tag->is_conditional)
		tool_note(series->call,
			  "\"%s\" was given on a condition, in %s.",
			  tag->trailer, tag->reply);
}

static gboolean
finish_commit(const Series *series, AmCommit *commit, GError **error)
{
	MailCommit *mail = &commit->mail;
	g_autofree char *link =
		commit->archive_url ?
			g_strconcat("Link: ", commit->archive_url, NULL) :
			g_strconcat("Message-ID: <", commit->message_id, ">",
				    NULL);

	if (series->options->adds_link)
		mail_commit_add_trailer(mail, link);
	if (series->options->signer)
		mail_commit_sign_off(mail, series->options->signer);

	const char *texts[] = { mail->from, mail->date, mail->subject,
				mail->log->str, mail->diff->str };

	for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
		if (!check_controls(series, commit->part, span_of(texts[i]),
				    error))
			return FALSE;
	return TRUE;
}

GPtrArray *
am_commits(ToolCall *call, const AmOptions *options, GError **error)
{
	g_autoptr(GArray) parts =
		addresses_check_shown(call->db, error) ?
			am_choose(call, &options->choice, error) :
			NULL;
	g_autoptr(Ids) ids = ids_new();

	if (!parts)
		return NULL;
	for (guint i = 0; i < parts->len; i++)
		ids_add(ids, g_array_index(parts, AmPart, i).patch);

	g_auto(Series) series = {
		.call = call,
		.options = options,
		.parts = parts,
		.commits = g_ptr_array_new_with_free_func(am_commit_free),
	};
	g_autoptr(GPtrArray) patches = patches_load(call->db, ids, error);
	g_autoptr(GPtrArray) tags =
		patches && patches_unredact(call, patches, error) ?
			given_tags_load(call, ids, error) :
			NULL;

	if (!tags)
		return NULL;
	for (guint i = 0; i < patches->len; i++)
		if (!tool_check_time(call, error) ||
		    !add_patch(&series, i, patches->pdata[i], error))
			return NULL;
	for (guint i = 0; i < tags->len; i++)
		add_tag(&series, tags->pdata[i]);
	for (guint i = 0; i < series.commits->len; i++)
		if (!finish_commit(&series, series.commits->pdata[i], error))
			return NULL;
	return g_steal_pointer(&series.commits);
}
