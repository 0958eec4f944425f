//! The server as an OAuth resource server.

use crate::client::{call, request};
use crate::issuer::{AUDIENCE, Issuer, public_key, sign};
use crate::server::node;
use crate::support::run;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jsonwebtoken::{Algorithm, EncodingKey, Header, get_current_timestamp};
use serde_json::json;
use std::time::Instant;

const METADATA: &str = r#"resource_metadata="https://mcp.example/.well-known/oauth-protected-resource/mcp""#;

#[test]
fn a_client_without_a_token_is_led_to_the_issuer() {
    let issuer = Issuer::start();
    let server = issuer.server(&[]);
    let client = server.client().with("host", "mcp.example");
    assert_eq!(client.whoami().is(401).header("www-authenticate"), format!("Bearer {METADATA}"));
    let expected = json!({
        "resource": AUDIENCE,
        "authorization_servers": [issuer.url],
        "bearer_methods_supported": ["header"],
        "scopes_supported": ["notes:delete", "notes:read"],
    });
    for path in ["/.well-known/oauth-protected-resource/mcp", "/.well-known/oauth-protected-resource"] {
        assert_eq!(client.get(path).is(200).message(), expected);
    }
}

#[test]
fn keys_are_found_through_either_kind_of_metadata_or_the_flag() {
    let hidden = Issuer::with_metadata_at("/nowhere");
    let flags = ["--oauth-jwks", &format!("{}/keys", hidden.url)];
    let oauth = Issuer::with_metadata_at("/.well-known/oauth-authorization-server/tenant");
    for (issuer, flags) in [(Issuer::start(), &[][..]), (oauth, &[]), (hidden, &flags)] {
        let server = issuer.server(flags);
        server.caller(&issuer.token(json!({}))).whoami().answers("ada");
        server.caller(&issuer.token(json!({ "aud": ["other", AUDIENCE] }))).whoami().answers("ada");
        server.caller(&issuer.token(json!({ "sub": null, "client_id": "robot" }))).whoami().answers("robot");
        assert_eq!(issuer.fetches(), 1);
    }
}

