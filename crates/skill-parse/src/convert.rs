//! Untyped values to typed fields, one by one, so that a wrong type spoils one field only.

use serde::de::DeserializeOwned;
use serde_json::Value;
use skill_types::{Code, Context, Diagnostic, ExtraFields, PathPattern, SkillFields, ToolRule};

use crate::field::Field;
use crate::read::Item;
use crate::{hooks, literal};

/// The typed fields of a file. A file without frontmatter has the defaults.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Frontmatter {
    /// `name`, as written.
    pub name: Option<String>,
    /// `description`.
    pub description: Option<String>,
    /// All the others.
    pub fields: SkillFields,
}

/// Converts the known fields. Also returns `metadata` and the unknown keys, which become
/// [`ExtraFields`].
pub(crate) fn typed<'a>(
    items: Vec<Item<'a>>,
    diagnostics: &mut Vec<Diagnostic>,
) -> (Frontmatter, Vec<Item<'a>>) {
    let mut frontmatter = Frontmatter::default();
    let mut extras = Vec::new();
    // Whether each field was seen, and if so whether under its usual spelling.
    let mut seen = [None; Field::COUNT];
    for item in items {
        let Some(field) = item.field.filter(|field| *field != Field::Metadata) else {
            extras.push(item);
            continue;
        };
        let mut converter = FieldConverter { key: &item.key, line: item.line, diagnostics };
        let is_usual = item.key == field.key();
        if !is_usual && item.key != "when-to-use" {
            let code =
                if field.is_spelled(&item.key) { Code::KeySpelling } else { Code::MisspelledKey };
            converter.report(code, &format!("was read as `{}`", field.key()));
        }
        let earlier = seen[field as usize];
        seen[field as usize] = Some(is_usual || earlier == Some(true));
        if earlier.is_some() {
            converter.report(Code::DuplicateKey, "repeats an earlier key");
        }
        let repaired = &mut frontmatter.fields.repaired;
        match field {
            Field::AllowedTools => repaired.allowed_tools |= item.repaired || earlier.is_some(),
            Field::Hooks => repaired.hooks |= item.repaired || earlier.is_some(),
            _ => {}
        }
        let fills_gap = field == Field::Description && frontmatter.description.is_none();
        if earlier.is_none_or(|was_usual| is_usual && !was_usual) || field.restricts() || fills_gap
        {
            converter.set(&mut frontmatter, field, item.value);
        }
    }
    (frontmatter, extras)
}

pub(crate) fn extras(items: Vec<Item<'_>>, mut diagnostics: Vec<Diagnostic>) -> ExtraFields {
    let mut extras = ExtraFields::default();
    let mut has_metadata = false;
    for item in items {
        let mut converter =
            FieldConverter { key: &item.key, line: item.line, diagnostics: &mut diagnostics };
        let is_repeated = match (item.field, item.value) {
            (None, value) => {
                if let Some(meant) = Field::ALL.into_iter().find(|field| field.is_near(&item.key)) {
                    converter.report(
                        Code::MisspelledKey,
                        &format!("was ignored; did you mean `{}`?", meant.key()),
                    );
                }
                extras.unknown.insert(item.key.to_string(), value.unwrap_or_default()).is_some()
            }
            (Some(_), value) => {
                match value {
                    Some(Value::Object(map)) => extras.metadata.extend(map),
                    None | Some(Value::Null) => {}
                    Some(_) if item.repaired => {}
                    Some(_) => {
                        converter.report(Code::InvalidField, "must be a map, and was ignored");
                    }
                }
                std::mem::replace(&mut has_metadata, true)
            }
        };
        if is_repeated {
            converter.report(Code::DuplicateKey, "repeats an earlier key");
        }
    }
    extras.diagnostics = diagnostics;
    extras
}

