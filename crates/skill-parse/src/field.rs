//! The keys that Skillgate knows, however they are spelled. docs/architecture.md has the steps for
//! adding one.

/// What kind of value a field holds, which decides how damaged text is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// Sentences, in which `#` starts no comment.
    Prose,
    /// One short value, or a flag.
    Text,
    List,
    Map,
}

macro_rules! fields {
    ($($variant:ident $key:literal $shape:ident $($folded:literal)|+,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Field { $($variant,)* }

        impl Field {
            pub(crate) const COUNT: usize = [$($key),*].len();

            pub(crate) const ALL: [Self; Self::COUNT] = [$(Self::$variant),*];

            /// The usual spelling.
            pub(crate) fn key(self) -> &'static str {
                match self { $(Self::$variant => $key,)* }
            }

            pub(crate) fn shape(self) -> Shape {
                match self { $(Self::$variant => Shape::$shape,)* }
            }

            /// Every accepted spelling, in lower case and without `-` or `_`.
            fn spellings(self) -> &'static [&'static str] {
                match self { $(Self::$variant => &[$($folded),+],)* }
            }

            fn from_usual(key: &str) -> Option<Self> {
                match key { $($key => Some(Self::$variant),)* _ => None }
            }

            fn from_folded(folded: &[u8]) -> Option<Self> {
                $($(if folded == $folded.as_bytes() { return Some(Self::$variant) })+)*
                None
            }
        }
    };
}

// Each row has the variant, the usual key, the shape of its value, and its spellings in lower case
// without `-` or `_`. Some are translations, since machine translation of a skill often translates
// its keys too.
fields! {
    Name "name" Text "name" | "名称" | "名稱" | "名前",
    Description "description" Prose "description" | "描述" | "说明" | "說明" | "説明",
    WhenToUse "when_to_use" Prose "whentouse",
    AllowedTools "allowed-tools" List "allowedtools",
    DisallowedTools "disallowed-tools" List "disallowedtools",
    ArgumentHint "argument-hint" Text "argumenthint",
    Arguments "arguments" List "arguments",
    Version "version" Text "version" | "版本",
    Model "model" Text "model",
    Effort "effort" Text "effort",
    DisableModelInvocation "disable-model-invocation" Text "disablemodelinvocation" | "禁用模型调用",
    UserInvocable "user-invocable" Text "userinvocable" | "userinvokable" | "用户可调用" | "用户可调用性",
    Hooks "hooks" Map "hooks",
    Context "context" Text "context",
    Agent "agent" Text "agent",
    Background "background" Text "background",
    Shell "shell" Text "shell",
    Paths "paths" List "paths" | "globs",
    License "license" Text "license",
    Compatibility "compatibility" Text "compatibility",
    Metadata "metadata" Map "metadata",
}

impl Field {
    /// The fields whose loss would let a skill do more than its author allowed. A field that is listed
    /// here is honoured even when it is misspelled, indented wrongly or outside guessed fences.
    const RESTRICTING: &[Self] =
        &[Self::DisableModelInvocation, Self::UserInvocable, Self::DisallowedTools, Self::Paths];

    /// Matches a key in any letter case, whether kebab, snake or camel.
    pub(crate) fn from_key(key: &str) -> Option<Self> {
        if let Some(field) = Self::from_usual(key) {
            return Some(field);
        }
        let mut folded = [0; 32];
        let mut len = 0;
        for byte in key.bytes().filter(|byte| !matches!(byte, b'-' | b'_' | b' ')) {
            *folded.get_mut(len)? = byte.to_ascii_lowercase();
            len += 1;
        }
        // A typo in a restricting key must not lift the restriction. `path` is a word of its own.
        let is_typo = |field: &Self| {
            field.key().as_bytes()[0] == folded[0]
                && &folded[..len] != b"path"
                && field.is_near(key)
        };
        Self::from_folded(&folded[..len])
            .or_else(|| Self::RESTRICTING.iter().copied().find(is_typo))
    }

    /// [`from_key`](Self::from_key), where `path` or `glob` with a list or a wildcard means `paths`.
    pub(crate) fn from_key_and_value(key: &str, value: &str) -> Option<Self> {
        let is_singular =
            ["path", "glob"].iter().any(|singular| key.eq_ignore_ascii_case(singular));
        let is_patterns =
            || value.trim().is_empty() || value.contains('*') || value.trim().starts_with('[');
        Self::from_key(key).or_else(|| (is_singular && is_patterns()).then_some(Self::Paths))
    }

    /// Whether the key is this one in another letter case or style, or an alias, and so no typo.
    pub(crate) fn is_spelled(self, key: &str) -> bool {
        Self::from_folded(plain(key).as_bytes()) == Some(self)
    }

    /// Whether a key is within a typo or two of this one.
    pub(crate) fn is_near(self, key: &str) -> bool {
        // Few other words are one typo from `paths`, and many are from the other short keys.
        let typos = if self == Self::Paths { 1 } else { (self.key().len() / 8).min(2) };
        key.len().abs_diff(self.key().len()) <= typos + 2
            && strsim::osa_distance(&plain(key), &plain(self.key())) <= typos
    }

    /// A quick check of a line's first letter. If it is false, the line has no restricting key.
    pub(crate) fn may_restrict(line: &str) -> bool {
        line.trim_start().bytes().next().is_some_and(|first| {
            let starts_spelling = |field: &Self| {
                field.spellings().iter().any(|it| it.as_bytes()[0] == first.to_ascii_lowercase())
            };
            !first.is_ascii_alphabetic() || Self::RESTRICTING.iter().any(starts_spelling)
        })
    }

    /// Whether losing the field would let the skill do more than its author allowed.
    pub(crate) fn restricts(self) -> bool {
        Self::RESTRICTING.contains(&self)
    }
}

fn plain(key: &str) -> String {
    key.to_lowercase().replace(['-', '_', ' '], "")
}
