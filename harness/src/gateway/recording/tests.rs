use super::*;

/// `METHOD /path`, with an optional body after another space.
fn request(text: &str) -> Request {
    let mut parts = text.splitn(3, ' ');
    let (method, target) = (parts.next().unwrap(), parts.next().unwrap());
    let url = if target.starts_with('/') { format!("https://api.test{target}") } else { target.into() };
    Request::new(method, &url, parts.next().unwrap_or_default().to_string())
}

fn recording(exchanges: &[(&str, &str)]) -> Recording {
    let exchange = |(sent, got): &(&str, &str)| Exchange {
        request: request(sent),
        reply: Some(Reply::text(200, "text/plain", got.to_string())),
        ..Exchange::default()
    };
    Recording::new(&exchanges.iter().map(exchange).collect::<Vec<_>>())
}

#[track_caller]
fn replays(recording: &mut Recording, exchanges: &[(&str, &str)]) {
    for (sent, expected) in exchanges {
        assert_eq!(recording.play(&request(sent)).body, *expected, "{sent}");
    }
}

const CREATE: &str = r#"POST /things {"name":"a"}"#;
const LIFE: [(&str, &str); 7] = [
    ("GET /things/a", "absent"),
    (CREATE, "created"),
    ("GET /things/a", "pending"),
    ("GET /things/a", "ready"),
    ("GET /things/a", "still ready"),
    ("DELETE /things/a", "deleting"),
    ("GET /things/a", "gone"),
];

#[test]
fn a_poll_waits_for_the_write_that_changes_its_reply() {
    let mut played = vec![LIFE[0]];
    played.extend(LIFE[..5].iter().chain([&LIFE[4]]).chain(&LIFE[5..]).chain([&LIFE[6]]));
    replays(&mut recording(&LIFE), &played);
}

#[test]
fn a_write_passes_over_the_reads_that_were_not_made() {
    replays(&mut recording(&LIFE), &[LIFE[1], LIFE[2], LIFE[5], LIFE[6]]);
}

#[test]
fn a_clone_keeps_its_place() {
    let mut first = recording(&LIFE);
    replays(&mut first, &LIFE[..3]);
    let mut saved = first.clone();
    replays(&mut first, &LIFE[3..]);
    replays(&mut saved, &LIFE[3..]);
}

#[test]
fn parallel_requests_may_come_in_another_order() {
    let [a, b] = [(CREATE, "made a"), (r#"POST /things {"name":"b"}"#, "made b")];
    let [absent, read_a, read_b] =
        [("GET /things/b", "absent"), ("GET /things/a", "a"), ("GET /things/b", "b")];
    replays(&mut recording(&[absent, a, b, read_a, read_b]), &[absent, b, read_b, a, read_a]);
}

#[test]
fn a_generated_name_is_followed_through_paths_and_replies() {
    let mut recording = recording(&[
        (r#"POST /things {"name":"quiet-otter"}"#, r#"{"arn":"x/quiet-otter"}"#),
        ("GET /things/quiet-otter", "quiet-otter, not quiet-otters"),
        ("PUT /buckets/logs-20240101120000", "logs-20240101120000"),
    ]);
    let live = [
        (r#"POST /things {"name":"bold-heron"}"#, r#"{"arn":"x/bold-heron"}"#),
        ("GET /things/bold-heron", "bold-heron, not quiet-otters"),
        ("PUT /buckets/logs-20261225060000", "logs-20261225060000"),
    ];
    replays(&mut recording, &live);
    assert!(!recording.has(&request("PUT /buckets/logs-20270101010101")));
}

#[test]
fn calls_to_one_url_are_told_apart_by_action_and_subject() {
    let exchanges = [
        ("POST / Action=GetRole&RoleName=a&Version=1", "no a"),
        ("POST / Action=CreateRole&RoleName=a", "made"),
        ("POST / Action=GetRole&RoleName=b", "b"),
        ("POST / Action=GetRole&RoleName=a", "a"),
    ];
    replays(&mut recording(&exchanges), &[2, 0, 0, 1, 3].map(|index| exchanges[index]));
}

#[test]
fn an_unmatched_request_is_shown_beside_its_nearest_match() {
    let recording = recording(&[("GET /account", ""), ("GET /things/worker-1?b=2&a=1&timeout=5s", "")]);
    assert!(recording.has(&request("GET /things/worker-1?a=1&b=2")));
    let other = request("GET /things/worker-2?a=1&b=2");
    assert!(!recording.has(&other));
    assert_eq!(
        crate::base::http::header(&recording.mismatch(&other).headers, MISMATCH_HEADER).unwrap(),
        "GET api.test/things/worker-2?a=1&b=2 is not in the recording, whose nearest is GET api.test/things/worker-1?a=1&b=2"
    );
}

#[test]
fn a_recorded_cluster_answers_at_its_own_port_and_for_the_sandboxs_kubeconfig() {
    let recording = recording(&[("GET https://k.test:6443/api/v1/namespaces/a", r#"{"apiVersion":"v1"}"#)]);
    assert_eq!(recording.addresses(), [(ADDRESS, 6443)].into());
    let own = request(&format!("GET https://{CLUSTER_HOST}/api/v1/namespaces/a"));
    assert!(recording.has(&own));
    assert_eq!(recording.operation(&own), "kube.get.namespaces");
    let eks = request("GET https://eks.us-east-1.amazonaws.com/clusters/a");
    assert_eq!(recording.operation(&eks), "eks.DescribeCluster");
}
