//! The chores of this repository: `cargo xtask --help`.

mod corpus;
mod package;
mod scenario;
mod shell;
mod types;

use std::path::PathBuf;

use clap::Parser;

use crate::shell::{cargo, run, target_dir, workspace, write};

/// The chores of this repository.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Play a session on a sample project, and show what the model is told
    Demo,
    /// Run the scenarios in tests/scenarios
    Scenario {
        /// Run only those whose name holds this
        name: Option<String>,
        /// Rewrite what they expect to what happens; review the diff
        #[arg(long)]
        bless: bool,
    },
    /// Report how a corpus of public skills loads, expands and ranks
    Corpus {
        /// Holds any of skills/, commands/, damaged/, plugins/, toole/ and queries.jsonl
        dir: PathBuf,
        /// Also print each `$N` that was substituted, in its line
        #[arg(long)]
        placeholders: bool,
        /// Also rank with this embedding model, such as Xenova/all-MiniLM-L6-v2
        #[arg(long)]
        model: Option<String>,
    },
    /// Time everything beside the floor and the peers: [FOLDER] [--model FOLDER] [--only PART,…]
    #[command(disable_help_flag = true)]
    Bench {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<String>,
    },
    /// Check that the crates package, install and build alone
    Package,
    /// Write the protocol's schema.json, and the Python and TypeScript types, from the Rust types
    Schema {
        /// Write nothing, and fail if a file is out of date
        #[arg(long)]
        check: bool,
    },
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Demo => scenario::demo(),
        Task::Scenario { name, bless } => {
            scenario::check(name.as_deref().unwrap_or_default(), bless)
        }
        Task::Corpus { dir, placeholders, model } => {
            corpus::report(&std::path::absolute(dir)?, placeholders, model.as_deref())
        }
        Task::Bench { arguments } => bench(&arguments),
        Task::Package => package::check(),
        Task::Schema { check } => schema(check),
    }
}

fn bench(arguments: &[String]) -> anyhow::Result<()> {
    run(&mut cargo("build --release --package skill-cli"))?;
    run(&mut cargo("build --release --bins --manifest-path xtask/bench/Cargo.toml"))?;
    let built = |name: &str| {
        target_dir().join("release").join(name).with_extension(std::env::consts::EXE_EXTENSION)
    };
    run(std::process::Command::new(built("skillgate-bench"))
        .args(arguments)
        .env("SKILLGATE", built("skillgate")))
}

fn schema(only_checks: bool) -> anyhow::Result<()> {
    for (path, text) in types::files()? {
        let file = workspace().join(path);
        if only_checks {
            let is_current = std::fs::read_to_string(file)? == text;
            anyhow::ensure!(is_current, "{path} is out of date: run `cargo xtask schema`");
        } else {
            write(file, &text)?;
        }
    }
    Ok(())
}
