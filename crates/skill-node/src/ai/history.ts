// Reads the AI SDK's messages, and edits them for one step.

import type { ModelMessage, ToolResultPart, UserModelMessage } from "ai";

import type { Edit } from "../types.js";

interface Entry {
  speaker: "user" | "other";
  text: string;
  id?: string;
  call?: { name: string; input: unknown; failed: boolean };
}

/**
 * For each message that was made here, the one that it stands for, or `null` if it was inserted.
 * Version 7 hands a step's messages on to the next, and there they are taken back.
 */
const originals = new WeakMap<ModelMessage, ModelMessage | null>();

export function withoutEdits(messages: ModelMessage[]): ModelMessage[] {
  return messages.flatMap((message) => {
    const original = originals.get(message);
    return original === null ? [] : [original ?? message];
  });
}

/** The SDK marks a summary that is written in the user's role. */
export function isUsers(message: ModelMessage | undefined): message is UserModelMessage {
  return message?.role === "user" && !("summary" in message && message.summary);
}

/** The messages of one step as entries, with the message that each came from. */
export class History {
  readonly entries: Entry[] = [];
  readonly #messages: ModelMessage[];
  readonly #places: number[] = [];

  constructor(messages: ModelMessage[]) {
    this.#messages = messages;
    const inputs = new Map<string, unknown>();
    for (const [index, message] of messages.entries()) {
      for (const entry of entriesOf(message, inputs)) {
        this.entries.push(entry);
        this.#places.push(index);
      }
    }
  }

  /** The entry of the user's new message, to which a `prepareStep` may have added. */
  indexOf(prompt: UserModelMessage): number | null {
    const text = textOf(prompt);
    const index = this.entries.findLastIndex(
      (it) => it.speaker === "user" && it.text.includes(text),
    );
    return index < 0 ? null : index;
  }

  edited(edits: Edit[]): ModelMessage[] {
    const byMessage = new Map(edits.map((edit) => [this.#places[edit.index], edit]));
    return this.#messages.flatMap((message, index) => {
      const edit = byMessage.get(index);
      if (!edit) return [message];
      if (edit.placement === "instead" && message.role === "user") {
        return [standingFor(message, withText(message, edit.text))];
      }
      return [message, standingFor(null, { role: "user", content: edit.text })];
    });
  }
}

function standingFor(original: ModelMessage | null, made: ModelMessage): ModelMessage {
  originals.set(made, original);
  return made;
}

/** `inputs` has the input of each call that has been met, by its id. */
function entriesOf(message: ModelMessage, inputs: Map<string, unknown>): Entry[] {
  if (message.role === "user") {
    return [{ speaker: isUsers(message) ? "user" : "other", text: textOf(message) }];
  }
  if (message.role === "tool") {
    const results = message.content.filter((part) => part.type === "tool-result");
    return results.map((result) => entryOfResult(result, inputs.get(result.toolCallId)));
  }
  if (typeof message.content === "string") return [{ speaker: "other", text: message.content }];
  let text = "";
  for (const part of message.content) {
    if (part.type === "tool-call") inputs.set(part.toolCallId, part.input);
    if (part.type === "text") text += part.text;
  }
  return [{ speaker: "other", text }];
}

function entryOfResult({ toolCallId, toolName, output }: ToolResultPart, input: unknown): Entry {
  const failed = output.type.startsWith("error") || output.type === "execution-denied";
  const text = output.type === "text" ? output.value : "";
  return { speaker: "other", text, id: toolCallId, call: { name: toolName, input, failed } };
}

function textOf({ content }: UserModelMessage): string {
  if (typeof content === "string") return content;
  return content.find((part) => part.type === "text")?.text ?? "";
}

function withText(message: UserModelMessage, text: string): UserModelMessage {
  if (typeof message.content === "string") return { ...message, content: text };
  const first = message.content.find((part) => part.type === "text");
  const content = first
    ? message.content.map((part) => (part === first ? { ...first, text } : part))
    : [{ type: "text" as const, text }, ...message.content];
  return { ...message, content };
}
