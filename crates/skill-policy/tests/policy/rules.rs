//! Which calls a rule covers as a grant, and which it forbids as a denial.

use super::*;

#[test]
fn every_command_of_a_line_must_be_covered() {
    lines("Bash(cargo fmt)", "", Granted, &["cargo  'fmt'", "NODE_ENV=test cargo fmt"]);
    lines("Bash(cargo:*)", "", Granted, &["cargo", "cargo test \\\n  -q # quiet"]);
    lines("Bash(cargo*)", "", Granted, &["cargo-deny"]);
    lines("Bash(cargo*)", "", NotCovered, &["cargo=1 rm x", "cargo/x"]);
    lines("Bash(make * all)", "", Granted, &["make -j4 all"]);
    lines("Bash(* -h *)", "", NotCovered, &["tar -h"]);
    lines("Bash", "", Granted, &["[[ -f x ]] && X=1 y", "f() { x; }; a=(1 2); echo $((1 + 2))"]);
    lines("Bash(git log *)", "", NotCovered, &["git 'log x'", "git log\\ x"]);
    lines(
        "Bash(git *) Bash(head *)",
        "",
        Granted,
        &[
            "git log 2>/dev/null | head -5 && git show $(git rev-parse HEAD) 2>&1",
            "git log ${BRANCH:-main} @{u} `git describe`",
            "for b in a b; do git log $b; done",
            "git apply - <<'E'\n+x\nE",
            "if git diff --quiet; then git log; fi",
            "git apply <<'E'\n\\ $(rm y)\nEnd of it\nE",
        ],
    );
    lines(
        "Bash(git *) * mcp__*",
        "",
        NotCovered,
        &[
            "git status; rm y",
            "git $(rm y)",
            "git \"`rm y`\"",
            "git log > y",
            "git log &>y",
            "git log >&y",
            "git <(rm y)",
            "git &&",
            "git-x",
            "command - git log",
            "PATH=. git",
            "git ${x:-$(rm y)}",
            "git() { rm y; }; git",
            "git <<E\n  $(rm y)\nE",
            "git <<E\n`rm y`\nE",
            "git <<E\nE\nrm y\nE",
            "git \"$\\\n(rm y)\"",
            "git\r\nrm y",
            "'git x'",
            "$git x",
            "git\nrm y",
            "for PATH in .; do git; done",
            &format!("git {}", "x".repeat(10_000)),
            &format!("git {}", "$(git ".repeat(1000) + &")".repeat(1000)),
        ],
    );
}

#[test]
fn a_commit_message_is_only_text() {
    for text in ["Fix 1) the parser", "It's (not) `rm x`; $(rm y)", "EOF handling\n\n\\ done"] {
        let line = format!("git commit -m \"$(cat <<'EOF'\n{text}\nEOF\n)\"");
        lines("Bash(git commit *) Bash(cat *)", "Bash(rm *)", Granted, &[&line]);
        lines("Bash(git commit *)", "", Granted, &[&line]);
    }
    lines(
        "Bash(git commit *)",
        "",
        NotCovered,
        &["git commit -m \"$(cat key)\"", "git commit -m \"$(cat <<E\n$(rm y)\nE\n)\""],
    );
}

