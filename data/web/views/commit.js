/*
 * data/web/views/commit.js - a commit, where it came from, and what followed
 */
import { addPage, diffView } from "../diff.js";
import { h } from "../dom.js";
import {
	bodyOf, commitItem, diffstat, discussionItem, followupSections, reasonOf, shaLink, subjectOf, titleLink,
} from "../items.js";
import { sidePanel } from "../panel.js";
import { lineChooser } from "../review/choice.js";
import { sidesOfCommit } from "../review/sides.js";
import { isSeries, urls } from "../urls.js";
import { badge, byline, count, day, heading, joined, link, listSection, note, section } from "../widgets.js";

function postedItem(patch, sha) {
	return [
		titleLink(urls.patch(patch.message_id, { file: patch.filename }),
			[patch.version ? `Patch v${patch.version}` : "Patch", " by ", patch.author]),
		patch.rank === 1 && [" ", badge("Applied", "good")],
		byline(day(patch.date), reasonOf(patch), link(urls.series(patch.message_id), "Series"),
			link(urls.compare(patch.message_id, sha), "Compare with the commit")),
	];
}

function survivalSection({ lines_added, lines_alive, alive_at }) {
	return lines_added > 0 && lines_alive !== undefined && section("Since",
		note(`${alive_at} still has ${lines_alive.toLocaleString("en")} of its ${count(lines_added, "added line")}.`));
}

function context(shown) {
	return h("div.context",
		listSection("Discussion", shown.threads, discussionItem) ||
			section("Discussion", note("None is in the archive.")),
		listSection("Posted", shown.patches, patch => postedItem(patch, shown.sha)),
		listSection("On other branches", shown.backpatches, other => commitItem(other, other.branch)),
		listSection("First released in", shown.releases, release => [
			titleLink(urls.release(release.tag), release.tag),
			byline(release.branch, day(release.date), link(urls.tree("", { rev: release.tag }), "Files")),
		]),
		followupSections(shown.aftermath),
		listSection("Not fixed in", shown.unfixed_branches, unfixed => [
			titleLink(urls.tree("", { rev: unfixed.branch }), unfixed.branch),
			byline(["has ", shaLink(unfixed.faulty)], ["lacks its fix ", shaLink(unfixed.fix)],
				unfixed.via === "prose" && "read from prose"),
		]),
		survivalSection(shown.aftermath));
}

function fileItem(file, urlOf) {
	const url = urlOf(file.path);

	return h("li",
		h("div", file.old_path && `${file.old_path} → `, url ? link(url, file.path) : file.path,
			file.status === "D" && " (deleted)"),
		file.binary ? h("span", "binary") : diffstat(file));
}

function changesSection(call, shown) {
	const readable = new Set(shown.files.filter(file => file.status !== "D" && !file.binary).map(file => file.path));
	const urlOf = (path, line) => readable.has(path) && urls.file(path, { rev: shown.sha, line });
	const panel = sidePanel(), attach = lineChooser(call, panel), sides = sidesOfCommit(shown);
	const view = diffView({ urlOf, onFile: file => attach(file, sides) });
	const more = addPage(view, shown, "diff", offset => call("get_commit", { commit: shown.sha, offset }));

	return section([count(shown.files.length, "file"), " changed ", diffstat(shown)],
		shown.parents.length > 1 && note("A merge is compared with its first parent."),
		shown.files.length > 0 && h("ul.entries", shown.files.map(file => fileItem(file, urlOf))),
		h("div.with-panel", h("div", view.element, more), panel.element));
}

export async function commit({ call, name }) {
	if (isSeries(name))
		return { redirect: urls.patch(name.replace(/^.*?patch:/, "")) };

	const shown = await call("get_commit", { commit: name });

	return {
		title: subjectOf(shown),
		content: [
			heading(subjectOf(shown), shaLink(shown.sha),
				[link(urls.commits("", { author: shown.author }), shown.author), " wrote it ", day(shown.authored_at)],
				["committed ", day(shown.committed_at), shown.committer !== shown.author && ` by ${shown.committer}`],
				["on ", link(urls.commits("", { rev: shown.branch }), shown.branch)],
				shown.parents.length > 0 && ["after ", joined(shown.parents.map(shaLink), " and ")],
				link(urls.tree("", { rev: shown.sha }), "Files")),
			h("div.story", bodyOf(shown), context(shown)),
			changesSection(call, shown),
		],
	};
}
