/*
 * data/web/prose.js - the text of mail and of commit messages
 */
import { h } from "./dom.js";
import { outsideLink } from "./widgets.js";

/* Without the punctuation that follows a URL in a sentence. */
const URL_IN_TEXT = /(\bhttps?:\/\/[^\s<>"]*[^\s<>"'.,;:!?)\]])/;

function withLinks(text) {
	return text.split(URL_IN_TEXT).map((piece, i) => i % 2 ? outsideLink(piece) : piece);
}

export function prose(text) {
	return h("pre.prose", text.trimEnd().split(/^(>[^\n]*)/m).map((piece, i) =>
		i % 2 ? h("span.quote", withLinks(piece)) : withLinks(piece)));
}
