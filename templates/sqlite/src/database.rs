//! The connection, and the one way for a name to reach SQL: by being found in the database's schema.

use anyhow::{Context, Result, bail};
use rusqlite::types::{Value as Sql, ValueRef};
use rusqlite::{Connection, OpenFlags, Row};
use serde::Serialize;
use serde_json::Value;

/// A connection for one call, so that calls can run side by side.
pub fn open() -> Result<Connection> {
    let connection = match std::env::var("DATABASE_PATH") {
        _ if cfg!(test) => demo(Connection::open_in_memory()?)?,
        // Without the flag to create it, a mistyped path is an error and not an empty database.
        Ok(path) => Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_WRITE)
            .with_context(|| format!("cannot open DATABASE_PATH, {path}"))?,
        Err(_) => {
            demo(Connection::open("demo.sqlite").context("set DATABASE_PATH to a SQLite file")?)?
        }
    };
    connection.pragma_update(None, "foreign_keys", true)?;
    Ok(connection)
}

fn demo(connection: Connection) -> Result<Connection> {
    if object_names(&connection)?.is_empty() {
        connection.execute_batch(concat!(
            "BEGIN IMMEDIATE;",
            include_str!("demo.sql"),
            "COMMIT;"
        ))?;
    }
    Ok(connection)
}

pub fn object_names(connection: &Connection) -> Result<Vec<String>> {
    let sql = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY name";
    Ok(connection
        .prepare(sql)?
        .query_map([], |row| row.get(0))?
        .collect::<Result<_, _>>()?)
}

#[derive(Serialize)]
pub struct Field {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub required: bool,
    pub key: bool,
}

pub struct Object {
    pub name: String,
    pub fields: Vec<Field>,
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

impl Object {
    pub fn find(connection: &Connection, name: &str) -> Result<Self> {
        let names = object_names(connection)?;
        if !names.iter().any(|known| known == name) {
            bail!(
                "there is no object `{name}`; there are: {}",
                names.join(", ")
            );
        }
        let sql = "SELECT name, type, \"notnull\" AND dflt_value IS NULL, pk > 0 FROM pragma_table_info(?)";
        let field = |row: &Row| {
            Ok(Field {
                name: row.get(0)?,
                kind: row.get(1)?,
                required: row.get(2)?,
                key: row.get(3)?,
            })
        };
        let fields = connection
            .prepare(sql)?
            .query_map([name], field)?
            .collect::<Result<_, _>>()?;
        Ok(Self {
            name: name.into(),
            fields,
        })
    }

    pub fn table(&self) -> String {
        quoted(&self.name)
    }

    pub fn column(&self, name: &str) -> Result<String> {
        let field = self.fields.iter().find(|field| field.name == name);
        let field = field.with_context(|| {
            format!(
                "`{}` has no field `{name}`; list_fields names them",
                self.name
            )
        })?;
        Ok(quoted(&field.name))
    }

    /// The primary key, or SQLite's own row number where that is not one field.
    pub fn key(&self) -> &str {
        match self
            .fields
            .iter()
            .filter(|field| field.key)
            .collect::<Vec<_>>()[..]
        {
            [only] => &only.name,
            _ => "rowid",
        }
    }

    pub fn key_column(&self) -> String {
        self.column(self.key()).unwrap_or_else(|_| "rowid".into())
    }

    /// What to select for a record: all of its fields, and its key if that is not among them.
    pub fn columns(&self) -> &'static str {
        if self.column(self.key()).is_ok() {
            "*"
        } else {
            "rowid AS rowid, *"
        }
    }
}

pub fn to_sql(value: &Value) -> Result<Sql> {
    Ok(match value {
        Value::Null => Sql::Null,
        Value::Bool(flag) => Sql::Integer((*flag).into()),
        Value::String(text) => Sql::Text(text.clone()),
        Value::Number(number) if number.is_f64() => Sql::Real(number.as_f64().unwrap_or_default()),
        Value::Number(number) => Sql::Integer(
            number
                .as_i64()
                .context("the number is too large for SQLite")?,
        ),
        _ => bail!("a field holds text, a number or null, and not {value}"),
    })
}

/// A blob becomes hexadecimal text.
pub fn to_json(value: ValueRef) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
        ValueRef::Blob(bytes) => bytes
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect::<String>()
            .into(),
    }
}

/// Runs `sql` with `values` bound, and returns each row as an object.
pub fn query(connection: &Connection, sql: &str, values: Vec<Sql>) -> Result<Vec<Value>> {
    let mut statement = connection.prepare(sql)?;
    let names: Vec<String> = statement
        .column_names()
        .into_iter()
        .map(Into::into)
        .collect();
    let record = |row: &Row| {
        names
            .iter()
            .enumerate()
            .map(|(index, name)| Ok((name, to_json(row.get_ref(index)?))))
            .collect()
    };
    Ok(statement
        .query_map(rusqlite::params_from_iter(values), record)?
        .collect::<Result<_, _>>()?)
}
