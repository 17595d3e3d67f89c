/*
 * indexer/commands/mail.c - annals-index mail: import and upkeep
 */
#include <errno.h>
#include <stdio.h>

#include "common/cli/command.h"
#include "common/error.h"
#include "common/mail/msgid.h"
#include "common/project/registry.h"
#include "common/text/saved.h"
#include "common/text/utf8.h"
#include "common/tool/printer.h"
#include "indexer/db/writer.h"
#include "indexer/mail/authors/authors.h"
#include "indexer/mail/authors/mailmap.h"
#include "indexer/mail/fetch/cache.h"
#include "indexer/mail/store/import.h"
#include "indexer/mail/store/upkeep.h"
#include "indexer/mail/threads/rethread.h"
#include "indexer/mail/transaction.h"
#include "indexer/progress.h"

static Db *
open_locked(GError **error)
{
	g_autoptr(Db) db = writer_open_existing(error);

	if (!db || !writer_lock(db, WRITER_MAIL, error))
		return NULL;
	return g_steal_pointer(&db);
}

static void
say_tally(const char *list, const MailTally *tally)
{
	const struct {
		guint64 count;
		const char *what;
	} details[] = {
		{ tally->unparsed, "of them kept unparsed" },
		{ tally->completed, "completed" },
		{ tally->cross_posted, "cross-posted" },
		{ tally->known, "known already" },
		{ tally->withdrawn, "withdrawn" },
		{ tally->unreadable, "unreadable for now" },
		{ tally->set_aside, "set aside" },
	};
	g_autoptr(GString) line = g_string_new(NULL);

	for (gsize i = 0; i < G_N_ELEMENTS(details); i++)
		if (details[i].count > 0)
			g_string_append_printf(
				line, ", %" G_GUINT64_FORMAT " %s",
				details[i].count, details[i].what);
	progress_say("%s: %" G_GUINT64_FORMAT " new message%s%s", list,
		     tally->added, tally->added == 1 ? "" : "s", line->str);
}

static gboolean
import_run(const json_t *args, GError **error)
{
	const char *profile = json_get_text(args, "profile");
	g_auto(GStrv) paths = json_get_texts(args, "path");
	MailSource source = {
		.list = json_get_text(args, "list"),
		.archive_base = json_get_text(args, "archive_url"),
		.profile = profile ? profile_get(profile, error) : NULL,
		.is_unescaped = json_get_bool(args, "unescaped"),
	};
	MailTally tally = { 0 };

	if (profile && !source.profile)
		return FALSE;

	g_autoptr(Db) db =
		writer_create(g_strcmp0(*paths, "-") ? *paths : NULL, error);
	gboolean done =
		db && mail_import(db, &source, (const char *const *)paths,
				  &tally, error);
	if (done || tally.added > 0)
		say_tally(source.list, &tally);
	return done;
}

static const ToolParam import_params[] = {
	{ .name = "path",
	  .type = PARAM_TEXTS,
	  .required = TRUE,
	  .positional = TRUE,
	  .help = "An mbox (plain or compressed), a message, a maildir, a public-inbox repository, or a folder of these." },
	{ .name = "list",
	  .type = PARAM_TEXT,
	  .required = TRUE,
	  .placeholder = "NAME",
	  .help = "The mailing list that the mail was posted to." },
	{ .name = "archive_url",
	  .type = PARAM_TEXT,
	  .placeholder = "URL",
	  .help = "What stands before the Message-ID in the archive's URLs." },
	{ .name = "profile",
	  .type = PARAM_TEXT,
	  .placeholder = "NAME",
	  .help = "The project's profile. By default the list's name or the history tells." },
	{ .name = "unescaped",
	  .type = PARAM_BOOL,
	  .help = "Keep each \">From \" as it is, for mboxes that escape nothing, as postgresql.org's." },
	{ 0 }
};

const Command mail_import_command = {
	.name = "mail import",
	.summary = "Store, thread and index the mail in files. Safe to repeat.",
	.example = "annals-index mail import --list pgsql-hackers 2024-*.mbox",
	.params = import_params,
	.run = import_run,
};

typedef struct {
	const char *plan;
	json_t *report;
} Rethreading;

static gboolean
rethread(Db *db, gpointer data, GError **error)
{
	Rethreading *job = data;

	job->report = job->plan ? rethread_apply(db, job->plan, error) :
				  rethread_plan(db, error);
	return job->report != NULL;
}

