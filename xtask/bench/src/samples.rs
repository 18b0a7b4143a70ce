//! The skills to measure on: real ones from a folder, or generated ones of the same shape.

use std::path::Path;

use anyhow::{Context, ensure};
use fastrand::Rng;

/// Texts of `SKILL.md` files, each with its folder's name.
pub struct Samples(Vec<(String, String)>);

impl Samples {
    /// Reads `folder/*/SKILL.md`, or generates skills if there is no folder.
    pub fn new(folder: Option<&Path>) -> anyhow::Result<Self> {
        let Some(folder) = folder else { return Ok(Self::generated()) };
        let entries =
            folder.read_dir().with_context(|| format!("cannot list {}", folder.display()))?;
        let read = |entry: std::fs::DirEntry| {
            let text = std::fs::read_to_string(entry.path().join("SKILL.md")).ok()?;
            Some((entry.file_name().into_string().ok()?, text))
        };
        let mut samples: Vec<_> = entries.flatten().filter_map(read).collect();
        ensure!(!samples.is_empty(), "{} holds no folder with a SKILL.md", folder.display());
        samples.sort();
        // So that the first hundred are not all one author's.
        Rng::with_seed(1).shuffle(&mut samples);
        Ok(Self(samples))
    }

    fn generated() -> Self {
        let mut rng = Rng::with_seed(1);
        let skill = |n: usize| {
            let about = prose(&mut rng, 45);
            let description = match n % 8 {
                0 => format!(">\n  {about}"),
                1..=4 => format!("\"{about}\""),
                _ => about,
            };
            let tools =
                if n.is_multiple_of(2) { "allowed-tools: Read, Grep, Bash(git *)\n" } else { "" };
            let metadata = if n.is_multiple_of(4) {
                "metadata:\n  team: tools\n  version: \"1.0\"\n"
            } else {
                ""
            };
            let body: String = (0..12)
                .map(|_| format!("## {}\n\n{}.\n\n", prose(&mut rng, 3), prose(&mut rng, 100)))
                .collect();
            (
                format!("task{n}"),
                format!(
                    "---\nname: task{n}\ndescription: {description}\n{tools}{metadata}---\n{body}"
                ),
            )
        };
        Self((0..2000).map(skill).collect())
    }

    /// The `n`th skill. Past the last sample come copies, each under a name of its own.
    pub fn get(&self, n: usize) -> (String, String) {
        let (folder, text) = &self.0[n % self.0.len()];
        let name = format!("{folder}-{}", n / self.0.len());
        let line = text.find("\nname:").filter(|_| text.starts_with("---")).map(|at| at + 1);
        let renamed = line.and_then(|at| {
            Some(format!("{}name: {name}{}", &text[..at], &text[at + text[at..].find('\n')?..]))
        });
        (name, renamed.unwrap_or_else(|| text.clone()))
    }

    /// Bodies joined up to about `bytes`, without the snippets that would be run.
    pub fn long_body(&self, bytes: usize) -> String {
        let mut body = String::new();
        for (_, text) in self.0.iter().cycle() {
            if let Ok(parsed) = skill_parse::parse_skill_frontmatter(text.as_bytes()) {
                body.push_str(&parsed.body().replace("!`", "`").replace("```!", "```"));
            }
            if body.len() >= bytes {
                break;
            }
        }
        body.truncate(body.floor_char_boundary(bytes));
        body
    }
}

/// Made-up words, a few of them common and most rare, as in real text.
pub fn prose(rng: &mut Rng, words: usize) -> String {
    const SYLLABLES: [&str; 16] = [
        "ba", "ko", "mi", "ten", "ra", "su", "lo", "vi", "dan", "pe", "zu", "chi", "no", "fa",
        "gor", "li",
    ];
    let word = |_| {
        let rank = 16 + 30_000_f64.powf(rng.f64()) as usize;
        std::iter::successors(Some(rank), |rest| Some(rest / 16).filter(|rest| *rest > 0))
            .map(|rest| SYLLABLES[rest % 16])
            .collect::<String>()
    };
    (0..words).map(word).collect::<Vec<_>>().join(" ")
}
