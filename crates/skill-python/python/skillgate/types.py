"""The types of Skillgate's data. `cargo xtask schema` writes this file from the protocol's schema.

What you give is a plain dictionary. What you get is a `Record`: tell the members of a union apart
by their tag, as in `effect.type == "invoked"`, and not with `isinstance`.
"""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

from ._record import Record

StrPath: TypeAlias = str | PathLike[str]


Access: TypeAlias = "Literal['read', 'list', 'search', 'find', 'edit', 'write', 'patch', 'shell', 'powershell', 'fetch', 'agent', 'skill']"
"""What a tool does with one field of its input."""


class Answer(Record):
    """The answer to one request. Each operation fills in the keys that it names. Later versions may add keys."""
    awaited: "list[SkillName] | None"
    """The sources that have yet to answer."""
    cancelled: "bool | None"
    """Whether `cancel` found a request that it could stop."""
    commands: "list[SlashCommand] | None"
    """The entries of a `/` menu."""
    diagnostics: "list[Diagnostic] | None"
    """Diagnostics about settings, sources and skills."""
    effects: "list[Effect]"
    """For the host to act on or to show, in order."""
    error: "Failure | None"
    """What failed, or the first thing that did."""
    errors: "list[Failure] | None"
    """All that failed, where several skills can."""
    hits: "list[Found] | None"
    """The best matches, in order."""
    id: "Any | None"
    """The `id` of the request."""
    indexed: "bool | None"
    """Whether the search index was finished in time."""
    messages: "list[Message]"
    """To append to the conversation, in order. They stand even beside an error."""
    permission: "Permission | None"
    """What the rules say of a call."""
    report: "ListingReport | None"
    """What that listing costs and cuts."""
    requests: "list[ApprovalRequest] | None"
    """The requests that await approval, oldest first."""
    skills: "list[SkillEntry] | None"
    """The skills that exist for the session."""
    state: "Any | None"
    """The session's state, to store as it is."""
    text: "str | None"
    """A rendered skill, or a listing. A listing of no skills is empty."""
    tools: "list[Tool] | None"
    """The tools to give the model."""
    trial: "Ranking | None"
    """How one skill ranks for a request."""
    trusted: "bool | None"
    """Whether the project is trusted."""
    unapproved_remote_skill: "SkillName | None"
    """While this is set, ask the user before running any code for the model."""
    unread_vendors: "list[UnreadVendor] | None"
    """The agents whose folders hold skills and are not read."""
    version: "int | None"
    """The protocol's version."""
    why: "Why | None"
    """All that is known about one name."""
    withheld: "list[str] | None"
    """What is not read for want of trust."""


ApprovalId: TypeAlias = "str"
"""A hash of a skill's version, of exactly what it wants, and of the project. A host can store the ids that its user approved for good. It is a `str` through `Deref`."""


ApprovalRequest: TypeAlias = "ApprovalRequestPowers | ApprovalRequestCommand"
"""Something that a skill wants and has no consent for."""


class ApprovalRequestCommand(Record):
    """To run a snippet."""
    cause: "Reason"
    command: "ShellCommand"
    """Show its `display` to the user."""
    id: "ApprovalId"
    """The id to pass to `approve` or `decline`."""
    reason: "str"
    skill: "SkillName"
    """The skill."""
    wants: "Literal['command']"


class ApprovalRequestPowers(Record):
    """To have its grants and hooks in force. A remote skill asks even if it has none, because approval also lets the model run code while the skill is in the context."""
    cause: "Reason"
    grants: "list[ToolRule]"
    """From `allowed-tools`."""
    hooks: "list[Hook]"
    """From `hooks`."""
    id: "ApprovalId"
    """The id to pass to `approve` or `decline`."""
    reason: "str"
    skill: "SkillName"
    """The skill."""
    wants: "Literal['powers']"


class BudgetSettings(TypedDict):
    """The size of the listing: `tokens` if it is set, else 2% of `context_window`."""
    context_window: NotRequired["int | None"]
    """The model's context window, in tokens."""
    tokens: NotRequired["int | None"]
    """The listing's own size, in tokens."""


Call: TypeAlias = "CallApprove | CallRun | CallList | CallFetch | CallRead"
"""A question to the host, which it answers with a reply of the same number."""


class CallApprove(Record):
    """Reply with `approved`. After anything but a yes, the request stays open."""
    asks: "Literal['approve']"
    call: "int"
    """Identifies the call. The reply repeats it."""
    request: "ApprovalRequest"
    """What to put to the user."""
    session: "str | None"
    """The session that asks: empty for the main one, and `null` when a source is listed."""
    session_id: "str | None"
    """That session's `${SESSION_ID}`."""


class CallFetch(Record):
    """Reply with the `skill`."""
    arguments: "str"
    """What it was invoked with."""
    asks: "Literal['fetch']"
    call: "int"
    """Identifies the call. The reply repeats it."""
    session: "str | None"
    """The session that asks: empty for the main one, and `null` when a source is listed."""
    session_id: "str | None"
    """That session's `${SESSION_ID}`."""
    source: "SkillName"
    """The label of its source."""
    uri: "str"
    """As it was listed."""


class CallList(Record):
    """Reply with the source's `listing`."""
    asks: "Literal['list']"
    call: "int"
    """Identifies the call. The reply repeats it."""
    session: "str | None"
    """The session that asks: empty for the main one, and `null` when a source is listed."""
    session_id: "str | None"
    """That session's `${SESSION_ID}`."""
    source: "SkillName"
    """The label of the source."""


