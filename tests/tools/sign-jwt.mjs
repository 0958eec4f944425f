// Prints a JWT for the claims in the first argument, and its public key, for each algorithm that the server supports.

import { Buffer } from "node:buffer";
import { constants, generateKeyPairSync, sign } from "node:crypto";
import process from "node:process";

const rsa = generateKeyPairSync("rsa", { modulusLength: 2048 });
const edwards = generateKeyPairSync("ed25519");
const pss = { padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: constants.RSA_PSS_SALTLEN_DIGEST };
const fixed = { dsaEncoding: "ieee-p1363" };
const algorithms = [
  ...[256, 384, 512].map((bits) => [`RS${bits}`, `sha${bits}`, rsa, {}]),
  ...[256, 384, 512].map((bits) => [`PS${bits}`, `sha${bits}`, rsa, pss]),
  ["ES256", "sha256", generateKeyPairSync("ec", { namedCurve: "P-256" }), fixed],
  ["ES384", "sha384", generateKeyPairSync("ec", { namedCurve: "P-384" }), fixed],
  ["EdDSA", null, edwards, {}],
  ["Ed25519", null, edwards, {}],
];
const encode = (text) => Buffer.from(text).toString("base64url");

const signed = algorithms.map(([alg, hash, { publicKey, privateKey }, signOptions]) => {
  const message = `${encode(JSON.stringify({ alg, kid: alg, typ: "at+jwt" }))}.${encode(process.argv[2])}`;
  const signature = sign(hash, Buffer.from(message), { key: privateKey, ...signOptions });
  const key = { ...publicKey.export({ format: "jwk" }), kid: alg, use: "sig" };
  return { token: `${message}.${encode(signature)}`, key };
});
process.stdout.write(JSON.stringify(signed));
