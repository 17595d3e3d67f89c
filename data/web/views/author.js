/*
 * data/web/views/author.js - someone on the lists: what they did last, when, and where they wrote most
 */
import { orNull, ToolError } from "../api.js";
import { h } from "../dom.js";
import { extractsBox } from "../extracts.js";
import { commitItem, seriesBadge, subjectOf, titleLink } from "../items.js";
import { urls } from "../urls.js";
import { byline, count, day, heading, link, listSection, note, pager, pending, rows, section, tabs } from "../widgets.js";

const GLANCE_SIZE = 5;
const PAGE_SIZE = 100;
/* A wrong clock can date a message decades from the others. */
const MAX_YEARS = 40;

function mailItem(url, mail, ...particulars) {
	return [titleLink(url(mail.message_id), subjectOf(mail)), byline(day(mail.sent_at), ...particulars)];
}

/* get_author has "recent_" before each of these names. */
const KINDS = new Map([
	["series", { title: "Series", item: series => mailItem(urls.series, series, seriesBadge(series, series.fate)) }],
	["reviews", {
		title: "Reviews",
		item: review => mailItem(urls.thread, review, ...review.tags, review.comments > 0 && count(review.comments, "comment")),
	}],
	["messages", { title: "Messages", item: message => mailItem(urls.thread, message) }],
]);

function activityChart(activity) {
	const byYear = Map.groupBy(activity, ({ month }) => Number(month.slice(0, 4)));
	const last = Math.max(...byYear.keys()), first = Math.min(...[...byYear.keys()].filter(year => year > last - MAX_YEARS));
	const most = Math.max(...activity.map(({ messages }) => messages));

	function bar({ month, messages, patches }) {
		const element = h("span", { title: `${month}: ${count(messages, "message")}, ${patches} with a patch` });

		element.style.gridColumn = Number(month.slice(5));
		element.style.height = `${100 * messages / most}%`;
		element.style.setProperty("--patches", `${100 * patches / messages}%`);
		return element;
	}

	return h("figure.activity",
		h("div", Array.from({ length: last - first + 1 }, (_, i) => {
			const year = first + i, months = byYear.get(year) ?? [];
			const total = months.reduce((sum, { messages }) => sum + messages, 0);

			return h("a", {
				href: urls.here({ show: "messages", until: `${year + 1}-01-01`, offset: null }),
				"aria-label": `${year}: ${count(total, "message")}`,
			}, h("div", months.map(bar)), year);
		})),
		h("figcaption.byline", `Messages by month, at most ${most.toLocaleString("en")}. The solid part has patches.`));
}

function threadItem(thread) {
	return [
		titleLink(urls.thread(thread.message_id), subjectOf(thread)),
		byline(day(thread.last), `${thread.their_messages} of ${count(thread.messages, "message")}`),
	];
}

async function commitsSection(call, name) {
	const log = await orNull(call("search_commits", { exact_author: name, limit: GLANCE_SIZE }));

	return log?.commits.length > 0 &&
		section("Newest commits", rows(log.commits, commitItem), byline(link(urls.commits("", { author: name }), "All →")));
}

function glance(call, person) {
	const more = show => byline(link(urls.here({ show }), "All →"));

	return h("div.context",
		[...KINDS].map(([name, { item }]) => person[`recent_${name}`].length > 0 &&
			section(`Newest ${name}`, rows(person[`recent_${name}`], item), more(name))),
		pending(() => commitsSection(call, person.name)),
		section("Most active in", rows(person.threads, threadItem), more("threads")));
}

/* A series is often sent within one second, so the next page begins with all of this page's last. */
function olderLink(mails) {
	const last = mails.at(-1).sent_at, seconds = mails[0].sent_at === last ? 0 : 1;
	const until = new Date(Date.parse(last) + seconds * 1000).toISOString().replace(".000", "");

	return h("nav.pager", { "aria-label": "Pages" }, h("a.next", { href: urls.here({ until }) }, "Older →"));
}

export async function author({ call, name, query, offset }) {
	const who = /^\d+$/.test(name) ? Number(name) : name, kind = KINDS.get(query.show), isThreads = query.show === "threads";
	const person = await call("get_author",
		{ author: who, activity: true, recent: GLANCE_SIZE, limit: isThreads ? PAGE_SIZE : GLANCE_SIZE, offset })
		.catch(error => error instanceof ToolError && who === name ? null : Promise.reject(error));

	/* The name may be several people's, or misspelt. */
	if (!person)
		return { redirect: urls.search(name, { in: "people" }) };

	const otherNames = person.names.map(other => other.name).filter(other => other !== person.name);
	const page = kind && await call("get_author", { author: person.author_id, recent: PAGE_SIZE, limit: 1, until: query.until });
	const mails = page?.[`recent_${query.show}`];

	return {
		title: person.name,
		content: [
			heading(person.name, count(person.messages, "message"),
				["from ", day(person.first_seen), " to ", day(person.last_seen)],
				link(urls.commits("", { author: person.name }), "Commits"),
				link(urls.queue({ author: person.name }), "Open series")),
			otherNames.length > 0 && note(`Also writes as ${otherNames.join(", ")}.`),
			activityChart(person.activity),
			extractsBox(person),
			tabs("What to show", "show", kind || isThreads ? query.show : undefined,
				[[undefined, "Overview"], ...[...KINDS].map(([show, { title }]) => [show, title]), ["threads", "Threads"]]),
			kind && [
				query.until && note(`Before ${query.until}. `, link(urls.here({ until: null }), "Show the newest")),
				rows(mails, kind.item) || note("There are none."),
				mails.length === PAGE_SIZE && olderLink(mails),
			],
			isThreads && [listSection("Most active in", person.threads, threadItem), pager(person, PAGE_SIZE)],
			!kind && !isThreads && glance(call, person),
		],
	};
}
