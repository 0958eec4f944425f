//! Business records in SQLite. Every tool follows the database's own tables.

mod database;
pub mod export;
pub mod mcp;
pub mod objects;
pub mod records;
