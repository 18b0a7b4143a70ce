// The types of Skillgate's data. `cargo xtask schema` writes this file from the protocol's schema.

/** What a tool does with one field of its input. */
export type Access = "read" | "list" | "search" | "find" | "edit" | "write" | "patch" | "shell" | "powershell" | "fetch" | "agent" | "skill";

/** The answer to one request. Each operation fills in the keys that it names. Later versions may add keys. */
export interface Answer {
  /** The sources that have yet to answer. */
  awaited?: Array<SkillName> | null;
  /** Whether `cancel` found a request that it could stop. */
  cancelled?: boolean | null;
  /** The entries of a `/` menu. */
  commands?: Array<SlashCommand> | null;
  /** Diagnostics about settings, sources and skills. */
  diagnostics?: Array<Diagnostic> | null;
  /** For the host to act on or to show, in order. */
  effects: Array<Effect>;
  /** What failed, or the first thing that did. */
  error?: Failure | null;
  /** All that failed, where several skills can. */
  errors?: Array<Failure>;
  /** The best matches, in order. */
  hits?: Array<Found> | null;
  /** The `id` of the request. */
  id?: unknown;
  /** Whether the search index was finished in time. */
  indexed?: boolean | null;
  /** To append to the conversation, in order. They stand even beside an error. */
  messages: Array<Message>;
  /** What the rules say of a call. */
  permission?: Permission | null;
  /** What that listing costs and cuts. */
  report?: ListingReport | null;
  /** The requests that await approval, oldest first. */
  requests?: Array<ApprovalRequest> | null;
  /** The skills that exist for the session. */
  skills?: Array<SkillEntry> | null;
  /** The session's state, to store as it is. */
  state?: unknown;
  /** A rendered skill, or a listing. A listing of no skills is empty. */
  text?: string | null;
  /** The tools to give the model. */
  tools?: Array<Tool> | null;
  /** How one skill ranks for a request. */
  trial?: Ranking | null;
  /** Whether the project is trusted. */
  trusted?: boolean | null;
  /** While this is set, ask the user before running any code for the model. */
  unapproved_remote_skill?: SkillName | null;
  /** The agents whose folders hold skills and are not read. */
  unread_vendors?: Array<UnreadVendor> | null;
  /** The protocol's version. */
  version?: number | null;
  /** All that is known about one name. */
  why?: Why | null;
  /** What is not read for want of trust. */
  withheld?: Array<string> | null;
}

/** A hash of a skill's version, of exactly what it wants, and of the project. A host can store the ids that its user approved for good. It is a `str` through `Deref`. */
export type ApprovalId = string;

/** Something that a skill wants and has no consent for. */
export type ApprovalRequest = ApprovalRequestPowers | ApprovalRequestCommand;

/** To run a snippet. */
export interface ApprovalRequestCommand {
  cause: Reason;
  /** Show its `display` to the user. */
  command: ShellCommand;
  /** The id to pass to `approve` or `decline`. */
  id: ApprovalId;
  reason: string;
  /** The skill. */
  skill: SkillName;
  wants: "command";
}

/** To have its grants and hooks in force. A remote skill asks even if it has none, because approval also lets the model run code while the skill is in the context. */
export interface ApprovalRequestPowers {
  cause: Reason;
  /** From `allowed-tools`. */
  grants: Array<ToolRule>;
  /** From `hooks`. */
  hooks: Array<Hook>;
  /** The id to pass to `approve` or `decline`. */
  id: ApprovalId;
  reason: string;
  /** The skill. */
  skill: SkillName;
  wants: "powers";
}

/** The size of the listing: `tokens` if it is set, else 2% of `context_window`. */
export interface BudgetSettings {
  /** The model's context window, in tokens. */
  context_window?: number | null;
  /** The listing's own size, in tokens. */
  tokens?: number | null;
}

/** A question to the host, which it answers with a reply of the same number. */
export type Call = CallApprove | CallRun | CallList | CallFetch | CallRead;

/** Reply with `approved`. After anything but a yes, the request stays open. */
export interface CallApprove {
  asks: "approve";
  /** Identifies the call. The reply repeats it. */
  call: number;
  /** What to put to the user. */
  request: ApprovalRequest;
  /** The session that asks: empty for the main one, and `null` when a source is listed. */
  session?: string | null;
  /** That session's `${SESSION_ID}`. */
  session_id?: string | null;
}

/** Reply with the `skill`. */
export interface CallFetch {
  /** What it was invoked with. */
  arguments: string;
  asks: "fetch";
  /** Identifies the call. The reply repeats it. */
  call: number;
  /** The session that asks: empty for the main one, and `null` when a source is listed. */
  session?: string | null;
  /** That session's `${SESSION_ID}`. */
  session_id?: string | null;
  /** The label of its source. */
  source: SkillName;
  /** As it was listed. */
  uri: string;
}

