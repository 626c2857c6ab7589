//! `provoke serve`, as a program that starts it sees it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

use crate::support::{Folder, Ran};

const THROTTLE: &str = "fault {\noperation = \"eks.ListClusters\"\ntimes = 1\nstatus = 429\n}\n";

struct Served {
    child: Child,
    announced: Value,
    address: String,
}

impl Served {
    fn start(folder: &Folder, flags: &[&str]) -> Self {
        let mut command = folder.command(&[&["serve", "--json"], flags].concat());
        command.env("PROVOKE_MOTO", "off").stdout(Stdio::piped()).stderr(Stdio::null());
        let (mut child, mut line) = (command.spawn().unwrap(), String::new());
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let announced: Value = serde_json::from_str(&line).unwrap();
        let address = announced["url"].as_str().unwrap().replace("http://", "");
        Self { child, announced, address }
    }

    /// The status and the JSON body. An absolute `target` uses the server as a proxy.
    fn send(&self, method: &str, target: &str, body: &str) -> (u16, Value) {
        let (mut socket, mut reply) = (TcpStream::connect(&self.address).unwrap(), String::new());
        let head = format!("Host: {}\r\nConnection: close\r\nContent-Length: {}", self.address, body.len());
        write!(socket, "{method} {target} HTTP/1.1\r\n{head}\r\n\r\n{body}").unwrap();
        socket.read_to_string(&mut reply).unwrap();
        let body = serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1);
        (reply[9..12].parse().unwrap(), body.unwrap_or_default())
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = (kill(Pid::from_raw(self.child.id() as i32), Signal::SIGTERM), self.child.wait());
        }
    }
}

#[test]
fn faults_are_set_and_the_journal_is_read_while_it_runs() {
    let served = Served::start(&Folder::with(&[]), &[]);
    assert_eq!(served.send("PUT", "/_provoke/faults", THROTTLE).0, 200);
    let (status, refusal) = served.send("PUT", "/_provoke/faults", &THROTTLE.replace("List", "Lost"));
    assert!(status == 400 && refusal["error"].as_str().unwrap().contains("eks.ListClusters"), "{refusal}");
    assert_eq!([(); 2].map(|()| served.send("GET", "/clusters", "").0), [429, 200]);
    assert_eq!(served.send("GET", "/_provoke/faults", "").1["faults"][0]["fired"], 1);

    let journal = served.send("GET", "/_provoke/journal?since=1", "").1;
    let [exchange] = &journal["exchanges"].as_array().unwrap()[..] else { panic!("{journal}") };
    assert_eq!((&exchange["operation"], &exchange["status"]), (&"eks.ListClusters".into(), &200.into()));
    served.send("DELETE", "/_provoke/journal", "");
    assert_eq!(served.send("GET", "/_provoke/journal", "").1["oldest"], 2);
}

#[test]
fn the_proxy_and_the_endpoint_lead_to_one_cloud_which_can_be_emptied() {
    let served = Served::start(&Folder::with(&[]), &[]);
    let datacenter = r#"{"properties": {"name": "a", "location": "de/fra"}}"#;
    assert_eq!(served.send("POST", "http://api.ionos.com/cloudapi/v6/datacenters", datacenter).0, 202);
    let count = || served.send("GET", "/cloudapi/v6/datacenters", "").1["items"].as_array().unwrap().len();
    assert_eq!(count(), 1);
    served.send("DELETE", "/_provoke/clouds", "");
    assert_eq!(count(), 0);
}

#[test]
fn it_listens_on_loopback_and_leaves_no_file_when_it_is_stopped() {
    let mut served = Served::start(&Folder::with(&[("f.hcl", THROTTLE)]), &["--faults", "f.hcl"]);
    assert!(served.address.starts_with("127.0.0.1:"));
    assert_eq!(served.send("GET", "/clusters", "").0, 429);
    let authority = Path::new(served.announced["proxy"]["SSL_CERT_FILE"].as_str().unwrap());
    assert!(authority.is_file());
    kill(Pid::from_raw(served.child.id() as i32), Signal::SIGINT).unwrap();
    assert!(served.child.wait().unwrap().success());
    assert!(!authority.parent().unwrap().exists());
}

#[test]
fn a_port_in_use_and_a_bad_file_of_faults_are_named() {
    let folder = Folder::with(&[("f.hcl", "fault {}\n")]);
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    Ran::of(folder.command(&["serve", "--port", &port]).env("PROVOKE_MOTO", "off")).exits(3).says("--port");
    folder.provoke(&["serve", "--faults", "f.hcl"]).exits(2).says("f.hcl");
}

#[test]
fn an_api_of_the_users_own_is_served_from_its_description_with_faults() {
    let thing =
        "{content: {application/json: {schema: {properties: {id: {type: string}, name: {type: string}}}}}}";
    let description = format!(
        "\u{feff}openapi: 3.0.3\r\npaths:\r\n  /things: {{post: {{responses: {{'201': {thing}}}}}}}\r\n  \
         /things/{{id}}: {{get: {{operationId: getThing, responses: {{'200': {thing}}}}}}}\r\n"
    );
    let served = Served::start(&Folder::with(&[("api.yaml", &description)]), &["--openapi", "api.yaml"]);
    let (status, made) = served.send("POST", "/things", r#"{"name": "a"}"#);
    let path = format!("/things/{}", made["id"].as_str().unwrap());
    assert_eq!((status, served.send("GET", &path, "").1), (201, made));
    served.send("PUT", "/_provoke/faults", "fault {\noperation = \"api.getThing\"\nremove = [\"$.name\"]\n}");
    assert_eq!(served.send("GET", &path, "").1.get("name"), None);
}
