use crate::lint::{Level, Report, Rule, Subject, http};
use mcp_tools_runtime::loopback;
use mcp_tools_runtime::manifest::{Auth, Credentials};

pub const RULE: Rule = Rule { name: "plain-http", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
Credentials would go to another machine over `http://`.

Anyone on the way could read them. Use `https://`. A URL on loopback is fine, and one that only a variable holds is not
known here.";

fn check(subject: &Subject, report: &mut Report) {
    let with_own_auth: Vec<_> = http::tools(subject).filter(|tool| tool.http.auth.is_some()).collect();
    for named in http::apis(subject) {
        let own = with_own_auth.iter().filter(|tool| tool.http.api.as_deref().is_none_or(|api| api == named.name));
        let own = own.filter_map(|tool| Some((&tool.pointer, tool.http.auth.as_ref()?)));
        let auths: Vec<_> = [(&named.pointer, &named.api.auth)].into_iter().chain(own).collect();
        let sends_credentials = auths.iter().any(|(_, Auth(list))| list.iter().any(|it| *it != Credentials::default()));
        if let Some((url, pointer)) = http::stated_url(&named.api.url, &format!("{}/url", named.pointer))
            && sends_credentials
            && is_exposed(url)
        {
            let message = format!("the credentials for `{}` would be sent unencrypted", named.name);
            report.at(pointer, message).help("use `https://`");
        }
        for (owner, Auth(alternatives)) in auths {
            let mut token_urls = alternatives.iter().filter_map(|it| it.oauth.as_ref()?.token_url.stated());
            if token_urls.any(is_exposed) {
                report
                    .at(format!("{owner}/auth"), "the OAuth client secret would be sent unencrypted")
                    .help("use `https://` in `tokenUrl`");
            }
        }
    }
}

fn is_exposed(url: &str) -> bool {
    url.to_ascii_lowercase().starts_with("http://") && !loopback::is_url(url)
}