/** Reply with the source's `listing`. */
export interface CallList {
  asks: "list";
  /** Identifies the call. The reply repeats it. */
  call: number;
  /** The session that asks: empty for the main one, and `null` when a source is listed. */
  session?: string | null;
  /** That session's `${SESSION_ID}`. */
  session_id?: string | null;
  /** The label of the source. */
  source: SkillName;
}

/** Reply with the `text` of one of a skill's files. */
export interface CallRead {
  asks: "read";
  /** Identifies the call. The reply repeats it. */
  call: number;
  /** The file's relative path. */
  file: string;
  /** The session that asks: empty for the main one, and `null` when a source is listed. */
  session?: string | null;
  /** That session's `${SESSION_ID}`. */
  session_id?: string | null;
  /** The label of its source. */
  source: SkillName;
  /** The skill's, as it was listed. */
  uri: string;
  /** As it was fetched. */
  version?: string | null;
}

/** Run `command.script` with `command.env` added to its environment, and reply with `output`. */
export interface CallRun {
  asks: "run";
  /** Identifies the call. The reply repeats it. */
  call: number;
  /** The command. */
  command: ShellCommand;
  /** The working directory. */
  cwd: string;
  /** The most output that is kept. */
  output_bytes: number;
  /** After this long the call is cancelled. */
  seconds: number;
  /** The session that asks: empty for the main one, and `null` when a source is listed. */
  session?: string | null;
  /** That session's `${SESSION_ID}`. */
  session_id?: string | null;
}

/** The answer to a request of a chat. */
export interface ChatAnswer {
  /** Whether a call may run. */
  clearance?: Clearance | null;
  /** The changes to the model request. */
  edits: Array<Edit>;
  /** For the adapter to act on. */
  effects: Array<Effect>;
  /** Whether the tool failed. */
  failed: boolean;
  /** For the framework's user. */
  notices: Array<Notice>;
  /** A tool's result or its error, or a state. */
  text: string;
}

/** The codes whose severity `skillgate check` overrides. One that is in both lists is denied. */
export interface CheckSettings {
  /** These are not reported. */
  allow?: Array<string>;
  /** These are errors. */
  deny?: Array<string>;
}

/** Whether a call of one of the framework's own tools may run. */
export type Clearance = ClearanceGranted | ClearanceNotCovered | ClearanceRefused;

/** A skill's grant covers it, so the user need not be asked. */
export interface ClearanceGranted {
  verdict: "granted";
}

/** No grant or denial applies, so the framework decides. */
export interface ClearanceNotCovered {
  verdict: "not_covered";
}

/** It must not run. The model gets this text as the result. */
export interface ClearanceRefused {
  message: string;
  verdict: "refused";
}

/** What a command printed, and how it ended. */
export interface CommandOutput {
  /** Whether output beyond `Job::output_bytes` was dropped. */
  is_cut?: boolean;
  /** The exit status, or `None` after a signal. */
  status: number | null;
  /** Standard output and standard error, as they were interleaved. */
  text: string;
}

/** How much of a skill a listing shows. */
export type Detail = DetailFull | DetailShortened | DetailNameOnly;

/** All that the settings allow. */
export interface DetailFull {
  shown: "full";
}

/** The name alone. */
export interface DetailNameOnly {
  shown: "name_only";
}

/** Less than all. */
export interface DetailShortened {
  /** Whether the path is shown. */
  has_path: boolean;
  /** The bytes of the description and when-to-use that are shown. */
  kept: number;
  /** The bytes that they have. */
  of: number;
  shown: "shortened";
}

/** One diagnostic, with its place. */
export interface Diagnostic {
  /** The kind of diagnostic. */
  code: string;
  /** The line, counted from one. */
  line?: number | null;
  /** What happened, for a person. It may quote the file: filter it before it reaches a terminal. */
  message: string;
  /** The file or folder concerned. */
  path?: string | null;
  /** How much it matters. */
  severity: Severity;
}

/** One change to a request. It is not for the stored history. */
export interface Edit {
  /** The index of an entry. */
  index: number;
  /** Where the text goes. */
  placement: Placement;
  /** The text. */
  text: string;
}

/** Something that the host may have to do, or may want to show. */
export type Effect = EffectListed | EffectActivated | EffectInvoked | EffectFork | EffectApprovalNeededPowers | EffectApprovalNeededCommand | EffectApprovalLapsed | EffectApproved | EffectGrantsEnded | EffectHooksWithdrawn | EffectHooksRestored | EffectHooksWithheld | EffectInterrupted | EffectCommandsChanged | EffectImprovementProposed | EffectImprovementFailed;

/** Gates opened. */
export interface EffectActivated {
  /** The skills that are now offered. */
  skills: Array<SkillName>;
  type: "activated";
}

/** A request can no longer be approved. */
export interface EffectApprovalLapsed {
  /** The request's id. */
  approval: ApprovalId;
  /** Why. */
  reason: EndReason;
  /** The skill. */
  skill: SkillName;
  type: "approval_lapsed";
}

/** To run a snippet. */
export interface EffectApprovalNeededCommand {
  cause: Reason;
  /** Show its `display` to the user. */
  command: ShellCommand;
  /** The id to pass to `approve` or `decline`. */
  id: ApprovalId;
  reason: string;
  /** The skill. */
  skill: SkillName;
  type: "approval_needed";
  wants: "command";
}

