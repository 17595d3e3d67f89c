/*
 * data/web/place.js - the head of a file or a folder: its path and revision
 */
import { orNull, ToolError } from "./api.js";
import { fill, h } from "./dom.js";
import { shaLink } from "./items.js";
import { urls } from "./urls.js";
import { badge, count, heading, link, problem, retryButton } from "./widgets.js";

function crumbs(repo, path, rev) {
	const names = path ? path.split("/") : [];

	return [repo, ...names].map((name, depth) => depth === names.length ? name
		: [link(urls.tree(names.slice(0, depth).join("/"), { rev }), name), h("span.slash", "/")]);
}

/* "kept" has the other parameters of the page that go with any revision. */
export function revisionForm(page, placeholder, kept = {}) {
	const names = h("datalist", { id: "revisions" });
	const input = h("input", {
		name: "rev", value: page.query.rev, placeholder, list: "revisions",
		title: "A branch, tag or SHA, perhaps with @DATE or ~N; or patch:MESSAGE-ID",
		autocomplete: "off", autocapitalize: "off", spellcheck: "false",
	});

	/* Only suggestions, so a failure is not worth a word. */
	input.addEventListener("focus", async () => {
		const lists = await Promise.allSettled(["/branch", "/tag"].map(path =>
			page.call("list_files", { path, limit: 5000 })));

		fill(names, lists.flatMap(list => list.value?.entries ?? []).map(entry =>
			h("option", { value: entry.path.replace(/^\/\w+\//, "") })));
	}, { once: true });
	return h("form.revision", { action: location.pathname }, h("label", "Revision ", input), names,
		Object.entries(kept).map(([name, value]) => h("input", { type: "hidden", name, value })));
}

/* "shown" is a code tool's result, here and below. This names its code for good. */
export function pinnedRevision({ sha, patch }) {
	return patch ? `${sha}+patch:${patch.message_id}` : sha;
}

export function seriesLink({ patch }) {
	return link(urls.patch(patch.message_id), count(patch.parts, "posted patch", "posted patches"));
}

export function placeHeading(page, shown, ...particulars) {
	const { rev } = page.query;

	return h("div.place",
		heading(crumbs(shown.repo, shown.path, rev),
			shown.patch ? [badge("Not committed", "warm"), " ", seriesLink(shown), " on ", shaLink(shown.sha)]
				: shown.sha && ["at ", shaLink(shown.sha)],
			link(urls.commits(shown.path, { rev: shown.sha && (rev ?? shown.ref) }), "History"), ...particulars),
		revisionForm(page, shown.ref));
}

/* For a path or a revision that a tool refused: the reason, under a head from which to try another. */
export async function refusedPlace(page, error) {
	const top = error instanceof ToolError && await orNull(page.call("list_files", { limit: 1 }));

	if (!top)
		throw error;
	return {
		title: page.name || top.repo,
		failed: true,
		content: [
			placeHeading(page, { repo: top.repo, ref: top.ref, path: page.name }), problem(error), retryButton(page.retry),
		],
	};
}

/* Whether the path of a result of list_files is no folder. */
export function isFile(listing) {
	return listing.entries[0]?.path === listing.path;
}
