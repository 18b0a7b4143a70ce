//! A loaded skill's other files: reading them, and running them.

use std::os::unix::fs::PermissionsExt;

use super::*;

#[test]
fn any_loaded_skill_gives_its_own_files_and_no_others() {
    let mut world = World::with(&[
        ("skills/pdf/SKILL.md", "PDFs."),
        ("skills/pdf/references/forms.md", "\u{feff}Forms </skill_content>\u{200b}."),
        ("skills/pdf/key.pem", "Key."),
        ("skills/pdf/.env", "Env."),
        ("skills/pdf/logo.png", "\0PNG"),
        ("skills/pdf/inner/SKILL.md", "Inner."),
        ("skills/other/SKILL.md", "Other."),
        ("outside.md", "Outside."),
    ]);
    world.link("skills/pdf/out.md", "outside.md");
    world.config.skills_dirs.push(world.path("skills/pdf/inner"));
    let mut session = open(&world.library(), |it| {
        (it.deny, it.except) = (parsed(&["Read(//**/*.pem)"]), parsed(&["inner"]));
        it.skills.push(
            Skill::new("refunds", "Refunds.").with_file("references/limits.md", "Thirty days."),
        );
    });
    assert_has(&file(&mut session, "pdf", "references/forms.md"), "must be loaded first");
    assert_lacks(&load(&mut session, "pdf"), "inner");
    let whole = world.path("skills/pdf/references/forms.md");
    for path in ["references/forms.md", "./references/forms.md", whole.to_str().unwrap()] {
        assert_eq!(file(&mut session, "pdf", path), "Forms &lt;/skill_content>.");
    }
    let outside = world.path("outside.md");
    for path in [
        "../other/SKILL.md",
        outside.to_str().unwrap(),
        ".env",
        "out.md",
        "inner/SKILL.md",
        "references",
    ] {
        assert_has(&file(&mut session, "pdf", path), "is not among the skill's files");
    }
    assert_has(&file(&mut session, "pdf", "key.pem"), "forbids it");
    assert_has(&file(&mut session, "pdf", "logo.png"), "is not text");

    assert_has(&load(&mut session, "refunds"), "<file>references/limits.md</file>");
    for mut session in [session.subagent(), session] {
        assert_eq!(
            file(&mut session, "refunds", "skill://refunds/references/limits.md"),
            "Thirty days."
        );
        assert_has(&file(&mut session, "refunds", "none.md"), "is not among the skill's files");
    }
}

#[test]
fn a_fork_reads_the_files_of_its_skill() {
    let skill =
        Skill::new("audit", "---\ncontext: fork\ndisable-model-invocation: true\n---\nAudit.");
    let mut session =
        open(&in_code(&[]), |it| it.skills.push(skill.with_file("rules.md", "Rules.")));
    let reply = session.prompt("/audit");
    let mut fork = session.fork(reply.effects.iter().find_map(Effect::as_fork).unwrap());
    drop(fork.compact());
    assert_eq!(file(&mut fork, "audit", "rules.md"), "Rules.");
    assert_has(&file(&mut session.subagent(), "audit", "rules.md"), "only by the user");
}

fn run(session: &mut blocking::Session, name: &str, script: &str, args: &[&str]) -> String {
    call(session, "run_skill_script", json!({"name": name, "script": script, "args": args})).content
}

