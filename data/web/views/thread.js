/*
 * data/web/views/thread.js - a thread, each reply under what it answers
 *
 * The first screen needs a few messages. The others come as the reader nears
 * them, and the rest of the outline soon after.
 */
import { append, h, hasModifier, jumpTo } from "../dom.js";
import { extractsBox } from "../extracts.js";
import {
	archiveLink, attachmentItem, commitItem, fateBadge, patchItem, reasonOf, sharedPrefix, subjectOf, titleLink, titleOf,
	versionName,
} from "../items.js";
import { afterFirstScreen, lazyPart, readingMarker } from "../lazy.js";
import { prose } from "../prose.js";
import { urls } from "../urls.js";
import { byline, count, day, feedLink, heading, link, listSection, minute, note, rows, section } from "../widgets.js";

const FIRST_SIZE = 20;
const BATCH_SIZE = 40;
const LINKS_PER_FRAME = 60;
const QUOTED_LINES = 4;
/* Of a message, on average. */
const LINES = 14;

function newSubject(message, context) {
	const topic = ({ subject }) => subject.replace(/^(re: *|\[[^\]\d]*\] *)+/i, "");

	return topic(message) !== topic(context) && subjectOf(message);
}

function indented(element, depth) {
	element.style.setProperty("--depth", depth);
	return element;
}

/* A link that stays on this page if reveal() gives a promise of the message's article. */
function messageLink(id, reveal, ...children) {
	function onclick(event) {
		const article = !hasModifier(event) && !event.shiftKey && reveal();

		if (article) {
			event.preventDefault();
			article.then(element => element && jumpTo(element));
		}
	}

	return h("a", { href: urls.thread(id), onclick }, children);
}

function messageArticle(message, whole, revealId) {
	const { message_id: id, parent, in_reply_to } = message, subject = newSubject(message, parent ?? whole);

	return indented(h("article.mail", { "data-id": id, "data-step": "" },
		byline(h("a.title", { href: urls.author(message.author_id) }, message.author),
			link(urls.thread(id), minute(message.sent_at)),
			parent && messageLink(in_reply_to, () => revealId(in_reply_to), `to ${parent.author}`),
			link(urls.message(id), "In full"), archiveLink(message)),
		subject && h("h2", subject),
		message.text && prose(message.text),
		message.text_truncated && note(link(urls.message(id), "Read the rest")),
		rows(message.patches, patch => patchItem(patch, id, message.patches.length > 1 ? patch.filename : "Patch")),
		rows(message.attachments, attachment => attachmentItem(attachment, id))), message.depth);
}

/* Of "[dev] [PATCH v2 3/7] mkfs: ", only the 3/7 tells a message from its neighbours. */
function shortSubject(subject, whole) {
	const [, tags = ""] = /^(?:re: *)*((?:\[[^\]]*\] *)*)/i.exec(subject), title = titleOf({ subject });

	return [/\d+\/\d+/.exec(tags)?.[0], title.slice(sharedPrefix([title, titleOf(whole)]))].filter(Boolean).join(" ");
}

/* Sets links[position] for those of the messages that have none yet. The first is at "offset". */
function addOutlineLinks(links, messages, offset, whole, revealAt) {
	const ancestors = [];

	messages.forEach((message, i) => {
		const { depth, parent = ancestors[depth - 1], date = message.sent_at } = message;
		const subject = newSubject(message, parent ?? whole);

		ancestors[depth] = message;
		links[offset + i] ??= indented(messageLink(message.message_id, () => revealAt(offset + i),
			subject ? shortSubject(subject, whole) : [message.author, " ", h("span", day(date))]), depth);
	});
}

/* "nav" has the links from "start" to "end". Laying out all others at once would halt the scrolling. */
async function growOutline(nav, links, start, end) {
	for (; start > 0 || end < links.length; start -= LINKS_PER_FRAME, end += LINKS_PER_FRAME) {
		const box = nav.closest(".beside"), { scrollTop } = box, height = nav.offsetHeight;

		nav.prepend(...links.slice(Math.max(start - LINKS_PER_FRAME, 0), Math.max(start, 0)));
		box.scrollTop = scrollTop + nav.offsetHeight - height;
		nav.append(...links.slice(end, end + LINKS_PER_FRAME));
		await new Promise(requestAnimationFrame);
	}
}

