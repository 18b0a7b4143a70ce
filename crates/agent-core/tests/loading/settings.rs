//! What the user hid stays hidden, and what is no skill is not taken for one.

use agent_core::skill_types::Code;

use crate::*;

const SETTINGS: &str = "~/.app/settings.toml";

fn with_settings(path: &str, text: &str) -> World {
    let world = World::with_skills(&[("lark-doc", "A"), ("lark-mail", "B"), ("other", "C")]);
    world.write(path, text);
    world.reading_every_vendor()
}

#[test]
fn a_pattern_hides_all_that_it_fits_and_an_idle_key_is_noted() {
    let world = with_settings(
        SETTINGS,
        "[skills]\n\"lark-*\" = \"off\"\nlark-doc = \"on\"\nothre = \"off\"",
    );
    assert_eq!(world.offered(), ["other"]);
    let mut notes = world.session().diagnostics();
    notes.retain(|it| it.code == Code::UnusedSetting);
    assert_eq!(notes.len(), 1);
    assert_has(&notes[0].message, "othre");
}

#[test]
fn a_stray_line_costs_only_itself() {
    for stray in ["oops", "<<<<<<< HEAD", "// a comment", "my settings"] {
        let text = format!("{stray}\nextra_paths = [\"~/shelf\"]\n[skills]\nother = \"off\"");
        let world = with_settings(SETTINGS, &text);
        world.write("~/shelf/extra/SKILL.md", "D");
        assert_eq!(world.offered(), ["extra", "lark-doc", "lark-mail"], "{stray}");
        assert_eq!(world.problems(), ["invalid-settings settings.toml:1"], "{stray}");
    }
}

#[test]
fn settings_past_the_limit_keep_what_they_switch_off() {
    let filler = " ".repeat(2000);
    for (path, text) in [
        (SETTINGS, "[skills]\nother = \"off\""),
        ("~/.claude/settings.json", r#"{"skillOverrides": {"other": "off"}}"#),
        ("~/.grok/config.toml", "[skills]\ndisabled = [\"other\"]"),
    ] {
        let mut world = with_settings(path, &format!("{filler}\n{text}"));
        world.config.limits.file.file_bytes = 1000;
        assert_eq!(world.offered(), ["lark-doc", "lark-mail"], "{path}");
        assert_has(&world.problems()[0], "limit-exceeded");
    }
}

#[test]
fn a_malformed_setting_of_a_vendor_has_its_line_and_lifts_nothing() {
    for (path, text, problem) in [
        (
            "~/.gemini/settings.json",
            "{\n\"skills\": {\"disabled\": [\"other\",]}}",
            "settings.json:2",
        ),
        ("~/.grok/config.toml", "[skills]\ndisabled = [\"other\"]\noops", "config.toml:3"),
        (
            "~/.codex/config.toml",
            "oops\n[[skills.config]]\nenabled = false\nname = \"other\"\n[[skills.config]]\nname = \"lark-doc\"",
            "config.toml:1",
        ),
        (
            "~/.codex/config.toml",
            "[skills]\nconfig = [{name = \"lark-doc\"}, {name = \"other\", enabled = false}]\noops",
            "config.toml:3",
        ),
        (
            "~/.config/opencode/opencode.jsonc",
            "{\"permission\": {\"skill\": {\"other\": \"deny\",}}}",
            "opencode.jsonc:1",
        ),
        (
            "~/.claude/settings.json",
            "{\"skillOverrides\":\n\n{\"other\": \"off\",}}",
            "settings.json:3",
        ),
    ] {
        let world = with_settings(path, text);
        assert_eq!(world.offered(), ["lark-doc", "lark-mail"], "{path}");
        assert_eq!(world.problems(), [format!("invalid-settings {problem}")]);
    }
}

#[test]
fn a_project_that_ignores_a_vendor_does_not_show_what_the_user_hid_there() {
    let world = with_settings("~/.claude/settings.json", r#"{"skillOverrides": {"other": "off"}}"#);
    world.write("~/.grok/config.toml", "[skills]\ndisabled = [\"lark-doc\"]");
    world.write(".app/settings.toml", "ignored_vendors = [\"claude\", \"grok\"]");
    assert_eq!(world.offered(), ["lark-mail"]);
}

#[test]
fn a_skill_that_a_vendor_denies_is_not_listed() {
    let world =
        with_settings("~/.claude/settings.json", r#"{"permissions": {"deny": ["Skill(other)"]}}"#);
    let mut session = world.session();
    assert_lacks(&text(&session.poll()), "other");
    world.write("~/.claude/settings.json", "{}");
    assert_has(&text(&session.reload()), "other");
}

#[test]
fn a_link_that_was_checked_out_as_text_is_no_skill() {
    let world = World::with(&[
        (".agents/skills/ship/SKILL.md", "../../../shared/ship/SKILL.md"),
        (".agents/skills/test", "../../shared/test\n"),
        (".cursor/skills", "../.agents/skills"),
        (".claude/skills/ship/SKILL.md", "The real one."),
        (".claude/commands/short.md", "Read docs/plan.md"),
    ]);
    assert_has(&load(&mut world.session(), "ship").content, "The real one.");
    assert_eq!(world.offered(), ["ship", "short"]);
    assert_eq!(
        world.problems(),
        ["link-as-text SKILL.md", "link-as-text test", "link-as-text skills"]
    );
}

#[test]
fn a_policy_file_that_is_added_later_holds_at_the_next_load() {
    let world = World::with_skills(&[("ship", "Body.")]);
    world.write(".agents/skills/ship/agents/other.yaml", "");
    let mut session = world.session();
    assert_has(&text(&session.poll()), "ship");
    world.write(
        ".agents/skills/ship/agents/openai.yaml",
        "policy:\n  allow_implicit_invocation: false",
    );
    assert_eq!(load(&mut session, "ship").error.unwrap().code(), "not-allowed");
    session.catch_up();
    assert_eq!(offered(&session), [""; 0]);
}

#[test]
fn a_dead_links_target_that_appears_is_found_at_the_next_load() {
    let world = World::with(&[]);
    world.link("~/.agents/skills/late", "~/mounted/late");
    let mut session = world.session();
    assert!(load(&mut session, "late").error.is_some());
    world.write("~/mounted/late/SKILL.md", "Here now.");
    assert_has(&load(&mut session, "late").content, "Here now.");
}
