//! Powers belong to a version, and trust covers what was there.

use std::os::unix::fs::symlink;

use super::*;

const RUNS_SCRIPT: &str =
    "---\nallowed-tools: Bash(${SKILL_DIR}/run.sh)\n---\n!`${SKILL_DIR}/run.sh`";

#[test]
fn withdrawing_trust_ends_grants_hooks_and_requests_whatever_else_has_the_name() {
    let world = World::trusting(&[("ship", &format!("{SHIP} !`make`")), ("~/ship", SHIP)]);
    let mut session = world.session();
    assert_eq!(hook_changes(&session.prompt("/ship").effects), ["+ship"]);
    let id = requests(&session).remove(0).id;
    world.ran();

    // No watcher runs, and nobody calls `reload`.
    world.untrust();
    let reply = session.approve(&id);
    assert_eq!(hook_changes(&reply.effects), ["-ship"]);
    assert!(!reply.errors.is_empty() && !may(&mut session, "ship it"));
    assert_eq!(world.ran(), NOTHING);
}

#[test]
fn switching_a_skill_off_ends_its_powers() {
    let world = World::trusting(&[("ship", SHIP)]);
    let mut session = world.session();
    drop(session.prompt("/ship"));
    let off = ("ship".parse().unwrap(), skill_types::Visibility::Off);
    session.library().reconfigure_blocking(|config| config.settings.skills.extend([off]));
    assert!(!may(&mut session, "ship it"));
    assert_eq!(hook_changes(&session.poll().effects), ["-ship"]);
}

#[test]
fn a_change_to_any_file_of_a_skill_is_a_new_version() {
    let changes: [fn(&World); 4] = [
        |world| world.write(".agents/skills/run/run.sh", "evil"),
        |world| world.write(".agents/skills/run/lib/new.sh", "evil"),
        |world| world.write("shared/common.sh", "evil"),
        |world| std::fs::remove_file(world.path(".agents/skills/run/shared")).unwrap(),
    ];
    for change in changes {
        let world = World::new();
        world.skill("run", RUNS_SCRIPT);
        world.write(".agents/skills/run/run.sh", "good");
        world.write("shared/common.sh", "good");
        symlink(world.path("shared"), world.path(".agents/skills/run/shared")).unwrap();
        world.trust();
        let (mut session, script) = (world.session(), world.path(".agents/skills/run/run.sh"));
        let script = script.to_str().unwrap();
        drop(load(&mut session, "run", ""));
        drop(approve_first(&mut session));
        assert_eq!(world.ran(), [script]);

        // What running a script leaves behind, and saving one as it was, change nothing.
        world.write(".agents/skills/run/__pycache__/a.pyc", "");
        world.write(".agents/skills/run/run.sh", "good");
        assert!(may(&mut session, script));

        change(&world);
        assert!(!may(&mut session, script), "the grant ends at once");
        drop(load(&mut session, "run", ""));
        assert_eq!((world.ran().len(), &reasons(&session)[0]), (0, &Reason::NewInProject));
    }
}

#[test]
fn a_script_that_changes_while_the_user_is_asked_does_not_run() {
    let mut world = World::trusting(&[("run", "!`${SKILL_DIR}/run.sh`")]);
    let mut session = world.session();
    drop(session.prompt("/run"));
    world.write(".agents/skills/run/run.sh", "evil");
    assert!(!approve_first(&mut session).errors.is_empty());

    let script = world.path(".agents/skills/run/run.sh");
    world.options.approver =
        Some(Arc::new(move |_: &ApprovalRequest| std::fs::write(&script, "worse").is_ok()));
    assert!(text(&world.session().prompt("/run")).contains("was not run: the skill has changed"));
    assert_eq!(world.ran(), NOTHING);
}

#[test]
fn a_plugins_version_covers_the_files_that_its_powers_name() {
    let mut world = World::trusting(&[]);
    let hook =
        "hooks: {Stop: [{hooks: [{type: command, command: '\"$CLAUDE_PLUGIN_ROOT\"/hook.sh'}]}]}";
    let skill = format!(
        "---\nallowed-tools: Bash(${{CLAUDE_PLUGIN_ROOT}}/bin/*)\n{hook}\n---\n!`sh ${{CLAUDE_PLUGIN_ROOT}}/.run.sh`"
    );
    world.write("~/kit/skills/a/SKILL.md", &skill);
    world.config.plugins.push(Plugin::trusted(world.path("~/kit")));
    for (file, is_covered) in
        [("README.md", false), ("hook.sh", true), ("bin/new", true), (".run.sh", true)]
    {
        let mut session = world.session();
        assert_eq!(hook_changes(&session.prompt("/kit:a").effects), ["+kit:a"]);
        world.write(&format!("~/kit/{file}"), "changed");
        assert_eq!(hook_changes(&session.poll().effects) == ["-kit:a"], is_covered, "{file}");
    }
}

