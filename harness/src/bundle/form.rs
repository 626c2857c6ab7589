//! The headings of each vendor's issue form, in its order.

/// Whose issue form a report follows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Form {
    Hashicorp,
    IonosCloud,
    Linode,
    General,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Section {
    Versions,
    Resources,
    Configuration,
    Steps,
    Expected,
    Actual,
    Panic,
    Debug,
    Facts,
}

impl Form {
    /// For a provider's namespace in the registry.
    pub(super) fn of(namespace: &str) -> Self {
        <Self as clap::ValueEnum>::from_str(namespace, true).unwrap_or(Self::General)
    }

    pub(super) fn headings(self) -> &'static [(&'static str, &'static [Section])] {
        use Section::*;
        match self {
            Self::Hashicorp => &[
                ("Terraform and Provider Version", &[Versions]),
                ("Affected Resource(s) or Data Source(s)", &[Resources]),
                ("Expected Behavior", &[Expected]),
                ("Actual Behavior", &[Actual]),
                ("Relevant Error/Panic Output", &[Panic]),
                ("Sample Terraform Configuration", &[Configuration]),
                ("Steps to Reproduce", &[Steps]),
                ("Debug Logging", &[Debug]),
                ("Important Facts and References", &[Facts]),
            ],
            Self::IonosCloud => &[
                ("Description", &[Actual, Resources]),
                ("Expected behavior", &[Expected]),
                ("Environment", &[Versions]),
                ("Configuration Files", &[Configuration]),
                ("How to Reproduce", &[Steps]),
                ("Error and Debug Output", &[Panic, Debug]),
                ("Additional Notes", &[Facts]),
            ],
            Self::Linode => &[
                ("Terraform and Linode Provider Version", &[Versions]),
                ("Affected Terraform Resources", &[Resources]),
                ("Terraform Config Files", &[Configuration]),
                ("Debug Output", &[Debug]),
                ("Panic Output", &[Panic]),
                ("Expected Behavior", &[Expected]),
                ("Actual Behavior", &[Actual]),
                ("Steps to Reproduce", &[Steps, Facts]),
            ],
            Self::General => &[
                ("Versions", &[Versions]),
                ("Affected resources", &[Resources]),
                ("Configuration", &[Configuration]),
                ("Steps to reproduce", &[Steps]),
                ("Expected behaviour", &[Expected]),
                ("Actual behaviour", &[Actual]),
                ("Error or panic output", &[Panic]),
                ("Debug output", &[Debug]),
                ("How far to believe it", &[Facts]),
            ],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_has_every_section_once() {
        let sections = |form: Form| {
            let mut all: Vec<Section> =
                form.headings().iter().flat_map(|(_, it)| it.iter().copied()).collect();
            all.sort();
            all
        };
        for namespace in ["hashicorp", "ionos-cloud", "linode"] {
            assert_ne!(Form::of(namespace), Form::General);
            assert_eq!(sections(Form::of(namespace)), sections(Form::of("someone-else")));
        }
    }
}