/// Converts the value of one key, and reports what is wrong with it.
struct FieldConverter<'a> {
    key: &'a str,
    line: usize,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl FieldConverter<'_> {
    fn set(&mut self, frontmatter: &mut Frontmatter, field: Field, value: Option<Value>) {
        let fields = &mut frontmatter.fields;
        match field {
            Field::Name => frontmatter.name = text(value),
            Field::Description => frontmatter.description = text(value),
            Field::WhenToUse => fields.when_to_use = text(value),
            Field::ArgumentHint => fields.argument_hint = text(value),
            Field::Version => fields.version = text(value),
            Field::Agent => fields.agent = text(value),
            Field::License => fields.license = text(value),
            Field::Compatibility => fields.compatibility = text(value),
            Field::Model => {
                fields.model = text(value).filter(|m| !m.eq_ignore_ascii_case("inherit"));
            }
            Field::Effort => fields.effort = self.choice(value, "low, medium, high, xhigh or max"),
            Field::Shell => {
                fields.shell = self.choice(value, "bash or powershell").unwrap_or_default();
            }
            Field::Context => {
                let context = text(value).unwrap_or_default().to_lowercase();
                fields.context = if context == "fork" { Context::Fork } else { Context::Inline };
                // Other agents have other values here, so only a near miss is reported.
                if context != "fork" && (context.starts_with("fork") || context == "subagent") {
                    self.report(Code::InvalidField, "must be `fork` to fork, and was ignored");
                }
            }
            Field::Background => fields.background = self.flag(value, true),
            Field::DisableModelInvocation => {
                fields.disable_model_invocation |= self.flag(value, true);
            }
            Field::UserInvocable => fields.user_invocable &= self.flag(value, false),
            Field::Arguments => fields.arguments = self.argument_names(value),
            Field::AllowedTools => {
                fields.allowed_tools = self.rules(value, |_| None);
                self.check_rule_patterns(&fields.allowed_tools, "grants nothing");
            }
            Field::DisallowedTools => {
                fields.disallowed_tools.extend(self.withdrawals(value));
            }
            Field::Paths => {
                let (patterns, is_whole) = self.path_patterns(value);
                fields.paths.extend(patterns);
                fields.paths_unreadable |= !is_whole;
            }
            Field::Hooks => {
                let read = hooks::read(value.unwrap_or_default());
                for mistake in &read.mistakes {
                    self.report(Code::InvalidHook, mistake);
                }
                fields.repaired.hooks |= read.repaired;
                fields.hooks = read.hooks;
            }
            Field::Metadata => {}
        }
    }

    /// The rules of `disallowed-tools`. One that is damaged withdraws its whole tool.
    fn withdrawals(&mut self, value: Option<Value>) -> Vec<ToolRule> {
        let mut rules = self.rules(value, whole_tool);
        for rule in rules.iter_mut().filter(|rule| rule.specifier().is_some_and(is_typo)) {
            self.report(
                Code::InvalidToolRule,
                &format!("has a bad rule, which denies the whole tool: `{rule}`"),
            );
            *rule = whole_tool(rule.tool()).unwrap_or_else(|| rule.clone());
        }
        self.check_rule_patterns(&rules, "denies the whole tool");
        rules
    }

    /// The patterns of `paths`, and whether all of the value could be read.
    fn path_patterns(&mut self, value: Option<Value>) -> (Vec<PathPattern>, bool) {
        let (texts, is_whole) = self.list(value);
        let mut patterns = Vec::new();
        for text in texts.iter().flat_map(|text| literal::split_commas(text)).flat_map(split_globs)
        {
            let pattern = PathPattern::from(literal::unquoted(text));
            self.check_pattern(&pattern, "matches nothing");
            if has_windows_separator(pattern.as_str()) {
                let advice =
                    format!("has `{pattern}`, where `\\` is an escape; write `/` between folders");
                self.report(Code::InvalidPattern, &advice);
            }
            patterns.push(pattern);
        }
        (patterns, is_whole)
    }

    /// A yes or a no. For a value that is neither, pass as `unreadable` the one that restricts.
    fn flag(&mut self, value: Option<Value>, unreadable: bool) -> bool {
        as_flag(value).unwrap_or_else(|| {
            let what_is_wrong = format!("must be true or false; it counts as {unreadable}");
            self.report(Code::InvalidField, &what_is_wrong);
            unreadable
        })
    }

    fn choice<T: DeserializeOwned>(&mut self, value: Option<Value>, choices: &str) -> Option<T> {
        let choice = serde_json::from_value(text(value)?.to_lowercase().into()).ok();
        if choice.is_none() {
            self.report(Code::InvalidField, &format!("must be {choices}, and was ignored"));
        }
        choice
    }

    /// The texts in a value, and whether the value held nothing else.
    fn list(&mut self, value: Option<Value>) -> (Vec<String>, bool) {
        let mut is_whole = value.is_some();
        let items = match value {
            Some(Value::Array(items)) => items,
            other => Vec::from_iter(other),
        };
        let mut texts = Vec::new();
        for item in items {
            is_whole &= !item.is_object() && !item.is_array();
            let Value::Object(map) = item else {
                texts.extend(text(Some(item)));
                continue;
            };
            // `- Bash(git commit: x)` reads as a map.
            for (key, value) in map {
                if let Some(rest) = value.as_str()
                    && key.contains('(')
                {
                    texts.push(format!("{key}: {rest}"));
                }
            }
        }
        if !is_whole {
            self.report(Code::InvalidField, "must be text or a list of texts");
        }
        (texts, is_whole)
    }

    fn rules(
        &mut self,
        value: Option<Value>,
        for_unreadable: fn(&str) -> Option<ToolRule>,
    ) -> Vec<ToolRule> {
        let mut rules = Vec::new();
        let entries = match &value {
            Some(Value::Array(entries)) => &entries[..],
            Some(entry) => std::slice::from_ref(entry),
            None => {
                rules.extend(for_unreadable("*"));
                &[]
            }
        };
        for entry in entries {
            match entry {
                // With a parenthesis in its key, the entry is a whole rule that YAML took for a map.
                Value::Object(map) => rules.extend(
                    map.iter()
                        .filter(|(key, value)| !key.contains('(') || !value.is_string())
                        .filter_map(|(key, _)| for_unreadable(key)),
                ),
                Value::Array(_) => rules.extend(for_unreadable("*")),
                _ => {}
            }
        }
        let texts = rejoin_split_rules(self.list(value).0);
        for parsed in texts.iter().flat_map(|text| ToolRule::parse_list(text)) {
            match parsed
                .or_else(|invalid| literal::unquoted(invalid.text()).parse().or(Err(invalid)))
            {
                Ok(rule) => rules.push(rule),
                Err(invalid) => {
                    self.report(Code::InvalidToolRule, &format!("has a bad rule: {invalid}"));
                    rules.extend(for_unreadable(invalid.text()));
                }
            }
        }
        rules
    }

    fn check_rule_patterns(&mut self, rules: &[ToolRule], consequence: &str) {
        for pattern in rules.iter().filter_map(ToolRule::path_pattern) {
            self.check_pattern(&pattern, consequence);
        }
    }

    fn check_pattern(&mut self, pattern: &PathPattern, consequence: &str) {
        if let Err(invalid) = pattern.check() {
            self.report(
                Code::InvalidPattern,
                &format!("has an entry that {consequence}: {invalid}"),
            );
        }
    }

    fn argument_names(&mut self, mut value: Option<Value>) -> Vec<String> {
        // Some authors describe each argument in a map of its own.
        for item in value.iter_mut().filter_map(Value::as_array_mut).flatten() {
            if let Some(name) = item.get_mut("name") {
                *item = name.take();
            }
        }
        let texts = self.list(value).0;
        let names = texts.iter().flat_map(|text| text.split([' ', ',', '\t', '\n']));
        let names = names.map(|name| name.trim_matches(['$', '<', '>', '[', ']']));
        names.filter(|name| !name.is_empty()).map(str::to_owned).collect()
    }

    fn report(&mut self, code: Code, what_is_wrong: &str) {
        let message = format!("`{}` {what_is_wrong}", self.key);
        self.diagnostics.push(Diagnostic::new(code, message).on_line(self.line));
    }
}

