//! The bindings against Rust, and each adapter against its framework without skills.
//!
//! The Python and the JavaScript program each print one JSON object of times in seconds.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use agent_core::{Library, Options, ToolCall, Touch};
use anyhow::ensure;
use rig_agent::agent::AgentBuilder;
use rig_core::message::Message;
use rig_core::test_utils::{MockCompletionModel, MockTurn};
use serde_json::{Value, json};
use skill_rig::{Skills, WithSkills};
use skillgate_bench::samples::Samples;
use skillgate_bench::timing::{race, ratio, row, shown, table, time_each};
use skillgate_bench::world::World;

const REQUEST: &str = "Deploy the service to kubernetes and check its logs";
const EARLIER_TURNS: usize = 20;

pub fn run(samples: &Samples, python: Option<&Path>, node: Option<&Path>) -> anyhow::Result<()> {
    let world_of = |count| -> anyhow::Result<World> {
        let world = World::with_skills(samples, count)?;
        world.write_skill(
            "probe",
            &format!("---\ndescription: Probe\n---\n{}", "Words. ".repeat(700)),
        )?;
        Ok(world)
    };
    let (small, large) = (world_of(100)?, world_of(2000)?);
    let in_python = |task: &str, world: &World| match python {
        Some(python) => {
            let program = ["-c", include_str!("../programs/adapters.py"), task, REQUEST];
            times(Command::new(python).args(program), world)
        }
        None => Ok(Value::Null),
    };
    let in_node = match node {
        Some(folder) => {
            let program =
                ["--input-type=module", "-e", include_str!("../programs/adapters.mjs"), REQUEST];
            times(Command::new("node").args(program).current_dir(folder), &large)?
        }
        None => Value::Null,
    };
    let library = Library::open_blocking(large.config(), Options::default());
    library.wait_for_index_blocking(Duration::MAX);

    let of_python = in_python("events", &large)?;
    table("An event, on 2,000 skills", &["Event", "Rust", "Python", "Python, async", "Node"]);
    for (event, in_rust) in events(&library) {
        let others = [&of_python["blocking"], &of_python["async"], &in_node["events"]];
        row(event, [shown(in_rust)].into_iter().chain(others.map(|times| cell(&times[event]))));
    }

    let mut turns = in_python("turns", &large)?;
    turns["AI SDK"] = in_node["turn"].clone();
    turns["rig"] = rig_turn(&library)?;
    table(
        "A turn, on 2,000 skills",
        &["Framework", "Without skills", "With skills", "Added", "Added without a state"],
    );
    for (framework, times) in
        turns.as_object().into_iter().flatten().filter(|(_, it)| it.is_object())
    {
        let added = |key: &str| match times[key].as_f64().zip(times["without"].as_f64()) {
            Some((with, without)) => cell(&json!((with - without).max(0.0))),
            None => String::new(),
        };
        row(
            framework,
            [cell(&times["without"]), cell(&times["with"]), added("with"), added("stateless")],
        );
    }

    let columns = [
        "Framework",
        "Without skills",
        "Its own support",
        "Skillgate",
        "Faster",
        "Faster, in what skills add",
        "In what skills add, without a cache",
    ];
    table("From nothing to the first model request", &columns);
    for (count, world) in [(100, &small), (2000, &large)] {
        for (framework, times) in in_python("start", world)?.as_object().into_iter().flatten() {
            let [without, peer, warm, cold] = ["without", "peer", "warm", "cold"]
                .map(|key| Duration::from_secs_f64(times[key].as_f64().unwrap_or_default()));
            let in_added =
                |own: Duration| ratio(peer.saturating_sub(without), own.saturating_sub(without));
            let cells = [
                shown(without),
                shown(peer),
                shown(warm),
                ratio(peer, warm),
                in_added(warm),
                in_added(cold),
            ];
            row(format!("{framework}, {count}"), cells);
        }
    }
    Ok(())
}

fn times(program: &mut Command, world: &World) -> anyhow::Result<Value> {
    program.arg(world.root()).env("HOME", world.home()).env_remove("XDG_CACHE_HOME");
    let output = program.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{:?} failed", program.get_program());
    Ok(serde_json::from_slice(&output.stdout)?)
}

fn cell(seconds: &Value) -> String {
    seconds.as_f64().map(|seconds| shown(Duration::from_secs_f64(seconds))).unwrap_or_default()
}

/// On a blocking session, which is the quickest that Rust has.
fn events(library: &Library) -> [(&'static str, Duration); 4] {
    let [mut a, mut b, mut c, mut d] = [(); 4].map(|()| library.blocking_session());
    let load = ToolCall::new("skill", json!({"name": "probe"}));
    let command = ToolCall::new("bash", json!({"command": "git status"}));
    let [prompt, touch, load, permission] = race(
        9,
        [
            &mut || time_each(200, |_| a.prompt(REQUEST)),
            &mut || time_each(200, |_| b.touched(&[Touch::file("src/main.rs")])),
            &mut || time_each(200, |_| c.call_tool(&load)),
            &mut || time_each(200, |_| d.permission(&command)),
        ],
    );
    [("message", prompt), ("touch", touch), ("load", load), ("permission", permission)]
}

fn rig_turn(library: &Library) -> anyhow::Result<Value> {
    const RUNS: u32 = 50;
    let runtime = tokio::runtime::Builder::new_current_thread().build()?;
    let earlier =
        |number| [Message::user(format!("{REQUEST} {number}")), Message::assistant("Done.")];
    let mut history = Vec::from_iter((0..EARLIER_TURNS).flat_map(earlier));
    // The state below is made by this turn, whose message is the request itself.
    history[2 * EARLIER_TURNS - 2] = Message::user(REQUEST);
    let turn = async |skills: Option<&Skills>, history: &[Message]| {
        let builder = AgentBuilder::new(MockCompletionModel::from_turns([MockTurn::text("Done.")]));
        let agent = match skills {
            Some(skills) => builder.skills(skills.clone()).build(),
            None => builder.build(),
        };
        let outcome = agent.prompt(REQUEST).history(history.to_vec()).run().await;
        assert!(outcome.is_ok(), "the run failed");
    };
    let skills = Skills::new(library);
    // Each round goes on from this state. On the newest one, the same turn would count as a retry.
    let earlier = runtime.block_on(skills.conversation(None))?;
    runtime.block_on(turn(Some(&earlier), &history[..history.len() - 2]));
    let state = runtime.block_on(earlier.save());
    let resumed = async || {
        let conversation = skills.conversation(state.clone()).await.expect("its own state");
        turn(Some(&conversation), &history).await;
        conversation.save().await
    };
    let [without, with, stateless] = race(
        9,
        [
            &mut || time_each(RUNS, |_| runtime.block_on(turn(None, &history))),
            &mut || time_each(RUNS, |_| runtime.block_on(resumed())),
            &mut || time_each(RUNS, |_| runtime.block_on(turn(Some(&skills), &history))),
        ],
    )
    .map(|time| time.as_secs_f64());
    Ok(json!({"without": without, "with": with, "stateless": stateless}))
}