class CallRead(Record):
    """Reply with the `text` of one of a skill's files."""
    asks: "Literal['read']"
    call: "int"
    """Identifies the call. The reply repeats it."""
    file: "str"
    """The file's relative path."""
    session: "str | None"
    """The session that asks: empty for the main one, and `null` when a source is listed."""
    session_id: "str | None"
    """That session's `${SESSION_ID}`."""
    source: "SkillName"
    """The label of its source."""
    uri: "str"
    """The skill's, as it was listed."""
    version: "str | None"
    """As it was fetched."""


class CallRun(Record):
    """Run `command.script` with `command.env` added to its environment, and reply with `output`."""
    asks: "Literal['run']"
    call: "int"
    """Identifies the call. The reply repeats it."""
    command: "ShellCommand"
    """The command."""
    cwd: "str"
    """The working directory."""
    output_bytes: "int"
    """The most output that is kept."""
    seconds: "float"
    """After this long the call is cancelled."""
    session: "str | None"
    """The session that asks: empty for the main one, and `null` when a source is listed."""
    session_id: "str | None"
    """That session's `${SESSION_ID}`."""


class ChatAnswer(Record):
    """The answer to a request of a chat."""
    clearance: "Clearance | None"
    """Whether a call may run."""
    edits: "list[Edit]"
    """The changes to the model request."""
    effects: "list[Effect]"
    """For the adapter to act on."""
    failed: "bool"
    """Whether the tool failed."""
    notices: "list[Notice]"
    """For the framework's user."""
    text: "str"
    """A tool's result or its error, or a state."""


class CheckSettings(TypedDict):
    """The codes whose severity `skillgate check` overrides. One that is in both lists is denied."""
    allow: NotRequired["Sequence[str]"]
    """These are not reported."""
    deny: NotRequired["Sequence[str]"]
    """These are errors."""


Clearance: TypeAlias = "ClearanceGranted | ClearanceNotCovered | ClearanceRefused"
"""Whether a call of one of the framework's own tools may run."""


class ClearanceGranted(Record):
    """A skill's grant covers it, so the user need not be asked."""
    verdict: "Literal['granted']"


class ClearanceNotCovered(Record):
    """No grant or denial applies, so the framework decides."""
    verdict: "Literal['not_covered']"


class ClearanceRefused(Record):
    """It must not run. The model gets this text as the result."""
    message: "str"
    verdict: "Literal['refused']"


class CommandOutput(TypedDict):
    """What a command printed, and how it ended."""
    is_cut: NotRequired["bool"]
    """Whether output beyond `Job::output_bytes` was dropped."""
    status: "int | None"
    """The exit status, or `None` after a signal."""
    text: "str"
    """Standard output and standard error, as they were interleaved."""


Detail: TypeAlias = "DetailFull | DetailShortened | DetailNameOnly"
"""How much of a skill a listing shows."""


class DetailFull(Record):
    """All that the settings allow."""
    shown: "Literal['full']"


class DetailNameOnly(Record):
    """The name alone."""
    shown: "Literal['name_only']"


class DetailShortened(Record):
    """Less than all."""
    has_path: "bool"
    """Whether the path is shown."""
    kept: "int"
    """The bytes of the description and when-to-use that are shown."""
    of: "int"
    """The bytes that they have."""
    shown: "Literal['shortened']"


class Diagnostic(Record):
    """One diagnostic, with its place."""
    code: "str"
    """The kind of diagnostic."""
    line: "int | None"
    """The line, counted from one."""
    message: "str"
    """What happened, for a person. It may quote the file: filter it before it reaches a terminal."""
    path: "str | None"
    """The file or folder concerned."""
    severity: "Severity"
    """How much it matters."""


class Edit(Record):
    """One change to a request. It is not for the stored history."""
    index: "int"
    """The index of an entry."""
    placement: "Placement"
    """Where the text goes."""
    text: "str"
    """The text."""


Effect: TypeAlias = "EffectListed | EffectActivated | EffectInvoked | EffectFork | EffectApprovalNeededPowers | EffectApprovalNeededCommand | EffectApprovalLapsed | EffectApproved | EffectGrantsEnded | EffectHooksWithdrawn | EffectHooksRestored | EffectHooksWithheld | EffectInterrupted | EffectCommandsChanged | EffectImprovementProposed | EffectImprovementFailed"
"""Something that the host may have to do, or may want to show."""


class EffectActivated(Record):
    """Gates opened."""
    skills: "list[SkillName]"
    """The skills that are now offered."""
    type: "Literal['activated']"


class EffectApprovalLapsed(Record):
    """A request can no longer be approved."""
    approval: "ApprovalId"
    """The request's id."""
    reason: "EndReason"
    """Why."""
    skill: "SkillName"
    """The skill."""
    type: "Literal['approval_lapsed']"


class EffectApprovalNeededCommand(Record):
    """To run a snippet."""
    cause: "Reason"
    command: "ShellCommand"
    """Show its `display` to the user."""
    id: "ApprovalId"
    """The id to pass to `approve` or `decline`."""
    reason: "str"
    skill: "SkillName"
    """The skill."""
    type: "Literal['approval_needed']"
    wants: "Literal['command']"


