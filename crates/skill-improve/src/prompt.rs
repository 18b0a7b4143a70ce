//! The questions that a review asks.
//!
//! Each asks one small thing and comes with examples, which is what a model of two billion
//! parameters needs. A change here is judged with the example `evaluate`; see docs/improving.md.

use skill_support::text::one_line;
use skill_types::text::remove_hidden;

use crate::{Prompt, UserMessage};

/// Labels the section in [`revise`]. An answer that repeats it has copied the question.
pub(crate) const SECTION_LABEL: &str = "Section:";
/// Labels the rule in [`revise`].
pub(crate) const RULE_LABEL: &str = "New rule:";

/// What the assistant said, what the user said, and the right answer.
type Example = (&'static str, &'static str, &'static str);

const KIND_SYSTEM: &str = "\
You sort the messages that a user sends to a coding agent. Answer with one of these kinds:
task: asks for a piece of work now, or steers the work at hand
question: asks for information
chat: agrees, declines, thanks or remarks
exception: something to do differently only this once
rule: says how things are to be done always, or never again
correction: says that the team or the project uses another tool, name, number or place than the agent did";

/// Their order matters to a small model. With these it leans towards `task`.
const KIND_EXAMPLES: [Example; 17] = [
    ("", "deploy the api to staging", "task"),
    ("I formatted it with black.", "we switched to ruff, black is gone", "correction"),
    ("Starting the full backup.", "leave out the logs just for today, I'm in a hurry", "exception"),
    ("The image is built.", "always scan it with trivy before pushing", "rule"),
    ("The build is green.", "great, how long did it take?", "question"),
    ("Two checks failed.", "look into it and run them again", "task"),
    ("I set the timeout to 30 seconds.", "that's wrong, our timeouts are 90 seconds", "correction"),
    ("Which port should I use?", "take 8081", "task"),
    ("I uploaded the logs.", "they need to be gzipped. always compress them first", "rule"),
    (
        "I could update the wiki after every deploy. Shall I?",
        "maybe later. restart the worker first",
        "task",
    ),
    ("Shall I sort the imports too?", "yes, and do so every time", "rule"),
    ("The draft is ready.", "ok looks fine, thanks", "chat"),
    ("I renamed the function.", "no, the other one, in utils.py", "task"),
    (
        "I saved the report in out/.",
        "argh. reports belong in docs/reports, out/ gets wiped",
        "correction",
    ),
    (
        "Installing from the mirror.",
        "the mirror is down right now, so use the cached copy for this one",
        "exception",
    ),
    ("The page is done.", "you keep forgetting the alt text. every image needs it", "rule"),
    ("Shall I start?", "sure", "chat"),
];

/// What kind of message is this? Only a `rule` or a `correction` may change the skill.
pub(crate) fn kind(message: &UserMessage) -> Prompt {
    about(message, KIND_SYSTEM, &KIND_EXAMPLES, "\nKind?")
}

/// The same question about the user's words alone.
pub(crate) fn kind_without_context(message: &UserMessage) -> Prompt {
    let ask = |user: &str| format!("Message: \"{}\"\nKind?", remove_hidden(&one_line(user)));
    // These two at the end make a small model lean towards a correction, so that it misses few.
    let last = [
        ("", "our style is 4, stop changing it", "correction"),
        ("", "set up the database for version 3.2", "task"),
    ];
    let examples = KIND_EXAMPLES
        .iter()
        .chain(&last)
        .map(|(_, user, answer)| (ask(user), (*answer).to_owned()));
    Prompt {
        system: KIND_SYSTEM.to_owned(),
        examples: examples.collect(),
        user: ask(message.user()),
    }
}

/// The user's message as one instruction that stands by itself.
pub(crate) fn rule(user_message: &UserMessage) -> Prompt {
    const SYSTEM: &str = "\
A user told a coding agent how something is to be done from now on. Write that as one short \
instruction for the agent's handbook. Keep the user's commands, names and numbers exactly. Use the \
agent's words only to understand the user's. Answer with the instruction alone.";
    const EXAMPLES: [Example; 6] = [
        (
            "I formatted it with black.",
            "no, we use ruff here, not black. anyway, carry on",
            "Format with `ruff` instead of `black`.",
        ),
        (
            "The image is built.",
            "nice. from now on scan it with trivy --strict first",
            "Scan the image with `trivy --strict` first.",
        ),
        (
            "I cut the timeout to 30 seconds.",
            "ours is 90, stop lowering it",
            "Use a timeout of 90 seconds instead of 30.",
        ),
        (
            "Shall I sort the imports with isort too?",
            "yes, and do so every time",
            "Sort the imports with `isort`.",
        ),
        (
            "I saved the report in out/.",
            "argh. reports belong in docs/reports, out/ gets wiped",
            "Save reports in `docs/reports` instead of `out/`.",
        ),
        (
            "I restarted the database.",
            "never do that without asking the on-call engineer",
            "Never restart the database without asking the on-call engineer.",
        ),
    ];
    about(user_message, SYSTEM, &EXAMPLES, "\nInstruction?")
}

/// One section of the skill, changed so that it follows a rule.
pub(crate) fn revise(section: &str, rule: &str) -> Prompt {
    const EXAMPLES: [[&str; 3]; 3] = [
        [
            "1. Install the packages.\n2. Format the code with `black .`.\n3. Commit.",
            "Format with `ruff` instead of `black`.",
            "1. Install the packages.\n2. Format the code with `ruff format .`.\n3. Commit.",
        ],
        [
            "- Build the image.\n- Push it to the registry.",
            "Scan the image with `trivy` first.",
            "- Build the image.\n- Scan the image with `trivy`.\n- Push it to the registry.",
        ],
        [
            "Wait for the health check. Give up after 30 seconds:\n\n```sh\nwait-for --timeout 30 api\n```",
            "Use a timeout of 90 seconds instead of 30.",
            "Wait for the health check. Give up after 90 seconds:\n\n```sh\nwait-for --timeout 90 api\n```",
        ],
    ];
    const SYSTEM: &str = "\
You keep written instructions up to date. You get one section of them, and a new rule. Answer with the \
section, changed as little as possible so that it follows the rule: correct what contradicts the rule, \
or else add one line for it. Copy every other line exactly.";
    let question = |section: &str, rule: &str| {
        remove_hidden(&format!("{SECTION_LABEL}\n{section}\n\n{RULE_LABEL} {rule}")).into_owned()
    };
    let examples =
        EXAMPLES.map(|[section, rule, answer]| (question(section, rule), answer.to_owned()));
    Prompt { system: SYSTEM.to_owned(), examples: examples.into(), user: question(section, rule) }
}

fn about(user_message: &UserMessage, system: &str, examples: &[Example], question: &str) -> Prompt {
    let ask = |assistant: &str, user: &str| {
        // Each speaker gets exactly one line, so that neither's words can pass for the other's.
        let line = |text| remove_hidden(&one_line(text)).into_owned();
        match assistant {
            "" => format!("User: {}{question}", line(user)),
            _ => format!("Agent: {}\nUser: {}{question}", line(assistant), line(user)),
        }
    };
    let example =
        |(assistant, user, answer): &Example| (ask(assistant, user), (*answer).to_owned());
    Prompt {
        system: system.to_owned(),
        examples: examples.iter().map(example).collect(),
        user: ask(user_message.assistant(), user_message.user()),
    }
}
