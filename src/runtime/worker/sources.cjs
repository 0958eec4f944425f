// Makes Node load given texts in place of what is on disk. `dev` restarts its last good version this way.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

/** The texts by file URL, on the thread that runs the hooks for `import`. @type {Map<string, string>} */
let byUrl = new Map();

/** @param {[string, string][]} sources Each file and its text. */
exports.restore = (sources) => {
  const read = fs.readFileSync;
  const changed = new Map(sources.filter(([file, text]) => !fs.existsSync(file) || read(file, "utf8") !== text));
  if (changed.size === 0) return;

  // `require` and tsx both read through this.
  /** @type {any} */ (fs).readFileSync = (/** @type {any} */ file, /** @type {any} */ options) => {
    const text = changed.get(file);
    if (text === undefined) return read(file, options);
    return typeof options === "string" || options?.encoding ? text : Buffer.from(text);
  };
  const internals = /** @type {any} */ (Module);
  const resolve = internals._resolveFilename;
  internals._resolveFilename = (/** @type {string} */ request, /** @type {any[]} */ ...rest) => {
    const isPath = request.startsWith(".") || path.isAbsolute(request);
    const file = path.resolve(rest[0]?.path ?? "", request);
    const restored = isPath && [file, `${file}.js`].find((candidate) => changed.has(candidate));
    return restored || resolve.call(Module, request, ...rest);
  };
  const data = new Map([...changed].map(([file, text]) => [pathToFileURL(file).href, text]));
  Module.register(pathToFileURL(__filename), { data });
};

/** @param {Map<string, string>} data */
exports.initialize = (data) => {
  byUrl = data;
};

/** @type {import("node:module").ResolveHook} */
exports.resolve = async (specifier, context, next) => {
  try {
    return await next(specifier, context);
  } catch (error) {
    const url = URL.canParse(specifier, context.parentURL) ? new URL(specifier, context.parentURL).href : "";
    if (byUrl.has(url)) return { url, shortCircuit: true };
    throw error;
  }
};

/** @type {import("node:module").LoadHook} */
exports.load = async (url, context, next) => {
  const source = byUrl.get(url);
  if (source === undefined) return next(url, context);
  const loaded = await next(url, /** @type {any} */ ({ ...context, source }));
  // For a CommonJS file, Node leaves the source out and would read it from disk later.
  return { ...loaded, source };
};
