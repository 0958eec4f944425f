//! From a team's template to a package's files.

use crate::desk::Desk;

const VARIABLES: &str = r#"
[variables.team]
pattern = "[a-z]+"

[variables.database]
type = "choice"
choices = ["none", "postgres"]
default = "none"

[variables.docker]
type = "bool"
default = false

[variables.image]
default = "{{team}}/{{project-name}}"

[[conditional]]
when = "docker"
files = ["Dockerfile"]

[[conditional]]
when = "!docker"
files = ["run.sh"]

[[conditional]]
when = "database == postgres"
files = ["migrations"]

[[conditional]]
when = "database != 'postgres'"
files = ["*.csv"]
"#;

fn with_variables() -> Desk {
    Desk::with_template(&[
        ("template.toml", VARIABLES),
        ("Dockerfile.hbs", "LABEL image={{image}}"),
        ("run.sh.hbs", "{{#if (eq database \"none\")}}run {{image}}{{/if}}"),
        ("migrations/1.sql", ""),
        ("data/seed.csv", ""),
    ])
}

#[test]
fn answers_choose_the_files() {
    let desk = with_variables();
    desk.mcp("", "new plain -t team -d team=ops").exits(0);
    desk.mcp("", "new other -t team -d team=ops -d docker=true -d database=postgres").exits(0);
    let present = |package: &str| {
        ["Dockerfile", "migrations", "run.sh", "data/seed.csv"].map(|path| desk.has(&format!("{package}/{path}")))
    };
    assert_eq!((present("plain"), present("other")), ([false, false, true, true], [true, true, false, false]));
    assert_eq!([desk.read("plain/run.sh"), desk.read("other/Dockerfile")], ["run ops/plain", "LABEL image=ops/other"]);
}

#[test]
fn the_manuals_example_works() {
    let example = include_str!("../../docs/team-templates.md").split("```toml").nth(1).unwrap();
    let desk = Desk::with(&[("team/template.toml", example.split("```").next().unwrap()), ("team/migrations/1", "")]);
    desk.mcp("", "new out -t team -d team=payments -d database=postgres").exits(0);
    assert!(desk.has("out/migrations/1") && !desk.has("out/.github"));
}

#[test]
fn answers_are_checked() {
    let desk = with_variables();
    desk.refuses("", "new out -t team", 2).says("--define team=VALUE");
    desk.refuses("", "new out -t team -d team=ops2", 2).says("does not match [a-z]+");
    desk.refuses("", "new out -t team -d team=a -d docker=maybe", 2).says("neither true nor false");
    desk.refuses("", "new out -t team -d team=a -d database=mysql", 2).says("none, postgres");
    desk.refuses("", "new out -t team -d team=a -d databse=none", 2).says("`database`");
}

#[test]
fn a_mistake_in_template_toml_is_named() {
    let choice = "variables.db = { choices = ['a'], default = 'a' }\n";
    for (config, why) in [
        ("extend = 'basic'", "unknown field `extend`"),
        ("extends = 'basik'", "neither built in nor a folder"),
        ("extends = '.'", "extends itself"),
        ("extends = { path = '.', brnach = 'x' }", "`branch`"),
        ("[variables.a", "line 1"),
        ("variables.a = { type = 'number' }", "variable `a`"),
        ("variables.a = { type = 'choice' }", "no `choices`"),
        ("variables.a = { pattern = '(' }", "the pattern of `a`"),
        ("variables.a = { pattern = 'x', default = 'y' }", "the default of `a`"),
        ("variables.a = { default = '{{b}}' }", "unknown variable `b`"),
        ("conditional = [{ when = 'dokcer', files = [] }]", "names no variable"),
        (&format!("{choice}conditional = [{{ when = 'db == b', files = [] }}]"), "`b` is not one of a"),
        ("exclude = ['*.hbs']", "has no mcp-tools.yaml"),
    ] {
        Desk::with_template(&[("template.toml", config)]).refuses("", "new out -t team", 1).says(why);
    }
}

#[test]
fn built_in_variables_and_helpers_fill_paths_and_text() {
    let text = "{{crate_name}} {{pascal_case project-name}} {{shouty_snake_case project-name}} {{authors}} \\{{kept}}";
    let desk = Desk::with_template(&[("{{crate_name}}/{{project-name}}.txt.hbs", text)]);
    desk.git("", &["init", "-q"]);
    desk.git("", &["config", "user.name", "Test"]);
    desk.git("", &["config", "user.email", "test@example.com"]);
    desk.mcp("", "new my-tools -t team").exits(0);
    assert_eq!(
        desk.read("my-tools/my_tools/my-tools.txt"),
        "my_tools MyTools MY_TOOLS Test <test@example.com> {{kept}}"
    );
}

#[test]
fn workflow_expressions_survive_beside_variables() {
    let workflow = "name: {{project-name}}\nruns-on: ${{ matrix.os }}\nkey: ${{matrix.os}}-{{project-name}}\n\
        token: ${{ secrets.{{shouty_snake_case project-name}} }}\n";
    let desk = Desk::with_template(&[(".github/workflows/ci.yml.hbs", workflow)]);
    desk.mcp("", "new out -t team").exits(0);
    let expected = "name: out\nruns-on: ${{ matrix.os }}\nkey: ${{matrix.os}}-out\ntoken: ${{ secrets.OUT }}\n";
    assert_eq!(desk.read("out/.github/workflows/ci.yml"), expected);
}

