//! Matching a specifier against plain text: wildcards, names, domains and parameters.

use serde_json::Value;
use skill_support::text::matches_wildcard;

/// A specifier for commands, with `:*` at its end read as ` *`.
#[derive(Debug)]
pub(super) struct CommandPattern(String);

impl CommandPattern {
    pub(super) fn new(specifier: &str) -> Self {
        Self(
            specifier.strip_suffix(":*").map_or(specifier.to_owned(), |start| format!("{start} *")),
        )
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }

    /// The text before the first wildcard.
    pub(super) fn literal_start(&self) -> &str {
        self.0.split('*').next().unwrap_or_default()
    }

    pub(super) fn is_exact(&self) -> bool {
        !self.0.contains('*')
    }

    /// A last ` *` also matches the bare command, if it is the only wildcard.
    pub(super) fn matches(&self, command: &str) -> bool {
        let is_bare = self.0.strip_suffix(" *") == Some(command) && !command.contains('*');
        is_bare || matches_wildcard(&self.0, command)
    }
}

/// `Skill(ship)`, `Skill(ship *)`, `Skill(kit:*)` or `Agent(Explore)`, in any letter case.
pub(super) fn matches_name(specifier: &str, name: &str) -> bool {
    let (specifier, name) = (specifier.to_lowercase(), name.trim().to_lowercase());
    let name = name.trim_start_matches('/');
    matches_wildcard(&specifier, name) || CommandPattern::new(&specifier).matches(name)
}

/// The two halves of `param:value`.
pub(super) fn parameter(specifier: &str) -> Option<(&str, &str)> {
    let (name, value) = specifier.split_once(':')?;
    let name = name.trim();
    let is_name = name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-');
    is_name.then_some((name, value.trim()))
}

/// Whether a field at the top of the input has a value that `param:value` matches.
pub(super) fn matches_parameter(specifier: &str, input: &Value) -> bool {
    let Some((name, pattern)) = parameter(specifier) else { return false };
    match input.get(name) {
        Some(Value::String(text)) => matches_wildcard(pattern, text),
        Some(scalar @ (Value::Bool(_) | Value::Number(_))) => {
            matches_wildcard(pattern, &scalar.to_string())
        }
        _ => false,
    }
}

/// The host of an address, in lower case. `None` unless every client would read it alike.
pub(super) fn host_of(url: &str) -> Option<String> {
    let (scheme, rest) = url.trim().split_once("://")?;
    let host = rest.split(['/', '?', '#']).next()?;
    let host = match host.rsplit_once(':') {
        Some((host, port)) if port.parse::<u16>().is_ok() => host,
        _ => host,
    };
    let is_plain = |text: &str| {
        !text.is_empty()
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
    };
    (is_plain(scheme) && is_plain(host)).then(|| host.trim_end_matches('.').to_ascii_lowercase())
}

/// `*` alone is any host, and a first `*.` any subdomain. Elsewhere a `*` stops at a dot.
pub(super) fn matches_domain(pattern: &str, host: &str) -> bool {
    let pattern = pattern.trim_end_matches('.').to_ascii_lowercase();
    let mut labels = host.rsplit('.');
    let mut ends_with = |pattern: &str| {
        pattern
            .rsplit('.')
            .all(|part| labels.next().is_some_and(|label| matches_wildcard(part, label)))
    };
    match pattern.strip_prefix("*.") {
        Some(parent) => ends_with(parent) && labels.next().is_some(),
        None => pattern == "*" || (ends_with(&pattern) && labels.next().is_none()),
    }
}
