# AWS, other than EC2.

# Whole services whose statuses are plain strings

operation "dax.*" "dms.*" "docdb.*" "elasticache.*" "lightsail.*" "memorydb.*" "neptune.*" "rds.*" "redshift.*" {
  status = "available"
}

operation "cloudfront.*" {
  status = "Deployed"
}

operation "storagegateway.*" "codeconnections.*" "codestar-connections.*" {
  status = "AVAILABLE"
}

operation "backup.*" {
  status = "COMPLETED"
}

# Whole services with habits of their own

operation "apigateway.*" {
  # Updates are JSON patches, so the description does not say that a client sets these.
  omit = ["position", "accessLogSettings", "productCode", "webAclArn"]
}

operation "iam.*" {
  omit = ["PermissionsBoundary"]
}

operation "imagebuilder.*" {
  set = { version = "{semanticVersion}" }
}

operation "transcribe.Get*" {
  not_found = "BadRequestException"
  message   = "The requested item couldn't be found."
}

operation "timestream-*.*" {
  reply = { Endpoints = [{ Address = "ingest.timestream.{region}.amazonaws.com", CachePeriodInMinutes = 1440 }] }
}

# Single kinds

operation "*.CreateEventSubscription" "elasticache.CreateUser*" "memorydb.CreateACL" "memorydb.CreateUser" {
  status = "active"
}

operation "*.CreateEventSubscription" {
  set = { CustSubscriptionId = "{SubscriptionName}" }
}

operation "acm.RequestCertificate" {
  status = "ISSUED"
  set    = { Type = "AMAZON_ISSUED", DomainValidationOptions = [] }
  also = [
    {
      kind = "domain validation"
      set = {
        Certificate      = "{first.id}"
        ValidationEmails = ["admin@example.com"]
        ResourceRecord   = { Name = "_proof.{DomainName.parent}.", Type = "CNAME", Value = "_proof.example.com." }
      }
    },
    {
      kind = "domain validation"
      each = "SubjectAlternativeNames"
      set = {
        Certificate      = "{first.id}"
        DomainName       = "{each}"
        ValidationEmails = ["admin@example.com"]
        ResourceRecord   = { Name = "_proof.{each.parent}.", Type = "CNAME", Value = "_proof.example.com." }
      }
    },
  ]
}

operation "acm.DescribeCertificate" {
  omit   = ["RenewalSummary", "RevokedAt", "RevocationReason", "ManagedBy"]
  gather = [{ list = "DomainValidationOptions", kind = "domain validation" }]
}

operation "amp.CreateRuleGroupsNamespace" {
  arn = "arn:aws:aps:{region}:{account}:rulegroupsnamespace/{workspaceId}/{name}"
}

operation "apigateway.GetStage" {
  omit = ["position", "clientCertificateId", "accessLogSettings", "webAclArn"]
}

operation "autoscaling.CreateAutoScalingGroup" {
  arn = "arn:aws:autoscaling:{region}:{account}:autoScalingGroup:{uuid}:autoScalingGroupName/{name}"
  defaults = {
    DesiredCapacity     = "{MinSize}"
    DefaultCooldown     = 300
    HealthCheckType     = "EC2"
    TerminationPolicies = ["Default"]
  }
  also = [{ kind = "group tag", each = "Tags", set = { ResourceId = "{AutoScalingGroupName}" } }]
}

# A group's tag has more than a key and a value, so it is an object of its own.
operation "autoscaling.CreateOrUpdateTags" "autoscaling.DeleteTags" {
  effect = "delete"
  kind   = "group tag"
  each   = "Tags"
  ignore = ["Value", "PropagateAtLaunch", "ResourceType"]
}

operation "autoscaling.CreateOrUpdateTags" {
  also = [{ effect = "create", kind = "group tag", each = "Tags" }]
}

operation "autoscaling.DescribeTags" {
  effect = "list"
  kind   = "group tag"
  list   = "Tags"
}

