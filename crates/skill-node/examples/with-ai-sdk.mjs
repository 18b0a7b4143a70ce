// An AI SDK call with skills. The model is scripted, so that this runs without a key.

import { generateText } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { Library } from "skillgate";
import { withSkills } from "skillgate/ai";

const model = new MockLanguageModelV3({
  doGenerate: async ({ prompt }) => {
    const loaded = prompt.at(-1).content[0].output?.value;
    const part = loaded
      ? { type: "text", text: `The skill says:\n${loaded}` }
      : { type: "tool-call", toolCallId: "1", toolName: "skill", input: '{"name": "refunds"}' };
    const finishReason = { unified: loaded ? "stop" : "tool-calls" };
    return {
      content: [part],
      finishReason,
      usage: { inputTokens: {}, outputTokens: {} },
      warnings: [],
    };
  },
});

const library = await Library.open({ skillsDirs: [`${import.meta.dirname}/skills`] });
const generate = withSkills(library, generateText);
const result = await generate({ model, prompt: "Can I return this?" });
console.log(result.text);
