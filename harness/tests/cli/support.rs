//! A folder to work in, and the `provoke` command run as a user runs it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

pub const PROVOKE: &str = env!("CARGO_BIN_EXE_provoke");

/// The start of a `scenario.hcl` on a small aws provider, which was built with Go 1.13.
pub const ON_AWS: &str = "title = \"A test\"\nprovider \"hashicorp/aws\" { version = \"3.22.0\" }\n";
/// The starts of a `scenario.hcl` in format 2, on the newest providers.
pub const ON_NEW_AWS: &str =
    "format = 2\ntitle = \"A test\"\nprovider \"hashicorp/aws\" { version = \"6.46.0\" }\n";
pub const ON_NEW_GOOGLE: &str =
    "format = 2\ntitle = \"A test\"\nprovider \"hashicorp/google\" { version = \"7.33.0\" }\n";
pub const ON_CLUSTER: &str =
    "format = 2\ntitle = \"A test\"\nprovider \"hashicorp/kubernetes\" { version = \"3.1.0\" }\ncluster {}\n";
/// The start of a `scenario.hcl` on the null provider.
pub const ON_NULL: &str = "title = \"A test\"\nprovider \"hashicorp/null\" { version = \"3.3.0\" }\n";
/// The start of a `scenario.hcl` on a random provider that has the bug of [`EMPTY_PREFIX`].
pub const ON_RANDOM: &str = "title = \"A test\"\nprovider \"hashicorp/random\" { version = \"3.7.2\" }\n";
/// A resource whose apply is `inconsistent`, with no cloud and no fault.
pub const EMPTY_PREFIX: &str = "resource \"random_pet\" \"b\" {\n  prefix = \"\"\n}\n";
pub const CREATE: &str = "step \"create\" { command = \"apply\" }\n";

/// For aws 3.22.0. It makes no request as it is configured, where it would retry a refused one for seconds.
pub const OLD_AWS_WITHOUT_AN_ACCOUNT: &str = r#"
provider "aws" {
  region                      = "us-east-1"
  s3_force_path_style         = true
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  skip_get_ec2_platforms      = true
}
"#;

/// A `main.tf` for any version of the aws provider.
pub const EKS_CLUSTER: &str = r#"
provider "aws" { region = "us-east-1" }

resource "aws_eks_cluster" "main" {
  name     = "main"
  role_arn = "arn:aws:iam::123456789012:role/eks"
  vpc_config { subnet_ids = ["subnet-1", "subnet-2"] }
}
"#;

/// A path within the repository, such as `scenarios/eks/healthy`.
pub fn in_repository(path: &str) -> String {
    format!("{}/../{path}", env!("CARGO_MANIFEST_DIR"))
}

/// A step with one fault. `rest` may hold `expect` and `budget` blocks.
pub fn step_with_fault(name: &str, command: &str, fault: &str, rest: &str) -> String {
    format!("step {name:?} {{\ncommand = {command:?}\nfault {{\n{fault}\n}}\n{rest}\n}}\n")
}

/// A temporary folder, in which commands run.
pub struct Folder {
    dir: TempDir,
    program: String,
}

impl Folder {
    /// Holds these paths and contents.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let dir = tempfile::Builder::new().prefix("test-").tempdir().unwrap();
        let folder = Self { dir, program: PROVOKE.into() };
        for (path, text) in files {
            folder.write(path, text);
        }
        folder
    }

    /// Holds a `main.tf`, and a `scenario.hcl` made of the parts.
    pub fn scenario(main: &str, parts: &[&str]) -> Self {
        Self::with(&[("main.tf", main), ("scenario.hcl", &parts.join("\n"))])
    }

    /// Runs its commands with another build of provoke.
    pub fn run_by(self, program: &str) -> Self {
        Self { program: program.into(), ..self }
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn write_script(&self, path: &str, body: &str) {
        self.write(path, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path().join(path), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path().join(path)).unwrap_or_else(|cause| panic!("{path}: {cause}"))
    }

    /// Every path in it, and for a file the contents.
    pub fn contents(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let paths = WalkDir::new(self.path()).into_iter().map(|entry| entry.unwrap().into_path());
        paths.map(|path| (path.clone(), fs::read(path).ok())).collect()
    }

    /// `provoke` with these arguments, for a test that changes more before [`Ran::of`].
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(arguments).current_dir(self.path()).env("NO_COLOR", "1").stdin(Stdio::null());
        command
    }

    pub fn provoke(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    /// `provoke run . --json`, with more flags.
    pub fn run(&self, flags: &[&str]) -> Ran {
        self.provoke(&[&["run", ".", "--json"], flags].concat())
    }
}

