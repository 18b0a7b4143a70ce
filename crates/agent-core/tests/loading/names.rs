//! A name as written reaches its own skill, by every route.

use std::collections::BTreeMap;

use crate::*;

#[test]
fn skills_that_differ_in_a_sign_each_keep_their_body() {
    let names = ["c", "c#", "c++", "git_helper", "git-helper", "git helper", "_demo", "demo"];
    let bodies = names.map(|name| format!("Body of [{name}]."));
    let world =
        World::with_skills(&Vec::from_iter(names.into_iter().zip(bodies.iter().map(|it| &**it))));
    assert_eq!(world.offered().len(), names.len());
    for (name, body) in names.iter().zip(&bodies) {
        assert_has(&load(&mut world.session(), name).content, body);
        assert_has(&load(&mut world.session(), &name.to_uppercase()).content, body);
        if !name.contains(' ') {
            assert_has(&text(&world.session().prompt(&format!("/{name} now"))), body);
        }
    }
}

#[test]
fn a_setting_or_a_filter_picks_only_the_skill_that_it_spells() {
    let skills = ["c#", "c++", "git_helper", "git-helper"].map(|name| (name, "Body."));
    let world = World::with_skills(&skills);
    for (key, left) in [
        ("c++", ["c-sharp", "git-helper", "git-helper-2"]),
        ("git_helper", ["c-plus-plus", "c-sharp", "git-helper"]),
        ("git-helper", ["c-plus-plus", "c-sharp", "git-helper-2"]),
    ] {
        world.write("~/.app/settings.toml", &format!("[skills]\n\"{key}\" = \"off\""));
        assert_eq!(world.offered(), left, "{key}");

        world.write("~/.app/settings.toml", "");
        let mut options = SessionOptions::default();
        options.except = vec![key.parse().unwrap()];
        let session = world.session().library().blocking_session_with(options).unwrap();
        assert_eq!(offered(&session), left, "{key}");
    }
}

#[test]
fn a_project_does_not_bring_back_a_skill_by_taking_its_normal_form() {
    let world = World::with(&[
        ("~/.agents/skills/git_helper/SKILL.md", "The user's."),
        ("~/.app/settings.toml", "[skills]\ngit-helper = \"off\""),
        (".agents/skills/git-helper/SKILL.md", "The project's."),
    ]);
    assert_eq!(world.offered(), [""; 0]);
}

#[test]
fn a_name_as_written_holds_under_every_qualifier() {
    let mut world = World::with(&[
        ("~/.agents/skills/git_helper/SKILL.md", "[user git_helper]"),
        ("~/.agents/skills/git-helper/SKILL.md", "[user git-helper]"),
        ("~/My_Plug/skills/a_b/SKILL.md", "[plug a_b]"),
        ("~/My_Plug/skills/a-b/SKILL.md", "[plug a-b]"),
        ("~/My_Plug/skills/x_y/SKILL.md", "[plug x_y]"),
        ("~/My_Plug/skills/c/SKILL.md", "[plug c]"),
        ("~/My_Plug/skills/c++/SKILL.md", "[plug c++]"),
        ("~/other/skills/x-y/SKILL.md", "[other x-y]"),
    ]);
    world.config.plugins =
        ["~/My_Plug", "~/other"].map(|it| Plugin::trusted(world.path(it))).into();
    for (typed, body) in [
        ("user:git_helper", "[user git_helper]"),
        ("user:git-helper", "[user git-helper]"),
        ("My_Plug:a_b", "[plug a_b]"),
        ("my-plug:a_b", "[plug a_b]"),
        ("My_Plug:a-b", "[plug a-b]"),
        ("plugin:my-plug:a_b", "[plug a_b]"),
        ("a_b", "[plug a_b]"),
        ("a-b", "[plug a-b]"),
        ("x_y", "[plug x_y]"),
        ("x-y", "[other x-y]"),
        ("c++", "[plug c++]"),
        ("My_Plug:c++", "[plug c++]"),
    ] {
        assert_has(&load(&mut world.session(), typed).content, body);
        assert_has(&text(&world.session().prompt(&format!("/{typed}"))), body);
    }
}

#[test]
fn search_tells_languages_apart_by_their_signs() {
    let described = |language| format!("---\ndescription: Writes {language} code\n---\nBody.");
    let world = World::with_skills(&[
        ("one", &described("C")),
        ("two", &described("C++")),
        ("three", &described("C#")),
    ]);
    for (query, name) in [("c++17 code", "two"), ("some C# code", "three"), ("code in c", "one")] {
        assert_eq!(world.session().trial(name, query).unwrap().rank, Some(1), "{query}");
    }
}

