//! What the model is told after the first listing, also across compaction and resuming.

use super::*;

/// The names that the next announcement lists, and then `-name` for each that it reports gone.
fn told(tracker: &mut Tracker) -> String {
    let Some(update) = tracker.next_announcement() else { return String::new() };
    let listed = update.report.listed.keys().map(SkillName::to_string);
    Vec::from_iter(listed.chain(update.removed.iter().map(|name| format!("-{name}")))).join(" ")
}

fn gated(name: &str) -> SkillInfo {
    skill(name, SkillScope::User, "Gated", &["*.rs"])
}

fn changed(mut skill: SkillInfo, change: impl FnOnce(&mut SkillInfo)) -> SkillInfo {
    change(&mut skill);
    skill
}

fn suggests(tracker: &mut Tracker, name: &str) -> Option<String> {
    let skill = Arc::clone(tracker.get(name).unwrap());
    tracker.suggest(&[skill])?.reminder
}

/// A tracker whose listing has only counted its skills.
fn crowded(extra: impl IntoIterator<Item = SkillInfo>) -> (Tracker, Vec<SkillInfo>) {
    let mut skills = many(200, SkillScope::User, "One of many");
    skills.extend(extra);
    let mut tracker = tracker(skills.clone());
    tracker.set_budget(Budget::tokens(150));
    assert_eq!(told(&mut tracker), "");
    (tracker, skills)
}

#[test]
fn an_update_holds_what_a_listing_would_show_differently_and_nothing_else() {
    type Change = fn(&mut SkillInfo);
    let changes: [(Change, &str); 8] = [
        (|_| (), ""),
        (|skill| skill.fields.version = Some("2".into()), ""),
        (|skill| skill.description = "About  a\n".into(), ""),
        (|skill| skill.description = "Other".into(), "a"),
        (|skill| skill.fields.when_to_use = Some("Now".into()), "a"),
        (|skill| skill.visibility = Visibility::NameOnly, "a"),
        (|skill| skill.fields.disable_model_invocation = true, "-a"),
        (|skill| skill.fields.paths = vec!["*.rs".into()], "-a"),
    ];
    for (change, expected) in changes {
        let mut live = tracker([plain("a"), plain("b")]);
        assert!(!live.has_listed());
        assert_eq!(told(&mut live), "a b");
        assert!(live.has_listed());
        let newer = catalog([changed(plain("a"), change), plain("b")]);
        let mut restored = resumed(&live, newer.clone());
        live.set_catalogs(newer);
        for tracker in [&mut live, &mut restored] {
            assert_eq!([told(tracker), told(tracker)], [expected, ""]);
        }
    }
}

#[test]
fn a_skill_that_returns_is_announced_again() {
    let mut tracker = tracker([]);
    assert!(tracker.next_announcement().is_none() && !tracker.has_listed());
    for (skills, expected) in [("a b", "a b"), ("b c", "c -a"), ("a b c", "a"), ("", "-a -b -c")] {
        tracker.set_catalogs(catalog(skills.split_whitespace().map(plain)));
        assert_eq!(told(&mut tracker), expected);
    }
}

#[test]
fn a_skill_that_was_only_counted_is_news_only_if_its_entry_changes() {
    let (mut live, mut skills) = crowded([]);
    live.set_catalogs(catalog(skills.clone()));
    assert!(live.next_announcement().is_none());
    skills[7].description = "Changed".into();
    let mut restored = resumed(&live, catalog(skills.clone()));
    live.set_catalogs(catalog(skills));
    assert_eq!([told(&mut live), told(&mut restored)], ["user-0007"; 2]);
}

#[test]
fn a_gate_opens_once_and_stays_open_until_the_conversation_is_cleared() {
    let mut tracker = tracker([plain("a"), gated("g"), gated("typed")]);
    assert_eq!(told(&mut tracker), "a");
    assert!(tracker.is_pending("G") && !tracker.is_pending("a") && !tracker.is_pending("none"));
    assert!(tracker.activate(&gated("typed")));
    assert!(!tracker.activate(&gated("typed")) && !tracker.activate(&plain("a")));
    assert_eq!(tracker.activate_for_paths(&[Touch::file("a.rs"), Touch::file("b.rs")]), ["g"]);
    let mut restored = resumed(&tracker, tracker.catalogs().clone());
    assert_eq!([told(&mut tracker), told(&mut restored)], ["g typed"; 2]);

    tracker.compacted();
    assert_eq!(told(&mut tracker), "a g typed");
    tracker.clear();
    assert_eq!(told(&mut tracker), "a");
}

