# EC2. Its description has no errors, no defaults and no forms of ids.

operation "ec2.*" {
  status = "available"
}

operation "ec2.DescribeImages" "ec2.DescribeInstanceTypes" "ec2.DescribeVpcEndpointServices" {
  presume = true
}

operation "ec2.DescribeImages" {
  lookup   = ["aws_ami", "aws_ami_ids"]
  defaults = { RootDeviceName = "/dev/xvda", RootDeviceType = "ebs", Architecture = "x86_64" }
}

operation "ec2.DescribeInstanceTypes" {
  catalogue = [{ when = { InstanceTypes = "*" }, set = { InstanceType = "{InstanceTypes.0}" } }]
}

# A zone's id follows from its name. It must not begin as a name does, because modules tell them apart by that.
operation "ec2.DescribeAvailabilityZones" {
  catalogue = [{
    over = ["a", "b", "c", "d"]
    set = {
      ZoneName           = "{region}{each}"
      ZoneId             = "zone-{region}{each}"
      ZoneType           = "availability-zone"
      OptInStatus        = "opt-in-not-required"
      RegionName         = "{region}"
      GroupName          = "{region}-zg-1"
      NetworkBorderGroup = "{region}"
    }
  }]
  omit = ["ParentZoneName", "ParentZoneId"]
}

operation "ec2.DescribeInstanceTypeOfferings" {
  over = ["a", "b", "c", "d"]
  catalogue = [
    {
      when = { LocationType = "availability-zone", "Filters.0.Name" = "instance-type" }
      set  = { InstanceType = "{Filters.0.Values.0}", LocationType = "{LocationType}", Location = "{region}{each}" }
    },
    {
      when = { LocationType = "availability-zone-id", "Filters.0.Name" = "instance-type" }
      set  = { InstanceType = "{Filters.0.Values.0}", LocationType = "{LocationType}", Location = "zone-{region}{each}" }
    },
  ]
}

# Networks

operation "ec2.CreateVpc" "ec2.CreateDefaultVpc" {
  defaults = {
    CidrBlock                        = "10.0.0.0/16"
    InstanceTenancy                  = "default"
    EnableDnsSupport                 = { Value = true }
    EnableDnsHostnames               = { Value = false }
    EnableNetworkAddressUsageMetrics = { Value = false }
    DhcpOptionsId                    = "dopt-{hex}"
  }
  also = [
    { kind = "vpc cidr block association", id = "vpc-cidr-assoc-{hex}", set = { VpcId = "{first.id}" } },
    {
      kind = "vpc cidr block association"
      id   = "vpc-cidr-assoc-{hex}"
      when = { AmazonProvidedIpv6CidrBlock = true }
      set = {
        VpcId              = "{first.id}"
        CidrBlock          = ""
        Ipv6CidrBlock      = "2001:db8:{serial}::/56"
        Ipv6Pool           = "Amazon"
        NetworkBorderGroup = "{region}"
      }
    },
    {
      kind = "security group"
      id   = "sg-{hex}"
      set  = { VpcId = "{first.id}", GroupName = "default", Description = "default VPC security group" }
    },
    { kind = "network acl", id = "acl-{hex}", set = { VpcId = "{first.id}", IsDefault = true } },
    {
      kind = "route table"
      id   = "rtb-{hex}"
      set = {
        VpcId        = "{first.id}"
        Associations = [{ Main = true, RouteTableId = "{id}", RouteTableAssociationId = "rtbassoc-{hex}" }]
      }
    },
  ]
}

operation "ec2.CreateDefaultVpc" {
  kind = "vpc"
  set  = { IsDefault = true, CidrBlock = "172.31.0.0/16", EnableDnsHostnames = { Value = true } }
}

operation "ec2.AssociateDhcpOptions" {
  effect = "update"
  kind   = "vpc"
  ignore = ["DhcpOptionsId"]
}

operation "ec2.CreateDhcpOptions" {
  id = "dopt-{hex}"
}

operation "ec2.CreateVpcEndpoint" {
  id  = "vpce-{hex}"
  set = { Groups = "{SecurityGroupIds}" }
}

operation "ec2.DescribeVpcAttribute" "ec2.ModifyVpcAttribute" {
  kind = "vpc"
}

operation "ec2.AssociateVpcCidrBlock" {
  id = "vpc-cidr-assoc-{hex}"
}

operation "ec2.DescribeVpcs" "ec2.CreateVpc" "ec2.CreateDefaultVpc" {
  gather = [
    { list = "CidrBlockAssociationSet", kind = "vpc cidr block association", when = { CidrBlock = "**.**" } },
    { list = "Ipv6CidrBlockAssociationSet", kind = "vpc cidr block association", when = { Ipv6CidrBlock = "*" } },
  ]
}

