//! `skillgate why`

use std::io::Write;
use std::process::ExitCode;

use agent_core::{Detail, ListingReport, Options, Scan};
use serde::Serialize;
use skill_types::{Clash, ClashOutcome, Code, Diagnostic, SkillInfo, SkillName, Visibility};

use crate::host::Host;
use crate::standing::{self, Standing, State};
use crate::terminal::{self, BOLD, brief};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The skill's name, or its folder's
    name: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    name: &'a str,
    skill: Option<Standing<'a>>,
    reasons: Vec<String>,
    diagnostics: Vec<Diagnostic>,
}

pub(crate) fn run(host: &Host, args: &Args) -> anyhow::Result<ExitCode> {
    let session = host.session(Options::default())?;
    let (scan, listing) = (session.library().scan(), session.listing_report());
    let name = args.name.trim_start_matches('/');
    let skill = session.skill(name).map(|skill| &**skill);
    let is_itself = |other: &SkillInfo| skill.is_some_and(|skill| skill.location == other.location);
    let is_about_it = |clash: &&Clash| {
        is_itself(&clash.skill)
            || clash.holder.as_deref().is_some_and(is_itself)
            || clash.wanted == name
    };
    let clashes: Vec<_> = scan.catalog.clashes().iter().filter(is_about_it).collect();
    let is_shadowed = clashes
        .iter()
        .any(|clash| clash.outcome == ClashOutcome::Shadowed && is_itself(&clash.skill));
    let standing = skill.map(|skill| {
        if is_shadowed { Standing::shadowed(skill) } else { Standing::of(skill, &listing) }
    });

    let mut diagnostics: Vec<_> = clashes.into_iter().map(Clash::diagnostic).collect();
    let reasons = match &standing {
        Some(standing) => {
            diagnostics.extend(standing.skill.diagnostics());
            explain(standing, &listing)
        }
        None => {
            diagnostics
                .extend(scan.diagnostics().filter(|finding| may_explain_absence(finding, name)));
            explain_absence(host, name, &scan)
        }
    };
    let report = Report { name, skill: standing, reasons, diagnostics };
    if args.json {
        terminal::print_json(&report)?;
    } else {
        print(&report)?;
    }
    Ok(terminal::status(skill.is_some()))
}

fn explain(standing: &Standing<'_>, listing: &ListingReport) -> Vec<String> {
    let SkillInfo { name, fields, visibility, .. } = standing.skill;
    let pin = format!(
        "To keep it whole, set `\"{name}\" = \"pinned\"` under [skills] in settings.toml, or raise the budget."
    );
    let in_settings = "See [skills] in settings.toml, and Claude Code's `skillOverrides`.";
    let is_by_policy =
        standing.skill.findings.iter().any(|finding| finding.code == Code::HiddenByPolicy);
    let main = match (standing.state, standing.listing) {
        (State::Shadowed, _) => {
            "It is shadowed by another skill of the same name. Rename one of them to list both."
                .into()
        }
        (State::Off, _) => format!("It is turned off. {in_settings}"),
        (State::ManualOnly, _) if fields.disable_model_invocation => {
            "It is hidden from the model by its `disable-model-invocation`.".into()
        }
        (State::ManualOnly, _) if is_by_policy => {
            "It is hidden from the model by its agents/openai.yaml.".into()
        }
        (State::ManualOnly, _) => {
            format!("It is hidden from the model by the settings. {in_settings}")
        }
        (State::Pending, _) if fields.paths.is_empty() => {
            "It is pending, and no file can open it, because its `paths` cannot be read.".into()
        }
        (State::Pending, _) => format!(
            "It is pending until the agent touches a file that matches its `paths`: {}",
            fields.paths.join(", ")
        ),
        (State::Omitted, _) => format!(
            "The budget has no room for its name. The model reaches it through search and suggestions. {pin}"
        ),
        (State::Listed, Some(Detail::NameOnly)) => {
            format!("It is listed by name only, to fit the budget. {pin}")
        }
        (State::Listed, Some(Detail::Shortened { kept, of, has_path })) => {
            format!(
                "It is listed with {kept} of the {of} bytes of its description{}, to fit the budget. {pin}",
                if has_path { "" } else { " and no path" }
            )
        }
        (State::Listed, _) if *visibility == Visibility::NameOnly => {
            format!("It is listed by name only, as the settings say. {in_settings}")
        }
        (State::Listed, _) => "It is listed in full.".into(),
    };
    let typed = match standing.skill.user_may_use() {
        true => Some(format!("You can type /{name}.")),
        false => (!fields.user_invocable)
            .then(|| "It has no slash command, because of its `user-invocable`.".into()),
    };
    [main].into_iter().chain(typed).chain([standing::cost(listing)]).collect()
}

fn may_explain_absence(finding: &Diagnostic, name: &str) -> bool {
    let Ok(name) = name.parse::<SkillName>() else { return false };
    let is_named = |part: &std::path::Path| {
        part.file_stem().is_some_and(|stem| {
            SkillName::from_title(&stem.to_string_lossy()).is_ok_and(|stem| stem == name.bare())
        })
    };
    let hides_many = matches!(
        finding.code,
        Code::InvalidPlugin | Code::InvalidSettings | Code::SourceFailed | Code::Withheld
    );
    hides_many || finding.path.as_ref().is_some_and(|path| path.ancestors().take(2).any(is_named))
}

fn explain_absence(host: &Host, name: &str, scan: &Scan) -> Vec<String> {
    let near = scan.catalog.near(name, |_| true);
    let mut reasons = vec![
        agent_core::Error::UnknownSkill { name: name.to_owned(), near }
            .to_string()
            .replacen("there", "There", 1),
    ];
    reasons.push(if scan.withheld.is_empty() {
        "A skill in a subfolder's own dot-folder appears only once a file there is touched.".into()
    } else {
        format!(
            "This project is not trusted, so its skills are withheld. Run `{}` to load them.",
            host.trust_command()
        )
    });
    reasons
}

fn print(report: &Report<'_>) -> std::io::Result<()> {
    let mut out = terminal::stdout();
    if let Some(Standing { skill, .. }) = &report.skill {
        writeln!(
            out,
            "{BOLD}{}{BOLD:#} ({}) {}",
            skill.name,
            skill.scope,
            brief(&skill.location.to_text(), 400)
        )?;
    }
    report.reasons.iter().try_for_each(|reason| writeln!(out, "{}", brief(reason, 600)))?;
    report
        .diagnostics
        .iter()
        .try_for_each(|finding| terminal::write_diagnostic(&mut out, finding))?;
    out.flush()
}
