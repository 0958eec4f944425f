//! Long calls that clients poll, each known only to the caller that made it.

use crate::lock::lock;
use rmcp::ErrorData;
use rmcp::model::{CallToolResult, Task};
use rmcp::task_manager::{TaskContext, TaskExit, TaskManager, TaskOptions};
use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// A task is ended, and forgotten, this long after it began.
const TASK_LIFE: Duration = Duration::from_secs(24 * 3600);
/// Past this many, the oldest finished task is forgotten early.
const MAX_KEPT: usize = 1000;

struct OwnedTask {
    owner: String,
    created: Instant,
    /// Each task has a manager of its own, because rmcp's neither knows owners nor can drop a single task.
    manager: TaskManager,
}

#[derive(Default)]
pub(crate) struct Tasks(Mutex<HashMap<String, OwnedTask>>);

impl Tasks {
    /// `started` is given the task before `call` is first polled.
    pub fn spawn(
        &self,
        owner: &str,
        started: impl FnOnce(TaskContext),
        call: impl Future<Output = Result<CallToolResult, ErrorData>> + Send + 'static,
    ) -> Task {
        let manager = TaskManager::new();
        let options = TaskOptions::new().with_ttl_ms(TASK_LIFE.as_millis() as u64).with_poll_interval_ms(500);
        let task = manager.spawn(options, |context| {
            started(context.clone());
            Box::pin(async move {
                tokio::select! {
                    biased;
                    () = context.cancelled() => Err(TaskExit::Cancelled),
                    // rmcp looks at a task's age only when asked, and an abandoned one would keep its place among
                    // the calls.
                    () = tokio::time::sleep(TASK_LIFE) => Err(ErrorData::internal_error("the task expired", None).into()),
                    result = call => result.map_err(TaskExit::Error),
                }
            })
        });
        let mut tasks = lock(&self.0);
        tasks.retain(|_, task| task.created.elapsed() < TASK_LIFE);
        if tasks.len() >= MAX_KEPT {
            let finished = tasks.iter().filter(|(_, task)| task.manager.running_task_count() == 0);
            let oldest = finished.min_by_key(|(_, task)| task.created).map(|(id, _)| id.clone());
            tasks.remove(&oldest.unwrap_or_default());
        }
        tasks.insert(task.task_id.clone(), OwnedTask { owner: owner.into(), created: Instant::now(), manager });
        task
    }

    /// Another caller's task is as unknown as one that never existed.
    pub fn manager(&self, owner: &str, id: &str) -> Result<TaskManager, ErrorData> {
        let tasks = lock(&self.0);
        let task = tasks.get(id).filter(|task| task.owner == owner);
        task.map(|task| task.manager.clone())
            .ok_or_else(|| ErrorData::invalid_params(format!("unknown task: {id}"), None))
    }
}