static void
print_change(Printer *out, const json_t *change)
{
	const json_t *item;
	gsize i;

	print_format(out, STYLE_HEADING, "thread");
	json_array_foreach(json_object_get(change, "threads"), i, item)
		print_format(out, STYLE_ID, " %" JSON_INTEGER_FORMAT,
			     json_integer_value(item));
	print_format(out, STYLE_HEADING, " becomes:\n");
	json_array_foreach(json_object_get(change, "becomes"), i, item)
		print_format(out, STYLE_PLAIN,
			     "%8" G_GINT64_FORMAT "  %s  %s\n",
			     json_get_int(item, "messages"),
			     json_get_text(item, "root"),
			     json_get_text(item, "subject_key"));
}

static void
print_plan(Printer *out, gsize changes, const char *plan)
{
	print_format(out, STYLE_PLAIN,
		     "changes planned: %zu; to make them, run:\nannals-index ",
		     changes);
	if (!project_is_default(project_in_use()))
		print_format(out, STYLE_PLAIN, "--project %s ",
			     project_name(project_in_use()));
	print_format(out, STYLE_PLAIN, "mail rethread --apply %s\n", plan);
}

static gboolean
rethread_run(const json_t *args, GError **error)
{
	Rethreading job = { json_get_text(args, "apply"), NULL };
	g_autoptr(Db) db = open_locked(error);
	gboolean done = db && mail_transaction(db, rethread, &job, error);
	g_autoptr(json_t) report = job.report;

	progress_finish();
	if (!done)
		return FALSE;

	g_autoptr(Printer) out = printer_open("auto", FALSE);
	const json_t *change;
	gsize i, shown = 0;
	json_array_foreach(json_object_get(report, "changes"), i, change)
		if (!job.plan || json_get_bool(change, "applied")) {
			print_change(out, change);
			shown++;
		}

	if (job.plan)
		print_format(
			out, STYLE_PLAIN,
			"changes applied: %zu; no longer as planned: %" G_GINT64_FORMAT
			"\n",
			shown, json_get_int(report, "outdated"));
	else if (shown > 0)
		print_plan(out, shown, json_get_text(report, "plan"));
	else
		print_format(
			out, STYLE_PLAIN,
			"nothing to change: the threads follow the rules\n");
	return TRUE;
}

static const ToolParam rethread_params[] = {
	{ .name = "apply",
	  .type = PARAM_TEXT,
	  .placeholder = "PLAN",
	  .help = "Make the changes of this plan that are still as the dry run found them." },
	{ 0 }
};

const Command mail_rethread_command = {
	.name = "mail rethread",
	.summary =
		"Thread the stored mail afresh: a dry run, unless told to apply.",
	.params = rethread_params,
	.run = rethread_run,
};

static gboolean
reparse_run(G_GNUC_UNUSED const json_t *args, GError **error)
{
	g_autoptr(Db) db = open_locked(error);

	return db && mail_reparse(db, error);
}

const Command mail_reparse_command = {
	.name = "mail reparse",
	.summary = "Apply today's rules to the stored raw mail. Ids stay.",
	.run = reparse_run,
};

static gboolean
forget_run(const json_t *args, GError **error)
{
	g_autofree char *id =
		msgid_normalize(json_get_text(args, "message_id"), error);
	g_autoptr(Db) db = id ? open_locked(error) : NULL;
	g_autoptr(json_t) report = db ? mail_forget(db, id, error) : NULL;
	if (!report || !cache_forget(id, error))
		return FALSE;

	g_autoptr(Printer) out = printer_open("auto", FALSE);
	const json_t *quotes = json_object_get(report, "quoted_by"), *quote;
	gsize i;

	if (!json_get_bool(report, "erased"))
		print_format(out, STYLE_PLAIN, "%s was forgotten before\n", id);
	else
		print_format(out, STYLE_PLAIN, "forgot %s; %s\n", id,
			     json_array_size(quotes) > 0 ?
				     "these messages quote it:" :
				     "no reply quotes it");
	json_array_foreach(quotes, i, quote)
		print_format(out, STYLE_PLAIN, "%s\t%s\t%s\n",
			     json_get_text(quote, "message_id"),
			     json_get_text(quote, "sent_at"),
			     json_get_text(quote, "author"));
	return TRUE;
}

static const ToolParam forget_params[] = {
	{ .name = "message_id",
	  .type = PARAM_TEXT,
	  .required = TRUE,
	  .positional = TRUE,
	  .help = "The Message-ID, with or without its angle brackets." },
	{ 0 }
};

