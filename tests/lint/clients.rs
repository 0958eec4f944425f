//! What the server puts up with, and clients do not.

use crate::package::*;

#[test]
#[ignore = "needs Node"]
fn a_pattern_that_only_clients_refuse_does_not_stop_the_server() {
    let package = argument(r"pattern: '^a\_b$'");
    package.validate(&[]).exits(1).says("error[bad-pattern]");
    package.scratch.mcp("", &["call", "greet", "a=a_b"]).exits(0);
}

#[test]
#[ignore = "needs Node"]
fn test_checks_the_formats_of_a_result() {
    for (format, good, bad) in [
        ("date-time", "2027-01-04 11:00:00Z", "2027-01-04 11:00:00"),
        ("uuid", "3e4666bf-d5e5-4aa7-b8ce-cefe41c7568a", "3e4666bf"),
        ("url", "https://example.com", "example.com"),
    ] {
        let schema = format!("{{ type: object, properties: {{ at: {{ format: {format} }} }} }}");
        let package = tool(&format!("outputSchema: {schema}, examples: [{{ arguments: {{}} }}]"));
        let test = |value: &str| {
            package.scratch.write("tools.js", format!("exports.greet = () => ({{ at: '{value}' }});\n"));
            package.scratch.mcp("", &["test"])
        };
        test(good).exits(0);
        test(bad).exits(1).says("breaks a `format`: result/at");
    }
}
