//! The diagnostics as a SARIF 2.1.0 log.

use std::collections::BTreeSet;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use skill_support::path::to_forward_slashes;
use skill_types::{Code, Diagnostic};

use super::file::{Checked, all_diagnostics};
use super::short_paths::ShortPaths;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

pub(super) fn log(files: &[Checked]) -> Value {
    let codes: BTreeSet<Code> = all_diagnostics(files).map(|diagnostic| diagnostic.code).collect();
    let rule = |code: &Code| {
        json!({
            "id": code,
            "shortDescription": {"text": code.meaning()},
            "defaultConfiguration": {"level": code.severity()},
        })
    };
    let paths = ShortPaths::new();
    let driver = json!({
        "name": "skillgate",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": Vec::from_iter(codes.iter().map(rule)),
    });
    let results =
        Vec::from_iter(all_diagnostics(files).map(|diagnostic| result(diagnostic, &paths)));
    json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results}]})
}

fn result(diagnostic: &Diagnostic, paths: &ShortPaths) -> Value {
    let place = json!({
        "artifactLocation": {"uri": uri(paths.of(diagnostic))},
        // GitHub takes no result without a line.
        "region": {"startLine": diagnostic.line.unwrap_or(1)},
    });
    // Brackets would make a link of a file's text, and braces a placeholder.
    let text = diagnostic.message.replace('[', "\\[").replace(']', "\\]");
    json!({
        "ruleId": diagnostic.code,
        "level": diagnostic.severity,
        "message": {"text": text.replace('{', "{{").replace('}', "}}")},
        "locations": [{"physicalLocation": place}],
    })
}

fn uri(path: &Path) -> String {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
    let encoded = utf8_percent_encode(&to_forward_slashes(path), RESERVED).to_string();
    if path.is_absolute() {
        format!("file:///{}", encoded.trim_start_matches('/'))
    } else {
        encoded
    }
}
