//! Test results as JUnit XML.

use super::Case;

pub fn report(suite: &str, cases: &[Case]) -> String {
    let case = |Case { tool, name, time, failure, skipped }: &Case| {
        let failure = failure.as_ref().map(|text| {
            format!(
                "<failure message=\"{}\">{}</failure>",
                escape(text.lines().next().unwrap_or_default()),
                escape(text)
            )
        });
        let skipped = skipped.as_ref().map(|why| format!("<skipped message=\"{}\"/>", escape(why)));
        let (tool, name, seconds) = (escape(tool), escape(name), time.as_secs_f64());
        format!(
            "    <testcase classname=\"{tool}\" name=\"{name}\" time=\"{seconds:.3}\">{}</testcase>\n",
            failure.or(skipped).unwrap_or_default()
        )
    };
    let counts = format!(
        "tests=\"{}\" failures=\"{}\" skipped=\"{}\"",
        cases.len(),
        cases.iter().filter(|case| case.failure.is_some()).count(),
        cases.iter().filter(|case| case.skipped.is_some()).count()
    );
    let (suite, cases) = (escape(suite), cases.iter().map(case).collect::<String>());
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n  <testsuite name=\"{suite}\" {counts}>\n{cases}  </testsuite>\n</testsuites>\n"
    )
}

/// XML has no way at all to write most control characters.
fn escape(text: &str) -> String {
    let text = text.replace(|character: char| character.is_control() && !matches!(character, '\n' | '\t'), "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
