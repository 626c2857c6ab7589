"""A derived service in each of AWS's protocols, through boto3."""

# The vendor's client has no type annotations.
# mypy: disable-error-code="import-untyped"

from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import ClientError

from .served import Served

AWKWARD = 'a <b> & "c" + 100% é'


def client(service: str) -> Any:
    return boto3.Session(region_name="eu-west-1").client(service, config=Config(retries={"max_attempts": 0}))


class Derived(Served):
    flags = ("--derived",)

    def test_ec2_has_lists_tags_filters_and_waiters(self) -> None:
        ec2 = client("ec2")
        tags = [{"Key": "Name", "Value": AWKWARD}]
        vpc = ec2.create_vpc(CidrBlock="10.1.0.0/16", TagSpecifications=[{"Tags": tags}])["Vpc"]
        ec2.create_vpc(CidrBlock="10.2.0.0/16")
        ec2.get_waiter("vpc_available").wait(VpcIds=[vpc["VpcId"]], WaiterConfig={"MaxAttempts": 1})
        [found] = ec2.describe_vpcs(Filters=[{"Name": "tag:Name", "Values": [AWKWARD]}])["Vpcs"]
        self.assertEqual(
            (found["VpcId"], found["CidrBlock"], found["Tags"]), (vpc["VpcId"], "10.1.0.0/16", tags)
        )
        self.fault("ec2.DescribeVpcs", "status = 404")
        self.assertRaisesRegex(ClientError, "InvalidVpcID.NotFound", ec2.describe_vpcs)

    def test_query_has_times_pages_and_the_modelled_error(self) -> None:
        iam = client("iam")
        for name in "abc":
            iam.create_role(RoleName=name, Path="/", AssumeRolePolicyDocument="{}", Description=AWKWARD)
        role = iam.get_role(RoleName="b")["Role"]
        self.assertEqual((role["Arn"], role["Description"]), ("arn:aws:iam::123456789012:role/b", AWKWARD))
        self.assertEqual(role["CreateDate"].year, 2026)
        pages = iam.get_paginator("list_roles").paginate(PaginationConfig={"PageSize": 2})
        self.assertEqual([[it["RoleName"] for it in page["Roles"]] for page in pages], [["a", "b"], ["c"]])
        iam.delete_role(RoleName="b")
        self.assertRaises(iam.exceptions.NoSuchEntityException, iam.get_role, RoleName="b")

    def test_json_1_0_has_maps_and_the_old_code_of_an_error(self) -> None:
        sqs = client("sqs")
        url = sqs.create_queue(QueueName="a", Attributes={"DelaySeconds": "1"})["QueueUrl"]
        sqs.set_queue_attributes(QueueUrl=url, Attributes={"VisibilityTimeout": "2"})
        held = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]
        self.assertEqual((held["DelaySeconds"], held["VisibilityTimeout"]), ("1", "2"))
        sqs.delete_queue(QueueUrl=url)
        with self.assertRaisesRegex(sqs.exceptions.QueueDoesNotExist, "NonExistentQueue"):
            sqs.get_queue_attributes(QueueUrl=url)

    def test_json_1_1_answers_a_404_fault_with_the_modelled_error(self) -> None:
        kms = client("kms")
        key = kms.create_key(Description=AWKWARD)["KeyMetadata"]
        self.assertEqual(kms.describe_key(KeyId=key["Arn"])["KeyMetadata"]["Description"], AWKWARD)
        self.fault("kms.DescribeKey", "status = 404")
        self.assertRaises(kms.exceptions.NotFoundException, kms.describe_key, KeyId=key["KeyId"])

    def test_rest_json_has_names_in_the_path_and_a_null_in_a_reply(self) -> None:
        aws_lambda = client("lambda")
        role = "arn:aws:iam::123456789012:role/a"
        made = aws_lambda.create_function(FunctionName="a", Role=role, Code={"ZipFile": b"\0\xff"}, Timeout=9)
        self.assertEqual(made["ResponseMetadata"]["HTTPStatusCode"], 201)
        self.fault("lambda.GetFunction", 'null = ["$.Configuration.Role"]')
        read = aws_lambda.get_function(FunctionName=made["FunctionArn"])["Configuration"]
        self.assertEqual((read["Timeout"], read["State"], read.get("Role")), (9, "Active", None))
        missing = aws_lambda.exceptions.ResourceNotFoundException
        self.assertRaises(missing, aws_lambda.get_function, FunctionName="b")

    def test_rest_xml_has_payloads_flattened_lists_and_s3s_errors(self) -> None:
        s3 = client("s3")
        s3.create_bucket(Bucket="files")
        self.assertRaisesRegex(ClientError, "NoSuchCORSConfiguration", s3.get_bucket_cors, Bucket="files")
        rules = [{"AllowedMethods": ["GET", "PUT"], "AllowedOrigins": [AWKWARD], "MaxAgeSeconds": 5}]
        s3.put_bucket_cors(Bucket="files", CORSConfiguration={"CORSRules": rules})
        self.assertEqual(s3.get_bucket_cors(Bucket="files")["CORSRules"], rules)
        self.assertRaisesRegex(ClientError, "404", s3.head_bucket, Bucket="other")

    def test_cbor_has_text_times_and_errors(self) -> None:
        events = client("eventbridgev2")
        made = events.create_event_bus(Name="a", Description=AWKWARD)
        self.assertIn("cbor", made["ResponseMetadata"]["HTTPHeaders"]["content-type"])
        bus = events.describe_event_bus(EventBusArn=made["EventBusArn"])
        self.assertEqual((bus["Description"], bus["CreationTime"].year), (AWKWARD, 2026))
        events.delete_event_bus(EventBusArn=made["EventBusArn"])
        missing = events.exceptions.ResourceNotFoundException
        self.assertRaises(missing, events.describe_event_bus, EventBusArn=made["EventBusArn"])
