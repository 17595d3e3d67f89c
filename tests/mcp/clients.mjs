// Drives the server with an official client: connects, lists, calls each tool
// of calls.json, and calls wrongly. The clients check every result against the
// tool's output schema.
//
//   node clients.mjs sdk|client|modern stdio|URL
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

const [kind, target] = process.argv.slice(2);
const calls = JSON.parse(readFileSync(new URL("calls.json", import.meta.url)));
const modules = kind === "sdk"
  ? ["sdk/client/index.js", "sdk/client/stdio.js", "sdk/client/streamableHttp.js"]
  : ["client", "client/stdio"];
const { Client, StdioClientTransport, StreamableHTTPClientTransport } = Object.assign(
  {}, ...await Promise.all(modules.map((name) => import(`@modelcontextprotocol/${name}`))));

const client = new Client(
  { name: "annals-tests", version: "1" },
  kind === "modern" ? { versionNegotiation: { mode: { pin: "2026-07-28" } } } : {});
client.onerror = (error) => assert.fail(error);
await client.connect(target === "stdio"
  ? new StdioClientTransport({ command: "annals", args: ["serve", "--stdio"], env: process.env })
  : new StreamableHTTPClientTransport(new URL(target)));

const { tools } = await client.listTools();
for (const skill of ["explain_code", "review_as_author", "review_patch"]) calls[`load_skill_${skill}`] = {};
assert.deepEqual(tools.map((tool) => tool.name).sort(), Object.keys(calls).sort(),
  "calls.json needs a call for each tool");

await Promise.all(tools.slice(0, 4).map(callTool));
for (const tool of tools.slice(4)) await callTool(tool);

async function callTool({ name, outputSchema }) {
  const result = await client.callTool({ name, arguments: calls[name] });
  const { text } = result.content[0];

  assert.ok(!result.isError, `${name}: ${text}`);
  if (outputSchema) assert.deepEqual(JSON.parse(text), result.structuredContent);
  else assert.notEqual(text, "", name);
}

const wrong = await client.callTool({ name: "search_threads", arguments: { qurey: "x" } });
assert.equal(wrong.isError, true);
assert.match(wrong.content[0].text, /nearest one is "query"/);
await assert.rejects(client.callTool({ name: "paint", arguments: {} }), { code: -32602 });

client.onerror = undefined;
await client.close();
