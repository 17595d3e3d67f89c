/*
 * data/web/views/search.js - the one search box
 *
 * What names a commit, a message or a file goes straight there. Anything else
 * gets the first results of several kinds, and a tab for the rest of each.
 */
import { orNull, ToolError } from "../api.js";
import { h, isPresent } from "../dom.js";
import { shaLink, subjectOf, threadItem, titleLink } from "../items.js";
import { isFile } from "../place.js";
import { urls } from "../urls.js";
import {
	byline, count, day, feedLink, joined, link, messageOf, note, pager, problem, rows, section, tabs,
} from "../widgets.js";
import { logItem } from "./commits.js";

const PAGE_SIZE = 30;
const GLANCE_SIZE = 5;
const MAX_SLASHES_IN_ID = 5;
/* A path that names its own revision. */
const TREE_PATH = /^\/(branch|tag|commit)\/[^/]+\/./;

function escapeRegex(text) {
	return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

function escapeGlob(text) {
	return text.replace(/[\\*?[\]{}]/g, "\\$&");
}

/* As in ripgrep's smart case, only a capital letter makes case count. */
function parseQuery(text) {
	/* A comment or a folder's path has slashes at its ends too. */
	const regex = /^\/[*/]|^(\/[\w.-]+){2,}\/$/.test(text) ? undefined : /^\/(.+)\/$/.exec(text)?.[1];
	const query = regex ?? text.replace(/^"([^"]+)"$/, "$1");

	return {
		text,
		pattern: { query, match: regex ? "regex" : "text", case_sensitive: query !== query.toLowerCase() },
		regex: regex ?? escapeRegex(query),
	};
}

/* A caller's own regular expression is never run here: its dialect is another. */
function highlighted(text, words) {
	if (!words.length)
		return text;
	return text.split(new RegExp(`(${words.map(escapeRegex).join("|")})`, "i"))
		.map((piece, i) => i % 2 ? h("mark", piece) : piece);
}

function matchedLine(text, { pattern }) {
	return h("code", highlighted(text, pattern.match === "text" ? [pattern.query] : []));
}

function suggestions({ spellings = [], names = [] } = {}) {
	const similar = [...new Set([...spellings, ...names].map(({ name }) => name))].map(name => link(urls.search(name), name));

	return similar.length > 0 && note("Similar names: ", joined(similar, ", "));
}

async function findCode(call, query, range) {
	const found = await call("search", { ...query.pattern, ...range });
	const paths = [...new Set(found.lines.map(line => line.path))];

	return {
		...found,
		total: `${count(found.total_lines, "line")} in ${count(found.total_files, "file")}`,
		incomplete: !found.complete,
		advice: suggestions(found.similar),
		list: rows(paths, path => [
			titleLink(urls.file(path), path),
			found.lines.filter(line => line.path === path).map(({ line, text }) =>
				h("a.hit", { href: urls.file(path, { line }) }, h("span.number", line), matchedLine(text.trim(), query))),
		]),
	};
}

async function findPastCode(call, query, range) {
	const found = await call("search", { ...query.pattern, history: "all", ...range });

	return {
		...found,
		total: count(found.total_lines, "line"),
		incomplete: !found.complete,
		list: rows(found.history, ({ path, line, text, added, removed, releases }) => [
			h("a.hit", { href: urls.file(path, { rev: added.sha, line }) }, matchedLine(text.trim(), query)),
			byline(path, ["added ", day(added.date), " by ", shaLink(added.sha)],
				removed?.length > 0 && ["removed ", day(removed[0].date), " by ", shaLink(removed[0].sha)],
				releases && (releases.count > 1 ? `in ${releases.first} to ${releases.last}` : `in ${releases.first}`)),
		]),
	};
}

async function findFiles(call, query, range) {
	const found = await call("list_files", { glob: `**/*${escapeGlob(query.text)}*`, ...range });

	return {
		...found,
		total: count(found.total, "file"),
		list: rows(found.entries, ({ path }) => link(urls.file(path), highlighted(path, [query.text]))),
	};
}

async function findCommits(call, query, range) {
	const found = await call("search_commits", { message: query.regex, ...range });

	return { ...found, list: rows(found.commits, logItem), feed: urls.feed("commits", "", { message: query.regex }) };
}

async function findThreads(call, query, range) {
	/* To the tool a dash means "without", but a lone -EINVAL or --force is what is wanted. */
	const args = { query: query.text.replace(/^-+(?=\S+$)/, "") };
	const found = await call("search_threads", { ...args, ...range });
	const words = query.text.match(/[\p{L}\p{N}_]{3,}/gu) ?? [];

	return {
		...found,
		feed: urls.feed("search", "", args),
		list: rows(found.threads, thread => [
			threadItem(thread),
			thread.matches.slice(0, 2).map(match => h("a.passage", { href: urls.thread(match.message_id) },
				h("strong", match.author), " ", highlighted(match.passage, words))),
		]),
	};
}