operation "ec2.CreateSubnet" "ec2.CreateDefaultSubnet" {
  id       = "subnet-{hex}"
  defaults = { AvailabilityZone = "{region}a", AvailabilityZoneId = "zone-{AvailabilityZone}" }
  also = [{
    kind = "subnet cidr block association"
    id   = "subnet-cidr-assoc-{hex}"
    when = { Ipv6CidrBlock = "*" }
    set  = { SubnetId = "{first.id}" }
  }]
}

operation "ec2.DescribeSubnets" "ec2.CreateSubnet" {
  presumed = [
    { AvailabilityZone = "{region}a", CidrBlock = "10.0.0.0/20" },
    { AvailabilityZone = "{region}b", CidrBlock = "10.0.16.0/20" },
    { AvailabilityZone = "{region}c", CidrBlock = "10.0.32.0/20" },
  ]
  omit   = ["OutpostArn", "CustomerOwnedIpv4Pool"]
  gather = [{ list = "Ipv6CidrBlockAssociationSet", kind = "subnet cidr block association" }]
}

operation "ec2.ModifySubnetAttribute" {
  kind = "subnet"
  set = {
    PrivateDnsNameOptionsOnLaunch = {
      HostnameType                    = "{PrivateDnsHostnameTypeOnLaunch}"
      EnableResourceNameDnsARecord    = "{EnableResourceNameDnsARecordOnLaunch.Value}"
      EnableResourceNameDnsAAAARecord = "{EnableResourceNameDnsAAAARecordOnLaunch.Value}"
    }
  }
}

operation "ec2.CreateRouteTable" {
  id = "rtb-{hex}"
}

operation "ec2.CreateRoute" {
  set = { Origin = "CreateRoute" }
}

operation "ec2.ReplaceRoute" "ec2.DeleteRoute" {
  kind = "route"
}

operation "ec2.AssociateRouteTable" {
  id       = "rtbassoc-{hex}"
  defaults = { Main = false }
}

operation "ec2.CreateInternetGateway" {
  id = "igw-{hex}"
}

operation "ec2.AttachInternetGateway" {
  set = { State = "available" }
}

operation "ec2.CreateEgressOnlyInternetGateway" {
  id  = "eigw-{hex}"
  set = { Attachments = [{ State = "attached", VpcId = "{VpcId}" }] }
}

operation "ec2.CreateNatGateway" {
  id       = "nat-{hex}"
  deleted  = "deleted"
  defaults = { ConnectivityType = "public", AvailabilityMode = "zonal" }
  set = {
    NatGatewayAddresses = [{ AllocationId = "{AllocationId}", IsPrimary = true, PrivateIp = "10.8.0.1" }]
  }
}

operation "ec2.AllocateAddress" {
  id       = "eipalloc-{hex}"
  defaults = { Domain = "vpc", AllocationId = "{id}", PublicIp = "203.0.113.{serial}" }
}

operation "ec2.AssociateAddress" {
  effect = "update"
  kind   = "address"
  set    = { AddressId = "{AllocationId}", AssociationId = "eipassoc-{hex}" }
}

operation "ec2.DisassociateAddress" {
  effect = "nothing"
}

operation "ec2.DescribeAddresses" {
  omit = ["AssociationId", "CarrierIp", "CustomerOwnedIp"]
}

operation "ec2.CreateNetworkAcl" {
  id       = "acl-{hex}"
  defaults = { IsDefault = false }
}

operation "ec2.DescribeNetworkAcls" {
  gather = [{ list = "Entries", kind = "network acl entry" }]
}

operation "ec2.CreateNetworkInterface" {
  id       = "eni-{hex}"
  defaults = { SourceDestCheck = true }
}

operation "ec2.CreateLocalGatewayRouteTableVpcAssociation" {
  status = "associated"
}

operation "ec2.CreateTransitGatewayVpcAttachment" "ec2.CreateFleet" {
  deleted = "deleted"
}

# Security groups

operation "ec2.CreateSecurityGroup" {
  id = "sg-{hex}"
}

operation "ec2.AuthorizeSecurityGroup*" "ec2.RevokeSecurityGroup*" {
  kind = "security group rule"
  each = "IpPermissions"
  set = {
    IsEgress            = false
    CidrIpv4            = "{IpRanges.0.CidrIp}"
    CidrIpv6            = "{Ipv6Ranges.0.CidrIpv6}"
    PrefixListId        = "{PrefixListIds.0.PrefixListId}"
    ReferencedGroupInfo = { GroupId = "{UserIdGroupPairs.0.GroupId}" }
    Description         = "{IpRanges.0.Description|Ipv6Ranges.0.Description|UserIdGroupPairs.0.Description}"
  }
}

operation "ec2.AuthorizeSecurityGroup*" {
  id   = "sgr-{hex}"
  list = "SecurityGroupRules"
}

operation "ec2.RevokeSecurityGroup*" {
  ignore = ["UserIdGroupPairs", "ReferencedGroupInfo", "Description"]
  also   = [{ kind = "security group rule", each = "SecurityGroupRuleIds", set = { SecurityGroupRuleId = "{each}" } }]
}

