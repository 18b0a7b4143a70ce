//! Gates and budgets, with no file in sight.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn opens(paths: &[&str], cwd: &str, touch: Touch) -> bool {
    let catalog = Catalog::from_iter([skill("a", SkillScope::Repo, "", paths)]);
    let mut tracker = Tracker::new(catalog, Workspace::new("/p", cwd));
    !tracker.activate_for_paths(&[touch]).is_empty()
}

#[test]
fn patterns_are_tried_from_the_root_and_from_the_working_directory() {
    for (pattern, path, expected) in [
        ("src/**", "/p/src/a.rs", true),
        ("src/**", "../src/a.rs", true),
        ("src/**", "src/a.rs", true),
        ("./src/*.{ts,tsx}", "/p/src/a.tsx", true),
        ("/a.rs", "deep/a.rs", false),
        ("*.rs", "/elsewhere/a.rs", false),
        ("*.rs", "../../a.rs", false),
        ("[a.rs", "[a.rs", false),
    ] {
        assert_eq!(opens(&[pattern], "/p/sub", Touch::file(path)), expected, "{pattern} {path}");
    }
    assert!(
        opens(&["docs/"], "/p", Touch::folder("docs"))
            && !opens(&["docs/"], "/p", Touch::file("docs"))
    );
}

#[test]
fn paths_go_first_then_descriptions_shorten_evenly_and_then_they_go() {
    let description = "日本語の説明。".repeat(30);
    let details = |count| {
        let update =
            tracker(many(count, SkillScope::User, &description)).next_announcement().unwrap();
        assert!(update.reminder.unwrap().len() <= 16_000);
        let mut details: Vec<Detail> = update.report.listed.into_values().collect();
        details.dedup();
        details
    };
    assert_eq!(details(20), [Detail::Full]);
    assert_eq!(details(24), [Detail::Shortened { kept: 630, of: 630, has_path: false }]);
    assert!(matches!(details(63)[..], [Detail::Shortened { kept: 220.., has_path: false, .. }]));
    assert!(matches!(details(150)[..], [Detail::Shortened { has_path: false, .. }]));
    assert_eq!(details(1000), [Detail::NameOnly]);
    assert_eq!(details(2000), []);
}

#[test]
fn pinned_and_project_skills_lose_detail_last() {
    let description = "d".repeat(300);
    let mut skills = [
        many(10, SkillScope::Repo, &description),
        many(300, SkillScope::User, &description),
        many(2000, SkillScope::Plugin, &description),
    ]
    .concat();
    skills[2000].visibility = Visibility::Pinned;
    let pinned = skills[2000].name.clone();
    let mut tracker = tracker(skills);
    let mut reader = ModelAccess::default();
    reader.has_search_tool = true;
    tracker.set_model_access(reader);
    let SkillUpdateEffects { reminder, report, .. } = tracker.next_announcement().unwrap();
    let whole = Detail::Shortened { kept: 300, of: 300, has_path: false };
    assert_eq!([report.listed[&pinned], report.listed["repo-0009"]], [whole; 2]);
    assert_eq!(report.listed["user-0000"], Detail::NameOnly);
    assert_eq!(report.omitted, [(SkillScope::Plugin, 1999)].into());
    assert!(
        reminder.unwrap().contains("1999 more skills are available but not listed here.\nDescribe")
    );

    let relevant = ["user-0001", "repo-0001"].map(|name| Arc::clone(tracker.get(name).unwrap()));
    assert!(tracker.wants_suggestions());
    assert_eq!(
        Vec::from_iter(tracker.suggest(&relevant).unwrap().report.listed.into_keys()),
        ["user-0001"]
    );
    assert_eq!(tracker.suggest(&relevant), None);
}

#[test]
fn a_resumed_session_waits_for_a_source_before_calling_its_skills_gone() {
    let skills =
        || [skill("a", SkillScope::User, "", &[]), skill("ops:b", SkillScope::Plugin, "", &[])];
    let mut first = tracker(skills());
    first.next_announcement();
    let local = PreparedCatalog::from(Catalog::from_iter(skills().into_iter().take(1)));
    let mut resumed = Tracker::new(
        local.clone().awaiting([("ops".parse().unwrap(), Authority::Untrusted)]),
        Workspace::at("/p"),
    );
    resumed.restore(first.save());
    assert_eq!(resumed.next_announcement(), None);
    let mut answered = resumed.clone();
    answered.set_catalogs(Catalog::from_iter(skills()));
    assert_eq!(answered.next_announcement(), None);
    resumed.set_catalogs(local);
    assert_eq!(resumed.next_announcement().unwrap().removed, ["ops:b"]);
}

#[test]
fn a_resumed_session_finds_a_few_changes_among_thousands_that_were_never_named() {
    let skills = many(3000, SkillScope::User, "Old");
    let mut first = tracker(skills.clone());
    assert_eq!(first.next_announcement().unwrap().report.listed.len(), 0);
    assert_eq!(resumed(&first, Catalog::from_iter(skills.clone())).next_announcement(), None);

    // Each edit is two differences, and each size tries other skills.
    for edits in 1..=12 {
        let mut changed = skills.clone();
        (0..edits).for_each(|n| changed[n * 97 + edits].description = "New".into());
        changed.remove(2500 + edits);
        changed.push(skill("added", SkillScope::User, "", &[]));
        let catalog = Catalog::from_iter(changed);
        let mut unbroken = first.clone();
        unbroken.set_catalogs(catalog.clone());
        let expected = unbroken.next_announcement().unwrap();
        assert_eq!((expected.report.listed.len(), expected.removed.len()), (edits + 1, 0));
        let mut resumed = resumed(&first, catalog);
        assert_eq!(resumed.next_announcement(), Some(expected));
        assert_eq!(resumed.save(), unbroken.save());
    }

    let mut flooded = resumed(&first, Catalog::from_iter(many(3500, SkillScope::User, "Old")));
    let reminder = flooded.next_announcement().unwrap().reminder.unwrap();
    assert!(reminder.contains("3500 skills are available but not listed here."), "{reminder}");
    assert_eq!(flooded.next_announcement(), None);
}

