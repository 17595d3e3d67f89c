/*
 * data/web/views/home.js - what is loaded, where to begin, and how to connect
 */
import { NotOffered, orNull, storedKey } from "../api.js";
import { diffParser, linesOf } from "../diff-parser.js";
import { h } from "../dom.js";
import { subjectOf, titleLink } from "../items.js";
import { projectLink } from "../projects.js";
import { project, urls } from "../urls.js";
import { byline, count, day, link, minute, note, pending, rows, section } from "../widgets.js";

function codeCard(code, { history_synced_at }) {
	if (!code)
		return h("div.card", h("h2", "Code"),
			note("No repository is loaded. ", h("code", "annals-index history build"), " loads one."));
	return h("div.card", h("h2", "Code"), titleLink(urls.tree(""), code.repo),
		code.branches && byline(count(code.commits, "commit"), count(code.branches.length, "branch", "branches"),
			count(code.tags, "tag")),
		code.paths.length > 0 && byline(`Only ${code.paths.join(", ")}`),
		byline(["Synced ", minute(history_synced_at ?? code.synced_at)]));
}

function mailCard(mail, { newest_message_at }) {
	if (!mail.threads)
		return h("div.card", h("h2", "Mail"),
			note("No mail is loaded. ", h("code", "annals-index mail import"), " loads some."));
	if (!mail.lists)
		return h("div.card", h("h2", "Mail"), titleLink(urls.threads(), count(mail.threads, "thread")),
			byline(["To ", minute(newest_message_at)]));
	return h("div.card", h("h2", "Mail"), titleLink(urls.threads(), mail.lists.map(list => list.name).join(", ")),
		byline(count(mail.messages, "message"), count(mail.threads, "thread"),
			count(mail.authors, "person", "people")),
		byline(["From ", day(mail.from), " to ", minute(newest_message_at ?? mail.to)],
			mail.months.missing.length > 0 && `no mail in ${count(mail.months.missing.length, "month")}`));
}

/* A recent thread that led to a commit, and the livelier the better. */
async function exampleThread(call) {
	const landed = await call("list_threads", { fate: "landed", limit: 20 });
	const { threads } = landed.total ? landed : await call("list_threads", { limit: 20 });
	const [liveliest] = threads.sort((a, b) => b.participants.length - a.participants.length);

	return call("get_thread", { thread_id: liveliest.thread_id, limit: 1 });
}

function longestWord(text) {
	return text.match(/[A-Za-z_]\w{3,}/g)?.sort((a, b) => b.length - a.length)[0];
}

/* The line with the most telling name comes first. */
function addedLines(diff) {
	const parse = diffParser();

	return linesOf(diff)
		.map(text => ({ ...parse(text), text: text.slice(1), word: longestWord(text) }))
		.filter(line => line.kind === "added" && line.word)
		.sort((a, b) => b.word.length - a.word.length);
}

async function examples(call, { code, mail }) {
	const thread = mail.threads > 0 && await exampleThread(call);
	const landing = thread && thread.commits.find(commit => commit.kind === "discussion");
	const commit = code && await call("get_commit", { commit: landing?.sha ?? code.default.sha });
	const posted = commit?.committed_patch && await call("get_patch", { message_id: commit.committed_patch.message_id });
	const lines = addedLines(commit?.diff), word = lines[0]?.word;
	const line = lines.find(({ text }) => posted?.comments.some(comment => comment.line_text === text)) ?? lines[0];

	return rows([
		line && ["Why is this line so?", urls.file(line.path, { rev: commit.sha, line: line.after }),
			`${line.path}:${line.after}`],
		word && ["Where is this name used, and discussed?", urls.search(word), word],
		commit && ["Where did this commit come from?", urls.commit(commit.sha), subjectOf(commit)],
		thread && ["Who said what?", urls.thread(thread.root_message_id), subjectOf(thread)],
		posted && ["What became of this patch?", urls.series(posted.message_id), subjectOf(posted)],
	].filter(Boolean), ([question, url, subject]) => [titleLink(url, question), byline(subject)]);
}

