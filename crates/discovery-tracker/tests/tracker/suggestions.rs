//! Between the listing and suggestions, every description can reach the model whole, and only once.

use std::sync::Arc;

use discovery_tracker::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use skill_types::*;

fn skill(name: &str, description: &str) -> SkillInfo {
    let location = Location::File(format!("/skills/{name}/SKILL.md").into());
    SkillInfo::new(name.parse().unwrap(), description, SkillScope::User, location)
}

fn tracker(descriptions: &[String], tokens: usize) -> Tracker {
    let skills = descriptions.iter().enumerate().map(|(n, text)| skill(&format!("s{n:03}"), text));
    let mut tracker = Tracker::new(Catalog::from_iter(skills), Workspace::at("/p"));
    let mut reader = ModelAccess::default();
    reader.has_search_tool = true;
    tracker.set_model_access(reader);
    tracker.set_budget(Budget::tokens(tokens));
    tracker
}

fn suggest(tracker: &mut Tracker, names: &[&str]) -> Option<String> {
    let skills: Vec<_> = names.iter().map(|name| Arc::clone(tracker.get(name).unwrap())).collect();
    tracker.suggest(&skills)?.reminder
}

#[test]
fn a_cut_keeps_the_part_that_says_when_to_use_the_skill() {
    let long = "Builds, signs and uploads release archives for every supported platform";
    for (rest, expected) in [
        (
            ". Use when shipping.",
            "Builds, signs and uploads release archives fo… Use when shipping.",
        ),
        (
            " Use when shipping.",
            "Builds, signs and uploads release archives fo… Use when shipping.",
        ),
        ("。当用户要发布时使用", "Builds, signs and uploads release ar… 当用户要发布时使用"),
        (
            ". TRIGGER on: ship, release, cut a tag, publish a version",
            "Builds, signs and upload… TRIGGER on: ship, release, cut a tag, p…",
        ),
        (
            ". Do not use when drafting.",
            "Builds, signs and uploads release archives for every supported plat…",
        ),
    ] {
        assert_eq!(describe(&skill("a", &format!("{long}{rest}")), 70), expected);
    }
    let mut with_field = skill("a", long);
    with_field.fields.when_to_use = Some("shipping".into());
    let expected = "Builds, signs and uploads release archives fo… Use when: shipping";
    assert_eq!(describe(&with_field, 70), expected);
}

#[test]
fn a_listing_that_only_lacks_paths_needs_no_search_and_no_suggestions() {
    let mut tracker = tracker(&vec!["d".repeat(300); 50], 4000);
    let listing = tracker.next_announcement().unwrap().reminder.unwrap();
    assert!(!listing.contains(['…', '(']) && !listing.contains("search_skills"));
    assert!(!tracker.wants_suggestions());
}

#[test]
fn a_small_budget_gives_the_best_suggestions_whole_and_keeps_the_rest_for_later() {
    let mut tracker = tracker(&vec!["d".repeat(300); 40], 200);
    tracker.next_announcement();
    for expected in [["s007", "s003"], ["s009", "s001"]] {
        let text = suggest(&mut tracker, &["s007", "s003", "s009", "s001"]).unwrap();
        let named = text.lines().filter_map(|line| line.strip_prefix("- ")?.split_once(':'));
        assert_eq!(Vec::from_iter(named.map(|(name, _)| name)), expected);
        assert!(!text.contains('…'));
    }
}

#[test]
fn a_description_larger_than_the_budget_is_not_repeated() {
    let mut tracker = tracker(&["d".repeat(9000)], 500);
    assert!(tracker.next_announcement().unwrap().reminder.unwrap().contains('…'));
    assert_eq!(suggest(&mut tracker, &["s000"]), None);
}

#[test]
fn a_budget_with_no_room_for_a_description_keeps_it_for_a_larger_one() {
    let mut tracker = tracker(&vec!["d".repeat(300); 40], 30);
    for tokens in [30, 42] {
        tracker.set_budget(Budget::tokens(tokens));
        assert_eq!(suggest(&mut tracker, &["s001"]), None);
    }
    tracker.set_budget(Budget::tokens(200));
    assert!(suggest(&mut tracker, &["s001"]).unwrap().contains(&"d".repeat(300)));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48, rng_seed: RngSeed::Fixed(12), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn each_description_comes_whole_exactly_once(
        lengths in prop::collection::vec((0..150_usize, 0..40_usize), 1..150),
        tokens in 600..5000_usize,
    ) {
        let text = |(n, (what, when)): (usize, &(usize, usize))| {
            format!("No. {n}: {}. Use when{}.", "wört".repeat(*what), " 日本".repeat(*when))
        };
        let descriptions: Vec<_> = lengths.iter().enumerate().map(text).collect();
        let mut tracker = tracker(&descriptions, tokens);
        let listing = tracker.next_announcement().unwrap().reminder.unwrap();
        let is_cut = descriptions.iter().any(|description| !listing.contains(description));
        prop_assert_eq!(tracker.wants_suggestions(), is_cut);
        prop_assert_eq!(listing.contains("search_skills"), is_cut);

        let mut told = vec![listing];
        for n in (0..descriptions.len()).chain(0..descriptions.len()) {
            told.extend(suggest(&mut tracker, &[&format!("s{n:03}")]));
        }
        prop_assert!(told.iter().all(|reminder| reminder.len() <= 4 * tokens));
        let told = told.concat();
        for description in &descriptions {
            prop_assert_eq!(told.matches(description).count(), 1, "{}", description);
        }
    }

    #[test]
    fn a_cut_never_passes_its_limit(
        description in "(\u{200b} ){0,5}([a-c日<]{0,9}(\\. Use )?){0,12}",
        when in prop::option::of("[ \u{200b}日a]{0,40}"),
    ) {
        let mut skill = skill("a", &description);
        skill.fields.when_to_use = when;
        for max in 0..160 {
            prop_assert!(describe(&skill, max).len() <= max);
        }
    }
}