#[test]
fn an_unknown_variable_is_an_error_with_its_file_and_line() {
    for (text, why) in [
        ("a\n\nname: {{projcet-name}}\n", "ci/a.yml.hbs:3: unknown variable `projcet-name`"),
        ("${{ a }}\n{{#if dokcer}}x{{/if}}", "ci/a.yml.hbs:2: unknown variable `dokcer`"),
        ("{{#if is_init}}\n{{never}}\n{{/if}}", "ci/a.yml.hbs:2: unknown variable `never`"),
        ("a\n{{shout project-name}}", "ci/a.yml.hbs:2: "),
        ("a\n{{#if is_init}}", "ci/a.yml.hbs:2: "),
    ] {
        Desk::with_template(&[("ci/a.yml.hbs", text)]).refuses("", "new out -t team", 1).says(why);
    }
}

#[test]
fn other_files_are_copied_byte_for_byte() {
    let (desk, icon) = (Desk::with_template(&[("notes.txt", "{{project-name}}\r\n")]), [0x00, 0xff, 0x7b, 0x7b]);
    desk.write("team/icon.png", icon);
    desk.mcp("", "new out -t team").exits(0);
    assert_eq!(std::fs::read(desk.join("out/icon.png")).unwrap(), icon);
    assert_eq!(desk.read("out/notes.txt"), "{{project-name}}\r\n");
    desk.write("team/icon.ico.hbs", icon);
    desk.refuses("", "new bad -t team", 1).says("icon.ico.hbs is not UTF-8");
}

#[test]
fn what_working_in_a_template_leaves_behind_stays_there() {
    let desk = Desk::new();
    desk.mcp("", "new team").exits(0);
    for path in [".env", "target/debug/x", "node_modules/x/y", "src/target/mod.rs", ".env.example"] {
        desk.write(&format!("team/{path}"), path.replace(".env", "TOKEN=secret"));
    }
    desk.replace("team/mcp-tools.yaml", "Who to greet", "Who to welcome");
    desk.mcp("", "new out -t team").exits(0);
    let recorded = desk.json("out/.mcp-template.json")["files"].clone();
    for (path, is_copied) in [
        (".env", false),
        ("target/debug/x", false),
        ("node_modules/x/y", false),
        ("src/target/mod.rs", true),
        (".env.example", true),
    ] {
        assert_eq!([desk.has(&format!("out/{path}")), recorded.get(path).is_some()], [is_copied; 2], "{path}");
    }
    assert!(desk.read("out/src/mcp.rs").contains("Who to welcome"));
}

#[test]
fn a_rendered_path_cannot_leave_the_package() {
    let desk = Desk::with_template(&[("{{place}}/file", "x"), ("same/file", "")]);
    let absolute = desk.join("outside").display().to_string();
    for place in ["..", "a/../..", &absolute, "", ".git/hooks", ".GIT.", "..\\up", "C:"] {
        desk.refuses("", &format!("new out -t team -d 'place={place}'"), 1).says("no plain path inside the package");
    }
    desk.refuses("", "new out -t team -d place=Same", 1).says("would both be written");
}

#[cfg(unix)]
#[test]
fn run_bits_are_kept_and_links_stay_inside() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let desk = Desk::with_template(&[("run.sh", ""), ("made.sh.hbs", ""), ("plain.txt", "text")]);
    for path in ["team/run.sh", "team/made.sh.hbs"] {
        std::fs::set_permissions(desk.join(path), PermissionsExt::from_mode(0o755)).unwrap();
    }
    symlink("plain.txt", desk.join("team/alias.txt")).unwrap();
    let url = desk.repository("team");
    desk.mcp("", &format!("new out -t {url}")).exits(0);
    let runs = |name| desk.join("out").join(name).metadata().unwrap().permissions().mode() & 0o100 != 0;
    assert_eq!(["run.sh", "made.sh", "plain.txt"].map(runs), [true, true, false]);
    assert!(!desk.join("out/alias.txt").is_symlink() && desk.read("out/alias.txt") == "text");

    desk.write("private.txt", "private");
    for target in [desk.join("private.txt"), "../private.txt".into(), "..".into(), ".git/config".into(), "gone".into()]
    {
        symlink(target, desk.join("team/link")).unwrap();
        desk.refuses("", "new bad -t team", 1).says("`link` is a link");
        std::fs::remove_file(desk.join("team/link")).unwrap();
    }
}

#[test]
fn a_team_keeps_only_its_differences() {
    let company = "extends = 'basic'\nexclude = ['.github']\n\
        variables.owner.default = 'company'\nvariables.channel.default = '#{{owner}}'\n";
    let desk = Desk::with(&[
        ("company/template.toml", company),
        ("company/README.md", "Ours"),
        ("company/OWNERS.hbs", "{{owner}} {{channel}}"),
        ("team/template.toml", "extends = '../company'\nvariables.owner.default = 'ops'\n"),
    ]);
    desk.mcp("", "new out -t team").exits(0);
    assert_eq!([desk.read("out/README.md"), desk.read("out/OWNERS")], ["Ours", "ops #ops"]);
    assert!(!desk.has("out/.github"));
    desk.mcp("out", "validate --deny-warnings").exits(0);
}

#[test]
fn a_thousand_files_are_all_written() {
    let desk = Desk::with_template(&[]);
    (0..1000).for_each(|index| desk.write(&format!("team/{}/{index}.txt.hbs", index % 10), "{{project-name}}"));
    desk.mcp("", "new out -t team").exits(0);
    assert_eq!(desk.snapshot("out").values().filter(|text| *text == "out").count(), 1000);
}
