/*
 * data/web/projects.js - the switch between projects, in the header
 */
import { listProjects } from "./api.js";
import { fill, h } from "./dom.js";
import { project, urls } from "./urls.js";

/* With "rel", the browser loads the page anew, as another project needs. */
export function projectLink(name, attributes) {
	return h("a.title", { href: urls.project(name), rel: "bookmark", ...attributes }, name);
}

/* It stays hidden where there is nothing to switch to, or the server will not say. */
export async function showProjectSwitch(menu) {
	const current = project ?? "default";
	const names = (await listProjects().catch(() => [])).map(({ name }) => name);

	fill(menu,
		h("summary", { "aria-label": `Project: ${current}` }, current),
		h("ul", names.map(name => h("li", projectLink(name, { "aria-current": name === current && "true" })))));
	menu.hidden = !names.some(name => name !== current) || (!project && names.length === 1);
	menu.onkeydown = event => event.key === "Escape" && menu.removeAttribute("open");
}
