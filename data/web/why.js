/*
 * data/web/why.js - the answer of "why", for the panel beside a file
 */
import { diffView } from "./diff.js";
import { h, isPresent } from "./dom.js";
import {
	bodyOf, commitItem, discussionItem, followupSections, quotingCommentItem, subjectOf, titleLink, versionName,
} from "./items.js";
import { prose } from "./prose.js";
import { formatLines, isSeries, urls } from "./urls.js";
import {
	badge, byline, count, day, joined, link, listSection, moreButton, note, section,
} from "./widgets.js";

/* The kinds of docs/why.md. */
const SWEEPS = {
	adaptation: "Adapted to a new interface",
	argument: "Changed arguments",
	import: "Imported",
	move: "Moved",
	regeneration: "Generated again",
	rename: "Renamed",
	replacement: "Replaced throughout",
	revert: "Restored by a revert",
	rewrap: "Rewrapped",
	spelling: "Spelling",
	type: "Changed a type",
};

function versionsSection({ versions, first_appeared }) {
	return listSection("Posted", versions, version => joined([
		link(urls.patch(version.message_id), versionName(version)),
		day(version.date),
		version.message_id === first_appeared?.message_id && badge("First appears"),
		version.applied && badge("Applied", "good"),
	], " "));
}

/* Newest first: the commits that kept the text, its origin, and those that changed the statement before. */
function chainSection(origin, leader) {
	const chain = [...origin.through.toReversed(), origin, ...origin.earlier];
	const role = commit => origin.through.includes(commit) ? badge("Moved or reformatted")
		: commit.sweep && badge(SWEEPS[commit.sweep] ?? commit.sweep, commit.mechanical ? "plain" : "warm");

	return chain.length > 1 && section("How it came to be", h("ol.chain", chain.map(commit =>
		h(commit === leader ? "li.leader" : "li",
			link(urls.commit(commit.sha), subjectOf(commit)),
			byline(day(commit.date), commit.author, role(commit), commit === leader && badge("Explained here", "good"))))));
}

function linesWritten({ lines }) {
	return `wrote ${lines.map(formatLines).join(", ")}`;
}

/* "passed" counts the later commits that did not change what the lines mean. */
function commitArticle(origin, isAlone, { passed, chain }) {
	return h("article.origin", { "data-step": "" },
		commitItem(origin, !isAlone && linesWritten(origin)),
		passed > 0 && note(`${count(passed, "later commit")} only moved, renamed or reformatted it.`),
		bodyOf(origin),
		origin.comments?.length > 0 && section("Review", origin.comments.map(comment =>
			quotingCommentItem(comment, `on ${versionName(comment)}`))),
		listSection("Discussion", origin.threads, discussionItem) ||
			note("No discussion of this commit is in the archive."),
		listSection("Named, but not in this archive", origin.unindexed_messages, id => h("code", id)),
		versionsSection(origin),
		chain,
		origin.since && followupSections(origin.since),
		origin.omitted && note("This is shortened: ", link(urls.commit(origin.sha), "the commit"), " has it all."));
}

/* A sweep gives way to the commit that explains its lines. A doubtful one is shown too, an adaptation second. */
function originArticles(origin, isAlone) {
	const explainer = origin.earlier.find(({ sha }) => sha === origin.explained_by);
	const told = !explainer ? [origin] : origin.mechanical ? [explainer]
		: origin.sweep === "adaptation" ? [explainer, origin] : [origin, explainer];
	const passed = origin.through.length + (origin.mechanical && explainer ? origin.earlier.indexOf(explainer) + 1 : 0);

	return told.map((commit, i) => commitArticle(commit, isAlone, i === 0 && { passed, chain: chainSection(origin, commit) }));
}

function patchArticle(patch) {
	return h("article.origin", { "data-step": "" },
		titleLink(urls.patch(patch.message_id, { file: patch.filename }), subjectOf(patch)),
		byline(badge("Not committed", "warm"), patch.author, day(patch.date), linesWritten(patch)),
		patch.message && prose(patch.message),
		patch.comments.length > 0 && section("Review", patch.comments.map(comment => quotingCommentItem(comment))));
}

async function origins(call, target, offset) {
	const why = await call("why", { ...target, offset });

	return [
		why.cut && !offset && note(`Only lines ${why.start_line} to ${why.end_line} are explained.`),
		why.patches?.map(patchArticle),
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
		!isSeries(target.version) && moreButton("Show every change to these lines", () => changes(call, target)),
	];
}
