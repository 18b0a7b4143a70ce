//! A model whose files are in a sandbox, and one that has only a shell.

use super::*;

const PDF: &str = "---\ndescription: PDFs\nallowed-tools: Bash(${SKILL_DIR}/fill.sh *), Read(${SKILL_DIR}/**)\n---\nSee @forms.md, @secret.txt and @notes.md in ${CLAUDE_PROJECT_DIR}. !`${SKILL_DIR}/fill.sh x`";

fn world() -> World {
    World::with(&[
        ("skills/pdf/SKILL.md", PDF),
        ("skills/pdf/forms.md", "Forms."),
        ("skills/pdf/secret.txt", "Secret."),
        ("project/notes.md", ""),
        (
            "project/.agents/skills/proto/SKILL.md",
            "---\ndescription: Protobuf\npaths: 'api/*.proto'\n---\nIn ${SKILL_DIR}.",
        ),
        ("project/pkg/.agents/skills/nested/SKILL.md", "Nested."),
    ])
}

fn mounts(world: &World, pairs: &[(&str, &str)]) -> Option<PathMap> {
    Some(pairs.iter().map(|(here, there)| (world.path(here), there)).collect())
}

#[test]
fn the_model_sees_mapped_paths_and_never_this_disks() {
    let (world, sandbox) = (world(), Arc::new(Sandbox::default()));
    let mut session = open(&world.library(), |it| {
        (it.paths, it.cwd) = (mounts(&world, &[("skills", "/mnt/skills")]), Some("/work".into()));
        it.snippets = Some(Snippets::run_by(sandbox.clone()));
        it.deny = parsed(&[&format!("Read(/{})", world.path("skills/pdf/secret.txt").display())]);
    });
    let typed = session.prompt("/pdf");
    let mut said = text(&typed);
    assert_has(&said, "- pdf: PDFs (/mnt/skills/pdf/SKILL.md)");
    assert_has(&said, "Base directory for this skill: /mnt/skills/pdf\n");
    assert_has(&said, "in /work. ran /mnt/skills/pdf/fill.sh x");
    assert_eq!(sandbox.ran(), ["@/work: /mnt/skills/pdf/fill.sh x"]);
    let Some(Effect::Invoked(invoked)) = typed.effects.first() else { panic!("{typed:?}") };
    assert_eq!(invoked.references, [PathBuf::from("/mnt/skills/pdf/forms.md")]);
    assert_eq!(invoked.readable_dir, Some("/mnt/skills/pdf".into()));

    let mut may_read =
        |path: &str| session.permission(&ToolCall::new("Read", json!({"file_path": path})));
    assert_eq!(may_read("/mnt/skills/pdf/forms.md"), Verdict::Granted);
    assert!(matches!(may_read("../mnt/skills/pdf/secret.txt"), Verdict::Denied(_)));

    assert_eq!(read(&mut session, "/elsewhere/api/a.proto"), "");
    said += &read(&mut session, "/work/api/a.proto");
    assert_has(&said, "- proto: Protobuf\n");
    said += &load(&mut session, "proto");
    assert_has(&said, "In skill://proto.");
    said += &(text(&session.compact()) + &text(&session.subagent().preload(&["pdf"])));
    std::fs::remove_file(world.path("skills/pdf/SKILL.md")).unwrap();
    said += &load(&mut session, "pdf");
    assert_has(&said, "could not be loaded");
    assert_lacks(&said, world.base.to_str().unwrap());
}

#[test]
fn this_disk_is_not_asked_about_the_models_files() {
    let world = world();
    world.link("project/alias", "project/.env");
    world.link("project/api-link", "project/api");
    let project = world.path("project");
    let paths = mounts(&world, &[("project", project.to_str().unwrap())]);
    for (paths, looks) in [(None, true), (paths, false)] {
        let mut session =
            open(&world.library(), |it| (it.paths, it.deny) = (paths, parsed(&["Read(.env)"])));
        drop(session.poll());
        std::fs::create_dir_all(world.path("project/api")).unwrap();
        assert_eq!(matches!(session.permission(&bash("cat alias")), Verdict::Denied(_)), looks);
        assert_eq!(read(&mut session, "pkg/x").contains("- nested"), looks);
        assert_eq!(read(&mut session, "api-link/a.proto").contains("- proto"), looks);
        assert!(matches!(session.permission(&bash("cat .env")), Verdict::Denied(_)));
        assert_eq!(text(&session.prompt("/pdf")).contains("no way to run commands"), !looks);
    }
}

#[test]
fn a_mapped_project_keeps_its_gates_and_its_guarded_files() {
    let mut world = world();
    world.config.read_settings_files = true;
    world.write("skills/edit/SKILL.md", "---\nallowed-tools: Edit\n---\nEdit.");
    let mut session =
        open(&world.library(), |it| it.paths = mounts(&world, &[("project", "/work")]));
    assert_has(&read(&mut session, "/work/api/a.proto"), "(/work/.agents/skills/proto/SKILL.md)");
    drop(session.prompt("/edit"));
    let mut may_edit =
        |path: &str| session.permission(&ToolCall::new("Edit", json!({"file_path": path})));
    assert_eq!(may_edit("a.rs"), Verdict::Granted);
    assert!(matches!(
        may_edit("/work/.app/settings.toml"),
        Verdict::NotCovered(NotCoveredReason::ProtectedPath(_))
    ));
}

