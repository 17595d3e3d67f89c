/*
 * query/tools/review_patch.c - the review_patch tool
 */
#include "query/tools/review_patch/review_patch.h"
#include "common/error.h"
#include "common/patch/pasted.h"
#include "common/text/utf8.h"
#include "query/links/patches.h"

/* Where the next of the messages that git format-patch wrote begins. */
static gsize
part_size(Span text)
{
	for (Span rest = text; span_take_line(&rest), rest.size > 0;)
		if (span_starts(rest, "From ") &&
		    span_ends(span_first_line(rest), PATCH_SEPARATOR_END))
			return text.size - rest.size;
	return text.size;
}

static gboolean
read_diff(Review *review, Span text, GError **error)
{
	review->patches = patches_new();
	for (span_take(&text, UTF8_BOM); text.size > 0;) {
		gsize size = part_size(text);
		g_autoptr(Patch) part = patch_of_text(
			g_string_new_len(text.data, (gssize)size), "");

		if (part->parsed->file_count > 0)
			g_ptr_array_add(review->patches,
					g_steal_pointer(&part));
		text = span_from(text, size);
	}
	return review->patches->len > 0 ||
	       fail(error, ANNALS_ERROR_INVALID,
		    "diff is no diff: it names no file and has no hunk\n"
		    "hint: Give the output of git diff, git format-patch, diff -u or diff -c.");
}

/* The post itself may be later than "until". */
static gboolean
read_post(Review *review, const char *message_id, GError **error)
{
	const MailScope always = { .until = END_OF_TIME };

	review->message_id = message_id;
	review->patches =
		patches_of_post(review->call, &always, message_id,
				tool_arg_text(review->call, "filename"),
				PATCHES_PATCHSET, error);
	return review->patches != NULL;
}

static gboolean
read_series(Review *review, GError **error)
{
	const json_t *diff = json_object_get(review->call->args, "diff");
	const char *message_id = tool_arg_text(review->call, "message_id");

	if (!diff == !message_id)
		return fail(
			error, ANNALS_ERROR_USAGE,
			"give either diff or message_id\n"
			"hint: For your own changes, run \"git diff | annals review-patch\".");
	if (!(diff ? read_diff(review, json_span(diff), error) :
		     read_post(review, message_id, error)))
		return FALSE;
	for (guint i = 0; i < review->patches->len; i++)
		if (((const Patch *)review->patches->pdata[i])
			    ->parsed->is_mended)
			tool_note(
				review->call,
				"Part %u is cut short or was damaged by a mailer, and was read as well as could be. git apply may refuse it.",
				i + 1);
	return TRUE;
}

static gboolean
put_reviewers(json_t *result, const Review *review, GError **error)
{
	g_autoptr(PGresult) rows =
		find_reviewers(review->call->db, review->until, review->paths,
			       review->patches, error);

	result_push_all(json_put_array(result, "reviewers"), rows);
	return rows != NULL;
}

static gboolean
put_missing_files(json_t *result, Review *review, GError **error)
{
	const GArray *companions = review_companions(review, error);
	json_t *files = json_put_array(result, "missing_files");

	for (guint i = 0; companions && i < companions->len; i++) {
		const Companion *companion =
			&g_array_index(companions, Companion, i);
		json_t *file = json_push_object(files);

		json_put_text(file, "path", companion->path);
		json_put_text(file, "with", companion->with);
		json_put_int(file, "together", companion->together);
		json_put_int(file, "of", companion->of);
		for (gsize n = 0; n < G_N_ELEMENTS(companion->examples); n++)
			json_append_to(file, "shas",
				       answer_sha(review->store,
						  companion->examples[n]));
	}
	return companions != NULL;
}

static gboolean
put_branches(json_t *result, const Review *review, GError **error)
{
	g_autoptr(GArray) trials = review_try_branches(review, error);
	json_t *branches = json_put_array(result, "branches");

	for (guint i = 0; trials && i < trials->len; i++) {
		const BranchTrial *trial =
			&g_array_index(trials, BranchTrial, i);
		json_t *branch = json_push_object(branches);

		json_put_text(branch, "branch", trial->name);
		json_put(branch, "sha", answer_sha(review->store, trial->head));
		json_put_bool(branch, "applies", trial->failing_hunks == 0);
		json_put_int(branch, "failing_hunks", trial->failing_hunks);

		json_t *files = json_put_array(branch, "failing_files");
		for (guint n = 0; n < trial->failing_files->len; n++)
			json_array_append_new(
				files,
				json_text(trial->failing_files->pdata[n]));
	}
	return trials != NULL;
}