const Command mail_forget_command = {
	.name = "mail forget",
	.summary =
		"Erase a message for good, and list the replies that quote it.",
	.params = forget_params,
	.run = forget_run,
};

static gboolean
set_mailmap(Db *db, gpointer text, GError **error)
{
	return authors_set_mailmap(db, "operator", text, error);
}

static gboolean
is_mailmap_entry(Span line)
{
	g_autofree char *text = span_dup(line);
	g_autoptr(Mailmap) mailmap = mailmap_parse(text);

	return mailmap_size(mailmap) > 0;
}

/* git skips a line that is no entry, so a file that it takes only warns. */
static gboolean
check_mailmap(const char *path, Span text, GError **error)
{
	span_take(&text, UTF8_BOM);
	for (guint number = 1; text.size > 0; number++) {
		Span line = span_trim(span_take_line(&text));

		if (!saved_check_line(line, error)) {
			g_prefix_error(error,
				       "invalid mailmap \"%s\": line %u: ",
				       path, number);
			return FALSE;
		}
		if (line.size > 0 && !span_starts(line, "#") &&
		    !is_mailmap_entry(line))
			progress_warn(
				"skipped line %u of \"%s\": it has no <address>",
				number, path);
	}
	return TRUE;
}

static gboolean
mailmap_run(const json_t *args, GError **error)
{
	const char *path = json_get_text(args, "file");
	g_autofree char *text = NULL;
	gsize size = 0;

	if (!g_file_get_contents(path, &text, &size, NULL))
		return fail(error, ANNALS_ERROR_INVALID,
			    "could not read mailmap \"%s\": %s", path,
			    g_strerror(errno));
	if (!check_mailmap(path, (Span){ text, size }, error))
		return FALSE;

	g_autoptr(Mailmap) mailmap = mailmap_parse(text);
	if (size > 0 && mailmap_size(mailmap) == 0)
		return fail(
			error, ANNALS_ERROR_INVALID,
			"\"%s\" holds no mailmap entry\n"
			"hint: Write lines like: Name <proper address> <other address>",
			path);

	g_autoptr(Db) db = writer_open(error);
	if (!db || !mail_transaction(db, set_mailmap, text, error))
		return FALSE;
	progress_say("mailmap entries applied: %u", mailmap_size(mailmap));
	return TRUE;
}

static const ToolParam mailmap_params[] = {
	{ .name = "file",
	  .type = PARAM_TEXT,
	  .required = TRUE,
	  .positional = TRUE,
	  .help = "A file like git's .mailmap. It replaces the last one given; an empty file removes that." },
	{ 0 }
};

const Command mail_mailmap_command = {
	.name = "mail mailmap",
	.summary =
		"Join and name authors by a file, beside the repository's .mailmap.",
	.params = mailmap_params,
	.run = mailmap_run,
};

static gboolean
show_addresses(GError **error)
{
	g_autoptr(Db) existing = writer_open_existing(error);

	/* That makes the role, and gives it the password of its URL. */
	g_autoptr(Db) db = existing ? writer_init(error) : NULL;

	return db && writer_lock(db, WRITER_MAIL, error) &&
	       mail_show_addresses(db, error);
}

/* It takes no lock, since it must not have to wait for an import. */
static gboolean
hide_addresses(GError **error)
{
	g_autoptr(Db) db = writer_open_existing(error);

	return db && mail_hide_addresses(db, error);
}

static gboolean
addresses_run(const json_t *args, GError **error)
{
	gboolean shows = json_has_text(args, "action", "show");

	if (!(shows ? show_addresses(error) : hide_addresses(error)))
		return FALSE;
	progress_say(
		"addresses are %s",
		shows ? "shown: whoever may use this project can fetch its raw mail" :
			"hidden");
	return TRUE;
}

static const ToolParam addresses_params[] = {
	{ .name = "action",
	  .type = PARAM_CHOICE,
	  .choices = (const char *const[]){ "show", "hide", NULL },
	  .no_fallback = TRUE,
	  .required = TRUE,
	  .positional = TRUE,
	  .help = "Whether annals may read this project's raw mail. At first it may not." },
	{ 0 }
};

const Command mail_addresses_command = {
	.name = "mail addresses",
	.summary =
		"Let annals give out patches and mail with their addresses, or stop that.",
	.description = "Messages, search and SQL stay redacted either way.",
	.example = "annals-index mail addresses show",
	.params = addresses_params,
	.run = addresses_run,
};