/** To have its grants and hooks in force. A remote skill asks even if it has none, because approval also lets the model run code while the skill is in the context. */
export interface EffectApprovalNeededPowers {
  cause: Reason;
  /** From `allowed-tools`. */
  grants: Array<ToolRule>;
  /** From `hooks`. */
  hooks: Array<Hook>;
  /** The id to pass to `approve` or `decline`. */
  id: ApprovalId;
  reason: string;
  /** The skill. */
  skill: SkillName;
  type: "approval_needed";
  wants: "powers";
}

/** An approval put a skill's grants and hooks in force. */
export interface EffectApproved {
  /** Approved in advance, until the next user message. */
  grants: Array<ToolRule>;
  /** To register until they are withdrawn. A version's hooks come once, however often it loads. */
  hooks: Array<Hook>;
  /** The skill. */
  skill: SkillName;
  type: "approved";
  /** The version to which the grants and hooks belong. Keep it with the hooks: it names them when they are withdrawn. `None` for a skill without grants, hooks or snippets. */
  version: SkillVersion | null;
  /** Forbidden until the next user message, or in a fork for its whole life. */
  withdrawals: Array<ToolRule>;
}

/** `Session::commands` would now answer differently. */
export interface EffectCommandsChanged {
  type: "commands_changed";
}

/** A request to run a skill in a subagent that has none of the conversation. */
export interface EffectFork {
  /** The type of subagent. */
  agent: string;
  /** Whether the caller goes on without waiting. */
  background: boolean;
  /** Its effort. */
  effort?: Effort | null;
  /** Approved in advance, until the next user message. */
  grants: Array<ToolRule>;
  /** To register until they are withdrawn. A version's hooks come once, however often it loads. */
  hooks: Array<Hook>;
  /** Its model. */
  model?: string | null;
  /** Its task. */
  prompt: string;
  /** The skill. */
  skill: SkillName;
  type: "fork";
  /** The version to which the grants and hooks belong. Keep it with the hooks: it names them when they are withdrawn. `None` for a skill without grants, hooks or snippets. */
  version: SkillVersion | null;
  /** Forbidden until the next user message, or in a fork for its whole life. */
  withdrawals: Array<ToolRule>;
}

/** The grants and withdrawals of these skills are over. */
export interface EffectGrantsEnded {
  /** The skills. */
  skills: Array<SkillName>;
  type: "grants_ended";
}

/** A resumed session still has these hooks, so the host must register them again. */
export interface EffectHooksRestored {
  /** The hooks. */
  hooks: Array<Hook>;
  /** The skill. */
  skill: SkillName;
  type: "hooks_restored";
  /** The version, by which a later `HooksWithdrawn` names these hooks. */
  version: SkillVersion;
}

/** The host must drop the hooks that it registered for this version of a skill. */
export interface EffectHooksWithdrawn {
  /** Why. */
  reason: EndReason;
  /** The skill. */
  skill: SkillName;
  type: "hooks_withdrawn";
  /** The version that the hooks were handed over with. */
  version: SkillVersion;
}

/** A skill was loaded without its hooks. */
export interface EffectHooksWithheld {
  /** Why. */
  reason: HooksForbidden;
  /** The skill. */
  skill: SkillName;
  type: "hooks_withheld";
}

/** A review came to nothing. This is for a log: the session is unaffected. */
export interface EffectImprovementFailed {
  /** What went wrong, for a person. */
  reason: string;
  /** The skill. */
  skill: SkillName;
  type: "improvement_failed";
}

/** A proposed change to a skill. Show it to the user, then accept or reject it by its `id`. */
export interface EffectImprovementProposed {
  /** The change to the skill's file, as a unified diff. */
  diff: string;
  /** Identifies this exact diff. */
  id: string;
  /** The skill. */
  skill: SkillName;
  type: "improvement_proposed";
  /** What the model proposes, and why. */
  updates: Array<Update>;
}

/** A command was started by an event that was then cancelled. Whatever it did is done. */
export interface EffectInterrupted {
  /** The command, to show to a person. */
  command: string;
  /** Whether it had run to its end. If not, it was stopped. */
  has_finished: boolean;
  /** Its skill. */
  skill: SkillName;
  type: "interrupted";
}

/** One invocation of a skill. */
export interface EffectInvoked {
  /** The same text was still in the context, so only a note was sent. */
  already_loaded: boolean;
  /** The effort for the rest of the turn. */
  effort?: Effort | null;
  /** Approved in advance, until the next user message. */
  grants: Array<ToolRule>;
  /** To register until they are withdrawn. A version's hooks come once, however often it loads. */
  hooks: Array<Hook>;
  /** Who invoked it. */
  invoker: Invoker;
  /** The model for the rest of the turn. */
  model?: string | null;
  /** The real path of the folder that the model may read without asking. If the model's files are elsewhere, this is its path. */
  readable_dir?: string | null;
  /** The real paths of the `@path` files to attach. Each is in the skill, its plugin or a trusted project, and no rule denies reading it. If the model's files are elsewhere, these are its paths. */
  references: Array<string>;
  /** The skill. */
  skill: SkillName;
  type: "invoked";
  /** The version to which the grants and hooks belong. Keep it with the hooks: it names them when they are withdrawn. `None` for a skill without grants, hooks or snippets. */
  version: SkillVersion | null;
  /** Forbidden until the next user message, or in a fork for its whole life. */
  withdrawals: Array<ToolRule>;
}

