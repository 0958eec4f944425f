//! The variables that a handlebars template uses. Prompts and package templates are both checked with this.

use handlebars::template::{HelperTemplate, Parameter, Template, TemplateElement};

/// Each use of a variable of the top-level context, with its line.
pub fn variables(source: &str) -> Result<Vec<(String, usize)>, handlebars::TemplateError> {
    let mut found = Vec::new();
    in_template(&Template::compile(source)?, 1, &mut found);
    Ok(found)
}

fn in_template(template: &Template, outer_line: usize, found: &mut Vec<(String, usize)>) {
    for (index, element) in template.elements.iter().enumerate() {
        in_element(element, template.mapping.get(index).map_or(outer_line, |mapping| mapping.0), found);
    }
}

fn in_element(element: &TemplateElement, line: usize, found: &mut Vec<(String, usize)>) {
    let (TemplateElement::Expression(helper)
    | TemplateElement::HtmlExpression(helper)
    | TemplateElement::HelperBlock(helper)) = element
    else {
        return;
    };
    let HelperTemplate { name, params, hash, template, inverse, block, .. } = &**helper;
    let is_variable = !block && params.is_empty() && hash.is_empty();
    for parameter in params.iter().chain(hash.values()).chain(is_variable.then_some(name)) {
        match (parameter, parameter.as_name()) {
            (Parameter::Subexpression(inner), _) => in_element(&inner.element, line, found),
            (_, Some(path)) if path != "this" && !path.starts_with(['@', '.']) => {
                found.push((path.trim_matches(['[', ']']).into(), line))
            }
            _ => {}
        }
    }
    // In the body of these blocks, a name does not refer to the top-level context.
    let body = template.iter().filter(|_| !matches!(name.as_name(), Some("each" | "with" | "raw")));
    body.chain(inverse).for_each(|inner| in_template(inner, line, found));
}
