//! Every skill on the disk that is not offered has its true reason.

use crate::*;

fn unloaded(world: &World, name: &str) -> Vec<&'static str> {
    world.session().why(name).unloaded.iter().map(|it| it.reason.code()).collect()
}

#[test]
fn a_skill_that_is_not_loaded_has_the_reason_that_fits_its_place() {
    let world = World::with(&[
        (".agents/skills/outer/SKILL.md", "A"),
        (".agents/skills/outer/parts/inner/SKILL.md", "B"),
        (".agents/skills/.old/dotted/SKILL.md", "C"),
        (".agents/skills/loose.md", "D"),
        (".agents/skills/shelved/SKILL.md", "E"),
        (".codex/skills/folder/SKILL.md", "---\nname: foreign\n---\nF"),
        (".gemini/commands/toml.toml", "prompt = \"G\""),
        (".cursor/skills/unwanted/SKILL.md", "H"),
        ("pkg/.agents/skills/nested/SKILL.md", "I"),
        ("tools/astray/SKILL.md", "J"),
        (
            "~/.app/settings.toml",
            "ignored_vendors = [\"cursor\"]\nignored_paths = [\".agents/skills/shelved\"]",
        ),
    ]);
    world.write(".agents/skills/real/SKILL.md", "K");
    world.link(".claude/skills/alias", ".agents/skills/real");
    world.link(".claude/skills/dead", "nowhere");
    for (name, code) in [
        ("inner", "inside-skill"),
        ("dotted", "skipped"),
        ("loose", "loose-file"),
        ("shelved", "ignored"),
        ("foreign", "vendor-not-read"),
        ("toml", "vendor-not-read"),
        ("unwanted", "vendor-not-read"),
        ("nested", "nested"),
        ("astray", "outside-roots"),
        ("alias", "loaded-as"),
        ("dead", "broken-link"),
    ] {
        assert_eq!(unloaded(&world, name), [code], "{name}");
    }
    let mut session = world.session();
    assert_has(&text(&session.touched(&[Touch::file("pkg/a.rs")])), "nested");
    assert_eq!(session.why("nested").unloaded, []);
    assert_eq!(world.session().why("outr").near, ["outer"]);
    assert_eq!(unloaded(&world, "outr"), [""; 0]);
}

#[test]
fn a_plugins_skill_has_its_plugins_reason() {
    let world = World::with(&[
        ("~/.claude/plugins/cache/kit/skills/pdf/SKILL.md", "A"),
        ("~/.claude/plugins/cache/kit/drafts/draft/SKILL.md", "B"),
    ]);
    world.install("kit", json!({}));
    assert_eq!(unloaded(&world, "draft"), ["not-in-manifest"]);

    world.install("kit", json!({"scope": "project", "projectPath": "/another/project"}));
    assert_eq!(unloaded(&world, "kit:pdf"), ["plugin-of-other-project"]);

    world.install("kit", json!({}));
    world.write("~/.claude/settings.json", r#"{"enabledPlugins": {"kit@market": false}}"#);
    assert_eq!(unloaded(&world, "pdf"), ["plugin-disabled"]);
}

#[test]
fn an_untrusted_project_is_the_reason_for_its_own_skills_alone() {
    let mut world = World::with_skills(&[("ship", "---\nname: inside\n---\nA")]);
    world.config.trust = Trust::Stored;
    assert_eq!(unloaded(&world, "ship"), ["untrusted"]);
    // Its file is not opened, so its own name is unknown.
    assert_eq!(unloaded(&world, "inside"), [""; 0]);
}

#[test]
fn each_loaded_skill_has_a_state_that_agrees_with_the_listing() {
    let mut world = World::with_skills(&[
        ("denied", "A"),
        ("listed", "B"),
        ("manual-only", "---\ndisable-model-invocation: true\n---\nC"),
        ("off", "D"),
        ("pending", "---\npaths: src/**\n---\nE"),
        ("unmet", "---\nplatforms: [windows]\n---\nF"),
    ]);
    world.write("~/.agents/skills/listed/SKILL.md", "G");
    world.write("~/.claude/settings.json", r#"{"skillOverrides": {"off": "off"}}"#);
    world.options.deny = vec!["Skill(denied)".parse().unwrap()];
    let session = world.session();
    let statuses = session.statuses();
    let (shadowed, named) = statuses.split_last().unwrap();
    assert_eq!((named.len(), shadowed.state.code()), (6, "shadowed"));
    for status in named {
        assert_eq!(status.skill.name, status.state.code());
        assert_eq!(status.listing_tokens > 0, session.is_offered(&status.skill));
    }
    assert_has(&session.why("off").status.unwrap().reason(), ".claude/settings.json");
    assert_eq!(session.why("/Listed").namesakes, std::slice::from_ref(shadowed));
}

#[test]
fn the_cost_of_a_skill_is_what_the_listing_saves_without_it() {
    let long = format!("---\ndescription: {}\n---\nA", "word ".repeat(80));
    let world = World::with_skills(&[("long", &long), ("short", "B")]);
    let (cost, with_it) =
        (world.session().statuses()[0].listing_tokens, world.session().listing_report().tokens);
    world.write("~/.app/settings.toml", "[skills]\nlong = \"off\"");
    let saved = with_it - world.session().listing_report().tokens;
    assert!(cost > 100 && cost.abs_diff(saved) <= 1, "{cost} and {saved}");
}

#[test]
fn a_narrowed_view_hears_of_no_other_skill() {
    let world = World::with_skills(&[("mine", "A"), ("secret", "B"), ("secret/deep", "C")]);
    let mut options = SessionOptions::default();
    options.only = Some(vec!["mine".parse().unwrap()]);
    let session = world.session().library().blocking_session_with(options).unwrap();
    for name in ["secret", "secrt", "deep"] {
        assert_eq!(session.why(name), Explanation::default(), "{name}");
    }
    assert_eq!(session.trial("secret", "B").unwrap_err().code(), "unknown-skill");
}

#[test]
fn a_trial_ranks_a_gated_skill_and_leaves_its_gate_closed() {
    let world = World::with_skills(&[
        ("proto", "---\ndescription: Edits protobuf schemas\npaths: \"*.proto\"\n---\nA"),
        ("sql", "---\ndescription: Migrates database schemas\n---\nB"),
    ]);
    let session = world.session();
    assert_eq!(session.trial("proto", "edit the protobuf file").unwrap().rank, Some(1));
    let trial = session.trial("proto", "migrate the database schemas").unwrap();
    assert_eq!((trial.rank, trial.ahead[0].skill.name.as_str()), (Some(2), "sql"));
    assert_eq!(offered(&session), ["sql"]);
}