class EffectApprovalNeededPowers(Record):
    """To have its grants and hooks in force. A remote skill asks even if it has none, because approval also lets the model run code while the skill is in the context."""
    cause: "Reason"
    grants: "list[ToolRule]"
    """From `allowed-tools`."""
    hooks: "list[Hook]"
    """From `hooks`."""
    id: "ApprovalId"
    """The id to pass to `approve` or `decline`."""
    reason: "str"
    skill: "SkillName"
    """The skill."""
    type: "Literal['approval_needed']"
    wants: "Literal['powers']"


class EffectApproved(Record):
    """An approval put a skill's grants and hooks in force."""
    grants: "list[ToolRule]"
    """Approved in advance, until the next user message."""
    hooks: "list[Hook]"
    """To register until they are withdrawn. A version's hooks come once, however often it loads."""
    skill: "SkillName"
    """The skill."""
    type: "Literal['approved']"
    version: "SkillVersion | None"
    """The version to which the grants and hooks belong. Keep it with the hooks: it names them when they are withdrawn. `None` for a skill without grants, hooks or snippets."""
    withdrawals: "list[ToolRule]"
    """Forbidden until the next user message, or in a fork for its whole life."""


class EffectCommandsChanged(Record):
    """`Session::commands` would now answer differently."""
    type: "Literal['commands_changed']"


class EffectFork(Record):
    """A request to run a skill in a subagent that has none of the conversation."""
    agent: "str"
    """The type of subagent."""
    background: "bool"
    """Whether the caller goes on without waiting."""
    effort: "Effort | None"
    """Its effort."""
    grants: "list[ToolRule]"
    """Approved in advance, until the next user message."""
    hooks: "list[Hook]"
    """To register until they are withdrawn. A version's hooks come once, however often it loads."""
    model: "str | None"
    """Its model."""
    prompt: "str"
    """Its task."""
    skill: "SkillName"
    """The skill."""
    type: "Literal['fork']"
    version: "SkillVersion | None"
    """The version to which the grants and hooks belong. Keep it with the hooks: it names them when they are withdrawn. `None` for a skill without grants, hooks or snippets."""
    withdrawals: "list[ToolRule]"
    """Forbidden until the next user message, or in a fork for its whole life."""


class EffectGrantsEnded(Record):
    """The grants and withdrawals of these skills are over."""
    skills: "list[SkillName]"
    """The skills."""
    type: "Literal['grants_ended']"


class EffectHooksRestored(Record):
    """A resumed session still has these hooks, so the host must register them again."""
    hooks: "list[Hook]"
    """The hooks."""
    skill: "SkillName"
    """The skill."""
    type: "Literal['hooks_restored']"
    version: "SkillVersion"
    """The version, by which a later `HooksWithdrawn` names these hooks."""


class EffectHooksWithdrawn(Record):
    """The host must drop the hooks that it registered for this version of a skill."""
    reason: "EndReason"
    """Why."""
    skill: "SkillName"
    """The skill."""
    type: "Literal['hooks_withdrawn']"
    version: "SkillVersion"
    """The version that the hooks were handed over with."""


class EffectHooksWithheld(Record):
    """A skill was loaded without its hooks."""
    reason: "HooksForbidden"
    """Why."""
    skill: "SkillName"
    """The skill."""
    type: "Literal['hooks_withheld']"


class EffectImprovementFailed(Record):
    """A review came to nothing. This is for a log: the session is unaffected."""
    reason: "str"
    """What went wrong, for a person."""
    skill: "SkillName"
    """The skill."""
    type: "Literal['improvement_failed']"


class EffectImprovementProposed(Record):
    """A proposed change to a skill. Show it to the user, then accept or reject it by its `id`."""
    diff: "str"
    """The change to the skill's file, as a unified diff."""
    id: "str"
    """Identifies this exact diff."""
    skill: "SkillName"
    """The skill."""
    type: "Literal['improvement_proposed']"
    updates: "list[Update]"
    """What the model proposes, and why."""


class EffectInterrupted(Record):
    """A command was started by an event that was then cancelled. Whatever it did is done."""
    command: "str"
    """The command, to show to a person."""
    has_finished: "bool"
    """Whether it had run to its end. If not, it was stopped."""
    skill: "SkillName"
    """Its skill."""
    type: "Literal['interrupted']"


class EffectInvoked(Record):
    """One invocation of a skill."""
    already_loaded: "bool"
    """The same text was still in the context, so only a note was sent."""
    effort: "Effort | None"
    """The effort for the rest of the turn."""
    grants: "list[ToolRule]"
    """Approved in advance, until the next user message."""
    hooks: "list[Hook]"
    """To register until they are withdrawn. A version's hooks come once, however often it loads."""
    invoker: "Invoker"
    """Who invoked it."""
    model: "str | None"
    """The model for the rest of the turn."""
    readable_dir: "str | None"
    """The real path of the folder that the model may read without asking. If the model's files are elsewhere, this is its path."""
    references: "list[str]"
    """The real paths of the `@path` files to attach. Each is in the skill, its plugin or a trusted project, and no rule denies reading it. If the model's files are elsewhere, these are its paths."""
    skill: "SkillName"
    """The skill."""
    type: "Literal['invoked']"
    version: "SkillVersion | None"
    """The version to which the grants and hooks belong. Keep it with the hooks: it names them when they are withdrawn. `None` for a skill without grants, hooks or snippets."""
    withdrawals: "list[ToolRule]"
    """Forbidden until the next user message, or in a fork for its whole life."""


