//! The npm packages that make `npx` start a native program: one for each platform, and a launcher that depends on them.

use crate::ops::bundle::contents::{Bundle, Packing};
use crate::ops::shipping::npm_name::file_stem;
use crate::ops::shipping::server::inside;
use crate::registry::LAUNCHER;
use crate::util::error::{Cannot, Error, Result};
use crate::util::files::{self, File, Files};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// Our key in each `package.json`.
pub const KEY: &str = "cargoMcp";

/// The launcher's name and what all the packages say of themselves.
pub struct Family {
    pub name: String,
    pub version: String,
    /// More keys for each `package.json`, such as `license`.
    pub shared: Value,
}

/// A packed npm package on disk.
pub struct Tarball {
    pub path: PathBuf,
    pub package_file: Value,
}

/// A target as npm names it.
pub struct Platform {
    os: &'static str,
    cpu: &'static str,
    is_musl: bool,
}

impl Platform {
    pub fn of(target: &str) -> Result<Self> {
        let systems = [("-linux-", "linux"), ("-apple-darwin", "darwin"), ("-windows-", "win32")];
        let processors = [("x86_64-", "x64"), ("aarch64-", "arm64"), ("i686-", "ia32"), ("armv7-", "arm")];
        let os = systems.into_iter().find(|(part, _)| target.contains(part) && !target.contains("android"));
        let cpu = processors.into_iter().find(|(start, _)| target.starts_with(start));
        let ((_, os), (_, cpu)) = os.zip(cpu).ok_or_else(|| {
            Error::usage(format!("there is no npm package for the target {target}"))
                .help("choose Linux, macOS or Windows, on x86_64, aarch64, i686 or armv7")
        })?;
        Ok(Self { os, cpu, is_musl: target.contains("musl") })
    }
}

impl Family {
    pub fn check_name(&self) -> Result {
        if crate::util::regex!(r"^(?:@[a-z0-9][a-z0-9._-]*/)?[a-z0-9][a-z0-9._-]*$").is_match(&self.name) {
            return Ok(());
        }
        Err(Error::package(format!("npm does not take the name `{}`", self.name))
            .help("use small letters, digits, `-`, `_` and `.`; a crate sets `npm-name` in [package.metadata.mcp]"))
    }

    /// `launch` tells the launcher what to start: `program` is its path among `contents`, with `args` and `needsNode`.
    pub fn platform_package(&self, platform: &Platform, contents: Files, launch: Value) -> Bundle {
        let Platform { os, cpu, is_musl } = *platform;
        let name = format!("{}-{os}-{cpu}{}", self.name, if is_musl { "-musl" } else { "" });
        let program = launch["program"].as_str().unwrap_or_default().to_owned();
        let mut about = json!({ "name": name, "os": [os], "cpu": [cpu], "preferUnplugged": true, KEY: launch });
        if os == "linux" {
            about["libc"] = json!([if is_musl { "musl" } else { "glibc" }]);
        }
        self.tarball(about, contents, &program)
    }

    /// The packages of this version for each platform that are in `folder`.
    pub fn platforms_in(&self, folder: &Path) -> Result<Vec<Tarball>> {
        let (start, end) = (format!("{}-", file_stem(&self.name)), format!("-{}.tgz", self.version));
        let platform = crate::util::regex!("^(?:linux|darwin|win32)-[a-z0-9]+(?:-musl)?$");
        let is_platform = |name: &str| {
            name.strip_prefix(&start).and_then(|rest| rest.strip_suffix(&end)).is_some_and(|it| platform.is_match(it))
        };
        let mut paths: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        paths.retain(|path| path.file_name().and_then(|name| name.to_str()).is_some_and(is_platform));
        paths.sort();
        paths.into_iter().map(Tarball::open).collect()
    }

    /// `about` and `contents` are what the launcher has besides its script, such as a library of the same name.
    pub fn launcher(&self, command: &str, mut about: Value, mut contents: Files, platforms: &[Tarball]) -> Bundle {
        let names: Vec<_> = platforms.iter().map(Tarball::name).collect();
        about["name"] = json!(self.name);
        about["bin"][command] = json!(LAUNCHER);
        for &name in &names {
            about["optionalDependencies"][name] = json!(self.version);
        }
        about[KEY] = json!({ "platforms": names });
        contents.insert(LAUNCHER.into(), File { bytes: include_bytes!("launcher.cjs").into(), is_executable: true });
        self.tarball(about, contents, LAUNCHER)
    }

    fn tarball(&self, mut about: Value, mut contents: Files, program: &str) -> Bundle {
        about["version"] = json!(self.version);
        for (key, value) in self.shared.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            if about.get(key).is_none() {
                about[key] = value.clone();
            }
        }
        let name = format!("{}-{}.tgz", file_stem(about["name"].as_str().unwrap_or_default()), self.version);
        contents.insert("package.json".into(), format!("{about:#}\n").into());
        let (program, files) = (format!("package/{program}"), inside("package", contents).collect());
        Bundle { name, packing: Packing::TarGz, program, files }
    }
}

impl Tarball {
    pub fn open(path: PathBuf) -> Result<Self> {
        let read = || -> std::io::Result<Value> {
            let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(std::fs::File::open(&path)?));
            for entry in archive.entries()? {
                let entry = entry?;
                if *entry.path_bytes() == *b"package/package.json" {
                    return Ok(serde_json::from_reader(entry)?);
                }
            }
            Err(std::io::Error::other("it has no package.json"))
        };
        let package_file = read().cannot(format_args!("read {}", files::shown(&path)))?;
        Ok(Self { path, package_file })
    }

    pub fn name(&self) -> &str {
        self.package_file["name"].as_str().unwrap_or_default()
    }
}
