// The library and its sessions.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs/promises";
import path from "node:path";
import test from "node:test";

import { Library } from "skillgate";

import { projectOf } from "./support.mjs";

const GATED = "---\ndescription: Protobuf\npaths: '*.proto'\n---\nRules.";
const ASKS = "Now: !`date`";
const yes = () => true;

test("a conversation", async (t) => {
  const { library } = await projectOf(t, {
    proto: GATED,
    guide: "Be brief.",
    "guide/more.md": "More.",
  });
  const session = library.session();
  // The second waits for the first, though that is not awaited.
  const [first, second] = await Promise.all([
    session.prompt("Hello"),
    session.touched(["a.proto"]),
  ]);
  assert.match(first.messages[0].content, /- guide/);
  assert.match(second.messages[0].content, /- proto/);
  assert.deepEqual(
    session.toolDefinitions().map((it) => it.name),
    ["skill", "search_skills"],
  );
  assert.equal(await session.callTool("bash", {}), null);
  assert.equal((await session.callTool("skill", { name: "nothing" })).error.code, "unknown-skill");
  assert.match((await session.callTool("skill", { name: "guide" })).content, /Be brief/);

  const resumed = library.session({ state: await session.save(), contextWindow: 100_000 });
  assert.deepEqual((await resumed.poll()).messages, []);
  assert.match(
    (await resumed.callTool("skill", { name: "guide", file: "more.md" })).content,
    /More/,
  );
  assert.deepEqual(
    (await resumed.context(["A summary."])).messages.map((it) => it.kind),
    ["listing", "reattached"],
  );
  assert.equal((await resumed.prompt("a\ud83d")).messages.at(-1).content, "a\ufffd");
});

test("a subagent has the options and none of the authority", async (t) => {
  const { library } = await projectOf(t, {
    ship: "---\ndisable-model-invocation: true\n---\nShip it.",
  });
  const child = await library.session({ deny: ["Bash(rm *)"] }).subagent();
  assert.doesNotMatch((await child.prompt("/ship")).messages.at(-1).content, /Ship it/);
  assert.equal((await child.permission("bash", { command: "rm x" })).verdict, "denied");
});

test("a mistake is an error that names its cause", async (t) => {
  const { library } = await projectOf(t, { asks: ASKS });
  for (const [mistake, cause] of [
    [() => Library.open({ project: "/no/such" }), /`project`: \/no\/such is not a folder/],
    [() => Library.open({ trust: "yes" }), /`trust`/],
    [() => Library.open("."), /must be an object/],
    [() => library.session({ denny: [] }), /denny/],
    [() => library.session({ approve: yes }), /`approve`/],
    [() => library.session({ state: "{}" }), /`state`/],
    [() => library.session({ approver: true }), /`approver`/],
    [() => library.session().prompt(7), /`text`/],
    [() => library.session().touched("a.proto"), /`paths`/],
    [() => library.session().render("nothing"), { name: "SkillgateError", code: "unknown-skill" }],
    [() => library.session({ approver: () => "no" }).invoke("asks"), /true or false/],
    [() => library.session({ approver: yes, runner: () => 3 }).invoke("asks"), /a runner must/],
  ]) {
    await assert.rejects(async () => mistake(), cause);
  }
});

test("a failing callback reaches the caller and undoes the event", async (t) => {
  const { library } = await projectOf(t, { asks: ASKS });
  const answers = [() => Promise.reject(new RangeError("no terminal")), () => session.poll(), yes];
  const session = library.session({
    approver: () => answers.shift()(),
    runner: (job) => `ran ${job.command.display}`,
  });
  await assert.rejects(session.prompt("/asks"), RangeError);
  await assert.rejects(session.prompt("/asks"), /the session that called it/);
  const [listing, prompt] = (await session.prompt("/asks")).messages;
  assert.match(listing.content + prompt.content, /- asks.*Now: ran date/s);
});

test("aborting stops a snippet", { timeout: 20_000 }, async (t) => {
  const { library, project } = await projectOf(t, { hangs: "!`sleep 600 > pipe`" });
  execFileSync("mkfifo", [path.join(project, "pipe")]);
  const [session, stop] = [library.session({ approver: yes }), new AbortController()];
  const reply = session.prompt("/hangs", { signal: stop.signal });
  // Opening waits for the command to start, and reading for it to end.
  const pipe = await fs.open(path.join(project, "pipe"));
  stop.abort();
  await assert.rejects(reply, { name: "AbortError" });
  await pipe.readFile();
  await pipe.close();
  assert.ok((await session.poll()).effects.some((effect) => effect.type === "interrupted"));
});

test("a runner that never ends is told to stop", async (t) => {
  const { library } = await projectOf(t, { asks: ASKS });
  let signal;
  const runner = (_, given) => new Promise(() => (signal = given));
  const { content } = await library
    .session({ approver: yes, runner, snippetSeconds: 0.05 })
    .invoke("asks");
  assert.ok(content.includes("timeout") && signal.aborted, content);
});

test("the process waits for a snippet, and then ends", async (t) => {
  const { project } = await projectOf(t, { slow: "!`sleep 0.2; echo late`" });
  const program = `import { Library } from "skillgate";
    const library = await Library.open({ project: process.argv[1], trust: true, home: false, watch: true });
    console.log((await library.session({ approver: () => true }).invoke("slow")).content);`;
  const options = { cwd: import.meta.dirname, encoding: "utf8", timeout: 20_000 };
  assert.match(
    execFileSync(process.execPath, ["--input-type=module", "-e", program, project], options),
    /^late$/m,
  );
});

test("memory stays flat", async (t) => {
  const { library } = await projectOf(t, { proto: GATED, guide: "Be brief." });
  const session = library.session();
  // Left alone, the engine grows its heap by tens of megabytes before it collects.
  const collect = async () => {
    globalThis.gc();
    // Node frees a native object in a later turn of its loop.
    await new Promise(setImmediate);
  };
  const residentAfterWork = async () => {
    for (let number = 0; number < 50_000; number++) {
      await session.prompt(`Message ${number}`);
      await session.touched([`src/${number}.rs`]);
      if (number % 5 === 0) await library.session({ approver: yes }).prompt("/guide");
      if (number % 500 === 0) await collect();
    }
    await collect();
    return process.memoryUsage.rss();
  };
  // The first round grows the heap of the engine itself.
  const before = await residentAfterWork();
  const growth = (await residentAfterWork()) - before;
  assert.ok(growth < 16 << 20, `it grew by ${growth} bytes`);
});
