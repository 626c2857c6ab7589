//! `provoke bisect`, on real releases.

use crate::support::{CREATE, Folder, ON_NULL};

#[test]
fn a_scenario_that_finds_nothing_has_nothing_to_bisect() {
    let folder = Folder::scenario("resource \"null_resource\" \"a\" {}", &[ON_NULL, CREATE]);
    folder.provoke(&["bisect", "."]).exits(1).says("nothing to bisect");
}

#[test]
fn for_git_a_build_is_bad_good_or_unable_to_run_the_configuration() {
    let plan = "step \"plan\" {\ncommand = \"plan\"\nexpect \"perpetual-diff\" {}\n}";
    for (body, code) in [("triggers = { at = uuid() }", 1), ("", 0), ("unknown = 1", 125)] {
        let main = format!("resource \"null_resource\" \"a\" {{\n{body}\n}}");
        Folder::scenario(&main, &[ON_NULL, CREATE, plan]).provoke(&["bisect", ".", "--git"]).exits(code);
    }
}

#[test]
fn a_scenario_that_expects_only_an_error_is_bisected_for_that_error() {
    let create = "step \"create\" {\ncommand = \"apply\"\nexpect \"error\" {}\n}";
    let folder = Folder::scenario("resource \"null_resource\" \"a\" { unknown = 1 }", &[ON_NULL, create]);
    folder.provoke(&["bisect", ".", "--releases", "3.2.3"]).exits(0).says("First bad: null 3.2.3");
    folder.provoke(&["bisect", ".", "--git"]).exits(1).says("bad: Unsupported argument");
}
