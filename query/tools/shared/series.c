#include "query/tools/shared/series.h"

gboolean
series_put(json_t *result, Db *db, gint64 until, const Ids *patches,
	   GError **error)
{
	static const char place_sql[] =
		"SELECT series_id, version, label AS \"label?\", part, parts,"
		"       (SELECT bool_or(ours) FROM series_members WHERE patch_id = ANY ($2)) AS ours,"
		"       (SELECT true FROM series_postings"
		"         WHERE id = version_id AND is_suggestion) AS \"suggestion?\""
		"  FROM series_patches WHERE patch_id = $1";
	static const char parts_sql[] =
		"SELECT s.part, m.message_id, p.filename, nullif(carried, false) AS \"carried?\""
		"  FROM series_version_parts s JOIN patches p ON p.id = s.patch_id"
		"  JOIN messages m ON m.id = p.message_id"
		" WHERE version_id = (SELECT version_id FROM series_members WHERE patch_id = $2)"
		"   AND m.sent_at < $1 ORDER BY s.part";
	static const char fate_sql[] =
		"SELECT fate, commits, EXISTS (SELECT FROM series_outcome($2::integer, $1)"
		"         WHERE outcome = 'partly_landed') AS partly_landed"
		"  FROM series_fates($1) WHERE series_id = $2";
	static const char versions_sql[] =
		"SELECT version, label AS \"label?\", message_id, thread_id,"
		"       " SQL_DAY("sent_at") " AS date, subject, parts, f.fate,"
		"       to_json(ARRAY(SELECT part FROM series_version_parts s"
		"                       JOIN patch_fates($1) p USING (patch_id)"
		"                      WHERE s.version_id = v.id AND p.fate = 'landed'"
		"                      ORDER BY part)) AS landed_parts"
		"  FROM series_versions v JOIN version_fates($1) f ON f.version_id = v.id"
		" WHERE v.series_id = $2 AND f.series_id = $2 ORDER BY version";
	g_autoptr(json_t) series = json_object();
	guint32 patch = ids_data(patches)[0];

	if (!result_put_query(series, db, place_sql,
			      DB_PARAMS(db_int(patch), ids_param(patches)),
			      error))
		return FALSE;
	if (json_object_size(series) == 0)
		return TRUE;

	const DbParam *params = DB_PARAMS(
		db_time(until), db_int(json_get_int(series, "series_id")));

	json_put(result, "series", json_incref(series));
	if (json_get_int(series, "parts") > 1 &&
	    !result_push_rows(json_put_array(series, "patches"), db, parts_sql,
			      DB_PARAMS(db_time(until), db_int(patch)), error))
		return FALSE;
	return result_put_query(series, db, fate_sql, params, error) &&
	       result_push_rows(json_put_array(series, "versions"), db,
				versions_sql, params, error);
}

gboolean
fate_put(json_t *result, Db *db, gint64 until, const Ids *patches,
	 GError **error)
{
	static const char fate_sql[] =
		"SELECT joint_fate(array_agg(fate)) AS fate FROM patch_fates($1)"
		" WHERE patch_id = ANY ($2) HAVING count(*) > 0";
	static const char commits_sql[] =
		"SELECT c.sha, " SQL_DAY("c.committed_at") " AS date, c.branch,"
		"       c.subject, l.method, to_json(l.score) AS score, l.rank,"
		"       (SELECT min(sha) FROM commit_followups WHERE target_sha = c.sha"
		"           AND kind = 'reverts' AND committed_at < $1) AS \"reverted_by?\""
		"  FROM (SELECT DISTINCT ON (sha) * FROM commit_patches"
		"         WHERE patch_id = ANY ($2) AND committed_at < $1"
		"         ORDER BY sha, rank) l JOIN code_commits c USING (sha)"
		" ORDER BY l.rank > 1, c.addr <> coalesce(c.backpatch, c.addr),"
		"          c.committed_at, c.addr";
	const DbParam *params = DB_PARAMS(db_time(until), ids_param(patches));

	return result_put_query(result, db, fate_sql, params, error) &&
	       result_push_rows(json_put_array(result, "commits"), db,
				commits_sql, params, error);
}

void
comment_push(json_t *comments, const Comment *comment)
{
	json_t *object = json_push_object(comments);

	json_put_text(object, "message_id", comment->message_id);
	json_put_text(object, "date", comment->date);
	json_put_text(object, "author", comment->author);
	json_put_text(object, "on", comment->patch_message_id);
	json_put_text(object, "filename", comment->patch_filename);
	json_put_text(object, "path", comment->path);
	json_put_int(object, "line", comment->line);
	if (comment->function)
		json_put_text(object, "function", comment->function);
	json_put_text(object, "sign", comment->sign);
	json_put_text(object, "line_text", comment->line_text);
	json_put_int(object, "patch_line", comment->patch_line);
	json_put_int(object, "depth", comment->depth);
	json_put_text(object, "quote", comment->quote);
	json_put_text(object, "comment", comment->text);
	if (comment->state != COMMENT_NOT_COMPARED)
		json_put_bool(object, "touched",
			      comment->state == COMMENT_TOUCHED);
}

