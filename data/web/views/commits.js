/*
 * data/web/views/commits.js - the log of a revision, a path or an author
 */
import { orNull } from "../api.js";
import { h } from "../dom.js";
import { commitItem, diffstat } from "../items.js";
import { revisionForm, seriesLink } from "../place.js";
import { isSeries, treeRevision, urls } from "../urls.js";
import { badge, feedLink, heading, link, note, pager, rows } from "../widgets.js";

const PAGE_SIZE = 50;

export function logItem(commit, ...particulars) {
	const discussion = commit.links?.find(({ kind }) => kind === "discussion");

	return commitItem(commit, commit.files > 0 && diffstat(commit), ...particulars,
		discussion && link(urls.thread(discussion.message_id), "Discussion"));
}

/* A commit has "path" if the log follows one file. */
function entry(commit, name, isOfEveryBranch) {
	const { sha, branch, backpatched_to: others, path, old_path } = commit;

	return logItem(commit,
		isOfEveryBranch && h("a.badge.plain", { href: urls.here({ rev: branch, offset: null }) }, branch),
		others?.length > 0 && `also on ${others.join(", ")}`,
		path && link(urls.file(path, { rev: sha }), path === name ? "File" : ["As ", h("code", path)]),
		old_path && [badge("Renamed", "warm"), " from ", h("code", old_path)]);
}

/* A fix that went to six branches is one row, which names the others. */
function withoutBackpatches(commits) {
	return commits.filter((commit, i) => !commits.slice(0, i).some(({ subject, backpatched_to: branches }) =>
		subject === commit.subject && branches?.includes(commit.branch)));
}

export async function commits(page) {
	const { call, name, query: { rev, author }, offset } = page;
	const series = isSeries(rev) && await call("list_files", { version: rev, limit: 1 });
	const range = series ? series.sha : rev;
	const args = { range, exact_author: author, limit: PAGE_SIZE, offset };
	/* A file that a series adds has no commits, so the history does not know its path. */
	const asked = call("search_commits", { ...args, paths: name || null });
	const log = await (series ? orNull(asked) : asked) ?? { commits: [] };
	const isOfEveryBranch = !rev || rev === "all";
	const title = `Commits${name && ` to ${name}`}${author ? ` by ${author}` : ""}`;

	return {
		title,
		content: [
			h("div.place",
				heading(title, series ? ["Before ", seriesLink(series)] : `On ${log.range}`, "newest first",
					link(urls.file(name, { rev: treeRevision(rev) }), name ? `Open ${name.split("/").at(-1)}` : "Files"),
					rev && link(urls.here({ rev: null, offset: null }), "Every branch"),
					feedLink(urls.feed("commits", name, { range, exact_author: author }))),
				revisionForm(page, "every branch", { author })),
			rows(withoutBackpatches(log.commits), commit => entry(commit, name, isOfEveryBranch)) ||
				note("There are no such commits."),
			log.incomplete && note("Time ran out, so some may be missing."),
			pager(log, PAGE_SIZE),
		],
	};
}
