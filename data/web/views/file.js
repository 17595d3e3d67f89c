/*
 * data/web/views/file.js - a file with its blame, and a panel for the chosen lines
 */
import { orNull, ToolError } from "../api.js";
import { h, hasModifier } from "../dom.js";
import { linesAround, Listing } from "../listing.js";
import { sidePanel } from "../panel.js";
import { isFile, pinnedRevision, placeHeading, refusedPlace } from "../place.js";
import { outlineView, symbolView } from "../symbol.js";
import { clickedName } from "../syntax.js";
import { formatLines, linesBetween, parseLines, urls } from "../urls.js";
import { explanation } from "../why.js";
import { count, link, note, pager, problem } from "../widgets.js";

const PAGE_SIZE = 10000;
const MAX_NAMES = 12;
const STEPS = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 };

function blameLines({ call, name }, version, start_line, end_line) {
	return call("blame", { path: name, version, start_line, end_line, skip_reformats: true });
}

function showInUrl(changes) {
	history.replaceState(history.state, "", urls.here(changes));
}

/* Shows in the panel why some lines are so, or else one of their names. */
function explain({ page, blame, version, listing, panel }, lines, name) {
	const { call, query: { rev } } = page, { path } = blame, line = formatLines(lines);
	const symbols = lines.start === lines.end && listing.rows.get(lines.start)?.querySelectorAll(".symbol") || [];
	const names = new Set([...symbols].map(symbol => symbol.textContent).slice(0, MAX_NAMES).concat(name ?? []));
	const tab = other => h("button", {
		type: "button", "aria-current": other === name && "true",
		onclick: () => explain({ page, blame, version, listing, panel }, lines, other),
	}, other ? h("code", other) : "Why");

	showInUrl({ line, name });
	panel.open(name ?? `why ${path.split("/").at(-1)}:${line}`,
		() => name ? symbolView(call, { name, path, rev })
			: explanation(call, { path, version, start_line: lines.start, end_line: lines.end }),
		link(urls.file(path, { rev: pinnedRevision(blame), line, name }), "Permalink"),
		names.size > 0 && h("nav.names", { "aria-label": "This line and its names" }, [undefined, ...names].map(tab)));
}

/* Lets the mouse and the keyboard choose lines. Returns a function that does so too. */
function makeChoosable(view) {
	const { listing, panel } = view, { element, rows } = listing;
	let anchor, cursor;

	function moveTo(line, extend) {
		cursor = line;
		if (!extend || !anchor)
			anchor = line;
		listing.mark(linesBetween(anchor, cursor));
	}

	function explainChosen(name) {
		explain(view, linesBetween(anchor, cursor), name);
		listing.reveal(cursor, "nearest");
	}

	/* A shift-click would otherwise select text, and so be ignored below. */
	element.addEventListener("mousedown", event => event.shiftKey && event.preventDefault());
	element.addEventListener("click", event => {
		const row = event.target.closest(".line");

		if (row && (event.shiftKey || getSelection().isCollapsed)) {
			moveTo(Number(row.dataset.line), event.shiftKey);
			explainChosen(event.shiftKey ? undefined : clickedName(event));
		}
	});
	element.addEventListener("keydown", event => {
		const step = STEPS[event.key] ?? STEPS[event.key.toLowerCase()];

		if (step && !hasModifier(event)) {
			event.preventDefault();
			if (!rows.has(cursor))
				moveTo(listing.firstInSight());
			else if (rows.has(cursor + step))
				moveTo(cursor + step, event.shiftKey);
			listing.reveal(cursor, "nearest");
		} else if (event.key === "Enter" && cursor && event.target === element) {
			explainChosen();
		}
	});
	panel.element.addEventListener("close", () => {
		anchor = cursor = null;
		listing.mark(null);
		showInUrl({ line: null, name: null });
		element.focus({ preventScroll: true });
	});

	return function choose({ start, end }) {
		moveTo(end);
		moveTo(start, true);
		listing.reveal(start, "center");
	};
}

