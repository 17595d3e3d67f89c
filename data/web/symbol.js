/*
 * data/web/symbol.js - a name's definitions and references, and a file's outline, for the panel
 */
import { h, isPresent } from "./dom.js";
import { colouredLines } from "./syntax.js";
import { urls } from "./urls.js";
import { badge, byline, count, link, listSection, moreButton, note, pending, section } from "./widgets.js";

function code(path, text) {
	return colouredLines(path, [text]);
}

/* The panel is narrower than the comment was, so its paragraphs are filled anew. */
function wordsOf(comment) {
	return comment.replace(/\*\/$/, "").replace(/^[ \t]*(\/\*+|\/\/+|\*+|#+|--)[ \t]*/gm, "").trim()
		.replace(/(?<=.)\n(?=[A-Za-z("])/g, " ");
}

function definitionItem({ path, start_line, kind, signature, comment }, { name, rev }) {
	const [summary, ...more] = wordsOf(comment).split(/\n\n+/);

	/* A long comment would push the references out of sight. */
	return [
		byline(link(urls.file(path, { rev, line: start_line, name }), `${path}:${start_line}`), kind),
		h("pre.definition", code(path, signature)),
		summary !== "" && note(summary),
		more.length > 0 && h("details.note", h("summary", "The rest of its comment"), more.join("\n\n")),
	];
}

function referenceItem({ path, line, text, kind, function: caller, within }, { name, rev }) {
	return h("a.reference", { href: urls.file(path, { rev, line, name }), "data-step": "" },
		h("span.byline", `Line ${line}`, (caller ?? within) && `, in ${caller ?? within}`, kind === "declaration" && [" ", badge(kind)]),
		h("code", code(path, text.trim())));
}

function findReferences(call, { name, path, rev }, more) {
	return call("find_references", { name, path, version: rev, ...more });
}

/* "paths" is what the references were narrowed to, if anything. */
function referencesPage(call, symbol, { references, total, next_offset, complete }, paths) {
	const files = [...new Set(references.map(({ path }) => path))];

	return [
		files.map(file => [
			h("h3", file),
			references.filter(({ path }) => path === file).map(reference => referenceItem(reference, symbol)),
		]),
		!complete && note("Time ran out, so some may be missing."),
		isPresent(next_offset) && moreButton(`Show more of the other ${total - next_offset}`, async () =>
			referencesPage(call, symbol, await findReferences(call, symbol, { paths, offset: next_offset }), paths)),
	];
}

async function referencesSection(call, symbol, paths) {
	const found = await findReferences(call, symbol, { paths });

	return section([count(found.total, "reference"), paths && " in this file"], referencesPage(call, symbol, found, paths));
}

/* The symbol is { name, path, rev }: a name, the file in which it was met, and any revision. */
export async function symbolView(call, symbol) {
	const { name, path, rev } = symbol;
	const { definitions } = await call("find_symbol", { name, path, version: rev });
	const everywhere = () => referencesSection(call, symbol);

	return [
		definitions.length > 0 ? [
			listSection(definitions.length > 1 ? "Definitions" : "Definition", definitions, one => definitionItem(one, symbol)),
			pending(everywhere),
		] : [
			/* Other files' variables of that name have nothing to do with it. */
			note("This revision has no definition of it. It may be local, or come from a library."),
			pending(() => referencesSection(call, symbol, path)),
			moreButton("Look in every file", everywhere),
		],
		note(link(urls.search(name), "Search for it"), " in threads and commits too."),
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
