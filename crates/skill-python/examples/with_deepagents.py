"""A deep agent with skills. The model is scripted, so that this runs without a key."""

from pathlib import Path

from deepagents import create_deep_agent
from scripted_chat_model import ScriptedModel

from skillgate import Library
from skillgate.langchain import Skills

library = Library(skills_dirs=[Path(__file__).parent / "skills"])
agent = create_deep_agent(ScriptedModel(), middleware=[Skills(library)])
result = agent.invoke({"messages": [{"role": "user", "content": "Can I return this?"}]})
print(result["messages"][-1].text)
