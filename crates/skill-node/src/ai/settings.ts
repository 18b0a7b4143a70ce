// Adds skills to the settings of one call.

import { type ModelMessage, stepCountIs, type ToolSet } from "ai";

import { isUsers, withoutEdits } from "./history.js";
import type { Run } from "./run.js";
import { guarded, guardedApproval, ownTool, type ToolApproval } from "./tools.js";

/** Loading a skill takes a step, so the SDK's default of one would end the turn there. */
const MOST_STEPS = 20;

/** What ends a call early. */
export interface Limits {
  abortSignal?: AbortSignal | undefined;
  timeout?: number | { totalMs?: number } | undefined;
}

/** The settings that matter here. */
export interface Settings extends Limits {
  tools?: ToolSet;
  toolApproval?: ToolApproval;
  activeTools?: readonly string[];
  stopWhen?: StopCondition | StopCondition[];
  prepareStep?: (step: Step) => PreparedStep | PromiseLike<PreparedStep>;
}

type StopCondition = (progress: never) => boolean | PromiseLike<boolean>;

interface Step {
  stepNumber: number;
  messages: ModelMessage[];
}

type PreparedStep = { messages?: ModelMessage[]; activeTools?: readonly string[] } | undefined;

export function settingsFor(run: Run, settings: Settings, limits: Limits = settings): Settings {
  const tools: ToolSet = {};
  for (const [name, tool] of Object.entries(settings.tools ?? {})) {
    tools[name] = guarded(name, tool, run);
  }
  for (const definition of run.tools) {
    if (definition.name in tools)
      throw new TypeError(`there is a tool named \`${definition.name}\` already`);
    tools[definition.name] = ownTool(definition, run);
  }
  // An empty list turns all tools off, and stays so.
  const withOwnActive = ({ activeTools }: { activeTools?: readonly string[] } = {}): object =>
    activeTools?.length ? { activeTools: [...activeTools, ...run.tools.map((it) => it.name)] } : {};

  const prepareStep = async (step: Step): Promise<PreparedStep> => {
    const stored = withoutEdits(step.messages);
    const prepared = await settings.prepareStep?.({ ...step, messages: stored });
    const last = stored.at(-1);
    const prompt = step.stepNumber === 0 && isUsers(last) ? last : undefined;
    // Only the user's message can run a snippet.
    const messages = await run.step(
      prepared?.messages ?? stored,
      prompt,
      prompt && signalOf(limits),
    );
    return { ...prepared, ...withOwnActive(prepared), messages };
  };

  // A failure is thrown at the next step, and the last step has none after it.
  const conditions = [settings.stopWhen ?? stepCountIs(MOST_STEPS)].flat();
  const stopWhen = conditions.map((shouldStop) => async (progress: never): Promise<boolean> => {
    const stops = await shouldStop(progress);
    if (stops) run.throwAnyFailure();
    return stops;
  });

  return {
    ...settings,
    ...withOwnActive(settings),
    ...(settings.toolApproval && { toolApproval: guardedApproval(settings.toolApproval, run) }),
    stopWhen,
    tools,
    prepareStep,
  };
}

/** The SDK gives `prepareStep` no signal of its own. */
function signalOf({ abortSignal, timeout }: Limits): AbortSignal | undefined {
  const total = typeof timeout === "object" ? timeout.totalMs : timeout;
  if (total === undefined) return abortSignal;
  return AbortSignal.any([AbortSignal.timeout(total), ...(abortSignal ? [abortSignal] : [])]);
}