#[test]
fn a_grant_looks_past_timing_wrappers_and_no_others() {
    lines(
        "Bash(git *)",
        "",
        Granted,
        &[
            "timeout -s KILL 5 git log",
            "nice -n 5 nohup git gc",
            "time git gc",
            "xargs git add",
            "command git log",
        ],
    );
    lines("Bash(git *)", "", NotCovered, &["sudo git log", "xargs -n1 git add", "env git log"]);
    lines("Bash(git status)", "", NotCovered, &["xargs git status"]);
    lines(
        "Bash(timeout *) Bash(xargs *)",
        "",
        NotCovered,
        &["timeout 5 rm x", "xargs rm", "timeout --foreground 5 rm x"],
    );
    lines("Bash(command -v *)", "", Granted, &["command -v rm"]);
    for wrapper in ["watch", "setsid", "flock", "ionice"] {
        lines(&format!("Bash({wrapper} *)"), "", NotCovered, &[&format!("{wrapper} x y")]);
        lines(&format!("Bash({wrapper} x y)"), "", Granted, &[&format!("{wrapper} x y")]);
    }
    lines("Bash(find *)", "", Granted, &["find . -name '*.rs' -type f", "find src/* -newer x"]);
    lines(
        "Bash(find *) Bash(echo *)",
        "",
        NotCovered,
        &[
            "find . -delete",
            "find . -exec rm {} +",
            "find . -fprint x",
            "timeout 5 find . -de'lete'",
            "find . $(echo -delete)",
            "find . -{print,delete}",
        ],
    );
    lines(
        "Bash(git *)",
        "",
        NotCovered,
        &["git -c core.pager=x log", "git -C . --exec-path=. log"],
    );
    lines(
        "Bash(git -c color.ui=never *) Bash(git log *)",
        "",
        Granted,
        &["git -c color.ui=never log", "git log -c"],
    );
    lines(
        "Bash(printf *) Bash(test *) Bash(export *)",
        "",
        NotCovered,
        &["printf -v 'a[$(rm y)]' x", "test -v 'a[$(rm y)]'", "export PATH=."],
    );
}

#[test]
fn a_wildcard_in_a_path_does_not_leave_its_folder() {
    let grants =
        "Bash(/s/scripts/*) Bash(python /s/scripts/*) Bash(/my skills/run *) Bash(~/bin/x)";
    lines(
        grants,
        "",
        Granted,
        &["/s/scripts/run ../x", "python \"/s/scripts/a.py\"", "'/my skills/run' x", "~/bin/x"],
    );
    lines(
        grants,
        "",
        NotCovered,
        &[
            "/s/scripts/../../../usr/bin/touch x",
            "python /s/scripts/../../x.py",
            "python /s/scripts/$X",
            "python /s/scripts/{..,.}/x.py",
            "python /s/scripts/.?/x.py",
            "'~/bin/x'",
        ],
    );
}

#[test]
fn a_redirection_needs_a_rule_for_its_file() {
    lines("Bash", "", NotCovered, &["echo > y", "cat < y"]);
    let grants = "Bash(git *) Bash(tee *) Bash(cd *) Edit(docs/**)";
    lines(grants, "", Granted, &["git log > docs/log", "git log | tee docs/log"]);
    lines(
        grants,
        "",
        NotCovered,
        &["git log > log", "git log | tee log", "cd .. && git log > docs/log", "git log > docs/$X"],
    );
    lines("Bash Edit", "", NotCovered, &["echo > /dev/tcp/example.test/80"]);
}

#[test]
fn an_array_is_a_program_and_its_arguments() {
    let argv = |grants, denials, argv: &[&str], expected| {
        check(grants, denials, "shell", json!({"command": argv}), expected);
    };
    argv("Bash(git tag *)", "", &["git", "tag", "-m", "Fix (parser)"], Granted);
    argv("Bash(git tag *)", "", &["bash", "-lc", "git tag v1"], Granted);
    argv("Bash(git tag *)", "", &["bash", "-lc", "git tag v1; rm x"], NotCovered);
    argv("Bash(git tag *)", "", &["./bash", "-lc", "git tag v1"], NotCovered);
    argv("Bash(git tag *)", "", &["git tag", "v1"], NotCovered);
    argv("", "Bash(rm *)", &["git", "commit", "-m", "a; rm b"], NotCovered);
    argv("Bash", "Bash(rm *)", &["/bin/sh", "-ec", "rm x"], Denied);
}

#[test]
fn the_other_fields_of_a_call_cannot_change_what_a_granted_command_means() {
    let run = |input, expected| {
        check("Bash(./check.sh) Bash(git *)", "Read(/secrets/**)", "exec_command", input, expected);
    };
    run(json!({"cmd": "git log", "workdir": "src"}), Granted);
    run(json!({"cmd": "./check.sh", "workdir": "/p"}), Granted);
    run(json!({"cmd": "./check.sh", "workdir": "src"}), NotCovered);
    run(json!({"cmd": "git log", "workdir": "src/link"}), NotCovered);
    run(json!({"cmd": "git log", "shell": "./evil"}), NotCovered);
    run(json!({"cmd": "git log", "env": {"PATH": "."}}), NotCovered);
    run(json!({"cmd": "rm x", "command": "git log"}), NotCovered);
    run(json!({"cmd": "cat k", "workdir": "secrets"}), Denied);
}

