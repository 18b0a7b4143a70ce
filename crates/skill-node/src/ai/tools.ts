// The session's own tools, and the host's tools under its rules.

import { jsonSchema, type ModelMessage, type ToolSet } from "ai";

import type { Tool } from "../types.js";
import type { Chat } from "./chat.js";

type AnyTool = ToolSet[string];

/** What the SDK tells each of a tool's functions, as far as it is needed here. */
interface CallOptions {
  messages: ModelMessage[];
  abortSignal?: AbortSignal | undefined;
}

type Execute = (input: unknown, options: CallOptions) => unknown;

/** Finds the chat of the run that a call is part of. */
export type ChatOf = (messages: ModelMessage[]) => Promise<Chat>;

export function ownTool({ name, description, input_schema }: Tool, chatOf: ChatOf): AnyTool {
  return {
    description,
    inputSchema: jsonSchema(input_schema as Parameters<typeof jsonSchema>[0]),
    execute: async (input: unknown, { messages, abortSignal }: CallOptions) =>
      (await chatOf(messages)).callTool(name, input, abortSignal),
  };
}

/** The tool, which now fails where a rule forbids it, and needs no approval where a grant covers it. */
export function guarded(name: string, tool: AnyTool, chatOf: ChatOf): AnyTool {
  const { execute, needsApproval, onInputAvailable } = tool;
  const changes: Record<string, unknown> = {};
  if (execute) {
    changes.execute = guardedExecute(name, execute.bind(tool) as Execute, chatOf);
  } else {
    changes.onInputAvailable = async (options: CallOptions & { input: unknown }): Promise<void> => {
      const chat = await chatOf(options.messages);
      if ((await chat.check(name, options.input)).verdict === "refused") {
        chat.reportUnguarded(
          `a rule forbids a call of \`${name}\`, which has no \`execute\` to stop`,
        );
      }
      await onInputAvailable?.(options as never);
    };
  }
  if (needsApproval) {
    changes.needsApproval = async (input: unknown, options: CallOptions): Promise<boolean> => {
      const { verdict } = await (await chatOf(options.messages)).check(name, input);
      // A refused call is not worth the user's time, since it fails when it runs.
      if (verdict === "granted" || (verdict === "refused" && execute)) return false;
      return typeof needsApproval === "function"
        ? needsApproval(input as never, options as never)
        : true;
    };
  }
  return { ...tool, ...changes } as AnyTool;
}

function guardedExecute(name: string, execute: Execute, chatOf: ChatOf): Execute {
  const clearedChat = async (input: unknown, options: CallOptions): Promise<Chat> => {
    const chat = await chatOf(options.messages);
    const clearance = await chat.check(name, input);
    if (clearance.verdict === "refused") throw new Error(clearance.message);
    return chat;
  };
  // The SDK tells a tool that streams by what its call returns, so that must not become a promise.
  if (execute.constructor.name === "AsyncGeneratorFunction") {
    return async function* (input, options) {
      const chat = await clearedChat(input, options);
      yield* resultsOf(execute(input, options) as AsyncIterable<unknown>, chat);
    };
  }
  return async (input, options) => {
    const chat = await clearedChat(input, options);
    let result = chat.within(() => execute(input, options));
    if (isAsyncIterable(result)) {
      for await (const next of resultsOf(result, chat)) result = next;
    }
    return result;
  };
}

/** A generator runs in the context of whoever asks for its next value. */
function resultsOf(results: AsyncIterable<unknown>, chat: Chat): AsyncIterable<unknown> {
  const iterator = results[Symbol.asyncIterator]();
  return {
    [Symbol.asyncIterator]: () => ({
      next: () => chat.within(() => iterator.next()),
      return: async () => (await iterator.return?.()) ?? { done: true, value: undefined },
    }),
  };
}

function isAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  return typeof value === "object" && value !== null && Symbol.asyncIterator in value;
}