function seriesItem(series) {
	return [
		titleLink(urls.series(series.message_id), `${versionName(series)} ${titleOf(series)}`),
		byline(day(series.date), count(series.parts, "patch", "patches")),
	];
}

/* The stretches of the thread around its first page, as { start, end }. */
function batchesAround({ offset, messages, message_count }) {
	const batches = [];

	for (let end = Math.min(offset, message_count); end > 0; end -= BATCH_SIZE)
		batches.unshift({ start: Math.max(end - BATCH_SIZE, 0), end });
	for (let start = offset + messages.length; start < message_count; start += BATCH_SIZE)
		batches.push({ start, end: Math.min(start + BATCH_SIZE, message_count) });
	return batches;
}

/* "load" takes arguments of get_thread. Returns { content, articles, outline }. */
function threadBody(whole, load) {
	const nav = h("nav.outline", { "aria-label": "Messages" }), links = [], watch = readingMarker(links);
	const articles = [], positions = new Map();
	const draw = ({ offset, messages }) => messages.map((message, i) => {
		positions.set(message.message_id, offset + i);
		return articles[offset + i] = watch(messageArticle(message, whole, revealId), offset + i);
	});
	const batches = batchesAround(whole).map(({ start, end }) => ({
		start, end,
		...lazyPart(`Show messages ${start + 1} to ${end}`, (end - start) * LINES,
			async () => draw(await load({ offset: start, limit: end - start }))),
	}));

	async function revealAt(position) {
		await batches.find(({ start, end }) => start <= position && position < end)?.show();
		return articles[position];
	}

	function revealId(id) {
		return positions.has(id) && revealAt(positions.get(id));
	}

	async function completeOutline() {
		const { outline } = await load({ outline: true, offset: 0, limit: 1 });

		outline.forEach(({ message_id }, position) => positions.set(message_id, position));
		addOutlineLinks(links, outline, 0, whole, revealAt);
		await growOutline(nav, links, whole.offset, whole.offset + whole.messages.length);
	}

	addOutlineLinks(links, whole.messages, whole.offset, whole, revealAt);

	const elements = isBefore => batches.filter(({ start }) => start < whole.offset === isBefore).map(({ element }) => element);

	return {
		content: [elements(true), draw(whole), elements(false)],
		articles,
		outline: [append(nav, links), batches.length > 0 && afterFirstScreen(completeOutline)],
	};
}

export async function thread({ call, name, query, offset }) {
	if (!name && query.id) {
		const { root_message_id } = await call("get_thread", { thread_id: Number(query.id), limit: 1 });

		return { redirect: urls.thread(root_message_id) };
	}

	const { quotes } = query;
	const load = args => call("get_thread",
		{ message_id: name, tree: true, full_text: Boolean(quotes), quoted_lines: QUOTED_LINES, ...args });
	const whole = await load({ offset, limit: FIRST_SIZE }), { content, articles, outline } = threadBody(whole, load);

	return {
		title: subjectOf(whole),
		content: [
			heading(subjectOf(whole), fateBadge(whole.fate), whole.lists.join(", "),
				count(whole.message_count, "message"), count(whole.participant_count, "person", "people"),
				link(urls.here({ quotes: !quotes && 1 }), quotes ? "Shorten quotes" : "Show whole quotes"),
				feedLink(urls.feed("thread", whole.root_message_id)), archiveLink(whole)),
			extractsBox(whole.extracts),
			h("div.thread",
				h("div.beside", listSection("Series", whole.series, seriesItem), section("Messages", outline),
					listSection("Commits", whole.commits, commit => commitItem(commit, reasonOf(commit)))),
				h("div", content)),
		],
		shown() {
			const position = offset ?? whole.position;

			if (position > 0 && articles[position]) {
				articles[position].classList.add("named");
				jumpTo(articles[position]);
			}
		},
	};
}
