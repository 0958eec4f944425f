//! The forms of a package's name, which on npm may have a scope.

/// The name in a form that suits a file: `@acme/tools` is `acme-tools`, as in npm's tarballs.
pub fn file_stem(name: &str) -> String {
    name.trim_start_matches('@').replace('/', "-")
}

/// The name without its scope, which is the command that users type.
pub fn command(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}
