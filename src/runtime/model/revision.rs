//! The revisions of MCP.

/// The revisions at which what we send changes. Anything newer is served as the newest.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Revision {
    V2024_11_05,
    V2025_03_26,
    V2025_06_18,
    V2025_11_25,
    V2026_07_28,
}

impl Revision {
    pub fn of(version: &str) -> Self {
        match version {
            _ if version >= "2026-07-28" => Self::V2026_07_28,
            _ if version >= "2025-11-25" => Self::V2025_11_25,
            _ if version >= "2025-06-18" => Self::V2025_06_18,
            _ if version >= "2025-03-26" => Self::V2025_03_26,
            _ => Self::V2024_11_05,
        }
    }

    /// Whether requests stand alone, with no handshake and no requests from the server.
    pub fn is_modern(self) -> bool {
        self == Self::V2026_07_28
    }
}
