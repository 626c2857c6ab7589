//! Which of a provider's types are fuzzed when there is no folder: those that `--types` names, or a pasted crash.

use serde::{Deserialize, Serialize};

use super::survey::Subject;
use crate::base::error::{Error, Result};
use crate::base::http::glob;
use crate::oracle::Finding;
use crate::oracle::crash::Crash;
use crate::scenario::suggestion;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Selection {
    pub globs: Vec<String>,
    /// The package and the file of each of the provider's frames in a pasted crash.
    frames: Vec<(String, String)>,
}

/// The crash in a pasted text, whose lines may be indented or be in the CLI's box.
fn pasted(text: &str) -> Option<Crash> {
    let lines: Vec<&str> =
        text.lines().map(|line| line.trim_start_matches([' ', '\t', '│', '>', '\u{feff}'])).collect();
    // The first lines of a trace are often left out.
    Crash::parse(&format!("panic: \ngoroutine 1 [running]:\n{}", lines.join("\n")))
}

/// What `--hunt` looks for.
#[derive(Debug, Clone)]
pub(crate) enum Hunt {
    PartOfSignature(String),
    /// The function that crashed in a stack trace, without its package: providers move their code between those.
    Function(String),
}

fn unqualified(function: &str) -> Option<&str> {
    Some(function.split_once('.')?.1)
}

impl Hunt {
    pub fn new(text: &str) -> Result<Self> {
        if !text.trim().contains('\n') {
            return Ok(Self::PartOfSignature(text.into()));
        }
        let function = pasted(text).and_then(|crash| Some(crash.own_frames().first()?.name()));
        function.as_deref().and_then(unqualified).map(|name| Self::Function(name.into())).ok_or_else(|| {
            Error::input("--hunt has several lines, and no Go stack trace in them")
                .remedy("give it a part of a signature, or the lines from `panic:` on")
        })
    }

    pub fn is_after(&self, Finding { signature, .. }: &Finding) -> bool {
        match self {
            Self::PartOfSignature(part) => signature.contains(part),
            Self::Function(name) => {
                let first_frame = signature.split(" < ").next().and_then(|it| it.rsplit(' ').next());
                first_frame.and_then(unqualified) == Some(name)
            }
        }
    }
}

/// A type's or a file's name without the words that all have, and without underscores.
fn gist(name: &str, provider: &str) -> String {
    let is_usual = |word: &&str| {
        [provider, "resource", "data", "source", "datasource", "framework", "gen"].contains(word)
    };
    name.split('_').filter(|word| !is_usual(word)).collect()
}

/// How well a type's name fits a frame of a stack trace.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Unrelated,
    Package,
    /// A service's package is often named otherwise than its types, and its files a little longer.
    LikeFile,
    File,
}

impl Selection {
    pub fn new(globs: Vec<String>, hunt: Option<&str>) -> Self {
        let crash = hunt.and_then(pasted);
        let frames = crash.iter().flat_map(Crash::own_frames).filter_map(|frame| {
            Some((frame.name().split_once('.')?.0.to_string(), frame.place.split_once(".go")?.0.to_string()))
        });
        Self { globs, frames: frames.collect() }
    }

    fn names(pattern: &str, subject: &Subject) -> bool {
        glob(pattern, &subject.resource_type)
            || (subject.is_data() && pattern.starts_with("data.") && glob(pattern, &subject.name))
    }

    /// Refuses a pattern that would do nothing.
    pub fn check(&self, all: &[&Subject]) -> Result<()> {
        match self.globs.iter().find(|pattern| !all.iter().any(|subject| Self::names(pattern, subject))) {
            Some(idle) => Err(Error::input(format!("--types {idle:?} matches no type of this provider"))
                .remedy(suggestion(
                    idle,
                    std::collections::BTreeSet::from_iter(all.iter().map(|it| &*it.resource_type)),
                ))),
            None => Ok(()),
        }
    }

