//! The simple forms of `$name` and `${name}`, which can run no code.

use crate::shell::parsed_line::is_variable_name;

/// The name with which `text` begins: a variable's, a digit, or a sign such as `?`.
pub(super) fn parameter_name(text: &str) -> &str {
    let len = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
    if is_variable_name(&text[..len]) {
        return &text[..len];
    }
    let is_special = text.starts_with(|c: char| c.is_ascii_digit() || "@*#?-$!".contains(c));
    &text[..usize::from(is_special)]
}

/// What stands between the braces of `${name}` or `${name:-plain text}`. Other forms can run code.
pub(super) fn plain_parameter(text: &str) -> Option<&str> {
    let (inside, _) = text[2..].split_once('}')?;
    let name = parameter_name(inside);
    let is_plain = match &inside[name.len()..] {
        "" => true,
        more => more.starts_with(":-") && !more.contains(|c| "$`\\'\"(){<>\n".contains(c)),
    };
    (!name.is_empty() && is_plain).then_some(inside)
}
