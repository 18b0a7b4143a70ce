//! 100,000 random events over many sessions, while the files change beneath them.
//!
//! Nothing tells the library of a change but the watcher and the sessions' own writes. At the end,
//! what each model was told, replayed from its messages alone, must equal a fresh scan.

use std::alloc::System;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use agent_core::blocking::Session;
use agent_core::{Budget, Invoker, Library, Options, Reply, ToolCall};
use anyhow::ensure;
use cap::Cap;
use fastrand::Rng;
use serde_json::json;
use skillgate_bench::samples::prose;
use skillgate_bench::timing::{row, shown, table};
use skillgate_bench::world::{World, write};

#[global_allocator]
static HEAP: Cap<System> = Cap::new(System, usize::MAX);

const EVENTS: usize = 100_000;
const SESSIONS: usize = 50;
const SKILLS: usize = 300;
const GATES: usize = 8;

/// A session, and the line of the listing that its model holds for each skill.
struct Conversation(Session, BTreeMap<String, String>);

impl Conversation {
    fn hear(&mut self, reply: Reply) {
        let reminders = reply.messages.iter().filter(|message| {
            message.content.starts_with("<system-reminder>")
                && !message.content.contains("loaded earlier")
        });
        for line in reminders.flat_map(|message| message.content.lines()) {
            if let Some((name, _)) =
                line.strip_prefix("- ").and_then(|entry| entry.split_once(": "))
            {
                self.1.insert(name.to_owned(), line.to_owned());
            } else if let Some(names) = line.strip_prefix("These skills are no longer available: ")
            {
                names.split(", ").for_each(|name| drop(self.1.remove(name)));
            }
        }
    }

    /// Opens every gate and finds the nested root.
    fn final_view(mut self) -> BTreeMap<String, String> {
        let calls: Vec<_> = (0..GATES)
            .map(|gate| ToolCall::new("read_file", json!({"path": format!("pkg/a.e{gate}")})))
            .collect();
        let reply = self.0.tools_finished(&calls);
        self.hear(reply);
        self.1
    }
}

fn change(world: &World, rng: &mut Rng) -> std::io::Result<std::path::PathBuf> {
    let n = rng.usize(..SKILLS);
    let roots = [
        world.root(),
        world.root().join("group"),
        world.home().join(".claude/skills"),
        world.project().join("pkg/.agents/skills"),
    ];
    let folder = roots[n % 4].join(format!("s{n}"));
    let key = [
        format!("paths: '*.e{}'", n % GATES),
        "disable-model-invocation: true".into(),
        "license: a: b".into(),
        String::new(),
    ];
    match rng.u8(..8) {
        0 => drop(std::fs::remove_dir_all(&folder)),
        1 => {
            drop(std::fs::rename(&folder, folder.with_file_name(format!("s{}", (n + 4) % SKILLS))))
        }
        _ => drop(write(
            folder.join("SKILL.md"),
            &format!(
                "---\ndescription: {}\n{}\n---\n{}",
                prose(rng, 8),
                key[rng.usize(..4)],
                prose(rng, 200)
            ),
        )?),
    }
    Ok(folder.join("SKILL.md"))
}

fn main() -> anyhow::Result<()> {
    let (world, mut rng) = (World::new()?, Rng::with_seed(7));
    (0..SKILLS * 3).try_for_each(|_| change(&world, &mut rng).map(drop))?;
    let mut options = Options::default();
    (options.watch, options.budget) = (true, Budget::tokens(100_000));
    let library = Library::open_blocking(world.config(), options.clone());
    let fresh = |library: &Library| Conversation(library.blocking_session(), BTreeMap::new());
    let mut conversations: Vec<_> = (0..SESSIONS).map(|_| fresh(&library)).collect();

    table("Soak: 50 sessions, 300 changing skills", &["Events", "Mean heap", "Time so far"]);
    let (started, mut heaps, mut sum) = (Instant::now(), Vec::new(), 0);
    for event in 1..=EVENTS {
        let conversation = &mut conversations[rng.usize(..SESSIONS)];
        let (Conversation(session, told), name) =
            (&mut *conversation, format!("s{}", rng.usize(..SKILLS)));
        let reply = match rng.u8(..100) {
            0..10 => change(&world, &mut rng).map(|_| Reply::default())?,
            10..15 => session.tools_finished(&[ToolCall::new("write_file", json!({"path": change(&world, &mut rng)?}))]),
            15..50 => session.tools_finished(&[ToolCall::new("read_file", json!({"path": format!("{}/d{}/a.e{}", ["pkg", "src"][rng.usize(..2)], rng.u8(..20), rng.usize(..GATES * 4))}))]),
            50..65 => session.prompt(&prose(&mut rng, 6)),
            65..75 => session.prompt(&format!("/{name} now")),
            75..90 => {
                drop(session.invoke(&name, "", Invoker::Model));
                Reply::default()
            }
            90..94 => {
                session.search(&prose(&mut rng, 4), 5);
                Reply::default()
            }
            94..97 => {
                session.restore(serde_json::from_str(&serde_json::to_string(&session.save())?)?);
                Reply::default()
            }
            forgetting => {
                told.clear();
                if forgetting == 99 { session.clear() } else { session.compact() }
            }
        };
        conversation.hear(reply);
        // Sessions hold catalogs of different ages, so single readings scatter.
        sum += HEAP.allocated();
        if event % (EVENTS / 5) == 0 {
            let mean = std::mem::take(&mut sum) / (EVENTS / 5);
            heaps.push(mean);
            row(event, [format!("{:.1} MB", mean as f64 / 1e6), shown(started.elapsed())]);
        }
    }
    ensure!(heaps[4] < heaps[1] + heaps[1] / 4, "memory grows");
    std::thread::sleep(Duration::from_secs(2));
    let expected = fresh(&Library::open_blocking(world.config(), options)).final_view();
    let agreeing = conversations
        .into_iter()
        .map(Conversation::final_view)
        .filter(|view| *view == expected)
        .count();
    println!(
        "\n{agreeing} of {SESSIONS} sessions end with the {} skills of a fresh scan.",
        expected.len()
    );
    ensure!(agreeing == SESSIONS && !expected.is_empty(), "a session's view has drifted");
    Ok(())
}