#[test]
fn a_name_with_a_colon_runs() {
    let world = World::with_skills(&[("ship", "---\nname: ops:ship\n---\nShips.")]);
    for typed in ["/ops:ship", "/ops-ship", "/ship"] {
        assert_eq!(invoked(&world.session().prompt(typed)), ["ops-ship"], "{typed}");
    }
}

#[test]
fn a_command_is_named_by_its_file_and_a_readme_is_none() {
    let world = World::with(&[
        (".claude/commands/ship.md", "---\nname: Release Helper\n---\nShips."),
        (".claude/commands/README.md", "About these commands."),
        (".claude/commands/ops/readme.md", "About these too."),
    ]);
    assert_eq!(world.offered(), ["ship"]);
    assert_eq!(invoked(&world.session().prompt("/release-helper")), ["ship"]);
    assert_eq!(world.problems(), [""; 0]);
}

#[test]
fn the_users_command_runs_beside_a_skill_for_the_model_alone() {
    let world = World::with(&[
        (".claude/skills/tidy/SKILL.md", "---\nuser-invocable: false\n---\nFor the model."),
        (".claude/commands/tidy.md", "For the user."),
    ]);
    assert_has(&text(&world.session().prompt("/tidy")), "For the user.");
    assert_has(&load(&mut world.session(), "tidy").content, "For the model.");
    let menu = world.session().commands();
    assert_eq!(
        Vec::from_iter(menu.iter().map(|it| (it.name.as_str(), &*it.description))),
        [("tidy", "For the user.")]
    );
}

/// One generated skill or command.
#[derive(Debug)]
struct Written {
    path: String,
    /// Its folder's or file's name, and its frontmatter's, in lower case.
    names: Vec<String>,
}

fn generate(world: &World, rng: &mut fastrand::Rng) -> BTreeMap<String, Written> {
    const NAMES: [&str; 16] = [
        "c",
        "c#",
        "c++",
        "C++",
        "a-b",
        "a_b",
        "a.b",
        "A_B",
        "a-b-2",
        "_a",
        "a",
        "a:b",
        "café",
        "cafe\u{301}",
        "a--b",
        "a+",
    ];
    const ROOTS: [&str; 5] = [
        ".agents/skills",
        ".agents/skills/more",
        ".claude/skills",
        "~/.agents/skills",
        ".claude/commands",
    ];
    let mut by_body = BTreeMap::new();
    for number in 0..rng.usize(2..9) {
        let (root, folder) = (rng.choice(ROOTS).unwrap(), rng.choice(NAMES).unwrap());
        let path = match root {
            ".claude/commands" => format!("{root}/{folder}.md"),
            _ => format!("{root}/{folder}/SKILL.md"),
        };
        if world.path(&path).exists() {
            continue;
        }
        let name = rng.choice(NAMES).filter(|_| rng.u8(..3) == 0);
        let key = name.map(|name| format!("name: \"{name}\"\n")).unwrap_or_default();
        let flags = ["", "", "", "user-invocable: false\n", "disable-model-invocation: true\n"];
        let body = format!("Body number {number}.");
        world.write(
            &path,
            &format!("---\n{key}{}description: D\n---\n{body}", rng.choice(flags).unwrap()),
        );
        let names = [folder].into_iter().chain(name).map(skill_types::fold_case).collect();
        by_body.insert(body, Written { path, names });
    }
    by_body
}

#[test]
fn every_skill_answers_to_its_listed_name_and_no_written_name_gives_another() {
    for seed in 0..1200 {
        let world = World::with(&[]);
        let all = generate(&world, &mut fastrand::Rng::with_seed(seed));
        let library = world.session().library().clone();
        let source =
            |content: &str| all.iter().find(|(body, _)| content.contains(*body)).map(|it| it.1);
        let by_model = |name: &str| source(&load(&mut library.blocking_session(), name).content);
        let by_user = |name: &str| {
            let reply = library.blocking_session().prompt(&format!("/{name}"));
            source(&text(&reply))
        };

        for skill in library.blocking_session().skills() {
            let is_it = |found: Option<&Written>| {
                found.is_some_and(|it| skill.location.file() == Some(&world.path(&it.path)))
            };
            let name = skill.name.as_str();
            assert_eq!(is_it(by_model(name)), skill.model_may_use(), "seed {seed}: {name}");
            assert_eq!(is_it(by_user(name)), skill.user_may_use(), "seed {seed}: /{name}");
        }
        for name in all.values().flat_map(|written| &written.names) {
            for found in [by_model(name), by_user(name)].into_iter().flatten() {
                assert!(
                    found.names.contains(name),
                    "seed {seed}: {name} gave {found:?} of {all:?}"
                );
            }
        }
    }
}
