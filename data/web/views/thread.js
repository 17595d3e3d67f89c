/*
 * data/web/views/thread.js - a thread, each reply under what it answers
 */
import { h, isPresent, jumpTo } from "../dom.js";
import { extractsBox } from "../extracts.js";
import {
	archiveLink, attachmentItem, commitItem, fateBadge, patchItem, reasonOf, subjectOf,
} from "../items.js";
import { prose } from "../prose.js";
import { urls } from "../urls.js";
import {
	byline, count, day, feedLink, heading, link, listSection, minute, note, pager, rows,
} from "../widgets.js";

const CALL_SIZE = 100;
const PAGE_SIZE = 5 * CALL_SIZE;

/* Without an offset, the page that holds the named message. */
async function threadPage({ call, name, query, offset }) {
	const args = { message_id: name, limit: CALL_SIZE, full_text: Boolean(query.quotes) };
	let part = await call("get_thread", { ...args, offset });
	const start = part.offset - part.offset % PAGE_SIZE;

	if (part.offset !== start)
		part = await call("get_thread", { ...args, offset: start });

	const whole = part;

	while (isPresent(whole.next_offset) && whole.messages.length < PAGE_SIZE) {
		part = await call("get_thread", { ...args, offset: whole.next_offset });
		whole.messages.push(...part.messages);
		whole.next_offset = part.next_offset;
	}
	return whole;
}

/* Depth first, as { message, parent, depth }. Clocks err, so a reply may be the older. */
function inTreeOrder(messages) {
	const ids = new Set(messages.map(message => message.message_id));
	const unplaced = new Set(messages), nodes = [];

	function place(message, parent, depth) {
		if (!unplaced.delete(message))
			return;
		nodes.push({ message, parent, depth });
		for (const reply of messages.filter(other => other.in_reply_to === message.message_id))
			place(reply, message, depth + 1);
	}

	for (const root of messages.filter(message => !ids.has(message.in_reply_to)))
		place(root, null, 0);
	/* Headers can also form a loop. */
	for (const message of unplaced)
		place(message, null, 0);
	return nodes;
}

function newSubject(message, context) {
	const topic = ({ subject }) => subject.replace(/^(re: *)+/i, "");

	return topic(message) !== topic(context) && subjectOf(message);
}

function indented(element, depth) {
	element.style.setProperty("--depth", depth);
	return element;
}

function messageArticle({ message, parent, depth }, index, whole) {
	const id = message.message_id, subject = newSubject(message, parent ?? whole);

	return indented(h("article.mail", { id: `mail-${index}`, "data-id": id },
		byline(h("a.title", { href: urls.author(message.author_id) }, message.author),
			link(urls.thread(id), minute(message.sent_at)),
			parent && `to ${parent.author}`, link(urls.message(id), "In full")),
		subject && h("h3", subject),
		message.text && prose(message.text),
		message.text_truncated && note(link(urls.message(id), "Read the rest")),
		rows(message.patches, patch => patchItem(patch, id, message.patches.length > 1 ? patch.filename : "Patch")),
		rows(message.attachments, attachment => attachmentItem(attachment, id))), depth);
}

/* Of "[PATCH v2 3/7]", only the 3/7 tells a message from its neighbours. */
function withoutTags(subject) {
	return subject && subject.replace(/^\[[^\]]*?(\d+\/\d+)\]/, "$1");
}

function outline(nodes, whole) {
	return h("nav.outline", { "aria-label": "Messages" }, nodes.map(({ message, parent, depth }, index) =>
		indented(h("a", { href: `#mail-${index}` }, message.author, " ",
			h("span", withoutTags(newSubject(message, parent ?? whole)) || day(message.sent_at))), depth)));
}

export async function thread(page) {
	if (!page.name && page.query.id) {
		const { root_message_id } = await page.call("get_thread", { thread_id: Number(page.query.id), limit: 1 });

		return { redirect: urls.thread(root_message_id) };
	}

	const whole = await threadPage(page), nodes = inTreeOrder(whole.messages);
	const articles = nodes.map((node, index) => messageArticle(node, index, whole));
	const named = articles.find(article => article.dataset.id === page.name);
	const posting = whole.messages.find(message => message.patches.length > 0);
	const { quotes } = page.query;

	return {
		title: subjectOf(whole),
		content: [
			heading(subjectOf(whole), fateBadge(whole.fate), whole.lists.join(", "),
				count(whole.message_count, "message"), count(whole.participant_count, "person", "people"),
				posting && link(urls.series(posting.message_id), "Series"),
				link(urls.here({ quotes: !quotes && 1 }), quotes ? "Hide quotes" : "Show quotes"),
				feedLink(urls.feed("thread", whole.root_message_id)), archiveLink(whole)),
			extractsBox(whole.extracts),
			h("div.thread",
				h("div.beside", outline(nodes, whole),
					listSection("Commits", whole.commits, commit => commitItem(commit, reasonOf(commit)))),
				h("div", articles, pager(whole, PAGE_SIZE))),
		],
		shown() {
			if (named && page.name !== whole.root_message_id) {
				named.classList.add("named");
				jumpTo(named);
			}
		},
	};
}