#[test]
fn an_unlisted_skill_is_reported_gone_only_if_the_model_has_met_it() {
    let skills = many(3000, SkillScope::User, "");
    let mut first = tracker(skills.clone());
    first.next_announcement();
    first.note_discovered(&skills[0]);
    let rest = Catalog::from_iter(skills.into_iter().skip(2));
    assert_eq!(resumed(&first, rest.clone()).next_announcement().unwrap().removed, ["user-0000"]);
    first.set_catalogs(rest);
    assert_eq!(first.next_announcement().unwrap().removed, ["user-0000"]);
    assert_eq!(first.next_announcement(), None);
}

#[test]
fn a_large_source_that_answers_after_the_resuming_is_no_news() {
    let all = Catalog::from_iter(many(3000, SkillScope::User, ""));
    let mut first = Tracker::new(all.clone(), Workspace::at("/p"));
    first.next_announcement();
    let awaiting = PreparedCatalog::default().awaiting([("db".parse().unwrap(), Authority::Host)]);
    let mut early = resumed(&first, awaiting.clone());
    assert_eq!(early.next_announcement(), None);
    let mut again = resumed(&early, awaiting);
    again.set_catalogs(all);
    assert_eq!(again.next_announcement(), None);
}

fn pattern() -> impl Strategy<Value = String> {
    let part = prop::sample::select(vec![
        "*",
        "**",
        "ab",
        "src",
        "*.rs",
        "a?",
        "[ab]b",
        "{ab,src}",
        "*.{rs,md}",
        "{a*,x/ab}",
        "{,a}b",
        "x.rs",
        "\\ab",
    ]);
    ("!?/?", prop::collection::vec(part, 1..4), "/?")
        .prop_map(|(start, parts, end)| format!("{start}{}{end}", parts.join("/")))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_gate_agrees_with_gitignore(
        lists in prop::collection::vec(prop::collection::vec(pattern(), 1..4), 1..5),
        paths in prop::collection::vec(("((ab|src|x|b)/){0,3}(ab|src|x\\.rs|y\\.md|b)", any::<bool>()), 12),
    ) {
        let skills = lists.iter().enumerate().map(|(n, list)| {
            skill(&format!("s{n}"), SkillScope::Repo, "", &list.iter().map(|p| &**p).collect::<Vec<_>>())
        });
        let fresh = tracker(skills);
        for (n, list) in lists.iter().enumerate() {
            let mut oracle = ignore::gitignore::GitignoreBuilder::new("/p");
            for line in list {
                oracle.add_line(None, line).unwrap();
            }
            let oracle = oracle.build().unwrap();
            for (path, is_folder) in &paths {
                let mut tracker = fresh.clone();
                tracker.activate_for_paths(&[Touch::new(path, *is_folder)]);
                // The oracle also tries the empty path above the first folder, which git does not.
                let mut levels = std::path::Path::new(path).ancestors().filter(|p| !p.as_os_str().is_empty());
                let verdict = levels.find_map(|p| Some(oracle.matched(p, *is_folder || p != path.as_str())).filter(|m| !m.is_none()));
                let expected = verdict.is_some_and(|m| m.is_ignore());
                prop_assert_eq!(!tracker.is_pending(&format!("s{n}")), expected, "{:?} on {}", list, path);
            }
        }
    }

    #[test]
    fn no_listing_exceeds_its_budget(
        sizes in prop::collection::vec((0..400_usize, 0..6_usize, any::<bool>()), 1..60),
        tokens in 0..1500_usize,
        by_words: bool,
    ) {
        let scopes = [SkillScope::Local, SkillScope::Repo, SkillScope::User, SkillScope::Server, SkillScope::Bundled, SkillScope::Plugin];
        let skills = sizes.iter().enumerate().map(|(n, &(size, scope, pinned))| {
            let mut skill = skill(&format!("s{n}"), scopes[scope], &"é <skill> ".repeat(size / 10), &[]);
            skill.visibility = if pinned && n % 3 == 0 { Visibility::Pinned } else { Visibility::On };
            skill
        });
        let count = move |text: &str| if by_words { text.split_whitespace().count() } else { text.len().div_ceil(4) };
        let mut tracker = tracker(skills);
        tracker.set_budget(if by_words { Budget::tokens(tokens).counted_by(count) } else { Budget::tokens(tokens) });
        let SkillUpdateEffects { reminder, report, .. } = tracker.next_announcement().unwrap();
        prop_assert!(reminder.is_some() || tokens < 30);
        prop_assert!(count(&reminder.unwrap_or_default()) <= tokens);
        prop_assert_eq!(report.listed.len() + report.omitted.values().sum::<usize>(), sizes.len());
    }
}
