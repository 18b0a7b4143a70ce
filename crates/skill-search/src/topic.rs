//! Tells the words that say what a message is about from those of any conversation.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use foldhash::HashSet;

use crate::words::{self, Piece, Term, entries};

/// These refer to something that was said before.
const POINTERS: [&str; 4] = ["it", "that", "them", "those"];

static TASK: LazyLock<HashSet<Term>> = LazyLock::new(|| terms(include_str!("words/task.txt")));

static CONVERSATION: LazyLock<HashSet<Term>> =
    LazyLock::new(|| terms(include_str!("words/conversation.txt")));

#[expect(clippy::expect_used, reason = "the list is fixed, and far below the automaton's limits")]
static CJK_CONVERSATION: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostLongest)
        .build(entries(include_str!("words/conversation-cjk.txt")))
        .expect("a short list of phrases")
});

fn terms(list: &str) -> HashSet<Term> {
    entries(list).filter_map(Term::of).collect()
}

/// What a message is about.
#[derive(Default)]
pub(crate) struct Topic {
    /// The terms that could name a subject.
    pub(crate) subjects: HashSet<Term>,
    /// The message has small talk or refers back, unlike a bare order such as "write a changelog".
    pub(crate) conversational: bool,
}

impl Topic {
    pub(crate) fn of(text: &str) -> Self {
        let mut topic = Self::default();
        let mut start = 0;
        // Without spaces, a phrase has to go before the text is cut, or halves of it would remain.
        if !text.is_ascii() {
            for phrase in CJK_CONVERSATION.find_iter(text) {
                topic.read(&text[start..phrase.start()]);
                topic.conversational = true;
                start = phrase.end();
            }
        }
        topic.read(&text[start..]);
        topic
    }

    fn read(&mut self, text: &str) {
        words::split(text, |word, piece| match Term::of(word) {
            None => self.conversational |= POINTERS.iter().any(|p| p.eq_ignore_ascii_case(word)),
            Some(term) if CONVERSATION.contains(&term) => self.conversational = true,
            Some(term) => {
                let is_word = piece == Piece::Word && word.contains(char::is_alphabetic);
                if is_word && !TASK.contains(&term) {
                    self.subjects.insert(term);
                }
            }
        });
    }
}
