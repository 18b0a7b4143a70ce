// `skillgate mcp` under both generations of the official TypeScript client.
// The variable SKILLGATE names the command.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import test from "node:test";

import * as current from "@modelcontextprotocol/client";
import * as currentStdio from "@modelcontextprotocol/client/stdio";
import * as earlier from "@modelcontextprotocol/sdk/client/index.js";
import * as earlierStdio from "@modelcontextprotocol/sdk/client/stdio.js";
import * as earlierHttp from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const SDKS = {
  "version 1": { ...earlier, ...earlierStdio, ...earlierHttp },
  "version 2": { ...current, ...currentStdio },
  "version 2 on the newest protocol": {
    ...current,
    ...currentStdio,
    options: { versionNegotiation: { mode: "auto" } },
  },
};
const TOKEN = "sesame";
const TYPED = "all of these five words";

const project = fs.mkdtempSync(path.join(os.tmpdir(), "skillgate-"));
test.after(() => fs.rmSync(project, { recursive: true }));
function addSkill(name, description, body) {
  const folder = path.join(project, ".agents/skills", name);
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(`${folder}/SKILL.md`, `---\ndescription: ${description}\n---\n${body}`);
  return folder;
}
fs.writeFileSync(
  `${addSkill("rotate", "Rotates certificates", "Rotate [$ARGUMENTS].")}/plan.md`,
  "The plan",
);
for (let number = 0; number < 250; number++)
  addSkill(`filler-${number}`, `Topic ${number}`, "None");

const command = path.resolve(process.env.SKILLGATE);
const args = ["--trust", "--no-home", "mcp"];
const env = { CLAUDE_PROJECT_DIR: project, SKILLGATE_MCP_TOKEN: TOKEN };

async function serve(t) {
  const server = spawn(command, [...args, "--http", "127.0.0.1:0"], { env });
  t.after(() => server.kill());
  return /http:\S+/.exec(String(await once(readline.createInterface(server.stderr), "line")))[0];
}

/** Over HTTP, two servers answer the client's requests in turn. */
async function transportOf(t, sdk, kind, token = TOKEN) {
  if (kind === "stdio") return new sdk.StdioClientTransport({ command, args, env });
  const urls = [await serve(t), await serve(t)];
  let requests = 0;
  return new sdk.StreamableHTTPClientTransport(new URL(urls[0]), {
    requestInit: { headers: token ? { Authorization: `Bearer ${token}` } : {} },
    fetch: (_, init) => fetch(urls[requests++ % 2], init),
  });
}

async function connect(t, sdk, transport, name = "test") {
  const client = new sdk.Client({ name, version: "1" }, sdk.options);
  t.after(() => client.close());
  await client.connect(transport);
  return client;
}

/** How each client turns the words after a prompt's name into its declared arguments. */
const BINDINGS = {
  "claude-code": (declared) =>
    TYPED.split(" ")
      .slice(0, declared.length)
      .map((word, at) => [declared[at].name, word]),
  "gemini-cli-mcp-client": (declared) =>
    declared.filter((it) => it.required).map((it) => [it.name, TYPED]),
  other: (declared) => declared.map((it) => [it.name, TYPED]),
};

for (const [version, sdk] of Object.entries(SDKS)) {
  for (const kind of ["stdio", "HTTP"]) {
    test(`${version} finds and loads skills over ${kind}`, async (t) => {
      const client = await connect(t, sdk, await transportOf(t, sdk, kind));
      assert.match(client.getInstructions(), /^Before you start a task, call `search_skills`/);
      assert.ok(Buffer.byteLength(client.getInstructions()) <= 2048);

      // The tools alone must lead to a skill.
      const { tools } = await client.listTools();
      assert.match(tools.find((tool) => tool.name === "skill").description, /search_skills/);
      const text = async (name, input) =>
        (await client.callTool({ name, arguments: input })).content[0].text;
      assert.match(await text("search_skills", { query: "renew a certificate" }), /^- rotate/);
      assert.match(await text("skill", { name: "rotate", args: "a" }), /Rotate \[a]/);
      assert.equal(await text("skill", { name: "rotate", file: "plan.md" }), "The plan");
      const { contents } = await client.readResource({ uri: "skill://rotate/plan.md" });
      assert.equal(contents[0].text, "The plan");
    });

    for (const [name, bind] of Object.entries(BINDINGS)) {
      test(`${version} as ${name} passes on all the words of a prompt over ${kind}`, async (t) => {
        const client = await connect(t, sdk, await transportOf(t, sdk, kind), name);
        const declared = (await client.listPrompts()).prompts[0].arguments;
        const { messages } = await client.getPrompt({
          name: "rotate",
          arguments: Object.fromEntries(bind(declared)),
        });
        assert.ok(messages[0].content.text.includes(`Rotate [${TYPED}]`), messages[0].content.text);
      });
    }
  }

  test(`${version} is refused without the token`, async (t) => {
    await assert.rejects(
      connect(t, sdk, await transportOf(t, sdk, "HTTP", null)),
      /needs its token|401/,
    );
  });
}
