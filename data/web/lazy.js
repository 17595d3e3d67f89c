/*
 * data/web/lazy.js - work that waits until the reader scrolls near it
 */
import { fill, h } from "./dom.js";
import { pending } from "./widgets.js";

/* What a drag of the scrollbar only passes is not worth its calls. */
const LINGER_MS = 80;

export function whenNear(element, work) {
	let timer;
	const observer = new IntersectionObserver(entries => {
		clearTimeout(timer);
		if (entries.at(-1).isIntersecting)
			timer = setTimeout(() => {
				observer.disconnect();
				work();
			}, LINGER_MS);
	}, { rootMargin: "150% 0px" });

	observer.observe(element);
}

/*
 * Keeps room for so many lines, until load() has given the content. Returns
 * { element, shown, show() }. "shown" is a promise that never fails, and show()
 * gives it too, but loads the content now.
 */
export function lazyPart(label, lines, load) {
	const element = h("div.unloaded", h("button", { type: "button", onclick: show }, label));
	const { promise: shown, resolve } = Promise.withResolvers();
	let isBegun = false;

	function finish() {
		element.classList.remove("unloaded");
		element.removeAttribute("aria-busy");
		resolve();
	}

	function show() {
		/* A microtask would come before pending() has put the content in. */
		if (!isBegun)
			fill(element, pending(() => load().finally(() => setTimeout(finish)))).setAttribute("aria-busy", "true");
		isBegun = true;
		return shown;
	}

	element.style.setProperty("--lines", lines);
	whenNear(element, show);
	return { element, shown, show };
}

/* As pending(), for what the first screen should not wait for. */
export function afterFirstScreen(load) {
	const place = h("div");

	requestAnimationFrame(() => setTimeout(() => fill(place, pending(load)), LINGER_MS));
	return place;
}

/* Returns watch(element, index). While the element is being read, links[index] is marked. */
export function readingMarker(links) {
	const indexes = new WeakMap();
	let marked;
	const observer = new IntersectionObserver(entries => {
		const current = links[indexes.get(entries.findLast(entry => entry.isIntersecting)?.target)];
		const box = current?.closest(".beside");

		if (!box)
			return;
		marked?.removeAttribute("aria-current");
		(marked = current).setAttribute("aria-current", "location");

		/* scrollIntoView() would move the page too. */
		if (current.offsetTop < box.scrollTop || current.offsetTop > box.scrollTop + box.clientHeight - current.offsetHeight)
			box.scrollTop = current.offsetTop - box.clientHeight / 2;
	}, { rootMargin: "-12% 0px -87%" });

	return (element, index) => {
		indexes.set(element, index);
		observer.observe(element);
		return element;
	};
}

/* As load(), but once for each key, unless that fails. */
export function remembered(load) {
	const results = new Map();

	return (...key) => {
		const name = JSON.stringify(key);

		if (!results.has(name))
			results.set(name, load(...key).catch(error => {
				results.delete(name);
				throw error;
			}));
		return results.get(name);
	};
}
