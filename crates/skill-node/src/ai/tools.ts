// The session's own tools, and the host's tools under its rules.

import { dynamicTool, jsonSchema, type ModelMessage, type ToolSet } from "ai";

import type { Tool } from "../types.js";
import type { Run } from "./run.js";

type AnyTool = ToolSet[string];

/** What the SDK tells each of a tool's functions, as far as it is needed here. */
interface CallOptions {
  messages: ModelMessage[];
}

type Execute = (input: unknown, options: CallOptions) => unknown;

/** It is dynamic, since the types of the host's tools do not have it. */
export function ownTool({ name, description, input_schema }: Tool, run: Run): AnyTool {
  return dynamicTool({
    description,
    inputSchema: jsonSchema(input_schema as Parameters<typeof jsonSchema>[0]),
    execute: (input, { messages, abortSignal }) => run.callTool(name, input, messages, abortSignal),
  });
}

/** The tool, which now fails where a rule forbids it, and needs no approval where a grant covers it. */
export function guarded(name: string, tool: AnyTool, run: Run): AnyTool {
  const { execute, needsApproval, onInputAvailable } = tool;
  const changes: Record<string, unknown> = {};
  if (execute) {
    changes.execute = guardedExecute(name, execute.bind(tool) as Execute, run);
  } else {
    changes.onInputAvailable = async (options: CallOptions & { input: unknown }): Promise<void> => {
      if ((await run.check(name, options.input, options.messages)).verdict === "refused") {
        run.reportUnguarded(
          `a rule forbids a call of \`${name}\`, which has no \`execute\` to stop`,
        );
      }
      await onInputAvailable?.(options as never);
    };
  }
  if (needsApproval) {
    changes.needsApproval = async (input: unknown, options: CallOptions): Promise<boolean> => {
      const { verdict } = await run.check(name, input, options.messages);
      // A refused call is not worth the user's time, since it fails when it runs.
      if (verdict === "granted" || (verdict === "refused" && execute)) return false;
      return typeof needsApproval === "function"
        ? needsApproval(input as never, options as never)
        : true;
    };
  }
  return { ...tool, ...changes } as AnyTool;
}

type Status = string | { type: string; reason?: string } | undefined;
type Decision<Arguments extends unknown[]> = (...given: Arguments) => Status | PromiseLike<Status>;

/** The setting `toolApproval` of version 7. */
export type ToolApproval =
  | Decision<[CallOptions & { toolCall: { toolName: string; input: unknown } }]>
  | Record<string, Status | Decision<[unknown, CallOptions]>>;

/** The same setting, which no longer asks the user about what is granted or refused. */
export function guardedApproval(approval: ToolApproval, run: Run): ToolApproval {
  const decide = async (
    status: Status,
    name: string,
    input: unknown,
    { messages }: CallOptions,
  ): Promise<Status> => {
    if ((typeof status === "object" ? status.type : status) !== "user-approval") return status;
    const clearance = await run.check(name, input, messages);
    if (clearance.verdict === "refused") return { type: "denied", reason: clearance.message };
    return clearance.verdict === "granted" ? "approved" : status;
  };
  if (typeof approval === "function") {
    return async (options) =>
      decide(await approval(options), options.toolCall.toolName, options.toolCall.input, options);
  }
  const entries = Object.entries(approval).filter(([, status]) => status);
  return Object.fromEntries(
    entries.map(([name, status]) => [
      name,
      async (input: unknown, options: CallOptions) =>
        decide(
          typeof status === "function" ? await status(input, options) : status,
          name,
          input,
          options,
        ),
    ]),
  );
}

function guardedExecute(name: string, execute: Execute, run: Run): Execute {
  const check = async (input: unknown, { messages }: CallOptions): Promise<void> => {
    const clearance = await run.check(name, input, messages);
    if (clearance.verdict === "refused") throw new Error(clearance.message);
  };
  // The SDK tells a tool that streams by what its call returns, so that must not become a promise.
  if (execute.constructor.name === "AsyncGeneratorFunction") {
    return async function* (input, options) {
      await check(input, options);
      yield* resultsOf(execute(input, options) as AsyncIterable<unknown>, run);
    };
  }
  return async (input, options) => {
    await check(input, options);
    let result = run.within(() => execute(input, options));
    if (isAsyncIterable(result)) {
      for await (const next of resultsOf(result, run)) result = next;
    }
    return result;
  };
}

/** A generator runs in the context of whoever asks for its next value. */
function resultsOf(results: AsyncIterable<unknown>, run: Run): AsyncIterable<unknown> {
  const iterator = results[Symbol.asyncIterator]();
  return {
    [Symbol.asyncIterator]: () => ({
      next: () => run.within(() => iterator.next()),
      return: async () => (await iterator.return?.()) ?? { done: true, value: undefined },
    }),
  };
}

function isAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  return typeof value === "object" && value !== null && Symbol.asyncIterator in value;
}
