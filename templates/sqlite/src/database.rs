//! The connection, and the one way for a name to reach SQL: by being found in the database's schema.

use anyhow::{Context, Result, bail, ensure};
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
    let sql = "SELECT name FROM pragma_table_list
        WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY name";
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
    /// For a table without a primary key: a name of SQLite's row number that no field has taken.
    row_number: Option<&'static str>,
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
        let sql = "SELECT name, type, \"notnull\" AND dflt_value IS NULL AND NOT hidden, pk > 0
            FROM pragma_table_xinfo(?)";
        let field = |row: &Row| {
            Ok(Field {
                name: row.get(0)?,
                kind: row.get(1)?,
                required: row.get(2)?,
                key: row.get(3)?,
            })
        };
        let fields: Vec<Field> = connection
            .prepare(sql)?
            .query_map([name], field)?
            .collect::<Result<_, _>>()?;
        let is_free = |name: &&str| !fields.iter().any(|it| it.name.eq_ignore_ascii_case(name));
        let has_key = fields.iter().any(|field| field.key);
        let row_number = ["rowid", "_rowid_", "oid"]
            .into_iter()
            .find(is_free)
            .filter(|_| !has_key);
        ensure!(has_key || row_number.is_some(), "`{name}` has no key");
        Ok(Self {
            name: name.into(),
            fields,
            row_number,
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

    /// The fields of the primary key, or else the row number.
    pub fn key(&self) -> Vec<&str> {
        let fields = self.fields.iter().filter(|field| field.key);
        fields
            .map(|field| field.name.as_str())
            .chain(self.row_number)
            .collect()
    }

    pub fn key_columns(&self) -> String {
        Vec::from_iter(self.key().into_iter().map(quoted)).join(", ")
    }

    /// What to select for a record: all of its fields, and its key if that is not among them.
    pub fn columns(&self) -> String {
        self.row_number
            .map_or("*".into(), |name| format!("{name} AS {name}, *"))
    }

    /// The condition that picks the record with this id, and its values.
    pub fn having_id(&self, id: &str) -> Result<(String, Vec<Sql>)> {
        let key = self.key();
        let parts: Vec<Value> = match key.len() {
            1 => vec![id.into()],
            _ => serde_json::from_str(id).unwrap_or_default(),
        };
        ensure!(
            parts.len() == key.len(),
            "the id is a JSON list of {}",
            key.join(", ")
        );
        let condition = |name: &&str| {
            let (column, field) = (quoted(name), self.fields.iter().find(|it| it.name == *name));
            match field.map(|field| field.kind.as_str()) {
                // SQLite converts nothing for these, so compare what `to_json` shows.
                Some("" | "ANY" | "BLOB") => format!(
                    "iif(typeof({column}) = 'blob', lower(hex({column})), {column} || '') = ? || ''"
                ),
                _ => format!("{column} = ?"),
            }
        };
        let conditions = Vec::from_iter(key.iter().map(condition)).join(" AND ");
        Ok((conditions, parts.iter().map(to_sql).collect::<Result<_>>()?))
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
    let names: Vec<String> = statement.column_names().map(Into::into).collect();
    let record = |row: &Row| {
        names
            .iter()
            .enumerate()
            .map(|(index, name)| Ok((name, to_json(row.get_ref(index)?))))
            .collect()
    };
    let rows = statement.query_map(rusqlite::params_from_iter(values), record)?;
    Ok(rows.collect::<Result<_, _>>()?)
}