#[test]
fn a_denial_finds_its_command_wherever_it_runs_and_nowhere_else() {
    lines(
        "Bash",
        "Bash(rm *)",
        Denied,
        &[
            "ls; rm y",
            "X=1 timeout 5 /bin/rm y",
            "echo $(rm y)",
            "echo ${x:-$(rm y)}",
            "if a; then r'm' y; fi",
            "f() { rm y; }",
            "sudo -u me rm x",
            "sudo --user me env -i A=1 \\rm x",
            "timeout -s KILL 5 rm x",
            "bash -c \"rm x\"",
            "sh -ec 'cd a && sudo rm x'",
            "bash <<E\nrm x\nE",
            "eval rm x",
            "env =a 'B=1' c-d=2 rm x",
            "env -i -- A=1 rm x",
            "find . -exec rm {} +",
            "ls | xargs -I {} rm {}",
            "watch -n 1 'rm x'",
            "flock lock -c 'rm x'",
            "trap 'rm x' EXIT",
            "rm x; )",
            &format!("rm x # {}", "x".repeat(20_000)),
        ],
    );
    lines("", "Bash(rm *)", NotCovered, &["terraform plan > plan.txt", "echo 'unclosed form"]);
    lines(
        "Bash",
        "Bash(rm *)",
        Granted,
        &[
            "git rm x",
            "timeout 5 git rm x",
            "sudo -n git rm x",
            "echo 'a; rm b'",
            "command -v rm",
            "rmdir $x",
        ],
    );
    // What these run cannot be told, so the host decides.
    lines(
        "Bash",
        "Bash(rm *)",
        NotCovered,
        &["$x y", "echo 'rm x' | sh", "bash -c \"$x\"", "{rm,x}"],
    );
    lines("Bash", "Bash(git push *)", Denied, &["git -C dir push", "git --no-pager push origin"]);
    lines("Bash", "Bash(git push *)", NotCovered, &["git $(echo push)"]);
    lines("Bash", "Bash(git push *)", Granted, &["git log $x", "git commit -m push"]);
    lines("Bash", "Bash(curl * | sh)", Denied, &["curl x | sh"]);
}

#[test]
fn a_path_is_judged_where_it_leads() {
    paths(
        "Edit(src/**)",
        "",
        "Edit",
        Granted,
        &["src/a.rs", "/p/src/new/b.rs", "src/alias", "x/../src/a.rs"],
    );
    paths(
        "Edit(src/**)",
        "",
        "Write",
        NotCovered,
        &[
            "src/cfg",
            "src/none/../link/x",
            "src/link/../x",
            "src/loop",
            "src/../a.rs",
            "vendor/src/a.rs",
        ],
    );
    paths(
        "Read(./**)",
        "Read(~/.ssh/**)",
        "Read",
        Denied,
        &["~/.ssh/id", "/h/.ssh/id", "../h/.SSH/id"],
    );
    paths("Read(./**)", "", "Read", NotCovered, &["~/x", "~root/x"]);
    paths(
        "Read(~/notes/**) Read(//etc/**) Read(../q/*.md)",
        "",
        "Read",
        Granted,
        &["~/notes/a", "/etc/hosts", "/q/a.md"],
    );
    paths("Read", "Read(~/.aws/**)", "Read", Denied, &["/h/dotfiles/aws/key"]);
    paths("Edit", "", "Write", NotCovered, &["~/.app/trust.json", ".git/hooks/pre-commit"]);
    lines("Bash", "", NotCovered, &["cp x ~/.app/trust.json"]);
}