#[test]
fn bad_tokens_are_refused() {
    let issuer = Issuer::start();
    let secret = b"a symmetric key that the issuer published";
    issuer.publish(&[public_key(1), json!({ "kty": "oct", "kid": "oct", "k": BASE64_URL_SAFE_NO_PAD.encode(secret) })]);
    let (server, claims, now) = (issuer.server(&[]), issuer.claims(json!({})), get_current_timestamp());
    let encode = |value: &serde_json::Value| BASE64_URL_SAFE_NO_PAD.encode(value.to_string());
    let symmetric = |id: &str, secret: &[u8]| {
        let header = Header { kid: Some(id.into()), ..Header::new(Algorithm::HS256) };
        jsonwebtoken::encode(&header, &claims, &EncodingKey::from_secret(secret).unwrap()).unwrap()
    };
    let public_bytes = BASE64_URL_SAFE_NO_PAD.decode(public_key(1)["x"].as_str().unwrap()).unwrap();
    let good = sign(&claims, 1, 1);
    let tokens = [
        ("expired", issuer.token(json!({ "exp": now - 30 }))),
        ("no expiry", issuer.token(json!({ "exp": null }))),
        ("not yet valid", issuer.token(json!({ "nbf": now + 3000 }))),
        ("wrong audience", issuer.token(json!({ "aud": "https://other.example/mcp" }))),
        ("no audience", issuer.token(json!({ "aud": null }))),
        ("empty audience", issuer.token(json!({ "aud": [] }))),
        ("wrong issuer", issuer.token(json!({ "iss": "https://other.example" }))),
        ("no issuer", issuer.token(json!({ "iss": null }))),
        ("no subject", issuer.token(json!({ "sub": null }))),
        ("wrong key", sign(&claims, 1, 2)),
        ("unknown key", sign(&claims, 2, 2)),
        ("altered", good.replace(&encode(&claims), &encode(&issuer.claims(json!({ "scope": "*" }))))),
        ("alg none", format!("{}.{}.", encode(&json!({ "alg": "none", "kid": "1" })), encode(&claims))),
        ("public key as a secret", symmetric("1", &public_bytes)),
        ("published secret", symmetric("oct", secret)),
        ("no JWT", "opaque".into()),
    ];
    for (fault, token) in tokens {
        let reply = server.caller(&token).whoami();
        let challenge = format!(r#"Bearer error="invalid_token", {METADATA}"#);
        assert_eq!((reply.status, reply.header("www-authenticate")), (401, &*challenge), "{fault}");
    }
    server.caller(&good).whoami().answers("ada");
}

#[test]
fn scopes_are_permissions() {
    let issuer = Issuer::start();
    let server = issuer.server(&[]);
    let reader = server.caller(&issuer.token(json!({ "scope": "openid notes:read" })));
    let erase = request("tools/call", call("erase", json!({})));
    for reply in [reader.call("erase", json!({})), reader.session("2025-11-25").post(&erase)] {
        let challenge = format!(r#"Bearer error="insufficient_scope", scope="notes:delete", {METADATA}"#);
        assert_eq!(reply.header("www-authenticate"), challenge);
        assert_eq!(reply.is(403).fails("permission denied")["id"], 7);
    }
    reader.call("relay", json!({ "name": "erase" })).fails("permission denied");
    for claims in
        [json!({ "scope": "a notes:delete" }), json!({ "scp": ["notes:delete"] }), json!({ "scp": "notes:*" })]
    {
        server.caller(&issuer.token(claims)).call("erase", json!({})).answers("erased");
    }
}

#[test]
fn a_session_has_the_scopes_of_each_request() {
    let issuer = Issuer::start();
    let server = issuer.server(&[]);
    let (broad, narrow) = (issuer.token(json!({ "scope": "notes:*" })), issuer.token(json!({})));
    let relay = request("tools/call", call("relay", json!({ "name": "erase" })));
    let session = server.caller(&broad).session("2025-11-25");
    session.post(&relay).answers("erased");
    session.with("authorization", &format!("Bearer {narrow}")).post(&relay).fails("permission denied");
    let (_stream, path) = server.caller(&broad).sse();
    server.caller(&narrow).send("POST", &path, &relay.to_string()).is(404);
}

#[test]
fn a_new_key_works_at_once_and_retires_the_old_one() {
    let issuer = Issuer::start();
    let (server, claims) = (issuer.server(&[]), issuer.claims(json!({})));
    server.caller(&sign(&claims, 1, 1)).whoami().answers("ada");
    issuer.publish(&[public_key(2)]);
    server.caller(&sign(&claims, 2, 2)).whoami().answers("ada");
    server.caller(&sign(&claims, 1, 1)).whoami().is(401);
}

#[test]
fn unknown_keys_cause_at_most_one_fetch_a_second() {
    let issuer = Issuer::start();
    let (server, claims, start) = (issuer.server(&[]), issuer.claims(json!({})), Instant::now());
    std::thread::scope(|scope| {
        for id in 2..30 {
            let client = server.caller(&sign(&claims, id, id));
            drop(client.begin("tools/list", json!({})));
            scope.spawn(move || client.whoami().is(401).status);
        }
    });
    assert!(issuer.fetches() as u64 <= start.elapsed().as_secs() + 1, "{} fetches", issuer.fetches());
}

#[test]
fn an_issuer_that_is_down_does_not_make_tokens_invalid() {
    let issuer = Issuer::start();
    let server = issuer.server(&[]);
    let client = server.caller(&issuer.token(json!({})));
    issuer.go_down();
    client.whoami().is(503).fails("keys are not available");
    server.line_with("cannot fetch the issuer's keys");
    issuer.publish(&[public_key(1)]);
    client.whoami().answers("ada");
    issuer.go_down();
    server.caller(&sign(&issuer.claims(json!({})), 2, 2)).whoami().is(401);
    client.whoami().answers("ada");
}

#[test]
#[ignore = "needs Node and `npm ci` in tests/tools"]
fn rsa_and_elliptic_curve_tokens_from_another_library_are_accepted() {
    let issuer = Issuer::start();
    let signed = run(node().arg("sign-jwt.mjs").arg(issuer.claims(json!({})).to_string())).exits(0).json();
    let signed = [0, 1, 2].map(|index| &signed[index]);
    issuer.publish(&signed.map(|signed| signed["key"].clone()));
    let server = issuer.server(&[]);
    for signed in signed {
        server.caller(signed["token"].as_str().unwrap()).whoami().answers("ada");
    }
}
