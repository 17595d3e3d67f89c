/*
 * data/web/urls.js - each view's URL
 *
 * Mail is named by Message-ID, which outlives rethreading and a new database.
 */
import { isPresent } from "./dom.js";

function encode(text) {
	return encodeURIComponent(text).replaceAll("%40", "@");
}

function encodePath(path) {
	return path.split("/").map(encode).join("/");
}

function withQuery(path, query = {}) {
	const given = Object.entries(query).filter(([, value]) => isPresent(value));

	return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export const urls = {
	author: id => `/author/${id}`,
	commit: sha => `/commit/${encode(sha)}`,
	commits: (path, query) => withQuery(`/commits/${encodePath(path)}`, query),
	compare: (from, to, series) => withQuery("/compare", { from, to, series }),
	file: (path, query) => withQuery(`/file/${encodePath(path)}`, query),
	message: (id, query) => withQuery(`/message/${encode(id)}`, query),
	patch: (id, query) => withQuery(`/patch/${encode(id)}`, query),
	search: (q, query) => withQuery("/search", { q, ...query }),
	series: id => `/series/${encode(id)}`,
	thread: (id, query) => withQuery(`/thread/${encode(id)}`, query),
	threadByNumber: id => withQuery("/thread", { id }),
	threads: query => withQuery("/threads", query),
	tree: (path, query) => withQuery(`/tree/${encodePath(path)}`, query),

	/* The page that is shown, with some parameters changed or, by null, dropped. */
	here: changes => withQuery(location.pathname, {
		...Object.fromEntries(new URLSearchParams(location.search)),
		...changes,
	}),
};

/* "12" or "12-20", as in ?line=. */
export function formatLines({ start, end }) {
	return start === end ? `${start}` : `${start}-${end}`;
}

export function parseLines(text) {
	const match = /^([1-9]\d*)(?:-([1-9]\d*))?$/.exec(text);

	return match && linesBetween(Number(match[1]), Number(match[2] ?? match[1]));
}

export function linesBetween(one, other) {
	return { start: Math.min(one, other), end: Math.max(one, other) };
}
