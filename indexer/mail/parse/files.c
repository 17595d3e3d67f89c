/*
 * indexer/mail/parse/files.c - a message's patches and other attachments
 */
#include "indexer/mail/parse/files.h"

#include "common/mail/redact.h"
#include "common/text/utf8.h"
#include "indexer/mail/parse/charset.h"
#include "indexer/mail/parse/diffs.h"
#include "indexer/mail/parse/headers.h"
#include "indexer/mail/parse/posted.h"
#include "indexer/mail/parse/series.h"
#include "indexer/mail/parse/unpack.h"

#define MAX_FILES 2000
#define MAX_NAME_BYTES 400
#define MAX_NESTED_ARCHIVES 3
#define MAX_WARNINGS 10

struct Files {
	const MailRules *rules;
	MailMessage *message;
	GHashTable *names; /* borrowed from the message */
	gsize bytes_left;  /* that archives may still unpack to */
	int archive_depth;
	GString *posted; /* the body's parts that converting changed */
};

Files *
files_new(const MailRules *rules, MailMessage *message)
{
	Files *files = g_new0(Files, 1);

	files->rules = rules;
	files->message = message;
	files->names = g_hash_table_new(g_str_hash, g_str_equal);
	files->bytes_left = MAIL_MAX_BYTES;
	files->posted = g_string_new(NULL);
	return files;
}

void
files_free(Files *files)
{
	g_hash_table_unref(files->names);
	g_string_free(files->posted, TRUE);
	g_free(files);
}

void
files_warn(Files *files, const char *format, ...)
{
	GPtrArray *warnings = files->message->warnings;
	g_autofree char *warning = NULL;
	va_list arguments;

	va_start(arguments, format);
	warning = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	if (warnings->len < MAX_WARNINGS &&
	    !g_ptr_array_find_with_equal_func(warnings, warning, g_str_equal,
					      NULL))
		g_ptr_array_add(warnings, g_steal_pointer(&warning));
}

static char *
clean_name(const Files *files, const char *written)
{
	g_autofree char *path = header_text(span_of(written));

	/* Windows mailers give the sender's whole path. */
	const char *backslash = strrchr(path, '\\');
	char *name = redact_string(files->rules->id_urls,
				   g_strdup(backslash ? backslash + 1 : path));

	name[utf8_prefix_bytes(name, strlen(name), MAX_NAME_BYTES)] = '\0';
	if (*name)
		return name;
	g_free(name);
	return g_strdup_printf("attachment-%u",
			       g_hash_table_size(files->names) + 1);
}

static char *
claim_name(Files *files, const char *wanted)
{
	char *name = g_strdup(wanted);

	for (int copy = 2; g_hash_table_contains(files->names, name); copy++) {
		g_free(name);
		name = g_strdup_printf("%s (%d)", wanted, copy);
	}
	g_hash_table_add(files->names, name);
	return name;
}

static gboolean
has_room(Files *files)
{
	if (g_hash_table_size(files->names) < MAX_FILES)
		return TRUE;
	files_warn(files, "files after the first %d are left out", MAX_FILES);
	return FALSE;
}

static gboolean
has_extension(const char *name, const char *const *extensions)
{
	const char *dot = strrchr(name, '.');

	return dot && span_is_any_nocase(span_of(dot + 1), extensions);
}

/*
 * Control bytes do not give every binary file away: what compresses very well
 * becomes a few bytes, repeated, and they may all be printable.
 */
gboolean
file_has_binary_format(Span bytes)
{
	static const char *const magic[] = { "%PDF-",	      "\x89PNG",
					     "GIF8",	      "\xff\xd8",
					     "Rar!\x1a\x07",  "LZIP\x01",
					     "\x04\x22M\x18", NULL };

	return unpack_recognizes(bytes) || span_starts_any(bytes, magic);
}

static gboolean
is_text(const File *file)
{
	Span head = span_head(file->bytes, 8192);
	gsize controls = 0;

	if (file_has_binary_format(head))
		return FALSE;
	if (charset_is_wide(head, file->charset))
		return TRUE;
	for (gsize i = 0; i < head.size; i++)
		controls += (guchar)head.data[i] < ' ' &&
			    !byte_in(head.data[i], "\t\n\f\r\033");
	return controls <= head.size / 50;
}

/* A test's output is a diff, and a script may hold one, without being one. */
static gboolean
is_patch(const char *name, Span text, const Diffs *diffs)
{
	static const char *const output[] = { "log", "out", "err", NULL };
	static const char *const source[] = {
		"c",  "h",  "cc", "cpp", "py",	 "pl",	 "pm", "sql",
		"sh", "rs", "go", "js",	 "java", "html", NULL
	};
	static const char *const patch[] = { "patch", "diff", NULL };

	if (!diffs->paths->len)
		return has_extension(name, patch) && diffs_are_plain(text);
	if (has_extension(name, output) || strstr(name, "regression.diffs"))
		return FALSE;
	return !has_extension(name, source) || diffs->span.data == text.data;
}

static MailPatch *
new_patch(Files *files, const char *name, Span text, Diffs *diffs)
{
	MailPatch *patch = g_new0(MailPatch, 1);

	patch->filename = claim_name(files, name);
	patch->part = -1;
	patch->paths = diffs_steal_paths(diffs);
	patch->added = diffs->added;
	patch->removed = diffs->removed;
	patch->content = span_dup(text);
	patch->size = text.size;
	patch->body_offset = -1;
	return patch;
}

/* "text" is NULL for a binary file. */
static void
add_attachment(Files *files, const char *name, const File *file,
	       const GString *text)
{
	MailAttachment *attachment = g_new0(MailAttachment, 1);

	attachment->filename = claim_name(files, name);
	attachment->content_type = g_strdup(file->type);
	attachment->text = text ? g_strdup(text->str) : NULL;
	attachment->size = text ? text->len : file->bytes.size;
	g_ptr_array_add(files->message->attachments, attachment);
}

