//! A query's text as terms and pairs of terms.

use std::borrow::Cow;

use foldhash::HashMap;
use skill_support::text::truncate;
use skill_types::SkillName;

use crate::topic::Topic;
use crate::words::{self, Piece, Term};

/// People put what they want before or after what they paste, so both ends of a long text count.
const END_BYTES: usize = 2 << 10;

pub(crate) struct Request {
    /// The distinct terms of the request.
    pub(crate) terms: Vec<Wanted>,
    /// Neighbouring words, as positions in `terms`. Each once.
    pub(crate) pairs: Vec<(usize, usize)>,
    /// See [`Topic::conversational`].
    pub(crate) conversational: bool,
}

pub(crate) struct Wanted {
    pub(crate) term: Term,
    pub(crate) role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// It could say what the request is about.
    Subject,
    /// Any conversation might hold it.
    Filler,
    /// The whole text, taken as a skill's name.
    Name,
}

impl Request {
    pub(crate) fn new(text: &str) -> Self {
        let text = ends(text);
        let Topic { subjects, conversational, .. } = Topic::of(&text);
        let (mut terms, mut pairs) = (Vec::new(), Vec::new());
        let mut positions = HashMap::default();
        let mut previous = None;
        words::split(&text, |word, piece| {
            let Some(term) = Term::of(word) else { return };
            let at = *positions.entry(term).or_insert_with(|| {
                let role = if subjects.contains(&term) { Role::Subject } else { Role::Filler };
                terms.push(Wanted { term, role });
                terms.len() - 1
            });
            if piece == Piece::Word {
                pairs.extend(previous.replace(at).map(|previous| (previous, at)));
            }
        });
        pairs.sort_unstable();
        pairs.dedup();
        if let Ok(name) = text.parse::<SkillName>() {
            terms.push(Wanted { term: Term::of_name(name.as_str()), role: Role::Name });
        }
        Self { terms, pairs, conversational }
    }

    pub(crate) fn subjects(&self) -> usize {
        self.terms.iter().filter(|wanted| wanted.role == Role::Subject).count()
    }
}

fn ends(text: &str) -> Cow<'_, str> {
    if text.len() <= 2 * END_BYTES {
        return text.into();
    }
    let tail = &text[text.ceil_char_boundary(text.len() - END_BYTES)..];
    format!("{}\n{tail}", truncate(text, END_BYTES)).into()
}
