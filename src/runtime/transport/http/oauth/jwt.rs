//! The form and signature of a JWT, and the public keys that check it.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use ring::signature::{self, RsaParameters, RsaPublicKeyComponents, UnparsedPublicKey, VerificationAlgorithm};
use serde_json::Value;

/// No algorithm here is symmetric, so nothing that an issuer publishes can sign a token.
#[derive(Clone, Copy)]
enum Algorithm {
    Rsa(&'static RsaParameters),
    Curve(&'static str, &'static dyn VerificationAlgorithm),
}

static ALGORITHMS: [(&str, Algorithm); 10] = [
    ("RS256", Algorithm::Rsa(&signature::RSA_PKCS1_2048_8192_SHA256)),
    ("RS384", Algorithm::Rsa(&signature::RSA_PKCS1_2048_8192_SHA384)),
    ("RS512", Algorithm::Rsa(&signature::RSA_PKCS1_2048_8192_SHA512)),
    ("PS256", Algorithm::Rsa(&signature::RSA_PSS_2048_8192_SHA256)),
    ("PS384", Algorithm::Rsa(&signature::RSA_PSS_2048_8192_SHA384)),
    ("PS512", Algorithm::Rsa(&signature::RSA_PSS_2048_8192_SHA512)),
    ("ES256", Algorithm::Curve("P-256", &signature::ECDSA_P256_SHA256_FIXED)),
    ("ES384", Algorithm::Curve("P-384", &signature::ECDSA_P384_SHA384_FIXED)),
    ("EdDSA", Algorithm::Curve("Ed25519", &signature::ED25519)),
    ("Ed25519", Algorithm::Curve("Ed25519", &signature::ED25519)),
];

#[derive(Clone)]
pub(super) struct PublicKey {
    id: Option<String>,
    material: Material,
}

#[derive(Clone)]
enum Material {
    Rsa(RsaPublicKeyComponents<Vec<u8>>),
    Point { curve: String, bytes: Vec<u8> },
}

impl PublicKey {
    /// `None` for a JWK that is malformed, symmetric or meant for encryption.
    pub fn from_jwk(jwk: &Value) -> Option<Self> {
        let bytes = |name: &str| BASE64_URL_SAFE_NO_PAD.decode(jwk[name].as_str()?.trim_end_matches('=')).ok();
        // Some issuers write a leading zero, which ring refuses.
        let integer = |name| Some(bytes(name)?.into_iter().skip_while(|&byte| byte == 0).collect());
        let point = |bytes| Some(Material::Point { curve: jwk["crv"].as_str()?.into(), bytes });
        let material = match jwk["kty"].as_str().filter(|_| jwk["use"] != "enc")? {
            "RSA" => Material::Rsa(RsaPublicKeyComponents { n: integer("n")?, e: integer("e")? }),
            // The 4 marks an uncompressed point.
            "EC" => point([vec![4], bytes("x")?, bytes("y")?].concat())?,
            "OKP" => point(bytes("x")?)?,
            _ => return None,
        };
        Some(Self { id: jwk["kid"].as_str().map(Into::into), material })
    }

    /// Whether a token that names the key `id`, or names none, may mean this one.
    pub fn answers_to(&self, id: Option<&str>) -> bool {
        id.is_none() || self.id.as_deref() == id
    }

    fn has_signed(&self, token: &Token) -> bool {
        let message = token.signed_part.as_bytes();
        match (&self.material, token.algorithm) {
            (Material::Rsa(key), Algorithm::Rsa(padding)) => key.verify(padding, message, &token.signature).is_ok(),
            (Material::Point { curve, bytes }, Algorithm::Curve(wanted, algorithm)) if curve == wanted => {
                UnparsedPublicKey::new(algorithm, bytes).verify(message, &token.signature).is_ok()
            }
            _ => false,
        }
    }
}

/// A JWT whose signature has not been checked.
pub(super) struct Token<'a> {
    pub key_id: Option<String>,
    algorithm: Algorithm,
    signed_part: &'a str,
    payload: &'a str,
    signature: Vec<u8>,
}

fn decode_object(part: &str) -> Option<Value> {
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(part).ok()?).ok().filter(Value::is_object)
}

/// A value from a token, short and on one line, for a message.
pub(super) fn quoted(value: &Value) -> String {
    format!("{:.200}", value.to_string())
}

impl<'a> Token<'a> {
    pub fn parse(text: &'a str) -> Result<Self, String> {
        let split = || {
            let (signed_part, signature) = text.rsplit_once('.')?;
            let (header, payload) = signed_part.split_once('.').filter(|(_, payload)| !payload.contains('.'))?;
            Some((decode_object(header)?, payload, signed_part, BASE64_URL_SAFE_NO_PAD.decode(signature).ok()?))
        };
        let (header, payload, signed_part, signature) = split().ok_or("the token is not a signed JWT")?;
        let Some(&(_, algorithm)) = ALGORITHMS.iter().find(|(name, _)| header["alg"] == *name) else {
            let supported = ALGORITHMS.map(|(name, _)| name).join(", ");
            return Err(format!("the token's algorithm {} is not supported; use {supported}", quoted(&header["alg"])));
        };
        if let Some(extensions) = header.get("crit") {
            return Err(format!("the token needs the extensions {}, which are not supported", quoted(extensions)));
        }
        Ok(Self { key_id: header["kid"].as_str().map(Into::into), algorithm, signed_part, payload, signature })
    }

    /// The claims, if one of `keys` has signed them.
    pub fn claims(&self, keys: &[PublicKey]) -> Result<Value, String> {
        let mut candidates = keys.iter().filter(|key| key.answers_to(self.key_id.as_deref())).peekable();
        if candidates.peek().is_none() {
            return Err(format!("the issuer has no key {} for this token", quoted(&self.key_id.clone().into())));
        }
        if !candidates.any(|key| key.has_signed(self)) {
            return Err("the token's signature does not match the issuer's key".into());
        }
        decode_object(self.payload).ok_or_else(|| "the token's claims are not a JSON object".into())
    }
}
