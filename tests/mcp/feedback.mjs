// Answers the feedback form with the official client. The server is in debug
// mode with no gap between questions, so it asks at each call but the first.
//
//   node feedback.mjs URL
import assert from "node:assert/strict";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const url = process.argv[2];
const call = { name: "list_files", arguments: {} };
const accept = (helpful, more) => ({ action: "accept", content: { helpful, ...more } });

// Makes one call, and one more for each answer. Returns how many forms came.
async function forms(target, answers, { name = "The Tester", modern = true, modes = {} } = {}) {
  const client = new Client({ name, version: "1" }, {
    capabilities: { elicitation: modes },
    ...modern && { versionNegotiation: { mode: { pin: "2026-07-28" } } },
  });
  let shown = 0;

  client.onerror = (error) => assert.fail(error);
  client.setRequestHandler("elicitation/create", async ({ params }) => {
    assert.equal(params.message, "Was the last answer helpful?");
    assert.deepEqual(Object.keys(params.requestedSchema.properties), ["helpful", "comment"]);
    return answers[shown++];
  });
  await client.connect(target === "stdio"
    ? new StdioClientTransport({ command: "annals", args: ["serve", "--stdio"], env: process.env, stderr: "ignore" })
    : new StreamableHTTPClientTransport(new URL(target)));
  for (let i = 0; i <= answers.length; i++)
    assert.match((await client.callTool(call)).content[0].text, /README/);
  client.onerror = undefined;
  await client.close();
  return shown;
}

const five = [accept("👍 Helpful", { comment: "It found the commit." }), accept("👎 Not helpful"),
  accept("Skip"), { action: "decline" }, { action: "cancel" }];
assert.equal(await forms(url, five), 5);
assert.equal(await forms("stdio", [accept("👍 Helpful")], { modes: { form: {} } }), 1);

// The second form is never answered, and its call still returns.
assert.equal(await forms("stdio", [accept("👎 Not helpful"), new Promise(() => {})], { modern: false }), 2);

assert.equal(await forms(`${url}?feedback=off`, [null]), 0);
assert.equal(await forms(url, [null], { name: "Another app" }), 0);
assert.equal(await forms(url, [null], { modes: { url: {} } }), 0);
assert.equal(await forms(url, [null], { modern: false }), 0);
