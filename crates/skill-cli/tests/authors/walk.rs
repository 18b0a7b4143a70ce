//! Which files `check` looks at, and which it may change.

use std::collections::BTreeSet;

use agent_core::skill_discovery::{Vendor, scan_path};
use agent_core::{Config, Library, Options, Plugin, Touch, Trust};

use crate::*;

const DAMAGED: &str = "---\ndescription: Use when: red\n---\nBody.\n";

#[test]
fn a_skill_at_the_top_does_not_hide_the_others() {
    let paths =
        [".claude/skills/SKILL.md", ".claude/skills/a/SKILL.md", "SKILL.md", "skills/b/SKILL.md"];
    let world = World::with(&paths.map(|path| (path, "Body.")));
    assert_eq!(world.checked("check"), paths);
    assert_eq!(world.checked("check .claude/skills"), paths[..2]);
}

#[test]
fn documents_are_left_alone() {
    let documents = [
        "docs/skills/intro.md",
        "docs/commands/run.md",
        "src/commands/build/README.md",
        "build/a/SKILL.md",
    ];
    let world = World::with(&documents.map(|path| (path, DAMAGED)));
    world.write(".gitignore", "build/\n");
    world.write(".claude/commands/real.md", DAMAGED);
    assert_eq!(world.checked("check"), [".claude/commands/real.md"]);
    assert_has(&world.run("check --fix", 0), "Fixed 1 file");
    assert_eq!(documents.map(|path| world.read(path)), [DAMAGED; 4]);
}

#[test]
fn a_page_called_skill_is_no_skill_and_hides_none() {
    let world = World::with(&[
        ("docs/skill.md", "---\ntitle: Skills\ndescription: About skills\n---\nText."),
        ("docs/example/SKILL.md", &described("Ships")),
        ("shelf/a/skill.md", &described("Tests")),
    ]);
    assert_eq!(world.checked("check"), ["docs/example/SKILL.md", "shelf/a/skill.md"]);
}

#[test]
fn what_the_settings_ignore_is_checked_only_when_it_is_named() {
    let world = World::with(&[
        ("fixtures/a/SKILL.md", DAMAGED),
        ("skills/b/SKILL.md", &described("Ships")),
        (".skillgate/settings.toml", "ignored_paths = [\"fixtures\"]"),
    ]);
    assert_eq!(world.checked("check"), ["skills/b/SKILL.md"]);
    assert_eq!(world.checked("check fixtures"), ["fixtures/a/SKILL.md"]);
}

#[test]
fn a_skill_that_would_never_load_does_not_pass() {
    for (path, code) in [
        (".claude/skill/ship/SKILL.md", "misplaced-folder"),
        (".agents/Skills/ship/SKILL.md", "misplaced-folder"),
        (".claude-plugin/skills/ship/SKILL.md", "misplaced-folder"),
        (".claude/command/ship.md", "misplaced-folder"),
        (".claude/skills/ship/SKILLS.md", "loose-file"),
        (".claude/skills/ship/SKILL.md.txt", "loose-file"),
        (".claude/skills/ship/ship.md", "loose-file"),
    ] {
        let world = World::with(&[(path, &described("Ships"))]);
        assert_has(&world.run("check", 1), code);
        if code == "loose-file" {
            assert_has(&world.run("why ship", 1), "is called SKILL.md");
            assert_has(&world.run("show ship", 1), "is called SKILL.md");
        }
    }
    let world = World::with(&[
        (".opencode/skill/a/SKILL.md", &described("Ships")),
        (".claude-plugin/plugin.json", r#"{"skills": "./.claude-plugin/skills"}"#),
        (".claude-plugin/skills/b/SKILL.md", &described("Tests")),
    ]);
    world.run("check", 0);
}

#[test]
fn a_manifest_with_two_mistakes_is_one_file_and_costs_only_those_paths() {
    let world = World::with(&[
        (".claude-plugin/plugin.json", r#"{"skills": ["./gone", "./lost"]}"#),
        ("more/ship/SKILL.md", &described("Ships")),
    ]);
    assert_eq!(world.checked("check"), [".claude-plugin/plugin.json", "more/ship/SKILL.md"]);
    assert_has(&world.run("--plugin-dir . why ship", 1), "manifest does not reach it");
}

#[test]
fn what_loading_would_report_of_a_plugin_is_reported() {
    for (manifest, expected) in [
        ("{\"name\": \"kit\",\n\"skills\": \"./gone\"}", "invalid-plugin:2"),
        ("{\"name\": \"kit\",\n\n}", "invalid-plugin:3"),
        ("{\"name\": \"kit\", \"commands\": [\"../outside\"]}", "invalid-plugin:1"),
    ] {
        let world = World::with(&[
            ("kit/.claude-plugin/plugin.json", manifest),
            ("kit/skills/a/SKILL.md", &described("Ships")),
        ]);
        assert_eq!(world.diagnostics("check"), [expected]);
        world.run("check kit/.claude-plugin/plugin.json", 1);
    }
    let world =
        World::with(&[("kit/.claude-plugin/plugin.json", "{}"), ("../outside/SKILL.md", "Body.")]);
    world.link("kit/skills/out", "../outside");
    assert_eq!(world.diagnostics("check"), ["unsafe-link:null"]);
}

#[test]
fn a_marketplaces_entries_are_checked() {
    let entries = r#"{"plugins": [
        {"name": "sound", "source": "./sound", "commands": "./more"},
        {"name": "remote", "source": {"source": "github", "repo": "a/b"}},
        {"name": "gone", "source": "./gone"}
    ]}"#;
    let world = World::with(&[
        (".claude-plugin/marketplace.json", entries),
        ("sound/more/go.md", &described("Goes")),
    ]);
    assert_eq!(world.diagnostics("check"), ["invalid-plugin:4"]);
    assert_eq!(world.checked("check"), [".claude-plugin/marketplace.json", "sound/more/go.md"]);
}

