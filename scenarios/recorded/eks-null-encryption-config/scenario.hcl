# Imported from the debug log of a run against the built-in EKS cloud, with a null put in encryptionConfig.
title     = "A recorded crash: nil dereference in aws.flattenEksEncryptionConfig < aws.resourceAwsEksClusterRead"
state     = "before.tfstate"
recording = "recording.har"

cli "terraform" {
  version = "0.13.7"
}

provider "hashicorp/aws" {
  version = "3.29.1"
}

step "plan" {
  command = "plan"
  env     = { IONOS_DEBUG = "true", TF_LOG = "DEBUG" }

  expect "panic" {
    matches = "nil dereference in aws\\.flattenEksEncryptionConfig < aws\\.resourceAwsEksClusterRead"
  }
}