operation "autoscaling.DescribeAutoScalingGroups" {
  omit = ["Status", "WarmPoolConfiguration", "WarmPoolSize"]
  gather = [
    { list = "Tags", kind = "group tag" },
    {
      list  = "Instances"
      count = "{DesiredCapacity}"
      set   = { InstanceId = "i-{hex}{each}", HealthStatus = "Healthy", LifecycleState = "InService", WeightedCapacity = "1" }
    },
  ]
}

operation "bedrock-agent.CreateAgent" {
  status = "NOT_PREPARED"
}

operation "cloudfront.CreateKeyValueStore" "glue.CreateDevEndpoint" {
  status = "READY"
}

operation "cloudwatch.DescribeAlarms" {
  kind = "metric alarm"
  list = "MetricAlarms"
}

operation "cloudwatch.PutMetricStream" {
  status = "running"
}

operation "datasync.CreateLocation*" {
  defaults = { LocationUri = "s3://example.com/example/" }
}

operation "dms.CreateReplicationTask" {
  status = "ready"
}

operation "docdb.DescribeDBClusters" "neptune.DescribeDBClusters" "rds.DescribeDBClusters" {
  omit = ["ScalingConfigurationInfo"]
}

operation "dynamodb.DescribeTable" {
  fill = ["WarmThroughput"]
  omit = ["RestoreSummary", "ArchivalSummary", "SSEDescription", "LatestStreamArn", "LatestStreamLabel"]
}

operation "dynamodb.DescribeContinuousBackups" {
  defaults = { PointInTimeRecoveryDescription = { PointInTimeRecoveryStatus = "DISABLED" } }
}

operation "dynamodb.DescribeTimeToLive" {
  defaults = { TimeToLiveStatus = "DISABLED" }
}

operation "dynamodb.UpdateContinuousBackups" {
  also = [{
    when = { "PointInTimeRecoverySpecification.PointInTimeRecoveryEnabled" = true }
    set  = { PointInTimeRecoveryDescription = { PointInTimeRecoveryStatus = "ENABLED" } }
  }]
}

operation "dynamodb.UpdateTimeToLive" {
  also = [{ when = { "TimeToLiveSpecification.Enabled" = true }, set = { TimeToLiveStatus = "ENABLED" } }]
}

operation "ecs.CreateService" {
  deleted = "INACTIVE"
}

operation "elbv2.CreateLoadBalancer" {
  arn      = "arn:aws:elasticloadbalancing:{region}:{account}:loadbalancer/app/{name}/{hex}"
  defaults = { Scheme = "internet-facing", Type = "application", IpAddressType = "ipv4" }
  set      = { AvailabilityZones = "{Subnets|SubnetMappings}" }
}

operation "elbv2.DescribeLoadBalancers" {
  lookup = ["aws_lb", "aws_alb"]
}

operation "elbv2.CreateTargetGroup" {
  arn = "arn:aws:elasticloadbalancing:{region}:{account}:targetgroup/{name}/{hex}"
}

operation "elbv2.CreateListener" {
  arn = "{LoadBalancerArn}/listener/{hex}"
}

operation "elbv2.DescribeCapacityReservation" {
  omit = ["MinimumLoadBalancerCapacity"]
}

operation "globalaccelerator.Create*Listener" {
  arn = "{AcceleratorArn}/listener/{hex}"
}

operation "globalaccelerator.Create*EndpointGroup" {
  arn = "arn:aws:globalaccelerator::{account}:accelerator/{uuid}/listener/{hex}/endpoint-group/{hex}"
}

operation "guardduty.CreateIPSet" "guardduty.CreateThreatIntelSet" "medialive.CreateInputSecurityGroup" {
  deleted = "DELETED"
}

operation "guardduty.CreatePublishingDestination" {
  status = "PUBLISHING"
}

operation "iam.CreateRole" {
  id  = "AROA{hex}"
  arn = "arn:aws:iam::{account}:role{Path}{name}"
}

