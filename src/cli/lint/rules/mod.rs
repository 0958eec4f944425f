//! One rule a file, with its explanation, its check and its fix.

mod additional_properties;
mod anthropic_strict;
mod argument_style;
mod array_items;
pub(super) mod bad_pattern;
mod boolean_schema;
mod contradictory_annotations;
pub mod description_length;
mod description_too_long;
mod duplicate_tool;
mod entry_source;
pub mod forbidden_level;
mod function_name_case;
mod function_signature;
mod gemini_schema;
mod header_annotation;
mod hidden_characters;
mod http_argument;
mod ignored_argument;
mod impossible_bounds;
mod invalid_api;
mod invalid_default;
mod invalid_enum;
mod invalid_example;
mod invalid_request;
mod invalid_schema;
pub mod invalid_template;
mod literal_credential;
mod missing_export;
mod missing_file;
mod missing_function;
mod missing_properties;
mod multiplying_defaults;
mod name_collision;
mod nullable_union;
mod open_nested_object;
mod openai_strict;
mod output_root;
mod package_name;
mod panic_abort;
mod path_variable;
mod pattern_lookaround;
mod placeholder_description;
mod plain_http;
mod prefixed_name_length;
mod property_name;
mod required_unknown;
mod root_combinator;
mod schema_dialect;
mod schema_ref;
mod schema_size;
mod secret_argument;
mod stale_types;
mod structure;
mod syntax;
mod template_variables;
mod token_budget;
mod too_many_tools;
mod tool_name_case;
mod tool_name_portability;
mod type_array;
mod undescribed_property;
mod unknown_api;
pub(super) mod unknown_keyword;
mod unknown_lint;
mod unknown_variable;
mod unresolved_ref;

/// In the order of the reference: errors, then correctness, safety and portability.
pub const RULES: &[&super::Rule] = &[
    &syntax::RULE,
    &structure::RULE,
    &entry_source::RULE,
    &duplicate_tool::RULE,
    &invalid_schema::RULE,
    &unresolved_ref::RULE,
    &bad_pattern::RULE,
    &invalid_template::RULE,
    &missing_file::RULE,
    &missing_function::RULE,
    &function_signature::RULE,
    &ignored_argument::RULE,
    &missing_export::RULE,
    &unknown_api::RULE,
    &invalid_api::RULE,
    &invalid_request::RULE,
    &path_variable::RULE,
    &http_argument::RULE,
    &unknown_lint::RULE,
    &unknown_variable::RULE,
    &tool_name_case::RULE,
    &description_length::RULE,
    &additional_properties::RULE,
    &multiplying_defaults::RULE,
    &required_unknown::RULE,
    &invalid_default::RULE,
    &invalid_enum::RULE,
    &invalid_example::RULE,
    &impossible_bounds::RULE,
    &unknown_keyword::RULE,
    &open_nested_object::RULE,
    &undescribed_property::RULE,
    &placeholder_description::RULE,
    &contradictory_annotations::RULE,
    &argument_style::RULE,
    &template_variables::RULE,
    &name_collision::RULE,
    &package_name::RULE,
    &stale_types::RULE,
    &function_name_case::RULE,
    &panic_abort::RULE,
    &token_budget::RULE,
    &forbidden_level::RULE,
    &secret_argument::RULE,
    &literal_credential::RULE,
    &plain_http::RULE,
    &hidden_characters::RULE,
    &tool_name_portability::RULE,
    &too_many_tools::RULE,
    &description_too_long::RULE,
    &root_combinator::RULE,
    &missing_properties::RULE,
    &property_name::RULE,
    &boolean_schema::RULE,
    &array_items::RULE,
    &output_root::RULE,
    &schema_dialect::RULE,
    &pattern_lookaround::RULE,
    &header_annotation::RULE,
    &prefixed_name_length::RULE,
    &type_array::RULE,
    &nullable_union::RULE,
    &schema_ref::RULE,
    &gemini_schema::RULE,
    &schema_size::RULE,
    &openai_strict::RULE,
    &anthropic_strict::RULE,
];
