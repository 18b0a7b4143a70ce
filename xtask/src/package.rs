//! The crates as a stranger gets them: packaged, installed, and each one alone.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, ensure};
use serde_json::Value;

use crate::shell::{cargo, output, run, target_dir, workspace, write};

const SYNCHRONOUS: [&str; 7] = [
    "skill-types",
    "skill-policy",
    "skill-parse",
    "skill-discovery",
    "discovery-tracker",
    "skill-expand",
    "skill-search",
];

struct Package {
    name: String,
    features: Vec<String>,
    /// Where its `.crate` file was unpacked.
    folder: PathBuf,
}

pub(crate) fn check() -> anyhow::Result<()> {
    let scratch = tempfile::tempdir()?;
    // Cargo keeps what it unpacked of an earlier package with the same version, by this path.
    let packaged = scratch.path().join("packaged");
    run(cargo(
        "package --workspace --exclude xtask --exclude agent-loop --exclude skill-python \
         --exclude skill-node --allow-dirty --target-dir",
    )
    .arg(&packaged))?;
    let packages = unpack(&packaged.join("package"), scratch.path())?;
    let patch = |package: &Package| {
        format!(
            "{} = {{ path = {} }}\n",
            package.name,
            Value::from(package.folder.to_string_lossy())
        )
    };
    write(
        scratch.path().join(".cargo/config.toml"),
        &format!("[patch.crates-io]\n{}", packages.iter().map(patch).collect::<String>()),
    )?;

    for package in &packages {
        for feature in &package.features {
            run(&mut cargo(&format!(
                "check --quiet --package {} --no-default-features --features {feature}",
                package.name
            )))?;
        }
        if SYNCHRONOUS.contains(&&*package.name) {
            depend_on(package, scratch.path())?;
        }
    }
    check_weight()?;
    let cli = packages
        .iter()
        .find(|package| package.name == "skill-cli")
        .context("skill-cli was not packaged")?;
    install(
        cargo("install --quiet --debug --path").arg(&cli.folder).current_dir(scratch.path()),
        &scratch.path().join("from-package"),
    )?;
    // Cargo takes what it built from an earlier commit's checkout for this one's.
    run(cargo("clean --quiet").args(packages.iter().flat_map(|it| ["--package", &it.name])))?;
    let url = format!("file://{}", workspace().display());
    install(
        cargo("install --quiet --debug --locked skill-cli --git").arg(url),
        &scratch.path().join("from-git"),
    )?;
    println!("{} crates package, build alone and install", packages.len());
    Ok(())
}

/// Each crate that `agent-core` brings is one more for its hosts to build and to audit.
fn check_weight() -> anyhow::Result<()> {
    const MAX_CRATES: usize = 100;
    let tree = output(&mut cargo("tree --package agent-core --edges normal,build --prefix none"))?;
    let crates: BTreeSet<_> = tree.lines().map(|line| line.trim_end_matches(" (*)")).collect();
    println!("agent-core brings {} crates, itself included", crates.len());
    ensure!(crates.len() <= MAX_CRATES, "that is more than {MAX_CRATES}");
    let blocking = "--package agent-core --no-default-features";
    run(&mut cargo(&format!("clippy --quiet {blocking} -- -D warnings")))?;
    let tree = output(&mut cargo(&format!("tree {blocking} --edges normal --prefix none")))?;
    ensure!(!tree.lines().any(|line| line.starts_with("tokio")), "a blocking host gets tokio");
    Ok(())
}

fn unpack(archives: &Path, into: &Path) -> anyhow::Result<Vec<Package>> {
    let metadata: Value =
        serde_json::from_str(&output(&mut cargo("metadata --no-deps --format-version 1"))?)?;
    let published = metadata["packages"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|package| package["publish"].is_null());
    let unpack = |package: &Value| {
        let (name, version) = package["name"]
            .as_str()
            .zip(package["version"].as_str())
            .context("a package without a name")?;
        run(Command::new("tar")
            .arg("xzf")
            .arg(archives.join(format!("{name}-{version}.crate")))
            .current_dir(into))?;
        let features = package["features"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(feature, _)| feature.clone());
        Ok(Package {
            name: name.to_owned(),
            features: features.collect(),
            folder: into.join(format!("{name}-{version}")),
        })
    };
    published.map(unpack).collect()
}

/// Builds a project whose only dependency is the package.
fn depend_on(package: &Package, scratch: &Path) -> anyhow::Result<()> {
    let Package { name, .. } = package;
    let project = scratch.join(format!("uses-{name}"));
    write(
        project.join("Cargo.toml"),
        &format!(
            "[package]\nname = \"user\"\nedition = \"2024\"\n[dependencies]\n{name} = \"*\"\n[profile.dev]\ndebug = false\n"
        ),
    )?;
    write(project.join("src/lib.rs"), &format!("pub use {};\n", name.replace('-', "_")))?;
    run(cargo("build --quiet").current_dir(&project))?;
    let tree = output(cargo("tree --quiet --prefix none").current_dir(&project))?;
    ensure!(
        tree.contains(name) && !tree.lines().any(|line| line.starts_with("tokio")),
        "{name} brings in tokio:\n{tree}"
    );
    Ok(())
}

/// Installs the command, and has it do its main job in a project elsewhere.
fn install(cargo_install: &mut Command, root: &Path) -> anyhow::Result<()> {
    run(cargo_install
        .args(["--config", "profile.dev.debug=false", "--root"])
        .arg(root)
        .arg("--target-dir")
        .arg(target_dir()))?;
    write(
        root.join("project/.agents/skills/proto/SKILL.md"),
        "---\ndescription: Style\npaths: '*.proto'\n---\nBody.",
    )?;
    write(
        root.join("script"),
        "{\"op\":\"start\"}\n{\"op\":\"tool\",\"name\":\"read_file\",\"input\":{\"path\":\"a.proto\"}}\n",
    )?;
    let mut session = Command::new(root.join("bin/skillgate"));
    session.args(["--trust", "session"]).current_dir(root.join("project")).env("HOME", root);
    let answers = output(session.stdin(std::fs::File::open(root.join("script"))?))?;
    let announced: Vec<bool> =
        answers.lines().map(|answer| answer.contains("- proto: Style")).collect();
    ensure!(announced == [false, true], "the installed command answered:\n{answers}");
    Ok(())
}
