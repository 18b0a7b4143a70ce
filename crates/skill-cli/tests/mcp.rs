//! The command on both ends of MCP.

#![cfg(test)]
// Elsewhere the home folder does not come from the environment.
#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

const SKILLGATE: &str = env!("CARGO_BIN_EXE_skillgate");
const SETTINGS: &str = "home/.skillgate/settings.toml";

struct World(TempDir);

impl World {
    /// The user has a skill, and `~/team` is a project with another.
    fn new() -> Self {
        let world = Self(TempDir::new().unwrap());
        world.write("home/.agents/skills/mine/SKILL.md", "Mine");
        world.write("home/team/.agents/skills/deploy/SKILL.md", "Ships $ARGUMENTS");
        world.write("project/README.md", "");
        world
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(SKILLGATE);
        command.args(args).current_dir(self.0.path().join("project"));
        command.env("HOME", self.0.path().join("home")).env_remove("CLAUDE_CONFIG_DIR");
        command.env_remove("XDG_CACHE_HOME");
        command
    }

    /// The names that `list` gives, and all else that it says.
    fn list(&self, args: &[&str]) -> (Vec<String>, String) {
        let output = self.command(&["list", "--json"]).args(args).output().unwrap();
        assert!(output.status.success());
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        let skills = report["skills"].as_array().unwrap().iter();
        let mut names: Vec<_> = skills.map(|it| it["name"].as_str().unwrap().to_owned()).collect();
        names.sort();
        (names, format!("{}{}", report["diagnostics"], String::from_utf8_lossy(&output.stderr)))
    }
}

/// The server reads these same settings, and so would start itself again if it could.
fn team() -> String {
    format!("[mcp_servers.team]\ncommand = '{SKILLGATE}'\nargs = ['-C', 'team', '--trust', 'mcp']")
}

#[test]
fn a_server_that_is_this_command_does_not_recurse() {
    let world = World::new();
    world.write(SETTINGS, &team());
    assert_eq!(world.list(&["--mcp-wait", "120"]).0, ["mine", "team:deploy", "team:mine"]);
    assert_eq!(world.list(&["--no-mcp"]).0, ["mine"]);
    let shown = world.command(&["--mcp-wait", "120", "show", "deploy", "v2"]).output().unwrap();
    assert!(String::from_utf8_lossy(&shown.stdout).contains("no special authority.\n\nShips v2"));
}

#[test]
fn a_project_cannot_name_a_server() {
    let world = World::new();
    world.write("project/.skillgate/settings.toml", &team());
    let (names, said) = world.list(&["--trust"]);
    assert_eq!(names, ["mine"]);
    assert!(said.contains("invalid-settings") && !said.contains("source-failed"), "{said}");
}

#[test]
fn dead_and_silent_servers_are_named() {
    let world = World::new();
    world.write(SETTINGS, "[mcp_servers.dead]\ncommand = 'sh'\nargs = ['-c', 'echo no key >&2']");
    let (names, said) = world.list(&["--mcp-wait", "120"]);
    assert_eq!(names, ["mine"]);
    assert!(said.contains("the source `dead`") && said.contains("it last said: no key"), "{said}");

    world.write(SETTINGS, "[mcp_servers.slow]\ncommand = 'sleep'\nargs = ['600']");
    let (names, said) = world.list(&["--mcp-wait", "0"]);
    assert_eq!(names, ["mine"]);
    assert!(said.contains("the MCP server `slow` did not answer"), "{said}");
}

#[test]
fn a_session_follows_the_settings() {
    let world = World::new();
    let mut command = world.command(&["session", "--no-watch"]);
    let mut session = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answers = BufReader::new(session.stdout.take().unwrap()).lines();
    let mut ask = |op: &str| {
        writeln!(session.stdin.as_ref().unwrap(), "{}", json!({"op": op})).unwrap();
        answers.next().unwrap().unwrap()
    };
    assert!(!ask("start").contains("team:"));
    for (settings, news) in [(&*team(), "- team:deploy: Ships"), ("", "no longer available: team:")]
    {
        world.write(SETTINGS, settings);
        let mut is_told = ask("reload").contains(news);
        for _ in 0..6000 {
            if !is_told {
                std::thread::sleep(std::time::Duration::from_millis(20));
                is_told = ask("mode").contains(news);
            }
        }
        assert!(is_told, "{news}");
    }
    assert!(session.wait().unwrap().success());
}

#[test]
fn the_server_answers_what_was_asked_before_its_input_ended() {
    let world = World::new();
    assert!(world.command(&["mcp"]).stdin(Stdio::null()).status().unwrap().success());
    let client = json!({"name": "test", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let call = json!({"name": "skill", "arguments": {"name": "mine"}});
    let mut command = world.command(&["mcp"]);
    let server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    for request in [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!("no request"),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}),
    ] {
        writeln!(server.stdin.as_ref().unwrap(), "{request}").unwrap();
    }
    let output = server.wait_with_output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success());
    assert!(text.contains("- mine: Mine") && text.contains("<skill_content"), "{text}");
}
