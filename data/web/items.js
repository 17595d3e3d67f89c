/*
 * data/web/items.js - how a commit, a thread or a comment looks in any view
 */
import { h } from "./dom.js";
import { prose } from "./prose.js";
import { urls } from "./urls.js";
import { badge, byline, count, day, link, listSection, outsideLink } from "./widgets.js";

export const FATES = {
	landed: { text: "Landed", tone: "good" },
	reverted: { text: "Reverted", tone: "bad" },
	superseded: { text: "Superseded", tone: "plain" },
	/* It may have landed in a repository that is not indexed. */
	not_landed: { text: "Not landed here", tone: "warm" },
};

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

export function fateBadge(fate) {
	return fate && badge(FATES[fate].text, FATES[fate].tone);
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

/* A commit's subject is all of its first paragraph, unless that was cut. */
export function bodyOf({ subject, message = "" }) {
	const [first] = message.split(/\n\s*\n/, 1);
	const words = text => text.trim().split(/\s+/).join(" ");
	const body = words(first) === words(subject) ? message.slice(first.length) : message.replace(/^.*/, "");

	return body.trim() !== "" && prose(body.replace(/^\s*\n/, ""));
}

/* Its author's "v2", or else its place in the series. */
export function versionName({ label, version }) {
	return label ? `v${label}` : `#${version}`;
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
		byline(h("code", commit.sha.slice(0, 10)), commit.author, day(commit.date), ...particulars),
	];
}

/* A commit that came from a patch. */
export function landingItem(commit) {
	return commitItem(commit, commit.branch, reasonOf(commit),
		commit.rank > 1 && "from another version",
		commit.reverted_by && ["reverted by ", shaLink(commit.reverted_by)]);
}

export function threadItem(thread) {
	return [
		titleLink(urls.thread(thread.root_message_id), subjectOf(thread)),
		byline(day(thread.last_at), count(thread.messages, "message"), thread.participants.join(", ")),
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
