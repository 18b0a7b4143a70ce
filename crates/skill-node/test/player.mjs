// Plays one process of the shared script: `player.mjs FUNCTION PROJECT NUMBER`.

import assert from "node:assert/strict";
import fs from "node:fs";

import * as ai from "ai";
import { Library } from "skillgate";
import { Conversation, withSkills } from "skillgate/ai";

import { assertTimes, fileTools, responsesOf, scripted } from "./support.mjs";

const [run, project, number] = process.argv.slice(2);
const script = JSON.parse(fs.readFileSync(`${project}/script.json`, "utf8"));
const file = `${project}/stored.json`;
const stored = fs.existsSync(file)
  ? JSON.parse(fs.readFileSync(file, "utf8"))
  : { messages: [], previous: "" };

const [asked, notices] = [[], []];
const library = await Library.open({
  project,
  trust: true,
  home: false,
  onNotice: (it) => notices.push(it.code),
});
const approver = (request) => asked.push(request.wants) > 0;
const conversation = new Conversation(library, {
  state: stored.state,
  deny: script.deny,
  approver,
});

for (const turn of script.processes[number]) {
  const { model, requests } = scripted(...turn.steps.map((step) => step.call));
  const user = { role: "user", content: turn.user };
  const summarised = turn.summary && [{ role: "user", content: turn.summary }, user];
  const prepareStep = () => summarised && { messages: summarised };
  const messages = [...stored.messages, user];
  const result = await withSkills(
    conversation,
    ai[run],
  )({ model, tools: fileTools, messages, prepareStep });
  stored.messages = [...(summarised ?? messages), ...(await responsesOf(result))];

  if (summarised) stored.previous = "";
  assert.equal(requests.length, turn.steps.length);
  for (const [index, text] of requests.entries()) {
    assert.ok(text.startsWith(stored.previous), `an earlier message changed:\n${text}`);
    for (const part of turn.steps[index].once ?? []) assertTimes(text, part, 1);
    for (const part of turn.steps[index].never ?? []) assertTimes(text, part, 0);
    stored.previous = text;
  }
  assert.deepEqual(asked.splice(0).sort(), turn.asked ?? []);
  const heard = notices.splice(0);
  assert.ok((turn.notices ?? []).every((code) => heard.includes(code)));
}
fs.writeFileSync(file, JSON.stringify({ ...stored, state: await conversation.save() }));
