//! What a session does on every turn: touches and invocations.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use agent_core::{Invoker, Session, ToolCall};
use anyhow::ensure;
use discovery_tracker::{Touch, Tracker, Workspace};
use globset::{GlobBuilder, GlobSet};
use ignore::gitignore::GitignoreBuilder;
use serde_json::json;
use skillgate_bench::samples::Samples;
use skillgate_bench::timing::{race, ratio, row, shown, table, time, time_each};
use skillgate_bench::world::World;

pub fn touch() -> anyhow::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().build()?;
    type Patterns = fn(usize) -> [String; 3];
    let kinds: [(&str, Patterns); 2] = [
        ("distinct patterns", |n| {
            [format!("services/s{n}/**"), format!("*.ext{n}"), format!("src/**/m{n}_*.{{ts,tsx}}")]
        }),
        ("shared and negated", |n| ["*.rs".into(), "!src/**".into(), format!("**/*[a-c]{n}.md")]),
    ];
    table(
        "A touch three folders deep, with 1,000 gated skills",
        &[
            "Patterns",
            "A matcher for each skill",
            "First touch",
            "Skillgate",
            "Faster",
            "Async, faster",
            "Every source, faster",
        ],
    );
    let mut against_set = Vec::new();
    for (label, patterns) in kinds {
        let world = World::new()?;
        let lists: Vec<_> = (0..1000).map(patterns).collect();
        for (n, list) in lists.iter().enumerate() {
            world.write_skill(
                &format!("gated-{n}"),
                &format!("---\ndescription: Gated\npaths: {}\n---\n", json!(list)),
            )?;
        }
        world.add_every_source()?;
        let project = world.project();
        std::fs::create_dir_all(project.join("src/app/views"))?;
        let path = |run: u32| format!("src/app/views/page{run}.rs");
        let call = |run| vec![ToolCall::new("read_file", json!({"path": path(run)}))];
        let matches = |list: &[String; 3]| {
            let mut builder = GitignoreBuilder::new(&project);
            list.iter().for_each(|line| drop(builder.add_line(None, line)));
            builder.build().is_ok_and(|matcher| {
                matcher.matched_path_or_any_parents(path(0), false).is_ignore()
            })
        };
        let (mut plain, mut full) =
            (world.library().blocking_session(), world.full_library().blocking_session());
        let first = time(|| plain.tools_finished(&call(0)));
        let mut on_tokio = Session::from(plain.clone());
        let [naive, own, asynchronous, every_source] = race(
            21,
            [
                &mut || time(|| lists.iter().filter(|list| matches(list)).count()),
                &mut || time_each(200, |run| plain.tools_finished(&call(run))),
                &mut || time_each(200, |run| runtime.block_on(on_tokio.tools_finished(call(run)))),
                &mut || time_each(200, |run| full.tools_finished(&call(run))),
            ],
        );
        against_set.push((label, against_one_set(&world, &lists, &path)?));
        let opening = ToolCall::new("read_file", json!({"path": "services/s7/a7.md"}));
        ensure!(plain.tools_finished(&[opening]).messages.len() == 1, "no gate opened");
        row(
            label,
            [
                shown(naive),
                shown(first),
                shown(own),
                ratio(naive, own),
                ratio(naive, asynchronous),
                ratio(naive, every_source),
            ],
        );
    }
    table(
        "The gates alone, against one cached GlobSet",
        &[
            "Patterns",
            "GlobSet, first touch",
            "Skillgate",
            "Faster",
            "GlobSet, later",
            "Skillgate",
            "Faster",
        ],
    );
    for (label, [set_first, own_first, set_later, own_later]) in against_set {
        let compared = |set, own| [shown(set), shown(own), ratio(set, own)];
        row(
            label,
            compared(set_first, own_first).into_iter().chain(compared(set_later, own_later)),
        );
    }
    Ok(())
}

/// The first touch and a later one, each for a set of all the distinct patterns and for a tracker.
/// The set is spared the rest of a gate's work: negations, folders above the file and a second base.
fn against_one_set(
    world: &World,
    lists: &[[String; 3]],
    path: &dyn Fn(u32) -> String,
) -> anyhow::Result<[Duration; 4]> {
    let patterns: BTreeSet<_> =
        lists.iter().flatten().map(|it| it.trim_start_matches('!')).collect();
    let new_set = || {
        let anywhere =
            |it: &&str| if it.contains('/') { it.to_string() } else { format!("**/{it}") };
        let globs = patterns
            .iter()
            .map(|it| GlobBuilder::new(&anywhere(it)).literal_separator(true).build());
        GlobSet::new(globs.collect::<Result<Vec<_>, _>>()?)
    };
    let new_tracker =
        || Tracker::new(world.library().scan().catalog, Workspace::at(world.project()));
    let touch = |tracker: &mut Tracker, run| tracker.activate_for_paths(&[Touch::file(path(run))]);
    let (set, mut tracker) = (new_set()?, new_tracker());
    Ok(race(
        7,
        [
            &mut || time(|| new_set().map(|set| (set.matches(path(0)), set))),
            &mut || {
                let mut fresh = new_tracker();
                time(|| touch(&mut fresh, 0))
            },
            &mut || time_each(200, |run| set.matches(path(run))),
            &mut || time_each(200, |run| touch(&mut tracker, run)),
        ],
    ))
}

fn read_and_list(file: &Path) -> impl Sized + use<> {
    let names =
        file.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    (std::fs::read_to_string(file), Vec::from_iter(names.map(|entry| entry.file_name())))
}

pub fn invoke(samples: &Samples) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().build()?;
    table(
        "Invoking a skill without snippets",
        &[
            "Body",
            "Read and list",
            "Skillgate",
            "To that",
            "Async, to the same on a blocking thread",
        ],
    );
    for (label, bytes, runs) in
        [("2 KB", 2_000, 500), ("10 KB", 10_000, 500), ("1 MB", 1_000_000, 20)]
    {
        let world = World::with_skills(samples, 100)?;
        let head = "---\nname: timed\ndescription: Timed\nargument-hint: [file]\n---\nWork on $ARGUMENTS in ${SKILL_DIR}.\n\n";
        let file = world.write_skill("timed", &format!("{head}{}", samples.long_body(bytes)))?;
        ["notes.md", "run.py"]
            .iter()
            .try_for_each(|name| std::fs::write(file.with_file_name(name), ""))?;
        let mut session = world.library().blocking_session();
        let mut on_tokio = Session::from(session.clone());
        // Other arguments each time, or only the already-loaded note would be timed.
        let [floor, own, async_floor, asynchronous] = race(
            21,
            [
                &mut || time_each(runs, |_| read_and_list(&file)),
                &mut || {
                    time_each(runs, |run| {
                        assert!(
                            session.invoke("timed", &run.to_string(), Invoker::Model).content.len()
                                > bytes
                        )
                    })
                },
                &mut || {
                    time_each(runs, |_| {
                        let file = file.clone();
                        runtime.block_on(runtime.spawn_blocking(move || read_and_list(&file)))
                    })
                },
                &mut || {
                    time_each(runs, |run| {
                        runtime.block_on(on_tokio.invoke("timed", &run.to_string(), Invoker::Model))
                    })
                },
            ],
        );
        row(label, [shown(floor), shown(own), ratio(own, floor), ratio(asynchronous, async_floor)]);
    }
    Ok(())
}
