//! The engine on small descriptions of the tests' own. `tools/vendor_clients` and `scenarios/derived` use the real ones.

mod aws;
mod conventions;
mod google;
mod openapi;

use std::fs;
use std::sync::Arc;

use serde_json::Value;
use tempfile::TempDir;

use super::DerivedCloud;
use crate::base::http::{Headers, Reply, Request};
use crate::cloud::catalogue::{Catalogue, Sources};

struct Client {
    catalogue: Arc<Catalogue>,
    cloud: DerivedCloud,
    origin: &'static str,
    presumes: bool,
    guesses: bool,
    _dir: TempDir,
}

impl Client {
    /// `file` is a path in the package, and what is there.
    fn new(origin: &'static str, file: Option<(&str, &str, Value)>, mut sources: Sources) -> Self {
        let dir = TempDir::new().unwrap();
        if let Some((package, path, description)) = file {
            let path = dir.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, description.to_string()).unwrap();
            sources.packages.push((package.into(), dir.path().into()));
        }
        Self {
            catalogue: Catalogue::new(sources),
            cloud: DerivedCloud::default(),
            origin,
            presumes: false,
            guesses: false,
            _dir: dir,
        }
    }

    /// `line` is a method and a path.
    fn send(&mut self, line: &str, headers: Headers, body: &Value) -> Reply {
        let (method, path) = line.split_once(' ').unwrap();
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let request = Request { headers, ..Request::new(method, &format!("{}{path}", self.origin), body) };
        let guessed = || self.guesses.then(|| self.catalogue.guess(&request));
        let called = self
            .catalogue
            .find(&request, false)
            .or_else(guessed)
            .unwrap_or_else(|| panic!("{line} is not served"));
        self.cloud.serve(&called, &request, self.presumes)
    }

    fn status(&mut self, line: &str, body: Value) -> u16 {
        self.send(line, Vec::new(), &body).status
    }

    #[track_caller]
    fn ok(&mut self, line: &str, body: Value) -> Value {
        let reply = self.send(line, Vec::new(), &body);
        assert!(reply.is_success(), "{line}: {}", document(&reply));
        document(&reply)
    }
}

fn document(reply: &Reply) -> Value {
    serde_json::from_slice(&reply.body).unwrap_or_default()
}
