//! Reads a `settings.toml` key by key, so that one mistake does not bring back the skills that the
//! rest of the file hides.

use std::ops::Range;

use serde::Deserialize;
use serde::de::IntoDeserializer;
use skill_support::loose::loose_pairs;
use skill_support::text::{describe_unseen_character, truncate};
use skill_types::settings::Settings;
use skill_types::{Code, Diagnostic, NamePattern, Visibility};
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

/// The keys that name a program, a model or an address, which a project must not choose.
const FOR_THE_USER_ALONE: [&str; 3] = ["mcp_servers", "model", "search"];
/// The tables in which a mistake costs only its own entry.
const READ_BY_ENTRY: [&str; 4] = ["skills", "mcp_servers", "search", "check"];

/// Whose settings a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SettingsOwner {
    /// The user's, who may set anything.
    User,
    /// A project's, which cannot name MCP servers or models.
    Project,
}

type Key<'a> = Spanned<DeString<'a>>;

/// Reads the text of a `settings.toml`: every key that is sound, and a diagnostic with its line for
/// each of the first 20 mistakes. A line that plainly hides a skill does so even in a damaged file.
pub fn parse_settings(text: &str, owner: SettingsOwner) -> (Settings, Vec<Diagnostic>) {
    let mut reader = Reader::new(text);
    let without_strays = reader.without_stray_lines();
    let (table, mistakes) = DeTable::parse_recoverable(&without_strays);
    for mistake in mistakes.iter().take(MAX_REPORTED) {
        reader.report_mistake(mistake);
    }
    for (key, value) in table.into_inner() {
        let name = key.get_ref().as_ref();
        if owner == SettingsOwner::Project && FOR_THE_USER_ALONE.contains(&name) {
            let why = "only the user's own settings may name a program, a model or an address";
            reader.report(&key.span(), name, why);
        } else if let DeValue::Table(entries) = value.get_ref()
            && READ_BY_ENTRY.contains(&name)
        {
            for (inner, value) in entries {
                reader.take(&key, Some(inner), value);
            }
        } else {
            reader.take(&key, None, &value);
        }
    }
    if !reader.diagnostics.is_empty() {
        reader.keep_hidden();
    }
    reader.diagnostics.sort_by_key(|diagnostic| diagnostic.line);
    reader.diagnostics.dedup_by_key(|diagnostic| diagnostic.line);
    (reader.settings, reader.diagnostics)
}

/// Reads only the lines that plainly hide something, from settings that are too large to parse.
pub fn parse_settings_restrictions(text: &str) -> Settings {
    let mut reader = Reader::new(text);
    reader.keep_hidden();
    reader.settings
}

const MAX_REPORTED: usize = 20;

