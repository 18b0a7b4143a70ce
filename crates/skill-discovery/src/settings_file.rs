//! Reads `settings.toml` key by key, so that one mistake does not show what the rest hides.

use std::ops::Range;
use std::path::Path;

use serde::Deserialize;
use serde::de::IntoDeserializer;
use skill_support::text::{truncate, unseen_character};
use skill_types::{Code, Diagnostic, Visibility};
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use crate::file::{read_file, read_oversized};
use crate::settings::key_pattern;
use crate::vendor::loose_pairs;
use crate::vendor::table::VENDORS;
use crate::{Limits, Settings};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Author {
    User,
    Project,
}

type Key<'a> = Spanned<DeString<'a>>;

pub(crate) fn read(
    path: &Path,
    author: Author,
    limits: &Limits,
    diagnostics: &mut Vec<Diagnostic>,
) -> Settings {
    let bytes = match read_file(path, limits) {
        Ok(bytes) => bytes.unwrap_or_default(),
        Err(diagnostic) => {
            let settings = restrictions_of_unread(path, &diagnostic);
            diagnostics.push(diagnostic);
            return settings;
        }
    };
    let text = skill_parse::decode(&bytes);
    let mut file =
        File { path, text: &text, settings: Settings::default(), diagnostics: Vec::new() };
    let without_strays = file.without_stray_lines();
    let (table, mistakes) = DeTable::parse_recoverable(&without_strays);
    for mistake in mistakes.iter().take(MAX_REPORTED) {
        file.report_mistake(mistake);
    }
    for (key, value) in table.into_inner() {
        let name = key.get_ref().as_ref();
        if author == Author::Project && ["mcp_servers", "model", "search"].contains(&name) {
            file.report(
                &key.span(),
                name,
                "only the user's own settings may name a program, a model or an address",
            );
            continue;
        }
        match value.get_ref() {
            DeValue::Table(entries)
                if ["skills", "mcp_servers", "search", "check"].contains(&name) =>
            {
                entries.iter().for_each(|(inner, value)| file.take(&key, Some(inner), value));
            }
            _ => file.take(&key, None, &value),
        }
    }
    if !file.diagnostics.is_empty() {
        file.keep_hidden();
    }
    file.diagnostics.sort_by_key(|diagnostic| diagnostic.line);
    file.diagnostics.dedup_by_key(|diagnostic| diagnostic.line);
    diagnostics.append(&mut file.diagnostics);
    file.settings
}

/// What still holds of a file that is too large or cannot be opened: whatever it hides.
fn restrictions_of_unread(path: &Path, diagnostic: &Diagnostic) -> Settings {
    let text = read_oversized(path, diagnostic);
    let (settings, diagnostics) = Default::default();
    let mut file = File { path, text: text.as_deref().unwrap_or_default(), settings, diagnostics };
    if text.is_none() && diagnostic.code != Code::NotRegularFile {
        // It may hide any skill.
        file.hide("*", "");
    }
    file.keep_hidden();
    file.settings
}

const MAX_REPORTED: usize = 20;

struct File<'a> {
    path: &'a Path,
    text: &'a str,
    settings: Settings,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> File<'a> {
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
                let is_table = value.get_ref().is_table() && self.diagnostics.len() < MAX_REPORTED;
                let on_line = || {
                    Some(is_table.then(|| self.line_at(span.start))?.1.split_once('=')?.0.trim())
                };
                let inner = inner.map(|inner| inner.get_ref().as_ref()).or_else(on_line);
                let parts = [key.get_ref().as_ref()]
                    .into_iter()
                    .chain(inner.filter(|i| *i != key.get_ref()));
                self.report(&span, &parts.collect::<Vec<_>>().join("."), mistake.message());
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
        self.settings.restrict(key_pattern(name).ok().map(|name| (name, state)));
    }

    /// When tables are misspelled or broken, each line that plainly hides a skill still does.
    fn keep_hidden(&mut self) {
        for (key, value) in loose_pairs(self.text) {
            let Settings { ignored_paths, ignored_vendors, .. } = &mut self.settings;
            match &*key {
                "ignored_paths" if value.contains('/') => ignored_paths.push(value.into()),
                "ignored_vendors" if VENDORS.iter().any(|it| it.name == value) => {
                    ignored_vendors.push(value.into());
                }
                _ => {}
            }
        }
        let lines = self
            .text
            .lines()
            .filter(|line| !line.trim_start().starts_with('#'))
            .filter_map(|line| line.split(" #").next()?.rsplit_once(['=', ':']));
        for (name, state) in lines {
            let state = state
                .split('#')
                .next()
                .unwrap_or_default()
                .trim()
                .trim_matches(['"', '\'', '“', '”'])
                .to_lowercase();
            let state = Visibility::deserialize(serde_json::Value::from(state)).ok();
            let name =
                name.trim().trim_start_matches("skills.").trim_matches(['"', '\'', '“', '”']);
            let name = key_pattern(name).ok();
            self.settings.restrict(name.zip(state.filter(|state| *state > Visibility::On)));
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
        let cause = unseen_character(text).map(|unseen| format!(" (the line holds {unseen})"));
        // serde quotes a value of the wrong type, and a server's may be a token.
        let message = match message.split_once('"').zip(message.rsplit_once('"')) {
            Some(((before, _), (_, after))) if key.starts_with("mcp_servers") => {
                [before, "\"…\"", after].concat()
            }
            _ => message.to_owned(),
        };
        let message = format!("`{}`: {message}{}", truncate(key, 80), cause.unwrap_or_default());
        self.diagnostics
            .push(Diagnostic::new(Code::InvalidSettings, message).at(self.path).on_line(line));
    }
}
