use super::flags::LaunchFlags;
use super::members::Packages;
use super::shell::{self, Stderr};
use crate::ops::sync;
use crate::package::project::{MANIFEST, Project};
use crate::util::error::Result;
use clap::Args;

#[derive(Args)]
pub struct Sync {
    /// Write nothing, and fail if the manifest is behind the code or an API's document
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    packages: Packages,
    #[command(flatten)]
    launch: LaunchFlags,
}

impl Sync {
    pub fn execute(self) -> Result {
        self.packages.each("Syncing", |project| self.sync(project))
    }

    fn sync(&self, project: Project) -> Result {
        let options = self.launch.options();
        let (is_derived, origin) = (sync::has_derived_tools(&project), sync::origin(&project));
        let has_changed = if self.check && is_derived {
            sync::require_current(&project, &options, &Stderr)?;
            false
        } else {
            let synced = sync::sync_strictly(project, &options, &Stderr)?;
            let has_changed = synced.has_changed;
            // This also tells of a manifest that cannot be read, and of a function without a doc comment.
            synced.runnable(&Stderr)?;
            has_changed
        };
        if !is_derived {
            shell::note("no tool is derived; `cargo mcp add tool --function PATH` adds one");
        } else if !has_changed {
            shell::status("Fresh", format_args!("{MANIFEST} matches {origin}"));
        }
        Ok(())
    }
}