void
print_tag(Printer *out, const json_t *tag)
{
	print_format(out, STYLE_PLAIN, "%s: %s ", json_get_text(tag, "tag"),
		     json_get_text(tag, "name"));
	if (json_get_bool(tag, "conditional"))
		print_format(out, STYLE_REMOVED, "(conditional) ");
	if (json_get_text(tag, "carried_from"))
		print_format(out, STYLE_FAINT, "(from an earlier version) ");
	print_field(out, STYLE_ID, tag, "message_id");
	print_format(out, STYLE_PLAIN, "\n");
}

void
print_comment(Printer *out, const json_t *comment)
{
	const json_t *touched = json_object_get(comment, "touched");

	print_format(out, STYLE_PATH, "%s:%" G_GINT64_FORMAT,
		     json_get_text(comment, "path"),
		     json_get_int(comment, "line"));
	if (json_get_text(comment, "function"))
		print_format(out, STYLE_HUNK, " in %s",
			     json_get_text(comment, "function"));
	if (touched)
		print_format(out,
			     json_is_true(touched) ? STYLE_ADDED :
						     STYLE_REMOVED,
			     json_is_true(touched) ? " touched" : " untouched");
	print_format(out, STYLE_PLAIN, " %s, %s ",
		     json_get_text(comment, "author"),
		     json_get_text(comment, "date"));
	print_field(out, STYLE_ID, comment, "message_id");
	print_format(out, STYLE_FAINT, "\n  > %s%s",
		     json_get_text(comment, "sign"),
		     json_get_text(comment, "line_text"));
	print_format(out, STYLE_PLAIN, "\n");
	print_indented(out, STYLE_PLAIN, "  ",
		       json_get_text(comment, "comment"));
}

void
print_version(Printer *out, const json_t *version)
{
	if (json_get_text(version, "label"))
		print_format(out, STYLE_HEADING, "v%s",
			     json_get_text(version, "label"));
	else
		print_format(out, STYLE_HEADING, "#%" G_GINT64_FORMAT,
			     json_get_int(version, "version"));
}

static void
print_fate_name(Printer *out, const json_t *object)
{
	g_autofree char *name = g_strdup(json_get_text(object, "fate"));

	print_format(out, STYLE_PLAIN, "%s", g_strdelimit(name, "_", ' '));
}

static void
print_landed_parts(Printer *out, const json_t *version)
{
	const json_t *landed = json_object_get(version, "landed_parts"), *part;
	gint64 parts = json_get_int(version, "parts");
	gsize count = json_array_size(landed), i;

	if (count == 0 || (gint64)count == parts)
		return;
	print_format(out, STYLE_PLAIN, count == 1 ? " (part" : " (parts");
	json_array_foreach(landed, i, part)
		print_format(out, STYLE_PLAIN, "%s %" JSON_INTEGER_FORMAT,
			     i ? "," : "", json_integer_value(part));
	print_format(out, STYLE_PLAIN, " of %" G_GINT64_FORMAT ")", parts);
}

static void
print_carried(Printer *out, const json_t *series)
{
	const json_t *part;
	gsize i;

	json_array_foreach(json_object_get(series, "patches"), i, part) {
		if (!json_get_bool(part, "carried"))
			continue;
		print_format(out, STYLE_PLAIN,
			     "Carried:  part %" G_GINT64_FORMAT " ",
			     json_get_int(part, "part"));
		print_field(out, STYLE_ID, part, "message_id");
		print_format(out, STYLE_PLAIN, "\n");
	}
}

void
print_series(Printer *out, const json_t *result)
{
	const json_t *series = json_object_get(result, "series"), *version;
	gsize i;

	json_array_foreach(json_object_get(series, "versions"), i, version) {
		gboolean is_this = json_get_int(version, "version") ==
				   json_get_int(series, "version");

		print_format(out, STYLE_PLAIN, "%-8s%s",
			     i ? "" : "Series:", is_this ? "* " : "  ");
		print_version(out, version);
		print_format(out, STYLE_PLAIN, " %s ",
			     json_get_text(version, "date"));
		print_field(out, STYLE_ID, version, "message_id");
		print_format(out, STYLE_PLAIN, " ");
		print_fate_name(out, version);
		print_landed_parts(out, version);
		print_format(out, STYLE_PLAIN, "%s\n",
			     json_get_bool(series, "suggestion") ?
				     " (a suggestion in a review)" :
				     "");
	}
	print_carried(out, series);
}

void
print_fate(Printer *out, const json_t *result)
{
	const json_t *commit;
	gsize i;

	if (json_is_false(json_object_get(json_object_get(result, "series"),
					  "ours"))) {
		print_format(
			out, STYLE_PLAIN,
			"Fate:     none here: it is for another repository\n");
	} else if (json_get_text(result, "fate")) {
		print_format(out, STYLE_PLAIN, "Fate:     ");
		print_fate_name(out, result);
		print_format(out, STYLE_PLAIN, "\n");
	}
	json_array_foreach(json_object_get(result, "commits"), i, commit) {
		print_format(out, STYLE_PLAIN, "Commit:   (%s%s) ",
			     json_get_text(commit, "method"),
			     json_get_int(commit, "rank") > 1 ?
				     ", from another version" :
				     "");
		print_commit_line(out, commit);
		if (json_get_text(commit, "reverted_by"))
			print_format(out, STYLE_REMOVED,
				     "          reverted by %.12s\n",
				     json_get_text(commit, "reverted_by"));
	}
}
