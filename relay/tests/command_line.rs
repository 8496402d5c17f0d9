//! What needs no running relay. Having this here also makes cargo build the binary for `tests/`.

use std::process::Command;

fn failure_of(arguments: &[&str]) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_quadboard")).args(arguments).output().unwrap();
    assert!(!output.status.success());
    assert_eq!(output.stdout, b"");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_link_that_lost_its_key_is_explained() {
    let error = failure_of(&["links", "http://127.0.0.1:1/b/AAAAAAAAAAAAAAAA"]);
    assert!(error.contains("no #key= part"), "{error}");
}

#[test]
fn a_public_url_needs_its_scheme() {
    let error = failure_of(&["serve", "--listen", "127.0.0.1:0", "--public-url", "board.test"]);
    assert!(error.contains("must start with http"), "{error}");
}