async function findPatches(call, query, range) {
	const found = await call("search_patches", { ...query.pattern, line_limit: 3, ...range });

	return {
		...found,
		list: rows(found.threads, thread => [
			titleLink(urls.thread(thread.latest.message_id), subjectOf(thread)),
			byline(thread.latest.author, day(thread.latest.date),
				thread.landed?.length > 0 && ["landed as ", shaLink(thread.landed[0].sha)]),
			thread.lines.map(line => h("a.hit", { href: urls.patch(line.message_id, { file: line.filename }) },
				h("span.number", line.sign), matchedLine(line.text.trim(), query))),
		]),
	};
}

function personItem(person) {
	return [
		titleLink(urls.author(person.author_id), person.name),
		byline(count(person.messages, "message"), ["last on ", day(person.last_seen)]),
	];
}

async function findPeople(call, query, range) {
	const found = await call("search_authors", { query: query.text, ...range });

	return { ...found, list: rows(found.authors, personItem) };
}

/* Each finder adds "list" to its tool's result, and perhaps "total", "advice" and "feed". */
const KINDS = new Map([
	["files", { title: "Files", find: findFiles, atAGlance: true }],
	["code", { title: "Code", find: findCode, atAGlance: true }],
	["threads", { title: "Threads", find: findThreads, atAGlance: true }],
	["commits", { title: "Commits", find: findCommits, atAGlance: true }],
	["history", { title: "Past code", find: findPastCode }],
	["patches", { title: "Patches", find: findPatches }],
	["people", { title: "People", find: findPeople }],
]);

function results(found) {
	return [found.list, found.incomplete && note("Time ran out, so some may be missing.")];
}

/* A line for each reason. A tool's refusal is no alarm while other kinds have results. */
function failures(kinds, outcomes) {
	const byMessage = new Map();

	for (const [i, { reason }] of outcomes.entries()) {
		if (!reason)
			continue;

		/* Without the argument's name, which differs from tool to tool. */
		const message = messageOf({ message: reason.message.replace(/^\w+: /, "") });

		byMessage.set(message, { reason, titles: [...byMessage.get(message)?.titles ?? [], kinds[i][1].title] });
	}
	return [...byMessage].map(([message, { reason, titles }]) => reason instanceof ToolError
		? note(`Not searched: ${titles.join(", ").toLowerCase()}. ${message}`) : problem(reason));
}

/* A branch or a tag may as well be a word in the code, so it is only offered. */
async function revisionNote(call, rev) {
	const top = !/\s/.test(rev) && await call("list_files", { version: rev, limit: 1 }).catch(() => null);

	return top && note(h("code", rev), " is a revision: ", joined([
		link(urls.tree("", { rev }), "Files"), link(urls.commit(top.sha), "Commit"),
		link(urls.commits("", { rev }), "History"),
	], " · "));
}