/** The cost of a listing, and what each skill lost to the budget. */
export interface EffectListed {
  /** The tokens that it may take. */
  budget: number;
  /** How much is shown of each skill that it names. */
  listed: Record<string, Detail>;
  /** How many skills of each scope it only counts. */
  omitted: Record<string, number>;
  /** The tokens that it takes. */
  tokens: number;
  type: "listed";
}

/** How hard the model should think. */
export type Effort = "low" | "medium" | "high" | "xhigh" | "max";

/** Why hooks or a request came to an end. */
export type EndReason = "version_gone" | "revoked" | "forbidden" | "cleared" | "foreign_state" | "too_many_requests";

/** Bounds on one expansion. */
export interface Expansion {
  /** The body with its arguments filled in. */
  expanded_bytes?: number | null;
  /** Snippets that may run. */
  snippets?: number | null;
}

/** Why a request failed, in whole or in part. The session goes on. */
export interface Failure {
  /** A stable name for its kind, such as `unknown-skill`. */
  code: string;
  /** What went wrong, in a sentence for a person. */
  message: string;
}

/** A skill that matches a query. */
export interface Found {
  /** Empty if the settings show only its name. */
  description: string;
  /** Its name. */
  name: SkillName;
  /** As the model is told it, if it is told any. */
  path?: string | null;
  /** Where it comes from. */
  scope: SkillScope;
  /** Higher is better. Scores compare only within one answer. */
  score: number;
}

/** One validated handler, with the event and matcher under which it stood. */
export type Hook = HookCommand | HookHttp | HookMcpTool | HookPrompt | HookAgent;

/** Start a subagent. */
export interface HookAgent {
  /** When it blocks, tell the model why and go on, rather than end the turn. */
  continue_on_block: boolean;
  /** Variables to add to a command's environment: the folders of its skill, plugin and project. A session fills them in, and frontmatter cannot. */
  env: Record<string, string>;
  /** When it fires. */
  event: HookEvent;
  /** Fire only for tool calls that this rule matches. */
  if: ToolRule | null;
  /** Exact names joined by `|` or `,`, or else a regular expression. `None` matches everything. */
  matcher: string | null;
  /** Its model. */
  model: string | null;
  /** What a failure means. */
  on_failure: OnFailure | null;
  /** Remove the hook after its first successful run. */
  once: boolean;
  /** Its task. */
  prompt: string;
  /** Text to show while it runs. */
  status_message: string | null;
  /** Seconds after which to give up. */
  timeout: number | null;
  type: "agent";
}

/** Run a program. */
export interface HookCommand {
  /** With these, the program is started without a shell. */
  args: Array<string> | null;
  /** Do not wait for it. */
  async: boolean;
  /** Wake the model when a detached run blocks. */
  async_rewake: boolean;
  /** A shell line, or the program when `args` is given. */
  command: string;
  /** When it blocks, tell the model why and go on, rather than end the turn. */
  continue_on_block: boolean;
  /** Variables to add to a command's environment: the folders of its skill, plugin and project. A session fills them in, and frontmatter cannot. */
  env: Record<string, string>;
  /** When it fires. */
  event: HookEvent;
  /** Fire only for tool calls that this rule matches. */
  if: ToolRule | null;
  /** Exact names joined by `|` or `,`, or else a regular expression. `None` matches everything. */
  matcher: string | null;
  /** What a failure means. */
  on_failure: OnFailure | null;
  /** Remove the hook after its first successful run. */
  once: boolean;
  /** The shell for the line. */
  shell: Shell | null;
  /** Text to show while it runs. */
  status_message: string | null;
  /** Seconds after which to give up. */
  timeout: number | null;
  type: "command";
}

/** The events that a hook can name, spelled as in frontmatter. */
export type HookEvent = "PreToolUse" | "PostToolUse" | "PostToolUseFailure" | "PostToolBatch" | "PermissionRequest" | "PermissionDenied" | "SessionStart" | "SessionEnd" | "Setup" | "SubagentStart" | "SubagentStop" | "PreCompact" | "PostCompact" | "PreModelSwitch" | "PostModelSwitch" | "UserPromptSubmit" | "UserPromptExpansion" | "ConfigChange" | "Elicitation" | "ElicitationResult" | "Notification" | "Stop" | "StopFailure" | "InstructionsLoaded" | "DirectoryAdded" | "FileChanged" | "CwdChanged" | "TeammateIdle" | "TaskCreated" | "TaskCompleted" | "WorktreeCreate" | "WorktreeRemove" | "MessageDisplay";

