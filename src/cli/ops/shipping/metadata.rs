//! What a package says about itself, and whether its registry will take that.

use super::{crates_io, npm_name};
use crate::lint::check::Checked;
use crate::lint::policy_file;
use crate::package::cargo::CargoPackage;
use crate::package::project::{Language, MANIFEST, Project};
use crate::package::workspace::Workspace;
use crate::util::error::{Error, Result};
use crate::util::{files, programs};
use semver::Version;
use serde::Deserialize;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// `[package.metadata.mcp]` in `Cargo.toml`, or `"mcp"` in `package.json`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct McpSettings {
    /// The name in the MCP Registry, such as `io.github.acme/tools`.
    pub registry_name: Option<String>,
    /// The container image, without a tag.
    pub image: Option<String>,
    /// The URL at which the server is already running.
    pub remote: Option<String>,
    /// A crate's name on npm, such as `@acme/tools`.
    pub npm_name: Option<String>,
}

pub struct Metadata {
    pub name: String,
    pub version: Version,
    pub description: Option<String>,
    pub license: Option<String>,
    pub author: Option<String>,
    pub repository: Option<String>,
    pub mcp: McpSettings,
    /// Where bundles and `server.json` are written.
    pub dist: PathBuf,
    /// Absent for JavaScript.
    pub cargo: Option<CargoPackage>,
    pub is_private: bool,
}

/// Also reads the URL of a workspace member's folder, an SSH address, and npm's `github:owner/name`.
fn forge(repository: &str) -> Option<(&str, &str, &str)> {
    let url = crate::util::regex!(concat!(
        r"^(?:(?:git\+)?(?:https?|ssh|git)://)?(?:git@|www\.)?",
        r"(github|gitlab)(?:\.com[/:]|:)([\w.-]+)/([\w.-]+?)(?:\.git)?(?:/|#.*|(?:/-)?/tree/.*)?$",
    ));
    url.captures(repository).map(|found| found.extract().1.into())
}

/// A repository's address as a web URL, without any login in it.
fn web_url(repository: &str) -> Option<String> {
    let repository = repository.trim().trim_start_matches("git+");
    if crates_io::is_web_url(repository) {
        return Some(programs::without_passwords(repository));
    }
    if let Some((forge, owner, name)) = forge(repository) {
        return Some(format!("https://{forge}.com/{owner}/{name}"));
    }
    let address =
        crate::util::regex!(r"^(?:(?:ssh|git)://)?(?:[^@/]+@)?([\w-]+(?:\.[\w-]+)+)(?::\d+/|[:/])(\S+?)(?:\.git)?$");
    address.captures(repository).map(|found| format!("https://{}/{}", &found[1], &found[2]))
}

/// npm reads a bare `owner/name` as a repository on GitHub.
fn without_npm_shorthand(repository: String) -> String {
    if crate::util::regex!(r"^[\w-]+/[\w.-]+$").is_match(&repository) {
        format!("github:{repository}")
    } else {
        repository
    }
}

/// Where bundles go below a package that has no target directory.
const OWN_DIST: &str = ".cache/cargo-mcp";

/// Names only what is written there, since a folder such as `dist` may also hold the package's compiled code.
const IGNORED_IN_DIST: &str =
    "/.gitignore\n/*.mcpb\n/*.tar.gz\n/*.zip\n/*.tgz\n/*-docker/\n/*-neatcontext/\n/server.json\n";

/// What to do about a package that is only a manifest, and so has no version.
pub fn way_to_a_version(package: &Project) -> String {
    let name = package.document.value["name"].as_str().unwrap_or("my-tools");
    let sample = json!({ "name": name, "version": "0.1.0", "description": "...", "license": "..." });
    format!("add a package.json beside {MANIFEST}, such as {sample}")
}

