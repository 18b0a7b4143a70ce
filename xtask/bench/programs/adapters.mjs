// Times the npm package: `adapters.mjs REQUEST FOLDER_OF_SKILLS`. It prints seconds as JSON.

import { generateText } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { Library } from "skillgate";
import { Conversation, withSkills } from "skillgate/ai";

const [request, root] = process.argv.slice(-2);
const EARLIER_TURNS = 20;

/** The median of each, which take turns. */
async function race(rounds, contenders) {
  const times = Object.entries(contenders).map(([name, work]) => ({ name, work, each: [] }));
  for (let round = 0; round < rounds; round++) {
    for (const { work, each } of times) {
      const start = performance.now();
      await work();
      each.push((performance.now() - start) / 1000);
    }
  }
  return Object.fromEntries(
    times.map(({ name, each }) => [name, each.sort((a, b) => a - b)[rounds >> 1]]),
  );
}

const library = await Library.open({ project: `${root}/../..`, trust: true, onNotice: () => {} });
const session = library.session();
const events = {
  ...(await race(2000, { message: () => session.prompt(request) })),
  ...(await race(2000, { touch: () => session.touched(["src/main.rs"]) })),
  ...(await race(2000, { load: () => session.callTool("skill", { name: "probe" }) })),
  ...(await race(2000, {
    permission: () => session.permission("bash", { command: "git status" }),
  })),
};

const model = new MockLanguageModelV3({
  doGenerate: async () => ({
    content: [{ type: "text", text: "Done." }],
    finishReason: { unified: "stop" },
    usage: { inputTokens: {}, outputTokens: {} },
    warnings: [],
  }),
});
const messages = Array.from({ length: EARLIER_TURNS }, (_, number) => [
  { role: "user", content: `${request} ${number}` },
  { role: "assistant", content: "Done." },
]).flat();
// Each round goes on from this state. On the newest one, the same turn would count as a retry.
const earlier = new Conversation(library);
await withSkills(earlier, generateText)({ model, messages: messages.slice(0, -1) });
const state = await earlier.save();
messages.push({ role: "user", content: request });
const turn = await race(301, {
  without: () => generateText({ model, messages }),
  with: async () => {
    const conversation = new Conversation(library, { state });
    await withSkills(conversation, generateText)({ model, messages });
    await conversation.save();
  },
  stateless: () => withSkills(library, generateText)({ model, messages }),
});
console.log(JSON.stringify({ events, turn }));
