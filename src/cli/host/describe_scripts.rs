//! Asks Node what a package's JavaScript and TypeScript functions say about themselves.

use super::runtime_source;
use crate::derive::Described;
use crate::package::project::Project;
use crate::util::error::{Cannot, Error, Result};
use crate::util::{files, programs};
use mcp_tools_runtime::manifest::{DEFAULT_TIMEOUT, Derived, Tool};
use serde_json::{Value, json};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

const EXIT_CHECK: Duration = Duration::from_millis(2);

/// The last question put to Node, and its answer.
///
/// `dev` keeps one, so that an edit to a function's body loads the package only once: `sync` takes the last answer to
/// hold, and the new worker checks that. If it finds another, it leaves that one here and does not start.
pub struct Exchange(tempfile::TempDir);

impl Exchange {
    pub fn new() -> Result<Self> {
        tempfile::tempdir().map(Self).cannot("create a temporary folder")
    }

    fn request_file(&self) -> PathBuf {
        self.0.path().join("request.json")
    }

    fn answer_file(&self) -> PathBuf {
        self.0.path().join("answer.json")
    }

    pub fn answer(&self) -> Option<String> {
        std::fs::read_to_string(self.answer_file()).ok()
    }

    /// What a worker needs to check the answer: `Expected` in descriptions.cjs.
    pub fn expectation(&self) -> Option<Value> {
        Some(json!({ "request": self.request_file(), "answer": self.answer_file(), "text": self.answer()? }))
    }

    pub fn forget_answer(&self) {
        let _ = std::fs::remove_file(self.answer_file());
    }
}

/// Describes the function of each of `tools`, in order. `node` loads their files once, and does not run `start`.
pub fn describe_scripts(
    project: &Project,
    tools: &[&Tool],
    node: &Path,
    kept: Option<&Exchange>,
) -> Result<Vec<Described>> {
    let Some(exchange) = kept else { return describe_scripts(project, tools, node, Some(&Exchange::new()?)) };
    let request = Value::from_iter(tools.iter().map(|tool| wanted(&project.root, tool))).to_string();
    let is_asked_again = files::read_if_present(&exchange.request_file())?.is_some_and(|last| last == request);
    let answer = match exchange.answer().filter(|_| is_asked_again) {
        Some(answer) => answer,
        None => ask(project, node, &request, exchange)?,
    };
    read_answer(&project.root, &answer)
}

fn ask(project: &Project, node: &Path, request: &str, exchange: &Exchange) -> Result<String> {
    exchange.forget_answer();
    files::write(&exchange.request_file(), request)?;
    let printed = exchange.0.path().join("printed");

    // A pipe would stay open for as long as any process that the package has started.
    let output = std::fs::File::create(&printed).cannot("create a temporary file")?;
    let mut command = Command::new(node);
    command
        .arg(runtime_source::node_worker()?.with_file_name("describe.cjs"))
        .args([exchange.request_file(), exchange.answer_file()]);
    command.current_dir(&project.root).stdin(Stdio::null());
    command.stdout(output.try_clone().cannot("create a temporary file")?).stderr(output);
    command.envs(project.dotenv()?.into_iter().filter(|(name, _)| std::env::var_os(name).is_none()));
    let status = run_within_limit(&mut command)?;

    let Some(answer) = exchange.answer() else {
        let printed = std::fs::read(&printed).cannot("read what Node printed")?;
        let ending = status.map_or("was still loading them after a minute".into(), |it| format!("ended, with {it}"));
        let message =
            format!("cannot read the functions' schemas: Node {ending}\n{}", String::from_utf8_lossy(&printed));
        return Err(Error::package(message.trim_end())
            .help("loading a file should only define things: move other work into the manifest's `start` function"));
    };
    Ok(answer)
}

/// The file, the export and the derived keys.
fn wanted(root: &Path, tool: &Tool) -> Value {
    let file = tool.common.implementation.as_deref().and_then(files::normalized).unwrap_or_default();
    let keys: Vec<_> = Derived::KEYS.into_iter().filter(|key| tool.derived.has(key)).collect();
    json!([root.join(file), tool.common.function, keys])
}

/// Gives no status if the program had to be killed.
fn run_within_limit(command: &mut Command) -> Result<Option<ExitStatus>> {
    let mut child = command.spawn().map_err(|error| programs::not_started(command, error))?;
    let deadline = Instant::now() + DEFAULT_TIMEOUT;
    while Instant::now() < deadline {
        if let Some(status) = child.try_wait().cannot("wait for Node")? {
            return Ok(Some(status));
        }
        std::thread::sleep(EXIT_CHECK);
    }
    child.kill().and_then(|()| child.wait()).cannot("stop Node")?;
    Ok(None)
}

/// Fails with every mistake, each once.
fn read_answer(root: &Path, answer: &str) -> Result<Vec<Described>> {
    let answers: Vec<std::result::Result<Described, String>> =
        serde_json::from_str(answer).cannot("read the functions' schemas")?;
    let (mut described, mut mistakes) = (Vec::new(), Vec::new());
    for answer in answers {
        match answer {
            Ok(one) => described.push(one),
            Err(mistake) if mistakes.contains(&mistake) => {}
            Err(mistake) => mistakes.push(mistake),
        }
    }
    if mistakes.is_empty() {
        return Ok(described);
    }
    Err(Error::package(mistakes.join("\n").replace(&format!("{}{MAIN_SEPARATOR}", root.display()), "")))
}
