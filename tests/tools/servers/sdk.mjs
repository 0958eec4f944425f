// A Streamable HTTP server made with the official 1.x SDK. Prints its port.

import { InMemoryEventStore } from "@modelcontextprotocol/sdk/examples/shared/inMemoryEventStore.js";
import { InMemoryTaskStore } from "@modelcontextprotocol/sdk/experimental/tasks/stores/in-memory.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import process from "node:process";
import { setTimeout } from "node:timers/promises";

const text = (text) => ({ content: [{ type: "text", text }] });
const sessions = new Map();

async function openSession() {
  const capabilities = { tasks: { requests: { tools: { call: {} } } } };
  const mcp = new McpServer({ name: "sdk", version: "1" }, { capabilities, taskStore: new InMemoryTaskStore() });
  // The question is tied to no request, so it goes out on the GET stream.
  mcp.registerTool("ask", {}, async () => {
    const requestedSchema = { type: "object", properties: { name: { type: "string" } } };
    return text(`Hello, ${(await mcp.server.elicitInput({ message: "Who?", requestedSchema })).content.name}`);
  });
  mcp.registerTool("hang_up", {}, async (extra) => {
    await setTimeout(20);
    extra.closeSSEStream();
    await setTimeout(200);
    return text("resumed");
  });
  const handlers = {
    async createTask({ taskStore }) {
      const task = await taskStore.createTask({ pollInterval: 20 });
      setTimeout(100).then(() => taskStore.storeTaskResult(task.taskId, "completed", text("done as a task")));
      return { task };
    },
    getTask: ({ taskId, taskStore }) => taskStore.getTask(taskId),
    getTaskResult: ({ taskId, taskStore }) => taskStore.getTaskResult(taskId),
  };
  mcp.experimental.tasks.registerToolTask("job", { execution: { taskSupport: "required" } }, handlers);
  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    eventStore: new InMemoryEventStore(),
    retryInterval: 50,
    onsessioninitialized: (id) => sessions.set(id, transport),
  });
  await mcp.connect(transport);
  return transport;
}

const server = createServer(async (request, response) => {
  const transport = sessions.get(request.headers["mcp-session-id"]) ?? (await openSession());
  await transport.handleRequest(request, response);
});
server.listen(0, "127.0.0.1", () => process.stdout.write(`${server.address().port}\n`));
