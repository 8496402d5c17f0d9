//! Words a relay's refusal from the catalogue, by its code.

use catalogue::{Argument, tr};
use protocol::session::{Cause, Facts, Refusal};

pub fn explain(refusal: &Refusal) -> String {
    match refusal {
        Refusal::WrongKey => tr!("refusal-wrong-key"),
        Refusal::Revoked => tr!("refusal-revoked"),
        Refusal::Version { .. } => tr!("refusal-version"),
        Refusal::ReadOnly => tr!("refusal-read-only"),
        Refusal::Stamp => tr!("refusal-stamp"),
        Refusal::Purged => tr!("refusal-purged"),
        Refusal::Removed => tr!("refusal-removed"),
        Refusal::DoorClosed => tr!("refusal-door-closed"),
        Refusal::Full => tr!("refusal-full"),
        Refusal::Unknown => tr!("refusal-unknown"),
        Refusal::Later { cause, code } | Refusal::Denied { cause, code } => {
            explain_code(code.as_ref(), cause)
        }
    }
}

/// Why the relay can't save, if it can't.
pub fn explain_trouble(facts: &Facts) -> Option<String> {
    Some(explain_code(facts.trouble_code.as_ref(), facts.trouble.as_ref()?))
}

/// An older relay gives no code, and a newer one may give one that this page lacks.
fn explain_code(code: Option<&Cause>, english: &str) -> String {
    let Some((name, details)) = code.and_then(Cause::parts) else { return english.into() };
    let details: Vec<_> =
        details.iter().map(|(name, value)| (*name, value as &dyn Argument)).collect();
    catalogue::text(&format!("relay-cause-{name}"), &details)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_catalogue_says_what_the_relay_says() {
        let plain = [
            Refusal::WrongKey,
            Refusal::Revoked,
            Refusal::Version { relay: 2 },
            Refusal::ReadOnly,
            Refusal::Stamp,
            Refusal::Purged,
            Refusal::Removed,
            Refusal::DoorClosed,
            Refusal::Full,
            Refusal::Unknown,
        ];
        for refusal in Cause::examples().into_iter().map(Refusal::denied).chain(plain) {
            assert_eq!(explain(&refusal), refusal.to_string());
        }
    }

    #[test]
    fn a_known_code_is_preferred_to_the_relays_english() {
        let said = |code| explain(&Refusal::Later { cause: "Not now.".into(), code });
        assert_eq!(said(Some(Cause::Stopping)), "The relay is stopping.");
        assert_eq!([said(None), said(Some(Cause::Unknown))], ["Not now."; 2]);
    }
}
