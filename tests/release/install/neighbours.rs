//! What else is in a client's file, or is being written to it, survives `install` and `uninstall`.

use super::{CODEX, CURSOR, Home, ONLY_A_PROMPT};
use crate::support::run;
use std::process::Command;

fn home_with_package() -> Home {
    Home::with(&[("notes/mcp-tools.yaml", ONLY_A_PROMPT)])
}

fn run_at_once(commands: impl Iterator<Item = Command>) {
    std::thread::scope(|scope| {
        for mut command in commands {
            scope.spawn(move || run(&mut command).exits(0));
        }
    });
}

#[test]
fn commands_that_run_at_once_lose_no_entry() {
    let home = home_with_package();
    // Separate data folders leave only the lock of the client's file between them.
    let command = |words: &[&str], name: &str| {
        let mut command = home.command(&[words, &[name, "--client", "cursor,codex"]].concat());
        command.env("CARGO_MCP_DATA_DIR", home.join(name));
        command
    };
    let install = |name| command(&["install", "notes", "--name"], name);
    run_at_once(["a", "b", "c"].map(install).into_iter());
    run_at_once(["d", "e"].map(install).into_iter().chain(["a", "b"].map(|name| command(&["uninstall"], name))));
    for (file, key) in [(CURSOR, "mcpServers"), (CODEX, "mcp_servers")] {
        let mut names: Vec<_> = home.parsed(file)[key].as_object().unwrap().keys().cloned().collect();
        names.sort();
        assert_eq!(names, ["c", "d", "e"]);
    }
}

#[test]
fn a_server_stays_until_the_last_of_its_simultaneous_users_goes() {
    let (home, clients) = (home_with_package(), ["cursor", "codex", "zed", "opencode"]);
    run_at_once(clients.iter().map(|client| home.command(&["install", "notes", "--client", client])));
    assert_eq!(std::fs::read_to_string(home.server("notes/used-by.txt")).unwrap().lines().count(), clients.len());
    run_at_once(clients.iter().map(|client| home.command(&["uninstall", "notes", "--client", client])));
    assert!(!home.server("notes").exists());
}

#[test]
fn uninstall_takes_the_entry_and_no_comment_around_it() {
    let json = |members: &str| format!("{{\"mcpServers\": {{{members}}}}}");
    let in_json = [
        ("\n  \"a\": {}, /* a */ \"kit\": {}\n", "\n  \"a\": {} /* a */ \n"),
        ("\n  \"kit\": {}, \"a\": {} // a\n", "\n   \"a\": {} // a\n"),
        ("\n  \"a\": {}, \"kit\": {}, // both\n", "\n  \"a\": {},  // both\n"),
        ("\n  \"a\": {}, // a\n  // \"b\": {},\n  \"kit\": {\n  }\n", "\n  \"a\": {} // a\n  // \"b\": {},\n"),
        ("\n  // \"b\": {},\n  \"kit\": {}\n", "\n  // \"b\": {},\n"),
        ("\n  \"kit\": {}\n", ""),
    ];
    let in_toml = [
        (
            "[mcp_servers.a]\n# x = 1\n\n[mcp_servers.kit]\nargs = [\n 'é',\n]\n# b\n[b]\n",
            "[mcp_servers.a]\n# x = 1\n# b\n[b]\n",
        ),
        ("[mcp_servers.kit]\nx.y = 1\n[b]\n# b\n[mcp_servers.kit.env]\nA = '''\n[c]\n'''", "[b]\n# b\n"),
        ("[mcp_servers]\na = {}\n# b = {}\nkit = { x = 1 }\n", "[mcp_servers]\na = {}\n# b = {}\n"),
        ("# top\nmcp_servers.kit.x = 1\nb = 1\nmcp_servers.kit.y = 1\n", "# top\nb = 1\n"),
        ("# top\nmcp_servers = { kit = {}, a = {} } # all\n", "# top\nmcp_servers = { a = {} } # all\n"),
    ];
    let in_json = in_json.map(|(before, after)| ("cursor", CURSOR, json(before), json(after)));
    let in_toml = in_toml.map(|(before, after)| ("codex", CODEX, before.to_owned(), after.to_owned()));
    for (client, file, before, after) in in_json.into_iter().chain(in_toml) {
        for line_end in ["\n", "\r\n"] {
            let home = Home::with(&[(file, &before.replace('\n', line_end))]);
            home.uninstall("kit", client, &["--force"]).exits(0);
            assert_eq!(home.read(file), after.replace('\n', line_end));
        }
    }
}

#[test]
fn a_dangling_link_stays_and_a_comment_stays_with_its_table() {
    let (home, mine) = (home_with_package(), "[mcp_servers.mine]\ncommand = 'x'\n# args = ['--mine']\n");
    home.write(CODEX, mine);
    home.write(".cursor/rules", "");
    std::os::unix::fs::symlink("../dotfiles/cursor.json", home.join(CURSOR)).unwrap();
    run(&mut home.command(&["install", "notes", "--client", "cursor,codex"])).exits(0);
    assert!(home.read(CODEX).starts_with(mine) && home.read("dotfiles/cursor.json").contains("notes"));
    home.uninstall("notes", "cursor,codex", &[]).exits(0);
    assert!(home.join(CURSOR).is_symlink() && home.read(CODEX) == mine);
}
