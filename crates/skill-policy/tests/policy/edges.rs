//! Where one rule's reach ends: each case stands beside its nearest neighbour with the other outcome.

use super::*;

fn denies(denials: &str, path: &str, context: &PathContext<'_>) -> bool {
    let mut policy = Policy::default();
    policy.deny = list(denials);
    policy.forbids(&Action::read(path), &[], context).is_some()
}

#[test]
fn a_denial_starts_at_each_folder_that_could_be_meant_and_a_grant_at_one() {
    let in_src = places().with_cwd(Path::new("/p/src"));
    assert!(denies("Read(//p/src/a.rs)", "a.rs", &in_src));
    assert!(!denies("Read(//p/a.rs)", "a.rs", &in_src));
    for path in ["/p/x/y", "/p/src/x/y", "/x/y"] {
        assert!(denies("Read(/x/y)", path, &in_src), "{path}");
    }
    assert!(denies("Read(*.pem) Read(!./a.pem)", "/p/a.pem", &in_src));
    let is_granted = |grants: &str, path| {
        let grants = list(grants);
        Policy::default().judge(&Action::read(path), &InForce::new([&grants], []), &in_src)
            == Verdict::Granted
    };
    assert!(is_granted("Read(/x/y)", "/p/x/y"));
    assert!(!is_granted("Read(/x/y)", "/p/src/x/y"));
    assert!(!is_granted("Read(./x/y)", "/p/x/y"));
}

#[test]
fn a_pattern_matches_neither_its_own_base_nor_anything_when_malformed() {
    paths("Read(./*)", "", "Read", Granted, &["/p/README.md"]);
    paths("Read(./*)", "", "Read", NotCovered, &["/p"]);
    paths("Read(a[)", "", "Read", NotCovered, &["a[", "a"]);
    paths("", "Read(É.txt)", "Read", Denied, &["é.txt"]);
    paths("Read", "Read(!a[)", "Read", Granted, &["b"]);
}

#[test]
fn a_path_that_cannot_be_opened_is_not_granted() {
    let of_length = |bytes: usize| format!("/p/{}", "x".repeat(bytes - 3));
    paths("Read(**)", "", "Read", Granted, &[&of_length(4096)]);
    paths("Read(**)", "", "Read", NotCovered, &[&of_length(4097), &of_length(5000)]);

    /// `/p/N` is a link to `/p/N-1`.
    struct Chain;
    impl FileSystem for Chain {
        fn read_link(&self, path: &Path) -> Option<PathBuf> {
            let number: usize = path.file_name()?.to_str()?.parse().ok()?;
            Some(number.checked_sub(1)?.to_string().into())
        }
    }
    let (grants, context) = (list("Read(**)"), PathContext::at("/p").with_files(&Chain));
    for (path, is_granted) in [("40", true), ("41", false)] {
        let verdict =
            Policy::default().judge(&Action::read(path), &InForce::new([&grants], []), &context);
        assert_eq!(verdict == Verdict::Granted, is_granted, "{path}");
    }
}

#[test]
fn a_shells_wildcard_reaches_what_the_shell_would() {
    lines("Bash(cat *)", "Read(.env)", Granted, &["cat *env", "cat ?env"]);
    lines("Bash(cat *)", "Read(.env)", Denied, &["cat .en*"]);
    lines("Bash(cat *)", "Read(README.md)", NotCovered, &["cat [[:upper:]]EADME.md"]);
    lines("Bash(rm *)", "", Granted, &["rm -r ~/*pp"]);
    lines("Bash(rm *)", "", NotCovered, &["rm -r ~/.ap?"]);
}

#[test]
fn a_grants_wildcard_does_not_climb_out_of_its_folder() {
    let grant = "Bash(bash scripts/*)";
    lines(grant, "", Granted, &["bash scripts/a*", "bash scripts/.a", "bash 'scripts/.*'"]);
    lines(grant, "", NotCovered, &["bash scripts/.*/x", "bash scripts/.?/x"]);
    lines("Bash(cat /my dir/*)", "", Granted, &["cat '/my dir/a'"]);
    lines("Bash(cat /my dir/*)", "", NotCovered, &["cat '/my x'", "cat '/my '"]);
    lines("Bash(cat a/b *)", "", NotCovered, &["cat 'a/b c'"]);
    lines("Bash(cat a/b c)", "", Granted, &["cat 'a/b c'"]);
    lines("Bash(X=1 make *)", "", Granted, &["X=1 make all"]);
    lines("Bash(X=1 make *)", "", NotCovered, &["X=2 make all"]);
}

