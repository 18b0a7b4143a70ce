"""A scripted model for each framework, with the same few methods."""

from pathlib import Path

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel


def call(name, /, **input):
    return {"name": name, "input": input}


def read_file(file_path: str) -> str:
    """Reads a file."""
    return Path(file_path).read_text()


def write_file(file_path: str, content: str) -> str:
    """Writes a file."""
    Path(file_path).parent.mkdir(exist_ok=True)
    Path(file_path).write_text(content)
    return "Written."


class Script:
    """Each step is a call, a list of calls, or `None` for the end of a turn."""

    def __init__(self, *steps):
        self.steps = list(steps)
        self.requests = []

    def answer(self, texts):
        self.requests.append("".join(f"{text}\n" for text in texts))
        step = self.steps.pop(0) if self.steps else None
        calls = [step] if isinstance(step, dict) else step or []
        return [(f"call-{id(self)}-{len(self.requests)}-{at}", it) for at, it in enumerate(calls)]

    def for_pydantic_ai(self):
        def texts(messages):
            requests = (message for message in messages if isinstance(message, ModelRequest))
            return [getattr(part, "content", "") for request in requests for part in request.parts]

        async def answer(messages, info):
            calls = self.answer(texts(messages))
            parts = [ToolCallPart(it["name"], it["input"], id) for id, it in calls]
            return ModelResponse(parts or [TextPart("Done.")])

        async def stream(messages, info):
            self.answer(texts(messages))
            yield "Done."

        return FunctionModel(answer, stream_function=stream)

    def for_langchain(self):
        script = self

        class Model(BaseChatModel):
            @property
            def _llm_type(self):
                return "scripted"

            def bind_tools(self, tools, **options):
                return self

            def _generate(self, messages, *rest, **options):
                calls = script.answer(it.text for it in messages if it.type in ("human", "tool"))
                calls = [{"id": id, "name": it["name"], "args": it["input"]} for id, it in calls]
                message = AIMessage("" if calls else "Done.", tool_calls=calls)
                return ChatResult(generations=[ChatGeneration(message=message)])

        return Model()
