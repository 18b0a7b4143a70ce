//! The protocol as a JSON Schema.

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::call::CallReply;
use crate::embedded::{ChatAnswer, LibraryOptions};
use crate::open::Open;
use crate::request::Operation;
use crate::wire::Output;

/// A JSON Schema (draft 2020-12) of every line of the protocol. Under `$defs` it has `Input`, which
/// is a `Request` or a `CallReply`, and `Output`. The crate's `schema.json` is a copy.
pub fn schema() -> Value {
    let mut generator = SchemaSettings::draft2020_12().into_generator();
    let (reply, output) =
        (generator.subschema_for::<CallReply>(), generator.subschema_for::<Output>());
    let mut request = <Operation as schemars::JsonSchema>::json_schema(&mut generator).to_value();
    // The bindings' types are made from these too.
    generator.subschema_for::<Open>();
    generator.subschema_for::<LibraryOptions>();
    generator.subschema_for::<ChatAnswer>();
    let mut definitions = generator.take_definitions(true);

    // Each operation refuses unknown keys, so each must name those that all requests have.
    for operation in request["oneOf"].as_array_mut().into_iter().flatten() {
        operation["properties"]["id"] = json!({"description": "Any value. The answer echoes it."});
        operation["properties"]["session"] =
            json!({"type": ["string", "null"], "description": "Default: the main session."});
    }
    request["description"] = "One operation, for one session.".into();
    definitions.insert("Request".into(), request);
    definitions.insert("Input".into(), json!({"oneOf": [{"$ref": "#/$defs/Request"}, reply]}));
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": format!("The Skillgate session protocol, version {}", crate::VERSION),
        "anyOf": [{"$ref": "#/$defs/Input"}, output],
        "$defs": definitions,
    })
}
