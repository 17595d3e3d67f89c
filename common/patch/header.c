/*
 * common/patch/header.c - the lines that name a file in a diff
 */
#include "common/patch/header.h"

#include "common/patch/patch.h"

/* Bounds the look-ahead, which starts afresh at every line. */
#define MAX_HEADER_LINES 12

/* Takes the line of one name, with what a mailer wrapped of it. */
static gboolean
take_name(Span *text, const char *marker, Span *name)
{
	if (!span_starts(*text, marker) ||
	    !byte_in(span_at(*text, strlen(marker)), " \n"))
		return FALSE;
	*name = span_from(span_take_line(text), strlen(marker));
	for (int i = 0; i < 2 && span_first_line(*text).size &&
			!byte_in(text->data[0], "@*+-");
	     i++)
		*name = span_between(name->data,
				     span_end(span_take_line(text)));
	return TRUE;
}

static gboolean
parse_names(Span text, PatchHeader *header)
{
	Span old_name = { "", 0 }, new_name;
	gboolean is_context = take_name(&text, "***", &old_name);

	/* People who paste a hunk often leave out the old name. */
	if (!is_context)
		take_name(&text, "---", &old_name);
	if (!take_name(&text, is_context ? "---" : "+++", &new_name) ||
	    !span_starts(text, is_context ? CONTEXT_HUNK_RULE : "@@ -"))
		return FALSE;

	/* The two ranges of a context hunk look much the same. */
	if (span_ends(span_first_line(old_name), " ****"))
		return FALSE;
	header->old_name = old_name;
	header->new_name = new_name;
	header->end = text.data;
	return TRUE;
}

static gboolean
parse_git_line(Span line, PatchHeader *header)
{
	static const char *const others[] = { "index ",
					      "new file mode ",
					      "deleted file mode ",
					      "old mode ",
					      "new mode ",
					      "similarity index ",
					      "Binary files ",
					      "dissimilarity index ",
					      "GIT binary patch",
					      NULL };

	if (span_take(&line, "rename from ") || span_take(&line, "copy from "))
		header->moved_from = line;
	else if (span_take(&line, "rename to ") || span_take(&line, "copy to "))
		header->moved_to = line;
	else
		return span_starts_any(line, others);
	return TRUE;
}

/* What comes before the names. A second line of a kind is the next file's. */
static gboolean
parse_lead_line(Span line, gboolean is_first, PatchHeader *header)
{
	if (header->git.size)
		return FALSE;
	if (span_take(&line, "diff --git "))
		header->git = line;
	else if (is_first && span_take(&line, "Index: "))
		header->index = span_trim(line);
	else if (span_take(&line, "RCS file: "))
		header->rcs = span_trim(line);
	else
		return span_starts(line, "diff ") ||
		       (!is_first && (span_starts(line, "========") ||
				      span_starts(line, "retrieving rev")));
	return TRUE;
}

gboolean
patch_header_parse(Span text, PatchHeader *header)
{
	if (!byte_in(span_at(text, 0), "dIR-*+"))
		return FALSE;
	*header = (PatchHeader){ 0 };
	for (int i = 0; i < MAX_HEADER_LINES && text.size; i++) {
		if (parse_names(text, header))
			return TRUE;

		Span line = span_take_line(&text);

		/* git needs no names for a rename, a mode or a binary file. */
		if (header->git.size && parse_git_line(line, header))
			header->end = text.data;
		else if (!parse_lead_line(line, i == 0, header))
			break;
	}
	return header->end != NULL;
}

/* Where the time that diff(1) writes after a name begins. */
static gboolean
starts_time(Span text)
{
	static const char *const days[] = { " Mon ", " Tue ", " Wed ", " Thu ",
					    " Fri ", " Sat ", " Sun ", "\t",
					    "  ",    " (",    NULL };
	guint number;

	if (span_starts_any(text, days))
		return TRUE;
	return span_take(&text, " ") && span_take_number(&text, &number) &&
	       byte_in(span_at(text, 0), "-/ ");
}

/* Wraps at a slash are undone; any other line end is before the time. */
static char *
read_bare_name(Span text, gboolean has_time)
{
	GString *name = g_string_new(NULL);

	for (gsize i = 0; i < text.size && text.data[i] != '\t'; i++) {
		if (has_time && starts_time(span_from(text, i)))
			break;
		if (text.data[i] != '\n')
			g_string_append_c(name, text.data[i]);
		else if (text.data[i - 1] != '/' && span_at(text, i + 1) != '/')
			break;
	}
	if (g_str_equal(g_strchomp(name->str), "/dev/null"))
		g_string_truncate(name, 0);
	return g_string_free(name, FALSE);
}

