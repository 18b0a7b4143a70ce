//! Tells the words that say what a message is about from those of any conversation.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use foldhash::HashSet;

use crate::words::{self, Piece, Term, entries};

/// Words of grammar that refer to what went before, or object to it.
const REPLIES: [&str; 12] =
    ["it", "that", "them", "those", "did", "was", "again", "why", "who", "no", "not", "too"];

/// "You" after one of these only opens a polite order. Elsewhere the assistant is the subject.
const POLITE: [&str; 4] = ["can", "could", "will", "would"];

static TASK: LazyLock<HashSet<String>> = LazyLock::new(|| forms(include_str!("words/task.txt")));

static CONVERSATION: LazyLock<HashSet<String>> =
    LazyLock::new(|| forms(include_str!("words/conversation.txt")));

#[expect(clippy::expect_used, reason = "the list is fixed, and far below the automaton's limits")]
static CJK_CONVERSATION: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostLongest)
        .build(entries(include_str!("words/conversation-cjk.txt")))
        .expect("a short list of phrases")
});

/// The words of a list with their regular inflections. Stems would catch too much: "excellent" has
/// that of "Excel", and "continue" that of "continuous".
fn forms(list: &str) -> HashSet<String> {
    let mut forms = HashSet::default();
    for word in entries(list) {
        let (start, last) = word.split_at(word.floor_char_boundary(word.len() - 1));
        let changed = match last {
            "e" => start.to_owned(),
            "y" => format!("{start}i"),
            _ => format!("{word}{last}"),
        };
        let inflected = [word, &changed]
            .into_iter()
            .flat_map(|base| ["s", "es", "ed", "ing"].map(|ending| format!("{base}{ending}")));
        let term = Term::of(word);
        forms.extend(inflected.filter(|form| Term::of(form) == term));
        forms.insert(word.to_owned());
    }
    forms
}

/// What a message is about.
#[derive(Default)]
pub(crate) struct Topic {
    /// The terms that could name a subject.
    pub(crate) subjects: HashSet<Term>,
    /// The message has small talk or refers back, unlike a bare order such as "write a changelog".
    pub(crate) conversational: bool,
    /// It has "can you" or "I", so a question mark ends a request rather than a remark.
    asks_for_help: bool,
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
        topic.conversational |= text.trim_end().ends_with(['?', '？']) && !topic.asks_for_help;
        topic
    }

    fn read(&mut self, text: &str) {
        let mut polite = false;
        words::split(text, |word, piece| {
            let word = word.to_lowercase();
            let word = word.as_str();
            if CONVERSATION.contains(word) || REPLIES.contains(&word) || (word == "you" && !polite)
            {
                self.conversational = true;
            } else if piece == Piece::Word
                && word.contains(char::is_alphabetic)
                && !TASK.contains(word)
            {
                self.subjects.extend(Term::of(word));
            }
            self.asks_for_help |= word == "i" || (word == "you" && polite);
            polite = POLITE.contains(&word);
        });
    }
}
