//! `--fix`: makes the safe edits until none is left.

use super::{Fix, Levels, check_project};
use crate::document::Document;
use crate::document::edit::Edit;
use crate::package::project::Project;
use crate::util::error::Result;
use crate::util::files::Changes;
use std::collections::BTreeMap;

/// A fix can uncover another finding, so fixing is repeated.
const MAX_ROUNDS: usize = 10;
/// Each try parses the whole file again.
const MAX_TRIES_PER_ROUND: usize = 64;

/// Returns the project as it now is on disk, and how many findings were fixed.
pub fn fix(mut project: Project, levels: &Levels) -> Result<(Project, usize)> {
    let mut fixed = 0;
    for _ in 0..MAX_ROUNDS {
        // Edits are grouped by position. Equal ones, which reach one YAML anchor, are applied together. A different
        // edit at the same position waits for the next round.
        let mut by_place = BTreeMap::<usize, (String, Vec<Edit>)>::new();
        for diagnostic in check_project(&project, levels)? {
            if let Some(Fix::Edit(edit)) = diagnostic.fix
                && let Some((range, text)) = project.document.replacement(&edit)
            {
                let (first, edits) = by_place.entry(range.start).or_insert_with(|| (text.clone(), Vec::new()));
                if *first == text {
                    edits.push(edit);
                }
            }
        }
        let groups: Vec<_> = by_place.into_values().map(|(_, edits)| edits).collect();
        let mut tries = MAX_TRIES_PER_ROUND;
        let (document, made) = apply(project.document.clone(), &groups, &mut tries);
        if made == 0 {
            break;
        }
        fixed += made;
        project = Project::new(project.root, document);
    }
    let mut changes = Changes::default();
    // A file that could not be read has no text here, and must stay as it is.
    if fixed > 0 {
        changes.write(project.document.path.clone(), project.document.contents());
    }
    if check_project(&project, levels)?.iter().any(|diagnostic| matches!(diagnostic.fix, Some(Fix::RegenerateTypes)))
        && let Some((path, source)) =
            project.manifest().and_then(|manifest| crate::codegen::update(&project, &manifest))
    {
        changes.write(path, source);
        fixed += 1;
    }
    changes.apply()?;
    Ok((project, fixed))
}

/// Makes all the edits at once, or failing that halves them until only the unsafe ones are left out.
fn apply(document: Document, groups: &[Vec<Edit>], tries: &mut usize) -> (Document, usize) {
    if groups.is_empty() || *tries == 0 {
        return (document, 0);
    }
    *tries -= 1;
    let edits = groups.concat();
    match document.edited(&edits) {
        Some(edited) => (edited, edits.len()),
        None if groups.len() == 1 => (document, 0),
        None => {
            let (first, second) = groups.split_at(groups.len() / 2);
            let (document, made_first) = apply(document, first, tries);
            let (document, made_second) = apply(document, second, tries);
            (document, made_first + made_second)
        }
    }
}
