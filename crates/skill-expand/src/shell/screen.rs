//! Lines that the shell parser must not see, because they make it panic, loop or recurse too far.
//! These checks ignore quoting, so they refuse a few harmless lines too.

const LONGEST: usize = 10_000;
/// The parser recurses, and backtracks at each level.
const MOST_NESTED: usize = 6;
/// A closer in quotes fools the count of depth, so the totals are bounded too.
const MOST_OPENERS: usize = 96;
const MOST_SUBSTITUTIONS: usize = 10;

pub(super) fn too_long(script: &str) -> Option<&'static str> {
    (script.len() > LONGEST).then_some("it is over the limit of 10,000 bytes")
}

/// Why a bash line is not parsed.
pub(super) fn refusal(script: &str) -> Option<&'static str> {
    let script = script.replace("\\\n", "");
    if is_too_nested(&script) {
        Some("it is nested too deeply to be judged")
    } else if has_huge_number(&script) {
        Some("it has a number that is too large")
    } else if has_intricate_parameter(&script) {
        Some("it has a `${` that is not closed, or has more nested in it")
    } else {
        has_odd_here_document(&script).then_some("it has a `<<` that is no plain here-document")
    }
}

fn is_too_nested(script: &str) -> bool {
    let script = script.replace("${SKILLGATE_VALUE_", "");
    let keywords = ["if", "while", "until", "for", "case", "function", "coproc", "!"];
    let words = script.split(|c: char| c.is_whitespace() || ";&|".contains(c));
    let mut openers = words.filter(|word| keywords.contains(word)).count();
    let mut depth = 0_usize;
    let substitutions: usize =
        ["$(", "$[", "(("].iter().map(|start| script.matches(start).count()).sum();
    substitutions > MOST_SUBSTITUTIONS
        || script.bytes().any(|byte| {
            match byte {
                b'(' | b'{' | b'[' => (depth, openers) = (depth + 1, openers + 1),
                b')' | b'}' | b']' => depth = depth.saturating_sub(1),
                _ => {}
            }
            depth > MOST_NESTED || openers > MOST_OPENERS
        })
}

/// The parser tries every form of `${…}` afresh for each one that is nested in another.
fn has_intricate_parameter(script: &str) -> bool {
    let is_plain = |inside: &str| {
        !inside.contains(['\'', '"', '`', '\\', '('])
            && inside.matches('[').count() == inside.matches(']').count()
    };
    script
        .split("${")
        .skip(1)
        .any(|after| !after.split_once('}').is_some_and(|(inside, _)| is_plain(inside)))
}

/// A descriptor (`9999999999>`) or a folder's number (`~9999999999`) past the parser's integers.
fn has_huge_number(script: &str) -> bool {
    let is_huge = |digits: &mut dyn Iterator<Item = u8>| {
        digits.take(10).filter(u8::is_ascii_digit).count() == 10
    };
    // After a here-document the parser can take any two words for neighbours.
    let any_word = script.contains("<<")
        && script.split(|c: char| !c.is_ascii_digit()).any(|run| run.len() >= 10);
    any_word
        || script.match_indices(['<', '>']).any(|(at, _)| is_huge(&mut script[..at].bytes().rev()))
        || script
            .split('~')
            .skip(1)
            .any(|after| is_huge(&mut after.trim_start_matches(['+', '-']).bytes()))
}

/// With an empty or missing last line, the parser can allocate without end. It also loses its way
/// in expansions on the first line.
fn has_odd_here_document(script: &str) -> bool {
    let is_plain = |after: &str| {
        let after = after.strip_prefix('-').unwrap_or(after).trim_start_matches(' ');
        let written = after.split([' ', '\n']).next().unwrap_or_default();
        let unquoted =
            ['\'', '"'].iter().find_map(|quote| written.strip_prefix(*quote)?.strip_suffix(*quote));
        let end = unquoted.unwrap_or(written);
        let is_word =
            !end.is_empty() && end.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let rest_of_line = after[written.len()..].split('\n').next().unwrap_or_default();
        is_word
            && !rest_of_line.contains(['$', '`', '(', '<'])
            && after.split('\n').skip(1).any(|line| line.trim_start_matches('\t') == end)
    };
    script.match_indices("<<").any(|(at, _)| {
        let after = &script[at + 2..];
        after
            .strip_prefix('<')
            .map_or_else(|| !is_plain(after), |here_string| here_string.starts_with('<'))
    })
}
