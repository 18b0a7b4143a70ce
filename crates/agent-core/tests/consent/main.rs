//! Who may give a skill its powers, and when they end, on real files.
#![cfg(test)]
#![cfg(unix)]

mod model;
mod restrictions;
mod speakers;
mod stored;
mod versions;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use agent_core::blocking::Session;
use agent_core::skill_expand::{Job, Output, RunError};
use agent_core::*;
use serde_json::json;
use skill_support::fs::real_path;

/// A grant, a hook and a snippet that the grant covers.
const SHIP: &str = "---\nallowed-tools: Bash(ship *)\nhooks: {Stop: [{hooks: [{type: command, command: make}]}]}\n---\n!`ship it`";

/// Runs nothing, and notes each command that it is handed.
#[derive(Default)]
struct Recorder(Mutex<Vec<String>>);

impl Runner for Recorder {
    fn run(&self, job: &Job<'_>) -> Result<Output, RunError> {
        self.0.lock().unwrap().push(job.command.display.clone());
        Ok(Output::new(format!("ran {}", job.command.display), Some(0)))
    }
}

/// A repository and a home folder. Paths are relative to the first, or start with `~/`.
struct World {
    _folder: tempfile::TempDir,
    base: PathBuf,
    config: Config,
    options: Options,
    recorder: Arc<Recorder>,
}

impl World {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let base = real_path(folder.path());
        let mut config = Config::new("app", base.join("project"));
        config.home = Some(base.join("home"));
        let (mut options, recorder) = (Options::default(), Arc::<Recorder>::default());
        options.snippets.as_mut().unwrap().runner = recorder.clone();
        let world = Self { _folder: folder, base, config, options, recorder };
        world.write(".git/HEAD", "");
        world.write("~/.profile", "");
        world
    }

    /// A project that was trusted with these skills in it.
    fn trusting(skills: &[(&str, &str)]) -> Self {
        let world = Self::new();
        for (name, text) in skills {
            world.skill(name, text);
        }
        world.trust();
        world
    }

    fn path(&self, path: &str) -> PathBuf {
        let (top, rest) = path.strip_prefix("~/").map_or(("project", path), |rest| ("home", rest));
        self.base.join(top).join(rest)
    }

    fn write(&self, path: &str, text: &str) {
        std::fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::fs::write(self.path(path), text).unwrap();
    }

    /// `name` may start with the folder that holds the dot-folder, as in `~/ship` or `pkg/ship`.
    fn skill(&self, name: &str, text: &str) {
        let (owner, name) = name.rsplit_once('/').unwrap_or((".", name));
        self.write(&format!("{owner}/.agents/skills/{name}/SKILL.md"), text);
    }

    fn store(&self) -> (TrustStore, Project) {
        (self.config.trust_store().unwrap(), Project::locate(&self.config))
    }

    fn trust(&self) {
        let (store, project) = self.store();
        store.trust(&project).unwrap();
    }

    fn untrust(&self) {
        let (store, project) = self.store();
        store.untrust(&project).unwrap();
    }

    fn deny(&mut self, rule: &str) {
        self.options.deny.push(rule.parse().unwrap());
    }

    /// A session in a library of its own, as in a new process.
    fn session(&self) -> Session {
        Library::open_blocking(self.config.clone(), self.options.clone()).blocking_session()
    }

    fn resume(&self, saved: &Session) -> Session {
        let mut session = self.session();
        session
            .restore(serde_json::from_str(&serde_json::to_string(&saved.save()).unwrap()).unwrap());
        session
    }

    /// The commands that ran since the last call.
    fn ran(&self) -> Vec<String> {
        std::mem::take(&mut self.recorder.0.lock().unwrap())
    }
}

/// A source of the one skill `tips`.
struct Remote;

impl SkillSource for Remote {
    fn list(&self) -> Result<RemoteListing, SourceError> {
        let entry = RemoteEntry { uri: "db://1".into(), name: "tips".into(), head: "Tips.".into() };
        Ok(RemoteListing { entries: vec![entry], problems: Vec::new() })
    }

    fn fetch(&self, _uri: &str, _arguments: &str) -> Result<RemoteSkill, SourceError> {
        let version = Some("1".into());
        Ok(RemoteSkill {
            text: "Tips.".into(),
            is_rendered: true,
            version,
            ..RemoteSkill::default()
        })
    }
}

fn attach(session: &Session, source: Arc<dyn SkillSource>) {
    session.library().attach("db".parse().unwrap(), source);
    session.library().wait_for_sources_blocking(Duration::from_secs(60));
}

/// A file's times lag the clock, so a write must wait in order to count as later than now.
fn let_the_clock_tick() {
    std::thread::sleep(Duration::from_millis(25));
}

fn verdict(session: &mut Session, line: &str) -> Verdict {
    session.permission(&ToolCall::new("bash", json!({"command": line})))
}

fn may(session: &mut Session, line: &str) -> bool {
    verdict(session, line) == Verdict::Granted
}

fn load(session: &mut Session, name: &str, arguments: &str) -> ToolResult {
    session.call_tool(&ToolCall::new("skill", json!({"name": name, "args": arguments}))).unwrap()
}

fn requests(session: &Session) -> Vec<ApprovalRequest> {
    session.open_requests().cloned().collect()
}

fn reasons(session: &Session) -> Vec<Reason> {
    session.open_requests().map(|request| request.reason.clone()).collect()
}

fn approve_first(session: &mut Session) -> Reply {
    let id = requests(session).remove(0).id;
    session.approve(&id)
}

fn text(reply: &Reply) -> String {
    reply.messages.iter().map(|message| &*message.content).collect()
}

/// What the effects tell the host to do with hooks: `+name` to register, and `-name` to drop.
fn hook_changes(effects: &[Effect]) -> Vec<String> {
    let change = |effect: &Effect| match effect {
        Effect::Invoked(it) if !it.powers.hooks.is_empty() => Some(format!("+{}", it.skill)),
        Effect::Approved { skill, powers } if !powers.hooks.is_empty() => Some(format!("+{skill}")),
        Effect::HooksRestored { skill, hooks, .. } if !hooks.is_empty() => {
            Some(format!("+{skill}"))
        }
        Effect::HooksWithdrawn { skill, .. } => Some(format!("-{skill}")),
        _ => None,
    };
    effects.iter().filter_map(change).collect()
}

fn fork_in(effects: &[Effect]) -> Fork {
    effects.iter().find_map(Effect::as_fork).unwrap().clone()
}

const NOTHING: [&str; 0] = [];