/** Post the event to an address. */
export interface HookHttp {
  /** Environment variables that the headers may name. */
  allowed_env_vars: Array<string>;
  /** When it blocks, tell the model why and go on, rather than end the turn. */
  continue_on_block: boolean;
  /** Variables to add to a command's environment: the folders of its skill, plugin and project. A session fills them in, and frontmatter cannot. */
  env: Record<string, string>;
  /** When it fires. */
  event: HookEvent;
  /** Headers to send. */
  headers: Record<string, string>;
  /** Fire only for tool calls that this rule matches. */
  if: ToolRule | null;
  /** Exact names joined by `|` or `,`, or else a regular expression. `None` matches everything. */
  matcher: string | null;
  /** What a failure means. */
  on_failure: OnFailure | null;
  /** Remove the hook after its first successful run. */
  once: boolean;
  /** Text to show while it runs. */
  status_message: string | null;
  /** Seconds after which to give up. */
  timeout: number | null;
  type: "http";
  /** The address. */
  url: string;
}

/** Call a tool of an MCP server. */
export interface HookMcpTool {
  /** When it blocks, tell the model why and go on, rather than end the turn. */
  continue_on_block: boolean;
  /** Variables to add to a command's environment: the folders of its skill, plugin and project. A session fills them in, and frontmatter cannot. */
  env: Record<string, string>;
  /** When it fires. */
  event: HookEvent;
  /** Fire only for tool calls that this rule matches. */
  if: ToolRule | null;
  /** The tool's input. */
  input: unknown;
  /** Exact names joined by `|` or `,`, or else a regular expression. `None` matches everything. */
  matcher: string | null;
  /** What a failure means. */
  on_failure: OnFailure | null;
  /** Remove the hook after its first successful run. */
  once: boolean;
  /** The server's label. */
  server: string;
  /** Text to show while it runs. */
  status_message: string | null;
  /** Seconds after which to give up. */
  timeout: number | null;
  /** The tool's name. */
  tool: string;
  type: "mcp_tool";
}

/** Ask a model. */
export interface HookPrompt {
  /** When it blocks, tell the model why and go on, rather than end the turn. */
  continue_on_block: boolean;
  /** Variables to add to a command's environment: the folders of its skill, plugin and project. A session fills them in, and frontmatter cannot. */
  env: Record<string, string>;
  /** When it fires. */
  event: HookEvent;
  /** Fire only for tool calls that this rule matches. */
  if: ToolRule | null;
  /** Exact names joined by `|` or `,`, or else a regular expression. `None` matches everything. */
  matcher: string | null;
  /** The model to ask. */
  model: string | null;
  /** What a failure means. */
  on_failure: OnFailure | null;
  /** Remove the hook after its first successful run. */
  once: boolean;
  /** The question. */
  prompt: string;
  /** Text to show while it runs. */
  status_message: string | null;
  /** Seconds after which to give up. */
  timeout: number | null;
  type: "prompt";
}

/** Why a skill's hooks are not handed to the host. */
export type HooksForbidden = "turned_off" | HooksForbiddenRule;

/** This denial, the host's or another agent's, forbids the command of one of them. */
export interface HooksForbiddenRule {
  rule: ToolRule;
}

/** Who invoked a skill. */
export type Invoker = "user" | "model" | "preload";

/** Where a library's skills come from. If no place is named, the working directory is the project. */
export interface LibraryOptions {
  /** The name of your agent, whose dot-folder holds its settings. Default: `skillgate`. */
  app?: string | null;
  /** Whether to read the user's own skills, plugins and settings. Default: if there is a project. */
  home?: boolean | null;
  /** The folders of plugins that you trust. */
  plugins?: Array<string>;
  /** The folder that the agent works in. Its dot-folders, such as `.agents/skills`, are read if it is trusted. */
  project?: string | null;
  /** Your own slash commands, whose names no skill takes. */
  reservedNames?: Array<SkillName>;
  /** Settings that count as the user's. */
  settings?: Settings;
  /** Skills that are defined in code. */
  skills?: Array<Skill>;
  /** Folders of your own skills. */
  skillsDirs?: Array<string>;
  /** Whether the project is trusted. Default: as `skillgate trust` has stored it. */
  trust?: boolean | null;
  /** Whether to follow changes on disk. */
  watch?: boolean;
}

/** The cost of a listing, and what each skill lost to the budget. */
export interface ListingReport {
  /** The tokens that it may take. */
  budget: number;
  /** How much is shown of each skill that it names. */
  listed: Record<string, Detail>;
  /** How many skills of each scope it only counts. */
  omitted: Record<string, number>;
  /** The tokens that it takes. */
  tokens: number;
}

/** Bounds on one MCP server. */
export interface McpLimits {
  /** All the pages of one listing together. Default: 256 MiB. */
  listing_bytes?: number;
  /** One message. Default: 24 MiB, which holds a file of 16 MiB in Base64. */
  message_bytes?: number;
  /** The pages of one listing. Default: 1,000. */
  pages?: number;
  /** The wait for one answer, starting the server included. A whole listing gets ten times as long. Default: 30. */
  seconds?: number;
}

