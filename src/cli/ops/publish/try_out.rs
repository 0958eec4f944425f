//! Tries the packed archive as its users will get it.

use super::archive::{Archive, Packer};
use super::examples;
use crate::host::BuildOptions;
use crate::host::launch::{self, LaunchOptions};
use crate::lint::check::{self, Checked};
use crate::ops::shipping::metadata::Metadata;
use crate::ops::shipping::node_modules::OwnFiles;
use crate::ops::shipping::secrets::Scanner;
use crate::ops::shipping::server;
use crate::package::project::Project;
use crate::registry;
use crate::util::archive::unpack_package;
use crate::util::error::Result;
use crate::util::files;
use crate::util::progress::Progress;
use crate::util::secret_rule::LOGINS;
use mcp_tools_runtime::{Functions, Package};

pub(super) fn run(
    package: &Checked,
    metadata: &Metadata,
    packer: &Packer,
    packed: &Archive,
    for_npx: bool,
    progress: &dyn Progress,
) -> Result {
    let scratch = files::temporary_dir()?;
    let root = if metadata.cargo.is_some() {
        registry::isolate(&packed.unpacked)?;
        packer.patch_in_siblings(&packed.unpacked)?;
        packed.unpacked.clone()
    } else if for_npx {
        // The users of `npx` get the copy of the dependencies that is in the platform's package.
        let folder = scratch.path().join("node_modules/package");
        let shipped = server::javascript_package(package, OwnFiles::Published, &mut Scanner::new(package)?)?;
        files::write_folder(&folder, &shipped)?;
        folder
    } else {
        let siblings = packer.siblings.iter().filter_map(|sibling| sibling.tarball.as_ref());
        let tarballs: Vec<_> = siblings.chain([&packed.path]).collect();
        packer.registry.install(&tarballs, &metadata.name, &scratch.path().join("user"))?
    };
    let copy = check::packed(Project::at(&files::canonical(&root)?)?, package, progress)?;
    let target_dir = metadata.cargo.as_ref().map(|cargo| cargo.target_dir.clone());
    let build = BuildOptions { target_dir, ..BuildOptions::default() };
    let options = LaunchOptions { build, ..LaunchOptions::default() };

    // No tool gets the registries' tokens unless it declares them, and NODE_PATH could hide a missing dependency.
    let declared = package.manifest.variables();
    let logins = LOGINS.into_iter().filter(|login| declared.iter().all(|variable| variable.name != *login));
    let environment = package.environment()?.without(logins.chain(["NODE_PATH"]).map(String::from));
    let dotenv = package.dotenv()?;
    let has_dotenv = !dotenv.is_empty() || files::current_dir()?.ancestors().any(|above| above.join(".env").is_file());
    let harmless = environment.clone().without(examples::secret_names(&package.manifest, dotenv));
    launch::check_loads(&copy, environment.clone(), &options, progress)?;
    let loads_without_secrets = launch::check_loads(&copy, harmless.clone(), &options, progress).is_ok();

    let with_secrets = Package { environment, ..launch::prepare(&copy, &options, progress)? };
    let mut without_secrets = Package { environment: harmless, ..launch::prepare(&copy, &options, progress)? };
    // A dotenv library would find the user's `.env` in the current folder, or above it.
    if has_dotenv && let Functions::Worker(worker) = &mut without_secrets.functions {
        worker.start_in(unpack_package(&packed.bytes, &scratch.path().join("current"))?);
    }
    progress.status("Tested", &examples::run(with_secrets, without_secrets, loads_without_secrets, progress)?);
    Ok(())
}
