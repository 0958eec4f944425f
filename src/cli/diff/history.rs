//! A repository's past. One git process serves every file that is read, however many packages ask.

use crate::package::project::MANIFEST;
use crate::util::error::{Cannot, Kind, Result};
use crate::util::{files, git, programs};
use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

pub struct History {
    top: PathBuf,
    objects: Mutex<Option<Objects>>,
    tags: OnceLock<Vec<String>>,
    is_shallow: OnceLock<bool>,
    commits: Mutex<HashMap<String, Option<String>>>,
    listings: Mutex<HashMap<String, Arc<[String]>>>,
}

impl History {
    /// `None` if `folder` is in no repository.
    pub fn of(folder: &Path) -> Option<Self> {
        Some(Self {
            top: git::top_level(folder)?,
            objects: Mutex::default(),
            tags: OnceLock::new(),
            is_shallow: OnceLock::new(),
            commits: Mutex::default(),
            listings: Mutex::default(),
        })
    }

    /// Whether `folder` is in this repository, and not in a submodule of it.
    pub fn holds(&self, folder: &Path) -> bool {
        let mut below_top = folder.ancestors().take_while(|above| *above != self.top);
        folder.starts_with(&self.top) && !below_top.any(|above| above.join(".git").exists())
    }

    /// How the paths of the files in `folder` start, from the top of the repository.
    pub(super) fn prefix(&self, folder: &Path) -> Result<String> {
        let path = files::name_below(&self.top, folder)?;
        Ok(if path.is_empty() { path } else { path + "/" })
    }

    /// The tags in the history of `HEAD`.
    pub(super) fn tags(&self) -> &[String] {
        self.tags.get_or_init(|| {
            let listed = programs::answer(self.git().args(["tag", "--merged", "HEAD"])).unwrap_or_default();
            listed.lines().map(String::from).collect()
        })
    }

    /// Of `tags`, the one that is fewest commits behind `HEAD`.
    pub(super) fn nearest(&self, tags: &[&String]) -> Option<String> {
        let by_commit: HashMap<_, _> =
            tags.iter().filter_map(|&tag| Some((self.commit_of_tag(tag).ok()??, tag))).collect();
        let commits = programs::answer(self.git().args(["rev-list", "--topo-order", "HEAD", "--"]))?;
        commits.lines().find_map(|commit| by_commit.get(commit)).map(|&tag| tag.clone())
    }

    pub(super) fn is_shallow(&self) -> bool {
        let ask = || programs::answer(self.git().args(["rev-parse", "--is-shallow-repository"]));
        *self.is_shallow.get_or_init(|| ask().as_deref() == Some("true"))
    }

    /// The commit that a user's `revision` names. It is asked apart, since some revisions would end `cat-file`.
    pub fn commit(&self, revision: &str) -> Option<String> {
        lock(&self.commits).entry(revision.into()).or_insert_with(|| git::commit(&self.top, revision)).clone()
    }

    pub(super) fn commit_of_tag(&self, tag: &str) -> Result<Option<String>> {
        // A branch may have the same name as a tag.
        Ok(self.object(&format!("refs/tags/{tag}^{{commit}}"))?.map(|(id, _)| id))
    }

    /// The text of the file at `path`, from the top of the repository.
    pub(super) fn file(&self, commit: &str, path: &str) -> Result<Option<String>> {
        Ok(self.object(&format!("{commit}:{path}"))?.map(|(_, bytes)| String::from_utf8_lossy(&bytes).into()))
    }

    /// The paths of all the files of a commit.
    pub(super) fn files(&self, commit: &str) -> Result<Arc<[String]>> {
        let mut listings = lock(&self.listings);
        if !listings.contains_key(commit) {
            let list = ["ls-tree", "-r", "-z", "--name-only", commit];
            let listed = programs::output(self.git().args(list), Kind::Environment)?;
            listings.insert(commit.into(), listed.split_terminator('\0').map(String::from).collect());
        }
        Ok(listings[commit].clone())
    }

    /// The prefix of each folder that had a manifest.
    pub(super) fn packages(&self, commit: &str) -> Result<Vec<String>> {
        let is_folder = |prefix: &&str| prefix.is_empty() || prefix.ends_with('/');
        let paths = self.files(commit)?;
        Ok(paths.iter().filter_map(|path| path.strip_suffix(MANIFEST)).filter(is_folder).map(String::from).collect())
    }

    fn git(&self) -> Command {
        programs::git(&self.top)
    }

    /// The id and the contents of the object that `name` names.
    fn object(&self, name: &str) -> Result<Option<(String, Vec<u8>)>> {
        // A line break would end the request early, and every later answer would be another's.
        if name.contains('\n') {
            return Ok(None);
        }
        let mut objects = lock(&self.objects);
        let objects = match &mut *objects {
            Some(objects) => objects,
            none => none.insert(Objects::start(self.git())?),
        };
        objects.read(name).cannot(format_args!("read {name} from git"))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A running `git cat-file --batch`.
struct Objects {
    git: Child,
    answers: BufReader<ChildStdout>,
}

impl Objects {
    fn start(mut command: Command) -> Result<Self> {
        command.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut git = command.spawn().map_err(|error| programs::not_started(&command, error))?;
        let answers = BufReader::new(git.stdout.take().expect("it is piped"));
        Ok(Self { git, answers })
    }

    fn read(&mut self, name: &str) -> std::io::Result<Option<(String, Vec<u8>)>> {
        self.git.stdin.as_mut().expect("it is piped").write_all(format!("{name}\n").as_bytes())?;
        let mut header = String::new();
        if self.answers.read_line(&mut header)? == 0 {
            return Err(std::io::ErrorKind::UnexpectedEof.into());
        }
        // The answer is "ID TYPE SIZE" and the contents, or "NAME missing".
        let mut words = header.split_whitespace();
        let (Some(id), Some(Ok(size))) = (words.next(), words.next_back().map(str::parse::<usize>)) else {
            return Ok(None);
        };
        let mut contents = vec![0; size + "\n".len()];
        self.answers.read_exact(&mut contents)?;
        contents.truncate(size);
        Ok(Some((id.into(), contents)))
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        // Waiting closes git's input, at which it ends.
        let _ = self.git.wait();
    }
}
