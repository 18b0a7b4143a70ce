//! One MCP server as a source of skills.

mod changes;
mod connection;
mod entry;
mod error;
#[cfg(feature = "http")]
mod http;
mod nudging;
mod pages;
mod process;
mod prompt;
mod servers;

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::fmt;
use std::sync::{Arc, Mutex};

use agent_core::{RemoteEntry, RemoteListing, RemoteSkill, SkillSource, SourceError};
use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{
    GetSkillRequestParams, Prompt, ReadResourceRequestParams, ReadResourceResponse,
    ResourceContents,
};
use serde_json::Value;
use skill_support::sync::lock;
use skill_support::text::truncate;

use self::changes::Listener;
use self::connection::Connection;
use self::entry::Entry;
use self::error::Error;
use self::pages::Listed;
pub use self::servers::Servers;
use crate::{McpServer, SAME_AS_SKILL};

/// Entries kept for reading files. An older one is asked for again, and must not have changed.
const MAX_KEPT: usize = 256;
/// URIs taken from a server's instructions.
const MAX_MENTIONED: usize = 32;
/// Faulty entries that get a diagnostic each. The rest are counted.
const MAX_REPORTED: usize = 20;

/// The skills and prompts of one MCP server, for [`Library::attach`](agent_core::Library::attach).
///
/// Nothing starts until the first call, and a server that has died or hung is started again by the
/// next one. Each connection has a thread of its own. Calls block, for at most the server's
/// [limits](crate::McpLimits). Dropping the source ends the server's process and all that it started.
pub struct McpSource {
    server: McpServer,
    state: Mutex<State>,
    listener: Listener,
    /// The server's prompts by URI, as last listed.
    prompts: Mutex<HashMap<String, Prompt>>,
    /// The entries that skills were loaded from, newest first.
    kept: Mutex<VecDeque<Arc<Entry>>>,
}

enum State {
    Idle,
    Connected(Arc<Connection>),
    Closed,
}

impl McpSource {
    /// A source for this server. Without a `cwd`, its program starts in this process's.
    pub fn new(server: McpServer) -> Self {
        Self {
            server,
            state: State::Idle.into(),
            listener: Listener::default(),
            prompts: Mutex::default(),
            kept: Mutex::default(),
        }
    }

    /// Calls `listener` when the server says that its skills or prompts have changed, at most once a
    /// second. It must not block. [`close`](Self::close) drops it, and with it any library it holds.
    #[must_use]
    pub fn on_change(self, listener: impl Fn() + Send + Sync + 'static) -> Self {
        *lock(&self.listener) = Some(Arc::new(listener));
        self
    }

    /// Ends the connection and the server's process now. Calls fail from here on, those under way too.
    pub fn close(&self) {
        let state = std::mem::replace(&mut *lock(&self.state), State::Closed);
        if let State::Connected(connection) = state {
            connection.close();
        }
        *lock(&self.listener) = None;
    }

    fn connection(&self) -> Result<Arc<Connection>, Error> {
        let mut state = lock(&self.state);
        match &*state {
            State::Closed => Err(Error::Closed),
            State::Connected(connection) if connection.is_alive() => Ok(Arc::clone(connection)),
            State::Connected(_) | State::Idle => {
                let connection =
                    Arc::new(Connection::open(&self.server, Arc::clone(&self.listener))?);
                *state = State::Connected(Arc::clone(&connection));
                Ok(connection)
            }
        }
    }

