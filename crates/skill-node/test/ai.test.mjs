// What the adapter does in the AI SDK's own ways.

import assert from "node:assert/strict";
import test from "node:test";

import { generateText, streamText, ToolLoopAgent } from "ai";
import { withSkills } from "skillgate/ai";

import { assertTimes, call, projectOf, responsesOf, scripted, tool } from "./support.mjs";

const GUIDE = "---\ndescription: House guide\n---\nFollow the guide.";
const SHIP = "---\ndisable-model-invocation: true\nallowed-tools: deploy\n---\nShip $ARGUMENTS.";
const CAREFUL = "---\ndisallowed-tools: deploy\n---\nBe careful.";
const user = (content) => ({ role: "user", content });
const deploy = tool(() => "Deployed.");

test("without a state the messages are enough", async (t) => {
  const { library } = await projectOf(t, { guide: GUIDE, "guide/a.md": "More.", ship: SHIP });
  const { model, requests } = scripted(
    call("skill", { name: "guide" }),
    undefined,
    call("skill", { name: "guide", file: "a.md" }),
  );
  const first = await generateText(withSkills(library, { model, prompt: "/ship it" }));
  const messages = [
    user("/ship it"),
    ...(await responsesOf(first)),
    user([{ type: "text", text: "Go on" }]),
  ];
  await generateText(withSkills(library, { model, messages }));
  assert.ok(requests[2].startsWith(requests[1]), requests[2]);
  for (const part of ["Ship it.", "- guide", "More."]) assertTimes(requests[3], part, 1);
});

for (const method of ["generate", "stream"]) {
  test(`runs of one agent keep apart in ${method}, though they share a message`, async (t) => {
    const { library } = await projectOf(t, { careful: CAREFUL });
    let loads = 0;
    const { model, requests } = scripted((text) => {
      if (/Deployed|was not run/.test(text)) return undefined;
      return !text.includes("<skill_content") && loads++ % 2
        ? call("skill", { name: "careful" })
        : call("deploy");
    });
    const agent = new ToolLoopAgent(withSkills(library, { model, tools: { deploy } }));
    const messages = [user("Deploy")];
    await Promise.all([1, 2, 3, 4].map(async () => (await agent[method]({ messages })).text));
    const ends = requests.filter((text) => /Deployed|was not run/.test(text));
    assert.equal(ends.filter((text) => text.includes("Deployed")).length, 2);
    for (const text of ends)
      assert.equal(text.includes("<skill_content"), text.includes("was not run"));
  });
}

test("a grant spares an approval, and a withdrawal outlasts one", async (t) => {
  const { library } = await projectOf(t, { ship: SHIP, careful: CAREFUL });
  const tools = {
    deploy: { ...deploy, needsApproval: true },
    ask: tool(() => "Asked.", { needsApproval: true }),
  };
  const { model, requests } = scripted(call("deploy"), undefined, call("ask"), call("deploy"));
  await generateText(withSkills(library, { model, tools, prompt: "/ship it" }));
  assertTimes(requests[1], "Deployed.", 1);

  const first = await generateText(withSkills(library, { model, tools, prompt: "/careful" }));
  const { approvalId } = first.content.find((part) => part.type === "tool-approval-request");
  const yes = {
    role: "tool",
    content: [{ type: "tool-approval-response", approvalId, approved: true }],
  };
  await generateText(
    withSkills(library, {
      model,
      tools,
      messages: [user("/careful"), ...(await responsesOf(first)), yes],
    }),
  );
  assert.match(requests.at(-1), /Asked.*was not run/s);
});

test("an agent inside a tool has no authority and keeps the withdrawals", async (t) => {
  const { library } = await projectOf(t, { ship: SHIP, careful: CAREFUL });
  const [inner, outer] = [scripted(call("deploy")), scripted(call("delegate"))];
  const delegate = tool(async function* () {
    yield "Working.";
    yield (
      await generateText(
        withSkills(library, { model: inner.model, tools: { deploy }, prompt: "/ship it" }),
      )
    ).text;
  });
  const result = streamText(
    withSkills(library, { model: outer.model, tools: { delegate }, prompt: "/careful" }),
  );
  const outputs = [];
  for await (const part of result.fullStream)
    if (part.type === "tool-result") outputs.push(part.output);
  assert.deepEqual(outputs, ["Working.", "Done.", "Done."]);
  assertTimes(inner.requests[1], "Ship it.", 0);
  assertTimes(inner.requests[1], "was not run", 1);
});

test("a denial that cannot be kept is reported", async (t) => {
  const { library, notices } = await projectOf(t, {});
  const settings = {
    model: scripted(call("deploy")).model,
    tools: { deploy: tool(undefined) },
    prompt: "Go",
  };
  await generateText(withSkills(library, settings, { deny: ["deploy"] }));
  assert.deepEqual(
    notices.map((notice) => notice.code),
    ["unguarded"],
  );
});
