//! The restrictions that hold whatever a skill grants, and the verdict on one action.

use std::cell::LazyCell;
use std::path::PathBuf;

use skill_types::{Hook, HookAction, Shell, ToolRule};

use crate::path_context::{PathContext, is_within};
use crate::rules::{Denial, ResolvedAction, RuleList, denial_in, uncovered_part};
use crate::shell::ShellCommand;
use crate::tool::Action;
use crate::verdict::{NotCoveredReason, Verdict};

/// The restrictions of the host, and of the agents whose skills it reads. The default has none.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Policy {
    /// The host's denials. They outrank every grant and every approval.
    pub deny: RuleList,
    /// One session's further denials. They are a list apart, so that a `!` pattern among them
    /// takes back none of the host's.
    pub session_deny: RuleList,
    /// What other agents' settings deny, file by file. No snippet does it, and no grant covers it.
    pub vendor_deny: Vec<RuleList>,
    /// What other agents' settings ask about. No grant covers it.
    pub vendor_ask: Vec<RuleList>,
    /// Files that no grant lets the model write, such as the trust store. Nor does any grant cover
    /// writing into a `.git` folder, whose hooks and configuration run code.
    pub protected: Vec<PathBuf>,
    /// The project is not trusted, so no snippet runs without approval.
    pub is_untrusted: bool,
}

/// The rules that skills have put in force.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct InForce<'a> {
    /// What is approved in advance.
    pub grants: Vec<&'a RuleList>,
    /// What is forbidden.
    pub withdrawals: Vec<&'a RuleList>,
}

impl<'a> InForce<'a> {
    /// These grants and these withdrawals, as one list for each skill.
    pub fn new(
        grants: impl IntoIterator<Item = &'a RuleList>,
        withdrawals: impl IntoIterator<Item = &'a RuleList>,
    ) -> Self {
        Self { grants: Vec::from_iter(grants), withdrawals: Vec::from_iter(withdrawals) }
    }
}

/// The verdict on a snippet, before approvals are considered.
pub(crate) enum SnippetVerdict {
    Granted,
    Denied(ToolRule),
    NotCovered {
        reason: NotCoveredReason,
        /// The snippet only reads the project, and no rule restricts it.
        is_read_only: bool,
    },
}

impl Policy {
    /// Judges a tool call. Other agents' settings only keep grants from covering it: whether it
    /// then runs is the host's decision.
    pub fn judge(
        &self,
        action: &Action<'_>,
        rules: &InForce<'_>,
        path_context: &PathContext<'_>,
    ) -> Verdict {
        let resolved = ResolvedAction::new(action, path_context);
        let reason = match self.own_denial(&resolved, &rules.withdrawals) {
            Some(Denial::Certain(rule)) => return Verdict::Denied(rule.clone()),
            // A host that runs whatever is not denied must be able to tell that this call may be.
            Some(Denial::Possible(rule)) => Some(NotCoveredReason::MayBreak(rule.clone())),
            None => uncovered_part(&rules.grants, &resolved).or_else(|| self.objection(&resolved)),
        };
        reason.map_or(Verdict::Granted, Verdict::NotCovered)
    }

    /// The rule that forbids something that Skillgate itself would do, such as loading a skill or
    /// attaching a file. Here other agents' denials count like the host's own.
    pub fn forbids(
        &self,
        action: &Action<'_>,
        withdrawals: &[&RuleList],
        path_context: &PathContext<'_>,
    ) -> Option<ToolRule> {
        if !self.has_denials(withdrawals) {
            return None;
        }
        self.certain_denial(&ResolvedAction::new(action, path_context), withdrawals)
    }

    /// Whether [`forbids`](Self::forbids) could ever name a rule.
    pub fn has_denials(&self, withdrawals: &[&RuleList]) -> bool {
        let has_own = !self.deny.is_empty() || !self.session_deny.is_empty();
        has_own || !self.vendor_deny.is_empty() || !withdrawals.is_empty()
    }

