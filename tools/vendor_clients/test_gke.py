"""GKE, through google-api-python-client. The API does not page its clusters, pools or operations."""

# The vendor's client has no type annotations.
# mypy: disable-error-code="import-untyped"

import os
from typing import Any

import httplib2
from google_auth_httplib2 import AuthorizedHttp
from googleapiclient import discovery
from googleapiclient.errors import HttpError

from .served import Served

PARENT = "projects/p/locations/us-central1-a"
CLUSTER = f"{PARENT}/clusters/a"


class Token:
    """The little that the client asks of credentials."""

    universe_domain = "googleapis.com"

    def before_request(self, _request: object, _method: str, _url: str, headers: dict[str, str]) -> None:
        headers["authorization"] = f"Bearer {os.environ['GOOGLE_OAUTH_ACCESS_TOKEN']}"


class Gke(Served):
    version = "v1"

    def setUp(self) -> None:
        super().setUp()
        self.locations = self.build("container", self.version, self.url).projects().locations()
        self.clusters = self.locations.clusters()

    def build(self, service: str, version: str, endpoint: str) -> Any:
        # httplib2 reads its own variable only when it is imported.
        http = AuthorizedHttp(Token(), httplib2.Http(ca_certs=os.environ.get("HTTPLIB2_CA_CERTS")))
        self.addCleanup(http.close)
        options = None if self.by_proxy else {"api_endpoint": endpoint}
        return discovery.build(service, version, http=http, client_options=options, static_discovery=True)

    def finish(self, request: Any) -> None:
        operation = self.locations.operations().get(name=f"{PARENT}/operations/{request.execute()['name']}")
        self.poll(lambda: operation.execute()["status"] == "DONE")

    def creation(self) -> Any:
        return self.clusters.create(parent=PARENT, body={"cluster": {"name": "a", "initialNodeCount": 1}})

    def refusal(self, request: Any) -> HttpError:
        with self.assertRaises(HttpError) as raised:
            request.execute()
        return raised.exception

    def test_operations_follow_a_cluster_and_a_pool_from_creation_to_deletion(self) -> None:
        self.finish(self.creation())
        self.assertEqual(self.clusters.get(name=CLUSTER).execute()["status"], "RUNNING")
        pools, pool = self.clusters.nodePools(), f"{CLUSTER}/nodePools/b"
        self.finish(pools.create(parent=CLUSTER, body={"nodePool": {"name": "b", "initialNodeCount": 1}}))
        self.finish(pools.setSize(name=pool, body={"nodeCount": 3}))
        [group] = pools.get(name=pool).execute()["instanceGroupUrls"]
        managers = self.build("compute", "v1", f"{self.url}/compute/v1/").instanceGroupManagers()
        manager = managers.get(project="p", zone="us-central1-a", instanceGroupManager=group.split("/")[-1])
        self.assertEqual(manager.execute()["targetSize"], 3)

        names = [it["name"] for it in pools.list(parent=CLUSTER).execute()["nodePools"]]
        self.assertEqual(sorted(names), ["b", "default-pool"])
        self.finish(pools.delete(name=pool))
        self.finish(self.clusters.delete(name=CLUSTER))
        self.assertEqual(self.clusters.list(parent="projects/p/locations/-").execute(), {})
        self.assertEqual(len(self.locations.operations().list(parent=PARENT).execute()["operations"]), 5)

    def test_errors_carry_a_status_and_a_reason(self) -> None:
        missing = self.refusal(self.clusters.get(name=CLUSTER))
        self.assertEqual(missing.status_code, 404)
        self.assertIn("clusters/a", missing.reason)
        self.finish(self.creation())
        self.assertEqual(self.refusal(self.creation()).status_code, 409)
        self.fault("gke.clusters.get", "status = 403")
        self.assertIn(b"PERMISSION_DENIED", self.refusal(self.clusters.get(name=CLUSTER)).content)

    def test_an_outage_is_retried(self) -> None:
        self.fault("gke.clusters.list", "times = 1", "status = 503")
        self.clusters.list(parent=PARENT).execute(num_retries=1)
        self.assertEqual(self.statuses("gke.clusters.list"), [503, 200])


class GkeBeta(Gke):
    version = "v1beta1"
