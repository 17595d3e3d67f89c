/*
 * data/web/views/compare.js - what changed between two versions of a patch
 */
import { orNull } from "../api.js";
import { linesOf } from "../diff-parser.js";
import { addPage, diffView } from "../diff.js";
import { h } from "../dom.js";
import { quotingCommentItem, shaLink, subjectOf, titleOf, versionName } from "../items.js";
import { timeline } from "../review/versions.js";
import { urls } from "../urls.js";
import { badge, day, heading, link, listSection, note, section } from "../widgets.js";

const TONES = { same: "plain", changed: "warm", added: "good", dropped: "bad" };
const KINDS = { "+": "added", "-": "removed" };

/* As diffView(), for a diff of diffs, which has no line numbers. */
function interdiffView() {
	const view = diffView();
	let part, file = {};

	function lineOf(text) {
		return { kind: KINDS[text.charAt(0)] ?? "kept", text: text.charAt(0) + text.slice(2), innerSign: text.charAt(1), file };
	}

	function add(text) {
		for (const [stretch] of text.matchAll(/[#@][^\n]*\n?|(?:[^#@\n][^\n]*\n?){1,200}/g)) {
			if (stretch.startsWith("## ")) {
				part = view.element.appendChild(h("div.diff-file", { "data-step": "" },
					h("header", h("h3", stretch.slice(3).trim()))));
			} else if (stretch.startsWith("@")) {
				file = { path: /^@@ (.*):\d+$/m.exec(stretch)?.[1] };
				part.append(h("div.row.hunk", h("code", stretch.trim())));
			} else {
				part.append(view.block(linesOf(stretch).map(lineOf)));
			}
		}
	}

	view.element.classList.add("unnumbered");
	return { element: view.element, add };
}

/* Returns { name, link }, and for a post its "series" and "version" if it has them. */
async function describeSide(call, { sha, message_id }) {
	if (sha)
		return { name: `commit ${sha.slice(0, 10)}`, link: ["commit ", shaLink(sha)] };

	const posted = await orNull(call("get_patch", { message_id, diff: false })), series = posted?.series;
	const name = series ? versionName(series) : "the patch";

	return {
		name, series, subject: posted?.subject,
		version: series?.versions.find(({ version }) => version === series.version),
		link: [link(urls.series(message_id), name), posted && [" of ", day(posted.date)]],
	};
}

function partItem({ status, from, to }) {
	const part = to ?? from;

	return [
		badge(status, TONES[status]), " ",
		part.message_id ? link(urls.patch(part.message_id, { file: part.filename }), titleOf(part)) : subjectOf(part),
	];
}

export async function compare({ call, query }) {
	const load = offset =>
		call("compare_patches", { from: query.from, to: query.to, series: Boolean(query.series), offset });
	const compared = await load(), view = interdiffView();
	const [from, to] = await Promise.all([compared.from, compared.to].map(side => describeSide(call, side)));

	/* Two series may each have a v1. */
	if (from.name === to.name)
		[from.name, to.name] = ["the first", "the second"];

	const title = `What changed from ${from.name} to ${to.name}`, post = to.series ? to : from;

	return {
		title,
		content: [
			heading(title, post.version && link(urls.series(post.version.message_id), `← ${subjectOf(post.version)}`),
				["From ", from.link, " to ", to.link]),
			to.version && timeline(to.series, to.version),
			h("div.compared", listSection("Parts", compared.parts, partItem)),
			compared.identical ? note("Both make the same changes.") : section("Differences",
				note(`A line's first sign says which has it: − only ${from.name}, + only ${to.name}. Its second is the patch's own.`),
				view.element, addPage(view, compared, "diff", load)),
			compared.comments.length > 0 && section(`Comments on ${from.name}`,
				note("That a line changed does not prove that its reviewer was heeded."),
				compared.comments.map(comment => quotingCommentItem(comment, `${comment.path}:${comment.line}`,
					comment.touched ? badge("Changed since", "good") : badge("Unchanged")))),
		],
	};
}
