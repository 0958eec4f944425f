// Prints a JWT for the claims in the first argument, and its public key, for each algorithm that issuers commonly use.

import { Buffer } from "node:buffer";
import { constants, generateKeyPairSync, sign } from "node:crypto";
import process from "node:process";

const algorithms = [
  ["RS256", "rsa", { modulusLength: 2048 }, {}],
  ["PS256", "rsa", { modulusLength: 2048 }, { padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: 32 }],
  ["ES256", "ec", { namedCurve: "P-256" }, { dsaEncoding: "ieee-p1363" }],
];
const encode = (text) => Buffer.from(text).toString("base64url");

const signed = algorithms.map(([alg, type, keyOptions, signOptions]) => {
  const { publicKey, privateKey } = generateKeyPairSync(type, keyOptions);
  const message = `${encode(JSON.stringify({ alg, kid: alg, typ: "at+jwt" }))}.${encode(process.argv[2])}`;
  const signature = sign("sha256", Buffer.from(message), { key: privateKey, ...signOptions });
  const key = { ...publicKey.export({ format: "jwk" }), kid: alg, use: "sig" };
  return { token: `${message}.${encode(signature)}`, key };
});
process.stdout.write(JSON.stringify(signed));
