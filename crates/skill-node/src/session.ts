// One conversation's view of a library.

import type { Abortable, Channel } from "./channel.js";
import { SkillgateError } from "./native.js";
import type {
  Answer,
  ApprovalRequest,
  Diagnostic,
  Effect,
  EffectFork,
  Failure,
  Found,
  Invoker,
  Message,
  Permission,
  SkillEntry,
  SlashCommand,
  Tool,
  ToolUse,
  Why,
} from "./types.js";

/** The answer to one event. */
export interface Reply {
  /** To append to the conversation, in order. */
  messages: Message[];
  /** For you to act on or to show. */
  effects: Effect[];
  /** What failed, for the user to see. The rest of the reply stands. */
  errors: Failure[];
}

/** The result of a call of one of the session's tools. */
export interface ToolResult {
  /** For the model: the result, or the error. */
  content: string;
  /** For you to act on or to show. */
  effects: Effect[];
  /** Set if the call failed. */
  error: Failure | null;
}

/** The answer, unless the request failed as a whole. */
export function checked(answer: Answer): Answer {
  if (answer.error && answer.messages.length === 0 && answer.effects.length === 0) {
    throw new SkillgateError(answer.error.code, answer.error.message);
  }
  return answer;
}

/**
 * One conversation's view of a library. Get one from `Library.session`. An abort, or an error in a
 * callback, stops any command and undoes the event.
 */
export class Session {
  readonly #channel: Channel;

  /** @internal */
  constructor(channel: Channel) {
    this.#channel = channel;
  }

  /** The tools to give the model beside your own. They never change. */
  toolDefinitions(): Tool[] {
    return structuredClone(this.#channel.tools);
  }

  /** Runs a call of one of those tools. `null` means that the tool is yours. */
  async callTool(
    name: string,
    input: unknown,
    { signal }: Abortable = {},
  ): Promise<ToolResult | null> {
    if (!this.#channel.tools.some((tool) => tool.name === name)) return null;
    return this.#toolResult({ op: "tool", name, input }, signal);
  }

  /** Loads a skill. Give `invoker: "user"` only if the user has asked for it by name. */
  invoke(
    name: string,
    args = "",
    { invoker, signal }: Abortable & { invoker?: Invoker } = {},
  ): Promise<ToolResult> {
    return this.#toolResult({ op: "skill", name, args, invoker }, signal);
  }

  /** Takes a user's message. Append all the messages; the user's own is among them. */
  prompt(text: string, { signal }: Abortable = {}): Promise<Reply> {
    return this.#reply({ op: "prompt", text }, signal);
  }

  /** The reminder that is due, if any: the listing at first, and then what has changed. */
  poll(): Promise<Reply> {
    return this.#reply({ op: "poll" });
  }

  /** Judges a call before you run it: `granted`, `denied` or `not_covered`. */
  permission(name: string, input: unknown): Promise<Permission> {
    return this.#lookUp("permission", { op: "permission", name, input });
  }

  /** Takes the calls of one model turn. Append the messages after the last result. */
  toolsFinished(calls: ToolUse[]): Promise<Reply> {
    return this.#reply({ op: "tools", calls });
  }

  /** Takes files that were touched in some other way, which may open gates. */
  touched(paths: string[]): Promise<Reply> {
    return this.#reply({ op: "touch", paths });
  }

  /** The text that loading a skill would give. Nothing runs and nothing changes. */
  render(name: string, args = ""): Promise<string> {
    return this.#lookUp("text", { op: "render", name, args });
  }

  /** Loads the skills that an agent's definition lists. */
  preload(skills: string[], { signal }: Abortable = {}): Promise<Reply> {
    return this.#reply({ op: "preload", skills }, signal);
  }

  /** Says yes to the request of an `approval_needed` effect. */
  approve(id: string, { signal }: Abortable = {}): Promise<Reply> {
    return this.#reply({ op: "approve", approval: id }, signal);
  }

  /** Says no to one. */
  decline(id: string): Promise<Reply> {
    return this.#reply({ op: "decline", approval: id });
  }

  /** The requests that await approval, oldest first. */
  openRequests(): Promise<ApprovalRequest[]> {
    return this.#lookUp("requests", { op: "requests" });
  }

  /** Takes all the texts that the model is about to get, and gives back what it has lost. */
  context(texts: string[]): Promise<Reply> {
    return this.#reply({ op: "context", texts });
  }

  /** The conversation was summarised: gives the listing and the loaded skills again. */
  compact(): Promise<Reply> {
    return this.#reply({ op: "compact" });
  }

  /** The conversation was cleared. */
  clear(): Promise<Reply> {
    return this.#reply({ op: "clear" });
  }

  /** Looks at the disk again. */
  reload(): Promise<Reply> {
    return this.#reply({ op: "reload" });
  }

  /** The skills that best match a task. */
  search(query: string, limit = 10): Promise<Found[]> {
    return this.#lookUp("hits", { op: "search", query, limit });
  }

  /** The whole listing, for a system prompt. It changes nothing. */
  listing(): Promise<string> {
    return this.#lookUp("text", { op: "listing" });
  }

  /** The entries of a `/` menu. */
  commands(): Promise<SlashCommand[]> {
    return this.#lookUp("commands", { op: "commands" });
  }

  /** Each skill with its state. */
  skills(): Promise<SkillEntry[]> {
    return this.#lookUp("skills", { op: "skills" });
  }

  /** Why a skill is offered, or is not. This searches the disk. */
  why(name: string): Promise<Why> {
    return this.#lookUp("why", { op: "why", name });
  }

  /** Every finding about settings and skills. */
  diagnostics(): Promise<Diagnostic[]> {
    return this.#lookUp("diagnostics", { op: "diagnostics" });
  }

  /** The state, to store where neither the model nor a client can write. */
  save(): Promise<string> {
    return this.#lookUp("state", { op: "save" });
  }

  /** The session of a subagent, which may carry out a `fork` effect. It has the same options. */
  async subagent(fork?: EffectFork): Promise<Session> {
    const state = await this.#lookUp<string>("state", { op: "subagent", name: "subagent", fork });
    return new Session(this.#channel.withState(state));
  }

  async #reply(request: object, signal?: AbortSignal): Promise<Reply> {
    const { messages, effects, errors = [] } = checked(await this.#channel.ask(request, signal));
    return { messages, effects, errors };
  }

  async #toolResult(request: object, signal?: AbortSignal): Promise<ToolResult> {
    const { messages, effects, error = null } = checked(await this.#channel.ask(request, signal));
    return { content: messages[0]?.content ?? "", effects, error };
  }

  async #lookUp<T>(key: keyof Answer, request: object): Promise<T> {
    return checked(await this.#channel.ask(request))[key] as T;
  }
}