#[test]
fn an_expansion_may_break_only_a_denial_that_it_could_spell() {
    lines("Bash(git *)", "Bash(git push * --force)", NotCovered, &["git push origin $x"]);
    lines("Bash(git *)", "Bash(git push)", Granted, &["git push origin $x"]);
    lines("Bash(git *)", "Read(git *)", Granted, &["git push"]);
}

#[test]
fn a_denial_that_cannot_be_read_stands_for_its_tool() {
    let fetch = |denial, expected| {
        check("WebFetch", denial, "WebFetch", json!({"url": "https://a.org/"}), expected);
    };
    fetch("WebFetch(b.org)", Denied);
    fetch("WebFetch(https://b.org)", Denied);
    fetch("WebFetch(domain:b.org)", Granted);
    check("custom", "custom(x)", "custom", json!({}), Denied);
    check("custom", "custom(x)", "custom", json!({"path": "y"}), Granted);
    check("custom", "custom(x)", "custom", json!({"url": "https://a.org/"}), Granted);
    check("custom", "custom(mode:x)", "custom", json!({"mode": "y"}), Granted);
    check("Read", "Read(x)", "read_many_files", json!({"include": ["y*"]}), Granted);
}

#[test]
fn a_denial_reaches_only_the_tools_that_can_do_the_same() {
    check("custom", "WebFetch(domain:a.org)", "custom", json!({"url": "https://a.org/"}), Denied);
    check("custom", "Other(domain:a.org)", "custom", json!({"url": "https://a.org/"}), Granted);
    check("Agent", "WebFetch(domain:a.org)", "Agent", json!({"subagent_type": "x y"}), Granted);
    check("custom", "Bash", "custom", json!({"command": "x"}), Denied);
    check("custom", "Bash", "custom", json!({}), Granted);
    check("custom", "Agent", "custom", json!({"command": "x"}), Granted);
    check("Agent", "Agent(general-purpose)", "Agent", json!({}), Denied);
    let patch = "apply_patch <<'E'\n*** Begin Patch\n*** Add File: a\n+x\n*** End Patch\nE";
    lines("Bash Edit", "Write", Denied, &[patch]);
    lines("Bash Edit", "WebFetch", Granted, &[patch]);
    lines("Bash", "Write", Granted, &["echo apply_patch"]);
    lines("Edit", "", Granted, &[patch]);
    lines(
        "Edit",
        "",
        NotCovered,
        &["apply_patch", &format!("PATH=. {patch}"), &format!("{patch}\nrm x")],
    );
}

#[test]
fn a_rule_for_an_mcp_server_names_only_its_tools() {
    let call = |grant, tool, expected| check(grant, "", tool, json!({}), expected);
    call("mcp__git", "mcp__git__log", Granted);
    call("mcp__git", "mcp__github__log", NotCovered);
    call("mcp__git__log", "mcp__git__log__all", NotCovered);
    call("mcp__git__*", "mcp__git__log", Granted);
    call("mcp__g*", "mcp__git__log", NotCovered);
    call("a__b__*", "a__b__c", NotCovered);
}

#[test]
fn a_search_needs_a_grant_for_wherever_its_filter_leads() {
    let search = |glob, expected| {
        check(
            "Read(src/**)",
            "",
            "grep",
            json!({"pattern": "x", "path": "src", "glob": glob}),
            expected,
        );
    };
    search("*.rs", Granted);
    search("../*.md", NotCovered);
    search("/etc/*", NotCovered);
    check("Read(src/**)", "", "Read", json!({}), NotCovered);
}