    fn list_skills(
        &self,
        connection: &Connection,
        instructions: &str,
        problems: &mut Vec<String>,
    ) -> BTreeMap<String, RemoteEntry> {
        let mut skills = BTreeMap::new();
        let mut add = |entry: Entry| drop(skills.insert(entry.uri().to_owned(), entry.listed()));
        let walk = pages::walk(connection, Listed::Skills, &self.server.limits, |item| {
            let uri =
                truncate(item.get("uri").and_then(Value::as_str).unwrap_or("?"), 200).to_owned();
            match serde_json::from_value(item).map_err(Error::from).and_then(Entry::new) {
                Ok(entry) => add(entry),
                Err(error) => problems.push(format!("{uri} is left out: {error}")),
            }
        });
        // Whatever ended the listing comes first, so that it is never among the merely counted.
        problems.splice(..0, walk.err().map(|error| format!("listing its skills: {error}")));
        for uri in &self.server.skills {
            match get_entry(connection, uri) {
                Ok(entry) => add(entry),
                Err(error) => problems.push(format!("{uri} is left out: {error}")),
            }
        }
        // Only the server's answer makes a URI a skill, so a refusal here is nobody's fault.
        let mentioned = mentioned_uris(instructions).take(MAX_MENTIONED);
        mentioned.filter_map(|uri| get_entry(connection, uri).ok()).for_each(add);
        skills
    }

    fn list_prompts(
        &self,
        connection: &Connection,
        skills: &BTreeMap<String, RemoteEntry>,
        problems: &mut Vec<String>,
    ) -> Vec<RemoteEntry> {
        let repeats_a_skill = |prompt: &Prompt| {
            let uri = prompt.meta.as_ref().and_then(|meta| meta.get(SAME_AS_SKILL)?.as_str());
            uri.is_some_and(|uri| skills.contains_key(uri))
        };
        let mut prompts = HashMap::new();
        let walk = pages::walk(connection, Listed::Prompts, &self.server.limits, |item| {
            match serde_json::from_value::<Prompt>(item) {
                Ok(prompt) if repeats_a_skill(&prompt) => {}
                Ok(prompt) => drop(prompts.insert(prompt::uri(&prompt), prompt)),
                Err(error) => {
                    problems.push(format!("a prompt is left out: {}", Error::from(error)));
                }
            }
        });
        problems.splice(..0, walk.err().map(|error| format!("listing its prompts: {error}")));
        let mut entries: Vec<_> = prompts.values().map(prompt::listed).collect();
        entries.sort_by(|a, b| a.uri.cmp(&b.uri));
        *lock(&self.prompts) = prompts;
        entries
    }

    /// Fetches and verifies a skill. Its entry is asked for anew, since the listed one may be as
    /// old as the session.
    fn fetch_skill(&self, uri: &str) -> Result<RemoteSkill, Error> {
        let connection = self.connection()?;
        let entry = Arc::new(get_entry(&connection, uri)?);
        let bytes = read_resource(&connection, uri)?;
        let text = entry.verify_skill_file(&bytes)?;
        let mut kept = lock(&self.kept);
        kept.retain(|other| other.uri() != uri || other.version() != entry.version());
        kept.push_front(Arc::clone(&entry));
        kept.truncate(MAX_KEPT);
        Ok(RemoteSkill { text, is_rendered: false, files: entry.files(), version: entry.version() })
    }

    fn read_file(&self, uri: &str, version: Option<&str>, file: &str) -> Result<String, Error> {
        if prompt::is_uri(uri) {
            return Err(Error::NotListed(file.to_owned()));
        }
        let connection = self.connection()?;
        let is_loaded = |entry: &Entry| entry.uri() == uri && entry.version().as_deref() == version;
        let kept = lock(&self.kept).iter().find(|entry| is_loaded(entry)).cloned();
        let entry = kept.map_or_else(|| get_entry(&connection, uri).map(Arc::new), Ok)?;
        if !is_loaded(&entry) {
            return Err(Error::Changed);
        }
        let file_uri = entry.locate(file)?;
        let bytes = read_resource(&connection, &file_uri)?;
        entry.verify(&file_uri, &bytes)?;
        let text = skill_parse::decode(&bytes);
        if text.contains('\0') { Err(Error::NotText(file_uri)) } else { Ok(text.into_owned()) }
    }
}

