// A native chat, as the adapter uses it.

import { AsyncLocalStorage } from "node:async_hooks";

import type { ModelMessage, UserModelMessage } from "ai";

import type { Channel, Options } from "../channel.js";
import type { Library } from "../library.js";
import type { ChatAnswer, Clearance, Tool } from "../types.js";
import { History, withoutEdits } from "./history.js";

/** The chat whose tool is under way. An agent that starts inside a tool is a subagent. */
const caller = new AsyncLocalStorage<Chat>();

export class Chat {
  readonly #library: Library;
  #channel: Channel;
  /** It has had a step, or was given a state. */
  #hasBegun: boolean;

  constructor(library: Library, options: Options) {
    this.#library = library;
    this.#channel = library.chat(options);
    this.#hasBegun = Boolean(options.state);
  }

  get tools(): Tool[] {
    return this.#channel.tools;
  }

  /** The messages for the model. `prompt` is the user's new message, at the first step of a run. */
  async step(
    messages: ModelMessage[],
    prompt?: UserModelMessage,
    signal?: AbortSignal,
  ): Promise<ModelMessage[]> {
    const parent = caller.getStore();
    if (parent && !this.#hasBegun) {
      this.#channel = this.#channel.withState((await parent.#ask({ subagent: null })).text);
    }
    this.#hasBegun = true;
    const history = new History(messages);
    const step = { history: history.entries, prompt: prompt && history.indexOf(prompt) };
    return history.edited((await this.#ask({ step }, signal)).edits);
  }

  /** A run that resumes after an approval runs tools before its first step. */
  async catchUp(messages: ModelMessage[]): Promise<void> {
    if (!this.#hasBegun) await this.step(withoutEdits(messages));
  }

  async callTool(name: string, input: unknown, signal?: AbortSignal): Promise<string> {
    const { text, failed } = await this.#ask({ call_tool: { name, input } }, signal);
    if (failed) throw new Error(text);
    return text;
  }

  async check(name: string, input: unknown): Promise<Clearance> {
    const { clearance } = await this.#ask({ check: { name, input } });
    if (!clearance) throw new Error("a check was answered without a clearance");
    return clearance;
  }

  async save(): Promise<string> {
    return (await this.#ask({ save: {} })).text;
  }

  /** Runs some of a tool's work. */
  within<T>(work: () => T): T {
    return caller.run(this, work);
  }

  reportUnguarded(message: string): void {
    this.#library.onNotice({ code: "unguarded", message });
  }

  async #ask(request: object, signal?: AbortSignal): Promise<ChatAnswer> {
    const answer = await this.#channel.ask<ChatAnswer>(request, signal);
    for (const notice of answer.notices) this.#library.onNotice(notice);
    return answer;
  }
}
