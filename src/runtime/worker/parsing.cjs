// Passes a call's arguments through the function's own `input` schema, so that it gets what that type promises.
"use strict";

const MAX_PROBLEMS = 50;

/** @typedef {PropertyKey[]} Path */
/** @typedef {{ message: string, path?: (PropertyKey | { key: PropertyKey })[] }} Issue */
/** Standard Schema. @typedef {{ validate(value: unknown): Parsed | Promise<Parsed> }} Standard */
/** @typedef {{ value?: unknown, issues?: Issue[] }} Parsed */

/** Arguments that the schema refuses. */
class InvalidArguments extends Error {
  /** @param {Issue[]} issues */
  constructor(issues) {
    super("invalid arguments");
    this.problems = Array.from(issues, inWords).slice(0, MAX_PROBLEMS);
  }
}

/** @param {Issue} issue */
function inWords({ message, path = [] }) {
  const keys = Array.from(path, (step) => String(typeof step === "object" ? step.key : step));
  const pointer = keys.map((key) => `/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
  return pointer === "" ? message : `${pointer}: ${message}`;
}

/**
 * Adds the path of each property that was sent and is not in the parsed value.
 * @param {any} sent @param {any} parsed @param {Path} path @param {Path[]} missing
 */
function findMissing(sent, parsed, path, missing) {
  if (sent === parsed || typeof sent !== "object" || typeof parsed !== "object" || !sent || !parsed) return;
  for (const key of Object.keys(sent)) {
    path.push(key);
    if (Object.hasOwn(parsed, key)) findMissing(sent[key], parsed[key], path, missing);
    else if (!Array.isArray(sent)) missing.push([...path]);
    path.pop();
  }
}

/**
 * Those of `paths` that the schema never reads. A property that it does read was renamed or used by a transform.
 * @param {Standard} standard @param {unknown} args @param {Path[]} paths
 */
async function neverRead(standard, args, paths) {
  const watched = structuredClone(args);
  const unread = new Set(paths);
  for (const path of paths) {
    const parent = path.slice(0, -1).reduce((/** @type {any} */ object, key) => object[key], watched);
    const key = path[path.length - 1];
    let value = parent[key];
    Object.defineProperty(parent, key, {
      get() {
        unread.delete(path);
        return value;
      },
      set(replacement) {
        value = replacement;
      },
    });
  }
  await standard.validate(watched);
  return [...unread];
}

/**
 * Wraps a function so that it is given its parsed arguments.
 * @template Context
 * @param {(args: any, context: Context) => unknown} fn @param {Standard} standard
 * @returns {(args: any, context: Context) => Promise<unknown>}
 */
function withParsing(fn, standard) {
  return async (args, context) => {
    const { value, issues } = await standard.validate(args);
    if (issues) throw new InvalidArguments(issues);
    /** @type {Path[]} */
    const missing = [];
    findMissing(args, value, [], missing);
    const dropped = missing.length > 0 ? await neverRead(standard, args, missing) : [];
    if (dropped.length > 0) {
      throw new InvalidArguments(dropped.map((path) => ({ path, message: "the function would ignore this argument" })));
    }
    return fn(value, context);
  };
}

module.exports = { InvalidArguments, withParsing };
