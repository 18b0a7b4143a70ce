//! Following changes, and holding up under odd folders.
#![cfg(test)]

mod common;

use std::fs;
use std::sync::Arc;

use common::{World, summary};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use skill_discovery::*;

#[test]
fn only_what_changed_is_replaced() {
    let world = World::new();
    let [_, b] = ["a", "b"]
        .map(|name| world.write(&format!("project/.agents/skills/{name}/SKILL.md"), "One."));
    let mut discovery = Discovery::new(world.config());
    let before = discovery.scan().catalog.clone();
    discovery.reload();
    assert!(discovery.scan().catalog.ptr_eq(&before));
    // The same size, and likely the same tick of the clock.
    fs::write(&b, "Two.").unwrap();
    discovery.refresh(&[b]);
    assert_eq!(summary(discovery.scan()), ["a: One.", "b: Two."]);
    assert!(Arc::ptr_eq(&before.skills()[0], &discovery.scan().catalog.skills()[0]));
}

#[test]
fn a_file_past_a_limit_costs_only_itself() {
    let world = World::new();
    let described =
        |bytes: usize| format!("---\nlicense: {}\ndescription: 語\n---\n", "語".repeat(bytes / 3));
    world.write("project/.agents/skills/long-head/SKILL.md", &described(60_000));
    world.write("project/.agents/skills/too-long-head/SKILL.md", &described(70_000));
    world.write(
        "project/.agents/skills/large/SKILL.md",
        &format!("Large.\n\n{}", "語".repeat(1_390_000)),
    );
    world.write("project/.agents/skills/too-large/SKILL.md", &"x".repeat((4 << 20) + 1));
    let scan = discover(world.config());
    assert_eq!(
        summary(&scan),
        ["large: Large.", "long-head: 語", "limit-exceeded", "limit-exceeded"]
    );
    assert!(scan.diagnostics().all(|diagnostic| diagnostic.code.as_str() != "invalid-encoding"));
}

#[test]
fn a_crowded_folder_costs_only_itself() {
    let world = World::new();
    (0..6).for_each(|n| drop(world.write(&format!("project/.agents/skills/junk/{n}"), "")));
    world.write("project/.agents/skills/good/a/SKILL.md", "A.");
    for (entries, expected) in
        [(9, &["a: A."][..]), (8, &["a: A.", "limit-exceeded"]), (5, &["a: A.", "limit-exceeded"])]
    {
        let mut config = world.config();
        config.limits.entries = entries;
        assert_eq!(summary(&discover(config)), expected, "{entries}");
    }
}

#[test]
fn files_that_vanish_during_a_scan_leave_the_rest() {
    use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

    let world = World::new();
    world.write("project/.agents/skills/stays/SKILL.md", "Stays.");
    let (scans_that_saw_some, is_over) = (AtomicUsize::new(0), AtomicBool::new(false));
    std::thread::scope(|scope| {
        // It goes on until enough scans have met the folder half written or half removed.
        let scanning = scope.spawn(|| {
            while !is_over.load(Ordering::Relaxed) {
                let found = summary(&discover(world.config()));
                assert_eq!(found[0], "stays: Stays.");
                if (2..=60).contains(&found.len()) {
                    scans_that_saw_some.fetch_add(1, Ordering::Relaxed);
                }
            }
        });
        while scans_that_saw_some.load(Ordering::Relaxed) < 10 && !scanning.is_finished() {
            for n in 0..60 {
                world.write(&format!("project/.agents/skills/group/s{n}/SKILL.md"), "Goes.");
            }
            fs::remove_dir_all(world.path("project/.agents/skills/group")).unwrap();
        }
        is_over.store(true, Ordering::Relaxed);
    });
    assert_eq!(summary(&discover(world.config())), ["stays: Stays."]);
}

#[test]
#[cfg(target_os = "linux")]
fn odd_names_and_unreadable_files_leave_the_rest() {
    use std::os::unix::ffi::OsStrExt;
    let world = World::new();
    let folder =
        world.path("project/.agents/skills").join(std::ffi::OsStr::from_bytes(b"caf\xe9-bar"));
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("SKILL.md"), "Latin.").unwrap();
    world.write("project/.agents/skills/🎉/SKILL.md", "No name.");
    // Nobody can open a path this long, not even root, to whom permissions are no bar.
    let mut config = world.config();
    config.settings.extra_paths.push(world.path(&"x".repeat(300)));
    let scan = discover(config);
    assert_eq!(summary(&scan), ["caf-bar: Latin.", "invalid-name", "unreadable"]);
    assert!(serde_json::to_string(scan.catalog.skills()).unwrap().contains("caf\u{fffd}-bar"));
}

#[cfg(feature = "watch")]
mod watching {
    use super::*;

