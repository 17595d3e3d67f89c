/*
 * data/web/diff.js - a diff, which arrives in pages
 *
 * Posted patches may be context diffs, damaged, or begin with a message. So no
 * line is an error: what is not understood is shown as it is.
 */
import { append, h, isPresent } from "./dom.js";
import { moreButton } from "./widgets.js";

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const SIGNS = { "+": "added", "-": "removed", "!": "altered", " ": "kept", "": "kept" };
const ESCAPES = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

export function linesOf(text) {
	return text ? text.replace(/\n$/, "").split("\n") : [];
}

/* Git puts an unusual path in quotes, with C's escapes for its bytes. */
function unquoted(path) {
	if (!/^".*"$/.test(path))
		return path;

	const bytes = [...path.slice(1, -1).matchAll(/\\([0-7]{3})|\\(.)|[^\\]+/g)].flatMap(([text, octal, escaped]) =>
		octal ? parseInt(octal, 8) : [...new TextEncoder().encode(ESCAPES[escaped] ?? escaped ?? text)]);

	return new TextDecoder().decode(Uint8Array.from(bytes));
}

function newPath(name) {
	return unquoted(name).replace(/^b\//, "");
}

/* Nothing parts the two names of a "diff" line but a space, which a path may hold too. */
function pathOfDiffLine(text) {
	return /^diff --git a\/(.*) b\/\1$/.exec(text)?.[1] ??
		newPath(/ ("(?:[^"\\]|\\.)*"|b\/.*)$/.exec(text)?.[1] ?? text.split(" ").at(-1));
}

/*
 * Returns a function to give each line in turn. It answers with { kind }, and
 * for a line of a hunk its path and its numbers "before" and "after".
 */
export function diffParser() {
	let path, inHeader = false, inContextDiff = false;
	let before, after, beforeLeft = 0, afterLeft = 0;

	function beginFile(name) {
		path = name;
		inHeader = true;
		inContextDiff = false;
		return { kind: "file", path };
	}

	function hunkLine(kind) {
		const line = { kind, path };

		if (kind !== "added") {
			line.before = before++;
			beforeLeft--;
		}
		if (kind !== "removed") {
			line.after = after++;
			afterLeft--;
		}
		return line;
	}

	return text => {
		const sign = SIGNS[text.charAt(0)], hunk = HUNK.exec(text);

		if (sign && (beforeLeft > 0 || afterLeft > 0))
			return hunkLine(sign);
		if (hunk) {
			[before, beforeLeft, after, afterLeft] = hunk.slice(1).map(digits => Number(digits ?? 1));
			inHeader = false;
			return { kind: "hunk" };
		}
		if (text.startsWith("diff ")) {
			beforeLeft = afterLeft = 0;
			return beginFile(pathOfDiffLine(text));
		}
		if (/^\*{15}|^(\*\*\*|---) \d+(,\d+)? (\*{4}|-{4})/.test(text)) {
			inHeader = false;
			inContextDiff = true;
			return { kind: "hunk" };
		}
		if (text.startsWith("+++ ") && !inHeader)
			return beginFile(newPath(text.slice(4).split("\t")[0]));
		if (inHeader && /^(index|---|\+\+\+|\*\*\*) /.test(text))
			return { kind: "header" };
		return { kind: inContextDiff && /^[-+! ] /.test(text) ? sign : "other" };
	};
}

/*
 * Returns { element, add(page) }. Both options may be left out:
 *
 *	urlOf(path, line)	where a file, or a line of its new side, leads
 *	notesAt(n)		what goes beside the nth line of the diff
 */
export function diffView({ urlOf, notesAt } = {}) {
	const element = h("div.diff"), parse = diffParser();
	let file, position = 0;

	function linkTo(path, line, attributes) {
		const href = urlOf?.(path, line);

		return href ? h("a", { href, ...attributes }, line ?? path) : line ?? path;
	}

	function addLine(text) {
		const { kind, path, before, after } = parse(text);
		const notes = notesAt?.(++position);

		if (!file || kind === "file")
			element.append(file = h("div.diff-file"));
		if (kind === "file")
			file.append(h("h3", linkTo(path)));
		else if (kind !== "header")
			file.append(h(`div.row.${kind}${notes ? ".noted" : ""}`,
				h("span.number", before),
				h("span.number", after && linkTo(path, after, { tabindex: -1 })),
				h("code", text)));
		append(file, notes && h("div.notes", notes));
	}

	return { element, add: text => linesOf(text).forEach(addLine) };
}

/* Adds the page's "field" to the view, and offers the next page, from load(offset). */
export function addPage(view, page, field, load) {
	view.add(page[field]);
	return isPresent(page.next_offset) && moreButton("Show more of the diff",
		async () => addPage(view, await load(page.next_offset), field, load));
}
