/*
 * indexer/extracts/submit.c - the submit_extracts tool
 */
#include "common/error.h"
#include "indexer/extracts/judgement.h"
#include "indexer/extracts/submission.h"

#define MAX_ITEMS 200

static const char *
text_or_empty(const json_t *item, const char *key)
{
	return json_get_text(item, key) ? json_get_text(item, key) : "";
}

static void
push_text(json_t *texts, const char *title, const char *body)
{
	g_autofree char *text = extract_text(title, body);

	json_array_append_new(texts, json_text(*text ? text : "?"));
}

/* As the view extract_texts will have them. */
static void
submit_extracts_fetch(ToolCall *call)
{
	json_t *texts = json_array(), *item;
	gsize i;

	json_array_foreach(tool_arg_json(call, "features"), i, item)
		push_text(texts, text_or_empty(item, "name"),
			  text_or_empty(item, "description"));
	json_array_foreach(tool_arg_json(call, "decisions"), i, item) {
		g_autofree char *body =
			g_strconcat(text_or_empty(item, "outcome"), " ",
				    text_or_empty(item, "rationale"), NULL);

		push_text(texts, text_or_empty(item, "title"), body);
	}
	json_array_foreach(tool_arg_json(call, "positions"), i, item)
		push_text(texts, "", text_or_empty(item, "summary"));
	embeddings_fetch(call, texts);
}

static void
check_skip(const Submission *submission, const char *reason)
{
	gsize items = json_array_size(submission->features) +
		      json_array_size(submission->decisions) +
		      json_array_size(submission->positions);
	const char *problem = NULL;

	if (reason && items > 0)
		problem = "skip_reason cannot be given along with extracts";
	else if (items == 0 && !reason_suffices(reason))
		problem =
			"there are no extracts, so skip_reason is needed, of 10 characters or more";
	if (problem)
		json_array_append_new(submission->problems,
				      json_string(problem));
}

static json_t *
refuse(ToolCall *call, json_t *problems, const char *next, GError **error)
{
	return tool_refuse(call,
			   json_pack("{s:b,s:O,s:s}", "accepted", FALSE,
				     "errors", problems, "next", next),
			   "the submission was refused, and nothing was saved",
			   error);
}

static json_t *
refuse_lease(ToolCall *call, json_t *problems, GError *failure, GError **error)
{
	const char *hint = strstr(failure->message, "\nhint: ");

	if (failure->code != ANNALS_ERROR_INVALID || !hint) {
		g_propagate_error(error, g_error_copy(failure));
		return NULL;
	}
	json_array_insert_new(problems, 0,
			      json_stringn(failure->message,
					   (gsize)(hint - failure->message)));
	return refuse(call, problems, hint + strlen("\nhint: "), error);
}

static json_t *
submit_extracts_run(ToolCall *call, GError **error)
{
	g_autoptr(json_t) args = json_deep_copy(call->args);
	g_autoptr(json_t) problems = tool_arg_problems(call);
	g_autoptr(GError) failure = NULL;
	const char *skip_reason = json_get_text(args, "skip_reason");
	Submission submission = { .db = call->db,
				  .features = json_object_get(args, "features"),
				  .decisions =
					  json_object_get(args, "decisions"),
				  .positions =
					  json_object_get(args, "positions"),
				  .problems = problems };

	if (skip_reason && !*skip_reason)
		skip_reason = NULL;
	if (!extracts_lock(call->db, error) ||
	    !embeddings_take(call, &submission.vectors, error))
		return NULL;
	if (!lease_use(&submission.lease, call, json_get_int(args, "thread_id"),
		       &failure))
		return refuse_lease(call, problems, failure, error);
	check_skip(&submission, skip_reason);
	if (!submission_check(&submission, error))
		return NULL;
	if (json_array_size(problems) > 0)
		return refuse(
			call, problems,
			"Nothing was saved. Mend every error, and submit the whole thread again.",
			error);

	g_autoptr(json_t) result =
		json_pack("{s:b,s:O}", "accepted", TRUE, "thread_id",
			  json_object_get(args, "thread_id"));

	g_autoptr(json_t) saved = json_object();

	if (submission.vectors.state == VECTORS_FAILED ||
	    submission.vectors.state == VECTORS_FOREIGN)
		tool_note(call, "Only names were compared: %s.",
			  submission.vectors.why);

	/* A thread that is skipped loses its earlier positions too. */
	if (!submission_save(&submission, saved, error))
		return NULL;
	if (skip_reason)
		json_put_bool(result, "skipped", TRUE);
	else
		json_object_update(result, saved);
	if (!lease_finish(&submission.lease, call->db, skip_reason != NULL,
			  error))
		return NULL;
	return g_steal_pointer(&result);
}

#define CITATIONS " citations:[{message_id:str quote:str}]"
#define DRAFT                                                                  \
	"draft_id:int action:(new|reuse) existing_id?:int distinct_because?:str "
#define ITEMS(param, fields, about)                                            \
	{                                                                      \
		.name = param, .type = PARAM_JSON, .max = MAX_ITEMS,           \
		.max_bytes = 4 << 20, .checked_by_tool = TRUE,                 \
		.shape = "[{" fields CITATIONS "}]", .help = about             \
	}

const Tool submit_extracts_tool = {
	.name = "submit_extracts",
	.summary = "Save all that a leased thread shows, or skip it.",
	.description =
		"All of it is saved, or nothing, and a refusal lists every problem. Each quote has 12 characters or more, copied from the own words of a message of this thread: not from text that it quotes, nor from a diff. The thread's earlier positions are replaced.",
	.params =
		(const ToolParam[]){
			LEASE_TOKEN_PARAM,
			ID_PARAM("thread_id", "One of the lease's threads."),
			{ .name = "skip_reason",
			  .type = PARAM_TEXT,
			  .help = "In place of extracts: why the thread has none." },
			ITEMS("features",
			      DRAFT
			      "slug?:str name:str description:str"
			      " status:(proposed|in_progress|committed|reverted|rejected|returned|withdrawn|unknown)"
			      " release?:str files?:[str]",
			      "What was proposed. status is as this thread leaves it; release is the one major version that it shipped in or is meant for; files are from the thread's patches or anchors."),
			ITEMS("decisions",
			      DRAFT
			      "title:str outcome:str rationale:str alternatives?:str feature_slug?:str decided_at?:str",
			      "What was settled. By default, at the time of the first citation."),
			ITEMS("positions",
			      "author_id:int stance:(proposes|supports|opposes|concerned|neutral|reviews)"
			      " summary:str feature_slug?:str decision_draft_id?:int decision_id?:int",
			      "Who held which view, on exactly one feature or decision. One citation must be that author's."),
			{ 0 } },
	.access = TOOL_READ_WRITE,
	.effect = TOOL_DESTROYS,
	.result =
		"accepted:bool errors?:[str] next?:str thread_id?:int skipped?:bool"
		" created?:{features:[{id:int slug:str}] decisions:[{id:int title:str}]"
		" positions:[{id:int author_id:int}]} reused?:{features:int decisions:int}"
		" updated?:{positions:int} citations?:int judged_distinct?:int"
		" releases_not_saved?:[{slug:str release:str why:str}]",
	.fetch = submit_extracts_fetch,
	.run = submit_extracts_run,
};
