//! Follows docs/teams.md by running its own commands, with registries on loopback in place of the team's.

use crate::registry::Registry;
use crate::support::{self, Ran, Scratch, run};
use crate::verdaccio::Verdaccio;
use serde_json::{Value, json};

const GUIDE: &str = include_str!("../../docs/teams.md");
/// Cargo could find an installed `cargo-mcp` before the one under test.
const PRELUDE: &str = r#"cargo() { if [[ $1 == mcp ]]; then "$CARGO_MCP" "$@"; else command cargo "$@"; fi; }"#;

struct Team {
    repository: Scratch,
    crates: Registry,
    npm: Verdaccio,
}

impl Team {
    fn shell(&self, script: &str) -> Ran {
        let script = script.replace("https://cargo.acme.example", &self.crates.url);
        let script = script.replace("https://npm.acme.example/", &self.npm.url);
        let mut bash = support::command("bash", self.repository.path());
        bash.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", &format!("{PRELUDE}\n{script}")]);
        bash.env("CARGO_MCP", support::CARGO_MCP).env("CARGO_REGISTRIES_ACME_TOKEN", "loopback");
        run(bash.env("npm_config_audit", "false").env("npm_config_prefer_offline", "true"))
    }

    /// Runs the commands of the guide's section `number`.
    fn follow(&self, number: u8) -> Ran {
        let (_, section) = GUIDE.split_once(&format!("\n## {number}. ")).unwrap();
        self.shell(section.split_once("```sh\n").unwrap().1.split_once("```").unwrap().0)
    }

    /// Runs the generated workflow's scripts that mention `word`, up to the first that fails.
    fn ci(&self, word: &str) -> Ran {
        let workflow: Value = serde_saphyr::from_str(&self.repository.read(".github/workflows/mcp.yml")).unwrap();
        let scripts = workflow["jobs"]["check"]["steps"].as_array().unwrap().iter();
        let scripts: Vec<_> = scripts.filter_map(|step| step["run"].as_str()).filter(|it| it.contains(word)).collect();
        assert!(!scripts.is_empty(), "no step mentions `{word}`");
        self.shell(&scripts.join("\n"))
    }

    fn versions_on_npm(&self) -> Value {
        self.npm.npm(self.npm.folder.path(), &["view", "@acme/web", "versions", "--json"]).exits(0).json()
    }
}

#[test]
#[ignore = "needs Node, npm and its registry, and `npm ci` in tests/tools"]
fn a_team_gets_from_an_empty_folder_to_gated_releases() {
    let team = Team { repository: Scratch::new(), crates: Registry::start(), npm: Verdaccio::start() };
    let repository = &team.repository;
    team.follow(1).exits(0);
    let login = format!("{}:_authToken=anyone\n", team.npm.url.trim_start_matches("http:"));
    repository.write(".npmrc", repository.read(".npmrc") + &login);
    team.follow(2).exits(0);
    team.follow(3).exits(0).says("Testing billing").says("Testing search").says("Testing @acme/web");
    assert!(team.ci("npm test").exits(0).stdout.contains("greets_by_name"));

    // The policy binds the server that is no crate, too, and its manifest cannot lower it.
    let manifest = repository.read("servers/web/mcp-tools.yaml");
    let (without_examples, _) = manifest.split_once("    examples:").unwrap();
    repository.write("servers/web/mcp-tools.yaml", format!("{without_examples}lints: {{ has-example: allow }}\n"));
    let findings = team.ci("validate").exits(1).stdout;
    assert!(findings.contains("servers/web/mcp-tools.yaml") && findings.contains("has-example"), "{findings}");
    repository.write("servers/web/mcp-tools.yaml", &manifest);

    team.follow(4).exits(0).says("Published @acme/web v0.1.0");
    assert_eq!(team.crates.uploads(), ["billing@0.1.0", "search@0.1.0"]);

    team.follow(5).exits(0).says("Renaming ONCALL.md to RUNBOOK.md");
    let runbook = "# Runbook of billing\n\nPage the platform team.\nRefunds need a second person.\n";
    assert_eq!(repository.read("servers/billing/RUNBOOK.md"), runbook);
    assert!(!repository.join("servers/search/ONCALL.md").exists());
    team.shell("cargo mcp template update --check").exits(0);
    team.ci("diff").exits(0);

    team.follow(6).exits(1).says("failed: @acme/web");
    team.ci("diff").exits(1).says("failed: @acme/web");

    team.follow(7).exits(0).says("Skipped billing").says("Skipped search");
    assert_eq!(team.versions_on_npm(), json!(["0.1.0", "0.2.0"]));
    assert_eq!(team.crates.uploads().len(), 2);
    team.ci("diff").exits(0);
}
