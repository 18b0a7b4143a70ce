//! Makes `cargo test` compile and run the Rust examples of the manual.

macro_rules! pages {
    ($($module:ident $page:literal)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../", $page))]
        mod $module {}
    )*};
}

pages! {
    discovery "docs/discovery.md"
    embeddings "docs/embeddings.md"
    improving "docs/improving.md"
    integrating "docs/integrating.md"
    released "tests/released/0.1.md"
    rules "docs/rules.md"
    search "docs/search.md"
    sessions "docs/sessions.md"
}
