//! Tells which of some sample arguments the functions would drop, without running any function.

use super::call::Function;
use serde_json::Value;

/// The first argument of a worker that is to rehearse. The second is a JSON file of `[function's index, arguments]`
/// pairs, which is overwritten with a list of the dropped paths for each.
pub const FLAG: &str = "--rehearse";

/// Rehearses and exits, if this process was started for that.
pub fn run_if_asked(functions: &[Function]) {
    let mut arguments = std::env::args_os().skip(1);
    let Some(file) = arguments.next().filter(|flag| flag == FLAG).and(arguments.next()) else { return };
    let answer = || -> std::io::Result<()> {
        let samples: Vec<(usize, Value)> = serde_json::from_slice(&std::fs::read(&file)?)?;
        let dropped = samples.iter().map(|(index, sample)| functions[*index].rehearse(sample.to_string()));
        std::fs::write(&file, serde_json::to_vec(&dropped.collect::<Vec<_>>())?)
    };
    if let Err(error) = answer() {
        eprintln!("error: cannot rehearse the calls: {error}");
        std::process::exit(2);
    }
    std::process::exit(0)
}
