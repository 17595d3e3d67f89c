/*
 * data/web/keys.js - the keys that work on every page
 *
 * j and k step over the elements that have the attribute data-step, or on a page
 * without any, over the rows of its lists. index.html has the help sheet.
 */
import { hasModifier, topOfSight } from "./dom.js";

const STEP = "[data-step]";
const ROW = ".rows > li, .entries > li";

function stepsIn(scope) {
	const steps = scope.querySelectorAll(scope.querySelector(`${STEP}:not(.panel *)`) ? STEP : `${STEP}, ${ROW}`);

	return [...steps].filter(step => step.checkVisibility() && step.closest(".panel, main") === scope);
}

function isInSight(element) {
	const { top, bottom } = element.getBoundingClientRect();

	return bottom > topOfSight() && top < innerHeight;
}

/* It goes on from the step that has the focus, unless that was scrolled away. */
function step(direction) {
	const steps = stepsIn(document.activeElement.closest(".panel") ?? document.getElementById("main"));
	const current = steps.findLastIndex(element => element.contains(document.activeElement));
	const isAbove = element => element.getBoundingClientRect().top < topOfSight();
	const next = current >= 0 && isInSight(steps[current]) ? steps[current + direction]
		: direction > 0 ? steps.find(element => !isAbove(element)) : steps.findLast(isAbove);

	if (!next)
		return;
	if (next.tabIndex < 0)
		next.tabIndex = -1;
	next.classList.add("stepped");
	next.focus({ preventScroll: true });
	next.scrollIntoView({ block: next.offsetHeight > innerHeight / 4 ? "start" : "nearest" });
}

function focusSearch() {
	const box = document.getElementById("query");

	box.focus();
	box.select();
}

export function showHelp() {
	document.getElementById("help").showModal();
}

const ACTIONS = { "/": focusSearch, "?": showHelp, j: () => step(1), k: () => step(-1) };

export function handleKey(event) {
	const { key, target } = event;

	if (event.defaultPrevented || hasModifier(event) || target.closest("input, textarea, select, dialog"))
		return;

	/* An element with data-key is a button for that key. */
	const button = key === "Enter" ? target.matches(".stepped:not(a, button, summary)") && target.querySelector("a[href]")
		: document.querySelector(`main [data-key="${CSS.escape(key)}"]`);
	const action = button ? () => button.click() : ACTIONS[key];

	if (action) {
		event.preventDefault();
		action();
	}
}
