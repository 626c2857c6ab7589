//! The services that a run can derive, and which of them a request is for. Each is loaded when it is first needed.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock};

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::aws_services::{AwsService, AwsServices, signing_name};
use super::codec;
use super::derived::correction::Corrections;
use super::derived::{Called, Derived, by_convention};
use super::guessed::Guessed;
use super::model::botocore;
use super::model::learnt::AllLearnt;
use super::model::{Service, Type, discovery, ionos_sdk, linode_cli, openapi, table};
use crate::base::descriptions::{self, Format, Package};
use crate::base::error::{Context, Result};
use crate::base::http::{Request, glob};

const GOOGLE_HOSTS: &str = "*.googleapis.com";

/// Where descriptions come from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sources {
    /// The folder of each package that the store has unpacked, by its name.
    pub packages: Vec<(String, PathBuf)>,
    /// Why some package could not be had.
    pub lacking: Option<String>,
    /// The text of the user's own description.
    pub openapi: Option<String>,
    /// The text of the user's own corrections.
    pub corrections: Option<String>,
    /// What is known of operations that nothing describes.
    pub learnt: AllLearnt,
}

#[derive(Default)]
pub(crate) struct Catalogue {
    sources: Sources,
    corrections: OnceLock<Arc<Corrections>>,
    aws: OnceLock<AwsServices>,
    /// The files of each Google service, the stable versions first.
    google: OnceLock<HashMap<String, Vec<PathBuf>>>,
    loaded: Mutex<HashMap<PathBuf, Option<Arc<Derived>>>>,
    guessed: Mutex<Guessed>,
}

/// A body's type, with what keeps its service alive.
pub(crate) enum Described {
    BuiltIn(&'static Service, &'static super::model::Operation),
    Derived(Called),
}

impl Described {
    pub fn request(&self) -> Option<Type<'_>> {
        match self {
            Self::BuiltIn(service, operation) => service.request(operation),
            Self::Derived(called) => called.service().request(called.operation()),
        }
    }

    /// Whether it is only what a provider's own types say.
    pub fn is_guessed(&self) -> bool {
        matches!(self, Self::Derived(called) if called.is_guessed())
    }

    /// The type of the reply's document. XML has other names and other nesting.
    pub fn reply(&self, is_xml: bool) -> Option<Type<'_>> {
        match self {
            Self::BuiltIn(service, operation) => service.reply(operation).filter(|_| !is_xml),
            Self::Derived(called) if is_xml && called.is_guessed() => None,
            Self::Derived(called) if is_xml => called.reply_in_xml(),
            Self::Derived(called) => called.service().reply(called.operation()).map(Type::body),
        }
    }
}

