//! Whether a tool call is granted now.

use std::path::Path;

use skill_discovery::real_path;
use skill_expand::{Places, Rules, ShellCommand, Subject, Verdict};
use skill_types::Shell;

use super::Session;
use crate::{Access, ToolCall};

impl Session {
    /// Judges a call by the grants and withdrawals in force, and by the host's deny rules.
    /// [`Verdict::NotCovered`] leaves it to the host's own permission check.
    pub fn permission(&mut self, call: &ToolCall) -> Verdict {
        self.catch_up();
        let (allow, deny) = (self.consent.grants(), self.denials());
        let rules = Rules { allow: &allow, deny: &deny };
        let name = &*call.name;
        let Some((access, texts)) = self.options().tools.read(call) else {
            let text = specified_text(call);
            let names: &[&str] =
                if name == "Task" { &[name, "Agent"] } else { &[name, &name.replace('_', "")] };
            return rules.judge(names, text.as_deref().map_or(Subject::Unknown, Subject::Text));
        };
        let names: &[&str] = match access {
            Access::Read | Access::List => &[name, "Read"],
            Access::Edit | Access::Patch => &[name, "Edit"],
            Access::Write => &[name, "Write", "Edit"],
            Access::Shell => &[name, "Bash"],
        };
        match (access, texts.first()) {
            (_, None) => rules.judge(names, Subject::Unknown),
            (Access::Shell, Some(line)) => match (
                rules.judge(names, Subject::Command(&ShellCommand::new(Shell::Bash, line))),
                self.unapproved_remote_skill(),
            ) {
                (Verdict::Granted, Some(skill)) => {
                    Verdict::NotCovered(format!("the remote skill `{skill}` is in the context"))
                }
                (verdict, _) => verdict,
            },
            _ => {
                let workspace = self.tracker.workspace();
                // A grant must hold for where a link leads too, and a denial for either end.
                let both = |text: &str| {
                    [workspace.absolute(Path::new(text)), real_path(&workspace.cwd.join(text))]
                };
                let paths: Vec<_> = texts.iter().flat_map(|text| both(text)).collect();
                let places = Places {
                    cwd: &workspace.cwd,
                    project: &workspace.root,
                    home: self.snapshot.home.as_deref(),
                };
                let subject = Subject::Paths(&paths, places);
                match rules.judge(&["Write"], subject) {
                    denied @ Verdict::Denied(_) if access == Access::Patch => denied,
                    _ => rules.judge(names, subject),
                }
            }
        }
    }

    /// A remote skill whose text is in the context without approval. While there is one, ask the
    /// user before running any code for the model, whatever the host would otherwise allow.
    pub fn unapproved_remote_skill(&self) -> Option<&skill_types::SkillName> {
        self.history
            .remotes()
            .find(|(_, remote)| !self.consent.is_approved(&remote.approval))
            .map(|(name, _)| name)
    }
}

/// What the specifier of `WebFetch(domain:…)`, `Agent(…)` or `Skill(…)` is matched against.
fn specified_text(call: &ToolCall) -> Option<String> {
    let field = |key: &str| call.input.get(key)?.as_str();
    if let Some(url) = field("url") {
        let host = url.split_once("://")?.1.split(['/', '?', '#']).next()?;
        let host = host
            .rsplit_once(':')
            .filter(|(_, port)| port.parse::<u16>().is_ok())
            .map_or(host, |(host, _)| host);
        let is_plain =
            host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte));
        return is_plain
            .then(|| format!("domain:{}", host.trim_end_matches('.').to_ascii_lowercase()));
    }
    let skill = || {
        field("name").or_else(|| field("skill")).filter(|_| call.name.eq_ignore_ascii_case("skill"))
    };
    field("subagent_type").or_else(skill).map(str::to_owned)
}
