/*
 * data/web/panel.js - the panel beside some code, or over it on a phone
 */
import { fill, h } from "./dom.js";
import { pending } from "./widgets.js";

/*
 * Returns { element, open(title, load, ...links), close() }, where load() gives
 * the content. The element goes after the code, in a "div.with-panel". Escape
 * there closes it, and the element then gets the event "close".
 */
export function sidePanel() {
	const element = h("aside.panel", { hidden: "", tabindex: -1, "aria-label": "About the code", "aria-live": "polite" });
	let opener;

	function close() {
		if (element.contains(document.activeElement))
			opener?.focus({ preventScroll: true });
		element.hidden = true;
		element.dispatchEvent(new Event("close"));
	}

	function closeOnEscape(event) {
		if (event.key === "Escape")
			close();
	}

	function open(title, load, ...links) {
		if (element.contains(document.activeElement))
			element.focus({ preventScroll: true });
		else
			opener = document.activeElement;
		fill(element,
			h("header", h("h2", title), links, h("button", { type: "button", onclick: close, "aria-label": "Close" }, "×")),
			pending(load));
		element.parentElement.addEventListener("keydown", closeOnEscape);
		element.hidden = false;
		element.scrollTop = 0;
	}

	return { element, open, close };
}
