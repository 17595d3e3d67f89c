/*
 * data/web/review/context.js - showing the lines between hunks
 */
import { fill, h, isPresent } from "../dom.js";
import { count, problem } from "../widgets.js";

const STEP = 20;

/* The numbers that follow a hunk's last lines. */
function endOf(hunk) {
	const lines = hunk.file.lines.filter(line => line.hunk === hunk);
	const end = side => hunk.starts[side] + lines.filter(line => isPresent(line[side]) && !line.isExpanded).length;

	return { before: end("before"), after: end("after") };
}

/*
 * Makes the head of the hunk "below" stand for the lines that are left out above
 * it. At the end of the file, "below" has no starts. Returns a function that
 * shows them all.
 */
function addGap(view, sides, above, below) {
	const { file, rows: [row] } = below;
	const from = above ? endOf(above) : { before: 1, after: 1 };
	const buttons = h("span.expand"), trouble = h("div");
	let first = from.after, end = below.starts?.after ?? Infinity;

	async function expand(isUpward, most) {
		const hunk = isUpward ? below : above;
		const { texts, shift } = await sides.around(hunk, from.before - from.after);

		if (!below.starts)
			end = texts.length - shift + 1;

		const length = Math.max(Math.min(most, end - first), 0), start = isUpward ? end - length : first;
		const lines = Array.from({ length }, (_, i) => start + i).filter(after => after + shift > 0).map(after => ({
			kind: "kept", isExpanded: true, file, hunk, text: ` ${texts[after + shift - 1] ?? ""}`,
			before: after + from.before - from.after, after,
		}));
		const blocks = [];

		for (let i = 0; i < lines.length; i += 100)
			blocks.push(view.block(lines.slice(i, i + 100)));
		file.lines = file.lines.toSpliced(file.lines.indexOf(below) + isUpward, 0, ...lines);
		if (isUpward) {
			row.after(...blocks);
			end -= length;
		} else {
			row.before(...blocks);
			first += length;
		}
	}

	async function attempt(isUpward, most) {
		const hadFocus = buttons.contains(document.activeElement);

		fill(trouble);
		row.setAttribute("aria-busy", "true");
		await expand(isUpward, most).catch(error => row.after(fill(trouble, problem(error))));
		row.removeAttribute("aria-busy");
		update();
		if (hadFocus && !buttons.contains(document.activeElement))
			file.element.focus({ preventScroll: true });
	}

	const button = (text, label, onclick) => h("button", { type: "button", title: label, "aria-label": label, onclick }, text);
	const showAll = () => first < end && attempt(!above, Infinity);
	const down = above && button("↓", "Show the next lines", () => attempt(false, STEP));
	const up = below.starts && button("↑", "Show the lines before", () => attempt(true, STEP));
	const all = h("button", { type: "button", onclick: showAll });

	function update() {
		fill(all, below.starts ? count(end - first, "line") : "To the end");
		for (const step of [down, up].filter(Boolean))
			step.hidden = end - first <= STEP;
		row.hidden = first >= end;
	}

	row.prepend(fill(buttons, down, up, all));
	update();
	return showAll;
}

/* For a file of which all hunks have arrived. */
export function makeExpandable(view, sides, file) {
	const hunks = file.lines.filter(line => line.starts);

	/* A file that is added or deleted is whole already. */
	if (!file.lines.some(line => line.before > 0) || !file.lines.some(line => line.after > 0))
		return;

	const last = { kind: "hunk", file, rows: [file.element.appendChild(h("div.row.hunk"))] };

	file.lines.push(last);

	const gaps = [...hunks, last].map((below, i) => addGap(view, sides, hunks[i - 1], below));

	file.element.firstChild.append(h("button",
		{ type: "button", onclick: () => gaps.forEach(showAll => showAll()) }, "Whole file"));
}
