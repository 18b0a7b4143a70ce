//! The restrictions that hold whatever a skill grants, and the verdict on one action.

use std::cell::LazyCell;
use std::path::PathBuf;

use skill_types::{Hook, HookAction, Shell, ToolRule};

use crate::places::{PathContext, is_within};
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
#[derive(Clone, Copy, Debug, Default)]
pub struct InForce<'a> {
    /// What is approved in advance.
    pub grants: &'a [&'a RuleList],
    /// What is forbidden.
    pub withdrawals: &'a [&'a RuleList],
}

/// How a snippet stands before anyone is asked.
pub(crate) enum SnippetVerdict {
    Granted,
    Denied(ToolRule),
    NotCovered {
        gap: NotCoveredReason,
        /// It only looks at the project, and no rule or doubt stands against it.
        is_read_only: bool,
    },
}

impl Policy {
    /// Judges a tool call. Other agents' settings only keep grants from covering it: whether it
    /// then runs is the host's decision.
    pub fn judge(
        &self,
        action: &Action<'_>,
        rules: InForce<'_>,
        places: &PathContext<'_>,
    ) -> Verdict {
        let subject = ResolvedAction::new(action, places);
        let gap = match self.own_denial(&subject, rules.withdrawals) {
            Some(Denial::Certain(rule)) => return Verdict::Denied(rule.clone()),
            // A host that runs whatever is not denied must be able to tell that this call may be.
            Some(Denial::Possible(rule)) => Some(NotCoveredReason::MayBreak(rule.clone())),
            None => uncovered_part(rules.grants, &subject).or_else(|| self.objection(&subject)),
        };
        gap.map_or(Verdict::Granted, Verdict::NotCovered)
    }

    /// The rule that forbids something that Skillgate itself would do, such as loading a skill or
    /// attaching a file. Here other agents' denials count like the host's own.
    pub fn forbids(
        &self,
        action: &Action<'_>,
        withdrawals: &[&RuleList],
        places: &PathContext<'_>,
    ) -> Option<ToolRule> {
        if !self.has_denials(withdrawals) {
            return None;
        }
        self.certain_denial(&ResolvedAction::new(action, places), withdrawals)
    }

    /// Whether [`forbids`](Self::forbids) could ever name a rule.
    pub fn has_denials(&self, withdrawals: &[&RuleList]) -> bool {
        let has_own = !self.deny.is_empty() || !self.session_deny.is_empty();
        has_own || !self.vendor_deny.is_empty() || !withdrawals.is_empty()
    }

    /// The denial, the host's or another agent's, of the command that a hook runs.
    pub fn forbids_hook(&self, hook: &Hook, places: &PathContext<'_>) -> Option<ToolRule> {
        let HookAction::Command { command, args, shell, .. } = &hook.action else { return None };
        let line = ShellCommand::new(shell.unwrap_or(Shell::Bash), command);
        let action = match args {
            Some(args) => Action::start([command].into_iter().chain(args).map(String::as_str)),
            None => Action::run(&line),
        };
        self.forbids(&action, &[], places)
    }

    pub(crate) fn judge_snippet(
        &self,
        command: &ShellCommand,
        rules: InForce<'_>,
        places: &PathContext<'_>,
    ) -> SnippetVerdict {
        let action = Action::run(command);
        let subject = ResolvedAction::new(&action, places);
        if let Some(rule) = self.certain_denial(&subject, rules.withdrawals) {
            return SnippetVerdict::Denied(rule);
        }
        let objection = match self.own_denial(&subject, rules.withdrawals) {
            Some(denial) => Some(NotCoveredReason::MayBreak(denial.rule().clone())),
            None => self.objection(&subject),
        };
        // Even `git status` runs what the repository's own configuration tells it to.
        let objection =
            objection.or(self.is_untrusted.then_some(NotCoveredReason::UntrustedProject));
        let is_read_only = objection.is_none() && subject.is_read_only();
        match uncovered_part(rules.grants, &subject).or(objection) {
            None => SnippetVerdict::Granted,
            Some(gap) => SnippetVerdict::NotCovered { gap, is_read_only },
        }
    }

    fn own_denial<'a>(
        &'a self,
        subject: &ResolvedAction<'_>,
        withdrawals: &[&'a RuleList],
    ) -> Option<Denial<'a>> {
        denial_in(
            [&self.deny, &self.session_deny].into_iter().chain(withdrawals.iter().copied()),
            subject,
        )
    }

    fn certain_denial(
        &self,
        subject: &ResolvedAction<'_>,
        withdrawals: &[&RuleList],
    ) -> Option<ToolRule> {
        let lists = [&self.deny, &self.session_deny]
            .into_iter()
            .chain(withdrawals.iter().copied())
            .chain(&self.vendor_deny);
        match denial_in(lists, subject)? {
            Denial::Certain(rule) => Some(rule.clone()),
            Denial::Possible(_) => None,
        }
    }

    /// Why no grant may cover an action that is clear of the host's and the skills' denials.
    fn objection(&self, subject: &ResolvedAction<'_>) -> Option<NotCoveredReason> {
        if let Some(denial) = denial_in(self.vendor_deny.iter().chain(&self.vendor_ask), subject) {
            return Some(NotCoveredReason::VendorRule(denial.rule().clone()));
        }
        // An unknown tool's path counts as written only for the sake of denials.
        subject.action.access?;
        let protected = self.protected_among(subject)?;
        Some(NotCoveredReason::ProtectedPath(protected.to_string_lossy().into_owned()))
    }

    /// The first written place that is a protected file, lies in a `.git` folder, or holds either.
    fn protected_among<'s>(&self, subject: &'s ResolvedAction<'_>) -> Option<&'s PathBuf> {
        let places = subject.places;
        // Settings are often links into a folder of dot-files.
        let files = LazyCell::new(|| {
            let real = self.protected.iter().filter_map(|file| places.resolve(file));
            real.chain(self.protected.iter().cloned()).collect::<Vec<_>>()
        });
        let is_protected = |path: &&PathBuf| {
            path.iter().any(|part| part.eq_ignore_ascii_case(".git"))
                || files.iter().any(|file| file.as_os_str().eq_ignore_ascii_case(path))
        };
        let holds_protected = |folder: &&PathBuf| {
            is_within(places.project, folder) || files.iter().any(|file| is_within(file, folder))
        };
        subject.written().find_map(|targets| {
            let named = targets.likely.iter().chain(&targets.possible).find(is_protected);
            named.or_else(|| targets.whole.iter().find(holds_protected))
        })
    }
}
