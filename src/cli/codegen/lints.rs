//! The lints that `src/mcp.rs` allows.

use crate::package::project::Project;
use crate::util::files;

/// To allow a lint that the crate forbids by name is an error, even through a group. So the file is written to pass
/// lints, and allows only those that the manifest's words and shapes can set off, or that rule out plain data types.
/// `forbidden_lint_groups` lets it do so where a whole group is forbidden.
pub const PUBLIC: &str = "\
#![allow(forbidden_lint_groups, unknown_lints, clippy::allow_attributes_without_reason)]
#![allow(
    missing_copy_implementations, variant_size_differences, rustdoc::all, clippy::absolute_paths,
    clippy::approx_constant, clippy::arbitrary_source_item_ordering, clippy::derive_partial_eq_without_eq,
    clippy::disallowed_names, clippy::doc_lazy_continuation, clippy::doc_link_code, clippy::doc_link_with_quotes,
    clippy::doc_markdown, clippy::doc_nested_refdefs, clippy::doc_overindented_list_items,
    clippy::doc_paragraphs_missing_punctuation, clippy::doc_suspicious_footnotes, clippy::empty_structs_with_brackets,
    clippy::enum_variant_names, clippy::error_impl_error, clippy::exhaustive_enums, clippy::exhaustive_structs,
    clippy::impl_trait_in_params, clippy::implicit_return, clippy::large_enum_variant, clippy::min_ident_chars,
    clippy::missing_inline_in_public_items, clippy::missing_trait_methods, clippy::module_name_repetitions,
    clippy::non_ascii_literal, clippy::pub_use, clippy::question_mark_used, clippy::single_call_fn,
    clippy::std_instead_of_alloc, clippy::std_instead_of_core, clippy::struct_excessive_bools,
    clippy::struct_field_names, clippy::too_long_first_doc_paragraph, clippy::too_many_lines, clippy::type_complexity,
    clippy::separated_literal_suffix, clippy::unicode_not_nfc, clippy::unreadable_literal, clippy::use_self
)]
";

/// In a private module, whatever the crate does not use is dead code, and clippy asks more of the rest.
const PRIVATE: &str = "\
#![allow(forbidden_lint_groups)]
#![allow(dead_code, unused_imports, unreachable_pub, unnameable_types, missing_copy_implementations, rustdoc::all)]
#![allow(variant_size_differences, clippy::all, clippy::pedantic, clippy::nursery)]
";

pub fn allowed_in(project: &Project) -> &'static str {
    let source = std::fs::read_to_string(&project.library().root_file).unwrap_or_default();
    let items = syn::parse_file(files::without_bom(&source)).map(|file| file.items).unwrap_or_default();
    let is_private = |module: &syn::ItemMod| module.ident == "mcp" && !matches!(module.vis, syn::Visibility::Public(_));
    if items.iter().any(|item| matches!(item, syn::Item::Mod(module) if is_private(module))) { PRIVATE } else { PUBLIC }
}
