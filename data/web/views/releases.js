/*
 * data/web/views/releases.js - the tags, and what each brought
 */
import { h } from "../dom.js";
import { commitItem, fateBadge, shaLink, subjectOf, titleLink, titleOf, versionName } from "../items.js";
import { urls } from "../urls.js";
import { byline, count, day, heading, link, listSection, moreButton, note, pager, rows, section } from "../widgets.js";

const PAGE_SIZE = 50;
const MAX_TAGS = 5000;
const AT_FIRST = 15;

/* As rows(), with all but the first few behind a button. */
function firstRows(things, render) {
	return [
		rows(things.slice(0, AT_FIRST), render),
		things.length > AT_FIRST &&
			moreButton(`Show the other ${things.length - AT_FIRST}`, async () => rows(things.slice(AT_FIRST), render)),
	];
}

async function allReleases(call, offset) {
	const tags = [];

	for (let next = 0; next !== null;) {
		const page = await call("list_files", { path: "/tag", limit: MAX_TAGS, offset: next });

		tags.push(...page.entries.map(entry => ({ ...entry, name: entry.path.slice("/tag/".length) })));
		next = page.next_offset ?? null;
	}
	tags.sort((a, b) => b.date.localeCompare(a.date) || b.name.localeCompare(a.name, "en", { numeric: true }));
	return {
		title: "Releases",
		content: [
			heading("Releases", count(tags.length, "tag"), link(urls.release("HEAD"), "What is not yet released")),
			rows(tags.slice(offset, offset + PAGE_SIZE), tag =>
				[titleLink(urls.release(tag.name), tag.name), byline(day(tag.date), tag.subject)]) ||
				note("The repository has no tags."),
			pager({ offset, next_offset: offset + PAGE_SIZE < tags.length ? offset + PAGE_SIZE : null }, PAGE_SIZE),
		],
	};
}

function seriesItem(series) {
	const names = people => people.map(({ name }) => name).join(", ");

	return [
		titleLink(urls.series(series.message_id), titleOf(series)), series.fate === "reverted" && [" ", fateBadge(series.fate)],
		byline(names(series.authors), versionName(series), ["posted ", day(series.date)],
			series.reviewers.length > 0 && `reviewed by ${names(series.reviewers)}`,
			link(urls.thread(series.message_id), "Thread")),
		h("details.byline", h("summary", count(series.commits.length, "commit")),
			series.commits.map(commit => h("div", shaLink(commit.sha), " ", subjectOf(commit)))),
	];
}

function peopleSection(title, people, urlOf) {
	return people.length > 0 && section(`${title} (${people.length})`, firstRows(people, ({ name, commits, uncredited }) => [
		link(urlOf(name), name),
		byline(count(commits, "commit"), uncredited && `${uncredited} without the tag that they gave on the list`),
	]));
}

export async function releases({ call, name, offset }) {
	if (!name)
		return allReleases(call, offset ?? 0);

	const release = await call("get_release", { range: name, limit: PAGE_SIZE, offset });
	const [tip, previous] = release.range.split("..").reverse(), others = release.other_commits;
	const title = name === "HEAD" ? "Not yet released" : name;

	return {
		title,
		content: [
			heading(title, previous && ["Since ", link(urls.release(previous), previous)],
				link(urls.commits("", { rev: release.range }), count(release.total_commits, "commit")),
				count(release.total, "series", "series"), link(urls.tree("", { rev: tip }), "Files"),
				link(urls.release(""), "All releases")),
			h("div.release",
				h("div",
					listSection("Series", release.series, seriesItem), pager(release, PAGE_SIZE),
					listSection("Missing fixes", release.unfixed_branches, unfixed => [
						titleLink(urls.commit(unfixed.fix), subjectOf(unfixed)),
						byline([`${unfixed.branch} has `, shaLink(unfixed.faulty), " and lacks this fix"]),
					]),
					others.length > 0 && section("Commits from no posted series", firstRows(others, commitItem))),
				h("div.people",
					peopleSection("Authors", release.authors, author => urls.commits("", { rev: release.range, author })),
					peopleSection("Reviewers", release.reviewers, reviewer => urls.search(reviewer, { in: "people" })))),
		],
	};
}
