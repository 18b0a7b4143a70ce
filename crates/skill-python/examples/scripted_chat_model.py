"""A LangChain model that loads one skill and repeats it, so that the examples need no key."""

from typing import Any, Self

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult


class ScriptedModel(BaseChatModel):
    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, *tools: Any, **options: Any) -> Self:
        return self

    def _generate(self, messages: list[BaseMessage], *rest: Any, **options: Any) -> ChatResult:
        if messages[-1].type == "tool":
            answer = AIMessage(f"The skill says:\n{messages[-1].text}")
        else:
            answer = AIMessage(
                "", tool_calls=[{"id": "1", "name": "skill", "args": {"name": "refunds"}}]
            )
        return ChatResult(generations=[ChatGeneration(message=answer)])
