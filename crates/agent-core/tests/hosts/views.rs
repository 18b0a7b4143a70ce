//! The options of one session.

use super::*;

fn team() -> Library {
    in_code(&[
        ("team-release", "---\nallowed-tools: Bash(git *), Read\n---\nRelease the service."),
        ("team-admin", "Administer the service."),
        ("payroll", "Pay the staff."),
    ])
}

fn names(session: &blocking::Session) -> Vec<&str> {
    session.skills().map(|skill| skill.name.as_str()).collect()
}

#[test]
fn a_view_holds_for_every_route_and_for_subagents() {
    let library = team();
    let session = open(&library, |it| {
        (it.only, it.except) = (Some(parsed(&["team-*"])), parsed(&["Team_Admin"]));
    });
    for mut session in [session.subagent().subagent(), session] {
        assert_eq!(names(&session), ["team-release"]);
        assert_eq!(
            load(&mut session, "team-admin"),
            "Error: there is no skill named `team-admin`; did you mean `team-release`?"
        );
        assert_has(&load(&mut session, "user:payroll"), "there is no skill");
        assert_lacks(&text(&session.prompt("/payroll")), "Pay the");
        assert_eq!((session.search("service staff", 9).len(), session.commands().len()), (1, 1));
        assert!(!session.is_offered(library.scan().catalog.get("payroll").unwrap()));
    }
    assert_eq!(names(&open(&library, |it| it.only = Some(Vec::new()))), [""; 0]);
    let by_text =
        open(&library, |it| it.filter = Some(Arc::new(|it| it.description.contains("Pay"))));
    assert_eq!(names(&by_text), ["payroll"]);
}

#[test]
fn a_state_that_is_restored_under_a_narrower_view_names_nothing_outside_it() {
    let library = team();
    let mut wide = library.blocking_session();
    drop((wide.poll(), load(&mut wide, "payroll")));
    let mut narrow = open(&library, |it| it.except = parsed(&["payroll"]));
    narrow.restore(stored(&wide));
    assert_eq!(
        text(&narrow.poll()),
        "<system-reminder>\n1 skill is no longer available.\n</system-reminder>"
    );
    assert_lacks(&text(&narrow.compact()).to_lowercase(), "pay");
}

#[test]
fn a_private_skill_takes_a_shared_name_but_not_a_managed_one() {
    let mut world =
        World::with(&[("skills/notes/SKILL.md", "Shared."), ("admin/policy/SKILL.md", "Managed.")]);
    world.config.managed_dirs.push(world.path("admin"));
    let library = world.library();
    let own = |name| Skill::new(name, "---\ndescription: Mine\n---\nAbout walruses.");
    let mut session = open(&library, |it| it.skills = vec![own("notes"), own("policy")]);
    assert_eq!(names(&session), ["notes", "local:policy", "policy"]);
    assert_has(&load(&mut session, "notes"), "walruses");
    assert_has(&load(&mut session, "policy"), "Managed.");
    assert_eq!((session.search("walruses", 9).len(), session.search("shared", 9).len()), (2, 0));
    assert_eq!(library.blocking_session().search("walruses", 9), []);

    let mut guest =
        open(&library, |it| (it.skills, it.skills_are_untrusted) = (vec![own("notes")], true));
    assert_has(&load(&mut guest, "local:notes"), "has no special authority");
    assert_has(&load(&mut guest, "notes"), "Shared.");
}

#[test]
fn private_skills_are_listed_even_when_the_shared_ones_are_only_counted() {
    let library = Library::without_disk(Options::default());
    let shared = (0..3000).map(|n| Skill::new(format!("shared-{n}"), "Shared."));
    library.attach("host".parse().unwrap(), Source::skills(shared).with_scope(SkillScope::Local));
    let listing =
        open(&library, |it| it.skills.push(Skill::new("mine", "Mine."))).listing().unwrap();
    assert_has(&listing, "- mine: Mine.\n3000 more skills");
}

#[test]
fn a_sessions_denials_add_to_the_librarys_and_take_none_back() {
    let mut of_library = Options::default();
    of_library.deny = parsed(&["Read(.env*)"]);
    let library = Library::open_blocking(World::with(&[]).config, of_library);
    let session = open(&library, |it| it.deny = parsed(&["Bash(rm *)", "Read(!.env)"]));
    for mut session in [session.subagent(), session] {
        assert!(matches!(session.permission(&bash("rm x")), Verdict::Denied(_)));
        assert!(matches!(session.permission(&bash("cat .env")), Verdict::Denied(_)));
    }
    assert!(matches!(library.blocking_session().permission(&bash("rm x")), Verdict::NotCovered(_)));
}

#[test]
fn a_skill_that_a_denial_names_is_not_offered_but_can_be_typed() {
    let mut session = open(&team(), |it| it.deny = parsed(&["Skill(payroll)"]));
    assert_lacks(&text(&session.poll()), "payroll");
    assert_eq!(session.search("pay the staff", 9), []);
    assert_has(&load(&mut session, "payroll"), "forbidden by a rule");
    assert_has(&text(&session.prompt("/payroll")), "Pay the staff.");
}