#[test]
fn fix_does_not_follow_a_link_out_of_what_it_was_given() {
    let world = World::with(&[("../outside/SKILL.md", DAMAGED), ("../other/SKILL.md", DAMAGED)]);
    world.link("skills/file/SKILL.md", "../outside/SKILL.md");
    world.link("skills/folder", "../other");
    assert_has(&world.run("check --fix", 1), "invalid-yaml");
    assert_eq!([world.read("../outside/SKILL.md"), world.read("../other/SKILL.md")], [DAMAGED; 2]);
}

#[test]
fn undo_passes_over_a_file_that_is_gone() {
    let world = World::with(&[("skills/a/SKILL.md", DAMAGED), ("skills/b/SKILL.md", DAMAGED)]);
    world.run("check skills/a --fix", 0);
    world.run("check skills/b --fix", 0);
    fs::remove_dir_all(world.path("skills/b")).unwrap();
    assert_has(&world.run("undo", 0), "Deleted since");
    assert_has(&world.run("undo", 0), "Restored");
    assert_eq!(world.read("skills/a/SKILL.md"), DAMAGED);
}

/// Writes a tree of roots, skills, links and plugins, and returns the folders of the last.
fn generate(world: &World, rng: &mut fastrand::Rng) -> Vec<PathBuf> {
    const OWNERS: [&str; 6] = ["", "", "pkg/", "pkg/deep/", "docs/skills/", "kit/"];
    const ROOTS: [&str; 12] = [
        ".agents/skills",
        ".claude/skills",
        ".claude/commands",
        ".app/skills",
        ".gemini/commands",
        ".codex/prompts",
        ".github/prompts",
        ".opencode/skill",
        "skills",
        "commands",
        "extra",
        "shelf",
    ];
    const FOLDERS: [&str; 6] = ["", "a/", "b/", "a/b/", "skills/a/", "commands/"];
    const FILES: [&str; 7] =
        ["SKILL.md", "SKILL.md", "skill.md", "run.md", "run.toml", "ask.prompt.md", "README.md"];
    let mut folders = Vec::new();
    for _ in 0..rng.usize(3..25) {
        let root = format!("{}{}", rng.choice(OWNERS).unwrap(), rng.choice(ROOTS).unwrap());
        let folder = format!("{root}/{}", rng.choice(FOLDERS).unwrap());
        world.write(&format!("{folder}{}", rng.choice(FILES).unwrap()), "prompt = \"Text.\"");
        folders.extend([root, folder]);
    }
    for number in 0..rng.usize(..3) {
        let (from, to) = (rng.choice(&folders).unwrap(), rng.choice(&folders).unwrap());
        world.link(&format!("{from}/link{number}"), to);
    }
    if rng.bool() {
        world.write(
            ".gitignore",
            rng.choice([".claude/", "skills", "a/", "*.md", "pkg/deep"]).unwrap(),
        );
    }
    if rng.bool() {
        world.write(".app/settings.toml", "extra_paths = [\"shelf\"]");
    }
    let manifests = [
        r#"{"name": "kit"}"#,
        r#"{"skills": ["./extra"], "commands": "./shelf"}"#,
        r#"{"skills": "./"}"#,
    ];
    let plugins = ["", "kit/"].into_iter().filter(|_| rng.bool()).collect::<Vec<_>>();
    for plugin in &plugins {
        world.write(&format!("{plugin}.claude-plugin/plugin.json"), rng.choice(manifests).unwrap());
    }
    plugins.iter().map(|plugin| world.path(plugin)).collect()
}

#[test]
fn check_looks_at_every_file_that_discovery_would_load() {
    let mut total = 0;
    for seed in 0..400 {
        let world = World::with(&[]);
        let mut config = Config::new("app", &world.project);
        let plugins = generate(&world, &mut fastrand::Rng::with_seed(seed));
        config.plugins = plugins.into_iter().map(Plugin::trusted).collect();
        config.vendors.extend(["codex", "gemini", "copilot", "opencode"].map(Vendor::named));
        (config.trust, config.read_settings_files) = (Trust::Granted, true);

        let real =
            |skill: &agent_core::SkillInfo| skill.location.file().unwrap().canonicalize().unwrap();
        let checked = scan_path(&world.project, &Config::new("app", &world.project));
        let checked: BTreeSet<_> = checked.iter().flatten().map(|skill| real(skill)).collect();
        let mut session = Library::open_blocking(config, Options::default()).blocking_session();
        let touches = ["pkg/deep/x", "docs/skills/x", "kit/x"].map(Touch::file);
        assert_eq!(session.touched(&touches).errors, []);
        for status in session.statuses() {
            assert!(
                checked.contains(&real(&status.skill)),
                "seed {seed}: {:?}",
                status.skill.location
            );
            total += 1;
        }
    }
    assert!(total > 1000, "only {total} files were loaded");
}