static void
add_text(Files *files, const char *name, const File *file)
{
	g_autoptr(GString) text = g_string_sized_new(file->bytes.size);

	charset_append(text, file->bytes, file->charset);

	g_autoptr(GString) posted = posted_bytes(file->bytes, text);
	g_auto(GStrv) originals = NULL;

	diffs_redact(files->rules, text, &originals);

	Span all = span_of_string(text), rest = all;
	g_auto(Diffs) diffs = diffs_take(files->rules, &rest, FALSE);

	if (!is_patch(name, all, &diffs)) {
		add_attachment(files, name, file, text);
		return;
	}

	MailPatch *patch = new_patch(files, name, all, &diffs);

	patch->originals = g_steal_pointer(&originals);
	if (posted) {
		diffs_redact(files->rules, posted, NULL);
		posted_keep(patch, span_of_string(posted));
	}
	series_parse(files->rules, files->message->sent_at, patch);
	g_ptr_array_add(files->message->patches, patch);
}

typedef struct {
	Files *files;
	const char *name;
} Archive;

static gboolean
add_member(const char *name, Span bytes, gpointer data)
{
	const Archive *archive = data;

	/* What was only compressed keeps the name that it was posted under. */
	files_add(archive->files,
		  &(File){ name ? name : archive->name,
			   "application/octet-stream", NULL, bytes });
	return has_room(archive->files);
}

/* Whether the file was opened, and nothing more need be said of it. */
static gboolean
add_members(Files *files, const char *name, Span bytes)
{
	static const char *const documents[] = { "docx", "xlsx", "pptx",
						 "odt",	 "ods",	 "odp",
						 "odg",	 "jar",	 NULL };
	g_autoptr(GError) error = NULL;
	guint count_before = g_hash_table_size(files->names);

	if (!unpack_recognizes(bytes) || has_extension(name, documents) ||
	    files->archive_depth == MAX_NESTED_ARCHIVES)
		return FALSE;
	files->archive_depth++;
	if (!unpack(bytes, &files->bytes_left, add_member,
		    &(Archive){ files, name }, &error))
		files_warn(files, "could not unpack \"%s\": %s", name,
			   error->message);
	files->archive_depth--;
	return !error && g_hash_table_size(files->names) > count_before;
}

void
files_add(Files *files, const File *file)
{
	g_autofree char *name = clean_name(files, file->name ? file->name : "");

	if (!file->bytes.size || !has_room(files) ||
	    add_members(files, name, file->bytes))
		return;
	if (is_text(file))
		add_text(files, name, file);
	else
		add_attachment(files, name, file, NULL);
}

void
files_demote_patches(Files *files)
{
	GPtrArray *patches = files->message->patches;

	for (guint i = 0; i < patches->len; i++) {
		MailPatch *patch = patches->pdata[i];
		MailAttachment *attachment = g_new0(MailAttachment, 1);

		attachment->filename = g_steal_pointer(&patch->filename);
		attachment->content_type = g_strdup("text/x-diff");
		attachment->text = g_steal_pointer(&patch->content);
		attachment->size = patch->size;
		g_ptr_array_add(files->message->attachments, attachment);
	}
	g_ptr_array_set_size(patches, 0);
}

void
files_add_posted(Files *files, const GString *bytes)
{
	g_string_append_len(files->posted, bytes->str, (gssize)bytes->len);
	g_string_append(files->posted, "\n\n");
}

/* A name that is not ASCII may have been converted too. */
static gboolean
has_same_files(const Diffs *diffs, const MailPatch *patch)
{
	return diffs->paths->len > 0 && patch->paths[0] &&
	       (g_str_equal(diffs->paths->pdata[0], patch->paths[0]) ||
		!g_str_is_ascii(patch->paths[0]));
}

/* Takes the next diffs off "posted", unless the patch is of another part. */
static void
take_posted(const Files *files, Span *posted, MailPatch *patch)
{
	Span rest = *posted;
	g_auto(Diffs) diffs = diffs_take(files->rules, &rest, TRUE);

	if (diffs.added != patch->added || diffs.removed != patch->removed ||
	    !has_same_files(&diffs, patch))
		return;
	posted_keep(patch, diffs.span);
	*posted = rest;
}

/* Takes the originals of a patch off those that the body has from "from" on. */
static GStrv
take_originals(char ***originals, const char *from, Span patch)
{
	gsize count = redacted_count(patch);
	GStrv own = g_new0(char *, count + 1);

	*originals += redacted_count(span_between(from, patch.data));
	for (gsize i = 0; i < count; i++)
		own[i] = g_strdup((*originals)[i]);
	*originals += count;
	return own;
}

void
files_add_inline(Files *files)
{
	MailMessage *message = files->message;
	Span rest = { message->body, message->body_size };

	diffs_redact(files->rules, files->posted, NULL);

	Span posted = span_of_string(files->posted);
	const char *counted = message->body;
	char **originals = message->body_originals;

	for (int count = 0; rest.size; count++) {
		g_auto(Diffs) diffs = diffs_take(files->rules, &rest, TRUE);

		if (!diffs.span.size || !has_room(files))
			return;

		g_autofree char *name = g_strdup_printf("inline-%d", count + 1);
		MailPatch *patch = new_patch(files, name, diffs.span, &diffs);

		patch->body_offset = diffs.span.data - message->body;
		patch->originals =
			take_originals(&originals, counted, diffs.span);
		counted = span_end(diffs.span);
		take_posted(files, &posted, patch);
		g_ptr_array_insert(message->patches, count, patch);
	}
}
