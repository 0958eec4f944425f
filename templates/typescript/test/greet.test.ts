import assert from "node:assert/strict";
import { test } from "node:test";
import { greet } from "../src/greet.ts";

test("greets by name", async () => {
  assert.equal(await greet({ name: "Ada" }), "Hello, Ada!");
});