#[test]
fn a_gate_that_opens_among_unlisted_skills_is_announced_once_across_any_resumes() {
    let (mut tracker, skills) = crowded([gated("g")]);
    for expected in ["", "g", "", ""] {
        if expected == "g" {
            tracker.activate_for_paths(&[Touch::file("a.rs")]);
        }
        tracker = resumed(&tracker, catalog(skills.clone()));
        let update = tracker.next_announcement();
        assert_eq!(update.is_some(), expected == "g");
    }
}

#[test]
fn patterns_start_at_their_skills_owner_and_at_the_present_working_directory() {
    let mut owned = skill("owned", SkillScope::Repo, "", &["src/**"]);
    Arc::make_mut(&mut owned.origin).owner = Some("/p/api".into());
    let mut tracker = tracker([owned, skill("free", SkillScope::User, "", &["src/**"])]);
    assert_eq!(tracker.clone().activate_for_paths(&[Touch::file("api/src/a")]), ["owned"]);
    assert_eq!(tracker.activate_for_paths(&[Touch::file("web/src/a")]), [""; 0]);
    tracker.set_workspace(Workspace::new("/p", "/p/web"));
    assert_eq!(tracker.activate_for_paths(&[Touch::file("src/a")]), ["owned", "free"]);
}

#[test]
fn nothing_is_said_in_concise_mode_and_nothing_is_lost() {
    let (mut tracker, _) = crowded([gated("g")]);
    assert!(tracker.wants_suggestions());
    tracker.set_concise(true);
    tracker.activate_for_paths(&[Touch::file("a.rs")]);
    assert!(tracker.next_announcement().is_none() && !tracker.wants_suggestions());
    assert_eq!(suggests(&mut tracker, "user-0001"), None);
    tracker.set_concise(false);
    assert_eq!(told(&mut tracker), "g");
    assert!(tracker.wants_suggestions(), "the first listing is still the one that was cut");
}

#[test]
fn a_skill_that_the_model_cannot_load_is_not_offered() {
    let mut needy = plain("needy");
    needy.fields.requirements = Some(Box::default());
    let mut tracker = tracker([plain("a"), plain("denied"), needy]);
    assert_eq!(told(&mut tracker), "a denied needy");

    let mut access = ModelAccess::default();
    access.is_denied = Some(Arc::new(|skill| skill.name == "denied"));
    access.has_unmet_requirements = Some(Arc::new(|_| true));
    tracker.change_model_access(access);
    assert_eq!(told(&mut tracker), "-denied -needy");
    tracker.compacted();
    assert_eq!(told(&mut tracker), "a");
    tracker.change_model_access(ModelAccess::default());
    assert_eq!(told(&mut tracker), "denied needy");
}

#[test]
fn a_lost_listing_is_sent_again_and_a_lost_suggestion_may_be_made_again() {
    let mut skills = many(200, SkillScope::User, "One of many");
    let mut tracker = tracker(skills.clone());
    tracker.set_budget(Budget::tokens(150));
    let listing = tracker.next_announcement().unwrap().reminder.unwrap();
    skills.push(plain("new"));
    tracker.set_catalogs(catalog(skills));
    let update = tracker.next_announcement().unwrap().reminder.unwrap();
    let suggestion = suggests(&mut tracker, "user-0001").unwrap();
    tracker.note_described_in("a search's result", ["user-0002".parse().unwrap()]);

    // Whether the listing is due again, and whether each of the two skills can be suggested.
    let after = |context: &[&str]| {
        let mut tracker = resumed(&tracker, tracker.catalogs().clone());
        tracker.set_budget(Budget::tokens(150));
        tracker.check_context(|hash| context.iter().any(|text| TextHash::of(text) == hash));
        let is_due = tracker.next_announcement().is_some();
        (is_due, ["user-0001", "user-0002"].map(|name| suggests(&mut tracker, name).is_some()))
    };
    assert_eq!(
        after(&[&listing, &update, &suggestion, "a search's result"]),
        (false, [false, false])
    );
    assert_eq!(after(&[&listing, &update, &suggestion]), (false, [false, true]));
    assert_eq!(after(&[&listing, &update, "a search's result"]), (false, [true, false]));
    assert_eq!(after(&[&listing, &suggestion]), (true, [true, true]));
}

