//! `publish`: runs every check, and uploads only if all of them pass.

mod archive;
mod checklist;
mod destinations;
mod examples;
mod gate;
mod library;
mod npm;
mod options;
mod server_json;
mod siblings;
mod try_out;
mod version;
pub mod workspace;

use crate::package::project::Project;
use crate::util::error::Result;
use crate::util::progress::Progress;
use checklist::Checklist;
pub use gate::Release;
use gate::{Candidate, IfPublished};
pub use options::{NamedRegistries, PublishOptions};

pub fn publish(project: Project, options: &PublishOptions, progress: &dyn Progress) -> Result<Release> {
    options.registries.check_used(project.is_rust(), !project.is_rust() || options.npx)?;
    let mut list = Checklist { progress, uploaded: None };
    let gated = Candidate::inspect(project, IfPublished::Refuse, options, &list)?.gate(Vec::new(), options, &list)?;
    if !options.dry_run {
        gated.upload(&mut list)?;
    }
    Ok(gated.release())
}
