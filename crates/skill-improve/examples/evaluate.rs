//! Reviews a set of transcripts with a real model, and counts how many come out right.
//!
//! `cargo run -p skill-improve --features genai --example evaluate -- CASES PROVIDER MODEL ADDRESS`

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;

use serde::Deserialize;
use skill_improve::{
    Client, ClientConfig, History, Model, ModelError, Prompt, Review, Target, read_transcript,
};
use skill_types::{Location, SkillInfo, SkillScope};

#[derive(Deserialize)]
struct Cases {
    skills: BTreeMap<String, String>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    name: String,
    skill: String,
    messages: serde_json::Value,
    /// What the improved skill must contain. Empty for a transcript without a lasting correction.
    #[serde(default)]
    must_have: Vec<String>,
    /// What contradicts the correction, and so must be gone.
    #[serde(default)]
    must_lack: Vec<String>,
}

/// Prints the answer to each question, which shows where a review went wrong.
struct Verbose(Client);

impl Model for Verbose {
    fn complete(&self, prompt: &Prompt) -> Result<String, ModelError> {
        let answer = self.0.complete(prompt);
        eprintln!("    {:?} -> {answer:?}", prompt.user);
        answer
    }
}

impl Case {
    /// Reviews the transcript, prints any proposal, and returns the skill's text after it.
    fn improve(
        &self,
        text: &str,
        model: &dyn Model,
        project: &Path,
    ) -> Result<Option<String>, Box<dyn Error>> {
        let file = project.join("SKILL.md");
        std::fs::write(&file, text)?;
        let skill =
            SkillInfo::new(self.skill.parse()?, "", SkillScope::Repo, Location::File(file.clone()));
        let review = Review::new(read_transcript(&self.messages.to_string())?);
        let Some(proposal) = review.run(model, &Target::open(&skill, project)?)? else {
            return Ok(None);
        };
        for update in &proposal.updates {
            println!("  {} => {}", update.reason, update.change);
        }
        for line in proposal.edit.diff().lines().skip(2).filter(|line| line.starts_with(['+', '-']))
        {
            println!("    {line}");
        }
        History::new(project.join("history")).apply(&proposal.edit)?;
        Ok(Some(std::fs::read_to_string(file)?))
    }

    fn is_held_by(&self, text: &str) -> bool {
        let has = |part: &String| text.to_lowercase().contains(&part.to_lowercase());
        self.must_have.iter().all(has) && !self.must_lack.iter().any(has)
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let Ok([file, provider, name, address]) =
        <[String; 4]>::try_from(Vec::from_iter(std::env::args().skip(1)))
    else {
        return Err("the arguments are CASES PROVIDER MODEL ADDRESS".into());
    };
    let Cases { skills, cases } = serde_json::from_slice(&std::fs::read(file)?)?;
    let mut config = ClientConfig::new(provider, name);
    config.address = Some(address);
    let model = Verbose(Client::new(config)?);

    let mut tally = BTreeMap::<&str, usize>::new();
    for case in &cases {
        println!("{}", case.name);
        let text = skills.get(&case.skill).ok_or("a case names an unknown skill")?;
        let improved = case.improve(text, &model, tempfile::tempdir()?.path());
        let outcome = match (case.must_have.is_empty(), improved) {
            (false, Ok(Some(text))) if case.is_held_by(&text) => "with a correction: held",
            (false, Ok(Some(_))) => "with a correction: proposed, but not held",
            (false, Ok(None)) => "with a correction: missed",
            (true, Ok(Some(_))) => "without one: proposed",
            (true, Ok(None)) => "without one: quiet",
            (_, Err(error)) => {
                println!("  {error}");
                "failed"
            }
        };
        println!("  {outcome}");
        *tally.entry(outcome).or_default() += 1;
    }
    println!("{tally:#?}");
    Ok(())
}
