// The native part, and the JSON that passes to and from it.

import { createRequire } from "node:module";

export interface NativeLibrary {
  notices(): string;
  session(options: string): NativeHandle;
  chat(options: string): NativeHandle;
}

export interface NativeHandle {
  tools(): string;
  send(request: string): void;
  waitBriefly(): string | null;
  poll(wake: () => void): string | null;
  reply(reply: string): void;
  close(): void;
}

export const native: { openLibrary(options: string): Promise<NativeLibrary> } = createRequire(
  import.meta.url,
)("./skillgate.node");

/** An argument that cannot be used, or a question that has no answer. The session goes on. */
export class SkillgateError extends Error {
  override name = "SkillgateError";
  /** A stable name for its kind, such as `invalid-option` or `unknown-skill`. */
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

/** What the native part threw, which has the code ahead of its message. */
export function fromNative(error: unknown): unknown {
  const [, code, message] = /^([a-z-]+): (.*)/s.exec((error as Error).message) ?? [];
  if (!code || !message) return error;
  const inCamelCase = (key: string): string =>
    key.replace(/_([a-z])/g, (_, it) => it.toUpperCase());
  return new SkillgateError(
    code,
    code === "invalid-option" ? message.replace(/`\w+/g, inCamelCase) : message,
  );
}

export function callNative<T>(call: () => T): T {
  try {
    return call();
  } catch (error) {
    throw fromNative(error);
  }
}

export function encode(value: unknown): string {
  const json = JSON.stringify(value);
  if (!json.includes("\\ud")) return json;
  // A text that was cut may end in half of a surrogate pair, which must not end the conversation.
  return JSON.stringify(value, (_, it) => (typeof it === "string" ? it.toWellFormed() : it));
}

/** Options, with their keys as the protocol has them. */
export function encodeOptions(options: object): string {
  const entries = Object.entries(options).map(([key, value]) => {
    if (typeof value === "function") throw new TypeError(`\`${key}\` is not an option here`);
    return [key.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`), value];
  });
  return encode(Object.fromEntries(entries));
}

/** Taking a text or a number apart as options would give a puzzling error, or none. */
export function checkIsObject(options: unknown): void {
  if (typeof options !== "object" || options === null || Array.isArray(options)) {
    throw new TypeError(`the options must be an object, not ${JSON.stringify(options)}`);
  }
}
