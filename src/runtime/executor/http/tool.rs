//! A tool whose calls are requests, and what such tools of one package share.

use super::api::{Base, Values, origin};
use super::credentials::Signature;
use super::error::HttpError;
use super::reply::{Content, Received, describe_refusal};
use super::request::Template;
use super::send::{OUTCOME_UNKNOWN, Sender};
use super::{fields, json_text};
use crate::executor::hooks::Hooks;
use crate::model::environment::Environment;
use crate::model::manifest::{Api, Auth, DEFAULT_MAX_REPLY_BYTES, FIELDS_ARGUMENT, Http, Manifest, Tool, Variable};
use crate::model::schema::Node;
use crate::support::outgoing::Client;
use crate::support::secrets::Secrets;
use serde_json::{Map, Value};
use std::cell::OnceCell;
use std::sync::Arc;
use tokio::time::Instant;

/// A reply is shortened only once it is all there, so this much is read even if results must be smaller.
const MAX_DOWNLOAD: usize = 32 << 20;

/// An API with one choice of credentials. Tools that have both in common share an OAuth token.
struct Access {
    base: Base,
    signature: Signature,
    client: Client,
}

/// Makes the HTTP tools of a package.
pub(crate) struct HttpTools<'a> {
    manifest: &'a Manifest,
    values: Values<'a>,
    secrets: &'a Secrets,
    client: OnceCell<Client>,
    known: Vec<(&'a str, Auth, Arc<Access>)>,
}

pub(crate) struct HttpTool {
    template: Template,
    access: Arc<Access>,
    /// The size over which a result is shortened.
    pub max_bytes: usize,
    pub offers_fields: bool,
}

impl<'a> HttpTools<'a> {
    pub fn new(
        manifest: &'a Manifest,
        environment: &'a Environment,
        declared: &'a [Variable],
        secrets: &'a Secrets,
    ) -> Self {
        Self { manifest, values: Values { environment, declared }, secrets, client: OnceCell::new(), known: Vec::new() }
    }

    /// `None` for a tool of another kind, and an error for one that no call could use. Adds `_fields` to its schema.
    pub fn prepare(&mut self, tool: &mut Tool) -> Option<Result<HttpTool, String>> {
        let http = tool.http.as_ref()?;
        let Some((name, api)) = self.manifest.api_of(http) else {
            return Some(Err("its `api` must name one of the manifest's `apis`".into()));
        };
        let template = Template::new(http, api, Node::root(&tool.input_schema).property_names());
        // A result with fewer fields would break the schema.
        let offers_fields = http.reply.fields.unwrap_or(api.reply_fields) && tool.output_schema.is_none();
        if offers_fields {
            fields::offer(&mut tool.input_schema);
        }
        let max_bytes = http.reply.max_bytes.or(api.max_reply_bytes).unwrap_or(DEFAULT_MAX_REPLY_BYTES);
        let access = self.access(name, api, http);
        Some(template.and_then(|template| Ok(HttpTool { template, access: access?, max_bytes, offers_fields })))
    }

    fn access(&mut self, name: &'a str, api: &Api, http: &Http) -> Result<Arc<Access>, String> {
        let auth = http.auth.as_ref().unwrap_or(&api.auth);
        if let Some((.., access)) = self.known.iter().find(|known| known.0 == name && known.1 == *auth) {
            return Ok(access.clone());
        }
        let base = Base::of(&api.url, &self.values)?;
        let signature = Signature::choose(auth, &base, &self.values, self.secrets)?;
        let access = Arc::new(Access { base, signature, client: self.client.get_or_init(Client::default).clone() });
        self.known.push((name, auth.clone(), access.clone()));
        Ok(access)
    }
}

impl HttpTool {
    /// Sends the request. Dropping the future ends it; `deadline` only rules out retries that would come too late.
    pub async fn call(
        &self,
        mut arguments: Map<String, Value>,
        hooks: &Hooks,
        deadline: Option<Instant>,
    ) -> Result<Received, HttpError> {
        let (Access { base, signature, client }, http) = (&*self.access, &self.template.http);
        let picked = self.offers_fields.then(|| arguments.shift_remove(FIELDS_ARGUMENT)).flatten().unwrap_or_default();
        let wanted = fields::wanted(&picked).map_err(|why| HttpError::argument(FIELDS_ARGUMENT, why))?;
        let request = self.template.fill(&arguments, base, signature)?;
        let sender = Sender {
            client,
            signature,
            secrets: &hooks.secrets,
            is_idempotent: self.template.is_idempotent(),
            deadline,
            max_download: MAX_DOWNLOAD.max(hooks.size_limit),
        };
        let reply = sender.send(request).await?;
        if !reply.status().is_success() {
            let limit = self.max_bytes.min(hooks.size_limit);
            return Err(HttpError::Failed(describe_refusal(reply, limit, &hooks.secrets)));
        }
        let mut received = Received::of(reply, http.reply.headers.as_deref(), http.method() == "HEAD");
        if let Content::Json(json) = &mut received.content {
            if let Some(pointer) = &http.reply.select {
                match json_text::select(json, pointer) {
                    Some(part) => *json = part.into(),
                    None => received.notes.push(format!("The reply has nothing at {pointer}, so all of it is given.")),
                }
            }
            if !wanted.is_empty() {
                *json = fields::pick(std::mem::take(json), &wanted, &mut received.notes);
            }
        }
        Ok(received)
    }

    /// The end of the message for a call whose time ran out.
    pub fn fate_on_timeout(&self) -> String {
        let waiting = format!("while it waited for {}", origin(&self.access.base.url));
        if self.template.is_idempotent() { waiting } else { format!("{waiting}, and {OUTCOME_UNKNOWN}") }
    }
}
