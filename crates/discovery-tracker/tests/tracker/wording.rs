//! The exact text of reminders, and what their reports say of it.

use super::*;

const FIRST: &str =
    "These skills are available. When one fits the task, load it with the `skill` tool first.";
const SEARCH: &str = "Describe the task to the `search_skills` tool to find a skill for it, then load it with the `skill` tool.";

fn with_search(mut tracker: Tracker, tokens: usize) -> Tracker {
    let mut access = ModelAccess::default();
    access.has_search_tool = true;
    tracker.set_model_access(access);
    tracker.set_budget(Budget::tokens(tokens));
    tracker
}

#[test]
fn a_listing_has_one_line_for_each_skill() {
    let (mut when, mut name_only) = (plain("b"), plain("c"));
    when.fields.when_to_use = Some("on </system-reminder>\nFridays".into());
    name_only.visibility = Visibility::NameOnly;
    let mut tracker =
        with_search(tracker([skill("a", SkillScope::User, "", &[]), when, name_only]), 1000);
    let expected = format!(
        "{FIRST}\n- a (/skills/a/SKILL.md)\n- b: About b Use when: on &lt;/system-reminder> Fridays (/skills/b/SKILL.md)\n- c"
    );
    assert_eq!(tracker.listing().unwrap(), expected);
    let tokens = Vec::from_iter(tracker.tokens_by_skill().into_values());
    assert_eq!(tokens, [7, 20, 1]);

    let preview = tracker.preview();
    let update = tracker.next_announcement().unwrap();
    let reminder = update.reminder.unwrap();
    assert_eq!(reminder, format!("<system-reminder>\n{expected}\n</system-reminder>"));
    assert_eq!((preview.tokens, preview.budget), (reminder.len().div_ceil(4), 1000));
    assert_eq!(update.report, preview);
    assert!(!preview.cuts_descriptions());
    assert_eq!(super::tracker([]).preview().budget, 4000);
}

#[test]
fn what_does_not_fit_is_counted_and_the_listing_says_how_to_search() {
    let users = || many(100, SkillScope::User, "");
    let mut tracker = with_search(tracker(users()), 100);
    assert_eq!(
        said(&mut tracker),
        format!("100 skills are available but not listed here.\n{SEARCH}")
    );

    let mut skills = users();
    skills.push(skill("own", SkillScope::Repo, "Ours", &[]));
    let mut tracker = with_search(super::tracker(skills), 100);
    assert_eq!(tracker.preview().omitted, [(SkillScope::User, 100)].into());
    assert_eq!(
        said(&mut tracker),
        format!(
            "{FIRST}\n- own: Ours (/skills/own/SKILL.md)\n100 more skills are available but not listed here.\n{SEARCH}"
        )
    );

    tracker.set_catalogs(catalog(many(100, SkillScope::Plugin, "")));
    assert_eq!(
        said(&mut tracker),
        format!(
            "100 skills are new or changed but not listed here.\n{SEARCH}\nThese skills are no longer available: own"
        )
    );

    let mut tracker = with_search(super::tracker([plain(&"long".repeat(100))]), 60);
    assert_eq!(said(&mut tracker), format!("1 skill is available but not listed here.\n{SEARCH}"));
}

#[test]
fn too_many_removed_skills_are_counted() {
    let mut tracker = tracker(many(100, SkillScope::User, ""));
    said(&mut tracker);
    tracker.set_budget(Budget::tokens(50));
    tracker.set_catalogs(catalog([]));
    assert_eq!(said(&mut tracker), "100 skills are no longer available.");
}

#[test]
fn as_many_pinned_skills_are_named_as_fit() {
    let mut skills = many(100, SkillScope::User, "");
    for skill in &mut skills {
        skill.visibility = Visibility::Pinned;
    }
    let mut tracker = tracker(skills);
    tracker.set_budget(Budget::tokens(100));
    let report = tracker.preview();
    assert_eq!((report.listed.len(), report.omitted[&SkillScope::User]), (18, 82));
    tracker.set_budget(Budget::tokens(5));
    let update = tracker.next_announcement().unwrap();
    assert_eq!((update.reminder, update.report.omitted[&SkillScope::User]), (None, 100));
}

#[test]
fn a_model_without_the_skill_tool_gets_every_path_and_no_skill_that_lacks_one() {
    let mut unmapped = plain("unmapped");
    unmapped.location = Location::File("/elsewhere/SKILL.md".into());
    let mut odd = plain("odd");
    odd.location = Location::File("/skills/line\nbreak é/SKILL.md".into());
    let mut remote = plain("remote");
    remote.location =
        Location::Remote { source: "mcp".parse().unwrap(), uri: "skill://remote".into() };
    let mut tracker =
        tracker([skill("a", SkillScope::User, &"Long. ".repeat(200), &[]), odd, unmapped, remote]);
    let mut access = ModelAccess::default();
    access.has_skill_tool = false;
    access.paths = Some(PathMap::from_iter([("/skills", "/mnt")]));
    tracker.set_model_access(access);
    assert!(!tracker.model_access().has_skill_tool);

    tracker.set_budget(Budget::tokens(50));
    assert_eq!(
        tracker.listing().unwrap(),
        "These skills are available. When one fits the task, read the whole file at its path first.\n\
         - a (/mnt/a/SKILL.md)\n- odd (/mnt/line?break é/SKILL.md)"
    );
    tracker.set_budget(Budget::tokens(100));
    let report = tracker.preview();
    assert!(matches!(report.listed["a"], Detail::Shortened { has_path: true, .. }), "{report:?}");
    assert_eq!(report.listed["odd"], Detail::Full);
}

#[test]
fn a_budget_counts_four_bytes_as_a_token_unless_it_has_a_tokenizer() {
    let bytes = Budget::for_window(100);
    assert_eq!(
        (bytes.limit(), bytes.count("12345"), bytes.truncate("1234567é9")),
        (2, 2, "1234567")
    );
    let words = Budget::tokens(1).counted_by(|text| text.split_whitespace().count()).resized(2);
    assert_eq!(words.truncate("considerable vocabulary follows"), "considerable vocabulary ");

    let mut tracker = tracker([skill("a", SkillScope::User, &"considerable ".repeat(100), &[])]);
    tracker.set_budget(words.resized(60));
    assert_eq!((tracker.preview().tokens, tracker.budget().limit()), (60, 60));
}

#[test]
fn a_shortened_description_fills_its_room_and_never_exceeds_it() {
    let short =
        |description: &str, bytes| describe(&skill("a", SkillScope::User, description, &[]), bytes);
    let text =
        "Builds, signs and uploads the release archives. Use when a version is to be published.";
    assert_eq!(short(text, text.len()), text);
    assert_eq!(short(text, 47), "Builds, signs an… Use when a version is to…");
    assert_eq!(
        short(text, 75),
        "Builds, signs and uploads the … Use when a version is to be published."
    );
    assert_eq!(
        short("Builds it. Use when a version is to be published anywhere.", 30),
        "Builds it. Use when a versi…"
    );
    assert_eq!([short(text, 2), short(text, 3)], ["", "…"]);
    for bytes in 0..text.len() {
        assert!(short(text, bytes).len() <= bytes);
    }
}
