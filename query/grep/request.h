/*
 * query/grep/request.h - what the words of one grep command ask for
 */
#pragma once

#include "query/match/matcher.h"

/* In order of precedence. */
typedef enum {
	SHOW_LINES,
	SHOW_COUNTS,
	SHOW_FILES_WITH,
	SHOW_FILES_WITHOUT,
	SHOW_NOTHING,
} Show;

typedef enum {
	FOLDERS_REFUSE,
	FOLDERS_SKIP,
	FOLDERS_RECURSE,
} FolderAction;

typedef enum {
	NAMES_IF_SEVERAL,
	NAMES_ALWAYS,
	NAMES_NEVER,
} NameChoice;

typedef struct {
	Matcher *matcher;
	GPtrArray *operands; /* borrowed from the words */
	gboolean invert;
	gint64 max_count;

	Show show;
	NameChoice names;
	gboolean numbers, only_matching, null_after_name, silent;
	gint64 before, after;
	gboolean has_context; /* even of 0 lines */
	char *separator;      /* between groups of lines; NULL for none */

	FolderAction folders;
	gboolean follow_links;
	GArray *file_rules, *folder_rules;
} GrepRequest;

/* Whether a command's first word is grep, however it is spelt. */
gboolean is_grep(const char *program);

/* The words must outlive the request. "deadline" is the matcher's. */
GrepRequest *request_new(char *const *words, gint64 deadline, GError **error);
void request_free(GrepRequest *request);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GrepRequest, request_free)

/*
 * Whether --include, --exclude and --exclude-dir leave out a name met in a
 * folder, or an operand.
 */
gboolean request_skips_file(const GrepRequest *request, const char *name);
gboolean request_skips_folder(const GrepRequest *request, const char *name);

/* The same for a path met below a folder, with the folders on the way. */
gboolean request_skips_path(const GrepRequest *request, const char *path);
