/*
 * data/web/views/file.js - a file with its blame, and why the chosen lines are so
 */
import { orNull, ToolError } from "../api.js";
import { h, hasModifier } from "../dom.js";
import { subjectOf } from "../items.js";
import { sidePanel } from "../panel.js";
import { isFile, placeHeading, refusedPlace } from "../place.js";
import { formatLines, linesBetween, parseLines, urls } from "../urls.js";
import { explanation } from "../why.js";
import { count, day, link, note, pager, problem } from "../widgets.js";

/* Five calls of blame, and as much as a browser lays out at ease. */
const PAGE_SIZE = 10000;
const STEPS = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 };

async function blamePage({ call, name, query }, offset) {
	const args = { path: name, skip_reformats: true };
	const blame = await call("blame", { ...args, version: query.rev, start_line: offset ? offset + 1 : null });

	while (blame.end_line < blame.total_lines && blame.lines.length < PAGE_SIZE) {
		/* By SHA, since a sync may move the branch between two calls. */
		const more = await call("blame", { ...args, version: blame.sha, start_line: blame.end_line + 1 });

		blame.lines.push(...more.lines);
		blame.end_line = more.end_line;
		Object.assign(blame.commits, more.commits);
	}
	return blame;
}

/* Neighbouring lines of one commit share its label. Returns the row of each line. */
function addLines(listing, blame) {
	const rowOf = new Map();
	let run, previous;

	for (const { line, commit: id, text } of blame.lines) {
		if (id !== previous) {
			const commit = blame.commits[id];

			run = h("div.lines");
			listing.append(h("div.run",
				h("a.blame", {
					href: urls.commit(commit.sha), tabindex: -1,
					title: `${commit.subject}\n${commit.author}, ${commit.date}`,
				}, day(commit.date), " ", h("span", subjectOf(commit))),
				run));
			previous = id;
		}
		rowOf.set(line, run.appendChild(h("div.line", { "data-line": line }, h("code", text))));
	}
	return rowOf;
}

/* Lets the mouse and the keyboard choose lines, and explains them in the panel. */
function makeChoosable(call, blame, listing, panel) {
	const rowOf = addLines(listing, blame);
	let anchor, cursor;

	function mark(lines) {
		for (const row of listing.querySelectorAll(".chosen"))
			row.classList.remove("chosen");
		for (let line = lines?.start; line <= lines?.end && rowOf.has(line); line++)
			rowOf.get(line).classList.add("chosen");
	}

	function moveTo(line, extend) {
		cursor = line;
		if (!extend || !anchor)
			anchor = line;
		mark(linesBetween(anchor, cursor));
	}

	/* Never sideways, which would push the blame out of sight. */
	function reveal(line, block) {
		const { scrollLeft } = listing;

		rowOf.get(line)?.scrollIntoView({ block });
		listing.scrollLeft = scrollLeft;
	}

	function close() {
		anchor = cursor = null;
		mark(null);
		history.replaceState(history.state, "", urls.here({ line: null }));
		listing.focus({ preventScroll: true });
	}

	function explain() {
		const lines = linesBetween(anchor, cursor), line = formatLines(lines);
		const target = { path: blame.path, version: blame.sha, start_line: lines.start, end_line: lines.end };

		history.replaceState(history.state, "", urls.here({ line }));
		panel.open(`why ${blame.path}:${line}`, () => explanation(call, target),
			link(urls.file(blame.path, { rev: blame.sha, line }), "Permalink"));
		reveal(cursor, "nearest");
	}

	function firstInSight() {
		const top = parseFloat(getComputedStyle(document.documentElement).scrollPaddingTop);

		return [...rowOf].find(([, row]) => row.getBoundingClientRect().top >= top)?.[0] ?? blame.end_line;
	}

	/* A shift-click would otherwise select text, and so be ignored below. */
	listing.addEventListener("mousedown", event => event.shiftKey && event.preventDefault());
	listing.addEventListener("click", event => {
		const row = event.target.closest(".line");

		if (row && (event.shiftKey || getSelection().isCollapsed)) {
			moveTo(Number(row.dataset.line), event.shiftKey);
			explain();
		}
	});
	listing.addEventListener("keydown", event => {
		const step = STEPS[event.key] ?? STEPS[event.key.toLowerCase()];

		if (step && !hasModifier(event)) {
			event.preventDefault();
			if (!rowOf.has(cursor))
				moveTo(firstInSight());
			else if (rowOf.has(cursor + step))
				moveTo(cursor + step, event.shiftKey);
			reveal(cursor, "nearest");
		} else if (event.key === "Enter" && cursor) {
			explain();
		}
	});
	listing.addEventListener("keydown", event => event.key === "Escape" && panel.close());
	panel.element.addEventListener("close", close);

	return function choose({ start, end }) {
		moveTo(end);
		moveTo(start, true);
		explain();
		reveal(start, "center");
	};
}

function offsetOfPageWith(line) {
	return line - 1 - (line - 1) % PAGE_SIZE;
}

function filePage(page, blame, offset) {
	const chosen = parseLines(page.query.line), isPastEnd = chosen?.start > blame.total_lines;
	const listing = h("div.listing", {
		tabindex: 0, role: "group", "aria-label": "The file. Arrows choose lines, and Enter explains them.",
	});
	const panel = sidePanel();
	const choose = makeChoosable(page.call, blame, listing, panel);
	const next_offset = blame.end_line < blame.total_lines ? blame.end_line : null;

	return {
		title: blame.path,
		wide: true,
		content: [
			placeHeading(page, blame, count(blame.total_lines, "line"),
				blame.total_lines > 0 && "click one to learn why it is so"),
			isPastEnd && problem(new Error(`there is no line ${chosen.start} at this revision`)),
			blame.total_lines ? h("div.with-panel", listing, panel.element) : note("This file is empty."),
			pager({ offset, next_offset }, PAGE_SIZE),
		],
		shown() {
			listing.focus({ preventScroll: true });
			if (chosen && !isPastEnd)
				choose(chosen);
		},
	};
}

/* Blame refuses a folder, a binary file, and a page past the end. */
async function unblamedPage(page, offset, error) {
	const { rev } = page.query;
	const listing = error instanceof ToolError &&
		await orNull(page.call("list_files", { path: page.name || null, version: rev, limit: 1 }));

	if (!listing)
		return refusedPlace(page, error);
	if (!isFile(listing))
		return { redirect: urls.tree(listing.path, { rev }) };

	const [{ binary, lines = 0 }] = listing.entries;

	if (binary)
		return {
			title: listing.path,
			content: [placeHeading(page, listing), note("This is a binary file. Its contents are not stored.")],
		};
	if (!offset || offset < lines)
		throw error;

	const last = offsetOfPageWith(Math.max(lines, 1));

	return filePage(page, await blamePage(page, last), last);
}

export function file(page) {
	const offset = page.offset ?? offsetOfPageWith(parseLines(page.query.line)?.start ?? 1);

	return blamePage(page, offset)
		.then(blame => filePage(page, blame, offset), error => unblamedPage(page, offset, error));
}