/* The tool also finds names that are only like the text. */
async function peopleNote(call, text) {
	const wordsOf = name => name.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().split(/[\s,.]+/).filter(Boolean);
	const found = /^[\p{L}\p{M} ,.'-]+$/u.test(text) &&
		await call("search_authors", { query: text, limit: GLANCE_SIZE }).catch(() => null);
	const people = found && found.authors.filter(person =>
		[person.name, ...person.other_names].some(name => wordsOf(text).every(word => wordsOf(name).includes(word))));

	return people?.length > 0 && section("People", rows(people, personItem));
}

/* One kind may fail alone, as code does where only mail is loaded. */
async function glance(call, query) {
	const kinds = [...KINDS].filter(([, kind]) => kind.atAGlance);
	const revision = revisionNote(call, query.text), people = peopleNote(call, query.text);
	const outcomes = await Promise.allSettled(kinds.map(([, { find }]) => find(call, query, { limit: GLANCE_SIZE })));

	if (outcomes.every(({ reason }) => reason))
		throw outcomes[0].reason;
	return [
		await revision,
		await people,
		failures(kinds, outcomes),
		outcomes.every(({ value }) => !value?.list) &&
			note("No file, line, thread or commit matches. Past code or patches may."),
		outcomes.map(({ value }) => value?.advice),
		outcomes.map(({ value: found }, i) => {
			const [name, { title }] = kinds[i];

			return found?.list && section(title, results(found), isPresent(found.next_offset) &&
				byline(link(urls.here({ in: name }), found.total ? `All ${found.total} →` : "More →")));
		}),
	];
}

async function oneKind(call, query, kind, offset) {
	const found = await kind.find(call, query, { limit: PAGE_SIZE, offset });

	return [
		found.list ? found.total && byline(found.total) : note("Nothing matches."),
		found.feed && byline(feedLink(found.feed)), found.advice, results(found), pager(found, PAGE_SIZE),
	];
}

async function namedCommit(call, text) {
	const commit = /^[0-9a-f]{7,40}$/i.test(text) && await orNull(call("get_commit", { commit: text, diff: false }));

	return commit && urls.commit(commit.sha);
}

function decoded(text) {
	try {
		return decodeURIComponent(text);
	} catch {
		return text;
	}
}

/*
 * The Message-IDs that the text may name: alone, in a header or a trailer, or in
 * an archive's URL. There nothing says where an id with slashes begins.
 */
function messageIdsIn(text) {
	const pasted = text.replace(/^(message-id|in-reply-to|link|closes|discussion|archived-at): */i, "").replace(/^<(.*)>$/, "$1");
	const path = /^(?:https?:\/\/[^/]+|[\w-]+(?:\.[\w-]+)+)\/([^?#]+)/.exec(pasted)?.[1];
	const steps = path?.split("/").map(decoded) ?? [], last = steps.findIndex(step => step.includes("@"));
	const inUrl = steps.slice(0, last + 1).map((_, i) => steps.slice(last - i, last + 1).join("/"))
		.slice(0, MAX_SLASHES_IN_ID + 1);

	if (/\s/.test(pasted) || /^\/.*\/$/.test(pasted))
		return [];
	return [...new Set([...inUrl, pasted, decoded(pasted)])].filter(id => /.@./.test(id) || /^message-id:/i.test(text));
}

async function namedMessage(call, ids) {
	for (const message_id of ids) {
		const mail = await orNull(call("get_message", { message_id, limit: 1 }));

		if (mail)
			return urls.thread(mail.message_id);
	}
	return null;
}

function missingMessage(text, id) {
	return {
		title: "Not stored",
		content: [
			h("h1", "This message is not stored"),
			h("p.problem", { role: "alert" }, "No message here has the id ", h("code", id), "."),
			note("It may be on a list that is not loaded, or newer than the last sync. ",
				link(urls.search(id, { in: "commits" }), "Commits"), " or ",
				link(urls.search(text, { in: "code" }), "code"), " may name it."),
		],
	};
}

/* The file or folder of that path, or else the one file whose path ends so. */
async function placeUrl(call, path, rev, line) {
	const exact = !/[*?[{]/.test(path) && await orNull(call("list_files", { path, version: rev, limit: 1 }));

	if (exact) {
		const tree = TREE_PATH.exec(path)?.[1];
		const query = { rev: tree ? (tree === "commit" ? exact.sha : exact.ref) : rev };

		return isFile(exact) ? urls.file(exact.path, { ...query, line }) : urls.tree(exact.path, query);
	}

	const endings = await orNull(call("list_files", { glob: `**/${escapeGlob(path)}`, version: rev, limit: 1 }));

	return endings?.total === 1 && urls.file(endings.entries[0].path, { rev, line });
}

/* [REVISION:]PATH[:LINES], and perhaps a compiler's column. A bare word is more likely a name in the code. */
async function namedPath(call, text) {
	const [, place, line] = /^(.+?)(?::(\d+(?:-\d+)?)(?::\d+)?:?)?$/s.exec(text);
	const [, rev, path] = /^(\S+):([^\s:/][^:]*)$/.exec(place) ?? [];
	const isPathLike = line || TREE_PATH.test(place) || (/[./]/.test(place) && !/^\/|\s/.test(place));

	return (isPathLike && await placeUrl(call, place, null, line)) || (rev && placeUrl(call, path, rev, line));
}

export async function search({ call, query: parameters, offset }) {
	const text = parameters.q?.trim(), kind = KINDS.get(parameters.in);

	if (!text)
		return { redirect: urls.home() };

	const ids = kind ? [] : messageIdsIn(text);
	const redirect = !kind &&
		(await namedCommit(call, text) || await namedMessage(call, ids) || await namedPath(call, text));

	if (redirect)
		return { redirect };
	/* Without a domain it is more likely a revision, as master@2024-06-01 is. */
	if (/@[^@]*\.[a-z]/i.test(ids[0]) || (ids.length > 0 && /^message-id:|^</i.test(text)))
		return missingMessage(text, ids[0]);

	const query = parseQuery(text);

	return {
		title: text,
		content: [
			h("h1", `Search for ${text}`),
			tabs("Where to search", "in", kind && parameters.in,
				[[undefined, "Overview"], ...[...KINDS].map(([name, { title }]) => [name, title])]),
			await (kind ? oneKind(call, query, kind, offset) : glance(call, query)),
		],
	};
}