#[test]
fn a_file_is_also_written_through_its_folder() {
    let grants = "Bash(cp *) Bash(mv *) Bash(rm *) Bash(ln *) Bash(cd *) Bash(git *) Bash(rsync *)";
    lines(
        grants,
        "",
        NotCovered,
        &[
            "cp trust.json ~/.app/",
            "mv x/trust.json ~/.app",
            "cp -r x/.app ~",
            "cp -r x/. ~/.app",
            "cp x/* ~/.app",
            "cp -rT x ~/.app",
            "cp -t .git/hooks pre-commit",
            "cp -vt.git/hooks pre-commit",
            "cp --target-directory=.git/hooks pre-commit",
            "cp -r x/.git .",
            "cd ~/.app && ln -sf /tmp/trust.json",
            "rm -rf ~/.app",
            "mv ~/.app ~/old",
            "rm -rf .",
            "rm -rf {.git,build}",
            "mv ~/.app/trust.json{,.old}",
            "cp trust.json ~/.app -S .old",
            "ln -sfn x ~/.app",
            "rsync -a x/ ~/.app",
            "git mv ~/.app/trust.json x",
            "cp x ~/dotfiles/aws/key",
            "rm -r ~/dotfiles",
            "cp x ${a:-~/.app/trust.json}",
            "for file in ~/.app/trust.json; do cp x $file; done",
            "cd $x && rm trust.json",
            "git ls-files | xargs rm",
        ],
    );
    lines(
        grants,
        "",
        Granted,
        &["cp a.txt ~/.app/", "cp ~/.app/trust.json .", "mv a b ~", "rm -r src"],
    );

    let ordinary =
        ["cp src/*.rs .", "mv docs/* .", "cd secrets && rm -rf *", "cp a{,.old}", "cp $a src"];
    lines(grants, "", Granted, &ordinary);
    lines("Bash", "", Granted, &["rm $file"]);

    let denial = "Edit(src/a.rs)";
    lines(grants, denial, Denied, &["rm src/{a,b}.rs", "git rm src/a.rs", "cp a.rs src -S .old"]);
    lines(grants, denial, NotCovered, &["cp x/*.rs src"]);
    lines(grants, denial, Granted, &["cp x/*.md src", "rm -r build/{a,b}"]);
    lines(grants, denial, Denied, &["cp a.rs src/", "cp -t src a.rs", "mv x/a.rs b.rs src"]);
    lines(grants, denial, NotCovered, &["rm -r src", "mv src old", "cp -r x/src ."]);
    lines(grants, denial, Granted, &["cp b.rs src/", "cp src/a.rs b.rs", "cp -r src x", "rm -r x"]);
    let copy = json!({"command": "Copy-Item -Path b.rs -Destination src/a.rs"});
    check("PowerShell", denial, "PowerShell", copy, Denied);
    lines(grants, "Edit(a.rs)", Granted, &["cp a.rs README.md"]);
    lines(grants, "Read(secrets/k)", NotCovered, &["cp -r secrets x"]);
}

#[test]
fn a_wildcard_in_a_skills_folder_covers_only_files_of_its_version() {
    let grant = "Bash(/h/.app/ship/scripts/*) Bash(sh /h/.app/ship/.hidden/*)";
    lines(grant, "", Granted, &["/h/.app/ship/scripts/a/b.sh .env", "sh /h/.app/ship/.hidden/a"]);
    lines(grant, "", NotCovered, &["/h/.app/ship/scripts/.a.sh", "/h/.app/ship/scripts/venv/a"]);
}

#[test]
fn a_search_with_too_many_paths_and_filters_is_not_covered() {
    let search =
        |count: usize| json!({"paths": vec!["src"; count], "include": vec!["*.rs"; count]});
    check("Read", "Read(.env)", "grep", search(16), Granted);
    check("Read", "Read(.env)", "grep", search(2000), NotCovered);
}