impl SkillSource for McpSource {
    fn list(&self) -> Result<RemoteListing, SourceError> {
        let connection = self.connection()?;
        let info = connection.call(|peer| async move { Ok(peer.peer_info()) })?;
        let info = info.ok_or(Error::Closed)?;
        let (mut skills, mut prompts, mut problems) = (BTreeMap::new(), Vec::new(), Vec::new());
        let has_skills = info.capabilities.supports_skills();
        if has_skills {
            let instructions = info.instructions.as_deref().unwrap_or_default();
            skills = self.list_skills(&connection, instructions, &mut problems);
        }
        match info.capabilities.prompts {
            Some(_) if connection.is_alive() => {
                prompts = self.list_prompts(&connection, &skills, &mut problems);
            }
            None if !has_skills => return Err(Error::NothingOffered.into()),
            _ => {}
        }
        if problems.len() > MAX_REPORTED {
            let unreported = problems.len() - MAX_REPORTED;
            problems.truncate(MAX_REPORTED);
            problems.push(format!("{unreported} more entries are left out"));
        }
        Ok(RemoteListing { entries: skills.into_values().chain(prompts).collect(), problems })
    }

    /// A skill need not have been listed: its URI is enough.
    fn fetch(&self, uri: &str, arguments: &str) -> Result<RemoteSkill, SourceError> {
        if prompt::is_uri(uri) {
            let prompt = lock(&self.prompts).get(uri).cloned().ok_or(Error::NoSuchPrompt)?;
            return Ok(prompt::fetch(&*self.connection()?, &prompt, arguments)?);
        }
        match self.fetch_skill(uri) {
            // The skill may have been edited between the two requests.
            Err(Error::Mismatch(_)) => Ok(self.fetch_skill(uri)?),
            outcome => Ok(outcome?),
        }
    }

    fn read(&self, uri: &str, version: Option<&str>, file: &str) -> Result<String, SourceError> {
        Ok(self.read_file(uri, version, file)?)
    }
}

impl fmt::Debug for McpSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("McpSource").field("server", &self.server).finish_non_exhaustive()
    }
}

fn get_entry(connection: &Connection, uri: &str) -> Result<Entry, Error> {
    let params = GetSkillRequestParams::new(uri);
    let answer = connection.call(|peer| async move { peer.get_skill(params).await })?;
    if answer.skill.uri != uri {
        return Err(Error::Malformed(format!("it was asked for {uri}, and sent another skill")));
    }
    Entry::new(answer.skill)
}

fn read_resource(connection: &Connection, wanted: &str) -> Result<Vec<u8>, Error> {
    let params = ReadResourceRequestParams::new(wanted);
    let answer = connection.call(|peer| async move { peer.read_resource_once(params).await })?;
    let ReadResourceResponse::Complete(answer) = answer else { return Err(Error::WantsInput) };
    let bytes = answer.contents.into_iter().find_map(|contents| match contents {
        ResourceContents::TextResourceContents { uri, text, .. } if uri == wanted => {
            Some(text.into_bytes())
        }
        ResourceContents::BlobResourceContents { uri, blob, .. } if uri == wanted => {
            BASE64_STANDARD.decode(blob.split_whitespace().collect::<String>()).ok()
        }
        _ => None,
    });
    bytes.ok_or_else(|| Error::Malformed(format!("it holds no text or Base64 for {wanted}")))
}

/// The distinct URIs of `SKILL.md` files in a text.
fn mentioned_uris(text: &str) -> impl Iterator<Item = &str> {
    let mut seen = HashSet::new();
    text.split(|c: char| c.is_whitespace() || "`\"'<>()[]".contains(c))
        .map(|word| word.trim_matches(|c: char| c.is_ascii_punctuation()))
        .filter(move |word| {
            word.contains("://") && word.ends_with("/SKILL.md") && seen.insert(*word)
        })
}