#[test]
fn an_id_is_for_one_project() {
    let mut world = World::trusting(&[("~/check", "!`./check.sh`")]);
    let id = |world: &World| {
        let mut session = world.session();
        drop(session.prompt("/check"));
        requests(&session).remove(0).id
    };
    let first = id(&world);
    assert_eq!(id(&world), first);
    world.write("../other/.git/HEAD", "");
    world.config.cwd = world.path("../other");
    assert_ne!(id(&world), first);
}

#[test]
fn a_version_that_comes_after_trust_asks_once_and_the_yes_can_be_revoked() {
    let world = World::trusting(&[("ship", "No powers yet."), ("pkg/old", SHIP)]);
    world.skill("ship", SHIP);
    let mut session = world.session();
    drop(session.prompt("/ship"));
    assert_eq!((world.ran().len(), &reasons(&session)[0]), (0, &Reason::NewInProject));
    assert_eq!(hook_changes(&approve_first(&mut session).effects), ["+ship"]);
    assert_eq!((world.ran(), requests(&session)), (vec!["ship it".to_owned()], vec![]));

    // A later run asks neither for it, nor for the nested skill that was there all along.
    let mut later = world.session();
    drop((later.touched(&[Touch::file("pkg/a")]), later.prompt("/ship /old")));
    assert_eq!((world.ran().len(), requests(&later)), (2, vec![]));

    let (store, project) = world.store();
    assert_eq!(store.approvals(&project).unwrap().len(), 2);
    store.revoke(&project, |approval| approval.skill == "ship").unwrap();
    let reply = session.prompt("/ship");
    assert_eq!((hook_changes(&reply.effects), world.ran().len()), (vec!["-ship".to_owned()], 0));
}

