//! What checking a value against a schema says, and what it costs. It has its own binary to count allocations.

mod allocations;
mod cost;
mod defaults;
mod plain;
mod refusals;

use mcp_tools_runtime::schema::Schema;
use proptest::prelude::Strategy;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::Value;

fn prepare(schema: &Value, mut arguments: Value) -> Result<Value, Vec<String>> {
    Schema::new(schema).unwrap().prepare(&mut arguments).map(|()| arguments)
}

fn check<S: Strategy>(cases: u32, strategy: S, test: impl Fn(S::Value)) {
    let config = Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() };
    let passes = |value| {
        test(value);
        Ok(())
    };
    TestRunner::new(config).run(&strategy, passes).unwrap();
}