class EffectListed(Record):
    """The cost of a listing, and what each skill lost to the budget."""
    budget: "int"
    """The tokens that it may take."""
    listed: "dict[str, Detail]"
    """How much is shown of each skill that it names."""
    omitted: "dict[str, int]"
    """How many skills of each scope it only counts."""
    tokens: "int"
    """The tokens that it takes."""
    type: "Literal['listed']"


Effort: TypeAlias = "Literal['low', 'medium', 'high', 'xhigh', 'max']"
"""How hard the model should think."""


EndReason: TypeAlias = "Literal['version_gone', 'revoked', 'forbidden', 'cleared', 'foreign_state', 'too_many_requests']"
"""Why hooks or a request came to an end."""


class Expansion(TypedDict):
    """Bounds on one expansion."""
    expanded_bytes: NotRequired["int | None"]
    """The body with its arguments filled in."""
    snippets: NotRequired["int | None"]
    """Snippets that may run."""


class Failure(Record):
    """Why a request failed, in whole or in part. The session goes on."""
    code: "str"
    """A stable name for its kind, such as `unknown-skill`."""
    message: "str"
    """What went wrong, in a sentence for a person."""


class Found(Record):
    """A skill that matches a query."""
    description: "str"
    """Empty if the settings show only its name."""
    name: "SkillName"
    """Its name."""
    path: "str | None"
    """As the model is told it, if it is told any."""
    scope: "SkillScope"
    """Where it comes from."""
    score: "float"
    """Higher is better. Scores compare only within one answer."""


Hook: TypeAlias = "HookCommand | HookHttp | HookMcpTool | HookPrompt | HookAgent"
"""One validated handler, with the event and matcher under which it stood."""


class HookAgent(Record):
    """Start a subagent."""
    continue_on_block: "bool"
    """When it blocks, tell the model why and go on, rather than end the turn."""
    env: "dict[str, str]"
    """Variables to add to a command's environment: the folders of its skill, plugin and project. A session fills them in, and frontmatter cannot."""
    event: "HookEvent"
    """When it fires."""
    if_: "ToolRule | None"
    """Fire only for tool calls that this rule matches."""
    matcher: "str | None"
    """Exact names joined by `|` or `,`, or else a regular expression. `None` matches everything."""
    model: "str | None"
    """Its model."""
    on_failure: "OnFailure | None"
    """What a failure means."""
    once: "bool"
    """Remove the hook after its first successful run."""
    prompt: "str"
    """Its task."""
    status_message: "str | None"
    """Text to show while it runs."""
    timeout: "float | None"
    """Seconds after which to give up."""
    type: "Literal['agent']"


class HookCommand(Record):
    """Run a program."""
    args: "list[str] | None"
    """With these, the program is started without a shell."""
    async_: "bool"
    """Do not wait for it."""
    async_rewake: "bool"
    """Wake the model when a detached run blocks."""
    command: "str"
    """A shell line, or the program when `args` is given."""
    continue_on_block: "bool"
    """When it blocks, tell the model why and go on, rather than end the turn."""
    env: "dict[str, str]"
    """Variables to add to a command's environment: the folders of its skill, plugin and project. A session fills them in, and frontmatter cannot."""
    event: "HookEvent"
    """When it fires."""
    if_: "ToolRule | None"
    """Fire only for tool calls that this rule matches."""
    matcher: "str | None"
    """Exact names joined by `|` or `,`, or else a regular expression. `None` matches everything."""
    on_failure: "OnFailure | None"
    """What a failure means."""
    once: "bool"
    """Remove the hook after its first successful run."""
    shell: "Shell | None"
    """The shell for the line."""
    status_message: "str | None"
    """Text to show while it runs."""
    timeout: "float | None"
    """Seconds after which to give up."""
    type: "Literal['command']"


HookEvent: TypeAlias = "Literal['PreToolUse', 'PostToolUse', 'PostToolUseFailure', 'PostToolBatch', 'PermissionRequest', 'PermissionDenied', 'SessionStart', 'SessionEnd', 'Setup', 'SubagentStart', 'SubagentStop', 'PreCompact', 'PostCompact', 'PreModelSwitch', 'PostModelSwitch', 'UserPromptSubmit', 'UserPromptExpansion', 'ConfigChange', 'Elicitation', 'ElicitationResult', 'Notification', 'Stop', 'StopFailure', 'InstructionsLoaded', 'DirectoryAdded', 'FileChanged', 'CwdChanged', 'TeammateIdle', 'TaskCreated', 'TaskCompleted', 'WorktreeCreate', 'WorktreeRemove', 'MessageDisplay']"
"""The events that a hook can name, spelled as in frontmatter."""


class HookHttp(Record):
    """Post the event to an address."""
    allowed_env_vars: "list[str]"
    """Environment variables that the headers may name."""
    continue_on_block: "bool"
    """When it blocks, tell the model why and go on, rather than end the turn."""
    env: "dict[str, str]"
    """Variables to add to a command's environment: the folders of its skill, plugin and project. A session fills them in, and frontmatter cannot."""
    event: "HookEvent"
    """When it fires."""
    headers: "dict[str, str]"
    """Headers to send."""
    if_: "ToolRule | None"
    """Fire only for tool calls that this rule matches."""
    matcher: "str | None"
    """Exact names joined by `|` or `,`, or else a regular expression. `None` matches everything."""
    on_failure: "OnFailure | None"
    """What a failure means."""
    once: "bool"
    """Remove the hook after its first successful run."""
    status_message: "str | None"
    """Text to show while it runs."""
    timeout: "float | None"
    """Seconds after which to give up."""
    type: "Literal['http']"
    url: "str"
    """The address."""