/** How to reach an MCP server: by `command` or by `url`. */
export interface McpServer {
  /** The program's arguments. */
  args?: Array<string>;
  /** A program that speaks MCP on its standard streams. */
  command?: string | null;
  /** Where the program starts. Default: the home folder, because launchers such as `npx` run code that they find in theirs, and a project may not be trusted. */
  cwd?: string | null;
  /** Added to the program's environment. */
  env?: Record<string, string>;
  /** Sent with each HTTP request. */
  headers?: Record<string, string>;
  /** Limits on its answers. */
  limits?: McpLimits;
  /** The URIs of skills that the server has but does not list. */
  skills?: Array<string>;
  /** The address of a server that speaks streamable HTTP. */
  url?: string | null;
}

/** One message for the model. */
export interface Message {
  /** Its text. */
  content: string;
  /** What it is, so that a host can hide it from the user or keep it out of a summary. */
  kind: MessageKind;
  /** The role under which to send it. */
  role: Role;
}

/** What a `Message` is. */
export type MessageKind = "prompt" | "listing" | "update" | "suggestion" | "skill" | "reattached" | "command" | "tool_result" | "joined";

/** Which model to ask, and where. */
export interface ModelSettings {
  /** The address, if it is not the provider's own. */
  address?: string | null;
  /** The environment variable that holds the key. */
  key_env?: string | null;
  /** The model's name there. */
  name?: string | null;
  /** The provider, such as `openai`. */
  provider?: string | null;
}

/** A skill's name in which `*` spans anything, such as `team-*` or `kit:*`. It is brought into the form that names have, so `Team_*` picks the same skills. */
export type NamePattern = string;

/** Why no grant covers a call or a snippet. It displays as a clause, for a person or the model. */
export type NotCoveredReason = "no_rule" | "unparsed" | "too_long" | "opaque" | "redirection" | "unknown_target" | "arguments_as_code" | "other_environment" | "grants_not_in_force" | "untrusted_project" | NotCoveredReasonCommand | NotCoveredReasonPath | NotCoveredReasonUnknownTool | NotCoveredReasonMayBreak | NotCoveredReasonVendorRule | NotCoveredReasonProtectedPath | NotCoveredReasonRemoteSkill;

/** No rule covers this command of the line. */
export interface NotCoveredReasonCommand {
  command: string;
}

/** Whether this denial applies cannot be told in advance. */
export interface NotCoveredReasonMayBreak {
  may_break: ToolRule;
}

/** No rule covers this file, or the place to which it leads. */
export interface NotCoveredReasonPath {
  path: string;
}

/** This path holds trust, settings or git's configuration, so no grant covers writing it. */
export interface NotCoveredReasonProtectedPath {
  protected_path: string;
}

/** The text of this remote skill is in the context without approval. */
export interface NotCoveredReasonRemoteSkill {
  remote_skill: SkillName;
}

/** The `ToolMap` lacks this tool, so only a rule in its own name covers it. */
export interface NotCoveredReasonUnknownTool {
  unknown_tool: string;
}

/** The settings of another agent, whose skills are read, deny it or ask about it. */
export interface NotCoveredReasonVendorRule {
  vendor_rule: ToolRule;
}

/** Something that failed, or that a skill asks for and does not get. */
export interface Notice {
  /** Which kind of thing happened. */
  code: NoticeCode;
  /** A sentence for the user, already escaped for a terminal. */
  message: string;
}

/** The kind of a `Notice`. */
export type NoticeCode = "not-loaded" | "failed" | "approval-needed" | "hooks-not-run" | "model-not-applied" | "files-not-attached" | "not-forked" | "no-runner" | "command-passed-over" | "refused-in-doubt" | "unguarded";

/** What the failure of a hook means for the action that fired it. */
export type OnFailure = "continue" | "block";

/** The systems that a skill can ask for. */
export type OperatingSystem = "linux" | "macos" | "windows";

/** What the rules say of a call. */
export type Permission = PermissionGranted | PermissionDenied | PermissionNotCovered;

/** This rule forbids it. */
export interface PermissionDenied {
  detail: ToolRule;
  verdict: "denied";
}

/** The grants cover all of it. */
export interface PermissionGranted {
  verdict: "granted";
}

/** It is for the host to decide, for this reason. */
export interface PermissionNotCovered {
  detail: string;
  verdict: "not_covered";
}

/** Where the text of an `Edit` goes. */
export type Placement = "instead" | "after";

/** How one skill ranks for a request. */
export interface Ranking {
  /** The skills that come before it, best first. */
  ahead: Array<Found>;
  /** Its place, counted from one, if it is among the first 100. */
  rank?: number | null;
  /** Whether the match is good enough for a suggestion. */
  suggested: boolean;
}

/** Why approval is needed. It displays as a clause, for a person. */
export type Reason = "model_invoked" | "preloaded" | "new_in_project" | "written_during_run" | "remote" | "repaired" | ReasonNotCovered | ReasonReadOnly;

