use crate::database::{self, Object};
use crate::mcp::{DescribeObjectArgs, ListFieldsArgs};
use anyhow::Result;
use serde_json::{Value, json};

pub fn list_objects() -> Result<Value> {
    Ok(json!({ "objects": database::object_names(&database::open()?)? }))
}

/// Serves both the tool and the resource, whose variables have the same names.
pub fn describe_object(args: DescribeObjectArgs) -> Result<Value> {
    let connection = database::open()?;
    let object = Object::find(&connection, &args.object)?;
    let count: i64 = connection.query_row(
        &format!("SELECT count(*) FROM {}", object.table()),
        [],
        |row| row.get(0),
    )?;
    Ok(
        json!({ "name": object.name, "key": object.key(), "records": count, "fields": object.fields }),
    )
}

pub fn list_fields(args: ListFieldsArgs) -> Result<Value> {
    Ok(json!({ "fields": Object::find(&database::open()?, &args.object)?.fields }))
}