class HookMcpTool(Record):
    """Call a tool of an MCP server."""
    continue_on_block: "bool"
    """When it blocks, tell the model why and go on, rather than end the turn."""
    env: "dict[str, str]"
    """Variables to add to a command's environment: the folders of its skill, plugin and project. A session fills them in, and frontmatter cannot."""
    event: "HookEvent"
    """When it fires."""
    if_: "ToolRule | None"
    """Fire only for tool calls that this rule matches."""
    input: "Any"
    """The tool's input."""
    matcher: "str | None"
    """Exact names joined by `|` or `,`, or else a regular expression. `None` matches everything."""
    on_failure: "OnFailure | None"
    """What a failure means."""
    once: "bool"
    """Remove the hook after its first successful run."""
    server: "str"
    """The server's label."""
    status_message: "str | None"
    """Text to show while it runs."""
    timeout: "float | None"
    """Seconds after which to give up."""
    tool: "str"
    """The tool's name."""
    type: "Literal['mcp_tool']"


class HookPrompt(Record):
    """Ask a model."""
    continue_on_block: "bool"
    """When it blocks, tell the model why and go on, rather than end the turn."""
    env: "dict[str, str]"
    """Variables to add to a command's environment: the folders of its skill, plugin and project. A session fills them in, and frontmatter cannot."""
    event: "HookEvent"
    """When it fires."""
    if_: "ToolRule | None"
    """Fire only for tool calls that this rule matches."""
    matcher: "str | None"
    """Exact names joined by `|` or `,`, or else a regular expression. `None` matches everything."""
    model: "str | None"
    """The model to ask."""
    on_failure: "OnFailure | None"
    """What a failure means."""
    once: "bool"
    """Remove the hook after its first successful run."""
    prompt: "str"
    """The question."""
    status_message: "str | None"
    """Text to show while it runs."""
    timeout: "float | None"
    """Seconds after which to give up."""
    type: "Literal['prompt']"


HooksForbidden: TypeAlias = "Literal['turned_off'] | HooksForbiddenRule"
"""Why a skill's hooks are not handed to the host."""


class HooksForbiddenRule(Record):
    """This denial, the host's or another agent's, forbids the command of one of them."""
    rule: "ToolRule"


Invoker: TypeAlias = "Literal['user', 'model', 'preload']"
"""Who invoked a skill."""


class LibraryOptions(TypedDict):
    """Where a library's skills come from. If no place is named, the working directory is the project."""
    app: NotRequired["str | None"]
    """The name of your agent, whose dot-folder holds its settings. Default: `skillgate`."""
    home: NotRequired["bool | None"]
    """Whether to read the user's own skills, plugins and settings. Default: if there is a project."""
    plugins: NotRequired["Sequence[StrPath]"]
    """The folders of plugins that you trust."""
    project: NotRequired["StrPath | None"]
    """The folder that the agent works in. Its dot-folders, such as `.agents/skills`, are read if it is trusted."""
    reserved_names: NotRequired["Sequence[SkillName]"]
    """Your own slash commands, whose names no skill takes."""
    settings: NotRequired["Settings"]
    """Settings that count as the user's."""
    skills: NotRequired["Sequence[Skill]"]
    """Skills that are defined in code."""
    skills_dirs: NotRequired["Sequence[StrPath]"]
    """Folders of your own skills."""
    trust: NotRequired["bool | None"]
    """Whether the project is trusted. Default: as `skillgate trust` has stored it."""
    watch: NotRequired["bool"]
    """Whether to follow changes on disk."""


class ListingReport(Record):
    """The cost of a listing, and what each skill lost to the budget."""
    budget: "int"
    """The tokens that it may take."""
    listed: "dict[str, Detail]"
    """How much is shown of each skill that it names."""
    omitted: "dict[str, int]"
    """How many skills of each scope it only counts."""
    tokens: "int"
    """The tokens that it takes."""


class McpLimits(TypedDict):
    """Bounds on one MCP server."""
    listing_bytes: NotRequired["int"]
    """All the pages of one listing together. Default: 256 MiB."""
    message_bytes: NotRequired["int"]
    """One message. Default: 24 MiB, which holds a file of 16 MiB in Base64."""
    pages: NotRequired["int"]
    """The pages of one listing. Default: 1,000."""
    seconds: NotRequired["int"]
    """The wait for one answer, starting the server included. A whole listing gets ten times as long. Default: 30."""


class McpServer(TypedDict):
    """How to reach an MCP server: by `command` or by `url`."""
    args: NotRequired["Sequence[str]"]
    """The program's arguments."""
    command: NotRequired["str | None"]
    """A program that speaks MCP on its standard streams."""
    cwd: NotRequired["str | None"]
    """Where the program starts. Default: the home folder, because launchers such as `npx` run code that they find in theirs, and a project may not be trusted."""
    env: NotRequired["Mapping[str, str]"]
    """Added to the program's environment."""
    headers: NotRequired["Mapping[str, str]"]
    """Sent with each HTTP request."""
    limits: NotRequired["McpLimits"]
    """Limits on its answers."""
    skills: NotRequired["Sequence[str]"]
    """The URIs of skills that the server has but does not list."""
    url: NotRequired["str | None"]
    """The address of a server that speaks streamable HTTP."""


