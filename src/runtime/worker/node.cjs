// The Node worker. It speaks the lines that wire.rs describes.
"use strict";

const { AsyncLocalStorage } = require("node:async_hooks");
const { getEventListeners } = require("node:events");
const fs = require("node:fs");
const net = require("node:net");
const { inspect } = require("node:util");
const { findAll } = require("./exports.cjs");
const { InvalidArguments, withParsing } = require("./parsing.cjs");
const state = require("./state.cjs");
const { base64, describe, encode, isBug, isError } = require("./values.cjs");

const WIRE_VERSION = 2;
/** How long a `pong` shows that no `cancel` or `recall` is still unread. */
const IN_TOUCH_MS = 100;
/** A function that ends this soon after its abort listeners ran has ended because of them. */
const REACTION_MS = 10;
/** How long a call has to await a promise of its own that was rejected. */
const LATE_HANDLER_MS = 1000;
/** Less than the bridge waits, so that `exit` handlers still run after others that never finish. */
const EXIT_MS = 1500;

/** @typedef {(args: any, context: Context) => unknown} ToolFunction */
/** The name of an argument, and its text. @typedef {[string, string]} Text */
/** A file and a name. @typedef {[string, string]} Export */
/**
 * @typedef {object} LoadRequest
 * @property {Export[]} exports
 * @property {boolean[]} parsed For each export, whether its arguments pass through its `input` schema.
 * @property {Export | null} start
 * @property {[string, string][]} sources Texts to load in place of these files.
 * @property {import("./descriptions.cjs").Expected | null} expected
 */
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
/** The calls that have not begun, in order. @type {Map<string, { index: number, json: string, texts: Text[] }>} */
const waiting = new Map();
/** The long arguments of the call that comes next. @type {Text[]} */
const nextTexts = [];
/** Tells whose timer or promise has failed. @type {AsyncLocalStorage<string>} */
const currentCall = new AsyncLocalStorage();
/** Stands in for the call while abort listeners run. */
const CANCELLING = "cancelling";
let isLoaded = false;
let unsent = "";

/**
 * Queues a line. Writes are synchronous, so what was flushed arrives even if a function then spins or exits.
 * @param {string} kind @param {string} [call] @param {number} [number] @param {string} [json]
 */
function send(kind, call = "0", number = 0, json = "null") {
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
  send("text", call, length);
  flush();
  fs.writeFileSync(output, bytes.subarray(0, length));
}

/** @param {unknown} error */
function printStack(error) {
  if (isError(error) && error.stack) fs.writeFileSync(2, `${error.stack}\n`);
}

/** @param {string} message @param {unknown} error @param {{ crashed?: boolean, unfit?: boolean }} kind */
function failure(message, error, { crashed = false, unfit = false }) {
  return encode([message, (isError(error) && error.stack) || null, crashed, unfit]);
}

/** A function's second parameter. docs/functions.md describes each method. */
class Context {
  #call;
  #lastAsk = 0;
  #ended = false;
  #cancelled = false;
  #sawCancellation = false;
  #listenersRanAt = -Infinity;
  /** @type {Map<number, Question> | undefined} */
  #questions;
  /** @type {AbortController | undefined} */
  #abort;

  /** @param {string} call */
  constructor(call) {
    this.#call = call;
  }

  get state() {
    return state.current();
  }

