/*
 * data/web/app.js - from the URL to a view, without reloading the page
 *
 * A view is an async function of { name, query, offset, call }: the rest of the
 * URL's path, its parameters, and a way to call tools that ends when the reader
 * leaves. It returns { redirect }, or { title, content } and perhaps:
 *
 *	wide		to take the window's whole width
 *	shown()		to run once the content is in the document
 */
import { callTool, KeyNeeded, storedKey, storeKey } from "./api.js";
import { fill, h, hasModifier, jumpTo } from "./dom.js";
import { stored } from "./storage.js";
import { base, urls } from "./urls.js";
import { author } from "./views/author.js";
import { commit } from "./views/commit.js";
import { commits } from "./views/commits.js";
import { compare } from "./views/compare.js";
import { file } from "./views/file.js";
import { home } from "./views/home.js";
import { message } from "./views/message.js";
import { patch } from "./views/patch.js";
import { search } from "./views/search.js";
import { series } from "./views/series.js";
import { thread } from "./views/thread.js";
import { threads } from "./views/threads.js";
import { tree } from "./views/tree.js";
import { link, note, problem } from "./widgets.js";

/* query/web/pages.c has the same names. */
const VIEWS = {
	"": home, author, commit, commits, compare, file, message, patch, search, series, thread, threads, tree,
};
/* About as many as a browser's history has. */
const MAX_VISITS = 50;

const savedTheme = stored("localStorage", "annals-theme");
const savedScrolls = stored("sessionStorage", "annals-scrolls");

const main = document.getElementById("main");
const searchBox = document.getElementById("query");

/* The browser would restore these too early, before the view has its data. */
const scrollOfVisit = new Map(JSON.parse(savedScrolls.get()));
let shownVisit, leaving;

function keyPage() {
	const input = h("input", { type: "password", required: "", pattern: "[ -~]+", autocomplete: "off" });

	function onsubmit(event) {
		event.preventDefault();
		storeKey(input.value.trim());
		show();
	}

	return {
		title: "Key needed",
		content: [
			h("h1", `This ${base ? "project" : "server"} needs its key`),
			storedKey() && problem(new Error("that key was refused")),
			h("form.key", { onsubmit }, h("label", "Key ", input), h("button", "Open")),
			note("Its operator has it. It is kept until this tab closes."),
		],
		shown: () => input.focus(),
	};
}

function errorPage(error) {
	return {
		title: "Cannot be shown",
		content: [
			h("h1", "This page cannot be shown"),
			problem(error),
			h("p", h("button", { type: "button", onclick: show }, "Try again"), " or ", link(urls.home(), "go home"), "."),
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
		});
	} catch (error) {
		return error instanceof KeyNeeded ? keyPage() : errorPage(error);
	}
}

function noteScroll() {
	if (shownVisit) {
		scrollOfVisit.delete(shownVisit);
		scrollOfVisit.set(shownVisit, scrollY);
	}
}

/* For a reload, and for coming back from another site. */
function saveScrolls() {
	noteScroll();
	savedScrolls.set(JSON.stringify([...scrollOfVisit].slice(-MAX_VISITS)));
}

async function show() {
	leaving?.abort();
	leaving = new AbortController();

	const { signal } = leaving;
	const query = Object.fromEntries([...new URLSearchParams(location.search)].filter(([, value]) => value));

	noteScroll();
	main.setAttribute("aria-busy", "true");
	searchBox.value = query.q ?? "";

	const page = await runView(query, signal);

	if (signal.aborted)
		return;
	if (page.redirect) {
		history.replaceState(history.state, "", page.redirect);
		return show();
	}
	shownVisit = history.state;
	document.title = `${page.title} · Annals`;
	main.classList.toggle("wide", Boolean(page.wide));
	fill(main, page.content).removeAttribute("aria-busy");
	main.focus({ preventScroll: true });
	scrollTo(0, 0);
	page.shown?.();
	if (scrollOfVisit.has(shownVisit))
		scrollTo(0, scrollOfVisit.get(shownVisit));
}

/* Each entry of the browser's history has a number of its own as its state. */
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
	if (event.defaultPrevented)
		return;
	event.preventDefault();

	const url = new URL(event.target.action);

	url.search = new URLSearchParams([...new FormData(event.target)].filter(([, value]) => value));
	go(url);
}

function focusSearchOnSlash(event) {
	if (event.key === "/" && !hasModifier(event) && !event.target.matches("input")) {
		event.preventDefault();
		searchBox.focus();
		searchBox.select();
	}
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
	const links = await (await fetch("/static/links.json")).json();

	fill(document.getElementById("footer"), links.map(({ url, text }) => h("a", { href: url, rel: "external" }, text)));
}

/* One index.html serves every project, so its own links lack the project's path. */
function prefixHeaderLinks() {
	for (const anchor of document.querySelectorAll("header.top a"))
		anchor.href = base + anchor.getAttribute("href");
	searchBox.form.action = base + searchBox.form.getAttribute("action");
}

prefixHeaderLinks();
document.documentElement.dataset.theme = savedTheme.get() ?? "";
document.getElementById("theme").addEventListener("click", switchTheme);
addEventListener("click", followLink);
addEventListener("submit", submitForm);
addEventListener("keydown", focusSearchOnSlash);
addEventListener("popstate", show);
addEventListener("pagehide", saveScrolls);
history.scrollRestoration = "manual";
history.replaceState(history.state ?? Math.random(), "");
show();
showOperatorLinks();
