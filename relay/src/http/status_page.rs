//! `/status`: the cluster as this relay sees it, for an admin's browser. It has no script.

use super::State;
use crate::status::{Member, Status};
use axum::http::header;
use axum::response::{Html, IntoResponse};

pub async fn show(app: State) -> impl IntoResponse {
    let headers = [
        (
            header::CONTENT_SECURITY_POLICY,
            "default-src 'none'; style-src 'unsafe-inline'; img-src 'self'",
        ),
        (header::CACHE_CONTROL, "no-store"),
    ];
    (headers, Html(page(&super::status::report(app).await.0)))
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}

fn row(Member { name, route, public_url, .. }: &Member) -> String {
    let is_web = |url: &&str| url.starts_with("http://") || url.starts_with("https://");
    let link = public_url.as_deref().filter(is_web).map(escaped);
    let link = link.map_or(String::new(), |url| format!(r#"<a href="{url}/status">{url}</a>"#));
    format!("<tr><th>{}</th><td>{}</td><td>{link}</td></tr>", escaped(name), escaped(route))
}

fn page(status: &Status) -> String {
    let (class, state) = match status.fault() {
        Some(fault) => (if status.trouble.is_some() { "bad" } else { "wait" }, fault),
        None if !status.losses.is_empty() => ("bad", "Serving and saving, but some data is lost"),
        None => ("good", "Serving and saving"),
    };
    let notice =
        |notice: &String| format!(r#"<p class="state wait">Warning: {}</p>"#, escaped(notice));
    let rotation = status.ring.rotation_ms.map(|ms| format!("{ms:.1} ms"));
    let figures = [
        ("People connected", status.browsers.to_string()),
        ("Boards open", status.boards_open.to_string()),
        ("Edits since it started", status.edits.to_string()),
        ("Edits not saved yet", status.unsaved_edits.to_string()),
        ("Token's round trip", rotation.unwrap_or("none".into())),
        ("Ring retransmits", status.ring.retransmits.to_string()),
    ];
    format!(
        include_str!("status_page.html"),
        name = escaped(&status.name),
        role = status.role,
        version = status.version,
        class = class,
        state = escaped(state),
        notices = status.notices().iter().map(notice).collect::<String>(),
        figures =
            figures.map(|(name, n)| format!("<div><dt>{name}</dt><dd>{n}</dd></div>")).concat(),
        count = status.ring.members.len(),
        members = status.ring.members.iter().map(row).collect::<String>(),
        style = include_str!("status_page.css"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_other_relays_say_of_themselves_stays_text() {
        let member = |url: &str| {
            row(&Member { name: "<b>".into(), public_url: Some(url.into()), ..Member::default() })
        };
        assert_eq!(member("javascript:go()"), "<tr><th>&lt;b></th><td></td><td></td></tr>");
        assert!(
            member("http://a\" onclick=\"go()").contains("href=\"http://a&quot; onclick=&quot;")
        );
    }
}
