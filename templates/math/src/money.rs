use crate::arithmetic::round;
use crate::mcp::{
    FormatCurrencyArgs, FormatCurrencyCurrency as Currency, FormatCurrencyLocale as Locale,
};
use anyhow::Result;
use serde_json::{Value, json};

const NO_BREAK_SPACE: char = '\u{a0}';

pub fn format_currency(args: FormatCurrencyArgs) -> Result<Value> {
    let use_code = std::env::var("CURRENCY_DISPLAY").is_ok_and(|display| display == "code");
    let formatted = format(args.amount, args.currency, args.locale, use_code);
    Ok(json!({ "formatted": formatted, "currency": args.currency, "locale": args.locale }))
}

fn format(amount: f64, currency: Currency, locale: Locale, use_code: bool) -> String {
    let places = if currency == Currency::Jpy { 0 } else { 2 };
    let rounded = round(amount, places as u64);
    let (thousands, point) = match locale {
        Locale::DeDe => ('.', ','),
        Locale::FrFr => ('\u{202f}', ','),
        _ => (',', '.'),
    };
    // The shortest digits that mean this number: `{:.2}` would write 1e23 as 99999999999999991611392.
    let plain = rounded.abs().to_string();
    let (whole, fraction) = plain.split_once('.').unwrap_or((&plain, ""));
    let mut digits = whole.to_owned();
    for from_end in (3..whole.len()).step_by(3) {
        digits.insert(whole.len() - from_end, thousands);
    }
    if places > 0 {
        digits += &format!("{point}{fraction:0<places$}");
    }
    let sign = if rounded < 0.0 { "-" } else { "" };
    let code = format!("{currency:?}").to_uppercase();
    let symbol = if use_code {
        &code
    } else {
        symbol(currency, locale)
    };
    match locale {
        Locale::DeDe | Locale::FrFr => format!("{sign}{digits}{NO_BREAK_SPACE}{symbol}"),
        _ if use_code => format!("{sign}{symbol}{NO_BREAK_SPACE}{digits}"),
        _ => format!("{sign}{symbol}{digits}"),
    }
}

fn symbol(currency: Currency, locale: Locale) -> &'static str {
    match (currency, locale) {
        (Currency::Eur, _) => "€",
        (Currency::Usd, Locale::EnGb) => "US$",
        (Currency::Usd, Locale::FrFr) => "$US",
        (Currency::Usd, _) => "$",
        (Currency::Gbp, Locale::FrFr) => "£GB",
        (Currency::Gbp, _) => "£",
        (Currency::Jpy, Locale::EnGb) => "JP¥",
        (Currency::Jpy, Locale::FrFr) => "JPY",
        (Currency::Jpy, Locale::JaJp) => "￥",
        (Currency::Jpy, _) => "¥",
        (Currency::Cad, Locale::FrFr) => "$CA",
        (Currency::Cad, _) => "CA$",
        (Currency::Aud, Locale::FrFr) => "$AU",
        (Currency::Aud, Locale::DeDe) => "AU$",
        (Currency::Aud, _) => "A$",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_each_locale() {
        let euros = |locale| format(-1234567.891, Currency::Eur, locale, false);
        assert_eq!(euros(Locale::EnUs), "-€1,234,567.89");
        assert_eq!(euros(Locale::DeDe), "-1.234.567,89\u{a0}€");
        assert_eq!(euros(Locale::FrFr), "-1\u{202f}234\u{202f}567,89\u{a0}€");
    }

    #[test]
    fn writes_yen_without_decimals_and_codes_on_request() {
        assert_eq!(format(999.5, Currency::Jpy, Locale::JaJp, false), "￥1,000");
        assert_eq!(
            format(5.0, Currency::Usd, Locale::EnUs, true),
            "USD\u{a0}5.00"
        );
    }
}
