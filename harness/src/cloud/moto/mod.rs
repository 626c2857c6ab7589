//! The AWS services that provoke does not model, served by the user's own moto, started on first use.

mod find;

use std::path::PathBuf;

use tokio::sync::{Mutex, OnceCell};

use crate::base::error::{Error, Result};
use crate::base::http::{Reply, Request, glob};
use crate::cloud::APIS;
use crate::cloud::sidecar::client::Client;
use crate::cloud::sidecar::process::{OnSpawn, Process, free_ports};
pub(crate) use find::Installation;

pub(crate) const HOW_TO_GET: &str = "install moto with `pip install 'moto[server]'`, and put its \
    moto_server on PATH or name it in PROVOKE_MOTO";

/// Takes the port, then the module search path. The seed makes the ids of a serial run repeat.
const START: &str = "\
import os, sys
port, sys.path[:] = sys.argv[1], sys.argv[2:]
os.environ.update(MOTO_IAM_LOAD_MANAGED_POLICIES='true', AWS_EC2_METADATA_DISABLED='true', HOME=os.getcwd())
import logging
logging.getLogger('werkzeug').setLevel(logging.ERROR)
from moto.moto_api._internal import mock_random
from moto.server import main
mock_random.seed(0)
main(['--host', '127.0.0.1', '--port', port])
";

/// Whether a request that no built-in cloud serves is moto's. EKS never is, because its clusters are
/// provoke's own.
pub(crate) fn takes(request: &Request) -> bool {
    let host = request.host();
    ["*.amazonaws.com", "*.api.aws"].iter().any(|pattern| glob(pattern, host))
        && !["eks.*", "fips.eks.*", "*.eks.amazonaws.com"].iter().any(|pattern| glob(pattern, host))
}

/// The reply with which an AWS service refuses a request.
pub(crate) fn error(request: &Request, status: u16) -> Reply {
    if request.host().split('.').any(|label| label == "s3") {
        let code = match status {
            401 | 403 => "AccessDenied",
            404 => "NoSuchBucket",
            409 => "OperationAborted",
            429 | 503 => "SlowDown",
            500.. => "InternalError",
            _ => "InvalidRequest",
        };
        let body = format!("<Error><Code>{code}</Code><Message>{code}</Message></Error>");
        return Reply::text(status, "application/xml", body);
    }
    // The query and JSON protocols have the same envelopes in every service.
    APIS.iter().find(|api| api.name == "eks").expect("EKS is built in").error(request, status)
}

/// Dropping it kills the server.
pub(crate) struct Moto {
    installation: Installation,
    dir: PathBuf,
    on_spawn: OnSpawn,
    running: OnceCell<(Process, Client)>,
    /// moto has no locks of its own, and answers 500 when one request changes what another is listing.
    turn: Mutex<()>,
}

impl Moto {
    /// Starts nothing. The server keeps its log in `dir`, and `on_spawn` is told its process id.
    pub fn new(installation: Installation, dir: PathBuf, on_spawn: OnSpawn) -> Self {
        Self { installation, dir, on_spawn, running: OnceCell::new(), turn: Mutex::new(()) }
    }

    pub async fn serve(&self, request: &Request) -> Result<Reply> {
        let (process, client) = self.running.get_or_try_init(|| self.start()).await.map_err(with_remedy)?;
        let mut request = request.clone();
        // A fault cannot edit a compressed body.
        request.headers.retain(|(name, _)| name != "accept-encoding");
        let _turn = self.turn.lock().await;
        match client.send(&request).await {
            Ok(reply) => Ok(reply),
            Err(cause) => Err(with_remedy(process.failure(cause.to_string()).await)),
        }
    }

    async fn start(&self) -> Result<(Process, Client)> {
        let [port] = free_ports()?;
        let mut arguments = ["-I", "-S", "-B", "-c", START, &port.to_string()].map(String::from).to_vec();
        arguments.extend(self.installation.module_path.iter().map(|dir| dir.display().to_string()));
        let process =
            Process::spawn("moto", &self.installation.python, &arguments, &self.dir, &self.on_spawn)?;
        let listens = || async { tokio::net::TcpStream::connect(("127.0.0.1", port)).await.is_ok() };
        process.ready(listens).await?;
        Ok((process, Client::new(port, None).keeping_hosts()))
    }
}

fn with_remedy(error: Error) -> Error {
    error.remedy("reinstall it with `pip install --upgrade 'moto[server]'`, or set PROVOKE_MOTO=off")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn to(host: &str, body: &'static str) -> Request {
        Request::new("POST", &format!("https://{host}/"), body)
    }

    #[test]
    fn moto_takes_every_aws_service_but_eks() {
        for host in ["iam.amazonaws.com", "kms.eu-west-1.amazonaws.com", "a.s3.amazonaws.com"] {
            assert!(takes(&to(host, "")), "{host}");
        }
        for host in ["eks.eu-west-1.amazonaws.com", "fips.eks.us-east-1.amazonaws.com", "api.ionos.com"] {
            assert!(!takes(&to(host, "")), "{host}");
        }
    }

    #[test]
    fn an_error_comes_in_the_envelope_of_its_service() {
        let start = |host, body| error(&to(host, body), 403).body.slice(..9);
        assert_eq!(start("iam.amazonaws.com", "Action=GetRole"), "<ErrorRes");
        assert_eq!(start("ec2.us-east-1.amazonaws.com", "Action=CreateVpc"), "<Response");
        assert_eq!(start("a.s3.amazonaws.com", ""), "<Error><C");
        assert_eq!(start("kms.us-east-1.amazonaws.com", "{}"), "{\"message");
    }
}
