//! Times Skillgate beside the file-reading floor and its peers, all in one run.

mod adapters;
mod change;
mod check;
mod consent;
mod first_message;
mod hostile;
mod interfaces;
mod meaning;
mod process;
mod search;
mod server;
mod session;
mod start;

use std::path::PathBuf;

use anyhow::ensure;
use clap::{Parser, ValueEnum};
use skillgate_bench::samples::Samples;

#[derive(Parser)]
#[command(bin_name = "cargo xtask bench")]
struct Args {
    /// A folder of skills to copy and rename, in place of generated ones
    folder: Option<PathBuf>,
    /// Run only these parts
    #[arg(long, value_delimiter = ',')]
    only: Vec<Part>,
    /// A folder with one embedding model both as ONNX and, for the peer, as safetensors
    #[arg(long, value_name = "FOLDER")]
    model: Option<PathBuf>,
    /// The program of the crate agnix-cli, to set beside `check`
    #[arg(long, value_name = "FILE")]
    agnix: Option<PathBuf>,
    /// A Python that has the package `skillgate`, its frameworks and pydantic-ai-skills
    #[arg(long, value_name = "FILE")]
    python: Option<PathBuf>,
    /// A folder in which the packages `skillgate` and `ai` are installed
    #[arg(long, value_name = "FOLDER")]
    node: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    Start,
    Shapes,
    Touch,
    Invoke,
    Consent,
    Change,
    Search,
    Meaning,
    FirstMessage,
    Check,
    Server,
    Interfaces,
    Adapters,
    Hostile,
    Memory,
    Soak,
}

fn main() -> anyhow::Result<()> {
    let Args { folder, only, model, agnix, python, node } = Args::parse();
    let model = model.map(std::path::absolute).transpose()?;
    let agnix = agnix.map(std::path::absolute).transpose()?;
    let samples = Samples::new(folder.as_deref())?;
    // These count allocations, which slows each one, so they are programs of their own.
    let counted = |program: &str| {
        let status = std::process::Command::new(std::env::current_exe()?.with_file_name(program))
            .args(&folder)
            .status()?;
        ensure!(status.success(), "{program} failed");
        Ok(())
    };
    for part in Part::value_variants().iter().filter(|part| only.is_empty() || only.contains(part))
    {
        match part {
            Part::Start => start::against_peers(&samples),
            Part::Shapes => start::other_shapes(&samples),
            Part::Touch => session::touch(),
            Part::Invoke => session::invoke(&samples),
            Part::Consent => consent::run(),
            Part::Change => change::run(&samples),
            Part::Search => search::run(&samples),
            Part::Meaning => model.as_ref().map_or(Ok(()), |model| meaning::run(&samples, model)),
            Part::FirstMessage => first_message::run(&samples, model.as_deref()),
            Part::Check => check::run(&samples, agnix.as_deref()),
            Part::Server => server::run(&samples),
            Part::Interfaces => interfaces::run(&samples),
            Part::Adapters => adapters::run(&samples, python.as_deref(), node.as_deref()),
            Part::Hostile => hostile::run(),
            Part::Memory => counted("memory"),
            Part::Soak => counted("soak"),
        }?;
    }
    Ok(())
}
