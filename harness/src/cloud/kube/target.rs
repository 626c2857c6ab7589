//! What a request's method and path mean to Kubernetes.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::base::http::Request;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');

/// The address of one object.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Id {
    /// `v1` or `apps/v1`.
    pub api_version: String,
    pub resource: String,
    pub namespace: Option<String>,
    pub name: String,
}

impl Id {
    pub fn new(api_version: &str, resource: &str, namespace: Option<&str>, name: &str) -> Self {
        let namespace = namespace.map(String::from);
        Self { api_version: api_version.into(), resource: resource.into(), namespace, name: name.into() }
    }

    /// An object of the core group.
    pub fn core(resource: &str, namespace: Option<&str>, name: &str) -> Self {
        Self::new("v1", resource, namespace, name)
    }

    /// The resource with its group, such as `deployments.apps` or `pods`, whichever version is in use.
    pub fn group_resource(&self) -> String {
        match self.api_version.split_once('/') {
            // Ingresses are all that this group still serves in 1.20, and they have two addresses.
            Some(("extensions", _)) => format!("{}.networking.k8s.io", self.resource),
            Some((group, _)) => format!("{}.{group}", self.resource),
            None => self.resource.clone(),
        }
    }

    /// `namespace/name`, or the name alone.
    pub fn full_name(&self) -> String {
        self.namespace
            .as_ref()
            .map_or_else(|| self.name.clone(), |namespace| format!("{namespace}/{}", self.name))
    }

    /// Unique within a cluster.
    pub fn key(&self) -> String {
        format!("{}/{}", self.group_resource(), self.full_name())
    }

    pub fn collection(&self) -> String {
        let root = if self.api_version.contains('/') { "apis" } else { "api" };
        let scope =
            self.namespace.as_ref().map(|name| format!("/namespaces/{}", utf8_percent_encode(name, ESCAPED)));
        format!("/{root}/{}{}/{}", self.api_version, scope.unwrap_or_default(), self.resource)
    }

    pub fn path(&self) -> String {
        format!("{}/{}", self.collection(), utf8_percent_encode(&self.name, ESCAPED))
    }
}

/// A request for objects, as opposed to discovery and the like.
#[derive(Debug, PartialEq)]
pub(super) struct Target {
    pub verb: &'static str,
    api_version: String,
    pub resource: String,
    namespace: Option<String>,
    pub name: Option<String>,
    subresource: Option<String>,
    /// Helm sent it for an object of a chart. Old releases of Helm do not say.
    pub from_chart: bool,
}

impl Target {
    pub fn of(request: &Request) -> Option<Self> {
        let segments: Vec<&str> = request.path.split('/').filter(|segment| !segment.is_empty()).collect();
        let (api_version, rest) = match &segments[..] {
            ["api", version, rest @ ..] => (version.to_string(), rest),
            ["apis", group, version, rest @ ..] => (format!("{group}/{version}"), rest),
            _ => return None,
        };
        let (watch, rest) = match rest {
            ["watch", rest @ ..] => (true, rest),
            _ => (request.param("watch").is_some_and(|value| !matches!(&*value, "false" | "0")), rest),
        };
        let decode = |segment: &&str| percent_decode_str(segment).decode_utf8_lossy().into_owned();
        let (namespace, rest) = match rest {
            ["namespaces", _] | ["namespaces", _, "status" | "finalize"] => (None, rest),
            ["namespaces", namespace, rest @ ..] => (Some(decode(namespace)), rest),
            _ => (None, rest),
        };
        let (resource, name, subresource) = (rest.first()?.to_string(), rest.get(1).map(decode), rest.get(2));
        let verb = match (&*request.method, name.is_some()) {
            ("POST", _) => "create",
            ("PUT", _) => "update",
            ("PATCH", _) => "patch",
            ("DELETE", true) => "delete",
            ("DELETE", false) => "deletecollection",
            _ if watch => "watch",
            (_, true) => "get",
            (_, false) => "list",
        };
        let from_chart =
            request.param("fieldManager").is_some_and(|name| name.starts_with("terraform-provider-helm"));
        Some(Self {
            verb,
            api_version,
            resource,
            namespace,
            name,
            subresource: subresource.map(decode),
            from_chart,
        })
    }

    /// The object of this name in the collection that the request addresses.
    pub fn id(&self, name: &str) -> Id {
        Id::new(&self.api_version, &self.resource, self.namespace.as_deref(), name)
    }

    pub fn is_subresource(&self) -> bool {
        self.subresource.is_some()
    }
}

/// The name by which faults and findings know a request, such as `kube.list.secrets`.
pub(crate) fn operation(request: &Request) -> String {
    if let Some(Target { verb, resource, subresource, .. }) = Target::of(request) {
        return format!(
            "kube.{verb}.{resource}{}",
            subresource.map(|name| format!(".{name}")).unwrap_or_default()
        );
    }
    let name = match request.path.split('/').find(|segment| !segment.is_empty()) {
        None | Some("api" | "apis") => "discovery",
        Some("openapi" | "swagger.json") => "openapi",
        Some("version") => "version",
        Some("healthz" | "livez" | "readyz") => "health",
        Some(_) => "other",
    };
    format!("kube.{name}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operations_are_named_by_verb_and_resource() {
        for (method, path, expected) in [
            (
                "GET",
                "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
                "list.customresourcedefinitions",
            ),
            ("GET", "/api/v1/namespaces/a", "get.namespaces"),
            ("PUT", "/api/v1/namespaces/a/finalize", "update.namespaces.finalize"),
            ("POST", "/api/v1/namespaces/a/secrets", "create.secrets"),
            ("DELETE", "/api/v1/namespaces/a/secrets", "deletecollection.secrets"),
            ("PATCH", "/apis/apps/v1/namespaces/a/deployments/b/scale", "patch.deployments.scale"),
            ("GET", "/apis/batch/v1/namespaces/a/jobs?watch=true", "watch.jobs"),
            ("GET", "/apis/batch/v1/jobs?watch=false", "list.jobs"),
            ("GET", "/api/v1/watch/namespaces/a/pods/b", "watch.pods"),
            ("GET", "/api/v1?timeout=32s", "discovery"),
            ("GET", "/apis/apps/v1", "discovery"),
            ("GET", "/openapi/v3/apis/apps/v1", "openapi"),
            ("GET", "/version/", "version"),
        ] {
            assert_eq!(operation(&Request::new(method, path, "")), format!("kube.{expected}"));
        }
    }

    #[test]
    fn the_objects_of_a_chart_are_known_by_their_field_manager() {
        let from_chart = |manager| {
            let url = format!("/api/v1/namespaces?fieldManager={manager}");
            Target::of(&Request::new("POST", &url, "")).unwrap().from_chart
        };
        assert!(from_chart("terraform-provider-helm_v3.1.2"));
        assert!(!from_chart("Terraform"));
    }

    #[test]
    fn an_id_leads_back_to_its_path() {
        for path in ["/api/v1/namespaces/a", "/apis/rbac.authorization.k8s.io/v1/namespaces/a/roles/b%3Ac"] {
            let target = Target::of(&Request::new("GET", path, "")).unwrap();
            assert_eq!(target.id(target.name.as_ref().unwrap()).path(), path);
        }
    }

    #[test]
    fn an_object_has_one_key_in_every_version() {
        let key = |api_version| Id::new(api_version, "ingresses", Some("a"), "b").key();
        assert_eq!(key("extensions/v1beta1"), key("networking.k8s.io/v1"));
    }
}
