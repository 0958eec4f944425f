// The functions of our JavaScript package, served by the official TypeScript SDK.
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import { addNumbers, calculateStatistics, echoText } from "../js-tools/tools.js";

const tools = [
  ["add_numbers", addNumbers, { a: z.number(), b: z.number() }],
  ["calculate_statistics", calculateStatistics, { numbers: z.array(z.number()) }],
  ["echo_text", echoText, { text: z.string() }],
];

serveStdio(() => {
  const server = new McpServer({ name: "typescript-peer", version: "0.1.0" });
  for (const [name, run, fields] of tools) {
    server.registerTool(name, { inputSchema: z.strictObject(fields) }, async (args) => {
      const value = await run(args);
      if (typeof value === "string") return { content: [{ type: "text", text: value }] };
      return { content: [{ type: "text", text: JSON.stringify(value) }], structuredContent: value };
    });
  }
  return server;
});
