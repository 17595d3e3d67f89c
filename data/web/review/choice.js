/*
 * data/web/review/choice.js - choosing lines of a patch or a commit, and what can be asked of them
 */
import { isCode, lineAt } from "../diff.js";
import { fill, h, hasModifier, isPresent } from "../dom.js";
import { symbolView } from "../symbol.js";
import { clickedName } from "../syntax.js";
import { formatLines, urls } from "../urls.js";
import { explanation } from "../why.js";
import { count, link, note } from "../widgets.js";
import { pathOn } from "./sides.js";

const MAX_NAMES = 6;

/* An added line has no past of its own, so the lines that it replaces answer for it, or else its neighbour. */
function linesWithPast(chosen) {
	const [first] = chosen, hasPast = line => line.hunk === first.hunk && line.before > 0;

	if (chosen.some(hasPast))
		return { lines: chosen.filter(hasPast) };

	const all = first.file.lines, above = all.slice(0, all.indexOf(first)).filter(hasPast);
	const replaced = above.slice(above.findLastIndex(line => line.kind !== "removed") + 1);

	if (replaced.length > 0)
		return { lines: replaced, remark: "The chosen code is new. Here is the past of what it replaces." };
	return {
		lines: above.length > 0 ? above.slice(-1) : all.filter(hasPast).slice(0, 1),
		remark: "The chosen code is new. Here is the past of the line beside it.",
	};
}

async function whyOf(call, sides, chosen) {
	const { lines, remark } = linesWithPast(chosen);

	if (lines.length === 0)
		return note("The file is new, so its lines have no past.");

	const { version, path, shift } = await sides.locate(lines[0].hunk, "before");
	const start = lines[0].before + shift, end = lines.at(-1).before + shift;

	return [
		note(remark, " ",
			link(urls.file(path, { rev: version, line: formatLines({ start, end }) }), "The file as it was")),
		await explanation(call, { path, version, start_line: start, end_line: end }),
	];
}

function numberOf(line) {
	return line.after ?? line.before;
}

/*
 * One for a page, so that one stretch of lines is chosen at a time. Returns
 * attach(file, sides, replyTo), where replyTo(lines, text), if given, makes a link.
 */
export function lineChooser(call, panel) {
	const bar = h("div.choice", { role: "toolbar", "aria-label": "The chosen lines" });
	let anchor, cursor, chosen = [];

	function mark(lines) {
		for (const [some, isChosen] of [[chosen, false], [lines, true]])
			for (const line of some) {
				line.isChosen = isChosen;
				line.rows.forEach(row => row.classList.toggle("chosen", isChosen));
			}
		chosen = lines;
	}

	function clear() {
		if (bar.contains(document.activeElement))
			bar.parentElement.focus({ preventScroll: true });
		mark([]);
		bar.remove();
		anchor = cursor = null;
	}

	/* The panel takes room from the diff, whose lines then wrap anew. */
	function openBeside(line, title, load) {
		const [row] = line.rows, { top } = row.getBoundingClientRect();

		panel.open(title, load);
		scrollBy(0, row.getBoundingClientRect().top - top);
		row.scrollIntoView({ block: "nearest" });
	}

	function explain(sides) {
		const lines = chosen;

		if (isPresent(numberOf(cursor)))
			openBeside(cursor, `why ${cursor.file.path?.split("/").at(-1)}:${numberOf(lines[0])}`, () => whyOf(call, sides, lines));
	}

	/* A name on a removed line is looked up where that line still stood. */
	function lookUp(sides, line, name) {
		const side = line.kind === "removed" ? "before" : "after";

		openBeside(line, name, async () =>
			symbolView(call, { name, path: pathOn(side, line.file), rev: await sides.revision(side) }));
	}

	function choose(line, isExtending, sides, replyTo) {
		const lines = line.file.lines.filter(isCode);

		cursor = line;
		anchor = isExtending && anchor?.file === line.file ? anchor : line;

		const ends = [lines.indexOf(anchor), lines.indexOf(cursor)];
		const names = new Set(line.tokens?.filter(token => token.isName).map(token => token.text));
		const button = (text, onclick, label) => h("button", { type: "button", onclick, "aria-label": label }, text);

		mark(lines.slice(Math.min(...ends), Math.max(...ends) + 1));
		line.file.element.append(fill(bar,
			h("span", { role: "status" }, count(chosen.length, "line")),
			isPresent(numberOf(line)) && button("Why?", () => explain(sides)),
			replyTo?.(chosen.map(({ text }) => text), "Quote in a reply"),
			h("span.line-names", [...names].slice(0, MAX_NAMES).map(name =>
				button(name, () => lookUp(sides, line, name), `Definition and callers of ${name}`))),
			button("×", clear, "Choose no lines")));
	}

	return function attach(file, sides, replyTo) {
		const { element } = file;

		element.tabIndex = 0;
		element.setAttribute("role", "group");
		element.setAttribute("aria-label", `${file.path ?? "The patch"}. Arrows choose lines, and Enter explains them.`);

		/* Otherwise a shift-click would also select text. */
		element.addEventListener("mousedown", event => event.shiftKey && lineAt(event.target) && event.preventDefault());
		element.addEventListener("click", event => {
			const line = !event.target.closest("a") && lineAt(event.target), name = !event.shiftKey && clickedName(event);

			if (line && name)
				lookUp(sides, line, name);
			else if (line && isCode(line) && (event.shiftKey || getSelection().isCollapsed))
				choose(line, event.shiftKey, sides, replyTo);
		});
		element.addEventListener("keydown", event => {
			const step = { ArrowDown: 1, ArrowUp: -1 }[event.key], isHere = cursor?.file === file;

			if (event.key === "Escape" && panel.element.hidden)
				clear();
			if (event.target !== element || hasModifier(event))
				return;
			/* Otherwise keys.js would follow the file's first link too. */
			if (event.key === "Enter" && isHere) {
				event.preventDefault();
				explain(sides);
			}
			/* The bar comes after every link and button of the file. */
			if (event.key === "Tab" && !event.shiftKey && isHere) {
				event.preventDefault();
				bar.querySelector("a, button").focus();
			}

			const lines = file.lines.filter(isCode), next = step && lines[isHere ? lines.indexOf(cursor) + step : 0];

			if (next) {
				event.preventDefault();
				choose(next, event.shiftKey, sides, replyTo);
				next.rows[0].scrollIntoView({ block: "nearest" });
			}
		});
	};
}
