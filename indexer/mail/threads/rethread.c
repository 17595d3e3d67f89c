#include "indexer/mail/threads/rethread.h"

#include <xxhash.h>

#include "common/error.h"
#include "indexer/mail/threads/set.h"
#include "indexer/progress.h"

/* Stored threads and fresh ones that have the same messages between them. */
typedef struct {
	guint threads, groups;
	guint64 hash; /* of where each message is and would go */
	gboolean applies;
	json_t *report; /* borrowed */
} Tangle;

/* The arrays are by the position of a node, or of a group's first. */
typedef struct {
	ThreadSet *set;
	Disjoint *stored, *fresh, *tangled;
	Tangle *tangles;
	GArray *changes; /* the hashes of the tangles that change */
} Survey;

static void
survey_clear(Survey *survey)
{
	g_clear_pointer(&survey->set, thread_set_free);
	g_free(survey->stored);
	g_free(survey->fresh);
	g_free(survey->tangled);
	g_free(survey->tangles);
	g_clear_pointer(&survey->changes, g_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

static const ThreadNode *
node_at(const Survey *survey, guint32 position)
{
	return survey->set->nodes->pdata[position];
}

static Tangle *
tangle_of(const Survey *survey, guint32 position)
{
	return &survey->tangles[disjoint_find(survey->tangled, position)];
}

static gboolean
is_change(const Tangle *tangle)
{
	return tangle->threads > 1 || tangle->groups > 1;
}

static void
find_tangles(Survey *survey, guint32 count)
{
	g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);

	for (guint32 i = 0; i < count; i++) {
		gpointer id = GUINT_TO_POINTER(node_at(survey, i)->thread_id);
		gpointer first = GUINT_TO_POINTER(i);

		if (!g_hash_table_lookup_extended(firsts, id, NULL, &first))
			g_hash_table_insert(firsts, id, GUINT_TO_POINTER(i));
		else
			disjoint_join(survey->stored, i,
				      GPOINTER_TO_UINT(first));
		disjoint_join(survey->tangled, i,
			      disjoint_find(survey->stored, i));
		disjoint_join(survey->tangled, i,
			      disjoint_find(survey->fresh, i));
	}
	for (guint32 i = 0; i < count; i++) {
		Tangle *tangle = tangle_of(survey, i);
		guint32 group = disjoint_find(survey->fresh, i);
		const guint32 move[] = { node_at(survey, i)->id,
					 node_at(survey, i)->thread_id,
					 node_at(survey, group)->id };

		tangle->threads += disjoint_find(survey->stored, i) == i;
		tangle->groups += group == i;
		tangle->hash =
			XXH3_64bits_withSeed(move, sizeof move, tangle->hash);
	}
}

static gboolean
survey_all(Survey *survey, Db *db, GError **error)
{
	progress_start("threading messages", 0);
	survey->set = thread_set_new();
	if (!thread_set_load_all(survey->set, db, error))
		return FALSE;

	guint32 count = survey->set->nodes->len;
	survey->fresh = thread_graph_group(survey->set->nodes);
	survey->stored = disjoint_new(count);
	survey->tangled = disjoint_new(count);
	survey->tangles = g_new0(Tangle, count + 1);
	survey->changes = g_array_new(FALSE, FALSE, sizeof(guint64));
	find_tangles(survey, count);

	for (guint32 i = 0; i < count; i++)
		if (is_change(&survey->tangles[i]))
			g_array_append_val(survey->changes,
					   survey->tangles[i].hash);
	return TRUE;
}

static json_t *
report(const Survey *survey)
{
	guint32 count = survey->set->nodes->len;
	g_autofree guint32 *sizes = g_new0(guint32, count + 1);
	json_t *result = json_object();
	json_t *changes = json_put_array(result, "changes");

	for (guint32 i = 0; i < count; i++)
		sizes[disjoint_find(survey->fresh, i)]++;

	for (guint32 i = 0; i < count; i++) {
		const ThreadNode *node = node_at(survey, i);
		Tangle *tangle = tangle_of(survey, i);

		if (!is_change(tangle))
			continue;
		if (!tangle->report) {
			tangle->report = json_push_object(changes);
			json_put_array(tangle->report, "threads");
			json_put_array(tangle->report, "becomes");
			json_put_bool(tangle->report, "applied",
				      tangle->applies);
		}
		if (disjoint_find(survey->stored, i) == i)
			json_array_append_new(
				json_object_get(tangle->report, "threads"),
				json_integer(node->thread_id));
		if (sizes[i] > 0) {
			json_t *thread = json_push_object(
				json_object_get(tangle->report, "becomes"));

			json_put_text(thread, "subject_key", node->subject_key);
			json_put_text(thread, "root", node->message_id);
			json_put_int(thread, "messages", sizes[i]);
		}
	}
	return result;
}

json_t *
rethread_plan(Db *db, GError **error)
{
	static const char sql[] =
		"WITH old AS (DELETE FROM rethread_plans"
		"  WHERE planned_at < now() - interval '30 days' AND id <> $1)"
		" INSERT INTO rethread_plans VALUES ($1, $2)"
		" ON CONFLICT (id) DO UPDATE SET planned_at = now()";
	g_auto(Survey) survey = { 0 };

	if (!survey_all(&survey, db, error))
		return NULL;

	g_autoptr(json_t) result = report(&survey);
	const GArray *changes = survey.changes;
	if (changes->len == 0)
		return g_steal_pointer(&result);

	g_autofree char *plan = g_strdup_printf(
		"%016" G_GINT64_MODIFIER "x",
		(guint64)XXH3_64bits(changes->data,
				     changes->len * sizeof(guint64)));
	json_put_text(result, "plan", plan);
	if (!db_exec(db, sql, DB_PARAMS(db_text(plan), longs_param(changes)),
		     error))
		return NULL;
	return g_steal_pointer(&result);
}

/* Returns a set of the plan's hashes. */
static GHashTable *
load_plan(Db *db, const char *plan, GError **error)
{
	g_autoptr(PGresult) rows = db_query(
		db, "SELECT unnest(changes) FROM rethread_plans WHERE id = $1",
		DB_PARAMS(db_text(plan)), error);
	if (!rows)
		return NULL;
	if (PQntuples(rows) == 0)
		return fail_null(
			error, ANNALS_ERROR_NOT_FOUND,
			"there is no plan \"%s\"\n"
			"hint: Run \"annals-index mail rethread\" to make one.",
			plan);

	GHashTable *hashes = g_hash_table_new_full(g_int64_hash, g_int64_equal,
						   g_free, NULL);
	for (int row = 0; row < PQntuples(rows); row++) {
		gint64 hash = db_get_int(rows, row, 0);

		g_hash_table_add(hashes, g_memdup2(&hash, sizeof hash));
	}
	return hashes;
}

json_t *
rethread_apply(Db *db, const char *plan, GError **error)
{
	g_autoptr(GHashTable) planned =
		plan ? load_plan(db, plan, error) : NULL;
	g_auto(Survey) survey = { 0 };

	if ((plan && !planned) || !survey_all(&survey, db, error))
		return NULL;

	guint32 count = survey.set->nodes->len;
	g_autofree Disjoint *groups = disjoint_new(count);
	for (guint32 i = 0; i < count; i++) {
		Tangle *tangle = tangle_of(&survey, i);

		if (tangle == &survey.tangles[i] && is_change(tangle))
			tangle->applies =
				!planned ||
				g_hash_table_remove(planned, &tangle->hash);
		disjoint_join(groups, i,
			      disjoint_find(tangle->applies ? survey.fresh :
							      survey.stored,
					    i));
	}
	if (!thread_set_assign(survey.set, groups, db, error) ||
	    !thread_set_save(survey.set, db, error))
		return NULL;

	json_t *result = report(&survey);
	json_put_int(result, "outdated",
		     planned ? g_hash_table_size(planned) : 0);
	return result;
}
