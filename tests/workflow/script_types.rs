//! `mcp.d.ts`: the generated types of a JavaScript or TypeScript package, as `tsc --strict` sees them.

use crate::support::{Scratch, command, repository, run};

const PACKAGE: &str = r#"{ "name": "typed", "version": "1.0.0", "type": "module" }"#;

const MANIFEST: &str = r##"version: "1.0"
name: typed
start: { implementation: ./src/db/open.ts, function: open }
tools:
  - name: draw
    description: "Draws */ export const broken = ; /*\n@ts-expect-error"
    implementation: ./src/draw.ts
    function: draw
    inputSchema:
      type: object
      required: [shape]
      properties:
        at: &point { title: Point, type: object, properties: { x: { type: number } }, required: [x] }
        line-width: { type: integer, default: 1, description: "@ts-expect-error" }
        tree: { $ref: "#/$defs/tree" }
        pair: { type: array, prefixItems: [{ type: string }, { enum: [1, null] }], minItems: 2, items: false }
        shape:
          oneOf:
            - { type: object, properties: { kind: { const: circle }, radius: { type: number } }, required: [kind] }
            - { type: object, properties: { kind: { const: "a \"dot\"" } }, required: [kind] }
      $defs:
        tree: { type: object, properties: { children: { type: array, items: { $ref: "#/$defs/tree" } } } }
    outputSchema: { type: object, properties: { end: *point }, required: [end] }
"##;

const DRAW: &str = r#"import type { Context, DrawArgs, DrawOutput, Point, Tree } from "./mcp.js";

export async function draw(args: DrawArgs, { state, caller }: Context): Promise<DrawOutput> {
  const subject: unknown = (await caller()).claims?.sub;
  const deep: Tree | undefined = args.tree?.children?.[0]?.children?.[0];
  const pair: [string, 1 | null] | undefined = args.pair;
  // @ts-expect-error Only a circle has one.
  args.shape.radius;
  // @ts-expect-error The state has its own type.
  state.missing;
  const radius = args.shape.kind === "circle" ? args.shape.radius : undefined;
  const end: Point = args.at ?? { x: args["line-width"] + state.scale + (radius ?? 0) };
  return { end };
}
"#;

#[track_caller]
fn passes_tsc(scratch: &Scratch, files: &[&str]) {
    let mut tsc = command("node", scratch.path());
    tsc.arg(repository().join("tests/tools/node_modules/typescript/bin/tsc"));
    tsc.args("--ignoreConfig --strict --noEmit --allowJs --checkJs --target es2022 --module nodenext".split(' '));
    run(tsc.args(files)).exits(0);
}

#[test]
#[ignore = "needs Node and the npm packages of tests/tools"]
fn the_types_say_what_the_schemas_do_and_are_kept_current() {
    let open = "export const open = async () => ({ scale: 2 });";
    let files =
        [("package.json", PACKAGE), ("mcp-tools.yaml", MANIFEST), ("src/draw.ts", DRAW), ("src/db/open.ts", open)];
    let scratch = Scratch::with(&files);
    let is_stale = || scratch.mcp("", &["validate", "--format", "json"]).stdout.contains("mcp.d.ts is out of date");
    assert!(is_stale());
    scratch.mcp("", &["validate", "--fix"]);
    assert!(!is_stale());
    passes_tsc(&scratch, &["src/draw.ts"]);
    assert_eq!(scratch.read("src/mcp.d.ts").matches("export type Point").count(), 1);
    scratch.replace("mcp-tools.yaml", "line-width", "width");
    assert!(is_stale());

    let own = "export type Mine = string;\n";
    scratch.write("src/mcp.d.ts", own);
    assert!(!is_stale());
    scratch.mcp("", &["add", "tool", "erase"]).exits(0);
    assert_eq!(scratch.read("src/mcp.d.ts"), own);
    passes_tsc(&scratch, &["src/erase.ts"]);
}

#[test]
#[ignore = "needs Node and the npm packages of tests/tools"]
fn init_add_and_the_templates_write_code_that_uses_the_types() {
    let scratch = Scratch::with(&[("typed/package.json", PACKAGE), ("typed/tsconfig.json", "{}")]);
    scratch.mcp("typed", &["init"]).exits(0).says("npm install tsx");
    scratch.mcp("", &["new", "plain", "--template", "javascript", "--yes"]).exits(0);
    scratch.mcp("", &["new", "fresh", "--template", "typescript", "--yes"]).exits(0);
    let mut files = Vec::new();
    for (folder, extension) in [("typed", "ts"), ("plain", "js"), ("fresh", "ts")] {
        scratch.mcp(folder, &["add", "prompt", "mcp", "--description", "Ends */ here, @param {oops"]).exits(0);
        for (stem, name) in [("greet", "GreetArgs"), ("mcp_prompt", "McpPromptArgs")] {
            files.push(format!("{folder}/src/{stem}.{extension}"));
            assert!(scratch.read(&files[files.len() - 1]).contains(name));
        }
    }
    passes_tsc(&scratch, &files.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
#[ignore = "needs Node"]
fn the_context_type_has_the_members_of_the_real_one() {
    let scratch = Scratch::new();
    scratch.mcp("", &["new", "plain", "--template", "javascript", "--yes"]).exits(0);
    let members = "Object.getOwnPropertyNames(Object.getPrototypeOf(context)).slice(1).sort()";
    scratch.write("plain/src/greet.js", format!("export const greet = (_, context) => {members};"));
    let types = scratch.read("plain/src/mcp.d.ts");
    let lines = types.split("export interface Context").last().unwrap().lines();
    let lines = lines.filter_map(|line| line.strip_prefix("  ")).map(|line| line.trim_start_matches("readonly "));
    let names = lines.filter_map(|line| line.split(|c: char| !c.is_alphabetic()).next());
    let mut declared: Vec<_> = names.filter(|name| !name.is_empty()).collect();
    declared.sort();
    assert_eq!(scratch.mcp("plain", &["call", "greet", "name=Ada"]).exits(0).json(), serde_json::json!(declared));
}
