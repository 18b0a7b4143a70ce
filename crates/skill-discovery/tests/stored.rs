//! What discovery writes: trust decisions and bundled skills.
#![cfg(test)]

mod common;

use common::{World, summary};
use skill_discovery::*;

fn pdf(text: &'static str) -> BundledSkill {
    BundledSkill::new("pdf", text.as_bytes())
}

fn start(world: &World, skills: Vec<BundledSkill>) -> Vec<String> {
    let mut config = world.config();
    config.bundled =
        Bundled::Install(Bundle { skills, earlier_digests: vec![pdf("Old.").digest()] });
    summary(&discover(config))
}

#[test]
fn an_untouched_old_copy_goes_and_any_other_stays_whole() {
    for (text, added, expected) in [
        ("Old.", None, "pdf: New."),
        ("Edited.", None, "pdf: Edited."),
        ("Old.", Some("notes/mine.txt"), "pdf: Old."),
    ] {
        let world = World::new();
        let copy = world.write("home/.app/skills/pdf/SKILL.md", text);
        added.inspect(|file| drop(world.write(&format!("home/.app/skills/pdf/{file}"), "")));
        let foreign = world.write("home/.claude/skills/other/pdf/SKILL.md", "Old.");
        let mut config = world.config();
        config.vendors.clear();
        config.bundled = Bundled::Install(Bundle {
            skills: vec![pdf("New.")],
            earlier_digests: vec![pdf("Old.").digest()],
        });
        assert_eq!(summary(&discover(config)), [expected]);
        assert_eq!(copy.exists(), expected != "pdf: New.");
        assert!(foreign.exists());
    }
}

#[test]
fn an_upgrade_replaces_and_retires_only_what_is_ours() {
    let world = World::new();
    let with_script = pdf("One.").with_file("bin/run", &b"#!/bin/sh"[..]);
    let others = ["kept", "retired"].map(|name| BundledSkill::new(name, &b"Other."[..]));
    start(&world, [with_script].into_iter().chain(others).collect());
    world.write("home/.app/bundled/skills/kept/SKILL.md", "Edited.");
    assert_eq!(start(&world, vec![pdf("Two.")]), ["kept: Edited.", "pdf: Two."]);
    assert!(!world.path("home/.app/bundled/skills/pdf/bin").exists());

    // While the replacement cannot be installed, the old copy stays too.
    world.write("home/.app/bundled/skills/pdf/SKILL.md", "Mine.");
    world.write("home/.app/skills/pdf/SKILL.md", "Old.");
    assert_eq!(
        start(&world, vec![pdf("Three.")]),
        ["pdf: Old.", "kept: Edited.", "storage-failed"]
    );
}

#[test]
fn switching_bundled_skills_off_deletes_nothing() {
    let world = World::new();
    start(&world, vec![pdf("New.")]);
    let mut config = world.config();
    config.bundled = Bundled::Off;
    assert_eq!(summary(&discover(config)), [""; 0]);
    assert_eq!(start(&world, Vec::new()), ["pdf: New."]);
}

#[test]
#[cfg(unix)]
fn nothing_is_cleaned_or_installed_through_a_link_to_another_agent() {
    for (link, target, copy) in [
        ("home/.app/skills", "home/.claude/skills", "home/.claude/skills"),
        ("home/.app/skills/pdf", "home/elsewhere/pdf", "home/elsewhere"),
        ("home/.app", "home/.claude", "home/.claude/skills"),
        ("home/.claude/skills", "home/.app/skills", "home/.app/skills"),
    ] {
        let world = World::new();
        let copy = world.write(&format!("{copy}/pdf/SKILL.md"), "Old.");
        std::fs::create_dir_all(world.path(link).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(world.path(target), world.path(link)).unwrap();
        assert_eq!(start(&world, vec![pdf("New.")])[0], "pdf: Old.", "{link}");
        assert!(copy.exists() && !world.path("home/.claude/bundled").exists());
    }
}

#[test]
fn a_home_that_is_missing_or_cannot_be_written_costs_only_the_bundled_skills() {
    let world = World::new();
    world.write("project/.agents/skills/a/SKILL.md", "A.");
    for home in [None, Some(world.path("home/.profile"))] {
        let mut config = world.config();
        config.home = home;
        config.bundled =
            Bundled::Install(Bundle { skills: vec![pdf("New.")], ..Bundle::default() });
        assert!(
            config
                .trust_store()
                .is_none_or(|store| store.trust(&Project::locate(&config)).is_err())
        );
        assert_eq!(summary(&discover(config)), ["a: A.", "storage-failed"]);
    }
    assert_eq!(
        start(&world, vec![pdf("New.").with_file("../out", &b""[..])]),
        ["a: A.", "storage-failed"]
    );
}

#[test]
fn the_bundled_manifest_of_version_1_opens() {
    let world = World::new();
    world.write("home/.app/bundled/manifest.json", include_str!("formats/bundled-v1.json"));
    world.write("home/.app/bundled/skills/pdf/SKILL.md", "One.");
    assert_eq!(start(&world, vec![pdf("Two.")]), ["pdf: Two."]);
}

#[test]
fn the_trust_store_of_version_1_opens_and_an_unknown_one_is_left_alone() {
    let world = World::new();
    let (store, project) =
        (world.config().trust_store().unwrap(), Project::locate(&world.config()));
    let stored = include_str!("formats/trust-v1.json")
        .replace("\"PROJECT\"", &serde_json::to_string(&project.root).unwrap());
    let file = world.write("home/.app/trust.json", &stored);
    assert_eq!(store.is_trusted(&project), Ok(true));
    store.untrust(&project).unwrap();
    assert_eq!(store.is_trusted(&project), Ok(false));
    assert!(
        std::fs::read_to_string(&file).unwrap().contains("255"),
        "the other decisions are kept"
    );

    let newer = stored.replace("\"version\": 1", "\"version\": 3");
    world.write("home/.app/trust.json", &newer);
    assert!(store.trust(&project).unwrap_err().message.contains("version 3"));
    assert_eq!(std::fs::read_to_string(&file).unwrap(), newer);
}

#[test]
fn the_trust_store_of_version_2_opens_and_its_digests_still_hold() {
    let world = World::new();
    let hooks = "hooks: {Stop: [{hooks: [{type: command, command: make}]}]}";
    let skill = format!("---\nallowed-tools: Bash(ship *)\n{hooks}\n---\n!`ship it`");
    world.write("project/.agents/skills/ship/SKILL.md", &skill);
    let (store, project) =
        (world.config().trust_store().unwrap(), Project::locate(&world.config()));
    let stored = include_str!("formats/trust-v2.json")
        .replace("\"PROJECT\"", &serde_json::to_string(&project.root).unwrap());
    world.write("home/.app/trust.json", &stored);
    assert_eq!(
        store.approvals(&project).unwrap()[0].digest,
        store.review(&project)[0].approval.digest
    );
}

#[test]
fn decisions_made_at_once_are_all_kept() {
    let world = World::new();
    let store = world.config().trust_store().unwrap();
    let projects = Vec::from_iter(
        (0..16).map(|n| Project::locate(&Config::new("app", world.path(&format!("p{n}"))))),
    );
    std::thread::scope(|scope| {
        for project in &projects {
            scope.spawn(|| store.trust(project).unwrap());
        }
    });
    assert!(projects.iter().all(|project| store.is_trusted(project).unwrap()));
}
