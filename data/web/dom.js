/*
 * data/web/dom.js - the only way in which elements are made
 */

/*
 * h("a.one.two", { href }, ...children), where the attributes may be left out.
 * Strings become text, never markup. Arrays are flattened, and null, undefined
 * and false stand for nothing. An attribute "onclick" is a listener.
 */
export function h(selector, ...children) {
	const [tag, ...classes] = selector.split(".");
	const element = document.createElement(tag);
	const attributes = children[0]?.constructor === Object ? children.shift() : {};

	element.classList.add(...classes);
	for (const [name, value] of Object.entries(attributes)) {
		if (name.startsWith("on"))
			element.addEventListener(name.slice(2), value);
		else if (isPresent(value))
			element.setAttribute(name, value);
	}
	return append(element, children);
}

export function isPresent(value) {
	return value !== null && value !== undefined && value !== false;
}

export function append(element, ...children) {
	for (const child of children.flat(Infinity).filter(isPresent))
		element.append(child);
	return element;
}

export function fill(element, ...children) {
	element.replaceChildren();
	return append(element, children);
}

/* Whether the browser should be left to open a new tab or window. */
export function hasModifier(event) {
	return event.ctrlKey || event.metaKey || event.altKey;
}

/* Takes the keyboard along with the eye. */
export function jumpTo(element) {
	element.tabIndex = -1;
	element.focus({ preventScroll: true });
	element.scrollIntoView();
}

/* How far down the window the header ends. */
export function topOfSight() {
	return Math.max(document.querySelector(".top").getBoundingClientRect().bottom, 0);
}
