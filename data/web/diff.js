/*
 * data/web/diff.js - a diff, which arrives in pages
 *
 * A file is { path, oldPath, element, lines }. A line is what diffParser() says
 * of it, with its "text", its "file", its "hunk" and the "rows" that show it.
 * In a diff of diffs, it also has an "innerSign".
 * Lines are drawn in blocks, which get their colours when the reader is near.
 */
import { markChangedWords } from "./changed-words.js";
import { diffParser, linesOf } from "./diff-parser.js";
import { append, fill, h, isPresent } from "./dom.js";
import { whenNear } from "./lazy.js";
import { tokenLines, tokenNode } from "./syntax.js";
import { moreButton } from "./widgets.js";

/* A block ends at the next unchanged line, so that a change stays whole unless it is huge. */
const BLOCK_LINES = 80;
const MAX_BLOCK_LINES = 400;
const CODE = ["kept", "added", "removed", "altered"];

const lineOfRow = new WeakMap();

export function lineAt(element) {
	return lineOfRow.get(element.closest(".row"));
}

export function isCode(line) {
	return CODE.includes(line.kind);
}

/* Each is { line }, or a change: { removed, added }. */
function stretchesOf(lines) {
	const stretches = [];

	for (const line of lines) {
		const last = stretches.at(-1);

		if (line.kind !== "removed" && line.kind !== "added")
			stretches.push({ line });
		else if (last?.added && (line.kind === "added" || last.added.length === 0))
			last[line.kind].push(line);
		else
			stretches.push({ removed: [], added: [], [line.kind]: [line] });
	}
	return stretches;
}

function codeNodes({ tokens, changes = [], kind }) {
	let at = 0;

	return tokens.map(token => {
		const from = at, to = at += token.text.length, pieces = [];
		let done = from;

		for (const { start, end } of changes.filter(change => change.start < to && change.end > from))
			pieces.push(token.text.slice(done - from, Math.max(start - from, 0)),
				h(kind === "added" ? "ins" : "del", token.text.slice(Math.max(start - from, 0), (done = end) - from)));
		return tokenNode(token, [pieces, token.text.slice(done - from)]);
	});
}

function colour({ lines }) {
	for (const other of ["added", "removed"]) {
		const side = lines.filter(line => isCode(line) && line.kind !== other);
		const tokens = tokenLines(lines[0].file.path, side.map(line => line.text.slice(1)));

		side.forEach((line, i) => line.tokens = tokens[i]);
	}
	for (const { removed, added } of stretchesOf(lines))
		if (removed)
			markChangedWords(removed, added);
	for (const line of lines.filter(isCode))
		for (const row of line.rows)
			fill(row.lastChild, codeNodes(line));
}

function linkTo(urlOf, path, line, attributes) {
	const href = urlOf?.(path, line);

	return href ? h("a", { href, ...attributes }, line ?? path) : line ?? path;
}

/* "sides" names the numbers to show. */
function rowOf(line, sides, { urlOf }) {
	const { kind, text, path, after } = line;
	const row = h(`div.row.${kind}${line.notes ? ".noted" : ""}${line.isChosen ? ".chosen" : ""}`,
		sides.map(side => h("span.number",
			side === "after" && after ? linkTo(urlOf, path, after, { tabindex: -1 }) : line[side])),
		h("span.sign", isCode(line) && text.charAt(0), line.innerSign),
		h("code", line.tokens ? codeNodes(line) : text.slice(isCode(line) ? 1 : 0)));

	lineOfRow.set(row, line);
	line.rows.push(row);
	return row;
}

function sideBySide(lines, options) {
	const half = (line, side) => line ? rowOf(line, [side], options) : h("div.row.empty");
	const pair = (old, now) =>
		[h("div.pair", half(old, "before"), half(now, "after")), old?.notes, now !== old && now?.notes];

	return stretchesOf(lines).map(({ line, removed, added }) => {
		if (line)
			return line.kind === "kept" ? pair(line, line) : [rowOf(line, ["before"], options), line.notes];
		return Array.from({ length: Math.max(removed.length, added.length) }, (_, i) => pair(removed[i], added[i]));
	});
}

function draw({ element, lines }, options) {
	for (const line of lines)
		line.rows = [];
	element.style.setProperty("--lines", lines.length);
	fill(element, options.isSplit ? sideBySide(lines, options)
		: lines.map(line => [rowOf(line, ["before", "after"], options), line.notes]));
}

/* The element directly under a line, for what is said of it. */
export function notesUnder(line) {
	if (!line.notes) {
		const [row] = line.rows;

		(row.closest(".pair") ?? row).after(line.notes = h("div.notes"));
		line.rows.forEach(shown => shown.classList.add("noted"));
	}
	return line.notes;
}

/*
 * All options may be left out:
 *
 *	urlOf(path, line)	where a file, or a line of its new side, leads
 *	paths			the repository's names of the files, where the diff has longer ones
 *	isSplit			to begin side by side
 *	onFile(file)		is called as each file begins
 */
class DiffView {
	element = h("div.diff");
	files = [];
	/* Those of the diff's text, the first at 0. */
	lines = [];
	#blocks = [];
	#parse = diffParser();
	#options;

	constructor(options = {}) {
		this.#options = options;
	}

	#addFile(name) {
		const { urlOf, onFile, paths = [] } = this.#options;
		const path = paths.includes(name) ? name : paths.find(known => name?.endsWith(`/${known}`)) ?? name;
		const element = h("div.diff-file", { "data-step": path && "" }, path && h("header", h("h3", linkTo(urlOf, path))));

		this.files.push({ path, element, lines: [] });
		this.element.append(element);
		onFile?.(this.files.at(-1));
	}

	/* Returns an element that shows the lines. */
	block(lines) {
		const block = { element: h("div.diff-block"), lines };

		draw(block, this.#options);
		if (this.#blocks.push(block) <= 3)
			colour(block);
		else
			whenNear(block.element, () => colour(block));
		return block.element;
	}

	add(text) {
		let waiting = [];
		const flush = () => {
			append(waiting[0]?.file.element, waiting.length > 0 && this.block(waiting));
			waiting = [];
		};

		for (const raw of linesOf(text)) {
			const line = { ...this.#parse(raw), text: raw, rows: [] };

			if (line.kind === "file" || line.kind === "hunk" ||
			    waiting.length >= (line.kind === "kept" ? BLOCK_LINES : MAX_BLOCK_LINES))
				flush();
			if (line.kind === "file" || this.files.length === 0)
				this.#addFile(line.path);

			const file = line.file = this.files.at(-1);

			this.lines.push(line);
			if (line.kind === "file" || line.kind === "header")
				continue;
			line.hunk = line.kind === "hunk" ? line : file.lines.at(-1)?.hunk;
			file.oldPath ??= line.oldPath;
			file.lines.push(line);
			if (line.kind === "hunk")
				file.element.append(line.rows[0] = h("div.row.hunk", h("code", raw)));
			else
				waiting.push(line);
		}
		flush();
	}

	setSplit(isSplit) {
		this.#options.isSplit = isSplit;
		for (const block of this.#blocks)
			draw(block, this.#options);
	}
}

export function diffView(options) {
	return new DiffView(options);
}

/* Adds the page's "field" to the view, and offers the next page, from load(offset). */
export function addPage(view, page, field, load) {
	view.add(page[field], page);
	return isPresent(page.next_offset) && moreButton("Show more of the diff",
		async () => addPage(view, await load(page.next_offset), field, load));
}
