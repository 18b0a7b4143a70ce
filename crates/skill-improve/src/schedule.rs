//! When a session is due a review. No clock, file or model is involved.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use skill_types::{SkillInfo, SkillName};

use crate::target::own_file;
use crate::user_message::{context_from, push_bounded};
use crate::{Review, Update, UserMessage};

const MESSAGES_PER_REVIEW: usize = 5;

/// Lets one review through for every five user messages while a project skill is in use, and
/// remembers what the user rejected. Save it with the rest of a session's state.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReviewSchedule {
    in_use: Option<SkillName>,
    said: Vec<UserMessage>,
    /// What the assistant has said since the user's last message.
    #[serde(skip_serializing_if = "String::is_empty")]
    assistant: String,
    rejected: BTreeMap<SkillName, Vec<Update>>,
}

impl ReviewSchedule {
    /// Notes that a skill was loaded. The latest project skill is the one in use, and what was said
    /// about another does not count for it.
    pub fn skill_loaded(&mut self, skill: &SkillInfo) {
        if own_file(skill).is_some() && self.in_use.as_ref() != Some(&skill.name) {
            self.in_use = Some(skill.name.clone());
            self.said.clear();
        }
    }

    /// Notes a message as the user typed it, without attachments or reminders.
    pub fn user_said(&mut self, text: &str) {
        let assistant = std::mem::take(&mut self.assistant);
        if self.in_use.is_some() {
            push_bounded(&mut self.said, UserMessage::new(text).after(&assistant));
        }
    }

    /// Notes the assistant's last words, as context for the user's next message.
    pub fn assistant_said(&mut self, text: &str) {
        if self.in_use.is_some() {
            self.assistant = context_from(text);
        }
    }

    /// The review that is due, if any. Until it is taken, further messages join it.
    pub fn take_review(&mut self) -> Option<(SkillName, Review)> {
        if self.said.len() < MESSAGES_PER_REVIEW {
            return None;
        }
        let skill = self.in_use.clone()?;
        let mut review = Review::new(self.said.drain(..));
        review.rejected = self.rejected.get(&skill).cloned().unwrap_or_default();
        Some((skill, review))
    }

    /// Keeps these updates out of later proposals for the skill.
    pub fn reject(&mut self, skill: SkillName, updates: Vec<Update>) {
        self.rejected.entry(skill).or_default().extend(updates);
    }

    /// Whether there is nothing in it to save.
    pub fn is_unused(&self) -> bool {
        *self == Self::default()
    }

    /// Starts a new conversation. Rejections stand.
    pub fn clear(&mut self) {
        self.in_use = None;
        self.assistant.clear();
        self.said.clear();
    }
}
