//! What crates.io refuses, beyond what cargo itself does.

use cargo_metadata::{Dependency, DependencyKind, Package};

const CATEGORIES: &str = include_str!("categories.txt");

/// crates.io takes the old `MIT/Apache-2.0`, `GPL-3.0+` and deprecated identifiers, but no approximate name.
const LICENSE_SYNTAX: spdx::ParseMode =
    spdx::ParseMode { allow_imprecise_license_names: false, ..spdx::ParseMode::LAX };

pub(super) fn problems(package: &Package) -> Vec<String> {
    let mut problems = Vec::new();
    let mut demand = |holds: bool, problem: &str| problems.extend((!holds).then(|| problem.to_owned()));
    let is_keyword = |word: &String| crate::util::regex!("^[A-Za-z0-9][A-Za-z0-9_+-]{0,19}$").is_match(word);
    demand(package.license.is_some() || package.license_file.is_some(), "it needs a `license` or a `license-file`");
    demand(
        package.description.as_deref().unwrap_or_default().trim().len() <= 1000,
        "its `description` is over 1,000 bytes",
    );
    demand(
        crate::util::regex!("^[A-Za-z][A-Za-z0-9_-]{0,63}$").is_match(&package.name),
        "its name must start with a letter, and have at most 64 ASCII characters",
    );
    demand(package.version.to_string().len() <= 150, "its `version` is over 150 characters");
    demand(
        package.keywords.len() <= 5 && package.keywords.iter().all(is_keyword),
        "it may have 5 `keywords`, each one word of at most 20 characters",
    );
    demand(package.categories.len() <= 5, "it may have 5 `categories`");
    demand(package.features.len() <= 300, "it may have 300 features");
    let urls = [
        ("repository", &package.repository),
        ("homepage", &package.homepage),
        ("documentation", &package.documentation),
    ];
    for (key, url) in urls {
        demand(url.as_deref().is_none_or(is_web_url), &format!("its `{key}` must be a valid http or https URL"));
    }
    for dependency in package.dependencies.iter().filter(|dependency| is_published(dependency)) {
        demand(
            dependency.req != semver::VersionReq::STAR && dependency.registry.is_none(),
            &format!("its dependency `{}` needs a version that is on crates.io, and not `*`", dependency.name),
        );
    }
    problems.extend(package.license.as_deref().and_then(license_problem));
    problems
}

/// crates.io refuses a category that it lacks, but it may have added some since this list was made.
pub(super) fn unknown_categories(package: &Package) -> Vec<&str> {
    let is_unknown = |category: &&str| !CATEGORIES.lines().any(|known| known == *category);
    package.categories.iter().map(String::as_str).filter(is_unknown).collect()
}

fn license_problem(license: &str) -> Option<String> {
    let error = spdx::Expression::parse_mode(license, LICENSE_SYNTAX).err()?;
    Some(format!("its `license` `{license}` is not an SPDX expression such as `MIT OR Apache-2.0`: {}", error.reason))
}

pub(super) fn is_web_url(url: &str) -> bool {
    crate::util::regex!(r"^https?://(?:[^/@\s]*@)?(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d{0,5})?(?:[/?#].*)?$").is_match(url)
}

/// Cargo leaves out a dev-dependency that has only a path or a git URL.
fn is_published(dependency: &Dependency) -> bool {
    let is_from_registry = dependency.source.as_ref().is_some_and(|source| !source.repr.starts_with("git+"));
    dependency.kind != DependencyKind::Development || is_from_registry || dependency.req != semver::VersionReq::STAR
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn licenses_are_read_as_crates_io_reads_them() {
        for good in ["MIT", "MIT/Apache-2.0", "GPL-3.0+", "GPL-2.0", "(MIT OR Apache-2.0 WITH LLVM-exception) AND ISC"]
        {
            assert_eq!(license_problem(good), None);
        }
        for bad in ["Apache 2", "apache 2.0", "BSD", "MIT OR", "MIT, Apache-2.0", "Proprietary", ""] {
            assert!(license_problem(bad).is_some(), "{bad}");
        }
    }
}
