// Loads a TypeScript file for the Node worker.
"use strict";

const { createRequire, Module } = require("node:module");
const path = require("node:path");

/**
 * Uses the package's own tsx, esbuild or ts-node, in that order, or else Node's type stripping.
 * @param {string} file @param {() => Promise<any>} importFile @returns {Promise<any>}
 */
exports.load = async (file, importFile) => {
  const requireFromPackage = createRequire(file);
  /** @param {string} name */
  const has = (name) => {
    try {
      return Boolean(requireFromPackage.resolve(name));
    } catch {
      return false;
    }
  };
  if (has("tsx")) {
    once("tsx", () => {
      requireFromPackage("tsx/cjs/api").register();
      requireFromPackage("tsx/esm/api").register();
    });
    return importFile();
  }
  if (has("esbuild")) {
    once("esbuild", () => registerEsbuild(requireFromPackage("esbuild")));
    return requireFromPackage(file);
  }
  if (has("ts-node")) {
    const options = { cwd: path.dirname(file), transpileOnly: true, moduleTypes: { "**": "cjs" } };
    once("ts-node", () => requireFromPackage("ts-node").register({ ...options, compilerOptions: { module: "commonjs" } }));
    return requireFromPackage(file);
  }
  if (process.features.typescript) return importFile();
  throw new Error(`Node ${process.versions.node} cannot run TypeScript: run \`npm install tsx\` in the package, or use Node 22.18 or later`);
};

/** @type {Set<string>} */
const registered = new Set();

/** @param {string} loader @param {() => void} register */
function once(loader, register) {
  if (!registered.has(loader)) register();
  registered.add(loader);
}

/**
 * Compiles each file as it is required. Bundling would give every entry file its own copy of shared state.
 * @param {any} esbuild
 */
function registerEsbuild(esbuild) {
  const fs = require("node:fs");
  const internals = /** @type {any} */ (Module);
  internals._extensions[".ts"] = (/** @type {any} */ module, /** @type {string} */ file) => {
    const define = { "import.meta.url": JSON.stringify(require("node:url").pathToFileURL(file).href) };
    const options = { loader: "ts", format: "cjs", sourcefile: file, define };
    module._compile(esbuild.transformSync(fs.readFileSync(file, "utf8"), options).code, file);
  };
  // TypeScript's convention: `./util.js` names `./util.ts`.
  const resolve = internals._resolveFilename;
  internals._resolveFilename = (/** @type {string} */ request, /** @type {any} */ parent, /** @type {any[]} */ ...rest) => {
    const source = request.replace(/\.js$/, ".ts");
    const isSource = request.startsWith(".") && parent?.path && fs.existsSync(path.resolve(parent.path, source));
    return resolve.call(Module, isSource ? source : request, parent, ...rest);
  };
}
