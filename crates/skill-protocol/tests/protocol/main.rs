//! The dispatcher, through JSON. Every line in either direction is held to the schema.
#![cfg(test)]
#![cfg(unix)]

mod calls;
mod order;
mod privacy;
mod requests;

use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use agent_core::{Config, Library, Options, Trust};
use serde_json::{Value, json};
use skill_protocol::*;

fn validator_for(definition: &str) -> jsonschema::Validator {
    let part = json!({"$ref": format!("#/$defs/{definition}"), "$defs": schema()["$defs"]});
    jsonschema::draft202012::new(&part).unwrap()
}

static INPUT: LazyLock<jsonschema::Validator> = LazyLock::new(|| validator_for("Input"));
static OUTPUT: LazyLock<jsonschema::Validator> = LazyLock::new(|| validator_for("Output"));

struct Client {
    dispatcher: Dispatcher,
    outputs: Outputs,
}

impl Client {
    fn of(library: Library) -> Self {
        let (dispatcher, outputs) = Dispatcher::new(library, tokio::runtime::Handle::current());
        Self { dispatcher, outputs }
    }

    fn without_disk() -> Self {
        Self::of(Library::without_disk(Options::default()))
    }

    fn in_project(folder: &Path) -> Self {
        let mut config = Config::new("app", folder);
        config.trust = Trust::Granted;
        Self::of(Library::open_blocking(config, Options::default()))
    }

    /// Sends a line that is sound. It must also come back whole from the Rust types.
    #[track_caller]
    fn send(&self, line: Value) {
        assert!(INPUT.is_valid(&line), "{line}");
        let typed: Input = serde_json::from_value(line).unwrap();
        let written = serde_json::to_value(&typed).unwrap();
        assert!(INPUT.is_valid(&written), "{written}");
        assert_eq!(serde_json::from_value::<Input>(written.clone()).unwrap(), typed);
        self.dispatcher.submit_json(written.to_string().as_bytes());
    }

    async fn next(&mut self) -> Value {
        let next = tokio::time::timeout(Duration::from_secs(60), self.outputs.next());
        let output = next.await.unwrap().unwrap();
        let line = serde_json::to_value(&output).unwrap();
        assert!(OUTPUT.is_valid(&line), "{line}");
        assert_eq!(serde_json::from_value::<Output>(line.clone()).unwrap(), output);
        line
    }

    async fn ask(&mut self, request: Value) -> Value {
        self.send(request);
        self.next().await
    }

    /// The answer to a request that must succeed.
    async fn ok(&mut self, request: Value) -> Value {
        let answer = self.ask(request).await;
        assert_eq!(answer["error"], Value::Null);
        answer
    }
}

fn said(answer: &Value) -> String {
    answer["messages"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["content"].as_str().unwrap())
        .collect()
}

fn write(folder: &Path, path: &str, text: &str) {
    std::fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
    std::fs::write(folder.join(path), text).unwrap();
}

#[track_caller]
fn assert_has(text: impl std::fmt::Display, part: &str) {
    let text = format!("{text}");
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}

#[test]
fn the_checked_in_schema_is_the_one_that_the_types_give() {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("schema.json");
    let stored: Value = serde_json::from_str(&std::fs::read_to_string(file).unwrap()).unwrap();
    assert!(stored == schema(), "run `cargo xtask schema`");
}