#[test]
fn a_denial_holds_for_each_way_of_reading_a_path() {
    paths("", "Read(./~/x)", "Read", Denied, &["~/x"]);
    check("", "Read(./secrets/**)", "read_file", json!({"file_path": "/secrets/k"}), Denied);
    paths("", "Read(//outside/x)", "Read", Denied, &["src/link/../x"]);
    paths("", "Read(.env)", "Read", Denied, &["src/link/../../notes"]);
    lines("Bash(cat *) Bash(cd *)", "Read(.env)", Granted, &["cd $x; cat /etc/hosts ~/a"]);
    lines("Bash(cat *) Bash(cd *)", "Read(.env)", NotCovered, &["cd -; cat a", "cd s*; cat a"]);
    let moves = |times: usize| format!("{}cat a", "cd src; ".repeat(times));
    lines("Bash(cat *) Bash(cd *)", "Read(.env)", Granted, &[&moves(4)]);
    lines("Bash(cat *) Bash(cd *)", "Read(.env)", NotCovered, &[&moves(5)]);
}

#[test]
fn a_domain_is_matched_whole() {
    let fetch = |url, expected| {
        check("WebFetch(domain:*.a.org)", "", "WebFetch", json!({"url": url}), expected);
    };
    fetch("https://www.a.org:8080/", Granted);
    fetch("https://a.org/", NotCovered);
    fetch("https://www.b.org/", NotCovered);
    fetch("https://www.a.org:x@b.org/", NotCovered);
    check("custom", "custom(dry-run:no)", "custom", json!({"dry-run": "yes"}), Granted);
    check("custom", "custom(a b:no)", "custom", json!({}), Denied);
}

#[test]
fn a_list_of_words_is_judged_as_its_line_would_be() {
    let run = |grant, argv: Value, expected| {
        check(grant, "", "shell", json!({"command": argv}), expected);
    };
    run("Bash(git log)", json!(["git", "log"]), Granted);
    run("Bash(git log x)", json!(["git", "log x"]), NotCovered);
    run("Bash(true *)", json!(vec!["true"; 5000]), Granted);
    run("Bash(true *)", json!(vec!["true"; 5001]), NotCovered);
    run("Bash(true *)", json!(vec!["true"; 6000]), NotCovered);
}

#[test]
fn what_may_hide_a_command_gets_no_grant_while_any_is_denied() {
    let deep = format!("{}ls", "sudo ".repeat(200));
    let unknown_patch = "apply_patch \"*** Begin Patch\n*** Add File: a\n+$x\n*** End Patch\"";
    lines(
        "Bash Edit",
        "Bash(rm *)",
        NotCovered,
        &[
            &deep,
            unknown_patch,
            "sudo $x",
            "sudo alias ls=x",
            "let x",
            "declare -i x",
            "read PATH",
            "test -v 'a[1]'",
        ],
    );
    lines(
        "Bash Edit",
        "Bash(rm *)",
        Granted,
        &[
            "sudo ls",
            "read -r name",
            "export name=x",
            "test -v name",
            "test -n 'a[1]'",
            "test -f \"$x\"",
        ],
    );
    lines("Bash(git *)", "", NotCovered, &["git log; PATH=."]);
}

#[test]
fn braces_are_expanded_up_to_a_limit() {
    lines("Bash(cat *)", "Read(.env)", Denied, &["cat .{a,en*}", "cat .{a,e}{b,n}{c,v}"]);
    lines("Bash(cat *)", "Read(.env)", Granted, &["cat {a,b}{c,d}"]);
    lines("Bash(cat *)", "Bash(cat x *)", NotCovered, &[&format!("cat {}", "{a,b}".repeat(30))]);
}

#[test]
fn a_denial_sees_through_each_wrapper_and_its_options() {
    let wrappers = [
        "time -f x",
        "stdbuf -o L",
        "ionice -c 2",
        "flock -w 1 file",
        "chrt 1",
        "taskset 1",
        "chroot /x",
        "nsenter -t 1",
        "strace -o log",
        "env -u X",
        "exec -a name",
    ];
    for wrapper in wrappers {
        lines("Bash", "Bash(rm *)", Denied, &[&format!("{wrapper} rm x")]);
        lines("Bash", "Bash(rm *)", Granted, &[&format!("{wrapper} ls x")]);
    }
    lines("Bash", "Bash(rm *)", Denied, &["parallel -j 2 rm x"]);
    lines(
        "Bash(make *)",
        "",
        NotCovered,
        &["PATH=. timeout 1 make", "timeout $x make", "./timeout 1 make"],
    );
}