static json_t *
review_patch_run(ToolCall *call, GError **error)
{
	g_auto(Review) review = { .call = call };
	TimeRange range;

	if (!read_series(&review, error) ||
	    !time_range_read(call, &range, error) ||
	    !(review.store = store_open(call->db, STORE_LIVE, error)))
		return NULL;
	review.until = range.until;
	if (!review_open(&review, tool_arg_text(call, "version"), error))
		return NULL;

	g_autoptr(json_t) result =
		answer_head(review.store, &review.base, error);
	if (!result)
		return NULL;

	json_put_int(result, "parts", review.patches->len);
	if (review.prerequisites > 0)
		json_put_int(result, "prerequisites", review.prerequisites);

	/* Findings and hunks come first: the rest has the time that they leave.
	 */
	if (!review_try_hunks(&review, error) ||
	    !review_put_findings(result, &review, error) ||
	    !review_put_hunks(result, &review, error) ||
	    !put_reviewers(result, &review, error) ||
	    !put_missing_files(result, &review, error) ||
	    (tool_arg_bool(call, "branches") &&
	     !put_branches(result, &review, error)))
		return NULL;
	return g_steal_pointer(&result);
}

static const ToolParam review_patch_params[] = {
	{ .name = "diff",
	  .type = PARAM_TEXT,
	  .max_bytes = MAX_DIFF_BYTES,
	  .too_long = "Review it in parts, as with \"git diff -- FOLDER\".",
	  .positional = TRUE,
	  .from_file = TRUE,
	  .instead = "message_id",
	  .placeholder = "FILE",
	  .help = "A unified or context diff, or a whole series of them." },
	{ .name = "message_id",
	  .type = PARAM_TEXT,
	  .letter = 'm',
	  .placeholder = "ID",
	  .help = "In place of diff: any part of a posted series, or its cover letter." },
	{ .name = "filename",
	  .type = PARAM_TEXT,
	  .help = "If that message has a variant for each branch: a file of the one to take." },
	{ .name = "version",
	  .type = PARAM_TEXT,
	  .letter = 'r',
	  .placeholder = "REV",
	  .help = "What to apply it to; by default, the development branch. A branch is taken as it was at until." },
	MAIL_UNTIL_PARAM,
	{ .name = "branches",
	  .type = PARAM_BOOL,
	  .help = "Also say for each stable branch whether it applies." },
	PAGE_PARAMS("hunks", 50, 500),
	TOOL_BUDGET_PARAM,
	{ 0 }
};

const Tool review_patch_tool = {
	.name = "review_patch",
	.summary =
		"Check a patch or a series against the code's history and the list's.",
	.description =
		"findings has what is wrong or doubtful, each with evidence; an error is certain. For each hunk: whether it applies or which commit broke it, who wrote the lines and where that was discussed, and earlier attempts on them with their replies. For the whole: likely reviewers, and files that usually change with these but are missing.",
	.example = "git diff | annals review-patch",
	.params = review_patch_params,
	.core = "diff message_id version branches offset list_page",
	.result = HEAD_FIELDS
	"parts:int prerequisites?:int " FINDINGS_FIELDS HUNKS_FIELDS
	"branches?:[{branch:str sha:str applies:bool failing_hunks:int failing_files:[str]}]"
	" reviewers:[{author_id:int name:str score:num evidence:[{why:(series|files|author|list)"
	" reviews:int message_id:str date:str subject:str}]}]"
	" missing_files:[{path:str with:str together:int of:int shas:[str]}]",
	.lists = (const ToolList[]){ { "findings", LIST_PAGE_SIZE },
				     { "branches.failing_files",
				       LIST_PAGE_SIZE },
				     { 0 } },
	.paging = PAGED("hunks"),
	.run = review_patch_run,
	.print = review_print,
};