#[test]
fn a_suggested_skill_is_reported_gone_and_a_changed_one_is_described_afresh() {
    let (mut tracker, mut skills) = crowded([]);
    assert!(
        suggests(&mut tracker, "user-0000").is_some()
            && suggests(&mut tracker, "user-0001").is_some()
    );
    skills.remove(0);
    for skill in &mut skills {
        skill.description = "Changed".into();
    }
    tracker.set_catalogs(catalog(skills));
    assert_eq!(told(&mut tracker), "-user-0000");
    assert!(suggests(&mut tracker, "user-0001").unwrap().contains("Changed"));
}

#[test]
fn a_state_restored_under_a_narrower_view_names_no_skill_outside_it() {
    let mut wide = tracker(["a", "secret", "deleted"].map(plain));
    told(&mut wide);
    let view = Catalogs::from(catalog(["a", "secret"].map(plain)))
        .with_filter(Some(Arc::new(|skill| skill.name != "secret")));
    assert_eq!(
        said(&mut resumed(&wide, view)),
        "These skills are no longer available: deleted\n1 skill is no longer available."
    );
}

#[test]
fn the_hashes_in_a_saved_state_never_change_and_fit_a_javascript_number() {
    let mut tracker = tracker([plain("a")]);
    told(&mut tracker);
    let saved = serde_json::json!(tracker.save());
    let (crowded, _) = crowded([]);
    let sketch = serde_json::json!(crowded.save())["offered"].as_str().unwrap().to_owned();
    assert_eq!(
        format!("{} {} {}", saved["told"]["a"], saved["sent"]["listings"][0], &sketch[..32]),
        "8659570624132643 4130914767484816 a2f655c930bf1d203aa289384bc32f90"
    );
}

#[test]
fn only_a_skill_that_is_offered_counts_as_discovered() {
    let mut skills = many(3000, SkillScope::User, "");
    skills.push(skill("gated", SkillScope::User, "", &["*.rs"]));
    let mut tracker = tracker(skills.clone());
    tracker.next_announcement();
    tracker.note_discovered(&skills[3000]);
    tracker.note_discovered(&plain("never-there"));
    tracker.set_catalogs(catalog(skills.into_iter().take(2999)));
    assert_eq!(tracker.next_announcement(), None);
}

#[test]
fn a_resumed_session_waits_only_for_the_skills_of_a_source_that_has_yet_to_answer() {
    let remote = |name: &str| skill(name, SkillScope::Plugin, "", &[]);
    let mut first = tracker([remote("late:a"), remote("gone:b")]);
    first.next_announcement();
    let late = [("late".parse().unwrap(), Authority::Untrusted)];
    let mut resumed = resumed(&first, PreparedCatalog::default().awaiting(late));
    assert_eq!(resumed.next_announcement().unwrap().removed, ["gone:b"]);
}

#[test]
fn gates_follow_a_move_to_another_workspace() {
    let mut tracker = tracker([skill("rust", SkillScope::User, "", &["*.rs"])]);
    let touches = [Touch::new("/other/a.rs", false)];
    assert!(tracker.activate_for_paths(&touches).is_empty());
    tracker.set_workspace(Workspace::at("/other"));
    assert_eq!(tracker.activate_for_paths(&touches), ["rust"]);
}

#[test]
fn a_state_is_small_once_every_skill_was_named() {
    let mut tracker = tracker([plain("a"), plain("b")]);
    tracker.next_announcement();
    assert!(serde_json::to_string(&tracker.save()).unwrap().len() < 500);
}
