//! The folder that stands in for the user's when a whole provider is fuzzed. It only names the provider.

use std::fs;
use std::path::Path;

use super::survey::Subject;
use crate::base::error::{Context, Error, Result};
use crate::base::profile::{self, KubernetesUse};
use crate::base::scratch::Scratch;
use crate::plugin::render;
use crate::scenario::{Cluster, Options, Scenario, Source};

const MAIN: &str = "main.tf";
/// What each resource and data source is called.
pub(super) const LABEL: &str = "main";

pub(crate) struct WholeProvider {
    pub scenario: Scenario,
    _folder: Scratch,
}

pub(super) fn subject_name(resource_type: &str, is_data: bool) -> String {
    if is_data { format!("data.{resource_type}") } else { format!("{resource_type}.{LABEL}") }
}

fn source_in(options: &Options) -> Result<Source> {
    let [given] = &options.providers[..] else {
        return Err(Error::input("with no folder, `provoke fuzz` takes exactly one --provider")
            .remedy("name a folder, or a provider such as --provider aws=6.46.0"));
    };
    let mut source = Source::parse(&given.name).ok_or_else(|| {
        Error::input(format!("--provider names {:?}", given.name)).remedy("write NAME or NAMESPACE/NAME")
    })?;
    if let Some(namespace) = profile::of(&source.name).namespace.filter(|_| !given.name.contains('/')) {
        source.namespace = namespace.into();
    }
    Ok(source)
}

fn write_main(dir: &Path, text: &str) -> Result<()> {
    fs::write(dir.join(MAIN), text).or_machine(format!("cannot write to {}", dir.display()))
}

impl WholeProvider {
    pub fn new(options: &Options) -> Result<Self> {
        let (source, folder) = (source_in(options)?, Scratch::new()?);
        write_main(folder.path(), &(render::requirements([(&*source.name, &source)]) + "\n"))?;
        let mut scenario = Scenario::load(folder.path())?;
        scenario.steps.truncate(1);
        // A resource is made alone, without the objects that it refers to.
        scenario.presume = Some(true);
        scenario.conventions = true;
        scenario.name = format!("--provider {}", options.providers[0]);
        if profile::of(&source.name).kubernetes == KubernetesUse::Client {
            scenario.cluster = Some(Cluster::default());
        }
        Ok(Self { scenario, _folder: folder })
    }
}

/// Writes a configuration with the provider and one subject, whose block is empty.
pub(super) fn write(dir: &Path, source: &Source, settings: &[String], subject: &Subject) -> Result<()> {
    let (name, mode) =
        (render::local_name(&subject.resource_type), if subject.is_data() { "data" } else { "resource" });
    let provider = render::block(&format!("provider \"{name}\""), settings.into()).join("\n");
    let block = format!("{mode} \"{}\" \"{LABEL}\" {{}}", subject.resource_type);
    write_main(dir, &format!("{}\n\n{provider}\n\n{block}\n", render::requirements([(name, source)])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_name_has_its_vendors_namespace() {
        let source = |given: &[&str]| {
            let providers = given.iter().map(|it| it.parse().unwrap()).collect();
            source_in(&Options { providers, ..Options::default() }).map(|it| it.to_string()).ok()
        };
        assert_eq!(source(&["aws=6.46.0"]).unwrap(), "hashicorp/aws");
        assert_eq!(source(&["ionoscloud=./build"]).unwrap(), "ionos-cloud/ionoscloud");
        assert_eq!(source(&["acme/linode=1.0.0"]).unwrap(), "acme/linode");
        assert_eq!(
            [source(&[]), source(&["a=1.0.0", "b=1.0.0"]), source(&["../a=1.0.0"])],
            [None, None, None]
        );
    }
}
