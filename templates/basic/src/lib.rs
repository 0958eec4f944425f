//! Plain functions. `mcp-tools.yaml` makes them tools, and `mcp.rs` is generated from it.

pub mod mcp;

use mcp::GreetArgs;

/// Greets someone by name. A function may also be `async`.
pub fn greet(args: GreetArgs) -> anyhow::Result<String> {
    Ok(format!("Hello, {}!", args.name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn greets_by_name() {
        let args = GreetArgs { name: "Ada".into() };
        assert_eq!(greet(args).unwrap(), "Hello, Ada!");
    }
}
