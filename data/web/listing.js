/*
 * data/web/listing.js - a file's lines, beside their blame
 *
 * A long file opens as fast as a short one, because only the lines around the
 * first screen are waited for. The others follow in blocks, which the browser
 * lays out only near the window. All of them end up in the document, so the
 * browser's own search finds them.
 */
import { h, topOfSight } from "./dom.js";
import { subjectOf } from "./items.js";
import { colouredLines, tabWidthOf } from "./syntax.js";
import { urls } from "./urls.js";
import { badge, day, pending } from "./widgets.js";

const BLOCK_LINES = 100;
/* How far to look for the start of a comment or a string that a block begins in. */
const MAX_CONTEXT = 200;

/* The lines to wait for, so that one of them can be shown in the middle of the window. */
export function linesAround(line, first, last) {
	const start = line - (line - 1) % BLOCK_LINES;

	return { start: Math.max(start - BLOCK_LINES, first), end: Math.min(start + 2 * BLOCK_LINES - 1, last) };
}

function blameLabel({ commit: id, patch }, commits) {
	const commit = commits[id];

	if (patch)
		return h("a.blame", { href: urls.patch(patch.message_id, { file: patch.filename }), tabindex: -1 },
			badge(`Patch ${patch.part}`, "warm"), " ", h("span.subject", patch.author));
	if (!commit)
		return h("span.blame");
	return h("a.blame", {
		href: urls.commit(commit.sha), tabindex: -1,
		title: `${commit.subject}\nBy ${commit.author}, committed ${commit.date}`,
	}, day(commit.date), " ", h("span.subject", subjectOf(commit)));
}

/* Neighbouring lines of one commit or patch share its label. */
function runsOf(lines) {
	const writer = line => line && (line.commit || JSON.stringify(line.patch));
	const starts = lines.flatMap((line, i) => i === 0 || writer(line) !== writer(lines[i - 1]) ? i : []);

	return starts.map((start, i) => lines.slice(start, starts[i + 1]));
}

/* "texts" has those lines of the file that have come, by number. */
function colouredBlock(path, texts, start, end) {
	const beginsAnew = n => !(n in texts && n - 1 in texts) || (texts[n - 1] === "" && /^(\S|\s*def )/.test(texts[n]));
	let from = start, to = end + 1;

	while (start - from < MAX_CONTEXT && !beginsAnew(from))
		from--;
	while (to - end < MAX_CONTEXT && !beginsAnew(to))
		to++;
	return colouredLines(path, texts.slice(from, to)).slice(start - from);
}

function withHeight(element, lines) {
	element.style.setProperty("--lines", lines);
	return element;
}

/*
 * "blame" is the first result, and load(start, end) gives the others, so that
 * the listing runs from line "first" to line "last".
 */
export function blameListing(blame, first, last, load) {
	const rows = new Map(), texts = [];
	let chosen = null;

	function row({ line }, nodes) {
		const isChosen = chosen && line >= chosen.start && line <= chosen.end;

		return rows.set(line, h(isChosen ? "div.line.chosen" : "div.line", { "data-line": line }, h("code", nodes))).get(line);
	}

	function* blocksOf({ lines, commits }) {
		for (const { line, text } of lines)
			texts[line] = text;
		for (let i = 0; i < lines.length; i += BLOCK_LINES) {
			const part = lines.slice(i, i + BLOCK_LINES), start = part[0].line;
			const code = colouredBlock(blame.path, texts, start, part.at(-1).line);

			yield withHeight(h("div.block", runsOf(part).map(run => h("div.run",
				blameLabel(run[0], commits),
				h("div.lines", run.map(line => row(line, code[line.line - start])))))), part.length);
		}
	}

	/* It keeps room for lines until they have come. A second try goes on where the first failed. */
	function gap(start, end) {
		const room = withHeight(h("div.gap"), end - start + 1);

		room.append(pending(async () => {
			while (start <= end) {
				const more = await load(start, end);

				for (const block of blocksOf(more)) {
					start += Math.min(BLOCK_LINES, more.end_line - start + 1);
					withHeight(room, end - start + 1).before(block);
					await new Promise(resolve => setTimeout(resolve));
				}
			}
			room.remove();
		}));
		return room;
	}

	const element = h("div.listing", {
		tabindex: 0, role: "group", "aria-label": "The file. Arrows choose lines, and Enter explains them.",
	}, [...blocksOf(blame)]);

	element.style.setProperty("--tab", tabWidthOf(blame.lines.map(({ text }) => text)));
	return {
		element,
		rows,

		/* Call it once the element is in the document, before scrolling to a line. */
		loadTheRest() {
			if (blame.start_line > first)
				element.prepend(gap(first, blame.start_line - 1));
			if (blame.end_line < last)
				element.append(gap(blame.end_line + 1, last));
		},

		mark(lines) {
			chosen = lines;
			for (const old of element.querySelectorAll(".chosen"))
				old.classList.remove("chosen");
			for (let line = lines?.start; line <= Math.min(lines?.end, last); line++)
				rows.get(line)?.classList.add("chosen");
		},

		/* Never sideways, which would push the blame out of sight. */
		reveal(line, block) {
			const { scrollLeft } = element;

			rows.get(line)?.scrollIntoView({ block });
			element.scrollLeft = scrollLeft;
		},

		firstInSight() {
			const reachesSight = part => part.getBoundingClientRect().bottom > topOfSight();
			const block = [...element.children].find(reachesSight);

			return Number([...block?.querySelectorAll(".line") ?? []].find(reachesSight)?.dataset.line ?? blame.start_line);
		},
	};
}
