//! Decides whether the best matches are worth bringing up unasked.
//!
//! Word scores alone will not do for that: they grow with the catalog and with the message, and in a
//! catalog of thirty skills nearly every word is rare. So this counts words. Similarity in meaning has
//! a fixed range, and where there is some, one threshold on a fused score does most of the work.

use crate::Hit;
use crate::rank::{Match, Place};
use crate::request::{Request, Role};

/// The evidence that a bare order with one subject word needs: that word in a description.
const NEEDED: f32 = 0.8;
/// The same for a conversational message, in which one word is never enough.
const NEEDED_IN_CONVERSATION: f32 = 1.55;
/// More words bring more chance matches, so the need grows with this power of their number.
const GROWTH: f32 = 0.3;
/// A hit with less than this share of the best score is left out.
const NEAR_BEST: f32 = 0.4;

/// What a similarity of one counts for, beside the word score over the root of the request's length.
const MEANING_WEIGHT: f32 = 20.0;
/// The least that those two must come to. Meaning alone reaches it at a similarity of 0.475.
const FUSED_NEEDED: f32 = 9.5;
/// How much more the counted words need when meaning has had its chance too.
const STRICTNESS_WITH_MEANING: f32 = 1.2;

/// The matches near the best, if any of them is convincing.
pub(crate) fn relevant(request: &Request, matches: Vec<Match>) -> Vec<Hit> {
    let base = if request.conversational { NEEDED_IN_CONVERSATION } else { NEEDED };
    let needed = base * (request.subjects() as f32).powf(GROWTH);
    let is_convincing = |found: &Match| match found.similarity {
        None => evidence(request, found) >= needed,
        Some(similarity) => {
            let by_words = found.by_words / (request.terms.len() as f32).sqrt();
            by_words.hypot(MEANING_WEIGHT * similarity) >= FUSED_NEEDED
                || evidence(request, found) >= STRICTNESS_WITH_MEANING * needed
        }
    };
    if !matches.iter().any(is_convincing) {
        return Vec::new();
    }
    let least = NEAR_BEST * matches[0].hit.score;
    matches.into_iter().map(|found| found.hit).filter(|hit| hit.score >= least).collect()
}

fn evidence(request: &Request, found: &Match) -> f32 {
    let is_subject = |at: usize| request.terms[at].role == Role::Subject;
    let words = found.places.iter().enumerate().filter(|(at, _)| is_subject(*at));
    if words.clone().all(|(_, place)| *place < Place::Head) {
        return 0.0;
    }
    let words = words.map(|(_, place)| match place {
        Place::Nowhere => 0.0,
        Place::Body => 0.5,
        Place::Head => 1.0,
        Place::Name => 1.5,
    });
    let pairs = found.pairs.iter().filter(|&&(a, b)| is_subject(a) && is_subject(b));
    words.sum::<f32>() + 0.5 * pairs.count() as f32
}
