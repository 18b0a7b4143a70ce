// Carries requests to the native part, and its calls to the host's approver and runner.

import { AsyncLocalStorage } from "node:async_hooks";

import { callNative, checkIsObject, encode, encodeOptions, type NativeHandle } from "./native.js";
import type {
  ApprovalRequest,
  Call,
  CallRun,
  CommandOutput,
  SessionOptions,
  Tool,
} from "./types.js";

/** Decides on a request. The signal says that the answer is no longer awaited. */
export type Approver = (
  request: ApprovalRequest,
  signal: AbortSignal,
) => boolean | Promise<boolean>;

/**
 * Runs `job.command.script`, with `job.command.env`, in `job.cwd`, and stops at the signal. Text
 * alone means status 0.
 */
export type Runner = (
  job: CallRun,
  signal: AbortSignal,
) => CommandOutput | string | Promise<CommandOutput | string>;

/** A session's options. */
export interface Options extends SessionOptions {
  /** `"read_only"` approves the snippets that only look at a trusted project. */
  approver?: Approver | "read_only";
  /** Runs snippets and scripts in place of this machine's shell. */
  runner?: Runner;
  /** From `save`, to go on from. */
  state?: string | null;
}

/** Aborting stops any command, and undoes the event. */
export interface Abortable {
  signal?: AbortSignal | undefined;
}

/** The callback that is under way. One that used its own session would wait for itself. */
const inCallback = new AsyncLocalStorage<{ channel: Channel; isOver: boolean }>();

/** One native session or chat. Its requests are carried out in the order in which they were made. */
export class Channel {
  readonly #open: (options: string) => NativeHandle;
  readonly #options: Options;
  readonly #handle: NativeHandle;
  #lastRequest: Promise<unknown> = Promise.resolve();
  #tools: Tool[] | undefined;

  constructor(open: (options: string) => NativeHandle, options: Options) {
    checkIsObject(options);
    const { approver, runner } = options;
    if (approver !== undefined && approver !== "read_only" && typeof approver !== "function") {
      throw new TypeError('`approver` must be a function or "read_only"');
    }
    if (runner !== undefined && typeof runner !== "function") {
      throw new TypeError("`runner` must be a function");
    }
    const json = encodeOptions({
      ...options,
      approver: typeof approver === "function" ? "host" : approver,
      runner: runner && "host",
    });
    this.#open = open;
    this.#options = options;
    this.#handle = callNative(() => open(json));
  }

  /** Another with the same options. */
  withState(state: string): Channel {
    return new Channel(this.#open, { ...this.#options, state });
  }

  get tools(): Tool[] {
    this.#tools ??= JSON.parse(this.#handle.tools()) as Tool[];
    return this.#tools;
  }

  async ask<T>(request: object, signal?: AbortSignal): Promise<T> {
    const callback = inCallback.getStore();
    if (callback?.channel === this && !callback.isOver) {
      throw new Error("an approver or a runner cannot use the session that called it");
    }
    const json = encode(request);
    const answer = this.#lastRequest.then(() => this.#exchange(json, signal));
    // The caller gets any failure, and the next request must start all the same.
    this.#lastRequest = answer.then(ignore, ignore);
    return (await unlessAborted(answer, signal)) as T;
  }

  async #exchange(request: string, signal: AbortSignal | undefined): Promise<unknown> {
    signal?.throwIfAborted();
    callNative(() => this.#handle.send(request));
    try {
      for (;;) {
        const text =
          this.#handle.waitBriefly() ?? (await unlessAborted(this.#nextOrWake(), signal));
        if (text === null) continue;
        const output = JSON.parse(text);
        if (!("call" in output)) return output;
        await this.#answerCall(output, signal);
      }
    } finally {
      this.#handle.close();
    }
  }

  #nextOrWake(): Promise<string | null> {
    return new Promise((resolve) => {
      const text = this.#handle.poll(() => resolve(null));
      if (text !== null) resolve(text);
    });
  }

  async #answerCall(call: Call, signal: AbortSignal | undefined): Promise<void> {
    const deadline = new AbortController();
    const timer =
      call.asks === "run"
        ? setTimeout(() => deadline.abort(), Math.min(call.seconds * 1000, 2 ** 31 - 1))
        : undefined;
    const stop = signal ? AbortSignal.any([signal, deadline.signal]) : deadline.signal;
    const callback = { channel: this, isOver: false };
    try {
      const work = inCallback.run(callback, () => this.#resultOf(call, stop));
      const result = await unlessAborted(work, stop);
      callNative(() => this.#handle.reply(encode({ reply: call.call, ...result })));
    } catch (error) {
      // The native part has the same deadline, and tells the model.
      if (!deadline.signal.aborted) throw error;
    } finally {
      callback.isOver = true;
      clearTimeout(timer);
    }
  }

  async #resultOf(call: Call, signal: AbortSignal): Promise<object> {
    const { approver, runner } = this.#options;
    if (call.asks === "approve" && typeof approver === "function") {
      const approved: unknown = await approver(call.request, signal);
      // Any answer from a prompt, "no" included, would count as true.
      if (typeof approved === "boolean") return { approved };
      throw new TypeError(`an approver must return true or false, not ${JSON.stringify(approved)}`);
    }
    if (call.asks === "run" && runner) {
      const output: unknown = await runner(call, signal);
      if (typeof output === "string") return { output: { text: output, status: 0 } };
      if (typeof output === "object" && output !== null) return { output };
      throw new TypeError(`a runner must return text, or \`text\` and \`status\`, not ${output}`);
    }
    throw new Error(`there is no callback for \`${call.asks}\``);
  }
}

function ignore(): void {}

function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
