//! The revisions of MCP.

/// A revision that the server speaks.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
#[allow(missing_docs, reason = "each is named by its date")]
pub enum Revision {
    V2024_11_05,
    V2025_03_26,
    V2025_06_18,
    V2025_11_25,
    V2026_07_28,
}

impl Revision {
    /// Oldest first.
    pub const ALL: [Self; 5] =
        [Self::V2024_11_05, Self::V2025_03_26, Self::V2025_06_18, Self::V2025_11_25, Self::V2026_07_28];
    /// The newest revision that begins with `initialize`.
    pub const LAST_WITH_HANDSHAKE: Self = Self::V2025_11_25;

    /// Its name on the wire.
    pub fn name(self) -> &'static str {
        ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"][self as usize]
    }

    /// The revision of that name, if the server speaks it.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|revision| revision.name() == name)
    }

    /// Whether requests stand alone, with no handshake and no requests from the server.
    pub fn is_modern(self) -> bool {
        self > Self::LAST_WITH_HANDSHAKE
    }
}
