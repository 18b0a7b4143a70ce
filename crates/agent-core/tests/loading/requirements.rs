//! A skill that needs another system, or a program that is absent, is kept from the model.

use std::os::unix::fs::PermissionsExt;

use crate::*;

fn needing(keys: &str) -> World {
    let mut world =
        World::with_skills(&[("tool", &format!("---\ndescription: D\n{keys}\n---\nBody."))]);
    world.config.program_dirs = vec![world.path("~/bin")];
    world.options.system.os = Some(OperatingSystem::Linux);
    install(&world, "there");
    world.write("~/bin/not-a-program", "");
    world
}

fn install(world: &World, program: &str) {
    world.write(&format!("~/bin/{program}"), "");
    let path = world.path(&format!("~/bin/{program}"));
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn each_form_of_a_requirement_hides_the_skill_with_its_reason() {
    for (keys, reason) in [
        ("platforms: [macos]", "works only on macOS"),
        ("platforms: Darwin, win32", "works only on macOS or Windows"),
        ("metadata: {\"openclaw\": {\"os\": [\"darwin\"]}}", "works only on macOS"),
        ("metadata:\n  clawdbot:\n    requires:\n      bins: [there, absent]", "`absent`"),
        ("requires:\n  bins: [not-a-program]", "`not-a-program`"),
        ("requires:\n  anyBins: [one, two]", "`one` or `two`"),
    ] {
        let world = needing(keys);
        let mut session = world.session();
        assert_eq!(session.listing(), None, "{keys}");
        assert_has(&session.statuses()[0].reason(), reason);
        assert_has(&load(&mut session, "tool").error.unwrap().to_string(), reason);
        assert!(session.search("tool", 5).is_empty());
    }
}

#[test]
fn a_requirement_that_holds_or_is_none_hides_nothing() {
    for keys in [
        "platforms: [linux, macos]",
        "platforms: [claude-code, cursor]",
        "requires:\n  bins: [there]\n  anyBins: [absent, there]",
        "requires: [some-other-skill]",
        "metadata: {openclaw: {always: true, requires: {bins: [absent]}}}",
    ] {
        assert_eq!(needing(keys).offered(), ["tool"], "{keys}");
    }
}

#[test]
fn the_user_can_still_run_it() {
    assert_eq!(invoked(&needing("platforms: [macos]").session().prompt("/tool")), ["tool"]);
}

#[test]
fn a_program_that_is_installed_later_brings_the_skill_at_a_reload() {
    let world = needing("requires: {bins: [late]}");
    let mut session = world.session();
    assert_eq!(text(&session.poll()), "");
    install(&world, "late");
    assert_has(&text(&session.reload()), "tool");
    assert_eq!(text(&session.reload()), "");
}

#[test]
fn a_model_that_works_elsewhere_is_judged_only_by_what_its_host_says() {
    let mut world = needing("platforms: [windows]\nrequires: {bins: [remote]}");
    world.options.system = System::default();
    let library = world.session().library().clone();
    let is_offered = |os: Option<OperatingSystem>, programs: Option<&[&str]>| {
        let (mut options, mut system) = (SessionOptions::default(), System::default());
        (system.os, system.programs) =
            (os, programs.map(|all| all.iter().map(ToString::to_string).collect()));
        (options.paths, options.system) = (Some(PathMap::default()), Some(system));
        !offered(&library.blocking_session_with(options).unwrap()).is_empty()
    };
    assert!(is_offered(None, None));
    assert!(is_offered(Some(OperatingSystem::Windows), Some(&["remote"])));
    assert!(!is_offered(Some(OperatingSystem::Linux), None));
    assert!(!is_offered(None, Some(&["there"])));
}
