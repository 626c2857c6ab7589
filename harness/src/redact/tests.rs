use base64::prelude::*;
use serde_json::json;

use super::*;

const SECRET: &str = "hunter2-Xq81zzTop";

fn redact(text: &str) -> String {
    let mut redactor = Redactor::default();
    redactor.learn_text(text);
    redactor.text(text)
}

#[test]
fn a_secret_is_found_by_its_name_in_every_syntax() {
    for text in [
        r#"{"adminPassword": "@"}"#,
        r#"{"env": [{"name": "DB_PASSWORD", "value": "@"}]}"#,
        r#"{"kind": "Secret", "stringData": {"anything": "@"}}"#,
        r#"{"attributes": {"a": ["@"]}, "sensitive_attributes": [[{"type": "get_attr", "value": "a"}]]}"#,
        r#"{"attributes": {"a": {"value": {"b": "@"}, "type": []}}, "sensitive_attributes": [[{"value": "a"}, {"value": "b"}]]}"#,
        r#"  client_secret = "@""#,
        r#"[DEBUG] sent: http.request.body="{\"token\":\"@\"}" more=1"#,
        "users:\n- user:\n    token: @\n",
        "aws_secret_access_key = @\n",
        "grant_type=refresh&refresh_token=@&a=b",
        "<SessionToken>@</SessionToken>",
        "Authorization: Bearer @\r\n",
    ] {
        assert_eq!(redact(&text.replace('@', SECRET)), text.replace('@', "redacted-00000001"));
    }
}

#[test]
fn references_paths_and_page_tokens_are_left_alone() {
    let text = r#"
        token       = data.aws_eks_cluster_auth.main.token
        password    = "${var.prefix}-x"
        credentials = "keys/account.json"
        secret      = string
        nextToken   = "abcdef123456"
        error getting token: connection refused
    "#;
    assert_eq!(redact(text), text);
}

#[test]
fn a_learnt_secret_is_replaced_however_it_is_spelt() {
    let mut redactor = Redactor::default();
    redactor.learn_value("variable", &json!(["p&ss \"w/ord"]));
    for spelt in [r#"p\u0026ss \"w/ord"#, r#"p&ss \\\"w/ord"#, "p%26ss+%22w%2Ford", "p&amp;ss &#34;w/ord"] {
        assert_eq!(redactor.text(spelt), "redacted-001");
    }
    assert_eq!(redactor.replaced()[0].to_string(), "variable: 1 value, in 4 places");
}

#[test]
fn a_kubeconfig_in_base64_loses_its_token_and_keeps_its_server() {
    let reply = |token: &str| {
        let config = format!("server: https://a.test\nuser:\n  token: {token}\n");
        json!({"kubeconfig": BASE64_STANDARD.encode(config)}).to_string()
    };
    assert_eq!(redact(&reply(SECRET)), reply("redacted-00000001"));
    assert_eq!(redact(&reply("redacted-00000001")), reply("redacted-00000001"));
}

#[test]
fn a_secret_is_replaced_within_gzip_within_base64_and_in_a_run_that_is_cut() {
    let mut redactor = Redactor::default();
    redactor.learn_value("variable", &json!(SECRET));
    let release = |value: &str| BASE64_STANDARD.encode(BASE64_STANDARD.encode(gzip(value.as_bytes())));
    assert_eq!(redactor.text(&release(SECRET)), release("redacted-00000001"));
    let run = BASE64_STANDARD.encode(format!("a longer text, {SECRET}, and more"));
    assert!(redactor.text(&run[1..]).contains("redacted-"));
}

#[test]
fn a_private_key_gives_way_to_one_that_parses() {
    let key = rcgen::KeyPair::generate().unwrap().serialize_pem();
    let clean: serde_json::Value = serde_json::from_str(&redact(&json!({"a": key}).to_string())).unwrap();
    let clean = clean["a"].as_str().unwrap();
    assert!(clean.contains(STAND_IN_KEY) && !clean.contains(key.lines().nth(2).unwrap()), "{clean}");
    rcgen::KeyPair::from_pem(clean).unwrap();
}

#[test]
fn headers_keep_their_scheme_and_lose_their_credentials() {
    let signed = |key, signature| {
        format!(
            "AWS4-HMAC-SHA256 Credential={key}/20240101/us-east-1/eks/aws4_request, Signature={signature}"
        )
    };
    let basic = |pair| format!("Basic {}", BASE64_STANDARD.encode(pair));
    for (value, clean) in [
        (signed("SOMEKEY12345", "ab".repeat(32)), signed("redacted-001", format!("redacted-{:023}", 2))),
        (basic("me:hunter22"), basic("redacted-001")),
    ] {
        let mut request = Request { headers: vec![("authorization".into(), value)], ..Request::default() };
        let mut redactor = Redactor::default();
        redactor.learn_request(&request);
        redactor.request(&mut request);
        assert_eq!(request.header("authorization"), Some(&*clean));
    }
}

#[test]
fn a_short_secret_and_the_home_folder_are_replaced_as_whole_words_only() {
    let mut redactor = Redactor::default();
    redactor.learn_value("variable", &json!("admin"));
    redactor.learn_home(Path::new("/root/"));
    assert_eq!(
        redactor.text("admin administer /root/a /roots"),
        "redacted-001 administer /home/user/a /roots"
    );
}

#[test]
fn a_generated_password_is_no_template_and_a_number_may_be_a_password() {
    assert_eq!(redact(r#"{"password":"Xk9%{q2${m7"}"#), r#"{"password":"redacted-001"}"#);
    assert_eq!(redact(r#"{"password":87654321}"#), r#"{"password":10000001}"#);
}

#[test]
fn a_sensitive_document_loses_every_value_and_a_certificate_stays() {
    let mut redactor = Redactor::default();
    let certificate = "-----BEGIN CERTIFICATE-----\nMIIBfakefakefake\n-----END CERTIFICATE-----";
    redactor.learn_value("variable", &json!([r#"{"password":"aaaa1111","shop":"bbbb2222"}"#, certificate]));
    assert_eq!(redactor.text("aaaa1111 bbbb2222"), "redacted-001 redacted-002");
    assert_eq!(redactor.text(certificate), certificate);
}
