/*
 * data/web/views/patch.js - a posted patch with its reviews, or a set of them
 */
import { addPage, diffView } from "../diff.js";
import { h, isPresent } from "../dom.js";
import {
	archiveLink, commentItem, landingItem, patchItem, seriesBadge, subjectOf, versionName,
} from "../items.js";
import { prose } from "../prose.js";
import { urls } from "../urls.js";
import { byline, count, day, heading, link, listSection, section } from "../widgets.js";

async function reviewedDiff(posted, load) {
	const commentsAt = new Map();

	for (const comment of posted.comments)
		commentsAt.set(comment.patch_line, [...commentsAt.get(comment.patch_line) ?? [], commentItem(comment)]);

	const view = diffView({ notesAt: line => commentsAt.get(line) });
	const lastCommented = Math.max(0, ...commentsAt.keys());
	let page = posted;

	/* No comment should hide behind the button. */
	while (isPresent(page.next_offset) && page.next_offset < lastCommented) {
		view.add(page.text);
		page = await load(page.next_offset);
	}
	view.element.classList.toggle("reviewed", commentsAt.size > 0);
	return section(commentsAt.size ? `Changes, with ${count(posted.comments.length, "comment")}` : "Changes",
		view.element, addPage(view, page, "text", load));
}

/* The parts of a cover letter are its replies, which have their subjects. */
function partsSection(posted, mail) {
	return listSection(count(posted.patches.length, "patch", "patches"), posted.patches, part => {
		const reply = mail.replies.find(({ message_id }) => message_id === part.message_id);
		const comments = posted.comments.filter(({ on, filename }) =>
			on === part.message_id && filename === part.filename);

		return patchItem(part, part.message_id, reply?.subject,
			comments.length > 0 && count(comments.length, "comment"));
	});
}

function seriesLink(series, id) {
	return link(urls.series(id), `Series: ${versionName(series)} of ${count(series.versions.length, "version")}`);
}

export async function patch({ call, name, query }) {
	const load = offset => call("get_patch", { message_id: name, filename: query.file, offset });
	const [posted, mail] = await Promise.all([load(), call("get_message", { message_id: name, full_text: false })]);
	const id = posted.message_id, isSet = posted.patches.length > 1;

	return {
		title: subjectOf(posted),
		wide: !isSet && posted.comments.length > 0,
		content: [
			heading(subjectOf(posted), seriesBadge(posted.series, posted.fate), link(urls.author(mail.author_id), posted.author),
				day(posted.date), mail.patches.length > 1 && query.file, link(urls.thread(id), "Thread"),
				posted.series && seriesLink(posted.series, id), archiveLink(posted)),
			mail.text && prose(mail.text),
			isPresent(mail.next_offset) && byline(link(urls.message(id), "Read the rest")),
			h("div.context",
				listSection("Commits", posted.commits, landingItem),
				listSection("Tags from replies", posted.tags, tag => [
					`${tag.tag}: ${tag.name}`,
					byline(link(urls.thread(tag.message_id), day(tag.date)), tag.conditional && h("strong", "conditional"),
						tag.for_series && "for the whole series",
						tag.carried_from && link(urls.patch(tag.carried_from), "given to an earlier version")),
				])),
			isSet ? partsSection(posted, mail) : await reviewedDiff(posted, load),
		],
	};
}
