// Finds where a function is written, and the JSDoc comment above it.
"use strict";

const fs = require("node:fs");
const { fileURLToPath } = require("node:url");

/** @typedef {{ file: string, text: string, name: string, offset: number }} Declaration */

/** The ways to declare `NAME`, the surest first. Compiled code has lost its comments, so the source is searched. */
const FORMS = [
  String.raw`export\s+(?:default\s+)?(?:(?:async\s+)?function[\s*]+|(?:const|let|var)\s+)NAME`,
  String.raw`(?:(?:async\s+)?function[\s*]+|(?:const|let|var)\s+)NAME`,
  String.raw`(?:module\.)?exports\.NAME\s*=(?!\s*[\w$]+\s*;)`,
  String.raw`(?:module\.exports|export)\s*=\s*(?:async\s+)?function[\s*]+NAME`,
  String.raw`[ \t]+(?:static\s+)?(?:async\s+)?NAME\s*(?:\(.*\{\s*$|[:=]\s*(?:async|function|\())`,
];

/** @param {string} form @param {string} name */
function patternFor(form, name) {
  const escaped = name.replace(/[^\w]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return form.replace("NAME", () => `${escaped}(?![\\w$])`);
}

/** @param {string | undefined} file @param {string} name @returns {Declaration | undefined} */
function search(file, name) {
  if (file === undefined || name === "" || !fs.existsSync(file)) return undefined;
  const text = fs.readFileSync(file, "utf8").replace(/^\ufeff/, "");
  for (const form of FORMS) {
    const offset = text.search(new RegExp(String.raw`(?:^|(?<=\*/ *))${patternFor(form, name)}`, "m"));
    if (offset >= 0) return { file, text, name, offset };
  }
  return undefined;
}

/** The file that holds the code of `fn`, which only the debugger knows. @param {Function} fn */
function fileOf(fn) {
  const session = new (require("node:inspector").Session)();
  /** @type {Map<string, string>} */
  const urls = new Map();
  /** A session on its own thread answers at once. @param {string} method @param {object} [params] @returns {any} */
  const ask = (method, params) => {
    let answer;
    session.post(method, params, (_error, result) => (answer = result));
    return answer;
  };
  session.connect();
  session.on("Debugger.scriptParsed", ({ params }) => urls.set(params.scriptId, params.url));
  ask("Debugger.enable");
  Reflect.set(globalThis, "cargoMcpInspected", fn);
  const { objectId } = ask("Runtime.evaluate", { expression: "cargoMcpInspected" }).result;
  Reflect.deleteProperty(globalThis, "cargoMcpInspected");
  /** @type {{ name: string, value: any }[]} */
  const internals = ask("Runtime.getProperties", { objectId, ownProperties: true }).internalProperties;
  session.disconnect();
  const url = urls.get(internals.find(({ name }) => name === "[[FunctionLocation]]")?.value.value.scriptId);
  return url?.startsWith("file:") ? fileURLToPath(url) : url;
}

/**
 * Where `fn`, which `file` exports as `name`, is declared.
 * @param {Function} fn @param {string} file @param {string} name
 */
exports.find = (fn, file, name) => {
  const here = search(file, name) ?? search(file, fn.name);
  if (here) return here;
  const origin = fileOf(fn);
  return search(origin, fn.name) ?? search(origin, name);
};

/** `FILE:LINE` of the assignment to the function's `property`, or else of the function. */
exports.place = (/** @type {Declaration} */ { file, text, name, offset }, /** @type {string} */ property) => {
  const assigned = text.search(new RegExp(patternFor(String.raw`(?<![\w$])NAME\.${property}\s*=`, name)));
  return `${file}:${text.slice(0, assigned >= 0 ? assigned : offset).split("\n").length}`;
};

/** The text of the JSDoc comment above a declaration, up to its first tag. @param {Declaration} declaration */
exports.comment = ({ text, offset }) => {
  const lines = text.slice(0, offset).trimEnd().split(/\r?\n/);
  // Such as a note to a linter, between the comment and the function.
  while (lines.at(-1)?.trimStart().startsWith("//")) lines.pop();
  const before = lines.join("\n");
  if (!before.endsWith("*/")) return undefined;
  // Comments are matched from the top, because one may quote `/**`, as in a glob.
  const last = [...before.matchAll(/^[ \t]*\/\*([^]*?)\*\//gm)].at(-1);
  if (!last?.[1].startsWith("*") || last.index + last[0].length !== before.length) return undefined;
  const body = last[1].slice(1).replace(/^[ \t]*\* ?/gm, "");
  const [prose] = body.split(/^\s*@(?!description\b)\w|\s@(?:param|returns?|type)\b/m);
  const plain = prose.replace(/^\s*@description\b/m, "").replace(/\{@link(?:code|plain)?\s+([^}]*)\}/g, "$1");
  return plain.trim() || undefined;
};
