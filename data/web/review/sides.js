/*
 * data/web/review/sides.js - the code before and after one part of a series, or a commit
 *
 * A side is "before" or "after". A hunk need not be where its numbers say: the
 * series may rest on another commit than its author's.
 */
import { linesOf } from "../diff-parser.js";
import { isPresent } from "../dom.js";
import { remembered } from "../lazy.js";

async function readWhole(call, version, path) {
	const lines = [];

	for (let page = { cut: true, end_line: 0 }; page.cut;) {
		page = await call("read_file", { path, version, start_line: page.end_line + 1 });
		lines.push(...linesOf(page.content).map(line => line.slice(line.indexOf("\t") + 1)));
	}
	return lines;
}

/* Mailers damage white space, and stored mail has no addresses. */
function isSameLine(posted, text) {
	return text !== undefined &&
		(posted.includes("[email]") || posted.slice(1).replace(/\s/g, "") === text.replace(/\s/g, ""));
}

function shiftOf(hunk, side, texts) {
	const lines = hunk.file.lines.filter(line => line.hunk === hunk && !line.isExpanded && isPresent(line[side]));

	for (let distance = 0; distance <= texts.length + hunk.starts[side]; distance++)
		for (const shift of [distance, -distance])
			if (lines.every(line => isSameLine(line.text, texts[line[side] + shift - 1])))
				return shift;
	throw new Error("the file cannot be shown as this part has it, since another change alters the same lines");
}

export function pathOn(side, { path, oldPath }) {
	return (side === "before" && oldPath) || path;
}

/* As sidesOf(), without around(). A commit's hunks are where their numbers say. */
export function sidesOfCommit({ sha, parents }) {
	const revision = side => side === "before" ? parents[0] : sha;

	return { revision, locate: (hunk, side) => ({ version: revision(side), path: pathOn(side, hunk.file), shift: 0 }) };
}

/* "previous" is the part before, if there is one. */
export function sidesOf(call, part, previous) {
	const patched = `patch:${part.message_id}`;
	const read = remembered((version, path) => readWhole(call, version, path));
	const base = remembered(async () => (await call("list_files", { version: patched, limit: 1 })).sha);

	async function revision(side) {
		if (side === "after")
			return patched;
		return previous && previous.message_id !== part.message_id ? `patch:${previous.message_id}` : base();
	}

	/* The hunk's file on that side, in which its line n is texts[n + shift - 1]. */
	async function locate(hunk, side) {
		const version = await revision(side);
		const path = pathOn(side, hunk.file);
		const texts = await read(version, path);

		return { version, path, texts, shift: shiftOf(hunk, side, texts) };
	}

	/*
	 * The same for the context of a hunk, which either side has. Its lines go by
	 * their numbers "after", and their numbers "before" are higher by "distance".
	 */
	async function around(hunk, distance) {
		try {
			return await locate(hunk, "after");
		} catch (error) {
			const { texts, shift } = await locate(hunk, "before").catch(() => Promise.reject(error));

			return { texts, shift: shift + distance };
		}
	}

	return { revision, locate, around };
}
