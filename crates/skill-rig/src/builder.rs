//! Adds the tools and the hook to an agent in one call.

use rig_agent::agent::{AgentBuilder, NoToolConfig, WithBuilderTools};
use rig_core::message::ToolName;
use rig_core::tool::{DynamicTool, ToolOutput};

use crate::hook::Hook;
use crate::skills::Skills;

/// Adds [`skills`](Self::skills) to rig's [`AgentBuilder`].
pub trait WithSkills {
    /// Gives the agent these skills: their tools, and a hook that does the rest.
    fn skills(self, skills: Skills) -> AgentBuilder<WithBuilderTools>;
}

impl WithSkills for AgentBuilder<NoToolConfig> {
    fn skills(self, skills: Skills) -> AgentBuilder<WithBuilderTools> {
        self.dynamic_tools(Vec::new()).skills(skills)
    }
}

impl WithSkills for AgentBuilder<WithBuilderTools> {
    fn skills(self, skills: Skills) -> Self {
        skills.report_library();
        self.dynamic_tools(skills.tools.iter().filter_map(stand_in).collect())
            .add_hook(Hook(skills))
    }
}

/// A tool does not know its run, so the hook puts the real result in the place of this one's.
fn stand_in(tool: &agent_core::ToolDefinition) -> Option<DynamicTool> {
    let name = ToolName::new(tool.name).ok()?;
    Some(DynamicTool::new(name, tool.description, tool.input_schema.clone(), |_| {
        Box::pin(async { Ok(ToolOutput::text("This tool works only within its agent's runs.")) })
    }))
}
