//! Which of AWS's services a request is for. Many share a host, or a signing name.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::model::botocore::{self, Metadata};
use crate::base::http::Request;

/// botocore's metadata ends within this many bytes of a model's start.
const HEAD: u64 = 4096;

pub(super) struct AwsService {
    pub name: String,
    /// The folder of its model.
    pub dir: PathBuf,
    metadata: Metadata,
}

pub(super) struct AwsServices {
    pub all: Vec<Arc<AwsService>>,
    known: Mutex<HashMap<Marks, Vec<Arc<AwsService>>>>,
}

/// What a request says of its service.
#[derive(PartialEq, Eq, Hash)]
struct Marks {
    host: String,
    signing_name: Option<String>,
    target_prefix: Option<String>,
    /// The package of the SDK for Go that sent it.
    sdk_name: Option<String>,
    api_version: Option<String>,
}

/// The service in the scope of a request's signature.
pub(super) fn signing_name(request: &Request) -> Option<&str> {
    request.header("authorization")?.split_once("Credential=")?.1.split('/').nth(3)
}

impl Marks {
    fn of(request: &Request) -> Self {
        let sdk_name = || request.header("user-agent")?.split_once(" api/")?.1.split(['#', '/']).next();
        let form = if request.body.starts_with(b"Action=") { &request.body[..] } else { &[] };
        Self {
            host: format!(".{}", request.host()),
            signing_name: signing_name(request).map(String::from),
            target_prefix: request.header("x-amz-target").and_then(|it| Some(it.rsplit_once('.')?.0.into())),
            sdk_name: sdk_name().map(String::from),
            api_version: form_urlencoded::parse(form)
                .find(|(name, _)| name == "Version")
                .map(|(_, it)| it.into()),
        }
    }
}

impl AwsService {
    pub fn read(name: &str, dir: PathBuf) -> Option<Self> {
        let mut head = Vec::new();
        File::open(dir.join("service-2.json")).ok()?.take(HEAD).read_to_end(&mut head).ok()?;
        Some(Self { name: name.into(), dir, metadata: botocore::metadata(&String::from_utf8_lossy(&head))? })
    }

    /// How many of the marks are this service's.
    fn likeness(&self, marks: &Marks) -> usize {
        let Metadata { api_version, endpoint_prefix, service_id, signing_name, target_prefix, .. } =
            &self.metadata;
        let is_own_host = marks.host.contains(&format!(".{endpoint_prefix}."));
        let is_signed = marks.signing_name.as_ref() == Some(signing_name.as_ref().unwrap_or(endpoint_prefix));
        let is_targeted = target_prefix.is_some() && marks.target_prefix == *target_prefix;
        let package = service_id.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase());
        let is_named = marks.sdk_name.as_ref().is_some_and(|name| name.chars().eq(package));
        let count = [is_own_host, is_signed, is_targeted].into_iter().filter(|it| *it).count()
            + 4 * usize::from(is_named);
        if count == 0 { 0 } else { count + usize::from(marks.api_version.as_ref() == Some(api_version)) }
    }
}

impl AwsServices {
    pub fn new(all: impl Iterator<Item = AwsService>) -> Self {
        Self { all: all.map(Arc::new).collect(), known: Mutex::default() }
    }

    /// The services that a request may be for, the likeliest first.
    pub fn likely(&self, request: &Request) -> Vec<Arc<AwsService>> {
        let mut known = self.known.lock().expect("nothing panics while it holds the lock");
        let likely = known.entry(Marks::of(request)).or_insert_with_key(|marks| {
            let mut likely = Vec::from_iter(self.all.iter().filter(|it| it.likeness(marks) > 0).cloned());
            likely.sort_by_key(|it| std::cmp::Reverse(it.likeness(marks)));
            likely
        });
        likely.clone()
    }
}