/// A command that has ended. A failed assertion shows all that it printed.
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    /// Standard error, then standard output.
    pub fn text(&self) -> String {
        format!("{}{}", self.stderr, self.stdout)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.text());
        self
    }

    #[track_caller]
    pub fn says(self, part: &str) -> Self {
        assert!(self.text().contains(part), "{part:?} is not in:\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn never_says(self, part: &str) -> Self {
        assert!(!self.text().contains(part), "{part:?} is in:\n{}", self.text());
        self
    }

    /// Standard output, which must be one JSON value and nothing else.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|cause| panic!("{cause}:\n{}", self.text()))
    }

    /// The first scenario in the JSON of `provoke run`.
    #[track_caller]
    pub fn scenario(&self) -> Value {
        self.json()["scenarios"][0].take()
    }

    /// The named step of the first scenario.
    #[track_caller]
    pub fn step(&self, name: &str) -> Value {
        let steps = self.scenario()["steps"].take();
        let step = steps.as_array().into_iter().flatten().find(|step| step["name"] == name);
        step.unwrap_or_else(|| panic!("step {name:?} did not run:\n{}", self.text())).clone()
    }

    /// The lines that the CLI printed, which `-vv` shows.
    pub fn cli_lines(&self) -> impl Iterator<Item = &str> {
        self.stderr.lines().chain(self.stdout.lines()).filter_map(|line| line.strip_prefix("    | "))
    }

    /// Each value that a string output had at the end of a step, under `-vv`.
    pub fn outputs(&self, name: &str) -> Vec<String> {
        let start = format!("{name} = ");
        self.cli_lines()
            .filter_map(|line| Some(line.strip_prefix(&start)?.trim_matches('"').into()))
            .collect()
    }

    /// How many resources each apply or destroy touched, under `-vv`.
    pub fn summaries(&self) -> Vec<String> {
        self.cli_lines()
            .filter_map(|line| Some(line.split_once(" complete! Resources: ")?.1.into()))
            .collect()
    }

    /// The findings of the first scenario, each as `kind: signature`.
    #[track_caller]
    pub fn findings(&self) -> Vec<String> {
        let line =
            |it: &Value| format!("{}: {}", it["kind"].as_str().unwrap(), it["signature"].as_str().unwrap());
        self.scenario()["findings"].as_array().unwrap().iter().map(line).collect()
    }
}

fn help(command: &[String]) -> String {
    Ran::of(Command::new(PROVOKE).args(command).arg("--help")).exits(0).stdout
}

/// The words of each command that `--help` lists, such as `cache prune`.
pub fn commands() -> Vec<Vec<String>> {
    let (mut found, mut next) = (vec![Vec::new()], 0);
    while let Some(command) = found.get(next).cloned() {
        let help = help(&command);
        let list = help.lines().skip_while(|line| *line != "Commands:").take_while(|line| !line.is_empty());
        let names = list.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        found.extend(
            names.filter(|name| !["", "help"].contains(name)).map(|it| [&command[..], &[it.into()]].concat()),
        );
        next += 1;
    }
    found
}

/// Each command's own flags, such as `run --fixed` and `run -j`. Those of all commands stand alone.
pub fn flags() -> BTreeSet<String> {
    let flag = regex::Regex::new(r"(?m)^ {2,6}(?:(-\w), )?(--[\w-]+)").unwrap();
    let mut flags = BTreeSet::new();
    for command in commands() {
        for name in
            flag.captures_iter(&help(&command)).flat_map(|found| [found.get(1), found.get(2)]).flatten()
        {
            if !flags.contains(name.as_str()) {
                flags.insert([&command[..], &[name.as_str().into()]].concat().join(" "));
            }
        }
    }
    flags
}

/// Waits for something that must happen, with a limit that only a hang reaches.
#[track_caller]
pub fn wait_until(what: &str, mut happened: impl FnMut() -> bool) {
    let started = Instant::now();
    while !happened() {
        assert!(started.elapsed() < Duration::from_secs(600), "still waiting until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// A value in `/proc/PID/status`, such as `Name` or `PPid`.
pub fn process_status(pid: u32, field: &str) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.lines().find_map(|line| Some(line.strip_prefix(field)?.strip_prefix(':')?.trim().into()))
}

/// A process and all that descend from it.
pub fn family(root: u32) -> Vec<u32> {
    let parent = |pid| process_status(pid, "PPid")?.parse::<u32>().ok();
    let pids =
        fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    pids.filter(|&pid| std::iter::successors(Some(pid), |&pid| parent(pid)).any(|it| it == root)).collect()
}

pub fn has_ended(pid: &u32) -> bool {
    process_status(*pid, "State").is_none_or(|state| state.starts_with('Z'))
}
