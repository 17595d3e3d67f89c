/*
 * data/web/app.js - from the URL to a view, without reloading the page
 *
 * A view is an async function of { name, query, offset, call, retry }: the rest
 * of the URL's path, its parameters, a way to call tools, and one to run the view
 * again. It returns { redirect }, or { title, content } and perhaps:
 *
 *	wide		to take the window's whole width
 *	failed		so that Back runs the view again
 *	shown()		to run once the content is in the document
 */
import { callTool, KeyNeeded, shareKeyBetweenTabs, storedKey, storeKey } from "./api.js";
import { fill, h, hasModifier, jumpTo } from "./dom.js";
import { handleKey, showHelp } from "./keys.js";
import { showProjectSwitch } from "./projects.js";
import { stored } from "./storage.js";
import { base, project, readQuery, treeRevision, urls } from "./urls.js";
import { author } from "./views/author.js";
import { commit } from "./views/commit.js";
import { commits } from "./views/commits.js";
import { compare } from "./views/compare.js";
import { file } from "./views/file.js";
import { home } from "./views/home.js";
import { message } from "./views/message.js";
import { queue } from "./views/queue.js";
import { releases } from "./views/releases.js";
import { search } from "./views/search.js";
import { series } from "./views/series.js";
import { thread } from "./views/thread.js";
import { threads } from "./views/threads.js";
import { tree } from "./views/tree.js";
import { keepPage, keptPage, restoreScroll, saveScroll } from "./visits.js";
import { link, note, problem, retryButton } from "./widgets.js";

/* query/web/pages.c has the same names. */
const VIEWS = {
	"": home, author, commit, commits, compare, file, message, patch: series, queue, releases, search, series, thread,
	threads, tree,
};

const savedTheme = stored("localStorage", "annals-theme");

const main = document.getElementById("main");
const searchBox = document.getElementById("query");

/* The visit and the page that "main" shows, and a way to abandon the one that is loading. */
let shown, loading;

function useKey(key) {
	storeKey(key);
	retry();
	showProjectSwitch(document.getElementById("projects"));
}

function keyPage() {
	const input = h("input", { type: "password", required: "", pattern: "[ -~]+", autocomplete: "off" });

	function onsubmit(event) {
		event.preventDefault();
		useKey(input.value.trim());
	}

	return {
		title: "Key needed",
		failed: true,
		content: [
			h("h1", `This ${project ? "project" : "server"} needs its key`),
			storedKey() && problem(new Error("that key was refused")),
			h("form.key", { onsubmit }, h("label", "Key ", input), h("button", "Open")),
			note("Its operator has it. It is kept until you close the last of these tabs."),
		],
		shown: () => input.focus(),
	};
}

function errorPage(error) {
	return {
		title: "Cannot be shown",
		failed: true,
		content: [
			h("h1", "This page cannot be shown"),
			problem(error),
			h("p", retryButton(retry), " or ", link(urls.home(), "go home"), "."),
		],
	};
}

async function runView(query, signal) {
	const [, view = "", ...rest] = location.pathname.slice(base.length).split("/");

	try {
		return await VIEWS[decodeURIComponent(view)]({
			name: decodeURIComponent(rest.join("/")),
			query,
			offset: /^\d+$/.test(query.offset) ? Number(query.offset) : null,
			call: (tool, args = {}) => callTool(tool, args, signal),
			retry,
		});
	} catch (error) {
		return error instanceof KeyNeeded ? keyPage() : errorPage(error);
	}
}

function leave() {
	loading?.abort();
	if (shown) {
		saveScroll(shown.visit);
		if (!shown.page.failed)
			keepPage(shown.visit, shown.page, main);
	}
	shown = null;
}

function updateHeader({ q = "", rev }) {
	searchBox.value = q;
	document.getElementById("files").href = urls.tree("", { rev: treeRevision(rev) });
	document.getElementById("commits").href = urls.commits("", { rev });
}

async function show() {
	leave();
	loading = new AbortController();

	const { signal } = loading, query = readQuery();

	main.setAttribute("aria-busy", "true");
	updateHeader(query);

	const page = keptPage(history.state) ?? await runView(query, signal);

	if (signal.aborted)
		return;
	if (page.redirect) {
		history.replaceState(history.state, "", page.redirect);
		return show();
	}
	/* From here on its calls are left to finish, since Back may return to it. */
	loading = null;
	shown = { visit: history.state, page };
	document.title = `${page.title} · Annals`;
	main.classList.toggle("wide", Boolean(page.wide));
	fill(main, page.content).removeAttribute("aria-busy");
	main.focus({ preventScroll: true });
	scrollTo(0, 0);
	page.shown?.();
	if (!page.isKept)
		restoreScroll(shown.visit);
}

function retry() {
	go(location.href);
}

/* The state names the visit: see visits.js. */
function go(url) {
	history[String(url) === location.href ? "replaceState" : "pushState"](Math.random(), "", url);
	show();
}

function followLink(event) {
	const anchor = event.target.closest("a[href]");

	/* A link with "rel" came from outside the views, wherever it points. */
	if (!anchor || anchor.rel || event.defaultPrevented || hasModifier(event) || event.shiftKey)
		return;
	event.preventDefault();
	if (anchor.hash)
		jumpTo(document.getElementById(anchor.hash.slice(1)));
	else
		go(anchor.href);
}

function submitForm(event) {
	if (event.defaultPrevented || event.target.method === "dialog")
		return;
	event.preventDefault();

	const url = new URL(event.target.action);

	url.search = new URLSearchParams([...new FormData(event.target)].filter(([, value]) => value));
	go(url);
}

/* Choosing the system's own theme goes back to following the system. */
function switchTheme() {
	const { dataset } = document.documentElement;
	const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
	const chosen = (dataset.theme || system) === "dark" ? "light" : "dark";

	dataset.theme = chosen === system ? "" : chosen;
	savedTheme.set(dataset.theme);
}

async function showOperatorLinks() {
	const links = await (await fetch(`${base}/static/links.json`)).json();

	fill(document.getElementById("footer"), links.map(({ url, text }) => h("a", { href: url, rel: "external" }, text)));
}

document.documentElement.dataset.theme = savedTheme.get() ?? "";
document.getElementById("theme").addEventListener("click", switchTheme);
document.getElementById("keys").addEventListener("click", showHelp);
addEventListener("click", followLink);
addEventListener("submit", submitForm);
addEventListener("keydown", handleKey);
addEventListener("popstate", show);
addEventListener("pagehide", () => shown && saveScroll(shown.visit));
history.replaceState(history.state ?? Math.random(), "");
shareKeyBetweenTabs(useKey);
show().then(() => showProjectSwitch(document.getElementById("projects")));
showOperatorLinks();