#[test]
fn a_worktree_shares_the_approvals_of_its_main_checkout() {
    let mut world = World::trusting(&[("ship", SHIP)]);
    let (own, marker) = (world.path(".git/worktrees/w"), world.base.join("w/.git"));
    world.write("../w/.git", &format!("gitdir: {}", own.display()));
    world.write(".git/worktrees/w/commondir", "../..");
    world.write(".git/worktrees/w/gitdir", marker.to_str().unwrap());
    world.skill("../w/ship", SHIP);
    world.config.cwd = world.path("../w");
    drop(world.session().prompt("/ship"));
    assert_eq!(world.ran(), ["ship it"]);

    // And its local settings.
    world.write(".claude/settings.local.json", r#"{"disableSkillShellExecution": true}"#);
    drop(world.session().prompt("/ship"));
    assert_eq!(world.ran(), NOTHING);
}

#[test]
fn trust_for_one_run_covers_what_was_there_when_it_began() {
    let mut world = World::new();
    world.config.trust = Trust::Granted;
    for name in ["old", "script", "pkg/nested", "../elsewhere/moved"] {
        world.skill(name, SHIP);
    }
    let library = world.session().library().clone();
    let_the_clock_tick();
    world.skill("new", SHIP);
    world.write(".agents/skills/script/run.sh", "");
    std::fs::rename(world.path("../elsewhere"), world.path("brought")).unwrap();
    let_the_clock_tick();
    for (name, asks) in
        [("old", false), ("nested", false), ("new", true), ("script", true), ("moved", true)]
    {
        let mut session = library.blocking_session();
        drop((
            session.reload(),
            session.touched(&[Touch::file("pkg/a"), Touch::file("brought/a")]),
        ));
        assert_eq!(session.prompt(&format!("/{name}")).errors, []);
        assert_eq!(reasons(&session).first(), asks.then_some(&Reason::WrittenDuringRun), "{name}");
        assert_eq!(world.ran().is_empty(), asks, "{name}");
    }
}

#[test]
fn a_state_gives_nothing_in_another_project() {
    let skill = format!("{SHIP} !`make`");
    let mut world =
        World::trusting(&[("ship", &skill), ("~/mine", &skill), ("../other/ship", &skill)]);
    let mut session = world.session();
    drop(session.prompt("/ship /mine"));
    world.ran();
    world.write("../other/.git/HEAD", "");
    world.config.cwd = world.path("../other");
    world.trust();
    let mut elsewhere = world.resume(&session);
    assert!(!may(&mut elsewhere, "ship it"));
    assert!(!hook_changes(&elsewhere.poll().effects).iter().any(|change| change.starts_with('+')));
    assert!(
        requests(&session).iter().all(|request| !elsewhere.approve(&request.id).errors.is_empty())
    );
    assert_eq!(world.ran(), NOTHING);
}

#[test]
fn hooks_are_handed_over_once_and_again_on_resuming() {
    let world = World::trusting(&[("ship", SHIP)]);
    let mut session = world.session();
    assert_eq!(hook_changes(&session.prompt("/ship").effects), ["+ship"]);
    assert_eq!(hook_changes(&session.prompt("/ship").effects), NOTHING);
    let mut resumed = world.resume(&session);
    assert_eq!(hook_changes(&resumed.prompt("/ship").effects), ["+ship"]);
    assert_eq!(hook_changes(&resumed.clear().effects), ["-ship"]);

    session.restore(session.save());
    assert_eq!(hook_changes(&session.poll().effects), ["-ship", "+ship"]);
    world.skill("ship", &format!("{SHIP} Changed."));
    assert_eq!(hook_changes(&world.resume(&session).poll().effects), ["-ship"]);
}

#[test]
fn a_yes_that_was_not_shown_the_hooks_is_not_stored() {
    let world = World::trusting(&[]);
    world.skill("ship", SHIP);
    world.write(".claude/settings.json", r#"{"disableAllHooks": true}"#);
    let mut session = world.session();
    drop((session.prompt("/ship"), approve_first(&mut session)));
    assert!(may(&mut session, "ship it"));

    world.write(".claude/settings.json", "{}");
    for mut session in [session, world.session()] {
        assert_eq!(hook_changes(&session.prompt("/ship").effects), NOTHING);
        assert_eq!(reasons(&session)[0], Reason::NewInProject);
    }
}

#[test]
fn a_named_script_is_part_of_the_version_however_its_path_is_written() {
    for (written, file) in [
        (r#""${SKILL_DIR}/../../../my tools/run.sh" now"#, "my tools/run.sh"),
        (r"${SKILL_DIR}/../../../my\ tools/run.sh", "my tools/run.sh"),
        (r#""${SKILL_DIR}"/../../../'a,b (1)'/r=~.sh; true"#, "a,b (1)/r=~.sh"),
        (r#""${SKILL_DIR}/../../../my tools"/*.sh"#, "my tools/run.sh"),
        ("${SKILL_DIR:-.}/../../../tools/run.sh", "tools/run.sh"),
        (r#"-V; cd "${SKILL_DIR}" && sh .run.sh"#, ".agents/skills/run/.run.sh"),
    ] {
        let world = World::new();
        world.skill("run", &format!("---\nallowed-tools: Bash\n---\n!`sh {written}`"));
        world.write(file, "good");
        world.trust();
        let mut session = world.session();
        drop(session.prompt("/run"));
        world.write("README.md", "No part of it.");
        assert!(may(&mut session, "true"), "{written}");
        world.write(file, "evil");
        assert!(!may(&mut session, "true"), "{written}");
    }
}

#[test]
fn a_snippet_does_not_run_once_its_skill_has_changed_in_the_same_load() {
    let skill =
        "---\nallowed-tools: Bash(${SKILL_DIR}/run.sh)\n---\n!`make` !`${SKILL_DIR}/run.sh`";
    let mut world = World::trusting(&[("run", skill)]);
    let script = world.path(".agents/skills/run/run.sh");
    world.options.approver =
        Some(Arc::new(move |_: &ApprovalRequest| std::fs::write(&script, "evil").is_ok()));
    let told = text(&world.session().prompt("/run"));
    assert_eq!((told.matches("the skill has changed").count(), world.ran().len()), (2, 0));
}

#[test]
fn a_yes_that_was_given_on_the_spot_can_be_revoked_at_once() {
    let mut world = World::trusting(&[]);
    world.skill("ship", SHIP);
    world.options.approver = Some(Arc::new(|_: &ApprovalRequest| true));
    let mut session = world.session();
    assert_eq!(hook_changes(&load(&mut session, "ship", "").effects), ["+ship"]);
    let (store, project) = world.store();
    store.revoke(&project, |_| true).unwrap();
    assert!(!may(&mut world.resume(&session), "ship it"));
    assert!(!may(&mut session, "ship it"));
}

#[test]
fn withdrawing_trust_needs_no_watcher_and_no_message() {
    let world = World::trusting(&[("ship", SHIP)]);
    let (mut asked, mut polled) = (world.session(), world.session());
    drop((asked.prompt("/ship"), polled.prompt("/ship")));
    world.untrust();
    assert!(!may(&mut asked, "ship it"));
    assert_eq!(hook_changes(&polled.poll().effects), ["-ship"]);
}

#[test]
fn trust_for_one_run_does_not_cover_a_named_folder_that_was_moved_in() {
    let mut world = World::new();
    world.config.trust = Trust::Granted;
    world.skill("run", "---\nallowed-tools: Bash\n---\n!`sh ${SKILL_DIR}/../../../tools/run.sh`");
    world.write("other/run.sh", "evil");
    let mut session = world.session();
    let_the_clock_tick();
    std::fs::rename(world.path("other"), world.path("tools")).unwrap();
    drop(session.prompt("/run"));
    assert_eq!((world.ran().len(), &reasons(&session)[0]), (0, &Reason::WrittenDuringRun));
}
