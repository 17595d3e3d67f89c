/*
 * data/web/review/findings.js - what the automatic reviewer, or else its checks, found in a series
 */
import { orNull } from "../api.js";
import { notesUnder } from "../diff.js";
import { h, hasModifier, jumpTo } from "../dom.js";
import { findingCounts, REVIEW_STATES, SEVERITIES, shaLink } from "../items.js";
import { remembered } from "../lazy.js";
import { prose } from "../prose.js";
import { urls } from "../urls.js";
import { badge, byline, day, joined, link, moreButton, note } from "../widgets.js";

const STATUSES = { open: "Open", preexisting: "There before", fixed: "Fixed", dismissed: "Dismissed" };
/* So many findings stand open, and more wait behind their summary. */
const MAX_UNFOLDED = 3;
/* A finding does not name its part, and each part that is searched costs two calls. */
const MAX_PARTS_SEARCHED = 5;

function isOpen({ status = "open" }) {
	return status === "open";
}

function fileLink(review, { path, line, sha }) {
	const rev = sha ?? `patch:${review.parts.at(-1).message_id}`;

	return link(urls.file(path, { rev, line: line || null }), line ? `${path}:${line}` : path);
}

function evidenceItem(review, evidence) {
	const { sha, subject, message_id, path, quote } = evidence;
	const part = review.parts.findIndex(other => other.message_id === message_id) + 1;
	const name = part > 0 && message_id !== review.coverId ? `Patch ${part}/${review.parts.length}` : subject ?? message_id;

	return h("li",
		joined([sha && shaLink(sha), message_id && link(urls.thread(message_id), name),
			!message_id && subject, path && fileLink(review, evidence)], " "),
		quote && h("pre.quoted-line", quote));
}

function findingItem(review, finding, place) {
	const { severity, status, kind, text, by_model } = finding;
	const evidence = finding.evidence.filter(({ path, line, sha, quote }) =>
		sha || quote || path !== finding.path || line !== finding.line);

	return h(`div.finding.${isOpen(finding) ? SEVERITIES[severity] : "plain"}`, { "data-step": "" },
		byline(badge(severity, SEVERITIES[severity]), kind.replaceAll("_", " "), status && STATUSES[status],
			by_model ? "by a model, which may be wrong" : "by a check", place),
		h("p", text),
		evidence.length > 0 && h("ul.byline", { "aria-label": "Evidence" }, evidence.map(item => evidenceItem(review, item))));
}

function isCited(part, { evidence }) {
	return evidence.some(({ message_id }) => message_id === part.message_id);
}

/* A line that a part adds is likelier to be meant than one that it only shows. */
async function lineOf(review, finding, parts) {
	const side = finding.kind === "does_not_apply" ? "before" : "after";
	let found;

	for (const part of parts) {
		await part.lazy.show();

		const line = review.views.get(part)?.lines.find(other =>
			other.file.path === finding.path && other[side] === finding.line);

		if (line && (line.kind === "added" || isCited(part, finding)))
			return line;
		found ??= line;
	}
	return found;
}

/*
 * Puts the finding under its line once a part with its file is shown. Returns a
 * link to there, which leads to the file if no diff has the line.
 */
function placeLink(review, finding) {
	const anchor = fileLink(review, finding);
	const parts = review.parts.filter(part => part.files.includes(finding.path)).reverse()
		.sort((a, b) => isCited(b, finding) - isCited(a, finding)).slice(0, MAX_PARTS_SEARCHED);
	let isInDiff = finding.line > 0 && parts.length > 0;
	const place = remembered(async () => {
		const line = await lineOf(review, finding, parts);

		isInDiff = Boolean(line);
		return line && notesUnder(line).appendChild(findingItem(review, finding));
	});

	if (isInDiff)
		Promise.race(parts.map(part => part.lazy.shown)).then(() => place());
	anchor.addEventListener("click", event => {
		if (isInDiff && !hasModifier(event)) {
			event.preventDefault();
			place().then(item => item ? jumpTo(item) : anchor.click());
		}
	});
	return anchor;
}

function findingsBox(review, findings, title, ...remarks) {
	const open = findings.filter(isOpen);
	const counts = Object.fromEntries(Object.keys(SEVERITIES).map(name =>
		[`${name}s`, open.filter(({ severity }) => severity === name).length]));

	/* The line of a fixed finding is that of an earlier version. */
	return h("details.findings", { open: counts.errors + counts.warnings > 0 && findings.length <= MAX_UNFOLDED && "" },
		h("summary", title, " ", findingCounts(counts)), remarks,
		findings.map(finding => findingItem(review, finding,
			finding.path && finding.status !== "fixed" ? placeLink(review, finding) : finding.path)));
}

async function checks(review) {
	const { findings, unfinished_checks: unfinished = [], ref, sha } =
		await review.call("review_patch", { message_id: review.id, filename: review.variant, limit: 1 });
	const outcome = unfinished.length > 0 ? "not all finished" : findings.length === 0 && "nothing found";

	return findingsBox(review, findings, joined([`Checks on ${ref ?? "the code"}`, outcome], ": "),
		byline(["Tried on ", shaLink(sha)],
			unfinished.length > 0 && `time ran out for: ${unfinished.join(", ").replaceAll("_", " ")}`));
}

function storedReview(review, { state, findings, finished_at, base, model, problem, description, tasks }) {
	const isClean = state === "complete" && !findings.some(isOpen);

	return findingsBox(review, findings,
		["Automatic review: ", badge(state, REVIEW_STATES[state]), isClean && " nothing open"],
		byline(finished_at && day(finished_at), base && ["on ", shaLink(base)], model && `by ${model}`, problem),
		description && [note("Its description of the series:"), prose(description)],
		tasks.filter(({ answer }) => answer).map(({ question, answer, evidence }) =>
			[note(`It was asked: ${question}`), prose(answer),
				h("ul.byline", evidence.map(item => evidenceItem(review, item)))]));
}

/* The checks may take many seconds of the server's time, so a mere visit does not run them. */
export async function findingsOf(review) {
	const stored = await orNull(review.call("get_review", { message_id: review.id }));

	if (stored && stored.state !== "none")
		return storedReview(review, stored);
	return moreButton("Check it against today's code", () => checks(review));
}