  get signal() {
    if (!this.#abort) {
      this.#abort = new AbortController();
      if (this.#cancelled) this.#abort.abort();
      Object.defineProperty(this.#abort.signal, "aborted", { get: () => this.isCancelled() });
    }
    return this.#abort.signal;
  }

  isCancelled() {
    this.#sawCancellation = this.#cancelled;
    return this.#cancelled;
  }

  /** @returns {Promise<void>} */
  cancelled() {
    return new Promise((resolve) => {
      const check = () => this.isCancelled() && resolve();
      this.signal.addEventListener("abort", check);
      check();
    });
  }

  /** @param {number} progress @param {number} [total] @param {string} [message] */
  progress(progress, total, message) {
    if (!Number.isFinite(progress)) return;
    this.#notify("progress", { progress, total: Number.isFinite(total) ? total : null, message });
  }

  /** @param {string} level @param {unknown} data */
  log(level, data) {
    try {
      this.#notify("log", { level, data });
    } catch {
      // What has no JSON form is still worth reading in a log.
      this.#notify("log", { level, data: inspect(data) });
    }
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
    this.#notify("emit", { blob: base64(ArrayBuffer.isView(bytes) ? bytes : Buffer.from(bytes)) });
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
      if (this.isCancelled() || this.#ended) throw new Error("the call has ended");
      this.#notify(method, params);
      (this.#questions ??= new Map()).set(this.#lastAsk, { resolve, reject });
    });
    // An answer that nobody waits for is no stray rejection.
    answer.catch(() => {});
    return answer;
  }

  /** @param {Context} context @param {string} kind @param {number} ask @param {any} value */
  static deliver(context, kind, ask, value) {
    if (kind === "cancel") {
      context.#cancelled = true;
      const abort = context.#abort;
      if (abort && getEventListeners(abort.signal, "abort").length > 0) context.#listenersRanAt = performance.now();
      currentCall.run(CANCELLING, () => abort?.abort());
      context.#sawCancellation ||= Boolean(context.#questions?.size);
      context.#questions?.forEach(({ reject }) => reject(new Error("the call was cancelled")));
      return;
    }
    const question = context.#questions?.get(ask);
    context.#questions?.delete(ask);
    if (kind === "answer") question?.resolve(value);
    else question?.reject(new Error(value));
  }

  /**
   * Returns whether the function ended because it was told to, so that what it gave may be incomplete.
   * @param {Context} context @param {boolean} threw
   */
  static end(context, threw) {
    context.#ended = true;
    if (!context.#cancelled) return false;
    const reacted = performance.now() - context.#listenersRanAt < REACTION_MS;
    return context.#sawCancellation || reacted || (threw && context.#abort !== undefined);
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

let isStarting = false;

/** @param {string} call @param {number} index @param {unknown} args */
async function run(call, index, args) {
  const context = new Context(call);
  running.set(call, context);
  let returned = false;
  try {
    const value = await functions[index](args, context);
    returned = true;
    if (Context.end(context, false)) send("stopped", call);
    else if (typeof value === "string" && value.length > LONG_TEXT) sendText(call, value);
    else send("ok", call, 0, encode(value));
  } catch (error) {
    if (returned) {
      send("fail", call, 0, failure(`the result cannot be sent as JSON: ${describe(error)}`, null, { unfit: true }));
    } else if (Context.end(context, true)) {
      send("stopped", call);
    } else if (error instanceof InvalidArguments) {
      send("invalid", call, 0, encode(error.problems));
    } else {
      printStack(error);
      send("fail", call, 0, failure(describe(error), error, { crashed: isBug(error) }));
    }
  }
  running.delete(call);
  if (!isStarting) flush();
}

/** @param {import("./exports.cjs").Found} found @param {boolean} isParsed @returns {ToolFunction} */
function callable({ fn, owner }, isParsed) {
  const standard = isParsed && /** @type {any} */ (fn).input?.["~standard"];
  return standard ? withParsing(fn.bind(owner), standard) : fn.bind(owner);
}

/** @param {LoadRequest} request */
async function loadAll({ exports: wanted, parsed, start, sources, expected }) {
  const all = await findAll(start ? [...wanted, start] : wanted, sources);
  if (expected && !require("./descriptions.cjs").areAsExpected(expected, wanted, all)) {
    endWith(failure("the functions' schemas have changed", null, {}));
  }
  /** @type {Set<string>} */
  const problems = new Set();
  for (const [index, found] of all.slice(0, wanted.length).entries()) {
    if ("problem" in found) problems.add(found.problem);
    functions.push("problem" in found ? () => Promise.reject(found.problem) : callable(found, parsed[index]));
  }
  send("ready", "0", WIRE_VERSION, encode({ functions: wanted.map(([, name]) => name), problems: [...problems] }));
  flush();
  if (start) await runStart(all[wanted.length]);
  isLoaded = true;
}

/** @param {Parameters<typeof state.open>[0]} start */
async function runStart(start) {
  try {
    await state.open(start);
  } catch (error) {
    printStack(error);
    endWith(failure(describe(error), error, { crashed: isBug(error) }));
  }
  send("started");
  flush();
}

/** @param {string} json The failure. */
function endWith(json) {
  send("fatal", "0", 0, json);
  flush();
  process.exit(1);
}

let inTouchUntil = 0;
let isCatchingUp = false;
let onPong = () => {};

/** Waits until everything that the bridge has sent so far has been read. */
async function catchUp() {
  const asked = performance.now();
  send("ping");
  flush();
  await new Promise((resolve) => (onPong = () => resolve(undefined)));
  inTouchUntil = asked + IN_TOUCH_MS;
}

/** @param {string} json @param {Text[]} texts */
function parseArguments(json, texts) {
  const args = JSON.parse(json);
  for (const [name, text] of texts) args[name] = text;
  return args;
}

/** Starts the waiting calls in order. A reply that is ready at once shares a write with the next call's `began`. */
async function startWaiting() {
  isStarting = true;
  for (const [call, { index, json, texts }] of waiting) {
    send("began", call);
    flush();
    if (performance.now() > inTouchUntil) {
      // Other calls' replies must not wait for the `pong`.
      isStarting = false;
      isCatchingUp = true;
      await catchUp();
      isCatchingUp = false;
      isStarting = true;
    }
    if (waiting.delete(call)) void currentCall.run(call, run, call, index, parseArguments(json, texts));
    await undefined;
  }
  isStarting = false;
  flush();
}

/** Disposes of the state. Then ends as a Node program does on SIGTERM, but at once if nothing listens for that. */
async function exit() {
  waiting.clear();
  await state.dispose().catch((error) => fs.writeFileSync(2, `cannot dispose of the state: ${describe(error)}\n`));
  if (process.listenerCount("SIGTERM") + process.listenerCount("beforeExit") === 0) process.exit(0);
  setTimeout(() => process.exit(0), EXIT_MS).unref();
  input.unref();
  process.emit("SIGTERM", "SIGTERM");
}

/** @param {string} line */
function receive(line) {
  const [kind, call, number] = line.slice(0, 64).split(" ", 3);
  const json = line.slice(kind.length + call.length + number.length + 3);
  const context = running.get(call);
  if (kind === "call") waiting.set(call, { index: Number(number), json, texts: nextTexts.splice(0) });
  else if (kind === "text") nextTexts.push([json.slice(0, Number(number)), json.slice(Number(number))]);
  else if (kind === "load") void loadAll(JSON.parse(json));
  else if (kind === "ping") send("pong");
  else if (kind === "pong") onPong();
  else if (kind === "exit") void exit();
  else if (waiting.delete(call)) send("skipped", call);
  else if (context && kind !== "recall") Context.deliver(context, kind, Number(number), JSON.parse(json));
}

let partial = "";
input.setEncoding("utf8");
input.on("data", (/** @type {string} */ text) => {
  const lines = text.split("\0");
  lines[0] = partial + lines[0];
  partial = lines.pop() ?? "";
  lines.forEach(receive);
  if (isStarting || isCatchingUp) flush();
  else void startWaiting();
});
input.on("close", () => process.exit(0));

/** Fails the call, if any, whose background work has failed. @param {string | undefined} call @param {unknown} error */
function blame(call, error) {
  if (call === undefined || !running.has(call)) return;
  send("stray", call, 0, failure(`nothing caught an error of this call: ${describe(error)}`, error, { crashed: true }));
  flush();
}

/** @param {unknown} error */
function onUncaught(error) {
  if (isError(error)) printStack(error);
  else fs.writeFileSync(2, `uncaught: ${describe(error)}\n`);
  if (isLoaded) return;
  const message = `the worker ended on an uncaught exception: ${describe(error)}`;
  endWith(failure(message, error, { crashed: true }));
}

process.on("uncaughtException", (error) => {
  onUncaught(error);
  const call = currentCall.getStore();
  if (call === CANCELLING) return;
  // Whatever threw may have left shared state half changed.
  send("unsound");
  blame(call, error);
  flush();
});

/** @type {WeakMap<Promise<unknown>, NodeJS.Timeout>} */
const pendingBlame = new WeakMap();
process.on("unhandledRejection", (error, promise) => {
  onUncaught(error);
  pendingBlame.set(promise, setTimeout(blame, LATE_HANDLER_MS, currentCall.getStore(), error).unref());
});
process.on("rejectionHandled", (promise) => clearTimeout(pendingBlame.get(promise)));
