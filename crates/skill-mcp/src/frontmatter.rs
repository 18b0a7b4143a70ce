//! Frontmatter as the skills extension carries it: a JSON object.

use serde_json::{Map, Value};

pub(crate) type Fields = Map<String, Value>;

/// The start of a `SKILL.md`. Values are written as JSON, which all versions of YAML read alike.
pub(crate) fn write(fields: &Fields) -> String {
    let mut fields: Vec<_> = fields.iter().collect();
    fields.sort_by_key(|(key, _)| (*key != "name", *key != "description"));
    let mut text = String::from("---\n");
    for (key, value) in fields {
        let key = if is_plain(key) { key.clone() } else { Value::from(&**key).to_string() };
        for c in format!("{key}: {value}\n").chars() {
            match c {
                // JSON lets these stand in a string, but YAML refuses them or breaks the line.
                '\u{7f}'..='\u{9f}'
                | '\u{2028}'
                | '\u{2029}'
                | '\u{feff}'
                | '\u{fffe}'
                | '\u{ffff}' => {
                    text.push_str(&format!("\\u{:04x}", u32::from(c)));
                }
                _ => text.push(c),
            }
        }
    }
    text + "---\n"
}

fn is_plain(key: &str) -> bool {
    key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        && !skill_support::text::is_yaml_keyword(key)
}

/// A key that only one of the two has, or whose values differ.
pub(crate) fn difference<'a>(one: &'a Fields, other: &'a Fields) -> Option<&'a String> {
    let agree = |key| one.get(key).zip(other.get(key)).is_some_and(|(a, b)| is_same(a, b));
    one.keys().chain(other.keys()).find(|key| !agree(*key))
}

fn is_same(one: &Value, other: &Value) -> bool {
    match (one, other) {
        // JavaScript sends the `1.0` of a file as `1`.
        (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b))
        }
        (Value::Object(a), Value::Object(b)) => difference(a, b).is_none(),
        _ => one == other,
    }
}
