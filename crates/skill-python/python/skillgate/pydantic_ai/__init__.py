"""Skills for a pydantic-ai agent: `Agent(model, capabilities=[Skills(library)])`."""

from ._capability import Skills

__all__ = ["Skills"]
