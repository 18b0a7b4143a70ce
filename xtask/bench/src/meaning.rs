//! Search with an embedding model, against Ratel's hybrid search on the same model.

use std::path::Path;
use std::sync::Arc;

use agent_core::SkillInfo;
use agent_core::skill_search::{Query, Ranker};
use anyhow::ensure;
use ratel_ai_core::{EmbeddingModel, Origin, Pooling, SearchMethod, Skill, SkillRegistry};
use skill_embed::{Hybrid, ModelSource, Options};
use skillgate_bench::samples::Samples;
use skillgate_bench::timing::{race, ratio, row, shown, table, time, time_each};
use skillgate_bench::world::World;

const SKILLS: usize = 200;
/// Embedded before the clock starts, so that loading the model is not counted.
const WARM_UP: usize = 8;

pub fn run(samples: &Samples, model: &Path) -> anyhow::Result<()> {
    let catalog = World::with_skills(samples, WARM_UP + SKILLS)?.library().scan().catalog;
    let skills = catalog.skills();
    let own = Hybrid::new(Options::new(ModelSource::Folder(model.into())));
    let own_embeds = |skills: &[Arc<SkillInfo>]| {
        own.update(skills, &|_| None);
        own.wait();
    };
    let mut peer = SkillRegistry::with_embedding(EmbeddingModel::Local {
        path: model.into(),
        query_prefix: None,
        doc_prefix: None,
        pooling: Some(Pooling::Mean),
    });
    let mut peer_embeds = |skills: &[Arc<SkillInfo>]| {
        skills.iter().for_each(|skill| peer.register(for_peer(skill)));
        peer.build_embeddings()
    };
    own_embeds(&skills[..WARM_UP]);
    peer_embeds(&skills[..WARM_UP])?;
    let mut outcome = Ok(());
    let peer_each = time(|| outcome = peer_embeds(&skills[WARM_UP..])) / SKILLS as u32;
    let own_each = time(|| own_embeds(skills)) / SKILLS as u32;
    outcome?;
    ensure!(own.status().diagnostics.is_empty(), "{:?}", own.status().diagnostics);

    // A request that the model cannot read would skip it.
    let reader = skill_embed::Model::load(model, 1)?;
    let opening =
        |skill: &Arc<SkillInfo>| Vec::from_iter(skill.description.split(' ').take(20)).join(" ");
    let queries: Vec<_> =
        skills.iter().map(opening).filter(|it| reader.knows_language_of(it)).collect();
    ensure!(!queries.is_empty(), "this part needs a folder of real skills");
    let query = |run: u32| &queries[run as usize % queries.len()];
    let peer_search =
        |text: &str| peer.search_with_method(text, 5, Origin::Direct, SearchMethod::Hybrid);
    ensure!(!peer_search(query(0))?.is_empty(), "the peer found nothing");
    let [peer_answers, own_answers] = race(
        3,
        [&mut || time_each(40, |run| peer_search(query(run))), &mut || {
            time_each(40, |run| own.search(&Query::new(query(run))))
        }],
    );
    table("With a model", &["Work", "Ratel", "Skillgate", "Faster"]);
    for (label, peer, own) in
        [("embedding a description", peer_each, own_each), ("a query", peer_answers, own_answers)]
    {
        row(label, [shown(peer), shown(own), ratio(peer, own)]);
    }
    Ok(())
}

fn for_peer(skill: &SkillInfo) -> Skill {
    Skill {
        id: skill.name.to_string(),
        name: skill.name.to_string(),
        description: skill.description.clone(),
        experimental_searchable_description: None,
        tags: Vec::new(),
        tools: Vec::new(),
        metadata: Default::default(),
        body: String::new(),
    }
}
