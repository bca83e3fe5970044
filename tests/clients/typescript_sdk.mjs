// A session of the TypeScript SDK. prove.py runs it, with the server's settings as JSON.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const known = { run: "red.log", base: "red.log", source: "red.log", query: "failed" };
const target = JSON.parse(process.argv[2]);
const client = new Client({ name: "prove", version: "1" });
const errors = [];
client.onerror = (error) => errors.push(error);
await client.connect(
  target.url
    ? new StreamableHTTPClientTransport(new URL(target.url), { requestInit: { headers: target.headers } })
    : new StdioClientTransport(target),
);

assert.match(client.getInstructions(), /diagnose_run/);
for (const { name, inputSchema } of (await client.listTools()).tools) {
  const given = Object.entries(known).filter(([key]) => key in inputSchema.properties);
  const result = await client.callTool({ name, arguments: Object.fromEntries(given) });
  assert(!result.isError && result.content.length === 1, JSON.stringify(result));
}
assert((await client.callTool({ name: "diagnose_run", arguments: { colour: "red" } })).isError);
assert.match((await client.readResource({ uri: "runsift://runs/red.log" })).contents[0].text, /^FAILED/);
assert((await client.getPrompt({ name: "triage_run", arguments: { run: "red.log" } })).messages.length);
const { completion } = await client.complete({
  ref: { type: "ref/prompt", name: "triage_run" },
  argument: { name: "run", value: "lat" },
});
assert.deepEqual(completion.values, ["latest"]);
assert.deepEqual(errors, []);
await client.close();
console.log("all answered");
