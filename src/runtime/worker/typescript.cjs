// Loads a TypeScript file for the Node worker.
"use strict";

const fs = require("node:fs");
const { createRequire, Module } = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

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
    // As `node --import tsx` does.
    await import(pathToFileURL(requireFromPackage.resolve("tsx")).href);
    return importFile();
  }
  if (has("esbuild")) {
    once(() => registerEsbuild(requireFromPackage("esbuild")));
    return requireFromPackage(file);
  }
  if (has("ts-node")) {
    once(() => registerTsNode(requireFromPackage("ts-node"), path.dirname(file)));
    return requireFromPackage(file);
  }
  if (process.features.typescript) return importFile();
  throw new Error(`Node ${process.versions.node} cannot run TypeScript: run \`npm install tsx\` in the package, or use Node 22.18 or later`);
};

const internals = /** @type {any} */ (Module);
let isRegistered = false;

/** Sets up a loader that works through `require`. @param {() => void} register */
function once(register) {
  if (isRegistered) return;
  register();
  isRegistered = true;
  // TypeScript's convention: `./util.js` names `./util.ts`.
  const resolve = internals._resolveFilename;
  internals._resolveFilename = (/** @type {string} */ request, /** @type {any} */ parent, /** @type {any[]} */ ...rest) => {
    const source = request.replace(/\.js$/, ".ts");
    const isSource = request.startsWith(".") && parent?.path && fs.existsSync(path.resolve(parent.path, source));
    return resolve.call(Module, isSource ? source : request, parent, ...rest);
  };
}

/**
 * Compiles each file as it is required. Bundling would give every entry file its own copy of shared state.
 * @param {any} esbuild
 */
function registerEsbuild(esbuild) {
  internals._extensions[".ts"] = (/** @type {any} */ module, /** @type {string} */ file) => {
    const define = { "import.meta.url": JSON.stringify(pathToFileURL(file).href) };
    const options = { loader: "ts", format: "cjs", sourcefile: file, define };
    module._compile(esbuild.transformSync(fs.readFileSync(file, "utf8"), options).code, file);
  };
}

/**
 * Compiles to CommonJS, whatever the package's tsconfig.json says about modules.
 * @param {any} tsNode @param {string} cwd
 */
function registerTsNode(tsNode, cwd) {
  const compilerOptions = { module: "commonjs", moduleResolution: "node" };
  tsNode.register({ cwd, compilerOptions, transpileOnly: true, moduleTypes: { "**": "cjs" } });
}
