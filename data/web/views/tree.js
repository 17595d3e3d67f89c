/*
 * data/web/views/tree.js - a folder at some revision
 */
import { h } from "../dom.js";
import { isFile, placeHeading, refusedPlace } from "../place.js";
import { urls } from "../urls.js";
import { count, link, note, pager } from "../widgets.js";

const PAGE_SIZE = 1000;

function entryItem(entry, rev) {
	const name = entry.path.split("/").at(-1);

	if (entry.kind === "dir")
		return [h("a.title", { href: urls.tree(entry.path, { rev }) }, `${name}/`), h("span", count(entry.files, "file"))];
	if (entry.kind === "symlink")
		return [h("a.symlink", { href: urls.file(entry.path, { rev }) }, name), h("span", "symbolic link")];
	return [
		link(urls.file(entry.path, { rev }), name),
		h("span", entry.binary ? "binary" : entry.lines === undefined ? entry.kind : count(entry.lines, "line")),
	];
}

function folderPage(page, listing) {
	const { rev } = page.query;
	const entries = listing.entries.sort((a, b) => (b.kind === "dir") - (a.kind === "dir"));

	if (isFile(listing))
		return { redirect: urls.file(listing.path, { rev }) };
	return {
		title: listing.path || listing.repo,
		content: [
			placeHeading(page, listing),
			entries.length ? h("ul.entries", entries.map(entry => h("li", entryItem(entry, rev))))
				: note("There are no files here."),
			pager(listing, PAGE_SIZE),
		],
	};
}

export function tree(page) {
	return page.call("list_files", { path: page.name || null, version: page.query.rev, limit: PAGE_SIZE, offset: page.offset })
		.then(listing => folderPage(page, listing), error => refusedPlace(page, error));
}
