/*
 * data/web/review/part.js - one patch of a series: its message, its tags, its diff and its comments
 */
import { addPage, diffView, notesUnder } from "../diff.js";
import { append, fill, h, isPresent } from "../dom.js";
import { archiveLink, diffstat, reasonOf, shaLink, tagBadge } from "../items.js";
import { foldedProse } from "../prose.js";
import { urls } from "../urls.js";
import { badge, byline, day, joined, link, note } from "../widgets.js";
import { answerMarks, generalComments, reviewComment } from "./comments.js";
import { makeExpandable } from "./context.js";
import { replyLink } from "./reply.js";
import { sidesOf } from "./sides.js";

const MESSAGE_LINES = 20;

export function mailText(mail, lines = MESSAGE_LINES) {
	return [
		mail.text && foldedProse(mail.text, lines),
		isPresent(mail.next_offset) && note(link(urls.message(mail.message_id), "Read the rest")),
	];
}

/* An attached file of git format-patch has its own header and message above the diff. */
function splitPreamble(text) {
	const start = Math.max(text.search(/^(diff |Index: |--- \S|\*\*\* \S)/m), 0), preamble = text.slice(0, start);
	const subject = /^Subject: (.*(?:\n[ \t].*)*)/m.exec(preamble)?.[1].replace(/\n/g, "");
	const body = subject ? preamble.replace(/^.*?\n\n/s, "").replace(/(^|\n)---\n.*/s, "") : preamble;

	return { subject, body: body.trim(), skipped: preamble.split("\n").length - 1, diff: text.slice(start) };
}

function tagLink(tag) {
	return link(urls.thread(tag.message_id), tagBadge(tag,
		tag.for_series && "for the series", tag.carried_from && "from an earlier version"));
}

function commitLine(commit, id) {
	return byline(
		[commit.reverted_by ? badge("Reverted", "bad")
			: commit.rank > 1 ? badge("Another version landed") : badge("Landed", "good"),
			" as ", shaLink(commit.sha)],
		["on ", commit.branch, ", ", day(commit.date)], reasonOf(commit),
		commit.reverted_by && ["reverted by ", shaLink(commit.reverted_by)],
		commit.method !== "exact" && link(urls.compare(id, commit.sha), "Compare with the commit"));
}

async function reviewedDiff(review, part, mail, posted, { skipped, diff }) {
	const sides = sidesOf(review.call, part, review.parts[review.parts.indexOf(part) - 1]);
	const replyTo = (lines, text) => replyLink(mail, mail.addresses_shown, lines, text);
	const view = diffView({ paths: part.files, isSplit: review.isSplit, onFile: file => review.attach(file, sides, replyTo) });
	const load = offset => review.call("get_patch", { message_id: part.message_id, filename: part.filename, offset });
	let page = { ...posted, text: diff }, whole = 0;

	function add({ text, next_offset }) {
		view.add(isPresent(next_offset) ? text : text.replace(/^-- \n\d.*\n*$(?!\n)/m, ""));
		for (; review.hasCode && whole < view.files.length - isPresent(next_offset); whole++)
			makeExpandable(view, sides, view.files[whole]);
	}

	/* No comment should hide behind the button. */
	while (posted.comments.some(({ patch_line }) => patch_line > (page.next_offset ?? Infinity))) {
		add(page);
		page = await load(page.next_offset);
	}

	const more = addPage({ add: (_, next) => add(next) }, page, "text", load);

	for (const comment of posted.comments) {
		const line = view.lines[comment.patch_line - skipped - 1], item = reviewComment(comment, mail);

		(line?.rows.length ? notesUnder(line) : view.element).append(item);
		review.withStanding(standing => fill(item.querySelector(".marks"), answerMarks(standing, comment)));
	}
	review.views.set(part, view);
	return [view.element, more];
}

/* "review" is what the parts of a page share: see views/series.js. "titles" are elements that name the part. */
export async function partContent(review, part, titles) {
	const { message_id: id, filename } = part;
	const [posted, mail] = await Promise.all([review.call("get_patch", { message_id: id, filename }), review.mail(id)]);
	const file = splitPreamble(posted.text), hasOwnMail = id !== review.coverId, remarks = h("div");

	for (const title of file.subject ? titles : [])
		fill(title, file.subject.replace(/^\[[^\]]*\] */, ""));
	if (hasOwnMail)
		review.withStanding(standing => append(remarks, generalComments(standing, mail)));
	return [
		review.parts.length > 1 && byline(diffstat(part), part.carried && "carried over from an earlier version",
			hasOwnMail ? link(urls.thread(id), "Thread") : filename, hasOwnMail && archiveLink(posted),
			replyLink(mail, mail.addresses_shown)),
		posted.commits.map(commit => commitLine(commit, id)),
		hasOwnMail && mailText(mail),
		file.body && foldedProse(file.body, MESSAGE_LINES),
		posted.tags.length > 0 && h("p.tags", joined(posted.tags.map(tagLink), " ")),
		await reviewedDiff(review, part, mail, posted, file),
		remarks,
	];
}