class Message(Record):
    """One message for the model."""
    content: "str"
    """Its text."""
    kind: "MessageKind"
    """What it is, so that a host can hide it from the user or keep it out of a summary."""
    role: "Role"
    """The role under which to send it."""


MessageKind: TypeAlias = "Literal['prompt', 'listing', 'update', 'suggestion', 'skill', 'reattached', 'command', 'tool_result', 'joined']"
"""What a `Message` is."""


class ModelSettings(TypedDict):
    """Which model to ask, and where."""
    address: NotRequired["str | None"]
    """The address, if it is not the provider's own."""
    key_env: NotRequired["str | None"]
    """The environment variable that holds the key."""
    name: NotRequired["str | None"]
    """The model's name there."""
    provider: NotRequired["str | None"]
    """The provider, such as `openai`."""


NamePattern: TypeAlias = "str"
"""A skill's name in which `*` spans anything, such as `team-*` or `kit:*`. It is brought into the form that names have, so `Team_*` picks the same skills."""


NotCoveredReason: TypeAlias = "Literal['no_rule', 'unparsed', 'too_long', 'opaque', 'redirection', 'unknown_target', 'arguments_as_code', 'other_environment', 'grants_not_in_force', 'untrusted_project'] | NotCoveredReasonCommand | NotCoveredReasonPath | NotCoveredReasonUnknownTool | NotCoveredReasonMayBreak | NotCoveredReasonVendorRule | NotCoveredReasonProtectedPath | NotCoveredReasonRemoteSkill"
"""Why no grant covers a call or a snippet. It displays as a clause, for a person or the model."""


class NotCoveredReasonCommand(Record):
    """No rule covers this command of the line."""
    command: "str"


class NotCoveredReasonMayBreak(Record):
    """Whether this denial applies cannot be told in advance."""
    may_break: "ToolRule"


class NotCoveredReasonPath(Record):
    """No rule covers this file, or the place to which it leads."""
    path: "str"


class NotCoveredReasonProtectedPath(Record):
    """This path holds trust, settings or git's configuration, so no grant covers writing it."""
    protected_path: "str"


class NotCoveredReasonRemoteSkill(Record):
    """The text of this remote skill is in the context without approval."""
    remote_skill: "SkillName"


class NotCoveredReasonUnknownTool(Record):
    """The `ToolMap` lacks this tool, so only a rule in its own name covers it."""
    unknown_tool: "str"


class NotCoveredReasonVendorRule(Record):
    """The settings of another agent, whose skills are read, deny it or ask about it."""
    vendor_rule: "ToolRule"


class Notice(Record):
    """Something that failed, or that a skill asks for and does not get."""
    code: "NoticeCode"
    """Which kind of thing happened."""
    message: "str"
    """A sentence for the user, already escaped for a terminal."""


NoticeCode: TypeAlias = "Literal['not-loaded', 'failed', 'approval-needed', 'hooks-not-run', 'model-not-applied', 'files-not-attached', 'not-forked', 'no-runner', 'command-passed-over', 'refused-in-doubt', 'unguarded']"
"""The kind of a `Notice`."""


OnFailure: TypeAlias = "Literal['continue', 'block']"
"""What the failure of a hook means for the action that fired it."""


OperatingSystem: TypeAlias = "Literal['linux', 'macos', 'windows']"
"""The systems that a skill can ask for."""


Permission: TypeAlias = "PermissionGranted | PermissionDenied | PermissionNotCovered"
"""What the rules say of a call."""


class PermissionDenied(Record):
    """This rule forbids it."""
    detail: "ToolRule"
    verdict: "Literal['denied']"


class PermissionGranted(Record):
    """The grants cover all of it."""
    verdict: "Literal['granted']"


class PermissionNotCovered(Record):
    """It is for the host to decide, for this reason."""
    detail: "str"
    verdict: "Literal['not_covered']"


Placement: TypeAlias = "Literal['instead', 'after']"
"""Where the text of an `Edit` goes."""


class Ranking(Record):
    """How one skill ranks for a request."""
    ahead: "list[Found]"
    """The skills that come before it, best first."""
    rank: "int | None"
    """Its place, counted from one, if it is among the first 100."""
    suggested: "bool"
    """Whether the match is good enough for a suggestion."""


Reason: TypeAlias = "Literal['model_invoked', 'preloaded', 'new_in_project', 'written_during_run', 'remote', 'repaired'] | ReasonNotCovered | ReasonReadOnly"
"""Why approval is needed. It displays as a clause, for a person."""


class ReasonNotCovered(Record):
    """No grant covers the snippet."""
    not_covered: "NotCoveredReason"


class ReasonReadOnly(Record):
    """No grant covers the snippet, but it only looks at a trusted project, as `git status` does, and no rule restricts it. A host may approve these without asking."""
    read_only: "NotCoveredReason"


Role: TypeAlias = "Literal['user', 'tool']"
"""The role of a `Message`. Every message of a `Reply` is the user's."""


