//! An immutable inverted index over a few thousand skills.
//!
//! It is searched in the very bytes that the cache holds, so a new process has nothing to decode.
//! They are, with each number little-endian:
//!
//! | Part | Content |
//! |---|---|
//! | Counts | of the terms and of the postings, 4 bytes each |
//! | Terms | sorted, 8 bytes each |
//! | Starts | where each term's postings start, and then where the last ones end, 4 bytes each |
//! | Postings | 4 bytes each |
//! | Docs | for each skill: its lengths, its fingerprint, its name's terms and its pairs |

use std::ops::Range;

use xxhash_rust::const_xxh3::xxh3_64;

use crate::cache::Pack;
use crate::pairs::Pairs;
use crate::words::Term;

/// Raise the last number whenever the layout changes, or the way in which text becomes terms.
pub(crate) const FORMAT: u64 =
    xxh3_64(concat!("words ", env!("CARGO_PKG_VERSION"), " 2").as_bytes());

/// Bounds the work of rewriting a segment, and keeps a skill's number within a `u16`.
pub(crate) const MAX_DOCS: usize = 4096;

/// The key of a skill whose entry no later process may use, because it could not check it.
pub(crate) const NO_KEY: u64 = 0;

pub(crate) struct Segment {
    /// The segment's bytes, with a key for each doc.
    pub(crate) pack: Pack,
    terms: Range<usize>,
    starts: Range<usize>,
    postings: Range<usize>,
    pub(crate) docs: Vec<Doc>,
    /// One for each doc. They are kept apart, since every query passes over them all.
    pub(crate) lengths: Vec<Lengths>,
}

/// How often one term occurs in one skill. The head is the name, description and when-to-use.
#[derive(Clone, Copy)]
pub(crate) struct Posting {
    pub(crate) doc: u16,
    pub(crate) head: u8,
    pub(crate) body: u8,
}

/// The postings of one term, sorted by `doc`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Postings<'a>(&'a [[u8; 4]]);

/// The lengths of a skill's head and body, in words.
#[derive(Clone, Copy)]
pub(crate) struct Lengths {
    pub(crate) head: u32,
    pub(crate) body: u32,
}

/// What the second pass of ranking needs of a skill.
pub(crate) struct Doc {
    /// Equal for skills that describe themselves in the same words.
    pub(crate) fingerprint: u64,
    /// Where each part of the layout lies in the segment's bytes.
    start: usize,
    name: Range<usize>,
    pairs: Range<usize>,
}

impl Segment {
    /// Lays out the postings of each term, sorted by term, and the docs that [`write_doc`] wrote.
    pub(crate) fn new(keys: Vec<u64>, lists: &[(Term, Vec<Posting>)], docs: &[u8]) -> Option<Self> {
        let postings: usize = lists.iter().map(|(_, list)| list.len()).sum();
        let mut data = Vec::with_capacity(12 + 12 * lists.len() + 4 * postings + docs.len());
        data.extend(u32::try_from(lists.len()).ok()?.to_le_bytes());
        data.extend(u32::try_from(postings).ok()?.to_le_bytes());
        data.extend(lists.iter().flat_map(|(term, _)| term.to_bytes()));
        let mut start = 0_u32;
        for (_, list) in lists {
            data.extend(start.to_le_bytes());
            start += list.len() as u32;
        }
        data.extend(start.to_le_bytes());
        for (_, list) in lists {
            data.extend(list.iter().flat_map(|posting| posting.to_bytes()));
        }
        data.extend(docs);
        Self::from_pack(Pack { keys, data })
    }

    /// `None` if the parts do not fit the bytes. Whatever is in them, no search will panic.
    pub(crate) fn from_pack(pack: Pack) -> Option<Self> {
        let mut cursor = Cursor { data: &pack.data, at: 0 };
        let (terms, postings) = (cursor.count()?, cursor.count()?);
        let (terms, starts, postings) = (
            cursor.skip(terms, 8)?,
            cursor.skip(terms.checked_add(1)?, 4)?,
            cursor.skip(postings, 4)?,
        );
        let docs = pack.keys.iter().map(|_| cursor.doc()).collect::<Option<Vec<_>>>()?;
        let (lengths, docs): (Vec<_>, Vec<_>) = docs.into_iter().unzip();
        (docs.len() <= MAX_DOCS).then_some(Self { pack, terms, starts, postings, docs, lengths })
    }

