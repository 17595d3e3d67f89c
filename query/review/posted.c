#include "query/review/posted.h"

#include <xxhash.h>

#include "common/error.h"
#include "common/mail/redact.h"
#include "query/mail/raw.h"
#include "query/patch/encoding.h"
#include "query/review/breaker.h"

/* A base that did not take the series. */
typedef struct {
	Draft *draft;
	Conflict conflict;
} Failure;

typedef struct {
	Stack *stack;
	Store *store;
	CommitId posted;

	Draft *draft; /* once a base has taken it */
	Base base;
	Failure first;
} Trial;

static void
trial_clear(Trial *trial)
{
	g_clear_pointer(&trial->draft, draft_free);
	g_clear_pointer(&trial->first.draft, draft_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

static gboolean
try_base(Trial *trial, Base base, GError **error)
{
	const Stack *stack = trial->stack;

	if (trial->draft || !base.commit)
		return TRUE;

	const Graph *graph = store_graph(trial->store, error);
	g_autoptr(Draft) draft =
		graph ? draft_new(stack->call, trial->store, base.commit,
				  trial->posted, error) :
			NULL;
	if (!draft)
		return FALSE;

	g_autofree Bitset *ancestors =
		stack->prerequisites ? graph_ancestors(graph, base.commit) :
				       NULL;
	Conflict conflict = { 0 };

	for (guint i = 0; i < stack->wanted && !conflict.file; i++)
		if (!stack_has_landed(stack, i, ancestors) &&
		    !draft_apply(draft, stack->patches->pdata[i], &conflict,
				 error))
			return FALSE;
	if (!conflict.file) {
		trial->draft = g_steal_pointer(&draft);
		trial->base = base;
	} else if (!trial->first.draft) {
		trial->first = (Failure){ g_steal_pointer(&draft), conflict };
	}
	return TRUE;
}

static gboolean
try_own_bases(Trial *trial, GError **error)
{
	Stack *stack = trial->stack;
	CommitId named;

	if (!base_named(stack, trial->store, &named, error) ||
	    !try_base(trial, (Base){ named, "base_commit" }, error))
		return FALSE;
	if (trial->draft)
		return TRUE;
	if (stack->base_commit)
		stack_note(
			stack,
			"Its base-commit %.12s %s, so another base was sought.",
			stack->base_commit,
			named ? "does not take it" : "is not in the index");

	g_autoptr(GArray) bases =
		bases_guess(stack, trial->store, trial->posted, error);

	for (guint i = 0; bases && i < bases->len; i++)
		if (!try_base(trial, g_array_index(bases, Base, i), error))
			return FALSE;
	return bases != NULL;
}

/* Sets *commit to the one since which the change fails, if that is found. */
static gboolean
find_breaker(ToolCall *call, const Failure *failure, CommitId *commit,
	     GError **error)
{
	const Draft *draft = failure->draft;
	g_autoptr(GPtrArray) tracks = tracks_of_series(draft->patches);

	for (guint t = 0; t < tracks->len; t++) {
		const Track *track = tracks->pdata[t];

		for (guint s = 0; s < track->steps->len; s++) {
			Step step = g_array_index(track->steps, Step, s);

			if (step.file != failure->conflict.file ||
			    (failure->conflict.hunk &&
			     step.hunk != failure->conflict.hunk))
				continue;

			Breaker *breaker =
				breaker_new(call, draft->store, track,
					    draft->base, draft->tree);
			Breakage breakage = { 0 };
			gboolean ok =
				breaker_find(breaker, s, MAX_BREAKER_VERSIONS,
					     call->deadline, &breakage, error);

			breaker_free(breaker);
			*commit = breakage.commit;
			return ok;
		}
	}
	return TRUE;
}

static void
describe_conflict(GString *out, const Conflict *conflict)
{
	const PatchFile *file = conflict->file;
	const PatchHunk *hunk = conflict->hunk;

	if (conflict->status == HUNK_NAME_TAKEN)
		g_string_append_printf(out, "\"%s\" exists already",
				       file->path);
	else if (conflict->status == HUNK_NO_FILE)
		g_string_append_printf(out, "there is no file \"%s\"",
				       file->old_path);
	else if (!hunk)
		g_string_append_printf(out, "the change to \"%s\" conflicts",
				       file->old_path);
	else
		g_string_append_printf(
			out,
			"hunk %td of \"%s\" (@@ -%u,%u +%u,%u @@) conflicts",
			hunk - file->hunks + 1, file->old_path, hunk->old_start,
			hunk->old_count, hunk->new_start, hunk->new_count);
	g_string_append_printf(out, ", in %s of %s", conflict->patch->filename,
			       conflict->patch->message_id);
}

static void
explain_failure(const Trial *trial, GError **error)
{
	const Failure *failure = &trial->first;
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(Commit) base =
		store_commit(trial->store, failure->draft->base, error);
	CommitId id = 0;

	if (!base)
		return;
	g_string_printf(text, "it does not apply to %.12s: ", base->sha);
	describe_conflict(text, &failure->conflict);

	/* The conflict is the answer, even if the time runs out after it. */
	g_autoptr(Commit) breaker =
		find_breaker(trial->stack->call, failure, &id, NULL) && id ?
			store_commit(trial->store, id, NULL) :
			NULL;

	if (breaker)
		g_string_append_printf(
			text,
			"; commit %.12s (\"%s\") broke it\n"
			"hint: Open it on the commit before, as %.12s^+patch:%s.",
			breaker->sha, breaker->subject, breaker->sha,
			trial->stack->message_id);
	else
		g_string_append(
			text,
			"\nhint: It may need patches that it does not name. review_patch shows how each hunk fares, and REV+patch:ID tries another base.");
	for (guint i = 0; i < trial->stack->notes->len; i++)
		g_string_append_printf(text, " %s",
				       (char *)trial->stack->notes->pdata[i]);
	g_set_error_literal(error, ANNALS_ERROR, ANNALS_ERROR_INVALID,
			    text->str);
}

static gboolean
restore_encodings(const Trial *trial, CommitId commit, GError **error)
{
	g_autoptr(Tree) tree = store_tree(trial->store, commit, error);
	const GPtrArray *patches = trial->stack->patches;

	for (guint i = 0; tree && i < patches->len; i++)
		if (!patch_restore_encoding(patches->pdata[i], trial->store,
					    tree, error))
			return FALSE;
	return tree != NULL;
}

/* "onto" is the only base to try, unless it is 0. */
static gboolean
run_trial(Trial *trial, CommitId onto, GError **error)
{
	return base_when_posted(trial->stack, trial->store, &trial->posted,
				error) &&
	       restore_encodings(trial, onto ? onto : trial->posted, error) &&
	       (onto ? try_base(trial, (Base){ onto, "given" }, error) :
		       try_own_bases(trial, error));
}

gboolean
stack_apply(Stack *stack, Store *store, CommitId onto, Draft **draft,
	    GError **error)
{
	g_auto(Trial) trial = { .stack = stack, .store = store };
	gboolean ok = run_trial(&trial, onto, error);

	*draft = g_steal_pointer(&trial.draft);
	return ok;
}

static gboolean
adds_redacted_lines(const Patch *patch)
{
	const ParsedPatch *parsed = patch->parsed;

	for (guint i = 0; i < parsed->line_count; i++)
		if (parsed->lines[i].sign == '+' &&
		    span_find(parsed->lines[i].text, REDACTED))
			return TRUE;
	return FALSE;
}

/*
 * Only added lines need them: the others are taken from the files. Returns
 * FALSE if they are shown but could not be read, which may pass.
 */
static gboolean
restore_addresses(Stack *stack, gboolean are_shown)
{
	g_autoptr(GPtrArray) redacted = g_ptr_array_new();
	g_autoptr(GError) failure = NULL;

	for (guint i = 0; i < stack->wanted; i++)
		if (adds_redacted_lines(stack->patches->pdata[i]))
			g_ptr_array_add(redacted, stack->patches->pdata[i]);
	if (redacted->len == 0 ||
	    (are_shown && patches_unredact(stack->call, redacted, &failure)))
		return TRUE;

	const char *reason =
		failure ?
			failure->message :
			"they are hidden until the operator runs \"annals-index mail addresses show\"";

	stack_note(stack,
		   "Added lines have " REDACTED " in place of addresses: %.*s.",
		   (int)strcspn(reason, "\n"), reason);
	return !failure;
}

static Overlay *
make_overlay(Stack *stack, Store *store, CommitId onto, GError **error)
{
	g_auto(Trial) trial = { .stack = stack, .store = store };

	if (!run_trial(&trial, onto, error))
		return NULL;
	if (!trial.draft && !trial.first.draft)
		return fail_null(error, ANNALS_ERROR_NOT_FOUND,
				 "it was posted before the history begins\n"
				 "hint: Name a base, as REV+patch:ID.");
	if (!trial.draft) {
		explain_failure(&trial, error);
		return NULL;
	}

	Overlay *overlay = overlay_new(trial.draft, error);

	if (!overlay)
		return NULL;
	overlay->message_id = g_strdup(stack->message_id);
	overlay->base_by = trial.base.by;
	overlay->prerequisites =
		overlay->patches->len - (stack->wanted - stack->prerequisites);
	g_ptr_array_extend_and_steal(overlay->notes,
				     g_steal_pointer(&stack->notes));
	return overlay;
}

static guint64
hash_ids(const Ids *ids)
{
	return XXH3_64bits(ids->data, ids->len * sizeof(guint32));
}

/* "link" may give a message other parts while the mail stays the same. */
static CacheKey
overlay_key(const Stack *stack, const Store *store, CommitId onto,
	    gboolean shows_addresses)
{
	const Parts *parts = &stack->parts;
	guint64 facts[] = { stack->scope.stamp,
			    parts->message,
			    onto,
			    shows_addresses,
			    hash_ids(parts->ids),
			    hash_ids(parts->foreign) };

	return store_key(store, CACHED_OVERLAY,
			 XXH3_64bits(facts, sizeof facts));
}

Overlay *
overlay_of_post(ToolCall *call, Store *store, const char *id, CommitId onto,
		GError **error)
{
	g_auto(Stack) stack = { 0 };
	gboolean are_shown;

	if (!stack_find(&stack, call, id, FALSE, error) ||
	    !addresses_are_shown(call->db, &are_shown, error))
		return NULL;

	CacheKey key = overlay_key(&stack, store, onto, are_shown);
	Overlay *overlay = cache_get(key);

	if (overlay || !stack_load(&stack, store, error))
		return overlay;

	gboolean is_lasting = restore_addresses(&stack, are_shown);

	overlay = make_overlay(&stack, store, onto, error);
	if (overlay && is_lasting)
		cache_put(key, overlay);
	return overlay;
}
