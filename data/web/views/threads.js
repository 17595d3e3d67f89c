/*
 * data/web/views/threads.js - the threads, by their last message
 */
import { FATES, threadItem } from "../items.js";
import { count, heading, note, pager, rows, tabs } from "../widgets.js";

const PAGE_SIZE = 50;

export async function threads({ call, query, offset }) {
	const list = await call("list_threads", { fate: query.fate, limit: PAGE_SIZE, offset });

	return {
		title: "Threads",
		content: [
			heading("Threads", count(list.total, "thread"), "the latest active first"),
			tabs("Fate of the patches", "fate", query.fate,
				[[undefined, "All"], ...Object.entries(FATES).map(([fate, { text }]) => [fate, text])]),
			rows(list.threads, threadItem) || note("There are no such threads."),
			pager(list, PAGE_SIZE),
		],
	};
}