SchemaStyle: TypeAlias = "Literal['standard', 'openai_strict', 'gemini']"
"""The dialect of JSON Schema in which a tool's input is described. No one schema suits all APIs."""


class SearchSettings(TypedDict):
    """How skills are searched. By default that goes by words alone."""
    model: NotRequired["str | None"]
    """An ONNX sentence-transformer: `owner/model` on the Hugging Face Hub, or a folder. A relative one starts at the home folder."""
    threads: NotRequired["int | None"]
    """The most cores that the model keeps busy. If the host and the user both set it, the lower number holds. Default: all, up to four."""


class SessionOptions(TypedDict):
    """A session's options. Whatever is left out or empty is as the session, or else the library, has it."""
    approved: NotRequired["Sequence[ApprovalId]"]
    """The ids of requests that the user has approved for good."""
    budget: NotRequired["int | None"]
    """The size of a reminder, in tokens."""
    context_window: NotRequired["int | None"]
    """The model's context window. Without `budget`, a reminder takes 2% of it."""
    cwd: NotRequired["StrPath | None"]
    """Where relative paths start and commands run. With `paths` it is the model's path."""
    deny: NotRequired["Sequence[ToolRule]"]
    """Denials that hold beside the library's."""
    except_: NotRequired["Sequence[NamePattern]"]
    """Skills whose names fit one of these do not exist for the session."""
    expansion: NotRequired["Expansion | None"]
    """Bounds on one expansion."""
    forks: NotRequired["bool | None"]
    """Whether the host starts subagents for forks."""
    join: NotRequired["bool | None"]
    """Whether the messages of each answer come as one."""
    only: NotRequired["Sequence[NamePattern] | None"]
    """Only the skills whose names fit one of these exist for the session. `*` spans anything."""
    output_bytes: NotRequired["int | None"]
    """The most output that is kept of a command."""
    paths: NotRequired["Mapping[str, str] | None"]
    """Says that the model's files are elsewhere. It maps folders of this disk to the model's, and any other path is left out."""
    plugin_options: NotRequired["Mapping[str, Mapping[str, str]] | None"]
    """Values for `${user_config.KEY}`, by plugin and then by key."""
    schema: NotRequired["SchemaStyle | None"]
    """The style of the tools' schemas."""
    script_tool: NotRequired["bool | None"]
    """Whether the model has `run_skill_script`."""
    search_tool: NotRequired["bool | None"]
    """Whether the model has `search_skills`."""
    session_id: NotRequired["str | None"]
    """`${SESSION_ID}`."""
    skill_tool: NotRequired["bool | None"]
    """Whether the model has the `skill` tool. Without it, it is told to read each skill's path."""
    skills: NotRequired["Sequence[Skill]"]
    """Skills that only this session has."""
    skills_are_untrusted: NotRequired["bool"]
    """Makes `skills` untrusted, with the names `local:NAME`."""
    snippet_seconds: NotRequired["float | None"]
    """After this long a command is stopped."""
    suggestions: NotRequired["bool | None"]
    """`false` turns suggestions off."""
    system: NotRequired["System | None"]
    """The model's system, against which skills' requirements are judged."""
    tool_map: NotRequired["Mapping[str, ToolMappings]"]
    """What the host's own tools do, by name."""


class Settings(TypedDict):
    """What a user or a project can set. Every field is optional."""
    budget: NotRequired["BudgetSettings"]
    """The size of the listing, for `agent-core`."""
    check: NotRequired["CheckSettings"]
    """What `skillgate check` fails on."""
    extra_paths: NotRequired["Sequence[str]"]
    """More places with skills: a folder of skills, one skill's folder, or a file. Relative ones, and all that a project names, need the project's trust."""
    extra_vendors: NotRequired["Sequence[str]"]
    """More agents whose dot-folders are read, such as `codex`."""
    ignored_paths: NotRequired["Sequence[str]"]
    """Files and folders that are never loaded."""
    ignored_vendors: NotRequired["Sequence[str]"]
    """Agents whose dot-folders are not read."""
    mcp_servers: NotRequired["Mapping[str, McpServer]"]
    """MCP servers that supply skills, by label, for `skill-mcp`. A project cannot name any."""
    model: NotRequired["ModelSettings | None"]
    """The model that proposes improvements, for the command. A project cannot name one."""
    search: NotRequired["SearchSettings"]
    """How skills are searched, for `agent-core`. A project cannot set it."""
    skills: NotRequired["Mapping[str, Visibility]"]
    """The state of skills, by a name or a pattern with `*`. Of several, the most hidden holds."""


Severity: TypeAlias = "Literal['note', 'warning', 'error']"
"""How much a diagnostic matters. Hosts show warnings and errors, and keep notes for those who ask."""


Shell: TypeAlias = "Literal['bash', 'powershell']"
"""The shell that runs a snippet."""


class ShellCommand(Record):
    """A script and the data that it refers to. No value is ever part of the script's text."""
    display: "str"
    """The script with its values written in, to show to a person. Never run this."""
    env: "dict[str, str]"
    """Variables that the runner must add to the environment."""
    has_arguments: "bool"
    """Whether any of the values came from the invocation's arguments."""
    script: "str"
    """The author's text, with a reference to `env` for each placeholder."""
    shell: "Shell"
    """The shell that is to run it."""