#[test]
fn a_shell_that_reads_its_code_from_a_stream_may_run_anything() {
    lines(
        "Bash",
        "Bash(rm *)",
        Denied,
        &[
            "sh <<< 'rm x'",
            "sudo sh <<< 'rm x'",
            "bash -s a <<< 'rm x'",
            "bash /dev/stdin <<< 'rm x'",
        ],
    );
    lines(
        "Bash",
        "Bash(rm *)",
        NotCovered,
        &["cat f | sh", "cat f | bash -s a", "source <(cat f)", "sh -c 'if ('", "eval $x"],
    );
    lines(
        "Bash",
        "Bash(rm *)",
        Granted,
        &["bash build.sh", "bash build.sh <<< 'rm x'", "source env.sh", "eval ls"],
    );
}

#[test]
fn a_denial_of_a_file_holds_however_a_command_names_it() {
    lines(
        "Bash",
        "Edit(README.md)",
        Denied,
        &["dd if=a of=README.md", "git rm README.md", "cp -t . x/README.md", "cp x/README.md/ ."],
    );
    lines(
        "Bash",
        "Edit(README.md)",
        Granted,
        &["dd if=README.md of=a", "git log README.md", "cp README.md x/a", "rm -- a"],
    );
    lines("Bash", "Read(.env)", Denied, &["dd if=.env", "cat -- .env", "cat .en[v]"]);
    lines("Bash", "Read(.env)", Granted, &["grep --exclude=.env x src"]);
    lines("Bash", "Edit(README.md)", NotCovered, &["cp -t $x a", "rsync -R x/a ."]);
    lines("Bash", "Read(~/a)", Granted, &["cat '~/a'"]);
}

#[test]
fn only_a_plain_cat_of_a_here_document_needs_no_grant() {
    for command in ["rm <<'E'", "cat .env <<'E'", "PATH=. cat <<'E'"] {
        lines("Bash(git *)", "", NotCovered, &[&format!("git commit -m \"$({command}\nx\nE\n)\"")]);
    }
    lines("Bash(git *)", "", NotCovered, &["git commit -m \"$(cat)\""]);
}

#[test]
fn a_word_that_could_become_an_option_gets_no_wide_grant() {
    lines(
        "Bash(find *)",
        "",
        NotCovered,
        &[
            "find . $x",
            "find . \"$x\"",
            "find . -$x",
            "find . a$x",
            "find . a$(ls)",
            "find . a`ls`",
        ],
    );
    lines("Bash(find *)", "", Granted, &["find \"./$x\" -name a"]);
    lines("Bash", "Bash(rm *)", NotCovered, &["read 'a[$(rm x)]'", "read 1a"]);
    lines("Bash(git *)", "", Granted, &["git log >&-", "git log $a_b"]);
}

#[test]
fn a_call_says_what_it_does_and_what_it_touches() {
    let mut tools = ToolMap::default();
    let mut own = ToolMap::default();
    own.insert("open", Access::Read, "file");
    tools.extend(own);
    let describe = |tool: &str, input: Value| {
        let call = ToolCall::new(tool, input);
        let action = tools.action(&call);
        let touched = action.touched(&places());
        let touched = touched.iter().map(|it| {
            format!(" {}{}", it.path.display(), if it.is_read_whole { " whole" } else { "" })
        });
        format!("{:?} {}{}", action.access(), action.runs_code(), touched.collect::<String>())
    };
    assert_eq!(describe("open", json!({"file": "a"})), "Some(Read) false /p/a whole");
    assert_eq!(describe("Read", json!({"file_path": "a", "offset": 9})), "Some(Read) false /p/a");
    assert_eq!(describe("Write", json!({"file_path": "a"})), "Some(Write) false /p/a");
    assert_eq!(
        describe("Read", json!({"file_path": "/src/a.rs"})),
        "Some(Read) false /src/a.rs whole"
    );
    assert_eq!(describe("Bash", json!({"command": "cat a"})), "Some(Shell) true");
    assert_eq!(describe("custom", json!({"command": "x"})), "None true");
    assert_eq!(describe("custom", json!({"command": null})), "None false");
    let patch = "*** Begin Patch\n*** Add File: a\n+x\n*** Delete File: b\n*** End Patch";
    assert_eq!(patched_paths(patch), ["a", "b"]);
    check("", "Read(secrets/**)", "glob", json!({"pattern": "secrets/*"}), Denied);
}
