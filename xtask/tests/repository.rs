//! Makes `cargo test` run the scenarios, and holds the manual to the product.
#![cfg(test)]

use std::process::Command;

fn xtask(task: &str) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_xtask")).args(task.split(' ')).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{printed}\n{}", String::from_utf8_lossy(&output.stderr));
    printed
}

#[test]
fn every_scenario_plays_as_written() {
    assert!(xtask("scenario").ends_with(" 0 failed\n"));
}

#[test]
fn the_packages_types_are_those_of_the_schema() {
    xtask("schema --check");
}

/// The fenced blocks of a page that are in this language.
fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fences = skill_support::fence::fences(page).filter(|fence| fence.info == language);
    let blocks: Vec<_> = fences.map(|fence| &page[fence.content]).collect();
    assert!(!blocks.is_empty(), "no {language} block");
    blocks
}

#[test]
fn the_readme_quotes_the_demo_and_the_example_agent() {
    let readme = include_str!("../../README.md");
    assert!(xtask("demo").contains(blocks(readme, "text")[0]));
    assert!(
        include_str!("../../crates/agent-loop/src/main.rs")
            .contains(blocks(readme, "rust,ignore")[0])
    );
}

#[test]
fn every_diagnostic_code_is_in_the_manual() {
    for code in skill_types::Code::ALL {
        let row = format!("| `{code}` | {} | {} |", code.severity(), code.meaning());
        assert!(include_str!("../../docs/diagnostics.md").contains(&row), "{row}");
    }
}

#[test]
fn the_manuals_skill_and_settings_load_without_a_diagnostic() {
    let home = tempfile::tempdir().unwrap();
    let folder = home.path().join(".app/skills/release");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(
        folder.join("SKILL.md"),
        blocks(include_str!("../../docs/writing-skills.md"), "markdown")[0],
    )
    .unwrap();
    std::fs::write(
        home.path().join(".app/settings.toml"),
        blocks(include_str!("../../docs/discovery.md"), "toml")[0],
    )
    .unwrap();
    std::fs::create_dir(folder.with_file_name("lark-mail")).unwrap();
    std::fs::write(folder.join("../lark-mail/SKILL.md"), "---\ndescription: D\n---").unwrap();
    let mut config = agent_core::Config::new("app", home.path());
    (config.home, config.read_settings_files) = (Some(home.path().into()), true);
    let library = agent_core::Library::open_blocking(config, Default::default());
    assert_eq!(library.diagnostics(), []);
    assert!(!library.scan().catalog.get("lark-mail").unwrap().user_may_use());
    assert_eq!(
        library.scan().catalog.get("release").unwrap().visibility,
        skill_types::Visibility::Pinned
    );
    let loaded =
        library.blocking_session().invoke("release", "2.1", agent_core::Invoker::User).content;
    assert!(loaded.contains("Tag version 2.1") && !loaded.contains("not run"), "{loaded}");
}
