//! What is particular to JavaScript and TypeScript packages.

use crate::runner::{Calls, assert_has};
use crate::starting::manifest;
use crate::support::session::Session;
use crate::support::{Scratch, cargo_mcp, repository, run};
use serde_json::json;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

fn installed(path: &str) -> PathBuf {
    repository().join("tests/tools/node_modules").join(path).canonicalize().expect("run `npm ci` in tests/tools")
}

/// A package with a tool for each `(name, file, source)`.
pub fn package(package_json: &str, tools: &[(&str, &str, &str)]) -> Scratch {
    let scratch = Scratch::with(&[("package.json", package_json)]);
    tools.iter().for_each(|(_, file, source)| scratch.write(file, source));
    scratch.write("mcp-tools.yaml", manifest(&tools.iter().map(|&(name, file, _)| (name, file)).collect::<Vec<_>>()));
    scratch
}

pub fn serve(package: &Scratch) -> Session {
    Session::start(&mut cargo_mcp(package.path(), &["run"]))
}

#[test]
#[ignore = "needs Node"]
fn every_kind_of_module_loads_without_cargo() {
    let (common, module) = ("exports.plain = () => require('dependency');", "export const plain = () => 'plain';");
    for (package_json, plain) in [("{}", common), (r#"{ "type": "module" }"#, module)] {
        let tools = [
            ("plain", "./plain.js", plain),
            ("common", "./common.cjs", "module.exports = { word: 'common', common() { return this.word; } };"),
            ("sole", "./sole.cjs", "module.exports = async function sole() { return 'sole'; };"),
            ("awaited", "./awaited.mjs", "const word = await 'awaited'; export function awaited() { return word; }"),
            ("preferred", "./preferred.mjs", "export default function preferred() { return 'preferred'; }"),
        ];
        let package = package(package_json, &tools);
        package.write("node_modules/dependency/index.js", "module.exports = 'plain';");
        std::fs::create_dir(package.join("bin")).unwrap();
        symlink(which::which("node").unwrap(), package.join("bin/node")).unwrap();
        let mut server =
            Session::start(cargo_mcp(package.path(), &["run"]).env("PATH", package.join("bin")).env_remove("CARGO"));
        for (name, ..) in tools {
            assert_eq!(server.text(name, json!({})), name);
        }
    }
}

fn typescript_package(package_json: &str) -> Scratch {
    let source = |name: &str| {
        format!(
            "import {{ next }} from './state.ts';\nexport async function {name}(_: object): Promise<number> {{ return next(); }}"
        )
    };
    let package = package(
        package_json,
        &[("first", "./first.ts", &source("first")), ("second", "./second.ts", &source("second"))],
    );
    package.write("state.ts", "let count: number = 0;\nexport const next = (): number => ++count;");
    // Hides a tsx that is installed in a folder above the package.
    package.write("node_modules/tsx/package.json", r#"{ "exports": {} }"#);
    package
}

#[track_caller]
fn assert_state_is_shared(mut server: Session) {
    assert_eq!([server.text("first", json!({})), server.text("second", json!({}))], ["1", "2"]);
}

#[test]
#[ignore = "needs Node and tsx"]
fn typescript_loads_through_the_packages_own_tsx() {
    for package_json in ["{}", r#"{ "type": "module" }"#] {
        let package = typescript_package(package_json);
        // An enum is more than type stripping can do.
        package
            .write("state.ts", "enum Step { One = 1 }\nlet count = 0;\nexport const next = () => (count += Step.One);");
        package.replace("second.ts", "state.ts", "state.js");
        std::fs::remove_dir_all(package.join("node_modules/tsx")).unwrap();
        symlink(installed("tsx"), package.join("node_modules/tsx")).unwrap();
        assert_state_is_shared(serve(&package));
    }
}

#[test]
#[ignore = "needs Node, and tsx and Node 22 from tests/tools"]
fn only_the_packages_own_tsconfig_holds_wherever_it_is_installed_and_started() {
    let tools =
        [("plain", "./plain.ts"), ("modern", "./modern.mts"), ("common", "./common.cts"), ("older", "./old/older.ts")];
    let source = |name: &str| {
        format!(
            "import {{ word }} from '@/word'; import nested from 'nested';
             export const {name} = async (): Promise<string> =>
                 [word, nested, (await import('@/word.js')).word, process.env.TSX_TSCONFIG_PATH].join();"
        )
    };
    let project = Scratch::with(&[
        ("base.json", r#"{ "compilerOptions": { "paths": { "@/*": ["./*"], "nested": ["./word.ts"] } } }"#),
        ("tsconfig.json", r#"{ "extends": "./base.json" }"#),
        ("word.ts", "export const word = 'foreign'; export default word;"),
        ("node_modules/nested/index.js", "module.exports = 'hoisted';"),
    ]);
    symlink(installed("tsx"), project.join("node_modules/tsx")).unwrap();
    for folder in ["beside", "node_modules/installed"] {
        let write = |file: &str, text: &str| project.write(&format!("{folder}/{file}"), text);
        write("mcp-tools.yaml", &manifest(&tools));
        write("package.json", r#"{ "type": "module" }"#);
        write("old/package.json", "{}");
        write("base.json", r#"{ "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }"#);
        write("tsconfig.json", "{ \"extends\": \"./base.json\", // A comment\n }");
        write("src/word.ts", "export const word: string = 'own';");
        write("node_modules/nested/index.js", "module.exports = 'nested';");
        for (name, file) in tools {
            write(file, &source(name));
        }
        for node in [which::which("node").unwrap(), installed(".bin/node")] {
            let mut command = cargo_mcp(project.path(), &["run", &format!("./{folder}")]);
            let mut server = Session::start(command.env("PATH", node.parent().unwrap()));
            for (name, _) in tools {
                assert_eq!(server.text(name, json!({})), "own,nested,own,", "{name} in {folder}, {node:?}");
            }
        }
        std::fs::remove_file(project.join(folder).join("tsconfig.json")).unwrap();
        project.mcp("", &["call", "plain", "--path", folder]).exits(1).says("Cannot find package '@/word'");
    }
}

#[test]
#[ignore = "needs Node and `npm ci` in tests/tools"]
fn a_tsconfig_that_extends_a_missing_file_does_not_stop_the_package() {
    let package =
        package(r#"{ "type": "module" }"#, &[("word", "./word.ts", "export const word = (): string => 'up';")]);
    std::fs::create_dir(package.join("node_modules")).unwrap();
    symlink(installed("tsx"), package.join("node_modules/tsx")).unwrap();
    for base in ["@tsconfig/not-installed/tsconfig.json", "../not-shipped.json"] {
        package.write("tsconfig.json", json!({ "extends": base }).to_string());
        let ran = package.mcp("", &["call", "word"]).exits(0).says(&format!("because it extends {base}"));
        assert_eq!(ran.stdout, "up\n");
    }
}

#[test]
#[ignore = "needs Node 22 from tests/tools"]
fn typescript_falls_back_to_type_stripping() {
    let package = typescript_package(r#"{ "type": "module" }"#);
    let with_node_22 = |arguments| {
        let mut command = cargo_mcp(package.path(), arguments);
        command.env("PATH", installed(".bin/node").parent().unwrap());
        command
    };
    assert_state_is_shared(Session::start(&mut with_node_22(&["run"])));
    run(with_node_22(&["call", "first"]).env("NODE_OPTIONS", "--no-experimental-strip-types"))
        .exits(1)
        .says("npm install tsx");
}

#[test]
#[ignore = "needs Node"]
fn a_package_is_found_by_its_npm_name() {
    let scratch = Scratch::with(&[
        ("node_modules/@scope/tools/package.json", r#"{ "name": "@scope/tools", "exports": "./tool.js" }"#),
        ("node_modules/@scope/tools/tool.js", "exports.tool = () => 'found';"),
        ("node_modules/@scope/tools/mcp-tools.yaml", &manifest(&[("tool", "./tool.js")])),
        ("deep/below/keep", ""),
    ]);
    let mut server = Session::start(&mut cargo_mcp(&scratch.join("deep/below"), &["run", "@scope/tools"]));
    assert_eq!(server.text("tool", json!({})), "found");
}

#[test]
#[ignore = "needs Node"]
fn whatever_is_missing_is_named() {
    let package = package("{}", &[("tool", "./tool.js", "exports.other = () => 1;")]);
    package.mcp("", &["run"]).exits(1).says("does not export a function named `tool`");
    package.write("tool.js", "exports.other = () => 'only the worker can tell that this is no tool';");
    package.mcp("", &["call", "tool"]).exits(1).says("does not export a function named `tool`; it exports: other");
    package.write("tool.js", "require('left-pad'); exports.tool = () => 1;");
    package.mcp("", &["call", "tool"]).exits(1).says("Cannot find module 'left-pad'");
    run(cargo_mcp(package.path(), &["run"]).env("PATH", "")).exits(3).says("Node");
    std::fs::remove_file(package.join("tool.js")).unwrap();
    package.mcp("", &["run"]).exits(1).says("tool.js");
}

#[test]
#[ignore = "needs Node"]
fn values_that_json_lacks_are_converted_or_refused() {
    let converted = [
        ("big", "[2n ** 64n - 1n]", "[18446744073709551615]"),
        ("collections", "new Map([['a', new Set([1])]])", r#"{"a":[1]}"#),
        ("buffer", "[Buffer.from([0, 255])]", r#"["AP8="]"#),
        ("bytes", "[Uint8Array.of(0, 255)]", r#"["AP8="]"#),
        ("error", "[new Error('kept')]", r#"[{"message":"kept"}]"#),
        (
            "coded",
            "[Object.assign(new URIError('bad'), { code: 5 })]",
            r#"[{"code":5,"name":"URIError","message":"bad"}]"#,
        ),
        (
            "raw",
            "[Uint8Array.of(0, 255).buffer, new DataView(Uint8Array.of(1, 0, 255).buffer, 1)]",
            r#"["AP8=","AP8="]"#,
        ),
        ("numbers", "[Float32Array.of(0.5), BigInt64Array.of(-1n)]", "[[0.5],[-1]]"),
        ("pattern", "[/a+/g, new Date(0), new URL('a://b')]", r#"["/a+/g","1970-01-01T00:00:00.000Z","a://b"]"#),
        ("instance", "new (class { a = 1; b; })()", r#"{"a":1}"#),
        ("half", "'a😀'.slice(0, 2)", "a\u{fffd}"),
        ("escaped", r"'\\ud83d'", r"\ud83d"),
        ("nothing", "undefined", "null"),
    ];
    // Long text leaves the worker in a frame of its own.
    let long = format!("{}\u{fffd}", "é\"\n".repeat(5000));
    let converted = [&converted[..], &[("long", r#"'é"\n'.repeat(5000) + '\ud83d'"#, long.as_str())]].concat();
    let refused = [
        ("cycle", "{ const a = []; a.push(a); return a; }", "a circular reference at /0"),
        ("promise", "({ rows: Promise.resolve([1]) })", "a promise that was not awaited at /rows"),
        ("iterator", "[new Map([[1, 2]]).keys()]", "an iterator"),
        ("keyed", "new Map([[{}, 'a']])", "a Map with a key that is not text"),
        ("clash", "new Map([[1, 'a'], ['1', 'b']])", "two keys"),
        ("callback", "({ a: 1, b() {} })", "a function at /b"),
        ("symbol", "({ a: Symbol() })", "a symbol"),
        ("date", "[new Date('never')]", "an invalid date"),
        ("weak", "new WeakMap()", "WeakMap"),
        ("query", "new URLSearchParams('a=1')", "URLSearchParams"),
        ("blob", "new Blob(['a'])", "Blob"),
        ("hidden", "new (class Money { #cents = 5; })()", "Money"),
    ];
    let all = || converted.iter().chain(&refused);
    let source: String = all().map(|(name, body, _)| format!("exports.{name} = () => {body};\n")).collect();
    let package = package("{}", &all().map(|&(name, ..)| (name, "./values.js", source.as_str())).collect::<Vec<_>>());
    let mut server = serve(&package);
    for &(name, _, expected) in &converted {
        assert_eq!(server.text(name, json!({})), expected);
    }
    for (name, _, expected) in refused {
        assert_has(&server.error(name, json!({})), expected);
    }
}

#[test]
#[ignore = "needs Node"]
fn whatever_is_thrown_is_described() {
    let tools = [
        ("several", "./several.js", "exports.several = () => Promise.any([Promise.reject('a'), Promise.reject('b')]);"),
        ("quoted", "./quoted.js", "exports.quoted = () => { throw new Error('a: b', { cause: new Error('b') }); };"),
        ("object", "./object.js", "exports.object = () => { throw { code: 5 }; };"),
        ("stray", "./stray.js", "exports.stray = () => new Promise(() => Promise.reject(new Error('lost')));"),
    ];
    let package = package("{}", &tools);
    let mut server = serve(&package);
    assert_eq!(server.error("stray", json!({})), "nothing caught an error of this call: lost");
    assert_eq!(server.error("several", json!({})), "All promises were rejected: a; b");
    assert_eq!(server.error("quoted", json!({})), "a: b");
    assert_eq!(server.error("object", json!({})), "{ code: 5 }");
}

#[test]
#[ignore = "needs Node"]
fn what_is_printed_before_a_crash_arrives() {
    let source = "exports.tool = () => { console.log('.'.repeat(1 << 20) + 'last words'); process.exit(3); };";
    let package = package("{}", &[("tool", "./tool.js", source)]);
    let mut server = serve(&package);
    assert_has(&server.error("tool", json!({})), "status 3");
    server.wait_for_stderr("last words");
}

#[test]
#[ignore = "needs Node"]
fn loading_does_not_count_against_the_time_limit() {
    let source = "await new Promise((done) => setTimeout(done, 1500));\nexport const tool = () => process.exit(3);";
    let package = package("{}", &[("tool", "./tool.mjs", source)]);
    package.replace("mcp-tools.yaml", "\"function\"", "\"timeout\": \"1s\", \"function\"");
    let mut server = serve(&package);
    for _worker in 0..2 {
        assert_has(&server.error("tool", json!({})), "status 3");
    }
}

#[test]
#[ignore = "needs Node"]
fn values_in_dotenv_arrive_as_written() {
    let values = [
        ("pa$word1", "pa$word1"),
        (r#"{"a":1}"#, r#"{"a":1}"#),
        (r"C:\new\it's  ", r"C:\new\it's"),
        (" two words # a note", "two words"),
        ("a#b=c", "a#b=c"),
        ("#fff", "#fff"),
        (" # nothing", ""),
        ("' a # ${B} ' # a note", " a # ${B} "),
        ("'first\nsecond'", "first\nsecond"),
        (r#""a\n\"b\" \\n \d""#, "a\n\"b\" \\n \\d"),
    ];
    let source = format!("exports.all = () => [...Array({}).keys()].map((i) => process.env['V' + i]);", values.len());
    let package = package("{}", &[("all", "./all.js", &source)]);
    let lines: String = values.iter().enumerate().map(|(i, (written, _))| format!("V{i}={written}\n\n")).collect();
    for ending in ["\n", "\r\n", "\r"] {
        package.write(
            ".env",
            format!("\u{feff}# A note\nexport V0 = earlier\n{}", lines.trim_end()).replace('\n', ending),
        );
        assert_eq!(serve(&package).text("all", json!({})), json!(values.map(|(_, read)| read)).to_string());
    }
}

#[test]
#[ignore = "needs Node"]
fn generated_calls_fail_on_a_bug_but_not_on_an_error() {
    for (body, status) in [
        ("''[0].length", 1),
        ("undefinedName", 1),
        ("new Array(-1)", 1),
        ("new WeakMap()", 1),
        ("{ throw new Error('the function panicked, says this message'); }", 0),
        ("{ throw new TypeError('fetch failed', { cause: new Error('refused') }); }", 0),
    ] {
        let package = package("{}", &[("tool", "./tool.js", &format!("exports.tool = () => {body};"))]);
        package.replace("mcp-tools.yaml", "\"function\"", r#""annotations": { "readOnlyHint": true }, "function""#);
        package.mcp("", &["test", "--generate", "1"]).exits(status).says(&format!("{status} failed"));
    }
}

#[test]
#[ignore = "needs Node"]
fn a_wide_integer_in_a_nested_call_is_not_rounded() {
    let source = "exports.inner = () => 1; exports.outer = (_, c) => c.callTool('inner', { n: 2n ** 70n + 1n });";
    let package = package("{}", &[("inner", "./tools.js", source), ("outer", "./tools.js", source)]);
    assert_has(&serve(&package).error("outer", json!({})), "1180591620717411303425 is too large");
}
