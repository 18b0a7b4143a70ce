//! The ToolE benchmark, whose requests seldom use the words of their tool's description.

use std::path::Path;

use agent_core::Budget;
use serde::Deserialize;

use super::Report;
use super::requests::{Method, Request, brings_suggestion, ndcg, places, read_lines, shown};

#[derive(Deserialize)]
struct Message {
    query: String,
}

pub(super) fn report(dir: &Path, method: Method<'_>, report: &mut Report) -> anyhow::Result<()> {
    let requests: Vec<Request> = read_lines(&dir.join("queries.jsonl"))?;
    let needless: Vec<Message> = read_lines(&dir.join("no-skill.jsonl"))?;
    // The listing then has no room for descriptions, so any that arrives was suggested.
    let library =
        method.library(&dir.join("skills"), |_, options| options.budget = Budget::tokens(800))?;
    let (least_ndcg, least_suggested) =
        if method.0.is_some() { (68.0, 50.0) } else { (53.0, 28.0) };
    let what = |what: &str| format!("ToolE, {}: {what}", method.label());

    report.score_of_at_least(least_ndcg, &what("nDCG@5"), ndcg(&places(&library, &requests)));
    let is_suggested = |request: &&Request| {
        shown(&library, &request.query).contains(&format!("\n- {}: ", request.skill))
    };
    let suggested = requests.iter().filter(is_suggested).count();
    report.at_least(least_suggested, &what("right skill suggested"), suggested, requests.len());
    let quiet = needless.iter().filter(|it| !brings_suggestion(&library, &it.query)).count();
    report.at_least(90.0, &what("quiet when no skill is needed"), quiet, needless.len());
    Ok(())
}
