/*
 * data/web/views/queue.js - the series that wait, and those that have waited
 */
import { ToolError } from "../api.js";
import { h } from "../dom.js";
import { findingCounts, REVIEW_STATES, stateBadge, STATES, tagBadge, titleLink, titleOf, versionName } from "../items.js";
import { urls } from "../urls.js";
import { badge, byline, count, day, feedLink, heading, joined, link, note, pager, problem, tabs } from "../widgets.js";

const PAGE_SIZE = 50;
const TABS = [
	[undefined, "Open"], ["new,needs_review", "To review"], ["waiting_on_author", "Waiting on author"],
	["reviewed", "Ready"], ["landed", "Landed"], ["all", "All"],
];
/* Arguments of list_series, each with its label and an example or its choices. */
const FILTERS = {
	subject: ["Subject", "words in it"],
	author: ["Author", "a name"],
	reviewer: ["Reviewer", "a name"],
	paths: ["Paths", "src/ *.h"],
	since: ["Posted since", "30d"],
	quiet_since: ["Quiet since", "2w"],
	until: ["As it was on", "2024-06-01"],
	list: ["List", "its name"],
	state: ["State", [["", "Open"], ["new,needs_review", "To review"],
		...Object.entries(STATES).map(([state, { text }]) => [state, text]), ["all", "All"]]],
	applies: ["Applies", [["", "Either way"], ["true", "Yes"], ["false", "No"]]],
	ours: ["Repository", [["", "This one"], ["false", "Any"]]],
};

function argumentsOf(query) {
	const args = Object.fromEntries(Object.keys(FILTERS).map(name => [name, query[name]]));

	return {
		...args,
		state: query.state === "all" ? null : query.state ?? "open",
		paths: query.paths?.trim().split(/\s+/),
		applies: query.applies && query.applies === "true",
		ours: query.ours && query.ours === "true",
	};
}

function field(name, [label, offer], value = "") {
	if (typeof offer === "string")
		return h("label", label, h("input", { name, value, placeholder: offer, autocapitalize: "off", spellcheck: "false" }));

	const choices = offer.some(([choice]) => choice === value) ? offer : [...offer, [value, value]];

	return h("label", label, h("select", { name }, choices.map(([choice, text]) =>
		h("option", { value: choice, selected: choice === value && "" }, text))));
}

function filterForm(query, isRefused) {
	const given = Object.entries(FILTERS).filter(([name]) => name !== "state" && query[name]);

	return h("details.filters", { open: isRefused && "" },
		h("summary", "Filters", given.map(([name, [label]]) => [" ", h("span.tag", `${label} ${query[name]}`)])),
		h("form", { action: urls.queue() }, Object.entries(FILTERS).map(([name, filter]) => field(name, filter, query[name])),
			h("div", h("button", "Filter"), " ", given.length > 0 && link(urls.queue({ state: query.state }), "Clear"))));
}

/* That a review is complete goes without saying. */
function reviewMarks(review) {
	const { state, errors, warnings, notes } = review;

	if (state === "complete")
		return errors + warnings + notes > 0 ? findingCounts(review) : badge("No findings");
	return [badge(`Automatic review ${state}`, REVIEW_STATES[state]), " ", findingCounts(review)];
}

function seriesRow(series) {
	const { parts, open_comments: open, missing_parts: missing, review } = series;

	return h("li", { "data-step": "" },
		h("div", titleLink(urls.series(series.message_id), titleOf(series)),
			byline(link(urls.here({ author: series.author, offset: null }), series.author), versionName(series),
				count(parts, "patch", "patches"), day(series.date),
				series.active_at.slice(0, 10) > series.date && ["last reply ", day(series.active_at)],
				series.delegate && `delegated to ${series.delegate}`)),
		h("div.tags", joined([
			...series.tags.map(tag => tagBadge(tag, tag.parts < parts && `${tag.parts} of ${parts}`)),
			missing > 0 && badge(`${count(missing, "part")} missing`, "bad"),
			open > 0 && badge(count(open, "open comment"), "warm"),
			review && reviewMarks(review),
		], " ")),
		h("div.state", series.ours ? stateBadge(series.state) : badge("Another repository")));
}

export async function queue({ call, query, offset }) {
	const args = argumentsOf(query), { until, ...feedArguments } = args;
	/* A filter that is refused stays in its form, to be mended. */
	const found = await call("list_series", { ...args, limit: PAGE_SIZE, offset }).catch(error => {
		if (!(error instanceof ToolError))
			throw error;
		return { error };
	});

	return {
		title: "Queue",
		content: [
			heading("Queue", "Each series as of its newest version, the latest first",
				!until && feedLink(urls.feed("queue", "", feedArguments))),
			tabs("State", "state", query.state, TABS),
			filterForm(query, Boolean(found.error)),
			found.error ? problem(found.error)
				: found.series.length > 0 ? h("ul.rows.queue", found.series.map(seriesRow)) : note("No series matches."),
			pager(found, PAGE_SIZE),
		],
	};
}
