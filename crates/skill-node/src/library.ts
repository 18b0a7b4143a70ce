// The skills that all conversations share.

import { Channel, type Options } from "./channel.js";
import { checkIsObject, encodeOptions, fromNative, native, type NativeLibrary } from "./native.js";
import { checked, Session } from "./session.js";
import type { Answer, Diagnostic, LibraryOptions, Notice, Skill } from "./types.js";

/** The options of `Library.open`. */
export interface OpenOptions extends LibraryOptions {
  /**
   * Hears of what did not load, and of what an adapter cannot carry out. By default that is a
   * warning of the process.
   */
  onNotice?: (notice: Notice) => void;
}

function warn({ code, message }: Notice): void {
  process.emitWarning(message, { type: "SkillgateWarning", code });
}

/** The skills of a project, of the user, and of any folders that you name. Open one per process. */
export class Library {
  readonly onNotice: (notice: Notice) => void;
  readonly #native: NativeLibrary;

  private constructor(opened: NativeLibrary, onNotice: (notice: Notice) => void) {
    this.#native = opened;
    this.onNotice = onNotice;
  }

  static async open(options: OpenOptions = {}): Promise<Library> {
    checkIsObject(options);
    const { onNotice = warn, ...rest } = options;
    if (typeof onNotice !== "function") throw new TypeError("`onNotice` must be a function");
    const opened = await native.openLibrary(encodeOptions(rest)).catch((error: unknown) => {
      throw fromNative(error);
    });
    for (const notice of JSON.parse(opened.notices()) as Notice[]) onNotice(notice);
    return new Library(opened, onNotice);
  }

  /** A session for one conversation. */
  session(options: Options = {}): Session {
    return new Session(new Channel((json) => this.#native.session(json), options));
  }

  /** Adds skills for all sessions, in place of any under this label. Returns what is wrong. */
  async attach(label: string, skills: Skill[]): Promise<Diagnostic[]> {
    const channel = new Channel((json) => this.#native.session(json), {});
    return checked(await channel.ask<Answer>({ op: "attach", label, skills })).diagnostics ?? [];
  }

  /** @internal */
  chat(options: Options): Channel {
    return new Channel((json) => this.#native.chat(json), { forks: false, ...options });
  }
}