operation "iam.CreateUser" {
  arn = "arn:aws:iam::{account}:user{Path}{name}"
}

operation "iam.CreateGroup" {
  arn = "arn:aws:iam::{account}:group{Path}{name}"
}

operation "iam.CreateInstanceProfile" {
  arn = "arn:aws:iam::{account}:instance-profile{Path}{name}"
}

operation "iam.CreatePolicy" {
  arn = "arn:aws:iam::{account}:policy{Path}{name}"
  set = { DefaultVersionId = "v1" }
  also = [{
    kind = "policy version"
    id   = "v1"
    set  = { PolicyArn = "{first.arn}", Document = "{PolicyDocument}", IsDefaultVersion = true }
  }]
}

# AWS's own policies.
operation "iam.GetPolicy" {
  catalogue = [{
    when = { PolicyArn = "arn:*:iam::aws:policy/**" }
    set  = { Arn = "{PolicyArn}", PolicyName = "{name}", Path = "/", DefaultVersionId = "v1" }
  }]
}

operation "iam.GetPolicyVersion" {
  lookup   = ["aws_iam_policy"]
  presumed = [{ Document = "{\"Version\":\"2012-10-17\",\"Statement\":[]}" }]
  catalogue = [{
    when = { PolicyArn = "arn:*:iam::aws:policy/**" }
    set  = { PolicyArn = "{PolicyArn}", VersionId = "{VersionId}", Document = "{\"Version\":\"2012-10-17\",\"Statement\":[]}" }
  }]
}

operation "iam.GetRole" "iam.ListRoles" "iam.GetUser" "iam.GetGroup" "iam.ListPolicies" "iam.GetInstanceProfile" {
  presumed = [{ Path = "/", AssumeRolePolicyDocument = "{\"Version\":\"2012-10-17\",\"Statement\":[]}" }]
}

operation "iam.ListEntitiesForPolicy" {
  effect = "read"
  kind   = "policy"
  gather = [
    { list = "PolicyRoles", kind = "role policy attachment" },
    { list = "PolicyUsers", kind = "user policy attachment" },
    { list = "PolicyGroups", kind = "group policy attachment" },
  ]
}

operation "iam.CreatePolicyVersion" {
  id   = "v{serial}"
  set  = { Document = "{PolicyDocument}", IsDefaultVersion = true }
  also = [{ effect = "update", kind = "policy", set = { DefaultVersionId = "{first.id}" } }]
}

operation "iam.UpdateAssumeRolePolicy" {
  kind = "role"
  set  = { AssumeRolePolicyDocument = "{PolicyDocument}" }
}

operation "iam.CreateServiceLinkedRole" {
  kind = "role"
  arn = "arn:aws:iam::{account}:role/aws-service-role/{AWSServiceName}/{id}"
  set = { RoleName = "{id}" }
}

operation "kms.CreateKey" {
  id = "{uuid}"
  defaults = {
    KeyManager         = "CUSTOMER"
    KeyRotationEnabled = false
    MultiRegion        = false
    Origin             = "AWS_KMS"
    Policy             = "{\"Version\":\"2012-10-17\",\"Statement\":[]}"
  }
  also = [{
    effect = "update"
    kind   = "key"
    when   = { MultiRegion = true }
    set = {
      KeyId                    = "{first.id}"
      MultiRegionConfiguration = { MultiRegionKeyType = "PRIMARY", PrimaryKey = { Arn = "{first.arn}", Region = "{region}" } }
    }
  }]
}

operation "kms.CreateKey" "kms.DescribeKey" {
  omit = ["XksKeyConfiguration", "CloudHsmClusterId", "CustomKeyStoreId", "MultiRegionConfiguration", "ValidTo"]
}

operation "kms.EnableKeyRotation" "kms.DisableKeyRotation" {
  effect = "update"
  kind   = "key"
  set    = { KeyRotationEnabled = false }
}

operation "kms.EnableKeyRotation" {
  set = { KeyRotationEnabled = true }
}