/* An entry whose line has not come, or is on another page, is followed as a link. */
function outlineButton({ page, blame: { path }, version, listing, panel }, choose) {
	function entryLink(line, ...children) {
		function onclick(event) {
			if (!listing.rows.has(line) || hasModifier(event))
				return;
			event.preventDefault();
			choose({ start: line, end: line });
			showInUrl({ line, name: null });
		}

		return h("a", { href: urls.file(path, { rev: page.query.rev, line }), onclick }, children);
	}

	function onclick() {
		panel.open(`Outline of ${path.split("/").at(-1)}`, () => outlineView(page.call, { path, version }, entryLink));
		panel.element.focus({ preventScroll: true });
	}

	return h("button.link", { type: "button", onclick, "data-key": "o" }, "Outline");
}

function offsetOfPageWith(line) {
	return line - 1 - (line - 1) % PAGE_SIZE;
}

/* A target that leaves the tree is no link. */
function symlinkPage(page, blame) {
	const target = blame.lines.map(({ text }) => text).join("\n"), names = blame.path.split("/").slice(0, -1);
	const isInTree = !target.startsWith("/") &&
		target.split("/").every(name => name === ".." ? names.pop() : ["", "."].includes(name) || names.push(name));

	return {
		title: blame.path,
		content: [
			placeHeading(page, blame),
			h("p", "This is a symbolic link to ",
				isInTree ? link(urls.file(names.join("/"), { rev: page.query.rev }), target) : h("code", target), "."),
		],
	};
}

function filePage(page, blame, offset) {
	const { total_lines } = blame, last = Math.min(offset + PAGE_SIZE, total_lines);
	const chosen = parseLines(page.query.line), isPastEnd = chosen?.start > total_lines;
	/* By SHA, since a sync may move the branch between two calls. A series stays as it is. */
	const version = blame.patch ? page.query.rev : blame.sha;
	const listing = new Listing(blame, offset + 1, last, (start, end) => blameLines(page, version, start, end));
	const view = { page, blame, version, listing, panel: sidePanel() };
	const choose = makeChoosable(view);

	return {
		title: blame.path,
		wide: true,
		content: [
			placeHeading(page, blame, total_lines > 0 && outlineButton(view, choose), count(total_lines, "line"),
				total_lines > 0 && "click a line's number to learn why it is so, or a name for its definition"),
			isPastEnd && problem(new Error(`there is no line ${chosen.start} at this revision`)),
			total_lines ? h("div.with-panel", listing.element, view.panel.element) : note("This file is empty."),
			pager({ offset, next_offset: last < total_lines ? last : null }, PAGE_SIZE),
		],
		shown() {
			listing.loadTheRest();
			listing.element.focus({ preventScroll: true });
			if (chosen && !isPastEnd) {
				explain(view, chosen, page.query.name);
				choose(chosen);
			}
		},
	};
}

async function pageAround(page, line, offset) {
	const { start, end } = linesAround(line, offset + 1, offset + PAGE_SIZE);
	let blame = await blameLines(page, page.query.rev, start, end);

	/* Long lines may fill an answer before it gets to the one that is wanted. */
	if (blame.cut && blame.end_line < line)
		blame = await blameLines(page, page.query.rev, line, end);
	return blame.kind === "symlink" ? symlinkPage(page, blame) : filePage(page, blame, offset);
}

/* Blame refuses a folder, a submodule, a binary file, and lines past the end. */
async function unblamedPage(page, line, error) {
	const { rev } = page.query;
	const listing = error instanceof ToolError &&
		await orNull(page.call("list_files", { path: page.name || null, version: rev, limit: 1 }));

	if (!listing)
		return refusedPlace(page, error);
	if (!isFile(listing))
		return { redirect: urls.tree(listing.path, { rev }) };

	const [{ binary, lines = 0 }] = listing.entries, last = Math.max(lines, 1);

	if (binary)
		return {
			title: listing.path,
			content: [placeHeading(page, listing), note("This is a binary file. Its contents are not stored.")],
		};
	if (line <= last)
		throw error;
	return pageAround(page, last, offsetOfPageWith(last));
}

export function file(page) {
	const chosen = parseLines(page.query.line)?.start ?? 1, offset = page.offset ?? offsetOfPageWith(chosen);
	const line = Math.min(Math.max(chosen, offset + 1), offset + PAGE_SIZE);

	return pageAround(page, line, offset).catch(error => unblamedPage(page, line, error));
}
