//! Writes the Python and TypeScript types from the protocol's schema.

mod python;
mod typescript;

use std::collections::BTreeMap;

use anyhow::{Context, bail};
use serde_json::{Map, Value};

/// What a host gives, with the name of each in the packages.
const INPUTS: [(&str, &str); 5] = [
    ("LibraryOptions", "LibraryOptions"),
    ("Open", "SessionOptions"),
    ("Skill", "Skill"),
    ("ToolUse", "ToolUse"),
    ("CommandOutput", "CommandOutput"),
];
/// What a host gets.
const OUTPUTS: [&str; 3] = ["Answer", "Call", "ChatAnswer"];
/// The options of `open` that the packages take in their own way, or have no use for.
const NOT_OPTIONS: [&str; 5] = ["name", "concurrent", "approver", "runner", "state"];

/// Each file that is made from the schema, by its path from the workspace.
pub(crate) fn files() -> anyhow::Result<[(&'static str, String); 3]> {
    let mut schema = skill_protocol::schema();
    // Whether serde_json sorts keys by itself depends on which crates are built together.
    schema.sort_all_objects();
    let definitions = read(&schema)?;
    Ok([
        ("crates/skill-protocol/schema.json", format!("{schema:#}\n")),
        ("crates/skill-python/python/skillgate/types.py", python::module(&definitions)),
        ("crates/skill-node/src/types.ts", typescript::module(&definitions)),
    ])
}

#[derive(Clone, PartialEq)]
enum Type {
    Any,
    Null,
    Boolean,
    Integer,
    Number,
    Text,
    Literal(String),
    Named(String),
    List(Box<Type>),
    Map(Box<Type>),
    Union(Vec<Type>),
}

struct Definition {
    about: Option<String>,
    is_input: bool,
    shape: Shape,
}

enum Shape {
    Alias(Type),
    Object(Vec<Field>),
}

struct Field {
    key: String,
    about: Option<String>,
    kind: Type,
    may_be_absent: bool,
}

type Definitions = BTreeMap<String, Definition>;

/// The options are keyword arguments in Python, and are in camel case in TypeScript.
fn is_options(name: &str) -> bool {
    matches!(name, "LibraryOptions" | "SessionOptions")
}

fn read(schema: &Value) -> anyhow::Result<Definitions> {
    let mut all = schema["$defs"].as_object().context("the schema has no `$defs`")?.clone();
    if let Some(options) = all["Open"]["properties"].as_object_mut() {
        options.retain(|key, _| !NOT_OPTIONS.contains(&key.as_str()));
    }
    let mut reader = SchemaReader { all: &all, found: Definitions::new(), is_input: true };
    for (in_schema, name) in INPUTS {
        reader.define(name, &all[in_schema])?;
    }
    reader.is_input = false;
    for name in OUTPUTS {
        reader.define(name, &all[name])?;
    }
    Ok(reader.found)
}

struct SchemaReader<'a> {
    all: &'a Map<String, Value>,
    found: Definitions,
    is_input: bool,
}

impl<'a> SchemaReader<'a> {
    fn define(&mut self, name: &str, schema: &Value) -> anyhow::Result<Type> {
        if !self.found.contains_key(name) {
            let shape = match &self.variants(schema)?[..] {
                [only] if only.get("properties").is_some() => self.object(name, only)?,
                variants => Shape::Alias(self.union(name, variants)?),
            };
            let definition = Definition { about: about(schema), is_input: self.is_input, shape };
            self.found.insert(name.to_owned(), definition);
        }
        Ok(Type::Named(name.to_owned()))
    }

    /// The alternatives of a schema. serde's `flatten` shows as keys beside a `$ref` or a `oneOf`,
    /// and each alternative gets those too.
    fn variants(&self, schema: &Value) -> anyhow::Result<Vec<Value>> {
        let listed = schema["oneOf"].as_array().or(schema["anyOf"].as_array());
        let inner = match (listed, schema.get("properties")) {
            (Some(listed), _) => Vec::from_iter(listed),
            (None, Some(_)) if schema.get("$ref").is_some() => vec![self.target(schema)?.1],
            _ => return Ok(vec![schema.clone()]),
        };
        let mut variants = Vec::new();
        for alternative in inner {
            variants.extend(self.variants(alternative)?);
        }
        for variant in &mut variants {
            for (key, property) in schema["properties"].as_object().into_iter().flatten() {
                variant["properties"][key] = property.clone();
            }
            if let Some(outer) = schema["required"].as_array() {
                let own = variant["required"].as_array().into_iter().flatten();
                variant["required"] = outer.iter().chain(own).cloned().collect();
            }
        }
        Ok(variants)
    }

