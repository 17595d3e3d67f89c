/*
 * query/tools/table.c - the tool table
 */
#include "query/tools/table.h"

#include "common/project/reader.h"

/* Each is a Tool named NAME_tool. */
/* clang-format off */
#define TOOLS(X) \
	X(search) \
	X(why) \
	X(read_file) \
	X(find_symbol) \
	X(find_references) \
	X(list_files) \
	X(blame) \
	X(line_history) \
	X(get_commit) \
	X(search_commits) \
	X(diff_revisions) \
	X(get_release) \
	X(search_threads) \
	X(list_threads) \
	X(get_thread) \
	X(get_message) \
	X(search_patches) \
	X(list_series) \
	X(get_series) \
	X(get_patch) \
	X(compare_patches) \
	X(review_patch) \
	X(get_review) \
	X(am) \
	X(search_authors) \
	X(get_author) \
	X(search_extracts) \
	X(author_perspective) \
	X(check_citations) \
	X(grep) \
	X(query) \
	X(get_ontology) \
	X(describe_table) \
	X(explain_query) \
	X(list_projects) \
	X(health)
/* clang-format on */

#define DECLARE(name) extern const Tool name##_tool;
#define ADDRESS(name) &name##_tool,

TOOLS(DECLARE)

const Tool *const query_tools[] = { TOOLS(ADDRESS) NULL };

/* A tool belongs here once tests/e2e/fence.sh finds nothing later in it. */
/* clang-format off */
#define FENCED_TOOLS(X) \
	X(search) X(why) X(read_file) X(find_symbol) X(find_references) \
	X(list_files) X(blame) X(line_history) X(get_commit) \
	X(search_commits) X(diff_revisions) X(get_release) X(search_threads) \
	X(list_threads) X(get_thread) X(get_message) X(search_patches) \
	X(list_series) X(get_series) X(get_patch) X(compare_patches) \
	X(review_patch) X(am) X(search_authors) X(get_author) \
	X(search_extracts) X(author_perspective) X(check_citations) X(get_review) X(grep) \
	X(list_projects) X(health)
/* clang-format on */

const Tool *const *
served_tools(void)
{
	static const Tool *const fenced[] = { FENCED_TOOLS(ADDRESS) NULL };

	return reader_is_fenced() ? fenced : query_tools;
}
