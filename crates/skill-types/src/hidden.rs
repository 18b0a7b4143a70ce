//! Characters that a model reads and a person does not see.
//!
//! They are Unicode's default-ignorable characters, which include the bidirectional controls. A
//! few are part of an emoji or of a word where they stand, and those do not count as hidden.

use std::borrow::Cow;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use skill_support::unicode::CharClass;

static IGNORABLE: CharClass =
    CharClass::new(r"[\p{Default_Ignorable_Code_Point}\p{Bidi_Control}\u{fff9}-\u{fffb}]");
static PICTOGRAPH: CharClass = CharClass::new(r"[\p{Extended_Pictographic}\p{Emoji_Modifier}]");
static IDEOGRAPH: CharClass = CharClass::new(r"\p{Ideographic}");
static MONGOLIAN: CharClass = CharClass::new(r"\p{Mongolian}");
static RIGHT_TO_LEFT: CharClass =
    CharClass::new(r"[\p{Hebrew}\p{scx=Arabic}\p{Syriac}\p{Thaana}\p{Nko}\p{Adlam}]");
/// Scripts whose spelling depends on whether two letters are joined.
static USES_JOINERS: CharClass = CharClass::new(
    r"[\p{scx=Arabic}\p{Syriac}\p{Nko}\p{Mongolian}\p{Devanagari}\p{Bengali}\p{Gurmukhi}\p{Gujarati}\p{Oriya}\p{Tamil}\p{Telugu}\p{Kannada}\p{Malayalam}\p{Sinhala}\p{Myanmar}\p{Khmer}\p{Tibetan}]",
);
/// Scripts that mark the end of a word with a space of no width.
static HAS_NO_SPACES: CharClass = CharClass::new(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]");

const EMOJI_STYLE: char = '\u{fe0f}';
const JOINER: char = '\u{200d}';
const KEYCAP: char = '\u{20e3}';
const BLACK_FLAG: char = '\u{1f3f4}';
/// What follows a black flag in the flags of England, Scotland and Wales. Unicode recommends no
/// others, and any other run of tag characters could spell a word.
const FLAG_TAGS: [&str; 3] = [
    "\u{e0067}\u{e0062}\u{e0065}\u{e006e}\u{e0067}\u{e007f}",
    "\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}",
    "\u{e0067}\u{e0062}\u{e0077}\u{e006c}\u{e0073}\u{e007f}",
];

/// Whether a character draws nothing, wherever it stands.
pub(crate) fn is_ignorable(c: char) -> bool {
    !c.is_ascii() && IGNORABLE.contains(c)
}

/// Removes the [hidden characters](hidden_characters).
///
/// ```
/// use skill_types::text::remove_hidden;
///
/// assert_eq!(remove_hidden("to\u{200b}day \u{e0068}\u{e0069}"), "today ");
/// assert_eq!(remove_hidden("👩\u{200d}🚀"), "👩\u{200d}🚀");
/// ```
pub fn remove_hidden(text: &str) -> Cow<'_, str> {
    let mut visible = String::new();
    let mut copied = 0;
    for (at, hidden) in hidden_characters(text) {
        visible.push_str(&text[copied..at]);
        copied = at + hidden.len_utf8();
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(visible + &text[copied..]) }
}

/// Each character that draws nothing and that no script or emoji needs there, with its offset.
pub fn hidden_characters(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut from = if text.is_ascii() { None } else { Some(0) };
    std::iter::from_fn(move || {
        loop {
            let (at, c) = next_ignorable(text, from?)?;
            let (before, rest) = text.split_at(at);
            let flag = FLAG_TAGS.iter().find(|tags| rest.starts_with(**tags));
            if before.ends_with(BLACK_FLAG)
                && let Some(tags) = flag
            {
                from = Some(at + tags.len());
                continue;
            }
            from = Some(at + c.len_utf8());
            if !is_needed(before, c, &rest[c.len_utf8()..]) {
                return Some((at, c));
            }
        }
    })
}

/// Only one such character can be needed between two visible ones, so a run never carries text.
fn is_needed(before: &str, c: char, after: &str) -> bool {
    let Some(previous) = before.chars().next_back() else { return false };
    let next = after.chars().next().filter(|next| !is_ignorable(*next));
    let next_is = |class: &CharClass| next.is_some_and(|next| class.contains(next));
    if c == JOINER && next_is(&PICTOGRAPH) {
        let emoji = before.strip_suffix(EMOJI_STYLE).unwrap_or(before);
        return emoji.ends_with(|c| PICTOGRAPH.contains(c));
    }
    if is_ignorable(previous) {
        return false;
    }
    match c {
        '\u{200c}' | JOINER => USES_JOINERS.contains(previous) || next_is(&USES_JOINERS),
        '\u{200b}' => HAS_NO_SPACES.contains(previous) && next_is(&HAS_NO_SPACES),
        // The marks of direction, which unlike the overrides cannot reorder a word.
        '\u{200e}' | '\u{200f}' | '\u{61c}' => {
            RIGHT_TO_LEFT.contains(previous) || next_is(&RIGHT_TO_LEFT)
        }
        '\u{fe0e}' | EMOJI_STYLE => PICTOGRAPH.contains(previous) || next == Some(KEYCAP),
        // The selectors that choose the form of an ideograph. No ideograph has more than 32 forms.
        '\u{fe00}'..='\u{fe02}' | '\u{e0100}'..='\u{e011f}' => IDEOGRAPH.contains(previous),
        '\u{180b}'..='\u{180f}' => MONGOLIAN.contains(previous),
        _ => false,
    }
}

/// Every body passes through here, so a character is decoded only where its first two bytes are
/// those of an ignorable one.
fn next_ignorable(text: &str, from: usize) -> Option<(usize, char)> {
    static FIRST_TWO_BYTES: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
        let all = IGNORABLE.ranges().iter().flat_map(|range| range.start()..=range.end());
        let mut starts: Vec<_> =
            all.map(|c| c.encode_utf8(&mut [0; 4]).as_bytes()[..2].to_vec()).collect();
        starts.dedup();
        AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(starts).ok()
    });
    let rest = &text[from..];
    let ignorable_at = |at: usize| {
        let c = rest[at..].chars().next().filter(|c| IGNORABLE.contains(*c))?;
        Some((from + at, c))
    };
    match &*FIRST_TWO_BYTES {
        Some(starts) => starts.find_iter(rest).find_map(|found| ignorable_at(found.start())),
        None => rest.char_indices().find_map(|(at, _)| ignorable_at(at)),
    }
}
