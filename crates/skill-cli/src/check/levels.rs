//! `--allow`, `--deny` and their settings.

use std::collections::BTreeSet;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use skill_types::settings::CheckSettings;
use skill_types::{Code, Diagnostic, Severity};

pub(super) struct Levels {
    allowed: BTreeSet<Code>,
    denied: BTreeSet<Code>,
}

impl Levels {
    /// The options outrank the settings. Within either, a denial wins.
    pub(super) fn new(settings: &CheckSettings, allow: &[Code], deny: &[Code]) -> Self {
        let still_denied = settings.deny.iter().filter(|code| !allow.contains(code));
        let denied: BTreeSet<_> = still_denied.chain(deny).copied().collect();
        let allowed = settings.allow.iter().chain(allow).filter(|code| !denied.contains(code));
        Self { allowed: allowed.copied().collect(), denied }
    }

    pub(super) fn apply(&self, diagnostics: &mut Vec<Diagnostic>) {
        diagnostics.retain(|diagnostic| !self.allowed.contains(&diagnostic.code));
        for diagnostic in diagnostics.iter_mut().filter(|it| self.denied.contains(&it.code)) {
            diagnostic.severity = Severity::Error;
        }
    }
}

pub(super) fn code() -> impl TypedValueParser<Value = Code> {
    let names = Code::ALL.iter().map(|code| code.as_str());
    PossibleValuesParser::new(names).try_map(|name| serde_json::from_value(name.into()))
}
