/*
 * data/web/urls.js - each view's URL
 *
 * Mail is named by Message-ID, which outlives rethreading and a new database.
 */
import { isPresent } from "./dom.js";

/* The path that this project's pages are under: ANNALS_BASE_PATH, then "/p/NAME" unless it is the default one. */
export const base = new URL("..", import.meta.url).pathname.slice(0, -1);
export const [, root, project] = /^(.*?)(?:\/p\/([^/]+))?$/.exec(base);

function encode(text) {
	return encodeURIComponent(text).replaceAll("%40", "@");
}

function encodePath(path) {
	return path.split("/").map(encode).join("/");
}

function withQuery(path, query = {}) {
	const given = Object.entries(query).filter(([, value]) => isPresent(value))
		.flatMap(([name, value]) => [value].flat().map(one => [name, one]));

	return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export const urls = {
	author: id => `${base}/author/${id}`,
	commit: sha => `${base}/commit/${encode(sha)}`,
	commits: (path, query) => withQuery(`${base}/commits/${encodePath(path)}`, query),
	compare: (from, to, series) => withQuery(`${base}/compare`, { from, to, series }),
	feed: (kind, name, query) => withQuery(`${base}/feed/${kind}${name && `/${encodePath(name)}`}`, query),
	file: (path, query) => withQuery(`${base}/file/${encodePath(path)}`, query),
	home: () => `${base}/`,
	mcp: () => `${base}/mcp`,
	message: (id, query) => withQuery(`${base}/message/${encode(id)}`, query),
	patch: (id, query) => withQuery(`${base}/patch/${encode(id)}`, query),
	project: name => name === "default" ? `${root}/` : `${root}/p/${name}/`,
	queue: query => withQuery(`${base}/queue`, query),
	rawMessage: id => `${base}/all/${encode(id)}/raw`,
	release: name => `${base}/releases${name && `/${encodePath(name)}`}`,
	search: (q, query) => withQuery(`${base}/search`, { q, ...query }),
	series: id => `${base}/series/${encode(id)}`,
	thread: (id, query) => withQuery(`${base}/thread/${encode(id)}`, query),
	threadByNumber: id => withQuery(`${base}/thread`, { id }),
	threads: query => withQuery(`${base}/threads`, query),
	tree: (path, query) => withQuery(`${base}/tree/${encodePath(path)}`, query),

	/* The page that is shown, with some parameters changed or, by null, dropped. */
	here: changes => withQuery(location.pathname, {
		...readQuery(),
		...changes,
	}),
};

/* The parameters that have a value. A "+" that was typed into a series' name is no space. */
export function readQuery() {
	const query = Object.fromEntries([...new URLSearchParams(location.search)].filter(([, value]) => value));

	query.rev &&= query.rev.replace(/ ?patch:.*/, series => series.replaceAll(" ", "+"));
	return query;
}

export function isSeries(rev) {
	return /(^|\+)patch:/.test(rev ?? "");
}

/* The revision whose files go with a log's range, or undefined for the default one. */
export function treeRevision(range) {
	return isSeries(range) ? range : range !== "all" && range?.split("..").at(-1) || undefined;
}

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
