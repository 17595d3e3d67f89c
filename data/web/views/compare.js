/*
 * data/web/views/compare.js - what changed between two versions of a patch
 */
import { addPage, linesOf } from "../diff.js";
import { h } from "../dom.js";
import { quotingCommentItem, shaLink, subjectOf } from "../items.js";
import { urls } from "../urls.js";
import { badge, heading, link, listSection, note, section } from "../widgets.js";

const TONES = { same: "plain", changed: "warm", added: "good", dropped: "bad" };
const KINDS = { "+": "added", "-": "removed", "@": "hunk" };

/* As diffView(), for a diff of diffs, which has no line numbers. */
function interdiffView() {
	const element = h("div.diff.unnumbered");
	let part;

	function addLine(text) {
		if (text.startsWith("## "))
			part = element.appendChild(h("div.diff-file", h("h3", text.slice(3))));
		else
			part.append(h(`div.row.${KINDS[text.charAt(0)] ?? "kept"}`, h("code", text)));
	}

	return { element, add: text => linesOf(text).forEach(addLine) };
}

function sideLink(side, text) {
	return side.sha ? ["commit ", shaLink(side.sha)] : link(urls.patch(side.message_id), text);
}

function partItem({ status, from, to }) {
	const part = to ?? from;

	return [
		badge(status, TONES[status]), " ",
		part.message_id ? link(urls.patch(part.message_id, { file: part.filename }), subjectOf(part)) : subjectOf(part),
	];
}

export async function compare({ call, query }) {
	const load = offset => call("compare_patches", { from: query.from, to: query.to, series: Boolean(query.series), offset });
	const compared = await load(), view = interdiffView();

	return {
		title: "What changed",
		content: [
			heading("What changed",
				["From ", sideLink(compared.from, "the earlier patch"), " to ", sideLink(compared.to, "the later")]),
			listSection("Parts", compared.parts, partItem),
			compared.identical ? note("Both make the same changes.") : section("Differences",
				note("A line's first sign says how the versions differ. Its second is the patch's own."),
				view.element, addPage(view, compared, "diff", load)),
			compared.comments.length > 0 && section("Comments on the earlier version",
				note("That a line changed does not prove that its reviewer was heeded."),
				compared.comments.map(comment => quotingCommentItem(comment, `${comment.path}:${comment.line}`,
					comment.touched ? badge("Changed since", "good") : badge("Unchanged")))),
		],
	};
}
