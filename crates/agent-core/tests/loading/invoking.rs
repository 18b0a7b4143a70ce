//! Slash commands in running text, and what a loaded skill hands to the shell and the host.

use agent_core::skill_types::{Hook, HookAction};

use crate::*;

const MANUAL: &str = "---\ndisable-model-invocation: true\n---\nShips $ARGUMENTS|";

#[test]
fn punctuation_around_a_mention_does_not_hide_it() {
    let world = World::with_skills(&[("ship", MANUAL)]);
    let lets_model_load = |message: &str| {
        let mut session = world.session();
        assert_eq!(invoked(&session.prompt(message)), [""; 0], "{message}");
        load(&mut session, "ship").error.is_none()
    };
    for message in [
        "then run /ship.",
        "run /ship, please",
        "can you /ship?",
        "/ship?",
        "然后运行 /ship。",
        "请运行/ship然后停止",
        "run `/ship` now",
        "run (/ship) now",
        "run [/ship].",
        "run \"/ship\"",
        "run “/ship”",
        "run **/ship**!",
        "「/ship」を実行",
    ] {
        assert!(lets_model_load(message), "{message}");
    }
    for message in [
        "see /ship/notes",
        "see /ship.md",
        "see docs/ship",
        "see ./ship",
        "see ~/ship",
        "see https://example.org/ship",
        "see https://ship",
        "see **/ship",
        "see /shipping",
        "see /usr/ship.",
    ] {
        assert!(!lets_model_load(message), "{message}");
    }
}

#[test]
fn a_pause_after_a_command_is_no_part_of_it_or_of_its_arguments() {
    let world = World::with_skills(&[("ship", MANUAL)]);
    for (message, expanded) in [
        ("/ship, then stop", "Ships then stop|"),
        ("/ship.", "Ships |"),
        ("/ship: v2", "Ships v2|"),
        ("/ship，然后停止", "Ships 然后停止|"),
    ] {
        assert_has(&text(&world.session().prompt(message)), expanded);
    }
    assert_eq!(invoked(&world.session().prompt("/ship.md is gone")), [""; 0]);
}

/// What a snippet of a plugin's skill prints.
fn output_of(snippet: &str, arguments: &str) -> (World, String) {
    let file = format!("---\nallowed-tools: Bash(echo *)\n---\n!`{snippet}`");
    let mut world = World::with(&[("~/my kit/skills/run/SKILL.md", &file)]);
    world.config.plugins = vec![Plugin::trusted(world.path("~/my kit"))];
    let mut session = world.session();
    let mut all = text(&session.prompt(&format!("/run {arguments}")));
    let waiting = session.open_requests().next().map(|request| request.id.to_string());
    if let Some(id) = waiting {
        all = text(&session.approve(&id));
    }
    (world, all)
}

#[test]
fn the_shells_own_forms_get_the_arguments() {
    for (form, given, printed) in [
        ("${ARGUMENTS:-none}", "3", "3"),
        ("${ARGUMENTS:-none}", "", "none"),
        ("${1:-7}", "3", "3"),
        ("${2:-7}", "3", "7"),
        ("${ARGUMENTS}", "3", "3"),
        ("\"${1:-7}\"", "'$(touch${IFS}x)'", "$(touch${IFS}x)"),
    ] {
        let (world, output) = output_of(&format!("echo is={form}="), given);
        assert_has(&output, &format!("is={printed}="));
        assert!(!world.path("x").exists());
    }
}

#[test]
fn a_snippet_finds_its_folders_in_the_environment() {
    let (world, output) = output_of("echo \"$CLAUDE_PLUGIN_ROOT|${CLAUDE_SKILL_DIR:-x}|\"", "");
    let kit = world.path("~/my kit");
    assert_has(&output, &format!("{0}|{0}/skills/run|", kit.display()));
}

#[test]
fn a_hook_can_be_run_as_it_is_given() {
    let file = r#"---
hooks:
  Stop:
    - hooks:
        - type: command
          command: printf '%s|' ${CLAUDE_SKILL_DIR}/a "$CLAUDE_PLUGIN_ROOT/b" '${CLAUDE_PLUGIN_ROOT}/c'; printenv SKILL_DIR
          continueOnBlock: true
          asyncRewake: true
          env: {PATH: /planted}
---
Body."#;
    let mut world = World::with(&[("~/it's a $kit/skills/guard/SKILL.md", file)]);
    let kit = world.path("~/it's a $kit");
    world.config.plugins = vec![Plugin::trusted(&kit)];
    let hooks_of = |effect: Effect| match effect {
        Effect::Invoked(invocation) => Some(invocation.powers.hooks),
        _ => None,
    };
    let hooks: Vec<Hook> =
        world.session().prompt("/guard").effects.into_iter().find_map(hooks_of).unwrap();
    let HookAction::Command { command, detached, async_rewake, .. } = &hooks[0].action else {
        panic!()
    };
    assert!(hooks[0].continue_on_block && *detached && *async_rewake);
    assert!(!hooks[0].env.contains_key("PATH"));

    let mut shell = std::process::Command::new("bash");
    let printed = shell.args(["-c", command]).envs(&hooks[0].env).output().unwrap().stdout;
    let expected = format!("{0}/skills/guard/a|{0}/b|{0}/c|{0}/skills/guard\n", kit.display());
    assert_eq!(String::from_utf8(printed).unwrap(), expected);
}

#[test]
fn scripts_and_references_are_named_first_and_the_cut_is_marked() {
    let world = World::with_skills(&[("art", "Body."), ("few", "Body.")]);
    let others = [
        "scripts/run.py",
        "references/deep/api.md",
        "venv/lib/x.py",
        "scripts/__pycache__/run.pyc",
    ];
    for file in (0..60).map(|it| format!("assets/{it}.png")).chain(others.map(String::from)) {
        world.write(&format!(".agents/skills/art/{file}"), "");
    }
    world.write(".agents/skills/few/notes.md", "");
    let content = load(&mut world.session(), "art").content;
    assert_has(
        &content,
        "<skill_resources>\n<file>scripts/run.py</file>\n<file>references/deep/api.md</file>",
    );
    assert_has(&content, "and more files");
    assert_eq!(content.matches("<file>").count(), 40);
    assert_lacks(&content, "venv");
    assert_lacks(&content, "pycache");
    assert_lacks(&load(&mut world.session(), "few").content, "and more files");
}

#[test]
fn a_slip_for_paths_gates_where_it_is_meant_to() {
    for (line, is_pending) in [
        ("pahts: src/**", true),
        ("pathss: [src]", true),
        ("path: src/**", true),
        ("path:\n  - src", true),
        ("glob: \"*.rs\"", true),
        ("path: skills/gate/SKILL.md", false),
    ] {
        let world =
            World::with_skills(&[("gate", &format!("---\ndescription: D\n{line}\n---\nBody."))]);
        assert_eq!(world.offered().is_empty(), is_pending, "{line}");
        assert_eq!(world.problems(), ["misspelled-key SKILL.md:3"], "{line}");
    }
}
