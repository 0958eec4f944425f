// Keeps computed defaults, such as a new id or today's date, out of a JSON Schema.
// In the manifest, every call would get the value of the day of `sync`. Left out, the function's schema computes it.
"use strict";

const { isDeepStrictEqual } = require("node:util");

/** Enough to change every part of a date, from its year to its milliseconds. */
const LATER_MS = 401 * 86_400_000 + 3_661_001;

/** @template T @param {() => T} run @returns {T} */
function atLaterDate(run) {
  const RealDate = Date;
  const now = () => RealDate.now() + LATER_MS;
  globalThis.Date = new Proxy(RealDate, {
    construct: (target, parts) => Reflect.construct(target, parts.length > 0 ? parts : [now()]),
    get: (target, key) => (key === "now" ? now : Reflect.get(target, key)),
  });
  try {
    return run();
  } finally {
    globalThis.Date = RealDate;
  }
}

/**
 * `schema` without the defaults in which `other` differs.
 * @param {any} schema @param {any} other @returns {any}
 */
function agreed(schema, other, holdsNames = false) {
  if (isDeepStrictEqual(schema, other) || typeof schema !== "object" || schema === null) return schema;
  if (Array.isArray(schema)) return schema.map((item, index) => agreed(item, other?.[index]));
  const kept = Object.keys(schema).filter(
    (key) => holdsNames || key !== "default" || isDeepStrictEqual(schema[key], other?.[key]),
  );
  const entries = kept.map((key) => [key, agreed(schema[key], other?.[key], !holdsNames && key === "properties")]);
  return Object.fromEntries(entries);
}

/** @param {() => object} convert Gives the JSON Schema. */
exports.withFixedDefaults = (convert) => {
  const text = JSON.stringify(convert());
  const schema = JSON.parse(text);
  return text.includes('"default":') ? agreed(schema, JSON.parse(JSON.stringify(atLaterDate(convert)))) : schema;
};
