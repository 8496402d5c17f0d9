//! The page's content security policy.

const RULES: &str = "default-src 'none'; style-src 'self'; img-src 'self' blob: data:; \
    font-src 'self'; base-uri 'self'; form-action 'none'; frame-ancestors 'self'";
/// A page must be able to move to a relay that joins the cluster after the page was loaded.
const CLUSTER_CONNECTIONS: &str = " http: https: ws: wss:";

pub fn for_browser(user_agent: &str, is_in_cluster: bool) -> String {
    let eval = if is_old_webkit(user_agent) { "'unsafe-eval'" } else { "'wasm-unsafe-eval'" };
    let others = if is_in_cluster { CLUSTER_CONNECTIONS } else { "" };
    format!("{RULES}; script-src 'self' {eval}; connect-src 'self' blob: data:{others}")
}

/// Before version 16, WebKit runs WebAssembly only where `eval` is allowed too. Every browser on
/// iOS is WebKit, and some of them name only the system's version, or none.
fn is_old_webkit(user_agent: &str) -> bool {
    let number_after = |label| {
        let rest = user_agent.split_once(label)?.1;
        rest.split(['.', '_']).next()?.parse::<u32>().ok()
    };
    let version = number_after("Version/").max(number_after(" OS "));
    user_agent.contains("AppleWebKit/605") && version.is_none_or(|version| version < 16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_webkit_before_16_may_eval() {
        let webkit = |system, rest| format!("Mozilla/5.0 ({system}) AppleWebKit/605.1.15 {rest}");
        let chrome = "Mozilla/5.0 (Linux; Android 10) AppleWebKit/537.36 Version/4.0 Chrome/120.0";
        for (agent, is_old) in [
            (webkit("iPhone; CPU iPhone OS 15_4 like Mac OS X", "Version/15.4 Safari/604.1"), true),
            (webkit("iPad; CPU OS 15_8 like Mac OS X", "CriOS/125.0 Safari/604.1"), true),
            (webkit("Macintosh; Intel Mac OS X 10_15_7", "Version/15.6 Safari/605.1.15"), true),
            (webkit("Macintosh; Intel Mac OS X 10_15_7", "Version/16.0 Safari/605.1.15"), false),
            (webkit("iPhone; CPU iPhone OS 17_1 like Mac OS X", "FxiOS/120.0"), false),
            (chrome.into(), false),
            (String::new(), false),
        ] {
            assert_eq!(for_browser(&agent, false).contains("'unsafe-eval'"), is_old, "{agent}");
        }
    }
}
