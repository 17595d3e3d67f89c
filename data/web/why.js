/*
 * data/web/why.js - the answer of "why", for the panel beside a file
 */
import { diffView } from "./diff.js";
import { h, isPresent } from "./dom.js";
import {
	bodyOf, commitItem, discussionItem, followupSections, quotingCommentItem, shaLink, versionName,
} from "./items.js";
import { formatLines, urls } from "./urls.js";
import {
	badge, count, day, joined, link, listSection, moreButton, note, section,
} from "./widgets.js";

function versionsSection({ versions, first_appeared }) {
	return listSection("Posted", versions, version => joined([
		link(urls.patch(version.message_id), versionName(version)),
		day(version.date),
		version.message_id === first_appeared?.message_id && badge("First appears"),
		version.applied && badge("Applied", "good"),
	], " "));
}

/* "passed" has the later commits that did not change what the lines mean. */
function commitArticle(origin, passed, isAlone) {
	return h("article.origin",
		commitItem(origin, !isAlone && `wrote ${origin.lines.map(formatLines).join(", ")}`),
		passed.length > 0 &&
			note("Since moved, renamed or reformatted by ", joined(passed.map(({ sha }) => shaLink(sha)), ", ")),
		bodyOf(origin),
		origin.comments?.length > 0 && section("Review", origin.comments.map(comment =>
			quotingCommentItem(comment, `on ${versionName(comment)}`))),
		listSection("Discussion", origin.threads, discussionItem) ||
			note("No discussion of this commit is in the archive."),
		listSection("Named, but not in this archive", origin.unindexed_messages, id => h("code", id)),
		versionsSection(origin),
		origin.since && followupSections(origin.since),
		origin.omitted && note("This is shortened: ", link(urls.commit(origin.sha), "the commit"), " has it all."));
}

/* A sweep gives way to the commit that explains its lines. A doubtful one is shown too, an adaptation second. */
function originArticles(origin, isAlone) {
	const index = origin.earlier.findIndex(({ sha }) => sha === origin.explained_by);
	const sweeps = [origin, ...origin.earlier.slice(0, index)].filter(commit => commit.mechanical);

	if (index < 0)
		return commitArticle(origin, origin.through, isAlone);

	const articles = [
		!origin.mechanical && commitArticle(origin, origin.through, isAlone),
		commitArticle(origin.earlier[index], origin.mechanical ? [...origin.through, ...sweeps] : sweeps, isAlone),
	];

	return origin.sweep === "adaptation" ? articles.reverse() : articles;
}

async function origins(call, target, offset) {
	const why = await call("why", { ...target, offset });

	return [
		why.cut && !offset && note(`Only lines ${why.start_line} to ${why.end_line} are explained.`),
		why.origins.map(origin => originArticles(origin, why.total_origins === 1)),
		isPresent(why.next_offset) &&
			moreButton(`Show ${count(why.total_origins - why.next_offset, "more commit")}`,
				() => origins(call, target, why.next_offset)),
	];
}

async function changes(call, target, offset) {
	const history = await call("line_history", { ...target, offset });

	return [
		history.commits.map(commit => {
			const view = diffView();

			view.add(/^@@.*/ms.exec(commit.diff)?.[0]);
			return h("article.origin", commitItem(commit), view.element);
		}),
		isPresent(history.next_offset) &&
			moreButton("Show older changes", () => changes(call, target, history.next_offset)),
	];
}

/* The target is the arguments that name the lines. */
export async function explanation(call, target) {
	return [
		await origins(call, target),
		moreButton("Show every change to these lines", () => changes(call, target)),
	];
}
