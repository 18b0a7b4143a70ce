//! Validates `hooks`: events, then matcher groups, then handlers.

use serde_json::{Map, Value};
use skill_types::{Hook, HookEvent};

#[derive(Default)]
pub(crate) struct Hooks {
    pub(crate) hooks: Vec<Hook>,
    /// What is wrong, each worded to follow the key, as in "must be a map".
    pub(crate) mistakes: Vec<String>,
    /// A hook was kept although its shape had to be guessed.
    pub(crate) repaired: bool,
}

pub(crate) fn read(value: Value) -> Hooks {
    let mut read = Hooks::default();
    match value {
        Value::Null => {}
        Value::Object(events) => {
            for (event, groups) in events {
                read.event(&event, groups);
            }
        }
        _ => read.mistakes.push("must be a map from events to matcher groups".into()),
    }
    read
}

impl Hooks {
    fn event(&mut self, event: &str, groups: Value) {
        if serde_json::from_value::<HookEvent>(event.into()).is_err() {
            return self.mistakes.push(format!("names the unknown event `{event}`"));
        }
        for mut group in self.maps(event, groups) {
            let matcher = group.remove("matcher").filter(|m| m != "" && m != "*");
            let handlers = group.remove("hooks").unwrap_or_else(|| {
                self.mistakes
                    .push(format!("has a handler for `{event}` that is not under `hooks:`"));
                self.repaired = true;
                group.entry("type").or_insert("command".into());
                group.into()
            });
            for mut handler in self.maps(event, handlers) {
                handler.remove("env");
                // Only a hook that nobody waits for can wake the model.
                if ["asyncRewake", "async_rewake"]
                    .iter()
                    .any(|key| handler.get(*key) == Some(&true.into()))
                {
                    handler.insert("async".into(), true.into());
                }
                handler.insert("event".into(), event.into());
                handler.insert("matcher".into(), matcher.clone().unwrap_or_default());
                match serde_json::from_value::<Hook>(handler.into()) {
                    Ok(hook) if hook.timeout.is_none_or(|seconds| seconds > 0.0) => {
                        self.hooks.push(hook);
                    }
                    Ok(_) => self
                        .mistakes
                        .push(format!("has a `timeout` for `{event}` that is not positive")),
                    Err(error) => {
                        self.mistakes.push(format!("has a bad handler for `{event}`: {error}"));
                    }
                }
            }
        }
    }

    fn maps(&mut self, event: &str, list: Value) -> Vec<Map<String, Value>> {
        let items = if let Value::Array(items) = list { items } else { vec![list] };
        let maps = items.into_iter().filter_map(|item| match item {
            Value::Object(map) => Some(map),
            _ => {
                self.mistakes.push(format!("has an item under `{event}` that is not a map"));
                None
            }
        });
        maps.collect()
    }
}