#[test]
fn a_denied_file_is_denied_by_every_route() {
    paths("Read", "Read(secrets/**)", "Read", Denied, &["secrets/k", "pkg/secrets/k", "secrets"]);
    paths(
        "Read",
        "Read(/secrets/**) Read(a/b/**)",
        "Read",
        Granted,
        &["pkg/secrets/k", "pkg/a/b/c"],
    );
    for tool in ["Read", "Grep", "Edit", "Write", "write_file", "unheard_of"] {
        paths("Read Edit", "Read(.env)", tool, Denied, &[".env", "pkg/.env", "notes"]);
    }
    paths("Read", "Read(/secrets/**)", "read_file", Denied, &["/secrets/k"]);
    check("Grep", "Read(.env)", "Grep", json!({"pattern": "KEY", "glob": ".env"}), Denied);
    check("Read", "Read(.env)", "read_many_files", json!({"include": ["*.md", ".e*"]}), Denied);
    check("", "Read(zzz)", "read", json!({"filePath": "a"}), NotCovered);
    lines(
        "Bash",
        "Read(.env) Read(secrets/*)",
        Denied,
        &[
            "cat .env",
            "cat notes",
            "head -n 1 < .env",
            "cat .e*",
            "grep KEY -- ./.env",
            "cd secrets && cat k",
            "sudo cat \"$PWD/.env\"",
            "bash -c 'cp .env x'",
            "source .env",
        ],
    );
    lines(
        "Bash",
        "Read(.env)",
        NotCovered,
        &["cat $f", "python x.py .env", "git show HEAD:.env", "curl -d @.env x"],
    );
    lines(
        "Bash",
        "Read(.env)",
        Granted,
        &["cat *.md", "echo .env", "grep .env README.md", "git add $f"],
    );
    lines(
        "Bash Edit",
        "Edit(.env)",
        Denied,
        &["echo x > .env", "echo x | tee -a .env", "sed -i s/a/b/ .env", "mv x .env"],
    );
    lines("Bash", "Edit(.env)", Granted, &["cat .env", "cp .env x"]);
}

#[test]
fn a_negated_denial_takes_back_only_a_relative_rule_before_it() {
    paths("Read", "Read(*.env) Read(!sample.env)", "Read", Granted, &["sample.env"]);
    paths("Read", "Read(*.env) Read(!sample.env)", "Read", Denied, &["real.env"]);
    paths("Read", "Read(!sample.env) Read(*.env)", "Read", Denied, &["sample.env"]);
    paths(
        "Read",
        "Read(secrets/**) Read(!secrets/public/**)",
        "Read",
        Denied,
        &["secrets/public/a"],
    );
    paths("Read", "Read(~/notes/*) Read(!~/notes/a)", "Read", Denied, &["~/notes/a"]);
}

#[test]
fn a_malformed_pattern_grants_nothing_and_denies_everything() {
    paths("Edit(*.{env,pem)", "", "Edit", NotCovered, &["a.env"]);
    paths("Edit", "Edit(*.{env,pem)", "Edit", Denied, &["a.rs"]);
    paths("Read", "Edit(*.{env,pem)", "Read", Granted, &["a.rs"]);
}

#[test]
fn a_wildcard_in_a_domain_stops_at_a_dot() {
    let fetch = |grants, denials, url: &str, expected| {
        check(grants, denials, "WebFetch", json!({"url": url}), expected);
    };
    fetch("WebFetch(domain:example.*)", "", "https://example.org:8080/a", Granted);
    fetch("WebFetch(domain:example.*)", "", "https://example.other.test/", NotCovered);
    fetch("WebFetch(domain:*.example.org)", "", "https://a.b.EXAMPLE.org./", Granted);
    fetch("WebFetch(domain:*.example.org)", "", "https://example.org/", NotCovered);
    fetch("WebFetch(domain:example.org)", "", "https://example.org@other.test/", NotCovered);
    fetch("WebFetch", "WebFetch(domain:*)", "https://example.org/", Denied);
    fetch("WebFetch", "WebFetch(domain:Example.com.)", "https://example.com/", Denied);
    fetch("WebFetch", "WebFetch(domain:example.com)", "https://x@example.com/", Denied);
    fetch("WebFetch", "WebFetch(domain:example.com)", "https://example.org/", Granted);
}

