"""A pydantic-ai agent with skills. The model is scripted, so that this runs without a key."""

from pathlib import Path

from pydantic_ai import Agent
from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import AgentInfo, FunctionModel

from skillgate import Library
from skillgate.pydantic_ai import Skills


def load_and_repeat(messages: list[ModelMessage], info: AgentInfo) -> ModelResponse:
    last = messages[-1].parts[0]
    if isinstance(last, ToolReturnPart):
        return ModelResponse([TextPart(f"The skill says:\n{last.content}")])
    return ModelResponse([ToolCallPart("skill", {"name": "refunds"})])


library = Library(skills_dirs=[Path(__file__).parent / "skills"])
agent = Agent(FunctionModel(load_and_repeat), capabilities=[Skills(library)])
print(agent.run_sync("Can I return this?").output)
