/*
 * data/web/visits.js - what Back and a reload return to
 *
 * A visit is an entry of the browser's history, which has a number of its own as
 * its state. The elements of the latest few are kept, so that Back finds open
 * what was opened. Of the others, only how far they were scrolled is kept. The
 * browser would restore that too early, before the view has its data.
 */
import { stored } from "./storage.js";

const MAX_KEPT_PAGES = 8;
/* About as many as a browser's history has. */
const MAX_VISITS = 50;

const savedScrolls = stored("sessionStorage", "annals-scrolls");
const scrollOfVisit = new Map(JSON.parse(savedScrolls.get()));
const kept = new Map();
const scrolledBoxes = new Set();

function setLast(map, key, value, limit) {
	map.delete(key);
	map.set(key, value);
	if (map.size > limit)
		map.delete(map.keys().next().value);
}

/* What is out of sight may only have an estimated height, so a place is an element and not a distance. */
function firstInSight(parent) {
	const child = [...parent.children].find(element =>
		element.getBoundingClientRect().bottom > 0 && !["sticky", "fixed"].includes(getComputedStyle(element).position));

	return child ? firstInSight(child) : parent;
}

export function saveScroll(visit) {
	setLast(scrollOfVisit, visit, scrollY, MAX_VISITS);
	savedScrolls.set(JSON.stringify([...scrollOfVisit]));
}

export function restoreScroll(visit) {
	if (scrollOfVisit.has(visit))
		scrollTo(0, scrollOfVisit.get(visit));
}

/* The page is a view's result, and "main" shows it. */
export function keepPage(visit, page, main) {
	const anchor = firstInSight(main), { top } = anchor.getBoundingClientRect();
	const boxes = [...scrolledBoxes].filter(box => box.isConnected).map(box => [box, box.scrollLeft, box.scrollTop]);
	const focused = document.activeElement;

	function shown() {
		if (main.contains(focused))
			focused.focus({ preventScroll: true });
		for (const [box, x, y] of boxes)
			box.scrollTo(x, y);
		scrollBy(0, anchor.getBoundingClientRect().top - top);
	}

	scrolledBoxes.clear();
	setLast(kept, visit, { ...page, content: [...main.childNodes], shown, isKept: true }, MAX_KEPT_PAGES);
}

/* In the form of a view's result, or undefined. */
export function keptPage(visit) {
	return kept.get(visit);
}

history.scrollRestoration = "manual";
addEventListener("scroll", ({ target }) => target !== document && scrolledBoxes.add(target), { capture: true });
