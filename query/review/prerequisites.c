/*
 * query/review/prerequisites.c - what goes onto the base, and in which order
 */
#include "common/error.h"
#include "query/code/draft.h"
#include "query/patch/encoding.h"
#include "query/review/review.h"

/* The post itself may be later than "until", and may lack some parts. */
static gboolean
choose_parts(Review *review, GError **error)
{
	static const char sql[] =
		"SELECT patch_id FROM series_members WHERE patch_id = ANY ($1) AND NOT ours";
	const MailScope always = { .until = END_OF_TIME };
	Stack *stack = &review->stack;
	guint32 message;

	return mail_find_message(review->call, &always, review->message_id,
				 &message, NULL, error) &&
	       stack_choose(stack, review->call, message, review->stored,
			    error) &&
	       ids_query(stack->parts.foreign, review->call->db, sql,
			 DB_PARAMS(ids_param(review->stored)), error);
}

/* The series can still be tried alone, say if its prerequisites form a loop. */
static gboolean
load_stack(Review *review, gboolean *is_loaded, GError **error)
{
	Stack *stack = &review->stack;
	g_autoptr(GError) failure = NULL;

	*is_loaded = choose_parts(review, &failure) &&
		     stack_load(stack, review->store, &failure);
	for (guint i = 0; *is_loaded && i < stack->notes->len; i++)
		tool_note(review->call, "%s", (char *)stack->notes->pdata[i]);
	if (*is_loaded)
		return TRUE;
	if (!g_error_matches(failure, ANNALS_ERROR, ANNALS_ERROR_INVALID) &&
	    !review_can_go_on(review->call, failure)) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return FALSE;
	}
	tool_note(review->call, "The series was tried alone, since %.*s.",
		  (int)strcspn(failure->message, "\n"), failure->message);
	return TRUE;
}

/*
 * One that does not apply may have landed in a form that "link" missed. Like
 * the series' own hunks, theirs must apply without a merge.
 */
static gboolean
take_unlanded(Review *review, GError **error)
{
	const Stack *stack = &review->stack;
	CommitId base = review->base.commit;
	g_autofree Bitset *ancestors =
		graph_ancestors(store_graph(review->store, NULL), base);
	g_autoptr(Draft) draft =
		draft_new(review->call, review->store, base, 0, error);
	gboolean applies;

	for (guint i = 0; draft && i < stack->prerequisites; i++) {
		Patch *patch = stack->patches->pdata[i];

		if (stack_has_landed(stack, i, ancestors))
			continue;
		if (!patch_restore_encoding(patch, review->store, review->tree,
					    error))
			return FALSE;
		g_ptr_array_add(review->applied, patch);
	}
	if (!draft || !draft_try(draft, review->applied, &applies, error))
		return FALSE;
	if (!applies || draft->merged->len > 0) {
		g_ptr_array_set_size(review->applied, 0);
		tool_note(
			review->call,
			"The series was tried alone, since its prerequisites do not apply.");
	}
	review->prerequisites = review->applied->len;
	return TRUE;
}

/*
 * The stack leaves out what "link" takes for another repository's. If we have
 * one of its files, it may be a broken patch of ours.
 */
static gboolean
is_foreign(const Review *review, const Patch *patch)
{
	const GPtrArray *kept = review->stack.patches;

	for (guint i = 0; i < kept->len; i++)
		if (((const Patch *)kept->pdata[i])->id == patch->id)
			return FALSE;
	for (guint i = 0; i < patch->parsed->file_count; i++)
		if (patch_file_find(&patch->parsed->files[i], review->tree))
			return FALSE;
	return TRUE;
}

gboolean
review_add_prerequisites(Review *review, GError **error)
{
	gboolean is_loaded = FALSE;

	review->applied = g_ptr_array_new();
	if ((review->message_id && !load_stack(review, &is_loaded, error)) ||
	    (is_loaded && review->stack.prerequisites > 0 &&
	     !take_unlanded(review, error)))
		return FALSE;

	g_autoptr(GPtrArray) all =
		g_ptr_array_copy(review->applied, NULL, NULL);

	for (guint i = 0; i < review->patches->len; i++) {
		Patch *patch = review->patches->pdata[i];

		g_ptr_array_add(all, patch);
		if (!is_loaded || !is_foreign(review, patch))
			g_ptr_array_add(review->applied, patch);
	}
	review->tracks = tracks_of_series(all);
	return TRUE;
}