/** No grant covers the snippet. */
export interface ReasonNotCovered {
  not_covered: NotCoveredReason;
}

/** No grant covers the snippet, but it only looks at a trusted project, as `git status` does, and no rule restricts it. A host may approve these without asking. */
export interface ReasonReadOnly {
  read_only: NotCoveredReason;
}

/** The role of a `Message`. Every message of a `Reply` is the user's. */
export type Role = "user" | "tool";

/** The dialect of JSON Schema in which a tool's input is described. No one schema suits all APIs. */
export type SchemaStyle = "standard" | "openai_strict" | "gemini";

/** How skills are searched. By default that goes by words alone. */
export interface SearchSettings {
  /** An ONNX sentence-transformer: `owner/model` on the Hugging Face Hub, or a folder. A relative one starts at the home folder. */
  model?: string | null;
  /** The most cores that the model keeps busy. If the host and the user both set it, the lower number holds. Default: all, up to four. */
  threads?: number | null;
}

/** A session's options. Whatever is left out or empty is as the session, or else the library, has it. */
export interface SessionOptions {
  /** The ids of requests that the user has approved for good. */
  approved?: Array<ApprovalId>;
  /** The size of a reminder, in tokens. */
  budget?: number | null;
  /** The model's context window. Without `budget`, a reminder takes 2% of it. */
  contextWindow?: number | null;
  /** Where relative paths start and commands run. With `paths` it is the model's path. */
  cwd?: string | null;
  /** Denials that hold beside the library's. */
  deny?: Array<ToolRule>;
  /** Skills whose names fit one of these do not exist for the session. */
  except?: Array<NamePattern>;
  /** Bounds on one expansion. */
  expansion?: Expansion | null;
  /** Whether the host starts subagents for forks. */
  forks?: boolean | null;
  /** Whether the messages of each answer come as one. */
  join?: boolean | null;
  /** Only the skills whose names fit one of these exist for the session. `*` spans anything. */
  only?: Array<NamePattern> | null;
  /** The most output that is kept of a command. */
  outputBytes?: number | null;
  /** Says that the model's files are elsewhere. It maps folders of this disk to the model's, and any other path is left out. */
  paths?: Record<string, string> | null;
  /** Values for `${user_config.KEY}`, by plugin and then by key. */
  pluginOptions?: Record<string, Record<string, string>> | null;
  /** The style of the tools' schemas. */
  schema?: SchemaStyle | null;
  /** Whether the model has `run_skill_script`. */
  scriptTool?: boolean | null;
  /** Whether the model has `search_skills`. */
  searchTool?: boolean | null;
  /** `${SESSION_ID}`. */
  sessionId?: string | null;
  /** Whether the model has the `skill` tool. Without it, it is told to read each skill's path. */
  skillTool?: boolean | null;
  /** Skills that only this session has. */
  skills?: Array<Skill>;
  /** Makes `skills` untrusted, with the names `local:NAME`. */
  skillsAreUntrusted?: boolean;
  /** After this long a command is stopped. */
  snippetSeconds?: number | null;
  /** `false` turns suggestions off. */
  suggestions?: boolean | null;
  /** The model's system, against which skills' requirements are judged. */
  system?: System | null;
  /** What the host's own tools do, by name. */
  toolMap?: Record<string, ToolMappings>;
}

/** What a user or a project can set. Every field is optional. */
export interface Settings {
  /** The size of the listing, for `agent-core`. */
  budget?: BudgetSettings;
  /** What `skillgate check` fails on. */
  check?: CheckSettings;
  /** More places with skills: a folder of skills, one skill's folder, or a file. Relative ones, and all that a project names, need the project's trust. */
  extra_paths?: Array<string>;
  /** More agents whose dot-folders are read, such as `codex`. */
  extra_vendors?: Array<string>;
  /** Files and folders that are never loaded. */
  ignored_paths?: Array<string>;
  /** Agents whose dot-folders are not read. */
  ignored_vendors?: Array<string>;
  /** MCP servers that supply skills, by label, for `skill-mcp`. A project cannot name any. */
  mcp_servers?: Record<string, McpServer>;
  /** The model that proposes improvements, for the command. A project cannot name one. */
  model?: ModelSettings | null;
  /** How skills are searched, for `agent-core`. A project cannot set it. */
  search?: SearchSettings;
  /** The state of skills, by a name or a pattern with `*`. Of several, the most hidden holds. */
  skills?: Record<string, Visibility>;
}

/** How much a diagnostic matters. Hosts show warnings and errors, and keep notes for those who ask. */
export type Severity = "note" | "warning" | "error";

/** The shell that runs a snippet. */
export type Shell = "bash" | "powershell";

/** A script and the data that it refers to. No value is ever part of the script's text. */
export interface ShellCommand {
  /** The script with its values written in, to show to a person. Never run this. */
  display: string;
  /** Variables that the runner must add to the environment. */
  env: Record<string, string>;
  /** Whether any of the values came from the invocation's arguments. */
  has_arguments: boolean;
  /** The author's text, with a reference to `env` for each placeholder. */
  script: string;
  /** The shell that is to run it. */
  shell: Shell;
}

