//! From nothing to the first reminder.

use std::path::PathBuf;
use std::time::Duration;

use agent_core::{Library, Plugin};
use anyhow::ensure;
use skillgate_bench::samples::Samples;
use skillgate_bench::timing::{race, ratio, row, shown, table, time};
use skillgate_bench::world::{World, folders_in, read_heads, without_suggestions, write};

fn first_reminder(open: impl FnOnce() -> Library) -> Duration {
    time(|| {
        let mut session = open().blocking_session();
        assert_eq!(session.poll().messages.len(), 1);
        session
    })
}

pub fn against_peers(samples: &Samples) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().build()?;
    let columns = [
        "Skills",
        "Floor",
        "skills-ref-rs",
        "agent-skills",
        "craftbag",
        "Skillgate",
        "Faster than the best peer",
        "To the floor",
        "Async, faster",
        "Every vendor, faster",
        "Every source, faster",
    ];
    table("From nothing to the first reminder", &columns);
    for (count, rounds) in [(10, 201), (100, 201), (1_000, 61), (10_000, 15)] {
        let (world, full) =
            (World::with_skills(samples, count)?, World::with_skills(samples, count)?);
        full.add_every_source()?;
        ensure!(world.library().scan().catalog.skills().len() == count, "not every skill loaded");
        let root = world.root();
        let [floor, reference, agent_skills, own, on_tokio, every_vendor, every_source] = race(
            rounds,
            [
                &mut || {
                    time(|| read_heads(folders_in(&root).map(|folder| folder.join("SKILL.md"))))
                },
                &mut || {
                    time(|| {
                        Vec::from_iter(
                            folders_in(&root).map(|folder| skills_ref::read_properties(&folder)),
                        )
                    })
                },
                &mut || {
                    time(|| {
                        Vec::from_iter(folders_in(&root).map(agent_skills::SkillDirectory::load))
                    })
                },
                &mut || first_reminder(|| world.library()),
                &mut || {
                    time(|| {
                        runtime.block_on(async {
                            let mut session = Library::open(world.config(), without_suggestions())
                                .await
                                .session();
                            (session.poll().await, session)
                        })
                    })
                },
                &mut || first_reminder(|| full.library_of_every_vendor()),
                &mut || first_reminder(|| full.full_library()),
            ],
        );
        // It is quadratic, so one run must do.
        let craftbag =
            time(|| craftbag::discover(&world.project(), &craftbag::DiscoveryOptions::default()));
        let best = reference.min(agent_skills).min(craftbag);
        let others = [on_tokio, every_vendor, every_source].map(|own| ratio(best, own));
        let ratios = [ratio(best, own), ratio(own, floor)].into_iter().chain(others);
        row(
            count,
            [floor, reference, agent_skills, craftbag, own].map(shown).into_iter().chain(ratios),
        );
    }
    Ok(())
}

pub fn other_shapes(samples: &Samples) -> anyhow::Result<()> {
    const COUNT: usize = 2_000;
    type Shape = fn(usize, &str, String) -> (String, String);
    let shapes: [(&str, Shape); 8] = [
        ("one flat root", |_, name, text| (format!(".agents/skills/{name}/SKILL.md"), text)),
        ("categories five deep", |n, name, text| {
            (
                format!(
                    ".agents/skills/a{}/b{}/c{}/d{}/e/{name}/SKILL.md",
                    n % 3,
                    n % 4,
                    n % 5,
                    n % 7
                ),
                text,
            )
        }),
        ("commands", |n, name, text| (format!(".claude/commands/group{}/{name}.md", n % 20), text)),
        ("commands without frontmatter", |_, name, text| {
            (
                format!(".claude/commands/{name}.md"),
                text.splitn(3, "---\n").last().unwrap_or_default().into(),
            )
        }),
        ("400 plugins", |n, name, text| {
            (format!("plugins/p{}/skills/{name}/SKILL.md", n % 400), text)
        }),
        ("every file damaged", |_, name, text| {
            (
                format!(".agents/skills/{name}/SKILL.md"),
                text.replacen("\ndescription:", "\ndescription: **Note**: see\nbelow", 1),
            )
        }),
        ("Japanese, with CRLF", |n, _, text| {
            (
                format!(".agents/skills/技能{n}/SKILL.md"),
                text.replace("name: ", "name: 技")
                    .replace('o', "お")
                    .replace("descriptiおn", "description")
                    .replace('\n', "\r\n"),
            )
        }),
        ("all gated", |n, name, text| {
            (
                format!(".agents/skills/{name}/SKILL.md"),
                if n == 0 {
                    "Listed.".into()
                } else {
                    text.replacen(
                        "---\n",
                        &format!("---\npaths: [\"src/m{n}/**\", \"*.e{n}\"]\n"),
                        1,
                    )
                },
            )
        }),
    ];
    table(
        "First reminder, with 2,000 skills in other shapes",
        &["Shape", "Reading the files", "Skillgate", "To that"],
    );
    for (label, shape) in shapes {
        let world = World::new()?;
        let place = |n| {
            let (name, text) = samples.get(n);
            let (path, text) = shape(n, &name, text);
            write(world.project().join(path), &text)
        };
        let files = (0..COUNT).map(place).collect::<Result<Vec<PathBuf>, _>>()?;
        let mut config = world.config();
        config.plugins =
            folders_in(&world.project().join("plugins")).map(Plugin::trusted).collect();
        let open = || Library::open_blocking(config.clone(), without_suggestions());
        ensure!(open().scan().catalog.skills().len() == COUNT, "{label}: not every skill loaded");
        let [floor, own] =
            race(21, [&mut || time(|| read_heads(files.iter())), &mut || first_reminder(open)]);
        row(label, [shown(floor), shown(own), ratio(own, floor)]);
    }
    Ok(())
}
