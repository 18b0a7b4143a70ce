//! Decides whether the best matches are worth bringing up unasked.
//!
//! Scores will not do for that: they grow with the catalog and with the message, and in a catalog
//! of thirty skills nearly every word is rare. So this counts words instead.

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

/// The matches near the best, if any of them is convincing.
pub(crate) fn relevant(request: &Request, matches: Vec<Match>) -> Vec<Hit> {
    let base = if request.conversational { NEEDED_IN_CONVERSATION } else { NEEDED };
    let needed = base * (request.subjects() as f32).powf(GROWTH);
    if !matches.iter().any(|found| evidence(request, found) >= needed) {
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