    fn target<'s>(&self, schema: &'s Value) -> anyhow::Result<(&'s str, &'a Value)> {
        let name = schema["$ref"].as_str().and_then(|path| path.strip_prefix("#/$defs/"));
        name.and_then(|name| Some((name, self.all.get(name)?))).context("a `$ref` leads nowhere")
    }

    fn union(&mut self, name: &str, variants: &[Value]) -> anyhow::Result<Type> {
        let mut members = Vec::new();
        for variant in variants {
            match self.simple(&format!("{name}{}", tag_of(variant)), variant)? {
                Type::Union(several) => members.extend(several),
                one => members.push(one),
            }
        }
        // Python joins the literals that stand together.
        members.sort_by_key(|member| !matches!(member, Type::Literal(_)));
        members.dedup();
        Ok(if members.len() == 1 { members.remove(0) } else { Type::Union(members) })
    }

    fn object(&mut self, name: &str, schema: &Value) -> anyhow::Result<Shape> {
        let mut fields = Vec::new();
        for (key, property) in schema["properties"].as_object().into_iter().flatten() {
            let is_required =
                schema["required"].as_array().is_some_and(|it| it.contains(&key.as_str().into()));
            // An output always has a key that the schema gives a default for.
            let is_written = !self.is_input && property.get("default").is_some();
            fields.push(Field {
                key: key.clone(),
                about: about(property),
                kind: self.any(&format!("{name}{}", pascal_case(key)), property)?,
                may_be_absent: !is_required && !is_written,
            });
        }
        fields.sort_by(|a, b| a.key.cmp(&b.key));
        Ok(Shape::Object(fields))
    }

    /// `name` is for an object that has none of its own.
    fn any(&mut self, name: &str, schema: &Value) -> anyhow::Result<Type> {
        let variants = self.variants(schema)?;
        self.union(name, &variants)
    }

    fn simple(&mut self, name: &str, schema: &Value) -> anyhow::Result<Type> {
        if schema.get("properties").is_some() {
            let shape = self.object(name, schema)?;
            let definition = Definition { about: about(schema), is_input: self.is_input, shape };
            self.found.insert(name.to_owned(), definition);
            return Ok(Type::Named(name.to_owned()));
        }
        if schema.get("$ref").is_some() {
            let (name, target) = self.target(schema)?;
            return self.define(name, target);
        }
        if let Some(text) = schema["const"].as_str() {
            return Ok(Type::Literal(text.to_owned()));
        }
        if let Some(choices) = schema["enum"].as_array() {
            let texts = choices.iter().filter_map(Value::as_str);
            return Ok(Type::Union(texts.map(|text| Type::Literal(text.to_owned())).collect()));
        }
        let kinds =
            schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), |it| it);
        let mut members = Vec::new();
        for kind in kinds {
            members.push(match kind.as_str() {
                None => Type::Any,
                Some("null") => Type::Null,
                Some("boolean") => Type::Boolean,
                Some("integer") => Type::Integer,
                Some("number") => Type::Number,
                Some("string") => Type::Text,
                Some("array") => Type::List(self.any(name, &schema["items"])?.into()),
                Some("object") => {
                    Type::Map(self.any(name, &schema["additionalProperties"])?.into())
                }
                Some(other) => bail!("the schema has the unknown type `{other}`"),
            });
        }
        Ok(Type::Union(members))
    }
}

/// What tells one variant from the others: its constants, the outermost first, or its only key.
fn tag_of(variant: &Value) -> String {
    let Some(properties) = variant["properties"].as_object() else { return String::new() };
    let required = variant["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let constants = required.filter_map(|key| properties.get(key)?["const"].as_str());
    match (String::from_iter(constants.map(pascal_case)), Vec::from_iter(properties.keys())) {
        (tag, keys) if tag.is_empty() && keys.len() == 1 => pascal_case(keys[0]),
        (tag, _) => tag,
    }
}

/// The first paragraph of the description, on one line and without Rust's links.
fn about(schema: &Value) -> Option<String> {
    let paragraph = schema["description"].as_str()?.split("\n\n").next()?.replace('\n', " ");
    let mut plain = String::new();
    let mut rest = paragraph.as_str();
    while let Some((before, after)) = rest.split_once("](") {
        plain.push_str(&before.replacen('[', "", 1));
        rest = after.split_once(')').map_or("", |(_, rest)| rest);
    }
    Some((plain + rest).replace("[`", "`").replace("`]", "`"))
}

fn pascal_case(key: &str) -> String {
    let capitalised = |word: &str| {
        let (first, rest) = word.split_at(word.ceil_char_boundary(1));
        first.to_uppercase() + rest
    };
    key.split(['_', '-']).map(capitalised).collect()
}