impl Metadata {
    pub fn of(package: &Project) -> Result<Self> {
        let language = package.language().ok_or_else(|| {
            Error::package("the package has neither a Cargo.toml nor a package.json, so no registry can take it")
                .help(way_to_a_version(package))
        })?;
        let settings = |value: &Value| {
            let settings = Option::<McpSettings>::deserialize(value).map(Option::unwrap_or_default);
            settings.map_err(|error| {
                Error::package(format!("the `mcp` settings in {} are not valid: {error}", language.package_file()))
            })
        };
        if language == Language::Rust {
            let cargo = CargoPackage::of(&package.root)?;
            let own = cargo.package.clone();
            return Ok(Self {
                name: own.name.to_string(),
                version: own.version,
                description: own.description,
                license: own.license,
                author: own.authors.first().and_then(|author| Some(author.split('<').next()?.trim().into())),
                repository: own.repository,
                mcp: settings(&own.metadata["mcp"])?,
                dist: cargo.work_dir().join("dist"),
                is_private: own.publish.is_some_and(|allowed| allowed.is_empty()),
                cargo: Some(cargo),
            });
        }
        let (name, version) = package
            .package_name()
            .zip(package.version())
            .ok_or_else(|| Error::package("package.json must be valid, and have a `name` and a `version`"))?;
        let file = package.package_file().unwrap_or(&Value::Null);
        let mut own_settings = file["mcp"].clone();
        if let Some(keys) = own_settings.as_object_mut()
            && Workspace::at(&package.root)?.is_some()
        {
            keys.retain(|key, _| !policy_file::is_workspace_key(key));
        }
        let text = |key: &str, inner: &str| file[key].as_str().or(file[key][inner].as_str()).map(String::from);
        Ok(Self {
            name: name.into(),
            version,
            description: text("description", ""),
            license: text("license", "type"),
            author: text("author", "name"),
            repository: text("repository", "url").map(without_npm_shorthand),
            mcp: settings(&own_settings)?,
            dist: package.root.join("node_modules").join(OWN_DIST),
            cargo: None,
            is_private: file["private"] == true,
        })
    }

    /// A bundle goes to no registry, so the manifest's name will do for a package that has no other.
    pub fn for_bundle(package: &Checked) -> Result<Self> {
        if package.language().is_some_and(|language| package.root.join(language.package_file()).exists()) {
            return Self::of(package);
        }
        Ok(Self {
            name: crate::util::regex!(r"[^\w-]+")
                .replace_all(package.manifest.name.trim_start_matches('@'), "-")
                .into(),
            version: Version::new(0, 0, 0),
            description: package.manifest.description.clone(),
            license: None,
            author: None,
            repository: None,
            mcp: McpSettings::default(),
            dist: package.root.join(OWN_DIST),
            cargo: None,
            is_private: true,
        })
    }

    /// With `folder`, if there is one, as the place for bundles.
    pub fn with_dist(self, folder: Option<&Path>, package: &Project) -> Result<Self> {
        let Some(folder) = folder else { return Ok(self) };
        files::create_dir(folder)?;
        let dist = files::canonical(folder)?;
        if dist == package.root {
            return Err(Error::usage("bundles in the package's own folder would be packed with its source")
                .help("name a folder for them, such as `bundles`"));
        }
        // Otherwise npm and cargo would take the bundles for source, and pack each into the next.
        if dist.starts_with(&package.root) && !dist.join(".gitignore").exists() {
            files::write(&dist.join(".gitignore"), IGNORED_IN_DIST)?;
        }
        Ok(Self { dist, ..self })
    }

    /// Keeps bundles out of git, since a package that is only a manifest may ignore neither of their usual folders.
    pub fn hide_dist(&self) -> Result {
        if self.dist.ends_with(OWN_DIST) { files::write(&self.dist.join(".gitignore"), "*\n") } else { Ok(()) }
    }

    pub fn npm_name(&self) -> &str {
        self.mcp.npm_name.as_deref().filter(|_| self.cargo.is_some()).unwrap_or(&self.name)
    }

    /// npm drops a version's build metadata.
    pub fn npm_version(&self) -> String {
        Version { build: semver::BuildMetadata::EMPTY, ..self.version.clone() }.to_string()
    }

    /// The forge, owner and name of a repository on GitHub or GitLab.
    pub fn forge(&self) -> Option<(&str, &str, &str)> {
        forge(self.repository.as_deref()?)
    }

    pub fn repository_url(&self) -> Option<String> {
        web_url(self.repository.as_deref()?)
    }

    /// The name in the MCP Registry. Its namespace is the GitHub login, with the same capitals.
    pub fn registry_name(&self) -> Option<String> {
        let from_github = || {
            let (_, owner, _) = self.forge().filter(|(forge, ..)| *forge == "github")?;
            Some(format!("io.github.{owner}/{}", self.program_name()))
        };
        self.mcp.registry_name.clone().or_else(from_github)
    }

    pub fn file_name(&self) -> String {
        npm_name::file_stem(&self.name)
    }

    pub fn program_name(&self) -> &str {
        npm_name::command(&self.name)
    }

    /// A container image's tag cannot hold the `+` of a version's build metadata.
    pub fn image_tag(&self) -> String {
        self.version.to_string().replace('+', "_")
    }

