/*
 * data/web/views/author.js - someone on the lists, and where they wrote most
 */
import { extractsBox } from "../extracts.js";
import { subjectOf, titleLink } from "../items.js";
import { urls } from "../urls.js";
import { byline, count, day, heading, link, listSection, note, pager } from "../widgets.js";

const PAGE_SIZE = 30;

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
			listSection("Most active in", person.threads, thread => [
				titleLink(urls.threadByNumber(thread.thread_id), subjectOf(thread)),
				byline(day(thread.last), `${thread.their_messages} of ${count(thread.messages, "message")}`),
			]),
			pager(person, PAGE_SIZE),
		],
	};
}
