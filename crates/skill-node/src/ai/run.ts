// One call of the SDK, from the user's message to the model's last step.

import { AsyncLocalStorage } from "node:async_hooks";

import type { ModelMessage, UserModelMessage } from "ai";

import type { Channel, Options } from "../channel.js";
import type { Library } from "../library.js";
import type { ChatAnswer, Clearance, Tool } from "../types.js";
import { History, withoutEdits } from "./history.js";

/** A native chat, which may outlast a run. */
export interface Chat {
  library: Library;
  options: Options;
  channel: Channel;
  /** It has had a step, or was given a state. */
  hasBegun: boolean;
  latestRun?: Run;
}

export function openChat(library: Library, options: Options): Chat {
  return { library, options, channel: library.chat(options), hasBegun: Boolean(options.state) };
}

/** The run whose tool is under way. A run that starts inside a tool is a subagent's. */
const caller = new AsyncLocalStorage<Run>();

export class Run {
  readonly #chat: Chat;
  readonly #parent = caller.getStore();
  /** What a callback threw while a tool ran. The SDK would only show that to the model. */
  #failure: { error: unknown } | undefined;

  constructor(chat: Chat) {
    const parent = this.#parent && this.#parent.#chat;
    // A subagent may be handed its parent's conversation, which has the user's authority.
    this.#chat = chat === parent ? openChat(chat.library, { ...chat.options, state: null }) : chat;
    this.#chat.latestRun = this;
  }

  get tools(): Tool[] {
    return this.#chat.channel.tools;
  }

  /** The messages for the model. `prompt` is the user's new message, at the first step. */
  async step(
    messages: ModelMessage[],
    prompt?: UserModelMessage,
    signal?: AbortSignal,
  ): Promise<ModelMessage[]> {
    this.throwAnyFailure();
    if (this.#parent && !this.#chat.hasBegun) await this.#becomeSubagentOf(this.#parent);
    this.#chat.hasBegun = true;
    const history = new History(messages);
    const step = { history: history.entries, prompt: prompt && history.indexOf(prompt) };
    return history.edited((await this.#ask({ step }, signal)).edits);
  }

  async callTool(
    name: string,
    input: unknown,
    messages: ModelMessage[],
    signal?: AbortSignal,
  ): Promise<string> {
    await this.#catchUp(messages);
    const { text, failed } = await this.#ask({ call_tool: { name, input } }, signal).catch(
      (error: unknown) => {
        this.#failure = { error };
        throw error;
      },
    );
    if (failed) throw new Error(text);
    return text;
  }

  async check(name: string, input: unknown, messages: ModelMessage[]): Promise<Clearance> {
    await this.#catchUp(messages);
    const { clearance } = await this.#ask({ check: { name, input } });
    if (!clearance) throw new Error("a check was answered without a clearance");
    return clearance;
  }

  throwAnyFailure(): void {
    if (this.#failure) throw this.#failure.error;
  }

  /** Runs some of a tool's work. */
  within<T>(work: () => T): T {
    return caller.run(this, work);
  }

  reportUnguarded(message: string): void {
    this.#chat.library.onNotice({ code: "unguarded", message });
  }

  /** A run that resumes after an approval runs tools before its first step. */
  async #catchUp(messages: ModelMessage[]): Promise<void> {
    if (!this.#chat.hasBegun) await this.step(withoutEdits(messages));
  }

  async #becomeSubagentOf(parent: Run): Promise<void> {
    const [own, inherited] = [this.#chat.options, parent.#chat.options];
    this.#chat.options = {
      ...own,
      deny: [...(inherited.deny ?? []), ...(own.deny ?? [])],
      except: [...(inherited.except ?? []), ...(own.except ?? [])],
      only: own.only ?? inherited.only ?? null,
      toolMap: { ...inherited.toolMap, ...own.toolMap },
      state: (await parent.#ask({ subagent: null })).text,
    };
    this.#chat.channel = this.#chat.library.chat(this.#chat.options);
  }

  async #ask(request: object, signal?: AbortSignal): Promise<ChatAnswer> {
    // The later run's message has ended this one's turn, and with it what its skills forbid.
    if (this.#chat.latestRun !== this)
      throw new Error("another run has started in the same conversation");
    const answer = await this.#chat.channel.ask<ChatAnswer>(request, signal);
    for (const notice of answer.notices) this.#chat.library.onNotice(notice);
    return answer;
  }
}