/* None holds the key itself: these files are often committed. */
function clientRecipes(server) {
	const url = `${server}?tools=core`;
	const hasKey = Boolean(storedKey());
	const bearer = key => hasKey ? { Authorization: `Bearer ${key}` } : undefined;
	const inputs = hasKey ? [{ type: "promptString", id: "annals-key", description: "The key of Annals", password: true }]
		: undefined;
	const json = value => JSON.stringify(value, null, 2);

	return [
		["Claude Code", `claude mcp add --transport http annals '${url}'` +
			(hasKey ? ' --header "Authorization: Bearer $ANNALS_SERVER_KEY"' : "")],
		["Codex", `codex mcp add annals --url '${url}'` + (hasKey ? " --bearer-token-env-var ANNALS_SERVER_KEY" : "")],
		["Cursor, in .cursor/mcp.json",
			json({ mcpServers: { annals: { url, headers: bearer("${env:ANNALS_SERVER_KEY}") } } })],
		["VS Code, in .vscode/mcp.json",
			json({ inputs, servers: { annals: { type: "http", url, headers: bearer("${input:annals-key}") } } })],
		["The annals command", `export ANNALS_SERVER=${server}`],
	];
}

function agentsSection() {
	const url = `${location.origin}${urls.mcp()}`;

	return section("For agents",
		h("p", "All of this is offered over MCP, read-only, at ", h("code.copyable", url)),
		note("The lines below choose the core tools, which take little of an agent's context. Leave out ",
			h("code", "?tools=core"), " to get all of them."),
		storedKey() && note("VS Code asks for this server's key. For the others, export it first as ",
			h("code.copyable", "ANNALS_SERVER_KEY"), "."),
		clientRecipes(url).map(([client, recipe]) =>
			h("details.recipe", h("summary", client), h("pre.copyable", recipe))));
}

/* It promises only what is loaded. */
function invitation({ code, mail }) {
	const orSearch = [" Or press ", h("kbd", "/"), " to search."];

	if (code)
		return h("p", link(urls.tree(""), "Open a file"), " and click a line's number, for the commit that wrote it",
			mail.threads > 0 ? ", the thread that argued over it, and what its reviewers said." : ".", orSearch);
	if (mail.threads > 0)
		return h("p", link(urls.threads(), "Open a thread"), " for its patches and what their reviewers said.", orSearch);
	return h("p", "Nothing is loaded yet.");
}

function projectsSection(projects) {
	const others = project ? [] : projects.filter(({ name }) => name !== "default");

	return others.length > 0 && section("Projects", rows(others, ({ name, kind }) => [
		projectLink(name),
		byline(kind === "sql" ? "A plain SQL database" : "Code and mail"),
	]));
}

function plainDatabasePage({ name }, tables) {
	return {
		title: name,
		content: [
			h("header.welcome", h("h1", name),
				h("p", "This project is a plain SQL database, without code or mail. Ask it with the tool ",
					h("code", "query"), ".")),
			section("Tables", rows(tables, ({ table, columns }) => [h("code", table), byline(columns)])),
			agentsSection(),
		],
	};
}

/* Where get_ontology is not offered, other tools give the little of it that the page cannot do without. */
async function ontology(call) {
	try {
		return await call("get_ontology");
	} catch (error) {
		if (!(error instanceof NotOffered))
			throw error;
	}

	const [top, list] = await Promise.all(["list_files", "list_threads"].map(tool => orNull(call(tool, { limit: 1 }))));

	return { loaded: { code: top && { repo: top.repo, default: top, paths: top.loaded_paths }, mail: { threads: list?.total } } };
}

export async function home({ call }) {
	const asked = [call("list_projects"), ontology(call), call("health")];

	await Promise.allSettled(asked);

	const { projects } = await asked[0];
	const others = projectsSection(projects);

	/* The way to the others stays open where the default is absent, or down. */
	if (others && !await orNull(asked[1]))
		return { title: "Projects", content: [h("header.welcome", h("h1", "Annals")), others, agentsSection()] };

	const [, { loaded, tables }, { freshness = {} }] = await Promise.all(asked);
	const { code, mail } = loaded;

	if (project && projects[0].kind === "sql")
		return plainDatabasePage(projects[0], tables);
	return {
		title: code?.repo ?? "Home",
		content: [
			h("header.welcome",
				h("h1", `Why is ${code?.repo ?? "this code"} the way it is?`),
				invitation(loaded)),
			h("div.cards", codeCard(code, freshness), mailCard(mail, freshness)),
			(Boolean(code) || mail.threads > 0) && section("Try", pending(() => examples(call, loaded))),
			others,
			agentsSection(),
		],
	};
}