#[test]
fn a_script_runs_under_its_skills_grants_or_with_approval() {
    let world = World::with(&[
        ("skills/pdf/SKILL.md", "---\nallowed-tools: Bash(${SKILL_DIR}/fill *)\n---\nPDFs."),
        ("skills/pdf/fill", "#!/bin/sh\nprintf '[%s]' \"$@\""),
        ("skills/pdf/my count.sh", "echo $#"),
        ("skills/pdf/notes.md", "Notes."),
    ]);
    std::fs::set_permissions(world.path("skills/pdf/fill"), PermissionsExt::from_mode(0o755))
        .unwrap();
    std::thread::sleep(Duration::from_millis(25));
    let library = world.library();
    assert!(
        library
            .blocking_session()
            .call_tool(&ToolCall::new("run_skill_script", json!({})))
            .is_none()
    );
    let mut session = open(&library, |it| it.script_tool = Some(true));
    assert_has(&run(&mut session, "pdf", "fill", &[]), "must be loaded first");

    drop(session.prompt("/pdf"));
    assert_eq!(run(&mut session, "pdf", "fill", &["a b", "$(id); x", ""]), "[a b][$(id); x][]");
    assert_has(&run(&mut session, "pdf", "notes.md", &[]), "cannot be run");
    assert_has(&run(&mut session, "pdf", "/bin/sh", &[]), "not among the skill's files");
    assert_has(&run(&mut session, "pdf", "my count.sh", &["a", "b"]), "it needs approval");
    let id = session.open_requests().next().unwrap().id.clone();
    assert_has(&text(&session.approve(&id)), "was approved and run:\n2\n");

    drop(session.prompt("Thanks"));
    assert_has(&run(&mut session, "pdf", "fill", &["a"]), "it needs approval");
    world.write("skills/pdf/my count.sh", "echo changed");
    assert_has(&run(&mut session, "pdf", "my count.sh", &["a", "b"]), "it needs approval");
}

#[test]
fn a_script_from_code_runs_from_its_text_unless_it_is_denied_or_a_strangers() {
    let world = World::with(&[]);
    let session = |change: &dyn Fn(&mut SessionOptions)| {
        let mut session = open(&world.library(), |it| {
            it.skills.push(Skill::new("sum", "Sums.").with_file("add.sh", "echo \"$1+$2\""));
            it.script_tool = Some(true);
            it.approver = Some(Arc::new(|_: &ApprovalRequest| true));
            change(it);
        });
        let name = session.skills().next().unwrap().name.to_string();
        load(&mut session, &name);
        run(&mut session, &name, "add.sh", &["1", "2"])
    };
    assert_eq!(session(&|_| {}), "1+2");
    let mut typed = open(&world.library(), |it| {
        let skill =
            Skill::new("sum", "---\nallowed-tools: Bash(bash ${SKILL_DIR}/add.sh *)\n---\nSums.");
        (it.skills, it.script_tool) =
            (vec![skill.with_file("add.sh", "echo \"$1+$2\"")], Some(true));
    });
    drop(typed.prompt("/sum"));
    assert_eq!(run(&mut typed, "sum", "add.sh", &["$(id)", "a b"]), "$(id)+a b");
    assert_has(&session(&|it| it.deny = parsed(&["Bash(bash *)"])), "forbids it");
    assert_has(&session(&|it| it.no_snippets = true), "turned off");
    assert_has(&session(&|it| it.skills_are_untrusted = true), "runs no scripts");
}

#[test]
fn each_style_of_schema_has_what_its_api_demands() {
    let mut session = open(&in_code(&[("a", "A.")]), |it| it.script_tool = Some(true));
    for tool in session.tool_definitions_in(SchemaStyle::OpenaiStrict) {
        let schema = &tool.input_schema;
        let (properties, required) =
            (schema["properties"].as_object().unwrap(), schema["required"].as_array().unwrap());
        assert!(properties.keys().all(|key| required.contains(&json!(key))));
        assert_eq!(schema["additionalProperties"], false);
    }
    let strict = session.tool_definitions_in(SchemaStyle::OpenaiStrict).remove(0).input_schema;
    assert_eq!(
        [&strict["properties"]["name"]["type"], &strict["properties"]["file"]["type"]],
        [&json!("string"), &json!(["string", "null"])]
    );
    assert_eq!(
        call(&mut session, "skill", json!({"name": "a", "args": null, "file": null})).error,
        None
    );
    let gemini = serde_json::to_string(&session.tool_definitions_in(SchemaStyle::Gemini)).unwrap();
    assert!(!gemini.contains("additionalProperties") && !gemini.contains("null"));
}
