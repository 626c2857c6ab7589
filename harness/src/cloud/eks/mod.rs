use super::Api;
use crate::http::Reply;

pub(super) static API: Api = Api {
    name: "eks",
    hosts: &[],
    routes: &[],
    error: |_, status| Reply::empty(status),
    objects: |_| Vec::new(),
    clusters: |_| Vec::new(),
};
