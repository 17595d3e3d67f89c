/*
 * data/web/review/comments.js - what reviewers said, and whether it has an answer
 *
 * "standing" is the result of get_series, which comes after the first screen.
 */
import { h } from "../dom.js";
import { commentItem, versionName } from "../items.js";
import { urls } from "../urls.js";
import { badge, count, link } from "../widgets.js";
import { replyLink } from "./reply.js";

/* So many replies stand open, and more wait behind their summary. */
const MAX_UNFOLDED = 2;

function isSame(one, other) {
	return ["message_id", "on", "filename", "patch_line"].every(field => one[field] === other[field]);
}

/* The author's own words and mere approvals are not in the standing, and get no mark. */
export function answerMarks(standing, comment) {
	const { answered, answered_by, touched } = standing?.comments.find(other => isSame(other, comment)) ?? {};

	return answered !== undefined && [
		answered ? link(urls.thread(answered_by ?? comment.message_id), badge("Answered", "good")) : badge("Open", "warm"),
		touched && [" ", badge(`Changed by ${versionName(standing)}`, "good")],
	];
}

/* "mail" is the message that the comment is on. */
export function reviewComment(comment, mail, marks) {
	const item = commentItem(comment,
		replyLink({ ...comment, subject: mail.subject }, mail.addresses_shown,
			[...comment.quote?.split("\n").map(line => `> ${line}`) ?? [], ...comment.comment.split("\n")]));

	item.firstChild.append(h("span.marks", marks));
	item.dataset.step = "";
	return item;
}

/* The replies to a message that quote no line of a patch. */
export function generalComments(standing, mail) {
	const comments = standing?.comments.filter(({ on, path }) => on === mail.message_id && !path) ?? [];
	const open = comments.filter(({ answered }) => !answered).length;

	return comments.length > 0 && h("details.remarks", { open: comments.length <= MAX_UNFOLDED && "" },
		h("summary", count(comments.length, "comment"), " on the whole", open > 0 && `, ${open} open`),
		h("div.notes", comments.map(comment => reviewComment(comment, mail, answerMarks(standing, comment)))));
}
