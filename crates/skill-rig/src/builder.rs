//! Adds the tools and the hook to an agent in one call.

use rig_agent::agent::{AgentBuilder, AgentHook, NoToolConfig, WithBuilderTools};
use rig_core::message::ToolName;
use rig_core::tool::{DynamicTool, ToolOutput};

use crate::hook::{Hook, STAND_IN_RESULT};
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
        self.dynamic_tools(skills.tools()).add_hook(skills.hook())
    }
}

impl Skills {
    /// The tools alone, for an agent that takes its tools from a tool server. It needs the
    /// [`hook`](Self::hook) too.
    pub fn tools(&self) -> Vec<DynamicTool> {
        self.definitions.iter().filter_map(stand_in).collect()
    }

    /// The hook alone. It judges a call as the hooks before it have left that.
    pub fn hook(&self) -> impl AgentHook + use<> {
        self.report_library();
        Hook(self.clone())
    }
}

/// A tool does not know its run, so the hook puts the real result in the place of this one's.
fn stand_in(tool: &agent_core::ToolDefinition) -> Option<DynamicTool> {
    let name = ToolName::new(tool.name).ok()?;
    Some(DynamicTool::new(name, tool.description, tool.input_schema.clone(), |_| {
        Box::pin(async { Ok(ToolOutput::text(STAND_IN_RESULT)) })
    }))
}
