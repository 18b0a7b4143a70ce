//! Makes `cargo test` run the scenarios and the demo.
#![cfg(test)]

use std::process::Command;

fn xtask(task: &str) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_xtask")).arg(task).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{printed}\n{}", String::from_utf8_lossy(&output.stderr));
    printed
}

#[test]
fn every_scenario_plays_as_written() {
    assert!(xtask("scenario").ends_with(" 0 failed\n"));
}
