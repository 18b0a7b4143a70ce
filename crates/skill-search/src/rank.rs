//! Scores skills in two passes: BM25 for all, then phrases and names for the best.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::iter;
use std::sync::Arc;

use foldhash::HashSet;
use skill_types::SkillInfo;

use crate::request::{Request, Role, Wanted};
use crate::segment::Postings;
use crate::shard::{Shard, Totals};
use crate::{Hit, Query, Similarity};

/// BM25's `k1`: how soon repeating a word stops helping.
const SATURATION: f32 = 1.5;
/// BM25's `b`: how far length counts against a text.
const LENGTH_PENALTY: f32 = 0.75;
/// The weight of the head's own score beside that of the whole text.
const HEAD_WEIGHT: f32 = 0.6;
/// Within the whole text, a word in the head counts as this many in the body.
const HEAD_REPEATS: f32 = 2.0;
/// The weight of a word that any conversation might hold.
const FILLER_WEIGHT: f32 = 0.5;
/// Added for two words that are neighbours in both the request and the skill.
const PAIR_BONUS: f32 = 2.0;
/// The share by which a score grows when the request holds every word of the skill's name.
const NAME_BONUS: f32 = 0.25;
/// The factor on a score when a better skill has the same description.
const COPY_WEIGHT: f32 = 0.5;
/// The word score that a similarity of one is worth.
const MEANING_WEIGHT: f32 = 50.0;
/// How many skills get the second pass, unless more are asked for.
const SHORTLIST: usize = 40;

/// A hit, with the matches that gave it its score.
pub(crate) struct Match {
    pub(crate) hit: Hit,
    /// What it would score by words alone.
    pub(crate) by_words: f32,
    /// `None` when ranking by words alone.
    pub(crate) similarity: Option<f32>,
    /// For each term of the request, the most telling place where the skill has it.
    pub(crate) places: Vec<Place>,
    /// The request's pairs that the skill has too.
    pub(crate) pairs: Vec<(usize, usize)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place {
    Nowhere,
    Body,
    Head,
    Name,
}

/// The best matches, in order.
pub(crate) fn best(
    shards: &[&Shard],
    request: &Request,
    query: &Query<'_>,
    similarity: Option<Similarity<'_>>,
) -> Vec<Match> {
    let lookups: Vec<_> =
        shards.iter().map(|shard| Lookup::new(shard, request, similarity)).collect();
    let scale = Scale::new(&lookups, request);
    let scores: Vec<_> = lookups.iter().map(|lookup| lookup.scores(&scale)).collect();
    let candidates = best_first(&lookups, &scores);
    let mut matches: Vec<_> =
        shortlist(candidates, query).iter().map(|candidate| candidate.examine(request)).collect();
    matches.sort_by(|a, b| order((a.hit.score, &a.hit.skill), (b.hit.score, &b.hit.skill)));
    matches.truncate(query.limit);
    matches
}

/// Orders matches so that the best comes first.
fn order((a_score, a): (f32, &SkillInfo), (b_score, b): (f32, &SkillInfo)) -> Ordering {
    b_score
        .total_cmp(&a_score)
        .then_with(|| (a.scope, &a.name).cmp(&(b.scope, &b.name)))
        .then_with(|| a.location.to_text().cmp(&b.location.to_text()))
}

/// Every skill that scored. Few are ever taken, so each band of scores is ordered only when the
/// better ones have run out.
fn best_first<'a>(
    lookups: &'a [Lookup<'a>],
    scores: &'a [Vec<f32>],
) -> impl Iterator<Item = Candidate<'a>> {
    let mut top = 0.0_f32;
    for (lookup, scores) in lookups.iter().zip(scores) {
        let fused = scores.iter().enumerate().map(|(doc, &by_words)| lookup.fused(doc, by_words));
        top = fused.fold(top, f32::max);
    }
    [(0.5, 1.0), (0.25, 0.5), (0.0, 0.25)].into_iter().flat_map(move |(low, high)| {
        let mut band = Vec::new();
        for (lookup, scores) in lookups.iter().zip(scores) {
            for (doc, &by_words) in scores.iter().enumerate() {
                let score = lookup.fused(doc, by_words);
                if score > low * top
                    && score <= high * top
                    && let Some(skill) = lookup.shard.skill(doc)
                {
                    band.push(Candidate { score, by_words, weight: 1.0, skill, lookup, doc });
                }
            }
        }
        let mut band = BinaryHeap::from(band);
        iter::from_fn(move || band.pop())
    })
}

/// The best candidates on offer. Copies take no places, lest one skill crowd out all others.
fn shortlist<'a>(
    mut candidates: impl Iterator<Item = Candidate<'a>>,
    query: &Query<'_>,
) -> Vec<Candidate<'a>> {
    let (mut chosen, mut copies) = (Vec::new(), Vec::new());
    let mut seen = HashSet::default();
    let wanted = SHORTLIST.max(query.limit);
    while chosen.len() < wanted
        && let Some(candidate) = candidates.next()
    {
        if !(query.offer)(candidate.skill) {
            continue;
        }
        if seen.insert(candidate.lookup.shard.segment.docs[candidate.doc].fingerprint) {
            chosen.push(candidate);
        } else if copies.len() < wanted {
            copies.push(Candidate { weight: COPY_WEIGHT, ..candidate });
        }
    }
    chosen.append(&mut copies);
    chosen
}

/// One shard's postings for each term of the request.
struct Lookup<'a> {
    shard: &'a Shard,
    lists: Vec<Postings<'a>>,
    /// One for each doc. Empty when ranking by words alone.
    similarities: Vec<f32>,
}