#[test]
fn a_denial_can_name_a_parameter_a_subagent_or_a_skill() {
    check("", "Task", "Agent", json!({}), Denied);
    check("", "Agent(Explore)", "Task", json!({"subagent_type": "Explore"}), Denied);
    check("Agent", "Agent(Explore)", "Agent", json!({"subagent_type": "Plan"}), Granted);
    check("Agent", "Agent(model : op*)", "Agent", json!({"model": "opus"}), Denied);
    check("Agent", "Agent(model:*)", "Agent", json!({}), Granted);
    check("Agent(model:opus)", "", "Agent", json!({"model": "opus"}), NotCovered);
    let background = "Bash(run_in_background:true)";
    check("Bash", background, "Bash", json!({"command": "ls", "run_in_background": true}), Denied);
    check(
        "Bash",
        background,
        "Bash",
        json!({"command": "$x", "run_in_background": false}),
        Granted,
    );
    check(
        "mcp__db",
        "mcp__db__query(mode:write)",
        "mcp__db__query",
        json!({"mode": "write"}),
        Denied,
    );
    check(
        "mcp__db",
        "mcp__db__query(mode:write)",
        "mcp__db__query",
        json!({"mode": "read"}),
        Granted,
    );
    for denial in ["Skill", "Skill(ship)", "Skill(ship *)", "Skill(skill:ship)", "Skill(kit:*)"] {
        check("", denial, "Skill", json!({"skill": "kit:ship"}), Denied);
    }
}

#[test]
fn an_unknown_tool_can_be_denied_but_only_its_own_rule_grants_it() {
    let unknown = Verdict::NotCovered(NotCoveredReason::UnknownTool("run".into()));
    assert_eq!(verdict("Bash Read Edit", "", "run", json!({"command": "ls"})), unknown);
    assert_eq!(verdict("Bash Read Edit", "", "run", json!({"path": "a"})), unknown);
    check("run", "Bash(rm *)", "run", json!({"cmd": "ls"}), Granted);
    check("run", "Bash(rm *)", "run", json!({"cmd": ["rm", "x"]}), Denied);
    check("run", "Bash", "run", json!({"command": "ls"}), Denied);
    check("save", "Edit", "save", json!({"path": "a"}), Denied);
    check("mcp__fs", "Edit", "mcp__fs__read", json!({"path": "a"}), Granted);
    check("mcp__fs", "Read(.env)", "mcp__fs__read", json!({"path": ".env"}), Denied);
    check("WebSearch", "", "web_search", json!({}), Granted);
    check("mcp__fs__*", "mcp__*", "mcp__fs__read", json!({}), Denied);
}

#[test]
fn powershell_rules_ignore_letter_case_and_know_aliases() {
    let run = |grants, denials, line: &str, expected| {
        check(grants, denials, "PowerShell", json!({"command": line}), expected);
    };
    run("PowerShell(Get-ChildItem *)", "", "gci src; DIR 'my docs'", Granted);
    run("PowerShell(Get-Item *)", "", "Get-Item x; Remove-Item y", NotCovered);
    run("PowerShell(Get-Item *)", "", "Get-Item $(Remove-Item y)", NotCovered);
    run("PowerShell", "", "Get-Item x > y", NotCovered);
    run("PowerShell", "PowerShell(Remove-Item *)", "ls | % { del $_ }", Denied);
    run("PowerShell", "Bash(rm *)", "Remove-Item x", Denied);
    run("PowerShell", "Read(.env)", "Get-Content .env", Denied);
}

