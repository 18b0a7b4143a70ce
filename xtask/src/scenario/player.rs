//! Carries out the steps of a scenario, through the real crates on real folders.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use agent_core::skill_discovery::Project;
use agent_core::{Config, Effect, Fork, Library, Options, Plugin, Session, ToolCall, Trust};
use anyhow::{Context, bail};
use skill_support::fs::real_path;

use super::transcript::{self, Transcript};
use crate::shell::{with_parents, write};

pub(super) struct Player {
    _folder: tempfile::TempDir,
    base: PathBuf,
    config: Config,
    options: Options,
    session: Option<Session>,
    /// The id of each request for approval, oldest first, and the last fork.
    approvals: Vec<String>,
    fork: Option<Fork>,
}

impl Player {
    pub(super) fn new() -> anyhow::Result<Self> {
        let folder = tempfile::tempdir()?;
        let base = real_path(folder.path());
        ["project/.git", "home"].iter().try_for_each(|path| fs::create_dir_all(base.join(path)))?;
        let mut config = Config::new("myagent", base.join("project"));
        (config.home, config.read_settings_files) = (Some(base.join("home")), true);
        config.reserved_names.insert("help".parse()?);
        let mut options = Options::default();
        options.suggestion_deadline = Some(Duration::MAX);
        Ok(Self {
            _folder: folder,
            base,
            config,
            options,
            session: None,
            approvals: Vec::new(),
            fork: None,
        })
    }

    fn path(&self, written: &str) -> PathBuf {
        let inside = written.strip_prefix("~/").map_or(("project", written), |rest| ("home", rest));
        self.base.join(inside.0).join(inside.1)
    }

    /// What an event gave, or `None` for a step that changes the world.
    pub(super) async fn step(&mut self, line: &str, below: &str) -> anyhow::Result<Option<String>> {
        let base = self.base.to_string_lossy().replace('\\', "/");
        let (line, below) = (line.replace("$WORLD", &base), below.replace("$WORLD", &base));
        let (verb, rest) = line.split_once(' ').unwrap_or((&line, ""));
        if self.change_world(verb, rest, &below)? {
            return Ok(None);
        }
        let said = self.event(verb, &rest.replace("⏎", "\n")).await?;
        for effect in said.effects {
            match effect {
                Effect::ApprovalNeeded(request)
                    if !self.approvals.iter().any(|id| *id == *request.id) =>
                {
                    self.approvals.push(request.id.into());
                }
                Effect::Fork(fork) => self.fork = Some(*fork),
                _ => {}
            }
        }
        let text = if cfg!(windows) { said.text.replace('\\', "/") } else { said.text };
        Ok(Some(text.replace(&base, "")))
    }

    /// Whether the step was one of these.
    fn change_world(&mut self, verb: &str, rest: &str, below: &str) -> anyhow::Result<bool> {
        let (first, second) = rest.split_once(' ').unwrap_or((rest, ""));
        let path = self.path(first);
        match verb {
            "write" => write(path, &format!("{below}\n"))?,
            "skill" => write(
                path.join("SKILL.md"),
                &format!("---\ndescription: {second}\n{below}\n---\nBody.\n"),
            )?,
            "remove" if path.is_dir() => fs::remove_dir_all(path)?,
            "remove" => fs::remove_file(path)?,
            "move" => fs::rename(path, with_parents(self.path(second))?)?,
            #[cfg(unix)]
            "link" => std::os::unix::fs::symlink(self.path(second), with_parents(path)?)?,
            "fifo" => {
                crate::shell::run(std::process::Command::new("mkfifo").arg(with_parents(path)?))?;
            }
            "cd" => self.config.cwd = path,
            "plugin" if second == "untrusted" => self.config.plugins.push(Plugin::new(path)),
            "plugin" => self.config.plugins.push(Plugin::trusted(path)),
            "managed" => self.config.managed_dirs.push(path),
            "added" => self.config.added_dirs.push(path),
            "overlay" => self.config.workspace_user_dir = Some(path),
            "deny" => self.options.deny.push(rest.parse()?),
            "timeout" => {
                self.options.snippets.as_mut().context("no snippets")?.timeout =
                    Duration::from_millis(rest.parse()?);
            }
            "trust" | "untrust" => {
                let mut config = self.config.clone();
                config.cwd = if rest.is_empty() { config.cwd } else { path };
                let (store, project) =
                    (config.trust_store().context("no home")?, Project::locate(&config));
                if verb == "trust" { store.trust(&project) } else { store.untrust(&project) }?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    async fn event(&mut self, verb: &str, rest: &str) -> anyhow::Result<Transcript> {
        if matches!(verb, "start" | "catalog" | "resume") {
            let mut config = self.config.clone();
            config.trust = if rest == "trusted" { Trust::Granted } else { Trust::Stored };
            let mut session = Library::open(config, self.options.clone()).await.session();
            session.set_id("session-1");
            if verb == "catalog" {
                return Ok(transcript::catalog(&session));
            }
            if let Some(saved) = self.session.as_ref().filter(|_| verb == "resume") {
                session
                    .restore(serde_json::from_str(&serde_json::to_string(&saved.save())?)?)
                    .await;
            }
            return Ok(self.session.insert(session).poll().await.into());
        }
        let session = self.session.as_mut().context("`start` must come first")?;
        let (first, second) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        Ok(match verb {
            "prompt" => session.prompt(rest).await.into(),
            "tool" => {
                let calls =
                    rest.split(" && ").map(tool_call).collect::<anyhow::Result<Vec<_>>>()?;
                match session.call_tool(&calls[0]).await {
                    Some(result) => result.into(),
                    None => session.tools_finished(calls).await.into(),
                }
            }
            "load" => {
                let call =
                    ToolCall::new("skill", serde_json::json!({"name": first, "args": second}));
                session.call_tool(&call).await.context("the session has no `skill` tool")?.into()
            }
            "may" => Transcript::note(format_args!(
                "{}",
                serde_json::to_string(&session.permission(&tool_call(rest)?).await)?
            )),
            "preload" => session.preload(&Vec::from_iter(rest.split(' '))).await.into(),
            "approve" | "decline" => {
                let back: usize =
                    if rest.is_empty() { 1 } else { rest.trim_start_matches('-').parse()? };
                let id = self
                    .approvals
                    .iter()
                    .rev()
                    .nth(back.saturating_sub(1))
                    .context("there is no such request")?;
                let reply = if verb == "approve" {
                    session.approve(id).await
                } else {
                    session.decline(id).await
                };
                let Transcript { text, effects } = reply.into();
                Transcript { text: text.replace(id, "ID"), effects }
            }
            "menu" => transcript::menu(session),
            "concise" => {
                session.set_concise(rest == "on");
                session.poll().await.into()
            }
            "subagent" => {
                *session =
                    self.fork.take().map_or_else(|| session.subagent(), |fork| session.fork(&fork));
                session.poll().await.into()
            }
            "compact" => session.compact().await.into(),
            "clear" => session.clear().await.into(),
            "reload" => session.reload().await.into(),
            _ => bail!("there is no such step"),
        })
    }
}

/// `NAME JSON`, with `failed ` in front for a call that failed.
fn tool_call(written: &str) -> anyhow::Result<ToolCall> {
    let failed = written.strip_prefix("failed ");
    let (name, input) =
        failed.unwrap_or(written).split_once(' ').context("a call is `NAME JSON`")?;
    Ok(ToolCall::new(name, serde_json::from_str(input)?).with_failed(failed.is_some()))
}
