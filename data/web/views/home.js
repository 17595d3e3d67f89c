/*
 * data/web/views/home.js - what is loaded, where to begin, and how to connect
 */
import { storedKey } from "../api.js";
import { diffParser, linesOf } from "../diff.js";
import { h } from "../dom.js";
import { subjectOf, titleLink } from "../items.js";
import { urls } from "../urls.js";
import { byline, count, day, link, minute, note, pending, rows, section } from "../widgets.js";

function codeCard(code, { history_synced_at }) {
	if (!code)
		return h("div.card", h("h2", "Code"), note("No repository is loaded."));
	return h("div.card", h("h2", "Code"), titleLink(urls.tree(""), code.repo),
		byline(count(code.commits, "commit"), count(code.branches.length, "branch", "branches"),
			count(code.tags, "tag")),
		byline(["Synced ", minute(history_synced_at ?? code.synced_at)]));
}

function mailCard(mail, { newest_message_at }) {
	if (!mail.messages)
		return h("div.card", h("h2", "Mail"), note("No mail is loaded."));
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

/* An added line that was reviewed, or else the one with the most telling name. */
function exampleLine(diff, comments) {
	const parse = diffParser();
	const lines = linesOf(diff)
		.map(text => ({ ...parse(text), text: text.slice(1), word: longestWord(text) }))
		.filter(line => line.kind === "added" && line.word);

	return lines.find(line => comments.some(comment => comment.line_text === line.text)) ??
		lines.sort((a, b) => b.word.length - a.word.length)[0];
}

async function examples(call, { code, mail }) {
	const thread = mail.messages > 0 && await exampleThread(call);
	const landing = thread && thread.commits.find(commit => commit.kind === "discussion");
	const commit = code && await call("get_commit", { commit: landing?.sha ?? code.default.sha });
	const posted = commit?.committed_patch && await call("get_patch", { message_id: commit.committed_patch.message_id });
	const line = commit && exampleLine(commit.diff, posted?.comments ?? []);

	return rows([
		line && ["Why is this line so?", urls.file(line.path, { rev: commit.sha, line: line.after }),
			`${line.path}:${line.after}`],
		line && ["Where is this name used, and discussed?", urls.search(line.word), line.word],
		commit && ["Where did this commit come from?", urls.commit(commit.sha), subjectOf(commit)],
		thread && ["Who said what?", urls.thread(thread.root_message_id), subjectOf(thread)],
		posted && ["What became of this patch?", urls.series(posted.message_id), subjectOf(posted)],
	].filter(Boolean), ([question, url, subject]) => [titleLink(url, question), byline(subject)]);
}

function clientRecipes(url) {
	const headers = storedKey() ? { Authorization: "Bearer KEY" } : undefined;
	const json = value => JSON.stringify(value, null, 2);

	return [
		["Claude Code", `claude mcp add --transport http annals ${url}` +
			(headers ? " --header 'Authorization: Bearer KEY'" : "")],
		["Codex", `codex mcp add annals --url ${url}` + (headers ? " --bearer-token-env-var ANNALS_SERVER_KEY" : "")],
		["Cursor, in .cursor/mcp.json", json({ mcpServers: { annals: { url, headers } } })],
		["VS Code, in .vscode/mcp.json", json({ servers: { annals: { type: "http", url, headers } } })],
		["The annals command", `export ANNALS_SERVER=${url}` + (headers ? " ANNALS_SERVER_KEY=KEY" : "")],
	];
}

function agentsSection() {
	const url = `${location.origin}/mcp`;

	return section("For agents",
		h("p", "All of this is offered over MCP, read-only, at ", h("code.copyable", url)),
		clientRecipes(url).map(([client, recipe]) =>
			h("details.recipe", h("summary", client), h("pre.copyable", recipe))));
}

export async function home({ call }) {
	const [{ loaded }, { freshness = {} }] = await Promise.all([call("get_ontology"), call("health")]);
	const { code, mail } = loaded;

	return {
		title: code?.repo ?? "Home",
		content: [
			h("header.welcome",
				h("h1", `Why is ${code?.repo ?? "this code"} the way it is?`),
				h("p", code ? link(urls.tree(""), "Open a file") : "Open a file",
					" and click a line, for the commit that wrote it, the thread that argued over it, ",
					"and what its reviewers said. Or press ", h("kbd", "/"), " to search.")),
			h("div.cards", codeCard(code, freshness), mailCard(mail, freshness)),
			(Boolean(code) || mail.messages > 0) && section("Try", pending(examples(call, loaded))),
			agentsSection(),
		],
	};
}
