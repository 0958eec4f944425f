//! Maps security schemes to credentials that are read from variables.

use super::operation::{Operation, entries, items};
use super::servers::Server;
use super::source::Source;
use crate::codegen::names::{Scope, snake_case};
use crate::util::regex;
use mcp_tools_runtime::manifest::{Auth, Basic, Credentials, OAuth, Place, Url, UrlVariable};
use serde_json::Value;
use std::collections::HashMap;

/// More alternatives than any API offers, so that combining them stays cheap.
const MAX_ALTERNATIVES: usize = 16;
const MAX_SCHEMES: usize = 100;
/// How the variables of the first scheme of each kind end.
pub const PLAIN_SUFFIXES: [&str; 8] =
    ["URL", "TOKEN", "API_KEY", "USER", "PASSWORD", "CLIENT_ID", "CLIENT_SECRET", "TOKEN_URL"];

pub struct Security<'a> {
    source: &'a Source,
    /// What the variables' names start with.
    prefix: String,
    schemes: Vec<Scheme<'a>>,
    /// Whether the document or any operation has `security`.
    is_stated: bool,
    /// A complaint about each reference to schemes that cannot be followed.
    pub unreadable: Vec<String>,
}

struct Scheme<'a> {
    name: &'a str,
    value: &'a Value,
    /// The ways to satisfy it. There are none if it is of a kind that cannot be sent, such as digest.
    ways: Vec<Credentials>,
}

/// Where an API key is sent.
#[derive(Clone, PartialEq)]
pub struct Key {
    pub place: Place,
    pub name: String,
}

impl Key {
    fn is_same(&self, other: &Self) -> bool {
        self.place == other.place && self.name.eq_ignore_ascii_case(&other.name)
    }

    pub fn is_authorization(&self) -> bool {
        self.place == Place::Header && self.name.eq_ignore_ascii_case("authorization")
    }

    fn credentials(&self, variable: String) -> Credentials {
        let mut credentials = Credentials::default();
        let keys = match self.place {
            Place::Query => &mut credentials.query,
            Place::Cookie => &mut credentials.cookie,
            _ => &mut credentials.header,
        };
        keys.insert(self.name.clone(), variable);
        credentials
    }
}

impl Scheme<'_> {
    /// Its `type`, or for HTTP authentication its `scheme`, in lower case.
    fn kind(&self) -> String {
        let text = |key: &str| self.value[key].as_str().unwrap_or_default().to_lowercase();
        if text("type") == "http" { text("scheme") } else { text("type") }
    }

    fn key(&self) -> Option<Key> {
        let place = serde_json::from_value(self.value["in"].clone()).unwrap_or(Place::Header);
        let name = self.value["name"].as_str().filter(|_| self.kind() == "apikey")?;
        Some(Key { place, name: name.into() })
    }

    /// Whether its names match `pattern`, once in snake_case.
    fn is_named(&self, pattern: &regex::Regex) -> bool {
        [Some(self.name), self.value["name"].as_str()]
            .into_iter()
            .flatten()
            .any(|name| pattern.is_match(&snake_case(name)))
    }

    /// It changes a request that is signed in by other means, and signs in nobody.
    fn is_modifier(&self) -> bool {
        self.is_named(regex!(r"(?:^|_)(?:sudo|t?otp|2fa|mfa|impersonat[a-z]*|on_behalf|csrf|xsrf)(?:_|$)"))
    }

    fn is_deprecated(&self) -> bool {
        self.value["deprecated"] == true
            || self.value["description"].as_str().is_some_and(|text| text.to_lowercase().contains("deprecated"))
    }
}

