/*
 * data/web/review/reply.js - a link that opens a reply in the mail program
 */
import { storedKey } from "../api.js";
import { h } from "../dom.js";
import { urls } from "../urls.js";
import { problem } from "../widgets.js";

export const HIDDEN_ADDRESSES = "This server hides addresses, so a reply opens without its recipients.";

function addressesIn(header, name) {
	const fields = header.match(new RegExp(`^${name}:.*`, "gim")) ?? [];

	return fields.join().replace(/"(?:[^"\\]|\\.)*"|\([^)]*\)/g, " ").match(/[^\s<>,;:]+@[^\s<>,;:]+/g) ?? [];
}

/* As "reply to all" chooses them. The archive's route has each field on one line. */
async function recipientsOf(id) {
	const response = await fetch(urls.rawMessage(id), { headers: storedKey() ? { Authorization: `Bearer ${storedKey()}` } : {} });

	if (!response.ok)
		throw new Error(`the recipients cannot be read: the server answered with status ${response.status}`);

	const [header] = (await response.text()).split("\n\n", 1);
	const [replyTo, from, ...others] = ["Reply-To", "From", "To", "Cc"].map(name => addressesIn(header, name));
	const to = replyTo.length > 0 ? replyTo : from;

	return { to, cc: [...new Set([from, others].flat(2))].filter(address => !to.includes(address)) };
}

function mailto(mail, quoted, { to = [], cc = [] } = {}) {
	const encode = text => encodeURIComponent(text.toWellFormed()).replaceAll("%40", "@");
	const fields = {
		"In-Reply-To": `<${mail.message_id}>`,
		Cc: cc.join(","),
		Subject: /^re:/i.test(mail.subject) ? mail.subject : `Re: ${mail.subject}`,
		body: quoted.length > 0 && [`${mail.author} wrote:`, ...quoted.map(line => `> ${line}`), "", ""].join("\r\n"),
	};

	return `mailto:${to.map(encode).join(",")}?${Object.entries(fields).filter(([, value]) => value)
		.map(([name, value]) => `${name}=${encode(value)}`).join("&")}`;
}

/*
 * The mail is { message_id, subject, author }, and "quoted" a list of lines.
 * A page has many such links, so each asks for its recipients only when the
 * pointer or the keyboard comes to it.
 */
export function replyLink(mail, areAddressesShown, quoted = [], text = "Reply") {
	const anchor = h("a.reply",
		{ href: mailto(mail, quoted), rel: "external", title: !areAddressesShown && HIDDEN_ADDRESSES }, text);
	let asked, isComplete = !areAddressesShown, trouble;

	async function complete() {
		anchor.setAttribute("aria-busy", "true");
		trouble?.remove();
		try {
			anchor.href = mailto(mail, quoted, await recipientsOf(mail.message_id));
			isComplete = true;
		} catch (error) {
			anchor.parentElement.after(trouble = problem(error));
			asked = null;
		}
		anchor.removeAttribute("aria-busy");
	}

	for (const event of ["pointerenter", "focus"])
		anchor.addEventListener(event, () => isComplete || (asked ??= complete()));
	anchor.addEventListener("click", async event => {
		if (isComplete)
			return;
		event.preventDefault();
		await (asked ??= complete());
		if (isComplete)
			anchor.click();
	});
	return anchor;
}
