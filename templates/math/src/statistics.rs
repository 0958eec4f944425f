use crate::mcp::CalculateStatisticsArgs;
use anyhow::{Result, ensure};
use serde::Serialize;

/// A result can be any type of your own that implements `Serialize`.
#[derive(Debug, Serialize)]
pub struct Statistics {
    pub count: usize,
    pub sum: f64,
    pub mean: f64,
    pub median: f64,
    pub min: f64,
    pub max: f64,
}

pub fn calculate_statistics(args: CalculateStatisticsArgs) -> Result<Statistics> {
    let mut numbers = args.numbers;
    ensure!(!numbers.is_empty(), "give at least one number");
    numbers.sort_by(f64::total_cmp);
    let (count, sum) = (numbers.len(), numbers.iter().sum::<f64>());
    ensure!(sum.is_finite(), "the sum is too large");
    Ok(Statistics {
        count,
        sum,
        mean: sum / count as f64,
        median: numbers[(count - 1) / 2].midpoint(numbers[count / 2]),
        min: numbers[0],
        max: numbers[count - 1],
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn median(numbers: &[f64]) -> f64 {
        let numbers = numbers.to_vec();
        calculate_statistics(CalculateStatisticsArgs { numbers })
            .unwrap()
            .median
    }

    #[test]
    fn finds_the_median_of_odd_and_even_counts() {
        assert_eq!(median(&[9.0, 1.0, 2.0]), 2.0);
        assert_eq!(median(&[9.0, 1.0, 2.0, 4.0]), 3.0);
    }
}
