/*
 * data/web/views/message.js - one message, or one of its attachments, in full
 */
import { h, isPresent } from "../dom.js";
import { archiveLink, attachmentItem, patchItem, subjectOf, titleLink } from "../items.js";
import { prose } from "../prose.js";
import { replyLink } from "../review/reply.js";
import { urls } from "../urls.js";
import { byline, count, day, heading, link, listSection, minute, note, pager } from "../widgets.js";

const PAGE_SIZE = 200000;

function relativeItem(relative) {
	return [
		titleLink(urls.message(relative.message_id), relative.author),
		byline(day(relative.sent_at), subjectOf(relative)),
	];
}

export async function message({ call, name, query, offset }) {
	const { attachment } = query;
	const mail = await call("get_message", { message_id: name, attachment, offset, limit: PAGE_SIZE });
	const id = mail.message_id, unlisted = mail.reply_count - mail.replies.length;

	return {
		title: attachment ?? subjectOf(mail),
		content: [
			heading(attachment ?? subjectOf(mail), link(urls.author(mail.author_id), mail.author),
				minute(mail.sent_at), mail.lists.join(", "), isPresent(attachment) && link(urls.message(id), "Message"),
				link(urls.thread(id), "Thread"), archiveLink(mail), replyLink(mail, mail.addresses_shown)),
			byline(h("code.copyable", id)),
			mail.text ? prose(mail.text) : note("It has no text."),
			pager(mail, PAGE_SIZE),
			h("div.context",
				listSection("Patches", mail.patches, patch => patchItem(patch, id)),
				listSection("Attachments", mail.attachments, file => attachmentItem(file, id)),
				listSection("In reply to", mail.parent && [mail.parent], relativeItem),
				listSection("Replies", mail.replies, relativeItem)),
			unlisted > 0 && note(link(urls.thread(id), `The thread has ${count(unlisted, "more reply", "more replies")}.`)),
		],
	};
}
