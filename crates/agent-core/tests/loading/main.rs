//! What people have on their disks loads as they meant it, and what does not has a true reason.
#![cfg(test)]
#![cfg(unix)]

mod dialects;
mod invoking;
mod names;
mod requirements;
mod settings;
mod vendors;
mod why;

use std::path::PathBuf;

use agent_core::blocking::Session;
use agent_core::*;
use serde_json::json;
use skill_support::fs::real_path;

const VENDORS: [&str; 6] = ["codex", "gemini", "copilot", "opencode", "windsurf", "pi"];

/// A trusted repository and a home folder.
struct World {
    _folder: tempfile::TempDir,
    base: PathBuf,
    config: Config,
    options: Options,
}

impl World {
    /// A path is relative to the project, unless it starts with `~/`.
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let base = real_path(folder.path());
        let mut config = Config::new("app", base.join("project"));
        (config.trust, config.home) = (Trust::Granted, Some(base.join("home")));
        config.read_settings_files = true;
        let world = Self { _folder: folder, base, config, options: Options::default() };
        world.write(".git/HEAD", "");
        for (path, text) in files {
            world.write(path, text);
        }
        world
    }

    /// Each is a folder in the project's root of skills, with its file's text.
    fn with_skills(skills: &[(&str, &str)]) -> Self {
        let world = Self::with(&[]);
        for (folder, text) in skills {
            world.write(&format!(".agents/skills/{folder}/SKILL.md"), text);
        }
        world
    }

    fn reading_every_vendor(mut self) -> Self {
        self.config.settings.extra_vendors = VENDORS.map(String::from).into();
        self
    }

    fn path(&self, path: &str) -> PathBuf {
        match path.strip_prefix("~/") {
            Some(at_home) => self.base.join("home").join(at_home),
            None => self.base.join("project").join(path),
        }
    }

    fn write(&self, path: &str, text: &str) {
        std::fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::fs::write(self.path(path), text).unwrap();
    }

    fn link(&self, path: &str, to: &str) {
        std::fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(self.path(to), self.path(path)).unwrap();
    }

    /// Records `~/.claude/plugins/cache/NAME` as installed, with more keys for its record.
    fn install(&self, name: &str, mut record: serde_json::Value) {
        let folder = self.path(&format!("~/.claude/plugins/cache/{name}"));
        record.as_object_mut().unwrap().entry("installPath").or_insert(json!(folder));
        let records = json!({"version": 2, "plugins": {format!("{name}@market"): [record]}});
        self.write("~/.claude/plugins/installed_plugins.json", &records.to_string());
    }

    fn session(&self) -> Session {
        Library::open_blocking(self.config.clone(), self.options.clone()).blocking_session()
    }

    /// The names of the skills that the model may use, sorted.
    fn offered(&self) -> Vec<String> {
        offered(&self.session())
    }

    /// Each finding above a note as `code file:line`, with only the file's name.
    fn problems(&self) -> Vec<String> {
        let brief = |it: &Diagnostic| {
            let file = it.path.as_ref().unwrap().file_name().unwrap().display();
            let line = it.line.map(|line| format!(":{line}")).unwrap_or_default();
            format!("{} {file}{line}", it.code)
        };
        let all = self.session().diagnostics();
        all.iter().filter(|it| it.severity > Severity::Note).map(brief).collect()
    }
}

fn offered(session: &Session) -> Vec<String> {
    let skills = session.skills().filter(|skill| session.is_offered(skill));
    let mut names = Vec::from_iter(skills.map(|skill| skill.name.to_string()));
    names.sort();
    names
}

fn text(reply: &Reply) -> String {
    reply.messages.iter().map(|message| &*message.content).collect()
}

fn load(session: &mut Session, name: &str) -> ToolResult {
    session.call_tool(&ToolCall::new("skill", json!({"name": name}))).unwrap()
}

/// The skills that a message runs.
fn invoked(reply: &Reply) -> Vec<String> {
    let name = |effect: &Effect| match effect {
        Effect::Invoked(invocation) => Some(invocation.skill.to_string()),
        _ => None,
    };
    reply.effects.iter().filter_map(name).collect()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}

#[track_caller]
fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in {text:?}");
}
