/*
 * data/web/place.js - the head of a file or a folder: its path and revision
 */
import { orNull, ToolError } from "./api.js";
import { fill, h } from "./dom.js";
import { shaLink } from "./items.js";
import { urls } from "./urls.js";
import { heading, link, problem } from "./widgets.js";

function crumbs(repo, path, rev) {
	const names = path ? path.split("/") : [];

	return [repo, ...names].map((name, depth) => depth === names.length ? name
		: [link(urls.tree(names.slice(0, depth).join("/"), { rev }), name), h("span.slash", "/")]);
}

function revisionForm(page, shown) {
	const names = h("datalist", { id: "revisions" });
	const input = h("input", {
		name: "rev", value: page.query.rev, placeholder: shown.ref, list: "revisions",
		title: "A branch, tag or SHA, perhaps with @DATE or ~N",
		autocomplete: "off", autocapitalize: "off", spellcheck: "false",
	});

	/* Only suggestions, so a failure is not worth a word. */
	input.addEventListener("focus", async () => {
		const lists = await Promise.allSettled(["/branch", "/tag"].map(path =>
			page.call("list_files", { path, limit: 5000 })));

		fill(names, lists.flatMap(list => list.value?.entries ?? []).map(entry =>
			h("option", { value: entry.path.replace(/^\/\w+\//, "") })));
	}, { once: true });
	return h("form.revision", { action: location.pathname }, h("label", "Revision ", input), names);
}

/* "shown" is a code tool's result. */
export function placeHeading(page, shown, ...particulars) {
	const { rev } = page.query;

	return h("div.place",
		heading(crumbs(shown.repo, shown.path, rev), shown.sha && ["at ", shaLink(shown.sha)],
			link(urls.commits(shown.path, { rev: shown.sha && rev }), "History"), ...particulars),
		revisionForm(page, shown));
}

/* For a path or a revision that a tool refused: the reason, under a head from which to try another. */
export async function refusedPlace(page, error) {
	const top = error instanceof ToolError && await orNull(page.call("list_files", { limit: 1 }));

	if (!top)
		throw error;
	return {
		title: page.name || top.repo,
		content: [placeHeading(page, { repo: top.repo, ref: top.ref, path: page.name }), problem(error)],
	};
}

/* Whether the path of a result of list_files is no folder. */
export function isFile(listing) {
	return listing.entries[0]?.path === listing.path;
}
