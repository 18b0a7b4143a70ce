//! The heap that a catalog, its index and each further session take.

use std::alloc::System;
use std::path::PathBuf;

use agent_core::{Library, Options, ToolCall};
use anyhow::ensure;
use cap::Cap;
use serde_json::json;
use skillgate_bench::samples::Samples;
use skillgate_bench::timing::{row, table};
use skillgate_bench::users::options_of;
use skillgate_bench::world::World;

#[global_allocator]
static HEAP: Cap<System> = Cap::new(System, usize::MAX);

const SESSIONS: usize = 1_000;

fn kept_by<T>(work: impl FnOnce() -> T) -> (T, usize) {
    let before = HEAP.allocated();
    let result = work();
    (result, HEAP.allocated().saturating_sub(before))
}

fn main() -> anyhow::Result<()> {
    let samples = Samples::new(std::env::args_os().nth(1).map(PathBuf::from).as_deref())?;
    table(
        "Memory",
        &["Skills", "Library", "For each skill", "Search index", "Each of 1,000 sessions"],
    );
    for count in [100, 1_000, 10_000, 100_000] {
        let world = World::with_skills(&samples, count)?;
        let (library, catalog) =
            kept_by(|| Library::open_blocking(world.config(), Options::default()));
        let ((), index) = kept_by(|| drop(library.blocking_session().search("deploy", 1)));
        // With the files gone, a session that needed one could not list or suggest its skills.
        std::fs::rename(world.root(), world.project().join("gone"))?;
        let converse = |n: usize| {
            let mut session = library.blocking_session();
            assert!(
                session
                    .prompt(&library.scan().catalog.skills()[n % count].description)
                    .messages
                    .len()
                    > 1
            );
            drop(session.tools_finished(&[ToolCall::new(
                "read_file",
                json!({"path": format!("src/m{n}/main.py")}),
            )]));
            session
        };
        let (sessions, bytes) = kept_by(|| {
            std::thread::scope(|scope| {
                let threads: Vec<_> =
                    (0..SESSIONS).map(|n| scope.spawn(move || converse(n))).collect();
                Vec::from_iter(threads.into_iter().flat_map(|thread| thread.join()))
            })
        });
        ensure!(sessions.len() == SESSIONS, "a session failed");
        let megabytes = |bytes: usize| format!("{:.1} MB", bytes as f64 / 1e6);
        row(
            count,
            [
                megabytes(catalog),
                format!("{} B", catalog / count),
                megabytes(index),
                format!("{:.1} KB", (bytes / SESSIONS) as f64 / 1e3),
            ],
        );
    }
    users(&samples)
}

/// Each session has had its listing, a message with suggestions, and a search.
fn users(samples: &Samples) -> anyhow::Result<()> {
    const USERS: usize = 10_000;
    let world = World::with_skills(samples, 10_000)?;
    let library = Library::open_blocking(world.config(), Options::default());
    library.blocking_session().search("wait for the index", 1);
    let (mut sessions, mut sizes) = (Vec::with_capacity(USERS), Vec::with_capacity(USERS));
    for user in 0..USERS {
        let (session, bytes) = kept_by(|| {
            let mut session = library.blocking_session_with(options_of(user, samples)?)?;
            drop(session.prompt(&library.scan().catalog.skills()[user].description));
            ensure!(
                !session.search("as the user likes it done", 5).is_empty(),
                "nothing was found"
            );
            Ok(session)
        });
        sessions.push(session?);
        sizes.push(bytes + size_of_val(&sessions[user]));
    }
    table("10,000 users on 10,000 shared skills", &["Each has", "Mean", "Largest"]);
    let (mean, largest) = (sizes.iter().sum::<usize>() / USERS, sizes.iter().copied().max());
    let kilobytes =
        [mean, largest.unwrap_or_default()].map(|it| format!("{:.1} KB", it as f64 / 1e3));
    row("a filter, and three private skills of 2 KB", kilobytes);
    Ok(())
}
