//! Every command on an input and on one ten times its size. Nothing may grow faster than its job.

use crate::workspace::{Workspace, succeed, write};
use crate::{median, timed};
use serde_json::{Value, json};
use std::path::Path;

fn tool(index: usize, most: usize) -> Value {
    let filter = json!({
        "type": "object",
        "properties": { "field": { "type": "string" }, "order": { "enum": ["up", "down"] } },
        "additionalProperties": false,
    });
    let properties = json!({
        "query": {
            "type": "string",
            "pattern": "^[a-z ]*$",
            "description": format!("What to look for in set {index}"),
        },
        "limit": {
            "type": "integer",
            "minimum": 1,
            "maximum": most,
            "default": 10,
            "description": "How many to return",
        },
        "filters": { "type": "array", "items": filter, "description": "Which to keep" },
    });
    let schema =
        json!({ "type": "object", "properties": properties, "required": ["query"], "additionalProperties": false });
    json!({
        "name": format!("search_{index}"),
        "description": format!("Search the records of set {index}"),
        "inputSchema": schema,
    })
}

/// A JavaScript package of `count` tools, and two `tools/list` results that differ in every tool.
pub fn many_tools(folder: &Path, count: usize) {
    for (file, most) in [("old.json", 100), ("new.json", 200)] {
        write(
            &folder.join(file),
            &json!({ "tools": (0..count).map(|index| tool(index, most)).collect::<Value>() }).to_string(),
        );
    }
    let entry = |index| {
        let mut entry = tool(index, 100);
        (entry["implementation"], entry["function"]) = ("./tools.js".into(), format!("search{index}").into());
        entry["examples"] = json!([{ "arguments": { "query": "a" }, "result": 10 }]);
        format!("  - {entry}\n")
    };
    write(
        &folder.join("mcp-tools.yaml"),
        &format!("version: \"1.0\"\nname: many\ntools:\n{}", (0..count).map(entry).collect::<String>()),
    );
    write(
        &folder.join("tools.js"),
        &(0..count).map(|index| format!("exports.search{index} = async (args) => args.limit;\n")).collect::<String>(),
    );
    write(&folder.join("package.json"), r#"{ "name": "many", "version": "1.0.0" }"#);
}

fn many_files(folder: &Path, count: usize) {
    write(&folder.join("template/template.toml"), "extends = \"javascript\"\n");
    (0..count).for_each(|index| {
        write(&folder.join(format!("template/docs/{}/{index}.md.hbs", index % 50)), "# {{project-name}}\n")
    });
}

fn many_crates(workspace: &Workspace, folder: &Path, count: usize) {
    write(&folder.join("Cargo.toml"), "[workspace]\nresolver = \"3\"\nmembers = [\"crates/*\"]\n");
    for index in 0..count {
        write(
            &folder.join(format!("crates/c{index}/Cargo.toml")),
            &format!("[package]\nname = \"c{index}\"\nedition = \"2024\"\n"),
        );
        write(&folder.join(format!("crates/c{index}/src/lib.rs")), "");
    }
    succeed(&mut workspace.cargo_mcp(folder, &["new", "crates/tools"]));
    succeed(&mut workspace.cargo_mcp(folder, &["list", "--path", "crates/tools"]));
}

pub fn measure(workspace: &Workspace) {
    let milliseconds = |folder: &Path, line: &str| {
        let run = |_| {
            let _ = std::fs::remove_dir_all(folder.join("made"));
            timed(|| _ = succeed(&mut workspace.cargo_mcp(folder, &line.split(' ').collect::<Vec<_>>()))).as_secs_f64()
                * 1e3
        };
        median((0..3).map(run).collect())
    };
    let table = |unit: &str, sizes: [usize; 3], prepare: &dyn Fn(&Path, usize), lines: &[&str]| {
        let folders = sizes.map(|size| (size, tempfile::tempdir().unwrap()));
        folders.iter().for_each(|(size, folder)| prepare(folder.path(), *size));
        println!("\n| ms | {} {unit} | {} | {} |\n|---|---|---|---|", sizes[0], sizes[1], sizes[2]);
        for line in lines {
            let [small, large, largest] = [0, 1, 2].map(|index| milliseconds(folders[index].1.path(), line));
            println!("| `{line}` | {small:.0} | {large:.0} | {largest:.0} |");
        }
    };
    let on_tools = [
        "validate",
        "validate old.json",
        "diff old.json new.json",
        "list",
        "call search_7 query=a",
        "test",
        "new made --from old.json",
    ];
    table("tools", [100, 1000, 10_000], &many_tools, &on_tools);
    table("files", [100, 1000, 10_000], &many_files, &["new made --template ./template"]);
    let in_workspace = ["validate --path crates/tools", "call greet name=Ada --path crates/tools"];
    table("other crates", [0, 50, 500], &|folder, count| many_crates(workspace, folder, count), &in_workspace);
}
