/*
 * data/web/diff-parser.js - what each line of a diff is
 *
 * Posted patches may be context diffs, damaged, or begin with a message. So no
 * line is an error: what is not understood is shown as it is.
 */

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
 * for a line of a hunk its path and its numbers "before" and "after". The head
 * of a unified hunk has those of its first lines, as "starts".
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
			/* An empty side names the line above it. */
			return { kind: "hunk", starts: { before: before + (beforeLeft === 0), after: after + (afterLeft === 0) } };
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
		if (inHeader && text.startsWith("rename from "))
			return { kind: "other", oldPath: unquoted(text.slice("rename from ".length)) };
		if (inHeader && /^(index|---|\+\+\+|\*\*\*) /.test(text))
			return { kind: "header" };
		return { kind: inContextDiff && /^[-+! ] /.test(text) ? sign : "other" };
	};
}
