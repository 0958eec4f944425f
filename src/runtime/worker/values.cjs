// Turns what a function returns or throws into text, without losing any of it silently.
"use strict";

const { inspect, types } = require("node:util");

/** Deeper values take the careful way, which finds cycles. */
const PLAIN_DEPTH = 64;

/**
 * Whether `JSON.stringify` writes all of a value.
 * @param {any} value @param {number} depth @returns {boolean}
 */
function isPlain(value, depth) {
  if (typeof value === "number") return Number.isFinite(value);
  if (typeof value !== "object") return typeof value === "string" || typeof value === "boolean" || value === undefined;
  if (value === null) return true;
  if (depth > PLAIN_DEPTH) return false;
  if (Array.isArray(value)) return value.every((item) => isPlain(item, depth + 1));
  const prototype = Object.getPrototypeOf(value);
  if (prototype !== Object.prototype && prototype !== null) return false;
  for (const key in value) if (!isPlain(value[key], depth + 1)) return false;
  return true;
}

/** @param {Map<unknown, unknown>} map @returns {object | string} The map as an object, or why it cannot be one. */
function mapToObject(map) {
  const object = Object.create(null);
  for (const [key, item] of map) {
    if (!["string", "number", "bigint", "boolean"].includes(typeof key)) return "a Map with a key that is not text";
    if (String(key) in object) return `a Map with two keys that both read "${key}"`;
    object[String(key)] = item;
  }
  return object;
}

/** @param {any} object @returns {string | undefined} What the object is, if its fields are not all of its data. */
function opaqueKind(object) {
  if (typeof object.then === "function") return "a promise that was not awaited";
  if (typeof object.next === "function" || object[Symbol.asyncIterator]) return "an iterator or a stream";
  const prototype = Object.getPrototypeOf(object);
  if (prototype === null || Object.getPrototypeOf(prototype) === null) return undefined;
  const hidesData = object[Symbol.toStringTag] || object[Symbol.iterator] || Object.keys(object).length === 0;
  return hidesData ? `an instance of ${object.constructor?.name} whose data is not in its fields` : undefined;
}

/**
 * Writes any value that has a JSON form, and throws for the others.
 * @param {any} value @param {string} path @param {Set<object>} parents @returns {string | undefined}
 */
function write(value, path, parents, mayConvert = true) {
  /** @param {string} what */
  const refusal = (what) => new Error(`it holds ${what}${path && ` at ${path}`}`);
  if (types.isBoxedPrimitive(value)) value = value.valueOf();
  if (typeof value === "bigint") return String(value);
  if (typeof value === "number" && !Number.isFinite(value)) throw refusal(`the non-finite number ${value}`);
  if (typeof value === "function" || typeof value === "symbol") throw refusal(`a ${typeof value}`);
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (types.isAnyArrayBuffer(value)) return `"${Buffer.from(value).toString("base64")}"`;
  if (types.isUint8Array(value) || types.isDataView(value)) return `"${base64(value)}"`;
  if (types.isDate(value) && Number.isNaN(value.getTime())) throw refusal("an invalid date");
  if (mayConvert && typeof value.toJSON === "function") return write(value.toJSON(), path, parents, false);
  if (types.isRegExp(value)) return JSON.stringify(String(value));
  if (parents.has(value)) throw refusal("a circular reference");

  parents.add(value);
  let json;
  if (Array.isArray(value) || types.isSet(value) || types.isTypedArray(value)) {
    const items = Array.from(/** @type {Iterable<unknown>} */ (value));
    json = `[${items.map((item, index) => write(item, `${path}/${index}`, parents) ?? "null").join(",")}]`;
  } else {
    const fields = fieldsOf(value);
    if (typeof fields === "string") throw refusal(fields);
    const members = Object.entries(fields).flatMap(([key, item]) => {
      const written = write(item, `${path}/${key}`, parents);
      return written === undefined ? [] : `${JSON.stringify(key)}:${written}`;
    });
    json = `{${members.join(",")}}`;
  }
  parents.delete(value);
  return json;
}

/** @param {object} object @returns {object | string} Its data as fields, or why there are none. */
function fieldsOf(object) {
  if (types.isMap(object)) return mapToObject(object);
  if (!isError(object)) return opaqueKind(object) ?? object;
  return { ...object, name: object.name === "Error" ? undefined : object.name, message: describe(object) };
}

/** @param {ArrayBufferView} view */
function base64(view) {
  return Buffer.from(view.buffer, view.byteOffset, view.byteLength).toString("base64");
}

/** @param {unknown} value @returns {string} */
function encode(value) {
  const json = (isPlain(value, 0) ? JSON.stringify(value) : write(value, "", new Set())) ?? "null";
  if (!json.includes("\\ud")) return json;
  // Strict parsers refuse half of a surrogate pair, as left by `slice`.
  return json.replace(/\\(?:\\|ud[89a-f]..)/g, (found) => (found.length > 2 ? "\ufffd" : found));
}

/** @param {unknown} value @returns {value is Error} */
function isError(value) {
  return value instanceof Error || types.isNativeError(value);
}

/**
 * An error with its causes. As in Rust, a cause that the message already quotes is not repeated.
 * @param {unknown} error @returns {string}
 */
function describe(error, said = "", depth = 0) {
  const own = isError(error) ? String(error.message || error.name) : typeof error === "string" ? error : inspect(error);
  const message = said.includes(own) ? said : [said, own].filter(Boolean).join(": ");
  if (!isError(error) || depth > 8) return message;
  if (error instanceof AggregateError && error.errors.length > 0) {
    return `${message}: ${error.errors.map((cause) => describe(cause, "", depth + 1)).join("; ")}`;
  }
  return error.cause === undefined ? message : describe(error.cause, message, depth + 1);
}

/**
 * Whether an error shows a bug in the function, as a panic does. `fetch` reports network failures as a TypeError.
 * @param {unknown} error
 */
function isBug(error) {
  if (error instanceof TypeError) return !["fetch failed", "terminated"].includes(error.message);
  return error instanceof ReferenceError || error instanceof RangeError;
}

module.exports = { base64, describe, encode, isBug, isError };
