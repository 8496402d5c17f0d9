//! Which host names are surely this relay's, and not a stranger's that has been pointed at it.
//!
//! A site can make its own name resolve to 127.0.0.1 or a private address (DNS rebinding). Its page
//! then reaches the relay with a `Host` and an `Origin` that agree, and only the name gives it away.

use std::net::IpAddr;
use std::sync::LazyLock;

/// Nobody can register a name under these, so only the local network can answer for one.
const PRIVATE_DOMAINS: [&str; 9] =
    ["localhost", "local", "localdomain", "internal", "home.arpa", "home", "corp", "lan", "test"];

/// This machine's host name, and the longer forms that its own configuration gives it.
pub static MACHINE_NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let read = |file| std::fs::read_to_string(file).unwrap_or_default();
    let name = gethostname::gethostname().to_string_lossy().into_owned();
    machine_names(&name, &read("/etc/hosts"), &read("/etc/resolv.conf"))
});

fn machine_names(name: &str, hosts: &str, resolv_conf: &str) -> Vec<String> {
    fn words(line: &str) -> Vec<&str> {
        line.split('#').next().unwrap_or_default().split_whitespace().collect()
    }
    let mut names = vec![name.to_owned()];
    for line in hosts.lines().map(words) {
        if line.iter().any(|word| word.eq_ignore_ascii_case(name)) {
            names.extend(line[1..].iter().map(ToString::to_string));
        }
    }
    for line in resolv_conf.lines().map(words) {
        if let ["search" | "domain", domains @ ..] = &line[..] {
            names.extend(domains.iter().map(|domain| format!("{name}.{domain}")));
        }
    }
    names.iter().map(|name| normal(name)).collect()
}

pub fn normal(name: &str) -> String {
    name.trim_end_matches('.').to_ascii_lowercase()
}

/// Whether no stranger can own this host, which is given as [`normal`] makes it.
pub fn is_local(host: &str) -> bool {
    let is_under = |domain| host.strip_suffix(domain).is_some_and(|rest| rest.ends_with('.'));
    host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
        || !host.contains('.')
        || PRIVATE_DOMAINS.into_iter().any(is_under)
        || MACHINE_NAMES.iter().any(|name| name == host)
}

/// Whether the whole internet has a route to this address, so that rebinding would gain nothing.
pub fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(ip) => {
            // 100.64.0.0/10, which VPNs and carriers use.
            let is_shared = matches!(ip.octets(), [100, 64..128, ..]);
            !(ip.is_loopback() || ip.is_private() || ip.is_link_local() || is_shared)
        }
        IpAddr::V6(ip) => !(ip.is_loopback() || ip.is_unique_local() || ip.is_unicast_link_local()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_machine_knows_its_full_names_and_no_others() {
        let hosts = "127.0.1.1 Lab.cs.example.edu lab # old\n0.0.0.0 ads.example.com\n# lab x.org";
        let names = machine_names("lab", hosts, "nameserver 10.0.0.1\nsearch example.edu. .\n");
        assert_eq!(names, ["lab", "lab.cs.example.edu", "lab", "lab.example.edu", "lab"]);
    }

    #[test]
    fn only_addresses_that_the_internet_routes_are_public() {
        for ip in ["127.0.0.2", "10.1.1.1", "100.100.0.1", "::ffff:192.168.0.1", "::1", "fd00::1"] {
            assert!(!is_public(ip.parse().unwrap()), "{ip}");
        }
        for ip in ["198.51.100.1", "::ffff:198.51.100.1", "2001:db8::1"] {
            assert!(is_public(ip.parse().unwrap()), "{ip}");
        }
    }
}