operation "ec2.*SecurityGroupEgress" {
  set = { IsEgress = true }
}

operation "ec2.DescribeSecurityGroups" {
  gather = [
    { list = "IpPermissions", kind = "security group rule", when = { IsEgress = false } },
    { list = "IpPermissionsEgress", kind = "security group rule", when = { IsEgress = true } },
  ]
}

operation "ec2.DescribeSecurityGroupRules" {
  omit = ["CidrIpv4", "CidrIpv6", "ReferencedGroupInfo"]
}

# Instances

operation "ec2.RunInstances" {
  id      = "i-{hex}"
  deleted = "terminated"
  defaults = {
    DisableApiStop                    = false
    DisableApiTermination             = false
    InstanceInitiatedShutdownBehavior = "stop"
    SourceDestCheck                   = true
    Placement                         = { AvailabilityZone = "{region}a", Tenancy = "default" }
    PrivateIpAddress                  = "10.8.0.{serial}"
    RootDeviceName                    = "/dev/xvda"
    RootDeviceType                    = "ebs"
    SubnetId                          = "{NetworkInterfaces.0.SubnetId}"
    SecurityGroupIds                  = "{NetworkInterfaces.0.Groups}"
  }
  set = {
    Monitoring          = { State = "disabled" }
    BlockDeviceMappings = []
    NetworkInterfaces = [{
      NetworkInterfaceId = "eni-{hex}"
      Attachment         = { DeviceIndex = 0, DeleteOnTermination = true }
      SourceDestCheck    = true
      SubnetId           = "{SubnetId|NetworkInterfaces.0.SubnetId}"
    }]
  }
  also = [
    {
      effect = "update"
      when   = { "NetworkInterfaces.0.AssociatePublicIpAddress" = true }
      omit   = ["BlockDeviceMappings", "Monitoring"]
      set = {
        InstanceId = "{first.id}"
        NetworkInterfaces = [{
          NetworkInterfaceId = "eni-{hex}"
          Association        = { PublicIp = "203.0.113.{serial}" }
          Attachment         = { DeviceIndex = 0, DeleteOnTermination = true }
          SourceDestCheck    = true
          SubnetId           = "{NetworkInterfaces.0.SubnetId}"
        }]
      }
    },
    {
      effect = "update"
      when   = { "Monitoring.Enabled" = true }
      omit   = ["BlockDeviceMappings", "NetworkInterfaces"]
      set    = { InstanceId = "{first.id}", Monitoring = { State = "enabled" } }
    },
    {
      kind = "volume"
      id   = "vol-{hex}"
      each = "BlockDeviceMappings"
      when = { Ebs = "*" }
      omit = ["TagSpecifications"]
      set = {
        InstanceId  = "{first.id}"
        State       = "in-use"
        Size        = "{Ebs.VolumeSize}"
        VolumeType  = "{Ebs.VolumeType}"
        Encrypted   = "{Ebs.Encrypted}"
        Iops        = "{Ebs.Iops}"
        Throughput  = "{Ebs.Throughput}"
        KmsKeyId    = "{Ebs.KmsKeyId}"
        Ebs         = { VolumeId = "{id}" }
        Attachments = [{ InstanceId = "{first.id}", Device = "{DeviceName}" }]
      }
    },
  ]
}

operation "ec2.DescribeInstances" {
  gather = [{ list = "BlockDeviceMappings", kind = "volume" }, { list = "NetworkInterfaces", count = 0 }]
}

operation "ec2.RunInstances" "ec2.DescribeInstances" {
  omit = ["InstanceLifecycle", "SpotInstanceRequestId", "OutpostArn", "CapacityReservationId", "Platform"]
}

operation "ec2.DescribeInstanceAttribute" "ec2.ModifyInstanceAttribute" {
  kind = "instance"
}

operation "ec2.CreateVolume" {
  id = "vol-{hex}"
}

operation "ec2.AttachVolume" {
  also = [{ effect = "update", kind = "volume", omit = ["InstanceId", "Device"], status = "in-use" }]
}

operation "ec2.DetachVolume" {
  also = [{ effect = "update", kind = "volume", omit = ["InstanceId", "Device"], status = "available" }]
}

operation "ec2.CreateLaunchTemplate" {
  id       = "lt-{hex}"
  defaults = { DefaultVersionNumber = 1, LatestVersionNumber = 1 }
  also = [{
    kind = "launch template version"
    id   = "1"
    set  = { LaunchTemplateId = "{first.id}", VersionNumber = 1, DefaultVersion = true }
  }]
}

operation "ec2.CreateLaunchTemplateVersion" {
  id  = "{serial}"
  set = { VersionNumber = "{serial}" }
  also = [{
    effect = "update"
    kind   = "launch template"
    set    = { LatestVersionNumber = "{first.id}" }
  }]
}
