// The Node worker. It speaks the lines that wire.rs describes, and takes `[[file, export], ...]` in its first one.
"use strict";

const fs = require("node:fs");
const net = require("node:net");

/** @typedef {(args: any, context: Context) => unknown} ToolFunction */
/** @typedef {{ resolve: (value: any) => void, reject: (error: Error) => void }} Question */

const pipeName = process.env.CARGO_MCP_WORKER_PIPE;
const input = pipeName ? net.connect(`${pipeName}-in`) : new net.Socket({ fd: 3, readable: true, writable: false });
const output = pipeName ? fs.openSync(`${pipeName}-out`, "w") : 4;

// Node queues what a pipe cannot take at once. That text would be lost in a crash, and other writers would get EAGAIN.
for (const stream of [process.stdout, process.stderr]) /** @type {any} */ (stream)._handle?.setBlocking(true);

/** @type {ToolFunction[]} */
const functions = [];
/** @type {Map<string, Context>} */
const running = new Map();
let unsent = "";

/**
 * Queues a line. Writes are synchronous, so what was flushed arrives even if a function then spins or exits.
 * @param {string} kind @param {string} call @param {number} number @param {string} json
 */
function send(kind, call, number, json) {
  unsent += `${kind} ${call} ${number} ${json}\n`;
}

function flush() {
  if (unsent === "") return;
  const text = unsent;
  unsent = "";
  fs.writeFileSync(output, text);
}

/** Past this many characters, the bridge turns a string into JSON faster than Node does. */
const LONG_TEXT = 8192;

/** @param {string} call @param {string} text */
function sendText(call, text) {
  // Room for the worst case saves a pass to measure it.
  const bytes = Buffer.allocUnsafe(3 * text.length);
  const length = bytes.write(text);
  send("text", call, length, "null");
  flush();
  fs.writeFileSync(output, bytes.subarray(0, length));
}

/**
 * JSON for a value, refusing what `JSON.stringify` would silently change.
 * @param {unknown} value
 */
