// Loads TypeScript files for the Node worker, so that they mean the same in whichever folder the server was started.
"use strict";

const fs = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

const WAY_OUT = "run `npm install tsx` in the package";

/**
 * Returns what loads the package's TypeScript: its own tsx, or else Node's type stripping.
 * Call it before any module hook is registered, because the thread for hooks takes a copy of the environment.
 * @param {string} firstFile @returns {(file: string) => Promise<any>}
 */
exports.loaderFor = (firstFile) => {
  const tsx = findTsx(firstFile);
  if (tsx === undefined) return importStripped;
  const root =
    folderWith("mcp-tools.yaml", firstFile) ?? folderWith("package.json", firstFile) ?? path.dirname(firstFile);
  const own = path.join(root, "tsconfig.json");
  const inherited = process.env.TSX_TSCONFIG_PATH;
  // Unless it is given a file, tsx searches from the current folder.
  process.env.TSX_TSCONFIG_PATH = own;
  const ownApplies = fs.existsSync(own) && hasItsBases(own, firstFile);
  if (!ownApplies) process.env.TSX_TSCONFIG_PATH = path.join(__dirname, "empty-tsconfig.json");

  const register = async () => {
    // As `node --import tsx` does.
    await importFile(tsx);
    // A program that a function starts may be of another project.
    if (inherited === undefined) delete process.env.TSX_TSCONFIG_PATH;
    else process.env.TSX_TSCONFIG_PATH = inherited;
    const realRoot = fs.realpathSync(root);
    const isInstalled = realRoot.split(path.sep).includes("node_modules");
    if (isInstalled && ownApplies) require("./aliases.cjs").enable(realRoot);
  };
  /** @type {Promise<void> | undefined} */
  let registered;
  return async (file) => {
    await (registered ??= register());
    // Imported, a CommonJS file would get a `require` that bypasses part of tsx.
    return isCommonJs(file) ? require(file) : importFile(file);
  };
};

/**
 * A published package often extends a file that only its author has, such as one from a development dependency.
 * tsx, which reads the file that `TSX_TSCONFIG_PATH` names, would then load nothing at all.
 * @param {string} tsconfig @param {string} firstFile
 */
function hasItsBases(tsconfig, firstFile) {
  if (!fs.readFileSync(tsconfig, "utf8").includes('"extends"')) return true;
  try {
    const unregister = createRequire(firstFile)("tsx/cjs/api").register();
    unregister();
  } catch (error) {
    // Any other mistake is reported when tsx is loaded.
    const missing = /File '(.+)' not found/.exec(String(error))?.[1];
    if (missing === undefined) return true;
    console.error(
      `warning: ${tsconfig} does not apply, because it extends ${missing}, which is not there; ` +
        "ship that file, or list its package in `dependencies`",
    );
    return false;
  }
  return true;
}

/** @param {string} file */
function isCommonJs(file) {
  if (!file.endsWith(".ts")) return file.endsWith(".cts");
  const scope = folderWith("package.json", file);
  return scope === undefined || require(path.join(scope, "package.json")).type !== "module";
}

/** @param {string} file */
function importFile(file) {
  return import(pathToFileURL(file).href);
}

/** @param {string} file */
async function importStripped(file) {
  if (!process.features.typescript) {
    throw new Error(`Node ${process.versions.node} cannot run TypeScript: ${WAY_OUT}, or use Node 22.18 or later`);
  }
  try {
    return await importFile(file);
  } catch (error) {
    const { code, message } = /** @type {NodeJS.ErrnoException} */ (error ?? {});
    if (!/TYPESCRIPT|TYPE_STRIPPING|MODULE_NOT_FOUND/.test(code ?? "")) throw error;
    const hint = `Node alone only strips types, and reads no tsconfig.json: ${WAY_OUT}`;
    throw new Error(`${message}\n${hint}`, { cause: error });
  }
}

/** @param {string} file */
function findTsx(file) {
  try {
    return createRequire(file).resolve("tsx");
  } catch {
    return undefined;
  }
}

/**
 * The nearest folder above `start` that holds `name`.
 * @param {string} name @param {string} start @returns {string | undefined}
 */
function folderWith(name, start) {
  const folder = path.dirname(start);
  if (folder === start) return undefined;
  return fs.existsSync(path.join(folder, name)) ? folder : folderWith(name, folder);
}
