//! `template check`: generates a package from a template, and validates, builds and tests it.

use super::new::{self, NewOptions};
use super::sources;
use super::template::{RENDERED_SUFFIX, Template};
use crate::host::launch;
use crate::lint;
use crate::ops::test;
use crate::package::project::Project;
use crate::util::error::{Error, Kind, Result};
use crate::util::git::Selection;
use crate::util::{files, programs, shell};

const NAME: &str = "template-check";

pub fn check(wanted: &str, selection: Selection, defined: Vec<(String, String)>) -> Result {
    let source = sources::resolve(wanted, selection, &files::current_dir()?)?;
    warn_of_unrendered(&Template::load(&source)?);
    let folder = files::temporary_dir()?;
    let root = files::canonical(folder.path())?.join(NAME);
    new::create(
        &root,
        &NewOptions { template: Some(source.source), selection: source.selection, defined, ..NewOptions::default() },
    )?;

    let package = lint::check::strict(Project::at(&root)?, &shell::Stderr)
        .map_err(|_| Error::package("the template's package does not validate"))?;
    let declares = |pointer: &str| package.package_file().is_some_and(|file| file.pointer(pointer).is_some());
    let mut steps = Vec::new();
    if package.is_rust() {
        steps.push((programs::cargo(&root), "test"));
    } else {
        steps.extend(
            (declares("/dependencies") || declares("/devDependencies")).then(|| (programs::npm(&root), "install")),
        );
        steps.extend(declares("/scripts/test").then(|| (programs::npm(&root), "test")));
    }
    for (mut command, verb) in steps {
        shell::status("Running", programs::describe(command.arg(verb)));
        let output = programs::attempt(&mut command)?;
        if !output.status.success() {
            return Err(programs::failure(
                &command,
                &String::from_utf8_lossy(&[output.stdout, output.stderr].concat()),
                Kind::Package,
            ));
        }
    }
    let prepared = launch::prepare_local(&package, &Default::default(), &shell::Stderr)?;
    shell::status("Tested", test::conclude(&test::run(prepared, &Default::default(), &shell::Stderr)?)?);
    Ok(())
}

fn warn_of_unrendered(template: &Template) {
    let built_in = super::answers::built_in(template, NAME, false, false);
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
            shell::warn(format_args!(
                "{path}:{line} uses `{}`, but is copied as it is; name it {path}{RENDERED_SUFFIX} to have it rendered",
                name.as_str()
            ));
        }
    }
}
