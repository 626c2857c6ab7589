//! Reads what the Go runtime prints when a program dies.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::profile;
use crate::trace::crash_start;

/// What the message contains, and the class of fault that it then is. The first match counts.
const CLASSES: [(&str, &str); 11] = [
    ("nil pointer dereference", "nil dereference"),
    ("interface conversion", "failed type assertion"),
    ("index out of range", "index out of range"),
    ("slice bounds out of range", "slice bounds out of range"),
    ("entry in nil map", "write to nil map"),
    ("divide by zero", "division by zero"),
    ("stack overflow", "stack overflow"),
    ("goroutine stack exceeds", "stack overflow"),
    ("concurrent map", "concurrent map access"),
    ("out of memory", "out of memory"),
    ("closed channel", "closed channel"),
];

/// The packages in which providers keep what their resources share, by any part of the import path.
const HELPER_PACKAGES: [&str; 9] =
    ["flex", "helper", "helpers", "util", "utils", "common", "convert", "conversion", "structure"];

/// The libraries that carry every call, which stand in for a program's own code only when it shows none.
const FRAMEWORKS: [&str; 3] =
    ["google.golang.org/grpc", "github.com/hashicorp/terraform-plugin-", "github.com/hashicorp/go-plugin"];

const CLI_MODULES: [&str; 2] = ["github.com/hashicorp/terraform/", "github.com/opentofu/opentofu/"];

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Frame {
    /// With its whole package path.
    pub function: String,
    /// Such as `cluster.go:1234`.
    pub place: String,
}

impl Frame {
    /// Such as `eks.resourceClusterRead` or `provider.Waiter.Wait`: no path, no type arguments and no
    /// numbers of closures, which all change from build to build.
    pub fn name(&self) -> String {
        static NOISE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\[.*\]|\(\*?|\)|(\.(func|gowrap|deferwrap)?\d+|-range\d+|-fm)+$").expect("valid")
        });
        let name = NOISE.replace_all(&self.function, "");
        name.rsplit('/').next().unwrap_or_default().into()
    }

    fn is_standard_library(&self) -> bool {
        let root = self.function.split('/').next().unwrap_or_default();
        if self.function.contains('/') { !root.contains('.') } else { !root.starts_with("main.") }
    }

    fn is_providers_own(&self) -> bool {
        let is_plumbing = self.function.contains("/vendor/")
            || profile::all(|it| it.plumbing_frames).any(|part| self.function.contains(part));
        let is_entry = ["main.main", "main.realMain", "main.wrappedMain"].contains(&&*self.function);
        (self.function.contains("terraform-provider-") || self.function.starts_with("main."))
            && !is_plumbing
            && !is_entry
    }

    /// Whether many resources call it, so that a crash in it says little without its caller.
    fn is_shared_helper(&self) -> bool {
        static CONVERTER: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"(?i)\.(expand|flatten|convert)(string|int\d*|float\d*|bool)(value)?(list|slice|set|map|arr|array)$";
            Regex::new(pattern).expect("valid")
        });
        let path = self.function.split(['(', '[']).next().unwrap_or_default();
        // The first three parts of a path name the module, and what follows a dot is no package.
        let mut packages = path.split('/').skip(3).filter_map(|part| part.split('.').next());
        packages.any(|package| HELPER_PACKAGES.contains(&package))
            || CONVERTER.is_match(&self.name())
            || profile::all(|it| it.helper_frames).any(|part| self.function.contains(part))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Crash {
    pub class: String,
    /// The runtime's first line.
    pub message: String,
    /// Innermost first. The first is the goroutine that died.
    pub goroutines: Vec<Vec<Frame>>,
}

