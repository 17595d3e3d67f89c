/*
 * data/web/prose.js - the text of mail and of commit messages
 */
import { fill, h } from "./dom.js";
import { outsideLink } from "./widgets.js";

/* Without the punctuation that follows a URL in a sentence. */
const URL_IN_TEXT = /(\bhttps?:\/\/[^\s<>"]*[^\s<>"'.,;:!?)\]])/;

/* A line end that a mailer put into a paragraph. A narrow window wraps the words anew. */
const WRAP = /(?<=^[\p{L}("][^\n]{54,79})\n(?=[\p{L}("])(?![\w-]+: )/mu;

function withLinks(text) {
	return text.split(URL_IN_TEXT).map((piece, i) => i % 2 ? outsideLink(piece) : piece);
}

export function prose(text) {
	return h("pre.prose", text.trimEnd().split(/^(>[^\n]*)/m).map((piece, i) =>
		i % 2 ? h("span.quote", withLinks(piece))
			: piece.split(WRAP).map((line, n) => [n > 0 && h("span.wrap", "\n"), withLinks(line)])));
}

/* The same, with what follows the first lines behind a button. A few more are not worth a click. */
export function foldedProse(text, shown) {
	const lines = text.trimEnd().split("\n");

	if (lines.length <= shown * 1.5)
		return prose(text);

	const place = h("div", { tabindex: -1 }, prose(lines.slice(0, shown).join("\n")), h("button.unfold", {
		type: "button",
		onclick: () => fill(place, prose(text)).focus({ preventScroll: true }),
	}, `Show ${lines.length - shown} more lines`));

	return place;
}
