/*
 * data/web/symbol.js - a name's definitions and references, and a file's outline, for the panel
 */
import { h, isPresent } from "./dom.js";
import { colouredLines } from "./syntax.js";
import { urls } from "./urls.js";
import { badge, byline, count, link, listSection, moreButton, note, section } from "./widgets.js";

function code(path, text) {
	return colouredLines(path, [text]);
}

/* The panel is narrower than the comment was, so its paragraphs are filled anew. */
function wordsOf(comment) {
	return comment.replace(/\*\/$/, "").replace(/^[ \t]*(\/\*+|\/\/+|\*+|#+|--)[ \t]*/gm, "").trim()
		.replace(/(?<=.)\n(?=[A-Za-z("])/g, " ");
}

function definitionItem({ path, start_line, kind, signature, comment }, { name, rev }) {
	return [
		byline(link(urls.file(path, { rev, line: start_line, name }), `${path}:${start_line}`), kind),
		h("pre.definition", code(path, signature)),
		comment !== "" && note(wordsOf(comment)),
	];
}

function referenceItem({ path, line, text, kind, function: caller, within }, { name, rev }) {
	return h("a.reference", { href: urls.file(path, { rev, line, name }), "data-step": "" },
		h("span.byline", `Line ${line}`, (caller ?? within) && `, in ${caller ?? within}`, kind !== "call" && [" ", badge(kind)]),
		h("code", code(path, text.trim())));
}

function referencesPage(call, symbol, found) {
	const { name, path, rev } = symbol, { references, next_offset } = found;
	const paths = [...new Set(references.map(reference => reference.path))];

	return [
		paths.map(file => [
			h("h3", file),
			references.filter(reference => reference.path === file).map(reference => referenceItem(reference, symbol)),
		]),
		isPresent(next_offset) && moreButton(`Show more of the other ${found.total - next_offset}`, async () =>
			referencesPage(call, symbol, await call("find_references", { name, path, version: rev, offset: next_offset }))),
	];
}

/* The symbol is { name, path, rev }: a name, the file in which it was met, and any revision. */
export async function symbolView(call, symbol) {
	const args = { name: symbol.name, path: symbol.path, version: symbol.rev };
	const [{ definitions }, found] = await Promise.all([call("find_symbol", args), call("find_references", args)]);

	return [
		listSection(definitions.length > 1 ? "Definitions" : "Definition", definitions,
			definition => definitionItem(definition, symbol)) ||
			note("This revision has no definition of it. It may be local, or come from a library."),
		section(count(found.total, "reference"), referencesPage(call, symbol, found),
			!found.complete && note("Time ran out, so some may be missing.")),
		note(link(urls.search(symbol.name), "Search for it"), " in threads and commits too."),
	];
}

/* The file is { path, version }, and entryLink(line, ...children) makes a link to one of its lines. */
export async function outlineView(call, file, entryLink) {
	const { outline } = await call("read_file", { ...file, outline: true });

	if (outline.length === 0)
		return note("No definitions were found in this file.");
	return h("ul.entries.definitions", outline.map(({ name, scope, kind, start_line }) =>
		h("li", entryLink(start_line, h("code", scope && `${scope}.`, name)), h("span", `${kind} · ${start_line}`))));
}