    /// For each subject, whether it is chosen. A crash chooses the types of its files, or else those of its packages.
    pub fn choose(&self, all: &[&Subject]) -> Vec<bool> {
        let fit = |subject: &&Subject| {
            if !self.globs.is_empty() && !self.globs.iter().any(|pattern| Self::names(pattern, subject)) {
                return None;
            }
            let provider = subject.resource_type.split('_').next().unwrap_or_default();
            let name = gist(&subject.resource_type, provider);
            let of_frame = |(package, file): &(String, String)| {
                let file = gist(file, provider);
                let rest = name.strip_prefix(package.as_str());
                let by_package = if rest.is_some() { Fit::Package } else { Fit::Unrelated };
                if file.is_empty() {
                    if rest == Some("") { Fit::File } else { by_package }
                } else if name == file || rest == Some(&file) {
                    Fit::File
                } else if name.ends_with(&file) || file.ends_with(&name) || name.starts_with(&file) {
                    Fit::LikeFile
                } else {
                    by_package
                }
            };
            Some(self.frames.iter().map(of_frame).max().unwrap_or(Fit::Unrelated))
        };
        let fits: Vec<Option<Fit>> = all.iter().map(fit).collect();
        // A loose match of a file is no better than the package's.
        let best = fits.iter().flatten().copied().max().unwrap_or(Fit::Unrelated);
        let least = if best == Fit::LikeFile { Fit::Package } else { best };
        fits.into_iter().map(|fit| fit >= Some(least)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TYPES: [&str; 6] = [
        "aws_codedeploy_app.main",
        "aws_codedeploy_deployment_group.main",
        "aws_eks_cluster.main",
        "data.aws_eks_cluster",
        "aws_msk_cluster.main",
        "aws_subnet.main",
    ];

    fn chosen(globs: &[&str], hunt: Option<&str>) -> Result<Vec<&'static str>> {
        let subject = |name: &str| Subject {
            name: name.into(),
            resource_type: name.trim_start_matches("data.").trim_end_matches(".main").into(),
            ..Subject::default()
        };
        let subjects = TYPES.map(subject);
        let selection = Selection::new(globs.iter().map(|it| it.to_string()).collect(), hunt);
        selection.check(&subjects.each_ref())?;
        let chosen = selection.choose(&subjects.each_ref());
        Ok(TYPES.into_iter().zip(chosen).filter(|(_, is_chosen)| *is_chosen).map(|(name, _)| name).collect())
    }

    fn trace(package: &str, file: &str) -> String {
        let module = "github.com/hashicorp/terraform-provider-aws/internal/service";
        format!(
            "│ panic: x\r\n│\r\n│ goroutine 7 [running]:\r\n│ {module}/{package}.expand({{0x1}})\r\n│ \t{module}/{package}/{file}.go:1 +0x2\r\n"
        )
    }

    #[test]
    fn a_pattern_names_a_resource_and_its_data_source_and_must_name_something() {
        assert_eq!(chosen(&[], None).unwrap(), TYPES);
        assert_eq!(chosen(&["aws_eks_*", "aws_subnet"], None).unwrap(), [TYPES[2], TYPES[3], TYPES[5]]);
        assert_eq!(chosen(&["data.*"], None).unwrap(), [TYPES[3]]);
        assert!(chosen(&["aws_subnt"], None).unwrap_err().to_string().contains("matches no type"));
    }

    #[test]
    fn a_pasted_crash_chooses_by_file_and_then_by_package() {
        let by = |package, file| chosen(&[], Some(&trace(package, file))).unwrap();
        assert_eq!(by("eks", "cluster"), TYPES[2..4]);
        assert_eq!(by("deploy", "deployment_group"), [TYPES[1]]);
        assert_eq!(by("ec2", "vpc_subnet"), [TYPES[5]]);
        assert_eq!(by("codedeploy", "flex"), TYPES[..2]);
        assert_eq!(by("other", "flex"), TYPES);
    }

    #[test]
    fn a_pasted_crash_is_hunted_by_its_function() {
        let is_after = |text: &str, frames: &str| {
            let finding = Finding::new(
                crate::scenario::Kind::Panic,
                format!("nil dereference in {frames}"),
                vec![],
                None,
            );
            Hunt::new(text).unwrap().is_after(&finding)
        };
        let pasted = trace("eks", "cluster");
        assert!(is_after(&pasted, "eks.expand") && is_after(&pasted, "aws.expand < aws.create"));
        assert!(!is_after(&pasted, "eks.expandRule") && !is_after(&pasted, "eks.other < eks.expand"));
        assert!(is_after("expand", "eks.other < eks.expandRule"));
        assert!(Hunt::new("two\nlines").is_err());
    }
}
