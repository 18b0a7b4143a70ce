//! Each agent's folders, the variables that move them, and its plugins.

use crate::*;

const FOLDERS: [&str; 16] = [
    ".codex/skills",
    ".gemini/skills",
    ".github/skills",
    ".opencode/skill",
    ".opencode/skills",
    ".windsurf/skills",
    ".pi/skills",
    "~/.codex/skills",
    "~/.gemini/skills",
    "~/.copilot/skills",
    "~/.config/opencode/skills",
    "~/.codeium/windsurf/skills",
    "~/.pi/agent/skills",
    "~/.gemini/extensions/a/skills",
    "~/.gemini/extensions/b/skills",
    "~/.config/opencode/skill",
];

#[test]
fn a_vendor_that_is_not_read_is_named_until_it_is_read_or_ignored() {
    let mut world = World::with(&[]);
    for (number, folder) in FOLDERS.iter().enumerate() {
        world.write(&format!("{folder}/skill{number}/SKILL.md"), "Body.");
    }
    let unread = |world: &World| {
        Vec::from_iter(world.session().library().unread_vendors().into_iter().map(|it| it.name))
    };
    assert_eq!(world.offered(), [""; 0]);
    assert_eq!(unread(&world), VENDORS);

    world.config.settings.ignored_vendors = vec!["pi".into()];
    assert_eq!(unread(&world), VENDORS[..5]);
    world.config.settings.ignored_vendors.clear();
    let world = world.reading_every_vendor();
    assert_eq!(world.offered().len(), FOLDERS.len());
    assert_eq!(unread(&world), [""; 0]);
}

#[test]
fn a_variable_moves_a_vendors_skills_and_its_switches() {
    for (variable, folder, switches, off) in [
        ("CLAUDE_CONFIG_DIR", "", "settings.json", r#"{"skillOverrides": {"off": "off"}}"#),
        ("GROK_HOME", "", "config.toml", "[skills]\ndisabled = [\"off\"]"),
        ("CODEX_HOME", "", "config.toml", "[[skills.config]]\nname = \"off\"\nenabled = false"),
        (
            "XDG_CONFIG_HOME",
            "opencode/",
            "opencode.json",
            r#"{"permission": {"skill": {"off": "deny"}}}"#,
        ),
    ] {
        let mut world = World::with(&[
            (&format!("~/moved/{folder}skills/on/SKILL.md"), "A"),
            (&format!("~/moved/{folder}skills/off/SKILL.md"), "B"),
            (&format!("~/moved/{folder}{switches}"), off),
        ])
        .reading_every_vendor();
        world.config.vendor_variables.insert(variable.into(), world.path("~/moved"));
        assert_eq!(world.offered(), ["on"], "{variable}");
    }
}

#[test]
fn each_kind_of_manifest_names_its_plugin_and_a_malformed_one_has_its_line() {
    for manifest in [
        ".claude-plugin/plugin.json",
        ".grok-plugin/plugin.json",
        ".codex-plugin/plugin.json",
        "gemini-extension.json",
        "plugin.json",
    ] {
        let mut world = World::with(&[
            ("~/kit/skills/a/SKILL.md", "A"),
            ("~/.agents/skills/own/SKILL.md", "B"),
        ]);
        world.config.plugins = vec![Plugin::trusted(world.path("~/kit"))];
        world.write(&format!("~/kit/{manifest}"), "\u{feff}{\"name\": \"named\"}\r\n");
        assert_eq!(world.offered(), ["named:a", "own"], "{manifest}");

        world.write(&format!("~/kit/{manifest}"), "{\n\"name\": \"named\",\n}");
        assert_eq!(world.offered(), ["own"], "{manifest}");
        let file = manifest.rsplit('/').next().unwrap();
        assert_eq!(world.problems(), [format!("invalid-plugin {file}:3")]);
    }
}

#[test]
fn plugins_at_home_load_unless_their_agent_has_them_off() {
    let world = World::with(&[
        ("~/.grok/plugins/on/skills/a/SKILL.md", "A"),
        ("~/.grok/plugins/off/skills/b/SKILL.md", "B"),
        ("~/.grok/config.toml", "[plugins]\ndisabled = [\"off\"]"),
        ("~/.gemini/extensions/here/gemini-extension.json", r#"{"name": "here"}"#),
        ("~/.gemini/extensions/here/commands/c.toml", "prompt = \"C\""),
        ("~/.gemini/extensions/away/skills/d/SKILL.md", "D"),
    ])
    .reading_every_vendor();
    let (file, all) =
        ("~/.gemini/extensions/extension-enablement.json", format!("{}/*", world.base.display()));
    let overrides =
        json!({"away": {"overrides": [format!("!{all}")]}, "here": {"overrides": ["!/*", all]}});
    world.write(file, &overrides.to_string());
    assert_eq!(world.offered(), ["here:c", "on:a"]);

    world.write(file, "{\"away\": ");
    assert_eq!(world.offered(), ["on:a"]);
    assert_eq!(world.problems(), ["invalid-settings extension-enablement.json:1"]);
}

#[test]
fn a_stale_install_path_is_looked_for_under_this_home() {
    let world = World::with(&[("~/.claude/plugins/cache/kit/skills/a/SKILL.md", "A")]);
    for recorded in
        ["/gone/plugins/me/.claude/plugins/cache/kit", r"C:\Users\me\.claude\plugins\cache\kit"]
    {
        world.install("kit", json!({"installPath": recorded}));
        assert_eq!(world.offered(), ["kit:a"], "{recorded}");
    }
    world.write("~/outside/skills/b/SKILL.md", "B");
    world.install("kit", json!({"installPath": "/gone/plugins/../../outside"}));
    assert_eq!(world.offered(), [""; 0]);
}

#[test]
fn an_identical_copy_of_a_plugins_skill_is_listed_once() {
    let of_plugin = "~/.claude/plugins/cache/kit/skills/pdf/SKILL.md";
    let world =
        World::with(&[("~/.claude/skills/pdf/SKILL.md", "Reads.\r\n"), (of_plugin, "Reads.\n")]);
    world.install("kit", json!({}));
    assert_eq!(world.offered(), ["pdf"]);
    assert_has(&text(&world.session().prompt("/kit:pdf")), "Reads.");

    world.write(of_plugin, "Reads.\n\nAnd writes.");
    assert_eq!(world.offered(), ["kit:pdf", "pdf"]);
}

#[test]
fn a_plugin_at_home_is_switched_off_by_either_name_and_its_skill_by_its_bare_one() {
    for (settings, left) in [
        (r#"{"extensions": {"disabled": ["kit"]}}"#, &[][..]),
        (r#"{"extensions": {"disabled": ["kit-main"]}}"#, &[]),
        (r#"{"skills": {"disabled": ["a"]}}"#, &["kit:b"]),
    ] {
        let world = World::with(&[
            ("~/.gemini/extensions/kit-main/gemini-extension.json", r#"{"name": "kit"}"#),
            ("~/.gemini/extensions/kit-main/skills/a/SKILL.md", "A"),
            ("~/.gemini/extensions/kit-main/skills/b/SKILL.md", "B"),
            ("~/.gemini/settings.json", settings),
        ]);
        assert_eq!(world.reading_every_vendor().offered(), left, "{settings}");
    }
}