/** A skill with its files, in memory: for `Source::skills`, or private to one session. */
export interface Skill {
  /** Its other files, by relative path. */
  files?: Record<string, string>;
  /** The absolute path of a copy that the model can read, if the host has put one in its sandbox. */
  folder?: string | null;
  /** What its folder would be called. A `name` in the frontmatter comes first. */
  name: string;
  /** Its `SKILL.md`. */
  text: string;
}

/** One skill of a session. */
export interface SkillEntry {
  /** What it is for. */
  description: string;
  /** The rest of its frontmatter, with the keys in snake case. */
  fields: unknown;
  /** A skill proper, or a command. */
  kind: SkillKind;
  /** What its line takes of a whole listing. */
  listing_tokens: number;
  /** Its name. */
  name: SkillName;
  /** Whether the model may be shown it, and may load it, now. */
  offered: boolean;
  /** As the model is told it, if it is told any. */
  path?: string | null;
  /** That state, for a person. */
  reason: string;
  /** Where it comes from. */
  scope: SkillScope;
  /** `listed` or `omitted` if it is offered. Else `pending`, `manual-only`, `off`, `denied`, `unmet`, `no-path` or `shadowed`. */
  state: string;
  /** Its state in the settings. */
  visibility: Visibility;
}

/** The two layouts of a skill. */
export type SkillKind = "skill" | "command";

/** A name such as `deploy`, `ops:dump` or `pkg/api:deploy`. */
export type SkillName = string;

/** Where a skill comes from. The order is the priority: the smallest wins a contested name. */
export type SkillScope = "local" | "repo" | "user" | "server" | "bundled" | "plugin";

/** Where a skill lives, with a digest of its files. All consent is keyed on this, never on a name. In JSON it is one string. */
export type SkillVersion = string;

/** An entry for the host's `/` menu. Its texts come from a file: filter them for a terminal. */
export interface SlashCommand {
  /** What to type after it. */
  argument_hint?: string | null;
  /** What it does, on one line. */
  description: string;
  /** What follows the slash. */
  name: SkillName;
  /** Where it comes from. */
  scope: SkillScope;
}

/** What a host knows of the system on which its model works. If the model's files are on this disk, what is left out is looked up here. Otherwise what is left out hides no skill. */
export interface System {
  /** Its operating system. */
  os?: OperatingSystem | null;
  /** All the programs that it has, by name. */
  programs?: Array<string> | null;
}

/** A tool, ready to hand to a model API. */
export interface Tool {
  /** What the model is told of it. */
  description: string;
  /** The JSON schema of its input. */
  input_schema: unknown;
  /** Its name. */
  name: string;
}

/** What a tool does with one field of its input. */
export interface ToolMapping {
  /** The kind of tool. */
  access: Access;
  /** It holds a path, a list of paths, a patch, a command line or an argv. Dots name a nested field. */
  field: string;
  /** For a shell: whether it stands in for file tools, and so touches what it plainly reads. */
  touches?: boolean;
  /** One field, with the text that it must have for this mapping to apply. */
  when?: Record<string, string> | null;
}

/** What one tool does: always the same, or according to one of its fields. */
export type ToolMappings = ToolMapping | Array<ToolMapping>;

/** `Tool` or `Tool(specifier)`, as its author wrote it. */
export type ToolRule = string;

/** One call of any tool. */
export interface ToolUse {
  /** A call that failed touches nothing. */
  failed?: boolean;
  /** Its input: an object, or a string that holds one. */
  input?: unknown;
  /** The tool. */
  name: string;
}

/** A skill on the disk that was not loaded. */
export interface UnloadedEntry {
  /** A stable name for the cause, such as `plugin-disabled`, or a diagnostic's code. */
  code: string;
  /** Where it is on this disk. */
  path: string;
  /** The cause, for a person. */
  reason: string;
}

/** An agent whose folders are not read, and hold something. */
export interface UnreadVendor {
  /** Its folders of skills or commands that are not empty. */
  folders: Array<string>;
  /** What to add to `extra_vendors`. */
  name: string;
}

/** One change to a skill, with the reason for it. Each field is one line. */
export interface Update {
  /** The new rule, in the model's words. */
  change: string;
  /** The user's message that calls for it. */
  reason: string;
  /** The heading of the section that changes. */
  section: string;
}

/** A skill's state in the settings, from the most shown to the least. */
export type Visibility = "pinned" | "on" | "name-only" | "manual-only" | "off";

/** All that is known about one name. */
export interface Why {
  /** Those that asked for the same name, and are renamed or shadowed. */
  namesakes: Array<SkillEntry>;
  /** Close names, if it reaches no skill. */
  near: Array<SkillName>;
  /** The skill that it reaches. */
  skill?: SkillEntry | null;
  /** Those of that name on the disk that were not loaded. */
  unloaded: Array<UnloadedEntry>;
}