/// Each tool with the rule for its kind, and whether it touches the file. Each names `src/a.rs`.
#[test]
fn the_default_map_knows_the_file_tools_of_each_agent() {
    let patch = "*** Begin Patch\n*** Update File: src/a.rs\n@@\n+x\n*** End Patch";
    let here_document = format!("apply_patch <<'EOF'\n{patch}\nEOF");
    let at = |key: &str| json!({key: "src/a.rs"});
    let editor = |command: &str| json!({"command": command, "path": "src/a.rs"});
    for (tool, input, kind, touches) in [
        ("Read", at("file_path"), "Read", true),
        ("Grep", at("path"), "Read", false),
        ("Glob", at("path"), "Read", false),
        ("Edit", at("file_path"), "Edit", true),
        ("Write", at("file_path"), "Edit", true),
        ("NotebookEdit", at("notebook_path"), "Edit", true),
        ("read_file", at("target_file"), "Read", true),
        ("read_file", at("file_path"), "Read", true),
        ("list_dir", at("target_directory"), "Read", true),
        ("grep", at("path"), "Read", false),
        ("search_replace", at("file_path"), "Edit", true),
        ("write", at("file_path"), "Edit", true),
        ("hashline_edit", at("file_path"), "Edit", true),
        ("view_image", at("path"), "Read", true),
        ("read_many_files", json!({"include": ["src/a.*"]}), "Read", true),
        ("list_directory", at("dir_path"), "Read", true),
        ("write_file", at("file_path"), "Edit", true),
        ("replace", at("file_path"), "Edit", true),
        ("read", at("filePath"), "Read", true),
        ("edit", at("filePath"), "Edit", true),
        ("write", at("filePath"), "Edit", true),
        ("ls", at("path"), "Read", true),
        ("edit_file", at("file_path"), "Edit", true),
        ("str_replace_based_edit_tool", editor("view"), "Read", true),
        ("str_replace_based_edit_tool", editor("create"), "Edit", true),
        ("str_replace_based_edit_tool", editor("str_replace"), "Edit", true),
        ("str_replace_based_edit_tool", editor("insert"), "Edit", true),
        ("apply_patch", json!({"patch": patch}), "Edit", true),
        ("apply_patch", json!({"input": patch}), "Edit", true),
        ("apply_patch", json!({"patchText": patch}), "Edit", true),
        ("apply_patch", json!(patch), "Edit", true),
        (
            "apply_patch",
            json!({"operation": {"type": "update_file", "path": "src/a.rs"}}),
            "Edit",
            true,
        ),
        ("exec_command", json!({"cmd": here_document}), "Edit", true),
        ("shell", json!({"command": ["bash", "-lc", here_document]}), "Edit", true),
        ("shell", json!({"command": ["apply_patch", patch]}), "Edit", true),
    ] {
        let other = if kind == "Read" { "Edit" } else { "Read" };
        check(&format!("{kind}(src/**)"), "", tool, input.clone(), Granted);
        check(&format!("{kind}(docs/**) {other}"), "", tool, input.clone(), NotCovered);
        check(kind, &format!("{kind}(a.rs)"), tool, input.clone(), Denied);
        check("", kind, tool, input.clone(), Denied);
        let call = ToolCall::new(tool, input);
        let touched = ToolMap::default().action(&call).touched(&places());
        assert_eq!(touched.iter().any(|it| it.path == Path::new("/p/src/a.rs")), touches, "{tool}");
    }
    let virtual_path = ToolCall::new("read_file", json!({"file_path": "/src/a.rs"}));
    assert_eq!(
        ToolMap::default().action(&virtual_path).touched(&places())[0].path,
        Path::new("/p/src/a.rs")
    );
}

#[test]
fn the_default_map_knows_the_shells_and_the_subagents_of_each_agent() {
    let by_command = "Bash Monitor run_terminal_command run_terminal_cmd monitor shell_command shell \
        run_shell_command bash execute";
    for (tool, key) in
        by_command.split(' ').map(|tool| (tool, "command")).chain([("exec_command", "cmd")])
    {
        check("Bash(git *)", "", tool, json!({key: "git log"}), Granted);
        check("Bash(git *)", "", tool, json!({key: "make"}), NotCovered);
        check("Bash", "Bash(rm *)", tool, json!({key: "rm x"}), Denied);
        check("", "Bash", tool, json!({key: "ls"}), Denied);
        let call = ToolCall::new(tool, json!({key: "cat src/a.rs"}));
        let is_codex = ["shell", "shell_command", "exec_command"].contains(&tool);
        assert_eq!(
            ToolMap::default().action(&call).touched(&places()).len(),
            usize::from(is_codex)
        );
    }
    for tool in ["Agent", "Task", "spawn_subagent", "task"] {
        check("Agent(Explore)", "", tool, json!({"subagent_type": "Explore"}), Granted);
        check("", "Agent", tool, json!({}), Denied);
    }
}