operation "kms.ScheduleKeyDeletion" {
  effect = "delete"
  kind   = "key"
}

operation "lambda.CreateFunction" {
  arn = "arn:aws:lambda:{region}:{account}:function:{name}"
  defaults = {
    Architectures    = ["x86_64"]
    EphemeralStorage = { Size = 512 }
    TracingConfig    = { Mode = "PassThrough" }
    Version          = "$LATEST"
  }
}

operation "lambda.ListVersionsByFunction" "lambda.UpdateFunctionConfiguration" "lambda.UpdateFunctionCode" {
  kind = "function"
}

operation "lambda.GetFunction" {
  omit = ["Concurrency", "ImageConfigResponse", "ImageUri", "MasterArn", "SigningJobArn", "SigningProfileVersionArn"]
}

operation "lambda.GetFunctionCodeSigningConfig" {
  not_found = ""
  reply     = { CodeSigningConfigArn = "" }
}

operation "lambda.CreateEventSourceMapping" {
  status = "Enabled"
}

operation "logs.CreateLogGroup" {
  arn = "arn:aws:logs:{region}:{account}:log-group:{name}"
}

operation "quicksight.CreateAccountSubscription" {
  status = "ACCOUNT_CREATED"
}

operation "rds.CreateDBInstance" "rds.CreateDBInstanceReadReplica" "rds.RestoreDBInstance*" {
  kind = "db instance"
  arn  = "arn:aws:rds:{region}:{account}:db:{id}"
  set = {
    DbiResourceId                         = "db-{hex}"
    DBSubnetGroup                         = { DBSubnetGroupName = "{DBSubnetGroupName}" }
    DBParameterGroups                     = [{ DBParameterGroupName = "{DBParameterGroupName}" }]
    Endpoint                              = { Address = "{id}.{region}.rds.example.com", Port = "{Port}" }
    EnabledCloudwatchLogsExports          = "{EnableCloudwatchLogsExports}"
    PerformanceInsightsEnabled            = "{EnablePerformanceInsights}"
    ReadReplicaSourceDBInstanceIdentifier = "{SourceDBInstanceIdentifier}"
  }
}

operation "rds.AddRoleToDB*" {
  status = "ACTIVE"
}

operation "rds.CreateDBInstance" "rds.DescribeDBInstances" {
  omit = ["ReadReplicaSourceDBInstanceIdentifier", "ReadReplicaSourceDBClusterIdentifier", "ListenerEndpoint"]
}

operation "rds.StartExportTask" {
  status = "COMPLETE"
}

operation "rds.PurchaseReservedDBInstancesOffering" "redshift.CreateEndpointAccess" "elasticache.PurchaseReservedCacheNodesOffering" {
  status = "active"
}

operation "redshift.DescribeClusters" {
  set = { ClusterAvailabilityStatus = "Available" }
}

operation "rekognition.CreateStreamProcessor" {
  status = "STOPPED"
}

operation "route53.CreateHostedZone" {
  id       = "Z{hex}"
  defaults = { DelegationSet = { NameServers = ["ns-1.example.com", "ns-2.example.com"] } }
}

operation "route53.ListHostedZones" "route53.GetHostedZone" {
  lookup = ["aws_route53_zone"]
}

operation "route53.*" {
  status = "INSYNC"
  omit   = ["LinkedService"]
}

operation "route53.ChangeResourceRecordSets" {
  effect = "delete"
  each   = "ChangeBatch.Changes"
  when   = { Action = ["DELETE", "UPSERT"] }
  ignore = ["Action", "TTL", "ResourceRecords", "AliasTarget"]
  # An UPSERT may be a record's first write.
  not_found = ""
  also = [
    {
      effect = "create"
      kind   = "resource record set"
      each   = "ChangeBatch.Changes"
      when   = { Action = ["CREATE", "UPSERT"] }
      # A list starts at a name and a type, which here select the one record.
      set = {
        Name            = "{ResourceRecordSet.Name}."
        StartRecordName = "{ResourceRecordSet.Name}"
        StartRecordType = "{ResourceRecordSet.Type}"
      }
    },
  ]
}