impl<'a> Lookup<'a> {
    fn new(shard: &'a Shard, request: &Request, similarity: Option<Similarity<'_>>) -> Self {
        let lists = request.terms.iter().map(|wanted| shard.segment.postings(wanted.term));
        let mut similarities = Vec::new();
        if let Some(similarity) = similarity {
            similarities.resize(shard.segment.docs.len(), 0.0);
            for (doc, skill) in shard.skills() {
                let near = similarity(skill);
                similarities[doc] = if near > 0.0 { near.min(1.0) } else { 0.0 };
            }
        }
        Self { shard, lists: lists.collect(), similarities }
    }

    /// Joins a doc's word score and its similarity as the sides of a right triangle. The larger one
    /// dominates, so meaning decides where words are weak and hardly disturbs them elsewhere.
    fn fused(&self, doc: usize, by_words: f32) -> f32 {
        let Some(similarity) = self.similarities.get(doc) else { return by_words };
        (by_words.powi(2) + (MEANING_WEIGHT * similarity).powi(2)).sqrt()
    }

    /// BM25 of the head plus BM25 of the whole text, for each doc.
    fn scores(&self, scale: &Scale) -> Vec<f32> {
        let lengths = self.shard.segment.lengths.iter();
        let dampings: Vec<_> = lengths
            .map(|it| (damping(it.head, scale.head_len), damping(it.body, scale.body_len)))
            .collect();
        let mut scores = vec![0.0; dampings.len()];
        for (list, weight) in self.lists.iter().zip(&scale.weights) {
            for posting in list.iter() {
                let doc = usize::from(posting.doc);
                let Some((head_damping, body_damping)) = dampings.get(doc) else { continue };
                let head = f32::from(posting.head) * head_damping;
                let whole = HEAD_REPEATS * head + f32::from(posting.body) * body_damping;
                scores[doc] += weight.head * saturate(head) + weight.whole * saturate(whole);
            }
        }
        scores
    }
}

/// What one occurrence counts for in a text of this length.
fn damping(len: u32, mean: f32) -> f32 {
    1.0 / (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * len as f32 / mean)
}

fn saturate(count: f32) -> f32 {
    count * (SATURATION + 1.0) / (count + SATURATION)
}

/// The statistics of the whole index, which put the scores of all shards on one scale.
struct Scale {
    /// Mean lengths.
    head_len: f32,
    body_len: f32,
    /// One for each term of the request.
    weights: Vec<Weight>,
}

/// A word may be common in bodies and yet tell descriptions apart, so it has a weight for each.
struct Weight {
    head: f32,
    whole: f32,
}

impl Scale {
    fn new(lookups: &[Lookup<'_>], request: &Request) -> Self {
        let totals = || lookups.iter().map(|lookup| lookup.shard.totals);
        let skills = totals().map(|totals| totals.skills).sum::<usize>() as f32;
        let mean =
            |len: fn(Totals) -> u64| (totals().map(len).sum::<u64>() as f32 / skills).max(1.0);
        let rarity = |holders: u32| ((skills + 1.0) / (holders as f32 + 0.5)).ln();
        let weights = request.terms.iter().enumerate().map(|(at, wanted)| {
            let (mut heads, mut wholes) = (0, 0);
            for Lookup { shard, lists, .. } in lookups {
                for posting in lists[at].iter().filter(|p| shard.skill(p.doc.into()).is_some()) {
                    heads += u32::from(posting.head > 0);
                    wholes += 1;
                }
            }
            let weight = if wanted.role == Role::Filler { FILLER_WEIGHT } else { 1.0 };
            Weight { head: weight * HEAD_WEIGHT * rarity(heads), whole: weight * rarity(wholes) }
        });
        Self {
            head_len: mean(|totals| totals.head_len),
            body_len: mean(|totals| totals.body_len),
            weights: weights.collect(),
        }
    }
}

/// A skill with its score from the first pass. The better one is the greater.
struct Candidate<'a> {
    score: f32,
    by_words: f32,
    weight: f32,
    skill: &'a Arc<SkillInfo>,
    lookup: &'a Lookup<'a>,
    doc: usize,
}

impl Candidate<'_> {
    fn examine(&self, request: &Request) -> Match {
        let segment = &self.lookup.shard.segment;
        let doc = &segment.docs[self.doc];
        let place = |(list, wanted): (&Postings<'_>, &Wanted)| match list.of(self.doc) {
            None => Place::Nowhere,
            Some(posting) if posting.head == 0 => Place::Body,
            Some(_) if segment.name(doc).any(|term| term == wanted.term) => Place::Name,
            Some(_) => Place::Head,
        };
        let places: Vec<_> = self.lookup.lists.iter().zip(&request.terms).map(place).collect();
        // Asking only about words that the skill has spares most of the filter's false claims.
        let has_pair = |&(a, b): &(usize, usize)| {
            places[a].min(places[b]) > Place::Nowhere
                && segment.pairs(doc).contains(request.terms[a].term.then(request.terms[b].term))
        };
        let pairs: Vec<_> = request.pairs.iter().copied().filter(has_pair).collect();

        let named = places.iter().filter(|&&place| place == Place::Name).count();
        let name_share = named as f32 / segment.name(doc).len().max(1) as f32;
        let by_words =
            (self.by_words + PAIR_BONUS * pairs.len() as f32) * (1.0 + NAME_BONUS * name_share);
        let score = self.lookup.fused(self.doc, by_words) * self.weight;
        let hit = Hit { skill: Arc::clone(self.skill), score };
        let similarity = self.lookup.similarities.get(self.doc).copied();
        Match { hit, by_words, similarity, places, pairs }
    }
}

impl Ord for Candidate<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        order((other.score, other.skill), (self.score, self.skill))
    }
}

impl PartialOrd for Candidate<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Candidate<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Candidate<'_> {}
