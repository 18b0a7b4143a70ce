// The conversation that all adapters play, the example, and the README's programs.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { folderFor, projectOf, write } from "./support.mjs";

const near = (file) => path.join(import.meta.dirname, file);
const node = (args, options) =>
  execFileSync(process.execPath, args, { encoding: "utf8", ...options });

for (const run of ["generateText", "streamText"]) {
  test(`the shared script plays through ${run}`, (t) => {
    const project = folderFor(t);
    const text = fs
      .readFileSync(near("../../../tests/adapters/script.json"), "utf8")
      .replaceAll("{project}", project);
    const script = JSON.parse(text);
    for (const [file, content] of Object.entries({ ...script.files, "script.json": text })) {
      write(path.join(project, file), content);
    }
    for (const number of script.processes.keys()) node([near("player.mjs"), run, project, number]);
    const exists = (file) => fs.existsSync(path.join(project, file));
    assert.ok(script.written.every(exists) && !script.not_written.some(exists));
  });
}

test("the example loads its skill", () => {
  assert.match(node([near("../examples/with-ai-sdk.mjs")]), /Refund within 30 days/);
});

test("the README's programs run", async (t) => {
  const { project } = await projectOf(t, { release: "Tag version $ARGUMENTS." });
  const programs = [...fs.readFileSync(near("../README.md"), "utf8").matchAll(/```ts\n(.*?)```/gs)];
  assert.ok(programs.length >= 4);
  const given = `import { fileTools as tools, scripted } from "./support.mjs";
    const { model } = scripted(), messages = [{ role: "user", content: "/release 2.1" }], stored = {};`;
  const file = near(`readme-${process.pid}.mjs`);
  t.after(() => fs.rmSync(file));
  fs.writeFileSync(file, given + programs.map((match) => match[1]).join("\n"));
  assert.match(
    node([file], { cwd: project, env: { HOME: path.join(project, "home") } }),
    /- release/,
  );
});
