//! Cargo registries and npm, through their own programs, so that mirrors and logins work as they do elsewhere.

pub mod fetch;
pub mod mcp_registry;

use crate::package::cargo::CargoPackage;
use crate::package::project::{Language, Project};
use crate::util::archive;
use crate::util::error::{Cannot, Error, Kind, Result};
use crate::util::{files, programs};
use semver::{Version, VersionReq};
use serde_json::{Value, json};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The script that `npx` starts, in a package that `publish --npx` made.
pub const LAUNCHER: &str = "cargo-mcp-launcher.cjs";

#[derive(Clone)]
pub struct Registry {
    language: Language,
    /// A cargo registry's name or an npm registry's URL. `None` is crates.io, or what npm is set up for.
    name: Option<String>,
    /// The `@scope` of an npm package.
    scope: Option<String>,
    /// Whether cargo tries again after a network failure, which takes about ten seconds.
    pub retries: bool,
    /// The folder whose cargo or npm configuration applies.
    folder: PathBuf,
}

pub struct Download {
    pub version: Version,
    pub folder: PathBuf,
    _scratch: tempfile::TempDir,
}

/// Whether `--registry` names an npm registry. Cargo's are named by a word.
pub fn is_url(registry: &str) -> bool {
    registry.contains("://")
}

/// `latest`, or an exact version.
pub fn requirement(text: &str) -> Option<VersionReq> {
    if text == "latest" { Some(VersionReq::STAR) } else { format!("={}", text.parse::<Version>().ok()?).parse().ok() }
}

fn cargo_config(folder: &Path) -> Result<cargo_config2::Config> {
    cargo_config2::Config::load_with_cwd(files::canonical(folder)?).cannot("read cargo's configuration")
}

impl Registry {
    pub fn cargo(name: Option<&str>, folder: &Path) -> Result<Self> {
        let name = match name {
            Some(name) => Some(name.into()),
            None => cargo_config(folder)?.registry.default,
        };
        Ok(Self { language: Language::Rust, name, scope: None, retries: true, folder: folder.into() })
    }

    /// The registry at `url`, or else the one that npm is set up to use for `package` in `folder`.
    pub fn npm(url: Option<&str>, package: &str, folder: &Path) -> Self {
        let scope = package.split_once('/').map(|(scope, _)| scope.into());
        Self { language: Language::JavaScript, name: url.map(Into::into), scope, retries: true, folder: folder.into() }
    }

    /// Where `project` is published, unless `named` says otherwise.
    pub fn of(project: &Project, named: Option<&str>) -> Result<Self> {
        let declared = project.package_file().unwrap_or(&Value::Null);
        if !project.is_rust() {
            let url = named.or(declared["publishConfig"]["registry"].as_str());
            return Ok(Self::npm(url, project.package_name().unwrap_or_default(), &project.root));
        }
        // As in `cargo publish`, a package that allows only one registry is published there.
        let only_allowed = || match CargoPackage::of(&project.root).ok()?.package.publish?.as_slice() {
            [only] => Some(only.clone()),
            _ => None,
        };
        let name = named.map(String::from).or_else(only_allowed);
        Self::cargo(name.as_deref(), &project.root)
    }

    pub fn is_crates_io(&self) -> bool {
        self.language == Language::Rust && self.name.as_deref().is_none_or(|name| name == "crates-io")
    }

    /// `cargo VERB` or `npm VERB`, aimed at this registry.
    pub fn command(&self, verb: &str) -> Command {
        let mut command =
            if self.language == Language::Rust { programs::cargo(&self.folder) } else { programs::npm(&self.folder) };
        command.arg(verb).args(self.name.iter().map(|name| format!("--registry={name}")));
        // For a scoped package, a registry that .npmrc gives its scope would win over --registry.
        command.args(self.scope.iter().zip(&self.name).map(|(scope, name)| format!("--{scope}:registry={name}")));
        command
    }

    /// A cargo registry's index, if it is not crates.io. Two projects may give one name to different registries.
    pub fn index(&self) -> Option<String> {
        let name = self.name.as_deref().filter(|_| !self.is_crates_io())?;
        let registries = cargo_config(&self.folder).map(|config| config.registries).unwrap_or_default();
        // A registry that is set by an environment variable is listed under the name as that variable spells it.
        let spellings = [name.replace('-', "_").to_uppercase(), name.into()];
        spellings.iter().find_map(|key| registries.get(key)?.index.clone()).or(self.name.clone())
    }

