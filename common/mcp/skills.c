#include "common/mcp/skills.h"

#include "common/resource.h"
#include "common/span.h"

#define FOLDER "data/skills/"
#define SCHEME "skill://"
#define MAIN_FILE "/SKILL.md"

typedef struct {
	Tool tool;
	const Resource *file;
	char *name;
} Skill;

static gboolean
is_skill_file(const Resource *file)
{
	return g_str_has_prefix(file->path, FOLDER);
}

static char *
uri_of(const Resource *file)
{
	return g_strconcat(SCHEME, file->path + strlen(FOLDER), NULL);
}

/* The frontmatter is kept to plain lines of "key: value". */
static char *
front_value(const Resource *file, const char *key)
{
	for (Span rest = span_of(file->data); rest.size > 0;) {
		Span line = span_take_line(&rest);

		if (span_take(&line, key) && span_take(&line, ": "))
			return span_dup(line);
	}
	g_error("%s has no %s", file->path, key);
}

static json_t *
load_skill_run(ToolCall *call, G_GNUC_UNUSED GError **error)
{
	return json_string(((const Skill *)call->tool)->file->data);
}

static const Tool *
skill_new(const Resource *file)
{
	Skill *skill = g_new(Skill, 1);
	char *name = front_value(file, "name");

	*skill = (Skill){
		.tool = { .name = g_strdelimit(
				  g_strconcat("load_skill_", name, NULL), "-",
				  '_'),
			  .summary = front_value(file, "description"),
			  .description = "Returns the instructions to follow.",
			  .access = TOOL_NO_DATABASE,
			  .scope = TOOL_FOR_SERVER,
			  .run = load_skill_run },
		.file = file,
		.name = name,
	};
	return &skill->tool;
}

const Tool *const *
skills_tools(void)
{
	static gpointer tools;

	if (g_once_init_enter(&tools)) {
		GPtrArray *all = g_ptr_array_new();

		for (const Resource *file = resources; file->path; file++)
			if (is_skill_file(file) &&
			    g_str_has_suffix(file->path, MAIN_FILE))
				g_ptr_array_add(all, (gpointer)skill_new(file));
		g_ptr_array_add(all, NULL);
		g_once_init_leave(&tools, g_ptr_array_free(all, FALSE));
	}
	return tools;
}

static const Skill *const *
skills_of(const Request *request)
{
	static const Skill *const none[] = { NULL };

	/* Skills name tools that are not in core. */
	return request->exchange->service->has_skills &&
			       request->exchange->set == TOOL_SET_ALL ?
		       (const Skill *const *)skills_tools() :
		       none;
}

gboolean
skills_need_tools(const Request *request)
{
	const json_t *capabilities =
		request->modern ?
			json_object_get(
				json_object_get(request->params, "_meta"),
				MCP_META("clientCapabilities")) :
			json_object_get(request->params, "capabilities");

	return *skills_of(request) &&
	       !json_object_get(json_object_get(capabilities, "extensions"),
				SKILLS_EXTENSION);
}

void
skills_append_instructions(GString *text, const Request *request)
{
	const Skill *const *skills = skills_of(request);
	gboolean by_tool = skills_need_tools(request);

	for (gsize i = 0; skills[i]; i++) {
		g_autofree char *uri = uri_of(skills[i]->file);

		if (i == 0)
			g_string_append_printf(
				text,
				"\n\nBefore you explain code or review a patch, %s the skill for it: ",
				by_tool ? "call the tool that loads" : "read");
		g_string_append_printf(text, "%s%s",
				       by_tool ? skills[i]->tool.name : uri,
				       skills[i + 1] ? ", " : ".");
	}
}

static gboolean
is_part_of(const Resource *file, const Skill *skill)
{
	g_autofree char *folder = g_strconcat(FOLDER, skill->name, "/", NULL);

	return g_str_has_prefix(file->path, folder);
}

static const char *
mime_type(const Resource *file)
{
	return g_str_has_suffix(file->path, ".md") ? "text/markdown" :
						     "text/plain";
}

void
mcp_list_resources(const Request *request)
{
	json_t *result = json_object(),
	       *list = json_put_array(result, "resources");

	for (const Skill *const *skill = skills_of(request); *skill; skill++)
		for (const Resource *file = resources; file->path; file++) {
			if (!is_part_of(file, *skill))
				continue;

			g_autofree char *uri = uri_of(file);
			gboolean is_main = file == (*skill)->file;

			json_array_append_new(
				list,
				json_pack("{s:s,s:s,s:s*,s:s,s:I}", "uri", uri,
					  "name",
					  is_main ? (*skill)->name :
						    uri + strlen(SCHEME),
					  "description",
					  is_main ? (*skill)->tool.summary :
						    NULL,
					  "mimeType", mime_type(file), "size",
					  (json_int_t)file->size));
		}
	request_answer_cacheable(request, result);
}

static const Resource *
find_file(const Request *request, const char *uri)
{
	if (!uri || !g_str_has_prefix(uri, SCHEME) || !*skills_of(request))
		return NULL;
	for (const Resource *file = resources; file->path; file++)
		if (is_skill_file(file) &&
		    g_str_equal(file->path + strlen(FOLDER),
				uri + strlen(SCHEME)))
			return file;
	return NULL;
}

void
mcp_read_resource(const Request *request)
{
	const char *uri = request_word(request->params, "uri");
	const Resource *file = find_file(request, uri);

	if (file)
		request_answer_cacheable(request,
					 json_pack("{s:[{s:s,s:s,s:s}]}",
						   "contents", "uri", uri,
						   "mimeType", mime_type(file),
						   "text", file->data));
	else
		request_refuse(request, HTTP_OK,
			       request->modern || !uri ? RPC_INVALID_PARAMS :
							 RPC_UNKNOWN_RESOURCE,
			       json_pack("{s:s*}", "uri", uri),
			       "there is no such resource");
}

static json_t *
describe_skill(const Skill *skill)
{
	g_autofree char *main_uri = uri_of(skill->file);
	json_t *entry =
		json_pack("{s:s,s:{s:s,s:s},s:[]}", "uri", main_uri,
			  "frontmatter", "name", skill->name, "description",
			  skill->tool.summary, "resources");

	for (const Resource *file = resources; file->path; file++) {
		if (!is_part_of(file, skill))
			continue;

		g_autofree char *uri = uri_of(file);
		g_autofree char *hex = g_compute_checksum_for_data(
			G_CHECKSUM_SHA256, (const guchar *)file->data,
			file->size);

		json_array_append_new(json_object_get(entry, "resources"),
				      json_pack("{s:s,s:s+,s:I}", "uri", uri,
						"digest", "sha256:", hex,
						"size",
						(json_int_t)file->size));
	}
	return entry;
}

void
mcp_list_skills(const Request *request)
{
	json_t *result = json_object(),
	       *list = json_put_array(result, "skills");

	for (const Skill *const *skill = skills_of(request); *skill; skill++)
		json_array_append_new(list, describe_skill(*skill));
	request_answer_cacheable(request, result);
}

void
mcp_get_skill(const Request *request)
{
	const char *uri = request_word(request->params, "uri");
	const Resource *file = find_file(request, uri);

	for (const Skill *const *skill = skills_of(request); *skill; skill++)
		if ((*skill)->file == file) {
			request_answer_cacheable(
				request, json_pack("{s:o}", "skill",
						   describe_skill(*skill)));
			return;
		}
	request_refuse(request, HTTP_OK, RPC_INVALID_PARAMS,
		       json_pack("{s:s*}", "uri", uri),
		       "there is no such skill");
}
