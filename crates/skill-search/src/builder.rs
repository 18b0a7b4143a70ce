//! Turns the text of skills into a [`Segment`].

use compact_str::CompactString;
use foldhash::HashMap;
use skill_support::text::truncate;
use skill_types::SkillInfo;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::pairs::Pairs;
use crate::segment::{self, Lengths, MAX_DOCS, Posting, Segment};
use crate::words::{self, Piece, Term};

/// Bounds a builder's memory on text whose words never repeat.
const MAX_WORDS: usize = 1 << 19;
const MAX_FIELD_BYTES: usize = 8 << 10;
const MAX_BODY_BYTES: usize = 128 << 10;

#[derive(Default)]
pub(crate) struct Builder {
    /// Each spelling's place in `lists`, so that it is stemmed only once.
    spellings: HashMap<CompactString, Option<usize>>,
    places: HashMap<Term, usize>,
    lists: Vec<(Term, Vec<Posting>)>,
    /// The lengths of each skill that was added.
    keys: Vec<u64>,
    docs: Vec<u8>,
    /// The word pairs of the skill that is being added.
    pairs: Vec<u64>,
}

#[derive(Clone, Copy)]
enum Field {
    Head,
    Body,
}

impl Builder {
    pub(crate) fn is_full(&self) -> bool {
        self.keys.len() >= MAX_DOCS || self.spellings.len() >= MAX_WORDS
    }

    pub(crate) fn add(&mut self, skill: &SkillInfo, body: &str, key: u64) {
        let when_to_use = skill.fields.when_to_use.as_deref().unwrap_or_default();
        let head = [skill.name.as_str(), &skill.description, when_to_use];
        let [name, description, when_to_use] = head.map(|text| truncate(text, MAX_FIELD_BYTES));
        let head_len = [name, description, when_to_use].map(|text| self.read(text, Field::Head));
        let body_len = self.read(truncate(body, MAX_BODY_BYTES), Field::Body);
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
        segment::write_doc(
            &mut self.docs,
            Lengths { head: head_len.iter().sum(), body: body_len },
            xxh3_64_with_seed(description.as_bytes(), xxh3_64(when_to_use.as_bytes())),
            &name,
            &Pairs::blocks_for(&self.pairs),
        );
        self.keys.push(key);
        self.pairs.clear();
    }

    /// Copies some skills of a segment, in their order, without needing their text.
    pub(crate) fn absorb(&mut self, segment: &Segment, keep: impl Fn(usize) -> bool) {
        let mut numbers = vec![None; segment.docs.len()];
        for (old, doc) in segment.docs.iter().enumerate().filter(|(old, _)| keep(*old)) {
            numbers[old] = Some(self.keys.len() as u16);
            self.keys.push(segment.pack.keys[old]);
            self.docs.extend(segment.doc_bytes(doc));
        }
        for (term, postings) in segment.lists() {
            let kept = postings.iter().filter_map(|posting| {
                Some(Posting { doc: (*numbers.get(usize::from(posting.doc))?)?, ..posting })
            });
            let mut kept = kept.peekable();
            if kept.peek().is_some() {
                let place = self.place_of_term(term);
                self.lists[place].1.extend(kept);
            }
        }
    }

    /// `None` only past 2³² postings, which the bounds on docs and on text rule out.
    pub(crate) fn finish(mut self) -> Option<Segment> {
        self.lists.sort_unstable_by_key(|(term, _)| *term);
        Segment::new(self.keys, &self.lists, &self.docs)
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
        let doc = self.keys.len() as u16;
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
