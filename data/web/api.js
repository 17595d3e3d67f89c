/*
 * data/web/api.js - calling the tools, as any MCP client does
 */
import { stored } from "./storage.js";
import { base, urls } from "./urls.js";

/* Each project may have a key of its own. */
const savedKey = stored("sessionStorage", `annals-key${base}`);
const MAX_RETRIES = 3;
const MAX_WAIT_SECONDS = 5;

/* The tool ran and refused, as for a path that does not exist. */
export class ToolError extends Error {}

export class KeyNeeded extends Error {}

export function storedKey() {
	return savedKey.get();
}

export function storeKey(key) {
	savedKey.set(key);
}

async function post(body, signal) {
	const headers = {
		"Content-Type": "application/json",
		"MCP-Protocol-Version": "2025-11-25",
	};

	if (storedKey())
		headers.Authorization = `Bearer ${storedKey()}`;
	try {
		return await fetch(`${urls.mcp()}?tools=all`, { method: "POST", headers, body, signal });
	} catch (cause) {
		throw new Error("the server cannot be reached", { cause });
	}
}

async function postWithRetries(body, signal) {
	for (let retries = 0; ; retries++) {
		const response = await post(body, signal);
		const seconds = Number(response.headers.get("Retry-After"));

		if (response.ok || !seconds || seconds > MAX_WAIT_SECONDS || retries === MAX_RETRIES)
			return response;
		await new Promise(resolve => setTimeout(resolve, seconds * 1000));
	}
}

async function callOnce(name, args, signal) {
	const request = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } };
	const body = JSON.stringify(request, (_, value) => value ?? undefined);
	const response = await postWithRetries(body, signal);

	if (response.status === 401)
		throw new KeyNeeded("this server needs its key");
	/* What is neither ours nor MCP's is a proxy's page. */
	if (!response.headers.get("Content-Type")?.match(/^(application\/json|text\/plain)/))
		throw new Error(`the server answered with status ${response.status}`);
	if (response.headers.get("Content-Type").startsWith("text/plain"))
		throw new Error(await response.text());

	const { result, error } = await response.json();

	if (error)
		throw new Error(error.message);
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
	const result = await callOnce(name, args, signal);

	for (let page = result; page?.next_list_page && !args.offset;) {
		page = await callOnce(name, { ...args, list_page: page.next_list_page }, signal);
		for (const path of Object.keys(result.list_totals)) {
			const more = listsAt(page, path);

			listsAt(result, path).forEach((list, i) => list?.push(...more[i] ?? []));
		}
	}
	return result;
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
