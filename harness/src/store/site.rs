//! How HashiCorp and OpenTofu lay out the releases of their CLIs.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::listing::architecture;
use super::version;
use crate::scenario::CliName;

/// The release site of one CLI, or a mirror of it. Its URLs may hold a token, so no message shows them.
#[derive(Debug, Clone)]
pub(super) struct Site {
    cli: CliName,
    /// The URL of the list of versions.
    pub list: String,
    /// The URL above the folders of the versions.
    root: String,
}

impl Site {
    pub(super) fn of_maker(cli: CliName) -> Self {
        match cli {
            CliName::Terraform => Self::mirror(cli, "https://releases.hashicorp.com/terraform"),
            CliName::OpenTofu => Self {
                cli,
                list: "https://get.opentofu.org/tofu/api.json".into(),
                root: "https://github.com/opentofu/opentofu/releases/download".into(),
            },
        }
    }

    /// A site that has its list beside the folders of the versions.
    pub(super) fn mirror(cli: CliName, root: &str) -> Self {
        let list = match cli {
            CliName::Terraform => format!("{root}/index.json"),
            CliName::OpenTofu => format!("{root}/api.json"),
        };
        Self { cli, list, root: root.into() }
    }

    /// The variable that names a mirror.
    pub(super) fn variable(cli: CliName) -> &'static str {
        match cli {
            CliName::Terraform => "PROVOKE_TERRAFORM_RELEASES",
            CliName::OpenTofu => "PROVOKE_OPENTOFU_RELEASES",
        }
    }

    /// The name of the archive for this machine. OpenTofu has zips too, but a mirror need not keep them.
    pub(super) fn archive(&self, version: &str) -> String {
        match self.cli {
            CliName::Terraform => format!("terraform_{version}_linux_{}.zip", architecture()),
            CliName::OpenTofu => format!("tofu_{version}_linux_{}.tar.gz", architecture()),
        }
    }

    /// The name of the file that gives the SHA-256 of each archive.
    pub(super) fn checksums(&self, version: &str) -> String {
        match self.cli {
            CliName::Terraform => format!("terraform_{version}_SHA256SUMS"),
            CliName::OpenTofu => format!("tofu_{version}_SHA256SUMS"),
        }
    }

    pub(super) fn url(&self, version: &str, file: &str) -> String {
        match self.cli {
            CliName::Terraform => format!("{}/{version}/{file}", self.root),
            CliName::OpenTofu => format!("{}/v{version}/{file}", self.root),
        }
    }

    /// The versions in `list` that have an archive for this machine.
    pub(super) fn versions(&self, list: &[u8]) -> serde_json::Result<Vec<String>> {
        let mut versions = Vec::new();
        match self.cli {
            CliName::Terraform => {
                for (version, release) in serde_json::from_slice::<TerraformList>(list)?.versions {
                    let archive = self.archive(&version);
                    if release.builds.iter().flatten().any(|build| build.filename == archive) {
                        versions.push(version);
                    }
                }
            }
            CliName::OpenTofu => {
                for release in serde_json::from_slice::<OpenTofuList>(list)?.versions {
                    if release.files.contains(&self.archive(&release.id)) {
                        versions.push(release.id);
                    }
                }
            }
        }
        versions.retain(|text| version::is_version(text));
        Ok(versions)
    }
}

/// The SHA-256 of `file` in the output of `sha256sum`.
pub(super) fn checksum<'a>(checksums: &'a str, file: &str) -> Option<&'a str> {
    let mut lines = checksums.lines().filter_map(|line| line.trim().split_once(' '));
    lines.find(|(_, name)| name.trim_start_matches([' ', '*']) == file).map(|(sha256, _)| sha256)
}

#[derive(Deserialize)]
struct TerraformList {
    versions: BTreeMap<String, TerraformRelease>,
}

#[derive(Deserialize)]
struct TerraformRelease {
    builds: Option<Vec<TerraformBuild>>,
}

#[derive(Deserialize)]
struct TerraformBuild {
    filename: String,
}

#[derive(Deserialize)]
struct OpenTofuList {
    versions: Vec<OpenTofuRelease>,
}

#[derive(Deserialize)]
struct OpenTofuRelease {
    id: String,
    #[serde(default)]
    files: Vec<String>,
}
