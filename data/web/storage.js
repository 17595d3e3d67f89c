/*
 * data/web/storage.js - what the browser keeps for the reader
 *
 * A browser that blocks cookies refuses all storage too. A value then lasts
 * until the page is loaded again.
 */

/* The area is "sessionStorage" or "localStorage". Returns { get(), set(value) }. */
export function stored(area, name) {
	let unsaved = null;

	return {
		get() {
			try {
				return unsaved ?? window[area].getItem(name);
			} catch {
				return null;
			}
		},
		set(value) {
			try {
				window[area].setItem(name, value);
				unsaved = null;
			} catch {
				unsaved = value;
			}
		},
	};
}