impl<'a> Security<'a> {
    pub fn new(source: &'a Source, operations: &[Operation], servers: &[Server]) -> Self {
        let declared = [&source.root["components"]["securitySchemes"], &source.root["securityDefinitions"]];
        let mut unreadable = Vec::new();
        let mut resolved = |value: &'a Value| {
            source.resolved(value).map_err(|why| unreadable.push(format!("a security scheme is left out: {why}"))).ok()
        };
        let declared: Vec<_> = declared.into_iter().filter_map(&mut resolved).flat_map(entries).collect();
        let schemes = declared
            .into_iter()
            .filter_map(|(name, value)| Some(Scheme { name, value: resolved(value)?, ways: Vec::new() }));
        let mut uses = HashMap::<&str, usize>::new();
        for operation in operations {
            let requirements = operation.value.get("security").unwrap_or(&source.root["security"]);
            for (name, _) in items(requirements).take(MAX_ALTERNATIVES).flat_map(|it| entries(it).take(MAX_SCHEMES)) {
                *uses.entry(name).or_default() += 1;
            }
        }
        let mut schemes: Vec<_> = schemes.take(MAX_SCHEMES).collect();
        // The first scheme of each kind gets the plain variable, such as NAME_API_KEY.
        schemes.sort_by_cached_key(|scheme| {
            let uses = uses.get(scheme.name).copied().unwrap_or(0);
            let is_key = scheme.is_named(regex!(r"key|token|auth"));
            let is_header = scheme.key().is_some_and(|key| key.place == Place::Header);
            (uses == 0, scheme.is_deprecated(), std::cmp::Reverse((is_key, uses, is_header)))
        });
        let mut security =
            Self { source, prefix: servers[0].name.to_uppercase(), schemes, is_stated: !uses.is_empty(), unreadable };
        security.choose_variables(servers);
        security
    }

    fn variable(&self, suffix: &str) -> String {
        format!("{}_{suffix}", self.prefix)
    }

    fn bearer(&self) -> Credentials {
        Credentials { bearer: Some(self.variable("TOKEN")), ..Credentials::default() }
    }

    fn choose_variables(&mut self, servers: &[Server]) {
        let mut suffixes = Scope::without(&PLAIN_SUFFIXES);
        let mut kinds_seen = Scope::default();
        let takes_bearer = self.schemes.iter().any(|it| ["bearer", "oauth2", "openidconnect"].contains(&&*it.kind()));
        for index in 0..self.schemes.len() {
            let scheme = &self.schemes[index];
            let kind = scheme.kind();
            let is_first = !scheme.is_modifier() && kinds_seen.claim_exactly(&kind);
            let own = snake_case(scheme.name).to_uppercase();
            let mut variable =
                |plain: &str, own: String| self.variable(&if is_first { plain.into() } else { suffixes.claim(&own) });
            let ways = match (kind.as_str(), scheme.key()) {
                ("bearer", _) => vec![Credentials { bearer: Some(variable("TOKEN", own)), ..Credentials::default() }],
                ("basic", _) => {
                    let user = variable("USER", format!("{own}_USER"));
                    let password = Some(variable("PASSWORD", format!("{own}_PASSWORD")));
                    vec![Credentials { basic: Some(Basic { user, password }), ..Credentials::default() }]
                }
                ("oauth2" | "openidconnect", _) => {
                    let oauth = client_credentials_url(scheme.value).map(|url| OAuth {
                        token_url: token_url(url, servers, variable("TOKEN_URL", format!("{own}_TOKEN_URL"))),
                        client_id: variable("CLIENT_ID", format!("{own}_CLIENT_ID")),
                        client_secret: variable("CLIENT_SECRET", format!("{own}_CLIENT_SECRET")),
                        scopes: Vec::new(),
                    });
                    let fetched = oauth.map(|oauth| Credentials { oauth: Some(oauth), ..Credentials::default() });
                    [self.bearer()].into_iter().chain(fetched).collect()
                }
                (_, Some(key)) => {
                    // Swagger 2.0 has no other way to ask for a bearer token.
                    let as_bearer = (key.is_authorization() && is_first && !takes_bearer).then(|| self.bearer());
                    as_bearer.into_iter().chain([key.credentials(variable("API_KEY", own))]).collect()
                }
                _ => Vec::new(),
            };
            self.schemes[index].ways = ways;
        }
    }

    /// The schemes whose credentials cannot be sent.
    pub fn unsupported(&self) -> impl Iterator<Item = &str> {
        self.schemes.iter().filter(|scheme| scheme.ways.is_empty()).map(|scheme| scheme.name)
    }

    /// The ways to fill a parameter that is really a credential, which a model must never be asked for.
    pub fn ways_to_send(&self, parameter: &Key) -> Option<Vec<Credentials>> {
        let mut keys =
            self.schemes.iter().filter(|scheme| !scheme.is_modifier()).filter_map(|it| Some((it, it.key()?)));
        if let Some((scheme, _)) = keys.clone().find(|(_, key)| key.is_same(parameter)) {
            Some(scheme.ways.clone())
        } else if parameter.is_authorization() {
            Some(vec![self.bearer()])
        } else if parameter.place != Place::Path && regex!(r"(?i)^(?:x[-_])?api[-_]?key$").is_match(&parameter.name) {
            let suffix = if keys.next().is_some() { "API_KEY_PARAMETER" } else { "API_KEY" };
            Some(vec![parameter.credentials(self.variable(suffix))])
        } else {
            None
        }
    }

    /// The credentials that the document asks for at its top, if it does.
    pub fn of_document(&self) -> Option<Auth> {
        Some(&self.source.root["security"]).filter(|stated| stated[0].is_object()).map(|stated| self.auth(stated))
    }

    /// `parameters` has the ways to send each of the operation's parameters that is a credential.
    pub fn of_operation(&self, operation: &Operation, parameters: &[Vec<Credentials>]) -> Auth {
        let Auth(mut alternatives) = match operation.value.get("security") {
            Some(requirements) => self.auth(requirements),
            None if self.is_stated => self.auth(&self.source.root["security"]),
            // Many documents say nothing of the credentials that their API needs.
            None if self.schemes.is_empty() => tidied(vec![self.bearer(), Credentials::default()]),
            None => {
                let offered = self.schemes.iter().filter(|scheme| !scheme.is_modifier());
                tidied(offered.flat_map(|scheme| scheme.ways.clone()).chain([Credentials::default()]).collect())
            }
        };
        for ways in parameters {
            if !alternatives.iter().any(|alternative| ways.iter().any(|way| includes(alternative, way))) {
                alternatives = [combinations(&alternatives, ways), alternatives].concat();
            }
        }
        tidied(alternatives)
    }

    fn auth(&self, requirements: &Value) -> Auth {
        let schemes_of = |requirement| {
            let find = |(name, scopes)| Some((self.schemes.iter().find(|scheme| scheme.name == name)?, scopes));
            entries(requirement).map(find).collect::<Option<Vec<_>>>()
        };
        let mut known: Vec<_> = items(requirements).take(MAX_ALTERNATIVES).filter_map(schemes_of).collect();
        let is_poor = |schemes: &[(&Scheme, &Value)]| {
            !schemes.is_empty() && schemes.iter().all(|(scheme, _)| scheme.is_modifier() || scheme.is_deprecated())
        };
        if known.iter().any(|schemes| !schemes.is_empty() && !is_poor(schemes)) {
            known.retain(|schemes| !is_poor(schemes));
        }
        let mut alternatives = Vec::new();
        for schemes in known {
            let all_of = schemes.into_iter().fold(vec![Credentials::default()], |so_far, (scheme, scopes)| {
                let mut ways = scheme.ways.clone();
                for oauth in ways.iter_mut().filter_map(|way| way.oauth.as_mut()) {
                    oauth.scopes = items(scopes).filter_map(|scope| Some(scope.as_str()?.into())).collect();
                }
                combinations(&so_far, &ways)
            });
            alternatives.extend(all_of);
        }
        if alternatives.is_empty() && requirements[0].is_object() {
            // The schemes are undeclared or cannot be sent, and a token is the likeliest thing to work.
            alternatives.push(self.bearer());
            alternatives.push(Credentials::default());
        }
        tidied(alternatives)
    }
}

