//! Hosts other than a terminal: many users, skills from code, files elsewhere, and async waiting.
#![cfg(test)]
#![cfg(unix)]

mod chat;
mod context;
mod elsewhere;
mod files;
mod indexing;
mod scale;
mod sources;
mod views;
mod waiting;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use agent_core::*;
use serde_json::json;
use skill_support::fs::real_path;

const LONG_WAIT: Duration = Duration::from_secs(60);

/// A trusted repository, and a folder of the host's skills beside it.
struct World {
    _folder: tempfile::TempDir,
    base: PathBuf,
    config: Config,
}

impl World {
    /// Each path is relative to the folder that holds `project` and `skills`.
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let base = real_path(folder.path());
        let mut config = Config::new("app", base.join("project"));
        (config.trust, config.skills_dirs) = (Trust::Granted, vec![base.join("skills")]);
        let world = Self { _folder: folder, base, config };
        world.write("project/.git/HEAD", "");
        for (path, text) in files {
            world.write(path, text);
        }
        world
    }

    fn path(&self, path: &str) -> PathBuf {
        self.base.join(path)
    }

    fn write(&self, path: &str, text: &str) {
        std::fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::fs::write(self.path(path), text).unwrap();
    }

    fn link(&self, path: &str, to: &str) {
        std::fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(self.path(to), self.path(path)).unwrap();
    }

    fn library(&self) -> Library {
        Library::open_blocking(self.config.clone(), Options::default())
    }
}

fn options(change: impl FnOnce(&mut SessionOptions)) -> SessionOptions {
    let mut options = SessionOptions::default();
    change(&mut options);
    options
}

fn open(library: &Library, change: impl FnOnce(&mut SessionOptions)) -> blocking::Session {
    library.blocking_session_with(options(change)).unwrap()
}

fn in_code(skills: &[(&str, &str)]) -> Library {
    let library = Library::without_disk(Options::default());
    let skills = skills.iter().map(|(name, text)| Skill::new(*name, *text));
    library.attach("host".parse().unwrap(), Source::skills(skills));
    library
}

fn parsed<T: std::str::FromStr<Err: std::fmt::Debug>>(texts: &[&str]) -> Vec<T> {
    texts.iter().map(|text| text.parse().unwrap()).collect()
}

fn text(reply: &Reply) -> String {
    reply.messages.iter().map(|message| &*message.content).collect()
}

fn call(session: &mut blocking::Session, tool: &str, input: serde_json::Value) -> ToolResult {
    session.call_tool(&ToolCall::new(tool, input)).unwrap()
}

fn load(session: &mut blocking::Session, name: &str) -> String {
    call(session, "skill", json!({"name": name})).content
}

fn file(session: &mut blocking::Session, name: &str, file: &str) -> String {
    call(session, "skill", json!({"name": name, "file": file})).content
}

fn read(session: &mut blocking::Session, path: &str) -> String {
    text(&session.tools_finished(&[ToolCall::new("read_file", json!({"path": path}))]))
}

fn bash(line: &str) -> ToolCall {
    ToolCall::new("bash", json!({"command": line}))
}

fn stored(session: &blocking::Session) -> SessionState {
    serde_json::from_str(&serde_json::to_string(&session.save()).unwrap()).unwrap()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}

#[track_caller]
fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in {text:?}");
}

/// Runs nothing, and notes each command with its folder and its session. `hang` never ends.
#[derive(Default)]
struct Sandbox(Mutex<Vec<String>>);

impl Sandbox {
    fn ran(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }
}

impl AsyncRunner for Sandbox {
    fn run<'a>(
        &'a self,
        job: &'a Job<'a>,
        session: &'a SessionInfo,
    ) -> BoxFuture<'a, Result<Output, RunError>> {
        let (command, name) = (&job.command.display, session.name.as_deref().unwrap_or_default());
        self.0.lock().unwrap().push(format!("{name}@{}: {command}", job.cwd.display()));
        Box::pin(async move {
            if command == "hang" {
                std::future::pending::<()>().await;
            }
            Ok(Output::new(format!("ran {command}"), Some(0)))
        })
    }
}
