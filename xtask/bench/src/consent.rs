//! Judging tool calls, and loading a skill whose files must be hashed.

use std::path::Path;

use agent_core::{Invoker, Library, Session, ToolCall, Verdict};
use anyhow::ensure;
use serde_json::json;
use sha2::{Digest, Sha256};
use skillgate_bench::timing::{race, ratio, row, shown, table, time, time_each};
use skillgate_bench::world::{World, without_suggestions, write};

pub fn run() -> anyhow::Result<()> {
    permission()?;
    load_with_powers()
}

/// Lets what was just written count as there from the start.
fn settle() {
    std::thread::sleep(std::time::Duration::from_millis(50));
}

fn permission() -> anyhow::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().build()?;
    let world = World::new()?;
    let commands = (0..19).map(|n| format!("Bash(tool{n} run *)"));
    let paths = (0..9).map(|n| format!("Edit(docs{n}/**/*.md)"));
    let others = ["Bash(git *)", "Bash(cat *)", "Edit(src/**)", "WebFetch(domain:example.org)"];
    let grants: Vec<_> = commands.chain(paths).chain(others.map(String::from)).collect();
    world.write_skill("work", &format!("---\nallowed-tools: {}\n---\nWork.", json!(grants)))?;
    write(world.project().join("src/app/main.rs"), "")?;
    let mut options = without_suggestions();
    for n in 0..9 {
        options.deny.extend([
            format!("Bash(danger{n} *)").parse()?,
            format!("Read(secrets{n}/**)").parse()?,
        ]);
    }
    ensure!(grants.len() + options.deny.len() == 50);
    settle();
    let mut session = Library::open_blocking(world.config(), options).blocking_session();
    drop(session.prompt("/work"));
    let mut on_tokio = Session::from(session.clone());

    table("`permission`, with 32 grants and 18 denials in force", &["Call", "Skillgate", "Async"]);
    let bash = |line: &str| ToolCall::new("Bash", json!({"command": line}));
    for (label, call, is_granted) in [
        ("one command", bash("git status"), true),
        (
            "a pipeline",
            bash("git log --oneline -5 2>&1 | tool3 run -n \"$(git rev-parse HEAD)\" && git diff"),
            true,
        ),
        ("a command that reads a file", bash("cat src/app/main.rs"), true),
        ("a command that no rule covers", bash("make -j4 all"), false),
        ("an edit", ToolCall::new("Edit", json!({"file_path": "src/app/main.rs"})), true),
        ("a fetch", ToolCall::new("WebFetch", json!({"url": "https://example.org/a"})), true),
    ] {
        ensure!((session.permission(&call) == Verdict::Granted) == is_granted, "{label}");
        let [own, asynchronous] = race(
            21,
            [&mut || time_each(200, |_| session.permission(&call)), &mut || {
                time_each(200, |_| runtime.block_on(on_tokio.permission(&call)))
            }],
        );
        row(label, [shown(own), shown(asynchronous)]);
    }
    Ok(())
}

fn read_and_hash(folder: &Path, hash: &mut Sha256) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            read_and_hash(&entry.path(), hash);
        } else {
            hash.update(std::fs::read(entry.path()).unwrap_or_default());
        }
    }
}

fn load_with_powers() -> anyhow::Result<()> {
    table(
        "Loading a skill with powers and 50 files",
        &[
            "Each file",
            "Reading and hashing",
            "First load",
            "To that",
            "A later load",
            "A granted call",
        ],
    );
    for (label, bytes) in [("500 B", 500), ("5 KB", 5_000), ("200 KB", 200_000)] {
        let world = World::new()?;
        let text = format!(
            "---\ndescription: Timed\nallowed-tools: Bash(git *)\n---\n$ARGUMENTS {}",
            "Work. ".repeat(300)
        );
        let file = world.write_skill("timed", &text)?;
        let folder = file.with_file_name("");
        for n in 0..49 {
            write(
                folder.join(format!("{}/file{n}", ["scripts", "references", "assets"][n % 3])),
                &"x".repeat(bytes),
            )?;
        }
        settle();
        let library = world.library();
        let mut warm = library.blocking_session();
        let call = ToolCall::new("Bash", json!({"command": "git status"}));
        drop(warm.prompt("/timed"));
        ensure!(warm.permission(&call) == Verdict::Granted);
        let mut judging = warm.clone();
        let [floor, first, later, granted] = race(
            101,
            [
                &mut || time(|| read_and_hash(&folder, &mut Sha256::new())),
                &mut || {
                    let mut session = library.blocking_session();
                    time(|| session.invoke("timed", "", Invoker::Model))
                },
                &mut || time_each(10, |run| warm.invoke("timed", &run.to_string(), Invoker::Model)),
                &mut || time_each(10, |_| judging.permission(&call)),
            ],
        );
        row(label, [shown(floor), shown(first), ratio(first, floor), shown(later), shown(granted)]);
    }
    Ok(())
}
