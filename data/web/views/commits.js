/*
 * data/web/views/commits.js - the log of a revision, a path or an author
 */
import { commitItem, diffstat } from "../items.js";
import { urls } from "../urls.js";
import { feedLink, heading, link, note, pager, rows } from "../widgets.js";

const PAGE_SIZE = 50;

export function logItem(commit) {
	const discussion = commit.links?.find(({ kind }) => kind === "discussion");

	return commitItem(commit, commit.files > 0 && diffstat(commit),
		discussion && link(urls.thread(discussion.message_id), "Discussion"));
}

export async function commits({ call, name, query, offset }) {
	const log = await call("search_commits",
		{ paths: name || null, range: query.rev, exact_author: query.author, limit: PAGE_SIZE, offset });
	const title = `Commits${name && ` to ${name}`}${query.author ? ` by ${query.author}` : ""}`;

	return {
		title,
		content: [
			heading(title, `On ${log.range}`, "newest first",
				feedLink(urls.feed("commits", name, { range: query.rev, exact_author: query.author }))),
			rows(log.commits, logItem) || note("There are no such commits."),
			log.incomplete && note("Time ran out, so some may be missing."),
			pager(log, PAGE_SIZE),
		],
	};
}
