//! The search index against the `bm25` crate, on the same text.

use std::collections::HashMap;

use agent_core::skill_search::{Index, Query, Ranker};
use skillgate_bench::samples::Samples;
use skillgate_bench::timing::{race, ratio, row, shown, table, time, time_each};
use skillgate_bench::world::World;

pub fn run(samples: &Samples) -> anyhow::Result<()> {
    table(
        "Search",
        &[
            "Skills",
            "bm25 builds",
            "Skillgate builds",
            "Faster",
            "bm25 answers",
            "Skillgate answers",
            "Faster",
        ],
    );
    for count in [10, 1_000, 2_000] {
        let world = World::with_skills(samples, count)?;
        let catalog = world.library().scan().catalog;
        let skills = catalog.skills();
        let mut bodies = HashMap::new();
        for skill in skills {
            let bytes = std::fs::read(&*skill.location.to_text())?;
            bodies.insert(
                &skill.name,
                skill_parse::parse_skill_frontmatter(&bytes)?.body().to_owned(),
            );
        }
        let texts: Vec<_> = skills
            .iter()
            .map(|skill| format!("{} {} {}", skill.name, skill.description, bodies[&skill.name]))
            .collect();
        let queries: Vec<_> = skills
            .iter()
            .map(|skill| Vec::from_iter(skill.description.split(' ').take(20)).join(" "))
            .collect();
        let query = |run: u32| &queries[run as usize * 7 % queries.len()];

        let build_peer = || {
            bm25::SearchEngineBuilder::<u32>::with_corpus(bm25::Language::English, &texts).build()
        };
        let build_own = || Index::of(skills, &|skill| bodies.get(&skill.name).cloned());
        let (peer, own) = (build_peer(), build_own());
        let [peer_builds, own_builds, peer_answers, own_answers] = race(
            3,
            [
                &mut || time(build_peer),
                &mut || time(build_own),
                &mut || time_each(100, |run| peer.search(query(run), 5)),
                &mut || time_each(100, |run| own.search(&Query::new(query(run)))),
            ],
        );
        let compared = |peer, own| [shown(peer), shown(own), ratio(peer, own)];
        row(
            count,
            compared(peer_builds, own_builds)
                .into_iter()
                .chain(compared(peer_answers, own_answers)),
        );
    }
    Ok(())
}
