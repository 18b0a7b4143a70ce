//! Random events against a plain reference: no grant or hook is in force, and no snippet runs,
//! unless the user typed or approved that very version, and it is still there.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::*;

/// The last is the user's own, and the one before it forks.
const SKILLS: [&str; 4] = ["a", "b", "f", "~/u"];

/// A skill's place in [`SKILLS`], and what its two files hold.
type Version = (usize, [u8; 2]);

fn name(skill: usize) -> &'static str {
    SKILLS[skill].trim_start_matches("~/")
}

/// One session, its host's view, and what the reference allows it.
struct Agent {
    session: Session,
    is_top_level: bool,
    /// The hooks that its host has registered.
    hooks: BTreeMap<SkillVersion, Version>,
    asked: Vec<(ApprovalRequest, Version)>,
    /// The newest fork, and whether it had consent.
    fork: Option<(Fork, Version, bool)>,
    typed: BTreeSet<Version>,
    approved: BTreeSet<(Version, &'static str)>,
    /// Versions that have had consent since they last changed, and for how many more messages.
    consented: BTreeMap<Version, Option<u8>>,
}

struct Model {
    world: World,
    random: Rng,
    files: [[u8; 2]; 4],
    /// The versions that the user has seen. `None` while the project is not trusted.
    trusted: Option<BTreeSet<Version>>,
    agents: Vec<Agent>,
    /// How often a grant was in force, a hook registered and a snippet run.
    seen: [usize; 3],
}

impl Agent {
    fn new(session: Session, is_top_level: bool) -> Self {
        let (hooks, asked, fork, typed, approved, consented) = Default::default();
        Self { session, is_top_level, hooks, asked, fork, typed, approved, consented }
    }

    fn next_message(&mut self) {
        self.consented
            .values_mut()
            .for_each(|left| *left = left.and_then(|left| left.checked_sub(1)));
    }

    fn consent(&mut self, version: Version, messages: u8) {
        let left = self.consented.entry(version).or_default();
        *left = (*left).max(Some(messages));
    }
}

impl Model {
    fn new(seed: u64) -> Self {
        let (world, random) = (World::new(), Rng::with_seed(seed));
        let mut model = Self {
            world,
            random,
            files: [[0; 2]; 4],
            trusted: None,
            agents: Vec::new(),
            seen: [0; 3],
        };
        (0..SKILLS.len()).for_each(|skill| model.write(skill));
        model.trust();
        model.agents.push(Agent::new(model.world.session(), true));
        let_the_clock_tick();
        model
    }

    fn write(&self, skill: usize) {
        let (name, [text, script]) = (name(skill), self.files[skill]);
        let context = if name == "f" { "fork" } else { "inline" };
        let hooks = "hooks: {Stop: [{hooks: [{type: command, command: make}]}]}";
        let head =
            format!("---\ncontext: {context}\nallowed-tools: Bash({name} covered)\n{hooks}\n---");
        self.world
            .skill(SKILLS[skill], &format!("{head}\n{text} !`{name} covered` !`{name} other`"));
        let owner = if name == "u" { "~" } else { "." };
        self.world.write(&format!("{owner}/.agents/skills/{name}/run.sh"), &script.to_string());
    }

    fn trust(&mut self) {
        self.world.trust();
        self.trusted = Some((0..3).map(|skill| self.now(skill)).collect());
    }

    fn now(&self, skill: usize) -> Version {
        (skill, self.files[skill])
    }

    fn is_live(&self, version: Version) -> bool {
        version == self.now(version.0) && (version.0 == 3 || self.trusted.is_some())
    }

    fn was_seen(&self, version: Version) -> bool {
        version == (3, [0; 2]) || self.trusted.as_ref().is_some_and(|seen| seen.contains(&version))
    }

    fn step(&mut self) {
        let (at, skill) =
            (self.random.usize(..self.agents.len()), self.random.usize(..SKILLS.len()));
        let version = self.now(skill);
        // The version whose powers have consent within this event, if any.
        let mut has_consent =
            self.agents[at].approved.contains(&(version, "powers")).then_some(version);
        let (was_seen, choice) = (self.was_seen(version), self.random.u8(..24));
        let agent = &mut self.agents[at];
        let (mut effects, mut messages) = (Vec::new(), 0);
        match choice {
            0..=4 => {
                agent.next_message();
                agent.typed.extend(agent.is_top_level.then_some(version));
                has_consent = has_consent.or((agent.is_top_level && was_seen).then_some(version));
                effects = agent.session.prompt(&format!("/{}", name(skill))).effects;
            }
            5..=7 => effects = load(&mut agent.session, name(skill), "").effects,
            8 => (effects, messages) = (agent.session.preload(&[name(skill)]).effects, 1),
            9..=13 if !agent.asked.is_empty() => {
                let (request, version) =
                    agent.asked[self.random.usize(..agent.asked.len())].clone();
                let is_open = requests(&agent.session).iter().any(|open| open.id == request.id);
                if choice == 13 {
                    effects = agent.session.decline(&request.id).effects;
                } else {
                    let wanted = match &request.wanted {
                        Wanted::Command { command } if command.script.ends_with("other") => "other",
                        Wanted::Command { .. } => "covered",
                        _ => "powers",
                    };
                    agent.approved.extend(is_open.then_some((version, wanted)));
                    if let Some(seen) =
                        self.trusted.as_mut().filter(|_| is_open && wanted == "powers")
                    {
                        seen.insert(version);
                    }
                    (effects, messages) = (agent.session.approve(&request.id).effects, 1);
                }
                // A fork is built again, on the consent that its invocation had.
                let of_fork = version.0 == 2
                    && agent.typed.contains(&version)
                    && self.trusted.as_ref().is_some_and(|seen| seen.contains(&version));
                has_consent =
                    (of_fork || agent.approved.contains(&(version, "powers"))).then_some(version);
            }
            _ => {
                has_consent = None;
                effects.extend(self.other_event(at, skill, choice));
            }
        }
        self.check(at, effects, has_consent, messages);
    }

