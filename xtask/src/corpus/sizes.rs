//! Whether the right skill's description reaches the model in catalogs of every size, and at what cost.

use std::collections::BTreeSet;
use std::path::Path;

use agent_core::skill_types::text::escape_for_model;
use agent_core::{Budget, Library, MessageKind};
use skill_support::text::one_line;

use super::Report;
use super::requests::{Method, Request, shown};
use crate::shell::entries;

const SIZES: [usize; 7] = [30, 60, 100, 200, 300, 1000, usize::MAX];
const MESSAGES: usize = 20;

pub(super) fn report(
    skills: &Path,
    requests: &[Request],
    method: Method<'_>,
    report: &mut Report,
) -> anyhow::Result<()> {
    let name =
        |folder: &Path| folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut names: Vec<_> = entries(skills).iter().map(|folder| name(folder)).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut names);
    let asked_for: BTreeSet<_> = requests.iter().map(|request| request.skill.as_str()).collect();
    let (wanted, others): (Vec<_>, Vec<_>) =
        names.iter().partition(|it| asked_for.contains(&***it));
    for size in SIZES.map(|size| size.min(names.len())) {
        let (mut reached, mut asked, mut costs) = (0, 0, Vec::new());
        // Up to half of each catalog is skills that requests ask for, and each request is put once.
        for (turn, group) in wanted.chunks(size / 2).enumerate() {
            let filling = others.iter().cycle().skip(turn * size).take(size - group.len());
            let folder = tempfile::tempdir()?;
            for name in group.iter().chain(filling) {
                std::fs::create_dir_all(folder.path().join(name))?;
                let file = Path::new(name).join("SKILL.md");
                std::fs::copy(skills.join(&file), folder.path().join(&file))?;
            }
            let library = method.library(folder.path(), |_, _| {})?;
            let is_in_group =
                |request: &&Request| group.iter().any(|it| request.skill == it.as_str());
            let requests: Vec<_> = requests.iter().filter(is_in_group).collect();
            asked += requests.len();
            reached += requests.iter().filter(|request| reaches(&library, request)).count();
            costs.extend(conversation(&library, &requests));
        }
        let what =
            format!("{size} skills, {}: the right description arrives whole", method.label());
        report.at_least(96.0, &what, reached, asked);
        let mean =
            |part: usize| costs.iter().map(|it| it[part]).sum::<usize>() / costs.len().max(1);
        println!("  tokens in {MESSAGES} requests: {} listing, {} suggestions", mean(0), mean(1));
    }
    Ok(())
}

fn reaches(library: &Library, request: &Request) -> bool {
    let (catalog, seen) = (library.scan().catalog, shown(library, &request.query));
    let skill = catalog.skills().iter().find(|skill| skill.folder_name == request.skill);
    skill.is_some_and(|skill| {
        seen.contains(&format!(
            "\n- {}: {}",
            skill.name,
            escape_for_model(&one_line(&skill.description))
        ))
    })
}

/// The tokens of the listing and of the suggestions, when every message is a new request.
fn conversation(library: &Library, requests: &[&Request]) -> Option<[usize; 2]> {
    let step = Some(requests.len() / MESSAGES).filter(|step| *step > 0)?;
    let mut session = library.blocking_session();
    let mut tokens = [0, 0];
    for request in requests.iter().step_by(step).take(MESSAGES) {
        for message in session.prompt(&request.query).messages {
            match message.kind {
                MessageKind::Listing => tokens[0] += Budget::default().count(&message.content),
                MessageKind::Suggestion => tokens[1] += Budget::default().count(&message.content),
                _ => {}
            }
        }
    }
    Some(tokens)
}
