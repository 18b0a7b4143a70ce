//! Decides whether the best matches are worth bringing up unasked.
//!
//! Scores will not do for that: they grow with the catalog and with the message, and in a catalog
//! of thirty skills nearly every word is rare. So this counts words instead.

use crate::Hit;
use crate::rank::{Match, Place};
use crate::request::{Request, Role};

/// The evidence that a message with one subject word needs. It grows with the root of their number.
const NEEDED: f32 = 1.4;
/// A hit with less than this share of the best score is left out.
const NEAR_BEST: f32 = 0.4;

/// The matches near the best, if any of them is convincing.
pub(crate) fn relevant(request: &Request, matches: Vec<Match>) -> Vec<Hit> {
    let needed = NEEDED * (request.subjects() as f32).sqrt();
    if !matches.iter().any(|found| evidence(request, found) >= needed) {
        return Vec::new();
    }
    let least = NEAR_BEST * matches[0].hit.score;
    matches.into_iter().map(|found| found.hit).filter(|hit| hit.score >= least).collect()
}

fn evidence(request: &Request, found: &Match) -> f32 {
    let is_subject = |at: usize| request.terms[at].role == Role::Subject;
    let words = found.places.iter().enumerate().filter(|(at, _)| is_subject(*at));
    let words = words.map(|(_, place)| match place {
        Place::Nowhere => 0.0,
        Place::Body => 0.5,
        Place::Head => 1.0,
        Place::Name => 1.5,
    });
    let pairs = found.pairs.iter().filter(|&&(a, b)| is_subject(a) && is_subject(b));
    words.sum::<f32>() + 0.5 * pairs.count() as f32
}
