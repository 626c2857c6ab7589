"""LKE, through linode_api4."""

# The vendor's client has no type annotations.
# mypy: disable-error-code="import-untyped"

import base64
import os
from typing import Any

from linode_api4 import ApiError, LinodeClient, LKECluster
from linode_api4.objects.filtering import Filter

from .served import Served


class Lke(Served):
    def setUp(self) -> None:
        super().setUp()
        base = os.environ.get("LINODE_URL", "https://api.linode.com")
        self.client: Any = LinodeClient(
            os.environ["LINODE_TOKEN"], f"{base}/v4", page_size=25, retry_rate_limit_interval=0.01
        )
        self.addCleanup(self.client.session.close)

    def create(self, label: str, region: str = "us-east") -> Any:
        pools = [self.client.lke.node_pool("g6-standard-2", 2)]
        version = self.client.lke.versions().first()
        return self.client.lke.cluster_create(region, label, kube_version=version, node_pools=pools)

    def is_ready(self, pool: Any) -> bool:
        pool.invalidate()
        return all(node.status == "ready" for node in pool.nodes)

    def has_endpoints(self, cluster: Any) -> bool:
        try:
            return bool(cluster.api_endpoints)
        except ApiError as error:
            self.assertEqual(error.status, 503)
            return False

    def test_a_cluster_gets_ready_nodes_grows_and_is_deleted(self) -> None:
        cluster = self.create("a")
        self.assertEqual((cluster.created.year, cluster.region.country), (2026, "us"))
        [pool] = cluster.pools
        self.poll(lambda: self.is_ready(pool))
        self.poll(lambda: self.has_endpoints(cluster))
        self.assertIn(cluster.api_endpoints[0].endpoint.encode(), base64.b64decode(cluster.kubeconfig))
        pool.count = 3
        pool.save()
        self.poll(lambda: self.is_ready(pool))
        self.assertEqual((len(pool.nodes), pool.type.vcpus), (3, 2))

        cluster.tags = ["web"]
        cluster.save()
        self.assertEqual(self.client.load(LKECluster, cluster.id).tags, ["web"])
        self.assertFalse(cluster.control_plane_acl.enabled)
        cluster.delete()
        self.assertEqual(len(self.client.lke.clusters()), 0)

    def test_a_list_loads_its_second_page_and_is_filtered(self) -> None:
        labels = [f"cluster-{number:02}" for number in range(27)]
        for label in labels:
            self.create(label)
        self.assertEqual(sorted(cluster.label for cluster in self.client.lke.clusters()), labels)
        self.assertEqual(self.statuses("lke.ListLKEClusters"), [200, 200])
        found = self.client.lke.clusters(Filter({"label": "cluster-26"}))
        self.assertEqual([cluster.label for cluster in found], ["cluster-26"])

    def test_errors_carry_a_status_and_their_reasons(self) -> None:
        with self.assertRaises(ApiError) as missing:
            self.client.load(LKECluster, 1)
        self.assertEqual((missing.exception.status, missing.exception.errors), (404, ["Not found"]))
        with self.assertRaisesRegex(ApiError, "region") as invalid:
            self.create("a", region="atlantis")
        self.assertEqual(invalid.exception.status, 400)

    def test_throttling_is_retried(self) -> None:
        self.fault("lke.ListLKEClusters", "times = 1", "status = 429")
        self.client.lke.clusters()
        self.assertEqual(self.statuses("lke.ListLKEClusters"), [429, 200])
