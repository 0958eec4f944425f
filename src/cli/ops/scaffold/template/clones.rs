//! The clones of templates' repositories, so that packages which share one fetch it once.

use super::source::Source;
use crate::util::error::Result;
use crate::util::files;
use crate::util::git::{self, Selection};
use crate::util::progress::Progress;
use std::cell::RefCell;
use std::rc::Rc;

pub struct Checkout {
    pub folder: tempfile::TempDir,
    pub commit: String,
}

#[derive(Default)]
pub struct Clones(RefCell<Vec<(Source, Rc<Checkout>)>>);

impl Clones {
    pub fn of(&self, source: &Source, progress: &dyn Progress) -> Result<Rc<Checkout>> {
        let whole = Source { selection: Selection { subfolder: None, ..source.selection.clone() }, ..source.clone() };
        if let Some((_, checkout)) = self.0.borrow().iter().find(|(cloned, _)| *cloned == whole) {
            return Ok(checkout.clone());
        }
        let folder = files::temporary_dir()?;
        let commit = git::clone(&whole.source, &whole.selection, folder.path(), progress)?;
        let checkout = Rc::new(Checkout { folder, commit });
        self.0.borrow_mut().push((whole, checkout.clone()));
        Ok(checkout)
    }
}
