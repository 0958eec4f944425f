// A stdio server of 2025-06-18 that misbehaves in the way that its argument names.

import process from "node:process";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";

const oddity = process.argv[2];
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const text = (text) => ({ content: [{ type: "text", text }] });
const tool = (name) => ({ name, inputSchema: { type: "object" } });
let isBoundToOlder = false;

function resultOf(method, params) {
  const revision = params?._meta?.["io.modelcontextprotocol/protocolVersion"];
  if (method === "server/discover" && oddity === "slow-and-modern") {
    return { supportedVersions: ["2025-06-18", "2026-07-28"], capabilities: { tools: {} } };
  }
  if (method === "initialize" && oddity !== "refuses-initialize") {
    isBoundToOlder = true;
    return { protocolVersion: "2025-06-18", capabilities: { tools: {} } };
  }
  if (revision && isBoundToOlder) return undefined;
  if (method === "tools/list") {
    const names = params.cursor ? ["cut", "never", "deep"] : ["revision"];
    return { tools: names.map(tool), nextCursor: "always the same" };
  }
  if (params?.name === "revision") return text(revision ?? "2025-06-18");
  if (params?.name === "cut") return text("\\ud83d \u{1F600}\u{1F600}".slice(0, -1));
  if (params?.name === "deep") return { content: JSON.parse("[".repeat(200) + "]".repeat(200)) };
}

if (oddity === "slow-and-modern") await setTimeout(1200);
process.stdout.write('starting\n{"level":"info","error":"a log line, not a reply"}\n');
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (method === "notifications/cancelled") process.stderr.write("told to cancel\n");
  if (id === undefined || params?.name === "never") continue;
  if (method === "server/discover") {
    if (oddity === "exits") process.exit(1);
    if (oddity === "ignores") continue;
    if (oddity === "refuses-without-id") {
      send({ id: null, error: { code: -32600, message: "not initialized" } });
      continue;
    }
  }
  const result = resultOf(method, params);
  const error = method === "initialize" ? { code: -32603, message: "no licence" } : { code: -32601, message: "what?" };
  send(result ? { id, result } : { id, error });
}
