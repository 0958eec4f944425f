use super::members::{Packages, Tally};
use super::shell::{self, Stderr};
use crate::ops::bundle::{self, BundleFormat, BundleOptions};
use crate::ops::publish::workspace::{self, Outcome, Report};
use crate::ops::publish::{self, NamedRegistries, PublishOptions, Release};
use crate::package::members::Chosen;
use crate::util::error::{Error, Result};
use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};
use std::path::PathBuf;

impl ValueEnum for BundleFormat {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Mcpb, Self::Archive, Self::Docker, Self::Neatcontext, Self::Npm]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let (name, help) = match self {
            Self::Mcpb => ("mcpb", "An MCP Bundle, for Claude Desktop and others"),
            Self::Archive => ("archive", "The executable with its licence and checksums"),
            Self::Docker => ("docker", "A Dockerfile with the executable, and Kubernetes manifests"),
            Self::Neatcontext => ("neatcontext", "A NeatContext extension folder"),
            Self::Npm => ("npm", "The npm packages that make `npx NAME` start the server"),
        };
        Some(PossibleValue::new(name).help(help))
    }
}

#[derive(Args)]
pub struct Package {
    #[command(flatten)]
    packages: Packages,
    /// What to make; may be repeated
    #[arg(long, value_enum, default_value = "mcpb", value_delimiter = ',')]
    format: Vec<BundleFormat>,
    /// The platforms to make it for [default: this one]
    #[arg(long, value_name = "TRIPLE")]
    target: Vec<String>,
    /// A permission that the bundled server is started with
    #[arg(long, value_name = "PERMISSION", value_delimiter = ',')]
    grant: Vec<String>,
    /// Build without optimizations, which is quicker
    #[arg(long)]
    debug: bool,
    /// Where to write the bundles
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
}

impl Package {
    pub fn execute(self) -> Result {
        let options = BundleOptions { target: None, debug: self.debug, grant: self.grant, out_dir: self.out_dir };
        let mut earlier = Vec::new();
        self.packages.each("Packaging", |project| {
            let written = bundle::package(project, &self.format, &self.target, &options, &Stderr)?;
            if let Some(path) = written.iter().find(|path| earlier.contains(*path)) {
                return Err(Error::package(format!("{} has replaced another member's bundle", path.display()))
                    .help("give the members different names, or package each into a folder of its own"));
            }
            earlier.extend(written.iter().cloned());
            written.iter().try_for_each(|path| shell::data(path.display()))
        })
    }
}

#[derive(Args)]
pub struct PackageSelf {
    /// Where to write the files
    #[arg(long, value_name = "DIR")]
    out_dir: PathBuf,
    /// The launcher's name on npm
    #[arg(long, value_name = "NAME", default_value = env!("CARGO_PKG_NAME"))]
    npm_name: String,
}

impl PackageSelf {
    pub fn execute(self) -> Result {
        let written = bundle::own_release::write(&self.out_dir, &self.npm_name)?;
        written.iter().try_for_each(|path| shell::data(path.display()))
    }
}

#[derive(Args)]
pub struct Publish {
    #[command(flatten)]
    packages: Packages,
    /// Do everything but the upload
    #[arg(long)]
    dry_run: bool,
    /// A cargo registry's name, or an npm registry's URL; may be given once for each
    #[arg(long)]
    registry: Vec<String>,
    /// Publish files that are not committed
    #[arg(long)]
    allow_dirty: bool,
    /// Also list the server in the MCP Registry, or in the one at this URL
    #[arg(long, value_name = "URL", num_args = 0..=1, default_missing_value = "https://registry.modelcontextprotocol.io")]
    mcp_registry: Option<String>,
    /// Publish the npm packages that make `npx NAME` start the server
    #[arg(long)]
    npx: bool,
    /// The folder that `package --out-dir` wrote the bundles to
    #[arg(long, value_name = "DIR")]
    bundles: Option<PathBuf>,
}

impl Publish {
    pub fn execute(self) -> Result {
        let Self { packages, dry_run, registry, allow_dirty, mcp_registry, npx, bundles } = self;
        let registries = NamedRegistries::parse(registry)?;
        let options = PublishOptions { dry_run, allow_dirty, registries, mcp_registry, npx, bundles };
        let Release { name, version } = match packages.choose()? {
            Chosen::Package(project) => publish::publish(*project, &options, &Stderr)?,
            Chosen::Members(members) => return show_report(workspace::publish(&members, &options, &Stderr)?, dry_run),
        };
        if dry_run {
            shell::status("Ready", format_args!("{name} v{version} passes every check; this dry run uploads nothing"));
        } else {
            shell::status("Published", format_args!("{name} v{version}"));
        }
        Ok(())
    }
}

fn show_report(report: Report, dry_run: bool) -> Result {
    let mut tally = Tally::default();
    for (member, outcome) in report {
        match tally.record(&member, outcome) {
            Some(Outcome::Published(Release { name, version })) => {
                shell::status("Published", format_args!("{name} v{version}"));
            }
            Some(Outcome::Ready(Release { name, version })) => {
                let rest = if dry_run { "this dry run uploads nothing" } else { "it waits for what failed" };
                shell::status("Ready", format_args!("{name} v{version} passes every check; {rest}"));
            }
            Some(Outcome::Skipped(why)) => shell::status("Skipped", format_args!("{}: {why}", member.name)),
            None => {}
        }
    }
    tally.conclude().map_err(|error| error.help("correct that, and the same command does only what is left"))
}
