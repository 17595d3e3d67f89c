/*
 * data/web/views/tree.js - a folder at some revision
 */
import { h } from "../dom.js";
import { placeHeading } from "../place.js";
import { urls } from "../urls.js";
import { count, link, note, pager } from "../widgets.js";

const PAGE_SIZE = 1000;

function entryItem(entry, rev) {
	const name = entry.path.split("/").at(-1);

	if (entry.kind === "dir")
		return [h("a.title", { href: urls.tree(entry.path, { rev }) }, `${name}/`), h("span", count(entry.files, "file"))];
	if (entry.lines === undefined || entry.binary)
		return [name, h("span", entry.binary ? "binary" : entry.kind)];
	return [link(urls.file(entry.path, { rev }), name), h("span", count(entry.lines, "line"))];
}

export async function tree(page) {
	const { rev } = page.query;
	const listing = await page.call("list_files",
		{ path: page.name || null, version: rev, limit: PAGE_SIZE, offset: page.offset });
	const entries = listing.entries.sort((a, b) => (b.kind === "dir") - (a.kind === "dir"));

	if (entries[0]?.path === listing.path)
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
