//! The arguments of Codex's `$NAME` and Copilot's `${input:name}`.

use std::collections::{HashMap, HashSet};

use crate::template::{Template, Token};

/// The value of each named placeholder that was given one.
#[derive(Debug, Default)]
pub(crate) struct KeyedValues<'a> {
    values: HashMap<&'a str, String>,
    /// Some words went to no named placeholder.
    pub(crate) has_leftovers: bool,
}

impl<'a> KeyedValues<'a> {
    /// A word `name=value` goes to its placeholder. The other words fill Copilot's remaining inputs
    /// in order, and a lone one takes them all.
    pub(crate) fn assign(template: &Template<'a>, arguments: &str, words: &[String]) -> Self {
        let (mut names, mut inputs) = (HashSet::new(), Vec::new());
        for (_, token) in &template.tokens {
            match *token {
                Token::Keyed(name) => _ = names.insert(name),
                Token::Input(name) if names.insert(name) => inputs.push(name),
                _ => {}
            }
        }
        let (mut values, mut unnamed) = (HashMap::new(), Vec::new());
        for word in words {
            match word.split_once('=').and_then(|(name, value)| Some((*names.get(name)?, value))) {
                Some((name, value)) => _ = values.insert(name, value.to_owned()),
                None => unnamed.push(word.as_str()),
            }
        }
        inputs.retain(|name| !values.contains_key(name));
        if let ([input], [_, ..]) = (&*inputs, &*unnamed) {
            let is_whole_text = values.is_empty();
            values.insert(input, if is_whole_text { arguments.into() } else { unnamed.join(" ") });
            return Self { values, has_leftovers: false };
        }
        let has_leftovers = unnamed.len() > inputs.len();
        values.extend(inputs.into_iter().zip(unnamed.into_iter().map(str::to_owned)));
        Self { values, has_leftovers }
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }
}
