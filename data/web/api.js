/*
 * data/web/api.js - calling the tools, as any MCP client does
 */
import { stored } from "./storage.js";
import { base, root, urls } from "./urls.js";

/* Each project may have a key of its own. */
const savedKey = stored("sessionStorage", `annals-key${base}`);
const serverKey = stored("sessionStorage", `annals-key${root}`);
const MAX_RETRIES = 3;
const MAX_WAIT_SECONDS = 5;

/* The tool ran and refused, as for a path that does not exist. */
export class ToolError extends Error {}

export class KeyNeeded extends Error {}

/* The server leaves the tool out, as "serve --until" does with some. */
export class NotOffered extends Error {}

export function storedKey() {
	return savedKey.get();
}

export function storeKey(key) {
	savedKey.set(key);
}

/*
 * A key is never written to disk for good, so a new tab gets it from one that is
 * open. use(key) is called if one answers.
 */
export function shareKeyBetweenTabs(use) {
	const channel = new BroadcastChannel(`annals-key${base}`);

	channel.onmessage = ({ data: key }) => {
		if (key && !storedKey())
			use(key);
		else if (!key && storedKey())
			channel.postMessage(storedKey());
	};
	if (!storedKey())
		channel.postMessage(null);
}

async function post(body, { url, key, signal }) {
	const headers = {
		"Content-Type": "application/json",
		"MCP-Protocol-Version": "2025-11-25",
	};

	if (key)
		headers.Authorization = `Bearer ${key}`;
	try {
		return await fetch(`${url}?tools=all`, { method: "POST", headers, body, signal });
	} catch (cause) {
		throw new Error("the server cannot be reached", { cause });
	}
}

async function postWithRetries(body, server) {
	for (let retries = 0; ; retries++) {
		const response = await post(body, server);
		const seconds = Number(response.headers.get("Retry-After"));

		if (response.ok || !seconds || seconds > MAX_WAIT_SECONDS || retries === MAX_RETRIES)
			return response;
		await new Promise(resolve => setTimeout(resolve, seconds * 1000));
	}
}

async function callOnce(name, args, server) {
	const request = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } };
	const body = JSON.stringify(request, (_, value) => value ?? undefined);
	const response = await postWithRetries(body, server);

	if (response.status === 401)
		throw new KeyNeeded("this server needs its key");
	/* What is neither ours nor MCP's is a proxy's page. */
	if (!response.headers.get("Content-Type")?.match(/^(application\/json|text\/plain)/))
		throw new Error(`the server answered with status ${response.status}`);
	if (response.headers.get("Content-Type").startsWith("text/plain"))
		throw new Error(await response.text());

	const { result, error } = await response.json();

	if (error)
		throw new (error.message.startsWith("unknown tool") ? NotOffered : Error)(error.message);
	if (result.isError)
		throw new ToolError(result.structuredContent?.error ?? result.content[0].text);
	return result.structuredContent;
}

/* The lists at the end of a path such as "patches.files", from every item on the way. */
function listsAt(result, path) {
	return path.split(".").reduce((values, key) => values.flat().map(value => value?.[key]), [result]);
}

/*
 * Arguments that are null or undefined get the tool's defaults. A first page
 * comes with its lists whole; those of later pages only repeat them.
 */
export async function callTool(name, args, signal) {
	const server = { url: urls.mcp(), key: storedKey(), signal };
	const result = await callOnce(name, args, server);

	for (let page = result; page?.next_list_page && !args.offset;) {
		page = await callOnce(name, { ...args, list_page: page.next_list_page }, server);
		for (const path of Object.keys(result.list_totals)) {
			const more = listsAt(page, path);

			listsAt(result, path).forEach((list, i) => list?.push(...more[i] ?? []));
		}
	}
	return result;
}

/* A project's own URL would list that project alone. */
export async function listProjects() {
	return (await callOnce("list_projects", {}, { url: `${root}/mcp`, key: serverKey.get() ?? storedKey() })).projects;
}

/* For a guess: null if the tool refuses. */
export async function orNull(call) {
	try {
		return await call;
	} catch (error) {
		if (error instanceof ToolError)
			return null;
		throw error;
	}
}
