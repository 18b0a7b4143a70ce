// Skills for the AI SDK: `const generate = withSkills(library, generateText)`.

import { type generateText, type streamText, ToolLoopAgent } from "ai";

import type { Options } from "../channel.js";
import { Library } from "../library.js";
import type { ChatAnswer } from "../types.js";
import { type Chat, openChat, Run } from "./run.js";
import { type Limits, type Settings, settingsFor } from "./settings.js";

/**
 * One conversation, with what its messages cannot hold: approvals, the output of snippets, and the
 * skills that a summary has dropped. Give it to `withSkills` in place of the library. It serves one
 * run at a time.
 */
export class Conversation {
  /** @internal */
  readonly chat: Chat;

  /** It goes on from `options.state`, if that is given. */
  constructor(library: Library, options: Options = {}) {
    this.chat = openChat(checkedLibrary(library), options);
  }

  /** The state, to store beside the messages where no client can write. */
  async save(): Promise<string> {
    return (await this.chat.channel.ask<ChatAnswer>({ save: {} })).text;
  }
}

/**
 * `generateText`, `streamText` or the class `ToolLoopAgent`, with skills. A conversation has its own
 * options, so give `options` only with a library.
 */
export function withSkills<
  T extends typeof generateText | typeof streamText | typeof ToolLoopAgent,
>(source: Library | Conversation, target: T, options?: Omit<Options, "state">): T {
  if (typeof target !== "function" || /^(generate|stream)Object$/.test(target.name)) {
    throw new TypeError(
      "the second argument of `withSkills` must be `generateText`, `streamText` or `ToolLoopAgent`",
    );
  }
  if (source instanceof Conversation && options) {
    throw new TypeError("give the options to `new Conversation`");
  }
  const chat = (): Chat =>
    source instanceof Conversation ? source.chat : openChat(checkedLibrary(source), options ?? {});
  // A wrong option fails here, and not at the first call.
  chat();
  const newRun = (): Run => new Run(chat());

  const given: unknown = target;
  if (given === ToolLoopAgent || target.prototype instanceof ToolLoopAgent) {
    return agentWithSkills(given as AgentClass, newRun) as unknown as T;
  }
  const call = given as (settings: Settings) => unknown;
  return ((settings: Settings) => call(settingsFor(newRun(), settings))) as unknown as T;
}

/** An agent hands a key that it does not know from a call on to `prepareCall`, but not its limits. */
interface AgentCall extends Limits {
  skillgateLimits?: Limits;
}

interface AgentSettings extends Settings, AgentCall {
  prepareCall?: (call: AgentSettings) => AgentSettings | PromiseLike<AgentSettings>;
}

type AgentClass = new (settings: AgentSettings) => {
  generate(call: AgentCall): unknown;
  stream(call: AgentCall): unknown;
};

function agentWithSkills(Agent: AgentClass, newRun: () => Run): AgentClass {
  return class extends Agent {
    constructor(settings: AgentSettings) {
      // The agent's own `prepareCall` comes first, since it may bring more tools.
      const prepareCall = async ({
        skillgateLimits,
        ...call
      }: AgentSettings): Promise<AgentSettings> => {
        const prepared = (await settings.prepareCall?.(call)) ?? call;
        const { abortSignal, timeout = prepared.timeout } = skillgateLimits ?? {};
        return settingsFor(newRun(), prepared, { abortSignal, timeout });
      };
      super({ ...settings, prepareCall });
    }

    override generate(call: AgentCall): unknown {
      return super.generate({ ...call, skillgateLimits: call });
    }

    override stream(call: AgentCall): unknown {
      return super.stream({ ...call, skillgateLimits: call });
    }
  };
}

function checkedLibrary(library: unknown): Library {
  if (library instanceof Library) return library;
  const hint = library instanceof Promise ? ": await `Library.open`" : "";
  throw new TypeError(`expected a Library${hint}`);
}
