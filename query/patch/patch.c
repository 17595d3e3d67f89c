#include "query/patch/patch.h"

#include "common/history/graph.h"
#include "common/history/version.h"

#define DISTINCTIVE_LETTERS 6

Patch *
patch_of_text(GString *text, const char *subject)
{
	Patch *patch = g_new(Patch, 1);

	*patch = (Patch){ .subject = g_strdup(subject),
			  .text = text,
			  .parsed = patch_parse(span_of_string(text), NULL) };
	return patch;
}

void
patch_free(Patch *patch)
{
	parsed_patch_free(patch->parsed);
	g_string_free(patch->text, TRUE);
	if (patch->bytes)
		g_string_free(patch->bytes, TRUE);
	g_free(patch->message_id);
	g_free(patch->filename);
	g_free(patch->subject);
	g_free(patch);
}

ParsedPatch *
patch_parse_like(const GString *text, const ParsedPatch *model)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	for (guint i = 0; i < model->file_count; i++) {
		g_strv_builder_add(builder, model->files[i].path);
		g_strv_builder_add(builder, model->files[i].old_path);
	}

	g_auto(GStrv) paths = g_strv_builder_end(builder);

	return patch_parse_stored(span_of_string(text), paths);
}

GString *
patch_exchange_text(Patch *patch, GString *text)
{
	ParsedPatch *parsed = patch_parse_like(text, patch->parsed);
	GString *former = patch->text;

	parsed_patch_free(patch->parsed);
	patch->parsed = parsed;
	patch->text = text;
	return former;
}

GPtrArray *
patches_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)patch_free);
}

Ids *
patches_ids(const GPtrArray *patches)
{
	Ids *ids = ids_new();

	for (guint i = 0; i < patches->len; i++) {
		const Patch *patch = patches->pdata[i];

		if (patch->id)
			ids_add(ids, patch->id);
	}
	return ids;
}

gboolean
patch_file_is_among(const PatchFile *file, GStrv paths)
{
	const char *const *names = (const char *const *)paths;

	return !names || g_strv_contains(names, file->path) ||
	       g_strv_contains(names, file->old_path);
}

/* What follows "start" on a line of the header; empty if none has it. */
static Span
header_value(const PatchFile *file, const char *start)
{
	for (Span rest = file->header; rest.size > 0;) {
		Span line = span_take_line(&rest);

		if (span_take(&line, start))
			return line;
	}
	return span_of("");
}

static Span
take_blob_digits(Span *text)
{
	Span digits = span_take_name(text);

	for (gsize i = 0; i < digits.size; i++)
		if (!byte_in(digits.data[i], "0123456789abcdef"))
			return span_of("");
	return digits.size < SHA_HEX_SIZE ? digits : span_of("");
}

BlobIds
patch_file_blobs(const PatchFile *file)
{
	Span line = header_value(file, "index ");
	Span old = take_blob_digits(&line);

	span_take(&line, "..");
	return (BlobIds){ old, take_blob_digits(&line) };
}

gboolean
blob_starts_with(const guint8 *blob, Span digits)
{
	char hex[SHA_HEX_SIZE];

	return digits.size > 0 &&
	       memcmp(sha_to_hex(blob, hex), digits.data, digits.size) == 0;
}

guint32
patch_file_new_mode(const PatchFile *file)
{
	gboolean is_new = file->action == PATCH_CREATES;
	g_autofree char *digits = span_dup(
		header_value(file, is_new ? "new file mode " : "new mode "));
	guint32 mode = (guint32)g_ascii_strtoull(digits, NULL, 8);

	if (!mode && !is_new)
		return 0;

	/* Git knows only four. */
	if (S_ISLNK(mode))
		return S_IFLNK;
	if (mode == MODE_SUBMODULE)
		return mode;
	return S_IFREG | (mode & S_IXUSR ? 0755 : 0644);
}

void
patch_append(GString *out, const Patch *patch, GStrv paths)
{
	if (!paths)
		g_string_append_len(out, patch->text->str,
				    (gssize)patch->text->len);
	for (guint i = 0; paths && i < patch->parsed->file_count; i++) {
		const PatchFile *file = &patch->parsed->files[i];

		if (patch_file_is_among(file, paths))
			g_string_append_len(out, file->text.data,
					    (gssize)file->text.size);
	}
	if (out->len > 0 && out->str[out->len - 1] != '\n')
		g_string_append_c(out, '\n');
}

gboolean
line_is_distinctive(Span text)
{
	gsize letters = 0;

	for (gsize i = 0; i < text.size && letters < DISTINCTIVE_LETTERS; i++)
		letters += is_name_byte(text.data[i]) ||
			   (guchar)text.data[i] >= 0x80;
	return letters == DISTINCTIVE_LETTERS;
}