/* A new string; "" for /dev/null. */
static char *
read_name(Span name, gboolean has_time)
{
	g_autofree char *escaped = NULL;
	gsize size = 0;

	name = span_trim(name);
	if (!span_take(&name, "\""))
		return read_bare_name(name, has_time);

	/* g_strcompress() stops at a NUL, and warns of a final backslash. */
	name.size = strnlen(name.data, name.size);
	while (size < name.size && name.data[size] != '"')
		size += name.data[size] == '\\' ? 2 : 1;
	escaped = span_dup(span_head(name, size > name.size ? size - 2 : size));
	return g_strcompress(escaped);
}

/* The second name of "diff --git a/NAME b/NAME", where both are as long. */
static Span
git_name(Span names, gboolean *has_prefix)
{
	gsize half = names.size / 2;
	const char *second = span_find(names, " b/");

	if (span_at(names, half) == ' ') {
		*has_prefix = memcmp(names.data, names.data + half + 1,
				     names.size - half - 1) != 0;
		return span_from(names, half + 1);
	}
	*has_prefix = TRUE;
	return second ? span_between(second + 1, span_end(names)) : names;
}

static const char *
without_folder(const char *path)
{
	const char *slash = strchr(path, '/');

	return slash ? slash + 1 : path;
}

static char *
git_path(const PatchHeader *header)
{
	gboolean has_prefix;
	Span fallback = git_name(span_trim(header->git), &has_prefix);
	g_autofree char *name = read_name(header->new_name, FALSE);

	if (!*name) {
		g_free(name);
		name = read_name(fallback, FALSE);
	}
	return g_strdup(has_prefix ? without_folder(name) : name);
}

/* "new/x/y.c" beside "old/x/y.c" is "x/y.c". NULL if they end otherwise. */
static const char *
shared_tail(const char *old_name, const char *new_name)
{
	const char *a = old_name + strlen(old_name);
	const char *b = new_name + strlen(new_name);
	const char *tail = NULL;

	while (a > old_name && b > new_name && a[-1] == b[-1]) {
		a--;
		if (*--b == '/')
			tail = b + 1;
	}
	if ((a == old_name || a[-1] == '/') && (b == new_name || b[-1] == '/'))
		return b;
	return tail;
}

/* Of the two names, the one that is not a copy such as "x.c.orig". */
static const char *
real_name(const char *old_name, const char *new_name)
{
	if (!*new_name || (*old_name && (g_str_has_prefix(new_name, old_name) ||
					 g_str_has_prefix(new_name, "/tmp/"))))
		return old_name;
	return new_name;
}

static const char *
without_prefix(const char *path)
{
	while (g_str_has_prefix(path, "./"))
		path += 2;
	if (g_str_has_prefix(path, "a/") || g_str_has_prefix(path, "b/"))
		path += 2;
	return path + strspn(path, "/");
}

static char *
plain_path(const PatchHeader *header, const char *const *tree_folders)
{
	g_autofree char *old_name = read_name(header->old_name, TRUE);
	g_autofree char *new_name = read_name(header->new_name, TRUE);
	g_autofree char *index = span_dup(header->index);
	const char *name = real_name(old_name, new_name);
	const char *tail = shared_tail(old_name, new_name);
	Span rcs = header->rcs;
	const char *in_tree;

	/* Old versions of CVS give the folder only in "Index:". */
	if (*index && !strchr(name, '/'))
		name = tail = index;
	if ((in_tree = patch_path_in_tree(span_of(name), tree_folders)))
		return g_strdup(in_tree);
	if (span_ends(rcs, ",v") && !span_find(rcs, "/Attic/") &&
	    (in_tree = patch_path_in_tree(rcs, tree_folders)))
		return span_dup(span_between(in_tree, span_end(rcs) - 2));
	return g_strdup(without_prefix(tail && *tail ? tail : name));
}

void
patch_header_paths(const PatchHeader *header, const char *const *tree_folders,
		   char **path, char **old_path)
{
	g_autofree char *name = NULL, *old_name = NULL;

	if (header->moved_from.size && header->moved_to.size) {
		name = read_name(header->moved_to, FALSE);
		old_name = read_name(header->moved_from, FALSE);
	} else if (header->git.size) {
		name = git_path(header);
	} else {
		name = plain_path(header, tree_folders);
	}
	*path = g_utf8_make_valid(name, -1);
	*old_path = g_utf8_make_valid(old_name ? old_name : name, -1);
}

const char *
patch_path_in_tree(Span path, const char *const *tree_folders)
{
	const char *slash;

	while (tree_folders && (slash = span_find(path, "/"))) {
		Span folder = span_between(path.data, slash);

		for (const char *const *name = tree_folders; *name; name++)
			if (span_is(folder, *name))
				return path.data;
		path = span_from(path, folder.size + 1);
	}
	return NULL;
}

const char *
patch_stored_path(const char *path, GStrv paths)
{
	for (const char *tail = path; tail; tail = strchr(tail, '/')) {
		tail += *tail == '/';
		for (char **stored = paths; *stored; stored++)
			if (g_str_equal(*stored, tail))
				return *stored;
	}
	return NULL;
}