/// The client's secret goes there, so a URL that is neither HTTPS nor the API's own is not used.
/// A client's secret must not go to the document's host once the API's URL names another installation. So a token URL
/// on the only server is relative to it, and any other has a variable.
fn token_url(url: &str, servers: &[Server], env: String) -> Url {
    let relative = match servers {
        _ if url.starts_with('/') => Some(url),
        [only] => only.relative(url),
        _ => None,
    };
    relative.map_or_else(|| Url::Variable(UrlVariable { env, default: Some(url.into()) }), |url| Url::Text(url.into()))
}

fn client_credentials_url(scheme: &Value) -> Option<&str> {
    let flow = if scheme["flow"] == "application" { scheme } else { &scheme["flows"]["clientCredentials"] };
    let is_safe =
        regex!(r"^(?:https://[\w.-]+(?::\d+)?|http://(?:localhost|127\.0\.0\.1)(?::\d+)?)?(?:/[^\s{}/][^\s{}]*)?$");
    flow["tokenUrl"].as_str().filter(|url| !url.is_empty() && is_safe.is_match(url))
}

/// Without repeats, and with the alternative of no credentials last, since the first that is possible is used.
fn tidied(alternatives: Vec<Credentials>) -> Auth {
    let mut distinct = Vec::<Credentials>::new();
    for alternative in alternatives.into_iter().take(4 * MAX_ALTERNATIVES) {
        if !distinct.contains(&alternative) {
            // One that needs more variables could never be chosen after one that needs only some of them.
            let place = distinct.iter().position(|earlier| includes(&alternative, earlier));
            distinct.insert(place.unwrap_or(distinct.len()), alternative);
        }
    }
    Auth(if distinct.is_empty() { vec![Credentials::default()] } else { distinct })
}

fn includes(whole: &Credentials, part: &Credentials) -> bool {
    combined(whole, part).as_ref() == Some(whole)
}

fn combinations(first: &[Credentials], second: &[Credentials]) -> Vec<Credentials> {
    let pairs = first.iter().flat_map(|one| second.iter().filter_map(move |other| combined(one, other)));
    pairs.take(MAX_ALTERNATIVES).collect()
}

/// Both at once, unless each needs the `Authorization` header for itself.
fn combined(one: &Credentials, other: &Credentials) -> Option<Credentials> {
    let mut both = one.clone();
    both.bearer = both.bearer.or_else(|| other.bearer.clone());
    both.basic = both.basic.or_else(|| other.basic.clone());
    both.oauth = both.oauth.or_else(|| other.oauth.clone());
    both.header.extend(other.header.clone());
    both.query.extend(other.query.clone());
    both.cookie.extend(other.cookie.clone());
    let as_header = both.header.keys().any(|name| name.eq_ignore_ascii_case("authorization"));
    let claims = [both.bearer.is_some(), both.basic.is_some(), both.oauth.is_some(), as_header];
    let keeps_other = (other.bearer.is_none() || both.bearer == other.bearer)
        && (other.basic.is_none() || both.basic == other.basic)
        && (other.oauth.is_none() || both.oauth == other.oauth);
    (keeps_other && claims.into_iter().filter(|claims| *claims).count() <= 1).then_some(both)
}