    /// The denial, the host's or another agent's, of the command that a hook runs.
    pub fn forbids_hook(&self, hook: &Hook, path_context: &PathContext<'_>) -> Option<ToolRule> {
        let HookAction::Command { command, args, shell, .. } = &hook.action else { return None };
        let line = ShellCommand::new(shell.unwrap_or(Shell::Bash), command);
        let action = match args {
            Some(args) => Action::start([command].into_iter().chain(args).map(String::as_str)),
            None => Action::run(&line),
        };
        self.forbids(&action, &[], path_context)
    }

    pub(crate) fn judge_snippet(
        &self,
        command: &ShellCommand,
        rules: &InForce<'_>,
        path_context: &PathContext<'_>,
    ) -> SnippetVerdict {
        let action = Action::run(command);
        let resolved = ResolvedAction::new(&action, path_context);
        if let Some(rule) = self.certain_denial(&resolved, &rules.withdrawals) {
            return SnippetVerdict::Denied(rule);
        }
        let mut objection = match self.own_denial(&resolved, &rules.withdrawals) {
            Some(denial) => Some(NotCoveredReason::MayBreak(denial.rule().clone())),
            None => self.objection(&resolved),
        };
        // Even `git status` runs what the repository's own configuration tells it to.
        if objection.is_none() && self.is_untrusted {
            objection = Some(NotCoveredReason::UntrustedProject);
        }
        let is_read_only = objection.is_none() && resolved.is_read_only();
        match uncovered_part(&rules.grants, &resolved).or(objection) {
            None => SnippetVerdict::Granted,
            Some(reason) => SnippetVerdict::NotCovered { reason, is_read_only },
        }
    }

    fn own_denial<'a>(
        &'a self,
        resolved: &ResolvedAction<'_>,
        withdrawals: &[&'a RuleList],
    ) -> Option<Denial<'a>> {
        denial_in(
            [&self.deny, &self.session_deny].into_iter().chain(withdrawals.iter().copied()),
            resolved,
        )
    }

    fn certain_denial(
        &self,
        resolved: &ResolvedAction<'_>,
        withdrawals: &[&RuleList],
    ) -> Option<ToolRule> {
        let lists = [&self.deny, &self.session_deny]
            .into_iter()
            .chain(withdrawals.iter().copied())
            .chain(&self.vendor_deny);
        match denial_in(lists, resolved)? {
            Denial::Certain(rule) => Some(rule.clone()),
            Denial::Possible(_) => None,
        }
    }

    /// Why no grant may cover an action that no denial matches: another agent's rule, or a
    /// protected file.
    fn objection(&self, resolved: &ResolvedAction<'_>) -> Option<NotCoveredReason> {
        if let Some(denial) = denial_in(self.vendor_deny.iter().chain(&self.vendor_ask), resolved) {
            return Some(NotCoveredReason::VendorRule(denial.rule().clone()));
        }
        // An unknown tool's path is taken as written for denials only, so it is not judged here.
        resolved.action.access?;
        let protected = self.protected_among(resolved)?;
        Some(NotCoveredReason::ProtectedPath(protected.to_string_lossy().into_owned()))
    }

    /// The first written place that is a protected file, lies in a `.git` folder, or holds either.
    fn protected_among<'s>(&self, resolved: &'s ResolvedAction<'_>) -> Option<&'s PathBuf> {
        let path_context = resolved.path_context;
        // Settings are often links into a folder of dot-files.
        let files = LazyCell::new(|| {
            let real = self.protected.iter().filter_map(|file| path_context.resolve(file));
            real.chain(self.protected.iter().cloned()).collect::<Vec<_>>()
        });
        let is_protected = |path: &&PathBuf| {
            path.iter().any(|part| part.eq_ignore_ascii_case(".git"))
                || files.iter().any(|file| file.as_os_str().eq_ignore_ascii_case(path))
        };
        let holds_protected = |folder: &&PathBuf| {
            is_within(path_context.project, folder)
                || files.iter().any(|file| is_within(file, folder))
        };
        resolved.written().find_map(|targets| {
            let named = targets.likely.iter().chain(&targets.possible).find(is_protected);
            named.or_else(|| targets.whole.iter().find(holds_protected))
        })
    }
}
