//! Defaults, coercion and refusals.

use crate::runner::{Calls, Runner, assert_has};
use serde_json::{Value, json};

on_every_path!(
    missing_arguments_are_an_empty_object,
    invalid_values_are_coerced,
    valid_values_are_left_alone,
    meaning_is_never_changed,
    a_refusal_lists_every_problem,
    large_integers_are_exact_or_refused,
    floats_are_exact,
    long_texts_arrive_as_they_are,
);

fn with_default(mut arguments: Value) -> Value {
    arguments["precision"] = 2.into();
    arguments
}

fn missing_arguments_are_an_empty_object(runner: Runner) {
    let mut server = runner.start();
    for params in [json!({ "name": "typed" }), json!({ "name": "typed", "arguments": null })] {
        assert_eq!(server.result("tools/call", params.clone())["structuredContent"], json!({ "precision": 2 }));
        // A member that the bridge does not know sends the call the long way round.
        let mut unusual = params;
        unusual["unknown"] = true.into();
        assert_eq!(server.result("tools/call", unusual)["structuredContent"], json!({ "precision": 2 }));
    }
}

fn invalid_values_are_coerced(runner: Runner) {
    let mut server = runner.start();
    let page = json!({ "size": 5, "order": "up" });
    for (sent, expected) in [
        (
            json!({ "number": "5", "integer": "-5", "flag": "true" }),
            json!({ "number": 5, "integer": -5, "flag": true }),
        ),
        (
            json!({ "number": "0.5", "integer": "30.0", "flag": "false" }),
            json!({ "number": 0.5, "integer": 30, "flag": false }),
        ),
        (json!({ "integer": 30.0, "integers": [1.0, "2"] }), json!({ "integer": 30, "integers": [1, 2] })),
        (json!({ "text": 12345, "nullable": u64::MAX }), json!({ "text": "12345", "nullable": u64::MAX.to_string() })),
        (json!({ "integers": "[1, \"2\"]" }), json!({ "integers": [1, 2] })),
        (json!({ "page": { "size": 5.0 } }), json!({ "page": page })),
        (json!({ "page": "{\"size\": \"5\"}" }), json!({ "page": page })),
        (json!({ "pages": [{ "size": "5", "order": null }, "{\"size\": 5}"] }), json!({ "pages": [page, page] })),
        (json!({ "precision": null, "text": null, "page": null, "nullable": null }), json!({ "nullable": null })),
    ] {
        assert_eq!(server.value("typed", sent.clone()), with_default(expected), "{sent}");
    }
}

fn valid_values_are_left_alone(runner: Runner) {
    let mut server = runner.start();
    for text in ["007", "12345", "true", "null", "", "{\"a\":1}", "[1]"] {
        let sent = json!({ "text": text, "nullable": text, "either": text });
        assert_eq!(server.value("typed", sent.clone()), with_default(sent.clone()));
        let mut beside_an_invalid_one = sent;
        beside_an_invalid_one["integer"] = "1".into();
        assert_eq!(server.value("typed", beside_an_invalid_one)["either"], text);
    }
    assert_eq!(server.value("typed", json!({ "precision": 0 })), json!({ "precision": 0 }));
}

fn meaning_is_never_changed(runner: Runner) {
    let mut server = runner.start();
    let not_integers = json!([0.5, "0.5", "", " ", "five", "007", "0x10", "NaN", "null", true, [1], 1e30, "1e30"]);
    for value in not_integers.as_array().unwrap() {
        assert_has(&server.error("typed", json!({ "integer": value })), "- /integer: ");
        assert_has(&server.error("typed", json!({ "pages": [{ "size": value }] })), "- /pages/0/size: ");
    }
    for (sent, path) in [
        (json!({ "flag": 1 }), "/flag"),
        (json!({ "flag": "yes" }), "/flag"),
        (json!({ "text": 0.5 }), "/text"),
        (json!({ "text": true }), "/text"),
        (json!({ "number": "Infinity" }), "/number"),
        (json!({ "number": "123456789012345678901234567890" }), "/number"),
        (json!({ "integers": "1" }), "/integers"),
        (json!({ "integers": [null] }), "/integers/0"),
        (json!({ "page": { "size": null } }), "/page/size"),
    ] {
        assert_has(&server.error("typed", sent), &format!("- {path}: "));
    }
}

fn a_refusal_lists_every_problem(runner: Runner) {
    let mut server = runner.start();
    let error = server.error("typed", json!({ "number": "five", "page": { "order": "left" }, "flog": true }));
    for problem in
        ["/number: ", "/page/size: is required", r#"/page/order: "left" is not one of ["up","down"]"#, "/flog: no such"]
    {
        assert_has(&error, problem);
    }
    assert!(server.error("typed", json!({ "integers": vec!["x".repeat(1000); 1000] })).len() < 10_000);
}

fn large_integers_are_exact_or_refused(runner: Runner) {
    let mut server = runner.start();
    assert_eq!(server.value("typed", json!({ "integer": 1_u64 << 53 }))["integer"], 1_u64 << 53);
    for integer in [json!((1_u64 << 53) + 1), json!(i64::MIN + 1), json!(u64::MAX)] {
        for sent in [json!({ "integers": [integer] }), json!({ "integers": [integer.to_string()] })] {
            if runner == Runner::JavaScript {
                assert_has(&server.error("typed", sent), &format!("/integers/0: {integer} is too large"));
            } else {
                assert_eq!(server.value("typed", sent)["integers"][0], integer);
            }
        }
    }
    let mixed: Value = (0..200).map(|index| if index < 30 { json!(1e30) } else { json!(u64::MAX) }).collect();
    let expected = if runner == Runner::JavaScript { 51 } else { 30 };
    assert_eq!(server.error("typed", json!({ "integers": mixed })).matches("\n- ").count(), expected);
    assert_has(&server.error("typed", json!({ "integer": "18446744073709551616" })), "/integer: ");
    assert_has(&server.error("typed", json!({ "integer": "9007199254740993.0" })), "/integer: ");
}

fn floats_are_exact(runner: Runner) {
    let bits = std::iter::successors(Some(1_u64), |bits| Some(bits.wrapping_mul(6364136223846793005).wrapping_add(1)));
    let floats: Vec<_> = bits.map(f64::from_bits).filter(|float| float.is_finite()).take(10_000).collect();
    let result = runner.start().call("echo", json!({ "value": { "floats": floats } }));
    let returned: Vec<f64> = serde_json::from_value(result["structuredContent"]["floats"].clone()).unwrap();
    assert!(returned == floats);
}

fn long_texts_arrive_as_they_are(runner: Runner) {
    let mut server = runner.start();
    for piece in ["\u{feff} a \"line\" \\ é😀\r\n", "\ncall 1 0 {}\n", "\0exit 0 0 null\0"] {
        let text = piece.repeat(9000);
        assert!(server.call("echo", json!({ "value": text }))["content"][0]["text"] == text);
        assert_eq!(server.call("echo", json!({ "value": "short" }))["content"][0]["text"], "short");
    }
}
