// What the adapter does in the AI SDK's own ways.

import assert from "node:assert/strict";
import test from "node:test";

import { generateText, streamText, ToolLoopAgent } from "ai";
import { Conversation, withSkills } from "skillgate/ai";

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
  const first = await withSkills(library, generateText)({ model, prompt: "/ship it" });
  const messages = [
    user("/ship it"),
    ...(await responsesOf(first)),
    user([{ type: "text", text: "Go on" }]),
  ];
  await withSkills(library, generateText)({ model, messages });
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
    const agent = new (withSkills(library, ToolLoopAgent))({ model, tools: { deploy } });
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
  await withSkills(library, generateText)({ model, tools, prompt: "/ship it" });
  assertTimes(requests[1], "Deployed.", 1);

  const first = await withSkills(library, generateText)({ model, tools, prompt: "/careful" });
  const { approvalId } = first.content.find((part) => part.type === "tool-approval-request");
  const yes = {
    role: "tool",
    content: [{ type: "tool-approval-response", approvalId, approved: true }],
  };
  await withSkills(
    library,
    generateText,
  )({
    model,
    tools,
    messages: [user("/careful"), ...(await responsesOf(first)), yes],
  });
  assert.match(requests.at(-1), /Asked.*was not run/s);
});

for (const kind of ["library", "conversation"]) {
  test(`an agent inside a tool has no authority and keeps the withdrawals, on a ${kind}`, async (t) => {
    const { library } = await projectOf(t, { ship: SHIP, careful: CAREFUL });
    const source = kind === "library" ? library : new Conversation(library);
    const [inner, outer] = [scripted(call("deploy")), scripted(call("delegate"))];
    const delegate = tool(async function* () {
      yield "Working.";
      yield (
        await withSkills(
          source,
          generateText,
        )({ model: inner.model, tools: { deploy }, prompt: "/ship it" })
      ).text;
    });
    const result = withSkills(
      source,
      streamText,
    )({ model: outer.model, tools: { delegate }, prompt: "/careful" });
    const outputs = [];
    for await (const part of result.fullStream)
      if (part.type === "tool-result") outputs.push(part.output);
    assert.deepEqual(outputs, ["Working.", "Done.", "Done."]);
    assertTimes(inner.requests[1], "Ship it.", 0);
    assertTimes(inner.requests[1], "was not run", 1);
  });
}

test("a denial that cannot be kept is reported", async (t) => {
  const { library, notices } = await projectOf(t, {});
  const settings = {
    model: scripted(call("deploy")).model,
    tools: { deploy: tool(undefined) },
    prompt: "Go",
  };
  await withSkills(library, generateText, { deny: ["deploy"] })(settings);
  assert.deepEqual(
    notices.map((notice) => notice.code),
    ["unguarded"],
  );
});

test("an agent guards the tools of its `prepareCall`, and its subagent has its denials", async (t) => {
  const { library } = await projectOf(t, {});
  const [inner, outer] = [scripted(call("deploy")), scripted(call("deploy"), call("delegate"))];
  const delegate = tool(
    async () =>
      (
        await withSkills(
          library,
          generateText,
        )({ model: inner.model, tools: { deploy }, prompt: "Go" })
      ).text,
  );
  const Agent = withSkills(library, ToolLoopAgent, { deny: ["deploy"] });
  const prepareCall = (settings) => ({ ...settings, tools: { deploy, delegate } });
  await new Agent({ model: outer.model, prepareCall }).generate({ prompt: "Go" });
  for (const { requests } of [inner, outer]) assertTimes(requests[1], "was not run", 1);
});

test("a signal or a timeout stops a typed skill's approver", { timeout: 20_000 }, async (t) => {
  const { library } = await projectOf(t, { asks: "!`date`" });
  const options = { approver: () => new Promise((resolve) => t.after(() => resolve(false))) };
  const [agent, alive] = [
    new (withSkills(library, ToolLoopAgent, options))({ model: scripted().model }),
    setInterval(() => {}, 1000),
  ];
  t.after(() => clearInterval(alive));
  await assert.rejects(agent.generate({ prompt: "/asks", abortSignal: AbortSignal.timeout(20) }));
  await assert.rejects(
    withSkills(
      library,
      generateText,
      options,
    )({ model: scripted().model, prompt: "/asks", timeout: 20 }),
  );
});

test("an approver's error reaches the caller and not the model", async (t) => {
  const { library } = await projectOf(t, { asks: "!`date`" });
  const { model, requests } = scripted(call("skill", { name: "asks" }));
  const generate = withSkills(library, generateText, {
    approver: () => Promise.reject(new RangeError("no")),
  });
  await assert.rejects(generate({ model, prompt: "Go" }), RangeError);
  assert.equal(requests.length, 1);
});

for (const [step, stopWhen] of Object.entries({ first: undefined, last: () => true })) {
  test(`an approver's error at the ${step} step is not lost`, { timeout: 20_000 }, async (t) => {
    const { library } = await projectOf(t, { asks: "!`date`" });
    const options = { approver: () => Promise.reject(new RangeError("no")) };
    const settings = () => ({
      model: scripted(call("skill", { name: "asks" })).model,
      prompt: "Go",
      stopWhen,
    });
    await assert.rejects(withSkills(library, generateText, options)(settings()), RangeError);

    const errors = [];
    const onError = ({ error }) => errors.push(error);
    const result = withSkills(library, streamText, options)({ ...settings(), onError });
    await result.consumeStream({ onError: (error) => errors.push(error) });
    assert.ok(errors[0] instanceof RangeError, String(errors));
  });
}

test("a run that another has overtaken in its conversation stops", async (t) => {
  const { library } = await projectOf(t, { careful: CAREFUL });
  const generate = withSkills(new Conversation(library), generateText);
  const first = generate({
    model: scripted(call("deploy")).model,
    tools: { deploy },
    prompt: "/careful",
  });
  const second = generate({ model: scripted().model, prompt: "Hello" });
  await assert.rejects(first, /another run/);
  await second;
});

const hasToolApproval = "isStepCount" in (await import("ai"));
test(
  "a grant and a denial spare the question of `toolApproval`",
  { skip: !hasToolApproval },
  async (t) => {
    const { library } = await projectOf(t, { ship: SHIP, careful: CAREFUL });
    for (const toolApproval of [{ deploy: "user-approval" }, () => ({ type: "user-approval" })]) {
      for (const [prompt, steps] of [
        ["/ship it", 2],
        ["/careful", 2],
        ["Deploy", 1],
      ]) {
        const { model, requests } = scripted(call("deploy"));
        await withSkills(library, generateText)({ model, tools: { deploy }, toolApproval, prompt });
        assert.equal(requests.length, steps, prompt);
        assertTimes(requests.at(-1), "Deployed.", Number(prompt === "/ship it"));
      }
    }
  },
);
