//! Searches and suggestions among the skills of one session, on the index that all sessions share.

use std::sync::Arc;

use skill_search::{Hit, Query, Ranker};
use skill_types::{Diagnostic, Location, SkillInfo};

use crate::io::Io;
use crate::view::View;

const SUGGESTIONS: usize = 5;

/// How one skill fares in the search for one request.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trial {
    /// Its place, counted from one. `None` if it is not among the first 100.
    pub rank: Option<usize>,
    /// The skills that come before it, best first.
    pub ahead: Vec<Hit>,
    /// Whether the match is good enough for a suggestion.
    pub is_suggested: bool,
}

impl Trial {
    const MAX_RANK: usize = 100;
}

/// The skills that the model may use, best first. This waits for the bodies to be indexed.
pub(crate) async fn search(
    view: &View,
    io: &Io,
    text: &str,
    limit: usize,
) -> Result<Vec<Hit>, Diagnostic> {
    view.library.indexer().wait_for_update().await;
    allow_blocking_ranker(view, io).await;
    rank(view, text, limit, |ranker, query| ranker.search(query))
}

/// The skills that fit a user's message, best first. None while suggestions are not wanted.
pub(crate) async fn relevant(view: &View, io: &Io, text: &str) -> Vec<Arc<SkillInfo>> {
    let Some(deadline) = view.options().suggestion_deadline else { return Vec::new() };
    if !view.tracker.wants_suggestions() {
        return Vec::new();
    }
    view.library.indexer().wait_for_message(deadline).await;
    allow_blocking_ranker(view, io).await;
    // A failure is among the library's diagnostics, and must not cost the user their message.
    let hits = rank(view, text, SUGGESTIONS, |ranker, query| ranker.suggest(query));
    hits.into_iter().flatten().map(|hit| hit.skill).collect()
}

pub(crate) async fn trial(
    view: &View,
    io: &Io,
    skill: &SkillInfo,
    request: &str,
) -> Result<Trial, Diagnostic> {
    let mut ahead = search(view, io, request, Trial::MAX_RANK).await?;
    let place = ahead.iter().position(|hit| hit.skill.name == skill.name);
    ahead.truncate(place.unwrap_or(Trial::MAX_RANK));
    let suggested = rank(view, request, SUGGESTIONS, |ranker, query| ranker.suggest(query))?;
    let is_suggested = suggested.iter().any(|hit| hit.skill.name == skill.name);
    Ok(Trial { rank: place.map(|place| place + 1), ahead, is_suggested })
}

/// A model takes milliseconds, and a host's own ranker may ask a service.
async fn allow_blocking_ranker(view: &View, io: &Io) {
    if view.library.indexer().may_block() {
        io.allow_blocking().await;
    }
}

fn rank(
    view: &View,
    text: &str,
    limit: usize,
    ask: fn(&dyn Ranker, &Query<'_>) -> Vec<Hit>,
) -> Result<Vec<Hit>, Diagnostic> {
    let View { tracker, resolved, .. } = view;
    // The index may lag behind, and a host's ranker may not filter: the catalog has the last word.
    let current = |indexed: &SkillInfo| {
        let now = tracker.named(&indexed.name).filter(|now| now.location == indexed.location);
        now.filter(|now| tracker.is_offered(now))
    };
    let extra_body = |skill: &SkillInfo| {
        let Location::Remote { source, uri } = &skill.location else { return None };
        resolved.private_source(source)?.listed.body(uri, &view.snapshot().limits)
    };
    let query = Query {
        text,
        limit,
        offer: &|skill| current(skill).is_some(),
        extra: &tracker.catalogs().unshared(),
        extra_body: &extra_body,
    };
    let hits = view.library.indexer().ask(|ranker| ask(ranker, &query))?;
    let as_now = |hit: Hit| Some(Hit::new(Arc::clone(current(&hit.skill)?), hit.score));
    Ok(hits.into_iter().filter_map(as_now).take(limit).collect())
}
