// Agent Skills for any agent. `skillgate/ai` has the adapter for the AI SDK.

export type { Abortable, Approver, Options, Runner } from "./channel.js";
export { Library, type OpenOptions } from "./library.js";
export { SkillgateError } from "./native.js";
export { type Reply, Session, type ToolResult } from "./session.js";
export type * from "./types.js";
