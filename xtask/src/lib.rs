//! Makes `cargo test` compile and run the Rust examples of the manual.

macro_rules! pages {
    ($($module:ident $page:literal)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../docs/", $page))]
        mod $module {}
    )*};
}

pages! {
    discovery "discovery.md"
    embeddings "embeddings.md"
    improving "improving.md"
    integrating "integrating.md"
    rules "rules.md"
    search "search.md"
    sessions "sessions.md"
}