    /// The newest version of `name` that meets `wanted`, unpacked. Nothing of it is run.
    pub fn download(&self, name: &str, wanted: &VersionReq) -> Result<Option<Download>> {
        if !crate::util::regex!(r"^(?:@[\w.-]+/)?\w[\w.-]*$").is_match(name) {
            return Err(Error::usage(format!("`{name}` is not a package's name")));
        }
        let scratch = files::temporary_dir()?;
        let download = if self.language == Language::Rust { Self::download_crate } else { Self::download_from_npm };
        Ok(download(self, name, wanted, scratch.path())?.map(|(version, folder)| Download {
            version,
            folder,
            _scratch: scratch,
        }))
    }

    fn download_crate(&self, name: &str, wanted: &VersionReq, scratch: &Path) -> Result<Option<(Version, PathBuf)>> {
        let mut dependency = json!({ "version": wanted.to_string(), "default-features": false });
        if !self.is_crates_io() {
            dependency["registry"] = json!(self.name);
        }
        let probe = json!({
            "package": { "name": "cargo-mcp-download", "version": "0.0.0", "edition": "2021" },
            "lib": { "path": "lib.rs" },
            "dependencies": { name: dependency },
            "workspace": {},
        });
        files::write(&scratch.join("Cargo.toml"), toml_edit::ser::to_string(&probe).cannot("write Cargo.toml")?)?;
        let resolve_in = |folder: &Path| {
            let mut command = programs::cargo_for_generated_crate(folder);
            command.args(["metadata", "--format-version", "1", "--manifest-path"]).arg(scratch.join("Cargo.toml"));
            command.args((!self.retries).then_some("--config=net.retry=0"));
            programs::output(&mut command, Kind::Environment)
        };
        // A folder of vendored crates cannot tell what is published, so ask from outside the project that sets it up.
        let is_vendored = |error: &Error| error.message.contains("directory source");
        let resolved = match resolve_in(&self.folder) {
            Err(error) if is_vendored(&error) => resolve_in(scratch),
            resolved => resolved,
        };
        let listing = match resolved {
            Err(error) if is_vendored(&error) => {
                return Err(error.help("move the vendored source from cargo's own configuration to the project's"));
            }
            Ok(listing) => listing,
            Err(error) => {
                let absent = [
                    format!("no matching package named `{name}`"),
                    format!("searched package name: `{name}`"),
                    format!("for the requirement `{name} = "),
                ];
                // Offline, cargo says the same of a crate that it merely has not seen.
                let is_absent =
                    absent.iter().any(|text| error.message.contains(text)) && !error.message.contains("offline mode");
                return if is_absent {
                    Ok(None)
                } else {
                    self.download_alone(name, &error.message).map(Some).ok_or(error)
                };
            }
        };
        let packages = cargo_metadata::MetadataCommand::parse(listing).cannot("read cargo's metadata")?.packages;
        let found = packages
            .into_iter()
            .filter(|package| package.name == name && wanted.matches(&package.version))
            .max_by_key(|package| package.version.clone());
        if let Some(package) = found {
            return Ok(package.manifest_path.parent().map(|folder| (package.version.clone(), folder.into())));
        }
        // The metadata leaves out a crate that has no library. That is no tool package, so its files do not matter.
        let lock_file = files::read_text(&scratch.join("Cargo.lock"))?;
        let locked = crate::util::regex!(r#"name = "(.+)"\s+version = "(.+)""#).captures_iter(&lock_file);
        let version = locked.filter(|found| found[1] == *name).find_map(|found| found[2].parse().ok());
        Ok(version.map(|version| (version, scratch.into())))
    }

    /// Downloads a crate without its dependencies, for when they no longer resolve, as when one is yanked. Otherwise
    /// the release that repairs the crate could not be published. Cargo's `failure` names the version.
    fn download_alone(&self, name: &str, failure: &str) -> Option<(Version, PathBuf)> {
        let named = crate::util::regex!(r"package `([\w-]+) v([^ `]+)").captures_iter(failure);
        let version: Version = named.filter(|found| found[1] == *name).last()?[2].parse().ok()?;
        let registry = format!("--registry={}", self.name.as_deref().unwrap_or("crates-io"));
        programs::answer(programs::cargo(&self.folder).args(["info", &format!("{name}@{version}"), &registry]))?;
        // `cargo info` does not say where it unpacks, so exactly one registry must have that folder.
        let registries = cargo_config(&self.folder).ok()?.cargo_home()?.join("registry/src").read_dir().ok()?.flatten();
        let unpacked =
            registries.map(|entry| entry.path().join(format!("{name}-{version}"))).filter(|path| path.is_dir());
        let [folder] = <[PathBuf; 1]>::try_from(unpacked.collect::<Vec<_>>()).ok()?;
        Some((version, folder))
    }

    /// Installs `sources`, each a tarball or `NAME@VERSION`, as a user would, into a new `project`. Returns the folder
    /// of the package `name` under `node_modules`.
    pub fn install(&self, sources: &[impl AsRef<OsStr>], name: &str, project: &Path) -> Result<PathBuf> {
        files::write(&project.join("package.json"), "{}")?;
        let mut command = programs::npm(project);
        command.args(["install", "--no-audit", "--no-fund", "--prefix", "."]).args(sources);
        // A registry that serves one scope often has nothing else, so its users name it only for that scope.
        let setting = self.scope.as_ref().map_or("registry".into(), |scope| format!("{scope}:registry"));
        // The new project is out of reach of the .npmrc that may give the scope its registry.
        let configured = || self.scope.as_ref().and_then(|_| programs::npm_setting(&self.folder, &setting));
        command.args(self.name.clone().or_else(configured).map(|url| format!("--{setting}={url}")));
        programs::output(&mut command, Kind::Package)?;
        Ok(project.join("node_modules").join(name))
    }

    /// One field of what npm knows of `package`, as JSON text, if the package is published.
    pub fn view(&self, package: &str, field: &str) -> Result<Option<String>> {
        let mut command = self.command("view");
        match programs::output(command.args([package, field, "--json", "--prefer-online"]), Kind::Environment) {
            Err(error) if error.message.contains("E404") => Ok(None),
            shown => shown.map(|text| Some(text).filter(|text| !text.trim().is_empty())),
        }
    }

    pub fn versions_on_npm(&self, name: &str) -> Result<Vec<Version>> {
        let listing = self.view(name, "versions")?.unwrap_or_default();
        Ok(crate::util::regex!(r#""([^"]+)""#)
            .captures_iter(&listing)
            .filter_map(|found| found[1].parse().ok())
            .collect())
    }

    fn download_from_npm(&self, name: &str, wanted: &VersionReq, scratch: &Path) -> Result<Option<(Version, PathBuf)>> {
        let versions = self.versions_on_npm(name)?.into_iter();
        let Some(version) = versions.filter(|version| wanted.matches(version)).max() else { return Ok(None) };
        let (_, tarball) = pack(
            self.command("pack").args([&format!("{name}@{version}"), "--ignore-scripts", "--prefer-online"]),
            scratch,
            Kind::Environment,
        )?;
        Ok(Some((version, archive::unpack_package(&tarball, &scratch.join("unpacked"))?)))
    }
}

/// Runs an `npm pack` into the empty folder `into`, and returns the tarball's path and bytes.
pub fn pack(command: &mut Command, into: &Path, kind: Kind) -> Result<(PathBuf, Vec<u8>)> {
    programs::output(command.arg("--pack-destination").arg(into), kind)?;
    let tarball = into.join(files::below(into)?.pop().ok_or_else(|| Error::environment("`npm pack` wrote nothing"))?);
    files::read(&tarball).map(|bytes| (tarball, bytes))
}

/// Installs what a checkout of a JavaScript package needs in order to run.
pub fn install_dependencies(project: &Project) -> Result {
    let Some(file) = project.package_file().filter(|_| project.language() == Some(Language::JavaScript)) else {
        return Ok(());
    };
    // As when npm installs from git, a `prepare` script gets the development tools that it may call.
    let prepares = file["scripts"]["prepare"].is_string();
    let lists = ["dependencies", "optionalDependencies", "peerDependencies"];
    if prepares || lists.iter().any(|list| file.get(list).is_some()) {
        let development = if prepares { "--include=dev" } else { "--omit=dev" };
        let arguments = ["install", development, "--no-audit", "--no-fund", "--prefix", "."];
        programs::output(programs::npm(&project.root).args(arguments), Kind::Package)?;
    }
    Ok(())
}

/// Keeps cargo from taking an unpacked crate for a stray member of a workspace around it.
pub fn isolate(folder: &Path) -> Result {
    let mut manifest = files::read_toml(&folder.join("Cargo.toml"))?;
    manifest.entry("workspace").or_insert(toml_edit::table());
    files::write(&folder.join("Cargo.toml"), manifest.to_string())
}