    pub fn publisher(&self) -> &str {
        self.author.as_deref().or(self.forge().map(|(_, owner, _)| owner)).unwrap_or(&self.name)
    }

    /// Finds what a registry would refuse, before the upload. crates.io has more rules than other registries.
    pub fn check(&self, is_crates_io: bool) -> Result {
        let mut problems = Vec::new();
        let mut demand = |holds: bool, problem: &str| problems.extend((!holds).then(|| problem.to_owned()));
        let description = self.description.as_deref().unwrap_or_default().trim();
        demand(!self.is_private, "it is marked as not to be published");
        demand(!description.is_empty(), "it needs a `description`");
        if let Some(cargo) = self.cargo.as_ref().filter(|_| is_crates_io) {
            problems.extend(crates_io::problems(&cargo.package));
        }
        if problems.is_empty() {
            Ok(())
        } else {
            Err(Error::package(format!("the registry would refuse `{}`:\n- {}", self.name, problems.join("\n- "))))
        }
    }

    /// Fails for a category that crates.io did not have when this version was made.
    pub fn check_categories(&self) -> Result {
        let unknown = self.cargo.as_ref().map_or_else(Vec::new, |cargo| crates_io::unknown_categories(&cargo.package));
        if unknown.is_empty() {
            return Ok(());
        }
        let named = unknown.join("`, `");
        Err(Error::package(format!("its `categories` has `{named}`, which crates.io is not known to take")).help(
            "choose from https://crates.io/category_slugs; if it is there, publish without --dry-run, which leaves \
             this check to crates.io",
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_repository_however_it_is_spelt() {
        for repository in [
            "https://github.com/Acme/tools",
            "https://www.github.com/Acme/tools/",
            "https://github.com/Acme/tools/tree/main/crates/mcp",
            "git+https://github.com/Acme/tools.git",
            "git+ssh://git@github.com/Acme/tools.git",
            "git@github.com:Acme/tools.git",
            "github:Acme/tools",
        ] {
            assert_eq!(forge(repository), Some(("github", "Acme", "tools")), "{repository}");
        }
        assert_eq!(forge("https://gitlab.com/acme/tools/-/tree/main/mcp"), Some(("gitlab", "acme", "tools")));
        assert_eq!(forge("https://gitlab.com/acme/group/tools"), None);
        assert_eq!(forge("https://git.example/acme/tools"), None);
    }

    #[test]
    fn a_repository_becomes_a_web_url() {
        for (written, url) in [
            ("git@github.com:Acme/tools.git", Some("https://github.com/Acme/tools")),
            ("git@git.example:acme/group/tools.git", Some("https://git.example/acme/group/tools")),
            ("ssh://git@git.example:2222/acme/tools", Some("https://git.example/acme/tools")),
            ("git+https://me:pw@git.example/tools.git", Some("https://git.example/tools.git")),
            ("see the README", None),
        ] {
            assert_eq!(web_url(written).as_deref(), url);
        }
    }

    #[test]
    fn only_crates_io_demands_its_own_rules() {
        let folder = files::temporary_dir().unwrap();
        let cargo_toml = r#"
            package.name = "_tools"
            package.version = "0.1.0"
            package.description = "Tools"
            package.keywords = ["two words"]
            package.homepage = "ftp://x"
            package.categories = ["mcp", "wasm"]
            dependencies = { serde = "*" }
            dev-dependencies = { rand = "*", helper = { git = "https://git.example/helper" } }
            workspace = {}
        "#;
        for (path, text) in [("Cargo.toml", cargo_toml), ("src/lib.rs", ""), (MANIFEST, "name: tools")] {
            files::write(&folder.path().join(path), text).unwrap();
        }
        let metadata = Metadata::of(&Checked::unchecked(Project::at(folder.path()).unwrap())).unwrap();
        metadata.check(false).unwrap();
        let refusal = metadata.check(true).unwrap_err().message;
        for problem in ["`license`", "start with a letter", "`keywords`", "http or https", "dependency `serde`"] {
            assert!(refusal.contains(problem), "{refusal}");
        }
        let named = ["`rand`", "`helper`", "`categories`"].map(|name| refusal.contains(name));
        assert_eq!(named, [true, false, false], "{refusal}");
        let doubt = metadata.check_categories().unwrap_err().message;
        assert!(doubt.contains("`mcp`") && !doubt.contains("wasm"), "{doubt}");
    }
}
