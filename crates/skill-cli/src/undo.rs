//! `skillgate undo`

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::json;
use skill_improve::{FileError, Undone};

use crate::host::Host;
use crate::terminal::{self, ERROR, brief};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Take back the last write to this file, or beneath this folder
    path: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(host: &Host, args: &Args) -> anyhow::Result<ExitCode> {
    let outcomes = host.history()?.undo(args.path.as_deref())?;
    if args.json {
        terminal::print_json(&Vec::from_iter(outcomes.iter().map(as_json)))?;
    } else {
        for outcome in &outcomes {
            let (what, path) = match outcome {
                Ok(Undone::Restored(path)) => ("Restored", path),
                Ok(Undone::AlreadyOld(path)) => ("Already as before:", path),
                Ok(Undone::Gone(path)) => ("Deleted since, so passed over:", path),
                Err(error) => {
                    writeln!(
                        anstream::stderr(),
                        "{ERROR}error{ERROR:#}: {}",
                        brief(&error.to_string(), 600)
                    )?;
                    continue;
                }
            };
            writeln!(std::io::stdout(), "{what} {}", brief(&path.to_string_lossy(), 400))?;
        }
    }
    anyhow::ensure!(!outcomes.is_empty(), "there is nothing to undo");
    Ok(terminal::status(outcomes.iter().all(Result::is_ok)))
}

fn as_json(outcome: &Result<Undone, FileError>) -> serde_json::Value {
    let (path, error) = match outcome {
        Ok(Undone::Restored(path) | Undone::AlreadyOld(path) | Undone::Gone(path)) => {
            (&**path, None)
        }
        Err(error) => (error.path(), Some(error.to_string())),
    };
    let restored = matches!(outcome, Ok(Undone::Restored(_)));
    let gone = matches!(outcome, Ok(Undone::Gone(_)));
    json!({"path": path.to_string_lossy(), "restored": restored, "gone": gone, "error": error})
}