impl Crash {
    pub fn parse(text: &str) -> Option<Self> {
        let text = &text[crash_start(text.as_bytes())?..];
        let message = text.lines().next()?.trim().to_string();
        let class = match CLASSES.iter().find(|(part, _)| message.contains(part)) {
            Some((_, class)) => class,
            None if message.starts_with("panic: runtime error") => "runtime error",
            None if message.starts_with("panic: ") => "explicit panic",
            None => message.split(':').next().unwrap_or_default(),
        };
        let is_heading = |line: &str| line.starts_with("goroutine ") && line.ends_with("]:");
        let has_heading = text.lines().map(str::trim).any(is_heading);
        let mut goroutines: Vec<Vec<Frame>> = Vec::new();
        let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty()).peekable();
        while let Some(line) = lines.next() {
            if is_heading(line) {
                goroutines.push(Vec::new());
            } else if let Some(function) = function_of(line)
                && let Some(place) = lines.peek().and_then(|line| place_of(line))
            {
                // A pasted trace may have lost its `goroutine` line. The runtime's own stack comes before that line.
                if goroutines.is_empty() && !has_heading {
                    goroutines.push(Vec::new());
                }
                let Some(frames) = goroutines.last_mut() else { continue };
                // What lies above the last `panic` is deferred code that passed it on.
                if function == "panic" {
                    frames.clear();
                }
                frames.push(Frame { function: function.into(), place });
            }
        }
        Some(Self { class: class.into(), message, goroutines })
    }

    /// The frames of the dying goroutine that belong to the provider, or failing that to its libraries.
    pub fn own_frames(&self) -> Vec<&Frame> {
        // A module with no host, such as `terraform-provider-hashicups`, looks like the standard library.
        let tells = |frame: &Frame| frame.is_providers_own() || !frame.is_standard_library();
        let dying = self.goroutines.iter().find(|frames| frames.iter().any(tells));
        dying.map(|frames| telling(frames)).unwrap_or_default()
    }

    /// In a dump of every goroutine, the frames of the one that is deepest in the program's own work.
    pub fn busiest_frames(&self) -> Vec<&Frame> {
        let own = |frames: &&Vec<Frame>| frames.iter().filter(|frame| frame.is_providers_own()).count();
        let busiest = self.goroutines.iter().max_by_key(|frames| (own(frames), frames.len()));
        busiest.map(|frames| telling(frames)).unwrap_or_default()
    }

    /// In a dump of the CLI, the CLI's own frames in the goroutine that has the most of them.
    pub fn cli_frames(&self) -> Vec<&Frame> {
        let is_own = |frame: &&Frame| CLI_MODULES.iter().any(|module| frame.function.starts_with(module));
        let each = self.goroutines.iter().map(|frames| frames.iter().filter(is_own).collect::<Vec<_>>());
        each.max_by_key(Vec::len).unwrap_or_default()
    }

    /// The innermost of its own frames that is no shared helper's, with its file and line. A stack may run out
    /// on any line, so an overflow has none.
    pub fn site(&self) -> Option<String> {
        let frame = self.site_frame()?;
        (self.class != "stack overflow").then(|| format!("{} ({})", frame.name(), frame.place))
    }

    pub fn site_frame(&self) -> Option<&Frame> {
        let frames = self.own_frames();
        frames.iter().find(|frame| !frame.is_shared_helper()).or(frames.first()).copied()
    }

    /// A crash's callers and package change from release to release, and the function that crashes seldom does.
    pub fn lasting_pattern(&self) -> Option<String> {
        let names = self.names();
        let (_, function) = names.first()?.split_once('.')?;
        Some(format!("^{} in [^ ]*[.]{}( |$)", regex::escape(&self.class), regex::escape(function)))
    }

    pub fn signature(&self) -> String {
        let names = self.names();
        if names.is_empty() { self.class.clone() } else { format!("{} in {}", self.class, names.join(" < ")) }
    }

    /// The functions that its signature names.
    fn names(&self) -> Vec<String> {
        let mut names: Vec<String> = self.own_frames().into_iter().map(Frame::name).collect();
        if self.class == "stack overflow" {
            // The stack may run out anywhere in the cycle, or in a leaf that the cycle calls.
            let all = names.clone();
            names.retain(|name| all.iter().filter(|other| *other == name).count() > 2);
            names.sort();
        }
        names.dedup();
        names.truncate(3);
        names
    }
}

fn telling(frames: &[Frame]) -> Vec<&Frame> {
    let filters: [fn(&Frame) -> bool; 3] = [
        Frame::is_providers_own,
        |frame| !frame.is_standard_library() && !FRAMEWORKS.iter().any(|root| frame.function.contains(root)),
        |frame| !frame.is_standard_library(),
    ];
    let kept = |keep: &fn(&Frame) -> bool| frames.iter().filter(|frame| keep(frame)).collect::<Vec<_>>();
    filters.iter().map(kept).find(|frames| !frames.is_empty()).unwrap_or_default()
}

