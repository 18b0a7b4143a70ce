// A project on disk, file tools, and a scripted model.

import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

import { jsonSchema, simulateReadableStream } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { Library } from "skillgate";

export function write(file, text) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
}

export function folderFor(test) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "skillgate-")));
  test.after(() => fs.rmSync(folder, { recursive: true }));
  return folder;
}

/** Opens a trusted project. A key without a slash is a skill's name. */
export async function projectOf(test, files) {
  const [project, notices] = [folderFor(test), []];
  for (const [name, text] of Object.entries(files)) {
    write(
      path.join(project, ".agents/skills", name.includes("/") ? name : `${name}/SKILL.md`),
      text,
    );
  }
  const onNotice = (notice) => notices.push(notice);
  return {
    project,
    notices,
    library: await Library.open({ project, trust: true, home: false, onNotice }),
  };
}

export const tool = (execute, more) => ({
  inputSchema: jsonSchema({ type: "object" }),
  execute,
  ...more,
});

export const fileTools = {
  read_file: tool((input) => fs.readFileSync(input.file_path, "utf8")),
  write_file: tool((input) => write(input.file_path, input.content) ?? "Written."),
};

export const call = (name, input = {}) => ({ name, input });

export function assertTimes(text, part, times) {
  assert.equal(text.split(part).length - 1, times, `${JSON.stringify(part)} in:\n${text}`);
}

/** Each step is a call, or nothing for the end of a turn. A function chooses one from the request. */
export function scripted(...steps) {
  const requests = [];
  const answer = ({ prompt }) => {
    const parts = prompt
      .filter((it) => it.role === "user" || it.role === "tool")
      .flatMap((it) => it.content);
    const text = parts
      .map((part) => `${part.text ?? part.output.value ?? part.output.type}\n`)
      .join("");
    requests.push(text);
    const step = typeof steps[0] === "function" ? steps[0](text) : steps.shift();
    const toolCall = step && {
      type: "tool-call",
      toolCallId: crypto.randomUUID(),
      toolName: step.name,
      input: JSON.stringify(step.input),
    };
    const usage = { inputTokens: {}, outputTokens: {} };
    return { toolCall, end: { finishReason: { unified: step ? "tool-calls" : "stop" }, usage } };
  };
  const model = new MockLanguageModelV3({
    doGenerate: async (request) => {
      const { toolCall, end } = answer(request);
      return { content: [toolCall ?? { type: "text", text: "Done." }], warnings: [], ...end };
    },
    doStream: async (request) => {
      const { toolCall, end } = answer(request);
      const text = ["text-start", "text-delta", "text-end"].map((type) => ({
        type,
        id: "1",
        delta: "Done.",
      }));
      const chunks = [...(toolCall ? [toolCall] : text), { type: "finish", ...end }];
      return { stream: simulateReadableStream({ chunks }) };
    },
  });
  return { model, requests };
}

/** All that a call has added to the conversation, in either version of the SDK. */
export const responsesOf = async (result) =>
  (await result.responseMessages) ?? (await result.response).messages;
