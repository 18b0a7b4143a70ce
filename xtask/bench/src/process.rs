//! The command under test, as a real process.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use serde_json::Value;
use skillgate_bench::world::World;

/// `skillgate` in a world's project, with that world's home folder.
pub fn command(world: &World, arguments: &[&str]) -> Command {
    let mut command = Command::new(std::env::var_os("SKILLGATE").unwrap_or("skillgate".into()));
    command.arg("--trust").args(arguments).current_dir(world.project()).env("HOME", world.home());
    for moves_a_folder in ["CLAUDE_CONFIG_DIR", "GROK_HOME", "CODEX_HOME", "XDG_CACHE_HOME"] {
        command.env_remove(moves_a_folder);
    }
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    command
}

/// A process that answers each line with a line.
pub struct Server(Child, BufReader<ChildStdout>);

impl Server {
    pub fn start(mut command: Command) -> anyhow::Result<Self> {
        let mut child = command.spawn()?;
        let answers = BufReader::new(child.stdout.take().context("no output")?);
        Ok(Self(child, answers))
    }

    pub fn tell(&mut self, message: &Value) -> anyhow::Result<()> {
        let input = self.0.stdin.as_mut().context("no input")?;
        Ok(input.write_all(format!("{message}\n").as_bytes())?)
    }

    pub fn answer(&mut self, request: &Value) -> anyhow::Result<String> {
        let mut answer = String::new();
        self.tell(request)?;
        self.1.read_line(&mut answer)?;
        Ok(answer)
    }

    /// The median time to an answer.
    pub fn ask(
        &mut self,
        runs: usize,
        request: impl Fn(usize) -> Value,
    ) -> anyhow::Result<Duration> {
        let mut times = Vec::new();
        for run in 0..runs {
            let started = Instant::now();
            let answer = self.answer(&request(run))?;
            times.push(started.elapsed());
            let answer: Value = serde_json::from_str(&answer)?;
            ensure!(answer["error"].is_null() && answer["result"]["isError"] != true, "{answer}");
        }
        Ok(*times.select_nth_unstable(runs / 2).1)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}
