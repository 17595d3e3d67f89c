/*
 * data/web/widgets.js - what pages are laid out with, whatever they show
 */
import { append, fill, h, isPresent } from "./dom.js";
import { urls } from "./urls.js";

export function count(number, one, many = `${one}s`) {
	return `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
}

export function day(time) {
	return h("time", { datetime: time }, time.slice(0, 10));
}

export function minute(time) {
	return h("time", { datetime: time }, `${time.slice(0, 10)} ${time.slice(11, 16)} UTC`);
}

export function link(href, ...children) {
	return h("a", { href }, children);
}

/* It has "rel", so the browser and not app.js follows it. */
export function feedLink(href) {
	return h("a", { href, rel: "alternate", type: "application/atom+xml" }, "Feed");
}

/* The one way for a URL from the corpus to become a link. */
export function outsideLink(url, text = url) {
	return /^https?:\/\//i.test(url) ? h("a", { href: url, rel: "noreferrer nofollow ugc" }, text) : text;
}

export function joined(items, separator) {
	return items.filter(isPresent).map((item, i) => [i > 0 && separator, item]);
}

/* A quiet line of particulars. */
export function byline(...items) {
	return h("p.byline", joined(items, " · "));
}

export function heading(title, ...particulars) {
	return h("header.heading", h("h1", title), byline(...particulars));
}

/* The tone is good, bad, warm or plain. */
export function badge(text, tone = "plain") {
	return h(`span.badge.${tone}`, text);
}

export function note(...children) {
	return h("p.note", children);
}

export function section(title, ...children) {
	return h("section", h("h2", title), children);
}

/* A list with an item for each of the things; nothing if there are none. */
export function rows(things, render) {
	return things?.length > 0 && h("ul.rows", things.map(thing => h("li", render(thing))));
}

export function listSection(title, things, render) {
	return things?.length > 0 && section(title, rows(things, render));
}

/* Links that each set one parameter of this page. The choices are [value, text]. */
export function tabs(label, parameter, current, choices) {
	return h("nav.tabs", { "aria-label": label }, choices.map(([value, text]) =>
		h("a", {
			href: urls.here({ [parameter]: value, offset: null }),
			"aria-current": value === current && "page",
		}, text)));
}

/* A chosen line belongs to its page, and stays behind. */
export function pager({ offset, next_offset }, size) {
	const pageAt = start => urls.here({ offset: Math.max(start, 0), line: null, name: null });

	return (offset > 0 || isPresent(next_offset)) && h("nav.pager", { "aria-label": "Pages" },
		offset > 0 && link(pageAt(offset - size), "← Previous"),
		isPresent(next_offset) && h("a.next", { href: pageAt(next_offset) }, "Next →"));
}

/* A tool's hint is left out unless it is a guess: the others speak of arguments, which a reader never sees. */
export function messageOf(error) {
	const [message, hint] = error.message.trim().split("\nhint: ");

	return message.replace(/^[a-z](?=[a-z]* )/, first => first.toUpperCase()) +
		(hint?.startsWith("Did you mean") ? `. ${hint}` : "");
}

export function problem(error) {
	return h("p.problem", { role: "alert" }, messageOf(error));
}

export function retryButton(onclick) {
	return h("button", { type: "button", onclick }, "Try again");
}

/* Stands in for a part of the page that comes later, from load(). It may fail alone, and be tried again. */
export function pending(load) {
	const place = h("div", { tabindex: -1 });

	async function attempt() {
		fill(place, note("Loading…")).setAttribute("aria-busy", "true");
		try {
			fill(place, await load());
		} catch (error) {
			fill(place, problem(error), retryButton(() => {
				place.focus({ preventScroll: true });
				attempt();
			}));
		}
		place.removeAttribute("aria-busy");
	}

	attempt();
	return place;
}

/* A button that gives way, and the keyboard's focus, to what it loads. */
export function moreButton(text, load) {
	const place = h("div", { tabindex: -1 });

	return append(place, h("button.more", {
		type: "button",
		onclick: () => fill(place, pending(load)).focus({ preventScroll: true }),
	}, text));
}
