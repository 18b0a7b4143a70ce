// Programs that must compile against the package's types, and mistakes that must not.

import { generateText, jsonSchema, type LanguageModel, streamText, tool, ToolLoopAgent } from "ai";
import { Library } from "skillgate";
import { Conversation, withSkills } from "skillgate/ai";

declare const model: LanguageModel;
const library = await Library.open({ project: ".", trust: true, skillsDirs: ["skills"] });
const tools = {
  count: tool({
    inputSchema: jsonSchema<{ text: string }>({}),
    execute: ({ text }) => text.length,
  }),
};

const result = await withSkills(library, generateText, { deny: ["Bash"] })({
  model,
  tools,
  prompt: "Hello",
});
export const counts: number[] = result.staticToolResults.map((it) => it.output);
withSkills(
  new Conversation(library),
  streamText,
)({
  model,
  prompt: "Hello",
  prepareStep: ({ messages }) => ({ messages }),
});
export const agent = new (withSkills(library, ToolLoopAgent))({ model, tools });

await withSkills(
  library,
  generateText,
)({
  model,
  tools,
  prompt: "Hello",
  activeTools: ["count"],
  onStepFinish: (step) => void step.text,
});

const session = library.session({
  approver: (it) => it.wants === "command" && it.command.display === "date",
});
for (const effect of (await session.prompt("Hello")).effects) {
  if (effect.type === "fork") await session.subagent(effect);
  if (effect.type === "approval_needed") await session.approve(effect.id);
}

// @ts-expect-error: an option that does not exist
library.session({ denny: [] });
// @ts-expect-error: a call without a model
await withSkills(library, generateText)({ prompt: "Hello" });