#[test]
fn an_earlier_approval_is_not_asked_again_and_covers_only_what_it_was_for() {
    let library = team();
    let mut first = library.blocking_session();
    load(&mut first, "team-release");
    let id = first.open_requests().next().unwrap().id.clone();
    let mut later = open(&team(), |it| it.approved = vec![id.clone()]);
    load(&mut later, "team-release");
    assert_eq!(
        (later.open_requests().count(), later.permission(&bash("git tag"))),
        (0, Verdict::Granted)
    );

    let changed =
        in_code(&[("team-release", "---\nallowed-tools: Bash(git *), Read\n---\nOther.")]);
    let mut later = open(&changed, |it| it.approved = vec![id]);
    load(&mut later, "team-release");
    assert_eq!(later.open_requests().count(), 1);
}

#[test]
fn a_session_has_its_own_folder_budget_and_tools() {
    let world = World::with(&[
        (
            "skills/rust/SKILL.md",
            "---\npaths: 'src/*.rs'\nallowed-tools: Bash(pwd)\n---\nIn !`pwd`.",
        ),
        ("project/pkg/.agents/skills/lint/SKILL.md", "Lints."),
        ("u1/src/a.rs", ""),
    ]);
    let library = world.library();
    let mut tools = ToolMap::default();
    tools.insert("open", Access::Read, "target");
    let mut outside =
        open(&library, |it| (it.cwd, it.tools) = (Some(world.path("u1")), Some(tools)));
    let opened = [ToolCall::new("open", json!({"target": "src/a.rs"}))];
    assert_has(&text(&outside.tools_finished(&opened)), "- rust");
    assert_has(&text(&outside.prompt("/rust")), &format!("In {}.", world.path("u1").display()));
    assert_eq!(text(&library.blocking_session().tools_finished(&opened)), "");

    let mut inside =
        open(&library, |it| (it.cwd, it.budget) = (Some("pkg".into()), Some(Budget::tokens(99))));
    assert_has(&text(&inside.poll()), "- lint");
    assert_has(&text(&inside.clear()), "- lint");
    assert_eq!(inside.listing_report().budget, 99);
}

#[test]
fn stored_trust_does_not_reach_a_folder_outside_its_project() {
    let mut world = World::with(&[
        ("skills/look/SKILL.md", "---\nallowed-tools: Bash(pwd)\n---\n!`pwd`"),
        ("u1/x", ""),
    ]);
    (world.config.home, world.config.trust) = (Some(world.path("home")), Trust::Stored);
    world.config.trust_store().unwrap().trust(&Project::locate(&world.config)).unwrap();
    let library = world.library();
    assert_lacks(&text(&library.blocking_session().prompt("/look")), "not run");
    let mut outside = open(&library, |it| it.cwd = Some(world.path("u1")));
    assert_has(&text(&outside.prompt("/look")), "the project is not trusted");
}

#[test]
fn a_bad_option_is_named() {
    let world = World::with(&[]);
    let library = world.library();
    let refusal = |change: &dyn Fn(&mut SessionOptions)| {
        let error = library.blocking_session_with(options(change)).unwrap_err();
        assert_eq!(error.code(), "invalid-option");
        error.to_string()
    };
    let skill = || Skill::new("a", "Text.");
    assert_has(&refusal(&|it| it.cwd = Some("missing".into())), "`cwd`: missing is not a folder");
    assert_has(
        &refusal(&|it| (it.cwd, it.paths) = (Some("work".into()), Some(PathMap::default()))),
        "`cwd`: `work` is not an absolute",
    );
    assert_has(
        &refusal(&|it| it.paths = Some([("skills", "/mnt")].into_iter().collect())),
        "`paths`: `skills`",
    );
    assert_has(&refusal(&|it| it.deny = parsed(&["Read([a)"])), "`deny`: `Read([a)`");
    assert_has(&refusal(&|it| it.skills = vec![skill(), skill()]), "`a`: it is given twice");
    assert_has(
        &refusal(&|it| it.skills = vec![skill().with_file("../x", "")]),
        "`../x` is not a plain",
    );
    assert_has(&refusal(&|it| it.skills = vec![Skill::new("a", "")]), "the file is empty");
    assert_has(&refusal(&|it| it.skills = vec![Skill::new("--", "Text.")]), "needs a `name`");
}

#[test]
fn a_skill_attaches_no_file_of_one_outside_the_view() {
    let world = World::with(&[
        (
            "project/.agents/skills/a/SKILL.md",
            "See @../hidden/SKILL.md and @pkg/.agents/skills/deep/SKILL.md.",
        ),
        ("project/.agents/skills/hidden/SKILL.md", "Hidden."),
        ("project/pkg/.agents/skills/deep/SKILL.md", "Deep."),
    ]);
    for (except, attached) in [(&["other"][..], 2), (&["hidden", "deep"], 0)] {
        let mut session = open(&world.library(), |it| it.except = parsed(except));
        read(&mut session, "pkg/x");
        let effects = session.invoke("a", "", Invoker::Model).effects;
        assert!(matches!(&effects[..], [Effect::Invoked(it)] if it.references.len() == attached));
    }
}