operation "route53.ListResourceRecordSets" {
  omit = ["SetIdentifier", "AliasTarget"]
}

operation "route53.CreateTrafficPolicyInstance" {
  status = "Applied"
}

operation "s3.CreateBucket" {
  arn = "arn:aws:s3:::{name}"
  set = { Tags = "{CreateBucketConfiguration.Tags}" }
}

operation "s3.ListBuckets" "s3.GetBucketAcl" "s3.GetObjectAcl" {
  reply = { Owner = { ID = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef", DisplayName = "example" } }
}

operation "s3.HeadBucket" {
  omit = ["BucketLocationType", "BucketLocationName"]
}

operation "s3.DeleteBucketLifecycle" {
  kind = "bucket lifecycle configuration"
}

operation "s3.GetBucketCors" "s3.GetBucketOwnershipControls" {
  # The names are plurals, and the replies no lists.
  effect = "read"
}

operation "s3.GetBucketCors" {
  not_found = "NoSuchCORSConfiguration"
}

operation "s3.GetBucketEncryption" {
  not_found = "ServerSideEncryptionConfigurationNotFoundError"
}

operation "s3.GetBucketLifecycleConfiguration" {
  not_found = "NoSuchLifecycleConfiguration"
}

operation "s3.GetBucketOwnershipControls" {
  not_found = "OwnershipControlsNotFoundError"
}

operation "s3.GetBucketPolicy" {
  not_found = "NoSuchBucketPolicy"
}

operation "s3.GetBucketReplication" {
  not_found = "ReplicationConfigurationNotFoundError"
}

operation "s3.GetBucketTagging" {
  not_found = "NoSuchTagSet"
}

operation "s3.GetBucketWebsite" {
  not_found = "NoSuchWebsiteConfiguration"
}

operation "s3.GetObjectLockConfiguration" {
  not_found = "ObjectLockConfigurationNotFoundError"
}

operation "s3.GetPublicAccessBlock" {
  not_found = "NoSuchPublicAccessBlockConfiguration"
}

operation "s3.GetBucketAnalyticsConfiguration" "s3.GetBucketIn*Configuration" "s3.GetBucketMetricsConfiguration" {
  not_found = "NoSuchConfiguration"
}

operation "s3.GetBucketLogging" "s3.GetBucketVersioning" "s3.GetBucketAccelerateConfiguration" {
  omit = ["LoggingEnabled", "Status", "MFADelete"]
}

operation "s3control.TagResource" "s3control.UntagResource" "s3control.ListTagsForResource" {
  service = "s3"
}

operation "s3control.CreateAccessPoint" {
  arn = "arn:aws:s3:{region}:{account}:accesspoint/{name}"
}

operation "sagemaker.DescribeAlgorithm" "sagemaker.DescribeModelPackageGroup" "sagemaker.DescribeProject" {
  not_found = "ValidationException"
}

operation "sagemaker.DescribeNotebookInstance" {
  not_found = "ValidationException"
  message = "RecordNotFound"
}

operation "sagemaker.DescribeWorkforce" {
  not_found = "ValidationException"
  message = "No workforce was found."
}

operation "sagemaker.CreateSpace" {
  arn = "arn:aws:sagemaker:{region}:{account}:space/{DomainId}/{name}"
}

operation "sagemaker.CreateUserProfile" {
  arn = "arn:aws:sagemaker:{region}:{account}:user-profile/{DomainId}/{name}"
}

operation "secretsmanager.GetSecretValue" {
  lookup   = ["aws_secretsmanager_secret_version"]
  presumed = [{ SecretString = "{}" }]
}

operation "servicediscovery.GetOperation" {
  set = { Targets = { NAMESPACE = "{id}" } }
}

operation "ses.GetIdentityVerificationAttributes" "ses.GetIdentityDkimAttributes" {
  not_found = ""
  reply = {
    VerificationAttributes   = { "{Identities.0}" = { VerificationStatus = "Success", VerificationToken = "example" } }
    DkimAttributes           = { "{Identities.0}" = { DkimEnabled = true, DkimVerificationStatus = "Success" } }
  }
}

operation "sns.CreateTopic" {
  arn = "arn:aws:sns:{region}:{account}:{name}"
  defaults = {
    Attributes = {
      TopicArn = "{arn}"
      Owner    = "{account}"
      Policy   = "{\"Version\":\"2008-10-17\",\"Statement\":[{\"Effect\":\"Allow\",\"Principal\":{\"AWS\":\"*\"}}]}"
    }
  }
}

operation "sns.Subscribe" {
  arn = "{TopicArn}:{uuid}"
  defaults = {
    Attributes = {
      SubscriptionArn     = "{arn}"
      TopicArn            = "{TopicArn}"
      Protocol            = "{Protocol}"
      Endpoint            = "{Endpoint}"
      PendingConfirmation = "false"
      RawMessageDelivery  = "false"
    }
  }
}

operation "sns.GetTopicAttributes" "sns.SetTopicAttributes" {
  kind = "topic"
}

operation "sns.GetSubscriptionAttributes" "sns.SetSubscriptionAttributes" {
  kind = "subscription"
}

operation "sns.Get*Attributes" "sqs.GetQueueAttributes" {
  effect = "read"
}

operation "sns.SetTopicAttributes" "sns.SetSubscriptionAttributes" {
  set = { Attributes = { "{AttributeName}" = "{AttributeValue}" } }
}

operation "sns.CreatePlatformApplication" {
  arn = "arn:aws:sns:{region}:{account}:app/{Platform}/{name}"
}

operation "sqs.CreateQueue" {
  arn      = "arn:aws:sqs:{region}:{account}:{name}"
  defaults = { Attributes = { QueueArn = "{arn}" } }
  set      = { QueueUrl = "https://sqs.{region}.amazonaws.com/{account}/{name}" }
}

operation "sqs.GetQueueAttributes" {
  defaults = { Attributes = { QueueArn = "{arn}" } }
}

operation "sqs.GetQueueAttributes" "sqs.SetQueueAttributes" "sqs.GetQueueUrl" {
  kind      = "queue"
  not_found = "QueueDoesNotExist AWS.SimpleQueueService.NonExistentQueue"
}

# The public parameters, most of which name images.
operation "ssm.GetParameter" {
  catalogue = [
    { when = { Name = "/aws/service/**/release_version" }, set = { Name = "{Name}", Value = "1.34.0-20260101" } },
    { when = { Name = "/aws/service/**/image_version" }, set = { Name = "{Name}", Value = "1.50.0-80378023" } },
    { when = { Name = "/aws/service/**/recommended" }, set = { Name = "{Name}", Value = "{\"image_id\":\"ami-{hex}\"}" } },
    { when = { Name = "/aws/service/**" }, set = { Name = "{Name}", Value = "ami-{hex}" } },
  ]
  defaults = { Type = "String", DataType = "text", ARN = "arn:aws:ssm:{region}:{account}:parameter{Name}" }
}

operation "ssm.DescribeDocument" {
  not_found = "InvalidDocument"
}

operation "ssm.CreatePatchBaseline" {
  defaults = { ApprovalRules = { PatchRules = [] }, GlobalFilters = { PatchFilters = [] } }
}

operation "ssm.UpdateServiceSetting" {
  status = "Customized"
}

operation "sso-admin.CreateAccountAssignment" {
  set = { AccountId = "{TargetId}" }
}

operation "sso-admin.*tachManagedPolicy*PermissionSet" "sso-admin.ListManagedPoliciesInPermissionSet" {
  kind = "managed policy attachment"
  set  = { Arn = "{ManagedPolicyArn}" }
}

operation "workmail.CreateOrganization" {
  status = "Active"
}
