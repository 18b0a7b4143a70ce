// Skills for the AI SDK: `generateText(withSkills(library, { model, tools, messages }))`.

import { type ModelMessage, stepCountIs, type ToolSet } from "ai";

import type { Options } from "../channel.js";
import { Library } from "../library.js";
import { Chat } from "./chat.js";
import { isUsers, withoutEdits } from "./history.js";
import { type ChatOf, guarded, ownTool } from "./tools.js";

/** Loading a skill takes a step, so the SDK's default of one would end the turn there. */
const MOST_STEPS = 20;

/** The settings of a call or an agent that matter here. */
interface Settings {
  tools?: ToolSet;
  activeTools?: readonly string[];
  stopWhen?: unknown;
  abortSignal?: AbortSignal;
  prepareStep?: (step: Step) => PreparedStep | PromiseLike<PreparedStep>;
}

interface Step {
  steps: unknown[];
  stepNumber: number;
  messages: ModelMessage[];
}

type PreparedStep = { messages?: ModelMessage[] } | undefined;

/**
 * One conversation, with what its messages cannot hold: approvals, the output of snippets, and the
 * skills that a summary has dropped. Give it to `withSkills` in place of the library.
 */
export class Conversation {
  /** @internal */
  readonly chat: Chat;

  /** It goes on from `options.state`, if that is given. */
  constructor(library: Library, options: Options = {}) {
    this.chat = new Chat(checkedLibrary(library), options);
  }

  /** The state, to store beside the messages where no client can write. */
  save(): Promise<string> {
    return this.chat.save();
  }
}

/** The settings of `generateText`, `streamText` or a `ToolLoopAgent`, with a library's skills. */
export function withSkills<T extends object>(
  library: Library,
  settings: T,
  options?: Omit<Options, "state">,
): T;
/** The same, as the next turn of a conversation. */
export function withSkills<T extends object>(conversation: Conversation, settings: T): T;
export function withSkills(
  source: Library | Conversation,
  settings: Settings,
  options?: Options,
): Settings {
  if (source instanceof Conversation && options) {
    throw new TypeError("give the options to `new Conversation`");
  }
  const newChat = (): Chat =>
    source instanceof Conversation ? source.chat : new Chat(checkedLibrary(source), options ?? {});
  // An agent's settings serve many runs at once. Each is known by objects that only it has.
  const chats = new WeakMap<object, Chat>();
  const chatOf: ChatOf = async (messages) => {
    const last = messages.findLast((message) => chats.has(message));
    const chat = chats.get(messages) ?? (last && chats.get(last)) ?? newChat();
    chats.set(messages, chat);
    await chat.catchUp(messages);
    return chat;
  };

  const tools: ToolSet = {};
  for (const [name, tool] of Object.entries(settings.tools ?? {})) {
    tools[name] = guarded(name, tool, chatOf);
  }
  const own = newChat().tools;
  for (const definition of own) {
    if (definition.name in tools)
      throw new TypeError(`there is a tool named \`${definition.name}\` already`);
    tools[definition.name] = ownTool(definition, chatOf);
  }

  const prepareStep = async (step: Step): Promise<PreparedStep> => {
    const chat = chats.get(step.steps) ?? newChat();
    const stored = withoutEdits(step.messages);
    const prepared = await settings.prepareStep?.({ ...step, messages: stored });
    const last = stored.at(-1);
    const prompt = step.stepNumber === 0 && isUsers(last) ? last : undefined;
    const messages = await chat.step(prepared?.messages ?? stored, prompt, settings.abortSignal);
    // Version 6 hands a tool the list that this step got, and version 7 the messages that it gave.
    for (const key of [step.steps, step.messages, ...messages.slice(-1)]) chats.set(key, chat);
    return { ...prepared, messages };
  };

  return {
    ...settings,
    ...(settings.activeTools && {
      activeTools: [...settings.activeTools, ...own.map((it) => it.name)],
    }),
    stopWhen: settings.stopWhen ?? stepCountIs(MOST_STEPS),
    tools,
    prepareStep,
  };
}

function checkedLibrary(library: unknown): Library {
  if (library instanceof Library) return library;
  const hint = library instanceof Promise ? ": await `Library.open`" : "";
  throw new TypeError(`expected a Library${hint}`);
}
