/*
 * data/web/changed-words.js - the words in which removed and added lines differ
 */

/* The table of a comparison has a cell for each pair of words. */
const MAX_CELLS = 250000;
/* Lines that share less were written anew, and marks would only be noise. */
const MIN_SHARED = 0.5;

function wordsOf(lines, pattern) {
	return lines.flatMap(line => [...line.text.slice(1).matchAll(pattern)].map(({ 0: text, index }) =>
		({ line, text, start: index, end: index + text.length })));
}

/* Sets "isShared" on the words of a longest common subsequence, and returns its length. */
function matchWords(old, now) {
	const lengths = Array.from({ length: old.length + 1 }, () => new Uint16Array(now.length + 1));

	for (let i = old.length - 1; i >= 0; i--)
		for (let j = now.length - 1; j >= 0; j--)
			lengths[i][j] = old[i].text === now[j].text ? lengths[i + 1][j + 1] + 1
				: Math.max(lengths[i + 1][j], lengths[i][j + 1]);
	for (let i = 0, j = 0; i < old.length && j < now.length;) {
		if (old[i].text === now[j].text)
			old[i++].isShared = now[j++].isShared = true;
		else if (lengths[i + 1][j] >= lengths[i][j + 1])
			i++;
		else
			j++;
	}
	return lengths[0][0];
}

/* White space counts only where nothing else differs. */
function changedWords(removed, added) {
	for (const pattern of [/[\p{L}\p{N}_]+|\S/gu, /\S+|\s+/g]) {
		const old = wordsOf(removed, pattern), now = wordsOf(added, pattern);

		if (old.length * now.length > MAX_CELLS)
			break;

		const shared = matchWords(old, now), words = [...old, ...now];

		if (2 * shared < words.length)
			return 2 * shared < MIN_SHARED * words.length ? [] : words.filter(word => !word.isShared);
	}
	return [];
}

/* Gives each of the lines "changes": [{ start, end }], within its text after the sign. */
export function markChangedWords(removed, added) {
	for (const line of [...removed, ...added])
		line.changes = [];
	for (const { line, start, end } of changedWords(removed, added)) {
		const last = line.changes.at(-1);

		if (last && !line.text.slice(last.end + 1, start + 1).trim())
			last.end = end;
		else
			line.changes.push({ start, end });
	}
}
