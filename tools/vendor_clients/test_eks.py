"""EKS and STS, through boto3."""

# The vendor's client has no type annotations.
# mypy: disable-error-code="import-untyped"

from typing import Any

import boto3
from botocore.exceptions import ClientError, WaiterError

from .served import Served

ROLE = "arn:aws:iam::123456789012:role/eks"
SUBNETS = ["subnet-1", "subnet-2"]


class Eks(Served):
    def setUp(self) -> None:
        super().setUp()
        self.session = boto3.Session(region_name="eu-west-1")
        self.eks = self.session.client("eks")

    def create(self, name: str) -> Any:
        return self.eks.create_cluster(name=name, roleArn=ROLE, resourcesVpcConfig={"subnetIds": SUBNETS})

    def wait(self, waiter: str, **names: str) -> None:
        self.eks.get_waiter(waiter).wait(**names, WaiterConfig={"Delay": 0.01, "MaxAttempts": 20})

    def test_waiters_follow_a_cluster_and_what_it_holds_from_creation_to_deletion(self) -> None:
        created = self.create("a")["cluster"]
        self.assertEqual((created["status"], created["createdAt"].year), ("CREATING", 2026))
        self.wait("cluster_active", name="a")
        group = {"clusterName": "a", "nodegroupName": "b"}
        addon = {"clusterName": "a", "addonName": "vpc-cni"}
        self.eks.create_nodegroup(**group, nodeRole=ROLE, subnets=SUBNETS)
        self.eks.create_addon(**addon)
        self.wait("nodegroup_active", **group)
        self.wait("addon_active", **addon)

        scaling = {"minSize": 1, "maxSize": 5, "desiredSize": 4}
        update = self.eks.update_nodegroup_config(**group, scalingConfig=scaling)["update"]["id"]
        of_update = {"name": "a", "nodegroupName": "b", "updateId": update}
        self.poll(lambda: self.eks.describe_update(**of_update)["update"]["status"] == "Successful")
        self.assertEqual(self.eks.describe_nodegroup(**group)["nodegroup"]["scalingConfig"], scaling)

        with self.assertRaises(self.eks.exceptions.ResourceInUseException):
            self.eks.delete_cluster(name="a")
        self.eks.delete_nodegroup(**group)
        self.eks.delete_addon(**addon)
        self.wait("nodegroup_deleted", **group)
        self.wait("addon_deleted", **addon)
        self.eks.delete_cluster(name="a")
        self.wait("cluster_deleted", name="a")

    def test_the_paginator_gets_every_cluster_of_its_region_once(self) -> None:
        for name in "abcde":
            self.create(name)
        pages = self.eks.get_paginator("list_clusters").paginate(PaginationConfig={"PageSize": 2})
        self.assertEqual([page["clusters"] for page in pages], [["a", "b"], ["c", "d"], ["e"]])
        self.assertEqual(self.session.client("eks", "us-east-2").list_clusters()["clusters"], [])

    def test_tags_are_kept_under_an_arn(self) -> None:
        arn = self.create("a")["cluster"]["arn"]
        self.eks.tag_resource(resourceArn=arn, tags={"a": "1", "b c": "2", "d": "3"})
        self.eks.untag_resource(resourceArn=arn, tagKeys=["a", "b c"])
        self.assertEqual(self.eks.list_tags_for_resource(resourceArn=arn)["tags"], {"d": "3"})

    def test_errors_become_the_clients_own_exceptions(self) -> None:
        with self.assertRaises(self.eks.exceptions.ResourceNotFoundException):
            self.eks.describe_cluster(name="a")
        self.create("a")
        with self.assertRaises(self.eks.exceptions.ResourceInUseException):
            self.create("a")
        sts = self.session.client("sts")
        self.assertEqual(sts.get_caller_identity()["Account"], "123456789012")
        self.fault("sts.GetCallerIdentity", "status = 403")
        with self.assertRaisesRegex(ClientError, r"\(AccessDenied\)"):
            sts.get_caller_identity()

    def test_throttling_a_reset_and_a_cut_body_are_retried(self) -> None:
        for effect in ["status = 429", "reset = true", "truncate = 3"]:
            self.fault("eks.ListClusters", "times = 1", effect)
            self.assertEqual(self.eks.list_clusters()["ResponseMetadata"]["RetryAttempts"], 1, effect)

    def test_a_waiter_gives_up_on_a_failed_cluster(self) -> None:
        self.create("a")
        self.fault("eks.DescribeCluster", 'set = { "$.cluster.status" = "FAILED" }')
        with self.assertRaisesRegex(WaiterError, "terminal failure"):
            self.wait("cluster_active", name="a")
