#!/usr/bin/env node
// Starts the program that npm installed for this platform, from one of this package's optional dependencies.
"use strict";

const { spawn } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

/** @typedef {{ program: string, args: string[], needsNode: boolean }} Launch */
/** @typedef {{ os: string[], cpu: string[], libc?: string[], cargoMcp: Launch }} Platform */

/** @type {{ name: string, version: string, cargoMcp: { platforms: string[] } }} */
const own = JSON.parse(fs.readFileSync(path.join(__dirname, "package.json"), "utf8").replace(/^\uFEFF/, ""));

/** @param {string} name @returns {{ folder: string, about: Platform }[]} */
function installed(name) {
  try {
    const file = require.resolve(`${name}/package.json`);
    return [{ folder: path.dirname(file), about: require(file) }];
  } catch {
    return [];
  }
}

function libc() {
  // Without this, the report looks up the name of every open socket.
  /** @type {any} */ (process.report).excludeNetwork = true;
  return /** @type {any} */ (process.report.getReport()).header.glibcVersionRuntime ? "glibc" : "musl";
}

/** @param {string} message @returns {never} */
function fail(message) {
  console.error(`error: ${message}`);
  process.exit(3);
}

const { platforms } = own.cargoMcp;
const here = `${process.platform}-${process.arch}`;
const suited = platforms
  .flatMap(installed)
  .filter(({ about }) => about.os.includes(process.platform) && about.cpu.includes(process.arch));
// Older versions of npm ignore `libc`, and install the packages for both.
const chosen = suited.length > 1 ? suited.find(({ about }) => about.libc?.includes(libc())) : suited[0];
if (chosen === undefined) {
  const built = platforms.map((name) => name.slice(own.name.length + 1));
  const wanted = process.platform === "linux" && libc() === "musl" ? `${here}-musl` : here;
  fail(
    built.includes(wanted)
      ? `${own.name}-${wanted} is not installed: install ${own.name} again, with its optional dependencies`
      : `${own.name} ${own.version} was not built for ${wanted}, only for ${built.join(", ")}: ask its author for it`,
  );
}

const { program, args, needsNode } = chosen.about.cargoMcp;
const file = path.join(chosen.folder, program);
const given = process.argv.slice(2);
const namesNode = given.some((argument) => /^--node(=|$)/.test(argument));
const node = needsNode && !namesNode ? ["--node", process.execPath] : [];
// The program reads the client's own pipe, so it also ends when the client goes away.
const child = spawn(file, [...node, ...args, ...given], { stdio: "inherit" });
/** @type {NodeJS.Signals[]} */
const signals = ["SIGINT", "SIGTERM", "SIGHUP"];
for (const signal of signals) {
  // On Windows the console signals the program too, and `kill` would end it at once.
  process.on(signal, () => process.platform === "win32" || child.kill(signal));
}
child.on("error", (error) => fail(`cannot start ${file}: ${error.message}`));
child.on("exit", (code, signal) => {
  if (signal === null) process.exit(code);
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
});
