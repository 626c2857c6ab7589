//! Which functions are the provider's own, and which of those serve a resource type.

use std::collections::{BTreeSet, HashMap};

use crate::plugin::probes::table::Table;

/// A provider with no more functions than this is covered whole.
const SMALL: usize = 4_000;

/// The import path in a function's name. The arguments of a generic function may hold other paths.
pub(super) fn package(name: &str) -> &str {
    let path = name.split_once('[').map_or(name, |(path, _)| path);
    let last = path.rfind('/').unwrap_or(0);
    path[last..].find('.').map_or(path, |dot| &path[..last + dot])
}

/// `eks.resourceClusterRead`
pub(super) fn short_name(name: &str) -> &str {
    &name[package(name).rfind('/').map_or(0, |slash| slash + 1)..]
}

fn is_own(name: &str, module: Option<&str>) -> bool {
    let in_module = match module {
        Some(module) => name.strip_prefix(module).is_some_and(|rest| rest.starts_with(['/', '.'])),
        None => package(name).split('/').any(|part| part.starts_with("terraform-provider-")),
    };
    in_module && !name.contains("/vendor/")
}

/// Initialisers run before the handshake, and so before any breakpoint is set.
pub(super) fn is_initialiser(name: &str) -> bool {
    let function = name[package(name).len()..].trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    matches!(function, ".init" | ".map.init" | ".init.ializers")
}

/// `eks`, for a package in or below `internal/service/eks`.
pub(super) fn service(package: &str) -> Option<&str> {
    package.split('/').skip_while(|part| !matches!(*part, "service" | "services")).nth(1)
}

/// The words of a resource type, less the provider's name.
fn words(resource_type: &str) -> Vec<&str> {
    resource_type.split('_').skip(1).collect()
}

/// A configuration may hold other providers' types too. All are kept if the module's name fits none.
fn own_types<'a>(types: &'a [String], module: &str) -> Vec<&'a String> {
    let is_own = |name: &&String| name.split('_').next().is_some_and(|provider| module.contains(provider));
    let own: Vec<_> = types.iter().filter(is_own).collect();
    if own.is_empty() { types.iter().collect() } else { own }
}

/// The service whose name is the longest run of the type's first words.
fn service_for<'a>(words: &[&str], services: &'a HashMap<String, Vec<u64>>) -> Option<&'a Vec<u64>> {
    (1..=words.len()).rev().find_map(|count| services.get(&words[..count].concat()))
}

/// A type's first word usually names its service, whose files share their helpers.
fn file_serves(path: &str, resource_type: &str) -> bool {
    let (provider, words) = (resource_type.split('_').next(), words(resource_type));
    let stem = path.rsplit('/').next().unwrap_or(path).trim_end_matches(".go");
    let is_prefix = |word: &&str| matches!(*word, "resource" | "data" | "source") || Some(*word) == provider;
    let file: Vec<&str> = stem.split('_').skip_while(is_prefix).collect();
    !words.is_empty() && (file.first() == words.first() || file.ends_with(&words))
}

/// The provider's own functions.
#[derive(Default)]
pub(super) struct Own {
    module: Option<String>,
    all: Vec<u64>,
    /// Those of package `main`, whose names do not hold the module.
    in_main: Vec<u64>,
    services: HashMap<String, Vec<u64>>,
    /// Go compiles a generic helper again for each type. In aws, those copies are nearly half of all blocks.
    helper_copies: BTreeSet<u64>,
}

impl Own {
    pub fn new(module: Option<String>) -> Self {
        Self { module, ..Self::default() }
    }

    pub fn consider(&mut self, function: u64, name: &str) {
        if is_own(name, self.module.as_deref()) {
            self.all.push(function);
            if let Some(service) = service(package(name)) {
                self.services.entry(service.into()).or_default().push(function);
            } else if name.contains('[') {
                self.helper_copies.insert(function);
            }
        } else if package(name) == "main" {
            self.in_main.push(function);
        }
    }

