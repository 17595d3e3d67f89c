/*
 * data/web/place.js - the head of a file or a folder: its path and revision
 */
import { fill, h } from "./dom.js";
import { shaLink } from "./items.js";
import { urls } from "./urls.js";
import { heading, link } from "./widgets.js";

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
		heading(crumbs(shown.repo, shown.path, rev), ["at ", shaLink(shown.sha)],
			link(urls.commits(shown.path, { rev }), "History"), ...particulars),
		revisionForm(page, shown));
}