pub(crate) fn as_flag(value: Option<Value>) -> Option<bool> {
    let mut word = text(value)?;
    word.make_ascii_lowercase();
    match word.as_str() {
        "true" | "yes" | "on" | "1" | "是" => Some(true),
        "false" | "no" | "off" | "0" | "否" => Some(false),
        _ => None,
    }
}

fn text(value: Option<Value>) -> Option<String> {
    let text = match value? {
        Value::String(text) if text.trim().len() == text.len() => text,
        Value::String(text) => text.trim().to_owned(),
        scalar @ (Value::Bool(_) | Value::Number(_)) => scalar.to_string(),
        _ => return None,
    };
    (!text.is_empty()).then_some(text)
}

/// `*.ts *.tsx` is two patterns, while `My Documents/*` is one.
fn split_globs(text: &str) -> impl Iterator<Item = &str> {
    let is_several = text.split(' ').all(|word| word.is_empty() || word.contains('*'));
    text.split(move |c| c == ' ' && is_several).filter(|pattern| !pattern.is_empty())
}

/// A withdrawal that cannot be read withdraws the whole tool, or every tool if it names none.
fn whole_tool(broken_rule: &str) -> Option<ToolRule> {
    let named = broken_rule.parse::<ToolRule>().map_or_else(|invalid| invalid.whole_tool(), Some);
    // Stray punctuation between two rules says nothing.
    named.or_else(|| "*".parse().ok().filter(|_| broken_rule.contains(char::is_alphanumeric)))
}

/// Whether a specifier is empty or has a stray parenthesis, and so would match nothing.
fn is_typo(specifier: &str) -> bool {
    specifier.is_empty() || specifier.matches('(').count() != specifier.matches(')').count()
}

/// Whether a backslash stands where no one would mean an escape, as in `src\**` or `src\main`.
fn has_windows_separator(pattern: &str) -> bool {
    pattern.split('\\').skip(1).any(|after| {
        after.starts_with(char::is_alphanumeric)
            || after.starts_with("**")
            || after.starts_with("*.")
    })
}

/// In `[Bash(git a, b)]` YAML splits inside the parentheses. This puts such rules together again.
fn rejoin_split_rules(texts: Vec<String>) -> Vec<String> {
    let mut rules: Vec<String> = Vec::with_capacity(texts.len());
    for text in texts {
        let only_closes = !text.contains('(') && text.ends_with(')');
        match rules.last_mut() {
            Some(open) if only_closes && open.contains('(') && !open.contains(')') => {
                open.extend([", ", &text]);
            }
            _ => rules.push(text),
        }
    }
    rules
}
