//! Help, colour, and how much is said.

use std::process::Command;

use nix::fcntl::{FcntlArg, FdFlag, fcntl};

use crate::support::{CREATE, EKS_CLUSTER, Folder, ON_AWS, PROVOKE, Ran, commands};

#[test]
fn the_help_of_every_command_has_examples_of_it() {
    for command in commands().iter().filter(|command| command.len() == 1) {
        let help = Ran::of(Command::new(PROVOKE).args(command).arg("--help")).exits(0).stdout;
        let examples = help.split_once("Examples:").unwrap_or_default().1;
        assert!(examples.contains(&format!("provoke {}", command[0])), "{help}");
    }
}

#[test]
fn a_terminal_gets_colour_unless_no_color_is_set() {
    let folder = Folder::with(&[("a/scenario.hcl", "half written {"), ("b/main.tf", "locals {}\n")]);
    let colour = regex::Regex::new("\x1b\\[[0-9;]*m").unwrap();
    for arguments in [["run", "--help"], ["run", "a"], ["run", "b"]] {
        let has_colour = |no_color: bool| {
            let mut command = folder.command(&arguments);
            command.env("TERM", "xterm-256color").env_remove("CLICOLOR").env_remove("CLICOLOR_FORCE");
            if !no_color {
                command.env_remove("NO_COLOR");
            }
            colour.is_match(&on_a_terminal(command))
        };
        assert_eq!((has_colour(false), has_colour(true)), (true, false), "{arguments:?}");
    }
}

fn on_a_terminal(mut command: Command) -> String {
    let terminal = nix::pty::openpty(None, None).unwrap();
    // Another test's child would otherwise keep it open.
    fcntl(&terminal.slave, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC)).unwrap();
    let mut child =
        command.stdout(terminal.slave.try_clone().unwrap()).stderr(terminal.slave).spawn().unwrap();
    let reading = std::thread::spawn(move || {
        // Reading ends with an error, once nobody holds the other side.
        let mut shown = Vec::new();
        let _ = std::io::Read::read_to_end(&mut std::fs::File::from(terminal.master), &mut shown);
        shown
    });
    child.wait().unwrap();
    drop(command);
    String::from_utf8_lossy(&reading.join().unwrap()).into()
}

#[test]
fn each_verbosity_adds_to_the_one_below() {
    let folder = Folder::scenario(EKS_CLUSTER, &[ON_AWS, CREATE]);
    let marks = ["create (apply)", "eks.us-east-1.amazonaws.com/clusters", "Apply complete!"];
    for (flags, expected) in [(&["-q"][..], 0), (&[], 1), (&["-v"], 2), (&["-vv"], 3)] {
        let text = folder.provoke(&[&["run", "."], flags].concat()).exits(0).text();
        let shown: Vec<_> = marks.into_iter().filter(|mark| text.contains(mark)).collect();
        assert_eq!(shown, marks[..expected], "{text}");
    }
}

#[test]
fn an_error_shows_control_characters_as_text() {
    let folder = Folder::with(&[
        ("a/main.tf", "locals {}\n"),
        ("a/scenario.hcl", "title = \"A test\" # \x1b[2J\nstep \"a\" { command = \"\\u001b[2J\" }\n"),
    ]);
    for arguments in [["run", "a"], ["run", "\x1b[2J"], ["run", "--\x07"]] {
        let mut command = folder.command(&arguments);
        command.env("TERM", "xterm-256color").env_remove("NO_COLOR");
        let shown = on_a_terminal(command);
        assert!(!shown.contains("\x1b[2J") && !shown.contains('\x07'), "{shown:?}");
        assert!(shown.contains(r"\u{1b}") || shown.contains("unexpected argument"), "{shown:?}");
    }
}
