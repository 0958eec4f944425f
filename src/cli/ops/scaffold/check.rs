//! `template check`: generates a package from a template, so that it can be validated, built and tested.

use super::new::{self, Created, NewOptions};
use super::template::load::{RENDERED_SUFFIX, Template};
use super::template::{answers, names};
use crate::host::launch;
use crate::lint;
use crate::ops::test;
use crate::package::project::Project;
use crate::util::error::{Error, Kind, Result};
use crate::util::git::Selection;
use crate::util::progress::Progress;
use crate::util::{files, programs};
use std::path::Path;

const NAME: &str = "template-check";

/// Creates a package from the template `wanted`, inside the temporary folder `parent`.
pub fn generate(
    parent: &Path,
    wanted: &str,
    selection: Selection,
    defined: Vec<(String, String)>,
    progress: &dyn Progress,
) -> Result<Created> {
    let source = names::resolve(wanted, selection, &files::current_dir()?)?;
    warn_of_unrendered(&Template::load(&source, progress)?, progress);
    let options =
        NewOptions { template: Some(source.source), selection: source.selection, defined, ..NewOptions::default() };
    new::create(&files::canonical(parent)?.join(NAME), &options, progress)
}

/// Validates the package in `root`, runs its own tests, and then runs the examples in its manifest.
pub fn run(root: &Path, progress: &dyn Progress) -> Result<Vec<test::Case>> {
    let package = lint::check::strict(Project::at(root)?, progress)
        .map_err(|_| Error::package("the template's package does not validate"))?;
    let declares = |pointer: &str| package.package_file().is_some_and(|file| file.pointer(pointer).is_some());
    let mut steps = Vec::new();
    if package.is_rust() {
        steps.push((programs::cargo(root), "test"));
    } else {
        steps.extend(
            (declares("/dependencies") || declares("/devDependencies")).then(|| (programs::npm(root), "install")),
        );
        steps.extend(declares("/scripts/test").then(|| (programs::npm(root), "test")));
    }
    for (mut command, verb) in steps {
        progress.status("Running", &programs::describe(command.arg(verb)));
        let output = programs::attempt(&mut command)?;
        if !output.status.success() {
            return Err(programs::failure(
                &command,
                &String::from_utf8_lossy(&[output.stdout, output.stderr].concat()),
                Kind::Package,
            ));
        }
    }
    crate::ops::sync::require_current(&package, &Default::default(), progress)?;
    let prepared = launch::prepare_local(&package, None, &Default::default(), progress)?;
    test::run(prepared, &Default::default(), progress)
}

/// Warns about each file that seems to use a variable but lacks the `.hbs` suffix.
fn warn_of_unrendered(template: &Template, progress: &dyn Progress) {
    let built_in = answers::built_in(template, NAME, false, false);
    let is_variable = |name: &str| {
        name == "description"
            || built_in.contains_key(name)
            || template.variables.iter().any(|variable| variable.name == name)
    };
    for (path, file) in template.files.iter().filter(|(path, _)| !path.ends_with(RENDERED_SUFFIX)) {
        let text = std::str::from_utf8(&file.bytes).unwrap_or_default();
        let mut uses = crate::util::regex!(r"(?:^|[^$])\{\{[#\s]*(?:\w+\s+)?([\w-]+)\s*\}\}")
            .captures_iter(text)
            .filter_map(|found| found.get(1));
        if let Some(name) = uses.find(|name| is_variable(name.as_str())) {
            let line = text[..name.start()].matches('\n').count() + 1;
            progress.warn(&format!(
                "{path}:{line} uses `{}`, but is copied as it is; name it {path}{RENDERED_SUFFIX} to have it rendered",
                name.as_str()
            ));
        }
    }
}
