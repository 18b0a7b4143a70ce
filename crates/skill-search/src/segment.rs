//! An immutable inverted index over a few thousand skills, and its builder.

use compact_str::CompactString;
use foldhash::HashMap;
use skill_types::SkillInfo;
use skill_types::text::cut;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::pairs::Pairs;
use crate::words::{self, Piece, Term};

/// Bounds the work of rewriting a segment, and keeps a skill's number within a `u16`.
pub(crate) const MAX_DOCS: usize = 4096;
/// Bounds a builder's memory on text whose words never repeat.
const MAX_WORDS: usize = 1 << 19;
const MAX_FIELD_BYTES: usize = 8 << 10;
const MAX_BODY_BYTES: usize = 128 << 10;

pub(crate) struct Segment {
    /// Sorted.
    terms: Box<[Term]>,
    /// Where the postings of each term start, and then where the last ones end.
    starts: Box<[usize]>,
    postings: Box<[Posting]>,
    pub(crate) docs: Box<[Doc]>,
}

/// How often one term occurs in one skill. The head is the name, description and when-to-use.
#[derive(Clone, Copy)]
pub(crate) struct Posting {
    pub(crate) doc: u16,
    pub(crate) head: u8,
    pub(crate) body: u8,
}

/// What ranking needs of a skill besides its postings.
#[derive(Clone)]
pub(crate) struct Doc {
    pub(crate) head_len: u32,
    pub(crate) body_len: u32,
    pub(crate) name: Box<[Term]>,
    pub(crate) pairs: Pairs,
    /// Equal for skills that describe themselves in the same words.
    pub(crate) fingerprint: u64,
}

impl Segment {
    /// Sorted by `doc`.
    pub(crate) fn postings(&self, term: Term) -> &[Posting] {
        self.terms.binary_search(&term).map_or(&[], |at| self.postings_at(at))
    }

    fn postings_at(&self, at: usize) -> &[Posting] {
        &self.postings[self.starts[at]..self.starts[at + 1]]
    }
}

#[derive(Default)]
pub(crate) struct Builder {
    /// Each spelling's place in `lists`, so that it is stemmed only once.
    spellings: HashMap<CompactString, Option<usize>>,
    places: HashMap<Term, usize>,
    lists: Vec<(Term, Vec<Posting>)>,
    docs: Vec<Doc>,
    /// Those of the skill being added.
    pairs: Vec<u64>,
}

#[derive(Clone, Copy)]
enum Field {
    Head,
    Body,
}

impl Builder {
    pub(crate) fn is_full(&self) -> bool {
        self.docs.len() >= MAX_DOCS || self.spellings.len() >= MAX_WORDS
    }

    pub(crate) fn add(&mut self, skill: &SkillInfo, body: &str) {
        let when_to_use = skill.fields.when_to_use.as_deref().unwrap_or_default();
        let head = [skill.name.as_str(), &skill.description, when_to_use];
        let [name, description, when_to_use] = head.map(|text| cut(text, MAX_FIELD_BYTES));
        let head_len = [name, description, when_to_use].map(|text| self.read(text, Field::Head));
        let body_len = self.read(cut(body, MAX_BODY_BYTES), Field::Body);
        for name in [skill.name.as_str(), skill.name.bare()] {
            let place = self.place_of_term(Term::of_name(name));
            self.count(place, Field::Head);
        }

        let mut name = Vec::new();
        words::split(skill.name.bare(), |word, piece| {
            if piece == Piece::Word {
                name.extend(self.place_of_word(word).map(|place| self.lists[place].0));
            }
        });
        self.docs.push(Doc {
            head_len: head_len.iter().sum(),
            body_len,
            name: name.into(),
            pairs: Pairs::new(&self.pairs),
            fingerprint: xxh3_64_with_seed(description.as_bytes(), xxh3_64(when_to_use.as_bytes())),
        });
        self.pairs.clear();
    }

    /// Copies some skills of a segment, in their order, without needing their text.
    pub(crate) fn absorb(&mut self, segment: &Segment, keep: impl Fn(usize) -> bool) {
        let mut numbers = vec![None; segment.docs.len()];
        for (old, doc) in segment.docs.iter().enumerate().filter(|(old, _)| keep(*old)) {
            numbers[old] = Some(self.docs.len() as u16);
            self.docs.push(doc.clone());
        }
        for (at, &term) in segment.terms.iter().enumerate() {
            let kept = segment.postings_at(at).iter().filter_map(|&posting| {
                Some(Posting { doc: numbers[usize::from(posting.doc)]?, ..posting })
            });
            let mut kept = kept.peekable();
            if kept.peek().is_some() {
                let place = self.place_of_term(term);
                self.lists[place].1.extend(kept);
            }
        }
    }

    pub(crate) fn finish(mut self) -> Segment {
        self.lists.sort_unstable_by_key(|(term, _)| *term);
        let mut postings = Vec::with_capacity(self.lists.iter().map(|(_, list)| list.len()).sum());
        let mut starts = vec![0];
        for (_, list) in &self.lists {
            postings.extend_from_slice(list);
            starts.push(postings.len());
        }
        Segment {
            terms: self.lists.iter().map(|(term, _)| *term).collect(),
            starts: starts.into(),
            postings: postings.into(),
            docs: self.docs.into(),
        }
    }

    /// Counts the terms of `text` towards the skill being added, and returns how many there were.
    fn read(&mut self, text: &str, field: Field) -> u32 {
        let mut len = 0;
        let mut previous: Option<Term> = None;
        words::split(text, |word, piece| {
            let Some(place) = self.place_of_word(word) else { return };
            self.count(place, field);
            if piece == Piece::Word {
                let term = self.lists[place].0;
                self.pairs.extend(previous.replace(term).map(|previous| previous.then(term)));
                len += 1;
            }
        });
        len
    }

    fn count(&mut self, place: usize, field: Field) {
        let doc = self.docs.len() as u16;
        let list = &mut self.lists[place].1;
        let mut posting =
            list.pop_if(|last| last.doc == doc).unwrap_or(Posting { doc, head: 0, body: 0 });
        match field {
            Field::Head => posting.head = posting.head.saturating_add(1),
            Field::Body => posting.body = posting.body.saturating_add(1),
        }
        list.push(posting);
    }

    fn place_of_word(&mut self, word: &str) -> Option<usize> {
        if let Some(&place) = self.spellings.get(word) {
            return place;
        }
        let place = Term::of(word).map(|term| self.place_of_term(term));
        self.spellings.insert(word.into(), place);
        place
    }

    fn place_of_term(&mut self, term: Term) -> usize {
        *self.places.entry(term).or_insert_with(|| {
            self.lists.push((term, Vec::new()));
            self.lists.len() - 1
        })
    }
}