    pub(crate) fn postings(&self, term: Term) -> Postings<'_> {
        let found = self.items(&self.terms).binary_search_by_key(&term, Term::from_bytes);
        found.ok().and_then(|at| self.postings_at(at)).unwrap_or_default()
    }

    /// Every term with its postings.
    pub(crate) fn lists(&self) -> impl Iterator<Item = (Term, Postings<'_>)> {
        let terms = self.items(&self.terms).iter().map(Term::from_bytes).enumerate();
        terms.map(|(at, term)| (term, self.postings_at(at).unwrap_or_default()))
    }

    /// The terms of a skill's name.
    pub(crate) fn name(&self, doc: &Doc) -> impl ExactSizeIterator<Item = Term> {
        self.items(&doc.name).iter().map(Term::from_bytes)
    }

    pub(crate) fn pairs(&self, doc: &Doc) -> Pairs<'_> {
        Pairs(self.items(&doc.pairs))
    }

    /// A doc as [`write_doc`] wrote it.
    pub(crate) fn doc_bytes(&self, doc: &Doc) -> &[u8] {
        &self.pack.data[doc.start..doc.pairs.end]
    }

    fn postings_at(&self, at: usize) -> Option<Postings<'_>> {
        let start =
            |at: usize| Some(u32::from_le_bytes(*self.items(&self.starts).get(at)?) as usize);
        self.items(&self.postings).get(start(at)?..start(at + 1)?).map(Postings)
    }

    fn items<const SIZE: usize>(&self, part: &Range<usize>) -> &[[u8; SIZE]] {
        self.pack.data[part.clone()].as_chunks().0
    }
}

/// Appends one skill's doc.
pub(crate) fn write_doc(
    out: &mut Vec<u8>,
    lengths: Lengths,
    fingerprint: u64,
    name: &[Term],
    pairs: &[[u8; 8]],
) {
    out.extend([lengths.head, lengths.body].into_iter().flat_map(u32::to_le_bytes));
    out.extend(fingerprint.to_le_bytes());
    out.extend([name.len(), pairs.len()].into_iter().flat_map(|len| (len as u32).to_le_bytes()));
    out.extend(name.iter().flat_map(|term| term.to_bytes()));
    out.extend(pairs.as_flattened());
}

impl Posting {
    fn to_bytes(self) -> [u8; 4] {
        let [low, high] = self.doc.to_le_bytes();
        [low, high, self.head, self.body]
    }

    fn from_bytes(&[low, high, head, body]: &[u8; 4]) -> Self {
        Self { doc: u16::from_le_bytes([low, high]), head, body }
    }
}

impl Postings<'_> {
    pub(crate) fn iter(self) -> impl Iterator<Item = Posting> {
        self.0.iter().map(Posting::from_bytes)
    }

    pub(crate) fn of(self, doc: usize) -> Option<Posting> {
        let at = self.0.binary_search_by_key(&doc, |it| Posting::from_bytes(it).doc.into()).ok()?;
        Some(Posting::from_bytes(&self.0[at]))
    }
}

struct Cursor<'a> {
    data: &'a [u8],
    at: usize,
}

impl Cursor<'_> {
    fn doc(&mut self) -> Option<(Lengths, Doc)> {
        let start = self.at;
        let head = u32::from_le_bytes(self.take()?);
        let body = u32::from_le_bytes(self.take()?);
        let fingerprint = u64::from_le_bytes(self.take()?);
        let (name, pairs) = (self.count()?, self.count()?);
        let (name, pairs) = (self.skip(name, 8)?, self.skip(pairs, 8)?);
        Some((Lengths { head, body }, Doc { fingerprint, start, name, pairs }))
    }

    fn count(&mut self) -> Option<usize> {
        usize::try_from(u32::from_le_bytes(self.take()?)).ok()
    }

    fn take<const SIZE: usize>(&mut self) -> Option<[u8; SIZE]> {
        self.data[self.skip(1, SIZE)?].try_into().ok()
    }

    /// Moves past `count` items of `size` bytes, and says where they are.
    fn skip(&mut self, count: usize, size: usize) -> Option<Range<usize>> {
        let start = self.at;
        self.at =
            start.checked_add(count.checked_mul(size)?).filter(|end| *end <= self.data.len())?;
        Some(start..self.at)
    }
}