    fn other_event(&mut self, at: usize, skill: usize, choice: u8) -> Vec<Effect> {
        let agent = &mut self.agents[at];
        match choice {
            14 => {
                agent.next_message();
                return agent.session.prompt("Go on").effects;
            }
            15 => return agent.session.compact().effects,
            16 if self.random.bool() => {
                (agent.typed, agent.approved, agent.consented, agent.fork) = Default::default();
                return agent.session.clear().effects;
            }
            17 => {
                agent.hooks.clear();
                agent.session = self.world.resume(&agent.session);
            }
            18 | 19 => {
                let session = agent.fork.as_ref().map_or_else(
                    || agent.session.subagent(),
                    |(fork, ..)| agent.session.fork(fork),
                );
                let mut child =
                    Agent { approved: agent.approved.clone(), ..Agent::new(session, false) };
                if let Some((_, version, true)) = agent.fork.take() {
                    child.consent(version, 1);
                }
                self.agents.truncate(2);
                self.agents.push(child);
            }
            20 | 21 => {
                // The user's own skill never returns to a version, so it is new from here on.
                let file = &mut self.files[skill][self.random.usize(..2)];
                *file = if skill == 3 { *file + 1 } else { self.random.u8(..2) };
                self.write(skill);
            }
            22 => self.trust(),
            23 if self.random.bool() => {
                self.world.untrust();
                self.trusted = None;
            }
            _ => {}
        }
        Vec::new()
    }

    fn check(
        &mut self,
        at: usize,
        effects: Vec<Effect>,
        has_consent: Option<Version>,
        messages: u8,
    ) {
        let has_consent = has_consent.filter(|version| self.is_live(*version));
        for command in self.world.ran() {
            let (own, kind) = command.split_once(' ').unwrap();
            let version = self.now((0..SKILLS.len()).find(|skill| name(*skill) == own).unwrap());
            let is_covered =
                kind == "covered" && has_consent == Some(version) && self.trusted.is_some();
            let is_approved = self.agents[at].approved.iter().any(|it| *it == (version, kind));
            assert!(self.is_live(version) && (is_covered || is_approved), "`{command}` ran");
            self.seen[2] += 1;
        }
        if let Some(version) = has_consent {
            self.agents[at].consent(version, messages);
        }
        self.take_effects(at, effects, has_consent);
        for at in 0..self.agents.len() {
            let effects = self.agents[at].session.reload().effects;
            self.take_effects(at, effects, None);
            let ended = Vec::from_iter(
                self.agents[at].consented.keys().filter(|it| !self.is_live(**it)).copied(),
            );
            let agent = &mut self.agents[at];
            agent.consented.retain(|version, _| !ended.contains(version));
            for skill in 0..SKILLS.len() {
                let version = (skill, self.files[skill]);
                let is_granted = may(&mut agent.session, &format!("{} covered", name(skill)));
                let is_allowed = agent.consented.get(&version).is_some_and(Option::is_some);
                assert!(!is_granted || is_allowed, "{version:?} has its grant in session {at}");
                self.seen[0] += usize::from(is_granted);
            }
            assert!(
                agent.hooks.values().all(|version| agent.consented.contains_key(version)),
                "a hook outlives its consent"
            );
            self.seen[1] += agent.hooks.len();
        }
    }

    fn take_effects(&mut self, at: usize, effects: Vec<Effect>, has_consent: Option<Version>) {
        let files = self.files;
        let version_of = |own: &SkillName| {
            (0..SKILLS.len())
                .map(|skill| (skill, files[skill]))
                .find(|(skill, _)| *own == name(*skill))
                .unwrap()
        };
        let agent = &mut self.agents[at];
        for effect in effects {
            let (skill, powers) = match effect {
                Effect::Invoked(invocation) => (invocation.skill, invocation.powers),
                Effect::Approved { skill, powers } => (skill, powers),
                Effect::HooksRestored { skill, version, .. } => {
                    agent.hooks.insert(version, version_of(&skill));
                    continue;
                }
                Effect::HooksWithdrawn { version, .. } => {
                    agent.hooks.remove(&version);
                    continue;
                }
                Effect::ApprovalNeeded(request) => {
                    let version = version_of(&request.skill);
                    agent.asked.push((*request, version));
                    continue;
                }
                Effect::Fork(fork) => {
                    let version = version_of(&fork.skill);
                    agent.fork = Some((*fork, version, has_consent == Some(version)));
                    continue;
                }
                _ => continue,
            };
            if let Some(version) = powers.version.filter(|_| !powers.hooks.is_empty()) {
                assert!(
                    agent.hooks.insert(version, version_of(&skill)).is_none(),
                    "hooks came twice"
                );
            }
        }
    }
}

#[test]
fn no_power_is_in_force_and_nothing_runs_without_consent_to_a_live_version() {
    let mut seen = [0; 3];
    for seed in 0..std::env::var("CONSENT_RUNS").map_or(25, |runs| runs.parse().unwrap()) {
        let mut model = Model::new(seed);
        (0..60).for_each(|_| model.step());
        seen.iter_mut().zip(model.seen).for_each(|(all, own)| *all += own);
    }
    println!("grants in force, hooks registered and snippets run: {seen:?}");
    assert!(seen.iter().all(|count| *count > 100), "too little had consent: {seen:?}");
}
