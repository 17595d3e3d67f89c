/*
 * data/web/views/author.js - someone on the lists, what they did last, and where they wrote most
 */
import { extractsBox } from "../extracts.js";
import { seriesBadge, subjectOf, titleLink } from "../items.js";
import { urls } from "../urls.js";
import { byline, count, day, heading, link, listSection, note, pager } from "../widgets.js";

const PAGE_SIZE = 30;

function recentSections(person) {
	const item = (url, mail, ...particulars) =>
		[titleLink(url(mail.message_id), subjectOf(mail)), byline(day(mail.sent_at), ...particulars)];

	return [
		listSection("Newest series", person.recent_series, series =>
			item(urls.series, series, seriesBadge(series, series.fate))),
		listSection("Newest reviews", person.recent_reviews, review => item(urls.thread, review, ...review.tags)),
		listSection("Newest messages", person.recent_messages, message => item(urls.thread, message)),
	];
}

export async function author({ call, name, offset }) {
	const person = await call("get_author",
		{ author: /^\d+$/.test(name) ? Number(name) : name, limit: PAGE_SIZE, offset });
	const otherNames = person.names.map(other => other.name).filter(other => other !== person.name);

	return {
		title: person.name,
		content: [
			heading(person.name, count(person.messages, "message"),
				["from ", day(person.first_seen), " to ", day(person.last_seen)],
				link(urls.commits("", { author: person.name }), "Commits")),
			otherNames.length > 0 && note(`Also writes as ${otherNames.join(", ")}.`),
			extractsBox(person),
			!offset && recentSections(person),
			listSection("Most active in", person.threads, thread => [
				titleLink(urls.threadByNumber(thread.thread_id), subjectOf(thread)),
				byline(day(thread.last), `${thread.their_messages} of ${count(thread.messages, "message")}`),
			]),
			pager(person, PAGE_SIZE),
		],
	};
}