    /// Those that serve the types, in the order of their addresses. All of them, if none seems to.
    pub fn serving(mut self, types: &[String], table: &mut Table) -> Result<Vec<u64>, String> {
        // Package `main` only starts the server, unless it is the provider's only package.
        if self.all.is_empty() && self.module.is_some() {
            return Ok(self.in_main);
        }
        if self.all.len() <= SMALL {
            return Ok(self.all);
        }
        self.all.retain(|function| !self.helper_copies.contains(function));
        let (mut chosen, mut wanted) = (BTreeSet::new(), Vec::new());
        for resource_type in own_types(types, self.module.as_deref().unwrap_or_default()) {
            let service = service_for(&words(resource_type), &self.services);
            chosen.extend(service.into_iter().flatten());
            wanted.push((resource_type, service.is_some()));
        }
        let (mut last_file, mut serves) = (String::new(), false);
        for &function in &self.all {
            let file = table.file(function)?;
            if file != last_file {
                // A service package may hold only helpers, but the resource is never in another service's.
                serves = wanted.iter().any(|&(resource_type, has_service)| {
                    file_serves(file, resource_type) && !(has_service && service(file).is_some())
                });
                file.clone_into(&mut last_file);
            }
            if serves {
                chosen.insert(function);
            }
        }
        Ok(if chosen.is_empty() { self.all } else { chosen.into_iter().collect() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_name_starts_at_the_package_even_for_a_generic_function() {
        assert_eq!(short_name("a.com/p/service/eks.(*r).Read.func1"), "eks.(*r).Read.func1");
        assert_eq!(short_name("a.com/p/flex.Map[go.shape.*a.com/b.T]"), "flex.Map[go.shape.*a.com/b.T]");
    }

    #[test]
    fn dependencies_are_not_the_providers_own_code() {
        let module = Some("a.com/terraform-provider-x");
        assert!(is_own("a.com/terraform-provider-x/x.read", module));
        assert!(!is_own("a.com/terraform-provider-xy/x.read", module));
        assert!(is_own("a.com/terraform-provider-x/x.read", None));
        assert!(!is_own("a.com/terraform-provider-x/vendor/b.com/sdk.Get", None));
        assert!(!is_own("slices.Sort[a.com/terraform-provider-x/x.T]", None));
    }

    #[test]
    fn a_module_without_a_slash_has_its_own_code() {
        let names = ["runtime.main", "terraform-provider-hashicups/internal/provider.New", "main.main"];
        for module in [Some("terraform-provider-hashicups".into()), None] {
            let mut own = Own::new(module);
            for (function, name) in (0..).zip(names) {
                own.consider(function, name);
            }
            assert_eq!((own.all, own.in_main), (vec![1], vec![2]));
        }
        assert!(is_own("hashicups/internal/provider.New", Some("hashicups")));
    }

    #[test]
    fn a_closure_in_an_initialiser_is_not_one() {
        assert!(is_initialiser("a.com/p.init") && is_initialiser("a.com/p.map.init.12"));
        assert!(!is_initialiser("a.com/p.init.func1") && !is_initialiser("a.com/p.(*client).init"));
    }

    #[test]
    fn the_service_with_the_longest_name_serves_a_type() {
        let services = HashMap::from([("container".into(), vec![1]), ("containeranalysis".into(), vec![2])]);
        assert_eq!(service_for(&words("google_container_cluster"), &services), Some(&vec![1]));
        assert_eq!(service_for(&words("google_container_analysis_note"), &services), Some(&vec![2]));
        assert_eq!(service_for(&words("google_project"), &services), None);
    }

    #[test]
    fn the_types_of_another_provider_select_nothing() {
        let types = ["aws_eks_cluster".into(), "google_container_cluster".into()];
        assert_eq!(own_types(&types, "a.com/terraform-provider-aws"), ["aws_eks_cluster"]);
        assert_eq!(own_types(&types, "a.com/renamed").len(), 2);
    }

    #[test]
    fn a_file_serves_the_types_whose_words_it_has() {
        assert!(file_serves("aws/resource_aws_eks_node_group.go", "aws_eks_cluster"));
        assert!(file_serves("google/container_operation.go", "google_container_cluster"));
        assert!(file_serves("ec2/vpc_subnet.go", "aws_subnet"));
        assert!(!file_serves("eks/resource_aws_ecs_cluster.go", "aws_eks_cluster"));
    }
}
