// Uses the `team` fixture through an official client, and prints the protocol revision that was agreed.
//
//   node interop.mjs modern|legacy|v1 http|sse URL
//   node interop.mjs modern|legacy|v1 stdio COMMAND ARGUMENTS...

import assert from "node:assert/strict";
import process from "node:process";

const [kind, transportName, target, ...args] = process.argv.slice(2);
const info = { name: "interop", version: "0" };
const capabilities = { elicitation: { form: {} } };
const answer = ({ params }) => ({ action: "accept", content: { value: params.message.includes("name") ? "Ada" : "green" } });

async function version1() {
  const load = (name) => import(`@modelcontextprotocol/sdk/${name}.js`);
  const modules = await Promise.all(["types", "client/index", "client/stdio", "client/sse", "client/streamableHttp"].map(load));
  const sdk = Object.assign({}, ...modules);
  const client = new sdk.Client(info, { capabilities });
  client.setRequestHandler(sdk.ElicitRequestSchema, answer);
  return { sdk, client, callTool: (params, options) => client.callTool(params, undefined, options) };
}

async function version2(mode) {
  const sdk = { ...(await import("@modelcontextprotocol/client")), ...(await import("@modelcontextprotocol/client/stdio")) };
  const client = new sdk.Client(info, { capabilities, versionNegotiation: { mode } });
  client.setRequestHandler("elicitation/create", answer);
  return { sdk, client, callTool: (params, options) => client.callTool(params, options) };
}

const { sdk, client, callTool } = await (kind === "v1" ? version1() : version2(kind === "modern" ? "auto" : "legacy"));
const options = { requestInit: { headers: { authorization: `Bearer ${process.env.TOKEN}` } } };
const transports = {
  stdio: () => new sdk.StdioClientTransport({ command: target, args, env: process.env }),
  http: () => new sdk.StreamableHTTPClientTransport(new URL(target), options),
  sse: () => new sdk.SSEClientTransport(new URL(target), options),
};
await client.connect(transports[transportName]());
const text = async (name, args, options) => (await callTool({ name, arguments: args }, options)).content[0].text;

assert.equal(client.getServerVersion().name, "team");
const { tools } = await client.listTools();
assert.deepEqual(tools[0].inputSchema.properties, { text: { type: "string" } });
assert.ok(!tools.some((tool) => tool.name === "erase"));
assert.equal(await text("echo", { text: "héllo\n🌍" }), "héllo\n🌍");
assert.equal((await callTool({ name: "echo", arguments: { txet: "" } })).isError, true);
await assert.rejects(text("absent", {}), /unknown tool/);
assert.equal(await text("interview", {}), "Ada likes green");
assert.equal(await text("count", {}, { onprogress() {} }), "counted");
assert.equal((await client.readResource({ uri: "team://public" })).contents[0].text, await text("whoami", {}));
assert.deepEqual((await client.listPrompts()).prompts, []);

process.stdout.write(client.getNegotiatedProtocolVersion?.() ?? "");
await client.close();
