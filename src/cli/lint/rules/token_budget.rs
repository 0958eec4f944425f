use crate::lint::{Level, Report, Rule, Subject};
use crate::package::tokens;

pub const RULE: Rule = Rule { name: "token-budget", level: Level::Deny, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
The list of tools costs more tokens than the team's policy allows.

A model reads the list in every conversation. The policy sets the limit as `token-budget`, and without one nothing is
checked. The cost is the estimate that `cargo mcp list` prints for the whole package.";

const NAMED_TOOLS: usize = 3;

fn check(subject: &Subject, report: &mut Report) {
    let Some(budget) = subject.policy.token_budget else { return };
    let mut costs: Vec<_> = subject.tools.iter().map(|tool| (tool.name(), tokens::of_list([tool.value]))).collect();
    let total: usize = costs.iter().map(|(_, cost)| cost).sum();
    if total > budget {
        costs.sort_by_key(|&(_, cost)| std::cmp::Reverse(cost));
        let largest: Vec<_> = costs.iter().take(NAMED_TOOLS).map(|(name, cost)| format!("`{name}` {cost}")).collect();
        report
            .at("/tools", format!("the list of tools costs about {total} tokens, and the team's budget is {budget}"))
            .help(format!("shorten or remove tools, or split the server; the largest: {}", largest.join(", ")));
    }
}