struct Reader<'a> {
    text: &'a str,
    settings: Settings,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, settings: Settings::default(), diagnostics: Vec::new() }
    }

    /// The text with spaces in place of each line that is no key and no table, and trips the parser.
    /// Such a line can take the keys after it along.
    fn without_stray_lines(&mut self) -> String {
        let mut text = self.text.to_owned();
        for _ in 0..MAX_REPORTED {
            let is_stray = |mistake: &toml::de::Error| {
                let line = self.line_at(mistake.span().unwrap_or_default().start).1.trim_start();
                let is_part = line.contains('=') || line.starts_with(['[', ']', '"', '\'', '}']);
                !line.is_empty() && !is_part
            };
            let mistakes = DeTable::parse_recoverable(&text).1.into_iter();
            let Some(mistake) = mistakes.take(MAX_REPORTED).find(is_stray) else { break };
            self.report_mistake(&mistake);
            let at = mistake.span().unwrap_or_default().start;
            let start = truncate(self.text, at).rfind('\n').map_or(0, |newline| newline + 1);
            let len = self.line_at(at).1.len();
            text.replace_range(start..start + len, &" ".repeat(len));
        }
        text
    }

    fn report_mistake(&mut self, mistake: &toml::de::Error) {
        let span = mistake.span().unwrap_or_default();
        let key = self.line_at(span.start).1.split(['=', ':']).next().unwrap_or_default().trim();
        self.report(&span, key, mistake.message());
    }

    /// Reads `key = value`, or `key.inner = value`, as settings of its own.
    fn take<'t>(&mut self, key: &Key<'t>, inner: Option<&Key<'t>>, value: &Spanned<DeValue<'t>>) {
        let wrap = |value, key: &Key<'t>| {
            Spanned::new(key.span(), DeValue::Table([(key.clone(), value)].into_iter().collect()))
        };
        let alone = inner.into_iter().chain([key]).fold(value.clone(), wrap);
        match Settings::deserialize(alone.into_deserializer()) {
            Ok(settings) => self.settings.overlay(settings),
            Err(mistake) => {
                let span = mistake.span().unwrap_or(value.span());
                let mut inner = inner.map(|inner| inner.get_ref().as_ref());
                // Finding a line takes a pass over the text, so that is not done past the limit.
                if inner.is_none()
                    && value.get_ref().is_table()
                    && self.diagnostics.len() < MAX_REPORTED
                {
                    inner = self.line_at(span.start).1.split_once('=').map(|(key, _)| key.trim());
                }
                let full_key = match inner {
                    Some(inner) if inner != key.get_ref() => format!("{}.{inner}", key.get_ref()),
                    _ => key.get_ref().to_string(),
                };
                self.report(&span, &full_key, mistake.message());
                if key.get_ref() == "skills" {
                    self.hide(
                        inner.unwrap_or_default(),
                        value.get_ref().as_str().unwrap_or_default(),
                    );
                }
            }
        }
    }

    /// A state that cannot be read hides the skill from the model.
    fn hide(&mut self, name: &str, state: &str) {
        let state = if state.eq_ignore_ascii_case("off") {
            Visibility::Off
        } else {
            Visibility::ManualOnly
        };
        self.settings.restrict(NamePattern::of_settings_key(name).ok().map(|name| (name, state)));
    }

    /// When tables are misspelled or broken, each line that plainly hides a skill still does.
    fn keep_hidden(&mut self) {
        for (key, value) in loose_pairs(self.text) {
            match &*key {
                "ignored_paths" if value.contains('/') => {
                    self.settings.ignored_paths.push(value.into());
                }
                "ignored_vendors" => self.settings.ignored_vendors.push(value),
                _ => {}
            }
        }
        const QUOTES: [char; 4] = ['"', '\'', '“', '”'];
        for line in self.text.lines().filter(|line| !line.trim_start().starts_with('#')) {
            let without_comment = line.split(" #").next().unwrap_or_default();
            let Some((name, state)) = without_comment.rsplit_once(['=', ':']) else { continue };
            let name = name.trim().trim_start_matches("skills.").trim_matches(QUOTES);
            let state = state.split('#').next().unwrap_or_default().trim().trim_matches(QUOTES);
            if let Ok(state) =
                Visibility::deserialize(serde_json::Value::from(state.to_lowercase()))
                && state > Visibility::On
                && let Ok(pattern) = NamePattern::of_settings_key(name)
            {
                self.settings.restrict([(pattern, state)]);
            }
        }
    }

    fn line_at(&self, offset: usize) -> (usize, &'a str) {
        let before = truncate(self.text, offset);
        let start = before.rfind('\n').map_or(0, |newline| newline + 1);
        (before.matches('\n').count() + 1, self.text[start..].lines().next().unwrap_or_default())
    }

    fn report(&mut self, span: &Range<usize>, key: &str, message: &str) {
        if self.diagnostics.len() > MAX_REPORTED {
            return;
        }
        let (line, text) = self.line_at(span.start);
        let cause =
            describe_unseen_character(text).map(|unseen| format!(" (the line holds {unseen})"));
        // serde quotes a value of the wrong type, and a server's may be a token.
        let message = match message.split_once('"').zip(message.rsplit_once('"')) {
            Some(((before, _), (_, after))) if key.starts_with("mcp_servers") => {
                [before, "\"…\"", after].concat()
            }
            _ => message.to_owned(),
        };
        let message = format!("`{}`: {message}{}", truncate(key, 80), cause.unwrap_or_default());
        self.diagnostics.push(Diagnostic::new(Code::InvalidSettings, message).on_line(line));
    }
}
