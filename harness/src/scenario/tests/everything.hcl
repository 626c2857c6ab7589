title     = "Every feature"
report    = "https://example.com/issues/1"
nightly   = true
state     = "terraform.tfstate"
recording = "log.har"

cli "terraform" {
  version  = "0.13.7"
  fixed_in = "1.3.9"
}

provider "ionos-cloud/ionoscloud" {
  version  = "6.1.3"
  fixed_in = "6.1.4"
}

cluster {}

decoy "localhost" {
  answer = "not-found"
}

decoy "pod" {
  answer = "cluster"
}

scale "node_count" {
  sizes = [5, 10]
}

stub {
  host    = "*.example.com"
  request = "GET /things/**"
  status  = 201
  headers = { Retry-After = "1" }
  body    = { name = "a", tags = [1, null] }
}

step "create" {
  command   = "apply"
  targets   = ["module.pool[\"a\"]"]
  replace   = ["aws_eks_cluster.main"]
  refresh   = false
  var_files = ["big.tfvars"]
  variables = {
    labels     = { "app.kubernetes.io/name" = "café $${literal}" }
    node_count = 3
  }
  env = { AWS_MAX_ATTEMPTS = "2" }

  budget {
    requests             = 100
    bytes                = 2048
    time                 = "1m 30s"
    stop_after_time      = "3h"
    stop_after_real_time = "20s"
    stop_after_repeats   = 50
  }

  fault {
    operation = "eks.DescribeCluster"
    after     = 2
    times     = 1
    remove    = "$.cluster.createdAt"
    null      = ["$.cluster.arn", "$.cluster.tags"]
    set       = { "$.cluster.status" = "FAILED" }
  }

  fault {
    request = "* /clusters/*"
    delay   = "45s"
    reset   = true
  }

  expect "panic" {
    matches = "eks\\.resourceCluster"
  }

  expect "error" {}
}

step "adopt" {
  command   = "import"
  config    = "next"
  address   = "aws_eks_cluster.main"
  id        = "main"
  variables = { size = 1.5 }
}
