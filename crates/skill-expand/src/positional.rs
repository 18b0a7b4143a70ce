//! Whether a bare `$N` means an argument. Most are prices, or belong to some other language.

use skill_support::fence::Fence;
use skill_support::text::truncate;

/// How far back a quoted program's start is looked for.
const LOOKBACK: usize = 240;

/// Why a `$N` is no placeholder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Literal {
    Price,
    QuotedProgram,
    OtherLanguage,
    OwnParameter,
    /// The text explains placeholders rather than using one.
    Mention,
    TakesNoArguments,
}

/// Judges the `$` at `at`, which a digit follows, by the text around it.
pub(crate) fn literal_by_context(body: &str, at: usize) -> Option<Literal> {
    let before = &body[body.ceil_char_boundary(at.saturating_sub(LOOKBACK))..at];
    let after = truncate(&body[at + 2..], LOOKBACK);
    if is_price(before, after) {
        Some(Literal::Price)
    } else if is_in_program(before) {
        Some(Literal::QuotedProgram)
    } else if is_in_sql(before, after) {
        Some(Literal::OtherLanguage)
    } else {
        is_mention(before, after).then_some(Literal::Mention)
    }
}

/// SQL has parameters of the same form, in code spans as well as in fences.
fn is_in_sql(before: &str, after: &str) -> bool {
    let code = &before[memchr::memrchr2(b'`', b'\n', before.as_bytes()).map_or(0, |at| at + 1)..];
    let is_query = ["WHERE ", "VALUES", " SET "].iter().any(|keyword| code.contains(keyword));
    // In quotes it is a shell's or a skill's own, as in `WHERE id = '$1'`.
    after.starts_with("::") || (is_query && !code.contains(['\'', '"']))
}

fn is_mention(before: &str, after: &str) -> bool {
    const ABOUT_SYNTAX: [&str; 6] =
        ["shorthand", "placeholders", "substitut", "expands", "bare `", "$n`"];
    let line = &before.as_bytes()[memchr::memrchr(b'\n', before.as_bytes()).unwrap_or(0)..];
    let is_quoted = memchr::memchr_iter(b'`', line).count() % 2 == 1;
    is_quoted && {
        // An item or a row stands alone, while prose runs on over its lines.
        let start = ["\n\n", "\n-", "\n|", "\n#"].iter().filter_map(|gap| before.rfind(gap)).max();
        let (lead, rest) =
            (&before[start.unwrap_or(0)..], after.lines().next().unwrap_or_default());
        let sentence = [lead, " ", rest].concat().to_ascii_lowercase();
        ABOUT_SYNTAX.iter().any(|word| sentence.contains(word))
    }
}

fn is_price(before: &str, after: &str) -> bool {
    const UNITS: &str =
        "mo month year yr day week hour hr min user seat k million billion trillion per each usd";
    let is_amount = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    let continues = after.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '+');
    let has_decimals = after.strip_prefix(['.', ',', '-', '–']).is_some_and(is_amount);
    let is_range = after
        .strip_prefix(['-', '–'])
        .and_then(|to| to.strip_prefix('$'))
        .and_then(|to| to.get(1..))
        .is_some_and(is_amount);
    let unit = after
        .strip_prefix([' ', '/'])
        .and_then(|rest| truncate(rest, 16).split(|c: char| !c.is_ascii_alphabetic()).next());
    continues
        || has_decimals
        || is_range
        || unit.is_some_and(|unit| UNITS.split(' ').any(|known| unit.eq_ignore_ascii_case(known)))
        || before.ends_with(['~', '$', '≈'])
        || before.ends_with("US")
        || is_cell(before)
        || ["osts ", "cost ", " pay ", "worth ", "riced at "]
            .iter()
            .any(|lead| before.ends_with(lead))
        || (before.ends_with(['-', '+'])
            && [" x ", " × ", " * "].iter().any(|times| after.starts_with(times)))
}

/// Whether the text ends with a spreadsheet's column, as in `$C$3` or `=AB$3`.
fn is_cell(before: &str) -> bool {
    let rest = before.trim_end_matches(|c: char| c.is_ascii_uppercase());
    let letters = before.len() - rest.len();
    (1..=3).contains(&letters) && rest.ends_with(['$', '!', ':', '(', '=', '`', ','])
}

/// Whether the text ends inside the single quotes that hold a program for another interpreter.
pub(crate) fn is_in_program(before: &str) -> bool {
    const INTERPRETERS: [&str; 7] = ["awk ", "perl ", "sed ", "jq ", "ruby ", "sh -c ", "rename "];
    let Some((outside, inside)) = before.rsplit_once('\'') else { return false };
    let line = outside.rsplit('\n').next().unwrap_or_default();
    let opens = outside.is_empty() || outside.ends_with([' ', '=', '(', '`']);
    let is_block =
        inside.trim_start().starts_with('{') && !inside.contains('"') && !inside.contains('\n');
    let is_argument = || {
        line.rsplit(['|', '`'])
            .next()
            .is_some_and(|command| INTERPRETERS.iter().any(|name| command.contains(name)))
    };
    opens && (is_block || is_argument())
}

/// Judges every `$N` in a fence by the fence.
pub(crate) fn literal_by_fence(fence: &Fence<'_>, body: &str) -> Option<Literal> {
    const SHELLS: [&str; 7] = ["", "!", "bash", "sh", "shell", "zsh", "console"];
    let language = fence.info.split([' ', ',', '{']).next().unwrap_or_default();
    if !SHELLS.iter().any(|shell| language.eq_ignore_ascii_case(shell)) {
        return Some(Literal::OtherLanguage);
    }
    let is_script = has_own_parameters(&body[fence.content.clone()]);
    (is_script && language != "!").then_some(Literal::OwnParameter)
}

/// Whether shell code is a script, or defines a function.
pub(crate) fn has_own_parameters(code: &str) -> bool {
    let defines = |line: &str| {
        line.starts_with("#!")
            || line.starts_with("function ")
            || line.contains("() {")
            || line.contains("(){")
    };
    code.lines().any(|line| defines(line.trim_start()))
}