class Skill(TypedDict):
    """A skill with its files, in memory: for `Source::skills`, or private to one session."""
    files: NotRequired["Mapping[str, str]"]
    """Its other files, by relative path."""
    folder: NotRequired["str | None"]
    """The absolute path of a copy that the model can read, if the host has put one in its sandbox."""
    name: "str"
    """What its folder would be called. A `name` in the frontmatter comes first."""
    text: "str"
    """Its `SKILL.md`."""


class SkillEntry(Record):
    """One skill of a session."""
    description: "str"
    """What it is for."""
    fields: "Any"
    """The rest of its frontmatter, with the keys in snake case."""
    kind: "SkillKind"
    """A skill proper, or a command."""
    listing_tokens: "int"
    """What its line takes of a whole listing."""
    name: "SkillName"
    """Its name."""
    offered: "bool"
    """Whether the model may be shown it, and may load it, now."""
    path: "str | None"
    """As the model is told it, if it is told any."""
    reason: "str"
    """That state, for a person."""
    scope: "SkillScope"
    """Where it comes from."""
    state: "str"
    """`listed` or `omitted` if it is offered. Else `pending`, `manual-only`, `off`, `denied`, `unmet`, `no-path` or `shadowed`."""
    visibility: "Visibility"
    """Its state in the settings."""


SkillKind: TypeAlias = "Literal['skill', 'command']"
"""The two layouts of a skill."""


SkillName: TypeAlias = "str"
"""A name such as `deploy`, `ops:dump` or `pkg/api:deploy`."""


SkillScope: TypeAlias = "Literal['local', 'repo', 'user', 'server', 'bundled', 'plugin']"
"""Where a skill comes from. The order is the priority: the smallest wins a contested name."""


SkillVersion: TypeAlias = "str"
"""Where a skill lives, with a digest of its files. All consent is keyed on this, never on a name. In JSON it is one string."""


class SlashCommand(Record):
    """An entry for the host's `/` menu. Its texts come from a file: filter them for a terminal."""
    argument_hint: "str | None"
    """What to type after it."""
    description: "str"
    """What it does, on one line."""
    name: "SkillName"
    """What follows the slash."""
    scope: "SkillScope"
    """Where it comes from."""


class System(TypedDict):
    """What a host knows of the system on which its model works. If the model's files are on this disk, what is left out is looked up here. Otherwise what is left out hides no skill."""
    os: NotRequired["OperatingSystem | None"]
    """Its operating system."""
    programs: NotRequired["Sequence[str] | None"]
    """All the programs that it has, by name."""


class Tool(Record):
    """A tool, ready to hand to a model API."""
    description: "str"
    """What the model is told of it."""
    input_schema: "Any"
    """The JSON schema of its input."""
    name: "str"
    """Its name."""


class ToolMapping(TypedDict):
    """What a tool does with one field of its input."""
    access: "Access"
    """The kind of tool."""
    field: "str"
    """It holds a path, a list of paths, a patch, a command line or an argv. Dots name a nested field."""
    touches: NotRequired["bool"]
    """For a shell: whether it stands in for file tools, and so touches what it plainly reads."""
    when: NotRequired["Mapping[str, str] | None"]
    """One field, with the text that it must have for this mapping to apply."""


ToolMappings: TypeAlias = "ToolMapping | Sequence[ToolMapping]"
"""What one tool does: always the same, or according to one of its fields."""


ToolRule: TypeAlias = "str"
"""`Tool` or `Tool(specifier)`, as its author wrote it."""


class ToolUse(TypedDict):
    """One call of any tool."""
    failed: NotRequired["bool"]
    """A call that failed touches nothing."""
    input: NotRequired["Any"]
    """Its input: an object, or a string that holds one."""
    name: "str"
    """The tool."""


class UnloadedEntry(Record):
    """A skill on the disk that was not loaded."""
    code: "str"
    """A stable name for the cause, such as `plugin-disabled`, or a diagnostic's code."""
    path: "str"
    """Where it is on this disk."""
    reason: "str"
    """The cause, for a person."""


class UnreadVendor(Record):
    """An agent whose folders are not read, and hold something."""
    folders: "list[str]"
    """Its folders of skills or commands that are not empty."""
    name: "str"
    """What to add to `extra_vendors`."""


class Update(Record):
    """One change to a skill, with the reason for it. Each field is one line."""
    change: "str"
    """The new rule, in the model's words."""
    reason: "str"
    """The user's message that calls for it."""
    section: "str"
    """The heading of the section that changes."""


Visibility: TypeAlias = "Literal['pinned', 'on', 'name-only', 'manual-only', 'off']"
"""A skill's state in the settings, from the most shown to the least."""


class Why(Record):
    """All that is known about one name."""
    namesakes: "list[SkillEntry]"
    """Those that asked for the same name, and are renamed or shadowed."""
    near: "list[SkillName]"
    """Close names, if it reaches no skill."""
    skill: "SkillEntry | None"
    """The skill that it reaches."""
    unloaded: "list[UnloadedEntry]"
    """Those of that name on the disk that were not loaded."""


Record.optional_keys = frozenset({"argument_hint", "awaited", "cancelled", "clearance", "commands", "diagnostics", "effort", "error", "errors", "hits", "id", "indexed", "line", "model", "path", "permission", "rank", "readable_dir", "report", "requests", "session", "session_id", "skill", "skills", "state", "text", "tools", "trial", "trusted", "unapproved_remote_skill", "unread_vendors", "version", "why", "withheld"})
