// `node describe.cjs REQUEST ANSWER`: describes the functions that one JSON file lists, in another.
// Files are used because the package may print anything.
"use strict";

const fs = require("node:fs");
const { answerText } = require("./descriptions.cjs");
const { findAll } = require("./exports.cjs");

async function main() {
  const [request, answer] = process.argv.splice(2);
  /** @type {import("./descriptions.cjs").Wanted[]} */
  const wanted = JSON.parse(fs.readFileSync(request, "utf8"));
  const names = wanted.map(([file, name]) => /** @type {[string, string]} */ ([file, name]));
  fs.writeFileSync(answer, answerText(wanted, await findAll(names, [])));
  // The package may have left a timer or a server running.
  process.exit(0);
}

void main();
