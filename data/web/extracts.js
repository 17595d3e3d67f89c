/*
 * data/web/extracts.js - what a model made of the mail, set apart as such
 */
import { h } from "./dom.js";
import { urls } from "./urls.js";
import { badge, byline, day, link, listSection, note } from "./widgets.js";

function words(name) {
	return name.replaceAll("_", " ");
}

export function extractsBox({ features = [], decisions = [], positions = [] }) {
	const all = [...features, ...decisions, ...positions];
	const models = new Set(all.map(extract => extract.model).filter(Boolean));

	return all.length > 0 && h("aside.extracts", { "aria-label": "Made by a model" },
		note(badge("Made by a model", "warm"), " ", models.size > 0 && `By ${[...models].join(", ")}. `,
			"It may be wrong: the mail is the record."),
		listSection("Features", features, feature => [
			feature.name,
			byline(words(feature.status), feature.release, feature.stances?.map(words).join(", ")),
		]),
		listSection("Decisions", decisions, decision => [
			decision.title,
			byline(decision.outcome, day(decision.decided_at)),
		]),
		listSection("Positions", positions, position => [
			position.summary,
			byline(link(urls.author(position.author_id), position.author), words(position.stance)),
		]));
}
