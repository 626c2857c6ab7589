provider "aws" {
  region = "eu-central-1"
}

variable "changed" {
  default = false
}

locals {
  tags = { stage = var.changed ? "live" : "trial" }
}

resource "aws_iam_role" "worker" {
  name = "worker"
  tags = local.tags

  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }]
  })
}

resource "aws_iam_policy" "read" {
  name = "read"

  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = var.changed ? "s3:*" : "s3:GetObject", Resource = "*" }]
  })
}

resource "aws_iam_role_policy_attachment" "read" {
  role       = aws_iam_role.worker.name
  policy_arn = aws_iam_policy.read.arn
}

resource "aws_iam_role_policy" "receive" {
  name = "receive"
  role = aws_iam_role.worker.id

  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sqs:ReceiveMessage", Resource = aws_sqs_queue.jobs.arn }]
  })
}

resource "aws_kms_key" "main" {
  description         = var.changed ? "Logs and files" : "Logs"
  enable_key_rotation = true
}

resource "aws_kms_alias" "main" {
  name          = "alias/main"
  target_key_id = aws_kms_key.main.key_id
}

resource "aws_cloudwatch_log_group" "worker" {
  name              = "/aws/lambda/worker"
  retention_in_days = var.changed ? 30 : 7
  kms_key_id        = aws_kms_key.main.arn
}

resource "aws_s3_bucket" "files" {
  bucket = "example-files"
  tags   = local.tags
}

resource "aws_s3_bucket_versioning" "files" {
  bucket = aws_s3_bucket.files.id

  versioning_configuration {
    status = "Enabled"
  }
}

resource "aws_s3_bucket_public_access_block" "files" {
  bucket            = aws_s3_bucket.files.id
  block_public_acls = true
}

resource "aws_sqs_queue" "jobs" {
  name                       = "jobs"
  visibility_timeout_seconds = var.changed ? 120 : 60
  tags                       = local.tags
}

resource "aws_sqs_queue" "failed" {
  name = "failed"
}

resource "aws_sqs_queue_redrive_policy" "jobs" {
  queue_url      = aws_sqs_queue.jobs.url
  redrive_policy = jsonencode({ deadLetterTargetArn = aws_sqs_queue.failed.arn, maxReceiveCount = 4 })
}

# It has the name of a policy, which is not one of its own.
resource "aws_iam_role" "read" {
  name               = aws_iam_policy.read.name
  assume_role_policy = aws_iam_role.worker.assume_role_policy
}

data "aws_canonical_user_id" "own" {}

resource "aws_dynamodb_table" "locks" {
  name         = "locks"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "id"

  attribute {
    name = "id"
    type = "S"
  }
}

resource "aws_sns_topic" "events" {
  name         = "events"
  display_name = var.changed ? "All events" : "Events"
}

resource "aws_sns_topic_subscription" "jobs" {
  topic_arn = aws_sns_topic.events.arn
  protocol  = "sqs"
  endpoint  = aws_sqs_queue.jobs.arn
}

resource "aws_lambda_function" "worker" {
  function_name = "worker"
  role          = aws_iam_role.worker.arn
  runtime       = "python3.13"
  handler       = "main.handle"
  s3_bucket     = aws_s3_bucket.files.id
  s3_key        = "worker.zip"
  timeout       = var.changed ? 60 : 30

  environment {
    variables = { QUEUE = aws_sqs_queue.jobs.url }
  }
}

resource "aws_iam_policy_attachment" "read" {
  name       = "read"
  policy_arn = aws_iam_policy.more.arn
  roles      = [aws_iam_role.read.name]
}

resource "aws_iam_policy" "more" {
  policy = aws_iam_policy.read.policy
}

resource "aws_acm_certificate" "web" {
  domain_name               = "example.com"
  subject_alternative_names = ["*.example.com"]
  validation_method         = "DNS"
}

resource "aws_route53_record" "proof" {
  zone_id         = aws_route53_zone.main.zone_id
  name            = tolist(aws_acm_certificate.web.domain_validation_options)[0].resource_record_name
  records         = [tolist(aws_acm_certificate.web.domain_validation_options)[0].resource_record_value]
  type            = "CNAME"
  ttl             = 60
  allow_overwrite = true
}

resource "aws_acm_certificate_validation" "web" {
  certificate_arn         = aws_acm_certificate.web.arn
  validation_record_fqdns = [aws_route53_record.proof.fqdn]
}

resource "aws_db_instance" "replica" {
  identifier          = "replica"
  replicate_source_db = aws_db_instance.main.identifier
  instance_class      = "db.t4g.micro"
  skip_final_snapshot = true
}

resource "aws_db_instance" "main" {
  identifier                  = "main"
  engine                      = "postgres"
  instance_class              = "db.t4g.micro"
  allocated_storage           = var.changed ? 40 : 20
  username                    = "app"
  manage_master_user_password = true
  apply_immediately           = true
  skip_final_snapshot         = true
}

resource "aws_route53_zone" "main" {
  name = "example.com"
}

resource "aws_route53_record" "www" {
  zone_id = aws_route53_zone.main.zone_id
  name    = "www.example.com"
  type    = "A"
  ttl     = 300
  records = [var.changed ? "203.0.113.2" : "203.0.113.1"]
}

resource "aws_route53_record" "note" {
  zone_id = aws_route53_zone.main.zone_id
  name    = "www.example.com"
  type    = "TXT"
  ttl     = 300
  records = ["hello"]
}
