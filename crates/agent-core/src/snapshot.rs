//! What sessions see of a library at one moment.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use discovery_tracker::PreparedCatalog;
use skill_discovery::{Limits, NestedScan, Scan, VendorRules, own_place};
use skill_policy::{Policy, RuleList};
use skill_types::{SkillInfo, SkillName};

/// The skills of all sources, with the restrictions that hold for them.
#[derive(Debug)]
pub(crate) struct Snapshot {
    /// Counts up from one snapshot of a library to the next.
    pub(crate) generation: u64,
    pub(crate) scan: Scan,
    pub(crate) nested: NestedScan,
    pub(crate) prepared: PreparedCatalog,
    /// The labels of the sources whose listings are under way.
    pub(crate) being_listed: Vec<SkillName>,
    pub(crate) limits: Limits,
    pub(crate) policy: Arc<Policy>,
    /// The skills on disk by their own folders or files. It is made on first use.
    pub(crate) by_place: Arc<OnceLock<HashMap<OsString, Arc<SkillInfo>>>>,
}

impl Snapshot {
    /// The skill whose own folder or file this is, even if it lost its name.
    pub(crate) fn skill_at(&self, place: &Path) -> Option<&Arc<SkillInfo>> {
        let by_place = self.by_place.get_or_init(|| {
            let catalog = &self.scan.catalog;
            let all = catalog.clashes().iter().map(|clash| &clash.skill).chain(catalog.skills());
            all.filter_map(|skill| Some((own_place(skill)?.into(), Arc::clone(skill)))).collect()
        });
        by_place.get(place.as_os_str()).or_else(|| self.nested.skill_at(place, &self.scan))
    }
}

/// The host's denials, with what the scan found of trust and of other agents' settings.
pub(crate) fn policy_of(scan: &Scan, deny: RuleList) -> Policy {
    let lists = |files: &[VendorRules]| {
        let list = |file: &VendorRules| match (RuleList::from(file.rules.clone()), &file.root) {
            (list, Some(root)) => list.rooted_at(root.clone()),
            (list, None) => list,
        };
        files.iter().map(list).collect()
    };
    let mut policy = Policy::default();
    policy.deny = deny;
    policy.vendor_deny = lists(&scan.restrictions().deny);
    policy.vendor_ask = lists(&scan.restrictions().ask);
    policy.protected = scan.settings_files().to_vec();
    // The home folder is the user's own, and no project.
    policy.is_untrusted = !scan.is_trusted() && scan.home() != Some(&scan.project().root);
    policy
}
