// The value that the package's `start` function returns.
"use strict";

/** How long the state gets to be disposed of: `DROP_TIME` in start.rs. */
const DISPOSE_MS = 5000;

/** @type {any} */
let state;

exports.current = () => state;

/** @param {import("./exports.cjs").Found | import("./exports.cjs").Missing} start */
exports.open = async (start) => {
  if ("problem" in start) throw start.problem;
  state = await start.fn.call(start.owner);
};

/** Disposes of the state as `await using` would. */
exports.dispose = async () => {
  const dispose = state?.[Symbol.asyncDispose] ?? state?.[Symbol.dispose];
  if (dispose === undefined) return;
  const limit = new Promise((resolve) => setTimeout(resolve, DISPOSE_MS).unref());
  await Promise.race([dispose.call(state), limit]);
};