    /// Applies each burst of changes until the scan is as expected.
    #[track_caller]
    fn follow(watcher: &mut Watcher, discovery: &mut Discovery, expected: &[&str]) {
        let (handle, (done, finished)) = (watcher.handle(), std::sync::mpsc::channel::<()>());
        std::thread::spawn(move || {
            match finished.recv_timeout(std::time::Duration::from_secs(30)) {
                Ok(()) => std::mem::forget(handle),
                Err(_) => drop(handle),
            }
        });
        loop {
            watcher.plan(discovery);
            let changes =
                watcher.wait().unwrap_or_else(|| panic!("still {:?}", summary(discovery.scan())));
            changes.apply(discovery);
            if summary(discovery.scan()) == expected {
                return done.send(()).unwrap();
            }
        }
    }

    #[test]
    fn the_watcher_follows_roots_skills_and_trust() {
        let world = World::new();
        let mut config = world.config();
        config.trust = Trust::Stored;
        let (store, project) = (config.trust_store().unwrap(), Project::locate(&config));
        let (mut discovery, mut watcher) = (Discovery::new(config), Watcher::new());
        let mut expect = |expected: &[&str]| follow(&mut watcher, &mut discovery, expected);
        expect(&[]);
        let file = world.write("home/.claude/skills/group/a/SKILL.md", "One.");
        expect(&["a: One."]);
        fs::write(&file, "Two.").unwrap();
        expect(&["a: Two."]);
        fs::rename(file.parent().unwrap(), world.path("home/.claude/skills/b")).unwrap();
        expect(&["b: Two."]);
        fs::remove_dir_all(world.path("home/.claude")).unwrap();
        world.write("home/.claude/skills/b/SKILL.md", "Anew.");
        expect(&["b: Anew."]);
        world.write("home/.claude/skills/b/SKILL.md", "Again.");
        world.write("project/.agents/skills/c/SKILL.md", "Own.");
        expect(&["b: Again.", "withheld"]);
        store.trust(&project).unwrap();
        expect(&["c: Own.", "b: Again."]);
    }

    #[test]
    #[cfg(unix)]
    fn a_change_behind_a_link_is_seen_and_a_skills_own_tree_takes_no_watch() {
        let world = World::new();
        let (folder, file) =
            (world.write("store/a/SKILL.md", "One."), world.write("store/notes/b.md", "One."));
        (0..40).for_each(|n| drop(world.write(&format!("store/a/references/{n}/x"), "")));
        fs::create_dir_all(world.path("home/.agents/skills/b")).unwrap();
        std::os::unix::fs::symlink(world.path("store/a"), world.path("home/.agents/skills/a"))
            .unwrap();
        std::os::unix::fs::symlink(&file, world.path("home/.agents/skills/b/SKILL.md")).unwrap();
        let mut config = world.config();
        config.limits.watches = 20;
        let (mut discovery, mut watcher) = (Discovery::new(config), Watcher::new());
        follow(&mut watcher, &mut discovery, &["a: One.", "b: One."]);
        fs::write(folder, "Two.").unwrap();
        follow(&mut watcher, &mut discovery, &["a: Two.", "b: One."]);
        fs::write(file, "Two.").unwrap();
        follow(&mut watcher, &mut discovery, &["a: Two.", "b: Two."]);
    }

    #[test]
    fn past_the_limit_on_watches_it_says_so_and_polls() {
        let world = World::new();
        let file = world.write("home/.agents/skills/a/SKILL.md", "One.");
        let mut config = world.config();
        config.limits.watches = 1;
        let (mut discovery, mut watcher) = (Discovery::new(config), Watcher::new());
        follow(&mut watcher, &mut discovery, &["a: One.", "watch-degraded"]);
        fs::write(file, "Two.").unwrap();
        follow(&mut watcher, &mut discovery, &["a: Two.", "watch-degraded"]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn refreshing_what_changed_equals_scanning_afresh(
        steps in prop::collection::vec(("(home|project)/\\.agents/(skills|commands)(/[ab]){0,3}", "/(SKILL|skill|a)\\.md", 0..4_u8), 1..12),
    ) {
        let world = World::new();
        let mut discovery = Discovery::new(world.config());
        for (step, (folder, file, action)) in steps.iter().enumerate() {
            let (folder, file) = (world.path(folder), format!("{folder}{file}"));
            let changed = match action {
                0 => fs::remove_dir_all(&folder).map(|()| folder).ok(),
                1 => fs::remove_file(world.path(&file)).map(|()| world.path(&file)).ok(),
                _ => Some(world.write(&file, &format!("Step {step}."))),
            };
            discovery.refresh(changed.as_slice());
            prop_assert_eq!(summary(discovery.scan()), summary(&discover(world.config())));
        }
    }
}