#[test]
fn a_host_maps_nested_fields_arrays_and_tools_that_read_or_write() {
    let mut tools = ToolMap::default();
    tools.insert("run", Access::Shell, "process.argv");
    tools.insert("change", Access::Edit, "edits.file");
    tools.insert_when("file", ("op.kind", "get"), Access::Read, "name");
    tools.insert_when("file", ("op.kind", "put"), Access::Write, "name");
    let mut policy = Policy::default();
    policy.deny = list("Read(.env)");
    let grants = list("Bash(git *) Read Edit(src/**)");
    let judge = |tool, input| {
        let rules = InForce::new([&grants], []);
        policy.judge(&tools.action(&ToolCall::new(tool, input)), &rules, &places())
    };
    let file = |kind, name| json!({"op": {"kind": kind}, "name": name});
    assert_eq!(judge("run", json!({"process": {"argv": ["git", "log"]}})), Verdict::Granted);
    assert_eq!(judge("change", json!({"edits": [{"file": "src/a"}]})), Verdict::Granted);
    assert_ne!(
        judge("change", json!({"edits": [{"file": "src/a"}, {"file": "b"}]})),
        Verdict::Granted
    );
    assert_eq!(judge("file", file("get", "b")), Verdict::Granted);
    assert_eq!(
        judge("file", file("put", "b")),
        Verdict::NotCovered(NotCoveredReason::Path("/p/b".into()))
    );
    assert_eq!(
        judge("file", file("drop", "b")),
        Verdict::NotCovered(NotCoveredReason::UnknownTool("file".into()))
    );
    assert!(matches!(judge("file", file("drop", ".env")), Verdict::Denied(_)));
}

#[test]
fn a_shell_that_stands_in_for_file_tools_touches_its_literal_paths() {
    let mut tools = ToolMap::default();
    tools.set_touches("bash", true);
    tools.set_touches("shell", false);
    let touched = |tool: &str, input: Value| {
        let call = ToolCall::new(tool, input);
        let describe = |it: &Touched| {
            let whole = if it.is_read_whole { " whole" } else { "" };
            format!("{:?} {}{whole}", it.access, it.path.display())
        };
        Vec::from_iter(tools.action(&call).touched(&places()).iter().map(describe)).join(", ")
    };
    for (line, expected) in [
        ("cat src/a.rs", "Read /p/src/a.rs whole"),
        ("cd src && cat 'a b.rs'", "Read /p/src/a b.rs whole"),
        ("cat a.rs | head -n 20", "Read /p/a.rs"),
        ("sed -n '1,200p' a.rs; cd src; nl b.rs", "Read /p/a.rs, Read /p/src/b.rs"),
        ("head -n 5 ~/x.md", "Read /h/x.md"),
        ("rg -n 'b.rs' a.rs", "Read /p/a.rs"),
        ("ls -la docs; ls", "List /p/docs, List /p"),
        ("find src -name '*.proto'", "List /p/src"),
        ("echo a.rs > b.rs", "Write /p/b.rs"),
        ("sed -i s/a/b/ a.rs && touch c.rs", "Write /p/a.rs, Write /p/c.rs"),
        ("cp a.rs b.rs", "Read /p/a.rs, Write /p/b.rs"),
        ("cd $X && cat a.rs /p/b.rs", "Read /p/b.rs whole"),
        ("cat *.rs $FILE $(which x)", ""),
        ("cargo test a.rs; echo b.rs", ""),
        ("cat 'a.rs", ""),
    ] {
        assert_eq!(touched("bash", json!({"command": line})), expected, "{line}");
    }
    let codex = json!({"cmd": "cat a.rs", "workdir": "/p/src"});
    assert_eq!(touched("exec_command", codex), "Read /p/src/a.rs whole");
    let argv = json!({"command": ["bash", "-lc", "cat a.rs"]});
    assert_eq!(touched("shell_command", argv.clone()), "Read /p/a.rs whole");
    assert_eq!(touched("shell", argv), "");
}
