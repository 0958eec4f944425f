// Reads a function's description and schemas, for `cargo mcp sync`.
"use strict";

const fs = require("node:fs");
const declarations = require("./declarations.cjs");
const { withFixedDefaults } = require("./defaults.cjs");
const { describe, isError } = require("./values.cjs");

/** A function, and those of its manifest keys that are derived. @typedef {[string, string, string[]]} Wanted */
/**
 * A file of `Wanted`, a file for the answer, and the last answer.
 * @typedef {{ request: string, answer: string, text: string }} Expected
 */
/** @typedef {import("./exports.cjs").Found | import("./exports.cjs").Missing} Loaded */
/** @typedef {{ description?: string, input?: any, output?: any }} Described */

/** A mistake in the function's `input` or `output`. */
class Mistake extends Error {
  /** @param {"input" | "output"} side @param {string} message @param {string} help */
  constructor(side, message, help) {
    super(message);
    this.side = side;
    this.help = help;
  }
}

/** @type {Record<string, string>} */
const HOW_TO_CONVERT = {
  zod: 'use Zod 4.2 or later, imported from "zod": Zod 3 and "zod/mini" lack the interface',
  valibot: 'wrap it in `toStandardJsonSchema(...)`, from "@valibot/to-json-schema"',
};

/** @param {{ proto?: Function, domain?: string }} type */
function refuseArkType({ proto, domain }) {
  throw new Error(`${proto?.name ?? domain ?? "Date"} has no JSON form`);
}

/** @type {Record<string, object>} */
const LIBRARY_OPTIONS = {
  // ArkType would offer a Date or a bigint as "anything", and then refuse every call.
  arktype: { fallback: { date: refuseArkType, proto: refuseArkType, domain: refuseArkType } },
  // Valibot would refuse steps such as `trim` and `check`. They still run on every call.
  valibot: { overrideAction: (/** @type {any} */ { errors, jsonSchema }) => errors && jsonSchema },
  // Zod's own message does not say which field it means.
  zod: {
    unrepresentable(/** @type {{ path: string[], message: string }} */ { path, message }) {
      const fields = path.filter((_, index) => path[index - 1] === "properties");
      throw new Error(fields.length > 0 ? `\`${fields.join(".")}\`: ${message}` : message);
    },
  },
};

/** @param {any} fn @param {string} name @param {"input" | "output"} side */
function jsonSchema(fn, name, side) {
  const standard = fn[side]["~standard"];
  if (typeof standard?.jsonSchema?.[side] !== "function") {
    const help = HOW_TO_CONVERT[standard?.vendor] ?? "use a schema of Zod, Valibot or ArkType, such as `z.object({})`";
    throw new Mistake(side, `\`${name}.${side}\` does not implement Standard JSON Schema`, help);
  }
  try {
    const options = { target: "draft-2020-12", libraryOptions: LIBRARY_OPTIONS[standard.vendor] };
    return withFixedDefaults(() => standard.jsonSchema[side](options));
  } catch (error) {
    const help =
      side === "input"
        ? "declare what the client sends, such as a date as a string, and convert it with a transform"
        : "declare the JSON that the client gets, such as a date as a string, without a transform";
    throw new Mistake(side, `\`${name}.${side}\` has a type that JSON Schema cannot hold: ${describe(error)}`, help);
  }
}

/** `length` leaves out a parameter that has a default, and counts one that is named as unused. @param {Function} fn */
function takesArguments(fn) {
  const source = Function.prototype.toString.call(fn);
  const first = /^[^(=]*\(\s*(\S\w*)/.exec(source)?.[1];
  return first === undefined ? fn.length > 0 : !/^[)_]/.test(first);
}

/** @param {any} fn @param {string} name @param {string[]} keys @returns {Described} */
function schemasOf(fn, name, keys) {
  const wantsInput = keys.includes("inputSchema");
  if (wantsInput && !fn.input && takesArguments(fn)) {
    const help = `add \`${name}.input = z.object({ ... })\`, or take inputSchema out of \`derived\` and write it`;
    throw new Mistake("input", `\`${name}\` takes arguments, but has no \`input\` schema`, help);
  }
  const input = wantsInput && fn.input ? jsonSchema(fn, name, "input") : undefined;
  if (input?.type !== undefined && input.type !== "object") {
    const help = "a tool's arguments have names: wrap it, as in `z.object({ value: ... })`";
    throw new Mistake("input", `\`${name}.input\` must describe an object, not ${input.type}`, help);
  }
  return { input, output: keys.includes("outputSchema") && fn.output ? jsonSchema(fn, name, "output") : undefined };
}

/** @param {import("./exports.cjs").Missing} missing */
function explainMissing({ problem, cause }) {
  const stack = (isError(cause) && cause.stack) || "";
  // Node puts the place of a syntax error first, and any other in the frames.
  const places = stack.matchAll(/(?:^|\(|at )(?:file:\/\/)?((?:\/|[A-Z]:\\)[^\n()]*?:\d+)(?::\d+\)?)?$/gm);
  const own = [...places].find(([, place]) => !place.includes("node_modules") && !place.startsWith(__dirname));
  return own ? `${own[1]}: ${problem}` : problem;
}

/**
 * @param {Wanted} wanted @param {Loaded} found
 * @returns {{ Ok: Described } | { Err: string }}
 */
function describeFunction([file, name, keys], found) {
  if ("problem" in found) return { Err: explainMissing(found) };
  const fn = /** @type {any} */ (found.fn);
  const declaration = declarations.find(fn, file, name);
  try {
    const { input, output } = schemasOf(fn, name, keys);
    const comment = declaration && declarations.comment(declaration);
    const texts = [comment, fn.description, input?.description];
    return { Ok: { description: texts.find((text) => typeof text === "string" && text !== ""), input, output } };
  } catch (error) {
    if (!(error instanceof Mistake)) throw error;
    const place = declaration ? declarations.place(declaration, error.side) : file;
    return { Err: `${place}: ${error.message}\nhelp: ${error.help}` };
  }
}

/** @param {Wanted[]} wanted @param {Loaded[]} found One for each. */
function answerText(wanted, found) {
  return JSON.stringify(wanted.map((one, index) => describeFunction(one, found[index])));
}

/**
 * Whether a worker's functions still give the last answer. If not, writes the new one.
 * @param {Expected} expected @param {[string, string][]} names @param {Loaded[]} found One for each name.
 */
function areAsExpected({ request, answer, text }, names, found) {
  /** @type {Wanted[]} */
  const wanted = JSON.parse(fs.readFileSync(request, "utf8"));
  const indices = wanted.map(([file, name]) => names.findIndex((other) => other[0] === file && other[1] === name));
  const current = answerText(wanted, indices.map((index) => found[index]));
  if (current !== text) fs.writeFileSync(answer, current);
  return current === text;
}

module.exports = { answerText, areAsExpected };