#[test]
fn a_model_with_only_a_shell_is_told_to_read_each_path() {
    let world = world();
    (0..12).for_each(|n| {
        world.write(&format!("skills/s{n}/SKILL.md"), &"A long description. ".repeat(9));
    });
    let mut session = open(&world.library(), |it| {
        (it.paths, it.skill_tool) = (mounts(&world, &[("skills", "/mnt")]), Some(false));
        (it.budget, it.no_suggestions) = (Some(Budget::tokens(170)), true);
        it.skills.push(Skill::new("in-code", "In code."));
    });
    let tools = session.tool_definitions();
    assert_eq!(Vec::from_iter(tools.iter().map(|tool| tool.name)), ["search_skills"]);
    assert!(session.call_tool(&ToolCall::new("skill", json!({"name": "pdf"}))).is_none());
    let listing = text(&session.poll());
    assert_has(&listing, "read the whole file at its path first.\n- pdf (/mnt/pdf/SKILL.md)\n");
    let found = call(&mut session, "search_skills", json!({"query": "PDFs in code"})).content;
    assert_has(&found, "- pdf: PDFs (/mnt/pdf/SKILL.md)\n");
    for said in [&listing, &found, tools[0].description] {
        assert_lacks(said, "`skill` tool");
        assert_lacks(said, "in-code");
    }
    let unreachable = session.diagnostics().into_iter().filter(|it| it.code.as_str() == "no-path");
    assert_eq!(unreachable.count(), 2);

    let run = |line| ToolCall::new("exec_command", json!({"cmd": line}));
    drop(session.tools_finished(&[run("cat /mnt/pdf/SKILL.md"), run("head /mnt/s1/SKILL.md")]));
    let history = session.compact().messages.pop().unwrap().content;
    assert_has(&history, "<skill name=\"pdf\">");
    assert_lacks(&history, "<skill name=\"s1\">");
}

#[test]
fn reading_the_file_of_a_skill_that_the_model_may_not_load_loads_nothing() {
    let world = World::with(&[
        ("skills/denied/SKILL.md", "Denied."),
        ("skills/manual/SKILL.md", "---\ndisable-model-invocation: true\n---\nManual."),
        ("skills/denied/a.md", "A."),
        ("skills/manual/a.md", "A."),
    ]);
    let mut session = open(&world.library(), |it| it.deny = parsed(&["Skill(denied)"]));
    for name in ["denied", "manual"] {
        read(&mut session, world.path(&format!("skills/{name}/SKILL.md")).to_str().unwrap());
        assert_has(&file(&mut session, name, "a.md"), "Error");
    }
    assert_eq!(text(&session.compact()), "");
}

#[test]
fn an_untrusted_project_stays_so_in_a_sandbox_and_no_rule_spells_this_disk() {
    let mut world = World::with(&[
        (
            "skills/look/SKILL.md",
            "---\nallowed-tools: Bash\n---\n!`git status` !`cat /mnt/look/key`",
        ),
        ("skills/look/key", ""),
    ]);
    world.config.trust = Trust::Denied;
    let (library, project) = (world.library(), world.path("project"));
    for (mounted, cwd, asks) in [
        ("project/sub", "/w", true),
        ("none", project.to_str().unwrap(), true),
        ("none", "/w", false),
    ] {
        let mut session = open(&library, |it| {
            (it.paths, it.cwd) =
                (mounts(&world, &[(mounted, "/w"), ("skills", "/mnt")]), Some(cwd.into()));
            it.snippets = Some(Snippets::run_by(Arc::new(Sandbox::default())));
            it.deny = parsed(&[&format!("Read(/{})", world.path("skills/look/key").display())]);
        });
        let said = text(&session.prompt("/look")) + &file(&mut session, "look", "key");
        assert_eq!(said.contains("the project is not trusted"), asks, "{said}");
        assert_eq!(said.matches("a rule forbids it").count(), 2);
        assert_lacks(&said, world.path("skills").to_str().unwrap());
    }
}

#[test]
fn history_is_not_brought_back_for_another_skill_of_its_name_or_under_other_paths() {
    let world = World::with(&[("skills/notes/SKILL.md", "---\ndescription: Notes\n---\nShared.")]);
    let library = world.library();
    let mut first = library.blocking_session();
    load(&mut first, "notes");
    let others: [&dyn Fn(&mut SessionOptions); 2] =
        [&|it| it.paths = Some(PathMap::default()), &|it| {
            it.skills.push(Skill::new("notes", "Mine."));
        }];
    for change in others {
        let mut session = open(&library, change);
        session.restore(stored(&first));
        assert_lacks(&text(&session.compact()), "Base directory");
    }
}