function encode(value) {
  try {
    const json = JSON.stringify(value) ?? "null";
    if (typeof value === "string" || !/null|\{\}|\{"0":|"Buffer"/.test(json)) return wellFormed(json);
  } catch {
    // A BigInt, which the careful pass can write, or a cycle, which it reports.
  }
  /** @type {string | undefined} */
  let mark;
  const json = JSON.stringify(value, function (key, item) {
    const original = this[key];
    if (typeof item === "number" && !Number.isFinite(item)) throw new Error(`it holds the non-finite number ${item}`);
    if (typeof item === "bigint") return `${(mark ??= require("node:crypto").randomUUID())}${item}`;
    if (original instanceof Uint8Array) return Buffer.from(original).toString("base64");
    if (item instanceof Error) return { ...item, message: describe(item) };
    if (item instanceof Map) return Object.fromEntries(item);
    return item instanceof Set ? [...item] : item;
  });
  return wellFormed(mark ? json.replace(new RegExp(`"${mark}(-?\\d+)"`, "g"), "$1") : (json ?? "null"));
}

/**
 * Replaces half of a surrogate pair, as left by `slice`, which strict JSON parsers refuse.
 * @param {string} json
 */
function wellFormed(json) {
  if (!json.includes("\\ud")) return json;
  return json.replace(/\\(?:\\|ud[89a-f]..)/g, (found) => (found.length > 2 ? "\ufffd" : found));
}

/** @param {unknown} error @returns {string} */
function describe(error, depth = 0) {
  if (!(error instanceof Error)) return typeof error === "string" ? error : require("node:util").inspect(error);
  const message = error.message || error.name;
  const causes = error instanceof AggregateError ? error.errors : error.cause === undefined ? [] : [error.cause];
  if (causes.length === 0 || depth > 8) return message;
  return `${message}: ${causes.map((cause) => describe(cause, depth + 1)).join("; ")}`;
}

/** @param {string} message @param {unknown} error @param {boolean} crashed */
function failure(message, error, crashed) {
  const stack = (error instanceof Error && error.stack) || null;
  if (stack) fs.writeFileSync(2, `${stack}\n`);
  return encode([message, stack, crashed]);
}

/** A function's second parameter. docs/functions.md describes each method. */
class Context {
  #call;
  #lastAsk = 0;
  #ended = false;
  #cancelled = false;
  /** @type {Map<number, Question> | undefined} */
  #questions;
  /** @type {AbortController | undefined} */
  #abort;

  /** @param {string} call */
  constructor(call) {
    this.#call = call;
  }

  get signal() {
    this.#abort ??= new AbortController();
    if (this.#cancelled) this.#abort.abort();
    return this.#abort.signal;
  }

  isCancelled() {
    return this.#cancelled;
  }

  /** @returns {Promise<void>} */
  cancelled() {
    return new Promise((resolve) => (this.#cancelled ? resolve() : this.signal.addEventListener("abort", () => resolve())));
  }

  /** @param {number} progress @param {number} [total] @param {string} [message] */
  progress(progress, total, message) {
    if (!Number.isFinite(progress)) return;
    this.#notify("progress", { progress, total: Number.isFinite(total) ? total : null, message });
  }

  /** @param {string} level @param {unknown} data */
  log(level, data) {
    this.#notify("log", { level, data });
  }

  caller() {
    return this.#request("caller", null);
  }

  /** @param {string} name @param {object} [args] */
  callTool(name, args) {
    return this.#request("call_tool", { name, arguments: args });
  }

  /** @param {string} key @param {string} message @param {object} requestedSchema */
  elicit(key, message, requestedSchema) {
    return this.#askOne(key, "elicitation/create", { message, requestedSchema });
  }

  /** @param {string} key @param {object} params */
  sample(key, params) {
    return this.#askOne(key, "sampling/createMessage", params);
  }

  /** @param {string} key */
  async roots(key) {
    return (await this.#askOne(key, "roots/list", {})).roots;
  }

  /** @param {Record<string, { method: string, params?: object }>} requests */
  ask(requests) {
    return this.#request("ask", requests);
  }

  startTask() {
    return this.#request("start_task", null);
  }

  /** @param {string} uri */
  resourceChanged(uri) {
    this.#notify("resource_changed", { uri });
  }

  /** @param {string} kind @param {string} name @param {boolean} enabled */
  setEnabled(kind, name, enabled) {
    return this.#request("set_enabled", { kind, name, enabled });
  }

  /** @param {string} text */
  emit(text) {
    this.#notify("emit", { text });
  }

  /** @param {Uint8Array} bytes */
  emitBytes(bytes) {
    this.#notify("emit", { blob: Buffer.from(bytes).toString("base64") });
  }

  /** @param {string} key @param {string} method @param {object} params */
  async #askOne(key, method, params) {
    return (await this.ask({ [key]: { method, params } }))[key];
  }

  /** @param {string} method @param {unknown} params */
  #notify(method, params) {
    send("ask", this.#call, ++this.#lastAsk, encode([method, params]));
    flush();
  }

  /** @param {string} method @param {unknown} params @returns {Promise<any>} */
  #request(method, params) {
    const answer = new Promise((resolve, reject) => {
      if (this.#cancelled || this.#ended) throw new Error("the call has ended");
      this.#notify(method, params);
      (this.#questions ??= new Map()).set(this.#lastAsk, { resolve, reject });
    });
    // An answer that nobody waits for must not bring the worker down when the call is cancelled.
    answer.catch(() => {});
    return answer;
  }

  /** @param {Context} context @param {string} kind @param {number} ask @param {any} value */
  static deliver(context, kind, ask, value) {
    if (kind === "cancel") {
      context.#cancelled = true;
      context.#abort?.abort();
      context.#questions?.forEach(({ reject }) => reject(new Error("the call was cancelled")));
      return;
    }
    const question = context.#questions?.get(ask);
    context.#questions?.delete(ask);
    if (kind === "answer") question?.resolve(value);
    else question?.reject(new Error(value));
  }

  /** @param {Context} context */
  static end(context) {
    context.#ended = true;
  }
}

// Bound when taken, so that a function can destructure its context and a call that does not pays nothing.
for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(Context.prototype))) {
  if (typeof value !== "function" || name === "constructor") continue;
  Object.defineProperty(Context.prototype, name, {
    get() {
      return value.bind(this);
    },
  });
}

let draining = false;

/** @param {string} call @param {number} index @param {unknown} args */
async function run(call, index, args) {
  const context = new Context(call);
  running.set(call, context);
  let returned = false;
  try {
    const value = await functions[index](args, context);
    returned = true;
    if (typeof value === "string" && value.length > LONG_TEXT) sendText(call, value);
    else send("ok", call, 0, encode(value));
  } catch (error) {
    const message = returned ? `the result cannot be sent as JSON: ${describe(error)}` : describe(error);
    send("fail", call, 0, failure(message, context.isCancelled() ? undefined : error, false));
  }
  Context.end(context);
  running.delete(call);
  if (!draining) flush();
}

/**
 * Imports a file, through the package's own TypeScript loader where it has one.
 * @param {string} file @returns {Promise<any>}
 */
async function load(file) {
  const importFile = () => import(require("node:url").pathToFileURL(file).href);
  if (file.endsWith(".ts")) return require("./typescript.cjs").load(file, importFile);
  if (file.endsWith(".mjs")) return importFile();
  try {
    return require(file);
  } catch (error) {
    const code = /** @type {NodeJS.ErrnoException} */ (error)?.code;
    if (code === "ERR_REQUIRE_ESM" || code === "ERR_REQUIRE_ASYNC_MODULE") return importFile();
    throw error;
  }
}

/** @param {[string, string][]} wanted */
async function loadAll(wanted) {
  /** @type {Map<string, Promise<any>>} */
  const modules = new Map();
  /** @type {Set<string>} */
  const problems = new Set();
  for (const [file, name] of wanted) {
    let problem;
    try {
      if (!modules.has(file)) modules.set(file, load(file));
      const module = await modules.get(file);
      const owner = [module, module?.default].find((candidate) => typeof candidate?.[name] === "function");
      const sole = [module, module?.default].find((candidate) => typeof candidate === "function" && candidate.name === name);
      if (owner ?? sole) {
        functions.push(owner ? owner[name].bind(owner) : sole);
        continue;
      }
      problem = `${file} does not export a function named \`${name}\`; it exports: ${Object.keys(module ?? {}).join(", ") || "nothing"}`;
    } catch (error) {
      problem = `cannot load ${file}: ${describe(error)}`;
    }
    problems.add(problem);
    functions.push(() => Promise.reject(problem));
  }
  send("ready", "0", 0, encode([...problems]));
  flush();
}

/** @type {string[]} */
let lines = [];

/** Starts the received calls in order. Those that finish at once share one write, unless that would delay a reply. */
async function drain() {
  draining = true;
  while (lines.length > 0) {
    const batch = lines;
    lines = [];
    for (const line of batch) {
      const [kind, call, number] = line.slice(0, 64).split(" ", 3);
      const value = JSON.parse(line.slice(kind.length + call.length + number.length + 3));
      if (kind === "load") {
        await loadAll(value);
      } else if (kind === "call") {
        // The function may never return, and must not take earlier replies with it.
        flush();
        void run(call, Number(number), value);
        await undefined;
      } else {
        const context = running.get(call);
        if (context) Context.deliver(context, kind, Number(number), value);
      }
    }
  }
  draining = false;
  flush();
}

let partial = "";
input.setEncoding("utf8");
input.on("data", (/** @type {string} */ text) => {
  const complete = text.split("\n");
  complete[0] = partial + complete[0];
  partial = complete.pop() ?? "";
  lines = lines.concat(complete);
  if (!draining) void drain();
});
input.on("close", () => process.exit(0));

process.on("uncaughtException", (error) => {
  send("fatal", "0", 0, failure(`the worker ended on an uncaught exception: ${describe(error)}`, error, true));
  flush();
  process.exit(1);
});
