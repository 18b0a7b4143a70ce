"""Skills for a LangChain or deepagents agent: `create_agent(model, middleware=[Skills(library)])`."""

from ._interrupting import InterruptingSkills
from ._middleware import Skills

__all__ = ["InterruptingSkills", "Skills"]
