pub mod mcp;

#[derive(serde::Serialize)]
pub struct Row {
    id: u32,
    title: String,
}

#[derive(serde::Serialize)]
pub struct Rows {
    rows: Vec<Row>,
}

pub fn rows(count: u32) -> Rows {
    Rows { rows: (1..=count).map(|id| Row { id, title: format!("row {id}") }).collect() }
}

pub fn reported_rows(count: u32, context: mcp::Context) -> Rows {
    for done in 1..=count {
        context.progress(done.into(), Some(count.into()), "reading");
    }
    rows(count)
}

pub fn about_rows(count: u32) -> String {
    rows(count).rows.iter().map(|row| format!("What is {}?\n", row.title)).collect()
}
