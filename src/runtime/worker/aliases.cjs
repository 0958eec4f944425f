// Makes the `paths` of tsconfig.json hold in a package that is installed under node_modules, where tsx ignores them.
//
// Each bare import of the package is first put to tsx as if a file outside node_modules had made it. An answer inside
// the package came from `paths`. Any other answer is dropped, and the import is resolved as usual.
"use strict";

const Module = require("node:module");
const path = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");

/** The package's real folder. */
let root = "";

/** Call it after tsx is registered. @param {string} folder */
exports.enable = (folder) => {
  root = folder;
  const internals = /** @type {any} */ (Module);
  const resolveFilename = internals._resolveFilename;
  /** @param {string} request @param {any} parent @param {any[]} rest */
  internals._resolveFilename = (request, parent, ...rest) => {
    const filename = standIn(request, parent?.filename);
    const outsider = filename && Object.assign(new Module(filename), { filename, paths: [] });
    const aliased = outsider && attempt(() => resolveFilename.call(Module, request, outsider, ...rest));
    return isInPackage(aliased) ? aliased : resolveFilename.call(Module, request, parent, ...rest);
  };
  // These hooks must run before those of tsx, and synchronous ones run first.
  if (internals.registerHooks) internals.registerHooks({ resolve: resolveSync });
  else Module.register(pathToFileURL(__filename), { data: root });
};

/** @param {string} folder */
exports.initialize = (folder) => {
  root = folder;
};

/** @type {import("node:module").ResolveHook} */
exports.resolve = async (specifier, context, next) => {
  const { parentURL } = context;
  const outsider = standIn(specifier, fileOf(parentURL));
  const asOutsider = async () => outsider && next(specifier, { ...context, parentURL: pathToFileURL(outsider).href });
  const aliased = await asOutsider().catch(() => undefined);
  return aliased && isInPackage(fileOf(aliased.url)) ? aliased : next(specifier, { ...context, parentURL });
};

/** @type {import("node:module").ResolveHookSync} */
function resolveSync(specifier, context, next) {
  const { parentURL } = context;
  const outsider = standIn(specifier, fileOf(parentURL));
  const aliased = outsider && attempt(() => next(specifier, { ...context, parentURL: pathToFileURL(outsider).href }));
  return aliased && isInPackage(fileOf(aliased.url)) ? aliased : next(specifier, { ...context, parentURL });
}

/**
 * A path outside node_modules to resolve from, if the package's own code made this import and it may be an alias.
 * @param {string} specifier @param {string | undefined} importer
 */
function standIn(specifier, importer) {
  const isBare = !/^(\.\.?([\\/]|$)|node:|file:)/.test(specifier) && !path.isAbsolute(specifier);
  if (!isBare || !isInPackage(importer)) return undefined;
  const isOfDependency = path.relative(root, importer).split(path.sep).includes("node_modules");
  return isOfDependency ? undefined : path.join(path.parse(root).root, path.basename(importer));
}

/** @param {string | undefined} file @returns {file is string} */
function isInPackage(file) {
  return Boolean(file?.startsWith(root + path.sep));
}

/** @param {string | undefined} url */
function fileOf(url) {
  return url?.startsWith("file:") ? fileURLToPath(url) : undefined;
}

/** @template T @param {() => T} resolve */
function attempt(resolve) {
  try {
    return resolve();
  } catch {
    return undefined;
  }
}
