//! A program that is named as a provider, and is none.

use crate::support::{CREATE, Folder, ON_NULL, Ran};

fn run_with(script: &str) -> Ran {
    let folder = Folder::scenario("resource \"null_resource\" \"a\" {}\n", &[ON_NULL, CREATE]);
    folder.write_script("impostor", script);
    folder.run(&["--provider", "null=./impostor"]).exits(3).says("did not shake hands")
}

#[test]
fn one_that_ends_at_once_is_refused_with_its_last_words() {
    run_with("echo 'no licence file' >&2; exit 7").says("exit status 7").says("no licence file");
}

#[test]
fn one_that_says_something_else_is_refused_with_what_it_said() {
    run_with("echo hello; exec sleep 600").says("it said \"hello\"");
}

#[test]
fn one_that_stays_silent_is_given_up_on() {
    run_with("exec sleep 600").says("it said nothing");
}

#[test]
fn one_that_floods_standard_error_is_refused_with_only_its_last_words() {
    let ran = run_with("yes chatter | head -c 300000000 >&2; echo 'last words' >&2").says("last words");
    assert!(ran.text().len() < 20_000, "{} bytes", ran.text().len());
}

/// One test, so that the two never hold their memory at once.
#[test]
fn one_that_eats_memory_is_killed_with_the_tap_and_without() {
    run_with("exec tail /dev/zero").says("killed at 4 GiB of memory");
    let folder = Folder::scenario("resource \"null_resource\" \"a\" {}\n", &[ON_NULL, CREATE]);
    folder.write_script("impostor", "exec tail /dev/zero");
    folder.run(&["--provider", "null=./impostor", "--plain"]).exits(1).says("killed at 4 GiB of memory");
}
