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

const result = await generateText(
  withSkills(library, { model, tools, prompt: "Hello" }, { deny: ["Bash"] }),
);
export const counts: number[] = result.staticToolResults.map((it) => it.output);
streamText(
  withSkills(new Conversation(library), {
    model,
    prompt: "Hello",
    prepareStep: ({ messages }) => ({ messages }),
  }),
);
export const agent = new ToolLoopAgent(withSkills(library, { model, tools }));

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
await generateText(withSkills(library, { prompt: "Hello" }));
