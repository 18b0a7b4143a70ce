//! Trusting a project, and with it the skills that it has now.

use std::path::Path;
use std::sync::Arc;

use skill_types::{Diagnostic, SkillInfo};

use crate::fingerprint::Fingerprint;
use crate::forest::Forest;
use crate::trust_file::{Approval, TrustFile};
use crate::{Bundled, Config, Discovery, NestedRoots, Project, Trust, read_skill_file};

/// Versions of one file that stay approved, as when branches differ.
const MAX_VERSIONS: usize = 8;

/// The stored decisions on trust. They lie outside every project.
///
/// Trust covers what was there: it approves the present version of each of the project's skills
/// that has grants or hooks. A later version still loads, but its powers ask once.
#[derive(Clone, Debug)]
pub struct TrustStore {
    file: TrustFile,
    /// Says where a project's skills are.
    config: Arc<Config>,
}

/// A project's skill with grants or hooks, as it is now.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReviewedSkill {
    /// The skill, whose fields hold its grants and hooks.
    pub skill: SkillInfo,
    /// The commands of its snippets, as written.
    pub snippets: Vec<String>,
    /// What trusting the project would store for it.
    pub approval: Approval,
}

impl Config {
    /// The stored decisions on trust. `None` without a home folder.
    pub fn trust_store(&self) -> Option<TrustStore> {
        Some(TrustStore { file: TrustFile::of(self)?, config: self.clone().into() })
    }
}

impl TrustStore {
    /// Whether the project was trusted.
    ///
    /// # Errors
    ///
    /// If the store cannot be read, or is from a later release.
    pub fn is_trusted(&self, project: &Project) -> Result<bool, Diagnostic> {
        Ok(self.file.load()?.approvals(project).is_some())
    }

    /// Trusts the project and its worktrees from now on, with the powers that its skills have now.
    ///
    /// # Errors
    ///
    /// If the store cannot be read or written, or is from a later release.
    pub fn trust(&self, project: &Project) -> Result<(), Diagnostic> {
        self.trust_reviewed(project, &self.review(project))
    }

    /// The skills whose powers [`trust`](Self::trust) would cover, to show to the user first. This
    /// reads the project, nested roots included, and runs nothing.
    pub fn review(&self, project: &Project) -> Vec<ReviewedSkill> {
        let mut config = Config::clone(&self.config);
        (config.cwd, config.trust, config.bundled) =
            (project.cwd.clone(), Trust::Granted, Bundled::Off);
        let discovery = Discovery::new(config);
        let nested = NestedRoots::all(&discovery);
        let (scan, limits) = (discovery.scan(), &self.config.limits);
        let review = |listed: &SkillInfo| {
            let file = read_skill_file(listed, limits).ok()?;
            let parsed = skill_parse::parse_within(&file.bytes, &limits.file).ok()?;
            let mut skill = listed.clone();
            skill.fields = parsed.frontmatter.fields.clone();
            skill_parse::apply_dialect(&mut skill.fields, skill.dialect);
            let digest = Fingerprint::take(&skill, &file, parsed.body(), scan, limits)
                .ok()?
                .digest()
                .to_owned();
            let snippets = skill.dialect.snippets(parsed.body());
            let snippets = snippets.iter().map(|it| it.command.to_owned());
            Some(ReviewedSkill {
                approval: approval(project, &skill, digest)?,
                snippets: snippets.collect(),
                skill,
            })
        };
        let has_powers =
            |skill: &&SkillInfo| scan.needs_trust(skill) && skill.fields.has_grants_or_hooks();
        let forests = [&discovery.forest].into_iter().chain(nested.forests.values());
        let found = forests.flat_map(Forest::nodes).filter_map(|node| Some(&*node.found()?.skill));
        found.filter(has_powers).filter_map(review).collect()
    }

    /// Trusts the project with the powers of exactly these versions, in place of any earlier ones.
    ///
    /// # Errors
    ///
    /// As for [`trust`](Self::trust).
    pub fn trust_reviewed(
        &self,
        project: &Project,
        skills: &[ReviewedSkill],
    ) -> Result<(), Diagnostic> {
        let approvals = skills.iter().map(|reviewed| reviewed.approval.clone()).collect();
        self.file.change(|decisions| decisions.set(project, Some(approvals)))
    }

    /// Withdraws the trust, and every approval with it.
    ///
    /// # Errors
    ///
    /// As for [`trust`](Self::trust).
    pub fn untrust(&self, project: &Project) -> Result<(), Diagnostic> {
        self.file.change(|decisions| decisions.set(project, None))
    }

    /// The approved versions of the project's skills, oldest first.
    ///
    /// # Errors
    ///
    /// As for [`is_trusted`](Self::is_trusted).
    pub fn approvals(&self, project: &Project) -> Result<Vec<Approval>, Diagnostic> {
        Ok(self.file.load()?.approvals(project).map(std::mem::take).unwrap_or_default())
    }

    /// Approves one more version of a skill. In a project that is not trusted it stores nothing.
    ///
    /// # Errors
    ///
    /// As for [`trust`](Self::trust).
    pub fn approve(
        &self,
        project: &Project,
        skill: &SkillInfo,
        digest: &str,
    ) -> Result<(), Diagnostic> {
        let Some(new) = approval(project, skill, digest.to_owned()) else { return Ok(()) };
        self.file.change(|decisions| {
            let Some(approvals) = decisions.approvals(project) else { return };
            approvals.retain(|old| old.path != new.path || old.digest != new.digest);
            let same_file: Vec<_> =
                (0..approvals.len()).filter(|&at| approvals[at].path == new.path).collect();
            if same_file.len() >= MAX_VERSIONS {
                approvals.remove(same_file[0]);
            }
            approvals.push(new);
        })
    }

    /// Takes back the approvals that `select` picks, and returns them. The project stays trusted,
    /// and those skills' powers ask again.
    ///
    /// # Errors
    ///
    /// As for [`trust`](Self::trust).
    pub fn revoke(
        &self,
        project: &Project,
        select: impl Fn(&Approval) -> bool,
    ) -> Result<Vec<Approval>, Diagnostic> {
        self.file.change(|decisions| match decisions.approvals(project) {
            Some(approvals) => approvals.extract_if(.., |approval| select(approval)).collect(),
            None => Vec::new(),
        })
    }
}

fn approval(project: &Project, skill: &SkillInfo, digest: String) -> Option<Approval> {
    let file: &Path = skill.location.file()?;
    let path = file.strip_prefix(&project.root).unwrap_or(file).to_string_lossy().into_owned();
    Some(Approval { skill: skill.name.clone(), path, digest })
}
