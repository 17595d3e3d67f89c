/*
 * data/web/items.js - how a commit, a thread or a comment looks in any view
 */
import { h } from "./dom.js";
import { prose } from "./prose.js";
import { urls } from "./urls.js";
import { badge, byline, count, day, joined, link, listSection, outsideLink } from "./widgets.js";

export const FATES = {
	landed: { text: "Landed", tone: "good" },
	reverted: { text: "Reverted", tone: "bad" },
	superseded: { text: "Superseded", tone: "plain" },
	/* It may have landed in a repository that is not indexed. */
	not_landed: { text: "Not landed here", tone: "warm" },
};

/* The states of docs/queue.md. */
export const STATES = {
	new: { text: "New", tone: "cool" },
	needs_review: { text: "Needs review", tone: "cool" },
	waiting_on_author: { text: "Waiting on author", tone: "warm" },
	reviewed: { text: "Reviewed", tone: "good" },
	partly_landed: { text: "Partly landed", tone: "good" },
	accepted: { text: "Accepted", tone: "good" },
	landed: FATES.landed,
	reverted: FATES.reverted,
	superseded: FATES.superseded,
	withdrawn: { text: "Withdrawn", tone: "plain" },
	rejected: { text: "Rejected", tone: "bad" },
	deferred: { text: "Deferred", tone: "plain" },
};

/* The tones of the automatic reviewer's states and findings. */
export const REVIEW_STATES = {
	queued: "plain", running: "cool", complete: "plain", partial: "warm", failed: "bad", cancelled: "plain",
};
export const SEVERITIES = { error: "bad", warning: "warm", note: "plain" };

/* The kinds of link and the methods of docs/links.md. */
const REASONS = {
	trailer: "named by a trailer",
	bug: "same bug number",
	cve: "same CVE",
	anchor: "only mentioned",
	exact: "same changes",
	diff: "mostly the same changes",
	squash: "squashed with others",
	split: "split into several commits",
	reworked: "reworked",
	subject: "same subject, another diff",
	backpatch: "by a back-patch",
	version: "by another version",
	ported: "ported from another repository",
};

const ORDINALS = new Intl.PluralRules("en", { type: "ordinal" });

export function fateBadge(fate) {
	return fate && badge(FATES[fate].text, FATES[fate].tone);
}

export function stateBadge(state) {
	return badge(STATES[state].text, STATES[state].tone);
}

/* Takes { errors, warnings, notes }. */
export function findingCounts(counts) {
	return joined(Object.entries(SEVERITIES).map(([name, tone]) =>
		counts[`${name}s`] > 0 && badge(count(counts[`${name}s`], name), tone)), " ");
}

/* A Reviewed-by or its like. */
export function tagBadge({ tag, name, conditional }, ...remarks) {
	const said = [conditional && "on a condition", ...remarks].filter(Boolean).join(", ");

	return h(`span.tag${conditional ? ".conditional" : ""}`, `${tag}: ${name}`, said && ` (${said})`);
}

/* A patch for another repository has no fate here. */
export function seriesBadge(series, fate) {
	return series?.ours === false ? badge("For another repository") : fateBadge(fate);
}

export function reasonOf({ via, method }) {
	return REASONS[method ?? via];
}

export function subjectOf({ subject }) {
	return subject || "(no subject)";
}

/* Of a series or a part: its subject without "[PATCH v2 1/3]", or the name of its attached file. */
export function titleOf({ subject, filename = "inline-" }) {
	if (!filename.startsWith("inline-"))
		return filename.replace(/^(v\d+-)?\d{4}-(.+)\.patch$/, (_, version, words) => words.replaceAll("-", " "));
	return subjectOf({ subject: subject.replace(/^((re: *)*\[[^\]]*\] *)+(?=.)/i, "") });
}

/* The length of a "mkfs: " with which all titles begin. */
export function sharedPrefix(titles) {
	let length = 0;

	for (const { index } of titles[0].matchAll(/: (?=.)/g))
		if (titles.every(title => title.startsWith(titles[0].slice(0, index + 2))))
			length = index + 2;
	return length;
}

