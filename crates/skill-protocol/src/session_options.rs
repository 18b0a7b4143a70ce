//! Turns the options of `start` and `open` into those of a session.

use std::collections::BTreeMap;
use std::sync::Arc;

use agent_core::{Access, Budget, Options, ReadOnlyCommands, SessionOptions, Snippets, ToolMap};

use crate::answer::{Failure, duration};
use crate::callbacks::Calls;
use crate::open::{ApproverChoice, Open, RunnerChoice, ToolMapping, ToolMappings};

impl Open {
    /// `session` is the session's name. An approver or a runner of the host's is reached through `calls`.
    pub(crate) fn into_options(
        self,
        session: &str,
        library: &Options,
        calls: &Arc<Calls>,
    ) -> Result<SessionOptions, Failure> {
        let mut options = SessionOptions::default();
        options.snippets = self.snippets(library, calls)?;
        options.no_snippets = self.runner == Some(RunnerChoice::None);
        (options.id, options.name) = (self.session_id, Some(session.to_owned()));
        (options.only, options.except) = (self.only, self.except);
        (options.skills, options.skills_are_untrusted) = (self.skills, self.skills_are_untrusted);
        (options.deny, options.approved) = (self.deny, self.approved);
        let tokens = self.budget.or(self.context_window.map(|it| Budget::for_window(it).limit()));
        options.budget = tokens.map(|tokens| library.budget.resized(tokens));
        options.tools = Some(tool_map(self.tool_map)?);
        (options.cwd, options.paths) = (self.cwd, self.paths.map(FromIterator::from_iter));
        options.system = self.system;
        match self.approver {
            None => {}
            Some(ApproverChoice::None) => {
                options.async_approver = Some(Arc::new(|_, _| std::future::ready(false)));
            }
            Some(ApproverChoice::ReadOnly) => options.approver = Some(Arc::new(ReadOnlyCommands)),
            Some(ApproverChoice::Host) => {
                options.approver.clone_from(&library.approver);
                options.async_approver = Some(calls.clone());
            }
        }
        (options.forks, options.skill_tool) = (self.forks, self.skill_tool);
        (options.search_tool, options.script_tool) = (self.search_tool, self.script_tool);
        options.no_suggestions = self.suggestions == Some(false);
        options.expansion = self.expansion.map(|own| agent_core::skill_expand::Limits {
            expanded_bytes: own.expanded_bytes.unwrap_or(library.expansion.expanded_bytes),
            snippets: own.snippets.unwrap_or(library.expansion.snippets),
        });
        options.plugin_options = self.plugin_options;
        Ok(options)
    }

    fn snippets(&self, library: &Options, calls: &Arc<Calls>) -> Result<Option<Snippets>, Failure> {
        let Some(mut snippets) = library.snippets.clone() else { return Ok(None) };
        if self.runner == Some(RunnerChoice::Host) {
            snippets.async_runner = Some(calls.clone());
        }
        if let Some(seconds) = self.snippet_seconds {
            snippets.timeout = duration("snippet_seconds", seconds)?;
        }
        snippets.output_bytes = self.output_bytes.unwrap_or(snippets.output_bytes);
        Ok(Some(snippets))
    }
}

fn tool_map(entries: BTreeMap<String, ToolMappings>) -> Result<ToolMap, Failure> {
    let mut map = ToolMap::default();
    for (tool, mappings) in entries {
        let invalid = |why| Failure::invalid_option(format!("`tool_map`: `{tool}`: {why}"));
        let mappings = match mappings {
            ToolMappings::One(one) => vec![one],
            ToolMappings::Several(several) => several,
        };
        map.set_touches(&tool, mappings.iter().any(|mapping| mapping.touches));
        for ToolMapping { access, field, touches, when } in mappings {
            if field.is_empty() {
                return Err(invalid("`field` is empty"));
            }
            if touches && !matches!(access, Access::Shell | Access::PowerShell) {
                return Err(invalid("only a shell takes `touches`"));
            }
            match Vec::from_iter(when.iter().flatten())[..] {
                [] if when.is_none() => map.insert(&tool, access, &field),
                [(key, text)] => map.insert_when(&tool, (key, text), access, &field),
                _ => return Err(invalid("`when` takes exactly one field")),
            }
        }
    }
    Ok(map)
}