fn children(dir: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(dir).into_iter().flatten().flatten().map(|it| it.path()).collect();
    paths.sort();
    paths
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn is_for_aws(request: &Request) -> bool {
    signing_name(request).is_some() || request.host().ends_with(".amazonaws.com")
}

/// Whether a request is for a vendor whose descriptions provoke can fetch.
pub(crate) fn is_derivable(request: &Request) -> bool {
    let mut hosts = descriptions::all().filter_map(|package| package.format.host()).chain([GOOGLE_HOSTS]);
    is_for_aws(request) || hosts.any(|pattern| glob(pattern, request.host()))
}

impl Catalogue {
    pub fn new(mut sources: Sources) -> Arc<Self> {
        let guessed = Guessed::new(std::mem::take(&mut sources.learnt)).into();
        Arc::new(Self { sources, guessed, ..Self::default() })
    }

    /// Refuses files of the user's that cannot be used. `openapi` and `corrections` are their names.
    pub fn check(sources: &Sources, openapi: &str, corrections: &str) -> Result<()> {
        let with_name = |name: &str, error: crate::Error| error.within(format!("cannot use {name}"));
        sources.openapi.as_deref().map(openapi::load).transpose().map_err(|it| with_name(openapi, it))?;
        sources
            .corrections
            .as_deref()
            .map(Corrections::parse)
            .transpose()
            .map_err(|it| with_name(corrections, it))?;
        Ok(())
    }

    pub fn lacking(&self) -> Option<&str> {
        self.sources.lacking.as_deref()
    }

    fn packages(&self) -> impl Iterator<Item = (&'static Package, &Path)> {
        self.sources
            .packages
            .iter()
            .filter_map(|(name, dir)| Some((descriptions::named(name)?, dir.as_path())))
    }

    fn dir_of(&self, format: Format) -> Option<&Path> {
        self.packages().find(|(package, _)| package.format == format).map(|(_, dir)| dir)
    }

    fn corrections(&self) -> &Arc<Corrections> {
        self.corrections.get_or_init(|| {
            let own = self.sources.corrections.as_deref().and_then(|text| Corrections::parse(text).ok());
            Corrections::with_built_in(own.unwrap_or_default()).into()
        })
    }

    pub fn guessed(&self) -> MutexGuard<'_, Guessed> {
        self.guessed.lock().expect("nothing panics while it learns")
    }

    /// The operation that a request calls by REST's conventions.
    pub fn guess(&self, request: &Request) -> Called {
        self.guessed().called(&by_convention::operation(request), self.corrections())
    }

    /// Whether a request that fits no operation is one that conventions cannot serve well: its service has a description,
    /// and so would refuse it, or is one of AWS's, which follow other conventions.
    pub fn knows_better_than_to_guess(&self, request: &Request) -> bool {
        let is_on = |pattern: &str| glob(pattern, request.host());
        is_for_aws(request)
            || (is_on(GOOGLE_HOSTS) && self.google_for(request).next().is_some())
            || self.packages().any(|(package, _)| package.format.host().is_some_and(is_on))
    }

    /// The store has checked every file, so one that does not load is a service that provoke does not serve.
    fn load(&self, path: &Path, load: impl FnOnce() -> Result<Service>) -> Option<Arc<Derived>> {
        let mut loaded = self.loaded.lock().expect("no loader panics");
        loaded
            .entry(path.into())
            .or_insert_with(|| Some(Derived::new(load().ok()?, self.corrections().clone())))
            .clone()
    }

    fn aws(&self) -> &AwsServices {
        self.aws.get_or_init(|| {
            let dirs = self.dir_of(Format::Botocore).map(children).unwrap_or_default();
            let newest = |dir: &PathBuf| AwsService::read(file_name(dir), children(dir).pop()?);
            AwsServices::new(dirs.iter().filter_map(newest))
        })
    }

    fn load_aws(&self, AwsService { name, dir, .. }: &AwsService) -> Option<Arc<Derived>> {
        self.load(dir, || {
            let model = fs::read_to_string(dir.join("service-2.json")).or_machine(name)?;
            botocore::load(name, &model, fs::read_to_string(dir.join("waiters-2.json")).ok().as_deref())
                .or_machine(name)
        })
    }

    /// Each version of a Google service.
    fn google(&self, name: &str) -> impl Iterator<Item = Arc<Derived>> {
        let files = self.google.get_or_init(|| {
            let mut files: HashMap<String, Vec<PathBuf>> = HashMap::new();
            let mut all = self.dir_of(Format::Discovery).map(children).unwrap_or_default();
            all.sort_by_key(|file| ["alpha", "beta"].map(|it| file_name(file).contains(it)));
            for file in all {
                files
                    .entry(file_name(&file).split('.').next().unwrap_or_default().into())
                    .or_default()
                    .push(file);
            }
            files
        });
        let load = |file: &PathBuf| {
            self.load(file, || discovery::load(&fs::read_to_string(file).or_machine("")?).or_machine(""))
        };
        files.get(name).into_iter().flatten().filter_map(load)
    }

    /// The one service in a package of IONOS's or Linode's.
    fn load_package(&self, package: &Package, dir: &Path) -> Option<Arc<Derived>> {
        let sources = |folder| {
            children(&dir.join(folder))
                .iter()
                .filter_map(|it| fs::read_to_string(it).ok())
                .collect::<Vec<_>>()
        };
        match package.format {
            Format::IonosSdk { service, root, .. } => {
                self.load(dir, || Ok(ionos_sdk::load(service, root, &sources("models"), &sources("api"))))
            }
            Format::LinodeCli => self
                .load(dir, || linode_cli::load(&fs::read(dir.join("data-3")).or_machine("")?).or_machine("")),
            Format::Botocore | Format::Discovery => None,
        }
    }

    fn own(&self) -> Option<Arc<Derived>> {
        let text = self.sources.openapi.as_ref()?;
        self.load(Path::new(openapi::NAME), || openapi::load(text))
    }

    fn find_aws(&self, request: &Request) -> Option<Called> {
        // S3 has the bucket in the host, and in the path only if the host has none.
        static BUCKET: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"^(.+)\.s3(?:express-[\w-]+)?[.-]").expect("valid"));
        let action = codec::action(request);
        self.aws().likely(request).iter().find_map(|service| {
            let derived = self.load_aws(service)?;
            let bucket = BUCKET.captures(request.host()).filter(|_| service.name == "s3");
            let path =
                bucket.map_or(request.path.clone(), |bucket| format!("/{}{}", &bucket[1], request.path));
            match &action {
                Some(action) => derived.named(&format!("{}.{action}", service.name)),
                None => derived.at_path(request, &path),
            }
        })
    }

    /// A service's name is in its host, perhaps beside a region, or else it starts the path.
    fn google_for(&self, request: &Request) -> impl Iterator<Item = Arc<Derived>> {
        let names = request.host().split(['.', '-']).chain(request.path.split('/').nth(1));
        names.flat_map(|name| self.google(name))
    }

    /// The shortest middle with which a path that starts with `before` and ends with `after` fits one of Google's routes.
    pub fn completion(&self, request: &Request, before: &str, after: &str) -> Option<String> {
        self.google_for(request).find_map(|derived| {
            let routes = derived.service.operations.iter().map(|operation| &operation.route);
            let fitting =
                routes.filter(|it| it.method == request.method).filter_map(|it| it.middle(before, after));
            fitting.min_by_key(|middle| (!middle.starts_with("projects/"), middle.len()))
        })
    }

    /// The operation that a request calls. `is_direct` says that it came to provoke's own address, and so has no host.
    pub fn find(&self, request: &Request, is_direct: bool) -> Option<Called> {
        let is_on = |pattern: &str| is_direct || glob(pattern, request.host());
        let packaged = self.packages().filter(|(package, _)| package.format.host().is_some_and(is_on));
        let mut services =
            self.own().into_iter().chain(packaged.filter_map(|(it, dir)| self.load_package(it, dir)));
        let of_vendor = if is_for_aws(request) {
            self.find_aws(request)
        } else if is_on(GOOGLE_HOSTS) {
            self.google_for(request).find_map(|it| it.at_path(request, &request.path))
        } else {
            None
        };
        of_vendor.or_else(|| services.find_map(|derived| derived.at_path(request, &request.path)))
    }

    /// Every service by its file, or `None` for one that does not load.
    #[cfg(test)]
    pub fn load_all(&self) -> HashMap<PathBuf, Option<Arc<Derived>>> {
        self.aws().all.iter().for_each(|service| drop(self.load_aws(service)));
        for file in self.dir_of(Format::Discovery).map(children).unwrap_or_default() {
            self.google(file_name(&file).split('.').next().unwrap_or_default()).for_each(drop);
        }
        self.packages().for_each(|(package, dir)| drop(self.load_package(package, dir)));
        self.loaded.lock().unwrap().clone()
    }

    /// The operation of this name, in a built-in cloud or a derived one, or as far as it has been learnt.
    pub fn describe(&self, name: &str) -> Option<Described> {
        if let Some((service, operation)) = table::operation(name) {
            return Some(Described::BuiltIn(service, operation));
        }
        if name.contains(' ') {
            let guessed = &mut self.guessed();
            return guessed.get(name).map(|_| Described::Derived(guessed.called(name, self.corrections())));
        }
        let prefix = name.split('.').next()?;
        let aws = self.aws().all.iter().filter(|it| it.name == prefix).filter_map(|it| self.load_aws(it));
        let packaged = self.packages().filter(|(it, _)| it.format.service() == Some(prefix));
        let others = packaged.filter_map(|(it, dir)| self.load_package(it, dir)).chain(self.own());
        // Cloud SQL's operations are not named after their service.
        let google = self.google(if prefix == "sql" { "sqladmin" } else { prefix });
        aws.chain(google).chain(others).find_map(|derived| derived.named(name)).map(Described::Derived)
    }
}
