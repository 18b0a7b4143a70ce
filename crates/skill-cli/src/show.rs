//! `skillgate show`

use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;

use agent_core::{ApprovalRequest, Error, Invoker, Options, Wanted};
use serde_json::json;

use crate::host::Host;
use crate::terminal::{self, escape_for_terminal};
use crate::why;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The skill
    name: String,
    /// Its arguments, as you would type them after /name
    #[arg(value_name = "ARGS")]
    arguments: Vec<String>,
    /// Run the snippets that the skill's own `allowed-tools` cover
    #[arg(long)]
    run: bool,
    /// Run all of its snippets
    #[arg(long)]
    run_all: bool,
    /// Print JSON, with the effects
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(host: &Host, args: &Args) -> anyhow::Result<ExitCode> {
    let mut options = Options::default();
    if !args.run && !args.run_all {
        options.snippets = None;
    }
    if args.run_all {
        options.approver = Some(Arc::new(|request: &ApprovalRequest| {
            matches!(request.wanted, Wanted::Command { .. })
        }));
    }
    let mut session = host.session(options)?;
    let invoker = match session.skill(&args.name) {
        Some(skill) if !skill.fields.user_invocable && skill.fields.is_gated() => Invoker::Preload,
        Some(skill) if !skill.fields.user_invocable => Invoker::Model,
        _ => Invoker::User,
    };
    let result = session.invoke(&args.name, &as_typed(&args.arguments), invoker);
    let content = result.fork().map_or(&result.content, |fork| &fork.prompt);
    if args.json {
        let content = result.error.is_none().then_some(content);
        terminal::print_json(
            &json!({"content": content, "effects": result.effects, "error": result.error}),
        )?;
    } else if let Some(error) = result.error {
        if matches!(error, Error::UnknownSkill { .. }) {
            anyhow::bail!(
                why::explain_absence(host, &args.name, &session.why(&args.name)).join(" ")
            );
        }
        return Err(error.into());
    } else {
        writeln!(std::io::stdout(), "{}", escape_for_terminal(content))?;
        if !args.run && !args.run_all && content.contains("` was not run: ") {
            writeln!(std::io::stderr(), "Pass --run or --run-all to run its snippets.")?;
        }
    }
    Ok(terminal::status(result.error.is_none()))
}

/// The arguments as a user would type them after `/name`. The shell has removed the quotes around
/// phrases, so they are put back.
fn as_typed(arguments: &[String]) -> String {
    let requote = |argument: &String| {
        let quote = if argument.contains('"') { '\'' } else { '"' };
        let is_phrase =
            arguments.len() > 1 && (argument.is_empty() || argument.contains(char::is_whitespace));
        if is_phrase { format!("{quote}{argument}{quote}") } else { argument.clone() }
    };
    arguments.iter().map(requote).collect::<Vec<_>>().join(" ")
}
