/*
 * data/web/listing.js - a file's lines, beside their blame
 *
 * A long file opens as fast as a short one, because only the lines around the
 * first screen are waited for. The others follow in blocks, which the browser
 * lays out only near the window. All of them end up in the document, so the
 * browser's own search finds them.
 */
import { append, h, topOfSight } from "./dom.js";
import { subjectOf } from "./items.js";
import { colouredLines, tabWidthOf } from "./syntax.js";
import { urls } from "./urls.js";
import { badge, day, pending } from "./widgets.js";

/* A browser lays out so many within one frame. */
const BLOCK_LINES = 32;
/* So many are coloured at once, and waited for on either side of a chosen line. */
const BATCH_LINES = 4 * BLOCK_LINES;
/* How far to look for the start of a comment or a string that a batch begins in. */
const MAX_CONTEXT = 200;

/* The lines to wait for, so that one of them can be shown in the middle of the window. */
export function linesAround(line, first, last) {
	return { start: Math.max(line - BATCH_LINES, first), end: Math.min(line + BATCH_LINES - 1, last) };
}

function blameLabel({ commit: id, patch }, commits) {
	const commit = commits[id];

	if (patch)
		return h("a.blame", { href: urls.patch(patch.message_id, { file: patch.filename }), tabindex: -1 },
			badge(`Patch ${patch.part}`, "warm"), " ", h("span.subject", patch.author));
	if (!commit)
		return null;
	return h("a.blame", {
		href: urls.commit(commit.sha), tabindex: -1,
		title: `${commit.subject}\nBy ${commit.author}, committed ${commit.date}`,
	}, day(commit.date), " ", h("span.subject", subjectOf(commit)));
}

function haveOneWriter(line, other) {
	return line.commit === other?.commit && JSON.stringify(line.patch) === JSON.stringify(other.patch);
}

/* Cuts a list before each item that passes the test. */
function cut(items, startsPart) {
	const starts = items.flatMap((item, i) => i === 0 || startsPart(item, i) ? i : []);

	return starts.map((start, i) => items.slice(start, starts[i + 1]));
}

/* "known" has those lines of the file that have come, by number. */
function colouredBatch(path, known, start, end) {
	const beginsAnew = n => !(known[n] && known[n - 1]) || (known[n - 1].text === "" && /^(\S|\s*def )/.test(known[n].text));
	let from = start, to = end + 1;

	while (start - from < MAX_CONTEXT && !beginsAnew(from))
		from--;
	while (to - end < MAX_CONTEXT && !beginsAnew(to))
		to++;
	return colouredLines(path, known.slice(from, to).map(({ text }) => text)).slice(start - from);
}

function withHeight(element, lines) {
	element.style.setProperty("--lines", lines);
	return element;
}

/*
 * "blame" is the first result, and load(start, end) gives the others, so that
 * the listing runs from line "first" to line "last".
 */
export class Listing {
	element = h("div.listing", {
		tabindex: 0, role: "group", "aria-label": "The file. Arrows choose lines, and Enter explains them.",
	});
	/* The element of each line that has been drawn, by number. */
	rows = new Map();
	#known = [];
	#chosen = null;

	constructor(blame, first, last, load) {
		Object.assign(this, { blame, first, last, load });
		this.element.style.setProperty("--tab", tabWidthOf(blame.lines.map(({ text }) => text)));
		append(this.element, this.#batchesOf(blame).map(batch => this.#blocksOf(batch, blame.commits)));
	}

	#batchesOf({ lines }) {
		for (const line of lines)
			this.#known[line.line] = line;
		return cut(lines, (_, i) => i % BATCH_LINES === 0);
	}

	#row(line, code) {
		const isChosen = line >= this.#chosen?.start && line <= this.#chosen?.end;

		this.rows.set(line, h(isChosen ? "div.line.chosen" : "div.line", { "data-line": line }, h("code", code)));
		return this.rows.get(line);
	}

	/* Neighbouring lines of one commit or patch are a run, and share its label. */
	#blocksOf(batch, commits) {
		const start = batch[0].line, code = colouredBatch(this.blame.path, this.#known, start, batch.at(-1).line);
		const startsRun = line => !haveOneWriter(line, this.#known[line.line - 1]);
		const run = lines => h(startsRun(lines[0]) ? "div.run" : "div.run.continued",
			startsRun(lines[0]) && blameLabel(lines[0], commits),
			lines.map(({ line }) => this.#row(line, code[line - start])));

		return cut(batch, (_, i) => i % BLOCK_LINES === 0).map(lines =>
			withHeight(h("div.runs", cut(lines, startsRun).map(run)), lines.length));
	}

	/* It keeps room for lines until they have come. A second try goes on where the first failed. */
	#gap(start, end) {
		const room = withHeight(h("div.gap"), end - start + 1);

		return append(room, pending(async () => {
			while (start <= end) {
				const more = await this.load(start, end);

				for (const batch of this.#batchesOf(more)) {
					start += batch.length;
					withHeight(room, end - start + 1).before(...this.#blocksOf(batch, more.commits));
					await new Promise(resolve => setTimeout(resolve));
				}
			}
			room.remove();
		}));
	}

	/* Call it once the element is in the document, before scrolling to a line. */
	loadTheRest() {
		const { blame: { start_line, end_line }, first, last } = this;

		if (start_line > first)
			this.element.prepend(this.#gap(first, start_line - 1));
		if (end_line < last)
			this.element.append(this.#gap(end_line + 1, last));
	}

	mark(lines) {
		this.#chosen = lines;
		for (const old of this.element.querySelectorAll(".chosen"))
			old.classList.remove("chosen");
		for (let line = lines?.start; line <= Math.min(lines?.end, this.last); line++)
			this.rows.get(line)?.classList.add("chosen");
	}

	/* Never sideways, which would push the blame out of sight. */
	reveal(line, block) {
		const { scrollLeft } = this.element;

		this.rows.get(line)?.scrollIntoView({ block });
		this.element.scrollLeft = scrollLeft;
	}

	firstInSight() {
		const reachesSight = part => part.getBoundingClientRect().bottom > topOfSight();
		const rows = [...this.element.children].find(reachesSight)?.querySelectorAll(".line") ?? [];

		return Number([...rows].find(reachesSight)?.dataset.line ?? this.blame.start_line);
	}
}
