//! The server as an OAuth resource server.

use crate::client::{call, request};
use crate::issuer::{AUDIENCE, Issuer, jwt, now, public_key, sign, sign_with_header};
use crate::server::{ON_A_FREE_PORT, SOON, Server, node};
use crate::support::session::eventually;
use crate::support::{cargo_mcp, fixture, run};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use ring::hmac;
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
    let inserted = Issuer::with_metadata_at("/.well-known/openid-configuration/tenant");
    let partial = Issuer::start();
    partial.serve("/.well-known/oauth-authorization-server/tenant", json!({ "issuer": partial.url }));
    for (issuer, flags) in [(Issuer::start(), &[][..]), (inserted, &[]), (partial, &[]), (oauth, &[]), (hidden, &flags)]
    {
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
    let (server, claims, now) = (issuer.server(&[]), issuer.claims(json!({})), now());
    let encode = |value: &serde_json::Value| BASE64_URL_SAFE_NO_PAD.encode(value.to_string());
    let symmetric = |id: &str, secret: &[u8]| {
        let key = hmac::Key::new(hmac::HMAC_SHA256, secret);
        jwt(json!({ "alg": "HS256", "kid": id }), &claims, |message| hmac::sign(&key, message))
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
        ("another kind of key", sign_with_header(json!({ "alg": "ES256", "kid": "1" }), &claims, 1)),
        ("unknown extension", sign_with_header(json!({ "alg": "EdDSA", "crit": ["x"], "x": 1 }), &claims, 1)),
        ("expiry as text", issuer.token(json!({ "exp": "never" }))),
        ("start as text", issuer.token(json!({ "nbf": "soon" }))),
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
fn an_extra_audience_need_not_be_a_url() {
    let (issuer, client_id) = (Issuer::start(), "6e74172b-be56-4843-9ff4-e66a39bb12e3");
    let server = issuer.server(&["--oauth-extra-audience", client_id, "--oauth-extra-audience", "api://notes"]);
    for audience in [client_id, "api://notes", AUDIENCE] {
        server.caller(&issuer.token(json!({ "aud": audience }))).whoami().answers("ada");
    }
    server.caller(&issuer.token(json!({ "aud": "api://other" }))).whoami().is(401);
    assert_eq!(server.client().get("/.well-known/oauth-protected-resource").is(200).message()["resource"], AUDIENCE);
}

#[test]
fn the_metadata_may_spell_the_issuer_with_a_trailing_slash_but_not_rename_it() {
    for (suffix, status) in [("/", 200), ("/other", 401)] {
        let issuer = Issuer::with_metadata_at("/nowhere");
        let name = format!("{}{suffix}", issuer.url);
        let metadata = json!({ "issuer": name, "jwks_uri": format!("{}/keys", issuer.url) });
        issuer.serve("/tenant/.well-known/openid-configuration", metadata);
        issuer.server(&[]).caller(&issuer.token(json!({ "iss": name }))).whoami().is(status);
    }
}

#[test]
fn refusals_are_logged_with_their_reason_and_without_the_token_or_a_flood() {
    let issuer = Issuer::start();
    let (server, start) = (issuer.server(&[]), Instant::now());
    let token = issuer.token(json!({ "aud": "api://other\nforged" }));
    server.caller(&token).whoami().is(401);
    server.line_with(r#"refused a token: the token's audience is "api://other\nforged""#);
    server.caller(&sign_with_header(json!({ "alg": "ES512" }), &json!({}), 1)).whoami().is(401);
    server.line_with(r#"algorithm "ES512" is not supported"#);
    for number in 0..100 {
        server.caller(&sign_with_header(json!({ "alg": number }), &json!({}), 1)).whoami().is(401);
    }
    server.caller(&issuer.token(json!({}))).whoami().answers("ada");
    server.line_with("whoami");
    let log = server.stderr();
    assert!(log.matches("refused a token").count() as u64 <= 20 * (start.elapsed().as_secs() / 10 + 1), "{log}");
    assert!(token.split('.').all(|part| !log.contains(part)), "{log}");
}

#[test]
fn an_issuer_that_stalls_holds_up_no_known_key() {
    let issuer = Issuer::start();
    let server = issuer.server(&[]);
    let known = server.caller(&issuer.token(json!({})));
    known.whoami().answers("ada");
    issuer.stall();
    let unknown = server.caller(&sign(&issuer.claims(json!({})), 2, 2));
    std::thread::scope(|scope| {
        scope.spawn(move || unknown.whoami().is(503).status);
        eventually("the server waits for the issuer", SOON, || issuer.is_holding_a_request());
        known.whoami().answers("ada");
        assert!(!server.stderr().contains("cannot fetch"), "the call waited until the fetch was given up");
    });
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
    let signed = signed.as_array().unwrap();
    assert_eq!(signed.len(), 10);
    issuer.publish(&signed.iter().map(|signed| signed["key"].clone()).collect::<Vec<_>>());
    let server = issuer.server(&[]);
    for signed in signed {
        server.caller(signed["token"].as_str().unwrap()).whoami().answers("ada");
    }
}

#[test]
#[ignore = "needs Node"]
fn a_function_gets_the_claims_of_the_token_that_its_call_came_with() {
    let issuer = Issuer::start();
    let mut command = cargo_mcp(&fixture("behaviour-js"), &["run", "--oauth-issuer", &issuer.url]);
    let server = Server::start(command.args(["--oauth-audience", AUDIENCE]).args(ON_A_FREE_PORT));
    let claims = issuer.claims(json!({ "tenant": "new", "groups": ["a"] }));
    let (earlier, token) = (issuer.token(json!({ "tenant": "old" })), sign(&claims, 1, 1));
    let whoami = request("tools/call", call("whoami", json!({})));

    let session = server.caller(&earlier).session("2025-11-25").with("authorization", &format!("Bearer {token}"));
    let (mut stream, path) = server.caller(&earlier).sse();
    server.caller(&token).send("POST", &path, &whoami.to_string()).is(202);
    let results = [
        server.caller(&token).call("whoami", json!({})).result(),
        server.caller(&token).call("relay", json!({ "name": "whoami", "arguments": {} })).result(),
        session.post(&whoami).result(),
        stream.result(),
    ];
    for result in results {
        let text = result["content"][0]["text"].as_str().unwrap();
        assert_eq!(serde_json::from_str::<serde_json::Value>(text).unwrap()["claims"], claims);
        assert!(token.split('.').all(|part| !text.contains(part)), "{text}");
    }
}
