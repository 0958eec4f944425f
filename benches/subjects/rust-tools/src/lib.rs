pub mod mcp;

#[derive(serde::Serialize)]
pub struct Total {
    result: f64,
}

#[derive(serde::Serialize)]
pub struct Summary {
    count: usize,
    sum: f64,
    mean: f64,
}

pub async fn add_numbers(mcp::AddNumbersArgs { a, b }: mcp::AddNumbersArgs) -> Result<Total, String> {
    Ok(Total { result: a + b })
}

pub async fn calculate_statistics(args: mcp::CalculateStatisticsArgs) -> Result<Summary, String> {
    let sum: f64 = args.numbers.iter().sum();
    Ok(Summary { count: args.numbers.len(), sum, mean: sum / args.numbers.len() as f64 })
}

pub async fn echo_text(args: mcp::EchoTextArgs) -> Result<String, String> {
    Ok(args.text)
}
