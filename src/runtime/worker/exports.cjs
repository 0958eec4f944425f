// Loads a package's files, and finds the functions that the manifest names.
"use strict";

const { describe } = require("./values.cjs");

/** A function, and the `this` that it is called with. @typedef {{ fn: Function, owner?: object }} Found */
/** Why there is none, and what loading its file threw. @typedef {{ problem: string, cause?: unknown }} Missing */

/** Loads a JavaScript file. @param {string} file @returns {Promise<any>} */
async function load(file) {
  const importFile = () => import(require("node:url").pathToFileURL(file).href);
  if (file.endsWith(".mjs")) return importFile();
  try {
    return require(file);
  } catch (error) {
    const code = /** @type {NodeJS.ErrnoException} */ (error)?.code;
    if (code === "ERR_REQUIRE_ESM" || code === "ERR_REQUIRE_ASYNC_MODULE") return importFile();
    throw error;
  }
}

/** @param {any} module @param {string} file @param {string} name @returns {Found | Missing} */
function findIn(module, file, name) {
  const candidates = [module, module?.default];
  const owner = candidates.find((candidate) => typeof candidate?.[name] === "function");
  if (owner) return { fn: owner[name], owner };
  const sole = candidates.find((candidate) => typeof candidate === "function" && candidate.name === name);
  if (sole) return { fn: sole };
  const exported = Object.keys(module ?? {}).join(", ") || "nothing";
  return { problem: `${file} does not export a function named \`${name}\`; it exports: ${exported}` };
}

/**
 * @param {[string, string][]} wanted Each function's file and name.
 * @param {[string, string][]} sources Texts to load in place of these files.
 * @returns {Promise<(Found | Missing)[]>}
 */
exports.findAll = async (wanted, sources) => {
  const typed = wanted.map(([file]) => file).filter((file) => /\.[cm]?ts$/.test(file));
  const loadTyped = typed.length > 0 ? require("./typescript.cjs").loaderFor(typed[0]) : load;
  if (sources.length > 0) require("./sources.cjs").restore(sources);
  /** @type {Map<string, Promise<any>>} */
  const modules = new Map();
  const results = [];
  for (const [file, name] of wanted) {
    try {
      if (!modules.has(file)) modules.set(file, typed.includes(file) ? loadTyped(file) : load(file));
      results.push(findIn(await modules.get(file), file, name));
    } catch (cause) {
      const why = describe(cause);
      const lacksPackage = /^Cannot find (package|module) '[\w@][^:']*'/.test(why);
      const help = lacksPackage ? "\nhelp: add it to `dependencies` in package.json, and run `npm install`" : "";
      results.push({ problem: `cannot load ${file}: ${why}${help}`, cause });
    }
  }
  return results;
};
