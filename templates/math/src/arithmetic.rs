use crate::mcp::{AddNumbersArgs, AddNumbersOutput, MultiplyNumbersArgs, MultiplyNumbersOutput};
use anyhow::{Result, ensure};

pub fn add_numbers(args: AddNumbersArgs) -> Result<AddNumbersOutput> {
    let result = args.a + args.b;
    ensure!(result.is_finite(), "the sum is too large");
    Ok(AddNumbersOutput { result })
}

/// `precision` is no `Option`, because the manifest gives it a default.
pub fn multiply_numbers(args: MultiplyNumbersArgs) -> Result<MultiplyNumbersOutput> {
    let product = args.a * args.b;
    ensure!(product.is_finite(), "the product is too large");
    Ok(MultiplyNumbersOutput {
        result: round(product, args.precision),
    })
}

/// Rounds half away from zero. The decimal point is moved in text, since `1.005 * 100.0` is below 100.5.
pub(crate) fn round(number: f64, places: u64) -> f64 {
    let text = number.to_string();
    let decimals = text.split_once('.').map_or(0, |(_, digits)| digits.len());
    if decimals as u64 <= places {
        return number;
    }
    let shift = |number: f64, by: i64| format!("{number}e{by}").parse().unwrap_or(number);
    shift(shift(number, places as i64).round(), -(places as i64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds() {
        let sum = add_numbers(AddNumbersArgs { a: 5.0, b: 3.0 });
        assert_eq!(sum.unwrap().result, 8.0);
    }

    #[test]
    fn refuses_what_overflows() {
        let args = MultiplyNumbersArgs {
            a: 1e300,
            b: 1e300,
            precision: 2,
        };
        assert!(multiply_numbers(args).is_err());
    }

    #[test]
    fn rounds_as_people_do() {
        assert_eq!(round(1.005, 2), 1.01);
        assert_eq!(round(-2.5, 0), -3.0);
        assert_eq!(round(f64::MAX, 5), f64::MAX);
    }
}
