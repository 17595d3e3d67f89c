/*
 * data/web/views/series.js - one version of a series, to be reviewed
 *
 * The first screen needs the cover letter and one part. The other parts come as
 * the reader nears them, and the state of the review when it is known.
 */
import { orNull, ToolError } from "../api.js";
import { append, fill, h, jumpTo } from "../dom.js";
import { archiveLink, diffstat, sharedPrefix, stateBadge, subjectOf, tagBadge, titleOf, versionName } from "../items.js";
import { afterFirstScreen, lazyPart, readingMarker, remembered } from "../lazy.js";
import { sidePanel } from "../panel.js";
import { lineChooser } from "../review/choice.js";
import { generalComments } from "../review/comments.js";
import { findingsOf } from "../review/findings.js";
import { mailText, partContent } from "../review/part.js";
import { HIDDEN_ADDRESSES, replyLink } from "../review/reply.js";
import { timeline } from "../review/versions.js";
import { stored } from "../storage.js";
import { urls } from "../urls.js";
import { badge, byline, count, day, heading, joined, link, note, pending } from "../widgets.js";

const COVER_LINES = 12;
/* What a part has beside its changed lines, on average. */
const CONTEXT_LINES = 40;

const savedLayout = stored("localStorage", "annals-diff");
/* As in mail.css. */
const isNarrow = () => matchMedia("(max-width: 60rem)").matches;

/* What the parts of the page share. */
function newReview({ call, query }, posted, panel) {
	const { series, patches: parts } = posted, views = new Map();
	const version = series?.versions.find(other => other.version === series.version);
	const id = version?.message_id ?? posted.message_id;
	const standing = Promise.withResolvers();

	for (const part of parts)
		Object.assign(part, series?.patches?.find(other =>
			other.message_id === part.message_id && other.filename === part.filename));
	return {
		call, series, version, id, parts, views,
		coverId: parts.filter(part => part.message_id === id).length !== 1 && id,
		/* A message may have a set of files for each branch. */
		variant: parts[0].message_id === id && !parts[0].filename.startsWith("inline-") ? parts[0].filename : null,
		hasCode: series?.ours !== false,
		isSplit: (query.view ?? savedLayout.get()) === "split" && !isNarrow(),
		mail: remembered(message_id => call("get_message", { message_id, full_text: false })),
		attach: lineChooser(call, panel),
		setStanding: standing.resolve,
		withStanding: use => standing.promise.then(use),
	};
}

