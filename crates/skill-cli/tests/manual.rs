//! Runs the examples of the manual that are not Rust: commands, effects, settings and frontmatter.
#![cfg(test)]

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use serde_json::Value;

/// The fenced blocks in this language, on the pages whose names start with `page`.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let mut blocks = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs")).unwrap() {
        let entry = entry.unwrap();
        if entry.file_name().to_string_lossy().starts_with(page) {
            let text = fs::read_to_string(entry.path()).unwrap();
            let fences = skill_support::fence::fences(&text).filter(|fence| fence.info == language);
            blocks.extend(fences.map(|fence| text[fence.content].to_owned()));
        }
    }
    assert!(!blocks.is_empty(), "no {language} block in {page}");
    blocks
}

/// A trusted project with the skills that the examples name.
struct World(tempfile::TempDir);

impl World {
    fn new() -> Self {
        let world = Self(tempfile::tempdir().unwrap());
        world.skill("ship", "description: Cuts a release for a new version");
        world.skill("deploy", "description: Deploys to a server\nallowed-tools: Bash(echo *)");
        world.skill("proto", "description: Protobuf style\npaths: '*.proto'");
        world.write("project/.agents/skills/ship/evals/evals.json", &blocks("checking", "json")[0]);
        world.run(&["trust"], "");
        world
    }

    fn skill(&self, name: &str, frontmatter: &str) {
        let text = format!("---\n{}\n---\nSteps.", frontmatter.trim_end());
        self.write(&format!("project/.agents/skills/{name}/SKILL.md"), &text);
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn start(&self, arguments: &[&str], input: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_skillgate"));
        command.args(arguments).current_dir(self.0.path().join("project"));
        command.env_clear().env("HOME", self.0.path().join("home"));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        child.wait_with_output().unwrap()
    }

    #[track_caller]
    fn run(&self, arguments: &[&str], input: &str) -> String {
        let output = self.start(arguments, input);
        assert!(output.status.success(), "{arguments:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }
}

#[test]
fn every_command_line_succeeds() {
    let blocks = blocks("", "sh");
    let lines = blocks.iter().flat_map(|block| block.lines());
    // Servers run until they are stopped, and have tests of their own.
    let commands = lines
        .filter_map(|line| line.strip_prefix("skillgate "))
        .filter(|line| !line.starts_with("mcp --http"));
    let commands = Vec::from_iter(commands);
    assert!(commands.len() >= 12, "{commands:?}");
    for line in commands {
        let world = World::new();
        let line = line.split(" #").next().unwrap().replace("PATH", ".agents");
        if line.starts_with("undo") {
            world.skill("damaged", "description: Use when: red");
            world.run(&["check", "--fix"], "");
        }
        let words = agent_core::skill_expand::split_arguments(&line);
        world.run(&Vec::from_iter(words.iter().map(String::as_str)), "");
    }
}

#[test]
fn the_effects_of_a_review_have_the_shape_that_is_shown() {
    for line in blocks("improving", "json")[0].lines() {
        let effect: agent_core::Effect = serde_json::from_str(line).unwrap();
        assert_eq!(
            serde_json::to_value(effect).unwrap(),
            serde_json::from_str::<Value>(line).unwrap()
        );
    }
}

#[test]
fn the_entry_for_an_mcp_client_starts_a_server() {
    let entry: Value = serde_json::from_str(&blocks("mcp", "json")[0]).unwrap();
    let arguments = entry["mcpServers"]["skills"]["args"].as_array().unwrap();
    let arguments = Vec::from_iter(arguments.iter().filter_map(Value::as_str));
    let greeting = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}"#;
    assert!(World::new().run(&arguments, &format!("{greeting}\n")).contains("- ship: Cuts"));
}

#[test]
fn all_settings_are_read_without_a_mistake() {
    for settings in blocks("", "toml").into_iter().chain(["model = 1".into()]) {
        let world = World::new();
        world.write("home/.skillgate/settings.toml", &settings);
        let report = world.run(&["list", "--json", "--no-mcp"], "");
        assert_eq!(report.contains("invalid-settings"), settings == "model = 1", "{report}");
    }
}

#[test]
fn all_frontmatter_is_read_without_a_mistake() {
    for fields in blocks("writing-skills", "yaml") {
        let world = World::new();
        world.skill("sample", &format!("description: Formats the code\n{fields}"));
        world.run(&["check", ".agents/skills/sample"], "");
    }
}
