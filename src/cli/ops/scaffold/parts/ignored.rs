//! Asks git which files of a folder are ignored.

use crate::util::error::{Kind, Result};
use crate::util::{files, programs};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct IgnoreRules {
    folder: PathBuf,
    /// An empty repository, for a folder that is in none or is itself ignored. Then only its own rules count.
    stand_in: Option<tempfile::TempDir>,
}

impl IgnoreRules {
    pub fn of(folder: &Path) -> Result<Self> {
        let asked = programs::attempt(programs::git(folder).args(["check-ignore", "--quiet", "."]))?;
        let is_part_of_repository = asked.status.code() == Some(1);
        let stand_in = (!is_part_of_repository).then(files::temporary_dir).transpose()?;
        if let Some(empty) = &stand_in {
            programs::output(programs::git(empty.path()).args(["init", "--quiet", "--template="]), Kind::Environment)?;
        }
        Ok(Self { folder: folder.into(), stand_in })
    }

    fn git(&self) -> Command {
        let mut git = programs::git(&self.folder);
        // A folder's own git settings must not make git run a program.
        git.args(["-c", "core.fsmonitor=false"]);
        if let Some(empty) = &self.stand_in {
            git.arg("--git-dir").arg(empty.path().join(".git")).arg("--work-tree=.");
        }
        git
    }

    /// Whether a file at this relative path would be ignored. It need not exist.
    pub fn matches(&self, path: &str) -> bool {
        programs::answer(self.git().args(["check-ignore", "--quiet", "--no-index", "--", path])).is_some()
    }

    /// The relative paths of the ignored files. A file that is committed is not one of them.
    pub fn files(&self) -> Result<HashSet<String>> {
        let arguments = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard"];
        let listed = programs::output(self.git().args(arguments), Kind::Environment)?;
        Ok(listed.split_terminator('\0').map(|path| path.trim_end_matches('/').into()).collect())
    }
}
