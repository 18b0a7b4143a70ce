//! Every feature through each interface that users call, from 10 skills to 100,000.

use std::process::Command;
use std::time::Duration;

use agent_core::{Invoker, Library, Options, ToolCall};
use anyhow::ensure;
use serde_json::{Value, json};
use skillgate_bench::samples::Samples;
use skillgate_bench::timing::{race, ratio, row, shown, table, time, time_each};
use skillgate_bench::world::World;

use crate::process::{self, Server};

const SIZES: [usize; 4] = [10, 1_000, 10_000, 100_000];
const QUERY: &str = "review the failing tests and deploy the service";

type Times = Vec<(&'static str, Duration)>;

pub fn run(samples: &Samples) -> anyhow::Result<()> {
    let mut columns = Vec::new();
    for count in SIZES {
        let world = World::with_skills(samples, count - 1)?;
        world.write_skill(
            "timed",
            &format!("---\nname: timed\ndescription: Timed\n---\n{}", samples.long_body(4000)),
        )?;
        let command = |arguments: &[&str]| process::command(&world, arguments);
        columns.push(
            [
                library(&world),
                commands(&command, count)?,
                session(command(&["session"]))?,
                mcp(command(&["mcp"]))?,
            ]
            .concat(),
        );
    }
    table(
        "Each interface",
        &["What", "10", "1,000", "10,000", "100,000", "Growth over the last step"],
    );
    for (at, (label, _)) in columns[0].iter().enumerate() {
        let growth = ratio(columns[3][at].1, columns[2][at].1);
        row(label, columns.iter().map(|column| shown(column[at].1)).chain([growth]));
    }
    Ok(())
}

fn library(world: &World) -> Times {
    let [start] = race(
        5,
        [&mut || {
            time(|| {
                let mut session = world.library().blocking_session();
                (session.poll(), session)
            })
        }],
    );
    let library = Library::open_blocking(world.config(), Options::default());
    let mut session = library.blocking_session();
    let index = time(|| session.search(QUERY, 5));
    let read = |run| [ToolCall::new("read_file", json!({"path": format!("src/f{run}.rs")}))];
    let _ = (session.poll(), session.tools_finished(&read(0)));
    let mut times =
        vec![("library: first reminder", start), ("library: building the index", index)];
    let mut add = |label, work: &mut dyn FnMut(u32)| {
        times.push((label, race(5, [&mut || time_each(10, &mut *work)])[0]))
    };
    add("library: a further session's listing", &mut |_| drop(library.blocking_session().poll()));
    add("library: message with suggestions", &mut |_| drop(session.prompt(QUERY)));
    add("library: touch", &mut |run| drop(session.tools_finished(&read(run))));
    add("library: load", &mut |run| {
        drop(session.invoke("timed", &run.to_string(), Invoker::Model))
    });
    add("library: unknown name", &mut |_| drop(session.invoke("timid-one", "", Invoker::Model)));
    add("library: compact", &mut |_| drop(session.compact()));
    add("library: save and resume", &mut |_| {
        let mut resumed = library.blocking_session();
        resumed.restore(session.save());
        drop(resumed.poll());
    });
    times
}

fn commands(command: &dyn Fn(&[&str]) -> Command, count: usize) -> anyhow::Result<Times> {
    let lines: [(_, &[_]); 7] = [
        ("`list`", &["list"]),
        ("`list --json`", &["list", "--json"]),
        ("`why`", &["why", "timed"]),
        ("`show`", &["show", "timed"]),
        ("`check --json`", &["check", "--json", "."]),
        ("`index`, from nothing", &["index"]),
        ("`search`, with that cache", &["search", QUERY]),
    ];
    let timed = |(label, arguments): (_, &[&str])| {
        let mut is_whole = true;
        let mut once = || {
            time(|| {
                is_whole &=
                    command(arguments).output().is_ok_and(|output| !output.stdout.is_empty())
            })
        };
        let [taken] =
            race(if count > 10_000 || arguments == ["index"] { 1 } else { 3 }, [&mut once]);
        ensure!(is_whole, "{label} printed nothing");
        Ok((label, taken))
    };
    lines.into_iter().map(timed).collect()
}

fn session(command: Command) -> anyhow::Result<Times> {
    let mut server = Server::start(command)?;
    let search = |_| json!({"op": "search", "query": QUERY});
    let start = server.ask(1, |_| json!({"op": "start"}))?;
    server.ask(1, search)?;
    Ok(vec![
        ("`session`: start", start),
        ("`session`: prompt", server.ask(21, |_| json!({"op": "prompt", "text": QUERY}))?),
        ("`session`: tool", server.ask(201, |run| json!({"op": "tool", "name": "Read", "input": {"file_path": format!("src/f{run}.rs")}}))?),
        ("`session`: skill", server.ask(201, |run| json!({"op": "skill", "name": "timed", "args": run.to_string()}))?),
        ("`session`: search", server.ask(21, search)?),
        ("`session`: reload", server.ask(3, |_| json!({"op": "reload"}))?),
    ])
}

fn mcp(command: Command) -> anyhow::Result<Times> {
    let mut server = Server::start(command)?;
    let request = |method: &'static str, params: Value| move |id| json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "0"}});
    let start = server.ask(1, request("initialize", hello))?;
    server.tell(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
    let search =
        request("tools/call", json!({"name": "search_skills", "arguments": {"query": QUERY}}));
    server.ask(1, &search)?;
    Ok(vec![
        ("`mcp`: initialize", start),
        ("`mcp`: a page of skills/list", server.ask(5, request("skills/list", json!({})))?),
        ("`mcp`: a page of prompts/list", server.ask(5, request("prompts/list", json!({})))?),
        (
            "`mcp`: the skill tool",
            server.ask(
                51,
                request("tools/call", json!({"name": "skill", "arguments": {"name": "timed"}})),
            )?,
        ),
        ("`mcp`: search_skills", server.ask(21, search)?),
    ])
}
