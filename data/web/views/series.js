/*
 * data/web/views/series.js - a series' versions and its fate, on a timeline
 */
import { h } from "../dom.js";
import { FATES, landingItem, seriesBadge, shaLink, subjectOf, titleLink, versionName } from "../items.js";
import { urls } from "../urls.js";
import { byline, count, day, heading, link, note } from "../widgets.js";

function milestone(date, tone, ...children) {
	return { date, element: h(`li.${tone}`, day(date), h("div", children)) };
}

function versionMilestone(series, version, index) {
	const { versions } = series, { landed_parts: landed, message_id: id } = version, previous = versions[index - 1];

	return milestone(version.date, FATES[version.fate].tone,
		h("strong", versionName(version)), " ", titleLink(urls.patch(id), subjectOf(version)),
		byline(seriesBadge(series, version.fate), count(version.parts, "patch", "patches"),
			landed.length > 0 && landed.length < version.parts && `of which ${landed.join(", ")} landed`, link(urls.thread(id), "Thread"),
			previous && link(urls.compare(previous.message_id, id, 1), `Compare with ${versionName(previous)}`),
			index > 1 && link(urls.compare(versions[0].message_id, id, 1), `with ${versionName(versions[0])}`)));
}

/* The commits of every version that has some. Parts may land long before the rest. */
async function landings(call, series) {
	const found = new Map();

	for (const version of series.versions.filter(({ fate }) => fate === "landed" || fate === "reverted")) {
		const { commits } = await call("get_patch", { message_id: version.message_id });

		for (const commit of commits)
			if (!found.has(commit.sha) || commit.rank < found.get(commit.sha).rank)
				found.set(commit.sha, commit);
	}
	return [...found.values()];
}

export async function series({ call, name }) {
	const posted = await call("get_patch", { message_id: name });

	if (!posted.series)
		return {
			title: subjectOf(posted),
			content: [
				heading(subjectOf(posted), link(urls.patch(name), "Patch")),
				note("Its series is not known yet: the mail has not been linked."),
			],
		};

	const { versions, fate } = posted.series, title = subjectOf(versions.at(-1));
	const commits = await landings(call, posted.series);
	const unlisted = posted.series.commits.filter(sha => !commits.some(commit => commit.sha === sha));
	const milestones = [
		...versions.map((version, index) => versionMilestone(posted.series, version, index)),
		...commits.map(commit => milestone(commit.date, commit.reverted_by ? "commit.bad" : "commit.good",
			"Commit ", landingItem(commit))),
	].sort((a, b) => a.date.localeCompare(b.date));

	return {
		title,
		content: [
			heading(title, seriesBadge(posted.series, fate), posted.series.partly_landed && "in part",
				posted.author, count(versions.length, "version")),
			h("ol.timeline", milestones.map(({ element }) => element)),
			unlisted.length > 0 && byline("Other commits of this series", ...unlisted.map(shaLink)),
		],
	};
}