function shellWord(text) {
	return /^\w[\w@%+=:,./-]*$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

function applyCommand({ id, variant }, areAddressesShown) {
	const annals = `annals --server ${shellWord(new URL(urls.mcp(), location).href)}`;
	/* In brackets, no id passes for a flag. */
	const names = [id.startsWith("-") ? `<${id}>` : id, variant].filter(Boolean).map(shellWord).join(" ");

	return areAddressesShown ? `${annals} am -v this ${names} | git am`
		: `${annals} get-patch --raw --series ${names} | git apply`;
}

function layoutSwitch(review) {
	const buttons = [["unified", "Unified"], ["split", "Side by side"]].map(([layout, text]) => h("button", {
		type: "button",
		"aria-pressed": String(review.isSplit === (layout === "split")),
		onclick({ target }) {
			review.isSplit = layout === "split";
			savedLayout.set(layout);
			history.replaceState(history.state, "", urls.here({ view: layout }));
			buttons.forEach(button => button.setAttribute("aria-pressed", button === target));
			review.views.forEach(view => view.setSplit(review.isSplit));
		},
	}, text));

	return h("div.switch", { role: "group", "aria-label": "Layout of the diff" }, buttons);
}

function actions(review, mail) {
	const command = applyCommand(review, mail.addresses_shown), said = h("div", { role: "status" });

	/* The clipboard is closed to a page that came without TLS. */
	async function copy() {
		const isCopied = await navigator.clipboard?.writeText(command).then(() => true, () => false);
		const code = h("code.copyable", command);

		fill(said, note(isCopied ? "Copied: " : "Copy this: ", code));
		if (!isCopied)
			getSelection().selectAllChildren(code);
	}

	return [
		h("div.actions",
			h("button", { type: "button", onclick: copy },
				mail.addresses_shown ? "Copy the am command" : "Copy the apply command"),
			replyLink(mail, mail.addresses_shown), layoutSwitch(review)),
		said,
		!mail.addresses_shown && byline([HIDDEN_ADDRESSES, " The patches come as one diff, without their authors."]),
	];
}

function standingLine(review, standing) {
	const { state, rests_on: basis, tags, open_comments, delegate, missing_parts } = standing;
	const url = basis.sha ? urls.commit(basis.sha) : basis.message_id && urls.thread(basis.message_id);
	const mark = standing.ours ? stateBadge(state) : badge("For another repository");

	if (standing.version !== review.version.version)
		return h("p.tags", "This version is outdated. ",
			link(urls.series(standing.message_id), `The newest is ${versionName(standing)}`), " ", mark);
	return h("p.tags", joined([
		url ? link(url, mark) : mark,
		open_comments > 0 && badge(count(open_comments, "open comment"), "warm"),
		missing_parts > 0 && badge(`${count(missing_parts, "part")} missing`, "bad"),
		delegate && badge(`Delegated to ${delegate}`),
		...tags.map(tag => tagBadge(tag, tag.parts < standing.parts && `${tag.parts} of ${standing.parts}`)),
	], " "));
}

async function loadStanding(review) {
	const standing = review.series && await orNull(review.call("get_series", { message_id: review.id }));

	review.setStanding(standing);
	if (standing)
		return standingLine(review, standing);
	return note(review.series ? "This diff was suggested in a review."
		: "Its series is not known yet: the mail has not been linked.");
}

function partMarks(review, part, comments, standing) {
	const isOn = ({ on, filename }) => on === part.message_id &&
		(filename ?? (on !== review.coverId && part.filename)) === part.filename;
	const known = standing?.comments.filter(isOn) ?? [], open = known.filter(({ answered }) => !answered).length;
	const all = comments.filter(isOn).length + known.filter(({ path }) => !path).length;
	const tags = standing?.patches.find(other => isOn({ on: other.message_id, filename: other.filename }))?.tags ?? [];

	return joined([
		diffstat(part),
		review.version?.landed_parts.includes(part.part) && badge("Landed", "good"),
		tags.some(({ tag, conditional }) => /^(Reviewed|Acked)-by$/.test(tag) && !conditional) && badge("Reviewed", "good"),
		open > 0 ? badge(`${open} open`, "warm") : all > 0 && badge(count(all, "comment")),
	], " ");
}

function partsAndOutline(review, comments) {
	const { parts } = review, links = [], watch = readingMarker(links);
	const prefix = sharedPrefix(parts.map(titleOf));

	return {
		links,
		sections: parts.map((part, i) => {
			const title = h("span", titleOf(part)), label = h("span", titleOf(part).slice(prefix));
			const marks = h("span.marks", partMarks(review, part, comments));
			const lazy = lazyPart("Show this patch", part.added + part.removed + CONTEXT_LINES,
				() => partContent(review, part, [title, label]));
			const element = h("article.part", { id: `part-${i + 1}`, "data-step": "" },
				h(parts.length > 1 ? "h2" : "h2.unseen", h("span.ordinal", `${i + 1}/${parts.length}`), " ", title), lazy.element);

			part.lazy = lazy;
			review.withStanding(standing => fill(marks, partMarks(review, part, comments, standing)));
			links.push(h("a", { href: `#${element.id}`, onclick: lazy.show }, h("span.ordinal", i + 1), label, marks));
			return watch(element, i);
		}),
	};
}

/* A reply, or a series' number, stands for the newest version. */
async function redirectOf({ call, name }, error) {
	const standing = error instanceof ToolError && await orNull(call("get_series", { message_id: name }));

	if (!standing || standing.message_id === name)
		throw error;
	return { redirect: urls.series(standing.message_id) };
}

export async function series(page) {
	const { call, name, query } = page;
	const posted = await call("get_patch", { message_id: name, filename: query.file, series: true, diff: false })
		.catch(error => redirectOf(page, error));

	if (posted.redirect)
		return posted;

	const panel = sidePanel(), review = newReview(page, posted, panel), { id, parts, version } = review;
	const named = parts.findIndex(part => part.message_id === posted.message_id &&
		(query.file ? part.filename === query.file : part.message_id !== id));
	const { links, sections } = partsAndOutline(review, posted.comments);
	const state = h("div.standing", pending(() => loadStanding(review)));
	const [mail] = await Promise.all([review.mail(id), parts[Math.max(named, 0)].lazy.show()]);
	const total = side => parts.reduce((sum, part) => sum + part[side], 0);
	const cover = review.coverId && h("div.cover", mailText(mail, COVER_LINES)), found = h("div.found");

	review.withStanding(standing => cover && append(cover, generalComments(standing, mail)));
	return {
		title: subjectOf(mail),
		wide: true,
		content: [
			heading(subjectOf(mail), link(urls.author(mail.author_id), mail.author), day(mail.sent_at),
				parts.length > 1 && count(parts.length, "patch", "patches"),
				diffstat({ added: total("added"), removed: total("removed") }),
				link(urls.thread(id), "Thread"), archiveLink(mail)),
			state,
			version && timeline(review.series, version),
			actions(review, mail),
			found,
			h("div.with-panel",
				h("div.series", parts.length > 1 && h("div.beside", h("nav.outline.parts", { "aria-label": "Parts" }, links)),
					h("div", cover, sections)),
				panel.element),
		],
		shown() {
			review.withStanding(standing => standing?.ours && fill(found, afterFirstScreen(() => findingsOf(review))));
			if (named > 0 || (named === 0 && cover))
				jumpTo(sections[named]);
		},
	};
}