/// `path/pkg.(*T).Method(0xc000, {0x1, 0x2})`
fn function_of(line: &str) -> Option<&str> {
    let (function, _) = line.strip_suffix(')')?.rsplit_once('(')?;
    (!function.is_empty() && !function.contains(' ')).then_some(function)
}

/// `path/file.go:12 +0x1d`
fn place_of(line: &str) -> Option<String> {
    let place = line.split(" +0x").next()?.split(" fp=").next()?.rsplit('/').next()?;
    place.rsplit_once(':')?.1.parse::<u32>().ok().map(|_| place.into())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Each file is a real crash text, under a first line that gives its signature.
    #[test]
    fn every_kept_crash_gets_the_signature_at_its_head() {
        let dir = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/crashes")).unwrap();
        let files: Vec<_> = dir.map(|entry| entry.unwrap().path()).collect();
        assert!(!files.is_empty());
        for file in files {
            let text = std::fs::read_to_string(&file).unwrap();
            let (signature, crash) = text.split_once('\n').unwrap();
            assert_eq!(Crash::parse(crash).unwrap().signature(), signature, "{}", file.display());
        }
    }

    #[test]
    fn the_site_of_a_crash_in_a_shared_helper_is_its_caller() {
        let site = |functions: &[&str]| {
            let frame =
                |(line, name)| format!("github.com/a/terraform-provider-{name}(...)\n\t/a.go:{line}\n");
            let frames: String = (1..).zip(functions).map(frame).collect();
            Crash::parse(&format!("panic: x\n\ngoroutine 1 [running]:\n{frames}")).unwrap().site().unwrap()
        };
        let flex = "aws/internal/framework/flex.Expand[...]";
        assert_eq!(
            site(&[flex, flex, "aws/internal/service/ram.(*share).Validate"]),
            "ram.share.Validate (a.go:3)"
        );
        assert_eq!(site(&["x/v3/x/helper/filter.Build", "x/v3/x/lke.read"]), "lke.read (a.go:2)");
        assert_eq!(site(&["x/x.expandStringList", "x/x.expandRule", "x/x.create"]), "x.expandRule (a.go:2)");
        assert_eq!(site(&["x/x.helper", "x/x.create"]), "x.helper (a.go:1)");
        assert_eq!(site(&["x/utils.Parse"]), "utils.Parse (a.go:1)");
    }

    #[test]
    fn the_busiest_goroutine_of_a_dump_is_not_the_one_that_waits_in_main() {
        let dump = "SIGQUIT: quit\n\ngoroutine 1 [select]:\nmain.main()\n\tmain.go:1\n\n\
                    goroutine 2 [sleep]:\ntime.Sleep(0x1)\n\ttime.go:2\nk8s.io/rest.retry()\n\trest.go:3\n";
        assert_eq!(Crash::parse(dump).unwrap().busiest_frames()[0].name(), "rest.retry");
    }

    #[test]
    fn a_cli_is_in_its_own_packages_and_not_in_the_goroutine_that_waits_for_a_signal() {
        let dump = "SIGQUIT: quit\n\ngoroutine 1 [chan receive]:\nmain.makeShutdownCh.func1()\n\tcommands.go:1\n\n\
                    goroutine 2 [runnable]:\ngithub.com/hashicorp/terraform/command/jsonplan.Marshal()\n\tplan.go:2\n";
        assert_eq!(Crash::parse(dump).unwrap().cli_frames()[0].name(), "jsonplan.Marshal");
    }

    #[test]
    fn a_name_leaves_out_what_changes_between_builds() {
        for (function, name) in [
            ("example.test/terraform-provider-x/v3/pkg.(*Waiter).Wait.func1.2", "pkg.Waiter.Wait"),
            ("example.test/terraform-provider-x/pkg.find[...].func3", "pkg.find"),
            ("example.test/terraform-provider-x/pkg.list-range1", "pkg.list"),
            ("example.test/terraform-provider-x/pkg.expandV1", "pkg.expandV1"),
        ] {
            assert_eq!(Frame { function: function.into(), place: String::new() }.name(), name);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_text_after_a_panic_line_has_a_signature(rest in r"(goroutine 1 \[running\]:\n|[a-z./(*)é]{0,9}\(\)\n|\tx.go:[0-9]\n|\PC){0,30}") {
            let crash = Crash::parse(&format!("panic: x\n{rest}")).unwrap();
            prop_assert!(crash.signature().starts_with("explicit panic"));
        }
    }
}
