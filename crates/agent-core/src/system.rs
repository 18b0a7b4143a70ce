//! What is known of the system on which a model works, for skills that have requirements.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use skill_discovery::Programs;
use skill_types::{OperatingSystem, SkillInfo, Unmet};

/// What a host knows of the system on which its model works. If the model's files are on this disk,
/// what is left out is looked up here. Otherwise what is left out hides no skill.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct System {
    /// Its operating system.
    pub os: Option<OperatingSystem>,
    /// All the programs that it has, by name.
    pub programs: Option<BTreeSet<String>>,
}

impl System {
    /// The first of the skill's requirements that does not hold. `here` is set if the model works on
    /// this machine.
    pub(crate) fn unmet(&self, skill: &SkillInfo, here: Option<&Programs>) -> Option<Unmet> {
        let os = self.os.or(here.and(OperatingSystem::current()));
        let has_program = |program: &str| match &self.programs {
            Some(programs) => programs.contains(program),
            None => here.is_none_or(|installed| installed.has(program)),
        };
        skill.fields.requirements.as_ref()?.unmet(os, has_program)
    }
}
