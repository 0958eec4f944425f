// A small server of 2026-07-28 over http and https, and a proxy that leads to it whatever host is asked for.
// The argument is the folder of key.pem and cert.pem. Prints the ports of the three.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import process from "node:process";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

const region = { type: "string", "x-mcp-header": "Region" };
const tools = [{ name: "seen", inputSchema: { type: "object", properties: { region } } }];
let lastTunnel;

// A call gives what the server saw of it, in an event of many lines that arrives in pieces.
async function serve(request, response) {
  if (request.url === "/silent") return;
  const { id, method } = await json(request);
  const seen = { url: request.url, headers: request.headers, lastTunnel };
  const result = {
    "server/discover": { supportedVersions: ["2026-07-28"], capabilities: { tools: {} } },
    "tools/list": { tools },
    "tools/call": { content: [{ type: "text", text: JSON.stringify(seen) }] },
  }[method];
  const lines = JSON.stringify({ jsonrpc: "2.0", id, result }, null, 1).split("\n");
  response.writeHead(200, { "content-type": "text/event-stream; charset=utf-8" });
  response.write(`\uFEFF: a comment\r\revent: other\ndata: {"jsonrpc"\n\ndata:${lines.shift()}\r`);
  await setTimeout(5);
  response.end(`\n${lines.map((line) => `data: ${line}\r\n`).join("")}\r\n`);
}

const [key, cert] = ["key.pem", "cert.pem"].map((name) => readFileSync(join(process.argv[2], name)));
const secure = https.createServer({ key, cert }, serve);
const proxy = http.createServer(serve).on("connect", (request, socket) => {
  lastTunnel = { to: request.url, credentials: request.headers["proxy-authorization"] };
  const onward = connect(secure.address().port, "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
  for (const end of [socket, onward]) end.on("error", () => end.destroy());
  socket.pipe(onward).pipe(socket);
});
const servers = [http.createServer(serve), secure, proxy];
await Promise.all(servers.map((server) => once(server.listen(0, "127.0.0.1"), "listening")));
process.stdout.write(`${servers.map((server) => server.address().port).join(" ")}\n`);
