"""IONOS, through ionoscloud, whose models check enums and required fields."""

# The vendor's client has no type annotations.
# mypy: disable-error-code="import-untyped"

import os
from typing import Any

import ionoscloud
from ionoscloud.exceptions import ApiException, ApiFailedRequest

from .served import Served


class Ionos(Served):
    def setUp(self) -> None:
        super().setUp()
        settings = ionoscloud.Configuration(os.environ.get("IONOS_API_URL"), token=os.environ["IONOS_TOKEN"])
        settings.proxy = os.environ.get("HTTPS_PROXY")
        settings.ssl_ca_cert = os.environ.get("SSL_CERT_FILE")
        self.client = ionoscloud.ApiClient(settings)
        self.addCleanup(self.client.close)
        self.datacenters = ionoscloud.DataCentersApi(self.client)
        self.k8s = ionoscloud.KubernetesApi(self.client)

    def datacenter(self, name: str) -> Any:
        wanted = {"properties": {"name": name, "location": "de/fra"}}
        created, status, headers = self.datacenters.datacenters_post_with_http_info(wanted)
        self.assertEqual((status, created.metadata.state), (202, "BUSY"))
        request = headers["location"].split("/")[-2]
        self.client.wait_for_completion(request, timeout=60, initial_wait=0.01)
        return created

    def test_a_cluster_and_a_pool_become_active_and_are_deleted(self) -> None:
        datacenter = self.datacenter("a").id
        self.assertEqual(self.datacenters.datacenters_find_by_id(datacenter).metadata.state, "AVAILABLE")
        cluster = self.k8s.k8s_post({"properties": {"name": "a"}}).id
        self.poll(lambda: self.k8s.k8s_find_by_cluster_id(cluster).metadata.state == "ACTIVE")
        self.assertIn("certificate-authority-data", self.k8s.k8s_kubeconfig_get(cluster))

        machine = {"coresCount": 2, "ramSize": 2048, "storageType": "SSD", "storageSize": 20}
        wanted = {"name": "b", "datacenterId": datacenter, "nodeCount": 1, "availabilityZone": "AUTO"}
        pool = self.k8s.k8s_nodepools_post(cluster, {"properties": wanted | machine}).id
        self.poll(lambda: self.k8s.k8s_nodepools_find_by_id(cluster, pool).metadata.state == "ACTIVE")
        self.k8s.k8s_nodepools_put(cluster, pool, {"properties": {"nodeCount": 3}})
        self.poll(lambda: self.k8s.k8s_nodepools_find_by_id(cluster, pool).metadata.state == "ACTIVE")
        nodes = self.k8s.k8s_nodepools_nodes_get(cluster, pool, depth=1).items
        self.assertEqual([node.metadata.state for node in nodes], ["READY"] * 3)

        self.k8s.k8s_nodepools_delete(cluster, pool)
        self.poll(lambda: self.is_gone(self.k8s.k8s_nodepools_find_by_id, cluster, pool))
        self.k8s.k8s_delete(cluster)
        self.poll(lambda: self.is_gone(self.k8s.k8s_find_by_cluster_id, cluster))

    def is_gone(self, find: Any, *ids: str) -> bool:
        try:
            find(*ids)
        except ApiException as error:
            self.assertEqual(error.status, 404)
            return True
        return False

    def test_offset_and_limit_get_every_datacenter_once(self) -> None:
        for name in "abcde":
            self.datacenter(name)
        pages = [self.datacenters.datacenters_get(depth=1, offset=at, limit=2) for at in (0, 2, 4)]
        self.assertEqual(sorted(it.properties.name for page in pages for it in page.items), list("abcde"))
        self.assertEqual([page.links.next is not None for page in pages], [True, True, False])

    def test_errors_carry_a_status_and_the_vendors_body(self) -> None:
        with self.assertRaisesRegex(ApiException, r"(?s)\(422\).*properties\.location"):
            self.datacenters.datacenters_post({"properties": {"name": "a"}})
        self.fault("ionos.K8sGet", "status = 401")
        with self.assertRaisesRegex(ApiException, r"(?s)\(401\).*httpStatus"):
            self.k8s.k8s_get()

    def test_the_waiter_gives_up_on_a_failed_request(self) -> None:
        self.fault("ionos.RequestsStatusGet", 'set = { "$.metadata.status" = "FAILED" }')
        with self.assertRaises(ApiFailedRequest):
            self.datacenter("a")
