//! A server: many users on one library, states in a store, and approvals that wait.

use std::sync::Arc;
use std::time::{Duration, Instant};

use agent_core::{Invoker, Library, Options, SessionOptions};
use anyhow::ensure;
use skillgate_bench::samples::Samples;
use skillgate_bench::timing::{race, ratio, row, shown, table, time, time_each};
use skillgate_bench::users::options_of;
use skillgate_bench::world::World;
use tokio::sync::Semaphore;

const MESSAGE: &str = "Rotate the certificate of the staging cluster";

pub fn run(samples: &Samples) -> anyhow::Result<()> {
    let world = World::with_skills(samples, 10_000)?;
    states(&world, samples)?;
    approvals(&world)
}

fn states(world: &World, samples: &Samples) -> anyhow::Result<()> {
    let library = Library::open_blocking(world.config(), Options::default());
    library.blocking_session().search("wait for the index", 1);
    table(
        "One session on 10,000 shared skills",
        &[
            "Session",
            "Opening",
            "With its listing",
            "To a scan",
            "State",
            "Resume, message, save",
            "To a scan",
        ],
    );
    for (label, options) in [
        ("all skills", SessionOptions::default()),
        ("a filter that leaves most, 3 private", options_of(1, samples)?),
        ("a filter that leaves few, 3 private", options_of(20, samples)?),
    ] {
        let open = || library.blocking_session_with(options.clone()).expect("sound options");
        let mut fresh = open();
        ensure!(fresh.poll().messages.len() == 1, "nothing was listed");
        let state = serde_json::to_string(&fresh.save())?;
        let serve = || {
            let mut session = open();
            session.restore(serde_json::from_str(&state).expect("a state that was just saved"));
            (session.prompt(MESSAGE), serde_json::to_string(&session.save()))
        };
        let [scan, opening, listing, serving] = race(
            21,
            [
                &mut || time(|| world.library()),
                &mut || time_each(50, |_| open()),
                &mut || time_each(50, |_| open().poll()),
                &mut || time_each(50, |_| serve()),
            ],
        );
        let share = |part: Duration| format!("1/{:.0}", scan.div_duration_f64(part));
        let size = format!("{:.1} KB", state.len() as f64 / 1e3);
        row(
            label,
            [shown(opening), shown(listing), share(listing), size, shown(serving), share(serving)],
        );
    }
    Ok(())
}

fn approvals(world: &World) -> anyhow::Result<()> {
    const WAITING: u32 = 2_000;
    world.write_skill("asks", "---\nallowed-tools: Bash(make)\n---\nShip.")?;
    world.write_skill("plain", "Plain.")?;
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let runtime = runtime.worker_threads(2).max_blocking_threads(4).build()?;
    let (asked, mut options) =
        (Arc::new(Semaphore::new(0)), skillgate_bench::world::without_suggestions());
    let count = Arc::clone(&asked);
    options.async_approver = Some(Arc::new(move |_, _| {
        count.add_permits(1);
        std::future::pending()
    }));
    let library = Library::open_blocking(world.config(), options);
    let turns = || {
        let mut session = library.session();
        let turns = runtime.spawn(async move {
            drop(session.poll().await);
            let started = Instant::now();
            for run in 0..500 {
                drop(session.prompt(MESSAGE).await);
                drop(session.invoke("plain", &run.to_string(), Invoker::Model).await);
            }
            started.elapsed() / 500
        });
        runtime.block_on(turns).expect("no panic")
    };
    let beside_waiting = || {
        let ask = |_| {
            let mut session = library.session();
            runtime.spawn(async move { session.invoke("asks", "", Invoker::Model).await })
        };
        let waiting: Vec<_> = (0..WAITING).map(ask).collect();
        runtime.block_on(asked.acquire_many(WAITING)).expect("it is never closed").forget();
        let each = turns();
        for task in waiting {
            task.abort();
            assert!(runtime.block_on(task).is_err(), "an approval did not wait");
        }
        each
    };
    let [alone, crowded] = race(21, [&mut || turns(), &mut || beside_waiting()]);
    table(
        "A message and a load, on two workers and four blocking threads",
        &["Approvals waiting", "Time", "To none"],
    );
    row(0, [shown(alone), ratio(alone, alone)]);
    row(WAITING, [shown(crowded), ratio(crowded, alone)]);
    Ok(())
}
