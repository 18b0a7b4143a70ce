//! Many sessions on one library, and input that is large.

use super::*;

#[test]
fn two_packages_that_link_one_skill_each_give_it_to_their_session() {
    let world = World::with(&[("shared/lint/SKILL.md", "Lints.")]);
    world.link("project/a/.agents/skills/lint", "shared/lint");
    world.link("project/b/.agents/skills/lint", "shared/lint");
    let library = world.library();
    let (mut first, mut second) = (library.blocking_session(), library.blocking_session());
    assert_has(&read(&mut first, "b/x"), "- lint");
    assert_has(&read(&mut second, "a/x"), "- lint");
    assert_eq!(text(&first.poll()), "");
    assert_eq!(read(&mut first, "a/x"), "", "one session has the file once");
    assert_has(&(load(&mut first, "lint") + &load(&mut second, "lint")), "Lints.\n\nBase");
}

#[test]
fn a_root_that_appears_in_a_folder_already_touched_is_found_at_the_next_touch() {
    let world = World::with(&[("project/pkg/x", ""), ("project/pkg/.claude/settings.json", "{}")]);
    let mut session = world.library().blocking_session();
    assert_eq!(read(&mut session, "pkg/x"), "");
    for (dot, name) in [(".agents", "one"), (".claude", "two")] {
        world.write(&format!("project/pkg/{dot}/skills/{name}/SKILL.md"), "New.");
        assert_has(&read(&mut session, "pkg/x"), &format!("- {name}"));
    }
}

#[tokio::test]
async fn a_change_that_permission_saw_first_still_wakes_the_host() {
    let world = World::with(&[]);
    let library = world.library();
    let mut session = library.session();
    world.write("skills/new/SKILL.md", "New.");
    library.reconfigure(|_| {}).await;
    session.permission(&bash("ls")).await;
    tokio::time::timeout(LONG_WAIT, session.changed()).await.unwrap();
    assert_has(&text(&session.poll().await), "- new");
    assert!(tokio::time::timeout(Duration::from_millis(20), session.changed()).await.is_err());
}

/// Panics in `update`, or else in each question.
struct Panicking(bool);

impl Ranker for Panicking {
    fn update(&self, _: &[Arc<SkillInfo>], _: skill_search::ReadBody<'_>) {
        assert!(!self.0, "no index today");
    }

    fn search(&self, _: &skill_search::Query<'_>) -> Vec<Hit> {
        panic!("no index today")
    }

    fn suggest(&self, query: &skill_search::Query<'_>) -> Vec<Hit> {
        self.search(query)
    }
}

#[test]
fn a_ranker_that_panics_is_a_diagnostic() {
    for in_update in [true, false] {
        let mut options = Options::default();
        options.ranker = Some(Arc::new(Panicking(in_update)));
        options.budget = Budget::tokens(45);
        options.suggestion_deadline = Some(Duration::MAX);
        let library = Library::without_disk(options);
        let skills = (0..50).map(|n| Skill::new(format!("s{n}"), "Deploys the service."));
        library.attach("host".parse().unwrap(), Source::skills(skills));
        let mut session = library.blocking_session();
        assert_has(&text(&session.prompt("deploy the service")), "deploy the service");
        let found = call(&mut session, "search_skills", json!({"query": "deploy"}));
        assert_eq!(found.error.unwrap().code(), "search-failed");
        let problem = library.scan().load_diagnostics().next().unwrap();
        assert_eq!(problem.to_string(), "the ranker panicked: no index today [ranker-failed]");
    }
}

#[test]
fn live_sessions_follow_a_new_working_directory() {
    let world = World::with(&[
        ("skills/rust/SKILL.md", "---\npaths: 'src/*.rs'\n---\nIn ${CLAUDE_PROJECT_DIR}."),
        ("other/.git/HEAD", ""),
    ]);
    let library = world.library();
    let (mut session, other) = (library.blocking_session(), world.path("other"));
    library.reconfigure_blocking(|config| config.cwd.clone_from(&other));
    assert_eq!(read(&mut session, world.path("project/src/a.rs").to_str().unwrap()), "");
    assert_has(&read(&mut session, other.join("src/a.rs").to_str().unwrap()), "- rust");
    assert_has(&load(&mut session, "rust"), &format!("In {}.", other.display()));
    assert_eq!(session.cwd(), other);
}

#[test]
fn a_thousand_nested_roots_come_in_one_touch_and_an_endless_path_is_refused() {
    let world = World::with(&[("skills/deep/SKILL.md", "---\npaths: '*.rs'\n---\nDeep.")]);
    (0..1000)
        .for_each(|n| world.write(&format!("project/p{n}/.agents/skills/s{n}/SKILL.md"), "S."));
    let mut session = world.library().blocking_session();
    let touches: Vec<_> = (0..1000).map(|n| Touch::file(format!("p{n}/x"))).collect();
    assert_has(&text(&session.touched(&touches)), "- s999");
    assert_eq!(session.skills().count(), 1001);

    let refused = session.touched(&[Touch::file("a/".repeat(10_000) + "x.rs")]);
    assert_has(&refused.errors[0].to_string(), "over the limit of 4096 bytes");
    assert_eq!(text(&refused), "");
    assert_has(&read(&mut session, &("a/".repeat(1000) + "x.rs")), "- deep");
}

#[test]
fn one_endless_name_is_refused_and_the_others_are_listed() {
    let long = format!("---\nname: {}\n---\nLong.", "a".repeat(16_000));
    let world =
        World::with(&[("skills/long/SKILL.md", &long), ("skills/short/SKILL.md", "Short.")]);
    let library = world.library();
    assert_has(&library.listing().unwrap(), "- short");
    assert_has(
        &library.scan().load_diagnostics().next().unwrap().message,
        "over the limit of 512 bytes",
    );
}

#[test]
fn a_state_grows_with_what_the_model_was_told_and_not_with_the_catalog() {
    let size_on = |count: usize| {
        let library = Library::without_disk(Options::default());
        let skills = (0..count).map(|n| Skill::new(format!("skill-{n}"), "A skill."));
        library.attach("host".parse().unwrap(), Source::skills(skills));
        let mut session = open(&library, |it| it.no_suggestions = true);
        assert_has(&text(&session.prompt("Hello")), "not listed here");
        let mut resumed = library.blocking_session();
        resumed.restore(stored(&session));
        assert_eq!(text(&resumed.poll()), "");
        serde_json::to_string(&resumed.save()).unwrap().len()
    };
    let (small, large) = (size_on(2_000), size_on(10_000));
    assert!(large < 2_000 && large < small + 20, "{small} and {large} bytes");
}
