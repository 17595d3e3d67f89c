/*
 * data/web/review/versions.js - a series' versions and its commits, in one line
 */
import { h } from "../dom.js";
import { FATES, seriesBadge, shaLink, versionName } from "../items.js";
import { urls } from "../urls.js";
import { badge, byline, count, day, joined, link } from "../widgets.js";

const MAX_COMMITS = 2;

function fateOf(series, { fate, landed_parts: landed, parts }) {
	if (landed.length > 0 && landed.length < parts)
		return badge(`${landed.length} of ${parts} landed`, "good");
	return fate !== "not_landed" && seriesBadge(series, fate);
}

function comparison(one, other) {
	const [from, to] = one.version < other.version ? [one, other] : [other, one];

	return urls.compare(from.message_id, to.message_id, 1);
}

/* "series" is that of get_patch, and "current" one of its versions. */
export function timeline(series, current) {
	const { versions, commits } = series;

	return (versions.length > 1 || commits.length > 0) && h("ol.timeline", { "aria-label": "Versions" },
		versions.map(version => h(`li.${version.fate === "not_landed" ? "plain" : FATES[version.fate].tone}`,
			{ "aria-current": version === current && "true" },
			h("a.title", { href: urls.series(version.message_id) }, versionName(version)), " ", fateOf(series, version),
			byline(day(version.date), count(version.parts, "patch", "patches")),
			version !== current && byline(link(comparison(version, current), `Compare with ${versionName(current)}`)))),
		commits.length > 0 && h(`li.commit.${series.fate === "reverted" ? "bad" : "good"}`,
			h("span.title", count(commits.length, "commit")),
			byline(joined(commits.slice(0, MAX_COMMITS).map(shaLink), " ")),
			commits.length > MAX_COMMITS && h("details.byline", h("summary", `and ${commits.length - MAX_COMMITS} more`),
				commits.slice(MAX_COMMITS).map(sha => h("div", shaLink(sha))))));
}
