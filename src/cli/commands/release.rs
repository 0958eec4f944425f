use super::flags::PackagePath;
use super::members::Packages;
use super::shell::{self, Stderr};
use crate::ops::bundle::{self, BundleFormat, BundleOptions};
use crate::ops::publish::{self, PublishOptions, Release};
use crate::util::error::Result;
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
        self.packages.each("Packaging", |project| {
            let written = bundle::package(project, &self.format, &self.target, &options, &Stderr)?;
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
    package: PackagePath,
    /// Do everything but the upload
    #[arg(long)]
    dry_run: bool,
    /// A cargo registry's name, or an npm registry's URL
    #[arg(long)]
    registry: Option<String>,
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
        let Self { package, dry_run, registry, allow_dirty, mcp_registry, npx, bundles } = self;
        let options = PublishOptions { dry_run, allow_dirty, registry, mcp_registry, npx, bundles };
        let Release { name, version } = publish::publish(package.find()?, &options, &Stderr)?;
        if dry_run {
            shell::status("Ready", format_args!("{name} v{version} passes every check; this dry run uploads nothing"));
        } else {
            shell::status("Published", format_args!("{name} v{version}"));
        }
        Ok(())
    }
}
