//! The clients that `--client` can name.

/// A client, or a model's API, with demands of its own.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Client {
    Anthropic,
    AnthropicStrict,
    Azure,
    Bedrock,
    ClaudeCode,
    ClaudeDesktop,
    Cline,
    Codex,
    Cursor,
    Gemini,
    Openai,
    OpenaiStrict,
    Vscode,
    Windsurf,
    Zed,
}

impl Client {
    pub const ALL: &[Self] = &[
        Self::Anthropic,
        Self::AnthropicStrict,
        Self::Azure,
        Self::Bedrock,
        Self::ClaudeCode,
        Self::ClaudeDesktop,
        Self::Cline,
        Self::Codex,
        Self::Cursor,
        Self::Gemini,
        Self::Openai,
        Self::OpenaiStrict,
        Self::Vscode,
        Self::Windsurf,
        Self::Zed,
    ];

    /// As it is written on the command line.
    pub fn name(self) -> String {
        heck::AsKebabCase(format!("{self:?}")).to_string()
    }
}
