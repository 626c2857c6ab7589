//! The STS and EC2 calls by which a client gets credentials, and learns whose they are. They answer in XML.

use super::protocol::{ACCOUNT, CALLER, REQUEST_ID};
use crate::base::http::{Reply, Request};
use crate::cloud::route::{Route, undescribed};

pub(super) const ROUTES: &[Route] = &[
    undescribed("sts.GetCallerIdentity", "Action=GetCallerIdentity", |_, _| Ok(caller_identity())),
    undescribed("sts.AssumeRole", "Action=AssumeRole", |_, _| Ok(assumed_role())),
    undescribed("ec2.DescribeAccountAttributes", "Action=DescribeAccountAttributes", |_, _| Ok(attributes())),
];

const STS_NAMESPACE: &str = "https://sts.amazonaws.com/doc/2011-06-15/";

fn xml(status: u16, body: String) -> Reply {
    Reply::text(status, "text/xml", body).with_header("x-amzn-requestid", REQUEST_ID)
}

fn caller_identity() -> Reply {
    let body = format!(
        "<GetCallerIdentityResponse xmlns=\"{STS_NAMESPACE}\"><GetCallerIdentityResult>\
         <Arn>arn:aws:iam::{ACCOUNT}:user/{CALLER}</Arn><UserId>AIDAPROVOKEEXAMPLE</UserId>\
         <Account>{ACCOUNT}</Account></GetCallerIdentityResult>\
         <ResponseMetadata><RequestId>{REQUEST_ID}</RequestId></ResponseMetadata></GetCallerIdentityResponse>"
    );
    xml(200, body)
}

/// There is one account, and every role leads to it.
fn assumed_role() -> Reply {
    let body = format!(
        "<AssumeRoleResponse xmlns=\"{STS_NAMESPACE}\"><AssumeRoleResult><Credentials>\
         <AccessKeyId>PROVOKEFAKEROLEKEY</AccessKeyId><SecretAccessKey>provoke-fake-secret</SecretAccessKey>\
         <SessionToken>provoke-fake-token</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration></Credentials>\
         <AssumedRoleUser><Arn>arn:aws:sts::{ACCOUNT}:assumed-role/provoke/provoke</Arn>\
         <AssumedRoleId>AROAPROVOKEEXAMPLE:provoke</AssumedRoleId></AssumedRoleUser></AssumeRoleResult>\
         <ResponseMetadata><RequestId>{REQUEST_ID}</RequestId></ResponseMetadata></AssumeRoleResponse>"
    );
    xml(200, body)
}

fn attributes() -> Reply {
    let body = format!(
        "<DescribeAccountAttributesResponse xmlns=\"http://ec2.amazonaws.com/doc/2016-11-15/\">\
         <requestId>{REQUEST_ID}</requestId><accountAttributeSet><item>\
         <attributeName>supported-platforms</attributeName>\
         <attributeValueSet><item><attributeValue>VPC</attributeValue></item></attributeValueSet>\
         </item></accountAttributeSet></DescribeAccountAttributesResponse>"
    );
    xml(200, body)
}

/// EC2 and STS have different codes and envelopes for the same errors.
pub(super) fn error(request: &Request, status: u16, message: &str) -> Reply {
    let (sts, ec2) = match status {
        401 => ("InvalidClientTokenId", "AuthFailure"),
        403 => ("AccessDenied", "UnauthorizedOperation"),
        429 => ("Throttling", "RequestLimitExceeded"),
        503 => ("ServiceUnavailable", "Unavailable"),
        500.. => ("InternalFailure", "InternalError"),
        _ => ("ValidationError", "InvalidParameterValue"),
    };
    let party = if status < 500 { "Sender" } else { "Receiver" };
    let body = if request.host().starts_with("ec2.") {
        format!(
            "<Response><Errors><Error><Code>{ec2}</Code><Message>{message}</Message></Error></Errors>\
             <RequestID>{REQUEST_ID}</RequestID></Response>"
        )
    } else {
        format!(
            "<ErrorResponse xmlns=\"{STS_NAMESPACE}\"><Error><Type>{party}</Type><Code>{sts}</Code>\
             <Message>{message}</Message></Error><RequestId>{REQUEST_ID}</RequestId></ErrorResponse>"
        )
    };
    xml(status, body)
}
