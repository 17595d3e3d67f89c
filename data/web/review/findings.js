/*
 * data/web/review/findings.js - what the automatic reviewer, or else its checks, found in a series
 */
import { orNull } from "../api.js";
import { notesUnder } from "../diff.js";
import { h, jumpTo } from "../dom.js";
import { findingCounts, REVIEW_STATES, SEVERITIES, shaLink, STATES } from "../items.js";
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

	return h("li",
		joined([sha && shaLink(sha), message_id && link(urls.thread(message_id), subject ?? message_id),
			!message_id && subject, path && fileLink(review, evidence)], " "),
		quote && h("pre.quoted-line", quote));
}

function findingItem(review, finding, place) {
	const { severity, status, kind, text, by_model } = finding;
	const evidence = finding.evidence.filter(({ path, line, sha, quote }) => sha || quote || path !== finding.path || line !== finding.line);

	return h(`div.finding.${isOpen(finding) ? SEVERITIES[severity] : "plain"}`, { "data-step": "" },
		byline(badge(severity, SEVERITIES[severity]), kind.replaceAll("_", " "), status && STATUSES[status],
			by_model ? "by a model, which may be wrong" : "by a check", place),
		h("p", text),
		evidence.length > 0 && h("ul.byline", { "aria-label": "Evidence" }, evidence.map(item => evidenceItem(review, item))));
}

/* A line that a part adds is likelier to be meant than one that it only shows. */
async function lineOf(review, { kind, path, line: number, evidence }) {
	const side = kind === "does_not_apply" ? "before" : "after";
	const isCited = part => evidence.some(({ message_id }) => message_id === part.message_id);
	const parts = review.parts.filter(part => part.files.includes(path)).reverse().sort((a, b) => isCited(b) - isCited(a));
	let found;

	for (const part of parts.slice(0, MAX_PARTS_SEARCHED)) {
		await part.show();

		const line = review.views.get(part)?.lines.find(other => other.file.path === path && other[side] === number);

		if (line && (line.kind === "added" || isCited(part)))
			return line;
		found ??= line;
	}
	return found;
}

/* The line of a fixed finding is that of an earlier version. */
async function placed(review, finding) {
	const line = finding.line && finding.status !== "fixed" && await lineOf(review, finding);

	if (!line)
		return findingItem(review, finding, finding.path && finding.status !== "fixed" ? fileLink(review, finding) : finding.path);

	const item = notesUnder(line).appendChild(findingItem(review, finding));

	return findingItem(review, finding,
		h("button", { type: "button", onclick: () => jumpTo(item) }, `${finding.path}:${finding.line}`));
}

async function findingsBox(review, findings, title, ...remarks) {
	const items = [], open = findings.filter(isOpen);
	const counts = Object.fromEntries(Object.keys(SEVERITIES).map(name => [`${name}s`, open.filter(({ severity }) => severity === name).length]));

	for (const finding of findings)
		items.push(await placed(review, finding));
	return h("details.findings", { open: counts.errors + counts.warnings > 0 && findings.length <= MAX_UNFOLDED && "" },
		h("summary", title, " ", open.length > 0 && findingCounts(counts)), remarks, items);
}

async function checks(review) {
	const { findings, unfinished_checks: unfinished = [], ref, sha } =
		await review.call("review_patch", { message_id: review.id, filename: review.variant, limit: 1 });
	const outcome = unfinished.length > 0 ? "not all finished" : findings.length === 0 && "nothing found";

	return findingsBox(review, findings, joined([`Checks on ${ref ?? "the code"}`, outcome], ": "),
		byline(["Tried on ", shaLink(sha)], unfinished.length > 0 && `time ran out for: ${unfinished.join(", ").replaceAll("_", " ")}`));
}

function storedReview(review, { state, findings, finished_at, base, model, problem, description, tasks }) {
	const isClean = state === "complete" && !findings.some(isOpen);

	return findingsBox(review, findings,
		["Automatic review: ", badge(state, REVIEW_STATES[state]), isClean && " nothing open"],
		byline(finished_at && day(finished_at), base && ["on ", shaLink(base)], model && `by ${model}`, problem),
		description && [note("Its description of the series:"), prose(description)],
		tasks.filter(({ answer }) => answer).map(({ question, answer, evidence }) =>
			[note(`It was asked: ${question}`), prose(answer), h("ul.byline", evidence.map(item => evidenceItem(review, item)))]));
}

/* The checks try today's code, which says little of a series that no longer waits. */
export async function findingsOf(review, standing) {
	const stored = await orNull(review.call("get_review", { message_id: review.id }));

	if (stored && stored.state !== "none")
		return storedReview(review, stored);
	if (STATES[standing.state].isOpen && standing.version === review.version.version)
		return checks(review);
	return moreButton("Check it against today's code", () => checks(review));
}