/* A commit's subject is all of its first paragraph, unless that was cut. */
export function bodyOf({ subject, message = "" }) {
	const [first] = message.split(/\n\s*\n/, 1);
	const words = text => text.trim().split(/\s+/).join(" ");
	const body = words(first) === words(subject) ? message.slice(first.length) : message.replace(/^.*/, "");

	return body.trim() !== "" && prose(body.replace(/^\s*\n/, ""));
}

/* Its author's "v2". Nobody labels the first, but a later one without a label may be a resend, so it gets no number. */
export function versionName({ label, version }) {
	const ending = { one: "st", two: "nd", few: "rd" }[ORDINALS.select(version)] ?? "th";

	return label || version === 1 ? `v${label ?? 1}` : `${version}${ending} post`;
}

export function shaLink(sha) {
	return h("a.sha", { href: urls.commit(sha) }, sha.slice(0, 10));
}

export function archiveLink({ archive_url }) {
	return archive_url && outsideLink(archive_url, "Archive");
}

export function diffstat({ added, removed }) {
	return h("span.diffstat", h("span.plus", `+${added}`), " ", h("span.minus", `−${removed}`));
}

export function titleLink(href, text) {
	return h("a.title", { href }, text);
}

export function commitItem(commit, ...particulars) {
	return [
		titleLink(urls.commit(commit.sha), subjectOf(commit)),
		byline(h("code", commit.sha.slice(0, 10)), commit.author, ["committed ", day(commit.date)], ...particulars),
	];
}

export function threadItem(thread) {
	return [
		titleLink(urls.thread(thread.root_message_id), subjectOf(thread)),
		byline(day(thread.last_at), count(thread.messages, "message"), [...new Set(thread.participants)].join(", ")),
	];
}

/* A thread that a commit is linked to. Its mail need not be stored. */
export function discussionItem(thread) {
	if (!thread.thread_id)
		return [h("code", thread.message_id), byline(reasonOf(thread), "not in this archive")];
	return [
		titleLink(urls.thread(thread.message_id), subjectOf(thread)),
		byline(reasonOf(thread), thread.messages && count(thread.messages, "message")),
	];
}

export function commentItem(comment, ...particulars) {
	return h(comment.depth > 0 ? "div.comment.answer" : "div.comment",
		byline(h("strong", comment.author), link(urls.thread(comment.message_id), day(comment.date)),
			...particulars),
		prose(comment.comment));
}

/* The same, away from its line. */
export function quotingCommentItem(comment, ...particulars) {
	const item = commentItem(comment, ...particulars);

	item.firstChild.after(h("pre.quoted-line", comment.line_text.trim()));
	return item;
}

export function followupSections(since) {
	return [
		listSection("Reverted by", since.reverted_by, commitItem),
		listSection("Fixed by", since.fixed_by, fix =>
			commitItem(fix, fix.via === "prose" ? "read from its prose" : "by its Fixes trailer")),
		listSection("Mentioned by", since.mentioned_by, commitItem),
		listSection("Cited in", since.cited_in, mail => [
			titleLink(urls.thread(mail.message_id), subjectOf(mail)),
			byline(day(mail.date)),
		]),
	];
}

export function patchItem(patch, messageId, title = patch.filename, ...particulars) {
	const shown = patch.files.slice(0, 4), rest = patch.files.length - shown.length;

	return [
		titleLink(urls.patch(messageId, { file: patch.filename }), title),
		byline(diffstat(patch), shown.join(", ") + (rest > 0 ? ` and ${rest} more` : ""), ...particulars),
	];
}

export function attachmentItem(attachment, messageId) {
	const { filename, content_type, size, is_text } = attachment;

	return [
		is_text ? titleLink(urls.message(messageId, { attachment: filename }), filename) : filename,
		byline(content_type, count(size, "byte")),
	];
}
